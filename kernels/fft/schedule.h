/* How a block of GPU threads transforms a few lines in shared memory.
 *
 * A line is an array with a digit for each radix of its length. A stage
 * transforms one digit in place, so the result lies with its digits reversed,
 * and the inverse half of a correlation takes them in the opposite order. Where
 * it can, the first stage reads global memory itself and the last writes it. */
#pragma once

#include "kernels/fft/pass.h"

XC_BEGIN_DECLS

#define XC_FFT_MAX_OWN_LENGTH 8192
#define XC_FFT_MAX_STAGES 5
#define XC_FFT_MAX_PHASES (2 * XC_FFT_MAX_STAGES + 3)
/* These call X for each radix of the two kernels. The second needs more
 * registers. */
#define XC_FFT_RADICES(X) \
  X (2) X (3) X (4) X (5) X (6) X (8) X (9) X (10) X (12) X (15) X (16)
#define XC_FFT_LARGE_RADICES(X) X (16) X (18) X (20) X (24) X (32)

/* Divides numbers below 2^31 with a multiplication. */
typedef struct {
  uint32_t value;
  uint32_t factor;
  uint32_t shift;
} XcDivisor;

XC_INLINE XcDivisor
xc_divisor (uint32_t value)
{
  XcDivisor divisor = { value, 0, 31 };

  while ((uint64_t) 1 << (divisor.shift - 31) < value)
    divisor.shift++;
  divisor.factor = (uint32_t) XC_DIV_UP ((uint64_t) 1 << divisor.shift, value);
  return divisor;
}

/* Leaves the quotient in @number, and returns the remainder. */
XC_INLINE uint32_t
xc_divide (uint32_t *number, XcDivisor divisor)
{
  const uint32_t whole = *number;

  *number = (uint32_t) ((uint64_t) whole * divisor.factor >> divisor.shift);
  return whole - *number * divisor.value;
}

/* A barrier follows each phase. */
typedef enum {
  XC_PHASE_STAGE,
  XC_PHASE_LAST_STAGE, /* which has no twiddles */
  /* The last stage there and the first one back, with the product between. */
  XC_PHASE_TURN,
  /* The transform decomposition: a run so short that a butterfly has at most
   * two inputs or one output, and shrinks to its twiddles. */
  XC_PHASE_FEW_INPUTS,
  XC_PHASE_FEW_OUTPUTS,
  /* These have no radix. They go position by position, where a stage cannot. */
  XC_PHASE_LOAD,
  XC_PHASE_MULTIPLY,
  XC_PHASE_STORE,
} XcPhaseKind;

/* Where a stage reads, or a last stage writes. */
typedef enum {
  XC_ACCESS_SHARED,
  XC_ACCESS_WHOLE, /* global memory that has every position */
  XC_ACCESS_RUN,   /* global memory that has some */
} XcStageAccess;

typedef struct {
  uint8_t kind;
  uint8_t radix;
  uint8_t access;
  /* Neighbouring threads take neighbouring lines, rather than positions. */
  bool is_across_lines;
  uint16_t pitch; /* between a butterfly's cells */
  XcDivisor n_neighbours;
  uint32_t n_items; /* butterflies, or positions */
  /* Of a short run, the first sample that butterfly 0 has or would have. */
  uint32_t first_sample;
  /* A stage has an entry for each butterfly, with its first cell in the low
   * half and its row of twiddles in the high one. The other phases have the
   * cell of each position there, and above it that of its mirror. */
  uint32_t first_entry;
  /* Row r has the powers 1 and 2 of its factor at r, 4 and 8 at r + n_rows, and
   * so on. */
  uint32_t first_twiddles;
  uint32_t n_rows;
} XcFftPhase;

typedef struct {
  float parts[4];
} XcTwiddlePair;

typedef struct {
  unsigned n_phases;
  XcFftPhase phases[XC_FFT_MAX_PHASES];
  /* Of a block. Two real lines that are paired count as one. */
  uint32_t n_lines;
  uint32_t line_threads;
  uint32_t line_pitch;
  bool has_large_radix;
} XcFftProgram;

typedef struct {
  XcFftProgram program;
  uint32_t *entries;
  size_t n_entries;
  XcTwiddlePair *twiddles;
  size_t n_twiddles;
} XcFftSchedule;

bool xc_fft_can_schedule (const XcFftPass *pass);
/* The tables are on the host. @schedule must be cleared even after a failure.
 */
bool xc_fft_schedule (XcFftSchedule *schedule, const XcFftPass *pass,
    size_t most_shared_bytes, XcError *error);
void xc_fft_schedule_clear (XcFftSchedule *schedule);
void xc_fft_program_describe (
    const XcFftProgram *program, char *text, size_t size);

XC_END_DECLS
