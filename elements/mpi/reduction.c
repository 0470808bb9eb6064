#include "elements/mpi/reduction.h"

#include <string.h>

#include "elements/mpi/merge.h"
#include "elements/mpi/whole-stream.h"
#include "plugin/error.h"

#define ADVICE "; every rank needs the same line and the same input"

/* What rank 0 has of one rank's stream. The data is fetched only when it is
 * merged, so that it holds one slab at a time if all ranks cut alike. */
typedef struct {
  gboolean has_head;
  XcorrSlabHead head;
  XcorrHostSlab *data;
  guint64 position;
} Feed;

struct XcorrReduction {
  GstXcorrGroup *group;
  guint rank, size;
  XcorrWholeFunc emit;
  gpointer user_data;
  GstXcorrStream *whole;
  gint axis;       /* that the ranks share, or -1 */
  GPtrArray *held; /* this array's slabs, if that is the slab axis */

  /* On rank 0, by rank. */
  GPtrArray *parts;
  Feed *feeds;
};

static const GstXcorrInfo *
info_of (const XcorrReduction *self, guint rank)
{
  return &((const GstXcorrStream *) self->parts->pdata[rank])->info;
}

static GstXcorrStream *
receive_stream (GstXcorrGroup *group, guint from, GError **error)
{
  g_autoptr (GBytes) text = gst_xcorr_group_receive (group, from, error);

  return text != NULL
      ? xcorr_stream_from_text (g_bytes_get_data (text, NULL), error)
      : NULL;
}

static gboolean
describe_for_all (XcorrReduction *self, const GstXcorrStream *own,
    const gchar *own_text, GError **error)
{
  /* Rank 0's own goes through the text too, so that like meets like. */
  for (guint rank = 0; rank < self->size; rank++) {
    GstXcorrStream *part = rank == 0
        ? xcorr_stream_from_text (own_text, error)
        : receive_stream (self->group, rank, error);

    if (part == NULL)
      return FALSE;
    g_ptr_array_add (self->parts, part);
  }
  self->whole = gst_xcorr_stream_copy (own);
  if (!xcorr_describe_whole (self->whole, self->parts, error))
    return FALSE;

  g_autofree gchar *text = xcorr_stream_to_text (self->whole);
  for (guint rank = 1; rank < self->size; rank++)
    if (!gst_xcorr_group_send (self->group, rank, text, strlen (text), error))
      return FALSE;
  return TRUE;
}

XcorrReduction *
xcorr_reduction_new (GstXcorrGroup *group, const GstXcorrStream *part,
    XcorrWholeFunc emit, gpointer user_data, GError **error)
{
  g_autoptr (XcorrReduction) self = g_new0 (XcorrReduction, 1);
  g_autofree gchar *text = xcorr_stream_to_text (part);
  const GstXcorrPart share = gst_xcorr_stream_get_part (part);

  *self = (XcorrReduction){ .group = group,
    .rank = gst_xcorr_group_get_rank (group),
    .size = gst_xcorr_group_get_size (group),
    .emit = emit,
    .user_data = user_data,
    .axis = gst_xcorr_info_find_axis (&part->info, share.axis),
    .held =
        g_ptr_array_new_with_free_func ((GDestroyNotify) xcorr_host_slab_free),
    .parts = g_ptr_array_new_with_free_func (
        (GDestroyNotify) gst_xcorr_stream_unref) };
  self->feeds = g_new0 (Feed, self->size);

  if (!xcorr_check_part (part, error))
    return NULL;
  if (self->rank == 0)
    return describe_for_all (self, part, text, error) ? g_steal_pointer (&self)
                                                      : NULL;
  if (gst_xcorr_group_send (group, 0, text, strlen (text), error))
    self->whole = receive_stream (group, 0, error);
  return self->whole != NULL ? g_steal_pointer (&self) : NULL;
}

void
xcorr_reduction_free (XcorrReduction *self)
{
  for (guint rank = 0; rank < self->size; rank++)
    g_clear_pointer (&self->feeds[rank].data, xcorr_host_slab_free);
  g_free (self->feeds);
  g_ptr_array_unref (self->held);
  g_ptr_array_unref (self->parts);
  g_clear_pointer (&self->whole, gst_xcorr_stream_unref);
  g_free (self);
}

const GstXcorrStream *
xcorr_reduction_get_whole (const XcorrReduction *self)
{
  return self->whole;
}

static gboolean
refuse_end (guint ended, guint going_on, GError **error)
{
  return GST_XCORR_BAD_FORMAT (error,
      "the stream ends or changes on rank %u, but goes on on rank %u" ADVICE,
      ended, going_on);
}

