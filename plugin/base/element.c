/* GstXcorrElement's class, its pads and their events. It stands on GstElement
 * itself because the output caps can depend on a tag, which arrives after
 * GstBaseTransform and GstAggregator have negotiated. */
#include "plugin/base/element-private.h"

#include "plugin/base/forecast.h"
#include "plugin/base/gdp.h"
#include "plugin/base/ranges.h"
#include "plugin/files/ledger.h"

typedef XcorrElementState GstXcorrElementPrivate;

G_DEFINE_ABSTRACT_TYPE_WITH_PRIVATE (
    GstXcorrElement, gst_xcorr_element, GST_TYPE_ELEMENT)

XcorrElementState *
xcorr_element_state (GstXcorrElement *self)
{
  return gst_xcorr_element_get_instance_private (self);
}

static XcorrElementState *
state_of (gpointer element)
{
  return xcorr_element_state (element);
}

static GstFlowReturn
fail (XcorrElementState *state, GError *error)
{
  gst_xcorr_post_error (GST_ELEMENT (state->element), error);
  g_mutex_lock (&state->lock);
  state->flow = GST_FLOW_ERROR;
  g_cond_broadcast (&state->changed);
  g_mutex_unlock (&state->lock);
  return GST_FLOW_ERROR;
}

static GstFlowReturn
flow_for (const XcorrElementState *state, const XcorrInput *input)
{
  if (state->stopping || input->flushing)
    return GST_FLOW_FLUSHING;
  /* Another pad's flush must not stop this pad's source for good. */
  if (state->flow == GST_FLOW_FLUSHING && xcorr_schedule_is_interrupted (state))
    return GST_FLOW_OK;
  return state->flow == GST_FLOW_OK && state->finished ? GST_FLOW_EOS
                                                       : state->flow;
}

static GstFlowReturn
chain (GstPad *pad, GstObject *parent, GstBuffer *buffer)
{
  XcorrElementState *state = state_of (parent);
  XcorrInput *input = gst_pad_get_element_private (pad);
  g_autoptr (XcorrPiece) piece = NULL;
  GError *error = NULL;

  if (gst_buffer_get_size (buffer) > 0)
    piece = xcorr_inlet_place (&input->inlet, buffer, &error);
  gst_buffer_unref (buffer);
  if (piece == NULL)
    return error != NULL ? fail (state, error) : GST_FLOW_OK;

  g_mutex_lock (&state->lock);
  while (flow_for (state, input) == GST_FLOW_OK &&
      !xcorr_schedule_has_room (state, input))
    g_cond_wait (&state->changed, &state->lock);
  if (flow_for (state, input) == GST_FLOW_OK) {
    g_queue_push_tail (&input->pieces, g_steal_pointer (&piece));
    xcorr_schedule_run (state);
  }
  GstFlowReturn flow = flow_for (state, input);
  if (flow == GST_FLOW_OK && state->is_unlinked)
    flow = GST_FLOW_NOT_LINKED;
  g_mutex_unlock (&state->lock);
  return flow;
}

/* With the lock held, and no worker. */
static void
forget_data (XcorrInput *input)
{
  g_queue_clear_full (&input->pieces, (GDestroyNotify) xcorr_piece_free);
  g_clear_pointer (&input->current, xcorr_piece_free);
  g_clear_pointer (&input->uncut, xcorr_piece_free);
  xcorr_repeat_forget (input);
  input->ended = FALSE;
}

static void
wait_for_worker (XcorrElementState *state)
{
  while (state->has_worker)
    g_cond_wait (&state->changed, &state->lock);
}

static gboolean
start_flush (XcorrElementState *state, XcorrInput *input, GstEvent *event)
{
  g_mutex_lock (&state->lock);
  input->flushing = TRUE;
  xcorr_compute_set_cancelled (&state->compute, TRUE);
  g_cond_broadcast (&state->changed);
  g_mutex_unlock (&state->lock);
  return gst_pad_push_event (state->outlet.pad, event);
}

