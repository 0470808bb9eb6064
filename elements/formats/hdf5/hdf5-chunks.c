#include "elements/formats/hdf5/hdf5-chunks.h"

#include "elements/formats/file-error.h"
#include "elements/formats/hdf5/hdf5-filters.h"
#include "elements/formats/hdf5/hdf5-scope.h"
#include "elements/formats/hdf5/hdf5-sources.h"
#include "plugin/files/ledger-notes.h"

#if H5_VERSION_GE(2, 0, 0)
#define read_stored_chunk H5Dread_chunk1
#else
#define read_stored_chunk H5Dread_chunk
#endif

/* Chunks are measured on all threads, once this much of them has been read. */
#define BATCH_BYTES (8 << 20)
#define BYTES_WORTH_THREADS (64 << 10)
#define CACHE_SLOTS 10007

typedef struct {
  gint rank; /* 0 without chunks */
  hsize_t sizes[H5S_MAX_RANK];
  hsize_t counts[H5S_MAX_RANK];
} Grid;

struct XcorrHdf5Chunks {
  Grid grid;
  XcorrHdf5Filters filters;
  GHashTable *checked; /* has the chunks' numbers in C order */
  gboolean lacks_bytes;
};

typedef struct {
  hsize_t corner[H5S_MAX_RANK];
  guint32 skipped; /* a bit for each filter */
  gboolean is_sound;
  gsize size;
  guint8 bytes[];
} Chunk;

static Grid
grid_of (hid_t dataset)
{
  const hid_t creation = H5Dget_create_plist (dataset);
  const hid_t space = H5Dget_space (dataset);
  Grid grid = { 0 };

  if (H5Pget_layout (creation) == H5D_CHUNKED &&
      H5Pget_chunk (creation, H5S_MAX_RANK, grid.sizes) > 0)
    grid.rank = H5Sget_simple_extent_dims (space, grid.counts, NULL);
  for (gint i = 0; i < grid.rank; i++) {
    grid.sizes[i] = MAX (grid.sizes[i], 1);
    grid.counts[i] =
        grid.counts[i] / grid.sizes[i] + (grid.counts[i] % grid.sizes[i] != 0);
  }
  H5Sclose (space);
  H5Pclose (creation);
  return grid;
}

/* A double, since a file may claim any number. */
static gdouble
count_chunks (const Grid *grid)
{
  gdouble count = grid->rank > 0;

  for (gint i = 0; i < grid->rank; i++)
    count *= (gdouble) grid->counts[i];
  return count;
}

/* 0 without chunks. */
static gsize
chunk_bytes (hid_t dataset)
{
  const Grid grid = grid_of (dataset);
  const hid_t type = H5Dget_type (dataset);
  gsize n_bytes = grid.rank > 0 ? H5Tget_size (type) : 0;

  for (gint i = 0; i < grid.rank; i++)
    n_bytes *= grid.sizes[i];
  H5Tclose (type);
  return n_bytes;
}

/* Only here does HDF5 name a file in the middle of a chain of links. */
static herr_t
note_linking_file (const char *file, const char *group, const char *next_file,
    const char *next_name, unsigned *flags, hid_t access, void *data)
{
  g_autoptr (GError) clash = NULL;

  if (!gst_xcorr_ledger_note_input (file, &clash))
    xcorr_hdf5_scope_fail ("%s", clash->message);
  return 0;
}

static hid_t
open_with_cache (hid_t file, const gchar *name, gsize n_bytes)
{
  const hid_t access = H5Pcreate (H5P_DATASET_ACCESS);

  H5Pset_chunk_cache (access, CACHE_SLOTS, n_bytes, 1);
  H5Pset_elink_cb (access, note_linking_file, NULL);

  const hid_t dataset = H5Dopen2 (file, name, access);
  H5Pclose (access);
  return dataset;
}

static gboolean
has_filters (hid_t dataset)
{
  const hid_t creation = H5Dget_create_plist (dataset);
  const gint count = H5Pget_nfilters (creation);

  H5Pclose (creation);
  return count > 0;
}

hid_t
xcorr_hdf5_open_cached (hid_t file, const gchar *name, gsize n_bytes)
{
  const hid_t dataset = open_with_cache (file, name, n_bytes);
  const gsize needed =
      dataset >= 0 && has_filters (dataset) ? chunk_bytes (dataset) : 0;

  if (needed <= n_bytes)
    return dataset;
  H5Dclose (dataset);
  return open_with_cache (file, name, needed);
}

hid_t
xcorr_hdf5_shrink_cache (
    hid_t file, const gchar *name, hid_t dataset, guint64 n_rows)
{
  const hid_t access = H5Dget_access_plist (dataset);
  Grid grid = grid_of (dataset);
  size_t n_bytes = 0;

  H5Pget_chunk_cache (access, NULL, &n_bytes, NULL);
  H5Pclose (access);
  if (grid.rank <= 0)
    return dataset;
  /* The rows may start and end within a chunk. */
  grid.counts[0] = n_rows / grid.sizes[0] + 2;

  const gdouble needed = count_chunks (&grid) * (gdouble) chunk_bytes (dataset);
  if (needed >= (gdouble) n_bytes)
    return dataset;
  H5Dclose (dataset);
  return open_with_cache (file, name, (gsize) needed);
}

