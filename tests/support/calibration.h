/* Runs lines with a calibrator, and reads what it gives. */
#pragma once

#include <complex.h>

#include "plugin/content/visibility.h"
#include "tests/support/launch.h"

/* A noiseless array under the sources of five.txt, which lie within 6 degrees
 * of the zenith. Each dump is a cadence. */
#define TEST_ARRAY \
  "skysimsrc content=visibility site=mwa start-time=2024-02-12T12:00:00Z " \
  "phase-centre=78,-26.7 array-radius-m=500 channel-width-hz=4e4 "
#define TEST_QUIET_ARRAY TEST_ARRAY "frequency-hz=2e8 sefd-jy=0 "
#define TEST_N_SOURCES 5

typedef struct {
  gdouble ra, dec; /* degrees */
  gdouble stokes[4];
} TestSource;

extern const TestSource test_five_sources[TEST_N_SOURCES];

/* Writes them, with flat spectra and the names a to e, to five.txt; and the
 * first to one.txt. */
void test_write_five_sources (void);

/* Changes the buffers that pass `identity name=spoil`. They must be whole
 * arrays on the host. */
typedef void (*TestSpoilFunc) (const GstXcorrVisibilities *of, gpointer data);

typedef struct {
  TestRun *run;
  GPtrArray *messages; /* the structure of each xcorr-calibration */
} TestCalibration;

/* Runs a line that must succeed. @spoil may be NULL. */
TestCalibration test_calibrate (TestSpoilFunc spoil, gpointer data,
    const gchar *format, ...) G_GNUC_PRINTF (3, 4);
void test_calibration_clear (TestCalibration *calibration);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (TestCalibration, test_calibration_clear)

/* A field of the last message: all of it as text, or one number of it. */
gchar *test_calibration_text (
    const TestCalibration *calibration, const gchar *field);
gdouble test_calibration_number (
    const TestCalibration *calibration, const gchar *field, guint index);

/* The last array of a run, which must be one buffer. It is valid while the run
 * is. */
GstXcorrVisibilities test_last_visibilities (const TestRun *run);
/* The RMS of the last array of @run, less that of @other if it is not NULL.
 * Values that @run has flagged are left out, and must be 0. */
gdouble test_last_rms (const TestRun *run, const TestRun *other);
