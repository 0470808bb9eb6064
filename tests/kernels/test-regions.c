/* Jackknife regions: their shares, and how compact they are. */
#include <math.h>

#include "kernels/regions/regions.h"
#include "tests/support/host-points.h"

typedef struct {
  gdouble count;
  gdouble sum[3];
  gdouble squares;
  gdouble lo[3], hi[3];
} Tally;

static gint32 *
label (const XcRegionSpec *spec, const XcPoints *shaper, const XcPoints *points)
{
  XcContext context = { 0 };
  XcRegions *regions = xc_regions_new (&context, spec, shaper);
  gint32 *labels = g_new (gint32, points->count);

  fail_unless (regions != NULL, "%s", context.error.message);
  fail_unless (xc_regions_label (&context, regions, points, labels));
  xc_regions_free (regions);
  return labels;
}

static Tally *
tally (const XcRegionSpec *spec, const XcPoints *shaper, const XcPoints *points)
{
  g_autofree gint32 *labels = label (spec, shaper, points);
  Tally *tallies = g_new0 (Tally, spec->n_regions);

  for (gsize i = 0; i < points->count; i++) {
    g_assert_cmpuint ((gsize) labels[i], <, spec->n_regions);

    Tally *region = &tallies[labels[i]];
    for (guint axis = 0; axis < 3; axis++) {
      const gdouble at = points->position[axis][i * points->stride];

      region->sum[axis] += at;
      region->squares += at * at;
      region->lo[axis] = region->count > 0 ? MIN (region->lo[axis], at) : at;
      region->hi[axis] = region->count > 0 ? MAX (region->hi[axis], at) : at;
    }
    region->count++;
  }
  return tallies;
}

/* The root of the mean squared distance from the region's middle. */
static gdouble
radius_of (const Tally *region)
{
  gdouble squared = region->squares / region->count;

  for (guint axis = 0; axis < 3; axis++)
    squared -= pow (region->sum[axis] / region->count, 2);
  return sqrt (squared);
}

/* In degrees. */
typedef struct {
  gdouble ra[2], dec[2];
} Patch;

static gdouble
sine (gdouble degrees)
{
  return sin (degrees * G_PI / 180);
}

static gdouble
area_of (const Patch *patch)
{
  return (patch->ra[1] - patch->ra[0]) * G_PI / 180 *
      (sine (patch->dec[1]) - sine (patch->dec[0]));
}

static const struct {
  Patch patches[2];
  gsize n_regions;
  gdouble share_tolerance;
} footprints[] = {
  { { { { -30, 30 }, { -10, 10 } } }, 13, 0.002 },
  { { { { 0, 360 }, { 70, 90 } } }, 7, 0.002 },
  { { { { 0, 360 }, { -90, -60 } } }, 32, 0.004 },
  { { { { 0, 360 }, { -90, 90 } } }, 50, 0.006 },
  { { { { 10, 10.01 }, { 5, 5.02 } } }, 9, 0.002 },
  { { { { 110, 260 }, { 0, 60 } }, { { -40, 45 }, { -10, 35 } } }, 40, 0.1 },
  { { { { 0, 360 }, { 50, 90 } }, { { 0, 360 }, { -90, -65 } } }, 23, 0.1 },
};

GST_START_TEST (sky_regions_are_equal_and_compact)
{
  g_autoptr (GRand) random = g_rand_new_with_seed ((guint32) __i__);
  g_autoptr (TestHostPoints) in = test_host_points_new (random, 20000, 0, 1);
  const Patch *patches = footprints[__i__].patches;
  const XcRegionSpec spec = { footprints[__i__].n_regions, true, { 0 } };
  const gdouble area = area_of (patches) + area_of (patches + 1);
  const gdouble n_regions = (gdouble) spec.n_regions;
  gdouble **at = in->columns;

  for (gsize i = 0; i < in->points.count; i++) {
    const Patch *patch = patches + (at[0][i] * area > area_of (patches));
    const gdouble ra = g_rand_double_range (random, patch->ra[0], patch->ra[1]);
    const gdouble z = g_rand_double_range (
        random, sine (patch->dec[0]), sine (patch->dec[1]));

    at[0][i] = sqrt (1 - z * z) * sine (ra + 90);
    at[1][i] = sqrt (1 - z * z) * sine (ra);
    at[2][i] = z;
  }

  g_autofree Tally *regions = tally (&spec, &in->points, &in->points);
  for (gsize k = 0; k < spec.n_regions; k++) {
    g_assert_cmpfloat_with_epsilon (regions[k].count * n_regions / 20000, 1,
        footprints[__i__].share_tolerance);
    /* A disc has the radius 0.40, and a strip of 1 by 6 has 0.72. */
    g_assert_cmpfloat (
        radius_of (&regions[k]), <, 0.7 * sqrt (area / n_regions));
  }

  /* Distances do not matter. Powers of 2 leave the directions' bits alone. */
  g_autofree gint32 *near = label (&spec, &in->points, &in->points);
  for (gsize i = 0; i < in->points.count; i++)
    for (guint axis = 0; axis < 3; axis++)
      at[axis][i] = ldexp (at[axis][i], (gint) (i % 11));
  g_autofree gint32 *far = label (&spec, &in->points, &in->points);
  fail_unless (memcmp (near, far, in->points.count * sizeof *far) == 0);
}
GST_END_TEST

GST_START_TEST (open_regions_are_equal_and_compact)
{
  g_autoptr (GRand) random = g_rand_new_with_seed (1);
  g_autoptr (TestHostPoints) in =
      test_host_points_new (random, 22200, 1e3, 1001);
  const XcRegionSpec spec = { .n_regions = 37 };

  in->points.stride = 2;
  in->points.count /= 2;
  g_autofree Tally *regions = tally (&spec, &in->points, &in->points);
  for (gsize k = 0; k < spec.n_regions; k++) {
    fail_unless_equals_int (regions[k].count, 300);
    /* A cube has the radius 0.5. */
    g_assert_cmpfloat (radius_of (&regions[k]), <, 0.7 * cbrt (1.0 / 37));
  }
}
GST_END_TEST

