#include "gst/xcorr/bridge.h"

#include "plugin/base/gdp.h"
#include "plugin/base/intake.h"
#include "plugin/base/outlet.h"
#include "plugin/error.h"
#include "plugin/memory/mapping.h"

/* The sink pad's stream lock guards all of this. */
typedef struct {
  XcorrCompute compute;
  XcorrInlet inlet;
  XcorrIntake intake;
  XcorrOutlet outlet;
  GstXcorrErrorWatch watch;

  /* The arrays that come in or go out; NULL until the subclass is ready. */
  GstXcorrStream *stream;
  GstCaps *caps;      /* of the other pad */
  GstFlowReturn flow; /* of the last push */
  GstClockTime next_time;
  gboolean is_finishing;
  gboolean has_ended; /* before upstream did */
} GstXcorrBridgePrivate;

G_DEFINE_ABSTRACT_TYPE_WITH_PRIVATE (
    GstXcorrBridge, gst_xcorr_bridge, GST_TYPE_ELEMENT)

static GstXcorrBridgePrivate *
private_of (gpointer bridge)
{
  return gst_xcorr_bridge_get_instance_private (bridge);
}

static gboolean
takes_arrays (GstXcorrBridge *self)
{
  return GST_XCORR_BRIDGE_GET_CLASS (self)->process != NULL;
}

static void
release (GstXcorrBridge *self)
{
  GST_XCORR_BRIDGE_GET_CLASS (self)->release (self);
  g_clear_pointer (&private_of (self)->stream, gst_xcorr_stream_unref);
}

/* Takes @data, which is a buffer or a list of them. */
static gboolean
send_data (GstXcorrBridgePrivate *priv, gpointer data, GError **error)
{
  if (gst_xcorr_error_watch_fired (&priv->watch) && !priv->is_finishing) {
    gst_mini_object_unref (data);
    /* This stops upstream without a second, vaguer error. */
    priv->flow = GST_FLOW_EOS;
  } else if (GST_IS_BUFFER_LIST (data)) {
    priv->flow = xcorr_outlet_push_list (&priv->outlet, data);
  } else {
    priv->flow = xcorr_outlet_push (&priv->outlet, priv->stream, data);
  }
  /* Downstream may be linked later, so the subclass must not lose its place. */
  return priv->flow >= GST_FLOW_NOT_LINKED ||
      gst_xcorr_fail (error, GST_XCORR_ERROR_STOPPED, "the flow is %s",
          gst_flow_get_name (priv->flow));
}

static void
announce_caps (GstXcorrBridgePrivate *priv, GstCaps *caps)
{
  XcorrOutlet *outlet = &priv->outlet;

  gst_caps_replace (&priv->caps, caps);
  gst_pad_push_event (outlet->pad, gst_event_new_caps (caps));
  g_mutex_lock (&outlet->lock);
  outlet->needs_segment |= !outlet->has_caps;
  outlet->has_caps = TRUE;
  g_mutex_unlock (&outlet->lock);
}

gboolean
gst_xcorr_bridge_push (
    GstXcorrBridge *self, GstCaps *caps, GstBuffer *buffer, GError **error)
{
  GstXcorrBridgePrivate *priv = private_of (self);

  if (caps != priv->caps)
    announce_caps (priv, caps);
  if (!GST_BUFFER_PTS_IS_VALID (buffer))
    GST_BUFFER_PTS (buffer) = priv->next_time;
  if (GST_BUFFER_DURATION_IS_VALID (buffer))
    priv->next_time = GST_BUFFER_PTS (buffer) + GST_BUFFER_DURATION (buffer);
  return send_data (priv, buffer, error);
}

gboolean
gst_xcorr_bridge_push_list (
    GstXcorrBridge *self, GstCaps *caps, GstBufferList *list, GError **error)
{
  GstXcorrBridgePrivate *priv = private_of (self);

  if (caps != priv->caps)
    announce_caps (priv, caps);
  return send_data (priv, list, error);
}

