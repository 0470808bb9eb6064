/* Takes visibilities to weighted samples and their entries. */
#pragma once

#include "kernels/gridder/bins.h"
#include "kernels/gridder/survey.h"
#include "kernels/runtime/trig.h"

#ifndef __CUDACC__
#include "kernels/gridder/entries-cpu.h"
#endif

/* Densities are integers, with this for the image's largest weight. */
#define XC_DENSITY_UNIT 0x1p32

enum {
  XC_SUM_WEIGHT,
  XC_SUM_WEIGHT_TIMES_DENSITY
};
/* After the weight of each plane. */
enum {
  XC_SUM_USED = XC_GRID_MAX_PLANES,
  XC_SUM_FLAGGED,
  XC_SUM_OUTSIDE_LIMITS,
  XC_SUM_BEYOND_GRID
};

/* Natural weights need only the last, and uniform ones skip the third. */
typedef enum {
  XC_WEIGH_FIND_LARGEST,
  XC_WEIGH_ADD_DENSITY,
  XC_WEIGH_MEASURE_DENSITY,
  XC_WEIGH_MAKE_SAMPLES,
} XcWeighingPass;

typedef struct {
  XcGridderSetup setup;
  XcVisibilities from;
  size_t first_channel, n_channels, n_images;
  size_t n_samples; /* that have entries */
  XcWeighingPass pass;
  XcTally *tallies;       /* [rows][channel] */
  const XcTally *earlier; /* [image], of the last pass that was added up */
  uint64_t *densities;    /* [image][u][v], a cell for each of the image's */
  XcGridSample *samples;  /* [row][channel]; NULL for the tallies alone */
  uint64_t *keys;
  uint32_t *entries;
  uint32_t *bin_starts;
  XcSurvey *survey;
  /* For the planes that go with the grids. */
  uint32_t first_layer;
  XcGridderOutput output;
} XcWeighing;

/* In the sign for which an image is the inverse transform of its grid. */
typedef struct {
  double u, v, w;                        /* wavelengths */
  XcWeighted planes[XC_GRID_MAX_PLANES]; /* values times their weights */
  float weight;                          /* the mean over the products */
} XcRawSample;

XC_INLINE size_t
xc_density_side (const XcGridGeometry *grid)
{
  return (size_t) grid->size + 3;
}

XC_INLINE uint64_t *
xc_density_cell (const XcWeighing *work, size_t image, double u, double v)
{
  const XcGridGeometry *grid = &work->setup.grid;
  const size_t side = xc_density_side (grid), middle = side / 2;
  const double cells = grid->size * grid->pixel;

  return work->densities +
      (image * side + (size_t) (rint (u * cells) + (double) middle)) * side +
      (size_t) (rint (v * cells) + (double) middle);
}

XC_INLINE void
xc_add_density (uint64_t *cell, uint64_t amount)
{
#ifdef __CUDA_ARCH__
  atomicAdd ((unsigned long long *) cell, (unsigned long long) amount);
#else
  __atomic_fetch_add (cell, amount, __ATOMIC_RELAXED);
#endif
}

XC_INLINE XcWeighted
xc_read_product (
    const XcVisibilities *from, size_t row, size_t channel, int32_t product)
{
  const XcWeighted value =
      xc_visibility_at (from, row, channel, (size_t) product);
  const XcWeighted weighted = { value.weight * value.real,
    value.weight * (from->sign > 0 ? -value.imag : value.imag), value.weight };

  return weighted;
}

/* Of a product @a such as XY, and its opposite. */
XC_INLINE XcWeighted
xc_join_opposites (XcWeighted a, XcWeighted b, bool is_imaginary)
{
  const XcWeighted real = { a.real + b.real, a.imag + b.imag,
    a.weight + b.weight };
  const XcWeighted imaginary = { a.imag - b.imag, b.real - a.real,
    real.weight };

  return is_imaginary ? imaginary : real;
}

