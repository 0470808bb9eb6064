/* regridder against the fine samples of naive-regrid.h. */
#include <math.h>

#include "kernels/runtime/format.h"
#include "plugin/content/observation.h"
#include "plugin/content/sky-image.h"
#include "plugin/content/sky-map.h"
#include "tests/support/launch.h"
#include "tests/support/naive-regrid.h"
#include "tests/support/naive-sky.h"
#include "tests/support/suite.h"

#define ZONE_EDGE 41.8103149

static const NaiveField fields[] = {
  { 2048, 12, 0.019, 24.75, -17.95, { 0.3, -0.5 }, FALSE, FALSE },
  { 64, 13, 0.7, 0.1, 3, { -0.7, 0.7 }, TRUE, FALSE },
  { 64, 12, 0.9, 359.5, ZONE_EDGE, { 0.2, 0.9 }, FALSE, FALSE },
  { 128, 11, 0.3, 90, -ZONE_EDGE, { 0, 0 }, TRUE, FALSE },
  { 256, 12, 0.2, 10, 90, { 0.5, 0 }, FALSE, FALSE },
  { 256, 12, 0.1, 200, -89.9, { 0, 0.4 }, TRUE, FALSE },
  { 1 << 20, 9, 5e-5, 0, -90, { 0, 0 }, FALSE, FALSE },
  { 1 << 29, 10, 1e-7, 187.7, 12.4, { 0.9, 0.1 }, FALSE, FALSE },
  /* HEALPix pixels that are much larger than the image's, and much smaller. */
  { 8, 32, 0.8, 180, 70, { 0.1, 0.1 }, FALSE, FALSE },
  { 1, 16, 0.01, 90, ZONE_EDGE, { 0, 0 }, TRUE, FALSE },
  { 512, 5, 0.6, 270, 60, { -0.6, 0.2 }, FALSE, FALSE },
  { 1024, 12, 0.04, 359.9, -50, { 0.3, 0.3 }, FALSE, TRUE },
  { 1024, 12, 0.04, 40, 89.95, { 0, 0 }, TRUE, TRUE },
};
static const NaiveField past_the_horizon = { 8, 32, 6, 50, -20, { 0.4, -0.3 },
  FALSE, FALSE };

typedef struct {
  TestRun *run;
  gsize n_pixels;
  gsize n_maps;
  gfloat *data;
  gfloat *weight;
  gint64 *number;
  gdouble *span;
} Maps;

