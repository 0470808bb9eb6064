/* The properties of skysimsrc. */
#pragma once

#include "plugin/content/beam.h"

/* UT1 - UTC was within a millisecond of 0 on this day. */
#define XCORR_DEFAULT_START_TIME "2024-02-12T08:00:00Z"
#define XCORR_MAX_SAMPLE_PERIOD_S 3600.0
#define XCORR_MAX_OFFSET_ARCSEC 36000.0

typedef enum {
  XCORR_LAYOUT_DISC,
  XCORR_LAYOUT_CONDENSED,
} XcorrLayout;

typedef struct {
  gint makes_visibilities;

  gchar *telescope;
  gchar *observation;
  guint antennas;
  XcorrLayout layout;
  gdouble array_radius_m;
  gchar *site;
  gchar *point_sources;
  gchar *sources;
  gchar *phase_centre;
  gdouble sefd_jy;
  guint channels;
  guint polarisations;
  gdouble frequency_hz;
  gdouble channel_width_hz;
  gchar *start_time;
  gdouble dut1;
  guint64 seed;
  gchar *gains;
  gdouble gain_rms;
  gchar *ionosphere_arcsec;
  gdouble ionosphere_rms_arcsec;

  /* Of voltages. */
  guint64 samples;
  gint format;
  gdouble scale;
  gdouble sample_period_s;

  /* Of visibilities. */
  guint64 dumps;
  gdouble dump_s;
  gint sign;
  gboolean autocorrelations;
  XcBeamKind beam;
  gdouble dish_diameter_m;
  gdouble dead_dipole_fraction;
  gboolean announce_ionosphere;
} XcorrSkysimSettings;

/* No voltage or visibility is drawn from these streams of random numbers. */
#define XCORR_LAYOUT_STREAM G_MAXUINT64
#define XCORR_GAIN_STREAM (G_MAXUINT64 - 1)
#define XCORR_DIPOLE_STREAM (G_MAXUINT64 - 2)
#define XCORR_IONOSPHERE_STREAM (G_MAXUINT64 - 3)

/* @offset is that of the settings in the instance. */
void xcorr_skysim_add_properties (gpointer klass, gsize offset);
/* Fails if a property is set that the others leave without effect. */
gboolean xcorr_skysim_check_properties (
    gpointer element, const XcorrSkysimSettings *settings, GError **error);

/* Reads the list @text of finite numbers, with commas between them.
 * Returns: how many there are; or 0 if they are bad, or more than @most. */
guint xcorr_skysim_parse_numbers (
    const gchar *text, gdouble *numbers, guint most);
