#include "kernels/fftcorrelate/steps.h"
