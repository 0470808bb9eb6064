/* A patch holds the sums of a bin's entries: its tile, and the cells beyond
 * that their windows reach, as complex [side][plane][u][v]. A stack has a side
 * for the samples themselves and one for mirror images; else they share one. */
#pragma once

#include "kernels/gridder/entries-cpu.h"
#include "kernels/runtime/vector.h"

#define XC_VECTOR_CELLS (XC_VECTOR_FLOATS / 2)
#define XC_TAP_VECTORS (XC_WINDOW_MAX_SUPPORT / XC_VECTOR_FLOATS)
#define XC_PREFETCHED_ENTRIES 8
#define XC_INTERLEAVED_TAPS 4
#define XC_BATCH_SAMPLES ((size_t) XC_INTERLEAVED_TAPS * XC_VECTOR_FLOATS)

typedef struct {
  XcSpreading spreading;
  size_t end_entry; /* of those that are being spread */
  /* The window's polynomials, with its cells along the vectors. */
  float terms[XC_TAP_VECTORS][XC_WINDOW_TERMS][XC_VECTOR_FLOATS];
  size_t n_vectors; /* that a window spans along v */
  size_t n_rows;
  size_t row_floats, plane_floats, side_floats, n_floats;
} XcPatching;

/* Samples that take each step together, so that their chains of operations
 * overlap. Mirror images are mirrored by now. */
typedef struct {
  size_t count;
  const XcPackedSample *samples[XC_BATCH_SAMPLES];
  uint32_t offsets[XC_BATCH_SAMPLES]; /* in the patch */
  float signs[XC_BATCH_SAMPLES];
  float places[3][XC_BATCH_SAMPLES];
} XcBatch;

/* A batch's windows along one axis. */
typedef float XcTaps[XC_TAP_VECTORS][XC_BATCH_SAMPLES][XC_VECTOR_FLOATS];

/* An order from which taps become complex within each half of a vector. */
XC_ALWAYS_INLINE size_t
xc_tap_lane (size_t cell)
{
  return (cell & 1) | (cell & 2) << 1 | (cell & 4) >> 1;
}

XC_ALWAYS_INLINE size_t
xc_patch_row_floats (size_t n_vectors)
{
  return 2 * XC_GRID_TILE + n_vectors * XC_VECTOR_FLOATS;
}

static inline XcPatching
xc_patching_of (const XcSpreading *spreading)
{
  const XcGridGeometry *grid = &spreading->grid;
  const size_t support = (size_t) grid->window.support;
  XcPatching work = { .spreading = *spreading,
    .n_vectors = XC_DIV_UP (support, XC_VECTOR_CELLS),
    .n_rows = XC_GRID_TILE + support - 1 };

  for (size_t cell = 0; cell < support; cell++)
    for (size_t i = 0; i < XC_WINDOW_TERMS; i++)
      work.terms[cell / XC_VECTOR_FLOATS][i][xc_tap_lane (cell)] =
          spreading->taps.terms[cell][i];
  work.row_floats = xc_patch_row_floats (work.n_vectors);
  work.plane_floats = work.n_rows * work.row_floats;
  work.side_floats = (size_t) grid->n_planes * work.plane_floats;
  work.n_floats = (grid->n_w > 0 ? 2 : 1) * work.side_floats;
  return work;
}

/* Evaluates a polynomial at several places. They take each step together, with
 * the even and the odd powers apart, so that no step waits for the last. */
XC_ALWAYS_INLINE void
xc_patch_evaluate (const float *terms, size_t term_step, const float *places,
    size_t place_step, float *restrict taps)
{
  float squares[XC_INTERLEAVED_TAPS];
  float even[XC_INTERLEAVED_TAPS], odd[XC_INTERLEAVED_TAPS];

#pragma GCC unroll 4
  for (size_t k = 0; k < XC_INTERLEAVED_TAPS; k++) {
    squares[k] = places[k * place_step] * places[k * place_step];
    even[k] = terms[(XC_WINDOW_TERMS - 2) * term_step];
    odd[k] = terms[(XC_WINDOW_TERMS - 1) * term_step];
  }
#pragma GCC unroll 8
  for (size_t power = XC_WINDOW_TERMS - 2; power > 0; power -= 2)
#pragma GCC unroll 4
    for (size_t k = 0; k < XC_INTERLEAVED_TAPS; k++) {
      even[k] = fmaf (even[k], squares[k], terms[(power - 2) * term_step]);
      odd[k] = fmaf (odd[k], squares[k], terms[(power - 1) * term_step]);
    }
#pragma GCC unroll 4
  for (size_t k = 0; k < XC_INTERLEAVED_TAPS; k++)
    taps[k * XC_VECTOR_FLOATS] = fmaf (odd[k], places[k * place_step], even[k]);
}

