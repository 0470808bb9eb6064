#include "tests/elements/mpi/mpirun.h"

#include <sys/wait.h>

#include "tests/support/mpi-settings.h"
#include "tests/support/suite.h"

#define HUNG_AFTER_S "100"
#define EXIT_HUNG 124

TestOutcome
test_mpirun (guint n_ranks, const gchar *command)
{
  g_auto (GStrv) environment = test_environment_for_mpi ();
  const gchar *preload = g_getenv ("LD_PRELOAD");
  g_autofree gchar *count = g_strdup_printf ("%u", n_ranks);
  g_autofree gchar *script = g_strconcat ("export LD_PRELOAD=$0; "
                                          "RANK=${OMPI_COMM_WORLD_RANK:-"
                                          "$PMI_RANK}; ",
      command, NULL);
  const gchar *words[] = { "timeout", "--kill-after=5", HUNG_AFTER_S, "mpirun",
    "-n", count, "bash", "-ec", script, preload != NULL ? preload : "", NULL };
  TestOutcome outcome = { 0 };
  gint status;

  /* A sanitizer is for the ranks only. */
  environment = g_environ_unsetenv (environment, "LD_PRELOAD");
  fail_unless (
      g_spawn_sync (NULL, (gchar **) words, environment, G_SPAWN_SEARCH_PATH,
          NULL, NULL, &outcome.output, &outcome.errors, &status, NULL));
  fail_unless (WIFEXITED (status) && WEXITSTATUS (status) != EXIT_HUNG,
      "%s hung on %u ranks: %.2000s", command, n_ranks, outcome.errors);
  outcome.status = WEXITSTATUS (status);
  fail_if (strstr (outcome.errors, "Sanitizer") != NULL ||
          strstr (outcome.errors, "runtime error") != NULL ||
          strstr (outcome.errors, "CRITICAL") != NULL,
      "%s: %.3000s", command, outcome.errors);
  return outcome;
}

static TestOutcome launch (
    guint n_ranks, const gchar *format, va_list arguments) G_GNUC_PRINTF (2, 0);

static TestOutcome
launch (guint n_ranks, const gchar *format, va_list arguments)
{
  g_autofree gchar *line = g_strdup_vprintf (format, arguments);
  g_autofree gchar *command =
      g_strconcat ("exec gst-launch-1.0 --no-fault ", line, NULL);

  return test_mpirun (n_ranks, command);
}

void
test_mpi_launch (guint n_ranks, const gchar *format, ...)
{
  va_list arguments;

  va_start (arguments, format);
  g_auto (TestOutcome) outcome = launch (n_ranks, format, arguments);
  va_end (arguments);

  const gchar *warning = strstr (outcome.output, "WARNING");
  /* The host's MPI may have remarks of its own. */
  fail_unless (outcome.status == 0 && warning == NULL &&
          strstr (outcome.errors, "from element") == NULL,
      "%s on %u ranks gave the status %d: %.1000s%.2000s", format, n_ranks,
      outcome.status, warning != NULL ? warning : "", outcome.errors);
}

void
test_mpi_launch_fails (
    guint n_ranks, const gchar *cause, const gchar *format, ...)
{
  va_list arguments;

  va_start (arguments, format);
  g_auto (TestOutcome) outcome = launch (n_ranks, format, arguments);
  va_end (arguments);
  fail_unless (outcome.status != 0 && strstr (outcome.errors, cause) != NULL,
      "%s on %u ranks gave the status %d, and should mention '%s': %.2000s",
      format, n_ranks, outcome.status, cause, outcome.errors);
}

void
test_assert_same_files (const gchar *actual, const gchar *expected)
{
  g_autoptr (GBytes) got = test_read_file (actual);
  g_autoptr (GBytes) wanted = test_read_file (expected);

  test_assert_same_bytes (got, wanted);
}
