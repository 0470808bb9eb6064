/* Transforms of one line on the CPU, mostly by FFTW. A line always goes through
 * the same plan, so its bits depend on neither its batch nor its thread. */
#pragma once

#include "kernels/runtime/context.h"

typedef struct XcFftLine XcFftLine;

typedef struct {
  uint32_t length;
  bool is_double;
  bool is_real; /* the samples are, and the spectrum is the half one */
  bool is_inverse;
} XcFftLineSpec;

XcFftLine *xc_fft_line_plan (XcContext *context, XcFftLineSpec spec);
void xc_fft_line_free (XcFftLine *plan);
/* Of the room that a run needs; a multiple of 64. */
size_t xc_fft_line_room_bytes (const XcFftLine *plan);
/* Spoils @from. All three start at multiples of 64 bytes. */
void xc_fft_line_run (const XcFftLine *plan, void *from, void *to, void *room);