XC_ALWAYS_INLINE void
xc_patch_find_taps (const XcPatching *work, size_t vector, const float *places,
    size_t count, float (*restrict taps)[XC_VECTOR_FLOATS])
{
  for (size_t k = 0; k < count; k += XC_INTERLEAVED_TAPS)
#pragma GCC unroll 1
    for (size_t i = 0; i < XC_VECTOR_FLOATS; i++)
      xc_patch_evaluate (&work->terms[vector][0][i], XC_VECTOR_FLOATS,
          places + k, 1, (float *) taps + k * XC_VECTOR_FLOATS + i);
}

/* Adds a value times the taps of sample @k, from its first cell on. */
XC_ALWAYS_INLINE void
xc_patch_add_value (size_t n_vectors, size_t support, float real, float imag,
    XcTaps *taps, size_t k, float *cells)
{
  XcFloats line[2 * XC_TAP_VECTORS];

  for (size_t i = 0; 2 * i < n_vectors; i++) {
    const XcFloats along_v = *(const XcFloats *) taps[1][i][k];
    const XcFloats a = along_v * real, b = along_v * imag;

    line[2 * i] = __builtin_shufflevector (a, b, 0, 8, 1, 9, 4, 12, 5, 13);
    line[2 * i + 1] =
        __builtin_shufflevector (a, b, 2, 10, 3, 11, 6, 14, 7, 15);
  }
#pragma GCC unroll 24
  for (size_t row = 0; row < n_vectors * XC_VECTOR_CELLS; row++) {
    const float tap = taps[0][row / XC_VECTOR_FLOATS][k][xc_tap_lane (row)];

    if (row > (n_vectors - 1) * XC_VECTOR_CELLS && row >= support)
      break;
    for (size_t i = 0; i < n_vectors; i++)
      ((XcFloats *) cells)[i] += tap * line[i];
    cells += xc_patch_row_floats (n_vectors);
  }
}

XC_ALWAYS_INLINE void
xc_patch_add_batch (const XcPatching *work, size_t n_vectors, int32_t w,
    const XcBatch *batch, float *patch)
{
  const XcGridGeometry grid = work->spreading.grid;
  const size_t count = batch->count, plane_floats = work->plane_floats;
  /* The samples of a bin start in the same plane of w. */
  const float *w_terms =
      work->spreading.taps.terms[w - batch->samples[0]->first_cells[2]];
  XcTaps taps[2];
  float scales[XC_BATCH_SAMPLES];

  if (grid.n_w > 0)
#pragma GCC unroll 1
    for (size_t i = 0; i < XC_VECTOR_FLOATS; i++)
      xc_patch_evaluate (
          w_terms, 1, batch->places[2] + i, XC_VECTOR_FLOATS, scales + i);
  else
    for (size_t k = 0; k < XC_BATCH_SAMPLES; k++)
      scales[k] = 1;
  for (int axis = 0; axis < 2; axis++)
    for (size_t i = 0; 2 * i < n_vectors; i++)
      xc_patch_find_taps (work, i, batch->places[axis], count, taps[axis][i]);

  for (int32_t plane = 0; plane < grid.n_planes; plane++, patch += plane_floats)
    for (size_t k = 0; k < count; k++) {
      const float *value = batch->samples[k]->values[plane];

      xc_patch_add_value (n_vectors, (size_t) grid.window.support,
          value[0] * scales[k], value[1] * scales[k] * batch->signs[k], taps, k,
          patch + batch->offsets[k]);
    }
}

XC_ALWAYS_INLINE void
xc_patch_prefetch (const XcPatching *work, size_t entry)
{
  const size_t sample_bytes = xc_packed_bytes (&work->spreading.grid);
  const char *first = (const char *) work->spreading.samples +
      work->spreading.entries[entry] / 2 * sample_bytes;
  const size_t n_bytes =
      (work->spreading.keys[entry] >> XC_RUN_SHIFT) * sample_bytes;

  for (size_t at = 0; at < n_bytes; at += XC_CACHE_LINE)
    __builtin_prefetch (first + at);
  __builtin_prefetch (first + n_bytes - 1);
}

