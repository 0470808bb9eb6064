/* vissrc, on files whose every value says where it belongs. */
#include <fitsio.h>
#include <math.h>
#include <unistd.h>

#include "plugin/content/beam.h"
#include "plugin/content/channels.h"
#include "plugin/content/observation.h"
#include "plugin/content/visibility.h"
#include "tests/support/arrays.h"
#include "tests/support/hdf5-reading.h"
#include "tests/support/naive-sky.h"
#include "tests/support/suite.h"
#include "tests/support/vis-files.h"

#define IN "in.vis"
#define META "in.metafits"
#define READ(settings) "vissrc location=" IN " " settings " ! fakesink name=out"
#define CATALOG "Header/phase_center_catalog/"

enum {
  UVH5,
  UVH5_OLD_DOUBLES,
  UVH5_INTEGERS,
  UVFITS,
  UVFITS_OF_AIPS,
  N_KINDS
};
enum {
  BY_TIME,
  BY_BASELINE,
  SHUFFLED_WITH_GAPS,
  N_ORDERS
};

/* Bit masks of what is selected. */
typedef struct {
  const gchar *settings;
  guint times, channels, antennas;
} Selection;

static const Selection selections[] = {
  { "", 0x1f, 0x3f, 0xf },
  { "select-times=1,3: select-channels=:1,2:5 select-antennas=A,256,D "
    "slab-size=3",
      0x1a, 0x1d, 0xd },
  { "select-times=:2 select-channels=3: exclude-antennas=1 slab-size=1", 0x3,
      0x38, 0xe },
};

static TestVisRows
write_file (gint kind, gint order)
{
  g_autoptr (GRand) random = g_rand_new_with_seed (kind);
  TestVisRows all = { .n_rows = G_N_ELEMENTS (all.rows) };

  for (gint i = 0; i < (gint) all.n_rows; i++) {
    const gint pair = order == BY_TIME ? i % 16 : i / TEST_VIS_TIMES;
    const gint place =
        order == SHUFFLED_WITH_GAPS ? g_rand_int_range (random, 0, i + 1) : i;

    all.rows[i] = all.rows[place];
    all.rows[place] =
        (TestVisRow){ order == BY_TIME ? i / 16 : i % TEST_VIS_TIMES,
          { pair / 4, pair % 4 } };
  }
  all.n_rows -= order == SHUFFLED_WITH_GAPS ? 17 : 0;
  if (kind >= UVFITS)
    test_write_uvfits (IN, &all, kind == UVFITS_OF_AIPS);
  else
    test_write_uvh5 (IN, &all, kind == UVH5_OLD_DOUBLES,
        (hid_t[]){ H5T_IEEE_F32LE, H5T_IEEE_F64BE, H5T_STD_I32LE }[kind]);
  return all;
}

static gpointer
plane_of (const TestRun *run, const gchar *name)
{
  return g_bytes_unref_to_data (test_run_plane (run, name), &(gsize){ 0 });
}

static gsize
size_of (const TestRun *run, const gchar *axis)
{
  const GstXcorrInfo *info = &run->stream->info;

  return info->axes[gst_xcorr_info_find_axis (info, axis)].size;
}

/* @row is NULL for padding. */
static void
assert_row (const GstXcorrVisibilities *got, gsize index, const TestVisRow *row,
    guint channels)
{
  const TestVisRow expected = row != NULL ? *row : (TestVisRow){ 0 };
  const gint scale = row != NULL;
  const gboolean is_auto = expected.antennas[0] == expected.antennas[1];
  gsize at = index * got->n_channels * TEST_VIS_PRODUCTS;
  gboolean is_same = got->duration[index] == scale * (expected.time + 1) &&
      memcmp (&got->antennas[2 * index], expected.antennas, 8) == 0;

  for (gint i = 0; i < 3; i++)
    is_same &= fabs (got->uvw[3 * index + i] -
                   scale * (i + 1) * test_vis_value (expected, 0, 0)) < 0.02;
  for (gsize i = 0; i < (gsize) TEST_VIS_CHANNELS * TEST_VIS_PRODUCTS; i++) {
    const gint value = scale * test_vis_value (expected, i / 2, i % 2);

    if ((channels >> i / 2 & 1) == 0)
      continue;
    is_same &= got->data[2 * at] == (gfloat) value &&
        got->data[2 * at + 1] == (gfloat) (is_auto ? 0 : -value) &&
        got->weights[at] == (gfloat) (value + scale) &&
        got->flags[at] == (value % 7 == 0);
    at++;
  }
  fail_unless (is_same, "row %zu of the stream is wrong", index);
}

