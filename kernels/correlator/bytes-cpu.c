/* Exact sums of 4-bit and 8-bit samples on the CPU.
 *
 * Samples are widened to 16-bit (re, im) pairs, and the second operand also to
 * (-im, re). Both parts of a conj(b) are then dot products along time, which
 * compilers turn into pmaddwd or vpdpwssd. */
#include <string.h>

#include "kernels/correlator/formulas.h"
#include "kernels/runtime/cpu.h"
#include "kernels/runtime/parallel.h"

#define PANEL_DUOS 32
#define STRIP_SAMPLES 1024
/* The odd cache line keeps rows out of each other's cache sets. */
#define ROW_VALUES (2 * STRIP_SAMPLES + 32)
#define VECTOR_VALUES 32
/* A job's sums stay within 32 bits. */
#define JOB_SAMPLES (32 * (size_t) STRIP_SAMPLES)

typedef int16_t Row[ROW_VALUES];

typedef struct {
  Row a[2 * PANEL_DUOS];
  Row b[2 * PANEL_DUOS];
  Row b_turned[2 * PANEL_DUOS];
  int32_t sums[PANEL_DUOS][PANEL_DUOS][XC_SUMS_PER_PAIR];
} Scratch;

typedef struct {
  const XcCorrelatorShape *shape;
  const XcSampleRows *rows;
  int64_t *totals;
  int n_panels;
  size_t n_slices;
} Work;

typedef struct {
  int first;
  int n_duos;
} Panel;

XC_ALWAYS_INLINE void
widen (XcFormat format, size_t n_pols, const uint8_t *restrict from,
    size_t count, int16_t *restrict x, int16_t *restrict y)
{
  for (size_t t = 0; t < count; t++)
    for (size_t pol = 0; pol < n_pols; pol++) {
      const size_t index = t * n_pols + pol;
      int16_t *to = (pol == 0 ? x : y) + 2 * t;

      if (format == XC_FORMAT_CI8) {
        to[0] = (int16_t) ((const int8_t *) from)[2 * index];
        to[1] = (int16_t) ((const int8_t *) from)[2 * index + 1];
      } else if (format == XC_FORMAT_CI4) {
        to[0] = (int16_t) xc_ci4_real (from[index]);
        to[1] = (int16_t) xc_ci4_imag (from[index]);
      } else {
        to[0] = (int16_t) ((const int8_t *) from)[index];
        to[1] = 0;
      }
    }
}

/* Spelling the cases out gives each its own vector loop. */
XC_ALWAYS_INLINE void
widen_antenna (
    const XcCorrelatorShape *shape, const uint8_t *from, size_t count, Row *to)
{
  const bool is_dual = shape->n_pols == 2;

  if (shape->format == XC_FORMAT_CI8 && is_dual)
    widen (XC_FORMAT_CI8, 2, from, count, to[0], to[1]);
  else if (shape->format == XC_FORMAT_CI8)
    widen (XC_FORMAT_CI8, 1, from, count, to[0], NULL);
  else if (shape->format == XC_FORMAT_CI4 && is_dual)
    widen (XC_FORMAT_CI4, 2, from, count, to[0], to[1]);
  else if (shape->format == XC_FORMAT_CI4)
    widen (XC_FORMAT_CI4, 1, from, count, to[0], NULL);
  else if (is_dual)
    widen (XC_FORMAT_I8, 2, from, count, to[0], to[1]);
  else
    widen (XC_FORMAT_I8, 1, from, count, to[0], NULL);
}

XC_ALWAYS_INLINE void
load_panel (const Work *work, Panel panel, size_t channel, size_t start,
    size_t count, Row *to)
{
  const XcCorrelatorShape *shape = work->shape;
  const size_t n_values = XC_ROUND_UP (2 * count, VECTOR_VALUES);

  for (int row = 0; row < 2 * panel.n_duos; row++) {
    const int input = 2 * panel.first + row;
    const size_t n_loaded = input < shape->n_inputs ? 2 * count : 0;

    if (n_loaded > 0 && input % shape->n_pols == 0)
      widen_antenna (shape,
          xc_row_of (shape, work->rows, input / shape->n_pols, channel) +
              start * shape->sample_bytes,
          count, to + row);
    memset (to[row] + n_loaded, 0, (n_values - n_loaded) * sizeof (int16_t));
  }
}

XC_ALWAYS_INLINE void
turn (const int16_t *restrict from, int16_t *restrict to, size_t n_values)
{
  for (size_t k = 0; k < n_values; k += 2) {
    to[k] = (int16_t) -from[k + 1];
    to[k + 1] = from[k];
  }
}

