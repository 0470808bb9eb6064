#include <math.h>

#include "elements/formats/array/array-file.h"
#include "elements/formats/disk-file.h"
#include "elements/formats/file-error.h"
#include "elements/formats/hdf5/hdf5-chunks.h"
#include "elements/formats/hdf5/hdf5-scope.h"
#include "elements/formats/hdf5/hdf5-sources.h"
#include "elements/formats/hdf5/hdf5-types.h"
#include "elements/formats/sky/solutions-series.h"

#define ANY G_MAXUINT64
#define FAIL(format, ...) \
  xcorr_file_fail (error, "%s " format, self->disk->name, __VA_ARGS__)

typedef enum {
  TEXT,
  WHOLE,
  REAL,
  COMPLEX
} Kind;

struct XcorrSolutionsReader {
  XcorrDiskFile *disk;
  hid_t file;
  GArray *handles; /* all that is open */
  XcorrSolutionsLayout layout;
  gsize n_cadences;
  gdouble *times;
  hid_t datasets[XCORR_N_SERIES], types[XCORR_N_SERIES];
  XcorrHdf5Chunks *chunks[XCORR_N_SERIES];
};

static hid_t
keep (XcorrSolutionsReader *self, hid_t handle)
{
  if (handle >= 0)
    g_array_append_val (self->handles, handle);
  return handle;
}

static gboolean
has_link (const XcorrSolutionsReader *self, const gchar *name)
{
  g_autofree gchar *group = g_path_get_dirname (name);

  return (*group == '.' || H5Lexists (self->file, group, H5P_DEFAULT) > 0) &&
      H5Lexists (self->file, name, H5P_DEFAULT) > 0;
}

static gboolean
is_of_kind (hid_t type, Kind kind)
{
  const H5T_class_t class = H5Tget_class (type);

  if (kind == TEXT)
    return class == H5T_STRING && H5Tis_variable_str (type) == 0;
  if (kind == COMPLEX)
    return class == H5T_COMPOUND && H5Tget_member_index (type, "r") >= 0 &&
        H5Tget_member_index (type, "i") >= 0;
  return class == H5T_INTEGER || (class == H5T_FLOAT && kind == REAL);
}

static gchar *
describe_shape (const XcorrHdf5Shape *shape)
{
  GString *text = g_string_new ("(");

  for (guint i = 0; i < shape->rank; i++) {
    g_string_append (text, i > 0 ? ", " : "");
    if (shape->sizes[i] == ANY)
      g_string_append (text, "any");
    else
      g_string_append_printf (text, "%" G_GUINT64_FORMAT, shape->sizes[i]);
  }
  return g_string_free (g_string_append_c (text, ')'), FALSE);
}

/* Fills in the sizes of @shape that are ANY. */
static gboolean
open_dataset (XcorrSolutionsReader *self, const gchar *name, Kind kind,
    XcorrHdf5Shape *shape, hid_t *dataset, GError **error)
{
  static const gchar *const kinds[] = { "text of a fixed length", "integers",
    "real numbers", "complex numbers" };
  hsize_t sizes[H5S_MAX_RANK] = { 0 };
  XcorrHdf5Shape found = { 0 };

  if (!has_link (self, name))
    return FAIL (
        "lacks the dataset %s, so it is no whole file of calibration solutions",
        name);
  *dataset = keep (self, H5Dopen2 (self->file, name, H5P_DEFAULT));
  if (!is_of_kind (keep (self, H5Dget_type (*dataset)), kind))
    return FAIL ("needs %s in the dataset %s", kinds[kind], name);

  const gint rank = H5Sget_simple_extent_dims (
      keep (self, H5Dget_space (*dataset)), sizes, NULL);
  gboolean is_right = rank == (gint) shape->rank;
  found.rank = (guint) CLAMP (rank, 0, XCORR_HDF5_MAX_RANK);
  for (guint i = 0; i < found.rank; i++) {
    found.sizes[i] = sizes[i];
    is_right =
        is_right && (shape->sizes[i] == ANY || shape->sizes[i] == sizes[i]);
  }
  if (!is_right) {
    g_autofree gchar *has = describe_shape (&found);
    g_autofree gchar *needs = describe_shape (shape);

    return FAIL (
        "has the shape %s in the dataset %s, but needs %s", has, name, needs);
  }
  *shape = found;
  return xcorr_hdf5_check_sources (*dataset, self->disk->name, error) &&
      (xcorr_hdf5_has_fill_value (*dataset) ||
          xcorr_hdf5_check_stored (*dataset, self->disk->name, error));
}

