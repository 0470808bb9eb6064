#include "kernels/estimator/estimator.h"

#include <math.h>

/* Less than this share of a sum is what rounding left of a difference. */
#define ROUNDING 1e-14

bool
xc_estimator_uses (XcEstimator estimator, XcTermKind term)
{
  switch (term) {
    case XC_TERM_DR:
      return estimator != XC_NATURAL;
    case XC_TERM_RD:
      return estimator == XC_LANDY_SZALAY || estimator == XC_HAMILTON;
    case XC_TERM_SS:
      return estimator == XC_LANDY_SZALAY;
    case XC_TERM_RR:
      return estimator != XC_DAVIS_PEEBLES;
    default:
      return true;
  }
}

void
xc_add_norms (const XcSampleWeights *first, const XcSampleWeights *second,
    size_t n_regions, double *norms)
{
  const double *a = first->weights;
  const double *b = second != NULL ? second->weights : a;

  for (size_t part = 0; part <= n_regions; part++)
    norms[part] += second != NULL
        ? a[part] * b[part]
        : (a[part] * a[part] - first->squared_weights[part]) / 2;
  for (size_t part = 1; part <= n_regions; part++)
    norms[n_regions + part] += a[part] * (b[0] - b[part]) +
        (second != NULL ? b[part] * (a[0] - a[part]) : 0);
}

double
xc_jackknife_alpha (size_t n_regions)
{
  return (double) n_regions / (2 + sqrt (2) * ((double) n_regions - 1));
}

/* What realisation @which keeps of parts that lie @pitch apart. */
static double
kept (
    const XcEstimate *estimate, const double *parts, size_t pitch, size_t which)
{
  if (which == 0)
    return parts[0];

  const double rest = parts[0] - parts[which * pitch] -
      estimate->alpha * parts[(estimate->n_regions + which) * pitch];
  return fabs (rest) > ROUNDING * fabs (parts[0]) ? rest : 0;
}

static void
normalise (const XcEstimate *estimate, size_t which, size_t bin,
    double values[XC_N_TERMS])
{
  for (XcTermKind kind = 0; kind < XC_N_TERMS; kind++) {
    const XcTerm *term = &estimate->terms[kind];

    values[kind] = xc_estimator_uses (estimate->estimator, kind)
        ? kept (estimate, term->sums + bin, estimate->n_bins, which) /
            kept (estimate, term->norms, 1, which)
        : 0;
  }
}

/* What dd would be without clustering; xi grows as dd over this. */
static double
expected (XcEstimator estimator, const double values[XC_N_TERMS])
{
  double dd = values[XC_TERM_RR];

  if (estimator == XC_DAVIS_PEEBLES)
    dd = values[XC_TERM_DR];
  else if (estimator == XC_HAMILTON)
    dd = values[XC_TERM_DR] * values[XC_TERM_RD] / values[XC_TERM_RR];
  return dd != 0 && isfinite (dd) ? dd : NAN;
}

static double
combine (XcEstimator estimator, const double values[XC_N_TERMS])
{
  const double dd = values[XC_TERM_DD];
  const double dr = values[XC_TERM_DR];
  const double scale = expected (estimator, values);

  if (estimator == XC_LANDY_SZALAY)
    return (dd - dr - values[XC_TERM_RD] + values[XC_TERM_SS]) / scale;
  if (estimator == XC_HEWETT)
    return (dd - dr) / scale;
  return dd / scale - 1;
}

void
xc_estimate_xi (const XcEstimate *estimate, double *xi)
{
  for (size_t which = 0; which <= estimate->n_regions; which++)
    for (size_t bin = 0; bin < estimate->n_bins; bin++) {
      double values[XC_N_TERMS];

      normalise (estimate, which, bin, values);
      const double value = combine (estimate->estimator, values);
      *xi++ = isfinite (value) ? value : NAN;
    }
}

void
xc_estimate_poisson_variance (
    const XcEstimate *estimate, const uint64_t *n_pairs, double *variance)
{
  for (size_t bin = 0; bin < estimate->n_bins; bin++) {
    double values[XC_N_TERMS];

    normalise (estimate, 0, bin, values);
    const double ratio =
        values[XC_TERM_DD] / expected (estimate->estimator, values);
    variance[bin] = ratio * ratio / (double) XC_MAX (n_pairs[bin], 1);
  }
}
