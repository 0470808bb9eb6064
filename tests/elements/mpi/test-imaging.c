/* Calibration and imaging of shared channels, against one process. */
#include <math.h>

#include "elements/formats/sky/solutions.h"
#include "tests/elements/mpi/mpirun.h"
#include "tests/support/calibration.h"
#include "tests/support/suite.h"

#define ARRAY \
  "skysimsrc content=visibility site=mwa start-time=2024-02-12T12:00:00Z " \
  "phase-centre=78,-26.7 array-radius-m=500 antennas=16 sources=five.txt " \
  "sefd-jy=100 gain-rms=0.1 beam=mwa ionosphere-rms-arcsec=10 "
#define BAND ARRAY "frequency-hz=2e8 channel-width-hz=4e4 channels=7 "
#define SKY BAND "dumps=2 "
/* Its bands do not end where even shares would. */
#define CALIBRATOR "calibrator sources=five.txt band-channels=3 gains=true "
#define IMAGER \
  "gridder size=32 arrays-per-image=1 ! imager ! polconverter " \
  "group-channels=3 "
#define AGREEMENT 1e-6

static void
assert_near (const gchar *what, const gfloat *got, const gfloat *expected,
    gsize count, gdouble within)
{
  gdouble largest = 0;

  for (gsize i = 0; i < count; i++)
    largest = fmax (largest, fabsf (expected[i]));
  fail_unless (largest > 0);
  for (gsize i = 0; i < count; i++)
    fail_unless (fabsf (got[i] - expected[i]) <= within * largest ||
            (isnan (got[i]) && isnan (expected[i])),
        "number %zu of %s is %.9g, not %.9g", i, what, got[i], expected[i]);
}

static void
assert_near_files (const gchar *path, const gchar *other)
{
  g_autoptr (GBytes) got = test_read_file (path);
  g_autoptr (GBytes) expected = test_read_file (other);

  fail_unless_equals_uint64 (
      g_bytes_get_size (got), g_bytes_get_size (expected));
  assert_near (path, g_bytes_get_data (got, NULL),
      g_bytes_get_data (expected, NULL),
      g_bytes_get_size (got) / sizeof (gfloat), 10 * AGREEMENT);
}

/* Returns the largest difference of an offset, as a part of its size. */
static gdouble
compare_fits (const XcorrSolutionsLayout *layout, const XcorrSolutions *got,
    const XcorrSolutions *expected)
{
  gdouble largest = 0;

  for (gsize i = 0; i < layout->n_peeled; i++) {
    const XcSourceFit *a = &got->fits[i], *b = &expected->fits[i];

    fail_unless (a->source == b->source && b->state == XC_FIT_GOOD);
    fail_unless (fabs (a->amplitude / b->amplitude - 1) <= AGREEMENT);
    largest = fmax (largest,
        hypot (a->offset[0] - b->offset[0], a->offset[1] - b->offset[1]) /
            hypot (b->offset[0], b->offset[1]));
  }
  return largest;
}

static void
assert_same_solutions (const gchar *path, const gchar *other)
{
  g_autoptr (XcorrSolutionsReader) file =
      xcorr_solutions_reader_new (path, NULL);
  g_autoptr (XcorrSolutionsReader) wanted =
      xcorr_solutions_reader_new (other, NULL);
  const XcorrSolutionsLayout *layout = xcorr_solutions_reader_get_layout (file);
  const gsize n_floats = layout->n_tiles * sizeof (XcJones) / sizeof (gfloat);
  g_auto (XcorrSolutions) got = { 0 };
  g_auto (XcorrSolutions) expected = { 0 };

  fail_unless (layout->n_bands == 3 && layout->n_gain_bands == 7);
  fail_unless_equals_float (layout->band_hz[2], 2e8 + 6 * 4e4);
  fail_unless_equals_float (layout->gain_band_hz[4], 2e8 + 4 * 4e4);
  fail_unless_equals_uint64 (xcorr_solutions_reader_get_n_cadences (file), 2);
  xcorr_solutions_init (&got, layout);
  xcorr_solutions_init (&expected, layout);
  for (gsize cadence = 0; cadence < 2; cadence++) {
    fail_unless (xcorr_solutions_reader_read (file, cadence, &got, NULL));
    fail_unless (
        xcorr_solutions_reader_read (wanted, cadence, &expected, NULL));

    const gdouble difference = compare_fits (layout, &got, &expected);
    fail_unless (difference <= AGREEMENT, "offsets differ by %g", difference);
    assert_near ("the Jones matrices", (gpointer) got.jones,
        (gpointer) expected.jones, layout->n_jones_sources * 3 * n_floats,
        10 * AGREEMENT);
    assert_near ("the gains", (gpointer) got.gains, (gpointer) expected.gains,
        7 * n_floats, 10 * AGREEMENT);
    fail_unless (memcmp (got.gain_states, expected.gain_states,
                     7 * layout->n_tiles) == 0);
  }
}

