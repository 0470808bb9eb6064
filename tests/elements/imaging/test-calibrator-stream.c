/* calibrator's faults, files and group. */
#include <math.h>

#include "plugin/error.h"
#include "plugin/ranks/group.h"
#include "tests/support/calibration.h"
#include "tests/support/naive-sky.h"
#include "tests/support/suite.h"

#define ARRAY TEST_ARRAY "frequency-hz=2e8 antennas=16 channels=4 "
#define SKY ARRAY "sources=five.txt sefd-jy=1 gain-rms=0.1 dumps=8 "
#define CALIBRATOR "calibrator sources=five.txt "
#define OUT " ! fakesink name=out"
#define DEAD_TILE 5

static void
assert_field (const TestCalibration *run, const gchar *field, const gchar *text)
{
  g_autofree gchar *actual = test_calibration_text (run, field);

  fail_unless_equals_string (actual, text);
}

static gboolean
has_dead_tile (const GstXcorrVisibilities *of, gsize value)
{
  const gint32 *tiles =
      &of->antennas[value / (of->n_channels * of->n_products) * 2];

  return tiles[0] == DEAD_TILE || tiles[1] == DEAD_TILE;
}

static void
kill_tile (const GstXcorrVisibilities *of, gpointer gain)
{
  for (gsize i = 0; i < 2 * of->n_rows * of->n_channels * of->n_products; i++)
    if (has_dead_tile (of, i / 2))
      of->data[i] *= *(const gfloat *) gain;
}

GST_START_TEST (a_dead_tile_is_flagged_and_named)
{
  gfloat gain = (const gfloat[]){ 0, NAN, 1e-4F }[__i__ % 3];

  test_write_five_sources ();
  g_auto (TestCalibration) run = test_calibrate (kill_tile, &gain,
      SKY "backend=cpu ! identity name=spoil ! " CALIBRATOR
          "restore=false passes=3 gains=%d" OUT,
      __i__ / 3);
  const GstXcorrVisibilities of = test_last_visibilities (run.run);

  for (gsize i = 0; i < of.n_rows * of.n_channels * of.n_products; i++)
    if (of.flags[i] != has_dead_tile (&of, i))
      fail ("value %zu has the flag %d", i, of.flags[i]);
  test_assert_near (test_last_rms (run.run, NULL), 0, 0.5);
  assert_field (&run, "dead-tiles", "s5");
  assert_field (&run, "failed-jones", "0");
  test_assert_mentions (run.run->warnings->str, "were flagged: s5");
}
GST_END_TEST

GST_START_TEST (a_weak_gain_lowers_the_weights)
{
  gfloat gain = 0.25F;

  test_write_five_sources ();
  g_auto (TestCalibration) run = test_calibrate (kill_tile, &gain,
      ARRAY "sources=five.txt sefd-jy=0 dumps=1 backend=cpu ! identity "
            "name=spoil ! " CALIBRATOR "gains=true peel-sources=0" OUT);
  const GstXcorrVisibilities of = test_last_visibilities (run.run);

  /* The typical power of the 16 gains is their geometric mean. */
  const gdouble lowered = pow (gain, 2) / pow (gain, 4.0 / 16);
  for (gsize i = 0; i < of.n_rows * 16; i++)
    if (of.antennas[i / 16 * 2] != of.antennas[i / 16 * 2 + 1])
      test_assert_near (
          of.weights[i], has_dead_tile (&of, i) ? lowered : 1, 1e-3);
}
GST_END_TEST

static void
spoil_rows (const GstXcorrVisibilities *of, gpointer n_seen)
{
  of->antennas[3] = 1 << 30;
  of->antennas[4] = -7;
  of->uvw[10] = NAN;
  of->data[4 * of->n_channels * of->n_products * 2] = INFINITY;
  /* One cadence has nothing at all. */
  if (++*(gint *) n_seen == 4)
    memset (of->flags, 1, of->n_rows * of->n_channels * of->n_products);
}

GST_START_TEST (bad_rows_and_an_empty_cadence_spoil_nothing_else)
{
  gint n_seen = 0;

  test_write_five_sources ();
  g_auto (TestCalibration) run = test_calibrate (spoil_rows, &n_seen,
      SKY "backend=cpu ! identity name=spoil ! " CALIBRATOR
          "restore=false passes=3 gains=%d" OUT,
      __i__);
  const GstXcorrVisibilities of = test_last_visibilities (run.run);

  for (gsize row = 0; row < 7; row++)
    fail_unless_equals_int (of.flags[row * 16], row >= 1 && row <= 4);
  test_assert_near (test_last_rms (run.run, NULL), 0, 0.5);
  test_assert_mentions (run.run->warnings->str, "cadence 3, the source 'a'");
  assert_field (&run, "states", "good good good good good");
}
GST_END_TEST

