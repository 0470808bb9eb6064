#include "gst/xcorr/source.h"

#include "gst/xcorr/properties.h"
#include "plugin/base/gdp.h"
#include "plugin/base/negotiate.h"
#include "plugin/base/ranges.h"
#include "plugin/files/ledger.h"
#include "plugin/memory/mapping.h"
#include "plugin/ranks/shard.h"

enum {
  PROP_SLAB_SIZE = XCORR_PROP_FIRST_FREE,
};

typedef struct {
  XcorrCompute compute;
  GstXcorrPool *pool;
  gboolean needs_close;
  gboolean has_sent_tag;
  gboolean is_idle; /* the other ranks have all the work */
  guint64 default_slab_size;
  guint64 array;
  guint64 cursor; /* what is left of the current block or array */
  guint64 block_end;

  /* Under the object lock, for queries. */
  guint64 slab_size;
  GstXcorrStream *stream;
  guint64 n_arrays;
  guint64 length;
  guint64 position; /* indices sent, over all arrays */
} GstXcorrSourcePrivate;

G_DEFINE_ABSTRACT_TYPE_WITH_PRIVATE (
    GstXcorrSource, gst_xcorr_source, GST_TYPE_PUSH_SRC)

static GstXcorrSourcePrivate *
private_of (gpointer source)
{
  return gst_xcorr_source_get_instance_private (source);
}

static void
close_stream (GstXcorrSource *self)
{
  const GstXcorrSourceClass *klass = GST_XCORR_SOURCE_GET_CLASS (self);
  GstXcorrSourcePrivate *priv = private_of (self);

  if (priv->needs_close && klass->close != NULL)
    klass->close (self);
  priv->needs_close = FALSE;
  /* On the CPU, the pool may be the one that downstream offered. */
  if (xcorr_compute_is_cuda (&priv->compute))
    g_clear_pointer (&priv->pool, gst_xcorr_pool_close);
  gst_clear_object (&priv->pool);
  xcorr_gdp_leave (GST_ELEMENT (self));
  xcorr_compute_stop (&priv->compute);

  GST_OBJECT_LOCK (self);
  g_clear_pointer (&priv->stream, gst_xcorr_stream_unref);
  GST_OBJECT_UNLOCK (self);
}

static gboolean
open_stream (GstXcorrSource *self, GError **error)
{
  const GstXcorrSourceClass *klass = GST_XCORR_SOURCE_GET_CLASS (self);
  GstXcorrSourcePrivate *priv = private_of (self);
  g_autoptr (GstXcorrStream) stream = gst_xcorr_stream_new ();

  if (!xcorr_compute_start (&priv->compute, error))
    return FALSE;

  priv->pool = xcorr_compute_new_pool (&priv->compute);
  xcorr_gdp_join (GST_ELEMENT (self));
  priv->has_sent_tag = FALSE;
  priv->default_slab_size = priv->array = priv->cursor = priv->block_end = 0;
  gst_xcorr_source_set_extent (self, 1, 0);
  priv->needs_close = TRUE;
  if (!xcorr_compute_check (
          &priv->compute, klass->open (self, stream, error), error) ||
      !gst_xcorr_info_check (&stream->info, error))
    return FALSE;

  const GstXcorrPart part = gst_xcorr_stream_get_part (stream);
  priv->is_idle = part.rank >= part.n_ranks;
  if (priv->default_slab_size == 0)
    priv->default_slab_size = klass->next_block != NULL
        ? G_MAXUINT64
        : gst_xcorr_info_length_within (&stream->info, GST_XCORR_SLAB_BYTES);

  GST_OBJECT_LOCK (self);
  if (gst_xcorr_info_length (&stream->info) > 0)
    priv->length = gst_xcorr_info_length (&stream->info);
  priv->position = 0;
  priv->stream = g_steal_pointer (&stream);
  GST_OBJECT_UNLOCK (self);
  return TRUE;
}

