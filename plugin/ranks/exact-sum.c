#include "plugin/ranks/exact-sum.h"

#include "kernels/runtime/format.h"
#include "plugin/stream/subject.h"

/* Holds the exponent of each plane that has a twin. */
#define SUBJECT "exact-sums"
#define LIMB_AXIS "limb"

gboolean
gst_xcorr_stream_add_exact_twin (
    GstXcorrStream *stream, const gchar *name, gint exponent, GError **error)
{
  GstXcorrInfo *info = &stream->info;
  const gint plane = gst_xcorr_info_find_plane (info, name);

  g_return_val_if_fail (plane >= 0, FALSE);

  g_autofree gchar *own_axes = gst_xcorr_info_plane_axes (info, (guint) plane);
  g_autofree gchar *axes = g_strconcat (own_axes, ":" LIMB_AXIS, NULL);
  g_autofree gchar *twin = g_strconcat (name, GST_XCORR_EXACT_SUFFIX, NULL);
  g_autofree gchar *text = g_strdup_printf ("%d", exponent);

  gst_xcorr_subject_set_text (stream, SUBJECT, name, text);
  return (gst_xcorr_info_find_axis (info, LIMB_AXIS) >= 0 ||
             gst_xcorr_info_add_axis (
                 info, LIMB_AXIS, XC_EXACT_LIMBS, error)) &&
      gst_xcorr_info_add_plane (
          info, twin, XC_FORMAT_I64, axes, GST_XCORR_MERGE_SUM, error);
}

/* An element in between may have changed the plane, and left its twin. */
static gboolean
is_twin (const GstXcorrInfo *info, const GstXcorrPlane *plane,
    const GstXcorrPlane *twin)
{
  return plane->format == XC_FORMAT_F64 && twin->format == XC_FORMAT_I64 &&
      twin->rank == plane->rank + 1 &&
      memcmp (twin->axes, plane->axes, plane->rank * sizeof *plane->axes) ==
      0 &&
      twin->axes[plane->rank] != info->slab_axis &&
      info->axes[twin->axes[plane->rank]].size == XC_EXACT_LIMBS;
}

static gint
find_twin (const GstXcorrStream *stream, guint plane)
{
  const GstXcorrInfo *info = &stream->info;
  const gchar *own_name = info->planes[plane].name;
  g_autofree gchar *name = g_strconcat (own_name, GST_XCORR_EXACT_SUFFIX, NULL);
  const gint twin = gst_xcorr_info_find_plane (info, name);

  return twin >= 0 &&
          gst_xcorr_subject_get_text (stream, SUBJECT, own_name) != NULL &&
          is_twin (info, &info->planes[plane], &info->planes[twin])
      ? twin
      : -1;
}

void
gst_xcorr_stream_round_exact_sums (
    const GstXcorrStream *stream, gpointer const *planes, guint64 length)
{
  const GstXcorrInfo *info = &stream->info;
  GstXcorrLayout layout;

  gst_xcorr_info_layout (info, length, &layout);
  for (guint plane = 0; plane < info->n_planes; plane++) {
    const gint twin = find_twin (stream, plane);

    if (twin < 0)
      continue;

    const gint exponent = (gint) g_ascii_strtoll (
        gst_xcorr_subject_get_text (stream, SUBJECT, info->planes[plane].name),
        NULL, 10);
    const XcExact *sums = planes[twin];
    gdouble *rounded = planes[plane];
    for (gsize i = 0; i < layout.sizes[plane] / sizeof *rounded; i++)
      rounded[i] = xc_exact_round (&sums[i], exponent);
  }
}

void
gst_xcorr_stream_drop_exact_twins (GstXcorrStream *stream)
{
  GstXcorrInfo *info = &stream->info;
  const guint last_axis = info->n_axes - 1;
  gboolean is_used = FALSE;

  if (gst_xcorr_subject_get (stream, SUBJECT) == NULL)
    return;
  gst_structure_remove_field (stream->metadata, SUBJECT);
  while (info->n_planes > 1 &&
      g_str_has_suffix (
          info->planes[info->n_planes - 1].name, GST_XCORR_EXACT_SUFFIX))
    info->planes[--info->n_planes] = (GstXcorrPlane){ 0 };

  for (guint i = 0; i < info->n_planes; i++)
    is_used |= gst_xcorr_plane_find_axis (&info->planes[i], last_axis) >= 0;
  if (!is_used)
    info->axes[--info->n_axes] = (GstXcorrAxis){ 0 };
}
