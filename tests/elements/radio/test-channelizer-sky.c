/* What the channels mean: their frequencies, times, leakage and phases. */
#include <complex.h>
#include <erfa.h>
#include <math.h>

#include "plugin/content/observation.h"
#include "tests/support/arrays.h"
#include "tests/support/naive-sky.h"
#include "tests/support/suite.h"

#define CENTRE_HZ 1.4e9
#define PERIOD_S 1e-8
/* The defaults. */
#define N_CHANNELS 64
#define N_TAPS 16

static const struct {
  gboolean is_real;
  gdouble width_hz;
  gint length;
} bands[] = { { FALSE, 1e8, 64 }, { FALSE, -1e8, 64 }, { TRUE, 5e7, 128 },
  { TRUE, -5e7, 128 }, { FALSE, 8e7, 80 } };

static gdouble
field_of (const TestRun *run, const gchar *name)
{
  return gst_xcorr_info_get_number (&run->stream->info, name, NAN);
}

static gchar *
caps_of (gint band, gint n_antennas, gint first_sample)
{
  return g_strdup_printf (
      TEST_CAPS ("content=voltage,format=%s,axes=ant:chan:time:pol,ant=%d,chan="
                 "1,time=0,pol=1,"
                 "frequency-hz=1.4e9,channel-width-hz=%.1f,sample-period-s=1."
                 "0e-8,epoch-s=%d,first-sample=%d"),
      bands[band].is_real ? "f32" : "cf32", n_antennas, bands[band].width_hz,
      TEST_START_UNIX_S, first_sample);
}

/* Adds a wave from the sky that comes @lead_s early, as the receiver mixes it
 * down. */
static void
add_tone (gint band, gdouble sky_hz, gdouble lead_s, gint count, gfloat *parts)
{
  const gdouble width_hz = bands[band].width_hz;
  const gdouble mixer_hz = CENTRE_HZ - (bands[band].is_real ? width_hz / 2 : 0);

  for (gint t = 0; t < count; t++) {
    const gdouble phase = copysign (2 * G_PI, width_hz) *
        (sky_hz * lead_s + (sky_hz - mixer_hz) * t * PERIOD_S);

    *parts++ += (gfloat) cos (phase);
    if (!bands[band].is_real)
      *parts++ += (gfloat) sin (phase);
  }
}

/* Each antenna has one tone. They are a sixteenth of a channel apart. */
GST_START_TEST (a_tone_anywhere_leaks_under_60_db_beyond_the_next_channel)
{
  const gint n_tones = 16 * (N_CHANNELS - 1) + 1,
             count = N_TAPS * bands[__i__].length;
  const gint n_parts = count * (bands[__i__].is_real ? 1 : 2);
  const gdouble step_hz = bands[__i__].width_hz / N_CHANNELS;
  const gdouble first_hz = CENTRE_HZ - bands[__i__].width_hz / 2;
  gfloat *parts = g_new0 (gfloat, n_tones * n_parts);
  g_autoptr (GBytes) tones =
      g_bytes_new_take (parts, sizeof *parts * n_tones * n_parts);
  g_autofree gchar *caps = caps_of (__i__, n_tones, 0);
  gdouble worst = 0;

  for (gint i = 0; i < n_tones; i++)
    add_tone (
        __i__, first_hz + step_hz * i / 16, 0, count, parts + i * n_parts);
  g_autoptr (GPtrArray) input = test_cut_array (caps, &tones, count, count);
  g_autoptr (TestRun) run =
      test_feed (caps, input, "channelizer ! fakesink name=out");
  fail_if (run->error != NULL, "%s", run->error);
  test_assert_near (field_of (run, GST_XCORR_FREQUENCY_HZ), first_hz, 1e-3);
  test_assert_near (field_of (run, GST_XCORR_CHANNEL_WIDTH_HZ), step_hz, 1e-6);

  g_autoptr (GBytes) bytes = test_run_plane (run, "data");
  const float complex (*spectra)[N_CHANNELS] = g_bytes_get_data (bytes, NULL);
  for (gint i = 0; i < n_tones; i++) {
    const gint nearest = (i + 8) / 16;

    for (gint k = 0; k < N_CHANNELS; k++) {
      const gint distance = ABS (k - nearest);
      /* Sampling makes a ring of a complex band. */
      const gboolean is_far =
          MIN (distance, bands[__i__].length - distance) >= 2;
      const gdouble ratio = cabsf (spectra[i][k]) / cabsf (spectra[i][nearest]);

      if (is_far && !(ratio <= worst))
        worst = ratio;
    }
  }
  GST_INFO ("the worst leak is %.1f dB", 20 * log10 (worst));
  fail_unless (20 * log10 (worst) < -60, "%g dB", 20 * log10 (worst));
}
GST_END_TEST