static gboolean
await_head (XcorrReduction *self, guint rank, GError **error)
{
  Feed *feed = &self->feeds[rank];

  if (feed->has_head)
    return TRUE;
  if (!xcorr_slab_head_receive (self->group, rank, &feed->head, error))
    return FALSE;
  feed->has_head = TRUE;
  feed->position = feed->head.start;
  return !feed->head.is_end || refuse_end (rank, 0, error);
}

static XcorrHostSlab *
receive_slab (XcorrReduction *self, guint rank, GError **error)
{
  Feed *feed = &self->feeds[rank];

  if (!await_head (self, rank, error))
    return NULL;
  feed->has_head = FALSE;
  return xcorr_host_slab_receive (
      self->group, rank, info_of (self, rank), &feed->head, error);
}

/* Sends on the @waiting slabs as one, with the planes @common to all. */
static gboolean
emit_together (XcorrReduction *self, GPtrArray *waiting,
    const GstXcorrSlab *common, GError **error)
{
  XcContext host = { .backend = XC_BACKEND_CPU };
  const GstXcorrSlab *first = waiting->pdata[0];
  const GstXcorrSlab *last = waiting->pdata[waiting->len - 1];
  g_autoptr (XcorrHostSlab) joined = NULL;
  GstXcorrSlab whole = *first;

  if (waiting->len > 1) {
    joined = xcorr_host_slab_new (first->info, first->start, last->end, error);
    if (joined == NULL)
      return FALSE;
    whole = joined->slab;
    whole.lost = first->lost;
  }
  for (guint i = 0; i < whole.info->n_planes; i++)
    if (common->layout.sizes[i] > 0)
      whole.planes[i] = common->planes[i];
    else
      for (guint k = 0; joined != NULL && k < waiting->len; k++)
        gst_xcorr_slab_copy_plane (&host, &whole, i, waiting->pdata[k], i);

  const gboolean is_sent = self->emit (self->user_data, &whole, error);
  g_ptr_array_set_size (waiting, 0);
  return is_sent;
}

/* Small slabs are joined, so that what follows works, and lays out its files,
 * as it would after one process. */
static gboolean
emit_in_turn (XcorrReduction *self, const GstXcorrSlab *common, GError **error)
{
  const GstXcorrInfo *info = &self->whole->info;
  const guint64 most =
      gst_xcorr_info_length_within (info, GST_XCORR_SLAB_BYTES);
  g_autoptr (GPtrArray) waiting =
      g_ptr_array_new_with_free_func ((GDestroyNotify) xcorr_host_slab_free);
  guint64 offset = 0;

  for (guint rank = 0; rank < self->size; rank++) {
    const guint64 end = offset + gst_xcorr_info_length (info_of (self, rank));

    for (guint64 done = offset; done < end;) {
      const GstXcorrSlab *first = waiting->len > 0 ? waiting->pdata[0] : NULL;
      g_autoptr (XcorrHostSlab) next = rank == 0
          ? g_ptr_array_steal_index (self->held, 0)
          : receive_slab (self, rank, error);

      if (next == NULL)
        return FALSE;
      next->slab.info = info;
      next->slab.start += offset;
      done = next->slab.end += offset;
      if (first != NULL &&
          (done - first->start > most || first->lost != next->slab.lost) &&
          !emit_together (self, waiting, common, error))
        return FALSE;
      g_ptr_array_add (waiting, g_steal_pointer (&next));
    }
    offset = end;
  }
  return emit_together (self, waiting, common, error);
}

/* The ranks share the slab axis. Each holds its slabs until its array is
 * complete, so that none waits for its turn with work still to do. The planes
 * without that axis go first, since every slab of the whole has them. */
static gboolean
pass_array (XcorrReduction *self, GError **error)
{
  g_autoptr (XcorrHostSlab) own =
      xcorr_host_slab_cut (self->held->pdata[0], 0, 0, error);

  if (own == NULL)
    return FALSE;
  if (self->rank > 0) {
    gboolean is_sent = xcorr_host_slab_send (self->group, &own->slab, error);

    for (guint i = 0; is_sent && i < self->held->len; i++)
      is_sent = xcorr_host_slab_send (self->group, self->held->pdata[i], error);
    return is_sent;
  }

  for (guint rank = 1; rank < self->size; rank++) {
    g_autoptr (XcorrHostSlab) other = receive_slab (self, rank, error);

    if (other == NULL ||
        !xcorr_merge (&own->slab, &other->slab, rank, self->axis, 0, error))
      return FALSE;
  }
  return emit_in_turn (self, &own->slab, error);
}

