/* What the plugin promises of gst-launch-1.0 itself. */
#include <sys/wait.h>

#include "tests/support/suite.h"

/* The error races the start of the main loop, and wins about one run in four.
 */
#define N_RUNS 30

GST_START_TEST (an_early_error_always_ends_the_run)
{
  for (gint run = 0; run < N_RUNS; run++) {
    g_autofree gchar *errors = NULL;
    gint status = 0;

    fail_unless (g_spawn_command_line_sync (
        "timeout 60 gst-launch-1.0 -q arraytestsrc backend=cpu shape=4x4 "
        "! correlator backend=cpu ! fakesink",
        NULL, &errors, &status, NULL));
    fail_unless (WIFEXITED (status) && WEXITSTATUS (status) == 1,
        "the wait status is %d: %s", status, errors);
    test_assert_mentions (errors, "[ant][chan][time][pol]");
  }
}
GST_END_TEST

static void
add_cases (TCase *cases)
{
  tcase_add_test (cases, an_early_error_always_ends_the_run);
}

TEST_MAIN (add_cases)
