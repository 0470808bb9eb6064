/* Sums of 16-bit and float samples on the CPU. Each sum must take its samples
 * in order, so vectors run across inputs and not along time. */
#include <string.h>

#include "kernels/correlator/formulas.h"
#include "kernels/runtime/parallel.h"

#define PANEL_INPUTS 64
/* A tile is TILE_ROWS inputs against the LANES inputs of one strip. */
#define LANES 16
#define TILE_ROWS 2
#define PANEL_STRIPS (PANEL_INPUTS / LANES)
#define FOLD_JOB_SUMS 4096

typedef struct {
  float re[LANES];
  float im[LANES];
} Step;

typedef Step Strip[XC_CHUNK_SAMPLES];

typedef struct {
  Strip a[PANEL_STRIPS];
  Strip b[PANEL_STRIPS];
} Scratch;

typedef struct {
  double re[TILE_ROWS][LANES];
  double im[TILE_ROWS][LANES];
} Tile;

typedef struct {
  const XcCorrelatorShape *shape;
  const XcSampleRows *rows;
  const XcChunks *chunks;
  int n_panels;
} Work;

#define DEFINE_MULTIPLY(name, Real, fma) \
  XC_ALWAYS_INLINE void name ( \
      const Step *a, int a_lane, const Step *b, size_t count, Tile *tile) \
  { \
    Real re[TILE_ROWS][LANES]; \
    Real im[TILE_ROWS][LANES]; \
\
    for (int row = 0; row < TILE_ROWS; row++) \
      for (int lane = 0; lane < LANES; lane++) { \
        re[row][lane] = (Real) tile->re[row][lane]; \
        im[row][lane] = (Real) tile->im[row][lane]; \
      } \
    for (size_t t = 0; t < count; t++) { \
      _Pragma ("omp simd simdlen(16)") for (int lane = 0; lane < LANES; \
                                            lane++) \
      { \
        _Pragma ("GCC unroll 4") for (int row = 0; row < TILE_ROWS; row++) \
            XC_ADD_PRODUCT (fma, re[row][lane], im[row][lane], \
                (Real) a[t].re[a_lane + row], (Real) a[t].im[a_lane + row], \
                (Real) b[t].re[lane], (Real) b[t].im[lane]); \
      } \
    } \
    for (int row = 0; row < TILE_ROWS; row++) \
      for (int lane = 0; lane < LANES; lane++) { \
        tile->re[row][lane] = re[row][lane]; \
        tile->im[row][lane] = im[row][lane]; \
      } \
  }

DEFINE_MULTIPLY (multiply_floats, float, fmaf)
DEFINE_MULTIPLY (multiply_doubles, double, fma)

XC_ALWAYS_INLINE void
load_panel (const Work *work, int first_input, size_t channel, size_t start,
    size_t count, Strip *strips)
{
  const XcCorrelatorShape *shape = work->shape;
  const size_t n_pols = (size_t) shape->n_pols;
  const int n_inputs = XC_MIN (PANEL_INPUTS, shape->n_inputs - first_input);

  if (n_inputs % LANES != 0)
    memset (strips[n_inputs / LANES], 0, count * sizeof (Step));
  for (int k = 0; k < n_inputs; k++) {
    const int input = first_input + k;
    const uint8_t *row =
        xc_row_of (shape, work->rows, input / shape->n_pols, channel);
    const size_t pol = (size_t) (input % shape->n_pols);
    Step *steps = strips[k / LANES];

    for (size_t t = 0; t < count; t++) {
      const XcSample sample =
          xc_load_sample (shape->format, row, (start + t) * n_pols + pol);

      steps[t].re[k % LANES] = sample.re;
      steps[t].im[k % LANES] = sample.im;
    }
  }
}

