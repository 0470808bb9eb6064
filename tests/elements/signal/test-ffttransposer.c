#include <math.h>

#include "plugin/content/spectrum.h"
#include "tests/support/arrays.h"
#include "tests/support/naive-fft.h"
#include "tests/support/numbers.h"
#include "tests/support/suite.h"

#define OUT " ! fakesink name=out"
#define INVERSE "ffttransposer direction=inverse"
#define SPECTRUM "shape=6x10 ! ffttransposer ! " INVERSE

/* clang-format off */
#define RUN(count, first) { XC_FFT_RUN, count, first, NULL }
#define BAND(count) { XC_FFT_BAND, count, 0, NULL }
#define LIST(count, ...) { XC_FFT_LIST, count, 0, (const gsize[]){ __VA_ARGS__ } }
#define FROM_TO(from, to) .input_format = XC_FORMAT_##from, .output_format = XC_FORMAT_##to

static const struct {
  const gchar *source, *settings, *shape;
  XcFftSpec spec;
} meanings[] = {
  { "shape=7x9", "", "cf32 [kd1=5][kd0=7]",
    { XC_FFT_FORWARD, 2, { { 7, RUN (7, 0), BAND (7) }, { 9, RUN (9, 0), BAND (9) } }, FROM_TO (F32, CF32), .scale = 1 } },
  { "shape=2x5x3 axes=t:y:x format=f16", "rank=2 size=16 crop=6x8 layout=natural format=f16 scaling=ortho", "cf16 [t=2][ky=6][kx=5]",
    { XC_FFT_FORWARD, 2, { { 16, RUN (5, 0), BAND (6) }, { 16, RUN (3, 0), BAND (8) } }, FROM_TO (F16, CF16), .is_natural = true, .scale = 1.0 / 16 } },
  { "shape=3x4x5 format=cf64 slab-axis=d2 slab-size=2", "size=8x11x13 input-offset=centrexoriginx-1 scaling=forward", "cf64 [kd0=8][kd2=13][kd1=11]",
    { XC_FFT_FORWARD, 3, { { 8, RUN (3, 3), BAND (8) }, { 11, RUN (4, 9), BAND (11) }, { 13, RUN (5, 12), BAND (13) } }, FROM_TO (CF64, CF64), .scale = 1.0 / 1144 } },
  { "shape=4x6", "size=9x12 input-indices=-1,0:5:2xall output-indices=allx6,1:3 precision=f64", "cf64 [kd1=3][kd0=9]",
    { XC_FFT_FORWARD, 2, { { 9, LIST (4, 8, 0, 2, 4), BAND (9) }, { 12, RUN (6, 0), LIST (3, 6, 1, 2) } }, FROM_TO (F32, CF64), .scale = 1 } },
  { "shape=9x12", "crop=4x6 output-offset=origin", "cf32 [kd1=4][kd0=4]",
    { XC_FFT_FORWARD, 2, { { 9, RUN (9, 0), RUN (4, 7) }, { 12, RUN (12, 0), RUN (4, 0) } }, FROM_TO (F32, CF32), .scale = 1 } },
  { "shape=3x0x12 length=5 slab-size=2", "rank=1 input-width=11 crop=4 output-offset=2", "cf32 [d0=3][d1=0][kd2=3]",
    { XC_FFT_FORWARD, 1, { { 11, RUN (11, 0), RUN (3, 2) } }, FROM_TO (F32, CF32), .input_pitch = 12, .scale = 1 } },
  { "shape=5x7 format=u16", "", "cf32 [kd1=4][kd0=5]",
    { XC_FFT_FORWARD, 2, { { 5, RUN (5, 0), BAND (5) }, { 7, RUN (7, 0), BAND (7) } }, FROM_TO (U16, CF32), .scale = 1 } },
  { "shape=3x6 format=ci4", "size=10", "cf32 [d0=3][kd1=10]",
    { XC_FFT_FORWARD, 1, { { 10, RUN (6, 0), BAND (10) } }, FROM_TO (CI4, CF32), .scale = 1 } },
  { "shape=30 format=i32", "", "cf64 [kd0=16]",
    { XC_FFT_FORWARD, 1, { { 30, RUN (30, 0), BAND (30) } }, FROM_TO (I32, CF64), .scale = 1 } },
  { "shape=30 format=f64", "precision=f32", "cf32 [kd0=16]",
    { XC_FFT_FORWARD, 1, { { 30, RUN (30, 0), BAND (30) } }, FROM_TO (F64, CF32), .scale = 1 } },
  { "shape=5x7 format=cf32", "direction=inverse size=7x9 crop=3x6 output-offset=centre pad-rows=true", "f32 [d0=3][d1=8]",
    { XC_FFT_INVERSE, 2, { { 7, BAND (7), RUN (3, 2) }, { 9, BAND (9), RUN (6, 1) } }, FROM_TO (CF32, F32), .output_pitch = 8, .scale = 1.0 / 63 } },
  { "shape=4x3 format=cf16", "direction=inverse size=10x15 spectrum-of=real layout=natural scaling=forward", "f32 [d0=10][d1=15]",
    { XC_FFT_INVERSE, 2, { { 10, BAND (4), RUN (10, 0) }, { 15, BAND (4), RUN (15, 0) } }, FROM_TO (CF16, F32), .is_natural = true, .scale = 1 } },
  { "shape=3x5 format=cf32", "direction=inverse size=8x20 spectrum-of=real input-offset=origin input-indices=allx10,0,7", "f32 [d0=8][d1=20]",
    { XC_FFT_INVERSE, 2, { { 8, RUN (5, 6), RUN (8, 0) }, { 20, LIST (3, 10, 0, 7), RUN (20, 0) } }, FROM_TO (CF32, F32), .scale = 1.0 / 160 } },
};