GST_START_TEST (a_large_catalogue_is_sampled_without_bias)
{
  const gsize count = 1 << 21;
  g_autofree gdouble *x = g_new (gdouble, count);
  const XcPoints points = { count, 1, { x, x, x }, NULL, NULL, NULL };

  /* Neither the first half of the rows nor every second row is typical. */
  for (gsize i = 0; i < count; i++)
    x[i] = (gdouble) (i + i % 2 * count);

  g_autofree Tally *regions =
      tally (&(XcRegionSpec){ .n_regions = 3 }, &points, &points);
  for (guint k = 0; k < 3; k++)
    g_assert_cmpfloat_with_epsilon (
        regions[k].count * 3 / (gdouble) count, 1, 0.01);
}
GST_END_TEST

static const XcRegionSpec boxes[] = {
  { 1, false, { 1, 1, 1 } },
  { 7, false, { 1, 1, 1 } },
  { 27, false, { 5, 5, 5 } },
  { 61, false, { 3, 1, 2 } },
};

GST_START_TEST (a_periodic_box_is_cut_into_equal_boxes)
{
  const XcRegionSpec *spec = &boxes[__i__];
  g_autoptr (GRand) random = g_rand_new_with_seed (1);
  g_autoptr (TestHostPoints) in =
      test_host_points_new (random, 2000 * spec->n_regions, 0, 1);
  const gdouble share =
      spec->box[0] * spec->box[1] * spec->box[2] / (gdouble) spec->n_regions;

  for (gsize i = 0; i < in->points.count; i++)
    for (guint axis = 0; axis < 3; axis++)
      in->columns[axis][i] *= spec->box[axis];

  g_autofree Tally *regions = tally (spec, NULL, &in->points);
  for (gsize k = 0; k < spec->n_regions; k++) {
    gdouble volume = 1;

    for (guint axis = 0; axis < 3; axis++) {
      const gdouble side = regions[k].hi[axis] - regions[k].lo[axis];

      volume *= side;
      g_assert_cmpfloat (
          side, <, (spec->n_regions == 27 ? 1 : 2) * cbrt (share));
    }
    g_assert_cmpfloat_with_epsilon (volume / share, 1, 0.01);
  }

  g_autofree gint32 *inside = label (spec, NULL, &in->points);
  for (gsize i = 0; i < in->points.count; i++)
    in->columns[i % 3][i] += ((gdouble) (i % 5) - 2) * spec->box[i % 3];
  g_autofree gint32 *outside = label (spec, NULL, &in->points);
  fail_unless (
      memcmp (inside, outside, in->points.count * sizeof *inside) == 0);
}
GST_END_TEST

GST_START_TEST (every_region_gets_a_point_of_a_lattice_with_repeats)
{
  g_autoptr (GRand) random = g_rand_new_with_seed (1);
  g_autoptr (TestHostPoints) in = test_host_points_new (random, 900, 0, 0);
  XcContext context = { 0 };

  /* 60 places, of which one has most of the points. */
  for (gsize i = 0; i < 240; i++) {
    in->columns[0][i] = (gdouble) (i % 60 % 10);
    in->columns[1][i] = floor ((gdouble) (i % 60) / 10);
  }
  for (gsize n_regions = 1; n_regions <= 60; n_regions++) {
    g_autofree Tally *regions = tally (
        &(XcRegionSpec){ .n_regions = n_regions }, &in->points, &in->points);

    for (gsize k = 0; k < n_regions; k++)
      g_assert_cmpfloat (regions[k].count, >, 0);
  }

  static const struct {
    gsize n_regions;
    const gchar *cause;
  } refusals[] = { { 61, "too few distinct positions for 61" },
    { 901, "900 points" }, { 0, "0 regions" }, { 4097, "4097 regions" } };
  for (guint i = 0; i < G_N_ELEMENTS (refusals); i++) {
    const XcRegionSpec spec = { .n_regions = refusals[i].n_regions };

    fail_unless (xc_regions_new (&context, &spec, &in->points) == NULL);
    test_assert_mentions (context.error.message, refusals[i].cause);
  }
}
GST_END_TEST

static GBytes *
fit_and_label (XcContext *context, const XcPoints *points)
{
  XcRegions *regions =
      xc_regions_new (context, &(XcRegionSpec){ 3, true, { 0 } }, points);
  g_autofree gint32 *labels = g_new (gint32, points->count);
  const bool is_done =
      regions != NULL && xc_regions_label (context, regions, points, labels);

  xc_regions_free (regions);
  return is_done ? g_bytes_new (labels, points->count * sizeof *labels) : NULL;
}

GST_START_TEST (regions_are_reproducible_and_can_be_cancelled)
{
  test_assert_host_kernel_behaves (fit_and_label, 140000);
}
GST_END_TEST

static void
add_cases (TCase *cases)
{
  TEST_ADD_FOR_EACH (cases, sky_regions_are_equal_and_compact, footprints);
  tcase_add_test (cases, open_regions_are_equal_and_compact);
  tcase_add_test (cases, a_large_catalogue_is_sampled_without_bias);
  TEST_ADD_FOR_EACH (cases, a_periodic_box_is_cut_into_equal_boxes, boxes);
  tcase_add_test (cases, every_region_gets_a_point_of_a_lattice_with_repeats);
  tcase_add_test (cases, regions_are_reproducible_and_can_be_cancelled);
}

TEST_MAIN (add_cases)
