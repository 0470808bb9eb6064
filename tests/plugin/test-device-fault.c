/* A kernel that faults. That breaks the process's CUDA context for good, so
 * each pipeline runs in a new process of this program. */
#include "tests/support/arrays.h"
#include "tests/support/elements.h"
#include "tests/support/suite.h"

#define ROW_VARIABLE "XCORR_TEST_FAULT_ROW"
#define NOISE "arraytestsrc shape=0x8 length=100 slab-size=10"

static const gchar *const lines[] = {
  NOISE " ! testcopy trap-at=3 ! testsink location=out",
  NOISE " ! testcopy trap-at=3 ! queue ! testcopy ! testsink location=out",
  NOISE " backend=cpu ! testcopy trap-at=9 ! testsink location=out",
  /* Nothing maps the output here, so only the end of the stream shows it. */
  NOISE " backend=cpu ! testcopy trap-at=9 ! fakesink",
};

GST_START_TEST (a_fault_fails_the_pipeline_and_leaves_the_old_file)
{
  g_autoptr (GBytes) old = g_bytes_new_static (TEST_OLD, sizeof TEST_OLD - 1);

  test_write_file ("out", TEST_OLD, -1);
  test_launch_fails ("CUDA failed", "%s", lines[__i__]);
  test_assert_file ("out", old);
  test_assert_files ("out");
}
GST_END_TEST

GST_START_TEST (each_fault_has_its_own_process)
{
  const gchar *command[] = { "/proc/self/exe", NULL };
  g_autofree gchar *row = g_strdup_printf ("%d", __i__);
  g_auto (GStrv) environment =
      g_environ_setenv (g_get_environ (), ROW_VARIABLE, row, TRUE);
  g_autofree gchar *program = g_file_read_link (command[0], NULL);
  gint status = -1;

  command[0] = program;
  environment = g_environ_unsetenv (environment, "GST_CHECKS");
  fail_unless (g_spawn_sync (NULL, (gchar **) command, environment,
      G_SPAWN_DEFAULT, NULL, NULL, NULL, NULL, &status, NULL));
  fail_unless (g_spawn_check_wait_status (status, NULL), "%s", lines[__i__]);
}
GST_END_TEST

static void
add_cases (TCase *cases)
{
  const gchar *text = g_getenv (ROW_VARIABLE);
  guint64 row = 0;

  test_register_elements ();
  if (text != NULL &&
      g_ascii_string_to_unsigned (
          text, 10, 0, G_N_ELEMENTS (lines) - 1, &row, NULL))
    tcase_add_loop_test (cases,
        a_fault_fails_the_pipeline_and_leaves_the_old_file, (gint) row,
        (gint) row + 1);
  else
    TEST_ADD_FOR_EACH (cases, each_fault_has_its_own_process, lines);
}

TEST_MAIN_CUDA (add_cases)
