/* Small jobs for the many variants of some CUDA kernels, each of which must
 * give what the CPU gives. They are quick under compute-sanitizer too. */
#include "kernels/runtime/format.h"
#include "tests/support/contract-private.h"

#define OUT " ! fakesink name=out"

static void G_GNUC_PRINTF (2, 3)
    compare (gdouble tolerance, const gchar *format, ...)
{
  va_list arguments;

  va_start (arguments, format);
  g_autofree gchar *line = g_strdup_vprintf (format, arguments);
  va_end (arguments);

  g_setenv ("XCORR_BACKEND", "cpu", TRUE);
  g_autoptr (GstElement) cpu_pipeline = test_parse ("%s", line);
  g_setenv ("XCORR_BACKEND", "cuda", TRUE);
  g_autoptr (TestRun) on_cpu = test_run_pipeline (cpu_pipeline, NULL);
  g_autoptr (TestRun) on_cuda = test_launch ("%s", line);

  g_print ("%s\n", line);
  test_contract_compare_back_ends (
      &(TestContract){ .tolerance = tolerance }, on_cuda, on_cpu);
}

static const gchar *const voltage_formats[] = { "ci4", "ci8", "i8", "ci16",
  "i16", "cf32", "f32" };

static void
correlate (
    const gchar *format, gint n_antennas, gint n_pols, const gchar *settings)
{
  compare (0,
      "arraytestsrc content=voltage format=%s shape=%dx1x0x%d length=70 "
      "! correlator integration-rate=0 %s" OUT,
      format, n_antennas, n_pols, settings);
}

GST_START_TEST (every_correlator_kernel)
{
  const gchar *format = voltage_formats[__i__];

  for (gint n_pols = 1; n_pols <= 2; n_pols++) {
    if (strchr (format, 'f') != NULL || strchr (format, '6') != NULL) {
      correlate (format, 19, n_pols, "calculation-mode=single-precision-fp");
      correlate (format, 19, n_pols, "calculation-mode=double-precision-fp");
      continue;
    }
    for (gint n_inputs = 10; n_inputs <= 160; n_inputs *= 2)
      correlate (format, n_inputs / n_pols, n_pols, "");
    g_setenv ("XCORR_CUDA_PORTABLE", "1", TRUE);
    correlate (format, 19, n_pols, "");
    g_unsetenv ("XCORR_CUDA_PORTABLE");
  }
}
GST_END_TEST

/* Delays give the stream a mask. */
GST_START_TEST (masked_voltages_of_every_width)
{
  static const gchar *const formats[] = { "ci4", "ci8", "ci16", "cf32" };

  for (guint i = 0; i < 2 * G_N_ELEMENTS (formats); i++)
    compare (1e-5,
        "skysimsrc antennas=2 channels=1 samples=99 polarisations=%u "
        "! channelizer channels=2 taps=1 delays-ns=0,9000 format=%s "
        "backend=cpu "
        "! %s correlator integration-rate=0" OUT,
        1 + i % 2, formats[i / 2],
        i == 7 ? "channelizer channels=2 taps=1 format=cf32 !" : "");
}
GST_END_TEST

static const gchar *const map_formats[] = { "f32", "cf32", "f64", "cf64" };

GST_START_TEST (every_corrmap_kernel)
{
  static const gchar *const kinds[] = { "normalize=magnitude", "no-data=0",
    "normalize=zncc" };
  static const gchar *const shapes[][2] = { { "20x500", "3x18" },
    { "1x2100", "1x30" }, { "3x9", "20x200" } };

  for (guint i = 0; i < G_N_ELEMENTS (kinds) * G_N_ELEMENTS (shapes); i++)
    compare (0,
        "corrmap name=m window=%1$s %2$s" OUT
        " arraytestsrc format=%3$s shape=%4$s ! m.sink"
        " arraytestsrc format=%3$s shape=%4$s seed=2 ! m.reference",
        shapes[i % 3][1], kinds[i / 3], map_formats[__i__], shapes[i % 3][0]);
}
GST_END_TEST

