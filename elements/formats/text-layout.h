/* Finds from its first lines how a text table is written. */
#pragma once

#include "elements/formats/text-cells.h"
#include "elements/formats/text-file.h"

typedef struct {
  gchar separator;    /* as for xcorr_cells_split() */
  gchar decimal_mark; /* '.' or ',' */
  gsize n_columns;
  guint64 first_line; /* that of the first row, from 1 */
  GPtrArray *above;   /* the lines before it */
  guint64 model_line; /* that of the row which gave @n_columns */
  /* The first row is 0, 1, 2 and so on, as pandas heads columns without names;
   * perhaps after an empty cell for its index. */
  gboolean starts_with_numbering;
  gboolean has_index;
} XcorrTextLayout;

/* Fails for a file without rows. */
XcorrTextLayout *xcorr_text_layout_find (const gchar *path, GError **error);
void xcorr_text_layout_free (XcorrTextLayout *layout);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (XcorrTextLayout, xcorr_text_layout_free)

/* Opens the file at its first row. */
XcorrTextFile *xcorr_text_layout_open (
    const XcorrTextLayout *layout, const gchar *path, GError **error);

static inline gboolean
xcorr_text_layout_fits (const XcorrTextLayout *layout, XcorrCellCount count)
{
  return count.n_cells >= layout->n_columns &&
      count.n_filled <= layout->n_columns;
}

/* Returns: (transfer full): what is wrong with a row that does not fit, such as
 * "column 3 is missing: ...". */
gchar *xcorr_text_layout_describe_misfit (
    const XcorrTextLayout *layout, XcorrCellCount count);
