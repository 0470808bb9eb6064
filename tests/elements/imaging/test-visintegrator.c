/* visintegrator, against plain means in double and the sky's own phases. */
#include <complex.h>
#include <math.h>

#include "kernels/astrometry/astrometry.h"
#include "tests/support/arrays.h"
#include "tests/support/naive-sky.h"
#include "tests/support/suite.h"

#define OUT " ! fakesink name=out async=false"
#define SIM "skysimsrc content=visibility telescope=array.toml "
#define N_ROWS 28
#define N_CHANNELS 3
#define N_VALUES (4 * N_CHANNELS)
#define N_DUMPS 37 /* of 0.5 s */
#define FIRST_S 100.25

typedef struct {
  float complex data[N_VALUES];
  gfloat weights[N_VALUES];
  guint8 flags[N_VALUES];
  gint32 pair[2];
  gdouble time, duration, uvw[3];
} Row;

static Row dumps[N_DUMPS][N_ROWS];

static const struct {
  const gchar *name;
  gsize offset, size;
} members[] = {
#define MEMBER(name, member) \
  { \
    name, offsetof (Row, member), sizeof dumps[0][0].member \
  }
  MEMBER ("data", data), MEMBER ("weights", weights), MEMBER ("flags", flags),
  MEMBER ("antennas", pair), MEMBER ("time", time),
  MEMBER ("duration", duration), MEMBER ("uvw", uvw)
};

/* Of a run with N_CHANNELS channels. */
static Row *
rows_of (const TestRun *run, gsize *count)
{
  fail_if (run->error != NULL, "%s", run->error);
  *count = run->stream->info.axes[0].size * run->buffers->len;

  Row *rows = g_new0 (Row, *count);
  for (gsize i = 0; i < G_N_ELEMENTS (members); i++) {
    g_autoptr (GBytes) plane = test_run_plane (run, members[i].name);
    const gchar *bytes = g_bytes_get_data (plane, NULL);

    for (gsize row = 0; row < *count; row++)
      memcpy ((gchar *) &rows[row] + members[i].offset,
          bytes + row * members[i].size, members[i].size);
  }
  return rows;
}

static void
make_row (GRand *random, gint dump, gint index, Row *row)
{
  gint first = 0, second = index + 1;

  for (; second >= TEST_N_ANTENNAS; first++)
    second -= TEST_N_ANTENNAS - 2 - first;
  *row = (Row){
    .pair = { first, second }, .time = FIRST_S + 0.5 * dump, .duration = 0.5
  };
  test_naive_uvw (
      first, second, TEST_START_UNIX_S + row->time, 141, 40, row->uvw);
  for (gint i = 0; i < N_VALUES; i++) {
    const gint fate = g_rand_int_range (random, 0, 12);

    row->data[i] = fate < 2 ? NAN : (gfloat) g_rand_double (random);
    row->data[i] += I * (gfloat) g_rand_double (random);
    row->weights[i] = fate == 3 ? 0 : (gfloat) g_rand_double (random);
    row->flags[i] = fate == 1 || fate == 2 || (index + dump / 3) % 7 == 0;
  }
}

static void
swap_antennas (Row *row)
{
  const Row old = *row;

  row->pair[0] = old.pair[1];
  row->pair[1] = old.pair[0];
  for (gint i = 0; i < 3; i++)
    row->uvw[i] = -old.uvw[i];
  for (gint i = 0; i < N_VALUES; i++) {
    const gint from = i % 4 == 1 ? i + 1 : i % 4 == 2 ? i - 1 : i;

    row->data[i] = conjf (old.data[from]);
    row->weights[i] = old.weights[from];
    row->flags[i] = old.flags[from];
  }
}

/* After the first dump, some rows have their antennas the other way round. */
static GPtrArray *
shuffle_and_cut (GRand *random, gint dump, const gchar *caps)
{
  GBytes *planes[G_N_ELEMENTS (members)];
  Row rows[N_ROWS] = { 0 };

  for (gint i = 0; i < N_ROWS; i++) {
    const gint at = g_rand_int_range (random, 0, i + 1);

    rows[i] = rows[at];
    rows[at] = dumps[dump][i];
    if (dump > 0 && g_rand_boolean (random))
      swap_antennas (&rows[at]);
  }
  for (gsize i = 0; i < G_N_ELEMENTS (members); i++) {
    GByteArray *bytes = g_byte_array_new ();

    for (gint row = 0; row < N_ROWS; row++)
      g_byte_array_append (bytes, (guint8 *) &rows[row] + members[i].offset,
          (guint) members[i].size);
    planes[i] = g_byte_array_free_to_bytes (bytes);
  }

  GPtrArray *slabs = test_cut_array (caps, planes, N_CHANNELS, 2);
  for (gsize i = 0; i < G_N_ELEMENTS (members); i++)
    g_bytes_unref (planes[i]);
  return slabs;
}

