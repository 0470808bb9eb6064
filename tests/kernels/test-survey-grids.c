/* Sky pixels and the density grid, against direct sums. */
#include <math.h>

#include "kernels/density/density.h"
#include "kernels/pixels/pixels.h"
#include "tests/support/host-points.h"

#define MAX_BINS 12

typedef struct {
  gdouble n_points, weights, squared_weights;
} PixelSums;

/* Finds the pixel by walking along the edges. */
static guint
naive_pixel (guint n_rings, gdouble *const *position, gsize i, gint32 region)
{
  const gdouble dec =
      atan2 (position[2][i], hypot (position[0][i], position[1][i]));
  const gdouble ra =
      fmod (atan2 (position[1][i], position[0][i]) + 2 * G_PI, 2 * G_PI);
  guint ring = 0;
  guint column = 0;

  while (ring + 1 < n_rings && dec >= asin (2.0 * (ring + 1) / n_rings - 1))
    ring++;
  while (ra >= G_PI * (column + 1) / n_rings)
    column++;
  return (ring * 2 * n_rings + column) * 3 + (guint) region;
}

static void
assert_centred (const XcPixels *pixels, gsize i, guint n_rings)
{
  const gdouble x = pixels->centre[0][i];
  const gdouble y = pixels->centre[1][i];
  const gdouble z = pixels->centre[2][i];

  fail_unless (fabs (x * x + y * y + z * z - 1) < 1e-14);
  fail_unless (fabs (remainder ((z + 1) / 2 * n_rings - 0.5, 1)) < 1e-12);
  fail_unless (
      fabs (remainder (atan2 (y, x) / G_PI * n_rings - 0.5, 1)) < 1e-12);
}

GST_START_TEST (pixels_hold_the_direct_sums)
{
  g_autoptr (GRand) random = g_rand_new_with_seed ((guint32) __i__);
  const guint n_rings =
      __i__ == 0 ? 1 : (guint) g_rand_int_range (random, 2, 30);
  g_autoptr (TestHostPoints) in =
      test_host_points_new (random, __i__ < 2 ? 150000 : 700, -3, 3);
  g_autofree PixelSums *expected = g_new0 (PixelSums, 6 * n_rings * n_rings);
  g_autofree gint32 *regions = g_new0 (gint32, in->points.count);
  XcPoints points = in->points;
  XcContext context = { 0 };
  XcPixels pixels;
  gdouble n_found = 0;

  /* Both poles, and RA = 0. */
  in->columns[0][0] = in->columns[1][0] = in->columns[1][12] = 0;
  in->columns[0][6] = in->columns[1][6] = 0;
  in->columns[2][0] = in->columns[0][12] = 1;
  in->columns[2][6] = -1;
  for (gsize i = 0; __i__ % 2 == 1 && i < points.count; i++)
    regions[i] = g_rand_int_range (random, 0, 3);
  points.region = __i__ % 2 == 1 ? regions : NULL;
  points.weight = __i__ == 2 ? NULL : points.weight;
  points.stride = __i__ < 3 ? 1 : 3;
  points.count /= points.stride;
  for (gsize i = 0; i < points.count * points.stride; i += points.stride) {
    PixelSums *sums =
        &expected[naive_pixel (n_rings, in->columns, i, regions[i])];
    const gdouble weight = points.weight != NULL ? points.weight[i] : 1;

    sums->n_points++;
    sums->weights += weight;
    sums->squared_weights += weight * weight;
  }

  fail_unless (xc_pixels_sum (&context, n_rings, &points, &pixels));
  fail_unless ((pixels.region == NULL) == (points.region == NULL));
  for (gsize i = 0; i < pixels.count; i++) {
    PixelSums *sums = &expected[naive_pixel (n_rings, pixels.centre, i,
        pixels.region != NULL ? pixels.region[i] : 0)];

    assert_centred (&pixels, i, n_rings);
    /* The sums follow the rows, so even their rounding is the same. */
    fail_unless (sums->n_points > 0 && pixels.n_points[i] == sums->n_points &&
        pixels.weights[i] == sums->weights &&
        pixels.squared_weights[i] == sums->squared_weights);
    n_found += sums->n_points;
    sums->n_points = 0;
  }
  fail_unless (n_found == (gdouble) points.count);
  xc_pixels_clear (&pixels);
}
GST_END_TEST

GST_START_TEST (the_finest_pixels_take_no_more_memory)
{
  g_autoptr (GRand) random = g_rand_new_with_seed (1);
  g_autoptr (TestHostPoints) in = test_host_points_new (random, 100, -1, 1);
  XcContext context = { 0 };
  XcPixels pixels;

  fail_unless (
      xc_pixels_sum (&context, XC_PIXELS_MAX_RINGS, &in->points, &pixels));
  fail_unless_equals_uint64 (pixels.count, 100);
  xc_pixels_clear (&pixels);
  in->points.count = 0;
  fail_unless (xc_pixels_sum (&context, 8, &in->points, &pixels));
  fail_unless_equals_uint64 (pixels.count, 0);
  xc_pixels_clear (&pixels);
  fail_if (xc_pixels_sum (&context, 0, &in->points, &pixels));
  test_assert_mentions (context.error.message, "0 rings");
}
GST_END_TEST