static const struct {
  const gchar *sky, *list, *settings, *states, *warning;
} troubles[] = {
  { "antennas=16 sources=one.txt",
      "SOURCE set 17 -20\nFREQ 2e8 99 0 0 0\nENDSOURCE\n"
      "SOURCE a 5.25 -25\nFREQ 2e8 20 0 0 0\nENDSOURCE\n",
      "gains=true", "good under-horizon", "1 of the 2 sources were under" },
  { "antennas=2 sources=one.txt",
      "SOURCE a 5.25 -25\nFREQ 2e8 20 0 0 0\nENDSOURCE\n", "", "singular",
      "'a' has a singular fit" },
  { "antennas=16 sources=one.txt",
      "SOURCE a 5.25 -25\nFREQ 2e8 -20 0 0 0\nENDSOURCE\n", "", "undetected",
      "'a' was not detected" },
  { "antennas=16 sources=one.txt gain-rms=0.1",
      "SOURCE a 5.25 -25\nFREQ 2e8 20 0 0 0\nENDSOURCE\n", "min-snr=1e4",
      "undetected", "may be too faint" },
  { "antennas=16 sources=one.txt",
      "SOURCE a 5.25 -25\nFREQ 2e8 20 0 0 0\nGAUSSIAN 0 300 300\nENDSOURCE\n",
      "", "singular", "'a' has a singular fit" },
  { "antennas=16 sources=one.txt ionosphere-arcsec=20,0",
      "SOURCE a 5.25 -25\nFREQ 2e8 20 0 0 0\nENDSOURCE\n",
      "max-offset-arcsec=5 jones-sources=0", "too-far", "max-offset-arcsec" },
  { "antennas=16 sources=one.txt",
      "SOURCE a 5.25 -25\nFREQ 2e8 20 20 0 0\nENDSOURCE\n", "", "good",
      "16 Jones matrices were singular" },
};

GST_START_TEST (a_failed_fit_is_told_and_sends_no_offset)
{
  test_write_five_sources ();
  test_write_file ("list.txt", troubles[__i__].list, -1);
  g_auto (TestCalibration) run = test_calibrate (NULL, NULL,
      TEST_QUIET_ARRAY
      "channels=2 dumps=1 %s ! calibrator sources=list.txt %s" OUT,
      troubles[__i__].sky, troubles[__i__].settings);
  g_autoptr (GBytes) plane = test_run_plane (run.run, "ionosphere");
  const gdouble *terms = g_bytes_get_data (plane, NULL);

  assert_field (&run, "states", troubles[__i__].states);
  test_assert_mentions (run.run->warnings->str, troubles[__i__].warning);
  fail_unless (isfinite (test_last_rms (run.run, NULL)));
  fail_unless ((isnan (terms[g_bytes_get_size (plane) / sizeof *terms - 1]) ==
                   0) == g_str_has_suffix (troubles[__i__].states, "good"));
}
GST_END_TEST

GST_START_TEST (saved_solutions_give_the_same_again)
{
  const gchar *sky = SKY "beam=mwa dead-dipole-fraction=0.1 "
                         "ionosphere-rms-arcsec=10 ! " CALIBRATOR
                         "restore=false jones-sources=2 band-channels=3";

  test_write_five_sources ();
  g_autoptr (TestRun) solved =
      test_launch ("%s gains=%d solutions=s.h5" OUT, sky, __i__);
  g_autoptr (TestRun) applied = test_launch (
      "%s gains=%d load-solutions=s.h5 passes=0 solutions=t.h5" OUT, sky,
      __i__);
  g_autoptr (GBytes) sent = test_run_plane (solved, "ionosphere");
  g_autoptr (GBytes) sent_again = test_run_plane (applied, "ionosphere");

  test_assert_near (test_last_rms (applied, solved), 0, 1e-4);
  test_assert_same_bytes (sent_again, sent);
}
GST_END_TEST

GST_START_TEST (a_run_goes_on_from_saved_solutions)
{
  const gchar *sky =
      ARRAY "sources=five.txt sefd-jy=0 gain-rms=0.1 dumps=1 ! " CALIBRATOR
            "restore=false";

  test_write_five_sources ();
  g_autoptr (TestRun) whole = test_launch ("%s passes=4" OUT, sky);
  g_autoptr (TestRun) half =
      test_launch ("%s passes=2 solutions=s.h5" OUT, sky);
  g_autoptr (TestRun) rest =
      test_launch ("%s passes=2 load-solutions=s.h5" OUT, sky);

  fail_unless (test_last_rms (half, whole) > 0.1);
  test_assert_near (test_last_rms (rest, whole), 0, 0);
}
GST_END_TEST

