#include "elements/formats/number-rows.h"

#include <math.h>
#include <string.h>

#include "elements/formats/array-file.h"
#include "elements/formats/decimal.h"
#include "elements/formats/text-layout.h"

/* Returns: (transfer full): what is wrong with the row, or NULL. */
static gchar *
append_row (const XcorrTextLayout *layout, const XcorrCell *cells,
    XcorrCellCount count, GArray *numbers)
{
  if (!xcorr_text_layout_fits (layout, count))
    return xcorr_text_layout_describe_misfit (layout, count);

  for (gsize i = 0; i < layout->n_columns; i++) {
    gdouble value;

    if (!xcorr_decimal_parse (
            cells[i].start, cells[i].end, layout->decimal_mark, &value) ||
        !isfinite (value)) {
      g_autofree gchar *found = xcorr_cell_describe (cells[i]);

      return g_strdup_printf ("column %" G_GSIZE_FORMAT
                              " holds %s, but needs a finite number",
          i + 1, found);
    }
    g_array_append_val (numbers, value);
  }
  return NULL;
}

static gboolean
read_rows (const XcorrTextLayout *layout, const gchar *path, GArray *numbers,
    GArray *lines, GError **error)
{
  g_autoptr (XcorrTextFile) file = xcorr_text_layout_open (layout, path, error);
  g_autofree XcorrCell *cells = g_new0 (XcorrCell, layout->n_columns);
  gchar *line;

  while (file != NULL && xcorr_text_file_read_line (file, &line, error)) {
    if (line == NULL)
      return lines->len > 0 ||
          xcorr_array_file_fail (error, "%s changed while it was read", path);

    const guint64 number = xcorr_text_file_line_number (file);
    const XcorrCellCount count = xcorr_cells_split (line, line + strlen (line),
        layout->separator, cells, layout->n_columns);
    if (count.n_filled == 0)
      continue;

    g_autofree gchar *fault = append_row (layout, cells, count, numbers);
    if (fault != NULL)
      return xcorr_array_file_fail (
          error, "%s, line %" G_GUINT64_FORMAT ": %s", path, number, fault);
    g_array_append_val (lines, number);
  }
  return FALSE;
}

XcorrNumberRows *
xcorr_number_rows_read (const gchar *path, GError **error)
{
  g_autoptr (XcorrTextLayout) layout = xcorr_text_layout_find (path, error);
  g_autoptr (GArray) numbers = g_array_new (FALSE, FALSE, sizeof (gdouble));
  g_autoptr (GArray) lines = g_array_new (FALSE, FALSE, sizeof (guint64));

  if (layout == NULL || !read_rows (layout, path, numbers, lines, error))
    return NULL;

  XcorrNumberRows *rows = g_new (XcorrNumberRows, 1);
  rows->n_columns = layout->n_columns;
  rows->numbers = g_array_steal (numbers, NULL);
  rows->lines = g_array_steal (lines, &rows->n_rows);
  return rows;
}

void
xcorr_number_rows_free (XcorrNumberRows *rows)
{
  g_free (rows->numbers);
  g_free (rows->lines);
  g_free (rows);
}
