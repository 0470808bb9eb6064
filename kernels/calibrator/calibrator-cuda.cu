#include "kernels/calibrator/cast.h"
#include "kernels/calibrator/peel.h"
#include "kernels/calibrator/tiles.h"
