/* Transforms of a power of two in registers, by halves. Their twiddles are part
 * of the additions, so each halving costs a value three instructions. */
#pragma once

#include "kernels/fft/butterfly.cuh"

namespace xc::fft {

/* @a plus and minus @factor times @b. */
XC_DEVICE void
join (float2 &sum, float2 &difference, float2 a, float2 b, float2 factor)
{
  sum = add_product (a, b, factor);
  difference = { fmaf (2, a.x, -sum.x), fmaf (2, a.y, -sum.y) };
}

template <int radix>
XC_DEVICE void
split (const float2 (&v)[radix], float2 (&even)[radix / 2],
    float2 (&odd)[radix / 2])
{
  repeat<radix / 2> ([&] (auto i) {
    even[i.value] = v[2 * i.value];
    odd[i.value] = v[2 * i.value + 1];
  });
}

/* The transform of v[i] w^i. For a whole of R values, factors[0] is w^(R / 2),
 * and factors[m / 4 + k] is w^(R / m) exp (-2 pi i k / m), for k < m / 4. */
template <int radix>
XC_DEVICE void
transform_twiddled (float2 (&v)[radix], const float2 *factors)
{
  if constexpr (radix == 2) {
    join (v[0], v[1], v[0], v[1], factors[0]);
  } else {
    constexpr int half = radix / 2, quarter = radix / 4;
    float2 even[half], odd[half];

    split (v, even, odd);
    transform_twiddled (even, factors);
    transform_twiddled (odd, factors);
    repeat<half> ([&] (auto k) {
      const float2 factor = factors[quarter + k.value % quarter];

      join (v[k.value], v[half + k.value], even[k.value], odd[k.value],
          k.value < quarter ? factor : times_minus_i (factor));
    });
  }
}

/* The transform of the first @count values, with zeros for the rest. */
template <int count, int radix>
XC_DEVICE void
transform_first (float2 (&v)[radix])
{
  if constexpr (count == 1) {
    repeat<radix> ([&] (auto k) { v[k.value] = v[0]; });
  } else {
    constexpr int half = radix / 2;
    float2 even[half], odd[half];

    split (v, even, odd);
    transform_first<count / 2> (even);
    transform_first<count / 2> (odd);
    repeat<half> ([&] (auto k) {
      using Factor = Root<k.value, radix>;

      if constexpr (4 * k.value % radix == 0) {
        const float2 turned = rotate<k.value, radix> (odd[k.value]);

        v[k.value] = even[k.value] + turned;
        v[half + k.value] = even[k.value] - turned;
      } else {
        join (v[k.value], v[half + k.value], even[k.value], odd[k.value],
            { Factor::cosine, -Factor::sine });
      }
    });
  }
}

} // namespace xc::fft
