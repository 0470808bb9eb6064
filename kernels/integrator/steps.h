/* The integrator's steps, for both back ends. */
#pragma once

#include "kernels/astrometry/astrometry.h"
#include "kernels/integrator/integrator.h"
#include "kernels/runtime/each.h"
#include "kernels/runtime/trig.h"

#define XC_NO_ROW UINT32_MAX

/* How the current dump reaches one baseline's sums. */
typedef struct {
  double turns_per_hz;
  uint32_t from_row; /* or XC_NO_ROW */
  uint32_t to_row;
  bool is_swapped;
  bool is_first; /* so the sums need neither clearing nor reading */
} XcRoute;

/* Of one row; or sums of durations, and of the rest times its duration. */
typedef struct {
  double duration, time, uvw[3];
} XcRowPlace;

typedef struct {
  XcIntegratorSetup setup; /* with the back end's pointers */

  /* For each baseline. */
  uint32_t *claims; /* 1 + its row in the dump, or 0 */
  XcRoute *routes;
  XcRowPlace *latest; /* in this cadence */
  uint8_t *has_value; /* in the current dump */

  XcRowPlace *places; /* [row] */
  /* Weighted sums, [row][channel][product]. */
  float *real, *imag, *weight;
  uint32_t *strays;

  XcDump dump;
  XcVisibilities from;
  XcVisibilityPlanes to;
  size_t first_channel;
  double start;
} XcIntegration;

/* Gives n_baselines if there is none. */
XC_INLINE size_t
xc_integrator_find (const XcIntegratorSetup *setup, uint64_t key, size_t guess)
{
  size_t low = 0, high = setup->n_baselines;

  for (size_t at = XC_MIN (guess, high - 1); low < high;
       at = (low + high) / 2) {
    const uint64_t found = xc_baseline_key (setup->baselines[at].antennas);

    if (found == key)
      return at;
    if (found < key)
      low = at + 1;
    else
      high = at;
  }
  return setup->n_baselines;
}

/* Raises @value to at least @least, atomically, and returns what it was. */
XC_INLINE uint32_t
xc_integrator_raise (uint32_t *value, uint32_t least)
{
#ifdef __CUDA_ARCH__
  return atomicMax (value, least);
#else
  uint32_t old = 0;

  while (old < least &&
      !__atomic_compare_exchange_n (
          value, &old, least, false, __ATOMIC_RELAXED, __ATOMIC_RELAXED))
    ;
  return old;
#endif
}

XC_INLINE void
xc_integrator_claim_item (const XcIntegration *work, size_t row)
{
  /* Padding. */
  if (work->from.duration[row] == 0)
    return;

  const size_t baseline = xc_integrator_find (
      &work->setup, xc_baseline_key (&work->from.antennas[2 * row]), row);

  if (baseline == work->setup.n_baselines)
    xc_integrator_raise (&work->strays[XC_STRAY_UNKNOWN], 1);
  else if (!(fabs (work->from.time[row] - work->dump.time) <=
               work->dump.duration / 2))
    xc_integrator_raise (&work->strays[XC_STRAY_MISTIMED], 1);
  else if (xc_integrator_raise (&work->claims[baseline], (uint32_t) row + 1))
    xc_integrator_raise (&work->strays[XC_STRAY_REPEATED], 1);
}
XC_DEFINE_EACH (xc_integrator_claim, XcIntegration)

XC_INLINE void
xc_integrator_route_item (const XcIntegration *work, size_t index)
{
  const XcAveragedBaseline baseline = work->setup.baselines[index];
  const double *positions = work->setup.positions;
  const XcDump *dump = &work->dump;
  const size_t row = work->claims[index] - 1U;

  work->claims[index] = 0;
  work->has_value[index] = 0;
  work->routes[index].from_row = XC_NO_ROW;
  if (row == XC_NO_ROW)
    return;

  const bool is_swapped = work->from.antennas[2 * row] != baseline.antennas[0];
  XcRowPlace place = { work->from.duration[row], work->from.time[row], { 0 } };
  double vector[3];
  for (size_t i = 0; i < 3; i++)
    vector[i] = positions == NULL
        ? work->from.uvw[3 * row + i] * (is_swapped ? -1 : 1)
        : positions[3 * (size_t) baseline.antennas[1] + i] -
            positions[3 * (size_t) baseline.antennas[0] + i];
  for (size_t i = 0; i < 3; i++)
    place.uvw[i] = xc_dot3 (dump->turn[i], vector);
  /* A NaN anywhere in the vector reaches w. */
  if (!(place.duration > 0 && isfinite (place.duration + place.uvw[2])))
    return;

  const uint32_t to_row =
      baseline.first_row + (uint32_t) (dump->fraction * baseline.n_rows);
  const XcRoute route = { (xc_dot3 (dump->old_w, vector) - place.uvw[2]) *
        work->from.sign / XC_SPEED_OF_LIGHT,
    (uint32_t) row, to_row, is_swapped, work->places[to_row].duration == 0 };
  work->routes[index] = route;
  work->latest[index] = place;
}
XC_DEFINE_EACH (xc_integrator_route, XcIntegration)

