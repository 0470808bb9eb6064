/* Sums of 16-bit and float samples on the CPU. Each sum must take its samples
 * in order, so vectors run across inputs and not along time. */
#include <string.h>

#include "kernels/correlator/tile-cpu.h"
#include "kernels/runtime/parallel.h"
#include "kernels/runtime/vector.h"

#define PANEL_INPUTS 96
/* So many samples of two panels stay in the second cache. */
#define BLOCK_SAMPLES 64
#define FOLD_JOB_SUMS 4096

/* In the arithmetic's precision: panels as [strip][time][re, im][lane], and the
 * sums as [strip of b][input of a][re, im][lane]. */
typedef struct {
  double a[PANEL_INPUTS * BLOCK_SAMPLES * 2];
  double b[PANEL_INPUTS * BLOCK_SAMPLES * 2];
  double sums[PANEL_INPUTS * PANEL_INPUTS * 2];
} Scratch;

typedef struct {
  const XcCorrelatorShape *shape;
  const XcSampleRows *rows;
  const XcChunks *chunks;
  int n_panels;
  XcTileLoop loop;
} Work;

typedef struct {
  bool is_double;
  size_t n_lanes; /* a power of two */
  XcTileFunc add_tile;
} Layout;

typedef struct {
  int first;
  size_t n_inputs;
} Panel;

typedef struct {
  size_t channel, start, count;
} Block;

XC_ALWAYS_INLINE void *
number_at (Layout layout, void *numbers, size_t index)
{
  return (char *) numbers +
      index * (layout.is_double ? sizeof (double) : sizeof (float));
}

XC_ALWAYS_INLINE void
put (Layout layout, void *numbers, size_t index, double value)
{
  if (layout.is_double)
    ((double *) numbers)[index] = value;
  else
    ((float *) numbers)[index] = (float) value;
}

/* Of the input's first sample in a panel. */
XC_ALWAYS_INLINE size_t
index_in_panel (Layout layout, size_t input)
{
  const size_t lane = input & (layout.n_lanes - 1);

  return (input - lane) * 2 * BLOCK_SAMPLES + lane;
}

XC_ALWAYS_INLINE size_t
index_in_sums (Layout layout, size_t i, size_t j)
{
  const size_t lane = j & (layout.n_lanes - 1);

  return 2 * ((j - lane) * PANEL_INPUTS + i * layout.n_lanes) + lane;
}

/* Four inputs: two antennas with two polarisations of cf32. */
XC_ALWAYS_INLINE void
load_complex_floats (
    Layout layout, const uint8_t **rows, size_t count, void *to)
{
  typedef double Doubles __attribute__ ((vector_size (32), may_alias));

  for (size_t t = 0; t < count; t++) {
    const XcHalfFloats a = ((const XcHalfFloats *) rows[0])[t];
    const XcHalfFloats b = ((const XcHalfFloats *) rows[2])[t];
    const XcHalfFloats parts[] = { __builtin_shufflevector (a, b, 0, 2, 4, 6),
      __builtin_shufflevector (a, b, 1, 3, 5, 7) };

    for (size_t part = 0; part < 2; part++) {
      void *lanes = number_at (layout, to, (2 * t + part) * layout.n_lanes);

      if (layout.is_double)
        *(Doubles *) lanes = __builtin_convertvector(parts[part], Doubles);
      else
        *(XcHalfFloats *) lanes = parts[part];
    }
  }
}

/* Four inputs of any kind. */
XC_ALWAYS_INLINE void
load_any (Layout layout, XcFormat format, size_t n_pols, const uint8_t **rows,
    size_t count, void *to)
{
  for (size_t t = 0; t < count; t++)
    for (size_t k = 0; k < 4; k++) {
      const XcSample sample = xc_load_sample (format, rows[k], t * n_pols);

      put (layout, to, 2 * t * layout.n_lanes + k, sample.re);
      put (layout, to, (2 * t + 1) * layout.n_lanes + k, sample.im);
    }
}

/* Its last input fills up the strips and tiles, whose extra sums are not read.
 */
