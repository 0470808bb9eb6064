#include "elements/formats/plot/plot-choice.h"

#include <string.h>

#include "elements/formats/file-error.h"
#include "elements/formats/table/result-table.h"

static gboolean
have_one_shape (const XcorrResultPlane *a, const XcorrResultPlane *b)
{
  return a->axes.rank == b->axes.rank &&
      memcmp (a->axes.at, b->axes.at, a->axes.rank * sizeof (guint)) == 0;
}

static gboolean
is_usable (const XcorrResultPlane *plane)
{
  return plane != NULL && xcorr_result_check_plane (plane, NULL);
}

gboolean
xcorr_plot_find_edges (
    const XcorrResult *result, gint axis, const XcorrResultPlane *edges[2])
{
  for (guint i = 0; axis >= 0 && i < result->n_planes; i++) {
    const XcorrResultPlane *low = &result->planes[i];

    if (!g_str_has_suffix (low->name, "_lo") ||
        xcorr_result_only_axis (result, low) != axis)
      continue;

    g_autofree gchar *name =
        g_strdup_printf ("%.*s_hi", (gint) strlen (low->name) - 3, low->name);
    edges[0] = low;
    edges[1] = xcorr_result_find_plane (result, name);
    if (is_usable (low) && is_usable (edges[1]) &&
        have_one_shape (low, edges[1]))
      return TRUE;
  }
  return FALSE;
}

const XcorrResultPlane *
xcorr_plot_find_errors (
    const XcorrResult *result, const XcorrResultPlane *plane)
{
  g_autofree gchar *name = g_strconcat (plane->name, "_err", NULL);
  const XcorrResultPlane *errors = xcorr_result_find_plane (result, name);

  return is_usable (errors) && have_one_shape (plane, errors) ? errors : NULL;
}

static gboolean
differ_only_in_number (const gchar *a, const gchar *b)
{
  const gsize stem = strcspn (a, G_CSET_DIGITS);

  return strncmp (a, b, stem) == 0 && g_ascii_isdigit (a[stem]) &&
      g_ascii_isdigit (b[stem]) &&
      a[stem + strspn (a + stem, G_CSET_DIGITS)] == '\0' &&
      b[stem + strspn (b + stem, G_CSET_DIGITS)] == '\0';
}

static gboolean
holds_values (const XcorrResultPlane *plane)
{
  return plane != NULL && !g_str_has_suffix (plane->name, "_lo") &&
      !g_str_has_suffix (plane->name, "_hi");
}

/* The table's first values, and others like them: xi2 and xi4 beside xi0. */
static void
choose_by_default (XcorrPlotChoice *choice, const XcorrTable *table)
{
  const XcorrResultPlane *first = NULL;

  for (guint i = 0; i < table->n_columns; i++) {
    const XcorrResultPlane *plane = table->columns[i].plane;

    if (holds_values (plane) &&
        (first == NULL ||
            (table->is_declared && plane->axes.rank > first->axes.rank)))
      first = plane;
  }
  if (first == NULL)
    first = table->columns[table->n_columns - 1].plane;

  choice->planes[choice->n_planes++] = first;
  for (guint i = 0; i < table->n_columns; i++) {
    const XcorrResultPlane *plane = table->columns[i].plane;

    if (plane != NULL && plane != first && have_one_shape (first, plane) &&
        differ_only_in_number (first->name, plane->name))
      choice->planes[choice->n_planes++] = plane;
  }
}

static gboolean
choose_by_name (XcorrPlotChoice *choice, const gchar *columns, GError **error)
{
  const XcorrResult *result = choice->result;
  g_auto (GStrv) names = g_strsplit_set (columns, ", ", -1);

  for (GStrv name = names; *name != NULL; name++) {
    const XcorrResultPlane *plane = xcorr_result_find_plane (result, *name);
    g_autofree gchar *known = xcorr_result_name_planes (result);

    if (**name == '\0')
      continue;
    if (plane == NULL)
      return xcorr_file_fail (error,
          "columns=%s names '%s', but the stream has only %s", columns, *name,
          known);
    if (choice->n_planes == XCORR_RESULT_MAX_PLANES)
      return xcorr_file_fail (error, "columns=%s has over %d names", columns,
          XCORR_RESULT_MAX_PLANES);
    if (choice->n_planes > 0 && !have_one_shape (choice->planes[0], plane))
      return xcorr_file_fail (error,
          "columns=%s names '%s' and '%s', which have different axes; give "
          "each a plotsink of its own",
          columns, choice->planes[0]->name, *name);
    if (!xcorr_result_check_plane (plane, error))
      return FALSE;
    choice->planes[choice->n_planes++] = plane;
  }
  return TRUE;
}

static gboolean
has_edges (const XcorrResult *result, gint axis)
{
  const XcorrResultPlane *edges[2];

  return xcorr_plot_find_edges (result, axis, edges);
}

static gint
take_axis (XcorrAxisList *axes, guint position)
{
  const guint axis = axes->at[position];

  memmove (axes->at + position, axes->at + position + 1,
      (--axes->rank - position) * sizeof axis);
  return (gint) axis;
}

static gboolean
choose_axes (XcorrPlotChoice *choice, GError **error)
{
  const XcorrResult *result = choice->result;
  const XcorrResultPlane *plane = choice->planes[0];
  XcorrAxisList axes = plane->axes;
  g_autofree gchar *names = xcorr_result_name_axes (result, &axes);

  choice->x = choice->y = choice->series = -1;
  if (result->is_stacked)
    choice->series = take_axis (&axes, 0);
  for (guint i = axes.rank; i-- > 0 && axes.rank > 1;)
    if (result->axes[axes.at[i]].size == 1)
      take_axis (&axes, i);
  if (axes.rank == 3 && !result->is_stacked)
    choice->series =
        take_axis (&axes, has_edges (result, (gint) axes.at[0]) ? 2 : 0);
  if (axes.rank == 0 || axes.rank > 2)
    return xcorr_file_fail (error,
        "'%s' has the axes [%s], but a plot takes 1 to 3 that are longer than "
        "1; pick another with table or columns",
        plane->name, names);

  /* Without edges it is a matrix, whose rows run across. */
  const gboolean is_matrix =
      axes.rank == 2 && !has_edges (result, (gint) axes.at[0]);
  choice->x = take_axis (&axes, is_matrix ? 1 : 0);
  if (axes.rank > 0)
    choice->y = take_axis (&axes, 0);
  return TRUE;
}

gboolean
xcorr_plot_choose (XcorrPlotChoice *choice, const XcorrPlotSettings *settings,
    const XcorrResult *result, GError **error)
{
  g_autoptr (XcorrTable) table =
      xcorr_table_new (result, settings->table, error);

  *choice = (XcorrPlotChoice){ .result = result };
  if (table == NULL ||
      (settings->columns != NULL &&
          !choose_by_name (choice, settings->columns, error)))
    return FALSE;
  if (choice->n_planes == 0)
    choose_by_default (choice, table);
  return choose_axes (choice, error);
}

gboolean
xcorr_plot_check_result (const XcorrPlotSettings *settings,
    const XcorrResult *result, GError **error)
{
  XcorrPlotChoice choice;

  return xcorr_plot_choose (&choice, settings, result, error);
}
