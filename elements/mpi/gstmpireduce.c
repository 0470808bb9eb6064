/* mpireduce: makes one stream, on rank 0, of the ranks' parts.
 *
 * In:  one rank's part, as shard=auto gives it
 * Out: the whole on rank 0, and no buffer on the others
 *
 *   guppisrc location=obs.0000.raw shard=auto ! correlator ! mpireduce !
 *       uvh5sink location=obs.uvh5 telescope=array.toml */
#include <gst/base/gstbasesink.h>

#include "elements/mpi/reduction.h"
#include "gst/xcorr/define.h"
#include "gst/xcorr/filter.h"
#include "gst/xcorr/properties.h"
#include "plugin/base/forecast.h"
#include "plugin/ranks/channel-share.h"
#include "plugin/ranks/exact-sum.h"

struct _GstMpiReduce {
  GstXcorrFilter parent;

  gchar *parts;
  GstXcorrShard ranks;

  /* For one stream. Without a reduction, rank 0 passes on what it gets. */
  GstXcorrGroup *group;
  XcorrReduction *reduction;
};

GST_XCORR_DEFINE_ELEMENT (mpireduce, GstMpiReduce, gst_mpi_reduce, MPI_REDUCE,
    GstXcorrFilter, GST_XCORR_TYPE_FILTER)

static gboolean
upload (GstXcorrElement *element, GstXcorrSlab *slab, gpointer user_data,
    GError **error)
{
  const GstXcorrSlab *whole = user_data;

  slab->lost = whole->lost;
  for (guint i = 0; i < slab->info->n_planes; i++)
    if (!xc_upload (GST_XCORR_CONTEXT_OF (element), slab->planes[i],
            whole->planes[i], slab->layout.sizes[i]))
      return FALSE;
  return TRUE;
}

static gboolean
push_whole (gpointer element, const GstXcorrSlab *whole, GError **error)
{
  gst_xcorr_stream_round_exact_sums (
      xcorr_reduction_get_whole (GST_MPI_REDUCE (element)->reduction),
      whole->planes, whole->end - whole->start);
  return gst_xcorr_element_push (
      element, whole->start, whole->end, upload, (gpointer) whole, error);
}

/* Marks @stream, which its source did not, as the property `parts` says. */
static gboolean
declare_part (const GstMpiReduce *self, GstXcorrStream *stream, GError **error)
{
  GstXcorrInfo *info = &stream->info;
  GstXcorrPart part = gst_xcorr_shard_take (&self->ranks, GST_XCORR_PART_WORK);
  g_autofree gchar *axes = gst_xcorr_info_plane_axes (info, 0);

  if (self->parts == NULL)
    return self->ranks.size == 1 ||
        GST_XCORR_BAD_SETTINGS (error,
            "the stream is not sharded, so each of the %u ranks may have all "
            "of it; set shard=auto upstream or, if each has data of its own, "
            "parts=sum or parts=AXIS here",
            self->ranks.size);

  if (g_str_equal (self->parts, "sum")) {
    /* A stream with rules of its own keeps them. */
    if (info->planes[0].merge == GST_XCORR_MERGE_JOIN && self->ranks.size > 1)
      info->planes[0].merge = GST_XCORR_MERGE_SUM;
  } else if (gst_xcorr_info_find_axis (info, self->parts) >= 0) {
    part = gst_xcorr_shard_take (&self->ranks, GST_XCORR_PART_RANGE);
    g_strlcpy (part.axis, self->parts, sizeof part.axis);
  } else {
    return GST_XCORR_BAD_SETTINGS (error,
        "parts is '%s', but it must be sum or one of the axes %s", self->parts,
        axes);
  }
  gst_xcorr_stream_set_part (stream, &part);
  return TRUE;
}

static gboolean
configure (GstXcorrFilter *filter, const GstXcorrStream *input,
    GstXcorrStream *output, GError **error)
{
  GstMpiReduce *self = GST_MPI_REDUCE (filter);

  gst_xcorr_element_drop_other_planes (GST_XCORR_ELEMENT (self));
  output->info = input->info;
  if (gst_xcorr_stream_get_part (input).kind == GST_XCORR_PART_NONE &&
      !declare_part (self, output, error))
    return FALSE;

  const GstXcorrPart part = gst_xcorr_stream_get_part (output);
  if (part.kind == GST_XCORR_PART_NONE || part.kind == GST_XCORR_PART_COPY) {
    gst_xcorr_stream_set_part (output, NULL);
    return TRUE;
  }

  self->group =
      gst_xcorr_group_join_first (GST_ELEMENT (self), part.n_ranks, error);
  if (self->group != NULL)
    self->reduction =
        xcorr_reduction_new (self->group, output, push_whole, self, error);
  if (self->reduction == NULL)
    return FALSE;

  const GstXcorrStream *whole = xcorr_reduction_get_whole (self->reduction);
  output->info = whole->info;
  output->info.planes[0].merge = input->info.planes[0].merge;
  gst_structure_free (output->metadata);
  output->metadata = gst_structure_copy (whole->metadata);
  gst_xcorr_stream_drop_exact_twins (output);
  return TRUE;
}