static void
assert_rows (const TestRun *run, const TestVisRows *all, Selection wanted)
{
  const GstXcorrInfo *info = &run->stream->info;
  const gdouble epoch =
      (gdouble) (gst_xcorr_info_get_integer (info, "epoch-s", 0) -
          TEST_VIS_UNIX_S) +
      gst_xcorr_info_get_number (info, "epoch-fraction-s", 0);
  const GstXcorrVisibilities got = { size_of (run, "row"),
    size_of (run, "chan"), size_of (run, "pol"), plane_of (run, "data"),
    plane_of (run, "weights"), plane_of (run, "flags"),
    plane_of (run, "antennas"), plane_of (run, "time"),
    plane_of (run, "duration"), plane_of (run, "uvw") };
  const gsize n_arrays = __builtin_popcount (wanted.times);
  gsize array = 0, most = 0;

  fail_unless_equals_int (got.n_channels, __builtin_popcount (wanted.channels));
  for (gint time = 0; time < TEST_VIS_TIMES; time++) {
    const gsize first = array * got.n_rows;
    gsize count = 0;

    if ((wanted.times >> time & 1) == 0)
      continue;
    for (const TestVisRow *row = all->rows; row < all->rows + all->n_rows;
         row++)
      if (row->time == time && (wanted.antennas >> row->antennas[0] & 1) &&
          (wanted.antennas >> row->antennas[1] & 1))
        assert_row (&got, first + count++, row, wanted.channels);
    most = MAX (most, count);
    while (count < got.n_rows)
      assert_row (&got, first + count++, NULL, wanted.channels);

    GstBuffer *buffer =
        run->buffers->pdata[array++ * run->buffers->len / n_arrays];
    test_assert_near (epoch + got.time[first], time * TEST_VIS_STEP_S, 1e-8);
    fail_unless (
        GST_BUFFER_DURATION (buffer) == (GstClockTime) (time + 1) * GST_SECOND);
    test_assert_near (1e-9 * (gdouble) GST_BUFFER_PTS (buffer),
        got.time[first] - (time + 1) / 2.0, 1e-8);
  }
  fail_unless_equals_int (got.n_rows, most);
  fail_unless (GST_BUFFER_PTS (run->buffers->pdata[0]) == 0);

  const gpointer planes[] = { got.data, got.weights, got.flags, got.antennas,
    got.time, got.duration, got.uvw };
  for (gsize i = 0; i < G_N_ELEMENTS (planes); i++)
    g_free (planes[i]);
}

