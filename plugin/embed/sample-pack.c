/* gst_xcorr_sample_pack(): separate arrays as the planes of one buffer. */
#include "gst/xcorr/buffer.h"
#include "gst/xcorr/sample.h"
#include "plugin/base/intake.h"
#include "plugin/error.h"
#include "plugin/memory/mapping.h"

static XcorrPiece *
piece_of (GstSample *sample, GError **error)
{
  g_autoptr (XcorrPiece) piece = g_new0 (XcorrPiece, 1);

  piece->stream = gst_xcorr_stream_new ();
  const GstXcorrInfo *info = &piece->stream->info;
  if (!gst_xcorr_sample_describe (
          sample, &piece->stream->info, &piece->start, &piece->end, error))
    return NULL;
  if (info->n_planes > 1 || piece->end < gst_xcorr_info_length (info) ||
      piece->start > 0) {
    GST_XCORR_BAD_FORMAT (error,
        "only whole arrays of one plane can be packed, and '%s' is not",
        info->planes[0].name);
    return NULL;
  }
  piece->buffer = gst_buffer_ref (gst_sample_get_buffer (sample));
  return g_steal_pointer (&piece);
}

static guint64
size_in (const XcorrPiece *piece, guint axis)
{
  const GstXcorrInfo *info = &piece->stream->info;

  return axis == info->slab_axis ? piece->end : info->axes[axis].size;
}

static gboolean
add_plane (
    GstXcorrInfo *info, guint64 length, const XcorrPiece *piece, GError **error)
{
  const GstXcorrInfo *own = &piece->stream->info;
  const GstXcorrPlane *plane = own->planes;
  g_autofree gchar *axes = gst_xcorr_info_plane_axes (own, 0);

  for (guint i = 0; i < own->n_axes; i++) {
    const gchar *name = own->axes[i].name;
    const gint axis = gst_xcorr_info_find_axis (info, name);

    if (axis < 0) {
      if (!gst_xcorr_info_add_axis (info, name, size_in (piece, i), error))
        return FALSE;
      continue;
    }

    const guint64 size =
        (guint) axis == info->slab_axis ? length : info->axes[axis].size;
    if (size_in (piece, i) != size)
      return GST_XCORR_BAD_FORMAT (error,
          "the axis '%s' has the size %" G_GUINT64_FORMAT
          " in the plane '%s', but %" G_GUINT64_FORMAT " in those before it",
          name, size_in (piece, i), plane->name, size);
  }
  return gst_xcorr_info_add_plane (
      info, plane->name, plane->format, axes, plane->merge, error);
}

static gboolean
copy_plane (XcorrIntake *intake, GstXcorrSlab *to, guint plane,
    XcorrPiece *piece, GError **error)
{
  GstXcorrSlab from;

  if (!xcorr_intake_fetch (intake, piece, error) ||
      !xcorr_slab_map_piece (&from, intake->compute, piece, error))
    return FALSE;

  const XcRows rows = { .to = to->planes[plane],
    .from = from.planes[0],
    .row_bytes = from.layout.size,
    .n_rows = 1 };
  return xcorr_slab_release (&from, intake->compute,
      xc_copy_rows (&intake->compute->context, &rows), error);
}

static GstBuffer *
copy_planes (const GstXcorrInfo *info, const GPtrArray *pieces, GError **error)
{
  const XcorrPiece *first = pieces->pdata[0];
  XcorrCompute compute;
  XcorrIntake intake = { 0 };
  GstXcorrSlab slab;
  GstBuffer *buffer = NULL;

  if (!xcorr_compute_open (
          &compute, gst_xcorr_buffer_get_device (first->buffer), error))
    return NULL;
  xcorr_intake_start (&intake, &compute);
  if (xcorr_slab_map_new (
          &slab, &compute, intake.pool, info, 0, first->end, error)) {
    gboolean copied = TRUE;

    for (guint i = 0; copied && i < pieces->len; i++)
      copied = copy_plane (&intake, &slab, i, pieces->pdata[i], error);
    buffer = xcorr_slab_unmap (&slab, &compute, copied, error);
  }
  xcorr_intake_stop (&intake);
  xc_context_close (&compute.context);

  /* So that slabs of an unbounded axis follow on from each other. */
  if (buffer != NULL && gst_xcorr_info_length (info) == 0 &&
      !GST_BUFFER_OFFSET_IS_VALID (first->buffer))
    GST_BUFFER_OFFSET (buffer) = GST_BUFFER_OFFSET_END (buffer) =
        GST_BUFFER_OFFSET_NONE;
  return buffer;
}

GstSample *
gst_xcorr_sample_pack (
    GstSample *const *samples, guint n_samples, GError **error)
{
  g_autoptr (GPtrArray) pieces =
      g_ptr_array_new_with_free_func ((GDestroyNotify) xcorr_piece_free);

  g_return_val_if_fail (samples != NULL && n_samples > 0, NULL);

  for (guint i = 0; i < n_samples; i++) {
    XcorrPiece *piece = piece_of (samples[i], error);

    if (piece == NULL)
      return NULL;
    g_ptr_array_add (pieces, piece);
  }

  const XcorrPiece *first = pieces->pdata[0];
  GstXcorrInfo info = first->stream->info;
  for (guint i = 1; i < n_samples; i++)
    if (!add_plane (&info, first->end, pieces->pdata[i], error))
      return NULL;
  if (!gst_xcorr_info_check (&info, error))
    return NULL;

  xc_thread_borrow ();
  g_autoptr (GstBuffer) buffer = copy_planes (&info, pieces, error);
  xc_thread_return ();
  if (buffer == NULL)
    return NULL;

  g_autoptr (GstCaps) caps = gst_xcorr_info_to_caps (&info);
  return gst_sample_new (buffer, caps, NULL, NULL);
}
