/* Picks the kernels for a map. */
#include "kernels/corrmap/pass-images.cuh"
#include "kernels/corrmap/pass-signals.cuh"
#include "kernels/corrmap/pass-wide.cuh"

namespace {

using namespace xc::corrmap;

/* Counting changes no sum, so the wide kernels always count. */
template <class M>
using Counted = Moments<typename M::Real, M::KIND | XC_MOMENTS_COUNTED>;

template <class M>
bool
fits_fused (const XcContext *context, const XcPass &pass)
{
  return !xc::is_portable_forced () &&
      (fits_signals<M> (context, pass) || fits_images<M> (context, pass));
}

/* Calls @use with a value of the pass's type of moments. */
template <class Use>
auto
with_moments (const XcPass &pass, Use use)
{
#define USE_KIND(kind_number) \
  if (pass.kind == (kind_number)) \
    return pass.is_double ? use (Moments<double, kind_number>{}) \
                          : use (Moments<float, kind_number>{});
  XC_MOMENT_KINDS (USE_KIND)
  __builtin_unreachable ();
}

} // namespace

size_t
xc_pass_scratch_cuda (const XcContext *context, const XcPass *pass)
{
  return with_moments (*pass, [&] (auto moments) {
    using M = decltype (moments);
    const size_t bytes = 16 * Counted<M>::VECTORS;

    return fits_fused<M> (context, *pass) ? 0 : bytes + bytes / XC_BAND;
  });
}

bool
xc_run_pass_cuda (XcContext *context, const XcPass *pass, XcScratch *scratch)
{
  return with_moments (*pass, [&] (auto moments) {
    using M = decltype (moments);

    if (!fits_fused<M> (context, *pass))
      return run_wide<Counted<M>> (context, *pass, scratch);
    if constexpr (HAS_SIGNAL_KERNEL<M>)
      if (fits_signals<M> (context, *pass))
        return run_signals<M> (context, *pass);
    return run_images<M> (context, *pass);
  });
}
