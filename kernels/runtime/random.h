/* Random numbers that depend only on a seed, a stream and a counter, so that
 * any thread of either back end makes the same ones. */
#pragma once

#include <math.h>

#include "kernels/runtime/trig.h"

/* One round of Philox4x32, which also advances @key. */
XC_LOOP_INLINE void
xc_philox_round (uint32_t words[4], uint32_t key[2])
{
  const uint64_t first = (uint64_t) 0xd2511f53U * words[0];
  const uint64_t second = (uint64_t) 0xcd9e8d57U * words[2];

  words[0] = (uint32_t) (second >> 32) ^ words[1] ^ key[0];
  words[1] = (uint32_t) second;
  words[2] = (uint32_t) (first >> 32) ^ words[3] ^ key[1];
  words[3] = (uint32_t) first;
  key[0] += 0x9e3779b9U;
  key[1] += 0xbb67ae85U;
}

/* Philox4x32-10 (Salmon, Moraes, Dror and Shaw, 2011). Its key is @seed and its
 * counter is @counter followed by @stream, each with the low word first. */
XC_LOOP_INLINE void
xc_random_words (
    uint64_t seed, uint64_t stream, uint64_t counter, uint32_t words[4])
{
  uint32_t key[2] = { (uint32_t) seed, (uint32_t) (seed >> 32) };

  words[0] = (uint32_t) counter;
  words[1] = (uint32_t) (counter >> 32);
  words[2] = (uint32_t) stream;
  words[3] = (uint32_t) (stream >> 32);
#ifndef __CUDACC__
#pragma GCC unroll 10
#endif
  for (int round = 0; round < 10; round++)
    xc_philox_round (words, key);
}

/* The natural logarithm of a positive, normal number. */
XC_LOOP_INLINE float
xc_log_float (float value)
{
  /* value = mantissa 2^exponent, with the mantissa from sqrt(1/2) to sqrt(2).
   */
  const uint32_t root_half = 0x3f3504f3U;
  const uint32_t bits = xc_float_bits (value) + (0x3f800000U - root_half);
  const int32_t exponent = (int32_t) (bits >> 23) - 127;
  const float mantissa = xc_float_from_bits ((bits & 0x7fffffU) + root_half);
  /* log (mantissa) = 2 atanh (x) */
  const float x = (mantissa - 1.0F) / (mantissa + 1.0F);
  const float xx = x * x;
  const float tail = 2.0F / 5 + xx * (2.0F / 7 + xx * (2.0F / 9));

  return (float) exponent * 0.693147181F +
      x * (2.0F + xx * (2.0F / 3 + xx * tail));
}

/* Box and Muller's transform. The tails reach 6.6 standard deviations. */
XC_LOOP_INLINE void
xc_normal_pair (uint32_t radius_word, uint32_t angle_word, float normals[2])
{
  const float uniform =
      ((float) (int32_t) (radius_word >> 1) + 0.5F) * 0x1p-31F;
  const float radius = sqrtf (-2.0F * xc_log_float (uniform));
  float sine, cosine;

  xc_sincos_turns (
      (float) (int32_t) (angle_word >> 8) * 0x1p-24F, &sine, &cosine);
  normals[0] = radius * cosine;
  normals[1] = radius * sine;
}

/* Four independent normal numbers of mean 0 and variance 1. */
XC_LOOP_INLINE void
xc_random_normals (
    uint64_t seed, uint64_t stream, uint64_t counter, float normals[4])
{
  uint32_t words[4];

  xc_random_words (seed, stream, counter, words);
  xc_normal_pair (words[0], words[1], normals);
  xc_normal_pair (words[2], words[3], normals + 2);
}
