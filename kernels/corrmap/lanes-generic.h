/* The loops of lanes.h for the type `Real`, in the table named XC_LANES. */
#pragma once

#include "kernels/corrmap/lanes.h"
#include "kernels/corrmap/moments.h"
#include "kernels/runtime/vector.h"

/* No lane depends on another. */
#ifdef __clang__
#define INDEPENDENT _Pragma ("clang loop vectorize(assume_safety)")
#else
#define INDEPENDENT _Pragma ("GCC ivdep")
#endif
#define EACH_LANE INDEPENDENT for (size_t lane = 0; lane < n; lane++)

XC_ALWAYS_INLINE void
gather (int kind, const Real *lanes, size_t pitch, Real *moments)
{
  XC_UNROLL
  for (int k = 0, count = XC_N_MOMENTS (kind); k < count; k++)
    moments[k] = lanes[(size_t) k * pitch];
}

XC_ALWAYS_INLINE void
scatter (int kind, const Real *moments, size_t pitch, Real *lanes)
{
  XC_UNROLL
  for (int k = 0, count = XC_N_MOMENTS (kind); k < count; k++)
    lanes[(size_t) k * pitch] = moments[k];
}

XC_ALWAYS_INLINE void
load (int kind, const XcPass *pass, bool merges, const Real *sums,
    const Real *a, const Real *b, size_t n, size_t pitch, Real *to)
{
  const size_t parts = XC_N_PARTS (kind);
  const XcDropTest a_test = pass->operands[0].drop_test;
  const XcDropTest b_test = pass->operands[1].drop_test;
  const int may_drop = pass->may_drop;

  EACH_LANE
  {
    Real x[] = { a[parts * lane], parts == 2 ? a[2 * lane + 1] : 0 };
    Real y[] = { b[parts * lane], parts == 2 ? b[2 * lane + 1] : 0 };
    Real moments[XC_MAX_MOMENTS], sum[XC_MAX_MOMENTS];
    const bool is_dropped = (kind & XC_MOMENTS_COUNTED) &&
        (may_drop &
            ((int) xc_is_dropped (x[0], x[1], &a_test) |
                (int) xc_is_dropped (y[0], y[1], &b_test)));

    XC_UNROLL
    for (int part = 0; part < 2; part++) {
      x[part] = is_dropped ? 0 : x[part];
      y[part] = is_dropped ? 0 : y[part];
    }
    xc_moments_of (kind, x, y, !is_dropped, moments);
    if (merges) {
      gather (kind, sums + lane, pitch, sum);
      xc_merge (kind, sum, moments);
    }
    scatter (kind, merges ? sum : moments, pitch, to + lane);
  }
}

XC_ALWAYS_INLINE void
merge (int kind, const Real *x, const Real *y, size_t n, size_t pitch, Real *to)
{
  EACH_LANE
  {
    Real first[XC_MAX_MOMENTS];
    Real second[XC_MAX_MOMENTS];

    gather (kind, x + lane, pitch, first);
    gather (kind, y + lane, pitch, second);
    xc_merge (kind, first, second);
    scatter (kind, first, pitch, to + lane);
  }
}

/* Transposes a square of XC_BAND numbers a side. */
XC_ALWAYS_INLINE void
turn_square (const Real *from, size_t from_step, Real *to, size_t to_step)
{
  if (!XC_IS_DOUBLE) {
    xc_transpose_floats (
        (const float *) from, from_step, (float *) to, to_step);
    return;
  }
  for (size_t i = 0; i < XC_BAND; i++)
    for (size_t j = 0; j < XC_BAND; j++)
      to[i * to_step + j] = from[j * from_step + i];
}

/* From [@n][XC_BAND] to [XC_BAND][@n], or back. */
XC_ALWAYS_INLINE void
turn (const Real *from, size_t n, bool deals, Real *to)
{
  for (size_t i = 0; n < XC_BAND && i < XC_BAND * n; i++) {
    const size_t dealt = i % XC_BAND * n + i / XC_BAND;

    to[deals ? dealt : i] = from[deals ? i : dealt];
  }
  /* The last square overlaps the one before. */
  for (size_t i = 0; n >= XC_BAND && i < n; i += XC_BAND) {
    const size_t band = XC_MIN (i, n - XC_BAND);

    if (deals)
      turn_square (from + band * XC_BAND, XC_BAND, to + band, n);
    else
      turn_square (from + band, n, to + band * XC_BAND, XC_BAND);
  }
}

XC_ALWAYS_INLINE void
deal (int kind, const Real *from, size_t n, size_t pitch, Real *to)
{
  for (int k = 0; k < XC_N_MOMENTS (kind); k++, from += pitch, to += pitch)
    turn (from, n, true, to);
}

