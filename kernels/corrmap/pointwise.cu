#include "kernels/corrmap/pointwise.h"
#include "kernels/runtime/launch.cuh"

namespace {

constexpr int STRETCH_THREADS = 128;

__global__ void
prepare (const __grid_constant__ XcPreparation work, size_t n_items)
{
  for (size_t item = xc::first_item (); item < n_items;
       item += xc::item_step ())
    xc_prepare_stretch (
        &work, item / STRETCH_THREADS, item % STRETCH_THREADS, STRETCH_THREADS);
}

__global__ void
take_scores (const __grid_constant__ XcSearch search, size_t n_items)
{
  for (size_t item = xc::first_item (); item < n_items;
       item += xc::item_step ())
    xc_search_stretch (&search, item / STRETCH_THREADS, item % STRETCH_THREADS,
        STRETCH_THREADS);
}

} // namespace

bool
xc_prepare_cuda (XcContext *context, const XcPreparation *preparation)
{
  const size_t n_items = STRETCH_THREADS * xc_n_stretches (&preparation->patch);

  return xc::launch_over (
      context, "prepare", prepare, n_items, *preparation, n_items);
}

bool
xc_take_scores_cuda (XcContext *context, const XcSearch *search)
{
  const size_t n_items =
      STRETCH_THREADS * xc_n_stretches (&search->output.patch);

  return xc::launch_over (
      context, "take_scores", take_scores, n_items, *search, n_items);
}
