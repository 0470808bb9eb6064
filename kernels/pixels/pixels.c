#include "kernels/pixels/pixels.h"

#include <stdlib.h>

#include "kernels/runtime/keyed-rows.h"

#define JOB_ROWS (1 << 16)
#define OPERATIONS_PER_ROW 10

/* A key is (ring * 2 n_rings + column) * n_regions + region. */
typedef struct {
  const XcPoints *points;
  uint64_t n_rings;
  uint64_t n_regions;
  XcKeyedRows sorted;
  size_t *first_entries; /* for each job */
  XcPixels *pixels;
} Sum;

static uint64_t
index_of (double fraction, uint64_t count)
{
  const double index = fraction * (double) count;

  return index > 0 ? XC_MIN ((uint64_t) index, count - 1) : 0;
}

static uint64_t
key_of (const void *data, size_t row)
{
  const Sum *sum = data;
  const XcPoints *points = sum->points;
  const size_t i = row * points->stride;
  const double x = points->position[0][i];
  const double y = points->position[1][i];
  const double z = points->position[2][i];
  const double turns = atan2 (y, x) / (2 * M_PI);
  const uint64_t ring =
      index_of ((1 + z / sqrt (x * x + y * y + z * z)) / 2, sum->n_rings);
  const uint64_t column =
      index_of (turns < 0 ? turns + 1 : turns, 2 * sum->n_rings);

  return (ring * 2 * sum->n_rings + column) * sum->n_regions +
      (points->region != NULL ? (uint64_t) points->region[i] : 0);
}

static bool
starts_entry (const XcKeyedRows *sorted, size_t i)
{
  return i == 0 || sorted->keys[i] != sorted->keys[i - 1];
}

static void
place_entry (const Sum *sum, size_t entry, uint64_t key)
{
  const XcPixels *pixels = sum->pixels;
  const uint64_t pixel = key / sum->n_regions;
  const uint64_t ring = pixel / (2 * sum->n_rings);
  const uint64_t column = pixel % (2 * sum->n_rings);
  const double z = (double) (2 * ring + 1) / (double) sum->n_rings - 1;
  const double ra = M_PI * ((double) column + 0.5) / (double) sum->n_rings;
  const double radius = sqrt ((1 - z) * (1 + z));

  pixels->centre[0][entry] = radius * cos (ra);
  pixels->centre[1][entry] = radius * sin (ra);
  pixels->centre[2][entry] = z;
  if (pixels->region != NULL)
    pixels->region[entry] = (int32_t) (key % sum->n_regions);
}

/* A job has the entries that start in its rows, wherever they end. */
static void
fill_entries (const void *work, size_t job, void *scratch)
{
  const Sum *sum = work;
  const XcKeyedRows *sorted = &sum->sorted;
  const XcPoints *points = sum->points;
  const size_t end = XC_MIN ((job + 1) * JOB_ROWS, sorted->count);
  size_t entry = sum->first_entries[job];

  for (size_t first = job * JOB_ROWS; first < end; first++) {
    double weights = 0;
    double squared_weights = 0;
    size_t i = first;

    if (!starts_entry (sorted, first))
      continue;
    do {
      const double weight = points->weight != NULL
          ? points->weight[sorted->rows[i] * points->stride]
          : 1;

      weights += weight;
      squared_weights += weight * weight;
    } while (++i < sorted->count && !starts_entry (sorted, i));
    sum->pixels->n_points[entry] = (double) (i - first);
    sum->pixels->weights[entry] = weights;
    sum->pixels->squared_weights[entry] = squared_weights;
    place_entry (sum, entry++, sorted->keys[first]);
  }
}

static bool
allocate_entries (XcContext *context, Sum *sum)
{
  XcPixels *pixels = sum->pixels;
  double **columns[] = { &pixels->centre[0], &pixels->centre[1],
    &pixels->centre[2], &pixels->n_points, &pixels->weights,
    &pixels->squared_weights };

  sum->first_entries =
      xc_host_alloc (XC_DIV_UP (sum->sorted.count, JOB_ROWS) * sizeof (size_t),
          &context->error);
  if (sum->first_entries == NULL)
    return false;
  for (size_t i = 0; i < sum->sorted.count; i++) {
    if (i % JOB_ROWS == 0)
      sum->first_entries[i / JOB_ROWS] = pixels->count;
    pixels->count += starts_entry (&sum->sorted, i);
  }

  for (size_t i = 0; i < sizeof columns / sizeof *columns; i++) {
    *columns[i] =
        xc_host_alloc (pixels->count * sizeof (double), &context->error);
    if (*columns[i] == NULL)
      return false;
  }
  if (sum->points->region == NULL)
    return true;
  pixels->region =
      xc_host_alloc (pixels->count * sizeof (int32_t), &context->error);
  return pixels->region != NULL;
}

bool
xc_pixels_sum (XcContext *context, size_t n_rings, const XcPoints *points,
    XcPixels *pixels)
{
  Sum sum = { .points = points,
    .n_rings = n_rings,
    .n_regions = points->region != NULL ? XC_PAIR_MAX_REGIONS : 1,
    .pixels = pixels };

  *pixels = (XcPixels){ 0 };
  if (n_rings < 1 || n_rings > XC_PIXELS_MAX_RINGS)
    return xc_fail (&context->error, XC_ERROR_INVALID,
        "there are %zu rings of pixels, but from 1 to %d are needed", n_rings,
        XC_PIXELS_MAX_RINGS);

  const XcKeys keys = { key_of, &sum, points->count,
    2 * n_rings * n_rings * sum.n_regions - 1 };
  const bool is_done =
      xc_keyed_rows_sort (context, (XcSpan){ 0, 0.8 }, keys, &sum.sorted) &&
      allocate_entries (context, &sum) &&
      xc_run_jobs_in_span (context, (XcSpan){ 0.8, 1 },
          (XcJobs){ .run = fill_entries,
              .work = &sum,
              .count = XC_DIV_UP (points->count, JOB_ROWS),
              .n_operations = points->count * OPERATIONS_PER_ROW });

  xc_keyed_rows_clear (&sum.sorted);
  free (sum.first_entries);
  if (!is_done)
    xc_pixels_clear (pixels);
  return is_done;
}

void
xc_pixels_clear (XcPixels *pixels)
{
  for (int axis = 0; axis < 3; axis++)
    free (pixels->centre[axis]);
  free (pixels->n_points);
  free (pixels->weights);
  free (pixels->squared_weights);
  free (pixels->region);
  *pixels = (XcPixels){ 0 };
}
