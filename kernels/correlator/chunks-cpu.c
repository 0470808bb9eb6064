/* Sums of 16-bit and float samples on the CPU. Each sum must take its samples
 * in order, so vectors run across inputs and not along time. */
#include <omp.h>
#include <string.h>

#include "kernels/correlator/tile-cpu.h"
#include "kernels/runtime/parallel.h"
#include "kernels/runtime/vector.h"

#define PANEL_INPUTS 192
/* With fewer, panels are half as wide. */
#define JOBS_PER_THREAD 4
/* So many samples of a panel stay in the second cache. */
#define BLOCK_SAMPLES 64
#define MOST_LANES 16
#define PREFETCHED_BYTES ((size_t) 4 * XC_CACHE_LINE)
#define EXCHANGED_INPUTS 16
#define FOLD_JOB_SUMS 4096

/* In the arithmetic's precision: panels as [strip][time][re, im][lane], and the
 * sums as [strip of b][input of a][re, im][lane]. */
typedef struct {
  double a[PANEL_INPUTS * BLOCK_SAMPLES * 2];
  double b[MOST_LANES * BLOCK_SAMPLES * 2]; /* one strip at a time */
  double sums[PANEL_INPUTS * PANEL_INPUTS * 2];
} Scratch;

typedef double Doubles __attribute__ ((vector_size (32), may_alias));
typedef double EightDoubles __attribute__ ((vector_size (64)));

