/* Decides, from what waits on a GstXcorrElement's pads, what to do next. */
#include "plugin/base/element-private.h"

#include "plugin/content/visibility.h"
#include "plugin/files/ledger.h"
#include "plugin/ranks/job.h"

typedef enum {
  STEP_WAIT,
  STEP_FAIL,
  STEP_CONFIGURE,
  STEP_PROCESS,
  STEP_FINISH,
} StepKind;

typedef struct {
  StepKind kind;
  GstXcorrStream *streams[GST_XCORR_MAX_INPUTS];
  GQueue taken[GST_XCORR_MAX_INPUTS];
} Step;

static const GstXcorrInputSpec *
spec_of (const XcorrElementState *state, guint input)
{
  return &GST_XCORR_ELEMENT_GET_CLASS (state->element)->inputs[input];
}

gboolean
xcorr_schedule_is_interrupted (const XcorrElementState *state)
{
  for (guint i = 0; i < state->n_inputs; i++)
    if (state->inputs[i].flushing)
      return TRUE;
  return state->stopping;
}

/* How many waiting pieces make the input's next slab; 0 if they do not yet. */
static guint
count_ready (const XcorrElementState *state, const XcorrInput *input)
{
  const gboolean takes_slabs =
      !state->whole_arrays || (state->lead_in_slabs && input == state->inputs);
  guint count = 0;

  for (const GList *link = input->pieces.head; link != NULL;
       link = link->next) {
    const XcorrPiece *piece = link->data;

    count++;
    if (takes_slabs ||
        piece->end >= gst_xcorr_info_length (&piece->stream->info))
      return count;
  }
  return 0;
}

gboolean
xcorr_schedule_has_room (
    const XcorrElementState *state, const XcorrInput *input)
{
  if (!xcorr_input_is_in_step (input) || count_ready (state, input) == 0)
    return TRUE;

  /* When one tee feeds two pads, holding up one would starve the other. */
  for (guint i = 0; i < state->n_inputs; i++) {
    const XcorrInput *other = &state->inputs[i];

    if (other != input && !other->ended &&
        other->origin != GST_SEQNUM_INVALID && other->origin == input->origin &&
        (!xcorr_input_is_in_step (other) || count_ready (state, other) == 0))
      return TRUE;
  }
  return FALSE;
}

/* The stream of what the input would give next, or NULL if it has nothing. */
static GstXcorrStream *
next_stream (const XcorrInput *input)
{
  const XcorrPiece *piece =
      xcorr_input_is_in_step (input) ? input->uncut : input->current;

  if (piece == NULL && input->pieces.head != NULL)
    piece = input->pieces.head->data;
  return piece != NULL ? piece->stream : NULL;
}

static gboolean
check_links (const XcorrElementState *state, GError **error)
{
  for (guint i = 0; i < state->n_inputs; i++) {
    const XcorrInput *input = &state->inputs[i];
    const gboolean is_missing = input->pad == NULL
        ? spec_of (state, i)->need != GST_XCORR_INPUT_OPTIONAL
        : !input->ended && next_stream (input) == NULL &&
            !gst_pad_is_linked (input->pad);

    if (is_missing)
      return GST_XCORR_BAD_SETTINGS (error,
          "the pad '%s' is not linked; give the element a name, such as "
          "name=e, and end a branch with ! e.%s",
          spec_of (state, i)->name, spec_of (state, i)->name);
  }
  return TRUE;
}

static gboolean
has_input_in_step (const XcorrElementState *state)
{
  for (guint i = 0; i < state->n_inputs; i++)
    if (state->inputs[i].pad != NULL &&
        xcorr_input_is_in_step (&state->inputs[i]))
      return TRUE;
  return FALSE;
}

static gboolean
have_all_ended (const XcorrElementState *state)
{
  for (guint i = 0; i < state->n_inputs; i++)
    if (state->inputs[i].pad != NULL && !state->inputs[i].ended)
      return FALSE;
  return TRUE;
}

static gboolean
was_too_large_to_keep (const XcorrInput *input)
{
  return input->mode == GST_XCORR_INPUT_IN_STEP_OR_FIXED &&
      input->n_arrays == 1;
}

/* A rank after the first gets no data if there are more ranks than shares, or
 * once mpireduce has passed its part on. */
