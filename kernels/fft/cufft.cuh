/* The engine for lengths and precisions that our own kernel does not take. */
#pragma once

#include <new>

#include "kernels/fft/pass.h"

namespace xc::fft {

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
