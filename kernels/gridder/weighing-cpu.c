/* Weighs samples on the CPU. Making them is a long chain of operations, so the
 * steps of weighing.h run here as vector loops over an item's rows. */
#include "kernels/gridder/weighing.h"
#include "kernels/runtime/vector.h"

#define ROWS XC_CPU_TALLY_ROWS
/* An item's neighbours in the band share its cache lines. */
#define JOB_CHANNELS 16
#define JOB_BLOCKS 16
#define NOT_COUNTED (-1)

/* The rows of an item; the last is repeated to fill the vectors. */
typedef struct {
  size_t first, count;
  double metres[3][ROWS];
  int32_t is_cross[ROWS];
} Block;

typedef struct {
  double uvw[3][ROWS];
  float values[XC_GRID_MAX_PLANES][2][ROWS];
  float plane_weights[XC_GRID_MAX_PLANES][ROWS];
  float weights[ROWS], factors[ROWS];
  int32_t counts[ROWS]; /* as from xc_read_sample() */
  int32_t first_cells[3][ROWS];
  float places[3][ROWS];
  uint32_t marks[ROWS];
} Samples;

XC_ALWAYS_INLINE void
read_block (const XcVisibilities *from, size_t first, Block *block)
{
  block->first = first;
  block->count = XC_MIN (ROWS, from->n_rows - first);
  for (size_t i = 0; i < ROWS; i++) {
    const size_t row = first + XC_MIN (i, block->count - 1);

    block->metres[0][i] = -from->uvw[3 * row];
    block->metres[1][i] = from->uvw[3 * row + 1];
    block->metres[2][i] = -from->uvw[3 * row + 2];
    block->is_cross[i] = i < block->count && xc_row_is_cross (from, row);
  }
}

XC_ALWAYS_INLINE void
read_planes (const XcWeighing *work, const Block *block, size_t channel,
    Samples *restrict to)
{
  const XcVisibilities from = work->from;
  const int n_images = work->setup.grid.n_planes - work->setup.grid.has_psf;

  memset (to->weights, 0, sizeof to->weights);
  for (int k = 0; k < n_images; k++) {
    const XcImagePlane plane = work->setup.planes[k];

    for (size_t i = 0; i < block->count; i++) {
      const XcWeighted value =
          xc_read_plane (&from, block->first + i, channel, plane);

      to->values[k][0][i] = value.real;
      to->values[k][1][i] = value.imag;
      to->plane_weights[k][i] = value.weight;
    }
    for (size_t i = 0; i < ROWS && !plane.is_imaginary; i++)
      to->weights[i] += to->plane_weights[k][i];
  }
  for (size_t i = 0; i < ROWS; i++) {
    to->weights[i] /= (float) n_images;
    to->values[n_images][0][i] = to->plane_weights[n_images][i] =
        to->weights[i];
    to->values[n_images][1][i] = 0;
  }
}

/* A sample that is not used moves to the origin, where it has a cell. */
XC_ALWAYS_INLINE void
judge (const XcWeighing *work, const Block *block, size_t channel,
    Samples *restrict to)
{
  const XcGridderSetup setup = work->setup;
  const double per_metre = work->from.frequencies[channel] / XC_SPEED_OF_LIGHT;

  for (size_t i = 0; i < ROWS; i++) {
    const double u = block->metres[0][i] * per_metre;
    const double v = block->metres[1][i] * per_metre;
    const double w = block->metres[2][i] * per_metre;
    const int judged = xc_judge_sample (&setup, u, v, w, to->weights[i]);
    const int count = block->is_cross[i] ? judged : NOT_COUNTED;

    to->counts[i] = count;
    to->uvw[0][i] = count == XC_SUM_USED ? u : 0;
    to->uvw[1][i] = count == XC_SUM_USED ? v : 0;
    to->uvw[2][i] = count == XC_SUM_USED ? w : 0;
  }
}

XC_ALWAYS_INLINE XcRawSample
raw_sample (const Samples *samples, size_t i)
{
  return (XcRawSample){ .u = samples->uvw[0][i],
    .v = samples->uvw[1][i],
    .weight = samples->weights[i] };
}

