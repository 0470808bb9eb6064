/* The tables that a solutions file gives. */
#include <math.h>

#include "tests/support/launch.h"
#include "tests/support/naive-sky.h"
#include "tests/support/solution-files.h"
#include "tests/support/suite.h"

#define ARCSEC_IN_MICRORADIAN (1e-6 * 3600 / TEST_DEGREE)

static void
write_file (void)
{
  test_write_solutions ("in.h5", test_solutions_layout (4, 9, 3, 2, 3, 2), 4);
}

static TestRun *
read_file (const gchar *settings)
{
  write_file ();
  return test_launch (
      "solutionsrc location=in.h5 slab-size=1 %s ! fakesink name=out",
      settings);
}

static void
assert_cell (const TestRun *run, const gchar *plane, gint at, gdouble expected)
{
  g_autoptr (GBytes) bytes = test_run_plane (run, plane);
  const gdouble found =
      g_str_equal (plane, "state") || g_str_equal (plane, "source")
      ? ((const gint32 *) g_bytes_get_data (bytes, NULL))[at]
      : ((const gdouble *) g_bytes_get_data (bytes, NULL))[at];

  fail_unless (
      isnan (expected) ? isnan (found) : fabs (found - expected) < 1e-9,
      "%s[%d] is %g, not %g", plane, at, found, expected);
}

GST_START_TEST (a_source_keeps_its_column_as_ranks_change)
{
  g_autoptr (TestRun) run = read_file ("");

  for (gint at = 0; at < 4 * 6; at++) {
    const gint c = at / 6, s = at % 6;
    const gint state = s < c || s > c + 2 ? 1 : s == 1 && c == 1 ? 2 : 0;
    const gdouble mask = state == 0 ? 1 : NAN;

    assert_cell (run, "state", at, state);
    assert_cell (run, "east", at, mask * (s + c) * ARCSEC_IN_MICRORADIAN);
    assert_cell (run, "north", at, mask * -2 * s * ARCSEC_IN_MICRORADIAN);
    assert_cell (run, "amplitude", at, mask * (1 + s + c / 100.0));
    assert_cell (run, "time_lo", c, 8 * c);
    assert_cell (run, "time_hi", c, 8 * c + 8);
  }
}
GST_END_TEST

GST_START_TEST (named_sources_get_curves)
{
  g_autoptr (TestRun) run = read_file ("select-sources=\"S4; S2\"");

  assert_cell (run, "source", 0, 4);
  assert_cell (run, "east0", 3, 7 * ARCSEC_IN_MICRORADIAN);
  assert_cell (run, "north1", 0, -4 * ARCSEC_IN_MICRORADIAN);
  assert_cell (run, "amplitude1", 2, 3.02);
  assert_cell (run, "amplitude1", 3, NAN);
}
GST_END_TEST

static const struct {
  const gchar *settings;
  gint cadence, first, n_bands, sign;
} matrices[] = { { "part=gains", 3, 0, 2, -1 }, { "part=jones", 3, 0, 3, 1 },
  { "part=jones select-sources=S2 cadence=1", 1, 12, 3, 1 } };

GST_START_TEST (matrices_come_as_amplitude_and_phase)
{
  g_autoptr (TestRun) run = read_file (matrices[__i__].settings);

  for (gint at = 0; at < 4 * matrices[__i__].n_bands; at++) {
    const gint i = matrices[__i__].first + at, band = at / 4;
    const gdouble real =
        i % 7 == 0 ? (gdouble) i + matrices[__i__].cadence : NAN;

    assert_cell (run, "state", at, i % 7);
    assert_cell (run, "amplitude01", at, hypot (real, 1));
    assert_cell (run, "phase10", at,
        atan (2 * matrices[__i__].sign / real) / TEST_DEGREE);
    assert_cell (run, "frequency_hz", band, 1e8 + 1e7 * band);
  }
}
GST_END_TEST

static const gchar *const mistakes[][2] = {
  { "in.h5 select-sources=S8", "are S0; S1; S2; S3; S4; S5" },
  { "in.h5 select-sources=\"1;2;3;4;5;6;7;8;9\"", "the most is 8" },
  { "in.h5 cadence=0", "leave cadence out" },
  { "in.h5 part=gains cadence=4", "are 0 to 3" },
  { "in.h5 part=gains select-sources=S0", "leave select-sources out" },
  { "in.h5 part=jones select-sources=S0", "are S3; S4" },
  { "bare.h5", "has no offsets" },
  { "bare.h5 part=gains", "has no gains" },
  { "bare.h5 part=jones", "has no Jones matrices" },
};

GST_START_TEST (what_the_file_lacks_is_named)
{
  write_file ();
  test_write_solutions ("bare.h5", test_solutions_layout (2, 1, 0, 0, 0, 0), 1);
  test_launch_fails (mistakes[__i__][1], "solutionsrc location=%s ! fakesink",
      mistakes[__i__][0]);
}
GST_END_TEST

static void
add_cases (TCase *cases)
{
  tcase_add_test (cases, a_source_keeps_its_column_as_ranks_change);
  tcase_add_test (cases, named_sources_get_curves);
  TEST_ADD_FOR_EACH (cases, matrices_come_as_amplitude_and_phase, matrices);
  TEST_ADD_FOR_EACH (cases, what_the_file_lacks_is_named, mistakes);
}

TEST_MAIN (add_cases)
