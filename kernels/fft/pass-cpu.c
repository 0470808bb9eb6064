/* A pass on the CPU. FFTW sees one aligned line at a time, always through the
 * same plan, so a line's bits depend on neither its batch nor its thread. */
#include <fftw3.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "kernels/fft/pass.h"
#include "kernels/runtime/half.h"
#include "kernels/runtime/parallel.h"

#define CACHE_LINE 64
/* A job's lines should stay in the second cache. */
#define TILE_BYTES ((size_t) 320 << 10)
#define MOST_LINES 32
#define OPERATIONS_PER_POINT 10
#define PLAN_FLAGS (FFTW_ESTIMATE | FFTW_DESTROY_INPUT)

/* Samples that follow each other both in the array and on the axis. */
typedef struct {
  uint32_t position, index, count;
  bool is_halved;
} Stretch;

typedef struct {
  Stretch *stretches;
  size_t n_stretches;
} Stretches;

typedef struct {
  XcFftEngine base;
  XcFftPass pass;
  XcFormat part; /* of the arithmetic */
  bool is_real;
  uint32_t n_frequencies;
  size_t line_bytes, job_lines;
  Stretches input, output;
  void *forward, *backward; /* FFTW's plans, in either precision */
} Engine;

typedef struct {
  const Engine *engine;
  const XcFftBatch *batch;
} Work;

/* Lines of numbers. The steps count parts. */
typedef struct {
  char *data;
  XcFormat part;
  size_t step, line_step;
} Block;

typedef struct {
  size_t n_lines, count, n_parts;
  double scale;
} Move;

XC_ALWAYS_INLINE void
move_part (XcFormat to_part, void *to, size_t i, XcFormat from_part,
    const void *from, size_t j, double scale)
{
  if (from_part == XC_FORMAT_F64) {
    const double value = ((const double *) from)[j] * scale;

    if (to_part == XC_FORMAT_F64)
      ((double *) to)[i] = value;
    else if (to_part == XC_FORMAT_F32)
      ((float *) to)[i] = (float) value;
    else
      ((uint16_t *) to)[i] =
          xc_f16_from_float (xc_float_rounded_to_odd (value));
    return;
  }

  const float value = from_part == XC_FORMAT_F32
      ? ((const float *) from)[j]
      : xc_f16_to_float (((const uint16_t *) from)[j]);
  if (to_part == XC_FORMAT_F64)
    ((double *) to)[i] = value * scale;
  else if (to_part == XC_FORMAT_F32)
    ((float *) to)[i] = value * (float) scale;
  else
    ((uint16_t *) to)[i] = xc_f16_from_float (value * (float) scale);
}

XC_ALWAYS_INLINE void
move_as (XcFormat to_part, Block to, XcFormat from_part, Block from, Move move)
{
  if (to.step == move.n_parts && from.step == move.n_parts) {
    for (size_t line = 0; line < move.n_lines; line++)
#pragma omp simd
      for (size_t i = 0; i < move.count * move.n_parts; i++)
        move_part (to_part, to.data, line * to.line_step + i, from_part,
            from.data, line * from.line_step + i, move.scale);
    return;
  }
  /* Only complex numbers are ever transposed. */
  for (size_t i = 0; i < move.count; i++)
    for (size_t line = 0; line < move.n_lines; line++)
#pragma omp simd
      for (size_t part = 0; part < 2; part++)
        move_part (to_part, to.data, i * to.step + line * to.line_step + part,
            from_part, from.data, i * from.step + line * from.line_step + part,
            move.scale);
}

XC_ALWAYS_INLINE void
move_to (XcFormat to_part, Block to, Block from, Move move)
{
  if (from.part == XC_FORMAT_F64)
    move_as (to_part, to, XC_FORMAT_F64, from, move);
  else if (from.part == XC_FORMAT_F32 || to_part == XC_FORMAT_F16)
    move_as (to_part, to, XC_FORMAT_F32, from, move);
  else
    move_as (to_part, to, XC_FORMAT_F16, from, move);
}

/* At most one of the two holds f16. */
static void
move_block (Block to, Block from, Move move)
{
  if (to.part == XC_FORMAT_F64)
    move_to (XC_FORMAT_F64, to, from, move);
  else if (to.part == XC_FORMAT_F32)
    move_to (XC_FORMAT_F32, to, from, move);
  else
    move_to (XC_FORMAT_F16, to, from, move);
}