gboolean
gst_xcorr_bridge_push_slab (GstXcorrBridge *self, GstXcorrStream *stream,
    GstBuffer *buffer, GError **error)
{
  GstXcorrBridgePrivate *priv = private_of (self);

  if (stream != priv->stream) {
    if (!xcorr_outlet_announce (&priv->outlet, stream, FALSE, error)) {
      gst_buffer_unref (buffer);
      return FALSE;
    }
    g_clear_pointer (&priv->stream, gst_xcorr_stream_unref);
    priv->stream = gst_xcorr_stream_ref (stream);
  }
  return send_data (priv, buffer, error);
}

void
gst_xcorr_bridge_end (GstXcorrBridge *self)
{
  GstXcorrBridgePrivate *priv = private_of (self);

  priv->has_ended = TRUE;
  gst_pad_push_event (priv->outlet.pad, gst_event_new_eos ());
}

gboolean
gst_xcorr_bridge_has_failed (GstXcorrBridge *self)
{
  return gst_xcorr_error_watch_fired (&private_of (self)->watch);
}

void
gst_xcorr_bridge_call (GstXcorrBridge *self,
    gboolean (*method) (GstXcorrBridge *self, GError **error))
{
  g_autoptr (GstPad) sink =
      gst_element_get_static_pad (GST_ELEMENT (self), "sink");
  GError *error = NULL;

  GST_PAD_STREAM_LOCK (sink);
  if (!private_of (self)->has_ended && !method (self, &error))
    gst_xcorr_post_error (GST_ELEMENT (self), error);
  GST_PAD_STREAM_UNLOCK (sink);
}

XcContext *
gst_xcorr_bridge_get_context (GstXcorrBridge *self)
{
  return &private_of (self)->compute.context;
}

static gboolean
take_slab (GstXcorrBridge *self, GstBuffer *buffer, GError **error)
{
  const GstXcorrBridgeClass *klass = GST_XCORR_BRIDGE_GET_CLASS (self);
  GstXcorrBridgePrivate *priv = private_of (self);
  GstXcorrSlab slab;

  if (gst_buffer_get_size (buffer) == 0)
    return TRUE;

  g_autoptr (XcorrPiece) piece =
      xcorr_inlet_place (&priv->inlet, buffer, error);
  if (piece == NULL)
    return FALSE;
  if (piece->stream != priv->stream) {
    release (self);
    if (!klass->configure (self, piece->stream, error))
      return FALSE;
    priv->stream = gst_xcorr_stream_ref (piece->stream);
  }
  return xcorr_intake_fetch (&priv->intake, piece, error) &&
      xcorr_slab_map_piece (&slab, &priv->compute, piece, error) &&
      xcorr_slab_release (
          &slab, &priv->compute, klass->process (self, &slab, error), error);
}

static gboolean
describe_arrays (GstXcorrBridge *self, GError **error)
{
  GstXcorrBridgePrivate *priv = private_of (self);
  g_autoptr (GstXcorrStream) output = gst_xcorr_stream_new ();

  if (priv->caps == NULL)
    return GST_XCORR_BAD_FORMAT (error,
        "a buffer came without caps; put a parser or a decoder before this "
        "element");
  release (self);
  if (!GST_XCORR_BRIDGE_GET_CLASS (self)->describe (
          self, priv->caps, output, error) ||
      !gst_xcorr_info_check (&output->info, error) ||
      !xcorr_outlet_announce (&priv->outlet, output, FALSE, error))
    return FALSE;
  priv->stream = g_steal_pointer (&output);
  return TRUE;
}

static gboolean
make_array (GstXcorrBridge *self, GstBuffer *buffer, GError **error)
{
  const GstXcorrBridgeClass *klass = GST_XCORR_BRIDGE_GET_CLASS (self);
  GstXcorrBridgePrivate *priv = private_of (self);
  GstXcorrSlab slab;

  if (klass->receive != NULL)
    return priv->has_ended || klass->receive (self, buffer, error);
  if (priv->stream == NULL && !describe_arrays (self, error))
    return FALSE;

  const GstXcorrInfo *info = &priv->stream->info;
  if (!xcorr_slab_map_new (&slab, &priv->compute, priv->intake.pool, info, 0,
          gst_xcorr_info_length (info), error))
    return FALSE;
  GST_BUFFER_PTS (slab.buffer) = GST_BUFFER_PTS (buffer);
  GST_BUFFER_DURATION (slab.buffer) = GST_BUFFER_DURATION (buffer);

  GstBuffer *array = xcorr_slab_unmap (
      &slab, &priv->compute, klass->fill (self, buffer, &slab, error), error);
  return array != NULL && send_data (priv, array, error);
}