/* Moves the sums of the tile whose first inputs are @i and @j. */
static void
exchange (int n_duos, double *sums, int i, int j, Tile *tile, bool stores)
{
  for (int row = 0; row < TILE_ROWS; row++)
    for (int lane = 0; lane < LANES; lane++) {
      if ((i + row) / 2 > (j + lane) / 2 || (j + lane) / 2 >= n_duos)
        continue;

      double *sum = sums + xc_sum_index (n_duos, i + row, j + lane);
      if (stores) {
        sum[0] = tile->re[row][lane];
        sum[1] = tile->im[row][lane];
      } else {
        tile->re[row][lane] = sum[0];
        tile->im[row][lane] = sum[1];
      }
    }
}

/* A job is two panels of one channel over one chunk. */
XC_ALWAYS_INLINE void
run_job (const Work *work, size_t job, Scratch *scratch)
{
  const XcCorrelatorShape *shape = work->shape;
  const XcChunks *chunks = work->chunks;
  const size_t n_tiles = (size_t) xc_triangle_size (work->n_panels);
  const XcPair panels =
      xc_triangle_pair (work->n_panels, (int) (job % n_tiles));
  const size_t slot = job / n_tiles % chunks->n_slots;
  const size_t channel = job / n_tiles / chunks->n_slots;
  const size_t start = xc_chunk_start (chunks, slot, work->rows->count);
  const size_t count =
      xc_chunk_start (chunks, slot + 1, work->rows->count) - start;
  const int first_a = panels.a * PANEL_INPUTS;
  const int first_b = panels.b * PANEL_INPUTS;
  const int end_b = XC_MIN (first_b + PANEL_INPUTS, shape->n_inputs);
  double *sums = chunks->slots +
      (slot * shape->n_channels + channel) * shape->sums_per_channel;
  Strip *a = first_a == first_b ? scratch->b : scratch->a;

  if (first_a != first_b)
    load_panel (work, first_a, channel, start, count, scratch->a);
  load_panel (work, first_b, channel, start, count, scratch->b);

  for (int j = first_b; j < end_b; j += LANES) {
    const int end_a =
        XC_MIN (first_a + PANEL_INPUTS, XC_MIN (j + LANES, end_b));
    const Step *b_steps = scratch->b[(j - first_b) / LANES];

    for (int i = first_a; i < end_a; i += TILE_ROWS) {
      const Step *a_steps = a[(i - first_a) / LANES];
      Tile tile = { 0 };

      if (slot == 0 && chunks->resumes)
        exchange (shape->n_duos, sums, i, j, &tile, false);
      if (chunks->single_precision)
        multiply_floats (a_steps, i % LANES, b_steps, count, &tile);
      else
        multiply_doubles (a_steps, i % LANES, b_steps, count, &tile);
      exchange (shape->n_duos, sums, i, j, &tile, true);
    }
  }
}

XC_DEFINE_JOB_FOR_EACH_CPU (jobs, run_job)

bool
xc_sum_chunks_cpu (XcContext *context, const XcCorrelatorShape *shape,
    const XcSampleRows *rows, const XcChunks *chunks)
{
  const Work work = { shape, rows, chunks,
    XC_DIV_UP (shape->n_inputs, PANEL_INPUTS) };

  return xc_run_jobs (context,
      (XcJobs){ .run = jobs[xc_cpu_level ()],
          .work = &work,
          .count = shape->n_channels * chunks->n_slots *
              (size_t) xc_triangle_size (work.n_panels),
          .scratch_bytes = sizeof (Scratch),
          .n_operations =
              shape->n_channels * shape->sums_per_channel * rows->count });
}

static void
fold_job (const void *work, size_t job, void *scratch)
{
  const XcFold *fold = work;
  const size_t end = XC_MIN ((job + 1) * FOLD_JOB_SUMS, fold->n_sums);

  for (size_t index = job * FOLD_JOB_SUMS; index < end; index++)
    xc_fold_one (fold, index);
}

bool
xc_fold_chunks_cpu (XcContext *context, const XcFold *fold)
{
  return xc_run_jobs (context,
      (XcJobs){ .run = fold_job,
          .work = fold,
          .count = XC_DIV_UP (fold->n_sums, FOLD_JOB_SUMS),
          .n_operations = fold->n_sums * fold->n_complete });
}