static gboolean
stop_flush (XcorrElementState *state, XcorrInput *input, GstEvent *event)
{
  GError *error = NULL;

  /* Being the worker keeps other pads' threads out. */
  g_mutex_lock (&state->lock);
  wait_for_worker (state);
  state->has_worker = TRUE;
  forget_data (input);
  input->flushing = FALSE;
  const gboolean is_last = !xcorr_schedule_is_interrupted (state);
  /* Until the flow is reset, other pads must still see a flush under way. */
  input->flushing = TRUE;
  g_mutex_unlock (&state->lock);

  const gboolean healthy = xcorr_compute_synchronize (&state->compute, &error);
  if (!healthy)
    gst_xcorr_post_error (GST_ELEMENT (state->element), error);
  xcorr_work_release (state);
  xcorr_outlet_flush (&state->outlet);
  if (is_last)
    gst_pad_push_event (state->outlet.pad, event);
  else
    gst_event_unref (event);

  g_mutex_lock (&state->lock);
  input->flushing = GST_PAD_IS_FLUSHING (input->pad);
  xcorr_compute_set_cancelled (
      &state->compute, xcorr_schedule_is_interrupted (state));
  state->flow = healthy ? GST_FLOW_OK : GST_FLOW_ERROR;
  state->finished = FALSE;
  state->has_worker = FALSE;
  g_cond_broadcast (&state->changed);
  g_mutex_unlock (&state->lock);
  return TRUE;
}

static void
start_stream (XcorrElementState *state, XcorrInput *input, GstEvent *event)
{
  g_mutex_lock (&state->lock);
  input->origin = gst_event_get_seqnum (event);
  /* A pad may be used again after its EOS. */
  if (input->ended) {
    wait_for_worker (state);
    forget_data (input);
    if (state->finished)
      xcorr_work_release (state);
    if (state->flow == GST_FLOW_EOS)
      state->flow = GST_FLOW_OK;
    state->finished = FALSE;
  }
  g_cond_broadcast (&state->changed);
  g_mutex_unlock (&state->lock);
}

static void
end_stream (XcorrElementState *state, XcorrInput *input)
{
  GError *error = NULL;

  if (!gst_xcorr_error_watch_fired (&state->watch) &&
      !xcorr_inlet_check_end (&input->inlet, &error))
    fail (state, error);

  g_mutex_lock (&state->lock);
  input->ended = TRUE;
  xcorr_schedule_run (state);
  g_mutex_unlock (&state->lock);
}

static gboolean
sink_event (GstPad *pad, GstObject *parent, GstEvent *event)
{
  XcorrElementState *state = state_of (parent);
  XcorrInput *input = gst_pad_get_element_private (pad);
  const GstEventType type = GST_EVENT_TYPE (event);
  GError *error = NULL;

  if (type == GST_EVENT_FLUSH_START)
    return start_flush (state, input, event);
  if (GST_EVENT_IS_SERIALIZED (event) &&
      !xcorr_inlet_event (&input->inlet, event, &error)) {
    gst_event_unref (event);
    fail (state, error);
    return FALSE;
  }
  if (type == GST_EVENT_FLUSH_STOP)
    return stop_flush (state, input, event);
  if (type == GST_EVENT_STREAM_START)
    start_stream (state, input, event);
  if (type == GST_EVENT_EOS)
    end_stream (state, input);

  if (input != state->inputs || type == GST_EVENT_CAPS ||
      type == GST_EVENT_EOS) {
    gst_event_unref (event);
    return TRUE;
  }
  return GST_EVENT_IS_SERIALIZED (event)
      ? xcorr_outlet_forward (&state->outlet, event)
      : gst_pad_push_event (state->outlet.pad, event);
}

