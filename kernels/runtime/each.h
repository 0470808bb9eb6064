/* Steps whose items are independent, for work that needs no tuned kernel.
 *
 * After `XC_INLINE void NAME_item (const Work *work, size_t item)`, a header
 * says XC_DEFINE_EACH (NAME, Work). One .cu file includes that header, and C
 * code that includes it calls NAME (context, work, n_items, cost), where the
 * cost is roughly how many numbers an item touches. With XC_DEFINE_EACH_ON_CUDA
 * instead, a .c file provides a faster NAME_cpu. */
#pragma once

#ifdef __CUDACC__

#include "kernels/runtime/launch.cuh"

#define XC_DEFINE_EACH(name, Work) \
  static __global__ void name##_kernel ( \
      const __grid_constant__ Work work, size_t n_items) \
  { \
    for (size_t item = xc::first_item (); item < n_items; \
         item += xc::item_step ()) \
      name##_item (&work, item); \
  } \
  extern "C" bool name##_cuda ( \
      XcContext *context, const Work *work, size_t n_items, size_t cost) \
  { \
    return xc::launch_over ( \
        context, #name, name##_kernel, n_items, *work, n_items); \
  }
#define XC_DEFINE_EACH_ON_CUDA XC_DEFINE_EACH

#else

#include "kernels/runtime/parallel.h"

#define XC_EACH_JOB_COST 16384

typedef struct {
  const void *work;
  size_t n_items;
  size_t items_in_job;
} XcEach;

#define XC_DEFINE_EACH(name, Work) \
  static inline void name##_job (const void *data, size_t job, void *scratch) \
  { \
    const XcEach each = *(const XcEach *) data; \
    const Work work = *(const Work *) each.work; \
    const size_t end = XC_MIN ((job + 1) * each.items_in_job, each.n_items); \
\
    for (size_t item = job * each.items_in_job; item < end; item++) \
      name##_item (&work, item); \
  } \
  static inline bool name##_cpu ( \
      XcContext *context, const Work *work, size_t n_items, size_t cost) \
  { \
    const XcEach each = { work, n_items, XC_EACH_JOB_COST / (cost + 1) + 1 }; \
\
    return xc_run_jobs (context, \
        (XcJobs){ .run = name##_job, \
            .work = &each, \
            .count = XC_DIV_UP (n_items, each.items_in_job), \
            .n_operations = n_items * cost }); \
  } \
  XC_DEFINE_EACH_CALL (name, Work)

#define XC_DEFINE_EACH_ON_CUDA(name, Work) \
  bool name##_cpu ( \
      XcContext *context, const Work *work, size_t n_items, size_t cost); \
  XC_DEFINE_EACH_CALL (name, Work)

#define XC_DEFINE_EACH_CALL(name, Work) \
  bool name##_cuda ( \
      XcContext *context, const Work *work, size_t n_items, size_t cost); \
  static inline bool name ( \
      XcContext *context, const Work *work, size_t n_items, size_t cost) \
  { \
    return XC_ON_BACKEND (context, name) (context, work, n_items, cost); \
  }

#endif
