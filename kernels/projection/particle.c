#include "kernels/projection/particle.h"

#include <math.h>

#define N_SHELLS 512
/* The rest allows for specks in the solvent. */
#define SHARE 0.95

static size_t
count_voxels (const XcDensityMap *map)
{
  return map->sizes[0] * map->sizes[1] * map->sizes[2];
}

/* The mean of the first and the last section. */
static double
solvent_level (const XcDensityMap *map)
{
  const size_t area = map->sizes[0] * map->sizes[1];
  const float *last = map->voxels + count_voxels (map) - area;
  double sum = 0;

  for (size_t i = 0; i < area; i++)
    sum += (double) map->voxels[i] + last[i];
  return sum / (2 * (double) area);
}

static double
power_at (const XcDensityMap *map, size_t voxel, double solvent)
{
  return (map->voxels[voxel] - solvent) * (map->voxels[voxel] - solvent);
}

static double
distance_from_centre (const XcDensityMap *map, size_t voxel)
{
  double at[3] = { 0 };

  for (int axis = 0; axis < 3; voxel /= map->sizes[axis++]) {
    const size_t centre = map->sizes[axis] / 2;
    const double steps = (double) (voxel % map->sizes[axis]) - (double) centre;

    for (int k = 0; k < 3; k++)
      at[k] += steps * map->edges[axis][k];
  }
  return sqrt (at[0] * at[0] + at[1] * at[1] + at[2] * at[2]);
}

double
xc_particle_width (const XcDensityMap *map)
{
  const size_t n_voxels = count_voxels (map);
  const double solvent = solvent_level (map);
  const double longest = xc_density_map_extent (map, 1);
  const double shell_width = longest / 2 / N_SHELLS;
  double shells[N_SHELLS] = { 0 };
  double mean_power = 0, total = 0, inside = 0;

  for (size_t i = 0; i < n_voxels; i++)
    mean_power += power_at (map, i, solvent) / (double) n_voxels;
  /* Weak voxels are left out, or a wide box of noise would outweigh the
   * particle. */
  for (size_t i = 0; i < n_voxels; i++) {
    const double power = power_at (map, i, solvent);

    if (power > mean_power) {
      shells[(int) fmin (
          distance_from_centre (map, i) / shell_width, N_SHELLS - 1)] += power;
      total += power;
    }
  }
  for (int shell = 0; shell < N_SHELLS; shell++) {
    inside += shells[shell];
    if (inside > SHARE * total)
      return 2 * (shell + 1) * shell_width;
  }
  return longest;
}
