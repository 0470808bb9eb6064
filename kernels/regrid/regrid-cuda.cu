#include "kernels/regrid/gather.h"