static void
assert_description (const GstXcorrStream *stream, gint kind, guint mask)
{
  g_autoptr (GstXcorrObservation) seen =
      gst_xcorr_observation_from_stream (stream, NULL);
  const GstXcorrAntenna *third =
      &g_array_index (seen->antennas, GstXcorrAntenna, 2);
  const GstXcorrAntenna *first = third - 2;
  const GstXcorrInfo *info = &stream->info;
  g_auto (GstXcorrChannels) channels = { 0 };

  fail_unless (gst_xcorr_stream_get_channels (stream, &channels, NULL));
  for (gsize i = 0, at = 0; i < TEST_VIS_CHANNELS; i++)
    if (mask >> i & 1)
      fail_unless (channels.widths[at] == 1e6 &&
          channels.frequencies[at++] == test_vis_frequencies[i]);
  fail_unless_equals_int (
      gst_xcorr_info_get_integer (info, "sign", 0), kind < UVFITS ? 1 : -1);
  fail_unless_equals_string (gst_xcorr_info_get_text (info, "products", ""),
      kind < UVFITS ? "XX:YY" : "RR:LL");
  fail_unless_equals_string (gst_xcorr_info_get_text (info, "weights-are", ""),
      kind < UVFITS ? "" : "absolute");
  fail_unless_equals_string (gst_xcorr_visibility_get_units (stream), "Jy");

  fail_unless (seen->has_phase_centre && third->number == 256);
  fail_unless_equals_string (third->name, "C");
  test_assert_near (seen->phase_centre_ra, 0.5, 1e-14);
  test_assert_near (seen->phase_centre_dec, -0.25, 1e-14);
  test_assert_near (seen->longitude, G_PI / 2, 1e-14);
  test_assert_near (seen->altitude_m, 0, 1e-6);
  test_assert_near (first->position[0], 10, 1e-6);
  test_assert_near (third->position[1], 5, 1e-6);
  test_assert_near (third->position[2], 20, 1e-6);
}

GST_START_TEST (every_layout_order_and_selection_is_read)
{
  const TestVisRows all = write_file (__i__ % N_KINDS, __i__ / N_KINDS);

  for (gsize i = 0; i < G_N_ELEMENTS (selections); i++) {
    g_autoptr (TestRun) run = test_launch (READ ("%s"), selections[i].settings);

    fail_unless_equals_string (run->warnings->str, "");
    assert_rows (run, &all, selections[i]);
    assert_description (run->stream, __i__ % N_KINDS, selections[i].channels);
  }
}
GST_END_TEST

GST_START_TEST (uvh5sink_drops_the_padding_and_keeps_the_rest)
{
  const TestVisRows all = write_file (UVH5, SHUFFLED_WITH_GAPS);

  test_uvh5_set_text (IN, "Header/x_orientation", "east");
  test_uvh5_set_text (IN, "Header/extra_keywords/WEIGHTS", "absolute");
  test_run_free (test_launch (
      "vissrc location=" IN " slab-size=4 ! uvh5sink location=copy.uvh5"));
  fail_unless (test_hdf5_number ("copy.uvh5", "Header/Nblts") == all.n_rows);
  test_hdf5_assert_text ("copy.uvh5", "Header/x_orientation", "east");
  test_hdf5_assert_text (
      "copy.uvh5", "Header/extra_keywords/WEIGHTS", "absolute");
  fail_if (rename ("copy.uvh5", IN));

  g_autoptr (TestRun) run = test_launch (READ (""));
  g_auto (GstXcorrChannels) channels = { 0 };
  assert_rows (run, &all, selections[0]);
  fail_unless (gst_xcorr_stream_get_channels (run->stream, &channels, NULL));
  for (gsize i = 0; i < TEST_VIS_CHANNELS; i++)
    fail_unless (channels.frequencies[i] == test_vis_frequencies[i]);
  fail_unless_equals_string (
      gst_xcorr_visibility_get_units (run->stream), "Jy");
}
GST_END_TEST

static void
fill_dataset (const gchar *name, const gchar *shape, gdouble value)
{
  gdouble values[80 * 12];

  for (gsize i = 0; i < G_N_ELEMENTS (values); i++)
    values[i] = value;
  test_uvh5_set (IN, name, shape, values);
}

