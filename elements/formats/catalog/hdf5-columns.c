#include <math.h>
#include <string.h>

#include "elements/formats/catalog/hdf5-column-set.h"
#include "elements/formats/catalog/hdf5-tables.h"
#include "elements/formats/catalog/hdf5-units.h"
#include "elements/formats/file-error.h"

typedef struct {
  XcorrColumnFile file;
  XcorrDiskFile *disk;
  hid_t handle;
  GPtrArray *sets;
} Hdf5Columns;

static gboolean
start_sets (Hdf5Columns *self, GError **error)
{
  XcorrColumnFile *file = &self->file;
  const XcorrHdf5ColumnSet *first = NULL;

  for (guint i = 0; i < self->sets->len; i++) {
    XcorrHdf5ColumnSet *set = self->sets->pdata[i];

    if (!xcorr_hdf5_column_set_start (set, self->handle, file, error))
      return FALSE;
    if (set->reads->len == 0)
      continue;
    if (first == NULL)
      first = set;
    if (set->n_rows != first->n_rows)
      return xcorr_file_fail (error,
          "in %s, %s has %" G_GUINT64_FORMAT
          " rows, but %s has %" G_GUINT64_FORMAT
          "; choose columns of one length",
          file->path, first->path, first->n_rows, set->path, set->n_rows);
  }
  file->n_rows = first != NULL ? first->n_rows : 0;
  return TRUE;
}

static gboolean
start (XcorrColumnFile *file, GError **error)
{
  XcorrHdf5Scope scope;

  xcorr_hdf5_scope_begin (&scope);
  const gboolean has_started = start_sets ((Hdf5Columns *) file, error);
  return xcorr_hdf5_scope_end_reading (&scope, file->path, error) &&
      has_started;
}

/* HDF5 runs on one thread, and in the file's order its chunks stay cached. */
static gboolean
take (XcorrColumnFile *file, XcorrBatch *batch, guint64 *allowance,
    GError **error)
{
  const Hdf5Columns *self = (Hdf5Columns *) file;
  XcorrHdf5Scope scope;

  xcorr_column_file_take_range (file, batch, allowance, error);
  if (file->has_ended)
    return TRUE;

  g_string_truncate (batch->bytes, 0);
  xcorr_hdf5_scope_begin (&scope);
  for (guint i = 0; i < self->sets->len; i++)
    xcorr_hdf5_column_set_read (self->sets->pdata[i], batch);
  /* Past the end of a file HDF5 reads zeros. */
  return xcorr_hdf5_scope_end_reading (&scope, file->path, error) &&
      xcorr_disk_file_check_whole (self->disk, error);
}

static gboolean
decode (const XcorrColumnFile *file, XcorrBatch *batch, GError **error)
{
  const Hdf5Columns *self = (const Hdf5Columns *) file;
  const gchar *bytes = batch->bytes->str;

  for (guint i = 0; i < self->sets->len; i++)
    bytes = xcorr_hdf5_column_set_decode (self->sets->pdata[i], bytes, batch);
  return TRUE;
}

static void
clear (XcorrColumnFile *file)
{
  Hdf5Columns *self = (Hdf5Columns *) file;
  XcorrHdf5Scope scope;

  xcorr_hdf5_scope_begin (&scope);
  g_ptr_array_unref (self->sets);
  H5Fclose (self->handle);
  g_free (xcorr_hdf5_scope_end (&scope));
  xcorr_disk_file_free (self->disk);
}

/* Gives 0 unless a snapshot's header has one positive number, or equal ones. */
static gdouble
read_header_number (hid_t file, const gchar *name)
{
  gdouble values[3] = { 0 };

  if (H5Lexists (file, "Header", H5P_DEFAULT) <= 0 ||
      H5Aexists_by_name (file, "Header", name, H5P_DEFAULT) <= 0)
    return 0;

  const hid_t attribute =
      H5Aopen_by_name (file, "Header", name, H5P_DEFAULT, H5P_DEFAULT);
  const hid_t space = H5Aget_space (attribute);
  const hssize_t count = H5Sget_simple_extent_npoints (space);
  if (count == 1 || count == 3) {
    H5E_BEGIN_TRY
    H5Aread (attribute, H5T_NATIVE_DOUBLE, values);
    H5E_END_TRY;
  }
  H5Sclose (space);
  H5Aclose (attribute);
  return isfinite (values[0]) && values[0] > 0 &&
          (count == 1 || (values[0] == values[1] && values[0] == values[2]))
      ? values[0]
      : 0;
}

static gboolean
describe (Hdf5Columns *self, const gchar *wanted, GError **error)
{
  XcorrColumnFile *file = &self->file;
  g_autoptr (GError) failure = NULL;
  gboolean is_absent;
  g_autoptr (GPtrArray) paths = xcorr_hdf5_find_table (
      self->handle, file->path, wanted, &is_absent, &failure);

  const gdouble n_parts =
      read_header_number (self->handle, "NumFilesPerSnapshot");
  file->n_parts = (guint) MIN (n_parts, G_MAXINT32);
  file->box_size = read_header_number (self->handle, "BoxSize");

  /* A part leaves out the group of a type of which it has no particles. */
  if (is_absent && file->n_parts > 1) {
    file->vacancy = g_strdup (failure->message);
    return TRUE;
  }
  if (paths == NULL) {
    g_propagate_error (error, g_steal_pointer (&failure));
    return FALSE;
  }
  file->has_names = file->lacks_order = paths->len > 1;
  for (guint i = 0; i < paths->len; i++) {
    XcorrHdf5ColumnSet *set =
        xcorr_hdf5_column_set_new (self->handle, paths->pdata[i], file, error);

    if (set == NULL)
      return FALSE;
    g_ptr_array_add (self->sets, set);
    xcorr_hdf5_add_units (self->handle, set, file);
  }
  return TRUE;
}

XcorrColumnFile *
xcorr_hdf5_columns_open (XcorrColumnSource *source, GError **error)
{
  static const XcorrColumnMethods methods = { start, take, decode, NULL, clear,
    NULL };
  g_autoptr (XcorrColumnFile) file = xcorr_column_file_new (
      sizeof (Hdf5Columns), &methods, source->disk->name);
  Hdf5Columns *self = (Hdf5Columns *) file;
  XcorrHdf5Scope scope;

  self->disk = g_steal_pointer (&source->disk);
  self->sets = g_ptr_array_new_with_free_func (
      (GDestroyNotify) xcorr_hdf5_column_set_free);
  xcorr_hdf5_scope_begin (&scope);
  self->handle = H5Fopen (source->path, H5F_ACC_RDONLY, H5P_DEFAULT);

  const gboolean is_open =
      self->handle >= 0 && describe (self, source->options->dataset, error);
  return xcorr_hdf5_scope_end_reading (&scope, file->path, error) && is_open
      ? g_steal_pointer (&file)
      : NULL;
}