/* Not GstBaseSrc's start, whose failure gets a second, misleading error. */
static GstStateChangeReturn
change_state (GstElement *element, GstStateChange transition)
{
  GstXcorrSource *self = GST_XCORR_SOURCE (element);
  const gboolean is_starting = transition == GST_STATE_CHANGE_READY_TO_PAUSED;
  GstStateChangeReturn result = GST_STATE_CHANGE_FAILURE;
  GError *error = NULL;

  xc_thread_borrow ();
  if (is_starting && !open_stream (self, &error))
    gst_xcorr_post_error (element, error);
  else
    result = GST_ELEMENT_CLASS (gst_xcorr_source_parent_class)
                 ->change_state (element, transition);

  if (transition == GST_STATE_CHANGE_PAUSED_TO_READY ||
      (is_starting && result == GST_STATE_CHANGE_FAILURE))
    close_stream (self);
  xc_thread_return ();
  return result;
}

static gboolean
negotiate (GstBaseSrc *base)
{
  GstXcorrSourcePrivate *priv = private_of (base);
  GError *error = NULL;
  g_autoptr (GstCaps) caps = xcorr_negotiate (&priv->stream->info,
      GST_BASE_SRC_PAD (base), xcorr_compute_is_cuda (&priv->compute), &error);

  if (caps != NULL)
    return gst_base_src_set_caps (base, caps);
  if (GST_PAD_IS_FLUSHING (GST_BASE_SRC_PAD (base)))
    g_error_free (error);
  else
    gst_xcorr_post_error (GST_ELEMENT (base), error);
  return FALSE;
}

/* Takes the pinned memory that a CUDA element offers. */
static gboolean
decide_allocation (GstBaseSrc *base, GstQuery *query)
{
  GstXcorrSourcePrivate *priv = private_of (base);

  while (gst_query_get_n_allocation_pools (query) > 0)
    gst_query_remove_nth_allocation_pool (query, 0);
  if (xcorr_compute_is_cuda (&priv->compute))
    return TRUE;

  for (guint i = 0; i < gst_query_get_n_allocation_params (query); i++) {
    g_autoptr (GstAllocator) offered = NULL;

    gst_query_parse_nth_allocation_param (query, i, &offered, NULL);
    if (offered != NULL && GST_XCORR_IS_POOL (offered))
      gst_object_replace ((GstObject **) &priv->pool, GST_OBJECT (offered));
  }
  return TRUE;
}

/* Moves on to the next block or array. At the end the range stays empty. */
static gboolean
advance (GstXcorrSource *self, GError **error)
{
  const GstXcorrSourceClass *klass = GST_XCORR_SOURCE_GET_CLASS (self);
  GstXcorrSourcePrivate *priv = private_of (self);
  const gboolean has_begun = priv->block_end > 0;

  if (klass->next_block != NULL) {
    if (!klass->next_block (self, &priv->cursor, &priv->block_end, error))
      return FALSE;
  } else if (!has_begun || priv->array + 1 != priv->n_arrays) {
    priv->cursor = 0;
    priv->block_end = priv->length > 0 ? priv->length : G_MAXUINT64;
  }
  if (has_begun && priv->cursor == 0)
    priv->array++;
  return TRUE;
}

static gboolean
fill (GstXcorrSource *self, GstXcorrSlab *slab, GError **error)
{
  GstXcorrSourcePrivate *priv = private_of (self);

  return GST_XCORR_SOURCE_GET_CLASS (self)->fill (
             self, priv->array, slab, error) &&
      (!slab->lost ||
          xc_fill (
              &priv->compute.context, slab->planes[0], 0, slab->layout.size));
}

/* Leaves @buffer NULL at the end of the stream. */
static gboolean
read_slab (GstXcorrSource *self, GstBuffer **buffer, GError **error)
{
  GstXcorrSourcePrivate *priv = private_of (self);
  XcorrCompute *compute = &priv->compute;
  GstXcorrSlab slab;

  if (!xcorr_compute_enter (compute, error) ||
      (priv->cursor >= priv->block_end &&
          !xcorr_compute_check (compute, advance (self, error), error)))
    return FALSE;
  if (priv->cursor >= priv->block_end)
    return xcorr_compute_synchronize (compute, error);

  GST_OBJECT_LOCK (self);
  const guint64 limit =
      priv->slab_size > 0 ? priv->slab_size : priv->default_slab_size;
  GST_OBJECT_UNLOCK (self);

  const guint64 start = priv->cursor;
  const guint64 end = start + MIN (limit, priv->block_end - start);
  if (!xcorr_slab_map_new (
          &slab, compute, priv->pool, &priv->stream->info, start, end, error))
    return FALSE;

  const guint64 earlier = priv->array * priv->length;
  xcorr_buffer_stamp (slab.buffer, slab.info, earlier + start, earlier + end);
  *buffer = xcorr_slab_unmap (&slab, compute, fill (self, &slab, error), error);
  if (*buffer == NULL)
    return FALSE;

  priv->cursor = end;
  GST_OBJECT_LOCK (self);
  priv->position = earlier + end;
  GST_OBJECT_UNLOCK (self);
  return TRUE;
}

