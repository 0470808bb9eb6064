#include "elements/radio/spead-timeline.h"

/* What elements downstream take. */
#define MAX_INDEX (G_GUINT64_CONSTANT (1) << 62)
/* Standing in for more would keep the receiver from the packets that come. */
#define MAX_LOST_ARRAYS 1024

static const GstXcorrInfo *
info_of (const XcorrSpeadTimeline *timeline)
{
  return &timeline->losses.sent->info;
}

static guint64
bound_of (const XcorrSpeadTimeline *timeline)
{
  return gst_xcorr_info_length (info_of (timeline));
}

void
xcorr_spead_timeline_clear (XcorrSpeadTimeline *timeline)
{
  xcorr_spead_losses_clear (&timeline->losses);
}

static void
begin_array (XcorrSpeadTimeline *timeline, guint64 array)
{
  timeline->array = array;
  timeline->position = 0;
  timeline->has_begun_array = FALSE;
}

static gboolean
push (XcorrSpeadTimeline *timeline, const XcorrSpeadArrival *arrival,
    GError **error)
{
  GstBuffer *buffer = xcorr_spead_losses_make_slab (
      &timeline->losses, arrival, timeline->store->pool, error);

  if (buffer == NULL)
    return FALSE;

  /* A place on the axis of time needs no timestamp to be sent. */
  const GstClockTime end_time = gst_xcorr_info_time_at (
      info_of (timeline), GST_BUFFER_OFFSET_END (buffer));
  if (GST_CLOCK_TIME_IS_VALID (end_time) &&
      (arrival->heap == NULL || !GST_BUFFER_PTS_IS_VALID (buffer))) {
    GST_BUFFER_PTS (buffer) =
        gst_xcorr_info_time_at (info_of (timeline), GST_BUFFER_OFFSET (buffer));
    GST_BUFFER_DURATION (buffer) = end_time - GST_BUFFER_PTS (buffer);
  }

  timeline->position = GST_BUFFER_OFFSET_END (buffer);
  timeline->has_begun_array = TRUE;
  if (timeline->position == bound_of (timeline))
    begin_array (timeline, timeline->array + 1);
  return gst_xcorr_bridge_push_slab (
      timeline->bridge, timeline->losses.output, buffer, error);
}

/* Pushes one lost slab from @start, which ends at @limit or before. Lost arrays
 * are taken to last as long as the last that came. */
static gboolean
stand_in (
    XcorrSpeadTimeline *timeline, guint64 start, guint64 limit, GError **error)
{
  const XcorrSpeadLabel *last = &timeline->last;
  const gboolean is_timed = bound_of (timeline) > 0 &&
      GST_CLOCK_TIME_IS_VALID (last->pts) &&
      GST_CLOCK_TIME_IS_VALID (last->duration) &&
      timeline->array >= last->array;
  const XcorrSpeadArrival nothing = {
    .label = { .start = start,
        .length = MIN (timeline->slab_length, limit - start),
        .pts = is_timed
            ? last->pts + (timeline->array - last->array) * last->duration
            : GST_CLOCK_TIME_NONE,
        .duration = is_timed ? last->duration : GST_CLOCK_TIME_NONE }
  };

  return push (timeline, &nothing, error);
}

/* Fills a bounded array up to @end, which may be the end of it. */
static gboolean
fill_to (XcorrSpeadTimeline *timeline, guint64 end, GError **error)
{
  for (const guint64 array = timeline->array;
       timeline->array == array && timeline->position < end;)
    if (!stand_in (timeline, timeline->position, end, error))
      return FALSE;
  return TRUE;
}

static gboolean
complete_array (XcorrSpeadTimeline *timeline, GError **error)
{
  return !timeline->has_begun_array ||
      fill_to (timeline, bound_of (timeline), error);
}

