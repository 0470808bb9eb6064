#include "kernels/sky/sky.h"

bool
xc_sky_upload (
    XcContext *context, const XcSky *host, XcScratch *memory, XcSky *uploaded)
{
  const size_t source_bytes = host->n_sources * sizeof (XcSource);
  const size_t component_bytes = host->n_components * sizeof (XcComponent);
  const size_t flux_bytes = host->n_fluxes * sizeof (XcFlux);
  const size_t term_bytes = host->n_coefficients * sizeof (XcCoefficient);

  *uploaded = *host;
  if (host->n_sources == 0)
    return true;
  if (!xc_scratch_reserve (context, memory,
          source_bytes + component_bytes + flux_bytes + term_bytes))
    return false;

  XcSource *sources = memory->data;
  XcComponent *components = (XcComponent *) (sources + host->n_sources);
  XcFlux *fluxes = (XcFlux *) (components + host->n_components);
  XcCoefficient *terms = (XcCoefficient *) (fluxes + host->n_fluxes);
  uploaded->sources = sources;
  uploaded->components = components;
  uploaded->fluxes = fluxes;
  uploaded->coefficients = terms;
  return xc_upload (context, sources, host->sources, source_bytes) &&
      xc_upload (context, components, host->components, component_bytes) &&
      xc_upload (context, fluxes, host->fluxes, flux_bytes) &&
      (term_bytes == 0 ||
          xc_upload (context, terms, host->coefficients, term_bytes));
}
