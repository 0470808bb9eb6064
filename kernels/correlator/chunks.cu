/* Sums of 16-bit and float samples on CUDA, by fused multiply-adds.
 *
 * A quartet is four duos. Four threads share the tile of two quartets, each
 * with 2x2 duos in registers. Neighbouring lanes then read the same operand,
 * which halves the traffic on shared memory. A block holds one pair of panels
 * of a large array, or several whole chunks of a small one. */
#include "kernels/correlator/formulas.h"
#include "kernels/runtime/launch.cuh"

namespace {

constexpr int PANEL_QUARTETS = 8;
constexpr int BLOCK_QUARTETS = 2 * PANEL_QUARTETS;
constexpr int MAX_THREADS = 4 * PANEL_QUARTETS * PANEL_QUARTETS;
constexpr int STAGE_SAMPLES = 16;

struct Work {
  XcCorrelatorShape shape;
  XcSampleRows rows;
  XcChunks chunks;
  int n_quartets;
  int n_panels;
  int chunks_per_block;
  size_t n_chunks; /* over all channels */
};

/* A quartet of one chunk; absent ones have a count of 0. */
struct Place {
  size_t slot;
  size_t channel;
  size_t start;
  int count;
  int first_duo;
};

/* Which quartets a block keeps in shared memory, and how threads pair them. */
struct Block {
  const Work &work;
  XcPair panels;
  size_t first_chunk;
  int side; /* quartets along one side of a triangle */

  __device__ explicit Block (const Work &all) : work (all)
  {
    const int n_tiles = xc_triangle_size (work.n_panels);

    panels = xc_triangle_pair (work.n_panels, blockIdx.x % n_tiles);
    first_chunk = size_t (blockIdx.x / n_tiles) * work.chunks_per_block;
    side = min (PANEL_QUARTETS, work.n_quartets - panels.a * PANEL_QUARTETS);
  }

  __device__ Place place_of (int held) const
  {
    const bool is_diagonal = panels.a == panels.b;
    const int nth_chunk = is_diagonal ? held / side : 0;
    const int panel = held < side ? panels.a : panels.b;
    const int quartet = panel * PANEL_QUARTETS + held % side;
    const size_t chunk = first_chunk + nth_chunk;
    Place place = { chunk % work.chunks.n_slots, chunk / work.chunks.n_slots, 0,
      0, 4 * quartet };

    if (held < BLOCK_QUARTETS && nth_chunk < work.chunks_per_block &&
        chunk < work.n_chunks && quartet < work.n_quartets) {
      place.start = xc_chunk_start (&work.chunks, place.slot, work.rows.count);
      place.count =
          int (xc_chunk_start (&work.chunks, place.slot + 1, work.rows.count) -
              place.start);
    }
    return place;
  }