static GstFlowReturn
chain (GstPad *pad, GstObject *parent, GstBuffer *buffer)
{
  GstXcorrBridge *self = GST_XCORR_BRIDGE (parent);
  GstXcorrBridgePrivate *priv = private_of (self);
  GError *error = NULL;

  priv->flow = GST_FLOW_OK;
  const gboolean succeeded = xcorr_compute_enter (&priv->compute, &error) &&
      (takes_arrays (self) ? take_slab : make_array) (self, buffer, &error);
  gst_buffer_unref (buffer);
  if (xcorr_compute_check (&priv->compute, succeeded, &error))
    return priv->has_ended ? GST_FLOW_EOS : priv->flow;

  const GstFlowReturn flow = gst_xcorr_post_error (GST_ELEMENT (self), error);
  return priv->flow < GST_FLOW_NOT_LINKED ? priv->flow : flow;
}

/* The pad would take its locks again for each buffer. */
static GstFlowReturn
chain_list (GstPad *pad, GstObject *parent, GstBufferList *list)
{
  GstFlowReturn flow = GST_FLOW_OK;

  for (guint i = 0; flow == GST_FLOW_OK && i < gst_buffer_list_length (list);
       i++)
    flow = chain (pad, parent, gst_buffer_ref (gst_buffer_list_get (list, i)));
  gst_buffer_list_unref (list);
  return flow;
}

static gboolean
follow_event (GstXcorrBridge *self, GstEvent *event, GError **error)
{
  GstXcorrBridgePrivate *priv = private_of (self);
  const GstEventType type = GST_EVENT_TYPE (event);
  const GstSegment *segment;
  GstCaps *caps;

  if (type == GST_EVENT_FLUSH_STOP) {
    release (self);
    xcorr_outlet_flush (&priv->outlet);
    xcorr_compute_set_cancelled (&priv->compute, FALSE);
    priv->next_time = 0;
    priv->has_ended = FALSE;
  } else if (type == GST_EVENT_SEGMENT) {
    gst_event_parse_segment (event, &segment);
    if (segment->format == GST_FORMAT_TIME)
      priv->next_time = MAX (priv->next_time, segment->start);
  } else if (type == GST_EVENT_CAPS &&
      GST_XCORR_BRIDGE_GET_CLASS (self)->describe != NULL) {
    gst_event_parse_caps (event, &caps);
    gst_caps_replace (&priv->caps, caps);
    release (self);
  } else if (type == GST_EVENT_EOS &&
      !gst_xcorr_error_watch_fired (&priv->watch) &&
      !xcorr_inlet_check_end (&priv->inlet, error)) {
    return FALSE;
  }
  return !takes_arrays (self) || xcorr_inlet_event (&priv->inlet, event, error);
}

static gboolean
pass_end (GstXcorrBridge *self, GstEvent *event)
{
  const GstXcorrBridgeClass *klass = GST_XCORR_BRIDGE_GET_CLASS (self);
  GstXcorrBridgePrivate *priv = private_of (self);

  priv->is_finishing = TRUE;
  if (klass->finish != NULL)
    gst_xcorr_bridge_call (self, klass->finish);
  priv->is_finishing = FALSE;
  if (!priv->has_ended)
    return gst_pad_push_event (priv->outlet.pad, event);
  gst_event_unref (event);
  return TRUE;
}

static gboolean
sink_event (GstPad *pad, GstObject *parent, GstEvent *event)
{
  GstXcorrBridgePrivate *priv = private_of (parent);
  const GstEventType type = GST_EVENT_TYPE (event);
  GError *error = NULL;

  if (type == GST_EVENT_FLUSH_START)
    xcorr_compute_set_cancelled (&priv->compute, TRUE);
  if (!GST_EVENT_IS_SERIALIZED (event))
    return gst_pad_push_event (priv->outlet.pad, event);

  const gboolean is_good =
      follow_event (GST_XCORR_BRIDGE (parent), event, &error);
  if (!is_good)
    gst_xcorr_post_error (GST_ELEMENT (parent), error);
  if (type == GST_EVENT_EOS)
    return pass_end (GST_XCORR_BRIDGE (parent), event);
  if (type == GST_EVENT_FLUSH_STOP)
    return gst_pad_push_event (priv->outlet.pad, event);
  if (is_good && type != GST_EVENT_CAPS)
    return xcorr_outlet_forward (&priv->outlet, event);
  gst_event_unref (event);
  return is_good;
}

