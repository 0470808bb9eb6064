/* Runs every launch line in a block of the README and the manual. The blocks of
 * one page run in order, in one folder that starts with array.toml.
 * surroundings.sh adds what a page takes its reader to have.
 */
#include <string.h>

#include "tests/support/mpi-settings.h"
#include "tests/support/shell.h"
#include "tests/support/suite.h"

#define TIMEOUT_S "120"
#define LAUNCHER "gst-launch-1.0"

static GPtrArray *pages;

static void
find_pages (const gchar *path)
{
  g_autoptr (GDir) folder = g_dir_open (path, 0, NULL);

  if (g_file_test (path, G_FILE_TEST_IS_REGULAR) &&
      g_str_has_suffix (path, ".md"))
    g_ptr_array_add (pages, g_strdup (path));
  for (const gchar *name;
       folder != NULL && (name = g_dir_read_name (folder)) != NULL;) {
    g_autofree gchar *child = g_build_filename (path, name, NULL);

    find_pages (child);
  }
}

static gint
compare_pages (gconstpointer a, gconstpointer b)
{
  return strcmp (*(gchar *const *) a, *(gchar *const *) b);
}

/* Adds the `sh` blocks of @text that have a launch line to @blocks. Elsewhere,
 * only prose may name the launcher, in backquotes.
 * Returns: the number of the first line that would not be run, or 0. */
static guint
find_blocks (const gchar *text, GPtrArray *blocks)
{
  g_auto (GStrv) lines = g_strsplit (text, "\n", -1);
  g_autoptr (GString) block = g_string_new (NULL);
  gboolean is_shell = FALSE;
  guint opened_at = 0;

  for (guint i = 0; lines[i] != NULL; i++) {
    const gchar *words = lines[i] + strspn (lines[i], " ");

    if (g_str_has_prefix (words, "```")) {
      /* The tests' environment has the plugin already. */
      g_string_replace (block, "./run env ", "", 0);
      if (strstr (block->str, LAUNCHER) != NULL)
        g_ptr_array_add (blocks, g_strdup (block->str));
      g_string_truncate (block, 0);
      is_shell = opened_at == 0 && g_str_equal (words, "```sh");
      opened_at = opened_at == 0 ? i + 1 : 0;
    } else if (is_shell) {
      g_string_append_printf (block, "%s\n", lines[i]);
    } else if (g_regex_match_simple (
                   opened_at > 0 ? LAUNCHER : "(?<!`)" LAUNCHER, words, 0, 0)) {
      return i + 1;
    }
  }
  return opened_at;
}

/* Returns: (transfer full): the page's blocks to run, as strings. */
static GPtrArray *
read_blocks (const gchar *page)
{
  g_autoptr (GBytes) text = test_read_file (page);
  GPtrArray *blocks = g_ptr_array_new_with_free_func (g_free);
  const guint stray = find_blocks (g_bytes_get_data (text, NULL), blocks);

  fail_unless (stray == 0,
      "%s:%u would not be run; a launch line belongs in a closed `sh` block",
      page, stray);
  return blocks;
}

static void
run_block (const gchar *page, const gchar *block)
{
  g_autofree gchar *surroundings =
      test_source_path ("tests/docs/surroundings.sh");
  g_autofree gchar *script =
      g_strconcat ("source \"$0\"\n", block, "\nend_block", NULL);
  const gchar *command[] = { "timeout", TIMEOUT_S, "bash", "-e", "-o",
    "pipefail", "-c", script, surroundings, page, NULL };
  g_auto (GStrv) environment = test_environment_for_mpi ();
  g_autofree gchar *output = NULL;
  g_autofree gchar *errors = NULL;
  g_autoptr (GError) error = NULL;
  gint status = 0;

  if (g_spawn_sync (NULL, (gchar **) command, environment, G_SPAWN_SEARCH_PATH,
          NULL, NULL, &output, &errors, &status, &error) &&
      g_spawn_check_wait_status (status, &error))
    return;
  g_printerr ("%s%s%s", block, GST_STR_NULL (output), GST_STR_NULL (errors));
  fail ("a block of %s failed: %s", page, error->message);
}

