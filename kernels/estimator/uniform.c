#include "kernels/estimator/uniform.h"

#include <math.h>

bool
xc_uniform_is_possible (const XcPairSpec *spec)
{
  return (spec->mode == XC_PAIRS_R || spec->mode == XC_PAIRS_RP_PI ||
             spec->mode == XC_PAIRS_S_MU) &&
      spec->box[0] > 0 && spec->box[1] > 0 && spec->box[2] > 0;
}

/* In factors, so that a thin shell loses no digits. */
static double
bin_volume (const XcPairSpec *spec, size_t outer, size_t inner)
{
  const double lo = spec->binnings[0].edges[outer];
  const double hi = spec->binnings[0].edges[outer + 1];
  const double *edges = spec->binnings[1].edges;
  const double width =
      spec->mode == XC_PAIRS_R ? 1 : edges[inner + 1] - edges[inner];

  if (spec->mode == XC_PAIRS_RP_PI)
    return M_PI * (hi - lo) * (hi + lo) * 2 * width;
  return 4 * M_PI / 3 * (hi - lo) * (hi * hi + hi * lo + lo * lo) * width;
}

void
xc_uniform_term (const XcPairSpec *spec, size_t n_regions, const double *shares,
    const double *volumes, const XcTerm *term)
{
  const size_t n_inner =
      spec->mode == XC_PAIRS_R ? 1 : spec->binnings[1].n_bins;
  const size_t n_bins = spec->binnings[0].n_bins * n_inner;
  const double box_volume = spec->box[0] * spec->box[1] * spec->box[2];

  term->norms[0] = 1;
  for (size_t bin = 0; bin < n_bins; bin++)
    term->sums[bin] =
        bin_volume (spec, bin / n_inner, bin % n_inner) / box_volume;

  for (size_t k = 0; k < n_regions; k++) {
    const size_t both = 1 + k;
    const size_t one = both + n_regions;

    term->norms[both] = shares[k] * volumes[k];
    term->norms[one] = shares[k] + volumes[k] - 2 * term->norms[both];
    for (size_t bin = 0; bin < n_bins; bin++) {
      term->sums[both * n_bins + bin] = shares[k] * term->sums[bin];
      term->sums[one * n_bins + bin] = 0;
    }
  }
}