/* Gives room for @count items, and for one more. */
static gpointer
allocate (XcorrSolutionsReader *self, const gchar *name, guint64 count,
    gsize item_bytes, GError **error)
{
  gpointer room =
      item_bytes > 0 && count < XCORR_SOLUTIONS_MAX_BYTES / item_bytes
      ? g_try_malloc0_n (count + 1, item_bytes)
      : NULL;

  if (room == NULL)
    (void) FAIL ("has %" G_GUINT64_FORMAT
                 " entries in %s, which is too many to hold",
        count, name);
  return room;
}

/* A scalar, a vector, or pairs. Returns NULL on failure. */
static gdouble *
read_numbers (XcorrSolutionsReader *self, const gchar *name,
    XcorrHdf5Shape shape, gsize *length, GError **error)
{
  const gsize width = shape.rank == 2 ? 2 : 1;
  hid_t dataset;

  if (!open_dataset (self, name, REAL, &shape, &dataset, error))
    return NULL;
  *length = shape.rank > 0 ? shape.sizes[0] : 1;

  g_autofree gdouble *numbers =
      allocate (self, name, *length, width * sizeof (gdouble), error);
  if (numbers == NULL ||
      !xcorr_hdf5_read (
          NULL, dataset, H5T_NATIVE_DOUBLE, H5S_ALL, H5S_ALL, numbers))
    return NULL;
  for (gsize i = 0; i < width * *length; i++)
    if (!isfinite (numbers[i])) {
      (void) FAIL (
          "has %g in the dataset %s, which must be finite", numbers[i], name);
      return NULL;
    }
  return g_steal_pointer (&numbers);
}

static GStrv
read_texts (XcorrSolutionsReader *self, const gchar *name, guint rank,
    gsize *count, GError **error)
{
  XcorrHdf5Shape shape = { rank, { ANY } };
  hid_t dataset;

  if (!open_dataset (self, name, TEXT, &shape, &dataset, error))
    return NULL;
  *count = rank > 0 ? shape.sizes[0] : 1;

  const hid_t type = keep (self, H5Dget_type (dataset));
  const gsize length = H5Tget_size (type);
  g_autofree gchar *padded = allocate (self, name, *count, length, error);
  if (padded == NULL ||
      !xcorr_hdf5_read (NULL, dataset, type, H5S_ALL, H5S_ALL, padded))
    return NULL;

  GStrv texts = allocate (self, name, *count, sizeof *texts, error);
  for (gsize i = 0; texts != NULL && i < *count; i++) {
    g_autofree gchar *text = g_strndup (padded + i * length, length);

    texts[i] = g_utf8_make_valid (text, -1);
  }
  return texts;
}

static gboolean
check_format (XcorrSolutionsReader *self, GError **error)
{
  gsize count;
  g_auto (GStrv) format = read_texts (self, "format", 0, &count, NULL);

  if (format == NULL || g_strcmp0 (format[0], XCORR_SOLUTIONS_FORMAT) != 0)
    return FAIL ("holds no calibration solutions: its dataset `format` must "
                 "say '%s', as in the files that calibrator writes",
        XCORR_SOLUTIONS_FORMAT);

  g_autofree gdouble *version =
      read_numbers (self, "version", (XcorrHdf5Shape){ 0 }, &count, error);
  return version != NULL &&
      (*version == XCORR_SOLUTIONS_VERSION ||
          FAIL ("has solutions of format version %g, but this gst-xcorr reads "
                "version %d; use the release that wrote it",
              *version, XCORR_SOLUTIONS_VERSION));
}

