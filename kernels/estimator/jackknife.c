#include "kernels/estimator/jackknife.h"

#include <stdlib.h>

#include "kernels/runtime/parallel.h"

typedef struct {
  const double *deviations; /* [n_values][n_regions] */
  size_t n_regions;
  size_t n_values;
  double *covariance;
} Work;

static double
covariance_of (const Work *work, size_t row, size_t column)
{
  const size_t n_regions = work->n_regions;
  double sum = 0;

  for (size_t k = 0; k < n_regions; k++)
    sum += work->deviations[row * n_regions + k] *
        work->deviations[column * n_regions + k];
  return sum * (double) (n_regions - 1) / (double) n_regions;
}

static void
fill_row (const void *data, size_t row, void *scratch)
{
  const Work *work = data;

  for (size_t column = 0; column < work->n_values; column++)
    work->covariance[row * work->n_values + column] =
        covariance_of (work, row, column);
}

bool
xc_jackknife_scatter (XcContext *context, const double *realisations,
    size_t n_regions, size_t n_values, double *variance, double *covariance)
{
  double *deviations =
      xc_host_alloc (n_regions * n_values * sizeof (double), &context->error);
  const Work work = { deviations, n_regions, n_values, covariance };

  if (deviations == NULL)
    return false;

  for (size_t i = 0; i < n_values; i++) {
    double sum = 0;

    for (size_t k = 0; k < n_regions; k++)
      sum += realisations[k * n_values + i];
    for (size_t k = 0; k < n_regions; k++)
      deviations[i * n_regions + k] =
          realisations[k * n_values + i] - sum / (double) n_regions;
    variance[i] = covariance_of (&work, i, i);
  }

  const bool succeeded = covariance == NULL ||
      xc_run_jobs (context,
          (XcJobs){ .run = fill_row,
              .work = &work,
              .count = n_values,
              .n_operations = n_values * n_values * n_regions });
  free (deviations);
  return succeeded;
}
