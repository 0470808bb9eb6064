/* The contract of file sinks: whatever goes wrong, the old file stays whole. */
#include <errno.h>
#include <signal.h>
#include <sys/resource.h>
#include <unistd.h>

#include "tests/support/contract-private.h"

#define N_GOOD_BUFFERS 50

static const gchar *const links[] = { "!", "! queue !" };

/* Writes past @max_bytes fail as they do on a full disk. */
static TestRun *
run_within (GstElement *pipeline, rlim_t max_bytes)
{
  struct rlimit usual;

  fail_unless (getrlimit (RLIMIT_FSIZE, &usual) == 0 &&
      signal (SIGXFSZ, SIG_IGN) != SIG_ERR);
  const struct rlimit limit = { MIN (max_bytes, usual.rlim_cur),
    usual.rlim_max };
  fail_unless (setrlimit (RLIMIT_FSIZE, &limit) == 0);
  TestRun *run = test_run_pipeline (pipeline, NULL);
  fail_unless (setrlimit (RLIMIT_FSIZE, &usual) == 0);
  return run;
}

/* Runs @pipeline over an old file, which must be all that is left of it. */
static TestRun *
run_over_old_file (
    const TestContract *row, GstElement *pipeline, rlim_t max_bytes)
{
  g_autofree gchar *location = test_contract_location (row);
  g_autoptr (GBytes) old = g_bytes_new_static (TEST_OLD, sizeof TEST_OLD - 1);

  test_write_file (location, TEST_OLD, -1);
  g_autofree gchar *files = test_list_files ();
  TestRun *run = run_within (pipeline, max_bytes);
  test_assert_file (location, old);
  test_assert_files (files);
  return run;
}

GST_START_TEST (an_error_in_a_stock_element_leaves_the_old_file)
{
  const TestContract *row = test_contract_begin (__i__);

  for (gsize i = 0; i < G_N_ELEMENTS (links); i++) {
    g_autoptr (GstElement) pipeline =
        test_parse ("%s ! identity error-after=%d %s %s", row->input,
            N_GOOD_BUFFERS, links[i], row->element);
    g_autoptr (TestRun) run = run_over_old_file (row, pipeline, RLIM_INFINITY);

    test_assert_mentions (run->error, "as requested");
  }
}
GST_END_TEST

static GstPadProbeReturn
empty_the_file (GstPad *pad, GstPadProbeInfo *probe, gpointer user_data)
{
  guint *n_buffers = user_data;

  if (++*n_buffers == N_GOOD_BUFFERS && truncate (TEST_RAW_FILE, 0) != 0)
    g_error ("cannot truncate " TEST_RAW_FILE);
  return GST_PAD_PROBE_OK;
}

GST_START_TEST (an_error_in_our_source_leaves_the_old_file)
{
  for (gsize i = 0; i < G_N_ELEMENTS (links); i++) {
    const TestContract *row = test_contract_begin (__i__);
    g_autoptr (GstElement) pipeline =
        test_parse ("%s %s %s", row->input, links[i], row->element);
    g_autoptr (GstElement) source =
        gst_bin_get_by_name (GST_BIN (pipeline), "source");
    guint n_buffers = 0;

    gst_pad_add_probe (source->srcpads->data, GST_PAD_PROBE_TYPE_BUFFER,
        empty_the_file, &n_buffers, NULL);
    g_autoptr (TestRun) run = run_over_old_file (row, pipeline, RLIM_INFINITY);
    test_assert_mentions (run->error, TEST_RAW_FILE);
    fail_unless_equals_int (n_buffers, N_GOOD_BUFFERS);
  }
}
GST_END_TEST

GST_START_TEST (a_full_disk_is_an_error_and_leaves_the_old_file)
{
  const TestContract *row = test_contract_begin (__i__);
  g_autofree gchar *location = test_contract_location (row);
  g_autoptr (GstElement) pipeline =
      test_parse ("%s ! %s", row->input, row->element);

  test_run_free (test_run_pipeline (pipeline, NULL));
  g_autoptr (GBytes) whole = test_read_file (location);
  const gsize sizes[] = { g_bytes_get_size (whole) / 2,
    g_bytes_get_size (whole) - 1 };

  for (gsize i = 0; i < G_N_ELEMENTS (sizes); i++) {
    g_autoptr (TestRun) run = run_over_old_file (row, pipeline, sizes[i]);

    test_assert_mentions (run->error, location);
    test_assert_mentions (run->error, g_strerror (EFBIG));
    fail_if (strstr (run->error, ".partial") != NULL, "%s", run->error);
  }
}
GST_END_TEST

GST_START_TEST (no_data_leaves_the_old_file_with_a_warning)
{
  const TestContract *row = test_contract_begin (__i__);
  g_autoptr (GstElement) pipeline = test_parse (
      "%s ! identity drop-probability=1 ! %s", row->input, row->element);
  g_autoptr (TestRun) run = run_over_old_file (row, pipeline, RLIM_INFINITY);

  fail_if (run->error != NULL, "%s", run->error);
  test_assert_mentions (run->warnings->str, "no data");
}
GST_END_TEST

void
test_contract_add_sink (TCase *cases, gint index)
{
  TEST_ADD_FOR_ROW (
      cases, an_error_in_a_stock_element_leaves_the_old_file, index);
  TEST_ADD_FOR_ROW (cases, an_error_in_our_source_leaves_the_old_file, index);
  TEST_ADD_FOR_ROW (
      cases, a_full_disk_is_an_error_and_leaves_the_old_file, index);
  TEST_ADD_FOR_ROW (cases, no_data_leaves_the_old_file_with_a_warning, index);
}
