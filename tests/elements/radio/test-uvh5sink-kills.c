/* What uvh5sink had flushed can be read, whenever its process dies. */
#include <glib/gstdio.h>
#include <signal.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "elements/formats/hdf5/hdf5-writer.h"
#include "tests/support/array-lines.h"
#include "tests/support/arrays.h"
#include "tests/support/contract.h"
#include "tests/support/hdf5-reading.h"
#include "tests/support/shell.h"
#include "tests/support/suite.h"

#define PAGE_BYTES 4096
#define SKY(dumps) \
  "skysimsrc content=visibility antennas=9 channels=3 dumps=" dumps
#define SINK " ! uvh5sink flush-interval-s=0 location="
#define KEPT "out.unfinished.uvh5"

static gboolean is_recording;
static off_t committed_size;
static guint n_states;

static gchar *
state_path (guint index)
{
  return g_strdup_printf ("state.%u", index);
}

static void
record_state (gint descriptor)
{
  const gsize size = (gsize) lseek (descriptor, 0, SEEK_END);
  g_autofree gchar *bytes = g_malloc (size);
  g_autofree gchar *path = state_path (n_states++);

  if (pread (descriptor, bytes, size, 0) != (gssize) size ||
      !g_file_set_contents_full (
          path, bytes, (gssize) size, G_FILE_SET_CONTENTS_NONE, 0600, NULL))
    g_error ("cannot copy the file");
}

/* Stands in for the C library's pwrite(). A kill can come between any two
 * pages, so this copies the file after each page that it had at the last
 * commit. */
/* NOLINTNEXTLINE(misc-use-internal-linkage) */
ssize_t write_by_pages (int descriptor, const void *bytes, size_t size,
    off_t offset) __asm__("pwrite64");

__attribute__ ((visibility ("default"))) ssize_t
write_by_pages (int descriptor, const void *bytes, size_t size, off_t offset)
{
  if (is_recording)
    size = MIN (size, (size_t) (PAGE_BYTES - offset % PAGE_BYTES));

  const ssize_t count = syscall (SYS_pwrite64, descriptor, bytes, size, offset);
  if (is_recording && offset == 0 && size == PAGE_BYTES)
    committed_size = lseek (descriptor, 0, SEEK_END);
  if (is_recording && offset < committed_size)
    record_state (descriptor);
  return count;
}

static void
start_recording (void)
{
  committed_size = n_states = 0;
  is_recording = TRUE;
}

/* A chunk for each number makes the index split, and move flushed entries. */
GST_START_TEST (every_state_of_a_growing_file_is_whole)
{
  enum {
    WIDTH = 5
  };
  /* From 700 rows on, the index comes to have three levels. */
  const guint64 first_flushed = g_getenv ("XCORR_THOROUGH") != NULL ? 700 : 0;
  const guint64 n_rows = first_flushed > 0 ? 800 : 40;
  g_autoptr (XcorrHdf5Writer) writer = xcorr_hdf5_writer_new_lasting ("grows");
  const guint counter = xcorr_hdf5_add_counter (writer, "rows");
  const guint table = xcorr_hdf5_add_table (writer, "table", XCORR_HDF5_I64,
      (XcorrHdf5Shape){ 2, { 0, WIDTH } }, (XcorrHdf5Shape){ 2, { 1, 1 } },
      NULL);
  gint64 numbers[WIDTH];

  start_recording ();
  for (guint64 row = 0; row < n_rows; row++) {
    for (gsize i = 0; i < G_N_ELEMENTS (numbers); i++)
      numbers[i] = (gint64) (row * WIDTH + i + 1);
    xcorr_hdf5_resize_table (writer, table, row + 1);
    xcorr_hdf5_write_block (writer, table, (guint64[]){ row, 0 },
        (XcorrHdf5Shape){ 2, { 1, WIDTH } }, numbers);
    xcorr_hdf5_set_counter (writer, counter, row + 1);
    if (row >= first_flushed)
      xcorr_hdf5_writer_flush (writer);
  }
  is_recording = FALSE;

  gsize count = 0;
  for (guint i = 0; i < n_states; i++) {
    g_autofree gchar *path = state_path (i);
    const gsize next = (gsize) test_hdf5_number (path, "rows") * WIDTH;
    g_autofree gdouble *values = test_hdf5_numbers (path, "table", next);
    gsize n_right = 0;

    for (gsize k = 0; k < next; k++)
      n_right += values[k] == (gdouble) k + 1;
    fail_unless (next >= count && n_right == next, "%s is wrong", path);
    count = next;
  }
  fail_unless_equals_uint64 (count, n_rows * WIDTH);
  g_print ("%u states of a table\n", n_states);
}
GST_END_TEST

/* @path must hold the first integrations of the simulation. Returns how many.
 */