XC_ALWAYS_INLINE void
find_factors (const XcWeighing *work, size_t image, Samples *restrict samples)
{
  for (size_t i = 0; i < ROWS; i++)
    samples->factors[i] = samples->counts[i] == XC_SUM_USED ? 1 : 0;
  for (size_t i = 0; i < ROWS && work->setup.weighting != XC_WEIGHTING_NATURAL;
       i++)
    if (samples->counts[i] == XC_SUM_USED) {
      const XcRawSample raw = raw_sample (samples, i);

      samples->factors[i] = xc_weighting_factor (work, image, &raw);
    }
}

/* Makes w positive, and phases the values to the middle depth. */
XC_ALWAYS_INLINE void
place_in_stack (const XcGridGeometry *grid, Samples *restrict samples)
{
  const double depth = xc_grid_middle_depth (grid);
  const double step = xc_grid_w_step (grid);
  const int support = grid->window.support;
  float signs[ROWS], sines[ROWS], cosines[ROWS];

  for (size_t i = 0; i < ROWS; i++) {
    const double sign = samples->uvw[2][i] < 0 ? -1 : 1;
    const double w = fabs (samples->uvw[2][i]);

    signs[i] = (float) sign;
    samples->uvw[0][i] *= sign;
    samples->uvw[1][i] *= sign;
    samples->first_cells[2][i] = xc_window_first_cell (
        support, w / step + 0.5 * support, &samples->places[2][i]);
    xc_sincos_many_turns (w * depth, &sines[i], &cosines[i]);
  }
  for (int k = 0; k < grid->n_planes; k++)
    for (size_t i = 0; i < ROWS; i++) {
      const float real = samples->values[k][0][i];
      const float imag = samples->values[k][1][i] * signs[i];

      samples->values[k][0][i] = real * cosines[i] - imag * sines[i];
      samples->values[k][1][i] = real * sines[i] + imag * cosines[i];
    }
}

/* As xc_place_sample(). */
XC_ALWAYS_INLINE void
place (XcGridGeometry grid, Samples *restrict samples)
{
  const double cells = grid.length * grid.pixel;

  for (int k = 0; k < grid.n_planes; k++)
    for (int part = 0; part < 2; part++)
      for (size_t i = 0; i < ROWS; i++)
        samples->values[k][part][i] *= samples->factors[i];
  if (grid.n_w > 0)
    place_in_stack (&grid, samples);
  for (int axis = 0; axis < 2; axis++)
    for (size_t i = 0; i < ROWS; i++)
      samples->first_cells[axis][i] = xc_window_first_cell (grid.window.support,
          samples->uvw[axis][i] * cells, &samples->places[axis][i]);
  for (size_t i = 0; i < ROWS; i++)
    samples->marks[i] = xc_mark_in_plane (
        &grid, samples->first_cells[0][i], samples->first_cells[1][i]);
}

XC_ALWAYS_INLINE void
enter (const XcWeighing *work, const Block *block, size_t image, size_t channel,
    const Samples *restrict samples)
{
  const XcGridGeometry grid = work->setup.grid;
  const size_t step = work->n_channels, first = block->first * step + channel;
  const size_t n_bytes = xc_packed_bytes (&grid), count = block->count;
  uint64_t *marks = work->keys + work->n_samples + first;
  char *packed = (char *) work->samples + first * n_bytes;

  for (size_t i = 0; i < count; i++) {
    XcPackedSample *to = (XcPackedSample *) (packed + i * step * n_bytes);

    for (int axis = 0; axis < 3; axis++) {
      to->first_cells[axis] = samples->first_cells[axis][i];
      to->places[axis] = samples->places[axis][i];
    }
    marks[i * step] = samples->counts[i] == XC_SUM_USED
        ? xc_mark_of (&grid, image, to->first_cells[2], samples->marks[i])
        : XC_UNUSED_MARK;
  }
  for (int k = 0; k < grid.n_planes; k++)
    for (size_t i = 0; i < count; i++) {
      XcPackedSample *to = (XcPackedSample *) (packed + i * step * n_bytes);

      to->values[k][0] = samples->values[k][0][i];
      to->values[k][1] = samples->values[k][1][i];
    }
}

XC_ALWAYS_INLINE void
add_weights (int n_planes, const Samples *samples, XcTally *tally)
{
  for (int k = 0; k < n_planes; k++) {
    double terms[ROWS];

    for (size_t i = 0; i < ROWS; i++) {
      const float weight = samples->factors[i] * samples->plane_weights[k][i];

      terms[i] = samples->counts[i] == XC_SUM_USED ? weight : 0;
    }
    for (size_t half = ROWS / 2; half > 0; half /= 2)
      for (size_t i = 0; i < half; i++)
        terms[i] += terms[half + i];
    tally->sums[k] = terms[0];
  }
}

