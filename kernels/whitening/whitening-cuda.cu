#include "kernels/whitening/steps.h"
