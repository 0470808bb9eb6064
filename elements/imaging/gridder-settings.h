/* From gridder's properties and its input to what the kernel needs. */
#pragma once

#include "kernels/gridder/gridder.h"
#include "plugin/content/channels.h"

G_BEGIN_DECLS

typedef enum {
  XCORR_WINDOW_SEMICIRCLE,
  XCORR_WINDOW_SPHEROIDAL,
} XcorrWindowKind;

typedef struct {
  guint size;
  gdouble pixel_arcsec;
  gint weighting;
  gdouble robustness;
  gdouble uv_min, uv_max;
  gint w_correction;
  gint window;
  gdouble accuracy;
  guint support;
  gboolean combine_channels;
  gboolean psf;
  gboolean baseline_kernels;
} XcorrGridderSettings;

typedef struct {
  XcGridderSetup setup;
  gdouble pixel_arcsec;
  gboolean uses_tiles;
  gchar products[GST_XCORR_TEXT_SIZE];
} XcorrGridderJob;

gboolean xcorr_gridder_job_init (XcorrGridderJob *job, GstElement *element,
    const XcorrGridderSettings *settings, const GstXcorrStream *input,
    const GstXcorrChannels *channels, GError **error);

G_END_DECLS