static gboolean
is_missing (gint dump)
{
  return dump == 5 || (dump >= 12 && dump <= 17);
}

/* The first slab of dump 8 and the last of dump 20 never arrive. */
static gboolean
is_lost (gint dump, gint channel)
{
  return dump == (channel < 2 ? 8 : 20);
}

static void
make_dumps (void)
{
  g_autoptr (GRand) random = g_rand_new_with_seed (3);

  for (gint i = 0; i < N_DUMPS * N_ROWS; i++)
    make_row (random, i / N_ROWS, i % N_ROWS, &dumps[i / N_ROWS][i % N_ROWS]);
}

/* @is_file sends absolute weights, and timestamps that start at 7 s. */
static TestRun *
integrate_dumps (gboolean is_file)
{
  test_copy_example_array ();

  g_autoptr (GRand) random = g_rand_new_with_seed (4);
  g_autoptr (TestRun) model = test_launch (
      SIM "phase-centre=141,40 channels=3 dumps=1 autocorrelations=false" OUT);
  g_autoptr (GstElement) pipeline =
      test_parse ("identity name=in ! visintegrator field-radius-deg=14" OUT);
  g_autoptr (GPtrArray) script =
      g_ptr_array_new_with_free_func ((GDestroyNotify) gst_mini_object_unref);
  GstSegment segment;

  if (is_file)
    gst_xcorr_info_set_text (
        &model->stream->info, GST_XCORR_WEIGHTS_ARE, "absolute");

  g_autoptr (GstCaps) caps = gst_xcorr_info_to_caps (&model->stream->info);
  g_autofree gchar *text = gst_caps_to_string (caps);
  gst_segment_init (&segment, GST_FORMAT_TIME);
  g_ptr_array_add (script, gst_event_new_stream_start ("dumps"));
  g_ptr_array_add (script, gst_event_new_caps (caps));
  g_ptr_array_add (script, gst_event_new_segment (&segment));
  g_ptr_array_add (script, gst_xcorr_stream_tag_event (model->stream, NULL));
  for (gint dump = 0; dump < N_DUMPS; dump++) {
    g_autoptr (GPtrArray) slabs = shuffle_and_cut (random, dump, text);

    for (gint i = 0; i < 2 && !is_missing (dump); i++) {
      GstBuffer *slab = slabs->pdata[i];

      if (is_file) {
        GST_BUFFER_PTS (slab) = (14 + dump) * GST_SECOND / 2;
        GST_BUFFER_DURATION (slab) = GST_SECOND / 2;
      }
      if (is_lost (dump, 2 * i)) {
        GST_BUFFER_FLAG_SET (slab, GST_BUFFER_FLAG_GAP);
        gst_buffer_memset (slab, 0, 0, gst_buffer_get_size (slab));
      }
      g_ptr_array_add (script, gst_buffer_ref (slab));
    }
  }
  test_set_script (pipeline, script);
  return test_run_pipeline (pipeline, NULL);
}

static void
check_mean (
    const Row *row, gint index, gint first, gint count, gboolean is_file)
{
  double complex sums[N_VALUES] = { 0 };
  gdouble weights[N_VALUES] = { 0 }, time = 0, u = 0, n_used = 0;

  for (gint dump = first; dump < MIN (first + count, N_DUMPS); dump++) {
    const Row *from = &dumps[dump][index];
    gint is_used = 0;

    for (gint i = 0; i < N_VALUES; i++)
      if (!is_missing (dump) && !is_lost (dump, i / 4) && !from->flags[i] &&
          from->weights[i] > 0 && !isnan (crealf (from->data[i]))) {
        sums[i] += (gdouble) from->weights[i] * from->data[i];
        weights[i] += from->weights[i];
        is_used = 1;
      }
    n_used += is_used;
    time += is_used * from->time;
    u += is_used * from->uvw[0];
  }

  fail_unless (memcmp (row->pair, dumps[0][index].pair, sizeof row->pair) == 0);
  test_assert_near (row->duration, 0.5 * (n_used > 0 ? n_used : count), 0);
  test_assert_near (row->time,
      n_used > 0 ? time / n_used : FIRST_S + 0.5 * first + 0.25 * (count - 1),
      1e-9);
  if (n_used > 0)
    test_assert_near (row->uvw[0], u / n_used, 1e-9);
  for (gint i = 0; i < N_VALUES; i++) {
    const gboolean is_empty = weights[i] == 0;

    if (row->flags[i] != is_empty ||
        !(cabs (row->data[i] - (is_empty ? 0 : sums[i] / weights[i])) < 1e-6) ||
        !(fabs (row->weights[i] -
              weights[i] / (is_file || is_empty ? 1 : n_used)) < 1e-5))
      ck_abort_msg ("value %d of baseline %d from dump %d", i, index, first);
  }
}

