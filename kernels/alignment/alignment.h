/* Aligns the frames of a noisy movie, as Unblur does (Grant and Grigorieff,
 * 2015): each frame against the sum of the others, round after round. */
#pragma once

#include "kernels/runtime/context.h"
#include "kernels/runtime/format.h"

XC_BEGIN_DECLS

typedef struct {
  size_t n_frames;      /* 2 or more */
  size_t sizes[2];      /* rows and columns */
  XcFormat format;      /* real */
  XcFormat gain_format; /* real, or unknown for no gain */
  double b_factor;      /* in square pixels */
  /* Frequencies with an index under this, on either axis, do not count. */
  unsigned axis_mask;
  unsigned max_step; /* of a frame in one round, in pixels */
  unsigned n_rounds;
} XcAlignmentSpec;

typedef struct {
  float *sum;
  /* For each frame: how far it was moved to meet frame n_frames / 2, along rows
   * and columns, and how far the last round moved it. */
  float *shifts[2];
  float *last_steps;
  uint32_t *numbers; /* 0, 1, 2 and so on */
} XcAligned;

typedef struct XcAlignment XcAlignment;

XcAlignment *xc_alignment_plan (
    XcContext *context, const XcAlignmentSpec *spec);
void xc_alignment_free (XcContext *context, XcAlignment *plan);

/* Takes @count frames, from number @first on, and multiplies each by @gain. */
bool xc_alignment_add (XcContext *context, XcAlignment *plan,
    const void *frames, const void *gain, size_t first, size_t count);
/* Once every frame has been added. */
bool xc_alignment_finish (
    XcContext *context, XcAlignment *plan, XcAligned output);

XC_END_DECLS
