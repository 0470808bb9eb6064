#include "elements/formats/fits/fits-headers.h"

#include <math.h>
#include <string.h>

#include "elements/formats/file-error.h"
#include "elements/formats/fits/fits-encoding.h"

#define KEY_BYTES 8
#define MAX_CARDS (1 << 20)
#define MAX_FIELDS 999
#define MAX_TILE_AXES 6
/* CFITSIO counts a tile's bytes in an int. */
#define MAX_TILE_PIXELS (1 << 27)

/* Doubles, so that no product wraps round. */
typedef struct {
  gdouble bitpix;
  gdouble width;
  gdouble n_rows; /* over all the other axes */
  gboolean has_groups;
  gdouble n_parameters;
  gdouble n_groups;
  gdouble n_axes;
  gdouble n_fields;
  gboolean is_tiled;
  gboolean is_rice;
  gdouble rice_block;
  gdouble image[MAX_TILE_AXES];
  gdouble tile[MAX_TILE_AXES]; /* NaN if not given */
  guint64 least_end;           /* of the last block that it is known to need */
} Header;

/* Whether @key is @root and a number from 1 to @most, which goes to @index. */
static gboolean
is_numbered (const gchar *key, const gchar *root, guint most, guint64 *index)
{
  return g_str_has_prefix (key, root) &&
      g_ascii_string_to_unsigned (
          key + strlen (root), 10, 1, most, index, NULL);
}

static void
note_card (Header *header, const gchar *key, const gchar *text)
{
  const gdouble value = g_ascii_strtod (text, NULL);
  guint64 i;

  if (g_str_equal (key, "BITPIX"))
    header->bitpix = value;
  else if (g_str_equal (key, "NAXIS"))
    header->n_axes = value;
  else if (g_str_equal (key, "NAXIS1"))
    header->width = value;
  else if (is_numbered (key, "NAXIS", MAX_FIELDS, &i))
    header->n_rows *= value;
  else if (g_str_equal (key, "GROUPS"))
    header->has_groups = *text == 'T';
  else if (g_str_equal (key, "PCOUNT"))
    header->n_parameters = value;
  else if (g_str_equal (key, "GCOUNT"))
    header->n_groups = value;
  else if (g_str_equal (key, "TFIELDS"))
    header->n_fields = MAX (header->n_fields, value);
  else if (g_str_equal (key, "ZIMAGE"))
    header->is_tiled = *text == 'T';
  else if (g_str_equal (key, "ZCMPTYPE"))
    header->is_rice = g_str_has_prefix (text, "'RICE");
  else if (g_str_equal (key, "ZVAL1"))
    header->rice_block = value;
  else if (is_numbered (key, "ZNAXIS", MAX_TILE_AXES, &i))
    header->image[i - 1] = value;
  else if (is_numbered (key, "ZTILE", MAX_TILE_AXES, &i))
    header->tile[i - 1] = value;
}

/* Returns whether it is the last. */
static gboolean
read_card (Header *header, const gchar *card)
{
  gchar key[KEY_BYTES + 1] = "", text[XCORR_FITS_CARD_BYTES] = "";

  /* CFITSIO takes these for the end, whatever follows. */
  if (memcmp (card, "END ", 4) == 0 || memcmp (card, "END=", 4) == 0)
    return TRUE;
  if (card[KEY_BYTES] != '=')
    return FALSE;
  for (gsize i = 0; i < KEY_BYTES; i++)
    key[i] = g_ascii_toupper (card[i]);
  memcpy (text, card + KEY_BYTES + 1, XCORR_FITS_CARD_BYTES - KEY_BYTES - 1);
  note_card (header, g_strchomp (key), g_strchug (text));
  return FALSE;
}

static gboolean
is_count_card (const gchar *card, const gchar *key)
{
  gchar text[XCORR_FITS_CARD_BYTES + 1] = "";

  memcpy (text, card, XCORR_FITS_CARD_BYTES);
  text[strcspn (text, "/")] = '\0';
  return g_ascii_strncasecmp (text, key, KEY_BYTES + 1) == 0 &&
      strpbrk (text, "\t\n\v\f\r") == NULL &&
      g_ascii_string_to_signed (
          g_strstrip (text + KEY_BYTES + 1), 10, 0, G_MAXINT64, NULL, NULL);
}

/* Where one of these cards is damaged, CFITSIO goes on with a number of columns
 * that it has never set. */
static gboolean
check_table_start (const gchar *block, const gchar *name, GError **error)
{
  static const gchar *const keys[] = { "BITPIX  =", "NAXIS   =", "NAXIS1  =",
    "NAXIS2  =", "PCOUNT  =", "GCOUNT  =", "TFIELDS =" };

  if (memmem (block, XCORR_FITS_CARD_BYTES / 2, "TABLE", 5) == NULL)
    return TRUE;
  for (gsize i = 0; i < G_N_ELEMENTS (keys); i++)
    if (!is_count_card (block + (i + 1) * XCORR_FITS_CARD_BYTES, keys[i]))
      return xcorr_file_fail (error,
          "card %zu of a table's header in %s is not \"%s\" and a whole number "
          "from 0, so the file is damaged",
          i + 2, name, keys[i]);
  return TRUE;
}

/* Moves @offset past the header there, or to the end if there is no whole one.
 */
