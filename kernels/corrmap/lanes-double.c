typedef double Real;
#define XC_LANES xc_double_lanes

#include "kernels/corrmap/lanes-generic.h"