static gboolean
sink_query (GstPad *pad, GstObject *parent, GstQuery *query)
{
  XcorrInput *input = gst_pad_get_element_private (pad);

  /* What leaves most elements has other names. */
  if (gst_xcorr_is_forecast (query) &&
      !xcorr_forecast_passes_through (GST_ELEMENT (parent)))
    return FALSE;
  if (GST_QUERY_TYPE (query) != GST_QUERY_ALLOCATION)
    return gst_pad_query_default (pad, parent, query);
  /* GStreamer also asks a pad that has stopped, while its pools are freed. */
  if (GST_PAD_IS_FLUSHING (pad))
    return FALSE;
  xcorr_intake_answer_allocation (&input->intake, query);
  return TRUE;
}

static gboolean
src_query (GstPad *pad, GstObject *parent, GstQuery *query)
{
  XcorrElementState *state = state_of (parent);
  GstClockTime minimum;
  GstClockTime maximum;
  gboolean live;

  if (!gst_pad_query_default (pad, parent, query))
    return FALSE;
  if (GST_QUERY_TYPE (query) != GST_QUERY_LATENCY)
    return TRUE;

  g_mutex_lock (&state->lock);
  const GstClockTime latency = state->latency;
  g_mutex_unlock (&state->lock);
  gst_query_parse_latency (query, &live, &minimum, &maximum);
  gst_query_set_latency (query, live, minimum + latency,
      GST_CLOCK_TIME_IS_VALID (maximum) ? maximum + latency : maximum);
  return TRUE;
}

static GstPad *
add_input_pad (XcorrElementState *state, guint index, GstPadTemplate *template)
{
  XcorrInput *input = &state->inputs[index];
  GstPad *pad = NULL;

  g_mutex_lock (&state->lock);
  if (input->pad == NULL)
    pad = input->pad = gst_pad_new_from_template (
        template, GST_PAD_TEMPLATE_NAME_TEMPLATE (template));
  g_mutex_unlock (&state->lock);
  if (pad == NULL)
    return NULL;

  gst_pad_set_element_private (pad, input);
  gst_pad_set_chain_function (pad, chain);
  gst_pad_set_event_function (pad, sink_event);
  gst_pad_set_query_function (pad, sink_query);
  GST_PAD_SET_ACCEPT_TEMPLATE (pad);
  gst_element_add_pad (GST_ELEMENT (state->element), pad);
  return pad;
}

static GstPad *
request_new_pad (GstElement *element, GstPadTemplate *template,
    const gchar *name, const GstCaps *caps)
{
  const GstXcorrElementClass *klass = GST_XCORR_ELEMENT_GET_CLASS (element);

  for (guint i = 0; i < klass->n_inputs; i++)
    if (g_str_equal (
            klass->inputs[i].name, GST_PAD_TEMPLATE_NAME_TEMPLATE (template)))
      return add_input_pad (state_of (element), i, template);
  return NULL;
}

static void
reset_input (XcorrInput *input)
{
  forget_data (input);
  xcorr_inlet_clear (&input->inlet);
  input->origin = GST_SEQNUM_INVALID;
  input->flushing = FALSE;
}

static void
release_pad (GstElement *element, GstPad *pad)
{
  XcorrElementState *state = state_of (element);
  XcorrInput *input = gst_pad_get_element_private (pad);

  g_mutex_lock (&state->lock);
  input->flushing = TRUE;
  g_cond_broadcast (&state->changed);
  g_mutex_unlock (&state->lock);
  gst_pad_set_active (pad, FALSE);

  g_mutex_lock (&state->lock);
  wait_for_worker (state);
  reset_input (input);
  input->pad = NULL;
  xcorr_compute_set_cancelled (
      &state->compute, xcorr_schedule_is_interrupted (state));
  /* The other inputs may have been waiting for this one alone. */
  xcorr_schedule_run (state);
  g_mutex_unlock (&state->lock);
  gst_element_remove_pad (element, pad);
}

