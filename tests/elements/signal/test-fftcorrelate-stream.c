/* How fftcorrelate pairs its inputs, describes its maps and refuses. */
#include <math.h>

#include "tests/support/array-lines.h"
#include "tests/support/arrays.h"
#include "tests/support/suite.h"

/* Takes the element's settings, and those of the two sources. */
#define LINE \
  "fftcorrelate name=c %s ! fakesink name=out " \
  "arraytestsrc seed=1 %s ! c.sink  arraytestsrc seed=2 %s ! c.reference"

static GBytes *
maps_of (const gchar *settings, const gchar *templates, const gchar *reference)
{
  g_autoptr (TestRun) run = test_launch (LINE, settings, templates, reference);

  return test_run_plane (run, "data");
}

static void
assert_close (GBytes *actual, GBytes *expected, gdouble tolerance)
{
  gsize size;
  const gfloat *a = g_bytes_get_data (actual, &size);
  const gfloat *b = g_bytes_get_data (expected, NULL);
  gdouble errors = 0, squares = 0;

  fail_unless_equals_uint64 (size, g_bytes_get_size (expected));
  for (gsize i = 0; i < size / sizeof *a; i++) {
    errors += (a[i] - b[i]) * (a[i] - b[i]);
    squares += b[i] * b[i];
  }
  fail_unless (
      sqrt (errors / squares) < tolerance, "%g", sqrt (errors / squares));
}

/* Each is six templates of 4x5, and up to six references of 9x11. */
static const struct {
  const gchar *settings, *templates, *reference;
  guint n_references;
} arrangements[] = {
  { "", "shape=4x5 arrays=6", "shape=9x11 slab-size=2", 1 },
  { "", "shape=6x4x5 slab-size=4", "shape=1x9x11", 1 },
  { "", "shape=3x4x5 arrays=2 slab-axis=d2 slab-size=2", "shape=9x11", 1 },
  { "fixed-reference=true", "shape=2x3x4x5 slab-axis=d1 slab-size=2",
      "shape=9x11 slab-size=4", 1 },
  { "", "shape=0x4x5 length=6 slab-size=4", "shape=9x11", 1 },
  { "", "shape=3x4x5 arrays=2 slab-size=2", "shape=9x11 slab-size=4", 1 },
  { "", "shape=3x4x5 arrays=2 slab-size=1", "shape=9x11 arrays=2 slab-size=4",
      2 },
  { "", "shape=4x5 arrays=6 slab-size=3", "shape=9x11 arrays=6", 6 },
  { "rank=2", "shape=0x4x5 length=6 slab-size=4",
      "shape=0x9x11 length=6 slab-size=3", 6 },
  { "rank=2", "shape=2x3x4x5 slab-axis=d1 slab-size=2", "shape=2x3x9x11", 6 },
  { "rank=2 fixed-reference=true", "shape=2x3x4x5 slab-axis=d1 slab-size=2",
      "shape=2x3x9x11", 6 },
};

static void
count_references (GstDebugCategory *category, GstDebugLevel level,
    const gchar *file, const gchar *function, gint line, GObject *object,
    GstDebugMessage *message, gpointer count)
{
  if (g_str_equal (gst_debug_message_get (message), "taking a new reference"))
    (*(guint *) count)++;
}

/* One run for each map, so that nothing can be mixed up. */
static GBytes *
maps_one_by_one (guint n_templates, guint n_references)
{
  GByteArray *maps = g_byte_array_new ();

  test_run_free (test_launch (
      "arraytestsrc seed=1 shape=6x4x5 ! arraysink location=t.npy "
      "arraytestsrc seed=2 shape=6x9x11 ! arraysink location=r.npy"));
  for (guint i = 0; i < 6; i++) {
    g_autoptr (GBytes) map =
        test_output_of ("arraysrc location=t.npy region=%u,:,: ! c.sink "
                        "arraysrc location=r.npy region=%u,:,: ! c.reference "
                        "fftcorrelate name=c",
            i % n_templates, i * n_references / 6);

    g_byte_array_append (
        maps, g_bytes_get_data (map, NULL), (guint) g_bytes_get_size (map));
  }
  return g_byte_array_free_to_bytes (maps);
}

GST_START_TEST (each_reference_is_transformed_once_and_meets_its_templates)
{
  g_autoptr (GBytes) expected =
      maps_one_by_one (6, arrangements[__i__].n_references);
  guint count = 0;

  test_swap_log_function (gst_debug_log_default, count_references, &count);
  gst_debug_set_threshold_for_name ("fftcorrelate", GST_LEVEL_DEBUG);
  g_autoptr (GBytes) actual = maps_of (arrangements[__i__].settings,
      arrangements[__i__].templates, arrangements[__i__].reference);
  gst_debug_unset_threshold_for_name ("fftcorrelate");
  test_swap_log_function (count_references, gst_debug_log_default, NULL);

  test_assert_same_bytes (actual, expected);
  fail_unless_equals_int (count, arrangements[__i__].n_references);
}
GST_END_TEST

