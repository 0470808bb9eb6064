/* What a file of voltages says of itself, whatever its format. */
#pragma once

#include <glib.h>

#include "kernels/runtime/format.h"

#define XCORR_RECORDING_ERROR (xcorr_recording_error_quark ())
#define XCORR_SECONDS_PER_DAY 86400
#define XCORR_MJD_OF_UNIX_EPOCH 40587
/* The most antennas or channels, which keeps products of sizes in 64 bits. */
#define XCORR_RECORDING_MAX_SIZE (1 << 24)

/* Seconds, or days, in two parts: one double has too few digits for a date. */
typedef struct {
  gint64 whole;
  gdouble fraction;
} XcorrSplitNumber;

/* What is unknown is NAN, NULL or empty. */
typedef struct {
  XcFormat format;
  guint64 n_antennas;
  guint64 n_channels;
  guint64 n_pols;
  guint64 n_samples; /* 0 if unknown */
  gchar feeds[4];    /* such as X:Y */

  gdouble band_centre_hz;
  gdouble channel_width_hz;
  gdouble sample_period_s;
  gboolean has_epoch;
  XcorrSplitNumber epoch; /* Unix time of sample count 0 */
  guint64 first_sample;
  gdouble dut1_s;

  gchar *telescope_name;
  gchar *instrument;
  gchar *source_name;
  GStrv antenna_names;
  gdouble ra; /* radians */
  gdouble dec;
} XcorrRecording;

XcorrRecording *xcorr_recording_new (void);
void xcorr_recording_free (XcorrRecording *recording);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (XcorrRecording, xcorr_recording_free)

/* How far the band's centre lies above the centre of channel 0. */
gdouble xcorr_recording_centre_offset_hz (const XcorrRecording *recording);
/* Moves the epoch, and leaves its fraction in [0, 1). */
void xcorr_recording_shift_epoch (XcorrRecording *recording, gdouble seconds);

GQuark xcorr_recording_error_quark (void);
/* Sets @error, unless it is set already, and returns FALSE. */
gboolean xcorr_recording_fail (GError **error, const gchar *format, ...)
    G_GNUC_PRINTF (2, 3);

/* Where a reader or a writer tells of what is odd but not fatal. */
typedef struct {
  void (*post) (gpointer owner, const gchar *text);
  gpointer owner;
} XcorrWarner;

void xcorr_warn (const XcorrWarner *warner, const gchar *format, ...)
    G_GNUC_PRINTF (2, 3);
