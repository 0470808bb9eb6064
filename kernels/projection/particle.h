/* How much of a map its particle fills. */
#pragma once

#include "kernels/projection/projection.h"

XC_BEGIN_DECLS

/* The diameter, in angstroms, of the ball round the map's centre that holds
 * nearly all of its contrast. A flat map gives its longest side. */
double xc_particle_width (const XcDensityMap *map);

XC_END_DECLS
