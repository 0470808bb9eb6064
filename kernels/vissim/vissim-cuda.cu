#include "kernels/vissim/terms.h"