/* Where an optional plugin is built, its own tests need it. */
static gboolean
lacks_plugin_for (const gchar *block)
{
  static const struct {
    const gchar *plugin;
    const gchar *words;
  } optional[] = {
    { "xcorrgdal", "gdalsrc|gdalsink" },
    { "xcorrmpi", "mpireduce|mpirun|srun" },
  };

  for (gsize i = 0; i < G_N_ELEMENTS (optional); i++) {
    g_autoptr (GstPlugin) plugin =
        gst_registry_find_plugin (gst_registry_get (), optional[i].plugin);

    if (plugin == NULL && g_regex_match_simple (optional[i].words, block, 0, 0))
      return TRUE;
  }
  return FALSE;
}

GST_START_TEST (the_lines_of_a_page_run)
{
  const gchar *page = pages->pdata[__i__];
  g_autoptr (GPtrArray) blocks = read_blocks (page);

  test_copy_example_array ();
  run_block (page, "make_inputs \"$1\"");
  for (guint i = 0; i < blocks->len; i++)
    if (lacks_plugin_for (blocks->pdata[i]))
      g_print ("without its plugin, block %u of %s is skipped\n", i + 1, page);
    else
      run_block (page, blocks->pdata[i]);
}
GST_END_TEST

/* They name the reader's own files. A script exits with 2 for an option that it
 * does not know, before it looks for those. */
GST_START_TEST (script_commands_get_as_far_as_their_input)
{
  g_autoptr (GRegex) commands = g_regex_new (
      "^(?:mpirun -n \\d+ )?pipelines/(?!.*\\[OPTION)((?:.*\\\\\n)*.*)",
      G_REGEX_MULTILINE, 0, NULL);
  guint count = 0;

  for (guint i = 0; i < pages->len; i++) {
    g_autoptr (GBytes) text = test_read_file (pages->pdata[i]);
    g_autoptr (GMatchInfo) match = NULL;

    for (g_regex_match (commands, g_bytes_get_data (text, NULL), 0, &match);
         g_match_info_matches (match); g_match_info_next (match, NULL)) {
      g_autofree gchar *command = g_match_info_fetch (match, 1);
      g_auto (TestOutcome) outcome = test_shell (command, "", 1);

      fail_unless (g_regex_match_simple (
                       "cannot read|No such file", outcome.errors, 0, 0),
          "%s said: %s", command, outcome.errors);
      count++;
    }
  }
  fail_unless (count > 0);
}
GST_END_TEST

GST_START_TEST (a_line_that_would_not_run_is_found)
{
  static const struct {
    const gchar *text;
    guint stray;
  } samples[] = {
    { "Give `" LAUNCHER "` this:\n```sh\n" LAUNCHER " a\n```\n", 0 },
    { "```console\nmpirun " LAUNCHER " a\n```\n", 2 },
    { "```sh\n```\n```\necho `" LAUNCHER " a`\n```\n", 4 },
    { "Indented:\n\n    " LAUNCHER " a\n", 3 },
    { "```sh\n" LAUNCHER " a\n", 1 },
  };
  g_autoptr (GPtrArray) blocks = g_ptr_array_new_with_free_func (g_free);

  for (gsize i = 0; i < G_N_ELEMENTS (samples); i++)
    fail_unless_equals_int (
        find_blocks (samples[i].text, blocks), samples[i].stray);
  fail_unless_equals_int (blocks->len, 1);
}
GST_END_TEST

GST_START_TEST (every_element_page_has_a_line_that_runs)
{
  guint n_element_pages = 0;

  for (guint i = 0; i < pages->len; i++) {
    g_autoptr (GPtrArray) blocks = read_blocks (pages->pdata[i]);

    if (strstr (pages->pdata[i], "/docs/elements/") == NULL)
      continue;
    n_element_pages++;
    fail_unless (
        blocks->len > 0, "%s has no launch line", (gchar *) pages->pdata[i]);
  }
  fail_unless (n_element_pages > 0);
}
GST_END_TEST

static void
add_cases (TCase *cases)
{
  g_autofree gchar *readme = test_source_path ("README.md");
  g_autofree gchar *manual = test_source_path ("docs");

  pages = g_ptr_array_new_with_free_func (g_free);
  find_pages (readme);
  find_pages (manual);
  /* Runs that share the rows out must number them alike. */
  g_ptr_array_sort (pages, compare_pages);
  for (gint row = 0; row < (gint) pages->len; row++)
    TEST_ADD_FOR_ROW (cases, the_lines_of_a_page_run, row);
  tcase_add_test (cases, script_commands_get_as_far_as_their_input);
  tcase_add_test (cases, a_line_that_would_not_run_is_found);
  tcase_add_test (cases, every_element_page_has_a_line_that_runs);
}

TEST_MAIN (add_cases)