#define CHAIN(shard, reduce, prefix) \
  SKY shard \
      "! " CALIBRATOR "solutions=" prefix ".h5 ! " IMAGER \
      "! regridder nside=1024 tolerance-pixels=0 " reduce \
      "! arraysink location=" prefix "-map.raw " SKY shard "! " CALIBRATOR \
      "load-solutions=saved.h5 passes=0 " reduce \
      "! arraysink location=" prefix "-applied.raw " SKY shard \
      "! gridder size=32 w-correction=stack ! imager ! polconverter " reduce \
      "! skymapsink location=" prefix ".fits"

/* Four ranks are one more than there are bands. */
GST_START_TEST (ranks_find_the_solutions_and_the_sky_of_one_process)
{
  test_write_five_sources ();
  test_run_free (
      test_launch (SKY "! " CALIBRATOR "solutions=saved.h5 ! fakesink"));
  test_run_free (test_launch (CHAIN ("", "", "alone")));
  test_mpi_launch (
      (guint) __i__, CHAIN ("shard=auto ", "! mpireduce ", "shared"));

  g_autofree gchar *files = test_list_files ();
  fail_unless (strstr (files, "partial") == NULL);
  assert_same_solutions ("shared.h5", "alone.h5");
  assert_near_files ("shared-map.raw", "alone-map.raw");
  assert_near_files ("shared-applied.raw", "alone-applied.raw");
  test_assert_same_files ("shared.fits", "alone.fits");
}
GST_END_TEST

/* Ranks that were tied could not go on for different numbers of cadences. */
GST_START_TEST (ranks_that_do_not_shard_are_not_tied_together)
{
  test_write_five_sources ();
  test_run_free (
      test_launch (SKY "seed=1 ! " CALIBRATOR
                       "solutions=alone.h5 ! arraysink location=alone.raw"));
  test_mpi_launch (2,
      BAND "seed=$RANK dumps=$((RANK + 1)) ! " CALIBRATOR
           "solutions={rank}.h5 ! arraysink location={rank}.raw");
  test_assert_same_files ("1.raw", "alone.raw");
  assert_same_solutions ("1.h5", "alone.h5");
  fail_unless (g_file_test ("0.h5", G_FILE_TEST_EXISTS));
}
GST_END_TEST

#define WIDE_SKY \
  ARRAY "dumps=1 frequency-hz=2e8 channels=2 channel-width-hz=1e10 "
/* No baseline is short enough in the upper channel. */
#define SHORT_IMAGER "! gridder size=16 uv-max=100 ! imager "

GST_START_TEST (a_rank_with_nothing_to_image_is_no_error)
{
  test_write_five_sources ();
  test_launch_fails ("nothing to image",
      ARRAY "dumps=1 channels=1 frequency-hz=1.02e10 " SHORT_IMAGER
            "! fakesink");
  test_run_free (
      test_launch (WIDE_SKY SHORT_IMAGER "! arraysink location=alone.raw"));
  test_mpi_launch (2,
      WIDE_SKY "shard=auto " SHORT_IMAGER
               "! mpireduce ! arraysink location=shared.raw");
  test_assert_same_files ("shared.raw", "alone.raw");
}
GST_END_TEST

GST_START_TEST (shared_channels_are_not_combined)
{
  test_write_five_sources ();
  test_mpi_launch_fails (2, "put mpireduce before gridder",
      SKY "shard=auto ! gridder size=16 combine-channels=true ! imager "
          "! mpireduce ! fakesink");
}
GST_END_TEST

static void
add_cases (TCase *cases)
{
  tcase_add_loop_test (
      cases, ranks_find_the_solutions_and_the_sky_of_one_process, 1, 5);
  tcase_add_test (cases, ranks_that_do_not_shard_are_not_tied_together);
  tcase_add_test (cases, a_rank_with_nothing_to_image_is_no_error);
  tcase_add_test (cases, shared_channels_are_not_combined);
}

TEST_MAIN (add_cases)
