/* calibrator's properties, and the work that they ask for on a stream. */
#pragma once

#include "elements/formats/sky/solutions.h"
#include "elements/formats/sky/source-list.h"
#include "kernels/calibrator/calibrator.h"
#include "plugin/content/beam.h"
#include "plugin/content/channels.h"
#include "plugin/content/observation.h"

typedef enum {
  XCORR_RESTORE_AUTO,
  XCORR_RESTORE_CATALOGUE,
  XCORR_RESTORE_APPARENT,
} XcorrRestorePlace;

typedef struct {
  gchar *sources, *solutions, *load_solutions;
  gint peel_sources;
  guint jones_sources, passes, band_channels;
  gdouble jones_step, jones_rms, max_offset_arcsec, min_snr;
  gboolean gains, leakage;
  guint gain_channels, gain_steps;
  gdouble uv_min, uv_max, uv_taper;
  gboolean restore;
  gint restore_at; /* an XcorrRestorePlace */
} XcorrCalibratorSettings;

/* @offset is that of the settings in the instance. */
void xcorr_calibrator_settings_install (gpointer klass, gsize offset);
/* Returns: (transfer full): the list, which is empty if none is needed. */
XcorrSourceList *xcorr_calibrator_settings_read_sources (
    const XcorrCalibratorSettings *settings, GError **error);

/* Owns what its setup points at, except the sky. */
typedef struct {
  XcCalibratorSetup setup; /* without `share` and `restores_offsets` */
  XcorrSolutionsLayout layout;
  GstXcorrObservation *observation;
  GstXcorrChannels channels;
  GstXcorrBeam beam;
  gint64 epoch_s;
  gdouble epoch_fraction_s;
} XcorrCalibratorJob;

gboolean xcorr_calibrator_job_init (XcorrCalibratorJob *job,
    const XcorrCalibratorSettings *settings, const XcorrSourceList *sources,
    const GstXcorrStream *stream, GError **error);
void xcorr_calibrator_job_clear (XcorrCalibratorJob *job);

/* How many channels of that width share a Jones matrix. */
guint64 xcorr_calibrator_band_channels (
    const XcorrCalibratorSettings *settings, gdouble width_hz);