GST_START_TEST (one_template_meets_a_batch_of_references)
{
  g_autoptr (GBytes) expected = maps_one_by_one (1, 6);
  g_autoptr (TestRun) run =
      test_launch (LINE, "", "shape=4x5", "shape=2x3x9x11 slab-size=1");

  test_assert_plane_is (run, "f32 [d0=2][d1=3][d2=9][d3=11]");
  test_assert_plane (run, "data", expected);
}
GST_END_TEST

static const struct {
  const gchar *settings, *transform;
  gdouble tolerance;
} spectra[] = {
  { "", "", 1e-6 },
  { "lags=valid", "scaling=forward", 1e-6 },
  { "mode=phase", "scaling=ortho", 1e-5 },
  { "", "scaling=ortho format=cf16", 1e-3 },
  { "spectrum-format=cf16", "", 1e-3 },
  { "clip-sigma=2 whiten=both normalize=noise", "scaling=ortho", 1e-6 },
};

GST_START_TEST (a_spectrum_stands_for_its_image)
{
  g_autofree gchar *spectrum = g_strconcat (
      "shape=22x31 ! ffttransposer rank=2 ", spectra[__i__].transform, NULL);
  g_autoptr (GBytes) expected =
      maps_of (spectra[__i__].settings, "shape=3x7x8", "shape=22x31");
  g_autoptr (GBytes) actual =
      maps_of (spectra[__i__].settings, "shape=3x7x8", spectrum);

  assert_close (actual, expected, spectra[__i__].tolerance);
}
GST_END_TEST

GST_START_TEST (planes_the_first_lag_and_the_pixel_size_go_on)
{
  g_autoptr (TestArray) templates =
      test_array_new (TEST_CAPS ("format=i8,axes=template:y:x,template=5,y=4,"
                                 "x=6,planes=psi/f32/template,"
                                 "pixel-angstrom=1.0"),
          5, 2);
  g_autoptr (GstElement) pipeline =
      test_parse ("appsrc name=t ! fftcorrelate name=c lags=-3:1x2:4 "
                  "! fakesink name=out  arraytestsrc shape=9x11 "
                  "! " TEST_CAPS ("pixel-angstrom=1.5") " ! c.reference");

  test_array_feed (templates, pipeline, "t");
  g_autoptr (TestRun) run = test_run_pipeline (pipeline, NULL);
  const GstXcorrInfo *info = &run->stream->info;

  test_assert_plane (run, "psi", templates->planes[1]);
  test_assert_plane_is (run, "f32 [template=5][y=5][x=3]");
  fail_unless_equals_int (run->buffers->len, 3);
  fail_unless_equals_string (
      gst_xcorr_info_get_text (info, GST_XCORR_FIRST_LAG, ""), "-3x2");
  fail_unless (
      gst_xcorr_info_get_number (info, GST_XCORR_PIXEL_ANGSTROM, 0) == 1.5);
  test_assert_mentions (run->warnings->str, "1 angstrom and the reference's");
}
GST_END_TEST

GST_START_TEST (a_flat_template_or_window_scores_exactly_0)
{
  gdouble image[9 * 11];

  /* Flat on the left, far from the mean, and beside a bright sample. */
  for (guint i = 0; i < G_N_ELEMENTS (image); i++)
    image[i] = i % 11 < 6 ? 0.1 : 1e3 + i * i % 7 + (i == 6 ? 1e6 : 0);
  test_write_file ("image.raw", image, sizeof image);

  g_autoptr (GBytes) of_windows = test_output_of (
      "arraysrc location=image.raw format=f64 shape=9x11 ! c.reference "
      "arraytestsrc shape=4x5 ! fftcorrelate name=c normalize=zncc");
  g_autoptr (GBytes) of_template = maps_of ("normalize=zncc",
      "format=f64 shape=4x5 pattern=constant value=0.1", "shape=9x11");
  const gdouble *scores = g_bytes_get_data (of_windows, NULL);
  const gdouble *flat_scores = g_bytes_get_data (of_template, NULL);

  for (guint i = 0; i < G_N_ELEMENTS (image); i++) {
    fail_unless (flat_scores[i] == 0);
    if (i % 11 < 6)
      fail_unless ((scores[i] == 0) == (i % 11 < 2), "at %u", i);
  }
}
GST_END_TEST

