/* Runs pipelines/twopoint as a user would. */
#include <signal.h>
#include <sys/wait.h>

#include "tests/support/array-lines.h"
#include "tests/support/arrays.h"
#include "tests/support/naive-xi.h"
#include "tests/support/shell.h"
#include "tests/support/suite.h"

#define SMALL "--bins 5,20,40 --regions 4 "
#define SOURCES \
  "catalogsrc location=data ! t.data catalogsrc location=randoms ! t.randoms"

static void
write_catalogs (void)
{
  g_array_unref (naive_write_cube ("data", 1, 150, 0));
  g_array_unref (naive_write_cube ("randoms", 2, 300, 0));
}

static void
write_old_output (void)
{
  write_catalogs ();
  test_write_file ("twopoint.txt", "old", 3);
}

static void
assert_old_output (void)
{
  test_assert_holds (test_read_file ("twopoint.txt"), "old", 3);
  test_assert_files ("data randoms twopoint.txt");
}

static const struct {
  const gchar *arguments;
  const gchar *settings;
  const gchar *sources;
  const gchar *result;
} runs[] = {
  { "--estimator hamilton --random-splits 2 data randoms",
      "estimator=hamilton random-splits=2", SOURCES, "xi" },
  { "--mode s-mu --bins2 lin:0:1:3 --box 100 --set los=x data",
      "mode=s-mu bins2=lin:0:1:3 box=100 los=x",
      "catalogsrc location=data ! t.data", "multipoles" },
  { "--mode=rp-pi --bins2 0,30 --weight 'w*w' --read-randoms 'weight=x + 3' "
    "data randoms",
      "mode=rp-pi bins2=0,30",
      "catalogsrc location=data weight=w*w ! t.data "
      "catalogsrc location=randoms weight=x+3 ! t.randoms",
      "wp" },
};

GST_START_TEST (the_outputs_are_those_of_the_element)
{
  write_catalogs ();
  test_run_free (test_launch (
      "twopoint name=t bins=5,20,40 regions=4 %s ! tee name=all "
      "all. ! tablesink location=xi all. ! tablesink table=%s location=result "
      "all. ! tablesink table=%s_cov location=cov "
      "all. ! plotsink table=%s location=plot.png %s",
      runs[__i__].settings, runs[__i__].result, runs[__i__].result,
      runs[__i__].result, runs[__i__].sources));

  g_autofree gchar *command = g_strdup_printf (
      "twopoint " SMALL "%s; "
      "cmp xi twopoint.txt; cmp cov twopoint-covariance.txt; "
      "cmp plot.png twopoint.png; [ $1 = xi ] || cmp result twopoint-$1.txt",
      runs[__i__].arguments);
  test_shell_well (command, runs[__i__].result);
}
GST_END_TEST

GST_START_TEST (a_mask_gives_randoms_with_the_redshifts_of_the_data)
{
  test_write_file ("mask", "0.05 0.11 0.3 0.6 0.2 0.5\n", -1);
  test_write_file ("nz", "0.04 1\n0.06 2\n0.1 2\n0.12 1\n", -1);
  test_run_free (test_launch ("randomcatalogsrc mask=mask nz=nz count=200 "
                              "seed=9 ! tablesink location=data"));
  test_shell_well ("for more in '' '--nz nz'; do twopoint " SMALL
                   "--omega-m 0.3 --mask mask --factor 4 --where 'ra>0' $more "
                   "-o \"xi$more.txt\" data; "
                   "grep -q 'randoms-points = 800$' \"xi$more.txt\"; done; "
                   "! cmp -s xi.txt 'xi--nz nz.txt'",
      "");
}
GST_END_TEST

GST_START_TEST (awkward_paths_work_in_a_run_and_in_the_printed_line)
{
  write_catalogs ();
  test_shell_well (
      "twopoint " SMALL "data randoms -o plain.txt; "
      "twopoint " SMALL "data randoms -o \"$2.h5\"; mv data \"./-$2\"; "
      "check() { for e in .txt .png -covariance.txt; do "
      "cmp plain$e \"$2$e\"; rm \"$2$e\"; done; }; "
      "twopoint " SMALL "--load-rr \"$2.h5\" -o \"$2.txt\" -- \"-$2\" randoms; "
      "check \"$@\"; "
      "line=$(twopoint --print " SMALL "-o \"$2.txt\" -- \"-$2\" randoms); "
      "test ! -e \"$2.txt\"; eval \"$line\"; check \"$@\"",
      "");
}
GST_END_TEST

