#include "tests/support/naive-regrid.h"

#include <math.h>

#include "tests/support/naive-sky.h"
#include "tests/support/suite.h"

void
naive_add_local (gdouble vector[3], gdouble ra, gdouble dec, gdouble east,
    gdouble north, gdouble out)
{
  const gdouble level = out * cos (dec) - north * sin (dec);

  vector[0] += level * cos (ra) - east * sin (ra);
  vector[1] += level * sin (ra) + east * cos (ra);
  vector[2] += out * sin (dec) + north * cos (dec);
}

gdouble
naive_unwarp (
    const NaiveField *field, gdouble x, gdouble y, gdouble direction[3])
{
  const gint centre = field->size / 2;
  const gdouble pixel = field->pixel * TEST_DEGREE;
  const gdouble a = field->slant[0], b = field->slant[1];
  const gdouble l = (centre - x) * pixel, m = (y - centre) * pixel;
  const gdouble half = 1 - a * l - b * m, square = l * l + m * m;
  const gdouble root = sqrt (half * half - (1 + a * a + b * b) * square);
  const gdouble t = square / (half + root);

  memset (direction, 0, 3 * sizeof (gdouble));
  naive_add_local (direction, field->ra * TEST_DEGREE, field->dec * TEST_DEGREE,
      l + a * t, m + b * t, 1 - t);
  return root > 0 ? pixel * pixel / (1 - t - a * (l + a * t) - b * (m + b * t))
                  : 0;
}

typedef struct {
  gdouble place[3];
  gdouble offset[3];
} Source;

static void
unrefract (const Source *sources, gdouble direction[3])
{
  const gdouble seen[3] = { direction[0], direction[1], direction[2] };

  for (gint pass = 0; pass < 3; pass++) {
    gdouble sum[3] = { 0 }, total = 0, length = 0;

    for (gint s = 0; s < N_SOURCES - 1; s++) {
      gdouble square = 0;

      for (gint i = 0; i < 3; i++)
        square += pow (direction[i] - sources[s].place[i], 2);
      total += 1 / (square * square);
      for (gint i = 0; i < 3; i++)
        sum[i] += sources[s].offset[i] / (square * square);
    }
    for (gint i = 0; i < 3; i++) {
      direction[i] = seen[i] - sum[i] / total;
      length += direction[i] * direction[i];
    }
    for (gint i = 0; i < 3; i++)
      direction[i] /= sqrt (length);
  }
}

static gint64
nested_number (gint64 nside, gint64 face, gint64 x, gint64 y)
{
  gint64 number = face * nside * nside;

  for (gint64 place = 1; x > 0 || y > 0; place *= 4, x /= 2, y /= 2)
    number += place * (x % 2 + 2 * (y % 2));
  return number;
}

gint64
naive_map_pixel_at (const NaiveField *field, const gdouble v[3])
{
  const gint64 n = field->nside;
  const gdouble t = fmod (atan2 (v[1], v[0]) / G_PI_2 + 4, 4), z = v[2];

  if (fabs (z) <= 2.0 / 3) {
    const gint64 p = (gint64) ((gdouble) n * (0.5 + t - 0.75 * z));
    const gint64 q = (gint64) ((gdouble) n * (0.5 + t + 0.75 * z));
    const gint64 ring = n + 1 + p - q, a = p / n, b = q / n;
    const gint64 face = a == b ? 4 + a % 4 : a < b ? a % 4 : 8 + b % 4;

    if (field->is_nested)
      return nested_number (n, face, q % n, n - 1 - p % n);
    return 2 * n * (n - 1) + 4 * n * (ring - 1) +
        (p + q + 7 * n + 2 - ring % 2) / 2 % (4 * n);
  }

  const gdouble s =
      (gdouble) n * hypot (v[0], v[1]) * sqrt (3 / (1 + fabs (z)));
  const gint64 p = (gint64) (s * fmod (t, 1));
  const gint64 q = (gint64) (s * (1 - fmod (t, 1)));
  const gint64 ring = p + q + 1;

  if (field->is_nested)
    return z > 0 ? nested_number (n, (gint64) t, n - 1 - q, n - 1 - p)
                 : nested_number (n, 8 + (gint64) t, p, q);
  return (gint64) (t * (gdouble) ring) +
      (z > 0 ? 2 * ring * (ring - 1) : 12 * n * n - 2 * ring * (ring + 1));
}

static int
compare_numbers (const void *a, const void *b)
{
  return (*(const gint64 *) a > *(const gint64 *) b) -
      (*(const gint64 *) a < *(const gint64 *) b);
}

gdouble
naive_map_pixel_area (const NaiveField *field)
{
  return G_PI / 3 / pow ((gdouble) field->nside, 2);
}

NaiveMapSums *
naive_regrid (const NaiveField *field, const NaiveSnapshot *image, gint plane,
    const gint64 *numbers, gsize n_pixels)
{
  const gint size = field->size, channel = plane / N_PRODUCTS;
  const gdouble scale = pow (TEST_LIGHT_M_PER_S / (150e6 + 30e6 * channel), 2);
  /* Enough for a few thousand in each map pixel. */
  const gint steps = (gint) CLAMP (
      50 * field->pixel * TEST_DEGREE / sqrt (naive_map_pixel_area (field)), 16,
      160);
  NaiveMapSums *sums = g_new0 (NaiveMapSums, n_pixels);
  Source sources[N_SOURCES] = { 0 };

  for (gint s = 0; s < N_SOURCES; s++) {
    const gdouble *terms = image->ionosphere[s];

    naive_add_local (sources[s].place, terms[0], terms[1], 0, 0, 1);
    naive_add_local (sources[s].offset, terms[0], terms[1], scale * terms[2],
        scale * terms[3], 0);
  }
  for (gint i = 0; i < size * size * steps * steps; i++) {
    const gint at = i / (steps * steps), k = i % (steps * steps);
    const gint row = at / size;
    const gdouble value = image->data[plane * size * size + at];
    const gdouble sensitivity = image->sensitivity[channel * size * size + at];
    gdouble direction[3];
    /* The golden ratio's lattice lines up with no edge. */
    const gdouble share =
        naive_unwarp (field, at % size - 0.5 + (k + 0.5) / (steps * steps),
            row - 0.5 + fmod ((k + 0.5) * 0.6180339887498949, 1), direction) /
        (steps * steps) / naive_map_pixel_area (field);

    if (share == 0 || isnan (value) || sensitivity == 0)
      continue;
    if (field->has_ionosphere)
      unrefract (sources, direction);

    const gint64 number = naive_map_pixel_at (field, direction);
    const gint64 *found =
        bsearch (&number, numbers, n_pixels, sizeof number, compare_numbers);
    if (found == NULL)
      fail ("the map lacks pixel %" G_GINT64_FORMAT, number);

    NaiveMapSums *sum = &sums[found - numbers];
    sum->flux += share * value;
    sum->cover += share;
    sum->weight += share * sensitivity * image->weight[plane];
  }
  return sums;
}
