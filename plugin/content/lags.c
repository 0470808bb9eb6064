#include "plugin/content/lags.h"

#include "plugin/error.h"

gboolean
gst_xcorr_info_get_first_lag (
    const GstXcorrInfo *info, guint rank, gint64 *first_lag, GError **error)
{
  const gchar *text = gst_xcorr_info_get_text (info, GST_XCORR_FIRST_LAG, NULL);
  g_auto (GStrv) lags = text != NULL ? g_strsplit (text, "x", -1) : NULL;

  for (guint k = 0; k < rank; k++) {
    first_lag[k] = 0;
    if (text != NULL &&
        (g_strv_length (lags) != rank ||
            !g_ascii_string_to_signed (
                lags[k], 10, G_MININT64, G_MAXINT64, &first_lag[k], NULL)))
      return GST_XCORR_BAD_FORMAT (error,
          "the stream has first-lag=%s, but maps of rank %u need as many whole "
          "numbers, joined by x; use the rank of the correlation",
          text, rank);
  }
  return TRUE;
}
