/* Calls a GstXcorrElement's subclass, and sends on what it makes. */
#include "plugin/base/element-private.h"
#include "plugin/debug.h"
#include "plugin/memory/mapping.h"
#include "plugin/ranks/shard.h"

void
xcorr_work_release (XcorrElementState *state)
{
  GstXcorrElementClass *klass = GST_XCORR_ELEMENT_GET_CLASS (state->element);

  if (state->needs_release && klass->release != NULL)
    klass->release (state->element);
  state->needs_release = FALSE;
  state->has_pushed = FALSE;
  g_clear_pointer (&state->output, gst_xcorr_stream_unref);
  for (guint i = 0; i < state->n_inputs; i++)
    g_clear_pointer (&state->inputs[i].stream, gst_xcorr_stream_unref);
}

gboolean
xcorr_work_drain (XcorrElementState *state, GError **error)
{
  GstXcorrElementClass *klass = GST_XCORR_ELEMENT_GET_CLASS (state->element);

  if (state->output == NULL || gst_xcorr_error_watch_fired (&state->watch))
    return TRUE;
  if (klass->drain != NULL &&
      !xcorr_compute_check (
          &state->compute, klass->drain (state->element, error), error))
    return FALSE;
  /* A kernel's fault must show before anyone takes the result for good. */
  return xcorr_compute_synchronize (&state->compute, error);
}

/* Inputs in step that are cut along different axes meet only as whole arrays.
 */
static gboolean
are_cut_alike (const XcorrElementState *state)
{
  const GstXcorrInfo *first = NULL;

  for (guint i = 0; i < state->n_inputs; i++) {
    const XcorrInput *input = &state->inputs[i];

    if (input->stream == NULL || !xcorr_input_is_in_step (input))
      continue;

    const GstXcorrInfo *info = &input->stream->info;
    if (first == NULL)
      first = info;
    if (info->slab_axis != first->slab_axis ||
        gst_xcorr_info_length (info) != gst_xcorr_info_length (first))
      return FALSE;
  }
  return TRUE;
}

static gboolean
check_arrays_end (const XcorrElementState *state, GError **error)
{
  for (guint i = state->holds_other_inputs ? 1 : 0; i < state->n_inputs; i++) {
    const XcorrInput *input = &state->inputs[i];

    if (input->stream == NULL || !xcorr_input_is_in_step (input) ||
        gst_xcorr_info_length (&input->stream->info) > 0)
      continue;

    const GstXcorrInfo *info = &input->stream->info;
    return GST_XCORR_BAD_FORMAT (error,
        "whole arrays are needed, but the axis '%s' on pad '%s' is unbounded",
        info->axes[info->slab_axis].name,
        GST_XCORR_ELEMENT_GET_CLASS (state->element)->inputs[i].name);
  }
  return TRUE;
}

static gboolean
announce (
    XcorrElementState *state, const GstXcorrStream *output, GError **error)
{
  if (!gst_xcorr_info_check (&output->info, error) ||
      !xcorr_outlet_announce (&state->outlet, output,
          xcorr_compute_is_cuda (&state->compute), error))
    return FALSE;
  g_clear_pointer (&state->output, gst_xcorr_stream_unref);
  state->output = gst_xcorr_stream_copy (output);
  return TRUE;
}

gboolean
xcorr_work_configure (
    XcorrElementState *state, GstXcorrStream *const *streams, GError **error)
{
  GstXcorrElementClass *klass = GST_XCORR_ELEMENT_GET_CLASS (state->element);

  if (!xcorr_work_drain (state, error) ||
      !xcorr_check_parts (streams, state->n_inputs, error))
    return FALSE;
  xcorr_work_release (state);

  for (guint i = 0; i < state->n_inputs; i++)
    if (streams[i] != NULL)
      state->inputs[i].stream = gst_xcorr_stream_ref (streams[i]);

  g_autoptr (GstXcorrStream) output = gst_xcorr_stream_copy (streams[0]);
  gst_xcorr_info_keep_first_plane (&output->info);
  state->wants_whole_arrays = !are_cut_alike (state);
  state->holds_other_inputs = state->drops_other_planes = FALSE;
  state->passing.n_planes = 0;
  state->needs_release = TRUE;
  if (!xcorr_compute_check (&state->compute,
          klass->configure (state->element,
              (const GstXcorrStream *const *) streams, output, error),
          error))
    return FALSE;

  const gboolean lead_is_whole =
      (state->wants_whole_arrays && !state->holds_other_inputs) ||
      state->inputs[0].mode == GST_XCORR_INPUT_WHOLE_FIRST;
  return (!state->wants_whole_arrays || check_arrays_end (state, error)) &&
      (state->drops_other_planes ||
          xcorr_passing_plan (&state->passing, &streams[0]->info, lead_is_whole,
              &output->info, error)) &&
      announce (state, output, error);
}

gboolean
gst_xcorr_element_describe_again (
    GstXcorrElement *self, const GstXcorrStream *output, GError **error)
{
  XcorrElementState *state = xcorr_element_state (self);

  g_return_val_if_fail (
      state->output != NULL && state->passing.n_planes == 0, FALSE);

  /* Downstream sees the caps on this thread, perhaps on another device. */
  return gst_xcorr_stream_is_equal (state->output, output) ||
      (announce (state, output, error) &&
          xcorr_compute_enter (&state->compute, error));
}

