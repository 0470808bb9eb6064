#include "tests/support/host-points.h"

#include <omp.h>

TestHostPoints *
test_host_points_new (GRand *random, gsize count, gdouble lo, gdouble hi)
{
  TestHostPoints *self = g_new0 (TestHostPoints, 1);
  gdouble **columns = self->columns;

  for (guint column = 0; column < 4; column++) {
    columns[column] = g_new (gdouble, count);
    for (gsize i = 0; i < count; i++)
      columns[column][i] = column < 3 ? g_rand_double_range (random, lo, hi)
                                      : g_rand_double_range (random, 0.5, 2);
  }
  self->points = (XcPoints){ .count = count,
    .stride = 1,
    .position = { columns[0], columns[1], columns[2] },
    .weight = columns[3] };
  return self;
}

void
test_host_points_free (TestHostPoints *points)
{
  for (guint column = 0; column < 4; column++)
    g_free (points->columns[column]);
  g_free (points);
}

typedef struct {
  guint n_reports;
  guint cancel_at;
} Listener;

static bool
listen (void *data, double fraction)
{
  Listener *listener = data;

  g_assert_true (fraction >= 0 && fraction <= 1);
  return ++listener->n_reports != listener->cancel_at;
}

void
test_assert_host_kernel_behaves (TestHostKernel kernel, gsize n_points)
{
  g_autoptr (GRand) random = g_rand_new_with_seed (1);
  g_autoptr (TestHostPoints) in =
      test_host_points_new (random, n_points, -1, 1);
  const gint n_threads = omp_get_max_threads ();
  Listener listener = { 0 };
  XcContext context = { .progress = listen, .progress_data = &listener };

  omp_set_num_threads (3);
  g_autoptr (GBytes) threaded = kernel (&context, &in->points);
  omp_set_num_threads (1);
  listener.n_reports = 0;
  g_autoptr (GBytes) alone = kernel (&context, &in->points);
  fail_unless (threaded != NULL && alone != NULL);
  test_assert_same_bytes (threaded, alone);

  const guint n_reports = listener.n_reports;
  for (guint half = 0; half <= 2; half++) {
    listener = (Listener){ .cancel_at = MAX (1, n_reports * half / 2) };
    context.error.status = XC_OK;
    fail_unless (kernel (&context, &in->points) == NULL);
    fail_unless_equals_int (context.error.status, XC_ERROR_CANCELLED);
    fail_unless_equals_int (listener.n_reports, listener.cancel_at);
  }
  omp_set_num_threads (n_threads);
}