static gboolean
read_header (
    XcorrDiskFile *file, guint64 *offset, Header *header, GError **error)
{
  gchar block[XCORR_FITS_BLOCK_BYTES];

  for (guint n_cards = 0;;) {
    const gsize n_bytes = MIN (sizeof block, file->size - *offset);

    if (!xcorr_disk_file_read (file, *offset, block, n_bytes, error))
      return FALSE;
    if (n_cards == 0 && *offset > 0 &&
        memcmp (block, "XTENSION", MIN (n_bytes, KEY_BYTES)) != 0)
      break;
    header->least_end = *offset + sizeof block;
    if (n_bytes < sizeof block)
      break;
    if (n_cards == 0 && *offset > 0 &&
        !check_table_start (block, file->name, error))
      return FALSE;
    *offset += sizeof block;
    for (gsize i = 0; i < sizeof block; i += XCORR_FITS_CARD_BYTES, n_cards++)
      if (read_card (header, block + i))
        return TRUE;
    if (n_cards > MAX_CARDS)
      return xcorr_file_fail (error,
          "a header of %s has no END within %d cards, so it is damaged",
          file->name, MAX_CARDS);
  }
  *offset = file->size;
  return TRUE;
}

static gboolean
check_tiles (const Header *header, const gchar *name, GError **error)
{
  gdouble n_pixels = 1;

  for (guint i = 0; i < MAX_TILE_AXES; i++) {
    const gboolean is_given = !isnan (header->tile[i]);
    const gdouble usual = i == 0 ? header->image[0] : 1;
    const gdouble size = is_given ? header->tile[i] : usual;

    if (!(size >= 1))
      return xcorr_file_fail (error,
          "%s has %s%u = %.0f, but a tile has at least one pixel", name,
          is_given ? "ZTILE" : "ZNAXIS", i + 1, size);
    n_pixels *= size;
  }
  if (n_pixels > MAX_TILE_PIXELS)
    return xcorr_file_fail (error,
        "%s has tiles of %.0f pixels, but one may have at most %d; unpack it "
        "with funpack",
        name, n_pixels, MAX_TILE_PIXELS);
  return !header->is_rice ||
      (header->rice_block >= 1 && header->rice_block <= G_MAXINT) ||
      xcorr_file_fail (error,
          "%s has ZVAL1 = %.0f, but that is no number of pixels for a block of "
          "Rice's code",
          name, header->rice_block);
}

static gboolean
check_header (const Header *header, const gchar *name, GError **error)
{
  if (header->n_fields > MAX_FIELDS)
    return xcorr_file_fail (error,
        "%s has TFIELDS = %.0f, but a FITS table has at most %d columns", name,
        header->n_fields, MAX_FIELDS);
  return !header->is_tiled || check_tiles (header, name, error);
}

/* In whole blocks. */
static gdouble
data_bytes (const Header *header)
{
  const gdouble width =
      header->has_groups && header->width == 0 ? 1 : header->width;
  const gdouble n_bytes = fabs (header->bitpix) / 8 * header->n_groups *
      (header->n_parameters + width * header->n_rows);

  return header->n_axes > 0
      ? ceil (n_bytes / XCORR_FITS_BLOCK_BYTES) * XCORR_FITS_BLOCK_BYTES
      : 0;
}

static gboolean
check_signature (XcorrDiskFile *file, GError **error)
{
  gchar start[sizeof XCORR_FITS_SIGNATURE] = "";

  if (!xcorr_disk_file_read (
          file, 0, start, MIN (file->size, sizeof start - 1), error))
    return FALSE;

  g_autofree gchar *shown = g_strescape (start, NULL);
  if (!g_str_equal (start, XCORR_FITS_SIGNATURE))
    return xcorr_file_fail (error,
        "%s starts with \"%s\", but a FITS file starts with "
        "\"" XCORR_FITS_SIGNATURE
        "\"; if it is compressed as a whole, unpack it, or end its name in .gz "
        "if that was with gzip",
        file->name, shown);
  return xcorr_disk_file_check_reaches (file, XCORR_FITS_BLOCK_BYTES, error);
}

static gboolean
check_hdu (XcorrDiskFile *file, guint64 *offset, Header *header, GError **error)
{
  *header = (Header){ .n_rows = 1,
    .n_groups = 1,
    .rice_block = 1,
    .tile = { NAN, NAN, NAN, NAN, NAN, NAN } };
  return read_header (file, offset, header, error) &&
      check_header (header, file->name, error);
}

gboolean
xcorr_fits_check_header_at (XcorrDiskFile *file, guint64 offset, GError **error)
{
  Header header;

  /* CFITSIO would go on with a part of a block. */
  return check_hdu (file, &offset, &header, error) &&
      xcorr_disk_file_check_reaches (file, header.least_end, error);
}

gboolean
xcorr_fits_check_headers (XcorrDiskFile *file, GError **error)
{
  if (!check_signature (file, error))
    return FALSE;
  for (guint64 offset = 0; offset < file->size;) {
    Header header;

    if (!check_hdu (file, &offset, &header, error))
      return FALSE;

    const gdouble n_bytes = data_bytes (&header);
    if (!(n_bytes >= 0 && n_bytes < (gdouble) file->size))
      break;
    offset += (guint64) n_bytes;
  }
  return TRUE;
}
