#include "plugin/embed/collector.h"

#include "gst/xcorr/buffer.h"
#include "plugin/base/gdp.h"
#include "plugin/base/intake.h"
#include "plugin/error.h"

G_DECLARE_FINAL_TYPE (
    XcorrCollector, xcorr_collector, XCORR, COLLECTOR, GstElement)

struct _XcorrCollector {
  GstElement parent;

  gchar *output;
  gboolean joins_unbounded;
  XcorrResultFunc deliver;
  gpointer user_data;

  GstXcorrErrorWatch watch;
  XcorrInlet inlet;
  GQueue pieces; /* of the array so far */
  GstXcorrStream *stream;
  GstCaps *caps; /* of @stream */
  /* Started by the first array that has to be joined. */
  XcorrCompute compute;
  XcorrIntake intake;
};

G_DEFINE_FINAL_TYPE (XcorrCollector, xcorr_collector, GST_TYPE_ELEMENT)

static XcorrPiece *
join (XcorrCollector *self, GError **error)
{
  const XcorrPiece *first = self->pieces.head->data;
  const XcorrPiece *last = self->pieces.tail->data;

  if (first == last)
    return g_queue_pop_head (&self->pieces);
  if (self->intake.pool == NULL) {
    if (!xcorr_compute_open (
            &self->compute, gst_xcorr_buffer_get_device (first->buffer), error))
      return NULL;
    xcorr_intake_start (&self->intake, &self->compute);
  }
  return xcorr_compute_enter (&self->compute, error)
      ? xcorr_intake_gather (
            &self->intake, self->pieces.head, first->start, last->end, error)
      : NULL;
}

static gboolean
deliver_pieces (XcorrCollector *self, GError **error)
{
  if (self->pieces.length == 0)
    return TRUE;

  XcorrPiece *array = join (self, error);
  g_queue_clear_full (&self->pieces, (GDestroyNotify) xcorr_piece_free);
  if (array == NULL)
    return FALSE;

  if (array->stream != self->stream) {
    g_clear_pointer (&self->stream, gst_xcorr_stream_unref);
    self->stream = gst_xcorr_stream_ref (array->stream);
    gst_caps_take (&self->caps, gst_xcorr_info_to_caps (&self->stream->info));
  }
  /* A buffer of the application's may have come through with no range. */
  if (GST_BUFFER_OFFSET (array->buffer) != array->start ||
      GST_BUFFER_OFFSET_END (array->buffer) != array->end) {
    array->buffer = gst_buffer_make_writable (array->buffer);
    GST_BUFFER_OFFSET (array->buffer) = array->start;
    GST_BUFFER_OFFSET_END (array->buffer) = array->end;
  }

  GstSample *result = gst_sample_new (array->buffer, self->caps, NULL,
      gst_structure_copy (array->stream->metadata));
  xcorr_piece_free (array);
  return self->deliver (self->output, result, self->user_data) ||
      gst_xcorr_fail (error, GST_XCORR_ERROR_STOPPED, "cancelled");
}

static gboolean
take_piece (XcorrCollector *self, XcorrPiece *piece, GError **error)
{
  const XcorrPiece *last = g_queue_peek_tail (&self->pieces);
  const guint64 bound = gst_xcorr_info_length (&piece->stream->info);
  const gboolean is_last =
      bound > 0 ? piece->end == bound : !self->joins_unbounded;

  /* Lost data is a result of its own, so that its zeros are not taken for data.
   */
  if (last != NULL &&
      (last->stream != piece->stream || last->end != piece->start ||
          last->lost != piece->lost) &&
      !deliver_pieces (self, error)) {
    xcorr_piece_free (piece);
    return FALSE;
  }
  g_queue_push_tail (&self->pieces, piece);
  return !is_last || deliver_pieces (self, error);
}

