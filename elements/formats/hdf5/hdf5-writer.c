#include "elements/formats/hdf5/hdf5-writer.h"

#include <string.h>

#include "elements/formats/hdf5/hdf5-chunks.h"
#include "elements/formats/hdf5/hdf5-scope.h"
#include "elements/formats/hdf5/hdf5-storage.h"

typedef struct {
  hid_t dataset;
  hid_t type;
  XcorrHdf5Shape shape;
} Table;

typedef struct {
  hsize_t of[XCORR_HDF5_MAX_RANK];
} Sizes;

struct XcorrHdf5Writer {
  gchar *path;
  XcorrHdf5Storage *storage; /* NULL once closed */
  hid_t file;
  gboolean is_lasting;
  GArray *tables;
  XcorrHdf5Scope scope;
  GError *error;
};

static gboolean
begin (XcorrHdf5Writer *writer)
{
  if (writer->error != NULL || writer->storage == NULL)
    return FALSE;
  xcorr_hdf5_scope_begin (&writer->scope);
  return TRUE;
}

static void
end_with (XcorrHdf5Writer *writer, gint code)
{
  g_autofree gchar *cause = xcorr_hdf5_scope_end (&writer->scope);

  if (writer->error == NULL)
    xcorr_hdf5_check_written (writer->path, code, cause, &writer->error);
}

static void
end (XcorrHdf5Writer *writer)
{
  end_with (writer, xcorr_hdf5_storage_get_error (writer->storage));
}

static Sizes
sizes_of (guint rank, const guint64 *values)
{
  Sizes sizes = { { 0 } };

  for (guint i = 0; i < rank; i++)
    sizes.of[i] = values[i];
  return sizes;
}

static hid_t
new_space (XcorrHdf5Shape shape, gboolean grows)
{
  const Sizes sizes = sizes_of (shape.rank, shape.sizes);
  Sizes limits = sizes;

  if (grows)
    limits.of[0] = H5S_UNLIMITED;
  return shape.rank == 0
      ? H5Screate (H5S_SCALAR)
      : H5Screate_simple ((int) shape.rank, sizes.of, limits.of);
}

static hid_t
new_type (XcorrHdf5Type type)
{
  const hid_t plain[] = {
    [XCORR_HDF5_U8] = H5T_NATIVE_UINT8,
    [XCORR_HDF5_I32] = H5T_NATIVE_INT32,
    [XCORR_HDF5_I64] = H5T_NATIVE_INT64,
    [XCORR_HDF5_F32] = H5T_NATIVE_FLOAT,
    [XCORR_HDF5_F64] = H5T_NATIVE_DOUBLE,
  };
  hid_t made;

  if (type == XCORR_HDF5_BOOL) {
    made = H5Tenum_create (H5T_NATIVE_INT8);
    H5Tenum_insert (made, "FALSE", &(gint8){ 0 });
    H5Tenum_insert (made, "TRUE", &(gint8){ 1 });
  } else if (type == XCORR_HDF5_CF32) {
    made = H5Tcreate (H5T_COMPOUND, 2 * sizeof (gfloat));
    H5Tinsert (made, "r", 0, H5T_NATIVE_FLOAT);
    H5Tinsert (made, "i", sizeof (gfloat), H5T_NATIVE_FLOAT);
  } else {
    made = H5Tcopy (plain[type]);
  }
  return made;
}

/* Closes @type. */
static void
put (const XcorrHdf5Writer *writer, const gchar *name, hid_t type,
    XcorrHdf5Shape shape, gconstpointer values)
{
  const hid_t dataset = xcorr_hdf5_dataset_new (writer->file, name, type,
      new_space (shape, FALSE), H5Pcreate (H5P_DATASET_CREATE));

  H5Dwrite (dataset, type, H5S_ALL, H5S_ALL, H5P_DEFAULT, values);
  H5Dclose (dataset);
  H5Tclose (type);
}