static gboolean
read_layout (XcorrSolutionsReader *self, GError **error)
{
  const XcorrHdf5Shape vector = { 1, { ANY } };
  XcorrSolutionsLayout *to = &self->layout;
  XcorrHdf5Shape fits = { 2, { ANY, ANY } },
                 jones = { 4, { ANY, ANY, ANY, ANY } };
  hid_t dataset;

  to->tile_names = read_texts (self, "tiles/name", 1, &to->n_tiles, error);
  if (to->tile_names != NULL)
    to->source_names =
        read_texts (self, "sources/name", 1, &to->n_sources, error);
  if (to->source_names != NULL)
    to->directions = read_numbers (self, "sources/direction",
        (XcorrHdf5Shape){ 2, { to->n_sources, 2 } }, &to->n_sources, error);
  if (to->directions != NULL)
    to->band_hz =
        read_numbers (self, "jones/frequency_hz", vector, &to->n_bands, error);
  if (to->band_hz != NULL)
    to->gain_band_hz = read_numbers (
        self, "gains/frequency_hz", vector, &to->n_gain_bands, error);
  if (to->gain_band_hz != NULL)
    self->times = read_numbers (self, "time", vector, &self->n_cadences, error);
  if (self->times == NULL ||
      !open_dataset (self, "fits/source", WHOLE, &fits, &dataset, error) ||
      !open_dataset (self, "jones/state", WHOLE, &jones, &dataset, error))
    return FALSE;

  to->n_peeled = fits.sizes[1];
  to->n_jones_sources = jones.sizes[1];
  if (self->n_cadences == 0 || to->n_tiles == 0)
    return FAIL ("has no %s, so it holds no solutions",
        to->n_tiles == 0 ? "tile" : "cadence");
  return (to->n_jones_sources <= to->n_peeled &&
             to->n_peeled <= to->n_sources) ||
      FAIL ("has Jones matrices for %zu sources, fits for %zu and a list of "
            "%zu, but none may outnumber the next",
          to->n_jones_sources, to->n_peeled, to->n_sources);
}

static gboolean
open_series (XcorrSolutionsReader *self, GError **error)
{
  /* Bytes are signed, so that a negative state does not become 0. */
  static const struct {
    Kind kind;
    XcFormat format;
  } types[] = { [XCORR_HDF5_U8] = { WHOLE, XC_FORMAT_I8 },
    [XCORR_HDF5_I32] = { WHOLE, XC_FORMAT_I32 },
    [XCORR_HDF5_F64] = { REAL, XC_FORMAT_F64 },
    [XCORR_HDF5_CF32] = { COMPLEX, XC_FORMAT_CF32 } };
  const XcorrSolutions none = { 0 };
  XcorrSeries series[XCORR_N_SERIES];

  if (!xcorr_solutions_list_series (&self->layout, &none, series, error)) {
    g_prefix_error (error, "%s: ", self->disk->name);
    return FALSE;
  }
  for (gsize i = 0; i < XCORR_N_SERIES; i++) {
    series[i].shape.sizes[0] = self->n_cadences;
    self->types[i] =
        keep (self, xcorr_hdf5_type_new (types[series[i].type].format));
    if (!open_dataset (self, series[i].name, types[series[i].type].kind,
            &series[i].shape, &self->datasets[i], error))
      return FALSE;
  }
  return TRUE;
}

XcorrSolutionsReader *
xcorr_solutions_reader_new (const gchar *path, GError **error)
{
  XcorrDiskFile *disk = xcorr_disk_file_open (path, error);
  XcorrHdf5Scope scope;

  if (disk == NULL)
    return NULL;

  g_autoptr (XcorrSolutionsReader) self = g_new0 (XcorrSolutionsReader, 1);
  self->disk = disk;
  self->handles = g_array_new (FALSE, FALSE, sizeof (hid_t));
  xcorr_hdf5_scope_begin (&scope);
  self->file = keep (self, H5Fopen (path, H5F_ACC_RDONLY, H5P_DEFAULT));

  const gboolean is_read = self->file >= 0 && check_format (self, error) &&
      read_layout (self, error) && open_series (self, error);
  return xcorr_hdf5_scope_end_reading (&scope, path, error) && is_read
      ? g_steal_pointer (&self)
      : NULL;
}

const XcorrSolutionsLayout *
xcorr_solutions_reader_get_layout (const XcorrSolutionsReader *reader)
{
  return &reader->layout;
}

gsize
xcorr_solutions_reader_get_n_cadences (const XcorrSolutionsReader *reader)
{
  return reader->n_cadences;
}

gsize
xcorr_solutions_reader_find (const XcorrSolutionsReader *reader, gdouble time)
{
  gsize best = 0;

  for (gsize i = 1; i < reader->n_cadences; i++)
    if (fabs (reader->times[i] - time) < fabs (reader->times[best] - time))
      best = i;
  return best;
}

static void
read_series (const XcorrSeries *series, XcorrHdf5Chunks **chunks, hid_t dataset,
    hid_t type, gsize cadence)
{
  const hsize_t start[XCORR_HDF5_MAX_RANK] = { cadence };
  hsize_t sizes[XCORR_HDF5_MAX_RANK];
  g_autofree gpointer dense = g_malloc0 (series->n_bytes);

  for (gsize i = 0; i < XCORR_HDF5_MAX_RANK; i++)
    sizes[i] = series->shape.sizes[i];

  const hid_t in_memory =
      H5Screate_simple ((gint) series->shape.rank, sizes, NULL);
  const hid_t in_file = H5Dget_space (dataset);
  H5Sselect_hyperslab (in_file, H5S_SELECT_SET, start, NULL, sizes, NULL);
  xcorr_hdf5_read (chunks, dataset, type, in_memory, in_file, dense);
  H5Sclose (in_file);
  H5Sclose (in_memory);
  xcorr_series_unpack (series, dense);
}

