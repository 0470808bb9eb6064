#include "elements/formats/sky/solutions-series.h"

/* Small cadences share a chunk. */
#define LEAST_CHUNK_BYTES 4096

struct XcorrSolutionsWriter {
  XcorrHdf5Writer *file;
  XcorrSolutionsLayout counts; /* without the arrays */
  guint tables[XCORR_N_SERIES];
  guint64 n_cadences;
  gpointer dense;
};

static void
put_layout (XcorrHdf5Writer *file, const XcorrSolutionsLayout *layout)
{
  const XcorrHdf5Shape scalar = { 0 };

  xcorr_hdf5_put_texts (
      file, "format", scalar, (const gchar *[]){ XCORR_SOLUTIONS_FORMAT });
  xcorr_hdf5_put (file, "version", XCORR_HDF5_I32, scalar,
      &(gint32){ XCORR_SOLUTIONS_VERSION });
  xcorr_hdf5_put_texts (file, "tiles/name",
      (XcorrHdf5Shape){ 1, { layout->n_tiles } },
      (const gchar *const *) layout->tile_names);
  xcorr_hdf5_put_texts (file, "sources/name",
      (XcorrHdf5Shape){ 1, { layout->n_sources } },
      (const gchar *const *) layout->source_names);
  xcorr_hdf5_put (file, "sources/direction", XCORR_HDF5_F64,
      (XcorrHdf5Shape){ 2, { layout->n_sources, 2 } }, layout->directions);
  xcorr_hdf5_put (file, "jones/frequency_hz", XCORR_HDF5_F64,
      (XcorrHdf5Shape){ 1, { layout->n_bands } }, layout->band_hz);
  xcorr_hdf5_put (file, "gains/frequency_hz", XCORR_HDF5_F64,
      (XcorrHdf5Shape){ 1, { layout->n_gain_bands } }, layout->gain_band_hz);
}

static guint
add_series (XcorrHdf5Writer *file, const XcorrSeries *series)
{
  XcorrHdf5Shape shape = series->shape, chunk = series->shape;

  shape.sizes[0] = 0;
  for (guint i = 1; i < chunk.rank; i++)
    chunk.sizes[i] = series->n_bytes > 0 ? chunk.sizes[i] : 1;
  if (series->n_bytes > 0)
    chunk.sizes[0] = MAX (LEAST_CHUNK_BYTES / series->n_bytes, 1);
  return xcorr_hdf5_add_table (
      file, series->name, series->type, shape, chunk, NULL);
}

XcorrSolutionsWriter *
xcorr_solutions_writer_new (
    const gchar *path, const XcorrSolutionsLayout *layout, GError **error)
{
  const XcorrSolutions none = { 0 };
  XcorrSeries series[XCORR_N_SERIES];
  gsize most_bytes = 0;

  if (!xcorr_solutions_list_series (layout, &none, series, error))
    return NULL;

  g_autoptr (XcorrSolutionsWriter) writer = g_new0 (XcorrSolutionsWriter, 1);
  writer->counts = (XcorrSolutionsLayout){ .n_tiles = layout->n_tiles,
    .n_peeled = layout->n_peeled,
    .n_jones_sources = layout->n_jones_sources,
    .n_bands = layout->n_bands,
    .n_gain_bands = layout->n_gain_bands };
  writer->file = xcorr_hdf5_writer_new (path);
  put_layout (writer->file, layout);
  for (gsize i = 0; i < XCORR_N_SERIES; i++) {
    writer->tables[i] = add_series (writer->file, &series[i]);
    most_bytes = MAX (most_bytes, series[i].n_bytes);
  }
  writer->dense = g_malloc (most_bytes);
  return xcorr_hdf5_writer_check (writer->file, error)
      ? g_steal_pointer (&writer)
      : NULL;
}

gboolean
xcorr_solutions_writer_add (XcorrSolutionsWriter *writer,
    const XcorrSolutions *solutions, GError **error)
{
  const guint64 start[XCORR_HDF5_MAX_RANK] = { writer->n_cadences++ };
  XcorrSeries series[XCORR_N_SERIES];

  if (!xcorr_solutions_list_series (&writer->counts, solutions, series, error))
    return FALSE;
  for (gsize i = 0; i < XCORR_N_SERIES; i++) {
    xcorr_hdf5_resize_table (
        writer->file, writer->tables[i], writer->n_cadences);
    xcorr_series_pack (&series[i], writer->dense);
    if (series[i].n_bytes > 0)
      xcorr_hdf5_write_block (writer->file, writer->tables[i], start,
          series[i].shape, writer->dense);
  }
  return xcorr_hdf5_writer_check (writer->file, error);
}

gboolean
xcorr_solutions_writer_finish (XcorrSolutionsWriter *writer, GError **error)
{
  return xcorr_hdf5_writer_finish (writer->file, error);
}

void
xcorr_solutions_writer_free (XcorrSolutionsWriter *writer)
{
  xcorr_hdf5_writer_free (writer->file);
  g_free (writer->dense);
  g_free (writer);
}