GST_START_TEST (useless_data_is_reported_and_can_be_used_anyway)
{
  write_file (UVH5, BY_TIME);
  fill_dataset ("Data/flags", "80x6x2", 1);
  fill_dataset ("Data/nsamples", "80x6x2", 0);

  g_autoptr (TestRun) flagged = test_launch (READ (""));
  g_autoptr (TestRun) unweighted = test_launch (READ ("ignore-flags=true"));
  g_autoptr (TestRun) forced =
      test_launch (READ ("ignore-flags=true equal-weights=true"));
  g_autofree guint8 *flags = plane_of (forced, "flags");
  g_autofree gfloat *weights = plane_of (forced, "weights");
  test_assert_mentions (flagged->warnings->str, "wholly flagged");
  test_assert_mentions (unweighted->warnings->str, "equal-weights=true");
  fail_unless_equals_string (forced->warnings->str, "");
  for (gint i = 0; i < 80 * 12; i++)
    fail_unless (flags[i] == 0 && weights[i] == 1);
}
GST_END_TEST

GST_START_TEST (one_duration_or_none_serves_every_row)
{
  write_file (UVH5_OLD_DOUBLES, BY_TIME);
  fill_dataset ("Header/integration_time", "", 3 * __i__);

  g_autoptr (TestRun) run = test_launch (READ (""));
  g_autofree gdouble *durations = plane_of (run, "duration");
  fail_unless (durations[79] == (__i__ == 0 ? TEST_VIS_STEP_S : 3));
  test_assert_mentions (run->warnings->str, __i__ == 0 ? "last 21.09 s" : "");
}
GST_END_TEST

GST_START_TEST (one_of_several_sources_is_chosen)
{
  const TestVisRows all = write_file (UVH5, BY_BASELINE);
  gdouble ids[80];

  for (gsize i = 0; i < all.n_rows; i++)
    ids[i] = all.rows[i].time % 2 * 5;
  test_uvh5_set (IN, "Header/phase_center_id_array", "80", ids);
  test_uvh5_set_text (IN, CATALOG "odd",
      "{\"cat_id\": 5, \"cat_type\": \"sidereal\", \"cat_lon\": 1.5, "
      "\"cat_lat\": 2e-1, \"cat_frame\": \"icrs\", \"cat_epoch\": null}");
  test_launch_fails ("odd (5)", READ (""));

  g_autoptr (TestRun) odd = test_launch (READ ("source=odd"));
  g_autoptr (TestRun) even = test_launch (READ ("source=0 select-times=1:"));
  g_autoptr (GstXcorrObservation) seen =
      gst_xcorr_observation_from_stream (odd->stream, NULL);
  assert_rows (odd, &all, (Selection){ "", 0xa, 0x3f, 0xf });
  assert_rows (even, &all, (Selection){ "", 0x14, 0x3f, 0xf });
  fail_unless (seen->phase_centre_ra == 1.5 && seen->phase_centre_dec == 0.2);
}
GST_END_TEST

/* A shape of NULL removes the dataset, unless there is a text for it. */
static const struct {
  const gchar *cause, *name, *shape;
  gdouble value;
  const gchar *text;
} bad_datasets[] = {
  { "has no /Data/visdata", "Data/visdata", NULL, 0, NULL },
  { "has no /Header/latitude", "Header/latitude", NULL, 0, NULL },
  { "must be complex", "Data/visdata", "80x6x2", 1, NULL },
  { "shape of /Data/flags", "Data/flags", "80x5x2", 0, NULL },
  { "shape of /Header/uvw_array", "Header/uvw_array", "80", 0, NULL },
  { "shape of /Header/time_array", "Header/time_array", "79", 0, NULL },
  { "has 7 values", "Header/freq_array", "7", 1, NULL },
  { "is at -1 Hz", "Header/freq_array", "6", -1, NULL },
  { "polarisation code 9", "Header/polarization_array", "2", 9, NULL },
  { "antenna number 3,", "Header/ant_2_array", "80", 3, NULL },
  { "Julian date nan", "Header/time_array", "80", NAN, NULL },
  { "latitude is 100", "Header/latitude", "", 100, NULL },
  { "must hold short texts", "Header/antenna_names", "4", 0, NULL },
  { "as HDF5", "Header/altitude", NULL, 0, "high" },
  { "of the type 'ephem'", CATALOG "0/cat_type", NULL, 0, "ephem" },
  { "in the fk4 frame", CATALOG "0/cat_frame", NULL, 0, "fk4" },
};