static guint
count_right_integrations (const gchar *path)
{
  const guint n_times = (guint) test_hdf5_number (path, "Header/Ntimes");
  g_autofree gchar *whole = g_strdup_printf ("whole.%u", n_times);

  if (!g_file_test (whole, G_FILE_TEST_EXISTS))
    test_run_free (test_launch (SKY ("%u") SINK "%s", n_times, whole));

  g_autoptr (TestRun) read =
      test_launch ("vissrc location=%s ! fakesink name=out", path);
  g_autoptr (TestRun) expected =
      test_launch ("vissrc location=%s ! fakesink name=out", whole);
  g_autoptr (GBytes) ours = test_contract_digest (read);
  g_autoptr (GBytes) theirs = test_contract_digest (expected);
  const gsize n_rows = (gsize) test_hdf5_number (path, "Header/Nblts");

  test_assert_same_bytes (ours, theirs);
  fail_unless (n_rows == test_hdf5_number (whole, "Header/Nblts"));
  /* vissrc does not read this one. */
  g_free (test_hdf5_numbers (path, "Header/phase_center_frame_pa", n_rows));
  return n_times;
}

GST_START_TEST (every_state_of_an_observation_is_whole)
{
  guint n_times = 0;

  start_recording ();
  test_run_free (test_launch (SKY ("3") SINK "out.uvh5"));
  is_recording = FALSE;
  test_run_free (test_launch (
      SKY ("3") " ! uvh5sink keep-unfinished=false location=plain.uvh5"));
  g_autoptr (GBytes) plain = test_read_file ("plain.uvh5");
  test_assert_file ("out.uvh5", plain);

  for (guint i = 0; i < n_states; i++) {
    g_autofree gchar *path = state_path (i);
    const guint next = count_right_integrations (path);

    fail_unless (next == n_times || next == n_times + 1);
    n_times = next;
  }
  fail_unless_equals_int (n_times, 3);
  g_print ("%u states of an observation\n", n_states);
}
GST_END_TEST

GST_START_TEST (a_killed_run_leaves_its_integrations_and_the_old_file)
{
  const guint n_runs = g_getenv ("XCORR_THOROUGH") != NULL ? 100 : 4;

  test_write_file ("out.uvh5", TEST_OLD, -1);
  for (guint i = 0; i < n_runs; i++) {
    g_auto (TestOutcome) outcome = test_signal_shell (
        "exec gst-launch-1.0 -v " SKY ("0") " ! identity silent=false" SINK
                                            "out.uvh5",
        "last-message = chain", 2 + 3 * i, i % 4 == 3 ? SIGINT : SIGKILL);

    fail_unless (count_right_integrations (KEPT) >= 1 + 3 * i);
    test_assert_holds (
        test_read_file ("out.uvh5"), TEST_OLD, sizeof TEST_OLD - 1);
    g_unlink (KEPT);
  }
}
GST_END_TEST

GST_START_TEST (an_error_keeps_all_integrations_and_those_of_earlier_runs)
{
  for (guint i = 0; i < 2; i++) {
    g_autoptr (GstElement) pipeline = test_parse (
        SKY ("0") " ! identity error-after=%u ! uvh5sink location=out.uvh5",
        6 + i);
    g_autoptr (TestRun) run = test_run_pipeline (pipeline, NULL);

    test_assert_mentions (run->warnings->str, "is kept in out.unfinished");
  }
  test_run_free (test_launch (SKY ("1") SINK "out.uvh5"));
  test_assert_files ("out.unfinished-2.uvh5 " KEPT " out.uvh5");
  fail_unless_equals_int (count_right_integrations (KEPT), 5);
  fail_unless_equals_int (
      count_right_integrations ("out.unfinished-2.uvh5"), 6);
}
GST_END_TEST

GST_START_TEST (a_full_disk_keeps_what_fitted)
{
  g_auto (TestOutcome) outcome = test_shell (
      "ulimit -f 400; gst-launch-1.0 " SKY ("0") SINK "out.uvh5", "", 1);

  test_assert_mentions (outcome.errors, "cannot write out.uvh5");
  test_assert_files (KEPT);
  fail_unless (count_right_integrations (KEPT) > 10);
}
GST_END_TEST

static void
add_cases (TCase *cases)
{
  tcase_add_test (cases, every_state_of_a_growing_file_is_whole);
  tcase_add_test (cases, every_state_of_an_observation_is_whole);
  tcase_add_test (cases, a_killed_run_leaves_its_integrations_and_the_old_file);
  tcase_add_test (
      cases, an_error_keeps_all_integrations_and_those_of_earlier_runs);
  tcase_add_test (cases, a_full_disk_keeps_what_fitted);
}

TEST_MAIN (add_cases)
