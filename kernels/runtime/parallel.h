/* Spreads independent jobs over the CPU's threads. */
#pragma once

#include "kernels/runtime/context.h"
#include "kernels/runtime/cpu.h"

XC_BEGIN_DECLS

/* @scratch belongs to the thread, and holds whatever its last job left. */
typedef void (*XcJobFunc) (const void *work, size_t job, void *scratch);

/* Defines `XcJobFunc table[XC_N_CPU_LEVELS]` from an XC_ALWAYS_INLINE job.
 * With the second, all that the job calls is inlined too. */
#define XC_DEFINE_JOB_FOR_EACH_CPU(table, run) XC_DEFINE_JOBS (table, run, )
#define XC_DEFINE_FLAT_JOB_FOR_EACH_CPU(table, run) \
  XC_DEFINE_JOBS (table, run, __attribute__ ((flatten)))
#define XC_DEFINE_JOBS(table, run, attribute) \
  XC_DEFINE_JOB (table##_baseline, run, attribute) \
  XC_DEFINE_JOB (table##_avx2, run, attribute XC_TARGET_AVX2) \
  XC_DEFINE_JOB (table##_avx512, run, attribute XC_TARGET_AVX512) \
  static const XcJobFunc table[] = { table##_baseline, table##_avx2, \
    table##_avx512 };
#define XC_DEFINE_JOB(name, run, target) \
  static target void name (const void *work, size_t job, void *scratch) \
  { \
    run (work, job, scratch); \
  }

typedef struct {
  XcJobFunc run;
  const void *work;
  size_t count;
  size_t scratch_bytes;
  /* Roughly how many numbers all jobs touch: too few are not worth a thread. */
  size_t n_operations;
} XcJobs;

/* Runs jobs 0 to count - 1 in any order, reporting progress between them. A
 * job should take well under a second, since that is how late a cancel is. */
bool xc_run_jobs (XcContext *context, XcJobs jobs);

XC_END_DECLS
