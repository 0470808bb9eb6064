#include "elements/formats/file-error.h"

#undef xcorr_file_fail

G_DEFINE_QUARK (xcorr_file_error, xcorr_file_error)

gboolean
xcorr_file_fail (GError **error, const gchar *format, ...)
{
  va_list arguments;

  va_start (arguments, format);
  g_propagate_error (
      error, g_error_new_valist (XCORR_FILE_ERROR, 0, format, arguments));
  va_end (arguments);
  return FALSE;
}