static XcorrHdf5Writer *
new_writer (const gchar *path, XcorrHdf5Mode mode)
{
  XcorrHdf5Writer *writer = g_new0 (XcorrHdf5Writer, 1);

  writer->path = g_strdup (path);
  writer->is_lasting = mode == XCORR_HDF5_COMMITTED;
  writer->tables = g_array_new (FALSE, FALSE, sizeof (Table));
  xcorr_hdf5_scope_begin (&writer->scope);
  writer->storage = xcorr_hdf5_storage_new (path, mode);

  const hid_t access = H5Pcreate (H5P_FILE_ACCESS);
  xcorr_hdf5_storage_attach (writer->storage, access);
  /* The oldest format, which is the default only before HDF5 2.0. */
  if (writer->is_lasting)
    H5Pset_libver_bounds (access, H5F_LIBVER_EARLIEST, H5F_LIBVER_LATEST);
  writer->file = H5Fcreate (path, H5F_ACC_TRUNC, H5P_DEFAULT, access);
  H5Pclose (access);
  end (writer);
  return writer;
}

XcorrHdf5Writer *
xcorr_hdf5_writer_new (const gchar *path)
{
  return new_writer (path, XCORR_HDF5_REPLACE);
}

XcorrHdf5Writer *
xcorr_hdf5_writer_new_lasting (const gchar *path)
{
  return new_writer (path, XCORR_HDF5_COMMITTED);
}

void
xcorr_hdf5_writer_flush (XcorrHdf5Writer *writer)
{
  if (!begin (writer))
    return;
  if (H5Fflush (writer->file, H5F_SCOPE_LOCAL) >= 0)
    xcorr_hdf5_storage_commit (writer->storage);
  end (writer);
}

gboolean
xcorr_hdf5_writer_check (XcorrHdf5Writer *writer, GError **error)
{
  if (writer->error != NULL)
    g_propagate_error (error, g_error_copy (writer->error));
  return writer->error == NULL;
}

static void
close_file (XcorrHdf5Writer *writer, gboolean is_complete)
{
  if (writer->storage != NULL) {
    xcorr_hdf5_scope_begin (&writer->scope);
    for (guint i = 0; i < writer->tables->len; i++) {
      H5Dclose (g_array_index (writer->tables, Table, i).dataset);
      H5Tclose (g_array_index (writer->tables, Table, i).type);
    }
    if (H5Fclose (writer->file) >= 0 && is_complete)
      xcorr_hdf5_storage_commit (writer->storage);
    end_with (
        writer, xcorr_hdf5_storage_free (g_steal_pointer (&writer->storage)));
  }
}

gboolean
xcorr_hdf5_writer_finish (XcorrHdf5Writer *writer, GError **error)
{
  close_file (writer, writer->error == NULL);
  return xcorr_hdf5_writer_check (writer, error);
}

void
xcorr_hdf5_writer_free (XcorrHdf5Writer *writer)
{
  close_file (writer, FALSE);
  g_clear_error (&writer->error);
  g_array_unref (writer->tables);
  g_free (writer->path);
  g_free (writer);
}

void
xcorr_hdf5_put (XcorrHdf5Writer *writer, const gchar *name, XcorrHdf5Type type,
    XcorrHdf5Shape shape, gconstpointer values)
{
  if (!begin (writer))
    return;
  put (writer, name, new_type (type), shape, values);
  end (writer);
}

void
xcorr_hdf5_put_texts (XcorrHdf5Writer *writer, const gchar *name,
    XcorrHdf5Shape shape, const gchar *const *texts)
{
  gsize count = 1;
  gsize length = 1;

  for (guint i = 0; i < shape.rank; i++)
    count *= shape.sizes[i];
  for (gsize i = 0; i < count; i++)
    length = MAX (length, strlen (texts[i]));

  g_autofree guint8 *padded = g_malloc0_n (count, length);
  for (gsize i = 0; i < count; i++)
    memcpy (padded + i * length, texts[i], strlen (texts[i]));
  if (!begin (writer))
    return;

  const hid_t type = H5Tcopy (H5T_C_S1);
  H5Tset_size (type, length);
  H5Tset_strpad (type, H5T_STR_NULLPAD);
  put (writer, name, type, shape, padded);
  end (writer);
}