GST_START_TEST (multipoles_are_written_only_for_all_of_mu)
{
  write_catalogs ();
  test_write_file ("all", "# mu\n0.0 0.5\r\n0.5 1.0\r\n", -1);
  test_write_file ("part", "0\n0.5\n0.9\n", -1);
  test_shell_well ("run() { twopoint " SMALL
                   "--mode s-mu --box 100 --bins2 $1 data; }; "
                   "for mu in @part lin:0:0.9:2 0.1,1; do "
                   "run $mu; test ! -e twopoint-multipoles.txt; done; "
                   "for mu in @all lin:0:1e0:2 0,.5,1; do "
                   "run $mu; rm twopoint-multipoles.txt; done",
      "");
}
GST_END_TEST

GST_START_TEST (a_missing_region_column_is_told_before_the_count)
{
  write_catalogs ();
  g_array_unref (naive_write_cube ("labelled", 1, 150, 3));
  test_shell_well (
      "twopoint --bins 5,20,40 --regions column --box 100 "
      "labelled; grep -q 'regions = 3$' twopoint.txt; "
      "for r in 10 20; do twopoint --bins 5,20 --regions column --box 100 "
      "--where \"region != $r\" labelled; grep -q 'regions = 2$' twopoint.txt; "
      "done",
      "");

  /* The count would refuse these bins. */
  g_auto (TestOutcome) outcome =
      test_shell ("twopoint --regions column --box 100 data", "", 1);
  test_assert_mentions (outcome.errors, "needs a region column");
  fail_if (strstr (outcome.errors, "half") != NULL);
}
GST_END_TEST

GST_START_TEST (default_bins_that_pass_half_the_box_are_named)
{
  write_catalogs ();
  g_auto (TestOutcome) outcome = test_shell ("twopoint --box 100 data", "", 1);
  test_assert_mentions (outcome.errors, "lin:0:150:30 unless --bins");
}
GST_END_TEST

GST_START_TEST (a_failed_run_leaves_old_outputs_whole)
{
  static const struct {
    const gchar *arguments;
    gint status;
    const gchar *cause;
  } cases[] = {
    { "data missing", 1, "missing" },
    { "data", 1, "needs RANDOMS or --mask" },
    { "data --box 50", 1, "half" },
    { "data randoms --picture no/xi.png", 1, "cannot write no/xi.png" },
    { "data randoms --covariance data", 2, "also an input" },
    { "data randoms --load-rr twopoint.txt", 1, "an output of the script" },
    { "data randoms --bins @twopoint.txt", 1, "an output of the script" },
    { "data tw?point.txt", 1, "an output of the script" },
    { "data [r]andoms", 1, "no file has or matches" },
    { "data caf\xe9", 1, "not in UTF-8" },
    { "data randoms --regions 1", 2, "--regions is '1'" },
    { "data randoms --nz data", 2, "--nz is for the randoms of --mask" },
    { "data randoms -o xi.png", 2, "--picture names the plot" },
    { "", 2, "takes 1 or 2 files" },
  };

  write_old_output ();
  for (guint i = 0; i < G_N_ELEMENTS (cases); i++) {
    g_auto (TestOutcome) outcome = test_shell (
        "set -f; twopoint " SMALL "$1", cases[i].arguments, cases[i].status);

    test_assert_mentions (outcome.errors, cases[i].cause);
    assert_old_output ();
  }
}
GST_END_TEST

GST_START_TEST (a_long_count_shows_the_time_left_until_ctrl_c_ends_it)
{
  write_old_output ();
  test_write_file ("data", "ra dec\n10 10\n20 20\n30 30\n", -1);
  test_write_file ("randoms", "0 1 0 1 0 1\n", -1);
  /* All pairs of these randoms take a GPU many seconds. */
  test_interrupt_shell (
      "OMP_NUM_THREADS=1 exec twopoint --mode theta --bins "
      "lin:0:90:900 --regions none --mask randoms --factor $1 data",
      test_backend () == XC_BACKEND_CUDA ? "3e6" : "2e5", " left");
  assert_old_output ();
}
GST_END_TEST

