/* The engines that pass-cuda.cu chooses from, besides its own. */
#pragma once

#include <new>

#include "kernels/fft/pass.h"

namespace xc::fft {

bool has_fixed_engine (const XcContext *context, const XcFftPass *pass);
XcFftEngine *make_fixed_engine (XcContext *context, const XcFftPass *pass);
/* For lengths and precisions that our own kernels do not take. */
XcFftEngine *make_cufft_engine (XcContext *context, const XcFftPass *pass);

/* With all else zero. */
template <typename Engine>
Engine *
new_engine (XcContext *context, decltype (XcFftEngine::run) run,
    decltype (XcFftEngine::free) free)
{
  Engine *engine = new (std::nothrow) Engine ();

  if (engine == nullptr) {
    xc_fail (&context->error, XC_ERROR_MEMORY,
        "could not get the host memory to plan a transform");
    return nullptr;
  }
  engine->run = run;
  engine->free = free;
  return engine;
}

} // namespace xc::fft
