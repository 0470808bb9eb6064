/* uvh5sink writes any rows, with the right geometry and pyuvdata's sign. */
#include <complex.h>
#include <gst/app/gstappsrc.h>
#include <math.h>

#include "plugin/content/visibility.h"
#include "tests/support/hdf5-reading.h"
#include "tests/support/launch.h"
#include "tests/support/naive-sky.h"
#include "tests/support/suite.h"

#define OUT "out.uvh5"
#define SINK "uvh5sink location=" OUT " telescope=array.toml "
#define EPOCH_S 1600000000
#define EPOCH_FRACTION_S 0.25
#define FREQUENCY_HZ 3e7
#define WIDTH_HZ 1e3
#define N_PRODUCTS 4

/* Random rows, each a random pair of antennas at one of five times. */
typedef struct {
  gchar *caps;
  gint sign;
  GstXcorrVisibilities all;
} Rows;

static Rows *
rows_new (GRand *random, gsize n_rows, gsize n_channels, gint sign)
{
  const gsize count = n_rows * n_channels * N_PRODUCTS;
  Rows *rows = g_new (Rows, 1);
  GstXcorrVisibilities *all = &rows->all;

  *all = (GstXcorrVisibilities){ n_rows, n_channels, N_PRODUCTS,
    g_new (gfloat, 2 * count), g_new (gfloat, count), g_new (guint8, count),
    g_new (gint32, 2 * n_rows), g_new (gdouble, n_rows),
    g_new (gdouble, n_rows), NULL };
  for (gsize i = 0; i < 2 * count; i++)
    all->data[i] = (gfloat) g_rand_double_range (random, -1, 1);
  for (gsize i = 0; i < count; i++) {
    all->weights[i] = (gfloat) g_rand_double (random);
    all->flags[i] = (guint8) g_rand_int_range (random, 0, 3);
  }
  for (gsize i = 0; i < 2 * n_rows; i++)
    all->antennas[i] = g_rand_int_range (random, 0, TEST_N_ANTENNAS);
  for (gsize i = 0; i < n_rows; i++) {
    all->time[i] = 900 * g_rand_int_range (random, 0, 5);
    all->duration[i] = g_rand_double_range (random, 1, 2);
  }

  GstXcorrInfo info;
  fail_unless (gst_xcorr_visibility_info_init (
      &info, n_rows, n_channels, "XX:XY:YX:YY", sign, FALSE, NULL));
  gst_xcorr_info_set_number (&info, GST_XCORR_FREQUENCY_HZ, FREQUENCY_HZ);
  gst_xcorr_info_set_number (&info, GST_XCORR_CHANNEL_WIDTH_HZ, WIDTH_HZ);
  gst_xcorr_info_set_number (&info, GST_XCORR_SAMPLE_PERIOD_S, 1 / WIDTH_HZ);
  gst_xcorr_info_set_integer (&info, GST_XCORR_EPOCH_S, EPOCH_S);
  gst_xcorr_info_set_number (
      &info, GST_XCORR_EPOCH_FRACTION_S, EPOCH_FRACTION_S);

  g_autoptr (GstCaps) caps = gst_xcorr_info_to_caps (&info);
  rows->caps = gst_caps_to_string (caps);
  rows->sign = sign;
  return rows;
}

static void
rows_free (Rows *rows)
{
  g_free (rows->all.data);
  g_free (rows->all.weights);
  g_free (rows->all.flags);
  g_free (rows->all.antennas);
  g_free (rows->all.time);
  g_free (rows->all.duration);
  g_free (rows->caps);
  g_free (rows);
}

G_DEFINE_AUTOPTR_CLEANUP_FUNC (Rows, rows_free)

static GPtrArray *
cut (const Rows *rows, gsize slab_size)
{
  const GstXcorrVisibilities *all = &rows->all;
  const gsize count = all->n_rows * all->n_channels * N_PRODUCTS;
  GBytes *planes[] = { g_bytes_new (all->data, 8 * count),
    g_bytes_new (all->weights, 4 * count), g_bytes_new (all->flags, count),
    g_bytes_new (all->antennas, 8 * all->n_rows),
    g_bytes_new (all->time, 8 * all->n_rows),
    g_bytes_new (all->duration, 8 * all->n_rows) };
  GPtrArray *buffers =
      test_cut_array (rows->caps, planes, all->n_channels, slab_size);

  for (gsize i = 0; i < G_N_ELEMENTS (planes); i++)
    g_bytes_unref (planes[i]);
  return buffers;
}

