#include <type_traits>

#include "kernels/peaks/pixel.h"
#include "kernels/runtime/launch.cuh"

namespace {

constexpr int kThreads = 256;
/* A thread asks for this many maps before it uses the first. */
constexpr int kMapsInFlight = 8;

template <typename T, int N> struct alignas (XC_MIN (sizeof (T) * N, 16)) Pack {
  T at[N];
};

/* Maps are read once, so they should not push anything out of the cache. */
template <typename T, int N>
__device__ Pack<T, N>
load_once (const T *from)
{
  Pack<T, N> pack;

  if constexpr (N == 1) {
    pack.at[0] = __ldcs (from);
  } else {
    const uint4 words = __ldcs (reinterpret_cast<const uint4 *> (from));

    memcpy (&pack, &words, sizeof pack);
  }
  return pack;
}

template <typename Score, typename Real>
__device__ void
take_score (Score score, Real weight, int32_t map, Real *best, int32_t *winner,
    Real *mean, Real *spread)
{
  if constexpr (std::is_same_v<Score, double>)
    xc_take_double_score (score, weight, map, best, winner, mean, spread);
  else if constexpr (std::is_same_v<Score, float>)
    xc_take_float_score (score, weight, map, best, winner, mean, spread);
  else
    xc_take_float_score (
        xc_f16_to_float (score), weight, map, best, winner, mean, spread);
}

/* A thread takes N neighbouring pixels through all the maps. */
template <typename Score, typename Real, int N>
__global__ void
__launch_bounds__ (kThreads, 2)
    take_maps (const __grid_constant__ XcTracker tracker,
        const __grid_constant__ XcTrackerMaps maps)
{
  using State = Pack<Real, N>;
  const size_t n_pixels = tracker.setup.n_pixels;
  const size_t item = xc::first_item ();
  const int n_maps = int (maps.count);

  if (item * N >= n_pixels)
    return;

  const Score *next = static_cast<const Score *> (maps.scores) + item * N;
  State best = static_cast<const State *> (tracker.best)[item];
  State mean = static_cast<const State *> (tracker.block_mean)[item];
  State spread = static_cast<const State *> (tracker.block_spread)[item];
  int32_t winners[N];

#pragma unroll
  for (int i = 0; i < N; i++)
    winners[i] = -1;

  for (int first = 0; first < n_maps; first += kMapsInFlight) {
    Pack<Score, N> scores[kMapsInFlight] = {};

#pragma unroll
    for (int k = 0; k < kMapsInFlight; k++, next += n_pixels)
      if (first + k < n_maps)
        scores[k] = load_once<Score, N> (next);
        /* Any earlier, this would make the maps' loads wait for the state. */
#pragma unroll
    for (int i = 0; i < N; i++)
      best.at[i] = isnan (best.at[i]) ? Real (-INFINITY) : best.at[i];
#pragma unroll
    for (int k = 0; k < kMapsInFlight; k++)
      if (first + k < n_maps) {
        const Real weight =
            Real (1) / Real (tracker.n_in_block + first + k + 1);

#pragma unroll
        for (int i = 0; i < N; i++)
          take_score (scores[k].at[i], weight, first + k, &best.at[i],
              &winners[i], &mean.at[i], &spread.at[i]);
      }
  }

  static_cast<State *> (tracker.block_mean)[item] = mean;
  static_cast<State *> (tracker.block_spread)[item] = spread;
#pragma unroll
  for (int i = 0; i < N; i++)
    if (winners[i] >= 0) {
      static_cast<Real *> (tracker.best)[item * N + i] = best.at[i];
      xc_tracker_crown (&tracker, &maps, item * N + i, winners[i]);
    }
}

template <typename Score, typename Real>
bool
launch_take (
    XcContext *context, const XcTracker *tracker, const XcTrackerMaps *maps)
{
  constexpr int kWide = 16 / sizeof (Score);
  const size_t n_pixels = tracker->setup.n_pixels;
  const bool is_aligned =
      n_pixels % kWide == 0 && uintptr_t (maps->scores) % 16 == 0;
  const auto kernel =
      is_aligned ? take_maps<Score, Real, kWide> : take_maps<Score, Real, 1>;
  const size_t n_items = is_aligned ? n_pixels / kWide : n_pixels;

  kernel<<<unsigned (XC_DIV_UP (n_items, kThreads)), kThreads, 0,
      xc::stream_of (context)>>> (*tracker, *maps);
  return xc::launched (context, "that tracks the best scores");
}

} // namespace

bool
xc_tracker_take_cuda (
    XcContext *context, const XcTracker *tracker, const XcTrackerMaps *maps)
{
  if (tracker->setup.format == XC_FORMAT_F16)
    return launch_take<uint16_t, float> (context, tracker, maps);
  if (tracker->setup.format == XC_FORMAT_F32)
    return launch_take<float, float> (context, tracker, maps);
  return launch_take<double, double> (context, tracker, maps);
}
