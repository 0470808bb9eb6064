#include "tests/support/solution-files.h"

#include "tests/support/suite.h"

static GStrv
make_names (gchar letter, gsize count)
{
  GStrv names = g_new0 (gchar *, count + 1);

  for (gsize i = 0; i < count; i++)
    names[i] = g_strdup_printf ("%c%zu", letter, i);
  return names;
}

static gdouble *
make_ramp (gdouble first, gsize count)
{
  gdouble *ramp = g_new (gdouble, count);

  for (gsize i = 0; i < count; i++)
    ramp[i] = first + first / 10 * (gdouble) i;
  return ramp;
}

XcorrSolutionsLayout
test_solutions_layout (gsize n_tiles, gsize n_sources, gsize n_peeled,
    gsize n_jones_sources, gsize n_bands, gsize n_gain_bands)
{
  return (XcorrSolutionsLayout){ n_tiles, make_names ('T', n_tiles), n_sources,
    make_names ('S', n_sources), make_ramp (0.1, 2 * n_sources), n_peeled,
    n_jones_sources, n_bands, make_ramp (1e8, n_bands), n_gain_bands,
    make_ramp (1e8, n_gain_bands) };
}

static void
fill_matrices (
    XcJones *matrices, guint8 *states, gsize count, gsize cadence, gfloat sign)
{
  for (gsize i = 0; i < count; i++) {
    const gfloat real = (gfloat) (i + cadence);

    matrices[i] = (XcJones){ { { real, real }, { real, real } },
      { { 0, sign }, { 2 * sign, 3 * sign } } };
    states[i] = (guint8) (i % 7);
  }
}

void
test_solutions_fill (XcorrSolutions *solutions,
    const XcorrSolutionsLayout *layout, gsize cadence)
{
  const gdouble c = (gdouble) cadence;

  solutions->time = 1e9 + 8 * c + 4;
  solutions->duration_s = 8;
  solutions->rms_before = 20 + c;
  solutions->rms_after = 10 + c;
  for (gsize rank = 0; rank < layout->n_peeled; rank++) {
    const guint32 s = (guint32) ((rank + cadence) % layout->n_sources);

    solutions->fits[rank] = (XcSourceFit){ s,
      s == 1 && cadence == 1 ? XC_FIT_SINGULAR : XC_FIT_GOOD, 50.0 + s,
      1 + s + c / 100, { (s + c) * 1e-6, -2e-6 * s } };
  }
  fill_matrices (solutions->jones, solutions->jones_states,
      layout->n_jones_sources * layout->n_bands * layout->n_tiles, cadence, 1);
  fill_matrices (solutions->gains, solutions->gain_states,
      layout->n_gain_bands * layout->n_tiles, cadence, -1);
}

void
test_write_solutions (
    const gchar *path, XcorrSolutionsLayout layout, gsize n_cadences)
{
  g_autoptr (GError) error = NULL;
  g_autoptr (XcorrSolutionsWriter) writer =
      xcorr_solutions_writer_new (path, &layout, &error);
  g_auto (XcorrSolutions) solutions = { 0 };

  xcorr_solutions_init (&solutions, &layout);
  for (gsize i = 0; error == NULL && i < n_cadences; i++) {
    test_solutions_fill (&solutions, &layout, i);
    xcorr_solutions_writer_add (writer, &solutions, &error);
  }
  if (error == NULL)
    xcorr_solutions_writer_finish (writer, &error);
  fail_if (error != NULL, "%s", error != NULL ? error->message : "");
  xcorr_solutions_layout_clear (&layout);
}