  /* The held quartets that tile number @tile multiplies. */
  __device__ XcPair pair_of (int tile) const
  {
    if (panels.a != panels.b)
      return { tile % PANEL_QUARTETS, PANEL_QUARTETS + tile / PANEL_QUARTETS };

    const int first = tile / xc_triangle_size (side) * side;
    const XcPair pair = xc_triangle_pair (side, tile % xc_triangle_size (side));
    return { first + pair.a, first + pair.b };
  }
};

template <typename Real> struct Duo {
  Real part[4]; /* re and im of each input */
};

/* Duos lie in 16-byte vectors, arranged so that no access has a bank conflict.
 */
template <typename Real> struct Stage {
  static constexpr int PARTS = 16 / sizeof (Real);
  static constexpr int VECTORS = 4 / PARTS;
  static constexpr int DUOS = 4 * BLOCK_QUARTETS;

  struct alignas (16) Vector {
    Real part[PARTS];
  };

  Vector vectors[STAGE_SAMPLES][VECTORS * DUOS + 1];

  static __device__ int column (int held, int duo)
  {
    return duo / 2 * (DUOS / 2) + 2 * held + duo % 2;
  }

  __device__ void store (int t, int held, int duo, const Duo<float> &value)
  {
    for (int k = 0; k < VECTORS; k++) {
      Vector vector;

      for (int part = 0; part < PARTS; part++)
        vector.part[part] = value.part[k * PARTS + part];
      vectors[t][k * DUOS + column (held, duo)] = vector;
    }
  }

  __device__ Duo<Real> load (int t, int first_column) const
  {
    Duo<Real> value;

    for (int k = 0; k < VECTORS; k++) {
      const Vector vector = vectors[t][k * DUOS + first_column];

      for (int part = 0; part < PARTS; part++)
        value.part[k * PARTS + part] = vector.part[part];
    }
    return value;
  }
};

/* Reads one time of each stage, for the four duos of one quartet. */
template <XcFormat FORMAT, int POLS> struct Reader {
  const uint8_t *first_row;
  size_t antenna_pitch;
  int n_inputs; /* that the quartet has */
  int count;

  __device__ Reader (const Work &work, const Place &place)
      : antenna_pitch (work.shape.n_channels * work.rows.row_pitch),
        n_inputs (work.shape.n_inputs - 2 * place.first_duo),
        count (place.count)
  {
    first_row = xc_row_of (&work.shape, &work.rows, 2 * place.first_duo / POLS,
                    place.channel) +
        place.start * work.shape.sample_bytes;
  }

  __device__ Duo<float> read (int duo, int t) const
  {
    if (t >= count || 2 * duo >= n_inputs)
      return {};

    const uint8_t *row = first_row + 2 * duo / POLS * antenna_pitch;
    if (FORMAT == XC_FORMAT_CF32 && POLS == 2) {
      const float4 both = __ldg (reinterpret_cast<const float4 *> (row) + t);

      return { { both.x, both.y, both.z, both.w } };
    }

    const XcSample x = xc_load_sample (FORMAT, row, size_t (POLS) * t);
    XcSample y = { 0, 0 };
    if (POLS == 2)
      y = xc_load_sample (FORMAT, row, size_t (POLS) * t + 1);
    else if (2 * duo + 1 < n_inputs)
      y = xc_load_sample (FORMAT, row + antenna_pitch, t);
    return { { x.re, x.im, y.re, y.im } };
  }
};

template <typename Real> struct Sums {
  Real values[2][2][XC_SUMS_PER_PAIR] = {};

  __device__ void add (const Stage<Real> &stage, int a_column, int b_column)
  {
    constexpr int HALF = Stage<Real>::DUOS / 2;
    /* More would spill doubles out of the registers. */
    constexpr int UNROLL = sizeof (Real) == sizeof (double) ? 1 : 4;

#pragma unroll UNROLL
    for (int t = 0; t < STAGE_SAMPLES; t++) {
      const Duo<Real> a[] = { stage.load (t, a_column),
        stage.load (t, a_column + HALF) };
      const Duo<Real> b[] = { stage.load (t, b_column),
        stage.load (t, b_column + HALF) };

      for (int i = 0; i < 4; i++)
        for (int j = 0; j < 4; j++) {
          const Real *x = a[i / 2].part + i % 2 * 2;
          const Real *y = b[j / 2].part + j % 2 * 2;
          Real *sum = values[i / 2][j / 2] + i % 2 * 4 + j % 2 * 2;

          XC_ADD_PRODUCT (fma, sum[0], sum[1], x[0], x[1], y[0], y[1]);
        }
    }
  }

  template <bool STORES>
  __device__ void exchange (const Work &work, const Place &a, const Place &b)
  {
    const XcCorrelatorShape &shape = work.shape;
    double *sums = work.chunks.slots +
        (a.slot * shape.n_channels + a.channel) * shape.sums_per_channel;

#pragma unroll
    for (int pair = 0; pair < 4; pair++) {
      const int u = a.first_duo + pair / 2 * 2 + threadIdx.x / 2 % 2;
      const int v = b.first_duo + pair % 2 * 2 + threadIdx.x % 2;
      Real *mine = values[pair / 2][pair % 2];

      if (u > v || v >= shape.n_duos)
        continue;

      double2 *kept = reinterpret_cast<double2 *> (
          sums + xc_sum_index (shape.n_duos, 2 * u, 2 * v));
      for (int k = 0; k < XC_SUMS_PER_PAIR / 2; k++)
        if (STORES) {
          kept[k] = make_double2 (mine[2 * k], mine[2 * k + 1]);
        } else {
          mine[2 * k] = Real (kept[k].x);
          mine[2 * k + 1] = Real (kept[k].y);
        }
    }
  }
};

template <typename Real, XcFormat FORMAT, int POLS>
__global__ void
__launch_bounds__ (MAX_THREADS, 2)
    sum_chunks (const __grid_constant__ Work work)
{
  __shared__ Stage<Real> stage;
  const Block block (work);
  const int loaded = threadIdx.x / STAGE_SAMPLES;
  const int my_time = threadIdx.x % STAGE_SAMPLES;
  const Reader<FORMAT, POLS> reader (work, block.place_of (loaded));
  const XcPair held = block.pair_of (threadIdx.x / 4);
  const bool has_tile = block.place_of (held.b).count > 0;
  const int a_column = stage.column (held.a, threadIdx.x / 2 % 2);
  const int b_column = stage.column (held.b, threadIdx.x % 2);
  const int n_samples = int (XC_MIN (work.rows.count, XC_CHUNK_SAMPLES));
  Sums<Real> sums;
  Duo<float> next[4];

  if (has_tile && work.chunks.resumes && block.place_of (held.a).slot == 0)
    sums.template exchange<false> (
        work, block.place_of (held.a), block.place_of (held.b));

  /* Times past a chunk's end read as zeros, which change no sum. */
  for (int duo = 0; duo < 4; duo++)
    next[duo] = reader.read (duo, my_time);
  for (int start = 0; start < n_samples; start += STAGE_SAMPLES) {
    __syncthreads ();
    for (int duo = 0; duo < 4; duo++)
      stage.store (my_time, loaded, duo, next[duo]);
    __syncthreads ();
    for (int duo = 0; duo < 4; duo++)
      next[duo] = reader.read (duo, start + STAGE_SAMPLES + my_time);
    if (has_tile)
      sums.add (stage, a_column, b_column);
  }

  if (has_tile)
    sums.template exchange<true> (
        work, block.place_of (held.a), block.place_of (held.b));
}

__global__ void
fold_chunks (const __grid_constant__ XcFold fold)
{
  for (size_t item = xc::first_item (); item < fold.n_sums;
       item += xc::item_step ())
    xc_fold_one (&fold, item);
}

template <int POLS>
auto
kernel_for (XcFormat format, bool single_precision)
{
  if (format == XC_FORMAT_CI16)
    return sum_chunks<double, XC_FORMAT_CI16, POLS>;
  if (format == XC_FORMAT_I16)
    return sum_chunks<double, XC_FORMAT_I16, POLS>;
  if (format == XC_FORMAT_F32)
    return single_precision ? sum_chunks<float, XC_FORMAT_F32, POLS>
                            : sum_chunks<double, XC_FORMAT_F32, POLS>;
  return single_precision ? sum_chunks<float, XC_FORMAT_CF32, POLS>
                          : sum_chunks<double, XC_FORMAT_CF32, POLS>;
}

} // namespace