static gboolean
start (XcorrElementState *state)
{
  GError *error = NULL;

  if (!xcorr_compute_start (&state->compute, &error)) {
    gst_xcorr_post_error (GST_ELEMENT (state->element), error);
    return FALSE;
  }
  gst_xcorr_error_watch_start (&state->watch, GST_ELEMENT (state->element));
  xcorr_gdp_join (GST_ELEMENT (state->element));
  state->output_pool = xcorr_compute_new_pool (&state->compute);

  g_mutex_lock (&state->lock);
  for (guint i = 0; i < state->n_inputs; i++) {
    state->inputs[i].mode = state->inputs[i].next_mode;
    xcorr_intake_start (&state->inputs[i].intake, &state->compute);
  }
  state->stopping = state->finished = state->is_unlinked = FALSE;
  state->downstream_flow = GST_FLOW_OK;
  state->whole_arrays = state->wants_whole_arrays = FALSE;
  state->lead_in_slabs = state->holds_other_inputs = FALSE;
  state->flow = GST_FLOW_OK;
  state->latency = 0;
  g_mutex_unlock (&state->lock);
  return TRUE;
}

static void
stop (XcorrElementState *state)
{
  GError *error = NULL;

  if (!xcorr_compute_synchronize (&state->compute, &error) &&
      !gst_xcorr_error_watch_fired (&state->watch))
    gst_xcorr_post_error (
        GST_ELEMENT (state->element), g_steal_pointer (&error));
  g_clear_error (&error);

  xcorr_work_release (state);
  for (guint i = 0; i < state->n_inputs; i++) {
    reset_input (&state->inputs[i]);
    xcorr_intake_stop (&state->inputs[i].intake);
  }
  g_clear_pointer (&state->output_pool, gst_xcorr_pool_close);
  xcorr_outlet_reset (&state->outlet);
  xcorr_gdp_leave (GST_ELEMENT (state->element));
  gst_xcorr_error_watch_stop (&state->watch);
  xcorr_compute_stop (&state->compute);
}

static GstStateChangeReturn
change_state (GstElement *element, GstStateChange transition)
{
  XcorrElementState *state = state_of (element);

  xc_thread_borrow ();
  const gboolean is_ready =
      transition != GST_STATE_CHANGE_READY_TO_PAUSED || start (state);
  xc_thread_return ();
  if (!is_ready)
    return GST_STATE_CHANGE_FAILURE;
  if (transition == GST_STATE_CHANGE_PAUSED_TO_READY) {
    g_mutex_lock (&state->lock);
    state->stopping = TRUE;
    xcorr_compute_set_cancelled (&state->compute, TRUE);
    g_cond_broadcast (&state->changed);
    g_mutex_unlock (&state->lock);
  }

  const GstStateChangeReturn result =
      GST_ELEMENT_CLASS (gst_xcorr_element_parent_class)
          ->change_state (element, transition);
  xc_thread_borrow ();
  if (transition == GST_STATE_CHANGE_PAUSED_TO_READY)
    stop (state);
  xc_thread_return ();
  return result;
}

static void
set_property (GObject *object, guint id, const GValue *value, GParamSpec *spec)
{
  if (xcorr_range_admit (object, spec, value))
    xcorr_compute_set_property (&state_of (object)->compute, id, value);
}

static void
get_property (GObject *object, guint id, GValue *value, GParamSpec *spec)
{
  xcorr_compute_get_property (&state_of (object)->compute, id, value);
}

