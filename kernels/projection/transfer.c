#include "kernels/projection/transfer.h"

#define ANGSTROMS_PER_MM 1e7
/* h c in keV angstroms, and the electron's rest energy in keV. */
#define PLANCK_TIMES_LIGHT 12.39841984
#define ELECTRON_KEV 510.99895
/* Keeps rounding from taking a sample past the end of the map's spectrum. */
#define BAND_MARGIN (1 - 1e-5)

static double
voxel_volume (const XcDensityMap *map)
{
  const double *a = map->edges[0], *b = map->edges[1], *c = map->edges[2];

  return fabs (a[0] * (b[1] * c[2] - b[2] * c[1]) +
      a[1] * (b[2] * c[0] - b[0] * c[2]) + a[2] * (b[0] * c[1] - b[1] * c[0]));
}

static void
set_ctf (const XcMicroscope *scope, double fx, double fy, XcTransfer *transfer)
{
  const double wavelength = PLANCK_TIMES_LIGHT /
      sqrt (scope->voltage_kv * (scope->voltage_kv + 2 * ELECTRON_KEV));
  const double squared = fx * fx + fy * fy;
  const double azimuth = atan2 (fy, fx) - scope->astigmatism_angle * M_PI / 180;
  const double per_angstrom = wavelength * squared / 2;
  const double turns =
      per_angstrom * scope->astigmatism / 2 * cos (2 * azimuth) -
      scope->cs_mm * ANGSTROMS_PER_MM * wavelength * per_angstrom *
          per_angstrom +
      scope->phase_shift / 360 + asin (scope->amplitude_contrast) / (2 * M_PI);

  transfer->turns = (float) remainder (turns, 1);
  transfer->turns_per_angstrom = (float) per_angstrom;
}

void
xc_tabulate_transfer (
    const XcProjectionSpec *spec, uint32_t length, XcTransfer *table)
{
  const double width = length * spec->pixel;
  /* A template holds sums along the beam, in steps of the mean voxel. */
  const double step = cbrt (voxel_volume (&spec->map));
  const double scale = (spec->is_dark ? -1 : 1) * step * step / (width * width);
  double finest = fmax (spec->resolution, 2 * spec->pixel);

  for (int axis = 0; axis < 3; axis++)
    finest = fmax (finest, 2 * xc_voxel_side (&spec->map, axis));

  for (uint32_t column = 0; column <= length / 2; column++)
    for (uint32_t row = 0; row < length; row++, table++) {
      const double fx = column / width;
      const double fy = xc_signed_frequency (row, length) / width;
      const double frequency = hypot (fx, fy);

      *table = (XcTransfer){ .turns = 0.25F };
      if (frequency * finest >= BAND_MARGIN)
        continue;
      table->gain = (float) (scale *
          exp (-spec->b_factor * frequency * frequency / 4) *
          (spec->filter != NULL ? spec->filter (spec->filter_data, frequency)
                                : 1));
      if (spec->microscope != NULL)
        set_ctf (spec->microscope, fx, fy, table);
    }
}
