#include "elements/array/plane-joiner.h"

#include <string.h>

void
xcorr_plane_joiner_start (XcorrPlaneJoiner *self, const GstXcorrInfo *info,
    guint plane, XcorrArrayWriter *writer, const gchar *path,
    XcorrLossWarning *warning)
{
  XcorrCut cut;

  *self = (XcorrPlaneJoiner){ .plane = plane, .warning = warning };
  self->is_cut =
      gst_xcorr_info_split_plane (info, plane, &cut.n_rows, &cut.inner_bytes);
  cut.length = self->is_cut ? gst_xcorr_info_length (info) : 1;
  self->joiner = xcorr_joiner_new (writer, path, &cut);
}

void
xcorr_plane_joiner_clear (XcorrPlaneJoiner *self)
{
  g_clear_pointer (&self->joiner, xcorr_joiner_free);
  g_clear_pointer (&self->whole, g_free);
}

/* The file has no way to mark what is missing. */
static void
warn_of_loss (XcorrPlaneJoiner *self, const GstXcorrSlab *slab)
{
  if (self->warning->has_warned || (slab->skipped == 0 && !slab->lost))
    return;
  self->warning->has_warned = TRUE;
  GST_ELEMENT_WARNING (self->warning->element, STREAM, FAILED,
      ("indices %" G_GUINT64_FORMAT " to %" G_GUINT64_FORMAT " of the axis "
       "'%s' are missing; they and any later gaps are written as zeros",
          slab->start - slab->skipped,
          (slab->lost ? slab->end : slab->start) - 1,
          slab->info->axes[slab->info->slab_axis].name),
      (NULL));
}

/* Keeps the first copy that was not lost. */
static void
keep_whole_plane (XcorrPlaneJoiner *self, const GstXcorrSlab *slab)
{
  gconstpointer data = slab->planes[self->plane];
  const gsize size = slab->layout.sizes[self->plane];

  if (self->whole == NULL || self->whole_is_lost) {
    g_free (self->whole);
    self->whole = g_memdup2 (data, size);
    self->whole_is_lost = slab->lost;
  } else if (!slab->lost && !self->warning->has_warned &&
      memcmp (self->whole, data, size) != 0) {
    self->warning->has_warned = TRUE;
    GST_ELEMENT_WARNING (self->warning->element, STREAM, FAILED,
        ("plane '%s' lacks the slab axis but differs between the slabs of an "
         "array; the first slab's is written",
            slab->info->planes[self->plane].name),
        (NULL));
  }
}

gboolean
xcorr_plane_joiner_finish (XcorrPlaneJoiner *self, GError **error)
{
  g_autofree gpointer whole = g_steal_pointer (&self->whole);

  self->is_in_array = FALSE;
  return (self->is_cut ||
             xcorr_joiner_add (self->joiner, 0, 1, whole, error)) &&
      xcorr_joiner_end_array (self->joiner, error);
}

gboolean
xcorr_plane_joiner_add (
    XcorrPlaneJoiner *self, const GstXcorrSlab *slab, GError **error)
{
  if (self->is_in_array && slab->start == 0 &&
      !xcorr_plane_joiner_finish (self, error))
    return FALSE;
  if (!self->is_in_array)
    self->origin = slab->start;
  self->is_in_array = TRUE;

  if (!self->is_cut) {
    keep_whole_plane (self, slab);
    return TRUE;
  }
  warn_of_loss (self, slab);
  return xcorr_joiner_add (self->joiner, slab->start - self->origin,
      slab->end - self->origin, slab->planes[self->plane], error);
}