static size_t
parts_of (const XcFftSide *side)
{
  return xc_format_is_complex (side->format) ? 2 : 1;
}

static Block
block_from (Block block, size_t line, size_t sample)
{
  block.data += (line * block.line_step + sample * block.step) *
      xc_format_size (block.part);
  return block;
}

static Block
array_block (const XcFftSide *side, const void *data, const size_t *line)
{
  size_t offset = 0;

  for (int i = 0; i < XC_LINE_INDICES; i++)
    offset += line[i] * side->line_steps[i];
  return (Block){ (char *) data + offset * xc_format_size (side->format),
    xc_format_part (side->format), side->step * parts_of (side),
    side->line_steps[XC_LINE_INNER] * parts_of (side) };
}

static Block
tile_block (const Engine *self, const XcFftSide *side, char *tile)
{
  return (Block){ tile, self->part, parts_of (side),
    self->line_bytes / xc_format_size (self->part) };
}

static void
gather (const Engine *self, char *tile, Block array, size_t n_lines)
{
  const XcFftSide *side = &self->pass.input;
  const Block lines = tile_block (self, side, tile);

  if (side->count < (lines.step == 2 ? self->n_frequencies : self->pass.length))
    memset (tile, 0, n_lines * self->line_bytes);
  for (size_t i = 0; i < self->input.n_stretches; i++) {
    const Stretch *stretch = &self->input.stretches[i];

    move_block (block_from (lines, 0, stretch->position),
        block_from (array, 0, stretch->index),
        (Move){ n_lines, stretch->count, lines.step,
            stretch->is_halved ? 0.5 : 1 });
  }
}

static void
scatter (const Engine *self, Block array, char *tile, size_t n_lines)
{
  const Block lines = tile_block (self, &self->pass.output, tile);

  for (size_t i = 0; i < self->output.n_stretches; i++) {
    const Stretch *stretch = &self->output.stretches[i];

    move_block (block_from (array, 0, stretch->index),
        block_from (lines, 0, stretch->position),
        (Move){ n_lines, stretch->count, lines.step, self->pass.scale });
  }
}