GST_START_TEST (a_pulse_keeps_its_time)
{
  const gint count = 4000, pulse = 2011, first_sample = 123456789;
  gfloat *parts = g_new0 (gfloat, 2 * count);
  g_autoptr (GBytes) samples =
      g_bytes_new_take (parts, sizeof *parts * 2 * count);
  g_autofree gchar *caps = caps_of (0, 1, first_sample);
  gdouble sum = 0, moment = 0;

  /* It is much wider than a spectrum, so its middle shows between them. */
  for (gint t = 0; t < count; t++)
    parts[2 * t] = (gfloat) exp (-pow ((t - pulse) / 300.0, 2));
  g_autoptr (GPtrArray) input = test_cut_array (caps, &samples, count, 1000);
  g_autoptr (TestRun) run =
      test_feed (caps, input, "channelizer channels=32 ! fakesink name=out");
  g_autoptr (GBytes) bytes = test_run_plane (run, "data");
  const GstXcorrInfo *info = &run->stream->info;
  const gsize n_spectra = g_bytes_get_size (bytes) / 8 / 32;
  const float complex *middle =
      (const float complex *) g_bytes_get_data (bytes, NULL) + 16 * n_spectra;

  for (gsize i = 0; i < n_spectra; i++) {
    sum += crealf (middle[i]);
    moment += crealf (middle[i]) * ((gdouble) i + 0.5);
  }
  fail_unless_equals_int64 (
      gst_xcorr_info_get_integer (info, GST_XCORR_EPOCH_S, 0),
      TEST_START_UNIX_S);
  test_assert_near (field_of (run, GST_XCORR_EPOCH_FRACTION_S) +
          ((gdouble) gst_xcorr_info_get_integer (
               info, GST_XCORR_FIRST_SAMPLE, 0) +
              moment / sum) *
              field_of (run, GST_XCORR_SAMPLE_PERIOD_S),
      (first_sample + pulse + 0.5) * PERIOD_S, 0.01 * PERIOD_S);
}
GST_END_TEST

/* By way of azimuth and elevation, which the product never uses. */
static void
find_leads (gdouble seconds, gdouble leads_s[TEST_N_ANTENNAS])
{
  gdouble azimuth, zenith_angle, unused[4];

  eraAtco13 (100 * TEST_DEGREE, 10 * TEST_DEGREE, 0, 0, 0, 0, 2460352.5,
      (8 * 3600 + seconds) / 86400, 0, TEST_LONGITUDE * TEST_DEGREE,
      TEST_LATITUDE * TEST_DEGREE, 1200, 0, 0, 0, 0, 0, 0, &azimuth,
      &zenith_angle, &unused[0], &unused[1], &unused[2], &unused[3]);
  for (gint i = 0; i < TEST_N_ANTENNAS; i++)
    leads_s[i] = (sin (zenith_angle) *
                         (test_antennas[i][0] * sin (azimuth) +
                             test_antennas[i][1] * cos (azimuth)) +
                     cos (zenith_angle) * test_antennas[i][2]) /
        TEST_LIGHT_M_PER_S;
}

/* Off their channels' centres, so that a wrong whole sample shows. */
static const gdouble tone_channels[] = { 3.04, 30.96, 60.04 };

