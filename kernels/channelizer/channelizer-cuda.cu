#include "kernels/channelizer/steps.h"
