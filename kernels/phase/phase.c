#include "kernels/phase/phase.h"

#include <math.h>

#include "kernels/runtime/trig.h"

#define LEAST_THREADED_VALUES 65536

static void
copy_row (const XcPhasing *phasing, const float *from, float *to)
{
  const float sign = (float) phasing->sign;

  for (size_t i = 0; i < 2 * phasing->n_channels * phasing->n_products;
       i += 2) {
    to[i] = from[i];
    to[i + 1] = sign * from[i + 1];
  }
}

static void
turn_row (const XcPhasing *phasing, double shift_m, float *values)
{
  const double delay_s = shift_m / XC_SPEED_OF_LIGHT;

  for (size_t channel = 0; channel < phasing->n_channels; channel++) {
    const double turns = delay_s * phasing->frequencies[channel];
    float sine, cosine;

    xc_sincos_turns ((float) (rint (turns) - turns), &sine, &cosine);
    for (size_t i = 0; i < phasing->n_products; i++, values += 2) {
      const float real = values[0];

      values[0] = real * cosine - values[1] * sine;
      values[1] = real * sine + values[1] * cosine;
    }
  }
}

void
xc_phase_visibilities (const XcPhasing *phasing, const float *from, float *to)
{
  const size_t row_values = phasing->n_channels * phasing->n_products;
  const bool is_large = phasing->n_rows * row_values >= LEAST_THREADED_VALUES;

#pragma omp parallel for schedule(static) if (is_large)
  for (size_t row = 0; row < phasing->n_rows; row++) {
    const size_t first = 2 * row * row_values;

    copy_row (phasing, &from[first], &to[first]);
    if (phasing->shifts_m[row] != 0)
      turn_row (phasing, phasing->shifts_m[row], &to[first]);
  }
}
