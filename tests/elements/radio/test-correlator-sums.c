/* The values that correlator gives, on every path through its kernels. */
#include <math.h>
#include <string.h>

#include "tests/support/correlation.h"
#include "tests/support/suite.h"

static const gchar *const integer_formats[] = { "ci8", "ci4", "i8", "ci16",
  "i16" };
static const TestExpectation exact = { 0 };

static void
check_whole (const TestVoltages *voltages, gsize slab_size,
    const gchar *settings, TestExpectation expectation)
{
  const gsize n_samples = voltages->shape.n_samples;
  const TestIntegration all = { 0, n_samples, n_samples };
  g_autofree gchar *line =
      g_strdup_printf ("integration-rate=0 conjugate-antenna-index=%d %s",
          expectation.conjugate_first ? 0 : 1, settings);
  g_autoptr (TestRun) run = test_correlate (voltages, slab_size, line);

  test_check_visibilities (run, &voltages->shape, &all, 1, expectation);
}

static gsize
pick (GRand *random, gsize low, gsize high)
{
  return (gsize) g_rand_int_range (random, (gint32) low, (gint32) high + 1);
}

/* Antenna counts spread over the kernels, with rows of any alignment. */
static TestVoltages *
random_voltages (GRand *random, const gchar *format, gsize *slab_size)
{
  static const gsize most_antennas[] = { 2, 4, 8, 16, 32, 70, 150 };
  NaiveVoltages shape = { .format = format,
    .n_antennas = pick (random, 1,
        most_antennas[pick (random, 0, G_N_ELEMENTS (most_antennas) - 1)]),
    .n_channels = pick (random, 1, 3),
    .n_pols = pick (random, 1, 2) };
  const gsize unit = (gsize) 1 << 2 * pick (random, 0, 2);

  shape.n_samples = unit *
      pick (random, 1,
          16 +
              40000 / (shape.n_antennas + 3) / (shape.n_antennas / 16 + 1) /
                  unit);
  *slab_size = unit *
      pick (random, shape.n_samples / unit / 4 + 1, shape.n_samples / unit + 1);
  return test_voltages_new (shape, g_rand_int (random));
}

static void
check_random_shapes (guint32 seed, gint n_shapes)
{
  g_autoptr (GRand) random = g_rand_new_with_seed (seed);

  for (gint k = 0; k < n_shapes; k++) {
    gsize slab_size;
    g_autoptr (TestVoltages) voltages = random_voltages (random,
        integer_formats[k % G_N_ELEMENTS (integer_formats)], &slab_size);

    check_whole (voltages, slab_size, "",
        (TestExpectation){ .conjugate_first = g_rand_boolean (random) });
  }
}

GST_START_TEST (integer_input_is_exact_on_random_shapes)
{
  check_random_shapes (1, 150);
}
GST_END_TEST

GST_START_TEST (kernels_for_older_processors_are_exact)
{
  g_setenv ("XCORR_CUDA_PORTABLE", "1", TRUE);
  g_setenv ("XCORR_CPU_LEVEL", "avx2", TRUE);
  check_random_shapes (2, 40);
  g_setenv ("XCORR_CPU_LEVEL", "baseline", TRUE);
  check_random_shapes (3, 20);
  g_unsetenv ("XCORR_CUDA_PORTABLE");
  g_unsetenv ("XCORR_CPU_LEVEL");
}
GST_END_TEST

GST_START_TEST (every_size_at_a_tile_edge_is_exact)
{
  static const gsize duos[] = { 1, 2, 3, 4, 5, 8, 9, 16, 17, 28, 32, 33, 49, 64,
    65, 97, 129 };

  for (gsize k = 0; k < G_N_ELEMENTS (duos); k++)
    for (gsize n_pols = 1; n_pols <= 2; n_pols++) {
      const NaiveVoltages shape = { .format = integer_formats[__i__],
        .n_antennas = n_pols == 2 ? duos[k] : 2 * duos[k] - k % 2,
        .n_channels = 2,
        .n_samples = 16 * (2 + 1200 / duos[k] / (1 + duos[k] / 32)),
        .n_pols = n_pols };
      g_autoptr (TestVoltages) voltages =
          test_voltages_new (shape, (guint32) k);

      check_whole (voltages, shape.n_samples, "", exact);
    }
}
GST_END_TEST