XC_ALWAYS_INLINE void
xc_patch_add_entries_by (const XcPatching *work, size_t n_vectors, int32_t w,
    size_t first, size_t end, float *patch)
{
  const XcSpreading *spreading = &work->spreading;
  const size_t sample_bytes = xc_packed_bytes (&spreading->grid);
  const uint32_t row_floats = (uint32_t) xc_patch_row_floats (n_vectors);
  XcBatch batch;
  size_t count = 0;

  /* Those past a batch's count are evaluated too. */
  memset (batch.places, 0, sizeof batch.places);
  for (size_t i = first; i < end; i++) {
    const char *next = (const char *) spreading->samples +
        spreading->entries[i] / 2 * sample_bytes;
    const uint32_t is_mirror = spreading->entries[i] % 2;
    const uint32_t side =
        is_mirror * (uint32_t) (work->n_floats - work->side_floats);
    /* 1 - support - cell is this plus the cell's complement. */
    const uint32_t shift =
        is_mirror * (uint32_t) (2 - spreading->grid.window.support);
    const float sign = (float) (1 - 2 * (int32_t) is_mirror);

    xc_patch_prefetch (
        work, XC_MIN (i + XC_PREFETCHED_ENTRIES, work->end_entry - 1));
    for (size_t left = spreading->keys[i] >> XC_RUN_SHIFT; left > 0; left--) {
      const XcPackedSample *sample = (const XcPackedSample *) next;
      const uint32_t u =
          ((uint32_t) sample->first_cells[0] ^ -is_mirror) + shift;
      const uint32_t v =
          ((uint32_t) sample->first_cells[1] ^ -is_mirror) + shift;

      batch.samples[count] = sample;
      batch.offsets[count] =
          side + u % XC_GRID_TILE * row_floats + v % XC_GRID_TILE * 2;
      batch.signs[count] = sign;
      batch.places[0][count] = sign * sample->places[0];
      batch.places[1][count] = sign * sample->places[1];
      batch.places[2][count] = sample->places[2];
      next += sample_bytes;
      if (++count == XC_BATCH_SAMPLES || (left == 1 && i + 1 == end)) {
        batch.count = count;
        xc_patch_add_batch (work, n_vectors, w, &batch, patch);
        count = 0;
      }
    }
  }
}

/* Adds the entries from @first to @end, as the plane @w of a stack sees them.
 */
XC_ALWAYS_INLINE void
xc_patch_add_entries (
    const XcPatching *work, int32_t w, size_t first, size_t end, float *patch)
{
  switch (work->n_vectors) {
    case 1:
      xc_patch_add_entries_by (work, 1, w, first, end, patch);
      break;
    case 2:
      xc_patch_add_entries_by (work, 2, w, first, end, patch);
      break;
    case 3:
      xc_patch_add_entries_by (work, 3, w, first, end, patch);
      break;
    case 4:
      xc_patch_add_entries_by (work, 4, w, first, end, patch);
      break;
    case 5:
      xc_patch_add_entries_by (work, 5, w, first, end, patch);
      break;
    default:
      xc_patch_add_entries_by (work, 6, w, first, end, patch);
  }
}

/* Turns a stack's sides into its two layers. The second is for -i times the
 * values, and so for i times their mirror images. */
XC_ALWAYS_INLINE void
xc_patch_make_layers (const XcPatching *work, float *patch)
{
  float *restrict own = patch, *restrict mirror = patch + work->side_floats;

  for (size_t i = 0, count = work->side_floats; i < count; i += 2) {
    const float real = own[i + 1] - mirror[i + 1], imag = mirror[i] - own[i];

    own[i] += mirror[i];
    own[i + 1] += mirror[i + 1];
    mirror[i] = real;
    mirror[i + 1] = imag;
  }
}

/* Adds one plane of a patch, whose first cell is (@u, @v), to the grid @to. */
XC_ALWAYS_INLINE void
xc_patch_add_to_grid (const XcPatching *work, const float *restrict plane,
    int32_t u, int32_t v, float *restrict to)
{
  const XcGridGeometry *grid = &work->spreading.grid;
  const int32_t length = grid->length, overhang = xc_grid_overhang (grid);
  const int32_t end =
      XC_MIN (u + (int32_t) work->n_rows, length / 2 + overhang + 1);
  const size_t row_floats = work->row_floats, grid_floats = 2 * (size_t) length;
  const size_t unwrapped = XC_MIN (row_floats, 2 * (size_t) (length - v));

  for (int32_t row = XC_MAX (u, -overhang); row < end; row++) {
    const float *from = plane + (size_t) (row - u) * row_floats;

    if (row >= 0 && row <= length / 2) {
      float *cells = to + (size_t) row * grid_floats;

      for (size_t i = 0; i < row_floats; i += XC_VECTOR_FLOATS)
        *(XcFloats *) (cells +
            (i < unwrapped ? 2 * (size_t) v + i : i - unwrapped)) +=
            *(const XcFloats *) (from + i);
    }
    if (row <= 0 || row >= length / 2) {
      float *cells = to + (size_t) xc_grid_wrap (grid, -row) * grid_floats;

      for (size_t i = 0; i < work->n_rows; i++) {
        const size_t cell = xc_wrap_cell (grid, -v - (int32_t) i);

        cells[2 * cell] += from[2 * i];
        cells[2 * cell + 1] -= from[2 * i + 1];
      }
    }
  }
}