/* Feeds arrays whose caps may differ. */
static TestRun *
feed (
    Rows *const *arrays, gsize n_arrays, gsize slab_size, const gchar *settings)
{
  g_autoptr (GstElement) pipeline =
      test_parse ("appsrc name=rows format=time ! " SINK "%s", settings);
  g_autoptr (GstElement) source =
      gst_bin_get_by_name (GST_BIN (pipeline), "rows");

  test_copy_example_array ();
  gst_element_set_state (pipeline, GST_STATE_PAUSED);
  for (gsize i = 0; i < n_arrays; i++) {
    g_autoptr (GstCaps) caps = gst_caps_from_string (arrays[i]->caps);
    g_autoptr (GPtrArray) buffers = cut (arrays[i], slab_size);

    gst_app_src_set_caps (GST_APP_SRC (source), caps);
    for (guint k = 0; k < buffers->len; k++)
      gst_app_src_push_buffer (
          GST_APP_SRC (source), gst_buffer_ref (buffers->pdata[k]));
  }
  gst_app_src_end_of_stream (GST_APP_SRC (source));
  return test_run_pipeline (pipeline, NULL);
}

static void
write_file (
    Rows *const *arrays, gsize n_arrays, gsize slab_size, const gchar *settings)
{
  g_autoptr (TestRun) run = feed (arrays, n_arrays, slab_size, settings);

  fail_if (run->error != NULL, "%s", run->error);
}

static double complex
expected_value (const Rows *rows, gsize index)
{
  const GstXcorrVisibilities *all = &rows->all;
  const gint32 *pair = &all->antennas[index / N_PRODUCTS / all->n_channels * 2];
  const gboolean is_real = pair[0] == pair[1] && index % N_PRODUCTS % 3 == 0;

  return all->data[2 * index] +
      (is_real ? 0
               : I * (gdouble) rows->sign * (gdouble) all->data[2 * index + 1]);
}

/* Checks the rows from @first on, of the @n_rows in the file. */
static void
assert_values (const Rows *rows, gsize first, gsize n_rows)
{
  const GstXcorrVisibilities *all = &rows->all;
  const gsize width = all->n_channels * N_PRODUCTS;
  g_autofree gdouble *data =
      test_hdf5_numbers (OUT, "Data/visdata", n_rows * width);
  g_autofree gdouble *weights =
      test_hdf5_numbers (OUT, "Data/nsamples", n_rows * width);
  g_autofree gdouble *flags =
      test_hdf5_numbers (OUT, "Data/flags", n_rows * width);

  for (gsize i = 0, at = first * width; i < all->n_rows * width; i++, at++)
    if (data[2 * at] + I * data[2 * at + 1] != expected_value (rows, i) ||
        weights[at] != all->weights[i] || flags[at] != (all->flags[i] != 0))
      fail ("value %zu of the file is wrong", at);
}

static void
assert_rows (const Rows *rows, gsize first, gsize n_rows)
{
  const GstXcorrVisibilities *all = &rows->all;
  g_autofree gdouble *ones =
      test_hdf5_numbers (OUT, "Header/ant_1_array", n_rows);
  g_autofree gdouble *twos =
      test_hdf5_numbers (OUT, "Header/ant_2_array", n_rows);
  g_autofree gdouble *dates =
      test_hdf5_numbers (OUT, "Header/time_array", n_rows);
  g_autofree gdouble *durations =
      test_hdf5_numbers (OUT, "Header/integration_time", n_rows);
  g_autofree gdouble *uvw =
      test_hdf5_numbers (OUT, "Header/uvw_array", 3 * n_rows);

  for (gsize i = 0, at = first; i < all->n_rows; i++, at++) {
    const gint32 one = all->antennas[2 * i], two = all->antennas[2 * i + 1];

    fail_unless (ones[at] == one + 1 && twos[at] == two + 1);
    fail_unless (durations[at] == all->duration[i]);
    test_assert_near ((dates[at] - 2440587.5) * 86400,
        EPOCH_S + EPOCH_FRACTION_S + all->time[i], 5e-5);
    for (gsize k = 0; k < 3; k++)
      test_assert_near (
          uvw[3 * at + k], test_antennas[two][k] - test_antennas[one][k], 1e-9);
  }
  assert_values (rows, first, n_rows);
}