static gboolean
is_idle_rank (const XcorrElementState *state)
{
  g_autoptr (XcorrJob) job = state->output == NULL
      ? xcorr_job_find (GST_ELEMENT (state->element))
      : NULL;

  return job != NULL && xcorr_job_get_rank (job) > 0;
}

/* An input has run out. That is the end, if no other has anything left. */
static StepKind
choose_ending (const XcorrElementState *state, guint empty, GError **error)
{
  const gboolean has_steps = has_input_in_step (state);

  if (is_idle_rank (state))
    return STEP_FINISH;
  for (guint i = 0; i < state->n_inputs; i++) {
    const XcorrInput *input = &state->inputs[i];

    if (next_stream (input) != NULL &&
        (xcorr_input_is_in_step (input) || !has_steps)) {
      GST_XCORR_BAD_FORMAT (error,
          "the pad '%s' has more data, but the pad '%s' has ended%s",
          spec_of (state, i)->name, spec_of (state, empty)->name,
          was_too_large_to_keep (&state->inputs[empty])
              ? "; to use its one array again, set fixed-reference=true"
              : "");
      return STEP_FAIL;
    }
  }
  return have_all_ended (state) ? STEP_FINISH : STEP_WAIT;
}

static StepKind
choose_kind (const XcorrElementState *state, GError **error)
{
  gboolean has_all = TRUE;
  gboolean is_configured = state->output != NULL;
  gboolean is_ready = TRUE;
  gboolean has_new_data = FALSE;

  if (!check_links (state, error))
    return STEP_FAIL;

  for (guint i = 0; i < state->n_inputs; i++) {
    const XcorrInput *input = &state->inputs[i];
    const GstXcorrStream *stream = next_stream (input);

    is_configured = is_configured && stream == input->stream;
    if (input->pad == NULL)
      continue;
    if (stream == NULL && input->ended)
      return choose_ending (state, i, error);
    has_all = has_all && stream != NULL &&
        (xcorr_input_is_in_step (input) || input->ended);
    if (xcorr_input_is_in_step (input) && input->uncut == NULL)
      is_ready = is_ready && count_ready (state, input) > 0;
    has_new_data = has_new_data || xcorr_input_is_in_step (input) ||
        input->pieces.length > 0;
  }

  if (!has_all)
    return STEP_WAIT;
  if (!has_new_data)
    return STEP_FINISH;
  if (!is_configured)
    return STEP_CONFIGURE;
  return is_ready ? STEP_PROCESS : STEP_WAIT;
}

/* A fixed input that has run out starts again when another has more. */
static void
repeat_fixed_inputs (XcorrElementState *state)
{
  gboolean is_wanted = FALSE;

  for (guint i = 0; i < state->n_inputs; i++)
    is_wanted = is_wanted ||
        (xcorr_input_is_in_step (&state->inputs[i]) &&
            next_stream (&state->inputs[i]) != NULL);
  for (guint i = 1; is_wanted && i < state->n_inputs; i++) {
    XcorrInput *input = &state->inputs[i];

    if (input->ended && input->kept.length > 0 && next_stream (input) == NULL)
      xcorr_repeat_again (input);
  }
}

static void
choose_step (XcorrElementState *state, Step *step, GError **error)
{
  gboolean has_an_end = FALSE;

  for (guint i = 0; i < state->n_inputs; i++)
    has_an_end = has_an_end || state->inputs[i].ended;

  for (guint i = 1; i < state->n_inputs; i++)
    xcorr_repeat_end_hold (&state->inputs[i], state->inputs);
  repeat_fixed_inputs (state);

  /* After an error elsewhere an EOS is no true end, so nothing follows from
   * it. Our own EOS still goes downstream, but never ahead of the error that a
   * source is yet to post for a bad flow. */
  if (state->finished || xcorr_schedule_is_interrupted (state))
    step->kind = STEP_WAIT;
  else if (has_an_end && gst_xcorr_error_watch_fired (&state->watch))
    step->kind = STEP_FINISH;
  else if (state->flow != GST_FLOW_OK)
    step->kind = have_all_ended (state) ? STEP_FINISH : STEP_WAIT;
  else
    step->kind = choose_kind (state, error);

  for (guint i = 0; i < state->n_inputs; i++) {
    XcorrInput *input = &state->inputs[i];

    if (step->kind == STEP_CONFIGURE && next_stream (input) != NULL)
      step->streams[i] = gst_xcorr_stream_ref (next_stream (input));
    if (step->kind != STEP_PROCESS || input->uncut != NULL)
      continue;

    guint count = xcorr_input_is_in_step (input) ? count_ready (state, input)
                                                 : input->pieces.length;
    while (count-- > 0)
      g_queue_push_tail (&step->taken[i], g_queue_pop_head (&input->pieces));
  }
}

