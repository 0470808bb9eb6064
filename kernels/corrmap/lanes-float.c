typedef float Real;
#define XC_LANES xc_float_lanes

#include "kernels/corrmap/lanes-generic.h"
