#include "elements/formats/visibility/uvh5-reader.h"

#include <string.h>

#include "elements/formats/file-error.h"
#include "elements/formats/hdf5/hdf5-chunks.h"
#include "elements/formats/hdf5/hdf5-scope.h"
#include "elements/formats/hdf5/hdf5-types.h"
#include "elements/formats/visibility/uvh5-header.h"

/* The columns, with an entry for each row, and then the values. */
enum {
  FIRST_ANTENNAS,
  SECOND_ANTENNAS,
  TIMES,
  DURATIONS,
  UVW,
  SOURCE_IDS,
  DATA,
  WEIGHTS,
  FLAGS,
  N_TABLES
};

static const gchar *const table_names[N_TABLES] = { "Header/ant_1_array",
  "Header/ant_2_array", "Header/time_array", "Header/integration_time",
  "Header/uvw_array", "Header/phase_center_id_array", "Data/visdata",
  "Data/nsamples", "Data/flags" };

typedef struct {
  hid_t dataset;
  XcorrHdf5Chunks *chunks;
  hid_t type; /* in memory */
  gint rank;
  hsize_t sizes[H5S_MAX_RANK];
} Table;

typedef struct {
  XcorrVisFile file;
  hid_t root;
  Table tables[N_TABLES];
} Reader;

/* Old files have one integration_time for all rows. */
static gboolean
is_constant (const Table *table)
{
  return table->rank == 0 || (table->rank == 1 && table->sizes[0] == 1);
}

static void
read_column (Table *table, XcorrRowRun run, gdouble *values)
{
  const hsize_t starts[] = { run.first, 0 }, steps[] = { run.step, 1 };
  const hsize_t counts[] = { run.count, 3 };

  if (is_constant (table)) {
    xcorr_hdf5_read (
        &table->chunks, table->dataset, table->type, H5S_ALL, H5S_ALL, values);
    for (gsize i = 1; i < run.count; i++)
      values[i] = values[0];
    return;
  }

  const hid_t in_memory = H5Screate_simple (table->rank, counts, NULL);
  const hid_t in_file = H5Dget_space (table->dataset);
  H5Sselect_hyperslab (in_file, H5S_SELECT_SET, starts, steps, counts, NULL);
  xcorr_hdf5_read (
      &table->chunks, table->dataset, table->type, in_memory, in_file, values);
  H5Sclose (in_file);
  H5Sclose (in_memory);
}

/* Past the end of a file HDF5 reads zeros. */
static gboolean
end_reading (XcorrHdf5Scope *scope, const XcorrVisFile *file, GError **error)
{
  return xcorr_hdf5_scope_end_reading (scope, file->disk->name, error) &&
      xcorr_disk_file_check_whole (file->disk, error);
}

static gboolean
read_rows (
    XcorrVisFile *file, XcorrRowRun run, XcorrVisRow *rows, GError **error)
{
  Reader *self = (Reader *) file;
  g_autofree gdouble *room = g_new0 (gdouble, 3 * run.count * DATA);
  gdouble *columns[DATA];
  XcorrHdf5Scope scope;

  xcorr_hdf5_scope_begin (&scope);
  for (gsize i = 0; i < DATA; i++) {
    columns[i] = &room[3 * run.count * i];
    if (self->tables[i].dataset >= 0)
      read_column (&self->tables[i], run, columns[i]);
  }
  for (gsize i = 0; i < run.count; i++) {
    rows[i] = (XcorrVisRow){
      .antennas = { xcorr_vis_whole_number (columns[FIRST_ANTENNAS][i]),
          xcorr_vis_whole_number (columns[SECOND_ANTENNAS][i]) },
      .source_id = xcorr_vis_whole_number (columns[SOURCE_IDS][i]),
      .julian_date = columns[TIMES][i],
      .duration_s = columns[DURATIONS][i],
    };
    memcpy (rows[i].uvw, &columns[UVW][3 * i], sizeof rows[i].uvw);
  }
  return end_reading (&scope, file, error);
}

/* Old files have an axis of windows after the rows. Both spaces get it, since
 * HDF5 is much faster between selections of one shape. */
