#include "tests/support/random-catalogs.h"

#include <math.h>

TestRandoms *
test_randoms_new (const gchar *planes, const gchar *settings)
{
  g_autoptr (TestRun) run =
      test_launch ("randomcatalogsrc %s ! fakesink name=out", settings);
  g_auto (GStrv) names = g_strsplit (planes, " ", 3);
  TestRandoms *randoms = g_new0 (TestRandoms, 1);

  fail_unless_equals_string (run->stream->info.content, "catalog");
  fail_unless_equals_int (run->stream->info.n_planes, g_strv_length (names));
  for (guint i = 0; names[i] != NULL; i++) {
    randoms->planes[i] = test_run_plane (run, names[i]);
    randoms->columns[i] = g_bytes_get_data (randoms->planes[i], NULL);
    randoms->n_rows = g_bytes_get_size (randoms->planes[i]) / sizeof (gdouble);
  }
  return randoms;
}

void
test_randoms_free (TestRandoms *randoms)
{
  for (guint i = 0; i < 3; i++)
    g_bytes_unref (randoms->planes[i]);
  g_free (randoms);
}

void
test_assert_drawn_from (
    const gdouble *counts, const gdouble *weights, gsize n_cells)
{
  gdouble n_drawn = 0;
  gdouble total = 0;
  gdouble chi_square = 0;
  gdouble freedom = -1;

  for (gsize i = 0; i < n_cells; i++) {
    n_drawn += counts[i];
    total += weights[i];
  }
  for (gsize i = 0; i < n_cells; i++) {
    const gdouble expected = n_drawn * weights[i] / total;

    fail_if (
        expected == 0 && counts[i] > 0, "cell %zu has %g points", i, counts[i]);
    if (expected > 0) {
      chi_square += pow (counts[i] - expected, 2) / expected;
      freedom++;
    }
  }

  /* Wilson and Hilferty: the cube root is nearly normal. */
  const gdouble variance = 2 / (9 * freedom);
  fail_unless (cbrt (chi_square / freedom) < 1 - variance + 4 * sqrt (variance),
      "chi-square is %g for %g degrees of freedom", chi_square, freedom);
}
