#include "elements/formats/text/astropy-header.h"

void
xcorr_astropy_header_add_units (const gchar *yaml, XcorrColumnFile *file)
{
  g_autofree gchar *text = g_utf8_make_valid (yaml, -1);

  for (guint i = 0; i < file->columns->len; i++) {
    XcorrColumn *column = xcorr_column_at (file, i);

    if (column->unit != NULL || column->name == NULL ||
        !g_utf8_validate (column->name, -1, NULL))
      continue;

    g_autofree gchar *name = g_regex_escape_string (column->name, -1);
    g_autofree gchar *pattern =
        g_strdup_printf ("name: '?%s'?[,\\s#]+unit: ([^,}\\n]+)", name);
    g_auto (GStrv) parts = g_regex_split_simple (pattern, text, 0, 0);
    if (parts != NULL && g_strv_length (parts) > 1)
      column->unit = g_strdup (parts[1]);
  }
}