static void
select_block (hid_t space, gint rank, const hsize_t starts[3], hsize_t step,
    const hsize_t counts[3])
{
  const hsize_t steps[] = { step, 1, 1, 1 };
  const hsize_t old_starts[] = { starts[0], 0, starts[1], starts[2] };
  const hsize_t old_counts[] = { counts[0], 1, counts[1], counts[2] };

  H5Sselect_hyperslab (space, H5S_SELECT_SET, rank == 4 ? old_starts : starts,
      steps, rank == 4 ? old_counts : counts, NULL);
}

static void
read_table (Table *table, const XcorrVisBlock *block, gpointer values)
{
  const gint rank = table->rank;
  const hsize_t counts[] = { block->rows.count, block->n_channels,
    table->sizes[rank - 1] };
  hsize_t sizes[4] = { block->rows.count, 1 };

  sizes[rank - 2] = block->row_channels;
  sizes[rank - 1] = counts[2];

  const hid_t in_memory = H5Screate_simple (rank, sizes, NULL);
  const hid_t in_file = H5Dget_space (table->dataset);
  select_block (
      in_memory, rank, (hsize_t[]){ 0, block->first_place, 0 }, 1, counts);
  select_block (in_file, rank,
      (hsize_t[]){ block->rows.first, block->first_channel, 0 },
      block->rows.step, counts);
  xcorr_hdf5_read (
      &table->chunks, table->dataset, table->type, in_memory, in_file, values);
  H5Sclose (in_file);
  H5Sclose (in_memory);
}

static gboolean
read_values (XcorrVisFile *file, const XcorrVisBlock *block, GError **error)
{
  Reader *self = (Reader *) file;
  XcorrHdf5Scope scope;

  xcorr_hdf5_scope_begin (&scope);
  read_table (&self->tables[DATA], block, block->data);
  read_table (&self->tables[WEIGHTS], block, block->weights);
  read_table (&self->tables[FLAGS], block, block->flags);
  return end_reading (&scope, file, error);
}

static gboolean
narrow (XcorrVisFile *file, guint64 n_rows, GError **error)
{
  Reader *self = (Reader *) file;
  XcorrHdf5Scope scope;

  xcorr_hdf5_scope_begin (&scope);
  for (gsize i = 0; i < N_TABLES; i++) {
    Table *table = &self->tables[i];

    if (table->dataset >= 0)
      table->dataset = xcorr_hdf5_shrink_cache (
          self->root, table_names[i], table->dataset, n_rows);
  }
  return end_reading (&scope, file, error);
}

static void
close_reader (XcorrVisFile *file)
{
  Reader *self = (Reader *) file;
  XcorrHdf5Scope scope;

  xcorr_hdf5_scope_begin (&scope);
  for (gsize i = 0; i < N_TABLES; i++)
    if (self->tables[i].type > 0) {
      xcorr_hdf5_chunks_free (self->tables[i].chunks);
      H5Tclose (self->tables[i].type);
      H5Dclose (self->tables[i].dataset);
    }
  H5Fclose (self->root);
  g_free (xcorr_hdf5_scope_end (&scope));
}

static hid_t
choose_type (gsize table, hid_t stored)
{
  if (table == DATA)
    return xcorr_hdf5_type_new (XC_FORMAT_CF32);
  /* HDF5 would convert an enumeration one flag at a time. */
  if (table == FLAGS)
    return H5Tcopy (H5Tget_size (stored) == 1 ? stored : H5T_NATIVE_UINT8);
  return H5Tcopy (table == WEIGHTS ? H5T_NATIVE_FLOAT : H5T_NATIVE_DOUBLE);
}