static const gchar *const pair_modes[] = { "mode=r",
  "mode=rp-pi bins2=0,1,2 los=z", "mode=rp-pi bins2=0,1,2",
  "mode=s-mu bins2=0,0.5,1 los=z", "mode=s-mu bins2=0,0.5,1",
  "mode=theta-z bins2=0,0.5,1" };

GST_START_TEST (every_pair_kernel)
{
  g_autoptr (GRand) random = g_rand_new_with_seed (1);
  g_autoptr (GString) points = g_string_new (NULL);

  for (gint i = 0; i < 5 * 150; i++)
    g_string_append_printf (points, "0.%d%c",
        g_rand_int_range (random, 1000, 9999), i % 5 < 4 ? ' ' : '\n');
  test_write_file ("points.txt", points->str, -1);
  for (guint weighs = 0; weighs < 2; weighs++)
    compare (0,
        "catalogsrc location=points.txt columns=x,y,z,redshift%s ! paircount "
        "bins=0,0.3,0.6,9 %s" OUT,
        weighs ? ",w" : "", pair_modes[__i__]);
}
GST_END_TEST

GST_START_TEST (every_format_is_made_and_tracked)
{
  static const gchar *const scores[] = { "f16", "f32", "f64" };

  for (XcFormat format = XC_FORMAT_U8; format < XC_N_FORMATS; format++)
    compare (0, "arraytestsrc format=%s shape=70" OUT, xc_format_name (format));
  for (guint i = 0; i < 2 * G_N_ELEMENTS (scores); i++)
    compare (0,
        "arraytestsrc format=%s shape=5x3x%u ! peaktracker threshold=1" OUT,
        scores[i / 2], 7 + i % 2);
}
GST_END_TEST

static const gchar *const rare_lines[] = {
  "arraytestsrc shape=3x4 ! fftcorrelate name=c normalize=zncc" OUT
  " arraytestsrc shape=9x8 seed=2 ! c.reference",
  "arraytestsrc shape=3x12x16 ! framealign name=a rounds=1" OUT
  " arraytestsrc shape=12x16 seed=2 ! a.gain",
  "arraytestsrc shape=7x11 ! arrayconvert format=cf32 scale=3 ! "
  "ffttransposer" OUT,
  "arraytestsrc format=f64 shape=7x11 ! arrayconvert format=cf64 scale=3 ! "
  "ffttransposer" OUT,
  "arraytestsrc format=f16 shape=9x8 ! corrmap name=m" OUT
  " arraytestsrc shape=9x8 seed=2 ! m.reference",
  "arraytestsrc format=f16 shape=3x8 ! ffttransposer format=cf16" OUT,
  "skysimsrc content=visibility sources=sky.txt phase-centre=140,40 antennas=6 "
  "channels=2 "
  "frequency-hz=150e6 beam=mwa dead-dipole-fraction=0.2 ! calibrator "
  "sources=sky.txt" OUT,
};

GST_START_TEST (kernels_that_few_jobs_need)
{
  test_write_file (
      "sky.txt", "SOURCE a 9.35 40.1\nFREQ 1.5e8 9 1 0 0\nENDSOURCE\n", -1);
  compare (1e-3, "%s", rare_lines[__i__]);
}
GST_END_TEST

static void
add_cases (TCase *cases)
{
  TEST_ADD_FOR_EACH (cases, every_correlator_kernel, voltage_formats);
  tcase_add_test (cases, masked_voltages_of_every_width);
  TEST_ADD_FOR_EACH (cases, every_corrmap_kernel, map_formats);
  TEST_ADD_FOR_EACH (cases, every_pair_kernel, pair_modes);
  tcase_add_test (cases, every_format_is_made_and_tracked);
  TEST_ADD_FOR_EACH (cases, kernels_that_few_jobs_need, rare_lines);
}

TEST_MAIN_CUDA (add_cases)
