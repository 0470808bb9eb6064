#include "kernels/integrator/steps.h"
