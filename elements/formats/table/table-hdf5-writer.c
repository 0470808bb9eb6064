#include "elements/formats/file-error.h"
#include "elements/formats/hdf5/hdf5-attributes.h"
#include "elements/formats/hdf5/hdf5-scope.h"
#include "elements/formats/hdf5/hdf5-storage.h"
#include "elements/formats/hdf5/hdf5-types.h"
#include "elements/formats/table/table-writer.h"

/* After a failed write the storage holds later ones in memory, so none is
 * larger than this. */
#define BLOCK_BYTES (1 << 20)

typedef struct {
  const XcorrResult *result;
  XcorrHdf5Storage *storage;
  hid_t file;
} Writer;

static hid_t
add_dataset (const Writer *writer, const gchar *name, hid_t type,
    const XcorrShape *shape, const XcorrAxisList *axes)
{
  g_autofree gchar *names = xcorr_result_name_axes (writer->result, axes);
  hsize_t sizes[XCORR_FILE_MAX_RANK];

  for (guint i = 0; i < shape->rank; i++)
    sizes[i] = shape->sizes[i];

  const hid_t dataset = xcorr_hdf5_dataset_new (writer->file, name, type,
      H5Screate_simple ((int) shape->rank, sizes, NULL),
      H5Pcreate (H5P_DATASET_CREATE));
  xcorr_hdf5_set_text (dataset, "axes", names);
  return dataset;
}

static gboolean
is_writing (const Writer *writer, hid_t dataset)
{
  return dataset >= 0 && xcorr_hdf5_storage_get_error (writer->storage) == 0;
}

/* Writes the dense box of @counts at @starts. */
static void
write_box (hid_t dataset, hid_t type, guint rank, const hsize_t *starts,
    const hsize_t *counts, gconstpointer data)
{
  const hid_t in_memory = H5Screate_simple ((int) rank, counts, NULL);
  const hid_t in_file = H5Dget_space (dataset);

  if (rank > 0)
    H5Sselect_hyperslab (in_file, H5S_SELECT_SET, starts, NULL, counts, NULL);
  H5Dwrite (dataset, type, in_memory, in_file, H5P_DEFAULT, data);
  H5Sclose (in_file);
  H5Sclose (in_memory);
}

/* Finds a box that starts at @offset, is contiguous and is at most a block.
 * Returns its bytes. */
static gsize
choose_box (
    const XcorrShape *shape, guint64 offset, hsize_t *starts, hsize_t *counts)
{
  guint64 index = offset / xc_format_size (shape->format);
  gsize bytes = xc_format_size (shape->format);
  gboolean is_whole = TRUE;

  for (guint i = shape->rank; i-- > 0; index /= shape->sizes[i]) {
    starts[i] = index % shape->sizes[i];
    counts[i] =
        is_whole ? MIN (shape->sizes[i] - starts[i], BLOCK_BYTES / bytes) : 1;
    is_whole = is_whole && counts[i] == shape->sizes[i];
    bytes *= counts[i];
  }
  return bytes;
}

static void
write_plane (const Writer *writer, const XcorrResultPlane *plane)
{
  const XcorrShape shape = xcorr_result_shape_of (writer->result, plane);
  const guint64 n_bytes = xcorr_shape_n_bytes (&shape);
  const hid_t type = xcorr_hdf5_type_new (plane->format);
  const hid_t dataset =
      add_dataset (writer, plane->name, type, &shape, &plane->axes);

  if (plane->caption.unit != NULL)
    xcorr_hdf5_set_text (dataset, "unit", plane->caption.unit);
  for (guint64 done = 0; done < n_bytes && is_writing (writer, dataset);) {
    const guint8 *data = (const guint8 *) plane->data + done;
    hsize_t starts[XCORR_FILE_MAX_RANK];
    hsize_t counts[XCORR_FILE_MAX_RANK];

    done += choose_box (&shape, done, starts, counts);
    write_box (dataset, type, shape.rank, starts, counts, data);
  }
  H5Dclose (dataset);
  H5Tclose (type);
}

static hid_t
new_row_type (const XcorrTable *table)
{
  const hid_t row = H5Tcreate (H5T_COMPOUND, xcorr_table_row_bytes (table));
  gsize offset = 0;

  for (guint i = 0; i < table->n_columns; i++) {
    const hid_t cell = xcorr_hdf5_type_new (table->columns[i].format);

    H5Tinsert (row, table->columns[i].name, offset, cell);
    offset += xc_format_size (table->columns[i].format);
    H5Tclose (cell);
  }
  return row;
}

static void
write_table (const Writer *writer, const XcorrTable *table, gboolean is_main)
{
  g_autofree gchar *name =
      g_strconcat (XCORR_TABLE_HDF5_GROUP, table->name, NULL);
  const XcorrShape shape = { .rank = 1, .sizes = { table->n_rows } };
  const gsize block_rows = xcorr_table_rows_within (table, BLOCK_BYTES);
  g_autofree guint8 *rows =
      g_malloc_n (block_rows, xcorr_table_row_bytes (table));
  const hid_t type = new_row_type (table);
  const hid_t dataset = add_dataset (writer, name, type, &shape, &table->axes);

  if (is_main)
    xcorr_hdf5_set_text (writer->file, XCORR_TABLE_HDF5_MAIN, name);
  for (hsize_t done = 0; done < table->n_rows && is_writing (writer, dataset);
       done += block_rows) {
    const hsize_t count = MIN (block_rows, table->n_rows - done);

    xcorr_table_read_rows (table, done, count, rows);
    write_box (dataset, type, 1, &done, &count, rows);
  }
  H5Dclose (dataset);
  H5Tclose (type);
}

static void
write_contents (const Writer *writer, const GPtrArray *tables)
{
  const XcorrResult *result = writer->result;

  xcorr_hdf5_set_attribute (writer->file, XCORR_TABLE_HDF5_VERSION,
      H5T_NATIVE_INT, &(gint){ XCORR_TABLE_VERSION });
  for (GStrv setting = result->settings; *setting != NULL; setting += 2)
    xcorr_hdf5_set_text (writer->file, setting[0], setting[1]);
  for (guint i = 0; i < result->n_planes; i++)
    write_plane (writer, &result->planes[i]);
  /* Any other table would only repeat its planes. */
  for (guint i = 0; i < tables->len; i++)
    if (((XcorrTable *) tables->pdata[i])->is_declared)
      write_table (writer, tables->pdata[i], i == 0);
}

gboolean
xcorr_table_write_hdf5 (
    const GPtrArray *tables, XcorrDiskFile *file, GError **error)
{
  Writer writer = { .result = ((XcorrTable *) tables->pdata[0])->result };
  XcorrHdf5Scope scope;

  if (!file->can_seek)
    return xcorr_file_fail (error,
        "cannot write HDF5 to %s, which cannot seek; write to a regular file",
        file->name);

  xcorr_hdf5_scope_begin (&scope);
  writer.storage = xcorr_hdf5_storage_new (file->name, XCORR_HDF5_REPLACE);

  const hid_t access = H5Pcreate (H5P_FILE_ACCESS);
  xcorr_hdf5_storage_attach (writer.storage, access);
  writer.file = H5Fcreate (file->name, H5F_ACC_TRUNC, H5P_DEFAULT, access);
  write_contents (&writer, tables);
  H5Fclose (writer.file);
  H5Pclose (access);

  const gint code = xcorr_hdf5_storage_free (writer.storage);
  g_autofree gchar *cause = xcorr_hdf5_scope_end (&scope);
  return xcorr_hdf5_check_written (file->name, code, cause, error);
}
