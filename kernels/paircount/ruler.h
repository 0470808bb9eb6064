/* Finds the bin of a value, for any edges, with one load from a table.
 *
 * The value's leading bits are its key, which never falls as the value rises.
 * The key's own leading bits pick a cell, whose entry is made so that
 * entry + key holds the bin above its low 16 bits. Those bits are near 0 only
 * where the key is too close to an edge's to decide. Such a pair is in doubt,
 * and goes through a binary search of the edges. */
#pragma once

#include "kernels/paircount/paircount.h"
#include "kernels/paircount/separation.h"

/* Of all rulers together; the oldest GPUs have room for no more. */
#define XC_BINNER_MAX_CELLS 5120
#define XC_RULER_BIN_SHIFT 16
/* Set in entry + key by a cell that can decide nothing. */
#define XC_RULER_UNDECIDED 0x80000000U

/* The key of mu is that of a float32 estimate, which is under 7 steps off. */
#define XC_MU_KEY_MARGIN 16
/* Below this the estimate may have underflowed. */
#define XC_MU_LEAST_ESTIMATE 1e-15F

typedef struct {
  const double *thresholds; /* n_bins + 1 edges, in the formula's terms */
  uint32_t n_bins;
  uint32_t first_key;
  uint32_t last_key;
  uint32_t cell_shift;
  int32_t cell_offset; /* from key >> cell_shift to its entry */
} XcRuler;

/* All that takes a pair to its slot. The pointers are the back end's. */
typedef struct {
  XcPairGeometry geometry;
  unsigned n_rulers;
  XcRuler rulers[XC_PAIR_MAX_BINNINGS];
  const uint32_t *cells;
  uint32_t n_cells;
  uint32_t n_slots;
} XcBinner;

XC_BEGIN_DECLS

/* Sets the keys and the shift of @ruler, whose thresholds are on the host, and
 * appends up to @most_cells entries to the @n_cells that @cells has. */
void xc_ruler_make_table (XcRuler *ruler, bool is_mu, uint32_t most_cells,
    uint32_t *cells, uint32_t *n_cells);

XC_END_DECLS

XC_LOOP_INLINE uint32_t
xc_key_of (double value)
{
  return (uint32_t) (xc_double_bits (value) >> 32);
}

XC_LOOP_INLINE float
xc_inverse_root (float value)
{
#ifdef __CUDA_ARCH__
  float result;

  asm("rsqrt.approx.ftz.f32 %0, %1;" : "=f"(result) : "f"(value));
  return result;
#else
  return 1.0F / sqrtf (value);
#endif
}

/* A bin that is n_bins or more is outside. */
typedef struct {
  uint32_t bin;
  bool is_in_doubt;
} XcReading;

XC_LOOP_INLINE XcReading
xc_ruler_read (
    const XcRuler *ruler, const uint32_t *cells, uint32_t key, int32_t margin)
{
  const uint32_t raised = XC_MAX (key, ruler->first_key);
  const uint32_t clamped = XC_MIN (raised, ruler->last_key);
  const uint32_t sum = clamped +
      cells[(int32_t) (clamped >> ruler->cell_shift) + ruler->cell_offset];
  const uint32_t doubt_bits =
      XC_RULER_UNDECIDED | ((1U << XC_RULER_BIN_SHIFT) - 1);
  const XcReading reading = { (sum >> XC_RULER_BIN_SHIFT) - 1,
    (int32_t) (sum & doubt_bits) <= 2 * margin };

  return reading;
}

/* One for each ruler; but mu has its key second, and that of its scale third.
 */
typedef struct {
  uint32_t first, second, third;
} XcPairKeys;

XC_LOOP_INLINE XcPairKeys
xc_separation_keys (XcPairFormula formula, XcSeparation separation)
{
  XcPairKeys keys = { xc_key_of (separation.first),
    xc_key_of (separation.second), xc_key_of (separation.third) };

  if (xc_formula_has_mu (formula)) {
    const float scale = (float) (separation.first * separation.third);

    keys.second =
        xc_float_bits ((float) separation.second * xc_inverse_root (scale));
    keys.third = xc_float_bits (scale);
  }
  return keys;
}

XC_LOOP_INLINE XcReading
xc_ruler_read_mu (const XcRuler *ruler, const uint32_t *cells, XcPairKeys keys)
{
  const uint32_t least_scale = xc_float_bits (1e-30F);
  XcReading reading =
      xc_ruler_read (ruler, cells, keys.second, XC_MU_KEY_MARGIN);

  reading.is_in_doubt |=
      keys.third - least_scale > xc_float_bits (1e30F) - least_scale;
  return reading;
}

/* Adds a faster binning to @slower, a reading among @n_slower slots. */
XC_LOOP_INLINE XcReading
xc_reading_join (
    XcReading slower, uint32_t n_slower, XcReading faster, uint32_t n_faster)
{
  const bool is_inside = slower.bin < n_slower;
  const XcReading joined = { (is_inside & (faster.bin < n_faster))
        ? slower.bin * n_faster + faster.bin
        : UINT32_MAX,
    (bool) (slower.is_in_doubt | (is_inside & faster.is_in_doubt)) };

  return joined;
}

/* The slot by the tables. @cells may be a nearer copy of the binner's. A point
 * of NaNs is outside, and not in doubt. */
XC_LOOP_INLINE XcReading
xc_binner_read (const XcBinner *binner, const uint32_t *cells,
    XcPairFormula formula, XcPairKeys keys)
{
  const XcRuler *rulers = binner->rulers;
  XcReading reading = xc_ruler_read (&rulers[0], cells, keys.first, 0);

  if (formula == XC_FORMULA_DISTANCE)
    return reading;
  reading = xc_reading_join (reading, rulers[0].n_bins,
      xc_formula_has_mu (formula)
          ? xc_ruler_read_mu (&rulers[1], cells, keys)
          : xc_ruler_read (&rulers[1], cells, keys.second, 0),
      rulers[1].n_bins);
  if (formula != XC_FORMULA_REDSHIFTS)
    return reading;
  return xc_reading_join (reading, rulers[0].n_bins * rulers[1].n_bins,
      xc_ruler_read (&rulers[2], cells, keys.third, 0), rulers[2].n_bins);
}

XC_INLINE uint32_t
xc_ruler_search (const XcRuler *ruler, double value)
{
  uint32_t n_passed = 0, n_left = ruler->n_bins + 1;

  while (n_left > 0) {
    const uint32_t half = n_left / 2;
    const bool passes = ruler->thresholds[n_passed + half] <= value;

    n_passed += passes ? half + 1 : 0;
    n_left = passes ? n_left - half - 1 : half;
  }
  return n_passed - 1;
}

/* The slot by definition, or UINT32_MAX for a pair outside the bins. */
XC_INLINE uint32_t
xc_binner_search (const XcBinner *binner, XcSeparation separation)
{
  uint32_t slot = 0;

  if (xc_formula_has_mu (binner->geometry.formula))
    separation.second = xc_separation_mu (separation);
  for (unsigned i = 0; i < binner->n_rulers; i++) {
    const XcRuler *ruler = &binner->rulers[i];
    const uint32_t bin = xc_ruler_search (ruler,
        xc_along_axis (
            (int) i, separation.first, separation.second, separation.third));

    if (bin >= ruler->n_bins)
      return UINT32_MAX;
    slot = slot * ruler->n_bins + bin;
  }
  return slot;
}