static GstBuffer *
make_burst (gint band, guint64 start)
{
  const gint count = (N_TAPS + 8) * bands[band].length;
  const gint n_parts = count * (bands[band].is_real ? 1 : 2);
  gfloat *parts = g_new0 (gfloat, TEST_N_ANTENNAS * n_parts);
  GstBuffer *buffer =
      gst_buffer_new_wrapped (parts, sizeof *parts * TEST_N_ANTENNAS * n_parts);
  gdouble leads_s[TEST_N_ANTENNAS];

  find_leads ((gdouble) start * PERIOD_S, leads_s);
  for (gint i = 0; i < TEST_N_ANTENNAS; i++)
    for (gsize k = 0; k < G_N_ELEMENTS (tone_channels); k++)
      add_tone (band,
          CENTRE_HZ +
              (tone_channels[k] / N_CHANNELS - 0.5) * bands[band].width_hz,
          leads_s[i], count, parts + i * n_parts);
  GST_BUFFER_OFFSET (buffer) = start;
  GST_BUFFER_OFFSET_END (buffer) = start + count;
  return buffer;
}

/* The stream is lost but for a burst every 15 s. Delays reach tens of samples.
 */
GST_START_TEST (a_tracked_source_stays_within_a_degree_for_ten_minutes)
{
  test_copy_example_array ();
  g_autoptr (TestRun) array = test_launch (
      "skysimsrc telescope=array.toml samples=1 ! fakesink name=out");
  g_autofree gchar *text = caps_of (__i__, TEST_N_ANTENNAS, 0);
  g_autoptr (GstCaps) caps = gst_caps_from_string (text);
  g_autoptr (GPtrArray) script =
      g_ptr_array_new_with_free_func ((GDestroyNotify) gst_mini_object_unref);
  g_autoptr (GstElement) pipeline =
      test_parse ("identity name=in ! channelizer phase-centre=100,10 ! "
                  "fakesink name=out async=false");
  GstSegment segment;
  gdouble worst = 0;
  guint n_checked = 0;

  gst_segment_init (&segment, GST_FORMAT_TIME);
  g_ptr_array_add (script, gst_event_new_stream_start ("bursts"));
  g_ptr_array_add (script, gst_event_new_caps (caps));
  g_ptr_array_add (script, gst_event_new_segment (&segment));
  g_ptr_array_add (script, gst_xcorr_stream_tag_event (array->stream, NULL));
  for (guint64 burst = 0; burst <= 40; burst++)
    g_ptr_array_add (script, make_burst (__i__, burst * 1500000001));
  test_set_script (pipeline, script);
  g_autoptr (TestRun) run = test_run_pipeline (pipeline, NULL);
  fail_if (run->error != NULL, "%s", run->error);

  for (guint i = 0; i < run->buffers->len; i++) {
    GstBuffer *buffer = run->buffers->pdata[i];
    const gsize n = GST_BUFFER_OFFSET_END (buffer) - GST_BUFFER_OFFSET (buffer);
    GstXcorrLayout layout;
    GstMapInfo map;

    fail_unless (gst_xcorr_info_layout (&run->stream->info, n, &layout) &&
        gst_buffer_map (buffer, &map, GST_MAP_READ));
    const float complex *data = (const float complex *) map.data;
    const guint8 *valid = map.data + layout.offsets[1];
    for (gsize at = n; at < TEST_N_ANTENNAS * n; at++)
      for (gsize k = 0;
           valid[at] && valid[at % n] && k < G_N_ELEMENTS (tone_channels);
           k++) {
        const gsize first = (gsize) lround (tone_channels[k]) * n + at % n;
        const gdouble phase =
            fabsf (cargf (data[at / n * N_CHANNELS * n + first] / data[first]));

        if (!(phase <= worst))
          worst = phase;
        n_checked++;
      }
    gst_buffer_unmap (buffer, &map);
  }
  GST_INFO ("the worst phase is %.3f degrees", worst / TEST_DEGREE);
  fail_unless (n_checked >= 41 * 7 * 3 * 5);
  fail_unless (worst < TEST_DEGREE, "%g degrees", worst / TEST_DEGREE);
}
GST_END_TEST

#define SLOW \
  "skysimsrc antennas=2 array-radius-m=5000 channels=1 polarisations=1 " \
  "format=cf32 sefd-jy=0 " \
  "point-sources=100,10,1 samples=6000 sample-period-s=0.1 "