GST_START_TEST (the_largest_array_is_exact)
{
  g_autoptr (TestVoltages) voltages =
      test_voltages_new ((NaiveVoltages){ .format = __i__ == 0 ? "ci8" : "ci16",
                             .n_antennas = 1024,
                             .n_channels = 1,
                             .n_samples = 7,
                             .n_pols = 2 },
          4);

  check_whole (voltages, 4, "", exact);
}
GST_END_TEST

GST_START_TEST (a_large_result_comes_in_slabs_of_channels)
{
  g_autoptr (TestVoltages) voltages =
      test_voltages_new ((NaiveVoltages){ .format = "ci8",
                             .n_antennas = 512,
                             .n_channels = 41,
                             .n_samples = 1,
                             .n_pols = 2 },
          5);
  g_autoptr (TestRun) run = test_correlate (voltages, 1, "");

  fail_unless_equals_int (run->buffers->len, 2);
  test_check_visibilities (
      run, &voltages->shape, &(TestIntegration){ 0, 1, 1 }, 1, exact);
}
GST_END_TEST

/* Long enough to overflow 32 bits several times over. */
GST_START_TEST (the_most_negative_samples_are_exact)
{
  static const gsize antennas[] = { 1, 9 };

  for (gsize k = 0; k < G_N_ELEMENTS (antennas); k++) {
    const NaiveVoltages shape = { .format = integer_formats[__i__],
      .n_antennas = antennas[k],
      .n_channels = 1,
      .n_samples = antennas[k] == 1 ? 1100000 : 140000,
      .n_pols = 2 };
    const gsize size = shape.n_antennas * shape.n_samples * shape.n_pols *
        naive_number_bytes (shape.format);
    const gboolean is_16_bits = strstr (shape.format, "16") != NULL;
    g_autoptr (TestVoltages) voltages = test_voltages_new (shape, 6);

    memset (
        voltages->data, g_str_equal (shape.format, "ci4") ? 0x88 : 0x80, size);
    for (gsize i = 0; is_16_bits && i < size; i += 2)
      voltages->data[i] = 0;
    check_whole (voltages, shape.n_samples, "", exact);
  }
}
GST_END_TEST

GST_START_TEST (integer_input_is_exact_in_every_mode)
{
  g_autoptr (TestVoltages) voltages =
      test_voltages_new ((NaiveVoltages){ .format = "ci16",
                             .n_antennas = 3,
                             .n_channels = 2,
                             .n_samples = 3000,
                             .n_pols = 2 },
          7);

  check_whole (voltages, 700, "calculation-mode=integer", exact);
  check_whole (voltages, 700, "calculation-mode=single_precision_fp", exact);
  check_whole (voltages, 700, "calculation-mode=double_precision_fp", exact);
}
GST_END_TEST

GST_START_TEST (float_input_has_the_precision_of_its_mode)
{
  g_autoptr (GRand) random = g_rand_new_with_seed (8);

  for (gint k = 0; k < 40; k++) {
    gsize slab_size;
    g_autoptr (TestVoltages) voltages =
        random_voltages (random, k % 4 == 0 ? "f32" : "cf32", &slab_size);

    check_whole (voltages, slab_size, "", (TestExpectation){ k % 2, 1e-15 });
    check_whole (voltages, slab_size, "calculation-mode=single-precision-fp",
        (TestExpectation){ k % 2, 2e-6 });
  }
}
GST_END_TEST

