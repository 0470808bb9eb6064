#include "kernels/gridder/weighing.h"
