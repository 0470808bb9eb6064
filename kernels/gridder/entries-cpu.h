/* How the CPU keeps samples and their entries.
 *
 * Of a sample and its mirror image, only the one on the stored half of the grid
 * has an entry; what it spreads past that half is folded back. An entry is a
 * run of consecutive samples with one mark, as a row's channels mostly are.
 * Within a plane of w, bins lie as [u][v]. */
#pragma once

#include "kernels/gridder/bins.h"

#define XC_UNUSED_MARK UINT64_MAX
/* A key is a bin, with the run's length above the bits that a sort reads. */
#define XC_RUN_SHIFT 56

/* The start of an XcGridSample, with only the planes that there are. */
typedef struct {
  int32_t first_cells[3];
  float places[3];
  float values[][2];
} XcPackedSample;

static inline size_t
xc_packed_bytes (const XcGridGeometry *grid)
{
  return sizeof (XcPackedSample) + 2 * sizeof (float) * (size_t) grid->n_planes;
}

/* An entry reaches at most so many rows past either end of the stored half. */
static inline int32_t
xc_grid_overhang (const XcGridGeometry *grid)
{
  return (grid->window.support - 1) / 2;
}

/* Without a branch, since the signs of u and v are as good as random. */
static inline uint32_t
xc_wrap_cell (const XcGridGeometry *grid, int32_t cell)
{
  const uint32_t length = (uint32_t) grid->length;
  uint32_t wrapped = (uint32_t) cell + 2 * length;

  wrapped = XC_MIN (wrapped, wrapped - 2 * length);
  return XC_MIN (wrapped, wrapped - length);
}

/* Twice the bin of a sample's entry within its plane of w, plus 1 if that entry
 * is the mirror image. */
static inline uint32_t
xc_mark_in_plane (const XcGridGeometry *grid, int32_t first_u, int32_t first_v)
{
  const int32_t overhang = xc_grid_overhang (grid);
  const int32_t mirrored = 1 - grid->window.support;
  const uint32_t own_u = xc_wrap_cell (grid, first_u + overhang);
  const uint32_t mirror_u = xc_wrap_cell (grid, mirrored - first_u + overhang);
  const bool is_mirror = mirror_u < own_u;
  const uint32_t u =
      XC_MIN (own_u, mirror_u) + (uint32_t) (XC_BIN_MARGIN - overhang);
  const uint32_t v =
      xc_wrap_cell (grid, is_mirror ? mirrored - first_v : first_v);
  const uint32_t bin =
      u / XC_GRID_TILE * ((uint32_t) grid->length / XC_GRID_TILE) +
      v / XC_GRID_TILE;

  return 2 * bin + is_mirror;
}

/* The same among all bins. */
static inline uint64_t
xc_mark_of (
    const XcGridGeometry *grid, size_t image, int32_t w, uint32_t mark_in_plane)
{
  return 2 * xc_grid_bin (grid, image, w, 0, 0) + mark_in_plane;
}

static inline size_t
xc_key_bin (uint64_t key)
{
  return key & ((UINT64_C (1) << XC_RUN_SHIFT) - 1);
}
