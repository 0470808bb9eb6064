/* Runs pipelines/template-match on a small map and an image that holds it. */
#include <glib/gstdio.h>
#include <math.h>

#include "tests/support/array-lines.h"
#include "tests/support/arrays.h"
#include "tests/support/shell.h"
#include "tests/support/suite.h"
#include "tests/support/tables.h"

#define SIDE 16
#define ROWS 59
#define COLUMNS 72
#define ROW 20
#define COLUMN 45
#define SCRIPT \
  "template-match --defocus-angstrom none --map-pixel-angstrom 2 " \
  "--pixel-angstrom 2 "
#define SEARCH SCRIPT "--step-deg 45 --psi-step-deg 30 --false-positives 0.001 "

static void
write_array (const gchar *name, const gchar *shape, gpointer data, gsize size)
{
  test_write_file ("raw", data, (gssize) size);
  test_run_free (test_launch (
      "arraysrc location=raw format=f32 shape=%s ! arraysink location=%s",
      shape, name));
  g_unlink ("raw");
}

/* The sum of the map's sections, turned by psi = 90: the image's x is the
 * map's y, and its y the map's -x. */
static void
write_inputs (void)
{
  g_autoptr (GRand) random = g_rand_new_with_seed (1);
  gfloat map[SIDE][SIDE][SIDE] = { { { 0 } } };
  gfloat image[ROWS][COLUMNS];

  for (gint i = 0; i < ROWS * COLUMNS; i++)
    image[i / COLUMNS][i % COLUMNS] =
        (gfloat) g_rand_double_range (random, -1, 1);
  for (gint i = 0; i < 60; i++) {
    gint at[3];

    for (gint k = 0; k < 3; k++)
      at[k] = g_rand_int_range (random, -5, 6);
    map[SIDE / 2 + at[0]][SIDE / 2 + at[1]][SIDE / 2 + at[2]] += 1;
    image[ROW - at[2]][COLUMN + at[1]] += 1.2F;
  }
  write_array ("a.mrc", "16x16x16", map, sizeof map);
  write_array ("b.mrc", "59x72", image, sizeof image);
}

static gfloat
value_at_the_peak (const gchar *path)
{
  g_autoptr (TestRun) run =
      test_launch ("arraysrc location=%s ! fakesink name=out", path);
  g_autoptr (GBytes) map = test_run_plane (run, "data");

  test_assert_plane_is (run, "f32 [d0=59][d1=72]");
  fail_unless_equals_float (gst_xcorr_info_get_number (&run->stream->info,
                                GST_XCORR_PIXEL_ANGSTROM, 0),
      2);
  return (
      (const gfloat *) g_bytes_get_data (map, NULL))[ROW * COLUMNS + COLUMN];
}

GST_START_TEST (the_script_finds_the_particle)
{
  gdouble row[12];

  write_inputs ();
  test_shell_well (SEARCH "a.mrc b.mrc -o p.star --maps scaled,psi", "");
  test_assert_files ("a.mrc b.mrc p-psi.mrc p-scaled.mrc p.png p.star");

  g_autofree gchar *text = test_read_text ("p.star");
  test_assert_mentions (text, "_rlnAnglePsi #11\n_xcorr_defocus #12\n");
  gchar *next = strstr (text, "#12\n") + 4;
  for (gsize i = 0; i < G_N_ELEMENTS (row); i++)
    row[i] = g_ascii_strtod (next, &next);
  fail_unless_equals_string (next, "\n");
  fail_unless (hypot (row[0] - COLUMN, row[1] - ROW) < 0.3);
  fail_unless (row[8] == 0 && row[9] == 0 && row[10] == 90);
  fail_unless (value_at_the_peak ("p-scaled.mrc") == (gfloat) row[2]);
  fail_unless (value_at_the_peak ("p-psi.mrc") == 90);

  g_autoptr (GBytes) picture = test_output_of (
      "filesrc location=p.png ! pngdec ! videotoarray gray=false");
  g_autoptr (GBytes) unmarked =
      test_output_of ("arraysrc location=p-scaled.mrc ! arraytovideo "
                      "colormap=gray clip-percent=0.01 ! videotoarray "
                      "gray=false");
  fail_unless (g_bytes_get_size (picture) == g_bytes_get_size (unmarked) &&
      !g_bytes_equal (picture, unmarked));
}
GST_END_TEST