/* Without filters, HDF5 tells a chunk's true size only by searching them all,
 * so their sum must do. */
static gboolean
lacks_bytes (hid_t dataset, const XcorrHdf5Filters *filters)
{
  hsize_t n_stored = 0;

  if (filters->chunk_bytes == 0 || !filters->is_size_known ||
      has_filters (dataset))
    return FALSE;

  const hid_t space = H5Dget_space (dataset);
  H5Dget_num_chunks (dataset, space, &n_stored);
  H5Sclose (space);
  return H5Dget_storage_size (dataset) < n_stored * filters->chunk_bytes;
}

static XcorrHdf5Chunks *
new_chunks (hid_t dataset)
{
  XcorrHdf5Chunks *self = g_new (XcorrHdf5Chunks, 1);

  self->grid = grid_of (dataset);
  self->filters = xcorr_hdf5_filters_of (dataset, chunk_bytes (dataset));
  self->checked = g_hash_table_new (NULL, NULL);
  self->lacks_bytes = lacks_bytes (dataset, &self->filters);
  return self;
}

void
xcorr_hdf5_chunks_free (XcorrHdf5Chunks *chunks)
{
  if (chunks != NULL)
    g_hash_table_unref (chunks->checked);
  g_free (chunks);
}

static gboolean
refuse (const Grid *grid, hid_t dataset, const hsize_t *corner)
{
  g_autofree gchar *name = xcorr_hdf5_name_of (dataset);
  g_autoptr (GString) place = g_string_new (NULL);

  for (gint i = 0; i < grid->rank; i++)
    g_string_append_printf (
        place, "%s%" G_GUINT64_FORMAT, i > 0 ? "," : "", (guint64) corner[i]);
  return xcorr_hdf5_scope_fail ("the chunk of %s at %s is damaged: it does not "
                                "unpack to the size of a chunk",
      name, place->str);
}

/* Adds the chunk at @place in the grid to @batch, if the file has it. */
static gboolean
load (const Grid *grid, hid_t dataset, const hsize_t *place, GPtrArray *batch,
    gsize *batch_bytes)
{
  Chunk head = { .size = 0 };
  hsize_t size = 0;

  for (gint i = 0; i < grid->rank; i++)
    head.corner[i] = place[i] * grid->sizes[i];
  /* Some versions fail for a chunk that was never written. */
  H5E_BEGIN_TRY
  H5Dget_chunk_storage_size (dataset, head.corner, &size);
  H5E_END_TRY;
  if (size == 0)
    return TRUE;

  Chunk *chunk = size < G_MAXSSIZE ? g_try_malloc (sizeof head + size) : NULL;
  if (chunk == NULL)
    return refuse (grid, dataset, head.corner);
  head.size = size;
  *chunk = head;
  *batch_bytes += sizeof head + size;
  g_ptr_array_add (batch, chunk);
  return read_stored_chunk (dataset, H5P_DEFAULT, chunk->corner,
             &chunk->skipped, chunk->bytes) >= 0;
}

/* Empties @batch. */
static gboolean
check_batch (const XcorrHdf5Chunks *self, hid_t dataset, GPtrArray *batch,
    gsize *batch_bytes)
{
  Chunk **chunks = (Chunk **) batch->pdata;

#pragma omp parallel for schedule( \
    dynamic) if (batch->len > 1 && *batch_bytes > BYTES_WORTH_THREADS)
  for (guint i = 0; i < batch->len; i++)
    chunks[i]->is_sound = xcorr_hdf5_filters_give_chunk (
        &self->filters, chunks[i]->skipped, chunks[i]->bytes, chunks[i]->size);

  for (guint i = 0; i < batch->len; i++)
    if (!chunks[i]->is_sound)
      return refuse (&self->grid, dataset, chunks[i]->corner);
  g_ptr_array_set_size (batch, 0);
  *batch_bytes = 0;
  return TRUE;
}

/* Checks the chunks from @first to @last in the grid, both included. */
static gboolean
check_range (XcorrHdf5Chunks *self, hid_t dataset, const hsize_t *first,
    const hsize_t *last)
{
  const Grid *grid = &self->grid;
  g_autoptr (GPtrArray) batch = g_ptr_array_new_with_free_func (g_free);
  hsize_t place[H5S_MAX_RANK];
  gsize batch_bytes = 0;

  for (gint i = 0; i < grid->rank; i++)
    place[i] = first[i];
  for (gint axis = 0; axis >= 0;) {
    gsize number = 0;

    for (gint i = 0; i < grid->rank; i++)
      number = number * grid->counts[i] + place[i];
    if (g_hash_table_add (self->checked, GSIZE_TO_POINTER (number)) &&
        !load (grid, dataset, place, batch, &batch_bytes))
      return FALSE;
    if (batch_bytes > BATCH_BYTES &&
        !check_batch (self, dataset, batch, &batch_bytes))
      return FALSE;
    for (axis = grid->rank - 1; axis >= 0 && place[axis]++ == last[axis];
         axis--)
      place[axis] = first[axis];
  }
  return batch->len == 0 || check_batch (self, dataset, batch, &batch_bytes);
}

