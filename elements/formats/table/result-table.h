/* A result's planes as rows and columns. */
#pragma once

#include "elements/formats/table/result.h"

typedef struct {
  gchar *name;
  XcFormat format;
  const gchar *unit; /* or NULL */
  /* NULL for a column that counts along the axis @counted. */
  const XcorrResultPlane *plane;
  guint counted;
  /* A vector spreads along the one axis of its plane that rows do not. */
  gboolean is_vector;
  guint64 width; /* numbers in a row */
} XcorrTableColumn;

typedef struct {
  const XcorrResult *result;
  const gchar *name;
  /* The stream named its columns. Otherwise the table is just some planes side
   * by side, and none of them repeats. */
  gboolean is_declared;
  XcorrAxisList axes;
  guint64 n_rows;
  guint n_columns;
  XcorrTableColumn columns[XCORR_RESULT_MAX_PLANES + XCORR_RESULT_MAX_RANK];
} XcorrTable;

/* @name is a table, or else a plane, or NULL for the main table. Planes need no
 * data until rows are read. */
XcorrTable *xcorr_table_new (
    const XcorrResult *result, const gchar *name, GError **error);
void xcorr_table_free (XcorrTable *table);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (XcorrTable, xcorr_table_free)

/* Returns: (transfer full): the table @name, then every other declared one. */
GPtrArray *xcorr_table_list (
    const XcorrResult *result, const gchar *name, GError **error);

/* NULL if the table has no such column. */
const XcorrTableColumn *xcorr_table_find_column (
    const XcorrTable *table, const gchar *name);
/* Of a row whose columns lie side by side. */
gsize xcorr_table_row_bytes (const XcorrTable *table);
/* How many rows fill about @bytes; at least 1. */
gsize xcorr_table_rows_within (const XcorrTable *table, gsize bytes);
/* Copies @n_rows rows of a column to @cells, one each @pitch bytes. */
void xcorr_table_read_column (const XcorrTable *table,
    const XcorrTableColumn *column, guint64 first, gsize n_rows, gpointer cells,
    gsize pitch);
/* Copies whole rows, packed. */
void xcorr_table_read_rows (
    const XcorrTable *table, guint64 first, gsize n_rows, gpointer rows);
