/* The spectrum stream; see docs/fft.md. The last axes of the first plane hold
 * every frequency of an array, and those before them are a batch. */
#pragma once

#include "gst/xcorr/info.h"
#include "kernels/fft/fft.h"

G_BEGIN_DECLS

#define GST_XCORR_CONTENT_SPECTRUM "spectrum"

/* Which direction is divided by the number of points: NumPy's `norm`. */
typedef enum {
  GST_XCORR_SCALING_BACKWARD,
  GST_XCORR_SCALING_ORTHO,
  GST_XCORR_SCALING_FORWARD,
} GstXcorrScaling;

typedef struct {
  guint rank;
  guint64 sizes[XC_FFT_MAX_RANK]; /* logical, in the data's order */
  gboolean is_of_real;            /* so the data's last axis is a half one */
  gboolean is_natural;            /* never read as TRUE for one axis */
  GstXcorrScaling scaling;
} GstXcorrSpectrum;

gboolean gst_xcorr_info_is_spectrum (const GstXcorrInfo *info);
/* Fails unless the fields are there, and the format and shape go with them. */
gboolean gst_xcorr_info_get_spectrum (
    const GstXcorrInfo *info, GstXcorrSpectrum *spectrum, GError **error);
/* These change the content and the fields, not the axes. */
void gst_xcorr_info_set_spectrum (
    GstXcorrInfo *info, const GstXcorrSpectrum *spectrum);
void gst_xcorr_info_remove_spectrum (GstXcorrInfo *info);

/* The place among the stored axes of the data's @axis, and the other way. */
guint gst_xcorr_spectrum_place (const GstXcorrSpectrum *spectrum, guint axis);
/* What the plain sums of a transform of this size and scaling are multiplied
 * by. */
gdouble gst_xcorr_spectrum_scale (
    const GstXcorrSpectrum *spectrum, gboolean is_inverse);

G_END_DECLS
