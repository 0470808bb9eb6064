/* Spectra against the direct sum, with losses, gains and requantising. */
#include <complex.h>
#include <math.h>

#include "tests/support/arrays.h"
#include "tests/support/naive-sky.h"
#include "tests/support/numbers.h"
#include "tests/support/suite.h"

#define CENTRE_HZ 1.4e9
#define PERIOD_S 1e-6
#define NOISE \
  "arraytestsrc content=voltage format=ci8 shape=2x3x0x2 length=400 ! "

typedef struct {
  const gchar *format;
  gint n_channels, n_taps, length;
  gdouble width_hz;
  gint mask_rank;
  gdouble most_delay; /* in samples */
  const gchar *gains; /* their format */
} Case;

static const Case banks[] = {
  { "ci8", 16, 16, 16, 1e6, 0, 0, NULL },
  { "ci4", 5, 3, 5, -1e6, 2, 11, "cf64" },
  { "ci16", 9, 4, 12, 7.5e5, 3, 30, "cf32" },
  { "cf32", 7, 2, 7, 1e6, 3, 0.4, "f32" },
  { "cf32", 1, 1, 1, -1e6, 2, 3, NULL },
  { "i8", 12, 4, 24, 5e5, 2, 40, "cf32" },
  { "i16", 3, 1, 6, -5e5, 0, 2, NULL },
  { "f32", 11, 5, 22, 5e5, 3, 0, NULL },
};

/* The stream has a buffer with the GAP flag, and later lacks one. */
enum {
  N_SAMPLES = 1500,
  GAP_START = 420,
  SKIP_START = 840,
  LOSS = 60
};

typedef struct {
  Case bank;
  gint n_antennas, n_bands, n_pols, first_sample;
  gchar caps[400];
  GBytes *planes[2];
  gdouble delays_s[4][2];
  double complex gains[4][3 * 16][2];
  GString *settings;
} Scene;