GST_START_TEST (any_rows_are_written_however_they_are_cut)
{
  g_autoptr (GRand) random = g_rand_new_with_seed (__i__);
  const gint n_channels = g_rand_int_range (random, 1, 40);
  Rows *arrays[3];
  gsize n_rows = 0;

  for (gsize i = 0; i < G_N_ELEMENTS (arrays); i++) {
    const gint sign = g_rand_boolean (random) ? 1 : -1;

    arrays[i] =
        rows_new (random, g_rand_int_range (random, 1, 700), n_channels, sign);
    n_rows += arrays[i]->all.n_rows;
  }
  write_file (arrays, G_N_ELEMENTS (arrays),
      g_rand_int_range (random, 1, 2 * n_channels), "");
  for (gsize i = 0, first = 0; i < G_N_ELEMENTS (arrays); i++) {
    assert_rows (arrays[i], first, n_rows);
    first += arrays[i]->all.n_rows;
    rows_free (arrays[i]);
  }
}
GST_END_TEST

static const gsize large_shapes[][2] = { { 1501, 100 }, { 2, 140001 } };

GST_START_TEST (an_array_may_outgrow_a_block_and_a_chunk)
{
  g_autoptr (GRand) random = g_rand_new_with_seed (1);
  const gsize *shape = large_shapes[__i__];
  g_autoptr (Rows) rows = rows_new (random, shape[0], shape[1], -1);

  write_file (&rows, 1, shape[1], "");
  assert_rows (rows, 0, shape[0]);
}
GST_END_TEST

GST_START_TEST (the_header_counts_what_is_distinct)
{
  static const gint32 pairs[] = { 5, 2, 2, 5, 5, 2, 7, 7, 5, 2 };
  static const gdouble times[] = { 9, 3, 5, 9, 3 };
  g_autoptr (GRand) random = g_rand_new_with_seed (1);
  g_autoptr (Rows) rows = rows_new (random, 5, 2, 1);

  memcpy (rows->all.antennas, pairs, sizeof pairs);
  memcpy (rows->all.time, times, sizeof times);
  write_file (&rows, 1, 2, "");
  fail_unless (test_hdf5_number (OUT, "Header/Nblts") == 5);
  fail_unless (test_hdf5_number (OUT, "Header/Nbls") == 3);
  fail_unless (test_hdf5_number (OUT, "Header/Ntimes") == 3);
  fail_unless (test_hdf5_number (OUT, "Header/Nants_data") == 3);
  fail_unless (test_hdf5_number (OUT, "Header/Nants_telescope") == 8);
}
GST_END_TEST

GST_START_TEST (a_phase_centre_turns_uvw_and_takes_out_w)
{
  const gsize n_rows = 200, n_channels = 7, width = n_channels * N_PRODUCTS;
  g_autoptr (GRand) random = g_rand_new_with_seed (2);
  g_autoptr (Rows) rows = rows_new (random, n_rows, n_channels, __i__ ? 1 : -1);

  write_file (&rows, 1, 3, "phase-centre=4:00:00,-12.5");

  g_autofree gdouble *uvw =
      test_hdf5_numbers (OUT, "Header/uvw_array", 3 * n_rows);
  g_autofree gdouble *data =
      test_hdf5_numbers (OUT, "Data/visdata", n_rows * width);
  for (gsize row = 0; row < n_rows; row++) {
    gdouble expected[3];

    test_naive_uvw (rows->all.antennas[2 * row],
        rows->all.antennas[2 * row + 1],
        EPOCH_S + EPOCH_FRACTION_S + rows->all.time[row], 60, -12.5, expected);
    for (gsize k = 0; k < 3; k++)
      test_assert_near (uvw[3 * row + k], expected[k], 500 * TEST_SKY_ERROR);
    for (gsize i = row * width; i < (row + 1) * width; i++) {
      const gsize channel = i % width / N_PRODUCTS;
      const gdouble turns = (FREQUENCY_HZ + WIDTH_HZ * (gdouble) channel) *
          uvw[3 * row + 2] / TEST_LIGHT_M_PER_S;
      const double complex value =
          expected_value (rows, i) * cexp (-2 * G_PI * I * turns);

      test_assert_near (
          cabs (data[2 * i] + I * data[2 * i + 1] - value), 0, 1e-6);
    }
  }
}
GST_END_TEST