static gboolean
advance (
    XcorrSpeadTimeline *timeline, const XcorrSpeadLabel *to, GError **error)
{
  const guint64 bound = bound_of (timeline);

  if (xcorr_spead_timeline_has_passed (timeline, to) ||
      to->array - timeline->array > (bound > 0 ? MAX_LOST_ARRAYS : 0)) {
    if (!complete_array (timeline, error))
      return FALSE;
    begin_array (timeline, to->array);
  }
  /* On an unbounded axis a jump tells of the loss, if a slab comes before it.
   */
  if (bound == 0)
    return timeline->has_begun_array || timeline->position == to->start ||
        stand_in (timeline, timeline->position, to->start, error);

  while (timeline->array < to->array)
    if (!fill_to (timeline, bound, error))
      return FALSE;
  return fill_to (timeline, to->start, error);
}

gboolean
xcorr_spead_timeline_begin (XcorrSpeadTimeline *timeline, GstXcorrStream *sent,
    const XcorrSpeadLabel *first, GError **error)
{
  const GstXcorrInfo *info = &sent->info;
  GstXcorrLayout layout = { .size = GST_XCORR_MAX_BYTES };

  gst_xcorr_info_layout (info, first->length, &layout);
  if (layout.size > timeline->store->max_bytes)
    return GST_XCORR_BAD_SETTINGS (error,
        "the sender's slabs have %" G_GSIZE_FORMAT
        " bytes, and max-heap-bytes is %" G_GUINT64_FORMAT
        "; raise that, or lower the source's slab-size",
        layout.size, timeline->store->max_bytes);
  if (!xcorr_spead_timeline_end (timeline, NULL, error))
    return FALSE;

  xcorr_spead_timeline_clear (timeline);
  begin_array (timeline, first->array);
  if (gst_xcorr_info_length (info) == 0)
    timeline->position = first->start;
  timeline->slab_length = first->length;
  timeline->last = *first;
  if (!xcorr_spead_losses_init (
          &timeline->losses, sent, timeline->with_mask, error))
    return FALSE;
  timeline->store->leaves_room = timeline->losses.mask >= 0;
  return TRUE;
}

gboolean
xcorr_spead_label_fits (const XcorrSpeadLabel *label, const GstXcorrInfo *info)
{
  const guint64 bound = gst_xcorr_info_length (info);
  const guint64 limit = bound > 0 ? bound : MAX_INDEX;

  return label->array < MAX_INDEX && label->start <= limit &&
      label->length <= limit - label->start;
}

gboolean
xcorr_spead_timeline_has_passed (
    const XcorrSpeadTimeline *timeline, const XcorrSpeadLabel *label)
{
  return label->array < timeline->array ||
      (label->array == timeline->array && label->start < timeline->position);
}

gboolean
xcorr_spead_timeline_add (XcorrSpeadTimeline *timeline,
    const XcorrSpeadArrival *arrival, GError **error)
{
  timeline->slab_length = MAX (timeline->slab_length, arrival->label.length);
  if (!advance (timeline, &arrival->label, error))
    return FALSE;
  timeline->last = arrival->label;
  timeline->n_slabs++;
  return push (timeline, arrival, error);
}

static gboolean
fill_to_end (
    XcorrSpeadTimeline *timeline, const XcorrSpeadLabel *end, GError **error)
{
  if (!advance (timeline, end, error))
    return FALSE;
  return bound_of (timeline) > 0 || timeline->position == end->start ||
      stand_in (timeline,
          end->start -
              MIN (end->start - timeline->position, timeline->slab_length),
          end->start, error);
}

gboolean
xcorr_spead_timeline_end (
    XcorrSpeadTimeline *timeline, const XcorrSpeadLabel *end, GError **error)
{
  if (timeline->losses.sent == NULL)
    return TRUE;
  if (end != NULL && xcorr_spead_label_fits (end, info_of (timeline)) &&
      !xcorr_spead_timeline_has_passed (timeline, end) &&
      !fill_to_end (timeline, end, error))
    return FALSE;
  return complete_array (timeline, error);
}