/* A stand-in for the launcher gives the messages, once the script will tell. */
GST_START_TEST (making_the_randoms_is_not_shown_as_counting)
{
  test_write_file ("gst-launch-1.0",
      "#!/bin/sh\nreport() { echo \"Got message #1 from element \\\"$1\\\" "
      "(element): xcorr-progress, fraction=(double)$2;\"; }\n"
      "sleep 2.5; report randomcatalogsrc0 0.9; sleep 1; report t 0.2; exit "
      "1\n",
      -1);

  g_auto (TestOutcome) outcome = test_shell (
      "chmod +x gst-launch-1.0; PATH=$PWD:$PATH twopoint --mode theta "
      "--regions none --mask randoms data",
      "", 1);
  test_assert_mentions (outcome.errors, "20% of the pairs counted");
  fail_if (strstr (outcome.errors, "90%") != NULL, "%s", outcome.errors);
}
GST_END_TEST

GST_START_TEST (a_killed_script_leaves_a_checkpoint_and_is_tidied_up_after)
{
  test_write_file ("data", "ra dec\n10 10\n20 20\n30 30\n", -1);
  test_write_file ("randoms", "0 1 0 1 0 1\n", -1);
  /* The pipe closes only once the script's gst-launch-1.0 has gone too. */
  g_auto (TestOutcome) outcome = test_shell (
      "count=(twopoint --mode theta --bins lin:0:90:900 --regions none --mask "
      "randoms data --factor); { OMP_NUM_THREADS=1 \"${count[@]}\" $1 "
      "--checkpoint saved --checkpoint-interval-s 0 & until test -e saved; do "
      "kill -0 $!; sleep 0.01; done; kill -KILL $!; wait; } 2>&1 | cat; "
      "compgen -G '*.partial'; \"${count[@]}\" 9",
      test_backend () == XC_BACKEND_CUDA ? "3e6" : "2e5", 0);

  test_assert_files ("data randoms saved twopoint.png twopoint.txt");
}
GST_END_TEST

/* As from Slurm or timeout, the signal goes to the whole group. */
GST_START_TEST (sigterm_saves_a_checkpoint)
{
  test_write_file ("data", "ra dec\n10 10\n20 20\n30 30\n", -1);
  test_write_file ("randoms", "0 1 0 1 0 1\n", -1);

  g_autofree gchar *command = g_strconcat (
      "OMP_NUM_THREADS=1 exec twopoint --mode theta --bins lin:0:90:900 "
      "--regions none --mask randoms data --checkpoint saved --factor ",
      test_backend () == XC_BACKEND_CUDA ? "3e6" : "2e5", NULL);
  g_auto (TestOutcome) outcome =
      test_signal_shell (command, " left", 1, SIGTERM);

  fail_unless (WIFEXITED (outcome.status), "%s", outcome.output);
  fail_unless_equals_int (WEXITSTATUS (outcome.status), 128 + SIGTERM);
  test_assert_files ("data randoms saved");
}
GST_END_TEST

static void
add_cases (TCase *cases)
{
  tcase_add_test (cases, making_the_randoms_is_not_shown_as_counting);
  tcase_add_test (cases, sigterm_saves_a_checkpoint);
  tcase_add_test (
      cases, a_killed_script_leaves_a_checkpoint_and_is_tidied_up_after);
  TEST_ADD_FOR_EACH (cases, the_outputs_are_those_of_the_element, runs);
  tcase_add_test (cases, a_mask_gives_randoms_with_the_redshifts_of_the_data);
  tcase_add_test (cases, awkward_paths_work_in_a_run_and_in_the_printed_line);
  tcase_add_test (cases, multipoles_are_written_only_for_all_of_mu);
  tcase_add_test (cases, a_missing_region_column_is_told_before_the_count);
  tcase_add_test (cases, default_bins_that_pass_half_the_box_are_named);
  tcase_add_test (cases, a_failed_run_leaves_old_outputs_whole);
  tcase_add_test (cases, a_long_count_shows_the_time_left_until_ctrl_c_ends_it);
}

TEST_MAIN (add_cases)
