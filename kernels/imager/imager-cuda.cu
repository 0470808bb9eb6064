#include "kernels/imager/pixels.h"