static void
maps_clear (Maps *maps)
{
  test_run_free (maps->run);
  g_free (maps->data);
  g_free (maps->weight);
  g_free (maps->number);
  g_free (maps->span);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (Maps, maps_clear)

/* Values from 1 to 2, with holes. Offsets reach a pixel or two, and the last
 * source has none. */
static NaiveSnapshot *
make_images (const NaiveField *field, guint count)
{
  g_autoptr (GRand) random = g_rand_new_with_seed (5);
  NaiveSnapshot *images = g_new0 (NaiveSnapshot, count);
  const gdouble pixel = field->pixel * TEST_DEGREE;

  for (guint k = 0; k < count; k++) {
    NaiveSnapshot *image = &images[k];

    for (gsize i = 0; i < G_N_ELEMENTS (image->data); i++)
      image->data[i] =
          i % 37 == k ? NAN : (gfloat) g_rand_double_range (random, 1, 2);
    for (gsize i = 0; i < G_N_ELEMENTS (image->sensitivity); i++)
      image->sensitivity[i] =
          i % 41 == k ? 0 : (gfloat) g_rand_double_range (random, 0.5, 1);
    for (gint i = 0; i < N_PLANES; i++)
      image->weight[i] = g_rand_double_range (random, 1, 9);
    memcpy (image->slant, field->slant, sizeof image->slant);
    image->span[0] = 8 * k + 8;
    image->span[1] = 8 * k + 16;
    for (gint s = 0; s < N_SOURCES; s++) {
      gdouble *terms = image->ionosphere[s];

      terms[0] = field->ra * TEST_DEGREE + 0.002 * s;
      terms[1] = field->dec * TEST_DEGREE + (1 - 12 * s) * pixel;
      terms[2] = s == N_SOURCES - 1 ? NAN : (0.4 - 0.1 * s) * pixel;
      terms[3] = (0.1 * s - 0.3) * pixel;
    }
  }
  return images;
}

static GstXcorrStream *
describe (const NaiveField *field, const gchar *sensitivity_axes)
{
  g_autoptr (GstXcorrObservation) observation = gst_xcorr_observation_new ();
  GstXcorrStream *stream = gst_xcorr_stream_new ();
  GstXcorrInfo *info = &stream->info;

  fail_unless (gst_xcorr_sky_image_describe (
      stream, N_CHANNELS, "I:Q:U:V:XX", field->size, FALSE, NULL));
  fail_unless (gst_xcorr_info_add_plane (info, "sensitivity", XC_FORMAT_F32,
      sensitivity_axes, GST_XCORR_MERGE_JOIN, NULL));
  fail_unless (!field->has_ionosphere ||
      (gst_xcorr_info_add_axis (info, "source", N_SOURCES, NULL) &&
          gst_xcorr_info_add_axis (info, "term", 4, NULL) &&
          gst_xcorr_info_add_plane (info, "ionosphere", XC_FORMAT_F64,
              "source:term", GST_XCORR_MERGE_JOIN, NULL)));
  gst_xcorr_info_set_number (info, GST_XCORR_PIXEL_ARCSEC, field->pixel * 3600);
  gst_xcorr_info_set_number (info, GST_XCORR_FREQUENCY_HZ, 150e6);
  gst_xcorr_info_set_number (info, GST_XCORR_CHANNEL_WIDTH_HZ, 30e6);
  observation->has_phase_centre = TRUE;
  observation->phase_centre_ra = field->ra * TEST_DEGREE;
  observation->phase_centre_dec = field->dec * TEST_DEGREE;
  gst_xcorr_observation_to_stream (observation, stream);
  return stream;
}

static void
add_slabs (GPtrArray *script, const GstXcorrInfo *info,
    const NaiveSnapshot *image, guint slab_size)
{
  const gconstpointer sources[] = { image->data, image->weight, image->slant,
    image->span, image->sensitivity, image->ionosphere };
  g_autoptr (GstCaps) caps = gst_xcorr_info_to_caps (info);
  g_autofree gchar *text = gst_caps_to_string (caps);
  g_autoptr (GPtrArray) planes =
      g_ptr_array_new_with_free_func ((GDestroyNotify) g_bytes_unref);
  GstXcorrLayout layout;

  gst_xcorr_info_layout (info, N_CHANNELS, &layout);
  for (guint i = 0; i < MIN (info->n_planes, G_N_ELEMENTS (sources)); i++)
    g_ptr_array_add (planes, g_bytes_new (sources[i], layout.sizes[i]));
  g_ptr_array_extend_and_steal (script,
      test_cut_array (text, (GBytes **) planes->pdata, N_CHANNELS, slab_size));
}

static TestRun *
play (const GstXcorrStream *stream, const NaiveSnapshot *images, guint count,
    guint slab_size, const gchar *settings)
{
  g_autoptr (GstElement) pipeline = test_parse (
      "identity name=in ! regridder %s ! fakesink name=out async=false",
      settings);
  g_autoptr (GstCaps) caps = gst_xcorr_info_to_caps (&stream->info);
  g_autoptr (GPtrArray) script =
      g_ptr_array_new_with_free_func ((GDestroyNotify) gst_mini_object_unref);
  GstSegment segment;

  gst_segment_init (&segment, GST_FORMAT_TIME);
  g_ptr_array_add (script, gst_event_new_stream_start ("images"));
  g_ptr_array_add (script, gst_event_new_caps (caps));
  g_ptr_array_add (script, gst_event_new_segment (&segment));
  g_ptr_array_add (script, gst_xcorr_stream_tag_event (stream, NULL));
  for (guint k = 0; k < count; k++)
    add_slabs (script, &stream->info, &images[k], slab_size);
  test_set_script (pipeline, script);
  return test_run_pipeline (pipeline, NULL);
}

static Maps
maps_of (TestRun *run)
{
  Maps maps = { .run = run };
  gsize size;

  fail_if (run->error != NULL, "%s", run->error);
  fail_unless (gst_xcorr_sky_map_check (&run->stream->info, NULL));
  maps.n_pixels = run->stream->info.axes[2].size;
  maps.data = g_bytes_unref_to_data (test_run_plane (run, "data"), &size);
  maps.weight = g_bytes_unref_to_data (test_run_plane (run, "weight"), &size);
  maps.number = g_bytes_unref_to_data (test_run_plane (run, "number"), &size);
  maps.span = g_bytes_unref_to_data (test_run_plane (run, "span"), &size);
  maps.n_maps = size / (2 * sizeof (gdouble));
  return maps;
}

static Maps
regrid (const NaiveField *field, const NaiveSnapshot *images, guint count,
    guint slab_size, const gchar *settings)
{
  g_autoptr (GstXcorrStream) stream = describe (field, "chan:y:x");
  g_autofree gchar *all = g_strdup_printf ("nside=%d ordering=%s %s",
      (gint) field->nside, field->is_nested ? "nested" : "ring", settings);

  return maps_of (play (stream, images, count, slab_size, all));
}

GST_START_TEST (maps_agree_with_fine_samples)
{
  const NaiveField *field = &fields[__i__];
  const gint plane = (4 * __i__ + 9) % N_PLANES;
  g_autofree NaiveSnapshot *image = make_images (field, 1);
  g_auto (Maps) maps = regrid (field, image, 1, 2, "");
  g_autofree NaiveMapSums *sums =
      naive_regrid (field, image, plane, maps.number, maps.n_pixels);
  const gfloat *data = maps.data + plane * maps.n_pixels;
  const gfloat *weight = maps.weight + plane * maps.n_pixels;
  gdouble most = 0;

  fail_unless_equals_string (maps.run->warnings->str, "");
  for (gsize i = 0; i < maps.n_pixels; i++)
    most = MAX (most, sums[i].cover);
  for (gsize i = 0; i < maps.n_pixels; i++) {
    fail_unless (i == 0 || maps.number[i] > maps.number[i - 1]);
    fail_unless ((weight[i] == 0) == (isnan (data[i]) != 0));
    /* The samples' cover also has the offsets' stretching in it. */
    test_assert_near (weight[i], sums[i].weight,
        (field->has_ionosphere ? 0.15 : 0.01) * most * image->weight[plane]);
    if (sums[i].cover > 0.05 * most)
      test_assert_near (
          data[i], sums[i].flux / sums[i].cover, 0.006 * most / sums[i].cover);
  }
}
GST_END_TEST

/* By Gauss's rule with two points on each axis. */
static gdouble
solid_angle (const NaiveField *field, gint x, gint y)
{
  const gdouble nodes[] = { -0.5 / sqrt (3), 0.5 / sqrt (3) };
  gdouble sum = 0, direction[3];

  for (gint i = 0; i < 4; i++)
    sum +=
        naive_unwarp (field, x + nodes[i % 2], y + nodes[i / 2], direction) / 4;
  return sum;
}

/* The hardest images have one pixel, so that errors cannot cancel. */
GST_START_TEST (flux_is_kept)
{
  NaiveField field = fields[__i__];
  const gint size = field.size, area = size * size;
  g_autofree NaiveSnapshot *image = make_images (&field, 1);
  gdouble expected[N_PLANES];

  field.has_ionosphere = FALSE;
  memset (image->data, 0, sizeof image->data);
  for (gint i = 0; i < N_CHANNELS * area; i++)
    image->sensitivity[i] = 1;
  for (gint p = 0; p < N_PLANES; p++) {
    const gint x = size / 2 - 1 + p % 3, y = size / 2 - 2 + p / 3;

    image->data[p * area + y * size + x] = 1;
    expected[p] = solid_angle (&field, x, y);
  }

  g_auto (Maps) maps = regrid (&field, image, 1, N_CHANNELS, "");
  for (gint p = 0; p < N_PLANES; p++) {
    gdouble sum = 0;

    for (gsize i = p * maps.n_pixels; i < (p + 1) * maps.n_pixels; i++)
      if (maps.weight[i] > 0)
        sum += maps.data[i] * maps.weight[i] / image->weight[p];
    test_assert_near (
        sum * naive_map_pixel_area (&field) / expected[p], 1, 1e-5);
  }
}
GST_END_TEST

GST_START_TEST (only_the_sky_above_the_horizon_has_data)
{
  const NaiveField *field = &past_the_horizon;
  g_autofree NaiveSnapshot *image = make_images (field, 1);
  gdouble zenith[3] = { 0 }, cover = 0, ra, dec;

  naive_add_local (zenith, field->ra * TEST_DEGREE, field->dec * TEST_DEGREE,
      -field->slant[0], -field->slant[1], 1);
  for (gint i = 0; i < field->size * field->size; i++) {
    image->sensitivity[i] = 1;
    image->data[i] = isnan (image->data[i]) ? 1 : image->data[i];
  }

  g_auto (Maps) maps = regrid (field, image, 1, N_CHANNELS, "");
  g_autofree NaiveMapSums *sums =
      naive_regrid (field, image, 0, maps.number, maps.n_pixels);
  for (gsize i = 0; i < maps.n_pixels; i++) {
    const gdouble share = maps.weight[i] / image->weight[0];

    cover += share;
    /* Samples are sparse near the horizon. */
    if (share > 0.999 && fabs (sums[i].cover - 1) < 0.01)
      test_assert_near (maps.data[i], sums[i].flux / sums[i].cover, 0.04);
    xc_healpix_locate ((XcHealpix){ field->nside, FALSE }, maps.number[i], 0.5,
        0.5, &ra, &dec);

    const gdouble height =
        cos (dec) * (zenith[0] * cos (ra) + zenith[1] * sin (ra)) +
        zenith[2] * sin (dec);
    if (fabs (height) > 0.16)
      test_assert_near (share, height > 0, 1e-6);
  }
  test_assert_near (cover * naive_map_pixel_area (field), 2 * G_PI, 2e-3);
}
GST_END_TEST

GST_START_TEST (images_are_averaged_with_their_weights)
{
  const NaiveField *field = &fields[1];
  g_autofree NaiveSnapshot *images = make_images (field, 3);

  images[1].slant[0] = 0.5;
  images[0].weight[3] = images[0].weight[4] = images[1].weight[4] = 0;

  g_auto (Maps) each = regrid (field, images, 3, 3, "images-per-map=1");
  g_auto (Maps) pairs = regrid (field, images, 3, 1, "images-per-map=2");
  const gsize count = N_PLANES * each.n_pixels;

  fail_unless (each.n_maps == 3 && pairs.n_maps == 2);
  fail_unless (each.span[2] == 16 && each.span[3] == 24);
  fail_unless (pairs.span[0] == 8 && pairs.span[1] == 24 &&
      pairs.span[2] == 24 && pairs.span[3] == 32);
  for (gsize i = 0; i < count; i++) {
    gdouble sum = 0, weight = 0;

    for (gsize k = i; k < 2 * count; k += count) {
      sum += each.weight[k] > 0 ? each.data[k] * each.weight[k] : 0;
      weight += each.weight[k];
    }
    if (!(fabs (pairs.weight[i] - weight) < 1e-5 &&
            (weight > 0 ? fabs (pairs.data[i] - sum / weight) < 1e-6
                        : isnan (pairs.data[i]))))
      fail ("value %zu is %g, not %g", i, pairs.data[i], sum / weight);
  }
  fail_unless (memcmp (pairs.data + count, each.data + 2 * count,
                   count * sizeof (gfloat)) == 0);
}
GST_END_TEST

static gboolean
are_same (const Maps *a, gsize a_channel, const Maps *b, gsize b_channel)
{
  const gsize count = N_PRODUCTS * a->n_pixels;

  return memcmp (a->data + a_channel * count, b->data + b_channel * count,
             count * sizeof (gfloat)) == 0;
}

/* Each step is within the tolerance, and two together are not. */
GST_START_TEST (overlaps_serve_until_the_sky_has_moved)
{
  const NaiveField *field = &fields[11];
  g_autofree NaiveSnapshot *images = make_images (field, 3);

  for (gint k = 1; k < 3; k++) {
    images[k] = images[k - 1];
    if (__i__ == 0)
      images[k].slant[0] += 0.24;
    else
      images[k].ionosphere[1][3] += 0.006 * field->pixel * TEST_DEGREE / 2.8;
  }

  g_auto (Maps) exact = regrid (field, images, 3, 3,
      "images-per-map=1 group-channels=3 tolerance-pixels=0");
  g_auto (Maps) lazy = regrid (field, images, 3, 2,
      "images-per-map=1 group-channels=3 tolerance-pixels=0.01");
  for (gsize c = 0; c < N_CHANNELS; c++) {
    fail_if (are_same (&exact, c, &exact, N_CHANNELS + c));
    fail_unless (are_same (&exact, c, &lazy, N_CHANNELS + c));
    fail_unless (
        are_same (&exact, 2 * N_CHANNELS + c, &lazy, 2 * N_CHANNELS + c));
  }
}
GST_END_TEST

GST_START_TEST (a_group_shares_its_mean_square_wavelength)
{
  const NaiveField *field = &fields[11];
  g_autofree NaiveSnapshot *image = make_images (field, 1);
  g_auto (Maps) grouped = regrid (field, image, 1, 1, "group-channels=2");
  g_auto (Maps) apart = regrid (field, image, 1, 3, "");

  fail_unless (are_same (&grouped, 2, &apart, 2));
  for (gint i = 0; i < 2 * N_SOURCES; i++)
    image->ionosphere[i / 2][2 + i % 2] *= (1 + pow (150.0 / 180, 2)) / 2;

  g_auto (Maps) scaled = regrid (field, image, 1, 3, "");
  for (gsize i = 0; i < N_PRODUCTS * scaled.n_pixels; i++)
    if (!(fabsf (grouped.weight[i] - scaled.weight[i]) < 1e-4))
      fail ("weight %zu is %g, not %g", i, grouped.weight[i], scaled.weight[i]);
}
GST_END_TEST

GST_START_TEST (one_sensitivity_can_serve_all_channels)
{
  const NaiveField *field = &fields[0];
  const gint area = field->size * field->size;
  g_autofree NaiveSnapshot *image = make_images (field, 1);
  g_autoptr (GstXcorrStream) stream = describe (field, "y:x");

  for (gint i = area; i < N_CHANNELS * area; i++)
    image->sensitivity[i] = image->sensitivity[i % area];

  g_auto (Maps) shared = maps_of (play (stream, image, 1, 3, ""));
  g_auto (Maps) apart = regrid (field, image, 1, 3, "");
  fail_unless_equals_int64 (
      gst_xcorr_sky_map_get_grid (&shared.run->stream->info).nside, 4096);
  maps_clear (&shared);
  shared = maps_of (play (stream, image, 1, 3, "nside=2048"));
  fail_unless (are_same (&shared, 2, &apart, 2));
}
GST_END_TEST

GST_START_TEST (an_image_that_leaves_the_map_is_reported)
{
  NaiveField field = fields[1];

  field.has_ionosphere = TRUE;

  g_autofree NaiveSnapshot *images = make_images (&field, 3);
  images[0].slant[0] = 1e6;
  images[1].slant[0] = NAN;
  images[2].ionosphere[0][2] = 0.2;

  g_auto (Maps) maps = regrid (&field, images, 3, 3, "");
  test_assert_mentions (maps.run->warnings->str, "raise max-slant");
  test_assert_mentions (maps.run->warnings->str, "raise max-offset-pixels");
}
GST_END_TEST

static void
assert_refused (
    const GstXcorrStream *stream, const gchar *settings, const gchar *cause)
{
  g_autofree NaiveSnapshot *image = make_images (&fields[0], 1);
  g_autoptr (TestRun) run = play (stream, image, 1, 3, settings);

  test_assert_mentions (run->error, cause);
}

GST_START_TEST (bad_input_is_refused)
{
  g_autoptr (GstXcorrStream) stream = describe (&fields[11], "y:x");
  g_autoptr (GstXcorrStream) misshapen = describe (&fields[11], "x");

  assert_refused (stream, "nside=1000", "a power of 2, such as 1024");
  assert_refused (stream, "nside=536870912", "lower nside");
  assert_refused (misshapen, "", "'sensitivity'");
  gst_xcorr_info_forget_spacing (&stream->info, "chan");
  assert_refused (stream, "", "frequency-hz");
  gst_structure_remove_all_fields (stream->metadata);
  assert_refused (stream, "", "no phase centre");
}
GST_END_TEST

static void
add_cases (TCase *cases)
{
  TEST_ADD_FOR_EACH (cases, maps_agree_with_fine_samples, fields);
  TEST_ADD_FOR_EACH (cases, flux_is_kept, fields);
  tcase_add_test (cases, only_the_sky_above_the_horizon_has_data);
  tcase_add_test (cases, images_are_averaged_with_their_weights);
  tcase_add_loop_test (cases, overlaps_serve_until_the_sky_has_moved, 0, 2);
  tcase_add_test (cases, a_group_shares_its_mean_square_wavelength);
  tcase_add_test (cases, one_sensitivity_can_serve_all_channels);
  tcase_add_test (cases, an_image_that_leaves_the_map_is_reported);
  tcase_add_test (cases, bad_input_is_refused);
}

TEST_MAIN (add_cases)