XC_INLINE XcWeighted
xc_read_plane (
    const XcVisibilities *from, size_t row, size_t channel, XcImagePlane plane)
{
  const XcWeighted a = xc_read_product (from, row, channel, plane.product);

  if (plane.opposite < 0)
    return a;
  return xc_join_opposites (a,
      xc_read_product (from, row, channel, plane.opposite), plane.is_imaginary);
}

/* Returns which count the sample goes to. */
XC_INLINE int
xc_judge_sample (
    const XcGridderSetup *setup, double u, double v, double w, float weight)
{
  const double length = sqrt (u * u + v * v);
  const double reach = XC_MAX (fabs (u), fabs (v)) * setup->grid.pixel;
  const bool is_sound = (weight > 0) & (fabs (length + w) < INFINITY);
  const bool is_outside = (length < setup->uv_min) | (length > setup->uv_max);
  int count = reach < 0.5 ? XC_SUM_USED : XC_SUM_BEYOND_GRID;

  count = is_outside ? XC_SUM_OUTSIDE_LIMITS : count;
  return is_sound ? count : XC_SUM_FLAGGED;
}

/* Returns the same. */
XC_INLINE int
xc_read_sample (
    const XcWeighing *work, size_t row, size_t channel, XcRawSample *sample)
{
  const XcGridderSetup *setup = &work->setup;
  const int n_images = setup->grid.n_planes - setup->grid.has_psf;
  const double per_metre = work->from.frequencies[channel] / XC_SPEED_OF_LIGHT;
  const XcWeighted none = { 0, 0, 0 };
  sample->u = -work->from.uvw[3 * row] * per_metre;
  sample->v = work->from.uvw[3 * row + 1] * per_metre;
  sample->w = -work->from.uvw[3 * row + 2] * per_metre;
  sample->weight = 0;
  for (int i = 0; i < XC_GRID_MAX_PLANES; i++) {
    sample->planes[i] = i < n_images
        ? xc_read_plane (&work->from, row, channel, setup->planes[i])
        : none;
    sample->weight +=
        setup->planes[i].is_imaginary ? 0 : sample->planes[i].weight;
  }
  sample->weight /= (float) n_images;
  for (int i = 1; i < XC_GRID_MAX_PLANES; i++)
    if (i == n_images)
      sample->planes[i].real = sample->planes[i].weight = sample->weight;

  return xc_judge_sample (
      setup, sample->u, sample->v, sample->w, sample->weight);
}

XC_INLINE double
xc_density_at (const XcWeighing *work, size_t image, const XcRawSample *sample)
{
  return (double) *xc_density_cell (work, image, sample->u, sample->v) /
      XC_DENSITY_UNIT * work->earlier[image].peaks[0];
}

XC_INLINE float
xc_weighting_factor (
    const XcWeighing *work, size_t image, const XcRawSample *sample)
{
  if (work->setup.weighting == XC_WEIGHTING_NATURAL)
    return 1;

  const double density = xc_density_at (work, image, sample);
  if (work->setup.weighting == XC_WEIGHTING_UNIFORM)
    return (float) (1 / density);

  const double *sums = work->earlier[image].sums;
  return (float) (1 /
      (1 +
          25 * pow (100.0, -work->setup.robustness) * density *
              sums[XC_SUM_WEIGHT] / sums[XC_SUM_WEIGHT_TIMES_DENSITY]));
}