GST_START_TEST (the_printed_line_gives_the_same_with_awkward_names)
{
  write_inputs ();
  test_shell_well ("export LC_ALL=C; " SEARCH "a.mrc b.mrc; "
                   "cp b.mrc \"./$2.mrc\"; "
                   "line=$(" SEARCH
                   "--print -o \"$2.star\" a.mrc \"./$2.mrc\");"
                   "eval \"$line\"; for e in .star .png -best.mrc; do "
                   "cmp template-match$e \"./$2$e\"; done",
      "");
}
GST_END_TEST

GST_START_TEST (the_last_value_of_a_property_replaces_the_others)
{
  g_auto (TestOutcome) outcome = test_shell (SEARCH
      "--print --step-deg 7 --border 3 --correlate clip-sigma=0 a.mrc b.mrc",
      "", 0);

  test_assert_mentions (outcome.output, " step-deg=7 ");
  test_assert_mentions (outcome.output, " border=3 ");
  test_assert_mentions (outcome.output, " clip-sigma=0 ");
  fail_if (g_regex_match_simple (
      "step-deg=45|border=-1|clip-sigma=5", outcome.output, 0, 0));
}
GST_END_TEST

GST_START_TEST (a_failed_run_leaves_the_old_table_whole)
{
  static const struct {
    const gchar *command;
    gint status;
    const gchar *cause;
  } cases[] = {
    { SEARCH "a.mrc missing.mrc", 1, "missing.mrc" },
    { SEARCH "b.mrc a.mrc", 1, "b.mrc" },
    { SEARCH "a.mrc b.mrc --size 64", 1, "larger than" },
    { SEARCH "a.mrc b.mrc --picture /dev/full", 1, "the run failed" },
    { SEARCH "a.mrc b.mrc --maps score", 2, "--maps is 'score'" },
    { SEARCH "a.mrc b.mrc --cs-mm two", 2, "--cs-mm is 'two'" },
    { SEARCH "a.mrc b.mrc -o out.mrc", 2, "it names the table" },
    { SEARCH "a.mrc", 2, "takes 2 files" },
    { "template-match --defocus-angstrom 9000 a.mrc b.mrc", 1,
        "--map-pixel-angstrom" },
    { "template-match a.mrc b.mrc", 2, "needs --defocus-angstrom" },
  };

  write_inputs ();
  test_write_file ("template-match.star", "old", 3);
  for (guint i = 0; i < G_N_ELEMENTS (cases); i++) {
    g_auto (TestOutcome) outcome =
        test_shell (cases[i].command, "", cases[i].status);

    test_assert_mentions (outcome.errors, cases[i].cause);
    test_assert_holds (test_read_file ("template-match.star"), "old", 3);
    test_assert_files ("a.mrc b.mrc template-match.star");
  }
}
GST_END_TEST

GST_START_TEST (a_long_search_tells_the_time_left_until_ctrl_c)
{
  write_inputs ();
  test_interrupt_shell ("exec " SCRIPT
                        "--step-deg 1 --psi-step-deg 0.01 a.mrc b.mrc",
      "", " left\n");
  test_assert_files ("a.mrc b.mrc");
}
GST_END_TEST

/* A full device fails the first run once the search is done. */
GST_START_TEST (a_checkpoint_outlasts_a_failure_and_serves_only_its_search)
{
  write_inputs ();
  g_auto (TestOutcome) outcome = test_shell (
      "search=(" SEARCH "--maps none --checkpoint saved a.mrc b.mrc); "
      "\"${search[@]}\" -o whole.txt; test ! -e saved; "
      "\"${search[@]}\" --picture /dev/full && exit 3; test -s saved; "
      "\"${search[@]}\" --step-deg 40 && exit 4; "
      "\"${search[@]}\" -o resumed.txt; cmp whole.txt resumed.txt",
      "", 0);

  test_assert_mentions (outcome.errors, "where this run has 'templatesrc step");
  test_assert_files ("a.mrc b.mrc resumed.png resumed.txt whole.png whole.txt");
}
GST_END_TEST

static void
add_cases (TCase *cases)
{
  tcase_add_test (
      cases, a_checkpoint_outlasts_a_failure_and_serves_only_its_search);
  tcase_add_test (cases, the_script_finds_the_particle);
  tcase_add_test (cases, the_printed_line_gives_the_same_with_awkward_names);
  tcase_add_test (cases, the_last_value_of_a_property_replaces_the_others);
  tcase_add_test (cases, a_failed_run_leaves_the_old_table_whole);
  tcase_add_test (cases, a_long_search_tells_the_time_left_until_ctrl_c);
}

TEST_MAIN (add_cases)
