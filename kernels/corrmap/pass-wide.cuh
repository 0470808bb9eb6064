/* A map for any window, one axis after the other through scratch memory. It
 * takes what does not fit in shared memory, and gives the same bits. */
#pragma once

#include "kernels/corrmap/slide.cuh"
#include "kernels/runtime/launch.cuh"

namespace xc::corrmap {

/* Sums down the rows are [image][centre row][column], for the columns that the
 * pass has. Groups are [line][band + groups], where a line is one column of an
 * image or one row of sums. */
template <class M> struct Wide {
  XcPass pass;
  XcRange centres[XC_N_AXES];
  typename M::Vector *sums;
  typename M::Vector *groups;

  __host__ __device__ size_t n_rows () const
  {
    return xc_range_length (centres[XC_ROWS]);
  }

  __host__ __device__ size_t n_columns () const
  {
    return xc_range_length (pass.samples[XC_COLUMNS]);
  }

  __host__ __device__ size_t n_lines (int axis) const
  {
    return pass.output.n_images * (axis == XC_ROWS ? n_columns () : n_rows ());
  }

  __host__ __device__ size_t n_bands (int axis) const
  {
    return XC_DIV_UP (xc_range_length (centres[axis]), XC_BAND);
  }

  __host__ __device__ size_t line_groups (int axis) const
  {
    const int n_groups = xc_n_groups (pass.window[axis]);

    return n_groups > 0 ? n_bands (axis) + n_groups - 1 : 0;
  }

  /* Neighbouring threads take neighbouring columns, or neighbouring bands. */
  template <int AXIS>
  __device__ void locate (
      size_t item, size_t per_line, size_t &line, size_t &band) const
  {
    line = AXIS == XC_ROWS ? item % n_lines (AXIS) : item / per_line;
    band = AXIS == XC_ROWS ? item / n_lines (AXIS) : item % per_line;
  }

  template <int AXIS>
  __device__ typename M::Vector *group_at (size_t line, size_t index) const
  {
    return groups +
        M::VECTORS *
        (AXIS == XC_ROWS ? index * n_lines (AXIS) + line
                         : line * line_groups (AXIS) + index);
  }

  /* The samples of a line, from the start of a band's first window. */
  template <int AXIS>
  __device__ auto samples_of (size_t line, size_t band) const
  {
    const int64_t start =
        centres[AXIS].start + XC_BAND * int64_t (band) - pass.window[AXIS] / 2;
    const int64_t first_column = pass.samples[XC_COLUMNS].start;

    if constexpr (AXIS == XC_ROWS)
      return Line<M> (pass, AXIS, line / n_columns (), start,
          first_column + int64_t (line % n_columns ()));
    else
      return
          [row = sums + line * n_columns () * M::VECTORS,
              first = start - first_column, count = n_columns ()] (int index) {
            return size_t (first + index) < count
                ? M::load (row + (first + index) * M::VECTORS, 1)
                : M{};
          };
  }
};

template <class M, int AXIS>
__global__ void
sum_groups (const __grid_constant__ Wide<M> wide, size_t n_items)
{
  const int window = wide.pass.window[AXIS];
  size_t line, index;

  for (size_t item = first_item (); item < n_items; item += item_step ()) {
    wide.template locate<AXIS> (item, wide.line_groups (AXIS), line, index);
    sum_group (wide.template samples_of<AXIS> (line, index),
        window - 1 - XC_BAND * xc_n_groups (window))
        .store (wide.template group_at<AXIS> (line, index), 1);
  }
}

template <class M>
__device__ __noinline__ void
store_window (const Wide<M> &wide, size_t line, int64_t column, M sum)
{
  const XcPass &pass = wide.pass;
  const int64_t row =
      wide.centres[XC_ROWS].start + int64_t (line % wide.n_rows ());
  const XcRange rows = xc_pass_outputs (&pass, XC_ROWS, row, row + 1);
  const XcRange columns =
      xc_pass_outputs (&pass, XC_COLUMNS, column, column + 1);
  typename M::Real value[2];

  if (xc_range_length (rows) == 0 || xc_range_length (columns) == 0)
    return;
  xc_finish (M::KIND, pass.normalizes, sum.values, value);
  xc_store_output (M::KIND, &pass,
      xc_patch_index (
          &pass.output, line / wide.n_rows (), rows.start, columns.start),
      value,
      xc_is_too_empty (M::KIND, typename M::Real (pass.min_valid), sum.values));
}

template <class M, int AXIS>
__global__ void
slide_bands (const __grid_constant__ Wide<M> wide, size_t n_items)
{
  const int window = wide.pass.window[AXIS];
  size_t line, band;

  for (size_t item = first_item (); item < n_items; item += item_step ()) {
    wide.template locate<AXIS> (item, wide.n_bands (AXIS), line, band);
    slide (
        window, wide.template samples_of<AXIS> (line, band),
        [&] (int bands_back) {
          return M::load (wide.template group_at<AXIS> (
                              line, band + xc_n_groups (window) - bands_back),
              1);
        },
        [&] (int i, const M &sum) {
          const size_t along = XC_BAND * band + i;

          if constexpr (AXIS == XC_COLUMNS)
            store_window (
                wide, line, wide.centres[AXIS].start + int64_t (along), sum);
          else if (along < wide.n_rows ())
            sum.store (wide.sums +
                    ((line / wide.n_columns () * wide.n_rows () + along) *
                            wide.n_columns () +
                        line % wide.n_columns ()) *
                        M::VECTORS,
                1);
        },
        [] (const M &) {});
  }
}

template <class M, int AXIS>
bool
run_axis (XcContext *context, const Wide<M> &wide)
{
  const size_t n_groups = wide.n_lines (AXIS) * wide.line_groups (AXIS);
  const size_t n_bands = wide.n_lines (AXIS) * wide.n_bands (AXIS);

  return (n_groups == 0 ||
             launch_over (context, "sum_groups", sum_groups<M, AXIS>, n_groups,
                 wide, n_groups)) &&
      launch_over (
          context, "slide_bands", slide_bands<M, AXIS>, n_bands, wide, n_bands);
}

template <class M>
bool
run_wide (XcContext *context, const XcPass &pass, XcScratch *scratch)
{
  Wide<M> wide = { pass,
    { xc_pass_centres (&pass, XC_ROWS), xc_pass_centres (&pass, XC_COLUMNS) },
    nullptr, nullptr };
  const size_t n_sums = wide.n_lines (XC_COLUMNS) * wide.n_columns ();
  const size_t n_groups =
      XC_MAX (wide.n_lines (XC_ROWS) * wide.line_groups (XC_ROWS),
          wide.n_lines (XC_COLUMNS) * wide.line_groups (XC_COLUMNS));

  if (!xc_scratch_reserve (
          context, scratch, 16 * M::VECTORS * (n_sums + n_groups)))
    return false;
  wide.sums = static_cast<typename M::Vector *> (scratch->data);
  wide.groups = wide.sums + M::VECTORS * n_sums;
  return run_axis<M, XC_ROWS> (context, wide) &&
      run_axis<M, XC_COLUMNS> (context, wide);
}

} // namespace xc::corrmap