static const gchar *const refusals[][2] = {
  { "shape=6x10 ! ffttransposer size=8x9", "size is 8x9, which is below the input's 6x10" },
  { "shape=6x10 ! ffttransposer crop=7x4", "size is 6x10, which is below crop, 7x4" },
  { "shape=6x10 ! ffttransposer size=0x10", "sizes from 1" },
  { "shape=6x10 ! ffttransposer size=big", "not a list of sizes" },
  { "shape=6x10 ! ffttransposer rank=1 size=8x16", "has 2 axes, but the rank is 1" },
  { "shape=2x2x2x2 ! ffttransposer", "set rank to at most 3" },
  { "shape=0x10 length=4 ! ffttransposer", "'d0' of f32 [d0=0][d1=10] is unbounded" },
  { "shape=6x10 ! ffttransposer input-offset=6", "'6' for an axis of size 6" },
  { "shape=6x10 ! ffttransposer output-offset=1x2x3", "has 3 axes" },
  { "shape=6x10 ! ffttransposer input-indices=allx1,2", "lists 2 indices for an axis that holds 10" },
  { "shape=6x10 ! ffttransposer output-indices=4:2", "'4:2' for an axis of size 6" },
  { "shape=6x10 ! ffttransposer output-indices=allx6", "the index 6 is past its axis" },
  { "shape=6x10 ! ffttransposer output-indices=5,-1xall", "5 is listed twice" },
  { "shape=6x10 ! ffttransposer input-width=11", "hold only 10" },
  { "shape=6x10 ! ffttransposer pad-rows=true", "only real rows" },
  { "shape=6x10 ! ffttransposer format=i16", "f16, f32 or f64" },
  { "shape=6x10 ! ffttransposer format=f64 precision=f32", "precision is f32" },
  { "shape=6x10 ! ffttransposer ! ffttransposer", "direction=inverse" },
  { "shape=300x300 pattern=constant ! ffttransposer format=f16", "65504" },
  { SPECTRUM " layout=natural", "layout is natural, but the spectrum's layout is transposed" },
  { SPECTRUM " size=6x9", "size is 6x9, which is below the input's 6x10" },
  { SPECTRUM " rank=1", "the spectrum has the rank 2" },
  { SPECTRUM " spectrum-of=complex", "the data is real" },
  { SPECTRUM " input-offset=1", "whole spectrum" },
  { SPECTRUM " input-width=4", "no padding" },
  { "shape=6x10 format=cf32 ! " INVERSE, "spectrum-of to real or complex" },
  { "shape=12x6 format=cf32 ! " INVERSE " size=12x11", "layout=natural" },
  { "shape=6x10 format=cf32 ! " INVERSE " spectrum-of=real", "rows of 10 or 11" },
  { "shape=6x10 format=cf32 content=spectrum ! " INVERSE, "logical-size is missing" },
  { "shape=6x10 format=cf32 content=spectrum ! " TEST_CAPS ("logical-size=6x10,spectrum-of=real,layout=natural,scaling=ortho") " ! " INVERSE, "ends in [6][6]" },
  { "shape=6x10 format=cf32 content=spectrum ! " TEST_CAPS ("logical-size=6x10,spectrum-of=real,layout=odd") " ! " INVERSE, "transposed, natural" },
};
/* clang-format on */