static gboolean
merge_feed (XcorrReduction *self, guint rank, guint64 offset,
    GstXcorrSlab *whole, GError **error)
{
  Feed *feed = &self->feeds[rank];
  g_autoptr (XcorrHostSlab) cut = NULL;

  if (feed->data == NULL)
    feed->data = xcorr_host_slab_receive (
        self->group, rank, info_of (self, rank), &feed->head, error);
  if (feed->data == NULL)
    return FALSE;

  const GstXcorrSlab *part = &feed->data->slab;
  if (part->start != whole->start || part->end != whole->end) {
    cut = xcorr_host_slab_cut (part, whole->start, whole->end, error);
    if (cut == NULL)
      return FALSE;
    part = &cut->slab;
  }
  if (!xcorr_merge (whole, part, rank, self->axis, offset, error))
    return FALSE;

  feed->position = whole->end;
  if (feed->position == feed->head.end) {
    g_clear_pointer (&feed->data, xcorr_host_slab_free);
    feed->has_head = FALSE;
  }
  return TRUE;
}

/* Whether the zeros of one rank's lost slab say that they are no data. */
static gboolean
marks_losses (const XcorrReduction *self)
{
  const GstXcorrInfo *info = &self->whole->info;
  const gint valid = gst_xcorr_info_find_plane (info, "valid");

  return self->axis >= 0 && valid >= 0 &&
      gst_xcorr_plane_find_axis (&info->planes[valid], (guint) self->axis) >= 0;
}

/* Merges as far as every rank's current slab reaches. */
static gboolean
merge_step (XcorrReduction *self, GError **error)
{
  const GstXcorrInfo *info = &self->whole->info;
  const gchar *slab_axis = info->axes[info->slab_axis].name;
  const guint64 start = self->feeds[0].position;
  guint64 end =
      start + gst_xcorr_info_length_within (info, GST_XCORR_SLAB_BYTES);
  guint n_lost = 0;

  for (guint rank = 0; rank < self->size; rank++) {
    const Feed *feed = &self->feeds[rank];

    if (!await_head (self, rank, error))
      return FALSE;
    if (feed->position != start)
      return GST_XCORR_BAD_FORMAT (error,
          "rank 0 is at %" G_GUINT64_FORMAT
          " on the axis '%s', but rank %u is at %" G_GUINT64_FORMAT ADVICE,
          start, slab_axis, rank, feed->position);
    end = MIN (end, feed->head.end);
    n_lost += feed->head.is_lost;
  }
  if (n_lost > 0 && n_lost < self->size && !marks_losses (self))
    return GST_XCORR_BAD_FORMAT (error,
        "%u of %u ranks lost their data at %" G_GUINT64_FORMAT
        " on the axis '%s', and the stream has no plane 'valid' to tell which",
        n_lost, self->size, start, slab_axis);

  g_autoptr (XcorrHostSlab) whole =
      xcorr_host_slab_new (info, start, end, error);
  guint64 offset = 0;
  for (guint rank = 0; rank < self->size; rank++) {
    if (whole == NULL || !merge_feed (self, rank, offset, &whole->slab, error))
      return FALSE;
    if (self->axis >= 0)
      offset += info_of (self, rank)->axes[self->axis].size;
  }
  whole->slab.lost = n_lost == self->size;
  return self->emit (self->user_data, &whole->slab, error);
}

gboolean
xcorr_reduction_add (XcorrReduction *self, XcContext *context,
    const GstXcorrSlab *slab, GError **error)
{
  const gboolean takes_turns = self->axis == (gint) slab->info->slab_axis;
  const gboolean is_last = slab->end == gst_xcorr_info_length (slab->info);
  g_autoptr (XcorrHostSlab) own =
      xcorr_host_slab_fetch (context, slab, takes_turns && !is_last, error);

  if (own == NULL)
    return FALSE;
  if (takes_turns) {
    g_ptr_array_add (self->held, g_steal_pointer (&own));
    if (!is_last)
      return TRUE;

    const gboolean is_passed = pass_array (self, error);
    g_ptr_array_set_size (self->held, 0);
    return is_passed;
  }
  if (self->rank > 0)
    return xcorr_host_slab_send (self->group, &own->slab, error);

  g_clear_pointer (&self->feeds[0].data, xcorr_host_slab_free);
  self->feeds[0] =
      (Feed){ TRUE, { slab->start, slab->end, slab->lost != FALSE, FALSE },
        g_steal_pointer (&own), slab->start };
  while (self->feeds[0].has_head)
    if (!merge_step (self, error))
      return FALSE;
  return TRUE;
}

gboolean
xcorr_reduction_end (XcorrReduction *self, GError **error)
{
  if (self->rank > 0)
    return xcorr_host_slab_send (self->group, NULL, error);

  for (guint rank = 1; rank < self->size; rank++) {
    Feed *feed = &self->feeds[rank];

    if (!feed->has_head &&
        !xcorr_slab_head_receive (self->group, rank, &feed->head, error))
      return FALSE;
    if (!feed->head.is_end)
      return refuse_end (0, rank, error);
  }
  return TRUE;
}
