/* Weighted means of planes of floats, pixel by pixel. They are kept in a
 * scratch file, so that memory does not grow with their number. */
#pragma once

#include "elements/formats/disk-file.h"

#define XCORR_MEANS_AT_ONCE 32768

/* A pixel without data is NaN, and has the weight 0. */
typedef struct {
  gfloat value, weight;
} XcorrMean;

typedef struct XcorrPlaneMeans XcorrPlaneMeans;

/* The file lies on the disk of @neighbour. */
XcorrPlaneMeans *xcorr_plane_means_new (
    const gchar *neighbour, gsize n_planes, gsize n_pixels, GError **error);
void xcorr_plane_means_free (XcorrPlaneMeans *means);
/* Starts again. */
void xcorr_plane_means_forget (XcorrPlaneMeans *means);
gboolean xcorr_plane_means_have_data (const XcorrPlaneMeans *means);
gboolean xcorr_plane_means_have_data_in (
    const XcorrPlaneMeans *means, gsize plane);
/* Whether any of the data was other than 0. */
gboolean xcorr_plane_means_have_signal (const XcorrPlaneMeans *means);

/* A value's weight is @weight, times its factor unless @factors is NULL. */
gboolean xcorr_plane_means_add (XcorrPlaneMeans *means, gsize plane,
    const gfloat *values, gdouble weight, const gfloat *factors,
    GError **error);
/* Returns: (transfer none): @count pixels from @first on, at most
 * XCORR_MEANS_AT_ONCE, until the next call.
 */
const XcorrMean *xcorr_plane_means_get (XcorrPlaneMeans *means, gsize plane,
    gsize first, gsize count, GError **error);