static GstFlowReturn
create (GstPushSrc *base, GstBuffer **buffer)
{
  GstXcorrSourcePrivate *priv = private_of (base);
  GstBuffer *made = NULL;
  GError *error = NULL;
  GstElement *before = xcorr_ledger_work_for (GST_ELEMENT (base));
  const gboolean has_read =
      priv->is_idle || read_slab (GST_XCORR_SOURCE (base), &made, &error);

  xcorr_ledger_work_for (before);
  if (!has_read ||
      (made == NULL &&
          !xcorr_ledger_check_element (GST_ELEMENT (base), &error)))
    return gst_xcorr_post_error (GST_ELEMENT (base), error);
  if (made == NULL)
    return GST_FLOW_EOS;

  /* GstBaseSrc sends it after the segment and before this buffer. Not through
   * gst_element_send_event(), which takes the state lock: a stop holds that
   * while it waits for this thread. */
  if (!priv->has_sent_tag)
    priv->has_sent_tag = GST_ELEMENT_GET_CLASS (base)->send_event (
        GST_ELEMENT (base), gst_xcorr_stream_tag_event (priv->stream, NULL));
  *buffer = made;
  return GST_FLOW_OK;
}

static gboolean
unlock (GstBaseSrc *base)
{
  xcorr_compute_set_cancelled (&private_of (base)->compute, TRUE);
  return TRUE;
}

static gboolean
unlock_stop (GstBaseSrc *base)
{
  xcorr_compute_set_cancelled (&private_of (base)->compute, FALSE);
  return TRUE;
}

/* With the object lock held. Gives -1 where there is no answer. */
static gint64
measure (const GstXcorrSourcePrivate *priv, GstFormat format, gboolean all)
{
  guint64 total = 0;
  gsize n_outer;
  gsize inner_bytes;

  if (priv->stream == NULL)
    return -1;
  if (!g_uint64_checked_mul (&total, priv->n_arrays, priv->length))
    total = 0;
  if (total == 0 && (all || format == GST_FORMAT_PERCENT))
    return -1;

  guint64 count = all ? total : priv->position;
  switch (format) {
    case GST_FORMAT_DEFAULT:
      return (gint64) count;
    case GST_FORMAT_TIME:
      return (gint64) gst_xcorr_info_time_at (&priv->stream->info, count);
    case GST_FORMAT_PERCENT:
      return (gint64) gst_util_uint64_scale (
          MIN (count, total), GST_FORMAT_PERCENT_MAX, total);
    case GST_FORMAT_BYTES:
      gst_xcorr_info_split_plane (
          &priv->stream->info, 0, &n_outer, &inner_bytes);
      return g_uint64_checked_mul (&count, count, n_outer * inner_bytes)
          ? (gint64) count
          : -1;
    default:
      return -1;
  }
}

static gboolean
query (GstBaseSrc *base, GstQuery *question)
{
  const gboolean is_duration = GST_QUERY_TYPE (question) == GST_QUERY_DURATION;
  GstFormat format;

  if (is_duration)
    gst_query_parse_duration (question, &format, NULL);
  else if (GST_QUERY_TYPE (question) == GST_QUERY_POSITION)
    gst_query_parse_position (question, &format, NULL);
  else
    return GST_BASE_SRC_CLASS (gst_xcorr_source_parent_class)
        ->query (base, question);

  GST_OBJECT_LOCK (base);
  const gint64 answer = measure (private_of (base), format, is_duration);
  GST_OBJECT_UNLOCK (base);

  if (answer >= 0 && is_duration)
    gst_query_set_duration (question, format, answer);
  else if (answer >= 0)
    gst_query_set_position (question, format, answer);
  return answer >= 0;
}