/* The share of a cloud at @at, and of its images, in a cell; both in cells. */
static gdouble
naive_share (gdouble at, gint cell, gint n_cells)
{
  gdouble share = 0;

  for (gint image = -2; image <= 2; image++) {
    const gdouble u =
        fabs (remainder (at - (cell + 0.5), n_cells) + image * n_cells);

    if (u < 0.5)
      share += 0.75 - u * u;
    else if (u < 1.5)
      share += (1.5 - u) * (1.5 - u) / 2;
  }
  return share;
}

static gint
index_on (const gint n[3], gint cell, gint axis)
{
  for (gint faster = 2; faster > axis; faster--)
    cell /= n[faster];
  return cell % n[axis];
}

static gdouble *
naive_delta (const XcDensitySpec *spec, const gint n[3], const XcPoints *points)
{
  const gint size = n[0] * n[1] * n[2];
  gdouble *delta = g_new0 (gdouble, size);
  gdouble total = 0;

  for (gsize i = 0; i < points->count * points->stride; i += points->stride) {
    for (gint cell = 0; cell < size; cell++) {
      gdouble mass = points->weight != NULL ? points->weight[i] : 1;

      for (gint axis = 0; axis < 3 && mass != 0; axis++)
        mass *=
            naive_share (points->position[axis][i] / spec->box[axis] * n[axis],
                index_on (n, cell, axis), n[axis]);
      delta[cell] += mass;
      total += mass;
    }
  }
  for (gint cell = 0; cell < size; cell++)
    delta[cell] = delta[cell] * size / total - 1;
  return delta;
}

static void
assert_direct_means (const XcDensitySpec *spec, const gint n[3],
    const XcPoints *first, const XcPoints *second)
{
  const gint size = n[0] * n[1] * n[2];
  const gdouble *edges = spec->binning.edges;
  g_autofree gdouble *a = naive_delta (spec, n, first);
  g_autofree gdouble *b =
      naive_delta (spec, n, second != NULL ? second : first);
  gdouble xi[MAX_BINS], sums[MAX_BINS] = { 0 };
  guint64 n_offsets[MAX_BINS], n_pairs[MAX_BINS] = { 0 };
  XcContext context = { 0 };

  for (gint pair = 0; pair < size * size; pair++) {
    gdouble r = 0;

    for (gint axis = 0; axis < 3; axis++) {
      const gint apart = ABS (
          index_on (n, pair / size, axis) - index_on (n, pair % size, axis));

      r = hypot (r, MIN (apart, n[axis] - apart) * spec->box[axis] / n[axis]);
    }
    for (gsize bin = 0; bin < spec->binning.n_bins; bin++) {
      if (r + 1e-9 >= edges[bin] && r + 1e-9 < edges[bin + 1]) {
        sums[bin] += a[pair / size] * b[pair % size];
        n_pairs[bin]++;
      }
    }
  }
  fail_unless (
      xc_density_correlate (&context, spec, first, second, xi, n_offsets));
  for (gsize bin = 0; bin < spec->binning.n_bins; bin++) {
    fail_unless_equals_uint64 (n_offsets[bin] * (guint64) size, n_pairs[bin]);
    if (n_pairs[bin] == 0)
      fail_unless (isnan (xi[bin]));
    else
      g_assert_cmpfloat_with_epsilon (
          xi[bin], sums[bin] / (gdouble) n_pairs[bin], 1e-11);
  }
}

static const struct {
  gdouble box[3];
  gint n[3];
  gsize n_bins;
  gdouble edges[MAX_BINS + 1];
} grids[] = {
  /* Offsets on the edges, and bins with none. */
  { { 8, 8, 8 }, { 8, 8, 8 }, 8, { 0, 0.5, 1, 1.1, 1.2, 2, 3, 3.5, 4 } },
  { { 0.7, 0.7, 0.7 }, { 7, 7, 7 }, 3, { 0.1, 0.2, 0.3, 0.35 } },
  { { 10, 6.2, 7.9 }, { 9, 6, 7 }, 4, { 0, 1.05, 1.7, 2.2, 3.1 } },
  { { 5, 9, 12 }, { 4, 8, 10 }, 2, { 0.3, 1.3, 2.4 } },
  { { 9, 1, 9 }, { 2, 1, 2 }, 1, { 0, 0.5 } },
  { { 1, 1, 1 }, { 1, 1, 1 }, 1, { 0, 0.5 } },
};