/* For stacking, w is made positive and phased to the middle depth. */
XC_INLINE XcGridSample
xc_place_sample (
    const XcGridGeometry *grid, const XcRawSample *raw, float factor)
{
  const double sign = grid->n_w > 0 && raw->w < 0 ? -1 : 1;
  const double cells = sign * grid->length * grid->pixel;
  const int support = grid->window.support;
  float sine = 0, cosine = 1;
  XcGridSample sample;

  sample.first_cells[0] =
      xc_window_first_cell (support, raw->u * cells, &sample.places[0]);
  sample.first_cells[1] =
      xc_window_first_cell (support, raw->v * cells, &sample.places[1]);
  sample.first_cells[2] = 0;
  sample.places[2] = 0;
  if (grid->n_w > 0) {
    const double turns = fabs (raw->w) * xc_grid_middle_depth (grid);

    sample.first_cells[2] = xc_window_first_cell (support,
        fabs (raw->w) / xc_grid_w_step (grid) + 0.5 * support,
        &sample.places[2]);
    xc_sincos_turns ((float) (turns - rint (turns)), &sine, &cosine);
  }
  for (int i = 0; i < XC_GRID_MAX_PLANES; i++) {
    const float real = factor * raw->planes[i].real;
    const float imag = factor * (float) sign * raw->planes[i].imag;

    sample.values[i][0] = real * cosine - imag * sine;
    sample.values[i][1] = real * sine + imag * cosine;
  }
  return sample;
}

XC_INLINE size_t
xc_count_bins (const XcWeighing *work)
{
  return xc_grid_bin (&work->setup.grid, work->n_images, 0, 0, 0);
}

XC_INLINE uint64_t
xc_entry_key (const XcWeighing *work, size_t image, const XcGridSample *sample,
    bool is_mirror)
{
  const XcGridGeometry *grid = &work->setup.grid;
  const int32_t u =
      xc_grid_wrap (grid,
          xc_entry_first_cell (grid, sample, is_mirror, 0) + XC_BIN_MARGIN) /
      XC_GRID_TILE;
  const int32_t v =
      xc_grid_wrap (grid, xc_entry_first_cell (grid, sample, is_mirror, 1)) /
      XC_GRID_TILE;

  return u < xc_grid_bins_along_u (grid)
      ? xc_grid_bin (grid, image, sample->first_cells[2], v, u)
      : xc_count_bins (work);
}

/* @raw is NULL for a sample that is not used, whose entries sort to the end. */
XC_INLINE void
xc_enter_sample (const XcWeighing *work, size_t image, size_t index,
    const XcRawSample *raw, float factor)
{
#ifdef __CUDACC__
  uint64_t keys[2] = { xc_count_bins (work), xc_count_bins (work) };

  if (raw != NULL) {
    const XcGridSample sample =
        xc_place_sample (&work->setup.grid, raw, factor);

    work->samples[index] = sample;
    for (int i = 0; i < 2; i++)
      keys[i] = xc_entry_key (work, image, &sample, i == 1);
  }
  for (size_t i = 0; i < 2; i++) {
    work->keys[2 * index + i] = keys[i];
    work->entries[2 * index + i] = (uint32_t) (2 * index + i);
  }
#else
  const XcGridGeometry *grid = &work->setup.grid;
  const size_t n_bytes = xc_packed_bytes (grid);
  uint64_t mark = XC_UNUSED_MARK;

  if (raw != NULL) {
    const XcGridSample sample = xc_place_sample (grid, raw, factor);

    memcpy ((char *) work->samples + index * n_bytes, &sample, n_bytes);
    mark = xc_mark_of (grid, image, sample.first_cells[2],
        xc_mark_in_plane (grid, sample.first_cells[0], sample.first_cells[1]));
  }
  work->keys[work->n_samples + index] = mark;
#endif
}

XC_INLINE void
xc_make_sample (const XcWeighing *work, size_t image, size_t index,
    const XcRawSample *raw, XcTally *tally)
{
  const float factor = raw != NULL ? xc_weighting_factor (work, image, raw) : 0;

  if (work->samples != NULL)
    xc_enter_sample (work, image, index, raw, factor);
  if (raw != NULL)
    for (int i = 0; i < XC_GRID_MAX_PLANES; i++)
      tally->sums[i] += factor * raw->planes[i].weight;
}

