/* From sums to the planes of a visibility slab, on the CPU. */
#include "kernels/correlator/formulas.h"
#include "kernels/runtime/parallel.h"

/* Sums run along baselines and the output along channels, so a job is a patch
 * that is short in both. */
#define JOB_BASELINES 64
#define JOB_CHANNELS 64

XC_ALWAYS_INLINE void
read_out_patch (const XcReadout *readout, size_t job)
{
  const int n_antennas = readout->shape.n_antennas;
  const int n_products = readout->shape.n_pols * readout->shape.n_pols;
  const size_t n_bands = XC_DIV_UP (readout->output.n_channels, JOB_CHANNELS);
  const size_t first_channel = job % n_bands * JOB_CHANNELS;
  const size_t end_channel =
      XC_MIN (first_channel + JOB_CHANNELS, readout->output.n_channels);
  const int first = (int) (job / n_bands) * JOB_BASELINES;
  const int end = XC_MIN (first + JOB_BASELINES, xc_triangle_size (n_antennas));

  for (int baseline = first; baseline < end; baseline++) {
    const XcPair antennas = xc_triangle_pair (n_antennas, baseline);

    for (size_t channel = first_channel; channel < end_channel; channel++)
#pragma GCC unroll 4
      for (int product = 0; product < n_products; product++)
        xc_read_out_one (readout, baseline, antennas, channel, product);
  }
}

/* The output cannot alias a copy, and each branch knows its products. */
static __attribute__ ((flatten)) void
read_out_job (const void *work, size_t job, void *scratch)
{
  XcReadout readout = *(const XcReadout *) work;

  if (readout.shape.n_pols == 2) {
    read_out_patch (&readout, job);
  } else {
    readout.shape.n_pols = 1;
    read_out_patch (&readout, job);
  }
}

bool
xc_read_out_cpu (XcContext *context, const XcReadout *readout)
{
  const size_t n_baselines =
      (size_t) xc_triangle_size (readout->shape.n_antennas);

  return xc_run_jobs (context,
      (XcJobs){ .run = read_out_job,
          .work = readout,
          .count = XC_DIV_UP (n_baselines, JOB_BASELINES) *
              XC_DIV_UP (readout->output.n_channels, JOB_CHANNELS),
          .n_operations =
              n_baselines * readout->output.n_channels * XC_SUMS_PER_PAIR });
}

bool
xc_describe_baselines_cpu (XcContext *context, const XcBaselineRows *rows)
{
  const size_t n_baselines = (size_t) xc_triangle_size ((int) rows->n_antennas);

  for (size_t baseline = 0; baseline < n_baselines; baseline++)
    xc_describe_one (rows, baseline);
  return true;
}
