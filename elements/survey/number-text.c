#include "elements/survey/number-text.h"

#include <math.h>
#include <string.h>

#include "plugin/content/notes.h"

gboolean
xcorr_number_parse (const gchar *text, gdouble *value)
{
  gchar *end;

  *value = g_ascii_strtod (text, &end);
  return end != text && end[strspn (end, " \t")] == '\0' && isfinite (*value);
}

gchar *
xcorr_number_to_string (gdouble value)
{
  static const gchar *const formats[] = { "%.15g", "%.16g", "%.17g" };
  gchar text[G_ASCII_DTOSTR_BUF_SIZE];

  for (gsize i = 0; i < G_N_ELEMENTS (formats); i++)
    if (g_ascii_strtod (g_ascii_formatd (text, sizeof text, formats[i], value),
            NULL) == value)
      break;
  return g_strdup (text);
}

void
xcorr_note_number (GstXcorrStream *output, const gchar *name, gdouble value)
{
  g_autofree gchar *text = xcorr_number_to_string (value);

  gst_xcorr_stream_set_note (output, name, text);
}