/* FFTW has a set of functions for each precision. */
#define FFTW(self, name, ...) \
  ((self)->pass.is_double ? fftw_##name (__VA_ARGS__) \
                          : fftwf_##name (__VA_ARGS__))

static void
transform_forward (const Engine *self, void *from, void *to)
{
  if (self->is_real)
    FFTW (self, execute_dft_r2c, self->forward, from, to);
  else
    FFTW (self, execute_dft, self->forward, from, to);
}

static void
transform_backward (const Engine *self, void *from, void *to)
{
  const size_t size = xc_format_size (self->part);

  if (!self->is_real) {
    FFTW (self, execute_dft, self->backward, from, to);
    return;
  }
  memset ((char *) from + size, 0, size);
  if (self->pass.length % 2 == 0)
    memset ((char *) from + (self->pass.length + 1) * size, 0, size);
  FFTW (self, execute_dft_c2r, self->backward, from, to);
}

/* Phases are taken in doubles, in which no float's square overflows. */
#define DEFINE_MULTIPLY(name, Real, magnitude_of) \
  static void name ( \
      XcFftOperation operation, void *line, const void *reference, size_t n) \
  { \
    Real (*t)[2] = line; /* NOLINT(bugprone-macro-parentheses) */ \
    const Real (*s)[2] = (const Real (*)[2]) reference; \
    const Real sign = operation == XC_FFT_CONVOLVE ? 1 : -1; \
\
    if (operation != XC_FFT_PHASE_CORRELATE) { \
      for (size_t i = 0; i < n; i++) { \
        const Real a = t[i][0], b = sign * t[i][1]; \
\
        t[i][0] = s[i][0] * a - s[i][1] * b; \
        t[i][1] = s[i][1] * a + s[i][0] * b; \
      } \
      return; \
    } \
    for (size_t i = 0; i < n; i++) { \
      const double a = t[i][0], b = t[i][1]; \
      const double real = s[i][0] * a + s[i][1] * b; \
      const double imag = s[i][1] * a - s[i][0] * b; \
      const double magnitude = (magnitude_of); \
      const double divisor = magnitude == 0 ? 1 : magnitude; \
\
      t[i][0] = (Real) (real / divisor); \
      t[i][1] = (Real) (imag / divisor); \
    } \
  }

DEFINE_MULTIPLY (multiply_floats, float, sqrt ((real * real) + (imag * imag)))
DEFINE_MULTIPLY (multiply_doubles, double, hypot (real, imag))

/* Spoils @from and @spare. */
static void
transform_line (
    const Engine *self, char *from, char *to, char *spare, Block reference)
{
  const XcFftPass *pass = &self->pass;

  if (pass->operation == XC_FFT_FORWARD) {
    transform_forward (self, from, to);
    return;
  }
  if (pass->operation == XC_FFT_INVERSE) {
    transform_backward (self, from, to);
    return;
  }
  transform_forward (self, from, spare);
  if (reference.part != self->part) {
    move_block (tile_block (self, &pass->reference, from), reference,
        (Move){ 1, self->n_frequencies, 2, 1 });
    reference.data = from;
  }
  (pass->is_double ? multiply_doubles : multiply_floats) (
      pass->operation, spare, reference.data, self->n_frequencies);
  transform_backward (self, spare, to);
}

/* A side that is transposed needs all of a job's lines at once. Of the others,
 * one at a time stays in the first cache. */
static size_t
tile_lines (const Engine *self, const XcFftSide *side)
{
  return side->step == 1 ? 1 : self->job_lines;
}

static void
run_job (const void *data, size_t job, void *scratch)
{
  const Engine *self = ((const Work *) data)->engine;
  const XcFftBatch *batch = ((const Work *) data)->batch;
  const XcFftPass *pass = &self->pass;
  const size_t n_inner = batch->n_lines[XC_LINE_INNER];
  const size_t n_outer = batch->n_lines[XC_LINE_OUTER];
  const size_t n_groups = XC_DIV_UP (n_inner, self->job_lines);
  const size_t first[] = { job / n_groups / n_outer, job / n_groups % n_outer,
    job % n_groups * self->job_lines };
  const size_t n_lines =
      XC_MIN (self->job_lines, n_inner - first[XC_LINE_INNER]);
  const Block input = array_block (&pass->input, batch->input, first);
  const Block output = array_block (&pass->output, batch->output, first);
  const size_t n_in = XC_MIN (tile_lines (self, &pass->input), n_lines);
  const size_t n_out = XC_MIN (tile_lines (self, &pass->output), n_lines);
  char *from = (char *) scratch + self->line_bytes;
  char *to = from + n_in * self->line_bytes;

  for (size_t line = 0; line < n_lines; line++) {
    Block reference = { 0 };

    if (xc_fft_has_product (pass->operation))
      reference = block_from (
          array_block (&pass->reference, batch->reference, first), line, 0);
    if (line % n_in == 0)
      gather (self, from, block_from (input, line, 0), n_in);
    transform_line (self, from + line % n_in * self->line_bytes,
        to + line % n_out * self->line_bytes, scratch, reference);
    if ((line + 1) % n_out == 0)
      scatter (self, block_from (output, line + 1 - n_out, 0), to, n_out);
  }
}

static bool
run_engine (XcContext *context, XcFftEngine *base, const XcFftBatch *batch)
{
  const Engine *self = (const Engine *) base;
  const Work work = { self, batch };
  const size_t n_inner = batch->n_lines[XC_LINE_INNER];
  const size_t n_rows =
      batch->n_lines[XC_LINE_ARRAY] * batch->n_lines[XC_LINE_OUTER];

  return xc_run_jobs (context,
      (XcJobs){ .run = run_job,
          .work = &work,
          .count = n_rows * XC_DIV_UP (n_inner, self->job_lines),
          .scratch_bytes = self->line_bytes *
              (1 + tile_lines (self, &self->pass.input) +
                  tile_lines (self, &self->pass.output)),
          .n_operations =
              n_rows * n_inner * self->pass.length * OPERATIONS_PER_POINT });
}

static void
free_engine (XcContext *context, XcFftEngine *base)
{
  Engine *self = (Engine *) base;

  if (self->forward != NULL)
    FFTW (self, destroy_plan, self->forward);
  if (self->backward != NULL)
    FFTW (self, destroy_plan, self->backward);
  free (self->input.stretches);
  free (self->output.stretches);
  free (self);
}

static bool
find_stretches (XcContext *context, const Engine *self, const XcFftSide *side,
    Stretches *found)
{
  const uint32_t length = self->pass.length;
  const uint32_t end = parts_of (side) == 2 ? self->n_frequencies : length;
  /* A run may wrap, and a halved sample has two positions. */
  const size_t most = side->indices != NULL ? side->count + 1 : 2;
  Stretch *last = NULL;

  found->stretches = xc_host_alloc (most * sizeof (Stretch), &context->error);
  if (found->stretches == NULL)
    return false;
  for (uint32_t position = 0; position < end; position++) {
    const uint32_t index = xc_fft_index_at (side, length, position);

    if (index == XC_FFT_ABSENT)
      continue;
    if (last == NULL || last->is_halved || index != last->index + last->count ||
        position != last->position + last->count) {
      last = &found->stretches[found->n_stretches++];
      *last = (Stretch){ position, index & ~XC_FFT_HALVED, 0,
        index >= XC_FFT_HALVED };
    }
    last->count++;
  }
  return true;
}

#define FFTW_PLAN(self, name, ...) \
  ((self)->pass.is_double ? (void *) fftw_plan_##name (__VA_ARGS__) \
                          : (void *) fftwf_plan_##name (__VA_ARGS__))

static bool
make_plans (XcContext *context, Engine *self)
{
  const int n = (int) self->pass.length;
  /* An estimated plan only looks at where its arrays lie. */
  void *from = xc_host_alloc (2 * self->line_bytes, &context->error);

  if (from == NULL)
    return false;

  void *to = (char *) from + self->line_bytes;
  fftw_make_planner_thread_safe ();
  fftwf_make_planner_thread_safe ();
  if (self->pass.operation != XC_FFT_INVERSE)
    self->forward = self->is_real
        ? FFTW_PLAN (self, dft_r2c_1d, n, from, to, PLAN_FLAGS)
        : FFTW_PLAN (self, dft_1d, n, from, to, FFTW_FORWARD, PLAN_FLAGS);
  if (self->pass.operation != XC_FFT_FORWARD)
    self->backward = self->is_real
        ? FFTW_PLAN (self, dft_c2r_1d, n, from, to, PLAN_FLAGS)
        : FFTW_PLAN (self, dft_1d, n, from, to, FFTW_BACKWARD, PLAN_FLAGS);
  free (from);
  return ((self->forward != NULL || self->pass.operation == XC_FFT_INVERSE) &&
             (self->backward != NULL ||
                 self->pass.operation == XC_FFT_FORWARD)) ||
      xc_fail (&context->error, XC_ERROR_INVALID,
          "FFTW has no plan for a length of %d", n);
}

XcFftEngine *
xc_fft_engine_cpu (XcContext *context, const XcFftPass *pass)
{
  Engine *self = xc_host_alloc (sizeof *self, &context->error);

  if (self == NULL)
    return NULL;
  *self = (Engine){ .base = { "FFTW", run_engine, free_engine },
    .pass = *pass,
    .part = pass->is_double ? XC_FORMAT_F64 : XC_FORMAT_F32,
    .is_real = parts_of (&pass->input) == 1 || parts_of (&pass->output) == 1,
    .job_lines = MOST_LINES };
  self->n_frequencies = self->is_real ? pass->length / 2 + 1 : pass->length;

  /* An odd number of cache lines, so that a tile's lines use different sets. */
  const size_t size = 2 * xc_format_size (self->part) * self->n_frequencies;
  self->line_bytes = (XC_DIV_UP (size, CACHE_LINE) | 1) * CACHE_LINE;
  while (self->job_lines > 1 && self->job_lines * self->line_bytes > TILE_BYTES)
    self->job_lines /= 2;

  if (find_stretches (context, self, &pass->input, &self->input) &&
      find_stretches (context, self, &pass->output, &self->output) &&
      make_plans (context, self))
    return &self->base;
  free_engine (context, &self->base);
  return NULL;
}