gboolean
xcorr_work_process (XcorrElementState *state, GError **error)
{
  GstXcorrElementClass *klass = GST_XCORR_ELEMENT_GET_CLASS (state->element);
  GstXcorrSlab slabs[GST_XCORR_MAX_INPUTS];
  GstXcorrSlab *mapped[GST_XCORR_MAX_INPUTS] = { NULL };
  gboolean succeeded = TRUE;

  for (guint i = 0; succeeded && i < state->n_inputs; i++) {
    XcorrInput *input = &state->inputs[i];

    if (input->stream == NULL)
      continue;
    succeeded = xcorr_intake_fetch (&input->intake, input->current, error) &&
        xcorr_slab_map_piece (
            &slabs[i], &state->compute, input->current, error);
    if (succeeded)
      mapped[i] = &slabs[i];
  }

  succeeded = succeeded &&
      klass->process (
          state->element, (const GstXcorrSlab *const *) mapped, error);

  for (guint i = 0; i < state->n_inputs; i++) {
    XcorrInput *input = &state->inputs[i];
    const gboolean drain_needs_it = i == 0 && state->passing.n_planes > 0;

    if (mapped[i] != NULL)
      succeeded =
          xcorr_slab_release (mapped[i], &state->compute, succeeded, error);
    if (xcorr_input_is_in_step (input) && !drain_needs_it)
      g_clear_pointer (&input->current, xcorr_piece_free);
  }
  return succeeded;
}

static gboolean
pass_planes (XcorrElementState *state, GstXcorrSlab *output, GError **error)
{
  const XcorrPiece *lead = state->inputs[0].current;
  GstXcorrSlab input;

  if (state->passing.n_planes == 0)
    return TRUE;
  return xcorr_slab_map_piece (&input, &state->compute, lead, error) &&
      xcorr_slab_release (&input, &state->compute,
          xcorr_passing_copy (
              &state->passing, &state->compute.context, &input, output, error),
          error);
}

static void
stamp (XcorrElementState *state, GstXcorrSlab *slab)
{
  const XcorrPiece *lead = state->inputs[0].current;

  if (lead != NULL) {
    GST_BUFFER_PTS (slab->buffer) = GST_BUFFER_PTS (lead->buffer);
    GST_BUFFER_DURATION (slab->buffer) = GST_BUFFER_DURATION (lead->buffer);
  }
  if (lead == NULL || lead->start != slab->start || lead->end != slab->end ||
      !GST_BUFFER_PTS_IS_VALID (slab->buffer))
    xcorr_buffer_stamp (slab->buffer, slab->info, slab->start, slab->end);

  if (!state->has_pushed ||
      (slab->start > 0 && slab->start != state->pushed_end))
    GST_BUFFER_FLAG_SET (slab->buffer, GST_BUFFER_FLAG_DISCONT);
  state->has_pushed = TRUE;
  state->pushed_end = slab->end;
}

gboolean
gst_xcorr_element_push (GstXcorrElement *self, guint64 start, guint64 end,
    GstXcorrFillFunc fill, gpointer user_data, GError **error)
{
  XcorrElementState *state = xcorr_element_state (self);
  XcorrCompute *compute = &state->compute;
  GstXcorrSlab slab;

  g_return_val_if_fail (state->output != NULL && start < end, FALSE);

  if (!xcorr_slab_map_new (&slab, compute, state->output_pool,
          &state->output->info, start, end, error))
    return FALSE;
  stamp (state, &slab);

  const gboolean filled =
      fill (self, &slab, user_data, error) && pass_planes (state, &slab, error);
  GstBuffer *buffer = xcorr_slab_unmap (&slab, compute, filled, error);
  if (buffer == NULL)
    return FALSE;

  GST_LOG_OBJECT (self, "pushing %" GST_PTR_FORMAT, (gpointer) buffer);
  state->downstream_flow =
      xcorr_outlet_push (&state->outlet, state->output, buffer);
  /* Downstream may be linked later, so the subclass must not lose its place. */
  if (state->downstream_flow < GST_FLOW_NOT_LINKED)
    return gst_xcorr_fail (error, GST_XCORR_ERROR_STOPPED, "downstream is %s",
        gst_flow_get_name (state->downstream_flow));
  /* Downstream ran on this thread, perhaps on another device. */
  return xcorr_compute_enter (compute, error);
}

void
gst_xcorr_element_want_whole_arrays (GstXcorrElement *self)
{
  xcorr_element_state (self)->wants_whole_arrays = TRUE;
}

void
gst_xcorr_element_hold_other_inputs (GstXcorrElement *self)
{
  gst_xcorr_element_want_whole_arrays (self);
  xcorr_element_state (self)->holds_other_inputs = TRUE;
}

void
gst_xcorr_element_drop_other_planes (GstXcorrElement *self)
{
  xcorr_element_state (self)->drops_other_planes = TRUE;
}

XcContext *
gst_xcorr_element_get_context (GstXcorrElement *self)
{
  return &xcorr_element_state (self)->compute.context;
}