/* Not in init, where the subclass's inputs are not yet known. */
static void
constructed (GObject *object)
{
  const GstXcorrElementClass *klass = GST_XCORR_ELEMENT_GET_CLASS (object);
  XcorrElementState *state = state_of (object);

  G_OBJECT_CLASS (gst_xcorr_element_parent_class)->constructed (object);
  state->n_inputs = klass->n_inputs;
  for (guint i = 0; i < klass->n_inputs; i++) {
    state->inputs[i].next_mode = klass->inputs[i].mode;
    if (klass->inputs[i].need == GST_XCORR_INPUT_ALWAYS)
      add_input_pad (state, i,
          gst_element_get_pad_template (
              GST_ELEMENT (object), klass->inputs[i].name));
  }

  GstPad *pad = gst_pad_new_from_template (
      gst_element_get_pad_template (GST_ELEMENT (object), "src"), "src");
  gst_pad_set_query_function (pad, src_query);
  xcorr_outlet_init (&state->outlet, pad);
  gst_element_add_pad (GST_ELEMENT (object), pad);
}

static void
finalize (GObject *object)
{
  XcorrElementState *state = state_of (object);

  xcorr_outlet_clear (&state->outlet);
  g_mutex_clear (&state->lock);
  g_cond_clear (&state->changed);
  G_OBJECT_CLASS (gst_xcorr_element_parent_class)->finalize (object);
}

static void
gst_xcorr_element_class_init (GstXcorrElementClass *klass)
{
  GObjectClass *object_class = G_OBJECT_CLASS (klass);
  GstElementClass *element_class = GST_ELEMENT_CLASS (klass);

  gst_xcorr_init ();
  object_class->set_property = set_property;
  object_class->get_property = get_property;
  object_class->constructed = constructed;
  object_class->finalize = finalize;
  element_class->change_state = change_state;
  GST_ELEMENT_CLASS (klass)->set_state = xcorr_ledger_set_state;
  element_class->request_new_pad = request_new_pad;
  element_class->release_pad = release_pad;
  xcorr_compute_install_properties (object_class);
  gst_xcorr_add_pad_template (
      element_class, "src", GST_PAD_SRC, GST_PAD_ALWAYS);
}

static void
gst_xcorr_element_init (GstXcorrElement *self)
{
  XcorrElementState *state = xcorr_element_state (self);

  state->element = self;
  state->stopping = TRUE;
  g_mutex_init (&state->lock);
  g_cond_init (&state->changed);
  xcorr_compute_init (&state->compute, GST_ELEMENT (self));
}

void
gst_xcorr_element_class_add_input (GstXcorrElementClass *klass,
    const gchar *name, GstXcorrInputNeed need, GstXcorrInputMode mode)
{
  g_return_if_fail (klass->n_inputs < GST_XCORR_MAX_INPUTS);
  g_return_if_fail (klass->n_inputs > 0 || need != GST_XCORR_INPUT_OPTIONAL);

  klass->inputs[klass->n_inputs++] =
      (GstXcorrInputSpec){ g_intern_string (name), need, mode };
  gst_xcorr_add_pad_template (GST_ELEMENT_CLASS (klass), name, GST_PAD_SINK,
      need == GST_XCORR_INPUT_ALWAYS ? GST_PAD_ALWAYS : GST_PAD_REQUEST);
}

void
gst_xcorr_element_set_input_mode (
    GstXcorrElement *self, guint input, GstXcorrInputMode mode)
{
  XcorrElementState *state = xcorr_element_state (self);

  g_return_if_fail (input < state->n_inputs);
  g_mutex_lock (&state->lock);
  state->inputs[input].next_mode = mode;
  g_mutex_unlock (&state->lock);
}

void
gst_xcorr_element_set_latency (GstXcorrElement *self, GstClockTime latency)
{
  XcorrElementState *state = xcorr_element_state (self);

  if (!GST_CLOCK_TIME_IS_VALID (latency))
    return;
  g_mutex_lock (&state->lock);
  const gboolean is_new = latency != state->latency;
  state->latency = latency;
  g_mutex_unlock (&state->lock);
  if (is_new)
    gst_element_post_message (
        GST_ELEMENT (self), gst_message_new_latency (GST_OBJECT (self)));
}
