#include "elements/formats/catalog/healpix-header.h"

#include <math.h>

#include "elements/formats/file-error.h"

#define UNSEEN (-1.6375e30)

typedef struct {
  fitsfile *fits;
  const gchar *path;
  gint table; /* the number of its HDU, from 1 */
  gint status;
  gchar text[FLEN_VALUE];
} Reader;

/* Gives a card of the table, or else of the primary header, or "". The text
 * lasts until the next call. */
static const gchar *
card (Reader *self, const gchar *name)
{
  self->text[0] = '\0';
  fits_read_key (self->fits, TSTRING, name, self->text, NULL, &(gint){ 0 });
  if (self->text[0] == '\0') {
    fits_movabs_hdu (self->fits, 1, NULL, &self->status);
    fits_read_key (self->fits, TSTRING, name, self->text, NULL, &(gint){ 0 });
    fits_movabs_hdu (self->fits, self->table, NULL, &self->status);
  }
  return g_strstrip (self->text);
}

static gdouble
number_card (Reader *self, const gchar *name, gdouble otherwise)
{
  const gchar *text = card (self, name);

  g_strdelimit (self->text, "D", 'E');
  return text[0] != '\0' ? g_ascii_strtod (text, NULL) : otherwise;
}

/* @words are in capitals, with a space before and after each. */
static gboolean
is_one_of (const gchar *text, const gchar *words)
{
  g_autofree gchar *capitals = g_ascii_strup (text, -1);
  g_autofree gchar *word = g_strdup_printf (" %s ", capitals);

  return strstr (words, word) != NULL;
}

static gboolean
refuse_card (
    Reader *self, const gchar *name, const gchar *needed, GError **error)
{
  g_autofree gchar *found = g_strescape (card (self, name), NULL);

  return found[0] == '\0'
      ? xcorr_file_fail (error,
            "%s has no card %s, which a HEALPix map needs: %s", self->path,
            name, needed)
      : xcorr_file_fail (error, "%s has %s = %s, but a mask needs %s",
            self->path, name, found, needed);
}

static gboolean
find_table (Reader *self, GError **error)
{
  gint type = IMAGE_HDU;

  while (type == IMAGE_HDU && self->status == 0)
    fits_movrel_hdu (self->fits, 1, &type, &self->status);
  fits_get_hdu_num (self->fits, &self->table);
  if (self->status == END_OF_FILE)
    return xcorr_file_fail (error,
        "%s has no table, but a mask in FITS is a HEALPix map, as "
        "healpy.write_map writes it",
        self->path);
  return xcorr_fits_check_status (self->status, self->path, error);
}

static gboolean
read_conventions (Reader *self, XcorrMapHeader *header, GError **error)
{
  const gchar *frame_card =
      card (self, "COORDSYS")[0] != '\0' ? "COORDSYS" : "SKYCOORD";
  const gchar *text = card (self, frame_card);

  if (is_one_of (text, " G GAL GALACTIC "))
    header->frame = XC_FRAME_GALACTIC;
  else if (is_one_of (text, " E ECLIPTIC "))
    header->frame = XC_FRAME_ECLIPTIC;
  else if (text[0] != '\0' &&
      !is_one_of (text, " C Q CEL CELESTIAL EQUATORIAL ICRS "))
    return refuse_card (self, frame_card,
        "C (equatorial), G (galactic) or E (ecliptic)", error);

  text = card (self, "PIXTYPE");
  if (text[0] != '\0' && !is_one_of (text, " HEALPIX "))
    return refuse_card (self, "PIXTYPE", "HEALPIX", error);
  text = card (self, "ORDERING");
  header->grid.is_nested = is_one_of (text, " NESTED NEST ");
  if (!header->grid.is_nested && !is_one_of (text, " RING "))
    return refuse_card (self, "ORDERING", "RING or NESTED", error);
  header->bad_value = number_card (self, "BAD_DATA", UNSEEN);
  return TRUE;
}

static const gchar *
column_name (Reader *self, gint number)
{
  gchar name[FLEN_KEYWORD];

  g_snprintf (name, sizeof name, "TTYPE%d", number);
  return card (self, name);
}

