/* A dataset's rank is fixed when it is made, but ours is known only at the end.
 * So the numbers go to the file first, and HDF5 then lays a contiguous dataset
 * over them: it puts one right after its first block of metadata. */
#include <string.h>

#include "elements/formats/array/dense-writer.h"
#include "elements/formats/array/hdf5-array.h"
#include "elements/formats/file-error.h"
#include "elements/formats/hdf5/hdf5-attributes.h"
#include "elements/formats/hdf5/hdf5-scope.h"
#include "elements/formats/hdf5/hdf5-storage.h"
#include "elements/formats/hdf5/hdf5-types.h"

#define DEFAULT_DATASET "data"
#define PAGE_BYTES 4096

gboolean
xcorr_hdf5_array_has_format (XcFormat format)
{
  return format != XC_FORMAT_CI4;
}

static const gchar *
name_of (const XcorrWriteOptions *options)
{
  return options->dataset != NULL ? options->dataset : DEFAULT_DATASET;
}

/* A page is ample for the root and for each group, apart from their names. */
static guint64
metadata_bytes (const gchar *name)
{
  guint64 n_pages = 1 + 8 * strlen (name) / PAGE_BYTES;

  for (; *name != '\0'; name++)
    n_pages += *name == '/';
  return n_pages * PAGE_BYTES;
}

static void
annotate (hid_t dataset, const XcorrWriteOptions *options)
{
  for (GStrv note = options->notes; *note != NULL; note += 2)
    xcorr_hdf5_set_text (dataset, note[0], note[1]);
  if (options->no_data.is_set)
    xcorr_hdf5_set_attribute (dataset, XCORR_HDF5_NO_DATA, H5T_NATIVE_DOUBLE,
        &options->no_data.value);
}

/* Returns where the numbers must lie. */
static haddr_t
add_dataset (
    hid_t file, const XcorrWriteOptions *options, const XcorrShape *shape)
{
  const hid_t creation = H5Pcreate (H5P_DATASET_CREATE);
  const hid_t type = xcorr_hdf5_type_new (shape->format);
  hsize_t sizes[XCORR_FILE_MAX_RANK];

  for (guint i = 0; i < shape->rank; i++)
    sizes[i] = shape->sizes[i];
  H5Pset_alloc_time (creation, H5D_ALLOC_TIME_EARLY);
  H5Pset_fill_time (creation, H5D_FILL_TIME_NEVER);

  const hid_t dataset = xcorr_hdf5_dataset_new (file, name_of (options), type,
      H5Screate_simple ((int) shape->rank, sizes, NULL), creation);
  const haddr_t offset = H5Dget_offset (dataset);
  annotate (dataset, options);
  H5Dclose (dataset);
  H5Tclose (type);
  return offset;
}

static gboolean
finish (XcorrArrayWriter *writer, const XcorrShape *shape, GError **error)
{
  const XcorrDenseWriter *self = (XcorrDenseWriter *) writer;
  const gchar *path = self->file->name;
  XcorrHdf5Scope scope;

  xcorr_hdf5_scope_begin (&scope);

  XcorrHdf5Storage *storage =
      xcorr_hdf5_storage_new (path, XCORR_HDF5_KEEP_CONTENTS);
  const hid_t access = H5Pcreate (H5P_FILE_ACCESS);
  xcorr_hdf5_storage_attach (storage, access);
  H5Pset_meta_block_size (access, self->header_bytes);

  const hid_t file = H5Fcreate (path, H5F_ACC_TRUNC, H5P_DEFAULT, access);
  const haddr_t offset = add_dataset (file, self->options, shape);
  H5Fclose (file);
  H5Pclose (access);

  const gint code = xcorr_hdf5_storage_free (storage);
  g_autofree gchar *cause = xcorr_hdf5_scope_end (&scope);
  if (cause == NULL && offset != self->header_bytes)
    cause = g_strdup ("it did not put the dataset after its metadata");
  return xcorr_hdf5_check_written (path, code, cause, error);
}

XcorrArrayWriter *
xcorr_hdf5_array_create (
    const gchar *path, const XcorrWriteOptions *options, GError **error)
{
  const gchar *name = name_of (options);
  const gchar *slash = strrchr (name, '/');
  const gchar *last = slash != NULL ? slash + 1 : name;
  const XcorrDenseWriter model = { .writer.finish = finish,
    .options = options,
    .header_bytes = metadata_bytes (name) };

  /* HDF5 itself would object only when the work is done. */
  if (last[0] == '\0' || g_str_equal (last, ".")) {
    xcorr_file_fail (error,
        "dataset=%s names a group; end it with a name, as in maps/coherence",
        name);
    return NULL;
  }
  return xcorr_dense_writer_new (path, &model, sizeof model, error);
}
