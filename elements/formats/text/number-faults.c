#include "elements/formats/text/number-faults.h"

#include "elements/formats/file-error.h"

gboolean
xcorr_number_rows_refuse (const XcorrNumberRows *rows, const gchar *path,
    gsize row, gsize column, const gchar *needed, GError **error)
{
  gchar value[G_ASCII_DTOSTR_BUF_SIZE];

  g_ascii_formatd (value, sizeof value, "%.15g",
      rows->numbers[row * rows->n_columns + column]);
  return xcorr_file_fail (error,
      "%s, line %" G_GUINT64_FORMAT ": column %" G_GSIZE_FORMAT
      " holds %s, but needs %s",
      path, rows->lines[row], rows->heads[column].place + 1, value, needed);
}