GST_START_TEST (each_baseline_is_averaged_for_as_long_as_it_may_be)
{
  make_dumps ();

  g_autoptr (TestRun) run = integrate_dumps (__i__);
  gsize n_rows, at = 0;
  g_autofree Row *rows = rows_of (run, &n_rows);
  gint counts_seen = 0;

  for (gint i = 0; i < 3 * N_ROWS; i++) {
    const gdouble *uvw = dumps[0][i % N_ROWS].uvw;
    const gdouble radians_per_dump = G_PI * 7.292115e-5 * 14 * TEST_DEGREE *
        sqrt (xc_dot3 (uvw, uvw)) * 1.401e9 / TEST_LIGHT_M_PER_S;
    gint count = 16;

    while (count > 4 && pow (count * radians_per_dump, 2) / 24 > 0.01)
      count /= 2;
    counts_seen |= count;
    for (gint first = 0; first < 16; first += count) {
      fail_unless (at < n_rows);
      check_mean (
          &rows[at++], i % N_ROWS, i / N_ROWS * 16 + first, count, __i__);
    }
  }
  fail_unless (at == n_rows && counts_seen == 16 + 8 + 4);
  fail_unless_equals_string (run->warnings->str, "");
  test_assert_near (
      gst_xcorr_info_get_number (&run->stream->info, GST_XCORR_CADENCE_S, 0), 8,
      0);
  fail_unless_equals_uint64 (
      GST_BUFFER_PTS (run->buffers->pdata[2]), (16 + 7 * __i__) * GST_SECOND);
  fail_unless_equals_uint64 (
      GST_BUFFER_DURATION (run->buffers->pdata[2]), 2500 * GST_MSECOND);
}
GST_END_TEST

GST_START_TEST (rows_that_do_not_belong_are_reported)
{
  make_dumps ();
  dumps[1][0].pair[1] = 0;
  dumps[2][0].pair[1] = 2;
  dumps[3][0].time += 1;

  g_autoptr (TestRun) run = integrate_dumps (TRUE);
  test_assert_mentions (run->warnings->str, "did not have their baselines");
  test_assert_mentions (run->warnings->str, "in a later row");
  test_assert_mentions (run->warnings->str, "times lie outside");
}
GST_END_TEST

GST_START_TEST (a_baseline_that_the_first_dump_lacks_is_kept)
{
  make_dumps ();
  dumps[0][1] = (Row){ .time = FIRST_S };

  g_autoptr (TestRun) run = integrate_dumps (TRUE);
  gsize n_rows;
  g_autofree Row *rows = rows_of (run, &n_rows);

  fail_unless_equals_string (run->warnings->str, "");
  /* The array's first autocorrelation never comes. */
  fail_unless (rows[0].duration == 0 && rows[0].flags[0]);
  fail_unless (
      rows[2].pair[1] == 2 && rows[2].duration > 0 && !rows[2].flags[0]);
}
GST_END_TEST

GST_START_TEST (a_long_dump_does_not_split_its_cadence)
{
  make_dumps ();
  for (gint i = 0; i < N_ROWS; i++)
    dumps[26][i].duration = __i__ == 0 ? 4 : 7;

  g_autoptr (TestRun) run = integrate_dumps (FALSE);
  fail_unless_equals_int (run->buffers->len, 3);
}
GST_END_TEST

GST_START_TEST (dumps_out_of_order_are_refused)
{
  make_dumps ();
  for (gint i = 0; i < N_ROWS; i++)
    dumps[3][i].time -= 1;

  g_autoptr (TestRun) run = integrate_dumps (FALSE);
  test_assert_mentions (run->error, "the order of their times");
}
GST_END_TEST

