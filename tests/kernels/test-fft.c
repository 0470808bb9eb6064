#include <math.h>
#include <omp.h>
#include <string.h>

#include "tests/support/fft-cases.h"
#include "tests/support/numbers.h"
#include "tests/support/suite.h"

#define N_SPECS (test_backend () == XC_BACKEND_CUDA ? 120 : 50)
#define LONGEST_OWN 8192
#define LONGEST_SWEPT_ON_CPU 100

GST_START_TEST (the_naive_transform_is_the_sum_that_defines_it)
{
  const gsize sizes[] = { 12, 35 };
  double complex data[12 * 35] = { [5 * 35 + 3] = 2 * I };

  naive_dft (data, 2, sizes, -1);
  for (gint y = 0; y < 12; y++)
    for (gint x = 0; x < 35; x++)
      fail_unless (
          cabs (data[y * 35 + x] -
              2 * I * cexp (-2 * G_PI * I * (5 * y / 12.0 + 3 * x / 35.0))) <
          1e-13);
}
GST_END_TEST

/* The index is 3 x operation + rank - 1. */
GST_START_TEST (random_transforms_match_the_naive_ones)
{
  g_rand_set_seed (fft_generator, (guint32) __i__);
  for (guint n = 0; n < N_SPECS; n++) {
    const FftCase test = fft_random_case (__i__ / 3, 1 + (guint) __i__ % 3);

    fft_check (&test);
  }
}
GST_END_TEST

/* The swept length stands for the 1. */
static const struct {
  XcFftOperation operation;
  gboolean is_real, is_natural;
  gsize lengths[XC_FFT_MAX_RANK];
} passes[] = {
  { XC_FFT_FORWARD, TRUE, FALSE, { 1 } },
  { XC_FFT_FORWARD, FALSE, FALSE, { 1 } },
  { XC_FFT_INVERSE, TRUE, FALSE, { 1 } },
  { XC_FFT_INVERSE, FALSE, FALSE, { 1 } },
  { XC_FFT_CORRELATE, TRUE, FALSE, { 1 } },
  { XC_FFT_CONVOLVE, FALSE, FALSE, { 1 } },
  { XC_FFT_FORWARD, TRUE, FALSE, { 5, 1 } },
  { XC_FFT_INVERSE, TRUE, FALSE, { 5, 1 } },
  { XC_FFT_CORRELATE, FALSE, FALSE, { 3, 1 } },
  { XC_FFT_FORWARD, FALSE, FALSE, { 1, 3 } },
  { XC_FFT_FORWARD, FALSE, TRUE, { 1, 3 } },
  { XC_FFT_INVERSE, FALSE, FALSE, { 1, 3 } },
  { XC_FFT_INVERSE, FALSE, TRUE, { 1, 3 } },
  { XC_FFT_CORRELATE, TRUE, FALSE, { 1, 4 } },
  { XC_FFT_CORRELATE, TRUE, FALSE, { 1, 2, 2 } },
};

static void
sweep_lengths (gint pass, gsize shortest, gsize longest)
{
  const guint axis = passes[pass].lengths[0] == 1 ? 0 : 1;
  gsize lengths[XC_FFT_MAX_RANK];

  memcpy (lengths, passes[pass].lengths, sizeof lengths);
  for (gsize n = shortest; n <= longest; n = xc_fft_good_length (n + 1))
    for (guint few = 0; few < 3; few++) {
      lengths[axis] = n;

      FftCase test = fft_whole_case (
          passes[pass].operation, passes[pass].is_real, lengths);
      XcFftAxis *swept = &test.spec.axes[axis];
      test.spec.is_natural = passes[pass].is_natural;
      test.n_arrays = test.spec.rank == 1 ? 2 : 1;
      test.needs_own_kernels = TRUE;
      if (few > 0)
        *(few == 1 ? &swept->input : &swept->output) =
            fft_random_run (&test.spec, axis, few == 1, 4);
      fft_check (&test);
    }
}

/* A GPU has kernels for each length. The CPU treats all these alike. */
GST_START_TEST (every_product_of_2_3_and_5_is_transformed)
{
  sweep_lengths (__i__, 2,
      test_backend () == XC_BACKEND_CUDA ? LONGEST_OWN : LONGEST_SWEPT_ON_CPU);
}
GST_END_TEST

/* The CPU has a stage of its own for each prime from 17 to 251. */
GST_START_TEST (lengths_with_large_primes_are_transformed)
{
  static const gsize awkward[] = { 17 * 8, 31 * 9, 17 * 17, 251 * 8,
    2 * 19 * 101, 17 * 17 * 19, 257 * 17 };
  const guint axis = passes[__i__].lengths[0] == 1 ? 0 : 1;
  gsize lengths[XC_FFT_MAX_RANK];

  memcpy (lengths, passes[__i__].lengths, sizeof lengths);
  for (guint i = 0; i < G_N_ELEMENTS (awkward); i++) {
    lengths[axis] = awkward[i];

    FftCase test = fft_whole_case (
        passes[__i__].operation, passes[__i__].is_real, lengths);
    test.spec.is_natural = passes[__i__].is_natural;
    fft_check (&test);
  }
}
GST_END_TEST

