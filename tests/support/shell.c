#include "tests/support/shell.h"

#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>

#include "tests/support/suite.h"

#define PATIENCE_MS 60000
/* So that a hang fails with its command's name. */
#define HUNG_AFTER_S "240"
#define N_TIMEOUT_WORDS 3
#define AWKWARD "é a \"b\" 'c' ! 5%d $x, (y)=\\z"

void
test_outcome_clear (TestOutcome *outcome)
{
  g_free (outcome->output);
  g_free (outcome->errors);
}

static GStrv
shell_words (const gchar *command, const gchar *name)
{
  g_autofree gchar *folder = test_source_path ("pipelines");
  g_autofree gchar *text = g_strconcat ("PATH=$0:$PATH; ", command, NULL);
  const gchar *words[] = { "timeout", "--signal=KILL", HUNG_AFTER_S, "bash",
    "-ec", text, folder, name, AWKWARD, NULL };

  return g_strdupv ((gchar **) words);
}

TestOutcome
test_shell (const gchar *command, const gchar *name, gint expected_status)
{
  g_auto (GStrv) words = shell_words (command, name);
  TestOutcome outcome = { 0 };

  fail_unless (g_spawn_sync (NULL, words, NULL, G_SPAWN_SEARCH_PATH, NULL, NULL,
      &outcome.output, &outcome.errors, &outcome.status, NULL));
  fail_unless (WIFEXITED (outcome.status) &&
          WEXITSTATUS (outcome.status) == expected_status,
      "%s gave the wait status %d: %s", command, outcome.status,
      outcome.errors);
  return outcome;
}

void
test_shell_well (const gchar *command, const gchar *name)
{
  g_auto (TestOutcome) outcome = test_shell (command, name, 0);

  /* A busy machine makes any run long enough to report its progress. */
  fail_unless (g_regex_match_simple ("^([a-z-]+: [0-9]+% of .*\n)*$",
                   outcome.errors, G_REGEX_DOLLAR_ENDONLY, 0),
      "%s complained: %s", command, outcome.errors);
}

static void
act_as_a_terminal_job (gpointer unused)
{
  setpgid (0, 0);
  signal (SIGINT, SIG_DFL);
}

void
test_interrupt_shell (
    const gchar *command, const gchar *name, const gchar *progress)
{
  g_auto (GStrv) words = shell_words (command, name);
  gchar said[1024] = "";
  gsize length = 0;
  gint errors;
  gint status;
  GPid child;

  fail_unless (g_spawn_async_with_pipes (NULL, words + N_TIMEOUT_WORDS, NULL,
      G_SPAWN_SEARCH_PATH | G_SPAWN_DO_NOT_REAP_CHILD, act_as_a_terminal_job,
      NULL, &child, NULL, NULL, &errors, NULL));

  GPollFD waiting = { .fd = errors, .events = G_IO_IN };
  while (strstr (said, progress) == NULL &&
      g_poll (&waiting, 1, PATIENCE_MS) == 1) {
    const gssize n_read =
        read (errors, said + length, sizeof said - 1 - length);

    if (n_read <= 0)
      break;
    length += (gsize) n_read;
  }
  kill (-child, SIGINT);
  waitpid (child, &status, 0);
  close (errors);

  test_assert_mentions (said, progress);
  fail_unless (WIFEXITED (status) && WEXITSTATUS (status) == 130);
}
