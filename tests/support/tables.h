/* Made-up results, for the sinks that write tables and plots. */
#pragma once

#include "plugin/content/table.h"
#include "tests/support/launch.h"

typedef struct {
  GstXcorrStream *stream;
  GBytes *planes[GST_XCORR_MAX_PLANES]; /* zeros until they are set */
} TestTable;

/* @axes is such as "s=3 mu=2", and @planes such as "npairs/u64/s:mu
 * s_lo/f64/s". The first plane has the first axes, in their order. */
TestTable *test_table_new (const gchar *axes, const gchar *planes);
void test_table_free (TestTable *result);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (TestTable, test_table_free)

/* The numbers of a plane, which a test may change. */
gpointer test_table_plane (const TestTable *result, const gchar *name);
/* Sets the planes NAME_lo and NAME_hi from one more edge than there are bins.
 */
void test_table_set_edges (
    const TestTable *result, const gchar *name, const gdouble *edges);

/* Sends @n_arrays results, one after another and in slabs of at most
 * @slab_size, to the element @sink. It may fail. */
TestRun *test_tables_send (TestTable *const *results, guint n_arrays,
    guint64 slab_size, const gchar *sink);
/* Sends one, which must succeed. */
void test_table_write (TestTable *result, const gchar *format, ...)
    G_GNUC_PRINTF (2, 3);
/* Sends one, which must fail with an error that mentions @cause. */
void test_table_refused (
    TestTable *result, const gchar *sink, const gchar *cause);
/* Returns: (transfer full): the file's text. */
gchar *test_read_text (const gchar *path);
