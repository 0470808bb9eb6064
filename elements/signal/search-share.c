#include "elements/signal/search-share.h"

#include "gst/xcorr/error.h"
#include "kernels/peaks/merge.h"
#include "plugin/ranks/accord.h"

static gboolean
check_part (const GstXcorrPart *part, const GstXcorrInfo *info, guint rank,
    GError **error)
{
  g_autofree gchar *shape = gst_xcorr_info_describe (info, 0);

  return (part->kind == GST_XCORR_PART_RANGE && info->planes[0].rank > rank &&
             info->slab_axis == 0 &&
             g_str_equal (part->axis, info->axes[0].name) &&
             part->count == info->axes[0].size) ||
      GST_XCORR_BAD_FORMAT (error,
          "the input, %s, is only the part of rank %u of %u, and not whole "
          "maps from a range of its first axis; put mpireduce before this "
          "element",
          shape, part->rank, part->n_ranks);
}

static gboolean
check_accord (const XcorrSearchShare *share, const GstXcorrStream *input,
    guint64 total, GError **error)
{
  g_autoptr (GstXcorrStream) whole = gst_xcorr_stream_copy (input);

  whole->info.axes[0].size = total;
  gst_xcorr_stream_set_part (whole, NULL);
  return gst_xcorr_group_check_accord (
      share->group, whole, "the same settings and files", error);
}

gboolean
xcorr_search_share_join (XcorrSearchShare *share, GstElement *element,
    const GstXcorrStream *input, guint rank, GstXcorrStream *output,
    GError **error)
{
  const GstXcorrInfo *info = &input->info;
  GstXcorrPart part = gst_xcorr_stream_get_part (input);
  guint64 n_inner = 1;

  if (part.kind == GST_XCORR_PART_NONE || part.kind == GST_XCORR_PART_COPY)
    return TRUE;
  if (!check_part (&part, info, rank, error))
    return FALSE;
  share->group = gst_xcorr_group_join_first (element, part.n_ranks, error);
  if (share->group == NULL)
    return FALSE;
  if (gst_xcorr_group_get_rank (share->group) != part.rank ||
      gst_xcorr_group_get_size (share->group) != part.n_ranks)
    return GST_XCORR_BAD_FORMAT (error,
        "the input is the part of rank %u of %u, but this process is not that "
        "rank; put mpireduce before the stream leaves its job",
        part.rank, part.n_ranks);

  for (guint k = 1; k < info->planes[0].rank - rank; k++)
    n_inner *= info->axes[k].size;
  share->n_before = part.first * n_inner;
  share->n_elsewhere = (part.total - part.count) * n_inner;

  part.kind = GST_XCORR_PART_COPY;
  gst_xcorr_stream_set_part (output, &part);
  gst_structure_remove_field (output->metadata, XCORR_SEARCH_ORIGIN);
  return check_accord (share, input, part.total, error);
}

void
xcorr_search_share_clear (XcorrSearchShare *share)
{
  g_clear_pointer (&share->group, gst_xcorr_group_leave);
  *share = (XcorrSearchShare){ 0 };
}

gboolean
xcorr_search_share_leads (const XcorrSearchShare *share)
{
  return gst_xcorr_group_leads (share->group);
}

typedef struct {
  GstXcorrGroup *group;
  GError **error;
} Gathering;

static bool
gather (void *user_data, const void *own, size_t size, void *all)
{
  const Gathering *gathering = user_data;

  return gst_xcorr_group_gather (
      gathering->group, own, size, all, gathering->error);
}

gboolean
xcorr_search_share_merge (const XcorrSearchShare *share, XcContext *context,
    XcTracker *tracker, GError **error)
{
  Gathering gathering = { share->group, error };

  return share->group == NULL ||
      xc_tracker_merge (context, tracker,
          &(XcTrackerGroup){
              gst_xcorr_group_get_size (share->group), gather, &gathering });
}
