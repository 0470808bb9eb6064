#include "kernels/estimator/projection.h"

/* The integral of (2 ell + 1) P(ell) is P(ell + 1) - P(ell - 1). */
static double
legendre_integral (unsigned ell, double mu)
{
  double before = 0;
  double current = 1;

  for (unsigned n = 0;; n++) {
    const double next = ((2 * n + 1) * mu * current - n * before) / (n + 1);

    if (n == ell)
      return next - before;
    before = current;
    current = next;
  }
}

void
xc_multipole_factors (const XcBinning *mu, unsigned ell, double *factors)
{
  for (size_t bin = 0; bin < mu->n_bins; bin++)
    factors[bin] = legendre_integral (ell, mu->edges[bin + 1]) -
        legendre_integral (ell, mu->edges[bin]);
}

void
xc_wp_factors (const XcBinning *pi, double *factors)
{
  for (size_t bin = 0; bin < pi->n_bins; bin++)
    factors[bin] = 2 * (pi->edges[bin + 1] - pi->edges[bin]);
}

static void
project (const XcProjection *projection, bool squares_factors,
    const double *values, double *sums)
{
  const size_t n_inner = projection->n_inner;

  for (size_t i = 0; i < projection->n_sums; i++)
    for (size_t outer = 0; outer < projection->n_outer; outer++) {
      double sum = 0;

      for (size_t inner = 0; inner < n_inner; inner++) {
        const double factor = projection->factors[i * n_inner + inner];

        sum += (squares_factors ? factor * factor : factor) *
            values[outer * n_inner + inner];
      }
      *sums++ = sum;
    }
}

void
xc_project (const XcProjection *projection, const double *xi, double *sums)
{
  project (projection, false, xi, sums);
}

void
xc_project_variance (
    const XcProjection *projection, const double *variance, double *sums)
{
  project (projection, true, variance, sums);
}