XC_ALWAYS_INLINE void
load_panel (const Work *work, Layout layout, Panel panel, Block block, void *to)
{
  const XcCorrelatorShape *shape = work->shape;
  const size_t n_pols = (size_t) shape->n_pols;
  const size_t end = XC_MAX (XC_ROUND_UP (panel.n_inputs, layout.n_lanes),
      XC_ROUND_UP (panel.n_inputs, XC_TILE_ROWS));

  for (size_t first = 0; first < end; first += 4) {
    void *lanes = number_at (layout, to, index_in_panel (layout, first));
    const uint8_t *rows[4];

    for (size_t k = 0; k < 4; k++) {
      const int input =
          panel.first + (int) XC_MIN (first + k, panel.n_inputs - 1);
      const int antenna = n_pols == 2 ? input / 2 : input;

      rows[k] = xc_row_of (shape, work->rows, antenna, block.channel) +
          block.start * shape->sample_bytes +
          (n_pols == 2 ? k % 2 * shape->sample_bytes / 2 : 0);
    }
    if (shape->format == XC_FORMAT_CF32 && n_pols == 2)
      load_complex_floats (layout, rows, block.count, lanes);
    else
      load_any (layout, shape->format, n_pols, rows, block.count, lanes);
  }
}

/* Of the @turn-th antenna in the two panels. */
XC_ALWAYS_INLINE void
prefetch (const Work *work, Panel a, Panel b, Block block, size_t turn)
{
  const XcCorrelatorShape *shape = work->shape;
  const size_t input = turn * (size_t) shape->n_pols;

  if (input >= a.n_inputs + (a.first == b.first ? 0 : b.n_inputs))
    return;

  const int first = input < a.n_inputs ? a.first : b.first - (int) a.n_inputs;
  const uint8_t *row = xc_row_of (
      shape, work->rows, (first + (int) input) / shape->n_pols, block.channel);
  for (size_t at = block.start * shape->sample_bytes;
       at < (block.start + block.count) * shape->sample_bytes;
       at += XC_CACHE_LINE)
    __builtin_prefetch (row + at, 0, 2);
}

/* The next block's samples arrive meanwhile, an antenna for each tile. */
XC_ALWAYS_INLINE void
multiply_panels (const Work *work, Layout layout, Panel a, Panel b, Block block,
    Scratch *scratch)
{
  const bool is_diagonal = a.first == b.first;
  const size_t start = block.start + block.count;
  const Block next = { block.channel, start,
    XC_MIN (BLOCK_SAMPLES, work->rows->count - start) };
  size_t turn = 0;

  for (size_t j = 0; j < b.n_inputs; j += layout.n_lanes) {
    const size_t end =
        is_diagonal ? XC_MIN (j + layout.n_lanes, a.n_inputs) : a.n_inputs;

    for (size_t i = 0; i < end; i += XC_TILE_ROWS) {
      const void *duos[XC_TILE_DUOS];

      for (size_t k = 0; k < XC_TILE_DUOS; k++)
        duos[k] = number_at (layout, is_diagonal ? scratch->b : scratch->a,
            index_in_panel (layout, i + 2 * k));
      prefetch (work, a, b, next, turn++);
      layout.add_tile (duos,
          number_at (layout, scratch->b, index_in_panel (layout, j)),
          block.count,
          number_at (layout, scratch->sums, index_in_sums (layout, i, j)));
    }
  }
}

/* Moves the sums of two panels from a channel's slot, or back to it. */
XC_ALWAYS_INLINE void
exchange (Layout layout, int n_duos, Panel a, Panel b, double *slot,
    Scratch *scratch, bool stores)
{
  for (size_t i = 0; i < a.n_inputs; i += 2) {
    size_t j = a.first == b.first ? i : 0;
    double *sum =
        slot + xc_sum_index (n_duos, a.first + (int) i, b.first + (int) j);

    for (; j < b.n_inputs; j += 2, sum += XC_SUMS_PER_PAIR)
      for (size_t k = 0; k < XC_SUMS_PER_PAIR; k++) {
        const size_t index = index_in_sums (layout, i + k / 4, j) + k / 2 % 2 +
            k % 2 * layout.n_lanes;
        const void *number = number_at (layout, scratch->sums, index);

        if (!stores)
          put (layout, scratch->sums, index, sum[k]);
        else if (layout.is_double)
          sum[k] = *(const double *) number;
        else
          sum[k] = *(const float *) number;
      }
  }
}