/* Leaves each result where the sum of products was. */
XC_ALWAYS_INLINE void
normalize (int kind, Real *lanes, size_t n, size_t pitch)
{
  EACH_LANE
  {
    Real moments[XC_MAX_MOMENTS];
    Real result[2];

    gather (kind, lanes + lane, pitch, moments);
    xc_finish (kind, true, moments, result);
    lanes[lane] = result[0];
    if (kind & XC_MOMENTS_COMPLEX)
      lanes[pitch + lane] = result[1];
  }
}

/* For plain outputs without a stride. The energies' room is free by now. */
XC_ALWAYS_INLINE void
store_densely (int kind, const XcPass *pass, Real *lanes, size_t n_bands,
    size_t pitch, size_t first, size_t count, Real *to)
{
  const size_t parts = XC_N_PARTS (kind);
  const Real min_valid = (Real) pass->min_valid, fill = (Real) pass->fill;
  Real *outputs = lanes + parts * pitch;
  size_t n = XC_BAND * n_bands;

  EACH_LANE
  {
    Real moments[XC_MAX_MOMENTS];

    gather (kind, lanes + lane, pitch, moments);

    const bool is_filled = xc_is_too_empty (kind, min_valid, moments);
    for (size_t part = 0; part < parts; part++)
      lanes[part * pitch + lane] =
          xc_plain_output (moments, (int) part, is_filled, fill);
  }
  for (size_t part = 0; part < parts; part++)
    turn (lanes + part * pitch, n_bands, false, outputs + part * pitch);
  n = count;
  EACH_LANE
  {
    for (size_t part = 0; part < parts; part++)
      to[parts * lane + part] = outputs[part * pitch + first + lane];
  }
}

XC_ALWAYS_INLINE void
store (int kind, const XcPass *shared_pass, Real *lanes, size_t n_bands,
    size_t pitch, size_t first, size_t n, size_t index)
{
  /* A copy that the stores cannot alias. */
  const XcPass pass = *shared_pass;
  const bool is_plain = xc_stores_plainly (&pass);
  const size_t parts = XC_N_PARTS (kind);

  if (pass.normalizes)
    normalize (kind, lanes, XC_BAND * n_bands, pitch);
  if (is_plain && pass.stride[XC_COLUMNS] == 1) {
    store_densely (kind, &pass, lanes, n_bands, pitch, first, n,
        (Real *) pass.values + parts * index);
    return;
  }
  for (size_t k = 0; k < n; k++) {
    const size_t lane = first + k * (size_t) pass.stride[XC_COLUMNS];
    Real moments[XC_MAX_MOMENTS];
    Real result[2];

    gather (kind, lanes + lane % XC_BAND * n_bands + lane / XC_BAND, pitch,
        moments);
    xc_finish (kind, false, moments, result);

    const bool is_filled =
        xc_is_too_empty (kind, (Real) pass.min_valid, moments);
    if (!is_plain)
      xc_store_output (kind, &pass, index + k, result, is_filled);
    for (size_t part = 0; is_plain && part < parts; part++)
      ((Real *) pass.values)[parts * (index + k) + part] =
          xc_plain_output (result, (int) part, is_filled, (Real) pass.fill);
  }
}

/* NOLINTBEGIN(bugprone-macro-parentheses): the target is an attribute. */
#define DEFINE_LOOPS(kind, level, target) \
  target static void load_##kind##level (const XcPass *pass, const void *x, \
      const void *a, const void *b, size_t n, size_t pitch, void *to) \
  { \
    if (x != NULL) \
      load (kind, pass, true, x, a, b, n, pitch, to); \
    else \
      load (kind, pass, false, x, a, b, n, pitch, to); \
  } \
  target static void merge_##kind##level ( \
      const void *x, const void *y, size_t n, size_t pitch, void *to) \
  { \
    merge (kind, x, y, n, pitch, to); \
  } \
  target static void deal_##kind##level ( \
      const void *from, size_t n_bands, size_t pitch, void *to) \
  { \
    deal (kind, from, n_bands, pitch, to); \
  } \
  target static void store_##kind##level (const XcPass *pass, void *moments, \
      size_t n_bands, size_t pitch, size_t first, size_t n, size_t index) \
  { \
    store (kind, pass, moments, n_bands, pitch, first, n, index); \
  }

/* NOLINTEND(bugprone-macro-parentheses) */

#define DEFINE_KIND(kind) \
  DEFINE_LOOPS (kind, _baseline, ) \
  DEFINE_LOOPS (kind, _avx2, XC_TARGET_AVX2) \
  DEFINE_LOOPS (kind, _avx512, XC_TARGET_AVX512)

#define LOOPS(kind, level) \
  { \
    load_##kind##level, merge_##kind##level, deal_##kind##level, \
        store_##kind##level \
  }
#define TABLE_ROW(kind) \
  [kind] = { LOOPS (kind, _baseline), LOOPS (kind, _avx2), \
    LOOPS (kind, _avx512) },

XC_MOMENT_KINDS (DEFINE_KIND)

const XcLanes XC_LANES[XC_N_MOMENT_KINDS][XC_N_CPU_LEVELS] = { XC_MOMENT_KINDS (
    TABLE_ROW) };