bool
xc_sum_chunks_cuda (XcContext *context, const XcCorrelatorShape *shape,
    const XcSampleRows *rows, const XcChunks *chunks)
{
  Work work = { *shape, *rows, *chunks, XC_DIV_UP (shape->n_duos, 4), 0, 1,
    shape->n_channels * chunks->n_slots };
  int threads = MAX_THREADS;

  work.n_panels = XC_DIV_UP (work.n_quartets, PANEL_QUARTETS);
  if (work.n_panels == 1) {
    const int chunk_threads = XC_MAX (4 * xc_triangle_size (work.n_quartets),
        STAGE_SAMPLES * work.n_quartets);

    work.chunks_per_block = MAX_THREADS / chunk_threads;
    threads = XC_ROUND_UP (work.chunks_per_block * chunk_threads, 32);
  }

  const auto kernel = shape->n_pols == 2
      ? kernel_for<2> (shape->format, chunks->single_precision)
      : kernel_for<1> (shape->format, chunks->single_precision);
  const size_t blocks = XC_DIV_UP (work.n_chunks, work.chunks_per_block) *
      xc_triangle_size (work.n_panels);
  kernel<<<unsigned (blocks), threads, 0, xc::stream_of (context)>>> (work);
  return xc::launched (context, "sum_chunks");
}

bool
xc_fold_chunks_cuda (XcContext *context, const XcFold *fold)
{
  return xc::launch_over (
      context, "fold_chunks", fold_chunks, fold->n_sums, *fold);
}
