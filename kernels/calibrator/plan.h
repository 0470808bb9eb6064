/* A calibrator's memory. */
#pragma once

#include "kernels/calibrator/state.h"

/* The most sources in a batch of the whole sky. */
#define XC_BATCH_SOURCES ((size_t) 64)

struct XcCalibrator {
  XcCalibration work;
  XcCast batch;
  size_t n_peeled_parts, n_batch_parts; /* that there is room for */
  XcSource *sources;                    /* a copy on the host */
  XcStoredJones *spare_gains;
  uint64_t *spare_keys;
  uint32_t *spare_order;
  XcScratch memory, sky, sorting;
};
