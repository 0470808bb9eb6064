/* From sums to the planes of a visibility slab, on CUDA. */
#include "kernels/correlator/formulas.h"
#include "kernels/runtime/launch.cuh"

namespace {

__global__ void
read_out (const __grid_constant__ XcReadout readout, size_t n_items)
{
  const size_t n_channels = readout.output.n_channels;
  const bool is_dual = readout.shape.n_pols == 2;

  for (size_t item = xc::first_item (); item < n_items;
       item += xc::item_step ()) {
    const size_t cell = is_dual ? item / 4 : item;
    const int baseline = int (cell / n_channels);

    xc_read_out_one (&readout, baseline,
        xc_triangle_pair (readout.shape.n_antennas, baseline),
        cell % n_channels, is_dual ? int (item % 4) : 0);
  }
}

__global__ void
describe_baselines (const __grid_constant__ XcBaselineRows rows, size_t n_items)
{
  for (size_t item = xc::first_item (); item < n_items;
       item += xc::item_step ())
    xc_describe_one (&rows, item);
}

} // namespace

bool
xc_read_out_cuda (XcContext *context, const XcReadout *readout)
{
  const size_t n_items = readout->output.n_channels *
      xc_triangle_size (readout->shape.n_antennas) * readout->shape.n_pols *
      readout->shape.n_pols;

  return xc::launch_over (
      context, "read_out", read_out, n_items, *readout, n_items);
}

bool
xc_describe_baselines_cuda (XcContext *context, const XcBaselineRows *rows)
{
  const size_t n_items = xc_triangle_size (int (rows->n_antennas));

  return xc::launch_over (context, "describe_baselines", describe_baselines,
      n_items, *rows, n_items);
}