#define ONE_SOURCE "point-sources=143,38,5 sefd-jy=0 channels=3 "
#define VOLTAGES \
  "skysimsrc telescope=array.toml format=cf32 samples=4000 " \
  "sample-period-s=0.002 " ONE_SOURCE
#define CORRELATOR " ! correlator integration-samples=25 "
#define TO_SOURCE " ! visintegrator phase-centre=143,38 "

static const gchar *const ways_to_a_source[] = {
  SIM ONE_SOURCE TO_SOURCE,
  SIM ONE_SOURCE "sign=1 phase-centre=142,39" TO_SOURCE,
  SIM ONE_SOURCE "phase-centre=142,39" TO_SOURCE "telescope=array.toml",
  VOLTAGES CORRELATOR TO_SOURCE,
  VOLTAGES "channel-width-hz=-1e7" CORRELATOR TO_SOURCE "telescope=array.toml",
};

/* Unphased, its fringes would turn many times within an average. */
GST_START_TEST (a_source_at_the_new_centre_keeps_its_flux)
{
  test_copy_example_array ();

  g_autoptr (TestRun) run = test_launch ("%s" OUT, ways_to_a_source[__i__]);
  gsize n_rows;
  g_autofree Row *rows = rows_of (run, &n_rows);

  for (const Row *row = rows; row < rows + n_rows; row++) {
    gdouble uvw[3];

    test_naive_uvw (row->pair[0], row->pair[1], TEST_START_UNIX_S + row->time,
        143, 38, uvw);
    for (gint i = 0; i < 3; i++) {
      test_assert_near (row->uvw[i], uvw[i], 500 * TEST_SKY_ERROR);
      test_assert_near (cabsf (row->data[4 * i]), 5, __i__ < 3 ? 1e-3 : 0.6);
      /* The rigid sky of simulated visibilities lacks aberration. */
      test_assert_near (cargf (row->data[4 * i]), 0, __i__ < 3 ? 0.06 : 2e-3);
      fail_if (row->pair[0] == row->pair[1] && cimagf (row->data[4 * i]) != 0);
    }
  }
}
GST_END_TEST

GST_START_TEST (unphased_data_goes_to_the_zenith_with_its_ionosphere)
{
  const gchar *line = SIM ONE_SOURCE "ionosphere-rms-arcsec=99 "
                                     "announce-ionosphere=true dumps=";
  test_copy_example_array ();

  g_autoptr (TestRun) run = test_launch ("%s16 ! visintegrator" OUT, line);
  g_autoptr (TestRun) phased =
      test_launch ("%s16 phase-centre=zenith ! visintegrator" OUT, line);
  g_autoptr (TestRun) dump = test_launch ("%s1" OUT, line);
  g_autoptr (GBytes) offsets = test_run_plane (dump, "ionosphere");
  gsize n_rows;
  g_autofree Row *rows = rows_of (run, &n_rows);
  g_autofree Row *expected = rows_of (phased, &n_rows);

  test_assert_plane (run, "ionosphere", offsets);
  for (gsize i = 0; i < n_rows; i++)
    test_assert_near (cabsf (rows[i].data[8] - expected[i].data[8]), 0, 1e-5);
}
GST_END_TEST

#define NO_ARRAY(frequency) \
  "arraytestsrc content=voltage format=ci8 shape=2x3x0x2 length=30 " \
  "slab-size=10 ! " TEST_CAPS ( \
      "frequency-hz=" frequency ",channel-width-hz=1.0e5,sample-period-s=1.0," \
      "epoch-s=1707724800") " ! correlator"

/* Dumps that are longer than a cadence stay as they are. */
GST_START_TEST (a_telescope_file_gives_the_uvw_that_a_stream_lacks)
{
  test_copy_example_array ();

  g_autoptr (TestRun) run =
      test_launch (NO_ARRAY ("1.0e9") TO_SOURCE "telescope=array.toml" OUT);
  gsize n_rows;
  g_autofree Row *rows = rows_of (run, &n_rows);
  gdouble uvw[3];

  fail_unless_equals_uint64 (n_rows, 9);
  test_naive_uvw (0, 1, TEST_START_UNIX_S + 25, 143, 38, uvw);
  for (gint i = 0; i < 3; i++)
    test_assert_near (rows[7].uvw[i], uvw[i], 30 * TEST_SKY_ERROR);
}
GST_END_TEST

