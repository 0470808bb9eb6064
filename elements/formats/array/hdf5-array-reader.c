#include <string.h>

#include "elements/formats/array/hdf5-array.h"
#include "elements/formats/catalog/hdf5-units.h"
#include "elements/formats/disk-file.h"
#include "elements/formats/file-error.h"
#include "elements/formats/hdf5/hdf5-chunks.h"
#include "elements/formats/hdf5/hdf5-scope.h"
#include "elements/formats/hdf5/hdf5-sources.h"
#include "elements/formats/hdf5/hdf5-types.h"

#define MAX_LISTED 40
/* Thin slabs come back to the same chunks, which are costly to decode. */
#define CACHE_BYTES (64 << 20)

typedef struct {
  XcorrArrayReader reader;
  XcorrDiskFile *disk_file;
  hid_t file;
  hid_t dataset;
  hid_t type;
  XcorrHdf5Chunks *chunks;
  gboolean is_all_stored;
} Hdf5Reader;

static gboolean
read_box (XcorrArrayReader *reader, const XcorrBox *box, gpointer data,
    GError **error)
{
  Hdf5Reader *self = (Hdf5Reader *) reader;
  hsize_t starts[XCORR_FILE_MAX_RANK];
  hsize_t counts[XCORR_FILE_MAX_RANK];
  XcorrHdf5Scope scope;

  for (guint i = 0; i < reader->shape.rank; i++) {
    starts[i] = box->starts[i];
    counts[i] = box->counts[i];
  }
  /* HDF5 skips unwritten chunks of a dataset that has no fill value. */
  if (!self->is_all_stored)
    memset (data, 0,
        xcorr_box_count (box, reader->shape.rank) *
            xc_format_size (reader->shape.format));
  xcorr_hdf5_scope_begin (&scope);

  const hid_t in_memory =
      H5Screate_simple ((int) reader->shape.rank, counts, NULL);
  const hid_t in_file = H5Dget_space (self->dataset);
  if (reader->shape.rank == 0 ||
      H5Sselect_hyperslab (
          in_file, H5S_SELECT_SET, starts, NULL, counts, NULL) >= 0)
    xcorr_hdf5_read (
        &self->chunks, self->dataset, self->type, in_memory, in_file, data);
  H5Sclose (in_file);
  H5Sclose (in_memory);
  /* Past the end of a file HDF5 reads zeros. */
  return xcorr_hdf5_scope_end_reading (&scope, self->disk_file->name, error) &&
      xcorr_disk_file_check_whole (self->disk_file, error);
}

static void
free_reader (XcorrArrayReader *reader)
{
  Hdf5Reader *self = (Hdf5Reader *) reader;
  XcorrHdf5Scope scope;

  xcorr_hdf5_scope_begin (&scope);
  H5Tclose (self->type);
  H5Dclose (self->dataset);
  H5Fclose (self->file);
  g_free (xcorr_hdf5_scope_end (&scope));
  xcorr_hdf5_chunks_free (self->chunks);
  xcorr_disk_file_free (self->disk_file);
  g_free (self);
}

static herr_t
note_dataset (hid_t file, const char *name, const H5L_info_t *link, void *names)
{
  /* A soft link would count a dataset twice. */
  H5E_BEGIN_TRY
  const hid_t dataset = link->type != H5L_TYPE_SOFT
      ? H5Dopen2 (file, name, H5P_DEFAULT)
      : H5I_INVALID_HID;
  if (dataset >= 0)
    H5Dclose (dataset);
  /* What cannot be opened may be the dataset that is meant. */
  if (dataset >= 0 || !xcorr_hdf5_check_link (file, name, "", NULL))
    g_ptr_array_add (names, g_strdup (name));
  H5E_END_TRY;
  return ((GPtrArray *) names)->len > MAX_LISTED ||
      !xcorr_hdf5_check_depth (name);
}

/* Returns: (transfer full): the only dataset's name, unless another is @wanted.
 */
static gchar *
choose_dataset (const Hdf5Reader *self, const gchar *wanted, GError **error)
{
  g_autoptr (GPtrArray) names = g_ptr_array_new_with_free_func (g_free);
  g_autoptr (GString) list = g_string_new (NULL);
  const gchar *path = self->disk_file->name;

  H5Lvisit (self->file, H5_INDEX_NAME, H5_ITER_INC, note_dataset, names);
  if (wanted == NULL && names->len == 1)
    return g_ptr_array_steal_index (names, 0);

  for (guint i = 0; i < names->len; i++)
    g_string_append_printf (list, "%s%s", i > 0 ? ", " : "",
        i < MAX_LISTED ? (gchar *) names->pdata[i] : "and more");
  if (names->len == 0)
    xcorr_file_fail (error, "%s holds no dataset", path);
  else if (wanted == NULL)
    xcorr_file_fail (error,
        "%s holds several datasets; set dataset to one of: %s", path,
        list->str);
  else
    xcorr_file_fail (error, "dataset=%s is not in %s, which has: %s", wanted,
        path, list->str);
  return NULL;
}