static void
set_property (GObject *object, guint id, const GValue *value, GParamSpec *spec)
{
  GstXcorrSourcePrivate *priv = private_of (object);

  if (!xcorr_range_admit (object, spec, value))
    return;
  if (id != PROP_SLAB_SIZE) {
    xcorr_compute_set_property (&priv->compute, id, value);
    return;
  }
  GST_OBJECT_LOCK (object);
  priv->slab_size = g_value_get_uint64 (value);
  GST_OBJECT_UNLOCK (object);
}

static void
get_property (GObject *object, guint id, GValue *value, GParamSpec *spec)
{
  GstXcorrSourcePrivate *priv = private_of (object);

  if (id != PROP_SLAB_SIZE) {
    xcorr_compute_get_property (&priv->compute, id, value);
    return;
  }
  GST_OBJECT_LOCK (object);
  g_value_set_uint64 (value, priv->slab_size);
  GST_OBJECT_UNLOCK (object);
}

static void
gst_xcorr_source_class_init (GstXcorrSourceClass *klass)
{
  GObjectClass *object_class = G_OBJECT_CLASS (klass);
  GstBaseSrcClass *base_class = GST_BASE_SRC_CLASS (klass);

  gst_xcorr_init ();
  object_class->set_property = set_property;
  object_class->get_property = get_property;
  GST_ELEMENT_CLASS (klass)->change_state = change_state;
  GST_ELEMENT_CLASS (klass)->set_state = xcorr_ledger_set_state;
  base_class->negotiate = negotiate;
  base_class->decide_allocation = decide_allocation;
  base_class->unlock = unlock;
  base_class->unlock_stop = unlock_stop;
  base_class->query = query;
  GST_PUSH_SRC_CLASS (klass)->create = create;

  xcorr_range_install (object_class, PROP_SLAB_SIZE,
      g_param_spec_uint64 ("slab-size", "Slab size",
          "The most indices of the slab axis in one buffer; 0 lets the source "
          "choose",
          0, G_MAXINT64, 0, GST_XCORR_PROPERTY_FLAGS));
  gst_xcorr_add_pad_template (
      GST_ELEMENT_CLASS (klass), "src", GST_PAD_SRC, GST_PAD_ALWAYS);
}

static void
gst_xcorr_source_init (GstXcorrSource *self)
{
  gst_base_src_set_format (GST_BASE_SRC (self), GST_FORMAT_TIME);
  private_of (self)->compute = (XcorrCompute){ .owner = GST_ELEMENT (self),
    .choice = XCORR_BACKEND_CPU,
    .is_choice_set = TRUE };
}

G_DEFINE_ABSTRACT_TYPE (
    GstXcorrComputeSource, gst_xcorr_compute_source, GST_XCORR_TYPE_SOURCE)

static void
gst_xcorr_compute_source_class_init (GstXcorrComputeSourceClass *klass)
{
  G_OBJECT_CLASS (klass)->set_property = set_property;
  G_OBJECT_CLASS (klass)->get_property = get_property;
  xcorr_compute_install_properties (G_OBJECT_CLASS (klass));
}

static void
gst_xcorr_compute_source_init (GstXcorrComputeSource *self)
{
  xcorr_compute_init (&private_of (self)->compute, GST_ELEMENT (self));
}

XcContext *
gst_xcorr_source_get_context (GstXcorrSource *self)
{
  return &private_of (self)->compute.context;
}

void
gst_xcorr_source_set_extent (
    GstXcorrSource *self, guint64 n_arrays, guint64 length)
{
  GST_OBJECT_LOCK (self);
  private_of (self)->n_arrays = n_arrays;
  private_of (self)->length = length;
  GST_OBJECT_UNLOCK (self);
}

void
gst_xcorr_source_set_default_slab_size (GstXcorrSource *self, guint64 length)
{
  private_of (self)->default_slab_size = length;
}