GST_START_TEST (long_lines_fit_the_shared_memory_of_turing)
{
  g_setenv ("XCORR_CUDA_PORTABLE", "1", TRUE);
  sweep_lengths (__i__, 480, LONGEST_OWN);
  g_unsetenv ("XCORR_CUDA_PORTABLE");
}
GST_END_TEST

/* On a GPU, long real rows lie between passes in groups of four. */
static const gsize grouped[][XC_FFT_MAX_RANK] = { { 4, 2048 }, { 12, 2160 },
  { 28, 2048 }, { 20, 2100 }, { 64, 2048 }, { 90, 2048 } };

GST_START_TEST (long_rows_are_kept_in_fours)
{
  static const gsize listed[] = { 3, 0, 2, 1 };

  for (guint i = 0; i < 8; i++) {
    FftCase test = fft_whole_case (
        i % 2 ? XC_FFT_INVERSE : XC_FFT_CORRELATE, TRUE, grouped[__i__]);
    XcFftAxis *rows = &test.spec.axes[0];

    if (i / 2 == 1)
      rows->output =
          (XcFftSamples){ XC_FFT_RUN, 4, fft_draw (rows->length), NULL };
    else if (i / 2 == 2)
      rows->output =
          (XcFftSamples){ XC_FFT_RUN, rows->length / 4 * 4, 3, NULL };
    else if (i / 2 == 3)
      rows->output = (XcFftSamples){ XC_FFT_LIST, 4, 0, listed };
    test.n_arrays = 1 + i % 2;
    fft_check (&test);
  }
}
GST_END_TEST

/* A GPU has other kernels for these lengths, whose blocks take several lines.
 * The index is the length's power of two. */
GST_START_TEST (powers_of_two_are_transformed_on_every_axis)
{
  const gsize n = (gsize) 1 << __i__,
              other = 1 + 2 * fft_draw (MAX (8192 / n, 3));
  const gsize shapes[][XC_FFT_MAX_RANK] = { { other + 4, n }, { n, 2 * other },
    { n, 3, 2 }, { 2, 2, n } };

  for (guint i = 0; i < 4 * G_N_ELEMENTS (shapes); i++) {
    FftCase test =
        fft_whole_case (i % 4, i < 4 || fft_draw (4) > 0, shapes[i / 4]);

    for (guint axis = 0; axis < test.spec.rank; axis++) {
      XcFftAxis *each = &test.spec.axes[axis];

      if (each->input.selection == XC_FFT_RUN && each->length == n &&
          fft_draw (4) > 0)
        each->input = fft_random_run (&test.spec, axis, TRUE, 1 + fft_draw (8));
      if (each->output.selection == XC_FFT_RUN && fft_draw (2) == 0)
        each->output = fft_random_run (&test.spec, axis, FALSE, 1);
    }
    test.spec.scale = 0.75;
    test.n_arrays = 1 + fft_draw (2);
    fft_check (&test);
  }
}
GST_END_TEST

static const struct {
  XcFftOperation operation;
  gsize lengths[XC_FFT_MAX_RANK], n_arrays;
} large[] = {
  { XC_FFT_FORWARD, { 4096, 70 }, 1 },
  { XC_FFT_INVERSE, { 37, 5760 }, 1 },
  { XC_FFT_CORRELATE, { 372, 300 }, 2 },
  { XC_FFT_CORRELATE, { 48, 64, 40 }, 1 },
  { XC_FFT_CONVOLVE, { 50000 }, 3 },
  { XC_FFT_FORWARD, { 2, 3 }, 70001 },
  { XC_FFT_INVERSE, { 4 }, 70001 },
};

GST_START_TEST (long_axes_and_large_batches_are_transformed)
{
  FftCase test =
      fft_whole_case (large[__i__].operation, TRUE, large[__i__].lengths);

  test.n_arrays = large[__i__].n_arrays;
  fft_check (&test);
}
GST_END_TEST

GST_START_TEST (neither_threads_nor_a_neighbours_nan_change_a_bit)
{
  const gsize lengths[][XC_FFT_MAX_RANK] = { { 9000 }, { 90, 125 }, { 60 } };
  const gint n_threads = omp_get_max_threads ();
  FftCase test = fft_whole_case (XC_FFT_CORRELATE, TRUE, lengths[__i__]);

  test.n_arrays = 35;

  XcFft *plan = fft_plan_for (&test);
  const gsize size = xc_fft_output_bytes (plan);
  g_autofree guint8 *input = fft_make_noise (&test, NAIVE_FFT_INPUT);
  g_autofree guint8 *reference = fft_make_noise (&test, NAIVE_FFT_REFERENCE);
  omp_set_num_threads (1);
  g_autofree guint8 *clean = fft_run (&test, plan, input, reference);
  omp_set_num_threads (3);
  test_set_part (XC_FORMAT_F32, input, 0, NAN);
  g_autofree guint8 *spoilt = fft_run (&test, plan, input, reference);
  omp_set_num_threads (n_threads);

  fail_unless (isnan (test_get_part (XC_FORMAT_F32, spoilt, 1)));
  fail_unless (memcmp (clean + size, spoilt + size, 34 * size) == 0);
  xc_fft_free (&fft_context, plan);
}
GST_END_TEST

