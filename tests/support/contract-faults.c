/* The contract of elements that read or write files: what a fault in a file, a
 * folder or the process does to the outputs and to the exit status. */
#include <fcntl.h>
#include <glib/gstdio.h>
#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>

#include "tests/support/array-lines.h"
#include "tests/support/contract-private.h"
#include "tests/support/shell.h"

#define BYSTANDER "arraytestsrc ! arraysink file-type=raw location="
/* With -v, a line for each buffer. */
#define TELLTALE "identity silent=false sleep-time=2000"
#define BUFFER_CUE "last-message = chain"
#define N_BUFFERS 4

static gchar *
output_of (const TestContract *row)
{
  return row->side_file != NULL ? g_strdup (row->side_file)
                                : test_contract_location (row);
}

/* The files that the row's properties name, of those in the case's folder. */
static GStrv
list_inputs (const TestContract *row)
{
  g_auto (GStrv) words = g_strsplit_set (row->element, " =@", -1);
  g_autoptr (GStrvBuilder) paths = g_strv_builder_new ();

  for (gchar **word = words; *word != NULL; word++)
    if (g_file_test (*word, G_FILE_TEST_IS_REGULAR))
      g_strv_builder_add (paths, *word);
  if (row->companion != NULL)
    g_strv_builder_add (paths, row->companion);
  return g_strv_builder_end (paths);
}

static gchar *
line_of (const TestContract *row, const gchar *input)
{
  const gboolean is_sink = row->live_input != NULL && row->side_file == NULL;

  return g_strdup_printf ("%s%s%s name=tested%s", input != NULL ? input : "",
      input != NULL ? " ! " : "", row->element,
      is_sink ? "" : " ! fakesink async=false");
}

GST_START_TEST (an_input_is_never_replaced)
{
  const TestContract *row = test_contract_begin (__i__);
  g_auto (GStrv) inputs = list_inputs (row);
  g_autofree gchar *line = line_of (row, row->input);

  fail_unless (symlink (".", "here") == 0);
  for (gchar **input = inputs; *input != NULL; input++) {
    g_autoptr (GBytes) before = test_read_file (*input);

    test_launch_fails (
        "is both an input", "%s " BYSTANDER "here/%s", line, *input);
    test_launch_fails ("is both an input", BYSTANDER "%s %s", *input, line);
    test_assert_file (*input, before);
  }
}
GST_END_TEST

typedef enum {
  REWRITTEN,
  CUT_OFF,
  GROWN,
  N_CHANGES
} ChangeKind;

typedef struct {
  const gchar *path;
  ChangeKind kind;
} Change;

static GstPadProbeReturn
change_the_file (GstPad *pad, GstPadProbeInfo *probe, gpointer user_data)
{
  const Change *change = user_data;
  /* A file system's clock may be too coarse to tell now from a moment ago. */
  const struct timespec times[2] = { { 1, 0 }, { 1, 0 } };
  GStatBuf status;

  if (g_stat (change->path, &status) != 0 ||
      truncate (change->path,
          change->kind == CUT_OFF
              ? status.st_size / 2
              : status.st_size + (change->kind == GROWN)) != 0 ||
      utimensat (AT_FDCWD, change->path, times, 0) != 0)
    g_error ("cannot change %s", change->path);
  return GST_PAD_PROBE_REMOVE;
}

static void
try_change (const TestContract *row, Change change)
{
  g_autoptr (GBytes) before = test_read_file (change.path);
  g_autofree gchar *line = line_of (row, row->input);
  g_autoptr (GstElement) pipeline = test_parse ("%s " BYSTANDER "old", line);
  g_autoptr (GstElement) tested =
      gst_bin_get_by_name (GST_BIN (pipeline), "tested");

  test_write_file ("old", TEST_OLD, -1);
  gst_pad_add_probe (
      (tested->srcpads != NULL ? tested->srcpads : tested->sinkpads)->data,
      GST_PAD_PROBE_TYPE_BUFFER, change_the_file, &change, NULL);
  g_autoptr (TestRun) run = test_run_pipeline (pipeline, NULL);
  if (change.kind == GROWN && row->may_grow) {
    fail_if (run->error != NULL, "%s", run->error);
    test_assert_mentions (run->warnings->str, "grew during the run");
  } else {
    test_assert_mentions (run->error, change.path);
    test_assert_old ("old");
  }
  test_write_file (change.path, g_bytes_get_data (before, NULL),
      (gssize) g_bytes_get_size (before));
}

GST_START_TEST (an_input_that_changes_fails_the_run)
{
  const TestContract *row = test_contract_begin (__i__);
  g_auto (GStrv) inputs = list_inputs (row);

  for (gchar **input = inputs; *input != NULL; input++)
    for (ChangeKind kind = 0; kind < N_CHANGES; kind++)
      try_change (row, (Change){ *input, kind });
}
GST_END_TEST

