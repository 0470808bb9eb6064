#include <string.h>

#include "elements/formats/file-error.h"
#include "elements/formats/sky/solutions-series.h"

void
xcorr_solutions_layout_clear (XcorrSolutionsLayout *layout)
{
  g_strfreev (layout->tile_names);
  g_strfreev (layout->source_names);
  g_free (layout->directions);
  g_free (layout->band_hz);
  g_free (layout->gain_band_hz);
  *layout = (XcorrSolutionsLayout){ 0 };
}

void
xcorr_solutions_init (
    XcorrSolutions *solutions, const XcorrSolutionsLayout *layout)
{
  const gsize n_jones =
      layout->n_jones_sources * layout->n_bands * layout->n_tiles;
  const gsize n_gains = layout->n_gain_bands * layout->n_tiles;

  *solutions = (XcorrSolutions){ .fits = g_new0 (XcSourceFit, layout->n_peeled),
    .jones = g_new0 (XcJones, n_jones),
    .jones_states = g_new0 (guint8, n_jones),
    .gains = g_new0 (XcJones, n_gains),
    .gain_states = g_new0 (guint8, n_gains) };
}

void
xcorr_solutions_clear (XcorrSolutions *solutions)
{
  g_free (solutions->fits);
  g_free (solutions->jones);
  g_free (solutions->jones_states);
  g_free (solutions->gains);
  g_free (solutions->gain_states);
  *solutions = (XcorrSolutions){ 0 };
}

#define SERIES(name, type, items, item_bytes, stride, ...) \
  { \
    name, XCORR_HDF5_##type, \
        { sizeof ((guint64[]){ __VA_ARGS__ }) / sizeof (guint64), \
          { __VA_ARGS__ } }, \
        0, (guint8 *) (items), item_bytes, stride \
  }
#define ARRAY(name, type, items, ...) \
  SERIES (name, type, items, sizeof *(items), sizeof *(items), __VA_ARGS__)
#define FIT(member, type, ...) \
  SERIES ("fits/" #member, type, s->fits != NULL ? &s->fits->member : NULL, \
      sizeof s->fits->member, sizeof *s->fits, __VA_ARGS__)

gboolean
xcorr_solutions_list_series (const XcorrSolutionsLayout *layout,
    const XcorrSolutions *solutions, XcorrSeries series[XCORR_N_SERIES],
    GError **error)
{
  static const gsize number_bytes[] = { [XCORR_HDF5_U8] = 1,
    [XCORR_HDF5_I32] = 4,
    [XCORR_HDF5_F64] = 8,
    [XCORR_HDF5_CF32] = 8 };
  const XcorrSolutions *s = solutions;
  const guint64 peeled = layout->n_peeled, sources = layout->n_jones_sources;
  const guint64 bands = layout->n_bands, gain_bands = layout->n_gain_bands;
  const guint64 tiles = layout->n_tiles;
  const XcorrSeries all[XCORR_N_SERIES] = {
    ARRAY ("time", F64, &s->time, 1),
    ARRAY ("duration_s", F64, &s->duration_s, 1),
    ARRAY ("rms_before", F64, &s->rms_before, 1),
    ARRAY ("rms_after", F64, &s->rms_after, 1),
    FIT (source, I32, 1, peeled),
    FIT (state, I32, 1, peeled),
    FIT (apparent_jy, F64, 1, peeled),
    FIT (amplitude, F64, 1, peeled),
    FIT (offset, F64, 1, peeled, 2),
    ARRAY ("jones/matrix", CF32, s->jones, 1, sources, bands, tiles, 2, 2),
    ARRAY ("jones/state", U8, s->jones_states, 1, sources, bands, tiles),
    ARRAY ("gains/matrix", CF32, s->gains, 1, gain_bands, tiles, 2, 2),
    ARRAY ("gains/state", U8, s->gain_states, 1, gain_bands, tiles),
  };

  for (gsize i = 0; i < XCORR_N_SERIES; i++) {
    gdouble n_bytes = (gdouble) number_bytes[all[i].type];

    for (guint k = 0; k < all[i].shape.rank; k++)
      n_bytes *= (gdouble) all[i].shape.sizes[k];
    if (n_bytes > (gdouble) XCORR_SOLUTIONS_MAX_BYTES)
      return xcorr_file_fail (error,
          "a cadence of %s takes %.3g bytes, and the most is 2 GiB; use fewer "
          "sources or bands",
          all[i].name, n_bytes);
    series[i] = all[i];
    series[i].n_bytes = (gsize) n_bytes;
  }
  return TRUE;
}

/* An XcJones is [2 parts][4 numbers], and the file has [4][2]. */
static void
copy_item (
    const XcorrSeries *series, guint8 *to, const guint8 *from, gsize n_rows)
{
  if (series->type != XCORR_HDF5_CF32) {
    memcpy (to, from, series->item_bytes);
    return;
  }
  for (gsize i = 0, n_columns = 8 / n_rows; i < 8; i++)
    memcpy (to + (i % n_columns * n_rows + i / n_columns) * sizeof (gfloat),
        from + i * sizeof (gfloat), sizeof (gfloat));
}

void
xcorr_series_pack (const XcorrSeries *series, gpointer dense)
{
  for (gsize i = 0; i < series->n_bytes / series->item_bytes; i++)
    copy_item (series, (guint8 *) dense + i * series->item_bytes,
        series->items + i * series->stride, 2);
}

void
xcorr_series_unpack (const XcorrSeries *series, gconstpointer dense)
{
  for (gsize i = 0; i < series->n_bytes / series->item_bytes; i++)
    copy_item (series, series->items + i * series->stride,
        (const guint8 *) dense + i * series->item_bytes, 4);
}
