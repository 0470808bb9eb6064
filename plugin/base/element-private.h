/* The state of a GstXcorrElement, shared by its files: element.c has the pads
 * and their events, element-schedule.c decides what is ready, element-repeat.c
 * keeps fixed inputs, and element-work.c calls the subclass. */
#pragma once

#include "gst/xcorr/element.h"
#include "plugin/base/intake.h"
#include "plugin/base/outlet.h"
#include "plugin/base/passing.h"
#include "plugin/error.h"

typedef struct {
  /* Only the pad's streaming thread uses this. */
  XcorrInlet inlet;

  /* Under the element's lock. */
  GstPad *pad; /* NULL until requested */
  GstXcorrInputMode next_mode;
  GstXcorrInputMode mode;
  guint32 origin; /* the seqnum of its stream-start, which a tee passes on */
  GQueue pieces;
  gboolean ended;
  gboolean flushing;

  /* Only the worker uses these. */
  XcorrIntake intake;
  GstXcorrStream *stream; /* as configured */
  XcorrPiece *current;    /* what process gets */
  XcorrPiece *uncut;      /* a piece that has been used only up to @cut */
  guint64 cut;
  GQueue kept; /* the pieces of the first array, if it may be given again */
  guint64 n_arrays; /* that have begun; repeats do not count */
  gboolean repeats;
  /* If not 0, @uncut has served the first input up to this index. */
  guint64 held_until;
} XcorrInput;

static inline gboolean
xcorr_input_is_in_step (const XcorrInput *input)
{
  return input->mode != GST_XCORR_INPUT_WHOLE_FIRST;
}

typedef struct {
  GstXcorrElement *element;
  XcorrCompute compute;
  XcorrOutlet outlet;
  GstXcorrErrorWatch watch;
  guint n_inputs;
  XcorrInput inputs[GST_XCORR_MAX_INPUTS];

  GMutex lock;
  GCond changed;
  /* Whichever streaming thread completes a set of inputs is the worker until
   * nothing more is ready. It holds the lock only between steps. */
  gboolean has_worker;
  gboolean stopping;
  gboolean finished;
  gboolean whole_arrays;
  gboolean lead_in_slabs; /* even with whole arrays */
  gboolean is_unlinked;
  GstFlowReturn flow; /* never NOT_LINKED, which is not final */
  GstClockTime latency;

  /* Only the worker uses these. */
  gboolean needs_release;
  gboolean wants_whole_arrays;
  gboolean holds_other_inputs;
  gboolean drops_other_planes;
  GstXcorrStream *output; /* NULL until configured */
  GstXcorrPool *output_pool;
  XcorrPassing passing;
  GstFlowReturn downstream_flow; /* of the last push */
  gboolean has_pushed;
  guint64 pushed_end;
} XcorrElementState;

XcorrElementState *xcorr_element_state (GstXcorrElement *self);

/* element-schedule.c; all with the lock held. */
gboolean xcorr_schedule_is_interrupted (const XcorrElementState *state);
gboolean xcorr_schedule_has_room (
    const XcorrElementState *state, const XcorrInput *input);
void xcorr_schedule_run (XcorrElementState *state);

/* element-repeat.c. The worker notes each new piece of an input in step. */
gboolean xcorr_repeat_note (XcorrInput *input, const gchar *pad_name,
    XcorrPiece *piece, GError **error);
/* With the lock held: queues the kept array again. */
void xcorr_repeat_again (XcorrInput *input);
void xcorr_repeat_forget (XcorrInput *input);
/* Keeps the current array for the rest of the array that @lead is a slab of. */
gboolean xcorr_repeat_hold (
    XcorrInput *input, const XcorrPiece *lead, GError **error);
/* With the lock held: lets that array go, if @lead has no more for it. */
void xcorr_repeat_end_hold (XcorrInput *input, const XcorrInput *lead);

/* element-work.c; by the worker, without the lock. */
gboolean xcorr_work_configure (
    XcorrElementState *state, GstXcorrStream *const *streams, GError **error);
gboolean xcorr_work_process (XcorrElementState *state, GError **error);
gboolean xcorr_work_drain (XcorrElementState *state, GError **error);
void xcorr_work_release (XcorrElementState *state);
