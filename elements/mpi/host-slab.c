#include "elements/mpi/host-slab.h"

#include <string.h>

#include "plugin/error.h"

static GstXcorrSlab
outline (const GstXcorrInfo *info, guint64 start, guint64 end)
{
  GstXcorrSlab slab = { .info = info, .start = start, .end = end };

  gst_xcorr_info_layout (info, end - start, &slab.layout);
  return slab;
}

/* Takes @bytes. */
static XcorrHostSlab *
wrap (GstXcorrSlab slab, GBytes *bytes)
{
  const guint8 *data = g_bytes_get_data (bytes, NULL);

  for (guint i = 0; i < slab.info->n_planes; i++)
    slab.planes[i] = (gpointer) (data + slab.layout.offsets[i]);
  return g_memdup2 (&(XcorrHostSlab){ slab, bytes }, sizeof (XcorrHostSlab));
}

XcorrHostSlab *
xcorr_host_slab_new (
    const GstXcorrInfo *info, guint64 start, guint64 end, GError **error)
{
  const GstXcorrSlab slab = outline (info, start, end);
  gpointer data = g_try_malloc0 (slab.layout.size + 1);

  if (data != NULL)
    return wrap (slab, g_bytes_new_take (data, slab.layout.size));
  gst_xcorr_fail (error, GST_XCORR_ERROR_MEMORY,
      "the host has no memory for a slab of %zu bytes", slab.layout.size);
  return NULL;
}

void
xcorr_host_slab_free (XcorrHostSlab *slab)
{
  g_clear_pointer (&slab->bytes, g_bytes_unref);
  g_free (slab);
}

XcorrHostSlab *
xcorr_host_slab_fetch (XcContext *context, const GstXcorrSlab *from,
    gboolean to_keep, GError **error)
{
  if (!to_keep && context->backend == XC_BACKEND_CPU)
    return g_memdup2 (&(XcorrHostSlab){ *from, NULL }, sizeof (XcorrHostSlab));

  g_autoptr (XcorrHostSlab) copy =
      xcorr_host_slab_new (from->info, from->start, from->end, error);
  if (copy == NULL ||
      !xc_download (
          context, copy->slab.planes[0], from->planes[0], from->layout.size))
    return NULL;
  copy->slab.lost = from->lost;
  return g_steal_pointer (&copy);
}

XcorrHostSlab *
xcorr_host_slab_cut (
    const GstXcorrSlab *from, guint64 start, guint64 end, GError **error)
{
  XcContext host = { .backend = XC_BACKEND_CPU };
  XcorrHostSlab *cut = xcorr_host_slab_new (from->info, start, end, error);

  if (cut == NULL)
    return NULL;
  cut->slab.lost = from->lost;
  for (guint i = 0; i < from->info->n_planes; i++)
    gst_xcorr_slab_copy_plane (&host, &cut->slab, i, from, i);
  return cut;
}

gboolean
xcorr_host_slab_send (
    GstXcorrGroup *group, const GstXcorrSlab *slab, GError **error)
{
  const XcorrSlabHead head = slab != NULL
      ? (XcorrSlabHead){ slab->start, slab->end, slab->lost != FALSE, FALSE }
      : (XcorrSlabHead){ .is_end = TRUE };

  return gst_xcorr_group_send (group, 0, &head, sizeof head, error) &&
      (slab == NULL ||
          gst_xcorr_group_send (
              group, 0, slab->planes[0], slab->layout.size, error));
}

static GBytes *
receive_exactly (GstXcorrGroup *group, guint from, gsize size, GError **error)
{
  g_autoptr (GBytes) bytes = gst_xcorr_group_receive (group, from, error);

  if (bytes == NULL || g_bytes_get_size (bytes) == size)
    return g_steal_pointer (&bytes);
  GST_XCORR_BAD_FORMAT (error,
      "rank %u is out of step with rank 0: it sent %zu bytes, not %zu", from,
      g_bytes_get_size (bytes), size);
  return NULL;
}

gboolean
xcorr_slab_head_receive (
    GstXcorrGroup *group, guint from, XcorrSlabHead *head, GError **error)
{
  g_autoptr (GBytes) bytes = receive_exactly (group, from, sizeof *head, error);

  if (bytes != NULL)
    memcpy (head, g_bytes_get_data (bytes, NULL), sizeof *head);
  return bytes != NULL;
}

XcorrHostSlab *
xcorr_host_slab_receive (GstXcorrGroup *group, guint from,
    const GstXcorrInfo *info, const XcorrSlabHead *head, GError **error)
{
  GstXcorrSlab slab = outline (info, head->start, head->end);
  GBytes *bytes = receive_exactly (group, from, slab.layout.size, error);

  slab.lost = head->is_lost != 0;
  return bytes != NULL ? wrap (slab, bytes) : NULL;
}