GST_START_TEST (a_malformed_uvh5_file_is_refused)
{
  const gchar *name = bad_datasets[__i__].name;

  write_file (UVH5, BY_TIME);
  if (bad_datasets[__i__].text != NULL)
    test_uvh5_set_text (IN, name, bad_datasets[__i__].text);
  else if (bad_datasets[__i__].shape != NULL)
    fill_dataset (name, bad_datasets[__i__].shape, bad_datasets[__i__].value);
  else
    test_uvh5_set (IN, name, "", NULL);
  test_launch_fails (bad_datasets[__i__].cause, READ (""));
  fail_unless_equals_int (test_hdf5_count_open (), 0);
}
GST_END_TEST

static const struct {
  const gchar *cause;
  gint hdu;
  const gchar *cards;
} bad_cards[] = {
  { "no parameter BASELINE", 1, "PTYPE7 = OTHER" },
  { "no axis DEC", 1, "CTYPE7 = OTHER" },
  { "axis 5 (BAND)", 1, "CTYPE5 = BAND" },
  { "frame of 1950", 1, "EPOCH = 1950" },
  { "subarray 2", 1, "PZERO7 = 0.01" },
  { "antenna number", 1, "PZERO7 = 1E30" },
  { "table AIPS FQ", 2, "EXTNAME = OTHER" },
  { "table AIPS AN", 3, "EXTNAME = OTHER" },
  { "column STABXYZ, with 3 numbers", 3, "TTYPE2 = OTHER" },
};

GST_START_TEST (a_malformed_uvfits_file_is_refused)
{
  write_file (UVFITS_OF_AIPS, BY_TIME);
  test_fits_set (IN, bad_cards[__i__].hdu, bad_cards[__i__].cards);
  test_launch_fails (bad_cards[__i__].cause, READ (""));
}
GST_END_TEST

GST_START_TEST (a_file_cut_anywhere_is_refused)
{
  write_file (__i__ == 0 ? UVH5 : UVFITS, BY_TIME);

  g_autoptr (GBytes) whole = test_read_file (IN);
  for (gssize size = (gssize) g_bytes_get_size (whole) - 1; size >= 0;
       size -= 2111) {
    fail_if (truncate (IN, size));
    test_launch_fails (IN, READ (""));
  }
}
GST_END_TEST

GST_START_TEST (other_files_and_bad_selections_are_refused)
{
  write_file (UVFITS, BY_TIME);
  test_launch_fails ("the file's 5 times", READ ("select-times=2:6"));
  test_launch_fails ("'3:3' is no index", READ ("select-channels=1,3:3"));
  test_launch_fails ("'' is no index", READ ("select-channels=1,"));
  test_launch_fails ("name or number '3'", READ ("select-antennas=A,3"));
  test_launch_fails ("no row", READ ("select-antennas=A exclude-antennas=1"));
  test_launch_fails ("source=M87 is not in", READ ("source=M87"));
  test_launch_fails ("no table TILEDATA", READ ("metafits=" IN));
  test_write_file (IN, "neither of the two", -1);
  test_launch_fails ("neither UVH5 nor UVFITS", READ (""));
  test_run_free (
      test_launch ("arraytestsrc shape=4x4 ! arraysink location=image.fits"));
  test_launch_fails ("not UVFITS", "vissrc location=image.fits ! fakesink");
}
GST_END_TEST