static gboolean
check_selection (XcorrHdf5Chunks *self, hid_t dataset, hid_t in_file)
{
  const Grid *grid = &self->grid;
  hsize_t first[H5S_MAX_RANK] = { 0 }, last[H5S_MAX_RANK] = { 0 };

  if (self->lacks_bytes) {
    g_autofree gchar *name = xcorr_hdf5_name_of (dataset);

    return xcorr_hdf5_scope_fail (
        "a chunk of %s is damaged: it is shorter than a chunk", name);
  }
  if (self->filters.count == 0 || grid->rank <= 0 ||
      g_hash_table_size (self->checked) >= count_chunks (grid))
    return TRUE;

  const hid_t space =
      in_file == H5S_ALL ? H5Dget_space (dataset) : H5Scopy (in_file);
  const gboolean has_any = H5Sget_select_npoints (space) > 0 &&
      H5Sget_select_bounds (space, first, last) >= 0;
  H5Sclose (space);
  for (gint i = 0; i < grid->rank; i++) {
    first[i] /= grid->sizes[i];
    last[i] /= grid->sizes[i];
  }
  if (!has_any || check_range (self, dataset, first, last))
    return TRUE;
  /* So that another read fails too. */
  g_hash_table_remove_all (self->checked);
  return FALSE;
}

gboolean
xcorr_hdf5_read (XcorrHdf5Chunks **chunks, hid_t dataset, hid_t type,
    hid_t in_memory, hid_t in_file, gpointer data)
{
  XcorrHdf5Chunks *own = NULL;

  if (chunks == NULL)
    chunks = &own;
  if (*chunks == NULL)
    *chunks = new_chunks (dataset);

  const gboolean is_read = check_selection (*chunks, dataset, in_file) &&
      H5Dread (dataset, type, in_memory, in_file, H5P_DEFAULT, data) >= 0;
  xcorr_hdf5_chunks_free (own);
  return is_read;
}

gchar *
xcorr_hdf5_describe_unwritten (hid_t dataset)
{
  g_autofree gchar *name = xcorr_hdf5_name_of (dataset);
  const Grid grid = grid_of (dataset);
  const hid_t creation = H5Dget_create_plist (dataset);
  const hid_t space = H5Dget_space (dataset);
  const gboolean is_absent = H5Pget_layout (creation) == H5D_CONTIGUOUS &&
      H5Pget_external_count (creation) == 0 &&
      H5Sget_simple_extent_npoints (space) > 0 &&
      H5Dget_storage_size (dataset) == 0;
  const gdouble n_virtual = H5Pget_layout (creation) == H5D_VIRTUAL
      ? (gdouble) H5Sget_simple_extent_npoints (space)
      : 0;
  const gdouble n_unmapped = n_virtual - xcorr_hdf5_count_mapped (dataset);
  const gdouble n_needed = count_chunks (&grid);
  hsize_t n_stored = 0;

  if (n_needed > 0)
    H5Dget_num_chunks (dataset, space, &n_stored);
  H5Sclose (space);
  H5Pclose (creation);

  if (n_unmapped > 0)
    return g_strdup_printf (
        "%.0f of the %.0f numbers of the virtual dataset %s have no source",
        n_unmapped, n_virtual, name);
  if (is_absent || (n_stored == 0 && n_needed > 0))
    return g_strdup_printf ("the numbers of %s were never written", name);
  return (gdouble) n_stored < n_needed
      ? g_strdup_printf ("%.0f of the %.0f chunks of %s were never written",
            n_needed - (gdouble) n_stored, n_needed, name)
      : NULL;
}

gboolean
xcorr_hdf5_has_fill_value (hid_t dataset)
{
  const hid_t creation = H5Dget_create_plist (dataset);
  H5D_fill_value_t kind = H5D_FILL_VALUE_UNDEFINED;
  H5D_fill_time_t time = H5D_FILL_TIME_NEVER;

  H5Pfill_value_defined (creation, &kind);
  H5Pget_fill_time (creation, &time);
  H5Pclose (creation);
  return kind == H5D_FILL_VALUE_USER_DEFINED && time != H5D_FILL_TIME_NEVER;
}

gboolean
xcorr_hdf5_check_stored (hid_t dataset, const gchar *path, GError **error)
{
  g_autofree gchar *unwritten = xcorr_hdf5_describe_unwritten (dataset);

  return unwritten == NULL ||
      xcorr_file_fail (error, "in %s, %s; its writer may not have finished",
          path, unwritten);
}