typedef struct {
  const XcCorrelatorShape *shape;
  const XcSampleRows *rows;
  const XcChunks *chunks;
  int panel_inputs, n_panels;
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
  const XcHalfFloats *a = (const XcHalfFloats *) rows[0];
  const XcHalfFloats *b = (const XcHalfFloats *) rows[2];

  for (size_t t = 0; t < count; t++) {
    const XcFloats parts =
        __builtin_shufflevector (a[t], b[t], 0, 2, 4, 6, 1, 3, 5, 7);
    void *re = number_at (layout, to, 2 * t * layout.n_lanes);
    void *im = number_at (layout, re, layout.n_lanes);

    if (layout.is_double) {
      const EightDoubles wide = __builtin_convertvector(parts, EightDoubles);

      *(Doubles *) re = __builtin_shufflevector (wide, wide, 0, 1, 2, 3);
      *(Doubles *) im = __builtin_shufflevector (wide, wide, 4, 5, 6, 7);
    } else {
      *(XcHalfFloats *) re = __builtin_shufflevector (parts, parts, 0, 1, 2, 3);
      *(XcHalfFloats *) im = __builtin_shufflevector (parts, parts, 4, 5, 6, 7);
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

/* Loads the strip that starts at the panel's input @start. The last input fills
 * up the strips and tiles, whose extra sums are not read. */
XC_ALWAYS_INLINE void
load_strip (const Work *work, Layout layout, Panel panel, size_t start,
    Block block, void *to)
{
  const XcCorrelatorShape *shape = work->shape;
  const size_t n_pols = (size_t) shape->n_pols;

  for (size_t first = start; first < start + layout.n_lanes; first += 4) {
    void *lanes = number_at (layout, to, first - start);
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

/* Samples that are fetched a little before each tile. Antennas often lie a
 * power of two apart, so that the cache holds only a few of them at once. */
typedef struct {
  const uint8_t *row;
  size_t n_rows, pitch, row_bytes, at;
} Fetch;

/* Of up to @count inputs, from the panel's input @start. */
XC_ALWAYS_INLINE Fetch
plan_fetch (
    const Work *work, Panel panel, size_t start, size_t count, Block block)
{
  const XcCorrelatorShape *shape = work->shape;
  const int shift = shape->n_pols - 1;

  return (
      Fetch){ .row = xc_row_of (shape, work->rows,
                         (panel.first + (int) start) >> shift, block.channel) +
        block.start * shape->sample_bytes,
    .n_rows = XC_MIN (count, panel.n_inputs - start) >> shift,
    .pitch = shape->n_channels * work->rows->row_pitch,
    .row_bytes = block.count * shape->sample_bytes };
}

/* False if nothing was left. */
XC_ALWAYS_INLINE bool
fetch_some (Fetch *fetch)
{
  if (fetch->n_rows == 0)
    return false;
  for (size_t at = 0; at < PREFETCHED_BYTES; at += XC_CACHE_LINE)
    __builtin_prefetch (fetch->row + fetch->at + at, 0, 2);
  fetch->at += PREFETCHED_BYTES;
  if (fetch->at >= fetch->row_bytes && --fetch->n_rows > 0) {
    fetch->row += fetch->pitch;
    fetch->at = 0;
  }
  return true;
}

XC_ALWAYS_INLINE void
fetch_row (Fetch *fetch)
{
  for (const size_t n_rows = fetch->n_rows; fetch->n_rows == n_rows;)
    if (!fetch_some (fetch))
      return;
}

/* Strips are loaded as late as they can be, while the next ones arrive. */
XC_ALWAYS_INLINE void
multiply_panels (const Work *work, Layout layout, Panel a, Panel b, Block block,
    Scratch *scratch)
{
  const bool is_diagonal = a.first == b.first;
  const bool has_few_tiles = is_diagonal && a.n_inputs <= PANEL_INPUTS / 2;
  const size_t start = block.start + block.count;
  const Block next = { block.channel, start,
    XC_MIN (BLOCK_SAMPLES, work->rows->count - start) };
  Fetch later = plan_fetch (work, a, 0, a.n_inputs, next);
  size_t n_loaded = 0;

  for (size_t j = 0; j < b.n_inputs; j += layout.n_lanes) {
    const size_t end =
        is_diagonal ? XC_MIN (j + layout.n_lanes, a.n_inputs) : a.n_inputs;
    void *strip = is_diagonal
        ? number_at (layout, scratch->a, index_in_panel (layout, j))
        : scratch->b;

    for (; n_loaded < XC_ROUND_UP (end, XC_TILE_ROWS);
         n_loaded += layout.n_lanes)
      load_strip (work, layout, a, n_loaded, block,
          number_at (layout, scratch->a, index_in_panel (layout, n_loaded)));
    if (!is_diagonal)
      load_strip (work, layout, b, j, block, strip);

    const size_t coming = is_diagonal ? n_loaded : j + layout.n_lanes;
    const size_t count = layout.n_lanes * (is_diagonal ? 2 : 1);
    Fetch soon = coming < b.n_inputs
        ? plan_fetch (work, b, coming, count, block)
        : plan_fetch (work, b, 0, count, next);

    for (size_t i = 0; i < end; i += XC_TILE_ROWS) {
      const void *duos[XC_TILE_DUOS];

      for (size_t k = 0; k < XC_TILE_DUOS; k++)
        duos[k] =
            number_at (layout, scratch->a, index_in_panel (layout, i + 2 * k));
      if (has_few_tiles)
        fetch_row (&later);
      else if (!fetch_some (&soon))
        fetch_some (&later);
      layout.add_tile (duos, strip, block.count,
          number_at (layout, scratch->sums, index_in_sums (layout, i, j)));
    }
  }
}

XC_ALWAYS_INLINE void
exchange_pair (Layout layout, double *sum, void *sums, bool stores)
{
#pragma GCC unroll 8
  for (size_t k = 0; k < XC_SUMS_PER_PAIR; k++) {
    const size_t index = (k / 4 * 2 + k % 2) * layout.n_lanes + k / 2 % 2;

    if (!stores)
      put (layout, sums, index, sum[k]);
    else if (layout.is_double)
      sum[k] = ((const double *) sums)[index];
    else
      sum[k] = ((const float *) sums)[index];
  }
}

/* Moves the sums of two panels from a channel's slot, or back to it. One runs
 * along a and the other along b, so this takes a few inputs of b at a time. */
XC_ALWAYS_INLINE void
exchange (Layout layout, int n_duos, Panel a, Panel b, double *slot,
    Scratch *scratch, bool stores)
{
  const bool is_diagonal = a.first == b.first;

  for (size_t first = 0; first < b.n_inputs; first += EXCHANGED_INPUTS) {
    const size_t end = XC_MIN (first + EXCHANGED_INPUTS, b.n_inputs);

    for (size_t i = 0; i < (is_diagonal ? end : a.n_inputs); i += 2) {
      size_t j = is_diagonal ? XC_MAX (i, first) : first;
      double *sum =
          slot + xc_sum_index (n_duos, a.first + (int) i, b.first + (int) j);

      for (; j < end; j += 2, sum += XC_SUMS_PER_PAIR) {
        __builtin_prefetch (
            sum + EXCHANGED_INPUTS / 2 * XC_SUMS_PER_PAIR, 1, 2);
        exchange_pair (layout, sum,
            number_at (layout, scratch->sums, index_in_sums (layout, i, j)),
            stores);
      }
    }
  }
}

static Panel
panel_of (const Work *work, int index)
{
  const int first = index * work->panel_inputs;

  return (Panel){ first,
    (size_t) XC_MIN (work->panel_inputs, work->shape->n_inputs - first) };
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

static size_t
count_jobs (
    const XcCorrelatorShape *shape, const XcChunks *chunks, int panel_inputs)
{
  return shape->n_channels * chunks->n_slots *
      (size_t) xc_triangle_size (XC_DIV_UP (shape->n_inputs, panel_inputs));
}

bool
xc_sum_chunks_cpu (XcContext *context, const XcCorrelatorShape *shape,
    const XcSampleRows *rows, const XcChunks *chunks)
{
  const bool has_few = count_jobs (shape, chunks, PANEL_INPUTS) <
      JOBS_PER_THREAD * (size_t) omp_get_max_threads ();
  const int panel_inputs = has_few ? PANEL_INPUTS / 2 : PANEL_INPUTS;
  const Work work = { shape, rows, chunks, panel_inputs,
    XC_DIV_UP (shape->n_inputs, panel_inputs),
    xc_tile_loop (xc_cpu_level (), !chunks->single_precision) };

  return xc_run_jobs (context,
      (XcJobs){ .run = jobs[xc_cpu_level ()],
          .work = &work,
          .count = count_jobs (shape, chunks, panel_inputs),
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