XC_INLINE void
xc_note_density (const XcWeighing *work, size_t image, const XcRawSample *raw,
    XcTally *tally)
{
  tally->peaks[0] = fmax (tally->peaks[0], (double) raw->weight);
  if (work->pass == XC_WEIGH_ADD_DENSITY) {
    const uint64_t amount = (uint64_t) ceil (
        raw->weight / work->earlier[image].peaks[0] * XC_DENSITY_UNIT);

    xc_add_density (xc_density_cell (work, image, raw->u, raw->v), amount);
    xc_add_density (xc_density_cell (work, image, -raw->u, -raw->v), amount);
  } else if (work->pass == XC_WEIGH_MEASURE_DENSITY) {
    tally->sums[XC_SUM_WEIGHT] += raw->weight;
    tally->sums[XC_SUM_WEIGHT_TIMES_DENSITY] +=
        raw->weight * xc_density_at (work, image, raw);
  }
}

/* An item is a few rows of one channel. */
XC_INLINE void
xc_weigh_samples_item (const XcWeighing *work, size_t item)
{
  const size_t channel = item % work->n_channels;
  const size_t first = item / work->n_channels * XC_TALLY_ROWS;
  const size_t image = work->setup.combines_channels ? 0 : channel;
  XcTally tally = xc_tally_empty ();

  for (size_t row = first;
       row < XC_MIN (first + XC_TALLY_ROWS, work->from.n_rows); row++) {
    XcRawSample raw;
    const int count = xc_row_is_cross (&work->from, row)
        ? xc_read_sample (work, row, work->first_channel + channel, &raw)
        : -1;

    for (int i = XC_SUM_USED; i < XC_TALLY_SUMS; i++)
      tally.sums[i] += i == count;
    if (work->pass == XC_WEIGH_MAKE_SAMPLES)
      xc_make_sample (work, image, row * work->n_channels + channel,
          count == XC_SUM_USED ? &raw : NULL, &tally);
    else if (count == XC_SUM_USED)
      xc_note_density (work, image, &raw, &tally);
  }
  work->tallies[item] = tally;
}

XC_INLINE void
xc_add_to_report_item (const XcWeighing *work, size_t item)
{
  XcGridderReport report = work->survey->report;

  for (size_t image = 0; image < work->n_images; image++) {
    const double *sums = work->earlier[image].sums;

    report.n_used += sums[XC_SUM_USED];
    report.n_flagged += sums[XC_SUM_FLAGGED];
    report.n_outside_limits += sums[XC_SUM_OUTSIDE_LIMITS];
    report.n_beyond_grid += sums[XC_SUM_BEYOND_GRID];
  }
  work->survey->report = report;
}

XC_INLINE void
xc_find_bin_start_item (const XcWeighing *work, size_t bin)
{
  size_t low = 0, high = 2 * work->n_samples;

  while (low < high) {
    const size_t middle = (low + high) / 2;

    if (work->keys[middle] < bin)
      low = middle + 1;
    else
      high = middle;
  }
  work->bin_starts[bin] = (uint32_t) low;
}

XC_INLINE void
xc_describe_layer_item (const XcWeighing *work, size_t layer)
{
  const XcGridGeometry *grid = &work->setup.grid;
  const size_t image =
      (work->first_layer + layer) / (size_t) xc_grid_layers (grid);

  for (int i = 0; i < grid->n_planes; i++)
    work->output.weights[layer * (size_t) grid->n_planes + (size_t) i] =
        work->earlier[image].sums[i];
  for (int i = 0; i < 2 && layer == 0; i++) {
    work->output.slant[i] = work->survey->slant[i];
    work->output.span[i] = work->survey->span[i];
  }
}

XC_DEFINE_EACH_ON_CUDA (xc_weigh_samples, XcWeighing)
XC_DEFINE_EACH (xc_add_to_report, XcWeighing)
XC_DEFINE_EACH (xc_find_bin_start, XcWeighing)
XC_DEFINE_EACH (xc_describe_layer, XcWeighing)