GST_START_TEST (phases_survive_huge_and_tiny_products_and_zeros)
{
  const gsize lengths[][XC_FFT_MAX_RANK] = { { 64 }, { 20, 18 }, { 7, 11 } };
  FftCase test = fft_whole_case (XC_FFT_PHASE_CORRELATE, TRUE, lengths[__i__]);

  test.amplitude = 1e14;
  fft_check (&test);
  test.amplitude = 1e-14;
  fft_check (&test);

  XcFft *plan = fft_plan_for (&test);
  g_autofree guint8 *zeros = g_malloc0 (xc_fft_input_bytes (plan));
  g_autofree guint8 *reference = fft_make_noise (&test, NAIVE_FFT_REFERENCE);
  g_autofree guint8 *output = fft_run (&test, plan, zeros, reference);
  fail_unless (naive_fft_error (&test.spec, zeros, reference, output, 1) == 0);
  xc_fft_free (&fft_context, plan);
}
GST_END_TEST

static const struct {
  XcFftSamples output;
  const gchar *cause;
} misfits[] = {
  { { XC_FFT_BAND, 11, 0, NULL }, "11 samples do not fit" },
  { { XC_FFT_RUN, 0, 0, NULL }, "0 samples do not fit" },
  { { XC_FFT_RUN, 3, 4, NULL }, "past the last of a half spectrum, 5" },
  { { XC_FFT_LIST, 2, 0, (const gsize[]){ 1, 6 } }, "the index 6 is past" },
  { { XC_FFT_LIST, 2, 0, (const gsize[]){ 4, 4 } }, "4 is listed twice" },
};

GST_START_TEST (samples_that_do_not_fit_are_refused)
{
  FftCase test =
      fft_whole_case (XC_FFT_FORWARD, TRUE, (const gsize[]){ 4, 10, 0 });

  test.spec.axes[1].output = misfits[__i__].output;
  fail_unless (xc_fft_plan (&fft_context, &test.spec) == NULL);
  test_assert_mentions (fft_context.error.message, misfits[__i__].cause);
}
GST_END_TEST

GST_START_TEST (a_good_length_is_the_next_product_of_2_3_and_5)
{
  gsize next = 0;

  for (gsize n = LONGEST_OWN; n > 0; n--) {
    gsize rest = n;

    for (gsize factor = 2; factor <= 5; factor++)
      while (rest % factor == 0)
        rest /= factor;
    next = rest == 1 ? n : next;
    if (xc_fft_good_length (n) != next)
      ck_abort_msg ("%zu goes to %zu", n, xc_fft_good_length (n));
  }
}
GST_END_TEST

static void
add_cases (TCase *cases)
{
  tcase_add_checked_fixture (cases, fft_trials_begin, fft_trials_end);
  tcase_add_test (cases, the_naive_transform_is_the_sum_that_defines_it);
  tcase_add_loop_test (cases, random_transforms_match_the_naive_ones, 0,
      3 * (XC_FFT_PHASE_CORRELATE + 1));
  TEST_ADD_FOR_EACH (cases, every_product_of_2_3_and_5_is_transformed, passes);
  if (test_backend () == XC_BACKEND_CPU)
    TEST_ADD_FOR_EACH (
        cases, lengths_with_large_primes_are_transformed, passes);
  if (test_backend () == XC_BACKEND_CUDA)
    TEST_ADD_FOR_EACH (
        cases, long_lines_fit_the_shared_memory_of_turing, passes);
  TEST_ADD_FOR_EACH (cases, long_rows_are_kept_in_fours, grouped);
  tcase_add_loop_test (cases, powers_of_two_are_transformed_on_every_axis, 8,
      test_backend () == XC_BACKEND_CUDA ? 14 : 9);
  TEST_ADD_FOR_EACH (cases, long_axes_and_large_batches_are_transformed, large);
  tcase_add_loop_test (
      cases, neither_threads_nor_a_neighbours_nan_change_a_bit, 0, 3);
  tcase_add_loop_test (
      cases, phases_survive_huge_and_tiny_products_and_zeros, 0, 3);
  TEST_ADD_FOR_EACH (cases, samples_that_do_not_fit_are_refused, misfits);
  tcase_add_test (cases, a_good_length_is_the_next_product_of_2_3_and_5);
}

TEST_MAIN (add_cases)
