#include "elements/formats/table/result-table.h"

#include <string.h>

#include "elements/formats/file-error.h"

/* For the planes of a stream that declares no table. */
#define PLAIN_NAME "main"

void
xcorr_table_free (XcorrTable *table)
{
  for (guint i = 0; i < table->n_columns; i++)
    g_free (table->columns[i].name);
  g_free (table);
}

const XcorrTableColumn *
xcorr_table_find_column (const XcorrTable *table, const gchar *name)
{
  for (guint i = 0; i < table->n_columns; i++)
    if (g_str_equal (table->columns[i].name, name))
      return &table->columns[i];
  return NULL;
}

static void
add_plane (XcorrTable *table, const XcorrResultPlane *plane)
{
  XcorrTableColumn column = { .name = g_strdup (plane->name),
    .format = plane->format,
    .unit = plane->caption.unit,
    .plane = plane,
    .width = 1 };

  for (guint i = 0; i < plane->axes.rank; i++)
    if (xcorr_axis_list_find (&table->axes, plane->axes.at[i]) < 0) {
      column.is_vector = TRUE;
      column.width = table->result->axes[plane->axes.at[i]].size;
    }
  table->columns[table->n_columns++] = column;
}

static void
add_counter (XcorrTable *table, guint axis)
{
  GString *name = g_string_new (table->result->axes[axis].name);

  while (xcorr_result_find_plane (table->result, name->str) != NULL ||
      xcorr_table_find_column (table, name->str) != NULL)
    g_string_append (name, "_index");
  table->columns[table->n_columns++] =
      (XcorrTableColumn){ .name = g_string_free (name, FALSE),
        .format = XC_FORMAT_I64,
        .counted = axis,
        .width = 1 };
}

static gboolean
find_columns (const XcorrTable *table, const gchar *text, GPtrArray *planes,
    GError **error)
{
  g_auto (GStrv) names = g_strsplit (text, " ", -1);

  for (GStrv name = names; *name != NULL; name++) {
    gconstpointer plane = xcorr_result_find_plane (table->result, *name);

    if (plane == NULL || g_ptr_array_find (planes, plane, NULL))
      return xcorr_file_fail (error,
          "the stream's table '%s' lists the column '%s'%s", table->name, *name,
          plane == NULL ? ", but there is no such plane" : " twice");
    g_ptr_array_add (planes, (gpointer) plane);
  }
  return TRUE;
}

static gboolean
join_axes (XcorrTable *table, const GPtrArray *planes, GError **error)
{
  XcorrAxisList *axes = &table->axes;

  for (guint i = 0; i < planes->len; i++) {
    const XcorrResultPlane *plane = planes->pdata[i];

    if (plane->axes.rank > axes->rank)
      *axes = plane->axes;
  }
  for (guint i = 0; i < planes->len; i++) {
    const XcorrAxisList *own = &((XcorrResultPlane *) planes->pdata[i])->axes;

    for (guint j = 0; j < own->rank; j++) {
      if (xcorr_axis_list_find (axes, own->at[j]) >= 0)
        continue;
      if (axes->rank == XCORR_RESULT_MAX_RANK)
        return xcorr_file_fail (error,
            "the columns of the stream's table '%s' have over %d axes",
            table->name, XCORR_RESULT_MAX_RANK);
      axes->at[axes->rank++] = own->at[j];
    }
  }
  return TRUE;
}

static gboolean
tells_place_on (const XcorrResult *result, const GPtrArray *planes, guint axis)
{
  for (guint i = 0; i < planes->len; i++)
    if (xcorr_result_only_axis (result, planes->pdata[i]) == (gint) axis)
      return TRUE;
  return FALSE;
}

static gboolean
lay_out_declared (XcorrTable *table, const gchar *text, GError **error)
{
  g_autoptr (GPtrArray) planes = g_ptr_array_new ();

  table->is_declared = TRUE;
  if (!find_columns (table, text, planes, error) ||
      !join_axes (table, planes, error))
    return FALSE;
  if (planes->len == 0)
    return xcorr_file_fail (
        error, "the stream's table '%s' has no columns", table->name);

  for (guint i = 0; i < table->axes.rank; i++)
    if (!tells_place_on (table->result, planes, table->axes.at[i]))
      add_counter (table, table->axes.at[i]);
  for (guint i = 0; i < planes->len; i++)
    add_plane (table, planes->pdata[i]);
  return TRUE;
}

static gboolean
fits_beside (const XcorrTable *table, const XcorrResultPlane *plane)
{
  const guint rank = table->axes.rank;

  return (plane->axes.rank == rank || plane->axes.rank == rank + 1) &&
      memcmp (plane->axes.at, table->axes.at, rank * sizeof (guint)) == 0;
}

/* The last of several axes runs along a row, as in a matrix. */
static void
lay_out_plain (
    XcorrTable *table, const XcorrResultPlane *leader, gboolean is_alone)
{
  const XcorrResult *result = table->result;

  table->axes = leader->axes;
  if (table->axes.rank > (result->is_stacked ? 2 : 1))
    table->axes.rank--;
  if (result->is_stacked)
    add_counter (table, table->axes.at[0]);
  for (guint i = 0; i < result->n_planes; i++)
    if (is_alone ? &result->planes[i] == leader
                 : fits_beside (table, &result->planes[i]))
      add_plane (table, &result->planes[i]);
}