static gboolean
check_fits (const XcorrSolutionsReader *self, gsize cadence,
    const XcSourceFit *fits, GError **error)
{
  g_autofree guint8 *is_seen = g_malloc0 (self->layout.n_sources);

  for (gsize i = 0; fits != NULL && i < self->layout.n_peeled; i++) {
    const XcSourceFit *fit = &fits[i];

    if (fit->source >= self->layout.n_sources || is_seen[fit->source]++ > 0)
      return FAIL ("has %d in fits/source[%zu][%zu], which must be under %zu "
                   "and differ from the cadence's others",
          (gint32) fit->source, cadence, i, self->layout.n_sources);
    if (fit->state >= XC_N_FIT_STATES)
      return FAIL ("has the unknown state %d in fits/state[%zu][%zu]",
          (gint32) fit->state, cadence, i);
    if (!isfinite (fit->amplitude) || !isfinite (fit->offset[0]) ||
        !isfinite (fit->offset[1]))
      return FAIL ("has an amplitude or offset that is not finite in cadence "
                   "%zu, for '%.60s'",
          cadence, self->layout.source_names[fit->source]);
  }
  return TRUE;
}

static gboolean
check_matrices (const XcorrSolutionsReader *self, gsize cadence,
    const gchar *group, const XcJones *matrices, const guint8 *states,
    gsize n_for_each_tile, GError **error)
{
  const gsize n_tiles = self->layout.n_tiles;

  for (gsize i = 0; i < n_for_each_tile * n_tiles; i++) {
    const gchar *tile = self->layout.tile_names[i % n_tiles];

    if (states != NULL && states[i] >= XC_N_FIT_STATES)
      return FAIL (
          "has the unknown state %d in %s/state[%zu], for tile '%.60s'",
          (gint8) states[i], group, cadence, tile);
    for (gsize k = 0; matrices != NULL && k < 4; k++)
      if (!isfinite (matrices[i].real[k / 2][k % 2]) ||
          !isfinite (matrices[i].imag[k / 2][k % 2]))
        return FAIL ("has a number that is not finite in %s/matrix[%zu], for "
                     "tile '%.60s'",
            group, cadence, tile);
  }
  return TRUE;
}

gboolean
xcorr_solutions_reader_read (XcorrSolutionsReader *reader, gsize cadence,
    XcorrSolutions *solutions, GError **error)
{
  const XcorrSolutionsLayout *layout = &reader->layout;
  XcorrSeries series[XCORR_N_SERIES];
  XcorrHdf5Scope scope;

  if (!xcorr_solutions_list_series (layout, solutions, series, error))
    return FALSE;
  xcorr_hdf5_scope_begin (&scope);
  for (gsize i = 0; i < XCORR_N_SERIES; i++)
    if (series[i].items != NULL && series[i].n_bytes > 0)
      read_series (&series[i], &reader->chunks[i], reader->datasets[i],
          reader->types[i], cadence);
  return xcorr_hdf5_scope_end_reading (&scope, reader->disk->name, error) &&
      xcorr_disk_file_check_whole (reader->disk, error) &&
      check_fits (reader, cadence, solutions->fits, error) &&
      check_matrices (reader, cadence, "jones", solutions->jones,
          solutions->jones_states, layout->n_jones_sources * layout->n_bands,
          error) &&
      check_matrices (reader, cadence, "gains", solutions->gains,
          solutions->gain_states, layout->n_gain_bands, error);
}

void
xcorr_solutions_reader_free (XcorrSolutionsReader *reader)
{
  XcorrHdf5Scope scope;

  xcorr_hdf5_scope_begin (&scope);
  for (guint i = reader->handles->len; i-- > 0;)
    H5Idec_ref (g_array_index (reader->handles, hid_t, i));
  g_free (xcorr_hdf5_scope_end (&scope));
  for (gsize i = 0; i < XCORR_N_SERIES; i++)
    xcorr_hdf5_chunks_free (reader->chunks[i]);
  g_array_unref (reader->handles);
  xcorr_solutions_layout_clear (&reader->layout);
  xcorr_disk_file_free (reader->disk);
  g_free (reader->times);
  g_free (reader);
}