/* Where value @within of a slab's row is summed. */
XC_INLINE size_t
xc_integrator_sum_index (const XcIntegration *work, size_t row, size_t within)
{
  return (row * work->setup.n_channels + work->first_channel) *
      work->setup.n_products +
      within;
}

/* An item is one value, so that neighbours touch neighbouring memory. */
XC_INLINE void
xc_integrator_add_values_item (const XcIntegration *work, size_t item)
{
  const uint32_t n_products = (uint32_t) work->from.n_products;
  const size_t row_length = work->from.n_channels * n_products;
  const size_t baseline = item / row_length;
  const uint32_t within = (uint32_t) (item % row_length);
  const uint32_t channel = within / n_products;
  const XcRoute route = work->routes[baseline];

  if (route.from_row == XC_NO_ROW)
    return;

  const size_t at = xc_integrator_sum_index (work, route.to_row, within);
  const int product = route.is_swapped
      ? work->setup.mirrors[within % n_products]
      : (int) (within % n_products);
  XcWeighted sum = { 0, 0, 0 }, value = { 0, 0, 0 };
  float sine = 0, cosine = 1;

  if (!route.is_first) {
    sum.real = work->real[at];
    sum.imag = work->imag[at];
    sum.weight = work->weight[at];
  }
  if (work->from.data != NULL && product >= 0)
    value = xc_visibility_at (
        &work->from, route.from_row, channel, (size_t) product);
  if (work->dump.is_rephased)
    xc_sincos_many_turns (
        route.turns_per_hz * work->from.frequencies[channel], &sine, &cosine);

  const float imag = route.is_swapped ? -value.imag : value.imag;
  work->real[at] =
      sum.real + value.weight * (value.real * cosine - imag * sine);
  work->imag[at] =
      sum.imag + value.weight * (value.real * sine + imag * cosine);
  work->weight[at] = sum.weight + value.weight;
  if (value.weight > 0)
    work->has_value[baseline] = 1;
}
XC_DEFINE_EACH (xc_integrator_add_values, XcIntegration)

XC_INLINE void
xc_integrator_add_places_item (const XcIntegration *work, size_t baseline)
{
  if (!work->has_value[baseline])
    return;

  const XcRowPlace place = work->latest[baseline];
  XcRowPlace *sum = &work->places[work->routes[baseline].to_row];
  sum->duration += place.duration;
  sum->time += place.duration * place.time;
  for (size_t i = 0; i < 3; i++)
    sum->uvw[i] += place.duration * place.uvw[i];
}
XC_DEFINE_EACH (xc_integrator_add_places, XcIntegration)

XC_INLINE void
xc_integrator_read_places_item (const XcIntegration *work, size_t index)
{
  const XcAveragedBaseline baseline = work->setup.baselines[index];
  /* A baseline that the whole cadence lacks has no uvw, and becomes padding. */
  const bool is_present = work->latest[index].duration > 0;
  const double length = work->setup.cadence_s / baseline.n_rows;

  for (size_t part = 0; part < baseline.n_rows; part++) {
    const size_t row = baseline.first_row + part;
    const XcRowPlace sum = work->places[row];
    const bool is_empty = sum.duration == 0;

    work->to.antennas[2 * row] = is_present ? baseline.antennas[0] : 0;
    work->to.antennas[2 * row + 1] = is_present ? baseline.antennas[1] : 0;
    work->to.duration[row] = is_empty && is_present ? length : sum.duration;
    work->to.time[row] = is_empty ? work->start + ((double) part + 0.5) * length
                                  : sum.time / sum.duration;
    for (size_t i = 0; i < 3; i++)
      work->to.uvw[3 * row + i] =
          is_empty ? work->latest[index].uvw[i] : sum.uvw[i] / sum.duration;
  }
}
XC_DEFINE_EACH (xc_integrator_read_places, XcIntegration)

XC_INLINE void
xc_integrator_read_values_item (const XcIntegration *work, size_t item)
{
  const size_t row_length = work->to.n_channels * work->to.n_products;
  const size_t row = item / row_length;
  const size_t at = xc_integrator_sum_index (work, row, item % row_length);
  const float duration = (float) work->places[row].duration;
  const float weight = duration > 0 ? work->weight[at] : 0;
  const float real = weight > 0 ? work->real[at] / weight : NAN;
  const float imag = weight > 0 ? work->imag[at] / weight : NAN;
  const bool is_good = isfinite (real) && isfinite (imag) && isfinite (weight);

  work->to.data[2 * item] = is_good ? real : 0;
  work->to.data[2 * item + 1] = is_good ? imag : 0;
  work->to.weights[item] =
      is_good ? weight / (work->setup.has_absolute_weights ? 1 : duration) : 0;
  work->to.flags[item] = !is_good;
}
XC_DEFINE_EACH (xc_integrator_read_values, XcIntegration)