GST_START_TEST (gains_of_one_field_calibrate_another)
{
  const gchar *target =
      TEST_QUIET_ARRAY "antennas=12 channels=4 point-sources=79,-27,3 dumps=1";

  test_write_file (
      "a.txt", "SOURCE a 5.25 -25\nFREQ 2e8 9 0 0 0\nENDSOURCE", -1);
  test_run_free (test_launch (ARRAY
      "sources=a.txt sefd-jy=0 gain-rms=0.2 dumps=1 ! calibrator sources=a.txt "
      "gains=true peel-sources=0 solutions=s.h5 ! fakesink"));
  g_autoptr (TestRun) clean = test_launch ("%s" OUT, target);
  g_autoptr (TestRun) applied =
      test_launch ("%s gain-rms=0.2 ! calibrator load-solutions=s.h5 "
                   "gains=true passes=0" OUT,
          target);
  test_assert_near (test_last_rms (applied, clean), 0, 1e-3);
}
GST_END_TEST

static const struct {
  const gchar *line, *cause;
} refusals[] = {
  { SKY "! calibrator", "set sources=FILE" },
  { SKY "! calibrator sources=broken.txt", "broken.txt, line 2" },
  { SKY "! " CALIBRATOR "uv-max=10", "uv-max is 10" },
  { SKY "! " CALIBRATOR "load-solutions=five.txt", "five.txt" },
  { SKY "! " CALIBRATOR "load-solutions=s.h5 gains=true", "without gains" },
  { SKY "! " CALIBRATOR "load-solutions=s.h5 band-channels=1",
      "band-channels" },
  { SKY "! calibrator sources=other.txt load-solutions=s.h5", "any source" },
  { TEST_QUIET_ARRAY "antennas=17 channels=4 ! " CALIBRATOR
                     "load-solutions=s.h5",
      "tile 's16'" },
  { TEST_ARRAY "frequency-hz=1e8 antennas=16 channels=4 ! " CALIBRATOR
               "load-solutions=s.h5",
      "a band at 200060000 Hz" },
  { "skysimsrc content=visibility ! " CALIBRATOR, "put visintegrator" },
  { SKY "! " CALIBRATOR "! identity error-after=5", "" },
  /* This fails only at the end of the stream. */
  { SKY "! " CALIBRATOR "! gridder size=8 uv-min=1e6 ! imager", "" },
};

GST_START_TEST (a_failed_run_says_why_and_leaves_old_solutions_whole)
{
  g_auto (GStrv) halves = g_strsplit (refusals[__i__].line, "calibrator", 2);

  test_write_five_sources ();
  test_write_file ("broken.txt", "SOURCE a 5 -25\nFREQ 2e8 x\nENDSOURCE", -1);
  test_write_file (
      "other.txt", "SOURCE z 5 -25\nFREQ 2e8 1 0 0 0\nENDSOURCE", -1);
  test_write_file ("old.h5", "old", -1);
  test_run_free (
      test_launch (ARRAY "dumps=1 ! " CALIBRATOR "solutions=s.h5 ! fakesink"));
  test_launch_fails (refusals[__i__].cause,
      "%s calibrator solutions=old.h5 %s ! fakesink", halves[0], halves[1]);

  g_autoptr (GBytes) old = test_read_file ("old.h5");
  g_autofree gchar *files = test_list_files ();
  fail_unless_equals_uint64 (g_bytes_get_size (old), 3);
  fail_unless_equals_string (
      files, "broken.txt five.txt old.h5 one.txt other.txt s.h5");
}
GST_END_TEST

GST_START_TEST (the_list_is_not_replaced_by_the_solutions)
{
  test_write_five_sources ();
  test_launch_fails ("would replace the source list",
      SKY "! " CALIBRATOR "solutions=./five.txt ! fakesink");
}
GST_END_TEST

GST_START_TEST (a_process_is_a_group_of_one)
{
  g_autoptr (GstElement) element = test_parse ("identity");
  GstXcorrGroup *group = gst_xcorr_group_join (element, NULL);
  gchar all[4] = "";

  fail_unless_equals_int (gst_xcorr_group_get_rank (group), 0);
  fail_unless_equals_int (gst_xcorr_group_get_size (group), 1);
  fail_unless (gst_xcorr_group_gather (group, "own", sizeof all, all, NULL));
  fail_unless_equals_string (all, "own");
  gst_xcorr_group_leave (group);
}
GST_END_TEST

static void
add_cases (TCase *cases)
{
  tcase_add_loop_test (cases, a_dead_tile_is_flagged_and_named, 0, 6);
  tcase_add_loop_test (
      cases, bad_rows_and_an_empty_cadence_spoil_nothing_else, 0, 2);
  TEST_ADD_FOR_EACH (cases, a_failed_fit_is_told_and_sends_no_offset, troubles);
  tcase_add_loop_test (cases, saved_solutions_give_the_same_again, 0, 2);
  tcase_add_test (cases, a_weak_gain_lowers_the_weights);
  tcase_add_test (cases, a_run_goes_on_from_saved_solutions);
  tcase_add_test (cases, gains_of_one_field_calibrate_another);
  TEST_ADD_FOR_EACH (
      cases, a_failed_run_says_why_and_leaves_old_solutions_whole, refusals);
  tcase_add_test (cases, the_list_is_not_replaced_by_the_solutions);
  tcase_add_test (cases, a_process_is_a_group_of_one);
}

TEST_MAIN (add_cases)