static Panel
panel_of (const Work *work, int index)
{
  const int first = index * PANEL_INPUTS;

  return (Panel){ first,
    (size_t) XC_MIN (PANEL_INPUTS, work->shape->n_inputs - first) };
}

/* A job is two panels of one channel over one chunk. */
XC_ALWAYS_INLINE void
sum_panels (const Work *work, Layout layout, size_t job, Scratch *scratch)
{
  const XcCorrelatorShape *shape = work->shape;
  const XcChunks *chunks = work->chunks;
  const size_t n_tiles = (size_t) xc_triangle_size (work->n_panels);
  const XcPair panels =
      xc_triangle_pair (work->n_panels, (int) (job % n_tiles));
  const size_t slot = job / n_tiles % chunks->n_slots;
  const size_t channel = job / n_tiles / chunks->n_slots;
  const size_t end = xc_chunk_start (chunks, slot + 1, work->rows->count);
  const Panel a = panel_of (work, panels.a), b = panel_of (work, panels.b);
  double *sums = chunks->slots +
      (slot * shape->n_channels + channel) * shape->sums_per_channel;

  for (size_t j = 0; j < b.n_inputs; j += layout.n_lanes)
    memset (number_at (layout, scratch->sums, index_in_sums (layout, 0, j)), 0,
        XC_ROUND_UP (a.n_inputs, XC_TILE_ROWS) * 2 * layout.n_lanes *
            (layout.is_double ? sizeof (double) : sizeof (float)));
  if (slot == 0 && chunks->resumes)
    exchange (layout, shape->n_duos, a, b, sums, scratch, false);

  for (size_t start = xc_chunk_start (chunks, slot, work->rows->count);
       start < end; start += BLOCK_SAMPLES) {
    const Block block = { channel, start, XC_MIN (end - start, BLOCK_SAMPLES) };

    for (int k = panels.a == panels.b; k < 2; k++)
      load_panel (work, layout, k == 0 ? a : b, block,
          k == 0 ? scratch->a : scratch->b);
    multiply_panels (work, layout, a, b, block, scratch);
  }
  exchange (layout, shape->n_duos, a, b, sums, scratch, true);
}

XC_ALWAYS_INLINE void
run_job (const void *data, size_t job, void *scratch)
{
  const Work *work = data;
  const XcTileLoop loop = work->loop;

  /* The precision is a constant in each copy. */
  if (work->chunks->single_precision)
    sum_panels (work, (Layout){ false, loop.n_lanes, loop.add }, job, scratch);
  else
    sum_panels (work, (Layout){ true, loop.n_lanes, loop.add }, job, scratch);
}

XC_DEFINE_JOB_FOR_EACH_CPU (jobs, run_job)

bool
xc_sum_chunks_cpu (XcContext *context, const XcCorrelatorShape *shape,
    const XcSampleRows *rows, const XcChunks *chunks)
{
  const Work work = { shape, rows, chunks,
    XC_DIV_UP (shape->n_inputs, PANEL_INPUTS),
    xc_tile_loop (xc_cpu_level (), !chunks->single_precision) };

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
  const size_t first = job * FOLD_JOB_SUMS;
  const size_t end = XC_MIN (first + FOLD_JOB_SUMS, fold->n_sums);

  /* As xc_fold_one(), but in vectors. */
  for (size_t slot = 0; !fold->is_integer && slot < fold->n_complete; slot++) {
    const double *restrict sums = fold->slots + slot * fold->n_sums;
    double *restrict totals = fold->totals;

    for (size_t index = first; index < end; index++)
      totals[index] += sums[index];
  }
  if (!fold->is_integer && fold->keeps_next)
    memcpy (fold->slots + first,
        fold->slots + fold->n_complete * fold->n_sums + first,
        (end - first) * sizeof (double));
  for (size_t index = first; fold->is_integer && index < end; index++)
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
