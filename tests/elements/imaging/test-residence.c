/* From visintegrator to regridder the data stays on the device. */
#include "tests/support/calibration.h"
#include "tests/support/suite.h"

#define DUMPS_PER_CADENCE 4
#define CALIBRATOR "calibrator sources=five.txt gains=true "

static XcCounters
count_run (gint n_cadences, gboolean with_kernels, const gchar *calibration)
{
  const XcCounters before = xc_device_counters ();

  test_run_free (test_launch (
      "skysimsrc content=visibility antennas=32 site=mwa phase-centre=zenith "
      "start-time=2024-02-12T12:00:00Z "
      "frequency-hz=2e8 channel-width-hz=4e4 channels=4 beam=mwa dump-s=2 "
      "dumps=%d ionosphere-rms-arcsec=10 announce-ionosphere=true ! "
      "visintegrator cadence-s=8 ! %s gridder size=125 pixel-arcsec=300 "
      "weighting=briggs baseline-kernels=%d ! imager ! polconverter beam=mwa ! "
      "regridder ! "
      "fakesink",
      n_cadences * DUMPS_PER_CADENCE, calibration, with_kernels));

  const XcCounters after = xc_device_counters ();
  return (XcCounters){ .device_bytes = after.device_bytes - before.device_bytes,
    .downloads = after.downloads - before.downloads,
    .host_waits = after.host_waits - before.host_waits };
}

GST_START_TEST (more_cadences_take_no_more_downloads_waits_or_memory)
{
  const XcCounters few = count_run (4, __i__, ""),
                   many = count_run (20, __i__, "");

  fail_unless (few.device_bytes > 0);
  fail_unless_equals_uint64 (many.downloads, few.downloads);
  fail_unless_equals_uint64 (many.host_waits, few.host_waits);
  fail_unless_equals_uint64 (many.device_bytes, few.device_bytes);
}
GST_END_TEST

GST_START_TEST (calibration_waits_as_often_for_many_sources_as_for_one)
{
  test_write_five_sources ();

  const XcCounters one = count_run (4, FALSE, CALIBRATOR "peel-sources=1 !");
  const XcCounters few = count_run (4, FALSE, CALIBRATOR "passes=3 !");
  const XcCounters many = count_run (20, FALSE, CALIBRATOR "passes=3 !");
  fail_unless_equals_uint64 (few.downloads, one.downloads);
  fail_unless_equals_uint64 (few.host_waits, one.host_waits);
  fail_unless_equals_uint64 (many.device_bytes, few.device_bytes);
}
GST_END_TEST

static void
add_cases (TCase *cases)
{
  tcase_add_test (
      cases, calibration_waits_as_often_for_many_sources_as_for_one);
  tcase_add_loop_test (
      cases, more_cadences_take_no_more_downloads_waits_or_memory, 0, 2);
}

TEST_MAIN_CUDA (add_cases)
