#include "elements/formats/sky/plane-means.h"

#include <math.h>
#include <string.h>

struct XcorrPlaneMeans {
  XcorrDiskFile *file;
  gsize n_planes, n_pixels;
  guint8 *is_stored;      /* [plane] */
  guint8 *plane_has_data; /* [plane] */
  gboolean has_data, has_signal;
  XcorrMean piece[XCORR_MEANS_AT_ONCE];
};

XcorrPlaneMeans *
xcorr_plane_means_new (
    const gchar *neighbour, gsize n_planes, gsize n_pixels, GError **error)
{
  XcorrDiskFile *file = xcorr_disk_file_new_scratch (neighbour, error);

  if (file == NULL)
    return NULL;

  XcorrPlaneMeans *means = g_new0 (XcorrPlaneMeans, 1);
  means->file = file;
  means->n_planes = n_planes;
  means->n_pixels = n_pixels;
  means->is_stored = g_new0 (guint8, n_planes);
  means->plane_has_data = g_new0 (guint8, n_planes);
  return means;
}

void
xcorr_plane_means_free (XcorrPlaneMeans *means)
{
  xcorr_disk_file_free (means->file);
  g_free (means->is_stored);
  g_free (means->plane_has_data);
  g_free (means);
}

void
xcorr_plane_means_forget (XcorrPlaneMeans *means)
{
  memset (means->is_stored, 0, means->n_planes);
  memset (means->plane_has_data, 0, means->n_planes);
  means->has_data = means->has_signal = FALSE;
}

gboolean
xcorr_plane_means_have_data (const XcorrPlaneMeans *means)
{
  return means->has_data;
}

gboolean
xcorr_plane_means_have_data_in (const XcorrPlaneMeans *means, gsize plane)
{
  return means->plane_has_data[plane];
}

gboolean
xcorr_plane_means_have_signal (const XcorrPlaneMeans *means)
{
  return means->has_signal;
}

static guint64
offset_of (const XcorrPlaneMeans *means, gsize plane, gsize pixel)
{
  return (plane * means->n_pixels + pixel) * sizeof (XcorrMean);
}

const XcorrMean *
xcorr_plane_means_get (XcorrPlaneMeans *means, gsize plane, gsize first,
    gsize count, GError **error)
{
  if (!means->is_stored[plane])
    for (gsize i = 0; i < count; i++)
      means->piece[i] = (XcorrMean){ NAN, 0 };
  else if (!xcorr_disk_file_read (means->file, offset_of (means, plane, first),
               means->piece, count * sizeof (XcorrMean), error))
    return NULL;
  return means->piece;
}

static gboolean
join (XcorrMean *mean, gfloat value, gfloat weight)
{
  if (!(weight > 0 && isfinite (weight) && isfinite (value)))
    return FALSE;
  mean->value = mean->weight > 0
      ? mean->value + (value - mean->value) * (weight / (mean->weight + weight))
      : value;
  mean->weight += weight;
  return TRUE;
}

gboolean
xcorr_plane_means_add (XcorrPlaneMeans *means, gsize plane,
    const gfloat *values, gdouble weight, const gfloat *factors, GError **error)
{
  for (gsize first = 0; first < means->n_pixels; first += XCORR_MEANS_AT_ONCE) {
    const gsize count = MIN (XCORR_MEANS_AT_ONCE, means->n_pixels - first);

    if (xcorr_plane_means_get (means, plane, first, count, error) == NULL)
      return FALSE;
    for (gsize i = 0; i < count; i++)
      if (join (&means->piece[i], values[first + i],
              (gfloat) weight * (factors != NULL ? factors[first + i] : 1))) {
        means->has_data = means->plane_has_data[plane] = TRUE;
        means->has_signal |= values[first + i] != 0;
      }
    if (!xcorr_disk_file_write (means->file, offset_of (means, plane, first),
            means->piece, count * sizeof (XcorrMean), error))
      return FALSE;
  }
  means->is_stored[plane] = TRUE;
  return TRUE;
}
