/* What the telescope found, beside what was simulated. */
#include <math.h>

#include "examples/demo.h"

/* Nothing is deconvolved, so each flux holds the other sources' sidelobes. */
#define FLUX_TOLERANCE 0.15
#define OFFSET_TOLERANCE_ARCSEC 5
#define LEAST_IMPROVEMENT 5
/* Wider than a source. */
#define SOURCE_RADIUS 10

static gboolean
is_near (const Source *source, int x, int y)
{
  return hypot (x - source->x, y - source->y) <= SOURCE_RADIUS;
}

static double
rms_between_sources (const Findings *findings, Stage stage)
{
  double sum = 0;
  int count = 0;

  for (int y = 0; y < IMAGE_SIZE; y++)
    for (int x = 0; x < IMAGE_SIZE; x++) {
      gboolean is_empty = TRUE;

      for (int i = 0; i < N_SOURCES; i++)
        is_empty = is_empty && !is_near (&sources[i], x, y);
      if (is_empty) {
        sum += pow (findings->images[stage][y][x], 2);
        count++;
      }
    }
  return sqrt (sum / count);
}

static gboolean
compare_flux (const Findings *findings, const Source *source, Stage stage)
{
  const double found = findings->images[stage][source->y][source->x];

  g_print ("%-7s%6.2f%7.2f%7.2f", source->name, source->flux_jy,
      findings->images[RAW][source->y][source->x], found);
  return fabs (found / source->flux_jy - 1) <= FLUX_TOLERANCE;
}

/* The gains take up any offset that all sources share. */
static gboolean
compare_offset (const Findings *findings, int i)
{
  const double true_east = sources[i].east_arcsec - sources[0].east_arcsec;
  const double true_north = sources[i].north_arcsec - sources[0].north_arcsec;
  const double east = findings->east_arcsec[i] - findings->east_arcsec[0];
  const double north = findings->north_arcsec[i] - findings->north_arcsec[0];

  g_print ("    %6.1f,%5.1f  %6.1f,%5.1f", true_east, true_north, east, north);
  return hypot (east - true_east, north - true_north) <=
      OFFSET_TOLERANCE_ARCSEC;
}

static gboolean
end_row (gboolean is_right)
{
  g_print (is_right ? "\n" : "  WRONG\n");
  return is_right;
}

gboolean
compare (const Findings *findings)
{
  const double raw_rms = rms_between_sources (findings, RAW);
  const double peeled_rms = rms_between_sources (findings, PEELED);

  g_print ("image RMS  %.3f Jy raw, and %.3f Jy calibrated and peeled", raw_rms,
      peeled_rms);
  gboolean is_right = end_row (LEAST_IMPROVEMENT * peeled_rms < raw_rms);

  g_print ("\n         flux in Jy            ionospheric offset from A's, in "
           "arcsec at 1 m\n"
           "source   true    raw  found            true         found\n");
  for (int i = 0; i < N_SOURCES; i++) {
    const gboolean is_catalogued = i < N_CATALOGUED;
    gboolean agrees = compare_flux (
        findings, &sources[i], is_catalogued ? CALIBRATED : PEELED);

    if (is_catalogued)
      agrees &= compare_offset (findings, i);
    else
      g_print ("     not in the catalogue");
    is_right &= end_row (agrees);
  }
  return is_right;
}