static gboolean
open_dataset (Hdf5Reader *self, const gchar *name)
{
  H5E_BEGIN_TRY
  self->dataset = xcorr_hdf5_open_cached (self->file, name, CACHE_BYTES);
  H5E_END_TRY;
  return self->dataset >= 0;
}

static gboolean
find_dataset (Hdf5Reader *self, const gchar *wanted, GError **error)
{
  if (wanted != NULL && open_dataset (self, wanted))
    return TRUE;
  if (wanted != NULL &&
      !xcorr_hdf5_check_link (self->file, wanted, self->disk_file->name, error))
    return FALSE;

  g_autofree gchar *name = choose_dataset (self, wanted, error);
  return name != NULL &&
      (open_dataset (self, name) ||
          (xcorr_hdf5_check_link (
               self->file, name, self->disk_file->name, error) &&
              xcorr_file_fail (error, "cannot open the dataset %s of %s", name,
                  self->disk_file->name)));
}

static gboolean
read_format (Hdf5Reader *self, GError **error)
{
  const hid_t stored = H5Dget_type (self->dataset);
  g_autofree gchar *kind = xcorr_hdf5_type_describe (stored);

  self->type = xcorr_hdf5_type_for_reading (stored, &self->reader.shape.format);
  H5Tclose (stored);
  return self->type >= 0 ||
      xcorr_file_fail (error,
          "the dataset of %s holds %s, but an array needs integers or floats "
          "of up to 8 bytes, or compounds of two like ones named r and i, re "
          "and im, or real and imag",
          self->disk_file->name, kind);
}

static gboolean
read_sizes (Hdf5Reader *self, GError **error)
{
  XcorrShape *shape = &self->reader.shape;
  const hid_t space = H5Dget_space (self->dataset);
  hsize_t sizes[H5S_MAX_RANK] = { 0 };
  const gint rank = H5Sget_simple_extent_type (space) == H5S_NULL
      ? 1
      : H5Sget_simple_extent_dims (space, sizes, NULL);

  H5Sclose (space);
  if (rank < 0 || rank > XCORR_FILE_MAX_RANK)
    return xcorr_file_fail (error,
        "the dataset of %s has %d axes, and at most %d are possible",
        self->disk_file->name, rank, XCORR_FILE_MAX_RANK);
  for (; shape->rank < (guint) rank; shape->rank++)
    shape->sizes[shape->rank] = sizes[shape->rank];
  return xcorr_shape_check (shape, self->disk_file->name, error);
}

/* A sparse array is in order, so only one that lacks everything is refused. */
static gboolean
check_contents (Hdf5Reader *self, GError **error)
{
  g_autofree gchar *packing = xcorr_hdf5_describe_packing (self->dataset);
  g_autofree gchar *unwritten = xcorr_hdf5_has_fill_value (self->dataset)
      ? NULL
      : xcorr_hdf5_describe_unwritten (self->dataset);
  const gboolean has_storage = H5Dget_storage_size (self->dataset) > 0;

  self->is_all_stored = has_storage && unwritten == NULL;
  if (unwritten != NULL && !has_storage &&
      xcorr_hdf5_count_mapped (self->dataset) == 0)
    return xcorr_file_fail (
        error, "in %s, %s", self->disk_file->name, unwritten);
  if (unwritten != NULL)
    xcorr_array_reader_warn (&self->reader, "%s, and are read as 0", unwritten);
  if (packing != NULL)
    xcorr_array_reader_warn (&self->reader, "%s", packing);
  return TRUE;
}

XcorrArrayReader *
xcorr_hdf5_array_open (
    const gchar *path, const XcorrReadOptions *options, GError **error)
{
  XcorrDiskFile *disk_file = xcorr_disk_file_open (path, error);
  XcorrHdf5Scope scope;

  if (disk_file == NULL)
    return NULL;

  Hdf5Reader *self = g_new (Hdf5Reader, 1);
  *self = (Hdf5Reader){ { .read = read_box, .free = free_reader }, disk_file,
    H5I_INVALID_HID, H5I_INVALID_HID, H5I_INVALID_HID, NULL, FALSE };
  xcorr_hdf5_scope_begin (&scope);
  self->file = H5Fopen (path, H5F_ACC_RDONLY, H5P_DEFAULT);

  const gboolean is_open = self->file >= 0 &&
      find_dataset (self, options->dataset, error) &&
      read_format (self, error) && read_sizes (self, error) &&
      xcorr_hdf5_check_sources (self->dataset, path, error) &&
      check_contents (self, error);
  if (is_open)
    self->reader.no_data = xcorr_hdf5_read_no_data (self->dataset);
  if (xcorr_hdf5_scope_end_reading (&scope, self->disk_file->name, error) &&
      is_open)
    return &self->reader;
  free_reader (&self->reader);
  return NULL;
}