GST_START_TEST (the_grid_gives_the_means_over_its_pairs)
{
  g_autoptr (GRand) random = g_rand_new_with_seed ((guint32) __i__);
  const gint *n = grids[__i__].n;
  const gdouble *box = grids[__i__].box;
  const XcDensitySpec spec = { { box[0], box[1], box[2] },
    (gsize) MAX (n[0], n[2]), { grids[__i__].edges, grids[__i__].n_bins } };
  g_autoptr (TestHostPoints) a =
      test_host_points_new (random, 50, -box[1], 2 * box[1]);
  g_autoptr (TestHostPoints) b = test_host_points_new (random, 60, 0, box[0]);

  /* On the faces, and so near one that wrapping rounds onto it. */
  a->columns[0][0] = box[0];
  a->columns[1][0] = 0;
  a->columns[2][0] = -1e-300;
  b->points = (XcPoints){ .count = 30,
    .stride = 2,
    .position = { b->columns[0], b->columns[1], b->columns[2] } };
  assert_direct_means (&spec, n, &a->points, NULL);
  assert_direct_means (&spec, n, &b->points, NULL);
  assert_direct_means (&spec, n, &a->points, &b->points);
}
GST_END_TEST

static const gdouble some_edges[] = { 0, 0.1, 0.3, 0.5 };

GST_START_TEST (a_crowded_plane_is_filled_in_rounds)
{
  g_autoptr (GRand) random = g_rand_new_with_seed (1);
  g_autoptr (TestHostPoints) in = test_host_points_new (random, 1, 0, 1);
  const XcDensitySpec spec = { { 1, 1, 1 }, 4, { some_edges, 3 } };
  XcContext context = { 0 };
  gdouble xi[2][3];
  guint64 n_offsets[3];

  fail_unless (xc_density_correlate (
      &context, &spec, &in->points, NULL, xi[0], n_offsets));
  in->points.count = 1100001;
  in->points.stride = 0;
  fail_unless (xc_density_correlate (
      &context, &spec, &in->points, NULL, xi[1], n_offsets));
  for (guint bin = 0; bin < 3; bin++)
    g_assert_cmpfloat_with_epsilon (xi[0][bin], xi[1][bin], 1e-8);
}
GST_END_TEST

static GBytes *
correlate (XcContext *context, const XcPoints *points)
{
  const XcDensitySpec spec = { { 1, 1, 1 }, 30, { some_edges, 3 } };
  gdouble xi[3];
  guint64 n_offsets[3];

  return xc_density_correlate (context, &spec, points, points, xi, n_offsets)
      ? g_bytes_new (xi, sizeof xi)
      : NULL;
}

static GBytes *
pixelate (XcContext *context, const XcPoints *points)
{
  XcPixels pixels;
  GBytes *weights = xc_pixels_sum (context, 40, points, &pixels)
      ? g_bytes_new (pixels.weights, pixels.count * sizeof (gdouble))
      : NULL;

  xc_pixels_clear (&pixels);
  return weights;
}

GST_START_TEST (both_are_reproducible_and_can_be_cancelled)
{
  test_assert_host_kernel_behaves (correlate, 20000);
  test_assert_host_kernel_behaves (pixelate, 140000);
}
GST_END_TEST

GST_START_TEST (the_grid_refuses_what_it_cannot_do)
{
  g_autoptr (GRand) random = g_rand_new_with_seed (1);
  g_autoptr (TestHostPoints) in = test_host_points_new (random, 2, 0, 1);
  static const struct {
    XcDensitySpec spec;
    const gchar *cause;
  } cases[] = {
    { { { 1, 1, 1 }, 0, { some_edges, 3 } }, "0 cells" },
    { { { 1, 0, 1 }, 4, { some_edges, 3 } }, "periodic" },
    { { { 1, 0.9, 1 }, 4, { some_edges, 3 } }, "half" },
    { { { 1, 1, 1 }, 4, { some_edges, 3 } }, "sum to 0" },
  };
  XcContext context = { 0 };
  gdouble xi[3];
  guint64 n_offsets[3];

  in->columns[3][1] = -in->columns[3][0];
  for (guint i = 0; i < G_N_ELEMENTS (cases); i++) {
    fail_if (xc_density_correlate (
        &context, &cases[i].spec, &in->points, NULL, xi, n_offsets));
    test_assert_mentions (context.error.message, cases[i].cause);
  }
}
GST_END_TEST

static void
add_cases (TCase *cases)
{
  tcase_add_loop_test (cases, pixels_hold_the_direct_sums, 0, 6);
  tcase_add_test (cases, the_finest_pixels_take_no_more_memory);
  TEST_ADD_FOR_EACH (cases, the_grid_gives_the_means_over_its_pairs, grids);
  tcase_add_test (cases, a_crowded_plane_is_filled_in_rounds);
  tcase_add_test (cases, both_are_reproducible_and_can_be_cancelled);
  tcase_add_test (cases, the_grid_refuses_what_it_cannot_do);
}

TEST_MAIN (add_cases)
