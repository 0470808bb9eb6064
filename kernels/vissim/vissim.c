#include "kernels/vissim/vissim.h"

#include "kernels/vissim/terms.h"

/* Every baseline reads a batch's responses, so they should stay in a cache. */
#define BATCH_BYTES ((size_t) 24 << 20)
#define LEAST_BATCH ((size_t) 8)
#define MOST_BATCH ((size_t) 256)
#define RESPONSE_BYTES (2 * sizeof (XcResponse) + 2 * sizeof (float))

bool
xc_vissim_run (XcContext *context, const XcVissim *vissim,
    const XcVissimSlab *slab, XcScratch *scratch)
{
  const size_t n_channels = slab->to.n_channels;
  const size_t n_components = vissim->sky.n_components;
  const size_t n_responses = vissim->n_antennas * n_channels;
  const size_t component_bytes =
      n_responses * RESPONSE_BYTES + n_channels * sizeof (XcSighting);
  const size_t batch = XC_MIN (XC_MIN (n_components + 1, MOST_BATCH),
      XC_MAX (BATCH_BYTES / component_bytes, LEAST_BATCH));
  XcVissimBatch work = { .sim = *vissim, .slab = *slab };

  if (!xc_scratch_reserve (context, scratch, batch * component_bytes))
    return false;
  work.left = scratch->data;
  work.right = work.left + batch * n_responses;
  work.sightings = (XcSighting *) (work.right + batch * n_responses);
  work.places = (float (*)[2]) (work.sightings + batch * n_channels);

  /* An empty sky still has its noise. */
  do {
    const size_t count = XC_MIN (batch, n_components - work.first_component);

    work.n_components = count;
    if (!xc_vissim_sight (context, &work, count * n_channels, 256) ||
        !xc_vissim_respond (context, &work, count * n_responses, 256) ||
        !xc_vissim_sum (
            context, &work, slab->to.n_rows * n_channels, 32 * (count + 1)))
      return false;
    work.first_component += count;
  } while (work.first_component < n_components);
  return xc_vissim_rows (context, &work, slab->to.n_rows, 32);
}