/* Here the fringe turns by much of a circle from one spectrum to the next. */
GST_START_TEST (every_spectrum_is_phased_anew)
{
  g_autoptr (TestRun) run = test_launch (SLOW
      "%s ! channelizer channels=1 phase-centre=100,10 ! fakesink name=out",
      __i__ == 0 ? "" : "phase-centre=140,50");
  g_autoptr (GBytes) bytes = test_run_plane (run, "data");
  g_autoptr (GstXcorrObservation) observation =
      gst_xcorr_observation_from_stream (run->stream, NULL);
  const float complex (*voltages)[6000] = g_bytes_get_data (bytes, NULL);

  fail_unless (observation->has_phase_centre);
  test_assert_near (observation->phase_centre_ra, 100 * TEST_DEGREE, 1e-12);
  for (gsize i = 0; i < 6000; i++)
    test_assert_near (cabsf (voltages[1][i] / voltages[0][i] - 1), 0, 1e-4);
}
GST_END_TEST

GST_START_TEST (a_recording_can_be_phased_to_the_centre_in_its_header)
{
  test_copy_example_array ();
  test_run_free (test_launch ("skysimsrc telescope=array.toml "
                              "phase-centre=100,10 channels=1 samples=2048 ! "
                              "guppisink location=obs.raw"));
  g_autoptr (TestRun) typed = test_launch (
      "guppisrc location=obs.raw telescope=array.toml tracking=false ! "
      "channelizer phase-centre=100,10 ! fakesink name=out");
  g_autoptr (TestRun) read =
      test_launch ("guppisrc location=obs.raw telescope=array.toml ! "
                   "channelizer input-phased=false ! fakesink name=out");
  g_autoptr (GBytes) expected = test_run_plane (typed, "data");
  g_autoptr (GBytes) actual = test_run_plane (read, "data");
  const float complex *a = g_bytes_get_data (actual, NULL),
                      *b = g_bytes_get_data (expected, NULL);

  for (gsize i = 0; i < g_bytes_get_size (expected) / sizeof *a; i++)
    test_assert_near (cabsf (a[i] - b[i]), 0, 1e-2);
}
GST_END_TEST

/* The source is 12 pixels east and 7 north. Fine channels of the band share the
 * simulated phase, which these short delays allow. */
GST_START_TEST (an_image_has_the_source_at_its_place_with_its_flux)
{
  const gdouble l = 12 * TEST_DEGREE / 10, m = 7 * TEST_DEGREE / 10;
  const gdouble n = sqrt (1 - l * l - m * m), dec = 40 * TEST_DEGREE;
  g_autoptr (TestRun) run =
      test_launch ("skysimsrc antennas=12 channels=2 samples=8192 "
                   "frequency-hz=1.5e8 channel-width-hz=%d sefd-jy=10 scale=4 "
                   "point-sources=%.9f,%.9f,10 ! channelizer channels=4 "
                   "phase-centre=141,40 format=ci8 scale=1.5 ! "
                   "correlator integration-rate=0 ! visintegrator ! gridder "
                   "size=48 pixel-arcsec=360 w-correction=stack "
                   "combine-channels=true ! imager ! fakesink name=out",
          __i__ == 0 ? 40000 : -40000,
          141 + atan2 (l, n * cos (dec) - m * sin (dec)) / TEST_DEGREE,
          asin (m * cos (dec) + n * sin (dec)) / TEST_DEGREE);
  g_autoptr (GBytes) bytes = test_run_plane (run, "data");
  const gfloat *image = g_bytes_get_data (bytes, NULL);
  gint peak = 0;

  for (gint i = 0; i < 48 * 48; i++)
    peak = image[i] > image[peak] ? i : peak;
  fail_unless_equals_int (peak, (24 + 7) * 48 + 24 - 12);
  test_assert_near (image[peak] / (4 * 4 * 1.5 * 1.5), 10, 0.3);
}
GST_END_TEST

static void
add_cases (TCase *cases)
{
  TEST_ADD_FOR_EACH (
      cases, a_tone_anywhere_leaks_under_60_db_beyond_the_next_channel, bands);
  tcase_add_test (cases, a_pulse_keeps_its_time);
  TEST_ADD_FOR_EACH (
      cases, a_tracked_source_stays_within_a_degree_for_ten_minutes, bands);
  tcase_add_loop_test (
      cases, an_image_has_the_source_at_its_place_with_its_flux, 0, 2);
  tcase_add_loop_test (cases, every_spectrum_is_phased_anew, 0, 2);
  tcase_add_test (cases, a_recording_can_be_phased_to_the_centre_in_its_header);
}

TEST_MAIN (add_cases)
