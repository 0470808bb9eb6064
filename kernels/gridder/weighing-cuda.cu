#include "kernels/gridder/baseline-response.h"
#include "kernels/gridder/baseline-taps.h"
#include "kernels/gridder/weighing.h"