static gboolean
open_table (Reader *self, gsize index, GError **error)
{
  Table *table = &self->tables[index];
  const gboolean is_needed = index != SOURCE_IDS || self->file.sources->len > 1;
  GError *failure = NULL;

  table->dataset = xcorr_uvh5_open_dataset (
      &self->file, self->root, table_names[index], is_needed, &failure);
  if (failure != NULL)
    g_propagate_error (error, failure);
  if (table->dataset < 0)
    return failure == NULL;

  const hid_t space = H5Dget_space (table->dataset);
  const hid_t stored = H5Dget_type (table->dataset);
  /* HDF5 would skip a member that it does not find. */
  const gboolean is_usable = index != DATA ||
      (H5Tget_class (stored) == H5T_COMPOUND &&
          H5Tget_member_index (stored, "r") >= 0 &&
          H5Tget_member_index (stored, "i") >= 0);
  table->rank = H5Sget_simple_extent_dims (space, table->sizes, NULL);
  table->type = choose_type (index, stored);
  H5Tclose (stored);
  H5Sclose (space);
  return is_usable ||
      xcorr_file_fail (error,
          "/Data/visdata of %s must be complex, with the members r and i",
          self->file.disk->name);
}

static gboolean
has_right_shape (const Reader *self, gsize index)
{
  const Table *table = &self->tables[index];
  const XcorrVisFile *file = &self->file;
  const gint rank = table->rank;

  if (table->dataset < 0 || (index == DURATIONS && is_constant (table)))
    return TRUE;
  if (rank < 1 || table->sizes[0] != file->n_rows)
    return FALSE;
  if (index < DATA)
    return index == UVW ? rank == 2 && table->sizes[1] == 3 : rank == 1;
  return (rank == 3 || (rank == 4 && table->sizes[1] == 1)) &&
      table->sizes[rank - 2] == file->n_channels &&
      table->sizes[rank - 1] == file->n_products;
}

static gboolean
has_chunks (hid_t dataset)
{
  const hid_t creation = H5Dget_create_plist (dataset);
  const H5D_layout_t layout = H5Pget_layout (creation);

  H5Pclose (creation);
  return layout == H5D_CHUNKED;
}

static gboolean
read_layout (Reader *self, GError **error)
{
  XcorrVisFile *file = &self->file;
  const Table *data = &self->tables[DATA];

  if (!open_table (self, DATA, error))
    return FALSE;
  file->has_chunks = has_chunks (data->dataset);
  if (data->rank != 3 && (data->rank != 4 || data->sizes[1] != 1))
    return xcorr_file_fail (error,
        "/Data/visdata of %s has %d axes, but it must be "
        "[row][channel][product] or [row][1][channel][product]",
        file->disk->name, data->rank);
  if (!xcorr_vis_file_set_shape (file, data->sizes[0],
          data->sizes[data->rank - 2], data->sizes[data->rank - 1], error) ||
      !xcorr_uvh5_read_header (file, self->root, error))
    return FALSE;
  for (gsize i = 0; i < N_TABLES; i++) {
    if (i != DATA && !open_table (self, i, error))
      return FALSE;
    if (!has_right_shape (self, i))
      return xcorr_file_fail (error,
          "the shape of /%s in %s does not suit its %" G_GUINT64_FORMAT
          " rows of %zu channels and %zu products",
          table_names[i], file->disk->name, file->n_rows, file->n_channels,
          file->n_products);
  }
  return TRUE;
}

XcorrVisFile *
xcorr_uvh5_open (const gchar *path, XcorrDiskFile *disk, GError **error)
{
  Reader *self = xcorr_vis_file_new (sizeof *self, disk);
  g_autoptr (XcorrVisFile) file = &self->file;
  XcorrHdf5Scope scope;
  gboolean is_open = FALSE;

  file->read_rows = read_rows;
  file->read_values = read_values;
  file->narrow = narrow;
  file->close = close_reader;
  file->sign = 1;
  xcorr_hdf5_scope_begin (&scope);
  self->root = H5I_INVALID_HID;
  if (H5Fis_hdf5 (path) == 0)
    xcorr_file_fail (error,
        "%s is neither UVH5 nor UVFITS; pyuvdata converts other formats",
        disk->name);
  else
    self->root = H5Fopen (path, H5F_ACC_RDONLY, H5P_DEFAULT);
  if (self->root >= 0)
    is_open = read_layout (self, error);
  return xcorr_hdf5_scope_end_reading (&scope, disk->name, error) && is_open
      ? g_steal_pointer (&file)
      : NULL;
}
