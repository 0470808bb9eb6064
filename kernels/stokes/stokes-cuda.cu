#include "kernels/stokes/steps.h"