static gboolean
refuse_name (const XcorrResult *result, const gchar *name, GError **error)
{
  g_autoptr (GString) known = g_string_new (NULL);
  g_autofree gchar *planes = xcorr_result_name_planes (result);

  for (GStrv table = result->tables; *table != NULL; table += 2)
    g_string_append_printf (
        known, "%s %s", known->len == 0 ? "the tables" : ",", *table);
  return xcorr_file_fail (error,
      "table=%s is not in the stream, which has %s%sthe planes %s", name,
      known->str, known->len > 0 ? " and " : "", planes);
}

static gboolean
lay_out (XcorrTable *table, const gchar *name, GError **error)
{
  const XcorrResult *result = table->result;

  for (GStrv each = result->tables; *each != NULL; each += 2)
    if (name == NULL || g_str_equal (*each, name)) {
      table->name = each[0];
      return lay_out_declared (table, each[1], error);
    }

  const XcorrResultPlane *plane =
      name != NULL ? xcorr_result_find_plane (result, name) : result->planes;
  if (plane == NULL)
    return refuse_name (result, name, error);
  table->name = name != NULL ? plane->name : PLAIN_NAME;
  lay_out_plain (table, plane, name != NULL);
  return TRUE;
}

XcorrTable *
xcorr_table_new (const XcorrResult *result, const gchar *name, GError **error)
{
  g_autoptr (XcorrTable) table = g_new0 (XcorrTable, 1);

  table->result = result;
  if (!lay_out (table, name, error))
    return NULL;
  for (guint i = 0; i < table->n_columns; i++)
    if (table->columns[i].plane != NULL &&
        !xcorr_result_check_plane (table->columns[i].plane, error))
      return NULL;

  table->n_rows = xcorr_result_count (result, &table->axes);
  if (table->n_rows > XCORR_FILE_MAX_BYTES) {
    xcorr_file_fail (error,
        "the columns of the stream's table '%s' combine into over 2^56 rows",
        table->name);
    return NULL;
  }
  return g_steal_pointer (&table);
}

GPtrArray *
xcorr_table_list (const XcorrResult *result, const gchar *name, GError **error)
{
  g_autoptr (GPtrArray) tables =
      g_ptr_array_new_with_free_func ((GDestroyNotify) xcorr_table_free);
  XcorrTable *first = xcorr_table_new (result, name, error);

  if (first == NULL)
    return NULL;
  g_ptr_array_add (tables, first);
  for (GStrv each = result->tables; *each != NULL; each += 2) {
    if (g_str_equal (*each, first->name))
      continue;

    XcorrTable *table = xcorr_table_new (result, *each, error);
    if (table == NULL)
      return NULL;
    g_ptr_array_add (tables, table);
  }
  return g_steal_pointer (&tables);
}

static gsize
cell_bytes (const XcorrTableColumn *column)
{
  return column->width * xc_format_size (column->format);
}

gsize
xcorr_table_row_bytes (const XcorrTable *table)
{
  gsize bytes = 0;

  for (guint i = 0; i < table->n_columns; i++)
    bytes += cell_bytes (&table->columns[i]);
  return bytes;
}

gsize
xcorr_table_rows_within (const XcorrTable *table, gsize bytes)
{
  const gsize row_bytes = xcorr_table_row_bytes (table);

  return row_bytes > 0 && row_bytes < bytes ? bytes / row_bytes : 1;
}

/* How many cells of @column lie between neighbours on @axis. */
static guint64
step_along (const XcorrTable *table, const XcorrTableColumn *column, guint axis)
{
  return column->plane != NULL
      ? xcorr_result_step (table->result, column->plane, (gint) axis) /
          column->width
      : axis == column->counted;
}

void
xcorr_table_read_column (const XcorrTable *table,
    const XcorrTableColumn *column, guint64 first, gsize n_rows, gpointer cells,
    gsize pitch)
{
  const gsize size = cell_bytes (column);
  struct {
    guint64 size, step, index;
  } wheels[XCORR_RESULT_MAX_RANK] = { { 0 } };
  guint64 cell = 0;

  for (guint i = table->axes.rank; i-- > 0;) {
    wheels[i].size = table->result->axes[table->axes.at[i]].size;
    wheels[i].step = step_along (table, column, table->axes.at[i]);
    wheels[i].index = first % wheels[i].size;
    first /= wheels[i].size;
    cell += wheels[i].index * wheels[i].step;
  }
  for (gsize row = 0; row < n_rows; row++) {
    memcpy ((guint8 *) cells + row * pitch,
        column->plane != NULL
            ? (const guint8 *) column->plane->data + cell * size
            : (const guint8 *) &cell,
        size);
    for (guint i = table->axes.rank; i-- > 0;) {
      cell += wheels[i].step;
      if (++wheels[i].index < wheels[i].size)
        break;
      cell -= wheels[i].size * wheels[i].step;
      wheels[i].index = 0;
    }
  }
}

void
xcorr_table_read_rows (
    const XcorrTable *table, guint64 first, gsize n_rows, gpointer rows)
{
  const gsize pitch = xcorr_table_row_bytes (table);
  guint8 *cells = rows;

  for (guint i = 0; i < table->n_columns; i++) {
    xcorr_table_read_column (
        table, &table->columns[i], first, n_rows, cells, pitch);
    cells += cell_bytes (&table->columns[i]);
  }
}
