#include "tests/support/pair-cases.h"

#include <math.h>

#include "tests/support/suite.h"

#define STRIDE 2
#define N_CLUMPS 7

static void
place_on_sky (GRand *random, gdouble position[3])
{
  const gdouble offset = pow (10, g_rand_double_range (random, -3, 1));
  const gdouble any_ra = g_rand_double_range (random, 0, 360);
  const gdouble any_dec =
      asin (g_rand_double_range (random, -1, 1)) * 180 / G_PI;
  const gdouble ras[] = { any_ra, any_ra, offset, 360 - offset, any_ra };
  const gdouble decs[] = { 90 - offset, offset - 90, any_dec / 9, any_dec / 9,
    any_dec };
  const guint place = g_rand_int (random) % G_N_ELEMENTS (ras);

  naive_sky_position (ras[place], decs[place], 1, position);
}

static gdouble
make_coordinate (GRand *random, TestPointKind kind, gsize index, gint axis)
{
  const gint clump = (gint) (index % N_CLUMPS);

  switch (kind) {
    case TEST_POINTS_LATTICE:
      return 10 * g_rand_int_range (random, axis == 0 ? -2 : 0, 11) +
          (g_rand_int_range (random, 0, 9) == 8);
    case TEST_POINTS_CLUMPS:
      if (index == 5 || index == 9)
        return g_rand_double_range (random, -1e8, 1e8);
      return (clump * (7 + 5 * axis)) % 40 +
          pow (10, 1 - clump) * g_rand_double_range (random, -1, 1);
    case TEST_POINTS_SURVEY:
      return 700 * (axis + 1) + g_rand_double_range (random, 0, 100);
    default:
      return g_rand_double_range (random, -50, 150);
  }
}

static gdouble
make_weight (GRand *random, TestWeightKind kind)
{
  switch (kind) {
    case TEST_WEIGHTS_NARROW:
      return g_rand_double_range (random, 500, 1500);
    case TEST_WEIGHTS_WIDE:
      return pow (10, g_rand_double_range (random, -9, -1));
    case TEST_WEIGHTS_SIGNED:
      return g_rand_int_range (random, -4, 5);
    default:
      return 1;
  }
}

TestPoints *
test_points_new (GRand *random, TestPointKind kind, TestWeightKind weights,
    gsize count, guint n_regions)
{
  TestPoints *made = g_new (TestPoints, 1);

  *made = (TestPoints){ g_new0 (NaivePoint, count + 1), count,
    weights != TEST_WEIGHTS_NONE };
  for (gsize i = 0; i < count; i++) {
    NaivePoint *point = &made->points[i];

    for (gint axis = 0; axis < 3; axis++)
      point->position[axis] = make_coordinate (random, kind, i, axis);
    if (kind == TEST_POINTS_SKY)
      place_on_sky (random, point->position);
    point->redshift = g_rand_boolean (random)
        ? g_rand_double (random)
        : g_rand_int_range (random, 0, 16) / 16.0;
    if (i > 0 && i % 50 == 0)
      *point = made->points[g_rand_int (random) % i];
    point->weight = make_weight (random, weights);
    point->region = n_regions > 1 ? g_rand_int (random) % (n_regions - 1) : 0;
  }
  return made;
}

void
test_points_free (TestPoints *points)
{
  g_free (points->points);
  g_free (points);
}

XcPairSpec
test_pair_spec (const NaivePairSetup *setup)
{
  static const gchar *const modes[] = { "r", "rp-pi", "s-mu", "theta", "radial",
    "theta-z" };
  XcPairSpec spec = { .n_binnings = setup->n_binnings,
    .aperture_deg = setup->aperture_deg };

  for (guint i = 0; i < G_N_ELEMENTS (modes); i++)
    if (g_str_equal (setup->mode, modes[i]))
      spec.mode = (XcPairMode) i;
  if (setup->los != NULL)
    spec.line_of_sight = g_str_equal (setup->los, "midpoint")
        ? XC_SIGHT_MIDPOINT
        : (XcLineOfSight) (setup->los[0] - 'x');
  for (guint i = 0; i < 3; i++) {
    spec.binnings[i] = (XcBinning){ setup->edges[i], setup->n_bins[i] };
    spec.box[i] = setup->box[i];
  }
  return spec;
}

static XcPoints
upload (XcContext *context, const TestPoints *from, XcScratch *scratch)
{
  const gsize length = (from->count + 1) * STRIDE;
  const gsize size = length * (5 * sizeof (gdouble) + sizeof (gint32));
  g_autofree gdouble *columns = memset (g_malloc (size), 0xff, size);
  gint32 *regions = (gint32 *) (columns + 5 * length);

  for (gsize i = 0; i < from->count; i++) {
    const NaivePoint *point = &from->points[i];

    for (gsize axis = 0; axis < 3; axis++)
      columns[axis * length + i * STRIDE] = point->position[axis];
    columns[3 * length + i * STRIDE] = point->redshift;
    columns[4 * length + i * STRIDE] = point->weight;
    regions[i * STRIDE] = (gint32) point->region;
  }
  fail_unless (xc_scratch_upload (context, scratch, columns, size));

  const gdouble *data = scratch->data;
  return (XcPoints){ from->count, STRIDE,
    { data, data + length, data + 2 * length }, data + 3 * length,
    from->is_weighted ? data + 4 * length : NULL,
    (const gint32 *) (data + 5 * length) };
}

NaivePairCounts *
test_count_pairs (XcContext *context, const XcPairSpec *spec, guint n_regions,
    const TestPoints *first, const TestPoints *second)
{
  return test_count_share (
      context, spec, n_regions, first, second, &(XcPairShare){ .n_shares = 1 });
}

NaivePairCounts *
test_count_share (XcContext *context, const XcPairSpec *spec, guint n_regions,
    const TestPoints *first, const TestPoints *second, XcPairShare *share)
{
  XcPairCounter *counter = xc_pair_counter_new (context, spec);

  if (counter == NULL)
    return NULL;

  g_autoptr (NaivePairCounts) counts = g_new (NaivePairCounts, 1);
  counts->n_bins = xc_pair_counter_n_bins (counter);

  const gsize size = (1 + 2 * n_regions) * counts->n_bins * sizeof (gdouble);
  counts->n_pairs = memset (g_malloc (size), 0xff, size);
  counts->weight_sums = memset (g_malloc (size), 0xff, size);

  XcScratch scratch[2] = { 0 };
  const XcPoints a = upload (context, first, &scratch[0]);
  const XcPoints b = second != NULL ? upload (context, second, &scratch[1]) : a;
  const gboolean counted =
      xc_pair_counter_run (context, counter, &a, second != NULL ? &b : NULL,
          &(XcPairCounts){ n_regions, counts->n_pairs, counts->weight_sums },
          share);

  xc_scratch_free (context, &scratch[0]);
  xc_scratch_free (context, &scratch[1]);
  xc_pair_counter_free (context, counter);
  return counted ? g_steal_pointer (&counts) : NULL;
}