XC_ALWAYS_INLINE void
multiply_duos (Row *a, Row *b, Row *b_turned, size_t n_values, int32_t *sums)
{
  int32_t xx_re = 0, xx_im = 0, xy_re = 0, xy_im = 0;
  int32_t yx_re = 0, yx_im = 0, yy_re = 0, yy_im = 0;

  for (size_t k = 0; k < n_values; k++) {
    xx_re += a[0][k] * b[0][k];
    xx_im += a[0][k] * b_turned[0][k];
    xy_re += a[0][k] * b[1][k];
    xy_im += a[0][k] * b_turned[1][k];
    yx_re += a[1][k] * b[0][k];
    yx_im += a[1][k] * b_turned[0][k];
    yy_re += a[1][k] * b[1][k];
    yy_im += a[1][k] * b_turned[1][k];
  }

  const int32_t strip[] = { xx_re, xx_im, xy_re, xy_im, yx_re, yx_im, yy_re,
    yy_im };
  for (size_t k = 0; k < XC_SUMS_PER_PAIR; k++)
    sums[k] += strip[k];
}

static Panel
panel_of (const Work *work, int index)
{
  const int first = index * PANEL_DUOS;

  return (Panel){ first, XC_MIN (PANEL_DUOS, work->shape->n_duos - first) };
}

static void
add_to_totals (
    const Work *work, size_t channel, Panel a, Panel b, Scratch *scratch)
{
  int64_t *totals = work->totals + channel * work->shape->sums_per_channel;

  for (int u = 0; u < a.n_duos; u++)
    for (int v = a.first == b.first ? u : 0; v < b.n_duos; v++) {
      int64_t *total = totals +
          xc_sum_index (
              work->shape->n_duos, 2 * (a.first + u), 2 * (b.first + v));

      for (size_t k = 0; k < XC_SUMS_PER_PAIR; k++)
        if (work->n_slices > 1)
          __atomic_fetch_add (
              &total[k], scratch->sums[u][v][k], __ATOMIC_RELAXED);
        else
          total[k] += scratch->sums[u][v][k];
    }
}

/* A job is two panels of one channel over one slice of time. */
XC_ALWAYS_INLINE void
run_job (const Work *work, size_t job, Scratch *scratch)
{
  const size_t n_tiles = (size_t) xc_triangle_size (work->n_panels);
  const XcPair panels =
      xc_triangle_pair (work->n_panels, (int) (job % n_tiles));
  const size_t channel = job / n_tiles / work->n_slices;
  const size_t first = job / n_tiles % work->n_slices * JOB_SAMPLES;
  const size_t end = XC_MIN (first + JOB_SAMPLES, work->rows->count);
  const Panel a = panel_of (work, panels.a);
  const Panel b = panel_of (work, panels.b);
  const bool is_diagonal = panels.a == panels.b;
  Row *a_rows = is_diagonal ? scratch->b : scratch->a;

  memset (scratch->sums, 0, (size_t) a.n_duos * sizeof scratch->sums[0]);
  for (size_t start = first; start < end; start += STRIP_SAMPLES) {
    const size_t count = XC_MIN (end - start, STRIP_SAMPLES);
    const size_t n_values = XC_ROUND_UP (2 * count, VECTOR_VALUES);

    if (!is_diagonal)
      load_panel (work, a, channel, start, count, scratch->a);
    load_panel (work, b, channel, start, count, scratch->b);
    for (int row = 0; row < 2 * b.n_duos; row++)
      turn (scratch->b[row], scratch->b_turned[row], n_values);

    for (size_t v = 0; v < (size_t) b.n_duos; v++)
      for (size_t u = 0; u < (is_diagonal ? v + 1 : (size_t) a.n_duos); u++)
        multiply_duos (a_rows + 2 * u, scratch->b + 2 * v,
            scratch->b_turned + 2 * v, n_values, scratch->sums[u][v]);
  }
  add_to_totals (work, channel, a, b, scratch);
}

XC_DEFINE_JOB_FOR_EACH_CPU (jobs, run_job)

bool
xc_sum_bytes_cpu (XcContext *context, const XcCorrelatorShape *shape,
    const XcSampleRows *rows, int64_t *totals)
{
  const Work work = { .shape = shape,
    .rows = rows,
    .totals = totals,
    .n_panels = XC_DIV_UP (shape->n_duos, PANEL_DUOS),
    .n_slices = XC_DIV_UP (rows->count, JOB_SAMPLES) };

  return xc_run_jobs (context,
      (XcJobs){ .run = jobs[xc_cpu_level ()],
          .work = &work,
          .count = shape->n_channels * work.n_slices *
              (size_t) xc_triangle_size (work.n_panels),
          .scratch_bytes = sizeof (Scratch),
          .n_operations =
              shape->n_channels * shape->sums_per_channel * rows->count });
}