GST_START_TEST (float_bits_depend_on_no_cut_and_no_processor)
{
  static const gchar *const levels[] = { "baseline", "avx2", "avx512" };
  g_autoptr (GRand) random = g_rand_new_with_seed (9);

  for (gsize k = 0; k < 18; k++) {
    gsize slab_size;
    g_autoptr (TestVoltages) voltages =
        random_voltages (random, "cf32", &slab_size);
    g_autofree gchar *settings =
        g_strdup_printf ("integration-samples=1300 partial=emit "
                         "calculation-mode=%s-precision-fp",
            k % 2 == 0 ? "single" : "double");
    g_autofree gchar *on_cpu = g_strconcat (settings, " backend=cpu", NULL);

    g_setenv ("XCORR_CPU_LEVEL", levels[k % 3], TRUE);
    g_autoptr (TestRun) whole = test_correlate (voltages, G_MAXINT, on_cpu);
    g_unsetenv ("XCORR_CPU_LEVEL");
    g_autoptr (TestRun) cut =
        test_correlate (voltages, slab_size / 3 + 1, settings);
    g_autoptr (GBytes) wanted = test_run_plane (whole, "data");
    g_autoptr (GBytes) actual = test_run_plane (cut, "data");

    fail_unless (g_bytes_get_size (wanted) > 0);
    test_assert_same_bytes (actual, wanted);
  }
}
GST_END_TEST

GST_START_TEST (more_chunks_than_fit_at_once_are_all_summed)
{
  g_autoptr (TestVoltages) voltages =
      test_voltages_new ((NaiveVoltages){ .format = "ci16",
                             .n_antennas = 1,
                             .n_channels = 1,
                             .n_samples = 4500001,
                             .n_pols = 1 },
          10);

  check_whole (voltages, 2200001, "", exact);
}
GST_END_TEST

GST_START_TEST (a_nan_reaches_only_its_own_input)
{
  g_autoptr (TestVoltages) voltages =
      test_voltages_new ((NaiveVoltages){ .format = "cf32",
                             .n_antennas = 3,
                             .n_channels = 1,
                             .n_samples = 40,
                             .n_pols = 1 },
          11);

  ((gfloat *) voltages->data)[2 * (40 + 7)] = NAN;
  g_autoptr (TestRun) run = test_correlate (voltages, 40, "");
  g_autoptr (GBytes) data = test_run_plane (run, "data");
  const gfloat *values = g_bytes_get_data (data, NULL);
  const gboolean has_antenna_1[] = { FALSE, TRUE, FALSE, TRUE, TRUE, FALSE };

  for (gsize row = 0; row < G_N_ELEMENTS (has_antenna_1); row++)
    fail_unless_equals_int (isnan (values[2 * row]) != 0, has_antenna_1[row]);
}
GST_END_TEST

static void
add_cases (TCase *cases)
{
  const gint n_formats = G_N_ELEMENTS (integer_formats);

  tcase_add_test (cases, integer_input_is_exact_on_random_shapes);
  tcase_add_test (cases, kernels_for_older_processors_are_exact);
  tcase_add_loop_test (cases, every_size_at_a_tile_edge_is_exact, 0, n_formats);
  tcase_add_loop_test (cases, the_largest_array_is_exact, 0, 2);
  tcase_add_test (cases, a_large_result_comes_in_slabs_of_channels);
  tcase_add_loop_test (
      cases, the_most_negative_samples_are_exact, 0, n_formats);
  tcase_add_test (cases, integer_input_is_exact_in_every_mode);
  tcase_add_test (cases, float_input_has_the_precision_of_its_mode);
  tcase_add_test (cases, float_bits_depend_on_no_cut_and_no_processor);
  tcase_add_test (cases, more_chunks_than_fit_at_once_are_all_summed);
  tcase_add_test (cases, a_nan_reaches_only_its_own_input);
}

TEST_MAIN (add_cases)
