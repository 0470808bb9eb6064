/* Kernels that misbehave on purpose. */
#pragma once

#include "kernels/runtime/context.h"

XC_BEGIN_DECLS

bool test_spin_cuda (XcContext *context, unsigned milliseconds);
/* Breaks the process's CUDA context for good. */
bool test_trap_cuda (XcContext *context);

XC_END_DECLS