static gboolean
sink_query (GstPad *pad, GstObject *parent, GstQuery *query)
{
  const GstXcorrBridgeClass *klass = GST_XCORR_BRIDGE_GET_CLASS (parent);

  if (GST_QUERY_TYPE (query) != GST_QUERY_ALLOCATION)
    return gst_pad_query_default (pad, parent, query);
  if (klass->propose_allocation != NULL)
    klass->propose_allocation (GST_XCORR_BRIDGE (parent), query);
  return TRUE;
}

static gboolean
start (GstElement *element)
{
  GstXcorrBridgePrivate *priv = private_of (element);
  GError *error = NULL;

  if (!xcorr_compute_start (&priv->compute, &error)) {
    gst_xcorr_post_error (element, error);
    return FALSE;
  }
  xcorr_intake_start (&priv->intake, &priv->compute);
  gst_xcorr_error_watch_start (&priv->watch, element);
  xcorr_gdp_join (element);
  priv->next_time = 0;
  priv->has_ended = FALSE;
  return TRUE;
}

static void
stop (GstElement *element)
{
  GstXcorrBridgePrivate *priv = private_of (element);

  release (GST_XCORR_BRIDGE (element));
  gst_clear_caps (&priv->caps);
  xcorr_inlet_clear (&priv->inlet);
  xcorr_intake_stop (&priv->intake);
  xcorr_outlet_reset (&priv->outlet);
  xcorr_gdp_leave (element);
  gst_xcorr_error_watch_stop (&priv->watch);
  xcorr_compute_stop (&priv->compute);
}

static GstStateChangeReturn
change_state (GstElement *element, GstStateChange transition)
{
  const gboolean is_stopping = transition == GST_STATE_CHANGE_PAUSED_TO_READY;

  if (transition == GST_STATE_CHANGE_READY_TO_PAUSED && !start (element))
    return GST_STATE_CHANGE_FAILURE;
  if (is_stopping)
    xcorr_compute_set_cancelled (&private_of (element)->compute, TRUE);

  const GstStateChangeReturn result =
      GST_ELEMENT_CLASS (gst_xcorr_bridge_parent_class)
          ->change_state (element, transition);
  if (is_stopping)
    stop (element);
  return result;
}

static GstPad *
new_pad (GstElement *element, const gchar *name)
{
  return gst_pad_new_from_template (
      gst_element_get_pad_template (element, name), name);
}

/* Not in init, where the subclass's templates are not yet known. */
static void
constructed (GObject *object)
{
  GstElement *element = GST_ELEMENT (object);
  GstPad *sink = new_pad (element, "sink");
  GstPad *source = new_pad (element, "src");

  G_OBJECT_CLASS (gst_xcorr_bridge_parent_class)->constructed (object);
  gst_pad_set_chain_function (sink, chain);
  gst_pad_set_chain_list_function (sink, chain_list);
  gst_pad_set_event_function (sink, sink_event);
  gst_pad_set_query_function (sink, sink_query);
  GST_PAD_SET_ACCEPT_TEMPLATE (sink);
  gst_element_add_pad (element, sink);
  xcorr_outlet_init (&private_of (object)->outlet, source);
  gst_element_add_pad (element, source);
}

static void
finalize (GObject *object)
{
  xcorr_outlet_clear (&private_of (object)->outlet);
  G_OBJECT_CLASS (gst_xcorr_bridge_parent_class)->finalize (object);
}

static void
gst_xcorr_bridge_class_init (GstXcorrBridgeClass *klass)
{
  gst_xcorr_init ();
  G_OBJECT_CLASS (klass)->constructed = constructed;
  G_OBJECT_CLASS (klass)->finalize = finalize;
  GST_ELEMENT_CLASS (klass)->change_state = change_state;
}

static void
gst_xcorr_bridge_init (GstXcorrBridge *self)
{
  private_of (self)->compute = (XcorrCompute){ .owner = GST_ELEMENT (self),
    .choice = XCORR_BACKEND_CPU };
}