/* The zeros of a lost slab then say by themselves that it has no data. */
static gboolean
has_weights (const GstXcorrInfo *info)
{
  const gint plane = gst_xcorr_info_find_plane (info,
      g_str_equal (info->content, GST_XCORR_CONTENT_VISIBILITY) ? "weights"
                                                                : "valid");

  return plane >= 0 &&
      gst_xcorr_plane_find_axis (&info->planes[plane], info->slab_axis) >= 0;
}

static gboolean
check_one_array (
    const XcorrElementState *state, guint input, GQueue *pieces, GError **error)
{
  for (GList *link = pieces->head; link->next != NULL; link = link->next) {
    const XcorrPiece *piece = link->data;
    const XcorrPiece *next = link->next->data;

    if (next->stream != piece->stream || next->start != piece->end)
      return GST_XCORR_BAD_FORMAT (error,
          "the pad '%s' takes one array without gaps, but after index "
          "%" G_GUINT64_FORMAT " came %" G_GUINT64_FORMAT,
          spec_of (state, input)->name, piece->end - 1, next->start);
    /* One flag cannot tell which part is lost, and zeros would pass for data.
     */
    if (next->lost != piece->lost && !has_weights (&piece->stream->info))
      return GST_XCORR_BAD_FORMAT (error,
          "the pad '%s' takes whole arrays, but part of one was lost, at index "
          "%" G_GUINT64_FORMAT,
          spec_of (state, input)->name,
          next->lost ? next->start : piece->start);
  }
  return TRUE;
}

/* Makes one piece of each input's taken ones. */
static gboolean
join_taken (XcorrElementState *state, Step *step, GError **error)
{
  for (guint i = 0; i < state->n_inputs; i++) {
    XcorrInput *input = &state->inputs[i];
    GQueue *taken = &step->taken[i];
    XcorrPiece *piece = NULL;

    if (taken->length == 0)
      continue;
    if (taken->length == 1)
      piece = g_queue_pop_head (taken);
    else if (check_one_array (state, i, taken, error))
      piece = xcorr_intake_gather (&input->intake, taken->head,
          ((XcorrPiece *) taken->head->data)->start,
          ((XcorrPiece *) taken->tail->data)->end, error);
    if (piece == NULL)
      return FALSE;

    g_clear_pointer (&input->current, xcorr_piece_free);
    *(xcorr_input_is_in_step (input) ? &input->uncut : &input->current) = piece;
    input->cut = piece->start;
    if (xcorr_input_is_in_step (input) &&
        !xcorr_repeat_note (input, spec_of (state, i)->name, piece, error))
      return FALSE;
  }
  return TRUE;
}

static gboolean
find_common_end (const XcorrElementState *state, guint64 *end, GError **error)
{
  gint first = -1;

  *end = G_MAXUINT64;
  for (guint i = 0; i < state->n_inputs && !state->wants_whole_arrays; i++) {
    const XcorrInput *input = &state->inputs[i];

    if (input->uncut == NULL)
      continue;
    if (first < 0)
      first = (gint) i;
    if (input->cut != state->inputs[first].cut)
      return GST_XCORR_BAD_FORMAT (error,
          "the pads are out of step: '%s' is at index %" G_GUINT64_FORMAT
          " and '%s' at %" G_GUINT64_FORMAT,
          spec_of (state, (guint) first)->name, state->inputs[first].cut,
          spec_of (state, i)->name, input->cut);
    *end = MIN (*end, input->uncut->end);
  }
  return TRUE;
}

