/* Lost samples on the CPU: zeroing them, and counting what is left. */
#include <string.h>

#include "kernels/correlator/formulas.h"
#include "kernels/runtime/parallel.h"

typedef struct {
  const XcCorrelatorShape *shape;
  const XcRestage *restage;
} RestageWork;

static void
restage_row (const void *data, size_t row, void *scratch)
{
  const RestageWork *work = data;
  const XcRestage *restage = work->restage;
  const size_t sample_bytes = work->shape->sample_bytes;
  uint8_t *to = restage->to + row * restage->to_pitch;

  memcpy (to, restage->from.data + row * restage->from.row_pitch,
      restage->from.count * sample_bytes);
  if (restage->valid == NULL)
    return;

  const uint8_t *valid = xc_mask_of (work->shape, restage, row);
  for (size_t t = 0; t < restage->from.count; t++)
    if (valid[t] == 0)
      memset (to + t * sample_bytes, 0, sample_bytes);
}

bool
xc_restage_cpu (XcContext *context, const XcCorrelatorShape *shape,
    const XcRestage *restage)
{
  const RestageWork work = { shape, restage };
  const size_t n_rows = (size_t) shape->n_antennas * shape->n_channels;

  return xc_run_jobs (context,
      (XcJobs){ .run = restage_row,
          .work = &work,
          .count = n_rows,
          .n_operations = n_rows * restage->from.count });
}

static void
pack_mask (const void *work, size_t mask, void *scratch)
{
  const XcOverlaps *overlaps = work;
  const uint8_t *valid = overlaps->valid + mask * overlaps->valid_pitch;
  uint32_t *bits = overlaps->bits + mask * overlaps->n_words;

  memset (bits, 0, overlaps->n_words * sizeof *bits);
  for (size_t t = 0; t < overlaps->count; t++)
    bits[t / 32] |= (uint32_t) (valid[t] != 0) << (t % 32);
}

/* A job is the baselines whose first antenna has this mask. */
XC_ALWAYS_INLINE void
count_job (const XcOverlaps *overlaps, size_t mask, void *scratch)
{
  const int n_antennas = overlaps->n_antennas;
  const int a = (int) (mask / overlaps->n_mask_channels);
  const size_t channel = mask % overlaps->n_mask_channels;
  const uint32_t *first = overlaps->bits + mask * overlaps->n_words;
  const uint32_t *second = first;
  uint64_t *counts =
      overlaps->overlaps + channel * (size_t) xc_triangle_size (n_antennas);

  for (int b = a; b < n_antennas; b++) {
    uint64_t count = 0;

    if (b > a)
      second += overlaps->n_mask_channels * overlaps->n_words;
    for (size_t word = 0; word < overlaps->n_words; word++)
      count += (uint64_t) __builtin_popcount (first[word] & second[word]);
    counts[xc_triangle_index (n_antennas, a, b)] += count;
  }
}

XC_DEFINE_JOB_FOR_EACH_CPU (count_jobs, count_job)

bool
xc_count_overlaps_cpu (XcContext *context, const XcOverlaps *overlaps)
{
  const size_t n_masks =
      (size_t) overlaps->n_antennas * overlaps->n_mask_channels;

  return xc_run_jobs (context,
             (XcJobs){ .run = pack_mask,
                 .work = overlaps,
                 .count = n_masks,
                 .n_operations = n_masks * overlaps->count }) &&
      xc_run_jobs (context,
          (XcJobs){ .run = count_jobs[xc_cpu_level ()],
              .work = overlaps,
              .count = n_masks,
              .n_operations = n_masks * (size_t) overlaps->n_antennas *
                  overlaps->n_words });
}
