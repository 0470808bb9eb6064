/* The line is a matrix with a row for each of the prime's inputs, and vectors
 * run along its columns. Opposite rows share their cosines and sines. */
#include "kernels/fft/prime-cpu.h"

#include <math.h>
#include <string.h>

#include "kernels/runtime/vector.h"

#define VECTORS 4
#define BLOCK_COLUMNS (VECTORS * XC_VECTOR_FLOATS / 2)

/* Some columns of a row. */
typedef struct {
  XcFloats vectors[VECTORS];
} Block;

struct XcFftPrime {
  void (*run) (const XcFftPrime *plan, const float *from, float *to);
  size_t prime, n_columns, n_parts;
  Block *twiddles;   /* [block][output] */
  float (*roots)[2]; /* [output][input], for the first half of each */
};

#define SWAPPED(v) __builtin_shufflevector (v, v, 1, 0, 3, 2, 5, 4, 7, 6)

XC_ALWAYS_INLINE void
load (const float *from, size_t count, Block *to)
{
  if (count == BLOCK_COLUMNS) {
    for (size_t i = 0; i < VECTORS; i++)
      to->vectors[i] = ((const XcFloats *) from)[i];
    return;
  }
  for (size_t i = 0; i < VECTORS; i++)
    to->vectors[i] = (XcFloats){ 0 };
  memcpy (to, from, 2 * count * sizeof (float));
}

/* Column i goes to the float @places[i] of @to. */
XC_ALWAYS_INLINE void
store (const Block *values, const Block *twiddles, const size_t *places,
    size_t count, float *to)
{
  const XcFloats signs = { -1, 1, -1, 1, -1, 1, -1, 1 };
  Block turned;

  for (size_t i = 0; i < VECTORS; i++) {
    const XcFloats value = values->vectors[i], t = twiddles->vectors[i];

    turned.vectors[i] =
        value * __builtin_shufflevector (t, t, 0, 0, 2, 2, 4, 4, 6, 6) +
        SWAPPED (value) * signs *
            __builtin_shufflevector (t, t, 1, 1, 3, 3, 5, 5, 7, 7);
  }
  for (size_t i = 0; i < count; i++)
    memcpy (to + places[i], (float *) &turned + 2 * i, 2 * sizeof (float));
}

/* Row i of @folded has the sum of two opposite inputs, and their difference. */
XC_ALWAYS_INLINE void
find_outputs (const XcFftPrime *plan, const Block *start, Block (*folded)[2],
    size_t output, Block *pair)
{
  const XcFloats signs = { -1, 1, -1, 1, -1, 1, -1, 1 };
  const size_t half = plan->prime / 2;
  float (*roots)[2] = plan->roots + output * half;
  XcFloats even[VECTORS], odd[VECTORS];

  for (size_t i = 0; i < VECTORS; i++) {
    even[i] = start->vectors[i];
    odd[i] = (XcFloats){ 0 };
  }
  for (size_t row = 0; row < half; row++)
    for (size_t i = 0; i < VECTORS; i++) {
      even[i] += roots[row][0] * folded[row][0].vectors[i];
      odd[i] += roots[row][1] * folded[row][1].vectors[i];
    }
  for (size_t i = 0; i < VECTORS; i++) {
    pair[0].vectors[i] = even[i] + SWAPPED (odd[i]) * signs;
    pair[1].vectors[i] = even[i] - SWAPPED (odd[i]) * signs;
  }
}

XC_ALWAYS_INLINE void
run_block (const XcFftPrime *plan, size_t first, const float *from, float *to)
{
  const size_t prime = plan->prime, n_parts = plan->n_parts;
  const size_t count = XC_MIN (BLOCK_COLUMNS, plan->n_columns - first);
  const Block *twiddles = plan->twiddles + first / BLOCK_COLUMNS * prime;
  Block folded[XC_FFT_LARGEST_PRIME / 2][2] __attribute__ ((aligned (64)));
  Block start, pair[2];
  size_t places[BLOCK_COLUMNS];

  for (size_t i = 0; i < count; i++)
    places[i] =
        2 * ((first + i) / n_parts * prime * n_parts + (first + i) % n_parts);
  load (from + 2 * first, count, &start);
  for (size_t row = 1; 2 * row < prime; row++) {
    load (from + 2 * (row * plan->n_columns + first), count, &pair[0]);
    load (
        from + 2 * ((prime - row) * plan->n_columns + first), count, &pair[1]);
    for (size_t i = 0; i < VECTORS; i++) {
      folded[row - 1][0].vectors[i] = pair[0].vectors[i] + pair[1].vectors[i];
      folded[row - 1][1].vectors[i] = pair[0].vectors[i] - pair[1].vectors[i];
    }
  }

  for (size_t output = 0; 2 * output < prime; output++) {
    const size_t opposite = prime - output;

    find_outputs (plan, &start, folded, output, pair);
    store (
        &pair[0], &twiddles[output], places, count, to + 2 * output * n_parts);
    if (output > 0)
      store (&pair[1], &twiddles[opposite], places, count,
          to + 2 * opposite * n_parts);
  }
}

#define DEFINE_RUN(name, target) \
  static target void name ( \
      const XcFftPrime *plan, const float *from, float *to) \
  { \
    for (size_t first = 0; first < plan->n_columns; first += BLOCK_COLUMNS) \
      run_block (plan, first, from, to); \
  }

DEFINE_RUN (run_baseline, )
DEFINE_RUN (run_avx2, XC_TARGET_AVX2)

static void
find_root (size_t power, size_t order, bool is_inverse, float *root)
{
  const double angle = 2 * M_PI * (double) (power % order) / (double) order;

  root[0] = (float) cos (angle);
  root[1] = (float) (is_inverse ? sin (angle) : -sin (angle));
}

XcFftPrime *
xc_fft_prime_plan (XcContext *context, size_t length, size_t n_parts,
    size_t prime, bool is_inverse)
{
  const size_t half = prime / 2;
  const size_t n_blocks = XC_DIV_UP (length / prime, BLOCK_COLUMNS);
  /* The first block holds the plan itself. */
  Block *blocks = xc_host_alloc ((1 + n_blocks * prime) * sizeof (Block) +
          (half + 1) * half * 2 * sizeof (float),
      &context->error);
  XcFftPrime *plan = (XcFftPrime *) blocks;

  if (plan == NULL)
    return NULL;
  *plan = (XcFftPrime){
    .run = xc_cpu_level () == XC_CPU_BASELINE ? run_baseline : run_avx2,
    .prime = prime,
    .n_columns = length / prime,
    .n_parts = n_parts,
    .twiddles = blocks + 1,
    .roots = (float (*)[2]) (blocks + 1 + n_blocks * prime),
  };

  for (size_t output = 0; output <= half; output++)
    for (size_t input = 1; input <= half; input++)
      find_root (output * input, prime, is_inverse,
          plan->roots[output * half + input - 1]);
  for (size_t column = 0; column < n_blocks * BLOCK_COLUMNS; column++)
    for (size_t output = 0; output < prime; output++)
      find_root (column / n_parts * output, length / n_parts, is_inverse,
          (float *) &plan->twiddles[column / BLOCK_COLUMNS * prime + output] +
              2 * (column % BLOCK_COLUMNS));
  return plan;
}

void
xc_fft_prime_run (const XcFftPrime *plan, const float *from, float *to)
{
  plan->run (plan, from, to);
}
