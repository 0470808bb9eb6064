#include "elements/formats/fits/fits-input.h"

#include "elements/formats/file-error.h"
#include "elements/formats/fits/fits-hdu.h"

#define MAX_ROWS (1 << 20)
#define MAX_TEXT_BYTES 1024

gboolean
xcorr_fits_input_is_good (const XcorrFitsInput *self)
{
  return self->status == 0 && self->error == NULL;
}

gboolean
xcorr_fits_input_fail (XcorrFitsInput *self, const gchar *format, ...)
{
  va_list arguments;

  va_start (arguments, format);
  if (xcorr_fits_input_is_good (self))
    self->error = g_error_new_valist (XCORR_FILE_ERROR, 0, format, arguments);
  va_end (arguments);
  return FALSE;
}

gboolean
xcorr_fits_input_check (XcorrFitsInput *self, GError **error)
{
  if (self->error == NULL)
    return xcorr_fits_check_status (self->status, self->disk->name, error);
  g_propagate_error (error, g_steal_pointer (&self->error));
  return FALSE;
}

static gboolean
read_card (XcorrFitsInput *self, gint type, const gchar *name, gint suffix,
    gpointer value)
{
  g_autofree gchar *key =
      suffix > 0 ? g_strdup_printf ("%s%d", name, suffix) : g_strdup (name);

  return xcorr_fits_input_is_good (self) &&
      xcorr_fits_read_card (self->fits, type, key, value, &self->status);
}

gdouble
xcorr_fits_input_number (
    XcorrFitsInput *self, const gchar *name, gint suffix, gdouble fallback)
{
  gdouble number;

  return read_card (self, TDOUBLE, name, suffix, &number) ? number : fallback;
}

static gchar *
tidy (gchar *text)
{
  return *g_strstrip (text) != '\0' ? g_utf8_make_valid (text, -1) : NULL;
}

gchar *
xcorr_fits_input_text (XcorrFitsInput *self, const gchar *name, gint suffix)
{
  gchar text[FLEN_VALUE];

  return read_card (self, TSTRING, name, suffix, text) ? tidy (text) : NULL;
}

gboolean
xcorr_fits_input_check_whole (XcorrFitsInput *self)
{
  LONGLONG end = 0;

  if (xcorr_fits_input_is_good (self))
    fits_get_hduaddrll (self->fits, NULL, NULL, &end, &self->status);
  return xcorr_fits_input_is_good (self) &&
      xcorr_disk_file_check_reaches (self->disk, (guint64) end, &self->error);
}

gsize
xcorr_fits_input_find_table (XcorrFitsInput *self, const gchar *name)
{
  g_autofree gchar *writable = g_strdup (name);
  LONGLONG n_rows = 0;

  if (!xcorr_fits_input_is_good (self))
    return 0;
  if (fits_movnam_hdu (self->fits, BINARY_TBL, writable, 0, &self->status) ==
      BAD_HDU_NUM) {
    self->status = 0;
    return 0;
  }
  fits_get_num_rowsll (self->fits, &n_rows, &self->status);
  if (n_rows > MAX_ROWS)
    xcorr_fits_input_fail (self,
        "the table %s of %s has %lld rows, but at most %d are possible", name,
        self->disk->name, n_rows, MAX_ROWS);
  return xcorr_fits_input_check_whole (self) ? (gsize) n_rows : 0;
}

static gint
find_column (XcorrFitsInput *self, const gchar *name)
{
  g_autofree gchar *writable = g_strdup (name);
  gint column = 0, status = 0;

  if (xcorr_fits_input_is_good (self))
    fits_get_colnum (self->fits, CASEINSEN, writable, &column, &status);
  return status == 0 ? column : 0;
}

gboolean
xcorr_fits_input_has_column (XcorrFitsInput *self, const gchar *name)
{
  return find_column (self, name) > 0;
}

/* Gives 0 unless the column's cells hold @count numbers, or text if that is 0.
 */
static gint
need_column (XcorrFitsInput *self, const gchar *name, gsize count)
{
  const gint column = find_column (self, name);
  LONGLONG repeat = 0;
  gint type = 0;

  if (column > 0)
    fits_get_coltypell (
        self->fits, column, &type, &repeat, NULL, &self->status);
  if (count == 0 ? type == TSTRING && repeat < MAX_TEXT_BYTES
                 : type != TSTRING && (gsize) repeat >= count)
    return column;

  g_autofree gchar *table = xcorr_fits_input_text (self, "EXTNAME", 0);
  g_autofree gchar *content = count == 0
      ? g_strdup ("a short text")
      : g_strdup_printf ("%zu number%s", count, count > 1 ? "s" : "");
  return xcorr_fits_input_fail (self,
      "the table %s of %s needs a column %s, with %s in each row",
      table != NULL ? table : "", self->disk->name, name, content);
}

void
xcorr_fits_input_cell (XcorrFitsInput *self, const gchar *column, gsize row,
    gdouble *numbers, gsize count)
{
  const gint number = need_column (self, column, count);

  if (number > 0)
    fits_read_col (self->fits, TDOUBLE, number, (LONGLONG) row + 1, 1,
        (LONGLONG) count, NULL, numbers, NULL, &self->status);
}

gdouble
xcorr_fits_input_cell_number (
    XcorrFitsInput *self, const gchar *column, gsize row)
{
  gdouble number = 0;

  xcorr_fits_input_cell (self, column, row, &number, 1);
  return number;
}

gchar *
xcorr_fits_input_cell_text (
    XcorrFitsInput *self, const gchar *column, gsize row)
{
  const gint number = need_column (self, column, 0);
  gchar text[MAX_TEXT_BYTES] = "";

  if (number > 0)
    fits_read_col (self->fits, TSTRING, number, (LONGLONG) row + 1, 1, 1, NULL,
        &(gchar *){ text }, NULL, &self->status);
  return tidy (text);
}
