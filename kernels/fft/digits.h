/* The digits of a line in shared memory, and the cells that they lead to. */
#pragma once

#include "kernels/fft/schedule.h"

/* In the order of the stages. The first is the most significant of a position
 * before the transform, and the least significant after it. */
typedef struct {
  unsigned count;
  uint32_t radices[XC_FFT_MAX_STAGES];
  uint32_t pitches[XC_FFT_MAX_STAGES];
} XcDigits;

/* The fewest stages for @length with one kernel's radices, or a count of 0. A
 * first radix of at most @most_first, or a last of at most @most_last, lets
 * that stage shrink; 0 says that it cannot. */
XcDigits xc_digits_factor (
    uint32_t length, uint32_t most_first, uint32_t most_last, bool is_large);
/* Sets the pitches, with @padding more cells in each of the first two. Returns
 * the cells of a line. */
uint32_t xc_digits_lay_out (XcDigits *digits, const uint32_t padding[2]);
XcDigits xc_digits_reversed (const XcDigits *digits);

/* The cell of a position before the transform. */
uint32_t xc_digits_cell (const XcDigits *digits, uint32_t position);

typedef struct {
  uint32_t cell;
  /* Its position among the digits that are still to be transformed. */
  uint32_t row;
} XcButterfly;

/* Butterfly @index of a stage. They are in the order of their positions before
 * the transform, or with @is_after of those after it. */
XcButterfly xc_digits_butterfly (
    const XcDigits *digits, unsigned stage, bool is_after, uint32_t index);
/* How many rows the stage has. */
uint32_t xc_digits_rows (const XcDigits *digits, unsigned stage);