static void
scene_clear (Scene *scene)
{
  g_bytes_unref (scene->planes[0]);
  g_bytes_unref (scene->planes[1]);
  g_string_free (scene->settings, TRUE);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (Scene, scene_clear)

static double complex
complex_of (long double real, long double imaginary)
{
  return (gdouble) real + I * (gdouble) imaginary;
}

static double complex
number_at (XcFormat format, GBytes *bytes, gsize index)
{
  gconstpointer data = g_bytes_get_data (bytes, NULL);

  return test_parts_in (format) == 1
      ? (gdouble) test_get_part (format, data, index)
      : complex_of (test_get_part (format, data, 2 * index),
            test_get_part (format, data, 2 * index + 1));
}

static GBytes *
draw_numbers (GRand *random, XcFormat format, gsize count)
{
  gpointer data = g_malloc0 (count * xc_format_size (format));

  for (gsize i = 0; i < count * test_parts_in (format); i++)
    test_set_part (format, data, i, g_rand_double_range (random, -8.5, 7.5));
  return g_bytes_new_take (data, count * xc_format_size (format));
}

/* Real gains here have no axis for the polarisations. */
static void
draw_gains (Scene *scene, GRand *random)
{
  const XcFormat format = xc_format_from_name (scene->bank.gains);
  const gint n_channels = scene->n_bands * scene->bank.n_channels;
  const gint n_pols = test_parts_in (format) == 2 ? scene->n_pols : 1;
  g_autoptr (GBytes) gains =
      draw_numbers (random, format, scene->n_antennas * n_channels * n_pols);

  for (gint i = 0; i < scene->n_antennas * n_channels * 2; i++)
    scene->gains[i / 2 / n_channels][i / 2 % n_channels][i % 2] =
        number_at (format, gains, i / 2 * n_pols + i % n_pols);
  test_write_file ("gains.raw", g_bytes_get_data (gains, NULL),
      (gssize) g_bytes_get_size (gains));
  g_string_append_printf (scene->settings,
      " arraysrc location=gains.raw format=%s shape=%dx%d%s ! c.gains",
      scene->bank.gains, scene->n_antennas, n_channels,
      n_pols == 2 ? "x2" : "");
}

static void
draw_scene (Scene *scene, gint row)
{
  static const gchar *const masks[] = { "", "", ",planes=valid/u8/ant:time",
    ",planes=valid/u8/ant:chan:time" };
  g_autoptr (GRand) random = g_rand_new_with_seed ((guint32) row);
  const Case *bank = &banks[row];

  scene->bank = *bank;
  scene->n_antennas = g_rand_int_range (random, 2, 5);
  scene->n_bands = g_rand_int_range (random, bank->mask_rank == 3 ? 2 : 1, 4);
  scene->n_pols = row % 3 == 0 ? 1 : 2;
  scene->first_sample = g_rand_int_range (random, 0, 1000);
  g_snprintf (scene->caps, sizeof scene->caps,
      TEST_CAPS ("content=voltage,format=%s,axes=ant:chan:time:pol,ant=%d,chan="
                 "%d,time=0,pol=%d,"
                 "frequency-hz=1.4e9,channel-width-hz=%.1f,sample-period-s=1."
                 "0e-6,first-sample=%d%s"),
      bank->format, scene->n_antennas, scene->n_bands, scene->n_pols,
      bank->width_hz, scene->first_sample, masks[bank->mask_rank]);
  scene->planes[0] = draw_numbers (random, xc_format_from_name (bank->format),
      scene->n_antennas * scene->n_bands * N_SAMPLES * scene->n_pols);

  const gsize n_flags = scene->n_antennas *
      (bank->mask_rank == 3 ? scene->n_bands : 1) * N_SAMPLES;
  guint8 *valid = g_malloc (n_flags);
  for (gsize i = 0; i < n_flags; i++)
    valid[i] = bank->mask_rank == 0 ? 1 : (guint8) g_rand_int (random);
  scene->planes[1] = g_bytes_new_take (valid, n_flags);

  scene->settings = g_string_new (NULL);
  for (gint i = 0;
       bank->most_delay > 0 && i < scene->n_antennas * scene->n_pols; i++) {
    const gdouble ns =
        round (1e3 * bank->most_delay * g_rand_double_range (random, -1, 1)) +
        0.25;

    scene->delays_s[i / scene->n_pols][i % scene->n_pols] = 1e-9 * ns;
    g_string_append_printf (
        scene->settings, "%s%.2f", i == 0 ? "delays-ns=" : ",", ns);
  }
  g_string_append (scene->settings, " ! fakesink name=out");
  if (bank->gains != NULL)
    draw_gains (scene, random);
}

static TestRun *
run_scene (const Scene *scene, guint64 slab_size)
{
  g_autoptr (GPtrArray) input =
      test_cut_array (scene->caps, scene->planes, N_SAMPLES, slab_size);

  for (guint i = input->len; i-- > 0;) {
    const guint64 start = GST_BUFFER_OFFSET (input->pdata[i]);

    if (start >= GAP_START && start < GAP_START + LOSS)
      GST_BUFFER_FLAG_SET (input->pdata[i], GST_BUFFER_FLAG_GAP);
    if (start >= SKIP_START && start < SKIP_START + LOSS)
      g_ptr_array_remove_index (input, i);
  }

  TestRun *run = test_feed (scene->caps, input,
      "channelizer name=c channels=%d taps=%d scale=3 %s",
      scene->bank.n_channels, scene->bank.n_taps, scene->settings->str);
  fail_if (run->error != NULL, "%s", run->error);
  fail_unless_equals_string (run->warnings->str, "");
  return run;
}

/* Of the window that is not delayed. */
static gint
start_of (const Scene *scene, gint spectrum)
{
  const gint length = scene->bank.length;

  return ((scene->first_sample + length - 1) / length + spectrum) * length -
      scene->first_sample;
}

static gboolean
meets (const Scene *scene, gint start, gint loss_start)
{
  return start < loss_start + LOSS &&
      start + scene->bank.length * scene->bank.n_taps > loss_start;
}

static gint
shift_of (const Scene *scene, gint antenna, gint pol)
{
  return (gint) lround (scene->delays_s[antenna][pol] / PERIOD_S);
}

static gboolean
is_valid (const Scene *scene, gint antenna, gint band, gint spectrum)
{
  const guint8 *valid = g_bytes_get_data (scene->planes[1], NULL);
  const gint row =
      scene->bank.mask_rank == 3 ? antenna * scene->n_bands + band : antenna;

  for (gint pol = 0; pol < scene->n_pols; pol++) {
    const gint start =
        start_of (scene, spectrum) - shift_of (scene, antenna, pol);

    if (meets (scene, start, GAP_START) || meets (scene, start, SKIP_START))
      return FALSE;
    for (gint t = start; t < start + scene->bank.length * scene->bank.n_taps;
         t++)
      if (t < 0 || t >= N_SAMPLES || valid[row * N_SAMPLES + t] == 0)
        return FALSE;
  }
  return !meets (scene, start_of (scene, spectrum), GAP_START);
}

/* The shift delays the band's envelope. The rest of that delay, and all of the
 * carrier's, is a phase. */
static double complex
expect (const Scene *scene, gint antenna, gint channel, gint spectrum, gint pol)
{
  const Case *bank = &scene->bank;
  const XcFormat format = xc_format_from_name (bank->format);
  const gboolean is_real = test_parts_in (format) == 1;
  const gint band = channel / bank->n_channels,
             count = bank->length * bank->n_taps;
  const gint bin =
      channel % bank->n_channels - (is_real ? 0 : bank->n_channels / 2);
  const gint shift = shift_of (scene, antenna, pol);
  const gint start = (antenna * scene->n_bands + band) * N_SAMPLES +
      start_of (scene, spectrum) - shift;
  const gdouble carrier_hz =
      CENTRE_HZ + (band - (is_real ? 0.5 : 0)) * bank->width_hz;
  const gdouble delay_s = scene->delays_s[antenna][pol];
  double complex sum = 0;
  gdouble power = 0;

  for (gint n = 0; n < count; n++) {
    const gdouble x = G_PI * ((n + 0.5) / bank->length - bank->n_taps / 2.0);
    const gdouble weight =
        (1 - cos (2 * G_PI * (n + 0.5) / count)) * (x == 0 ? 1 : sin (x) / x);

    power += weight * weight;
    sum += weight *
        number_at (
            format, scene->planes[0], (start + n) * scene->n_pols + pol) *
        cexp (-2 * G_PI * I * bin * n / bank->length);
  }
  return 3 * sum / sqrt (power) *
      (bank->gains != NULL ? scene->gains[antenna][channel][pol] : 1) *
      cexp (-2 * G_PI * I *
          (copysign (carrier_hz, bank->width_hz) * delay_s +
              bin * (delay_s / PERIOD_S - shift) / bank->length));
}

GST_START_TEST (spectra_are_the_direct_sum_however_the_input_is_cut)
{
  g_auto (Scene) scene = { 0 };

  draw_scene (&scene, __i__);
  g_autoptr (TestRun) run = run_scene (&scene, LOSS);
  g_autoptr (TestRun) finer = run_scene (&scene, 5);
  g_autoptr (GBytes) data = test_run_plane (run, "data");
  g_autoptr (GBytes) finer_data = test_run_plane (finer, "data");
  test_assert_same_bytes (finer_data, data);

  const gboolean has_mask =
      scene.bank.mask_rank > 0 || scene.bank.most_delay > 1;
  g_autoptr (GBytes) mask = has_mask ? test_run_plane (run, "valid") : NULL;
  const gint n_channels = scene.n_bands * scene.bank.n_channels;
  const gint n_spectra =
      (N_SAMPLES - start_of (&scene, 0)) / scene.bank.length -
      scene.bank.n_taps + 1;
  gint n_valid = 0;
  fail_unless_equals_int (run->stream->info.n_planes, has_mask ? 2 : 1);
  fail_unless_equals_uint64 (g_bytes_get_size (data),
      8 * scene.n_antennas * n_channels * n_spectra * scene.n_pols);

  for (gint i = 0; i < scene.n_antennas * n_channels * n_spectra; i++) {
    const gint antenna = i / n_spectra / n_channels,
               channel = i / n_spectra % n_channels, spectrum = i % n_spectra;
    const gboolean valid =
        is_valid (&scene, antenna, channel / scene.bank.n_channels, spectrum) &&
        !meets (&scene, start_of (&scene, spectrum), SKIP_START);

    n_valid += valid;
    if (has_mask &&
        valid !=
            creal (number_at (XC_FORMAT_U8, mask,
                scene.bank.mask_rank == 3 ? i
                                          : antenna * n_spectra + spectrum)))
      fail ("the mask is wrong at %d, %d, %d", antenna, channel, spectrum);
    for (gint pol = 0; pol < scene.n_pols; pol++) {
      const double complex error =
          number_at (XC_FORMAT_CF32, data, i * scene.n_pols + pol) -
          (valid ? expect (&scene, antenna, channel, spectrum, pol) : 0);

      if (!(cabs (error) <= (valid ? 5e-4 : 0)))
        fail ("off by %g at %d, %d, %d", cabs (error), antenna, channel,
            spectrum);
    }
  }
  fail_unless (n_valid > 50);

  for (guint i = 0; i < run->buffers->len; i++) {
    GstBuffer *buffer = run->buffers->pdata[i];

    for (guint64 k = GST_BUFFER_OFFSET (buffer);
         k < GST_BUFFER_OFFSET_END (buffer); k++)
      if (meets (&scene, start_of (&scene, (gint) k), SKIP_START) ||
          meets (&scene, start_of (&scene, (gint) k), GAP_START) !=
              GST_BUFFER_FLAG_IS_SET (buffer, GST_BUFFER_FLAG_GAP))
        fail ("spectrum %d does not tell its loss", (gint) k);
  }
}
GST_END_TEST

static GBytes *
channelize (const gchar *source, const gchar *settings)
{
  g_autoptr (TestRun) run =
      test_launch ("%s ! channelizer %s ! fakesink name=out", source, settings);

  return test_run_plane (run, "data");
}

GST_START_TEST (a_buffer_of_many_batches_gives_the_bits_of_short_ones)
{
#define LONG \
  "skysimsrc antennas=3 channels=2 samples=70000 channel-width-hz=2e7 " \
  "slab-size="
  g_autoptr (GBytes) whole = channelize (LONG "70000", "phase-centre=100,10");
  g_autoptr (GBytes) cut = channelize (LONG "777", "phase-centre=100,10");

  test_assert_same_bytes (cut, whole);
}
GST_END_TEST

GST_START_TEST (a_plain_array_is_taken_whichever_way_it_is_cut)
{
#define PLAIN "arraytestsrc format=i8 shape=3x2x200x2 slab-size=2 slab-axis="
  g_autoptr (GBytes) in_time = channelize (PLAIN "d2", "channels=4 taps=3");
  g_autoptr (GBytes) by_antenna = channelize (PLAIN "d0", "channels=4 taps=3");

  fail_unless_equals_uint64 (g_bytes_get_size (in_time), 3 * 8 * 23 * 2 * 8);
  test_assert_same_bytes (by_antenna, in_time);
}
GST_END_TEST

GST_START_TEST (a_file_may_give_each_antenna_one_delay)
{
#define THREE "skysimsrc antennas=3 channels=1 samples=1200"
  test_write_file ("delays.txt", "# ns\n0\n-4100.5\n12\n", -1);
  g_autoptr (GBytes) read = channelize (THREE, "delays-ns=@delays.txt");
  g_autoptr (GBytes) typed =
      channelize (THREE, "delays-ns=0,0,-4100.5,-4100.5,12,12");

  test_assert_same_bytes (read, typed);
}
GST_END_TEST

static void
note_count (GstBus *bus, GstMessage *message, gpointer user_data)
{
  guint64 *counts = user_data;

  if (!gst_message_has_name (message, "xcorr-clipped"))
    return;
  gst_structure_get (gst_message_get_structure (message), "clipped",
      G_TYPE_UINT64, &counts[0], "samples", G_TYPE_UINT64, &counts[1], NULL);
  counts[2]++;
}

static const struct {
  const gchar *format;
  gint limit;
  gdouble scale;
  gboolean warns;
} quantisers[] = { { "ci4", 7, 3, FALSE }, { "ci8", 127, 200, TRUE },
  { "ci16", 32767, 12000, FALSE } };

GST_START_TEST (integers_are_the_floats_rounded_and_their_clipping_is_counted)
{
  const gchar *source = "skysimsrc antennas=3 channels=2 samples=1000 "
                        "slab-size=80 format=cf32 sefd-jy=2 point-sources=none";
  const XcFormat format = xc_format_from_name (quantisers[__i__].format);
  const gdouble limit = quantisers[__i__].limit;
  g_autofree gchar *settings =
      g_strdup_printf ("channels=8 taps=4 scale=%g", quantisers[__i__].scale);
  g_autoptr (GBytes) floats = channelize (source, settings);
  g_autoptr (GstElement) pipeline = test_parse (
      "%s ! channelizer name=c %s format=%s report-interval-spectra=50 ! "
      "fakesink name=out",
      source, settings, quantisers[__i__].format);
  g_autoptr (GstElement) element =
      gst_bin_get_by_name (GST_BIN (pipeline), "c");
  guint64 counts[3] = { 0 }, n_clipped = 0, property = 0;

  gst_bus_enable_sync_message_emission (GST_ELEMENT_BUS (pipeline));
  g_signal_connect (GST_ELEMENT_BUS (pipeline), "sync-message::element",
      G_CALLBACK (note_count), counts);
  g_autoptr (TestRun) run = test_run_pipeline (pipeline, NULL);
  g_autoptr (GBytes) integers = test_run_plane (run, "data");
  const gsize count = g_bytes_get_size (floats) / 8;
  for (gsize i = 0; i < count; i++) {
    const double complex value = number_at (XC_FORMAT_CF32, floats, i);
    const gdouble real = rint (creal (value)), imaginary = rint (cimag (value));

    n_clipped += fabs (real) > limit || fabs (imaginary) > limit;
    if (number_at (format, integers, i) !=
        complex_of (
            CLAMP (real, -limit, limit), CLAMP (imaginary, -limit, limit)))
      fail ("sample %zu is not %g%+gi", i, real, imaginary);
  }
  g_object_get (element, "clipped", &property, NULL);
  fail_unless (n_clipped > 0);
  fail_unless_equals_uint64 (property, n_clipped);
  fail_unless_equals_uint64 (counts[0], n_clipped);
  fail_unless_equals_uint64 (counts[1], count);
  fail_unless_equals_uint64 (counts[2], 3);
  fail_unless_equals_int (strstr (run->warnings->str, "lower scale") != NULL,
      quantisers[__i__].warns);
}
GST_END_TEST

#define DESCRIBED(fields) \
  NOISE TEST_CAPS ("frequency-hz=1.0e9,sample-period-s=1.0e-6" fields) " ! "

static const struct {
  const gchar *line, *cause;
} mistakes[] = {
  { "arraytestsrc format=cf64 shape=1x1x9x1 ! channelizer",
      "arrayconvert format=cf32" },
  { NOISE "channelizer delays-ns=1,2", "the field frequency-hz" },
  { DESCRIBED ("") "channelizer delays-ns=1,2,3", "has 3 numbers" },
  { DESCRIBED ("") "channelizer delays-ns=1,2ns", "'2ns'" },
  { DESCRIBED ("") "channelizer delays-ns=@none.txt", "none.txt" },
  { DESCRIBED ("") "channelizer delays-ns=0,-3e9", "at most 2e+09 ns" },
  { NOISE TEST_CAPS (
        "frequency-hz=1.0e9,sample-period-s=1.0e-9") " ! channelizer "
                                                     "delays-ns=0,1e9",
      "shorter delays" },
  { DESCRIBED ("") "channelizer phase-centre=1,2", "the field epoch-s" },
  { DESCRIBED (",epoch-s=1700000000") "channelizer phase-centre=1,2",
      "telescope=FILE" },
  { DESCRIBED (",channel-width-hz=7.5e5") "channelizer",
      "oversampled by 1.33" },
  { DESCRIBED (",channel-width-hz=1") "channelizer", "check the units" },
  { "skysimsrc ! channelizer phase-centre=up", "phase-centre" },
  { "skysimsrc ! channelizer input-phased=false", "no phase centre" },
  { "arraytestsrc shape=2x64 ! c.gains " NOISE "channelizer name=c",
      "[ant=2][chan=192][pol=2]" },
};

GST_START_TEST (a_mistake_is_named)
{
  test_launch_fails (
      mistakes[__i__].cause, "%s ! fakesink", mistakes[__i__].line);
}
GST_END_TEST

GST_START_TEST (too_few_samples_and_a_doubtful_width_are_warned_of)
{
  g_autoptr (TestRun) run = test_launch (
      DESCRIBED (",channel-width-hz=3.0e6") "channelizer ! fakesink name=out");

  fail_unless_equals_int (run->buffers->len, 0);
  test_assert_mentions (
      run->warnings->str, "400 samples gave no spectrum, which needs 1024");
  test_assert_mentions (run->warnings->str, "3e+06 Hz wide");
}
GST_END_TEST

GST_START_TEST (a_centre_that_has_set_and_a_delay_past_the_end_are_warned_of)
{
  g_autoptr (TestRun) run =
      test_launch ("skysimsrc antennas=2 channels=1 samples=1100 ! channelizer "
                   "phase-centre=321,-40.6 delays-ns=0,3e6 ! fakesink");

  test_assert_mentions (run->warnings->str, "321,-40.6 is 89.");
  test_assert_mentions (run->warnings->str, "delays reach 1500 samples");
}
GST_END_TEST

static XcCounters
count_run (gint n_samples)
{
  const XcCounters before = xc_device_counters ();

  test_run_free (test_launch (
      "skysimsrc samples=%d channel-width-hz=2e7 ! channelizer channels=16 "
      "format=ci8 "
      "phase-centre=100,10 ! fakesink",
      n_samples));

  const XcCounters after = xc_device_counters ();
  return (XcCounters){ .allocations = after.allocations - before.allocations,
    .host_waits = after.host_waits - before.host_waits };
}

GST_START_TEST (more_buffers_take_no_more_waits_or_allocations)
{
  const XcCounters few = count_run (8192), many = count_run (32768);

  fail_unless (few.allocations > 0);
  fail_unless_equals_uint64 (many.allocations, few.allocations);
  fail_unless_equals_uint64 (many.host_waits, few.host_waits);
}
GST_END_TEST

GST_START_TEST (samples_that_all_round_to_0_draw_a_warning)
{
  for (gint is_faint = 0; is_faint < 2; is_faint++) {
    g_autoptr (TestRun) run = test_launch (
        "skysimsrc antennas=2 channels=1 samples=256 ! channelizer channels=8 "
        "format=ci8 scale=%s ! fakesink",
        is_faint ? "1e-6" : "0.1");

    fail_unless_equals_int (
        strstr (run->warnings->str, "rounded to 0") != NULL, is_faint);
  }
}
GST_END_TEST

static void
add_cases (TCase *cases)
{
  TEST_ADD_FOR_EACH (
      cases, spectra_are_the_direct_sum_however_the_input_is_cut, banks);
  tcase_add_test (cases, a_buffer_of_many_batches_gives_the_bits_of_short_ones);
  tcase_add_test (cases, a_plain_array_is_taken_whichever_way_it_is_cut);
  tcase_add_test (cases, a_file_may_give_each_antenna_one_delay);
  TEST_ADD_FOR_EACH (cases,
      integers_are_the_floats_rounded_and_their_clipping_is_counted,
      quantisers);
  TEST_ADD_FOR_EACH (cases, a_mistake_is_named, mistakes);
  tcase_add_test (cases, too_few_samples_and_a_doubtful_width_are_warned_of);
  tcase_add_test (
      cases, a_centre_that_has_set_and_a_delay_past_the_end_are_warned_of);
  if (test_backend () == XC_BACKEND_CUDA)
    tcase_add_test (cases, more_buffers_take_no_more_waits_or_allocations);
  tcase_add_test (cases, samples_that_all_round_to_0_draw_a_warning);
}

TEST_MAIN (add_cases)