XC_ALWAYS_INLINE void
weigh_item (const XcWeighing *work, const Block *block, size_t channel,
    Samples *samples, XcTally *tally)
{
  const size_t image = work->setup.combines_channels ? 0 : channel;

  read_planes (work, block, work->first_channel + channel, samples);
  judge (work, block, work->first_channel + channel, samples);
  *tally = xc_tally_empty ();
  for (int sum = XC_SUM_USED; sum < XC_TALLY_SUMS; sum++) {
    int count = 0;

    for (size_t i = 0; i < ROWS; i++)
      count += samples->counts[i] == sum;
    tally->sums[sum] = count;
  }

  if (work->pass != XC_WEIGH_MAKE_SAMPLES) {
    for (size_t i = 0; i < ROWS; i++)
      if (samples->counts[i] == XC_SUM_USED) {
        const XcRawSample raw = raw_sample (samples, i);

        xc_note_density (work, image, &raw, tally);
      }
    return;
  }
  find_factors (work, image, samples);
  add_weights (work->setup.grid.n_planes, samples, tally);
  if (work->samples != NULL) {
    place (work->setup.grid, samples);
    enter (work, block, image, channel, samples);
  }
}

/* An item goes through memory in steps that the CPU does not foresee. */
XC_ALWAYS_INLINE void
prefetch (const void *array, size_t first, size_t count, size_t size)
{
  for (size_t at = first * size; at < (first + count) * size;
       at += XC_CACHE_LINE)
    __builtin_prefetch ((const char *) array + at);
}

XC_ALWAYS_INLINE void
prefetch_row (const XcWeighing *work, size_t row, size_t channel, size_t count)
{
  const XcVisibilities *from = &work->from;
  const size_t input = row * from->n_channels + work->first_channel + channel;
  const size_t output = row * work->n_channels + channel;

  prefetch (from->data, input, count, from->n_products * 2 * sizeof (float));
  prefetch (from->weights, input, count, from->n_products * sizeof (float));
  if (work->pass == XC_WEIGH_MAKE_SAMPLES && work->samples != NULL) {
    prefetch (
        work->samples, output, count, xc_packed_bytes (&work->setup.grid));
    prefetch (work->keys, work->n_samples + output, count, sizeof (uint64_t));
  }
}

XC_ALWAYS_INLINE void
weigh_job (const void *data, size_t job, void *scratch)
{
  const XcWeighing *work = data;
  const size_t n_bands = XC_DIV_UP (work->n_channels, JOB_CHANNELS);
  const size_t first_channel = job % n_bands * JOB_CHANNELS;
  const size_t count = XC_MIN (JOB_CHANNELS, work->n_channels - first_channel);
  const size_t first = job / n_bands * JOB_BLOCKS;
  const size_t end =
      XC_MIN (first + JOB_BLOCKS, XC_DIV_UP (work->from.n_rows, ROWS));
  Samples samples = { 0 };
  Block block;

  for (size_t i = first; i < end; i++) {
    read_block (&work->from, i * ROWS, &block);
    for (size_t channel = first_channel; channel < first_channel + count;
         channel++) {
      for (size_t k = channel - first_channel; k < ROWS && count > 1;
           k += count)
        prefetch_row (work, XC_MIN ((i + 1) * ROWS + k, work->from.n_rows - 1),
            first_channel, count);
      weigh_item (work, &block, channel, &samples,
          &work->tallies[i * work->n_channels + channel]);
    }
  }
}

XC_DEFINE_FLAT_JOB_FOR_EACH_CPU (weigh_jobs, weigh_job)

bool
xc_weigh_samples_cpu (
    XcContext *context, const XcWeighing *work, size_t n_items, size_t cost)
{
  return xc_run_jobs (context,
      (XcJobs){ .run = weigh_jobs[xc_cpu_level ()],
          .work = work,
          .count = XC_DIV_UP (n_items / work->n_channels, JOB_BLOCKS) *
              XC_DIV_UP (work->n_channels, JOB_CHANNELS),
          .n_operations = n_items * cost });
}
