#include "kernels/peaks/pixel.h"
#include "kernels/runtime/parallel.h"

/* The state of a job's pixels stays in the first cache while its maps pass. */
#define JOB_PIXELS 1024

typedef struct {
  const XcTracker *tracker;
  const XcTrackerMaps *maps;
} Work;

XC_ALWAYS_INLINE void
take_map (const Work *work, XcFormat format, int32_t map, size_t first,
    size_t count, void *restrict best, int32_t *restrict winners)
{
  const XcTracker *tracker = work->tracker;
  const size_t start = (size_t) map * tracker->setup.n_pixels + first;
  const unsigned place = tracker->n_in_block + (unsigned) map + 1;
  const void *restrict scores = work->maps->scores;
  void *restrict mean = tracker->block_mean;
  void *restrict spread = tracker->block_spread;

#pragma omp simd
  for (size_t i = 0; i < count; i++)
    if (format == XC_FORMAT_F64)
      xc_take_double_score (((const double *) scores)[start + i], 1.0 / place,
          map, (double *) best + i, winners + i, (double *) mean + first + i,
          (double *) spread + first + i);
    else
      xc_take_float_score (format == XC_FORMAT_F32
              ? ((const float *) scores)[start + i]
              : xc_f16_to_float (((const uint16_t *) scores)[start + i]),
          1.0F / (float) place, map, (float *) best + i, winners + i,
          (float *) mean + first + i, (float *) spread + first + i);
}

XC_ALWAYS_INLINE void
take_pixels (const Work *work, XcFormat format, size_t first)
{
  const XcTracker *tracker = work->tracker;
  const size_t count = XC_MIN (JOB_PIXELS, tracker->setup.n_pixels - first);
  const bool is_double = format == XC_FORMAT_F64;
  double doubles[JOB_PIXELS];
  float floats[JOB_PIXELS];
  int32_t winners[JOB_PIXELS];

  for (size_t i = 0; i < count; i++) {
    if (is_double) {
      const double best = ((const double *) tracker->best)[first + i];
      doubles[i] = isnan (best) ? -INFINITY : best;
    } else {
      const float best = ((const float *) tracker->best)[first + i];
      floats[i] = isnan (best) ? -INFINITY : best;
    }
    winners[i] = -1;
  }
  for (int32_t map = 0; map < (int32_t) work->maps->count; map++)
    take_map (work, format, map, first, count,
        is_double ? (void *) doubles : floats, winners);
  for (size_t i = 0; i < count; i++)
    if (winners[i] >= 0) {
      xc_tracker_put (tracker, tracker->best, first + i,
          is_double ? doubles[i] : floats[i]);
      xc_tracker_crown (tracker, work->maps, first + i, winners[i]);
    }
}

XC_ALWAYS_INLINE void
take_job (const void *data, size_t job, void *scratch)
{
  const Work *work = data;

  if (work->tracker->setup.format == XC_FORMAT_F16)
    take_pixels (work, XC_FORMAT_F16, job * JOB_PIXELS);
  else if (work->tracker->setup.format == XC_FORMAT_F32)
    take_pixels (work, XC_FORMAT_F32, job * JOB_PIXELS);
  else
    take_pixels (work, XC_FORMAT_F64, job * JOB_PIXELS);
}

XC_DEFINE_JOB_FOR_EACH_CPU (take_jobs, take_job)

bool
xc_tracker_take_cpu (
    XcContext *context, const XcTracker *tracker, const XcTrackerMaps *maps)
{
  const Work work = { tracker, maps };

  return xc_run_jobs (context,
      (XcJobs){ .run = take_jobs[xc_cpu_level ()],
          .work = &work,
          .count = XC_DIV_UP (tracker->setup.n_pixels, JOB_PIXELS),
          .n_operations = tracker->setup.n_pixels * maps->count });
}
