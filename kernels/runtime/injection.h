/* Failures on purpose, so that tests reach the code behind every allocation,
 * copy and launch. The count is the whole process's. */
#pragma once

#include "kernels/runtime/macros.h"

XC_BEGIN_DECLS

/* Makes step number @n from now fail, counted from 1; 0 is none. */
void xc_injection_arm (int64_t n);
/* Counts a step, and says whether it is the one to fail. */
bool xc_injection_strikes (void);
/* The steps until the failure; 0 once it has struck. */
int64_t xc_injection_steps_left (void);

XC_END_DECLS
