/* pipelines/plot-solutions, on made-up solutions. */
#include "tests/support/shell.h"
#include "tests/support/solution-files.h"
#include "tests/support/suite.h"

static const struct {
  const gchar *options, *files, *row;
} runs[] = {
  { "", "in.h5 offsets-amplitude.png offsets-east.png offsets-north.png t.txt",
      "4.02" },
  { "--source S2 --source S0 -o a.svg",
      "a-amplitude.svg a-east.svg a-north.svg in.h5 t.txt", "3.02" },
  { "--part gains", "gains-amplitude.png gains-phase.png in.h5 t.txt", "-45" },
  { "--part jones --source S1 --cadence 0",
      "in.h5 jones-amplitude.png jones-phase.png t.txt", "source = S1" },
};

static void
write_file (void)
{
  test_write_solutions ("in.h5", test_solutions_layout (9, 5, 3, 2, 3, 1), 3);
}

GST_START_TEST (each_part_gives_its_plots_and_its_table)
{
  write_file ();
  test_shell_well ("cp in.h5 \"$2\"; plot-solutions --plot width=400 --plot "
                   "height=300 --table t.txt $1 -- \"$2\" && rm -- \"$2\"",
      runs[__i__].options);

  g_autofree gchar *files = test_list_files ();
  g_autoptr (GBytes) table = test_read_file ("t.txt");
  fail_unless_equals_string (files, runs[__i__].files);
  test_assert_mentions (g_bytes_get_data (table, NULL), runs[__i__].row);
}
GST_END_TEST

static const struct {
  const gchar *options, *cause;
  gint status;
} mistakes[] = { { "--part all", "offsets, gains or jones", 2 },
  { "-o a.txt", "--table names a table", 2 },
  { "--part jones --source S0 --source S1", "takes one --source", 2 },
  { "--source Vega", "are S0; S1", 1 } };

GST_START_TEST (a_mistake_is_named_and_leaves_nothing)
{
  write_file ();

  g_auto (TestOutcome) outcome = test_shell ("plot-solutions in.h5 $1",
      mistakes[__i__].options, mistakes[__i__].status);
  g_autofree gchar *files = test_list_files ();
  test_assert_mentions (outcome.errors, mistakes[__i__].cause);
  fail_unless_equals_string (files, "in.h5");
}
GST_END_TEST

static void
add_cases (TCase *cases)
{
  TEST_ADD_FOR_EACH (cases, each_part_gives_its_plots_and_its_table, runs);
  TEST_ADD_FOR_EACH (cases, a_mistake_is_named_and_leaves_nothing, mistakes);
}

TEST_MAIN (add_cases)
