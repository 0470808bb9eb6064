/* Lost samples on CUDA: zeroing them, and counting what is left. */
#include "kernels/correlator/formulas.h"
#include "kernels/runtime/launch.cuh"

namespace {

constexpr unsigned ALL_LANES = 0xffffffff;
/* A warp copies this many samples of a row for each division it does. */
constexpr size_t RUN_SAMPLES = 512;

template <typename Sample>
__global__ void
restage_rows (const __grid_constant__ XcCorrelatorShape shape,
    const __grid_constant__ XcRestage restage, size_t n_runs, size_t n_items)
{
  for (size_t item = xc::first_item (); item < n_items;
       item += xc::item_step ()) {
    const size_t row = item / 32 / n_runs;
    const size_t start = item / 32 % n_runs * RUN_SAMPLES;
    const size_t end = XC_MIN (start + RUN_SAMPLES, restage.from.count);
    const uint8_t *valid =
        restage.valid != nullptr ? xc_mask_of (&shape, &restage, row) : nullptr;
    const Sample *__restrict__ from = reinterpret_cast<const Sample *> (
        restage.from.data + row * restage.from.row_pitch);
    Sample *__restrict__ to =
        reinterpret_cast<Sample *> (restage.to + row * restage.to_pitch);

#pragma unroll 4
    for (size_t t = start + item % 32; t < end; t += 32) {
      const Sample sample = __ldg (from + t);

      to[t] = valid == nullptr || __ldg (valid + t) != 0 ? sample : Sample{};
    }
  }
}

/* A warp makes one word. */
__global__ void
pack_masks (XcOverlaps work, size_t n_items)
{
  for (size_t item = xc::first_item (); item < n_items;
       item += xc::item_step ()) {
    const size_t mask = item / 32 / work.n_words;
    const size_t t = item % (32 * work.n_words);
    const uint32_t word = __ballot_sync (ALL_LANES,
        t < work.count && work.valid[mask * work.valid_pitch + t] != 0);

    if (item % 32 == 0)
      work.bits[item / 32] = word;
  }
}

/* A warp counts one baseline of one mask channel. */
__global__ void
count_overlaps (XcOverlaps work, size_t n_items)
{
  const size_t n_baselines = xc_triangle_size (work.n_antennas);

  for (size_t item = xc::first_item (); item < n_items;
       item += xc::item_step ()) {
    const size_t channel = item / 32 / n_baselines;
    const XcPair pair =
        xc_triangle_pair (work.n_antennas, int (item / 32 % n_baselines));
    const uint32_t *a =
        work.bits + (pair.a * work.n_mask_channels + channel) * work.n_words;
    const uint32_t *b =
        work.bits + (pair.b * work.n_mask_channels + channel) * work.n_words;
    uint64_t count = 0;

    for (size_t word = item % 32; word < work.n_words; word += 32)
      count += __popc (a[word] & b[word]);
    for (int distance = 16; distance > 0; distance /= 2)
      count += __shfl_down_sync (ALL_LANES, count, distance);
    if (item % 32 == 0)
      work.overlaps[item / 32] += count;
  }
}

} // namespace

bool
xc_restage_cuda (XcContext *context, const XcCorrelatorShape *shape,
    const XcRestage *restage)
{
  const size_t bytes = shape->sample_bytes;
  const auto kernel = bytes == 1 ? restage_rows<uint8_t>
      : bytes == 2               ? restage_rows<uint16_t>
      : bytes == 4               ? restage_rows<uint32_t>
      : bytes == 8               ? restage_rows<uint2>
                                 : restage_rows<uint4>;
  const size_t n_runs = XC_DIV_UP (restage->from.count, RUN_SAMPLES);
  const size_t n_items = 32 * n_runs * shape->n_antennas * shape->n_channels;

  return xc::launch_over (context, "restage_rows", kernel, n_items, *shape,
      *restage, n_runs, n_items);
}

bool
xc_count_overlaps_cuda (XcContext *context, const XcOverlaps *overlaps)
{
  const size_t lanes = 32 * overlaps->n_mask_channels;
  const size_t n_bits = lanes * overlaps->n_antennas * overlaps->n_words;
  const size_t n_counters = lanes * xc_triangle_size (overlaps->n_antennas);

  return xc::launch_over (
             context, "pack_masks", pack_masks, n_bits, *overlaps, n_bits) &&
      xc::launch_over (context, "count_overlaps", count_overlaps, n_counters,
          *overlaps, n_counters);
}
