/* One thread's band of windows along one axis; see steps.h. */
#pragma once

#include "kernels/corrmap/moments.h"

namespace xc::corrmap {

template <typename R, int K> struct alignas (16) Moments {
  using Real = R;
  static constexpr int KIND = K;
  static constexpr int PARTS = XC_N_PARTS (K);
  static constexpr int COUNT = XC_N_MOMENTS (K);
  static constexpr int PER_VECTOR = 16 / sizeof (Real);
  static constexpr int VECTORS = XC_DIV_UP (COUNT, PER_VECTOR);

  struct alignas (16) Vector {
    Real values[PER_VECTOR];
  };

  struct alignas (PARTS * sizeof (Real)) Number {
    Real parts[PARTS];
  };

  Real values[XC_MAX_MOMENTS];

  __device__ void add (const Moments &other)
  {
    xc_merge (KIND, values, other.values);
  }

  /* In memory, a window's vectors lie @pitch apart. */
  __device__ void store (Vector *to, size_t pitch) const
  {
#pragma unroll
    for (int k = 0; k < VECTORS; k++) {
      Vector vector = {};

#pragma unroll
      for (int i = 0; i < PER_VECTOR && k * PER_VECTOR + i < COUNT; i++)
        vector.values[i] = values[k * PER_VECTOR + i];
      to[k * pitch] = vector;
    }
  }

  static __device__ Moments load (const Vector *from, size_t pitch)
  {
    Moments moments;

#pragma unroll
    for (int k = 0; k < VECTORS; k++) {
      const Vector vector = from[k * pitch];

#pragma unroll
      for (int i = 0; i < PER_VECTOR && k * PER_VECTOR + i < COUNT; i++)
        moments.values[k * PER_VECTOR + i] = vector.values[i];
    }
    return moments;
  }
};

/* The moments of a @pair of samples, each (re, im). */
template <class M, bool DROPS>
__device__ inline M
moments_of (const XcPass &pass, typename M::Real (&pair)[2][2], bool is_present)
{
  M moments;

  if constexpr (DROPS) {
    for (int k = 0; k < 2; k++)
      is_present &= !pass.may_drop |
          !xc_is_dropped (pair[k][0], pair[k][1], &pass.operands[k].drop_test);
    for (int k = 0; k < 4; k++)
      pair[k / 2][k % 2] = is_present ? pair[k / 2][k % 2] : 0;
  }
  xc_moments_of (M::KIND, pair[0], pair[1], is_present, moments.values);
  return moments;
}

/* A stretch of a Line whose samples all exist. */
template <class M> struct InnerLine {
  using Number = typename M::Number;

  /* Centred sums gain most from counts that the compiler knows. */
  static constexpr bool DROPS =
      XC_KIND_IS (M::KIND, COUNTED) && !XC_KIND_IS (M::KIND, CENTRED);

  const XcPass &pass;
  const char *starts[2];
  int step_bytes[2];

  __device__ M operator() (int index) const
  {
    typename M::Real pair[2][2] = {};

    for (int k = 0; k < 2; k++) {
      const Number number = *reinterpret_cast<const Number *> (
          starts[k] + int64_t (index) * step_bytes[k]);

      for (int part = 0; part < M::PARTS; part++)
        pair[k][part] = number.parts[part];
    }
    return moments_of<M, DROPS> (pass, pair, true);
  }
};

/* The samples on a line through both operands: down a column, or along a row.
 */
template <class M> class Line {
  using Real = typename M::Real;

  using Number = typename M::Number;

  const XcPass &pass;
  const Number *numbers[2];
  size_t steps[2];
  int first; /* the indices that exist */
  unsigned count;

public:
  /* Index k is the sample k further along @axis from @row, @column. */
  __device__ Line (
      const XcPass &all, int axis, size_t image, int64_t row, int64_t column)
      : pass (all)
  {
    constexpr int64_t FAR = 1 << 29;
    const int64_t at[] = { row - pass.samples[XC_ROWS].start,
      column - pass.samples[XC_COLUMNS].start };
    const int other = 1 - axis;
    const bool crosses =
        at[other] >= 0 && at[other] < xc_range_length (pass.samples[other]);
    const XcRange present = xc_range_overlap ({ -FAR, FAR },
        { -at[axis], xc_range_length (pass.samples[axis]) - at[axis] });

    first = int (XC_MIN (present.start, FAR));
    count = crosses ? unsigned (xc_range_length (present)) : 0;
    for (int k = 0; k < 2; k++) {
      const XcOperand &operand = pass.operands[k];

      numbers[k] = static_cast<const Number *> (operand.data) +
          (image * operand.image_pitch + at[XC_ROWS] * operand.row_pitch +
              at[XC_COLUMNS]);
      steps[k] = axis == XC_ROWS ? operand.row_pitch : 1;
    }
  }

  __device__ void advance (int distance)
  {
    first -= distance;
    for (int k = 0; k < 2; k++)
      numbers[k] += distance * steps[k];
  }

  __device__ bool has_samples () const
  {
    return count > 0;
  }

  /* Whether it has all the indices before @end. */
  __device__ bool covers (int end) const
  {
    return first <= 0 && end - first <= int (count);
  }

  __device__ InnerLine<M> inner () const
  {
    return { pass,
      { reinterpret_cast<const char *> (numbers[0]),
          reinterpret_cast<const char *> (numbers[1]) },
      { int (steps[0] * sizeof (Number)), int (steps[1] * sizeof (Number)) } };
  }

  __device__ M operator() (int index) const
  {
    bool is_present = unsigned (index - first) < count;
    Real pair[2][2] = {};

    for (int k = 0; k < 2; k++) {
      Number number = {};

      if (is_present)
        number = numbers[k][index * steps[k]];
      for (int part = 0; part < M::PARTS; part++)
        pair[k][part] = number.parts[part];
    }

    return moments_of<M, XC_KIND_IS (M::KIND, COUNTED)> (
        pass, pair, is_present);
  }
};

template <class Samples>
__device__ inline auto
sum_group (const Samples &sample, int first)
{
  auto sum = sample (first);

#pragma unroll
  for (int i = 1; i < XC_BAND; i++)
    sum.add (sample (first + i));
  return sum;
}

/* Adds samples @from down to @to to @back, a few loads at a time. */
template <class M, class Samples>
__device__ inline void
add_backward (M &back, const Samples &sample, int from, int to)
{
  constexpr int BATCH = 3;

#pragma unroll 1
  for (int k = from; k >= to; k -= BATCH) {
    M batch[BATCH];

#pragma unroll
    for (int i = 0; i < BATCH; i++)
      batch[i] = sample (max (k - i, to));
#pragma unroll
    for (int i = 0; i < BATCH; i++)
      if (k - i >= to)
        back.add (batch[i]);
  }
}

/* Makes @sums the COUNT windows from @first on, given what they all share of
 * their backs. Returns the last front. */
template <int COUNT, class M, class Samples>
__device__ inline M
add_backs_to_fronts (
    M back, const Samples &sample, int first, int window, M *sums)
{
#pragma unroll
  for (int i = COUNT - 1; i >= 0; i--) {
    back.add (sample (first + i));
    sums[i] = back;
  }

  M front = sample (first + window - 1);
#pragma unroll
  for (int i = 0; i < COUNT; i++) {
    if (i > 0)
      front.add (sample (first + window - 1 + i));
    sums[i].add (front);
  }
  return front;
}

/* Calls @put (i, sum) for each window of the band, and @keep (group) if the
 * window is long. @group (j) is the group of the band j before. */
template <class Samples, class Groups, class Put, class Keep>
__device__ inline void
slide (int window, const Samples &sample, const Groups &group, const Put &put,
    const Keep &keep)
{
  using M = decltype (sample (0));
  M sums[XC_BAND];

  if (window > XC_BAND) {
    const int n_groups = xc_n_groups (window);
    M back = {};

#pragma unroll 1
    for (int j = 1; j <= n_groups; j++)
      back.add (group (j));
    add_backward (back, sample, window - 2 - XC_BAND * n_groups, XC_BAND);
    keep (add_backs_to_fronts<XC_BAND> (back, sample, 0, window, sums));
  } else if (window > XC_HALF_BAND) {
    M backs[2] = {};

#pragma unroll 1
    for (int k = window - 2; k >= XC_HALF_BAND; k--) {
      backs[0].add (sample (k));
      backs[1].add (sample (k + XC_HALF_BAND));
    }
    add_backs_to_fronts<XC_HALF_BAND> (backs[0], sample, 0, window, sums);
    add_backs_to_fronts<XC_HALF_BAND> (
        backs[1], sample, XC_HALF_BAND, window, sums + XC_HALF_BAND);
  } else {
#pragma unroll
    for (int i = 0; i < XC_BAND; i++)
      sums[i] = sample (i);
#pragma unroll 1
    for (int k = 1; k < window; k++)
#pragma unroll
      for (int i = 0; i < XC_BAND; i++)
        sums[i].add (sample (i + k));
  }

#pragma unroll
  for (int i = 0; i < XC_BAND; i++)
    put (i, sums[i]);
}

} // namespace xc::corrmap
