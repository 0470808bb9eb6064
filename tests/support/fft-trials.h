/* Runs transforms on the back end, and compares them with the naive ones. */
#pragma once

#include "tests/support/naive-fft.h"

typedef struct {
  XcFftSpec spec;
  gsize n_arrays;
  gsize offsets[3]; /* of each port from an aligned address, in numbers */
  gdouble amplitude;
  gboolean needs_own_kernels;
} FftCase;

/* These last from fft_trials_begin() to fft_trials_end(). */
extern XcContext fft_context;
extern GRand *fft_generator;
extern GPtrArray *fft_lists; /* of positions, which cases point to */

void fft_trials_begin (void);
/* Fails if any transform was wrong. */
void fft_trials_end (void);

gsize fft_draw (gsize n_choices);
guint8 *fft_make_noise (const FftCase *test, NaiveFftPort port);
XcFft *fft_plan_for (const FftCase *test);
/* Returns: (transfer full): the output. */
guint8 *fft_run (const FftCase *test, XcFft *plan, const guint8 *input,
    const guint8 *reference);
void fft_check (const FftCase *test);
