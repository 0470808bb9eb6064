#include "elements/formats/fits/fits-hdu.h"

#include <string.h>

#include "elements/formats/file-error.h"
#include "elements/formats/fits/fits-encoding.h"

#define MAX_LISTED 20

typedef struct {
  const XcorrDiskFile *file;
  XcorrFitsKind kind;
  fitsfile *fits;
  gint status;
} Walk;

gboolean
xcorr_fits_read_card (fitsfile *fits, gint datatype, const gchar *name,
    gpointer value, gint *status)
{
  union {
    gdouble number;
    gchar text[FLEN_VALUE];
  } found = { .text = "" };

  fits_read_key (fits, datatype, name, &found, NULL, status);
  if (*status == KEY_NO_EXIST || *status == VALUE_UNDEFINED) {
    *status = 0;
    return FALSE;
  }
  memcpy (value, &found,
      datatype == TSTRING ? sizeof found.text : sizeof found.number);
  return *status == 0;
}

static gboolean
is_of_kind (Walk *self)
{
  LONGLONG first_size = 0;
  gint type = ANY_HDU;

  fits_get_hdu_type (self->fits, &type, &self->status);
  if (self->kind == XCORR_FITS_TABLE)
    return type == BINARY_TBL || type == ASCII_TBL;
  if (type == IMAGE_HDU)
    fits_get_img_sizell (self->fits, 1, &first_size, &self->status);
  return first_size > 0;
}

static gboolean
is_called (const gchar *hdu, gint number, const gchar *name)
{
  guint64 wanted;

  if (hdu == NULL)
    return TRUE;
  if (g_ascii_string_to_unsigned (hdu, 10, 0, G_MAXINT, &wanted, NULL))
    return wanted == (guint64) number;
  return g_ascii_strcasecmp (hdu, name) == 0;
}

/* Headers fill whole blocks, so one that cannot be read may have been cut. */
static gboolean
check_walk (const Walk *self, guint64 header_start, GError **error)
{
  const guint64 size = self->file->size;
  const gboolean ran_out =
      self->status == END_OF_FILE || self->status == READ_ERROR;

  if (ran_out && header_start >= size)
    return TRUE;
  return (!ran_out ||
             xcorr_disk_file_check_reaches (self->file,
                 (size / XCORR_FITS_BLOCK_BYTES + 1) * XCORR_FITS_BLOCK_BYTES,
                 error)) &&
      xcorr_fits_check_status (self->status, self->file->name, error);
}

static gboolean
find (Walk *self, const gchar *hdu, GError **error)
{
  static const gchar *const nouns[] = { "image", "table" };
  const gchar *noun = nouns[self->kind];
  g_autoptr (GString) found = g_string_new (NULL);
  guint n_found = 0;
  LONGLONG end = 0;

  for (gint number = 0; self->status == 0; number++) {
    gchar name[FLEN_VALUE] = "";

    if (is_of_kind (self)) {
      if (!xcorr_fits_read_card (
              self->fits, TSTRING, "EXTNAME", name, &self->status) &&
          number == 0)
        g_strlcpy (name, "PRIMARY", sizeof name);
      if (is_called (hdu, number, name))
        return xcorr_fits_check_status (self->status, self->file->name, error);
      if (n_found++ < MAX_LISTED)
        g_string_append_printf (found, "%s %d%s%s", n_found > 1 ? "," : "",
            number, name[0] != '\0' ? " " : "", name);
    }
    fits_get_hduaddrll (self->fits, NULL, NULL, &end, &self->status);
    fits_movrel_hdu (self->fits, 1, NULL, &self->status);
  }
  if (!check_walk (self, (guint64) end, error))
    return FALSE;
  if (n_found == 0)
    return xcorr_disk_file_check_reaches (self->file, (guint64) end, error) &&
        xcorr_file_fail (error, "%s holds no %s, only %ss or headers",
            self->file->name, noun, nouns[1 - self->kind]);
  return xcorr_file_fail (error, "hdu=%s is no %s of %s, whose %ss are:%s%s",
      hdu, noun, self->file->name, noun, found->str,
      n_found > MAX_LISTED ? " and more" : "");
}

fitsfile *
xcorr_fits_open_hdu (XcorrDiskFile *file, const gchar *path, XcorrFitsKind kind,
    const gchar *hdu, GError **error)
{
  Walk walk = { .file = file, .kind = kind };

  walk.fits = xcorr_fits_open_literally (file, path, &walk.status, error);
  if (walk.fits == NULL && walk.status == 0)
    return NULL;
  if (check_walk (&walk, 0, error) && find (&walk, hdu, error))
    return walk.fits;
  if (walk.fits != NULL)
    fits_close_file (walk.fits, &(gint){ 0 });
  return NULL;
}