static void
assert_shape (const TestRun *run, const gchar *expected)
{
  g_autofree gchar *shape = gst_xcorr_info_describe (&run->stream->info, 0);

  fail_unless_equals_string (shape, expected);
}

static void
assert_transform (const XcFftSpec *spec, const TestRun *from, const TestRun *to)
{
  g_autoptr (GBytes) input = test_run_plane (from, "data");
  g_autoptr (GBytes) output = test_run_plane (to, "data");
  const gsize n_arrays =
      g_bytes_get_size (input) / naive_fft_bytes (spec, NAIVE_FFT_INPUT);

  fail_unless (n_arrays > 0);
  fail_unless_equals_uint64 (g_bytes_get_size (output),
      n_arrays * naive_fft_bytes (spec, NAIVE_FFT_OUTPUT));

  const gdouble error = naive_fft_error (spec, g_bytes_get_data (input, NULL),
      NULL, g_bytes_get_data (output, NULL), n_arrays);
  fail_unless (error < naive_fft_tolerance (spec), "the error is %g", error);
}

GST_START_TEST (the_settings_mean_these_transforms)
{
  g_autoptr (TestRun) input =
      test_launch ("arraytestsrc %s" OUT, meanings[__i__].source);
  g_autoptr (TestRun) output =
      test_launch ("arraytestsrc %s ! ffttransposer %s" OUT,
          meanings[__i__].source, meanings[__i__].settings);

  assert_shape (output, meanings[__i__].shape);
  assert_transform (&meanings[__i__].spec, input, output);
}
GST_END_TEST

static void
assert_same_numbers (const TestRun *actual, const TestRun *expected)
{
  const XcFormat format = expected->stream->info.planes[0].format;
  g_autoptr (GBytes) a = test_run_plane (actual, "data");
  g_autoptr (GBytes) b = test_run_plane (expected, "data");

  fail_unless (gst_xcorr_stream_is_equal (actual->stream, expected->stream));
  for (gsize i = 0; i < g_bytes_get_size (b) / sizeof (gfloat); i++)
    fail_unless (
        fabsl (test_get_part (format, g_bytes_get_data (a, NULL), i) -
            test_get_part (format, g_bytes_get_data (b, NULL), i)) < 1e-5);
}

static const gchar *const round_trips[][2] = {
  { "shape=31", "" },
  { "shape=2x9x14 axes=frame:y:x", "rank=2 layout=natural scaling=ortho" },
  { "shape=5x6x7", "scaling=forward" },
  { "shape=11x6 format=cf32 arrays=2", "" },
  { "shape=4x9", "! " INVERSE " pad-rows=true ! ffttransposer" },
  { "shape=5x9",
      "scaling=forward ! " INVERSE
      " size=12x20 ! ffttransposer crop=5x9 scaling=forward" },
};