GST_START_TEST (lost_channels_are_flagged)
{
  g_autoptr (GRand) random = g_rand_new_with_seed (3);
  g_autoptr (Rows) rows = rows_new (random, 9, 3, 1);
  g_autoptr (GPtrArray) buffers = cut (rows, 1);

  /* The first has lost even its antennas and times. */
  gst_buffer_memset (buffers->pdata[0], 0, 0, G_MAXSIZE);
  GST_BUFFER_FLAG_SET (buffers->pdata[0], GST_BUFFER_FLAG_GAP);
  GST_BUFFER_FLAG_SET (buffers->pdata[2], GST_BUFFER_FLAG_GAP);
  test_copy_example_array ();

  g_autoptr (TestRun) run = test_feed (rows->caps, buffers, SINK);
  fail_if (run->error != NULL, "%s", run->error);
  for (gsize i = 0; i < 9 * 3 * N_PRODUCTS; i++)
    if (i / N_PRODUCTS % 3 != 1) {
      rows->all.data[2 * i] = rows->all.data[2 * i + 1] = 0;
      rows->all.weights[i] = 0;
      rows->all.flags[i] = 1;
    }
  assert_rows (rows, 0, 9);
}
GST_END_TEST

static void
assert_refused (Rows *const *arrays, gsize n_arrays, const gchar *cause)
{
  g_autoptr (TestRun) run = feed (arrays, n_arrays, 100, "");
  g_autofree gchar *files = test_list_files ();

  test_assert_mentions (run->error, cause);
  fail_unless_equals_string (
      files, n_arrays > 1 ? "array.toml out.unfinished.uvh5" : "array.toml");
}

GST_START_TEST (an_impossible_row_is_an_error)
{
  g_autoptr (GRand) random = g_rand_new_with_seed (4);
  g_autoptr (Rows) rows = rows_new (random, 9, 3, 1);

  /* Each mistake hides the later rows. */
  rows->all.duration[8] = 0;
  assert_refused (&rows, 1, "row 8 lasts 0 s");
  rows->all.time[7] = NAN;
  assert_refused (&rows, 1, "the time is nan");
  rows->all.antennas[2 * 6 + 1] = 8;
  assert_refused (&rows, 1, "index 8, but the telescope has only 8");
  rows->all.antennas[2 * 5] = -1;
  assert_refused (&rows, 1, "index -1");
}
GST_END_TEST

GST_START_TEST (another_band_is_an_error)
{
  g_autoptr (GRand) random = g_rand_new_with_seed (5);
  g_autoptr (Rows) first = rows_new (random, 9, 3, 1);
  g_autoptr (Rows) second = rows_new (random, 9, 4, 1);

  assert_refused ((Rows *[]){ first, second }, 2, "in 4 channels");
}
GST_END_TEST

static void
add_cases (TCase *cases)
{
  tcase_add_loop_test (cases, any_rows_are_written_however_they_are_cut, 0, 8);
  TEST_ADD_FOR_EACH (
      cases, an_array_may_outgrow_a_block_and_a_chunk, large_shapes);
  tcase_add_test (cases, the_header_counts_what_is_distinct);
  tcase_add_loop_test (cases, a_phase_centre_turns_uvw_and_takes_out_w, 0, 2);
  tcase_add_test (cases, lost_channels_are_flagged);
  tcase_add_test (cases, an_impossible_row_is_an_error);
  tcase_add_test (cases, another_band_is_an_error);
}

TEST_MAIN (add_cases)