GST_START_TEST (a_centre_under_the_horizon_draws_a_warning)
{
  /* From a latitude of 40.5 degrees, on the meridian. */
  g_autoptr (TestRun) under =
      test_launch ("skysimsrc content=visibility dumps=1 ! visintegrator "
                   "phase-centre=141,-52" OUT);
  g_autoptr (TestRun) over =
      test_launch ("skysimsrc content=visibility dumps=1 ! visintegrator "
                   "phase-centre=141,-47" OUT);

  test_assert_mentions (under->warnings->str, "under the horizon");
  fail_unless_equals_string (over->warnings->str, "");
}
GST_END_TEST

GST_START_TEST (bad_input_is_named)
{
  test_copy_example_array ();
  test_launch_fails ("set `telescope`", NO_ARRAY ("1.0e9") TO_SOURCE OUT);
  test_launch_fails ("channel 0 is at 0 Hz",
      NO_ARRAY ("0.0") TO_SOURCE "telescope=array.toml" OUT);
  test_launch_fails (
      "must be one dump", SIM "! visintegrator ! visintegrator" OUT);
}
GST_END_TEST

GST_START_TEST (autocorrelations_stay_real_through_any_element)
{
  static const gchar *const chains[] = {
    "format=cf32 samples=64 ! correlator",
    "format=cf32 samples=64 ! correlator ! visintegrator phase-centre=16,41",
    "content=visibility dumps=2",
    "content=visibility dumps=2 ! visintegrator phase-centre=16,41",
    "content=visibility dumps=2 ! calibrator sources=sky.txt gains=true",
    ("content=visibility dumps=2 ! calibrator sources=sky.txt gains=true "
     "restore=false"),
  };

  test_write_file (
      "sky.txt", "SOURCE a 1.05 40.5\nFREQ 1.5e8 25 1 2 3\nENDSOURCE\n", -1);
  for (gsize i = 0; i < G_N_ELEMENTS (chains); i++) {
    g_autoptr (TestRun) run = test_launch (
        "skysimsrc antennas=6 channels=2 phase-centre=15,40 gain-rms=0.3 "
        "sefd-jy=1 sources=sky.txt %s" OUT,
        chains[i]);
    g_autoptr (GBytes) values = test_run_plane (run, "data");
    g_autoptr (GBytes) pairs = test_run_plane (run, "antennas");
    const gfloat (*rows)[2][4][2] = g_bytes_get_data (values, NULL);
    const gint32 (*antennas)[2] = g_bytes_get_data (pairs, NULL);
    guint n_seen = 0;

    fail_unless_equals_uint64 (g_bytes_get_size (values) / sizeof *rows,
        g_bytes_get_size (pairs) / sizeof *antennas);
    for (gsize row = 0; row < g_bytes_get_size (pairs) / sizeof *antennas;
         row++)
      for (gsize channel = 0;
           channel < 2 && antennas[row][0] == antennas[row][1]; channel++) {
        n_seen += rows[row][channel][0][0] != 0;
        fail_unless (
            rows[row][channel][0][1] == 0 && rows[row][channel][3][1] == 0,
            "%s", chains[i]);
      }
    fail_unless (n_seen > 0, "%s", chains[i]);
  }
}
GST_END_TEST

static void
add_cases (TCase *cases)
{
  tcase_add_loop_test (
      cases, each_baseline_is_averaged_for_as_long_as_it_may_be, 0, 2);
  tcase_add_test (cases, rows_that_do_not_belong_are_reported);
  tcase_add_test (cases, a_baseline_that_the_first_dump_lacks_is_kept);
  tcase_add_loop_test (cases, a_long_dump_does_not_split_its_cadence, 0, 2);
  tcase_add_test (cases, dumps_out_of_order_are_refused);
  TEST_ADD_FOR_EACH (
      cases, a_source_at_the_new_centre_keeps_its_flux, ways_to_a_source);
  tcase_add_test (cases, unphased_data_goes_to_the_zenith_with_its_ionosphere);
  tcase_add_test (cases, a_telescope_file_gives_the_uvw_that_a_stream_lacks);
  tcase_add_test (cases, a_centre_under_the_horizon_draws_a_warning);
  tcase_add_test (cases, bad_input_is_named);
  tcase_add_test (cases, autocorrelations_stay_real_through_any_element);
}

TEST_MAIN (add_cases)
