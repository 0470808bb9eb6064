#include "kernels/alignment/steps.h"