static GstFlowReturn
chain (GstPad *pad, GstObject *parent, GstBuffer *buffer)
{
  XcorrCollector *self = XCORR_COLLECTOR (parent);
  GError *error = NULL;
  XcorrPiece *piece = gst_buffer_get_size (buffer) > 0
      ? xcorr_inlet_place (&self->inlet, buffer, &error)
      : NULL;

  gst_buffer_unref (buffer);
  if (piece != NULL)
    take_piece (self, piece, &error);
  return error != NULL ? gst_xcorr_post_error (GST_ELEMENT (self), error)
                       : GST_FLOW_OK;
}

static gboolean
sink_event (GstPad *pad, GstObject *parent, GstEvent *received)
{
  XcorrCollector *self = XCORR_COLLECTOR (parent);
  g_autoptr (GstEvent) event = received;
  const gboolean is_good_end = GST_EVENT_TYPE (event) == GST_EVENT_EOS &&
      !gst_xcorr_error_watch_fired (&self->watch);
  GError *error = NULL;

  if ((GST_EVENT_IS_SERIALIZED (event) &&
          !xcorr_inlet_event (&self->inlet, event, &error)) ||
      (is_good_end &&
          (!xcorr_inlet_check_end (&self->inlet, &error) ||
              !deliver_pieces (self, &error)))) {
    gst_xcorr_post_error (GST_ELEMENT (self), error);
    return FALSE;
  }
  if (is_good_end)
    gst_element_post_message (
        GST_ELEMENT (self), gst_message_new_eos (GST_OBJECT (self)));
  return TRUE;
}

static GstStateChangeReturn
change_state (GstElement *element, GstStateChange transition)
{
  XcorrCollector *self = XCORR_COLLECTOR (element);

  if (transition == GST_STATE_CHANGE_READY_TO_PAUSED) {
    gst_xcorr_error_watch_start (&self->watch, element);
    xcorr_gdp_join (element);
  }

  const GstStateChangeReturn result =
      GST_ELEMENT_CLASS (xcorr_collector_parent_class)
          ->change_state (element, transition);
  if (GST_STATE_TRANSITION_NEXT (transition) <= GST_STATE_READY)
    xcorr_gdp_leave (element);
  return result;
}

static void
finalize (GObject *object)
{
  XcorrCollector *self = XCORR_COLLECTOR (object);

  g_queue_clear_full (&self->pieces, (GDestroyNotify) xcorr_piece_free);
  xcorr_intake_stop (&self->intake);
  xc_context_close (&self->compute.context);
  xcorr_inlet_clear (&self->inlet);
  gst_xcorr_error_watch_stop (&self->watch);
  g_clear_pointer (&self->stream, gst_xcorr_stream_unref);
  gst_clear_caps (&self->caps);
  g_free (self->output);
  G_OBJECT_CLASS (xcorr_collector_parent_class)->finalize (object);
}

static void
xcorr_collector_class_init (XcorrCollectorClass *klass)
{
  G_OBJECT_CLASS (klass)->finalize = finalize;
  GST_ELEMENT_CLASS (klass)->change_state = change_state;
  gst_xcorr_add_pad_template (
      GST_ELEMENT_CLASS (klass), "sink", GST_PAD_SINK, GST_PAD_ALWAYS);
}

static void
xcorr_collector_init (XcorrCollector *self)
{
  GstPad *pad = gst_pad_new_from_template (
      gst_element_get_pad_template (GST_ELEMENT (self), "sink"), "sink");

  gst_pad_set_chain_function (pad, chain);
  gst_pad_set_event_function (pad, sink_event);
  GST_PAD_SET_ACCEPT_TEMPLATE (pad);
  gst_element_add_pad (GST_ELEMENT (self), pad);
  GST_OBJECT_FLAG_SET (self, GST_ELEMENT_FLAG_SINK);
}

GstElement *
xcorr_collector_new (const gchar *output, gboolean joins_unbounded,
    XcorrResultFunc deliver, gpointer user_data)
{
  g_autofree gchar *name = g_strconcat ("the output of ", output, NULL);
  XcorrCollector *self =
      g_object_new (xcorr_collector_get_type (), "name", name, NULL);

  self->output = g_strdup (output);
  self->joins_unbounded = joins_unbounded;
  self->deliver = deliver;
  self->user_data = user_data;
  return GST_ELEMENT (self);
}