GST_START_TEST (the_inverse_needs_no_settings)
{
  g_autoptr (TestRun) input =
      test_launch ("arraytestsrc %s" OUT, round_trips[__i__][0]);
  g_autoptr (TestRun) output =
      test_launch ("arraytestsrc %s ! ffttransposer %s ! " INVERSE OUT,
          round_trips[__i__][0], round_trips[__i__][1]);

  assert_same_numbers (output, input);
}
GST_END_TEST

static gdouble
pixel_after (const gchar *elements)
{
  g_autoptr (TestRun) run =
      test_launch ("arraytestsrc shape=12x18 ! " TEST_CAPS (
                       "pixel-angstrom=1.5") " ! %s" OUT,
          elements);

  return gst_xcorr_info_get_number (
      &run->stream->info, GST_XCORR_PIXEL_ANGSTROM, 0);
}

GST_START_TEST (the_pixel_size_follows_resampling)
{
  fail_unless_equals_float (pixel_after ("ffttransposer size=40x50"), 1.5);
  fail_unless_equals_float (
      pixel_after ("ffttransposer crop=6x9 ! " INVERSE " crop=2x2"), 3);
  fail_unless_equals_float (
      pixel_after ("ffttransposer ! " INVERSE " size=36x54"), 0.5);
  fail_unless_equals_float (pixel_after ("ffttransposer crop=6x18"), 0);
}
GST_END_TEST

GST_START_TEST (only_a_whole_band_is_called_a_spectrum)
{
  g_autoptr (TestRun) band =
      test_launch ("arraytestsrc shape=12x18 ! ffttransposer crop=4x7" OUT);
  g_autoptr (TestRun) part = test_launch (
      "arraytestsrc shape=12x18 ! ffttransposer output-offset=origin" OUT);
  GstXcorrSpectrum spectrum;

  fail_unless (gst_xcorr_info_is_spectrum (&band->stream->info) &&
      gst_xcorr_info_get_spectrum (&band->stream->info, &spectrum, NULL));
  fail_unless (spectrum.rank == 2 && spectrum.sizes[0] == 4 &&
      spectrum.sizes[1] == 7 && spectrum.is_of_real && !spectrum.is_natural);
  fail_if (gst_xcorr_info_is_spectrum (&part->stream->info));
}
GST_END_TEST

GST_START_TEST (only_the_planes_of_the_batch_pass_on)
{
  g_autoptr (TestArray) array =
      test_array_new (TEST_CAPS ("format=ci8,axes=t:x,t=5,x=8,"
                                 "planes=angle/f32/t+flag/u8/t:x"),
          5, 2);
  g_autoptr (TestRun) run =
      test_feed (array->caps, array->buffers, "ffttransposer rank=1" OUT);

  test_assert_plane (run, "angle", array->planes[1]);
  fail_unless_equals_int (run->stream->info.n_planes, 2);
}
GST_END_TEST

GST_START_TEST (what_cannot_be_done_is_explained)
{
  test_launch_fails (
      refusals[__i__][1], "arraytestsrc %s" OUT, refusals[__i__][0]);
}
GST_END_TEST

GST_START_TEST (an_overflow_leaves_no_file)
{
  test_launch_fails ("scaling=ortho",
      "arraytestsrc shape=300x300 pattern=constant ! ffttransposer format=f16 "
      "! arraysink location=out.npy");
  test_assert_files ("");
}
GST_END_TEST

static void
add_cases (TCase *cases)
{
  TEST_ADD_FOR_EACH (cases, the_settings_mean_these_transforms, meanings);
  TEST_ADD_FOR_EACH (cases, the_inverse_needs_no_settings, round_trips);
  tcase_add_test (cases, the_pixel_size_follows_resampling);
  tcase_add_test (cases, only_a_whole_band_is_called_a_spectrum);
  tcase_add_test (cases, only_the_planes_of_the_batch_pass_on);
  TEST_ADD_FOR_EACH (cases, what_cannot_be_done_is_explained, refusals);
  tcase_add_test (cases, an_overflow_leaves_no_file);
}

TEST_MAIN (add_cases)