/* Cuts the inputs in step to the range that all of them have. */
static gboolean
cut_alike (XcorrElementState *state, GError **error)
{
  guint64 end;

  if (!find_common_end (state, &end, error))
    return FALSE;

  for (guint i = 0; i < state->n_inputs; i++) {
    XcorrInput *input = &state->inputs[i];
    GList uncut = { .data = input->uncut };

    if (input->uncut == NULL)
      continue;
    g_clear_pointer (&input->current, xcorr_piece_free);
    if (input->cut == input->uncut->start && input->uncut->end <= end) {
      input->current = g_steal_pointer (&input->uncut);
      continue;
    }

    input->current =
        xcorr_intake_gather (&input->intake, &uncut, input->cut, end, error);
    if (input->current == NULL)
      return FALSE;
    input->cut = end;
    if (end == input->uncut->end)
      g_clear_pointer (&input->uncut, xcorr_piece_free);
  }
  return TRUE;
}

static gboolean
hold_other_inputs (XcorrElementState *state, GError **error)
{
  for (guint i = 1; state->holds_other_inputs && i < state->n_inputs; i++)
    if (!xcorr_repeat_hold (&state->inputs[i], state->inputs[0].current, error))
      return FALSE;
  return TRUE;
}

static gboolean
do_work (XcorrElementState *state, Step *step, GError **error)
{
  if (step->kind == STEP_FAIL || !xcorr_compute_enter (&state->compute, error))
    return FALSE;
  if (step->kind == STEP_CONFIGURE)
    return xcorr_work_configure (state, step->streams, error);
  if (step->kind == STEP_FINISH)
    return xcorr_work_drain (state, error) &&
        xcorr_ledger_check_element (GST_ELEMENT (state->element), error);
  return join_taken (state, step, error) && cut_alike (state, error) &&
      hold_other_inputs (state, error) && xcorr_work_process (state, error);
}

static void
send_eos (XcorrElementState *state, GstFlowReturn flow)
{
  if (flow == GST_FLOW_OK && state->downstream_flow == GST_FLOW_NOT_LINKED)
    flow = GST_FLOW_NOT_LINKED;
  /* No buffer is left to carry this flow to the source that would post it. */
  if ((flow < GST_FLOW_EOS || flow == GST_FLOW_NOT_LINKED) &&
      !gst_xcorr_error_watch_fired (&state->watch))
    GST_ELEMENT_FLOW_ERROR (state->element, flow);
  gst_pad_push_event (state->outlet.pad, gst_event_new_eos ());
}

/* Takes the step without the lock, and frees what it holds. */
static GstFlowReturn
take_step (
    XcorrElementState *state, Step *step, GstFlowReturn flow, GError *error)
{
  GstElement *before = xcorr_ledger_work_for (GST_ELEMENT (state->element));

  if (state->downstream_flow != GST_FLOW_NOT_LINKED)
    state->downstream_flow = GST_FLOW_OK;
  if (flow == GST_FLOW_OK && !do_work (state, step, &error)) {
    flow = gst_xcorr_post_error (GST_ELEMENT (state->element), error);
    if (state->downstream_flow < GST_FLOW_NOT_LINKED)
      flow = state->downstream_flow;
  }
  xcorr_ledger_work_for (before);
  if (step->kind == STEP_FINISH && flow != GST_FLOW_FLUSHING)
    send_eos (state, flow);

  for (guint i = 0; i < state->n_inputs; i++) {
    g_clear_pointer (&step->streams[i], gst_xcorr_stream_unref);
    g_queue_clear_full (&step->taken[i], (GDestroyNotify) xcorr_piece_free);
  }
  return flow;
}

void
xcorr_schedule_run (XcorrElementState *state)
{
  if (state->has_worker)
    return;

  state->has_worker = TRUE;
  for (;;) {
    const GstFlowReturn flow_before = state->flow;
    Step step = { 0 };
    GError *error = NULL;

    choose_step (state, &step, &error);
    if (step.kind == STEP_WAIT)
      break;

    g_cond_broadcast (&state->changed);
    g_mutex_unlock (&state->lock);
    const GstFlowReturn flow = take_step (state, &step, flow_before, error);
    g_mutex_lock (&state->lock);

    /* A pad's thread may have failed in the meantime. */
    if (state->flow == GST_FLOW_OK)
      state->flow = flow;
    state->is_unlinked = state->downstream_flow == GST_FLOW_NOT_LINKED;
    state->whole_arrays = state->wants_whole_arrays;
    state->lead_in_slabs = state->holds_other_inputs;
    state->finished = step.kind == STEP_FINISH;
  }
  state->has_worker = FALSE;
  g_cond_broadcast (&state->changed);
}