static gboolean
is_explicit (Reader *self)
{
  if (card (self, "INDXSCHM")[0] != '\0')
    return is_one_of (self->text, " EXPLICIT ");
  return is_one_of (card (self, "OBJECT"), " PARTIAL ") ||
      is_one_of (column_name (self, 1), " PIXEL ");
}

static gboolean
describe_column (
    Reader *self, gint number, XcorrMapColumn *column, GError **error)
{
  column->number = number;
  fits_get_coltypell (
      self->fits, number, &column->type, &column->per_row, NULL, &self->status);
  if (!xcorr_fits_check_status (self->status, self->path, error))
    return FALSE;
  if (column->type > TBIT && column->type != TSTRING &&
      column->type != TCOMPLEX && column->type != TDBLCOMPLEX)
    return TRUE;
  return xcorr_file_fail (error,
      "column %d of %s does not hold the real numbers of a map; choose one "
      "with mask-column",
      number, self->path);
}

static gboolean
find_values (
    Reader *self, const gchar *wanted, XcorrMapHeader *header, GError **error)
{
  g_autoptr (GString) names = g_string_new (NULL);
  gint n_columns = 0;

  fits_get_num_cols (self->fits, &n_columns, &self->status);
  for (gint number = header->pixels.number + 1; number <= n_columns; number++) {
    const gchar *name = column_name (self, number);
    g_autofree gchar *shown = g_strescape (name, NULL);

    if (wanted == NULL || g_ascii_strcasecmp (name, wanted) == 0)
      return describe_column (self, number, &header->values, error);
    g_string_append_printf (names, " %s", shown);
  }
  return names->len == 0
      ? xcorr_file_fail (
            error, "%s has no column of values for its pixels", self->path)
      : xcorr_file_fail (error,
            "mask-column=%s is not among the maps of %s, which are:%s", wanted,
            self->path, names->str);
}

static gboolean
read_grid (Reader *self, XcorrMapHeader *header, GError **error)
{
  const gboolean is_implicit = header->pixels.number == 0;
  const gdouble n_values = (gdouble) header->n_values;
  const gdouble nside =
      number_card (self, "NSIDE", is_implicit ? sqrt (n_values / 12) : 0);

  if (!(nside >= 1 && nside <= XC_HEALPIX_MAX_NSIDE) ||
      nside != floor (nside) ||
      (header->grid.is_nested && frexp (nside, &(gint){ 0 }) != 0.5))
    return refuse_card (self, "NSIDE",
        "a whole number from 1 to 2^29, and for NESTED a power of 2", error);
  header->grid.nside = (gint64) nside;
  if (!is_implicit)
    return header->pixels.per_row == header->values.per_row ||
        xcorr_file_fail (error,
            "a row of %s has %lld pixel numbers, but %lld values", self->path,
            header->pixels.per_row, header->values.per_row);

  const gint64 n_pixels = xc_healpix_n_pixels (header->grid);
  const gdouble first = number_card (self, "FIRSTPIX", 0);
  const gdouble end = number_card (self, "LASTPIX", NAN) + 1;
  if (header->n_values == n_pixels)
    return TRUE;
  if (first >= 0 && end <= (gdouble) n_pixels && end - first == n_values) {
    header->first_pixel = (gint64) first;
    return TRUE;
  }
  return xcorr_file_fail (error,
      "%s has %" G_GINT64_FORMAT
      " values, but its NSIDE needs %" G_GINT64_FORMAT
      "; a map that lists its pixels needs INDXSCHM = EXPLICIT",
      self->path, header->n_values, n_pixels);
}

gboolean
xcorr_map_header_read (fitsfile *fits, const gchar *path, const gchar *column,
    XcorrMapHeader *header, GError **error)
{
  Reader self = { .fits = fits, .path = path };
  LONGLONG n_rows = 0;

  *header = (XcorrMapHeader){ 0 };
  if (!find_table (&self, error) || !read_conventions (&self, header, error) ||
      (is_explicit (&self) &&
          !describe_column (&self, 1, &header->pixels, error)) ||
      !find_values (&self, column, header, error))
    return FALSE;
  fits_get_num_rowsll (fits, &n_rows, &self.status);
  if (__builtin_mul_overflow (
          n_rows, header->values.per_row, &header->n_values))
    self.status = BAD_NAXES;
  return xcorr_fits_check_status (self.status, path, error) &&
      read_grid (&self, header, error);
}
