/* Results as tables. A stream with content=table holds planes on bounded axes,
 * and its tag groups them into named tables.
 *
 * A table's columns are planes. It has a row for each combination of their
 * axes, and a column that lacks an axis repeats along it. Rows come in the
 * order of the first column of the highest rank; any axis that it lacks is
 * faster still. The columns `NAME_lo` and `NAME_hi` are the edges of bins, and
 * `NAME_err` is the standard error of the column `NAME`.
 *
 * The settings that made a result are the stream's notes. */
#pragma once

#include "plugin/content/raster.h"

G_BEGIN_DECLS

#define GST_XCORR_TABLE "table"

/* @columns holds names of planes, separated by spaces. The first table that is
 * added is the main one. */
void gst_xcorr_stream_add_table (
    GstXcorrStream *stream, const gchar *name, const gchar *columns);
/* Returns: (transfer full): the names, the main one first; never NULL. */
GStrv gst_xcorr_stream_list_tables (const GstXcorrStream *stream);
/* Returns: (transfer full): the columns, or NULL if there is no such table. */
GStrv gst_xcorr_stream_get_table (
    const GstXcorrStream *stream, const gchar *name);

/* No axis can have the size 0, so a table without rows has one row that stands
 * for nothing, on an axis that is marked as empty. It is not the slab axis. */
void gst_xcorr_stream_mark_empty (GstXcorrStream *stream, const gchar *axis);
gboolean gst_xcorr_stream_is_empty (
    const GstXcorrStream *stream, const gchar *axis);

/* What people call a quantity, and its unit (which may be NULL), in UTF-8:
 * "ξ", or "s" and "Mpc/h". @name is a column, or the NAME of bin edges. */
void gst_xcorr_stream_set_label (GstXcorrStream *stream, const gchar *name,
    const gchar *label, const gchar *unit);
/* @name itself if it has no label. */
const gchar *gst_xcorr_stream_get_label (
    const GstXcorrStream *stream, const gchar *name);
/* NULL if it has no unit. */
const gchar *gst_xcorr_stream_get_unit (
    const GstXcorrStream *stream, const gchar *name);

G_END_DECLS