/* Dipole k has the delay k. Row r has dipole r dead, and tile B is missing. */
static void
write_metafits (const gchar *cards)
{
  fitsfile *fits = NULL;
  gdouble delays[6 * 16];
  gint status = 0;

  for (gint i = 0; i < 6 * 16; i++)
    delays[i] = i % 16 == i / 16 ? 32 : i % 16;
  fits_create_diskfile (&fits, META, &status);
  fits_create_tbl (fits, BINARY_TBL, 0, 3,
      (gchar *[]){ "TileName", "Pol", "Delays" },
      (gchar *[]){ "8A", "A", "16I" }, NULL, "TILEDATA", &status);
  fits_write_col_str (
      fits, 1, 1, 1, 6, (gchar *[]){ "D", "D", "A", "C", "A", "C" }, &status);
  fits_write_col_str (
      fits, 2, 1, 1, 6, (gchar *[]){ "Y", "X", "Y", "Y", "X", "X" }, &status);
  fits_write_col_dbl (fits, 3, 1, 1, G_N_ELEMENTS (delays), delays, &status);
  fits_close_file (fits, &status);
  test_fits_set (META, 1, cards);
}

GST_START_TEST (a_metafits_gives_the_pointing_and_dead_dipoles)
{
  static const gint dead[4][2] = { { 4, 2 }, { -1, -1 }, { 5, 3 }, { 1, 0 } };
  const gboolean is_bad = __i__ == 1;
  g_auto (GstXcorrBeam) beam = { 0 };

  write_file (UVH5, BY_TIME);
  write_metafits (is_bad
          ? "MJD = 59999;EXPOSURE = 112;"
            "DELAYS = '32,32,32,32,32,32,32,32,32,32,32,32,32,32,32,32'"
          : "MJD = 60000;EXPOSURE = 112;"
            "DELAYS = '1,2,3,4,5,6,7,8,9,10,11,12,13,14,15,16'");

  g_autoptr (TestRun) run = test_launch (READ ("metafits=" META));
  fail_unless (gst_xcorr_stream_get_beam (run->stream, &beam, NULL));
  fail_unless (beam.model.kind == XC_BEAM_MWA &&
      beam.model.feeds == XC_FEEDS_X_EAST && beam.n_tiles == 4);
  for (gint k = 0; k < 16; k++) {
    fail_unless_equals_int (beam.model.delays[k], is_bad ? k : k + 1);
    for (gint i = 0; i < 8; i++)
      fail_unless ((beam.tiles[i / 2].gains[i % 2][k] == 0) ==
          (dead[i / 2][i % 2] == k));
  }
  test_assert_mentions (run->warnings->str, "1 of the antennas, such as 'B'");
  fail_unless (
      (strstr (run->warnings->str, "another observation") != NULL) == is_bad);

  test_uvh5_set (IN, "Header/antenna_names", "", NULL);
  test_launch_fails ("no tile in", READ ("metafits=" META));
  test_fits_set (META, 1, "DELAYS = '1,2'");
  test_launch_fails ("needs 16 numbers", READ ("metafits=" META));
}
GST_END_TEST

static void
add_cases (TCase *cases)
{
  tcase_add_loop_test (
      cases, every_layout_order_and_selection_is_read, 0, N_KINDS * N_ORDERS);
  tcase_add_test (cases, uvh5sink_drops_the_padding_and_keeps_the_rest);
  tcase_add_test (cases, useless_data_is_reported_and_can_be_used_anyway);
  tcase_add_loop_test (cases, one_duration_or_none_serves_every_row, 0, 2);
  tcase_add_test (cases, one_of_several_sources_is_chosen);
  TEST_ADD_FOR_EACH (cases, a_malformed_uvh5_file_is_refused, bad_datasets);
  TEST_ADD_FOR_EACH (cases, a_malformed_uvfits_file_is_refused, bad_cards);
  tcase_add_loop_test (cases, a_file_cut_anywhere_is_refused, 0, 2);
  tcase_add_test (cases, other_files_and_bad_selections_are_refused);
  tcase_add_loop_test (
      cases, a_metafits_gives_the_pointing_and_dead_dipoles, 0, 2);
}

TEST_MAIN (add_cases)