static const gchar *const noises[] = {
  /* Its corner frequency has almost no power. */
  "arraytestsrc seed=1 shape=200x300 ! c.reference",
  /* Coloured, and large enough for the most shells. */
  "arraytestsrc shape=3x3 pattern=ramp ! fftcorrelate name=b mode=convolve "
  "! c.reference  arraytestsrc seed=1 shape=200x1100 ! b.reference",
};

GST_START_TEST (whitened_noise_scores_with_a_sigma_of_1)
{
  g_autoptr (GBytes) map =
      test_output_of ("%s  arraytestsrc seed=2 shape=50x60 "
                      "! fftcorrelate name=c whiten=both normalize=noise",
          noises[__i__]);
  const gfloat *scores = g_bytes_get_data (map, NULL);
  const gsize count = g_bytes_get_size (map) / sizeof *scores;
  gdouble squares = 0;

  for (gsize i = 0; i < count; i++)
    squares += scores[i] * scores[i];
  fail_unless (fabs (sqrt (squares / (gdouble) count) - 1) < 0.03, "%g",
      sqrt (squares / (gdouble) count));
}
GST_END_TEST

#define TO_SPECTRUM "shape=9x11 ! ffttransposer rank=2"

static const gchar *const refusals[][4] = {
  { "", "shape=2x4x12", "shape=9x11",
      "4x12, is larger than the reference, 9x11" },
  { "size=16x10", "shape=4x5", "shape=9x11",
      "16x10, but the reference is 9x11" },
  { "size=16", "shape=4x5", "shape=9x11", "'16', but it must be fast" },
  { "size=16x2000000000", "shape=4x5", "shape=9x11", "not 2000000000" },
  { "lags=-5:5", "shape=4x5", "shape=9x11",
      "11 lags, but the axis has only 9" },
  { "lags=3:1", "shape=4x5", "shape=9x11", "lags is '3:1'" },
  { "lags=0:1x0:1x0:1", "shape=4x5", "shape=9x11", "each of 2 axes" },
  { "rank=3", "shape=2x4x5", "shape=9x11", "rank is 3" },
  { "rank=2", "shape=2x4x5", "shape=3x9x11", "the batches' shapes differ" },
  { "", "shape=4", "shape=0 length=9", "unbounded" },
  { "", "shape=3x4x5 arrays=3 slab-size=2", "shape=9x11 arrays=2",
      "'reference' has ended" },
  { "", "shape=3x4x5 slab-size=2", "shape=9x11 arrays=2", "'sink' has ended" },
  { "", "shape=4x5 arrays=3", "shape=9x11 arrays=2", "'reference' has ended" },
  { "format=i16", "shape=4x5", "shape=9x11", "'i16'" },
  { "format=cf32", "shape=4x5", "shape=9x11", "can be f16, f32 or f64" },
  { "mode=phase whiten=both", "shape=4x5", "shape=9x11", "must be none" },
  { "mode=convolve normalize=zncc", "shape=4x5", "shape=9x11", "needs mode=" },
  { "", "shape=4x5", TO_SPECTRUM " layout=natural",
      "layout=natural, but layout=transposed" },
  { "", "shape=4x5",
      TO_SPECTRUM " ! ffttransposer direction=inverse pad-rows=true",
      "are padded" },
  { "rank=1", "shape=4x5", TO_SPECTRUM, "rank is 1, but the reference is a" },
  { "size=16x16", "shape=4x5", TO_SPECTRUM, "a spectrum of size 9x11" },
  { "", "shape=4x5 format=cf32", TO_SPECTRUM, "half spectrum" },
  { "", TO_SPECTRUM, "shape=20x20", "only the pad 'reference' takes" },
};

GST_START_TEST (bad_input_is_refused_with_its_values)
{
  const gchar *const *row = refusals[__i__];

  test_launch_fails (row[3], LINE, row[0], row[1], row[2]);
}
GST_END_TEST

static void
add_cases (TCase *cases)
{
  TEST_ADD_FOR_EACH (cases,
      each_reference_is_transformed_once_and_meets_its_templates, arrangements);
  tcase_add_test (cases, one_template_meets_a_batch_of_references);
  TEST_ADD_FOR_EACH (cases, a_spectrum_stands_for_its_image, spectra);
  tcase_add_test (cases, planes_the_first_lag_and_the_pixel_size_go_on);
  tcase_add_test (cases, a_flat_template_or_window_scores_exactly_0);
  TEST_ADD_FOR_EACH (cases, whitened_noise_scores_with_a_sigma_of_1, noises);
  TEST_ADD_FOR_EACH (cases, bad_input_is_refused_with_its_values, refusals);
}

TEST_MAIN (add_cases)
