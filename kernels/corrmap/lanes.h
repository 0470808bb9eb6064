/* The CPU's vector loops. Moments of many windows lie side by side as
 * [moment][pitch] numbers, and each window is a lane. */
#pragma once

#include "kernels/corrmap/steps.h"
#include "kernels/runtime/cpu.h"

typedef struct {
  /* The moments of @n pairs of samples, merged with @x unless that is NULL. */
  void (*load) (const XcPass *pass, const void *x, const void *a, const void *b,
      size_t n, size_t pitch, void *to);
  /* @to may be @x. */
  void (*merge) (
      const void *x, const void *y, size_t n, size_t pitch, void *to);
  /* Moves lane k of XC_BAND * @n_bands to [k % XC_BAND][k / XC_BAND]. */
  void (*deal) (const void *from, size_t n_bands, size_t pitch, void *to);
  /* Stores @n outputs from @index on, taken from every stride-th lane of dealt
   * moments, starting at @first. It overwrites the moments. */
  void (*store) (const XcPass *pass, void *moments, size_t n_bands,
      size_t pitch, size_t first, size_t n, size_t index);
} XcLanes;

extern const XcLanes xc_float_lanes[XC_N_MOMENT_KINDS][XC_N_CPU_LEVELS];
extern const XcLanes xc_double_lanes[XC_N_MOMENT_KINDS][XC_N_CPU_LEVELS];