static gboolean
copy (GstXcorrElement *element, GstXcorrSlab *slab, gpointer user_data,
    GError **error)
{
  const GstXcorrSlab *input = user_data;

  slab->lost = input->lost;
  for (guint i = 0; i < slab->info->n_planes; i++)
    if (!gst_xcorr_slab_copy_plane (
            GST_XCORR_CONTEXT_OF (element), slab, i, input, i))
      return FALSE;
  return TRUE;
}

static gboolean
process (GstXcorrFilter *filter, const GstXcorrSlab *input, GError **error)
{
  GstMpiReduce *self = GST_MPI_REDUCE (filter);

  if (self->reduction != NULL)
    return xcorr_reduction_add (
        self->reduction, GST_XCORR_CONTEXT_OF (self), input, error);
  return self->ranks.rank > 0 ||
      gst_xcorr_element_push (GST_XCORR_ELEMENT (self), input->start,
          input->end, copy, (gpointer) input, error);
}

static gboolean
drain (GstXcorrElement *element, GError **error)
{
  XcorrReduction *reduction = GST_MPI_REDUCE (element)->reduction;

  return reduction == NULL || xcorr_reduction_end (reduction, error);
}

static void
release (GstXcorrElement *element)
{
  GstMpiReduce *self = GST_MPI_REDUCE (element);

  g_clear_pointer (&self->reduction, xcorr_reduction_free);
  g_clear_pointer (&self->group, gst_xcorr_group_leave);
}

/* A proxy pad's internal link leads into and out of a bin. */
static gboolean
excuse_sinks (GstPad *source_pad, gpointer seen)
{
  g_autoptr (GstPad) peer = gst_pad_get_peer (source_pad);

  if (peer == NULL || !g_hash_table_add (seen, peer))
    return FALSE;

  g_autoptr (GstObject) parent = gst_object_get_parent (GST_OBJECT (peer));
  if (GST_IS_BASE_SINK (parent))
    gst_base_sink_set_async_enabled (GST_BASE_SINK (parent), FALSE);
  return gst_pad_forward (peer, excuse_sinks, seen);
}

/* Beyond rank 0 no buffer leaves this element. A sink that waited for one would
 * keep the pipeline from playing, and so hold up its other branches for good.
 */
static GstStateChangeReturn
change_state (GstElement *element, GstStateChange transition)
{
  if (transition == GST_STATE_CHANGE_NULL_TO_READY &&
      GST_MPI_REDUCE (element)->ranks.rank > 0) {
    g_autoptr (GstPad) pad = gst_element_get_static_pad (element, "src");
    g_autoptr (GHashTable) seen = g_hash_table_new (NULL, NULL);

    excuse_sinks (pad, seen);
  }
  return GST_ELEMENT_CLASS (gst_mpi_reduce_parent_class)
      ->change_state (element, transition);
}

static void
survey (GstElement *element, GstXcorrChannelSurvey *found)
{
  found->is_whole = TRUE;
}

static void
gst_mpi_reduce_class_init (GstMpiReduceClass *klass)
{
  GST_XCORR_FILTER_CLASS (klass)->configure = configure;
  GST_XCORR_FILTER_CLASS (klass)->process = process;
  GST_XCORR_ELEMENT_CLASS (klass)->drain = drain;
  GST_XCORR_ELEMENT_CLASS (klass)->release = release;
  GST_ELEMENT_CLASS (klass)->change_state = change_state;
  gst_xcorr_class_set_channel_survey (klass, survey);
  gst_xcorr_shard_install_always (klass, offsetof (GstMpiReduce, ranks));
  GST_XCORR_ADD_PROPERTY (klass, offsetof (GstMpiReduce, parts), string,
      "parts", "Parts",
      "For a stream that shard=auto did not divide: sum to add the ranks' "
      "arrays, or the axis along which to join them",
      NULL);
  gst_element_class_set_static_metadata (GST_ELEMENT_CLASS (klass),
      "MPI reducer", "Filter/Array", "Sums or gathers a stream over MPI ranks",
      "The gst-xcorr authors");
}

static void
gst_mpi_reduce_init (GstMpiReduce *self)
{
  gst_xcorr_forecast_pass_through (GST_ELEMENT (self));
}
