/* Short forward transforms in registers, built at compile time. */
#pragma once

#include <cuda_runtime.h>
#include <type_traits>
#include <utility>

#define XC_DEVICE __device__ __forceinline__

namespace xc::fft {

XC_DEVICE float2
operator+ (float2 a, float2 b)
{
  return { a.x + b.x, a.y + b.y };
}

XC_DEVICE float2
operator- (float2 a, float2 b)
{
  return { a.x - b.x, a.y - b.y };
}

XC_DEVICE float2
operator* (float2 a, float2 b)
{
  return { fmaf (a.x, b.x, -a.y * b.y), fmaf (a.x, b.y, a.y * b.x) };
}

XC_DEVICE float2
add_scaled (float2 sum, float factor, float2 a)
{
  return { fmaf (factor, a.x, sum.x), fmaf (factor, a.y, sum.y) };
}

XC_DEVICE float2
add_product (float2 sum, float2 a, float2 b)
{
  return add_scaled (add_scaled (sum, b.x, a), b.y, { -a.y, a.x });
}

XC_DEVICE float2
times_minus_i (float2 a)
{
  return { a.y, -a.x };
}

template <typename Body, int... indices>
XC_DEVICE void
repeat_for (Body body, std::integer_sequence<int, indices...>)
{
  (body (std::integral_constant<int, indices> ()), ...);
}

/* A loop whose index is a constant expression. */
template <int count, typename Body>
XC_DEVICE void
repeat (Body body)
{
  repeat_for (body, std::make_integer_sequence<int, count> ());
}

/* cos (2 pi @numerator / @denominator), by its series. */
__host__ __device__ constexpr float
cosine_of (int numerator, int denominator)
{
  const double angle =
      6.283185307179586 * (numerator % denominator) / denominator;
  double term = 1, sum = 1;

  for (int n = 2; n < 48; n += 2) {
    term *= -angle * angle / (n * (n - 1));
    sum += term;
  }
  return float (sum);
}

template <int numerator, int denominator> struct Root {
  static constexpr float cosine = cosine_of (numerator, denominator);
  static constexpr float sine =
      cosine_of (4 * numerator + 3 * denominator, 4 * denominator);
};

/* @a exp (-2 pi i numerator / denominator). */
template <int numerator, int denominator>
XC_DEVICE float2
rotate (float2 a)
{
  using Factor = Root<numerator, denominator>;

  if constexpr (numerator == 0)
    return a;
  else if constexpr (4 * numerator % denominator == 0)
    return rotate<4 * numerator / denominator - 1, 4> (times_minus_i (a));
  else
    return a * float2{ Factor::cosine, -Factor::sine };
}

/* The length of the first layer. A whole power of 2 has no factor in common
 * with the rest, which saves the twiddles between them. */
__host__ __device__ constexpr int
first_factor (int radix)
{
  const int twos = radix & -radix;

  return twos == radix ? 4 : twos > 1 ? twos : radix % 3 == 0 ? 3 : 5;
}

template <int radix> XC_DEVICE void transform (float2 (&v)[radix]);

/* Cooley and Tukey's split, or Good's where the factors are coprime. */
template <int radix>
XC_DEVICE void
transform_in_layers (float2 (&v)[radix])
{
  constexpr int first = first_factor (radix), second = radix / first;
  constexpr bool are_coprime = second % (first % 2 == 0 ? 2 : first) != 0;
  float2 middle[first][second];

  repeat<second> ([&] (auto n2) {
    float2 column[first];

    repeat<first> ([&] (auto n1) {
      column[n1.value] =
          v[(second * n1.value + (are_coprime ? first : 1) * n2.value) % radix];
    });
    transform (column);
    repeat<first> ([&] (auto k1) {
      middle[k1.value][n2.value] =
          rotate < are_coprime ? 0 : k1.value * decltype (n2)::value,
      radix > (column[k1.value]);
    });
  });
  repeat<first> ([&] (auto k1) { transform (middle[k1.value]); });
  repeat<radix> ([&] (auto k) {
    v[k.value] = middle[k.value % first]
                       [are_coprime ? k.value % second : k.value / first];
  });
}

XC_DEVICE void
transform_five (float2 (&v)[5])
{
  using One = Root<1, 5>;
  using Two = Root<2, 5>;
  const float2 sum1 = v[1] + v[4], turned1 = times_minus_i (v[1] - v[4]);
  const float2 sum2 = v[2] + v[3], turned2 = times_minus_i (v[2] - v[3]);
  const float2 even1 =
      add_scaled (add_scaled (v[0], One::cosine, sum1), Two::cosine, sum2);
  const float2 even2 =
      add_scaled (add_scaled (v[0], Two::cosine, sum1), One::cosine, sum2);
  const float2 odd1 = add_scaled (turned1, Two::sine / One::sine, turned2);
  const float2 odd2 = add_scaled (turned2, -Two::sine / One::sine, turned1);

  v[0] = v[0] + sum1 + sum2;
  v[1] = add_scaled (even1, One::sine, odd1);
  v[4] = add_scaled (even1, -One::sine, odd1);
  v[2] = add_scaled (even2, -One::sine, odd2);
  v[3] = add_scaled (even2, One::sine, odd2);
}

template <int radix>
XC_DEVICE void
transform (float2 (&v)[radix])
{
  if constexpr (radix == 2) {
    const float2 difference = v[0] - v[1];

    v[0] = v[0] + v[1];
    v[1] = difference;
  } else if constexpr (radix == 3) {
    const float2 sum = v[1] + v[2], turned = times_minus_i (v[1] - v[2]);
    const float2 even = add_scaled (v[0], -0.5F, sum);

    v[0] = v[0] + sum;
    v[1] = add_scaled (even, Root<1, 3>::sine, turned);
    v[2] = add_scaled (even, -Root<1, 3>::sine, turned);
  } else if constexpr (radix == 4) {
    const float2 sum0 = v[0] + v[2], difference = v[0] - v[2];
    const float2 sum1 = v[1] + v[3], turned = times_minus_i (v[1] - v[3]);

    v[0] = sum0 + sum1;
    v[1] = difference + turned;
    v[2] = sum0 - sum1;
    v[3] = difference - turned;
  } else if constexpr (radix == 5) {
    transform_five (v);
  } else {
    transform_in_layers (v);
  }
}

/* The butterfly of two inputs, @a and then @b. */
template <int radix>
XC_DEVICE void
spread_two (float2 (&v)[radix], float2 a, float2 b)
{
  repeat<radix> ([&] (auto k) {
    if constexpr (radix % 2 == 0 && 2 * k.value >= radix)
      v[k.value] = a - rotate<k.value - radix / 2, radix> (b);
    else
      v[k.value] = a + rotate<k.value, radix> (b);
  });
}

/* Multiplies v[k] by the power k of a factor, of which @pairs has the powers of
 * two. No power is more than two products away from an exact one. */
template <int radix>
XC_DEVICE void
twiddle (float2 (&v)[radix], const float4 (&pairs)[3])
{
  float2 low[4] = { {}, { pairs[0].x, pairs[0].y },
    { pairs[0].z, pairs[0].w } };
  float2 high[8] = { {}, { pairs[1].x, pairs[1].y }, { pairs[1].z, pairs[1].w },
    {}, { pairs[2].x, pairs[2].y } };

  low[3] = low[1] * low[2];
  high[3] = high[1] * high[2];
  repeat<3> ([&] (auto k) { high[5 + k.value] = high[4] * high[1 + k.value]; });
  repeat<radix> ([&] (auto k) {
    if constexpr (k.value % 4 != 0 && k.value > 4)
      v[k.value] = v[k.value] * (high[k.value / 4] * low[k.value % 4]);
    else if constexpr (k.value > 0)
      v[k.value] =
          v[k.value] * (k.value < 4 ? low[k.value % 4] : high[k.value / 4]);
  });
}

} // namespace xc::fft
