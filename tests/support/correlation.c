#include "tests/support/correlation.h"

#include <math.h>
#include <string.h>

#include "tests/support/suite.h"

static gsize
data_bytes (const NaiveVoltages *shape)
{
  return shape->n_antennas * shape->n_channels * shape->n_samples *
      shape->n_pols * naive_number_bytes (shape->format);
}

static gsize
mask_bytes (const NaiveVoltages *shape)
{
  return shape->n_antennas * shape->n_mask_channels * shape->n_samples;
}

TestVoltages *
test_voltages_new (NaiveVoltages shape, guint32 seed)
{
  g_autoptr (GRand) random = g_rand_new_with_seed (seed);
  TestVoltages *voltages = g_new0 (TestVoltages, 1);
  gsize size = data_bytes (&shape);

  voltages->data =
      g_bytes_unref_to_data (test_random_bytes (random, size), &size);
  for (gsize i = 0; strchr (shape.format, 'f') != NULL && i < size / 4; i++)
    ((gfloat *) voltages->data)[i] =
        (gfloat) g_rand_double_range (random, -3, 4);

  voltages->caps = g_strdup_printf ("application/x-ndarray,content=voltage,"
                                    "format=%s,axes=ant:chan:time:pol,ant=%zu,"
                                    "chan=%zu,time=0,pol=%zu",
      shape.format, shape.n_antennas, shape.n_channels, shape.n_pols);
  if (shape.n_mask_channels > 0) {
    voltages->valid =
        memset (g_malloc (mask_bytes (&shape)), 1, mask_bytes (&shape));
    test_voltages_describe (voltages,
        shape.n_mask_channels > 1 ? "planes=valid/u8/ant:chan:time"
                                  : "planes=valid/u8/ant:time");
  }
  voltages->shape = shape;
  voltages->shape.data = voltages->data;
  voltages->shape.valid = voltages->valid;
  return voltages;
}

void
test_voltages_free (TestVoltages *voltages)
{
  g_free (voltages->data);
  g_free (voltages->valid);
  g_free (voltages->caps);
  g_free (voltages);
}

void
test_voltages_describe (TestVoltages *voltages, const gchar *fields)
{
  g_autofree gchar *old = voltages->caps;

  voltages->caps = g_strconcat (old, ",", fields, NULL);
}

GPtrArray *
test_voltages_cut (const TestVoltages *voltages, gsize slab_size)
{
  g_autoptr (GBytes) data =
      g_bytes_new_static (voltages->data, data_bytes (&voltages->shape));
  g_autoptr (GBytes) valid =
      g_bytes_new_static (voltages->valid, mask_bytes (&voltages->shape));
  GBytes *const planes[] = { data, valid };

  return test_cut_array (
      voltages->caps, planes, voltages->shape.n_samples, slab_size);
}

TestRun *
test_correlate_buffers (
    const TestVoltages *voltages, GPtrArray *buffers, const gchar *settings)
{
  return test_feed (
      voltages->caps, buffers, "correlator %s ! fakesink name=out", settings);
}

TestRun *
test_correlate (
    const TestVoltages *voltages, gsize slab_size, const gchar *settings)
{
  g_autoptr (GPtrArray) buffers = test_voltages_cut (voltages, slab_size);
  TestRun *run = test_correlate_buffers (voltages, buffers, settings);

  fail_if (run->error != NULL, "%s: %s", voltages->caps, run->error);
  return run;
}

typedef struct {
  const gfloat *data;
  const gfloat *weights;
  const guint8 *flags;
  const gint32 *antennas;
} Cursor;

static gboolean
is_close (gfloat actual, long double wanted, long double allowed)
{
  return allowed == 0
      ? actual == (gfloat) wanted
      : fabsl (actual - wanted) <= allowed + fabsl (wanted) * 0x1p-24;
}

static void
check_baseline (Cursor *cursor, const NaiveVoltages *voltages, gsize a, gsize b,
    TestIntegration integration, TestExpectation expectation)
{
  const gsize n_pols = voltages->n_pols;

  if (cursor->antennas[0] != (gint32) a || cursor->antennas[1] != (gint32) b)
    fail ("the row of %zu, %zu is labelled %d, %d", a, b, cursor->antennas[0],
        cursor->antennas[1]);
  cursor->antennas += 2;

  for (gsize k = 0; k < voltages->n_channels * n_pols * n_pols; k++) {
    const gsize channel = k / (n_pols * n_pols);
    const gsize i = a * n_pols + k / n_pols % n_pols;
    const gsize j = b * n_pols + k % n_pols;
    const NaiveSum sum = naive_correlate (
        voltages, channel, i, j, integration.start, integration.end);
    const long double im = expectation.conjugate_first ? -sum.im : sum.im;
    const long double allowed = sum.magnitude * expectation.tolerance;
    const gfloat weight =
        (gfloat) ((gdouble) sum.n_valid / (gdouble) integration.span);

    if (!is_close (cursor->data[0], sum.re, allowed) ||
        !is_close (cursor->data[1], im, i == j ? 0 : allowed) ||
        *cursor->weights != weight || *cursor->flags != (sum.n_valid == 0))
      fail (
          "%s [%zu][%zu][%zu][%zu], inputs %zu and %zu, channel %zu, from %zu: "
          "%.9g%+.9gi, weight %g, flag %d; wanted %.9Lg%+.9Lgi, weight %g",
          voltages->format, voltages->n_antennas, voltages->n_channels,
          voltages->n_samples, n_pols, i, j, channel, integration.start,
          cursor->data[0], cursor->data[1], *cursor->weights, *cursor->flags,
          sum.re, im, weight);
    cursor->data += 2;
    cursor->weights++;
    cursor->flags++;
  }
}

void
test_check_visibilities (const TestRun *run, const NaiveVoltages *voltages,
    const TestIntegration *integrations, gsize n_integrations,
    TestExpectation expectation)
{
  const gsize n_antennas = voltages->n_antennas;
  g_autoptr (GBytes) data = test_run_plane (run, "data");
  g_autoptr (GBytes) weights = test_run_plane (run, "weights");
  g_autoptr (GBytes) flags = test_run_plane (run, "flags");
  g_autoptr (GBytes) antennas = test_run_plane (run, "antennas");
  Cursor cursor = { g_bytes_get_data (data, NULL),
    g_bytes_get_data (weights, NULL), g_bytes_get_data (flags, NULL),
    g_bytes_get_data (antennas, NULL) };

  fail_if (run->error != NULL, "%s", run->error);
  fail_unless_equals_uint64 (g_bytes_get_size (flags),
      n_integrations * n_antennas * (n_antennas + 1) / 2 *
          voltages->n_channels * voltages->n_pols * voltages->n_pols);
  for (gsize k = 0; k < n_integrations; k++)
    for (gsize a = 0; a < n_antennas; a++)
      for (gsize b = a; b < n_antennas; b++)
        check_baseline (&cursor, voltages, a, b, integrations[k], expectation);
}
