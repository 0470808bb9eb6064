#include "kernels/peaks/search.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "kernels/runtime/context.h"

#define RANK XC_PEAKS_MAX_RANK

/* The map with axes of size 1 in front, so that it always has three. */
typedef struct {
  const XcPeakSearch *search;
  size_t sizes[RANK];
  size_t steps[RANK];
  size_t n_pixels;
} Volume;

typedef struct {
  size_t centre[RANK];
  size_t low[RANK];
  size_t end[RANK];
} Box;

double
xc_peaks_threshold (double false_positives, double n_trials)
{
  double low = -40;
  double high = 40;

  for (int i = 0; i < 64; i++) {
    const double middle = (low + high) / 2;

    if (erfc (middle / M_SQRT2) / 2 * n_trials > false_positives)
      low = middle;
    else
      high = middle;
  }
  return high;
}

static Volume
volume_of (const XcPeakSearch *search)
{
  Volume volume = { .search = search, .n_pixels = 1 };

  for (unsigned k = RANK; k-- > 0;) {
    volume.sizes[k] =
        k + search->rank >= RANK ? search->sizes[k + search->rank - RANK] : 1;
    volume.steps[k] = volume.n_pixels;
    volume.n_pixels *= volume.sizes[k];
  }
  return volume;
}

static double
score_at (const XcPeakSearch *search, size_t pixel)
{
  return search->format == XC_FORMAT_F64
      ? ((const double *) search->scores)[pixel]
      : ((const float *) search->scores)[pixel];
}

static Box
box_round (const Volume *volume, size_t pixel, size_t reach)
{
  Box box;

  for (unsigned k = 0; k < RANK; k++) {
    box.centre[k] = pixel / volume->steps[k] % volume->sizes[k];
    box.low[k] = box.centre[k] - XC_MIN (reach, box.centre[k]);
    box.end[k] = XC_MIN (box.centre[k] + reach + 1, volume->sizes[k]);
  }
  return box;
}

static bool
is_summit (const Volume *volume, size_t pixel)
{
  const XcPeakSearch *search = volume->search;
  const Box box = box_round (volume, pixel, 1);
  const double score = score_at (search, pixel);

  for (unsigned k = RANK - search->rank; k < RANK; k++)
    if (box.centre[k] < search->border ||
        box.centre[k] + search->border >= volume->sizes[k])
      return false;
  for (size_t z = box.low[0]; z < box.end[0]; z++)
    for (size_t y = box.low[1]; y < box.end[1]; y++)
      for (size_t x = box.low[2]; x < box.end[2]; x++) {
        const size_t other = z * volume->steps[0] + y * volume->steps[1] + x;
        const double rival = score_at (search, other);

        if (rival > score || (rival == score && other < pixel))
          return false;
      }
  return true;
}

/* Returns how many there are; with @peaks it also stores them. */
static size_t
list_summits (const Volume *volume, XcPeak *peaks)
{
  size_t count = 0;

  for (size_t pixel = 0; pixel < volume->n_pixels; pixel++) {
    const double score = score_at (volume->search, pixel);

    if (score > volume->search->threshold && is_summit (volume, pixel)) {
      if (peaks != NULL)
        peaks[count] = (XcPeak){ .pixel = pixel, .score = score };
      count++;
    }
  }
  return count;
}

static int
compare_peaks (const void *first, const void *second)
{
  const XcPeak *a = first;
  const XcPeak *b = second;

  if (a->score != b->score)
    return a->score > b->score ? -1 : 1;
  return (a->pixel > b->pixel) - (a->pixel < b->pixel);
}

static double
squared_gap (size_t a, size_t b)
{
  return ((double) a - (double) b) * ((double) a - (double) b);
}

static void
exclude_round (const Volume *volume, size_t pixel, bool *is_excluded)
{
  const double radius = volume->search->exclusion_radius;
  const Box box = box_round (
      volume, pixel, (size_t) fmin (radius, (double) volume->n_pixels));

  for (size_t z = box.low[0]; z < box.end[0]; z++)
    for (size_t y = box.low[1]; y < box.end[1]; y++)
      for (size_t x = box.low[2]; x < box.end[2]; x++)
        if (squared_gap (z, box.centre[0]) + squared_gap (y, box.centre[1]) +
                squared_gap (x, box.centre[2]) <=
            radius * radius)
          is_excluded[z * volume->steps[0] + y * volume->steps[1] + x] = true;
}

/* On each axis, the top of the parabola through the peak and its neighbours. */
static void
locate (const Volume *volume, XcPeak *peak)
{
  const XcPeakSearch *search = volume->search;
  const Box box = box_round (volume, peak->pixel, 1);

  for (unsigned k = RANK - search->rank; k < RANK; k++) {
    double offset = 0;

    if (box.end[k] - box.low[k] == 3) {
      const double rise =
          peak->score - score_at (search, peak->pixel - volume->steps[k]);
      const double fall =
          peak->score - score_at (search, peak->pixel + volume->steps[k]);

      offset = (rise - fall) / (rise + fall) / 2;
    }
    peak->position[k + search->rank - RANK] =
        (double) box.centre[k] + (isfinite (offset) ? offset : 0);
  }
}

bool
xc_peaks_find (
    const XcPeakSearch *search, XcPeak **peaks, size_t *count, XcError *error)
{
  const Volume volume = volume_of (search);
  const size_t n_summits = list_summits (&volume, NULL);
  XcPeak *found = xc_host_alloc ((n_summits + 1) * sizeof *found, error);
  bool *is_excluded = xc_host_alloc (volume.n_pixels, error);

  *peaks = found;
  *count = 0;
  if (found == NULL || is_excluded == NULL) {
    free (is_excluded);
    return false;
  }

  memset (is_excluded, 0, volume.n_pixels);
  list_summits (&volume, found);
  qsort (found, n_summits, sizeof *found, compare_peaks);
  for (size_t i = 0; i < n_summits; i++) {
    if (is_excluded[found[i].pixel])
      continue;
    exclude_round (&volume, found[i].pixel, is_excluded);
    locate (&volume, &found[i]);
    found[(*count)++] = found[i];
    if (*count == search->max_peaks)
      break;
  }
  free (is_excluded);
  return true;
}
