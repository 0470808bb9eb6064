/* A pass on the CPU: gathers lines, transforms each and scatters them. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "kernels/fft/line-cpu.h"
#include "kernels/fft/pass.h"
#include "kernels/runtime/half.h"
#include "kernels/runtime/parallel.h"
#include "kernels/runtime/vector.h"

/* A job's lines should stay in the second cache. */
#define TILE_BYTES ((size_t) 320 << 10)
#define MOST_LINES 32
#define OPERATIONS_PER_POINT 10
#define PREFETCHED_ROWS 8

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
  XcFftLine *forward, *backward; /* NULL if not needed */
  size_t room_bytes;             /* for either */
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

static Block
block_from (Block block, size_t line, size_t sample)
{
  block.data += (line * block.line_step + sample * block.step) *
      xc_format_size (block.part);
  return block;
}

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
  const bool is_dense = to.step == move.n_parts && from.step == move.n_parts;

  if (is_dense && to_part == from_part && move.scale == 1) {
    for (size_t line = 0; line < move.n_lines; line++)
      memcpy (block_from (to, line, 0).data, block_from (from, line, 0).data,
          move.count * move.n_parts * xc_format_size (to_part));
    return;
  }
  if (is_dense) {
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

/* Transposes squares of two lines by two samples, of which there are even
 * numbers. The array's samples lie too far apart for the CPU to foresee. */
XC_ALWAYS_INLINE void
turn_floats (Block tile, Block array, Move move, bool gathers)
{
  const float scale = (float) move.scale;

  for (size_t i = 0; i < move.count; i += 2) {
    float *row = (float *) array.data + i * array.step;
    float *column = (float *) tile.data + 2 * i;

    for (size_t k = 0; k < 2 && i + PREFETCHED_ROWS < move.count; k++)
      for (size_t at = 0; at < 2 * move.n_lines; at += XC_CACHE_LINE / 4)
        __builtin_prefetch (row + (PREFETCHED_ROWS + k) * array.step + at);
    for (size_t line = 0; line < move.n_lines; line += 2) {
      XcHalfFloats *rows[] = { (XcHalfFloats *) (row + 2 * line),
        (XcHalfFloats *) (row + array.step + 2 * line) };
      XcHalfFloats *columns[] = { (XcHalfFloats *) (column +
                                      line * tile.line_step),
        (XcHalfFloats *) (column + (line + 1) * tile.line_step) };
      XcHalfFloats **from = gathers ? rows : columns,
                   **to = gathers ? columns : rows;
      const XcHalfFloats a = *from[0] * scale, b = *from[1] * scale;

      *to[0] = __builtin_shufflevector (a, b, 0, 1, 4, 5);
      *to[1] = __builtin_shufflevector (a, b, 2, 3, 6, 7);
    }
  }
}

static bool
can_turn (Block tile, Block array, Move move)
{
  return tile.part == XC_FORMAT_F32 && array.part == XC_FORMAT_F32 &&
      move.n_parts == 2 && tile.step == 2 && array.step > 2 &&
      array.line_step == 2 && move.n_lines % 2 == 0;
}

/* At most one of the two holds f16. */
static void
move_block (Block to, Block from, Move move)
{
  const bool gathers = can_turn (to, from, move);

  if (gathers || can_turn (from, to, move)) {
    Move even = move;

    move.count %= 2;
    even.count -= move.count;
    if (gathers)
      turn_floats (to, from, even, true);
    else
      turn_floats (from, to, even, false);
    to = block_from (to, 0, even.count);
    from = block_from (from, 0, even.count);
  }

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

/* Spoils @from. @room is the plans', and then a spare line. */
static void
transform_line (
    const Engine *self, char *from, char *to, char *room, Block reference)
{
  const XcFftPass *pass = &self->pass;
  char *spare = room + self->room_bytes;

  if (!xc_fft_has_product (pass->operation)) {
    xc_fft_line_run (
        pass->operation == XC_FFT_FORWARD ? self->forward : self->backward,
        from, to, room);
    return;
  }
  xc_fft_line_run (self->forward, from, spare, room);
  if (reference.part != self->part) {
    move_block (tile_block (self, &pass->reference, from), reference,
        (Move){ 1, self->n_frequencies, 2, 1 });
    reference.data = from;
  }
  (pass->is_double ? multiply_doubles : multiply_floats) (
      pass->operation, spare, reference.data, self->n_frequencies);
  xc_fft_line_run (self->backward, spare, to, room);
}

/* Whether a line's transform is known to be zeros, as that of many rows of a
 * grid of visibilities is. Other lines mostly fail at once. */
static bool
is_blank (const Engine *self, const char *line, size_t n_bytes)
{
  return !xc_fft_has_product (self->pass.operation) && line[0] == 0 &&
      memcmp (line, line + 1, n_bytes - 1) == 0;
}

/* Brings the input @line to @tile, and returns false if it is blank. Where the
 * side is transposed, all @n_lines come with the first. */
static bool
fetch_line (
    const Engine *self, Block input, size_t line, size_t n_lines, char *tile)
{
  const XcFftSide *side = &self->pass.input;
  const Block own = block_from (input, line, 0);
  const size_t n_parts = parts_of (side) == 2 ? 2 * (size_t) self->n_frequencies
                                              : self->pass.length;

  if (side->step == 1) {
    if (is_blank (self, own.data, side->count * xc_format_size (side->format)))
      return false;
    gather (self, tile, own, 1);
    return true;
  }
  if (line == 0)
    gather (self, tile, own, n_lines);
  return !is_blank (self, tile + line * self->line_bytes,
      n_parts * xc_format_size (self->part));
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
  char *from = (char *) scratch + self->room_bytes + self->line_bytes;
  char *to = from + n_in * self->line_bytes;

  for (size_t line = 0; line < n_lines; line++) {
    char *result = to + line % n_out * self->line_bytes;
    Block reference = { 0 };

    if (xc_fft_has_product (pass->operation))
      reference = block_from (
          array_block (&pass->reference, batch->reference, first), line, 0);
    if (fetch_line (self, input, line, n_lines, from))
      transform_line (self, from + line % n_in * self->line_bytes, result,
          scratch, reference);
    else
      memset (result, 0, self->line_bytes);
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
          .scratch_bytes = self->room_bytes +
              self->line_bytes *
                  (1 + tile_lines (self, &self->pass.input) +
                      tile_lines (self, &self->pass.output)),
          .n_operations =
              n_rows * n_inner * self->pass.length * OPERATIONS_PER_POINT });
}

static void
free_engine (XcContext *context, XcFftEngine *base)
{
  Engine *self = (Engine *) base;

  xc_fft_line_free (self->forward);
  xc_fft_line_free (self->backward);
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

static bool
plan_line (XcContext *context, Engine *self, bool is_inverse, XcFftLine **plan)
{
  if (self->pass.operation == (is_inverse ? XC_FFT_FORWARD : XC_FFT_INVERSE))
    return true;
  *plan = xc_fft_line_plan (context,
      (XcFftLineSpec){
          self->pass.length, self->pass.is_double, self->is_real, is_inverse });
  if (*plan == NULL)
    return false;
  self->room_bytes = XC_MAX (self->room_bytes, xc_fft_line_room_bytes (*plan));
  return true;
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
  self->line_bytes = (XC_DIV_UP (size, XC_CACHE_LINE) | 1) * XC_CACHE_LINE;
  while (self->job_lines > 1 && self->job_lines * self->line_bytes > TILE_BYTES)
    self->job_lines /= 2;

  if (find_stretches (context, self, &pass->input, &self->input) &&
      find_stretches (context, self, &pass->output, &self->output) &&
      plan_line (context, self, false, &self->forward) &&
      plan_line (context, self, true, &self->backward))
    return &self->base;
  free_engine (context, &self->base);
  return NULL;
}