guint
xcorr_hdf5_add_counter (XcorrHdf5Writer *writer, const gchar *name)
{
  if (!begin (writer))
    return 0;

  const hid_t creation = H5Pcreate (H5P_DATASET_CREATE);
  Table table = { .type = new_type (XCORR_HDF5_I64) };
  /* So the value lies in a small header, and changes with the tables' sizes. */
  H5Pset_layout (creation, H5D_COMPACT);
  H5Pset_dset_no_attrs_hint (creation, TRUE);
  table.dataset = xcorr_hdf5_dataset_new (
      writer->file, name, table.type, new_space (table.shape, FALSE), creation);
  g_array_append_val (writer->tables, table);
  end (writer);
  return writer->tables->len - 1;
}

void
xcorr_hdf5_set_counter (XcorrHdf5Writer *writer, guint counter, guint64 value)
{
  if (!begin (writer))
    return;

  const Table *chosen = &g_array_index (writer->tables, Table, counter);
  H5Dwrite (
      chosen->dataset, chosen->type, H5S_ALL, H5S_ALL, H5P_DEFAULT, &value);
  end (writer);
}

guint
xcorr_hdf5_add_table (XcorrHdf5Writer *writer, const gchar *name,
    XcorrHdf5Type type, XcorrHdf5Shape shape, XcorrHdf5Shape chunk,
    gconstpointer fill)
{
  if (!begin (writer))
    return 0;

  const Sizes chunk_sizes = sizes_of (chunk.rank, chunk.sizes);
  const hid_t creation = H5Pcreate (H5P_DATASET_CREATE);
  Table table = { .type = new_type (type), .shape = shape };
  H5Pset_chunk (creation, (int) chunk.rank, chunk_sizes.of);
  if (fill != NULL)
    H5Pset_fill_value (creation, table.type, fill);
  if (writer->is_lasting) {
    H5Pset_dset_no_attrs_hint (creation, TRUE);
    /* So that the file's bytes do not depend on when it is flushed. */
    H5Pset_alloc_time (creation, H5D_ALLOC_TIME_EARLY);
  }
  table.dataset = xcorr_hdf5_dataset_new (
      writer->file, name, table.type, new_space (shape, TRUE), creation);
  /* Rows are only appended, so older chunks need not stay in memory. */
  if (table.dataset >= 0)
    table.dataset =
        xcorr_hdf5_shrink_cache (writer->file, name, table.dataset, 1);
  g_array_append_val (writer->tables, table);
  end (writer);
  return writer->tables->len - 1;
}

void
xcorr_hdf5_resize_table (XcorrHdf5Writer *writer, guint table, guint64 n_rows)
{
  if (!begin (writer))
    return;

  const Table *chosen = &g_array_index (writer->tables, Table, table);
  Sizes sizes = sizes_of (chosen->shape.rank, chosen->shape.sizes);
  sizes.of[0] = n_rows;
  H5Dset_extent (chosen->dataset, sizes.of);
  end (writer);
}

void
xcorr_hdf5_write_block (XcorrHdf5Writer *writer, guint table,
    const guint64 *start, XcorrHdf5Shape block, gconstpointer values)
{
  if (!begin (writer))
    return;

  const Table *chosen = &g_array_index (writer->tables, Table, table);
  const Sizes first = sizes_of (block.rank, start);
  const Sizes counts = sizes_of (block.rank, block.sizes);
  const hid_t in_memory = new_space (block, FALSE);
  const hid_t in_file = H5Dget_space (chosen->dataset);
  if (H5Sselect_hyperslab (
          in_file, H5S_SELECT_SET, first.of, NULL, counts.of, NULL) >= 0)
    H5Dwrite (
        chosen->dataset, chosen->type, in_memory, in_file, H5P_DEFAULT, values);
  H5Sclose (in_file);
  H5Sclose (in_memory);
  end (writer);
}