GST_START_TEST (an_output_is_no_other_elements_file)
{
  const TestContract *row = test_contract_begin (__i__);
  g_autofree gchar *output = output_of (row);
  g_autofree gchar *line = line_of (row, row->input);

  test_write_file (output, TEST_OLD, -1);
  fail_unless (symlink (output, "link") == 0);
  g_autofree gchar *files = test_list_files ();
  test_launch_fails ("is an output of both", "%s " BYSTANDER "link", line);
  test_launch_fails ("is both an input",
      "%s arraysrc location=link format=u8 shape=15 ! fakesink", line);
  test_assert_old (output);
  test_assert_files (files);
}
GST_END_TEST

GST_START_TEST (an_unwritable_folder_or_full_disk_shows_in_the_exit_status)
{
  const TestContract *row = test_contract_begin (__i__);
  g_autofree gchar *output = output_of (row);
  g_autofree gchar *line = line_of (row, row->live_input);
  g_autofree gchar *command = g_strconcat ("gst-launch-1.0 ", line, NULL);

  test_write_file (output, TEST_OLD, -1);
  g_autofree gchar *files = test_list_files ();
  g_chmod (".", 0555);
  g_auto (TestOutcome) refused = test_shell_within_modes (command);
  g_chmod (".", 0700);
  fail_unless (WIFEXITED (refused.status) && WEXITSTATUS (refused.status) != 0);
  test_assert_mentions (refused.output, output);
  test_assert_mentions (refused.output, "Permission denied");

  /* Sinks have a case of their own, which fills the disk at several points. */
  if (row->side_file != NULL) {
    g_autofree gchar *limited = g_strconcat ("ulimit -f 1; ", command, NULL);
    g_auto (TestOutcome) full = test_shell (limited, "", 1);

    test_assert_mentions (full.errors, "File too large");
  }
  test_assert_old (output);
  test_assert_files (files);
}
GST_END_TEST

static gint
signal_run (const TestContract *row, const gchar *option, gint number)
{
  g_autofree gchar *input = g_strconcat (row->live_input, " ! " TELLTALE, NULL);
  g_autofree gchar *line = line_of (row, input);
  g_autofree gchar *command =
      g_strdup_printf ("exec gst-launch-1.0 -v %s %s", option, line);
  g_auto (TestOutcome) outcome =
      test_signal_shell (command, BUFFER_CUE, N_BUFFERS, number);

  return outcome.status;
}

GST_START_TEST (only_a_requested_end_replaces_the_old_file)
{
  const TestContract *row = test_contract_begin (__i__);
  g_autofree gchar *output = output_of (row);

  test_write_file (output, TEST_OLD, -1);
  g_autofree gchar *files = test_list_files ();
  fail_unless (WIFSIGNALED (signal_run (row, "", SIGKILL)));
  test_assert_old (output);

  /* This run also removes what the killed one has left. */
  fail_unless_equals_int (signal_run (row, "", SIGINT), 0);
  test_assert_old (output);
  test_assert_files (files);

  const gint status = signal_run (row, "-e", SIGINT);
  if (row->cannot_end_early) {
    fail_unless (WIFEXITED (status) && WEXITSTATUS (status) != 0);
    test_assert_old (output);
    return;
  }
  fail_unless_equals_int (status, 0);
  g_autoptr (GBytes) written = test_read_file (output);
  g_autofree gchar *at_last = test_list_files ();
  fail_unless (g_bytes_get_size (written) > sizeof TEST_OLD);
  fail_if (strstr (at_last, ".partial") != NULL, "there is %s", at_last);
}
GST_END_TEST

GST_START_TEST (a_sink_has_a_live_input)
{
  fail_unless (test_contract_begin (__i__)->live_input != NULL);
}
GST_END_TEST

void
test_contract_add_faults (
    TCase *cases, gint index, const TestContract *row, GstElement *element)
{
  if (row->prepare != NULL || strstr (row->element, "array.toml") != NULL) {
    TEST_ADD_FOR_ROW (cases, an_input_is_never_replaced, index);
    TEST_ADD_FOR_ROW (cases, an_input_that_changes_fails_the_run, index);
  }
  if (element->numsrcpads > 0 && row->side_file == NULL)
    return;
  if (row->live_input == NULL) {
    TEST_ADD_FOR_ROW (cases, a_sink_has_a_live_input, index);
    return;
  }
  TEST_ADD_FOR_ROW (cases, an_output_is_no_other_elements_file, index);
  TEST_ADD_FOR_ROW (
      cases, an_unwritable_folder_or_full_disk_shows_in_the_exit_status, index);
  TEST_ADD_FOR_ROW (cases, only_a_requested_end_replaces_the_old_file, index);
}
