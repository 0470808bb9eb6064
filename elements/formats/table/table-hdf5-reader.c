#include "elements/formats/hdf5/hdf5-chunks.h"
#include "elements/formats/hdf5/hdf5-scope.h"
#include "elements/formats/hdf5/hdf5-sources.h"
#include "elements/formats/table/table-reader.h"
#include "elements/formats/table/table-writer.h"

typedef struct {
  hid_t file;
  gchar *main_table; /* its path, or NULL */
  guint n_columns;   /* the first of the names; the others are planes */
} State;

static void
free_state (gpointer data)
{
  State *state = data;
  XcorrHdf5Scope scope;

  xcorr_hdf5_scope_begin (&scope);
  H5Fclose (state->file);
  g_free (xcorr_hdf5_scope_end (&scope));
  g_free (state->main_table);
  g_free (state);
}

static gpointer
read_numbers (XcorrTableFile *self, guint index, XcFormat format, gsize *count,
    GError **error)
{
  const State *state = self->state;
  const gchar *name = self->names->pdata[index];
  const gboolean is_column = index < state->n_columns;
  XcorrHdf5Scope scope;

  xcorr_hdf5_scope_begin (&scope);

  const hid_t number =
      format == XC_FORMAT_F64 ? H5T_NATIVE_DOUBLE : H5T_NATIVE_UINT64;
  const hid_t member = H5Tcreate (H5T_COMPOUND, xc_format_size (format));
  const hid_t dataset =
      H5Dopen2 (state->file, is_column ? state->main_table : name, H5P_DEFAULT);
  const hid_t space = H5Dget_space (dataset);
  H5Tinsert (member, name, 0, number);
  *count = (gsize) H5Sget_simple_extent_npoints (space);

  g_autofree gpointer numbers =
      xcorr_hdf5_check_sources (dataset, self->disk->name, error) &&
          xcorr_hdf5_check_stored (dataset, self->disk->name, error)
      ? xcorr_table_file_allocate (self, index, *count, error)
      : NULL;
  if (numbers != NULL)
    xcorr_hdf5_read (
        NULL, dataset, is_column ? member : number, H5S_ALL, H5S_ALL, numbers);
  H5Sclose (space);
  H5Dclose (dataset);
  H5Tclose (member);
  return xcorr_hdf5_scope_end_reading (&scope, self->disk->name, error)
      ? g_steal_pointer (&numbers)
      : NULL;
}

static gchar *
read_text (hid_t attribute, hid_t type)
{
  char *text = NULL;

  if (H5Tis_variable_str (type) <= 0 || H5Aread (attribute, type, &text) < 0)
    return NULL;

  gchar *copy = g_strdup (text != NULL ? text : "");
  H5free_memory (text);
  return copy;
}

typedef struct {
  XcorrTableFile *table;
  gint64 version;
} Attributes;

static herr_t
read_attribute (
    hid_t file, const char *name, const H5A_info_t *info, void *data)
{
  Attributes *found = data;
  const hid_t attribute = H5Aopen (file, name, H5P_DEFAULT);
  const hid_t space = H5Aget_space (attribute);
  const hid_t type = H5Aget_type (attribute);

  if (H5Sget_simple_extent_npoints (space) == 1) {
    gchar *text = read_text (attribute, type);

    if (text != NULL)
      g_hash_table_insert (found->table->settings, g_strdup (name), text);
    else if (g_str_equal (name, XCORR_TABLE_HDF5_VERSION))
      H5Aread (attribute, H5T_NATIVE_INT64, &found->version);
  }
  H5Tclose (type);
  H5Sclose (space);
  H5Aclose (attribute);
  return 0;
}

static void
list_columns (XcorrTableFile *self, State *state)
{
  const hid_t dataset = H5Dopen2 (state->file, state->main_table, H5P_DEFAULT);
  const hid_t type = H5Dget_type (dataset);

  for (gint i = 0; i < H5Tget_nmembers (type); i++) {
    char *name = H5Tget_member_name (type, (guint) i);

    if (name != NULL)
      g_ptr_array_add (self->names, g_strdup (name));
    H5free_memory (name);
  }
  state->n_columns = self->names->len;
  H5Tclose (type);
  H5Dclose (dataset);
}

static herr_t
list_plane (hid_t file, const char *name, const H5L_info_t *link, void *names)
{
  if (link->type != H5L_TYPE_HARD)
    return 0;

  const hid_t object = H5Oopen (file, name, H5P_DEFAULT);
  if (H5Iget_type (object) == H5I_DATASET)
    g_ptr_array_add (names, g_strdup (name));
  H5Oclose (object);
  return 0;
}

gboolean
xcorr_table_file_load_hdf5 (XcorrTableFile *self, GError **error)
{
  State *state = g_new0 (State, 1);
  Attributes attributes = { .table = self };
  XcorrHdf5Scope scope;

  self->state = state;
  self->free_state = free_state;
  self->read = read_numbers;
  xcorr_hdf5_scope_begin (&scope);
  state->file = H5Fopen (self->disk->name, H5F_ACC_RDONLY, H5P_DEFAULT);
  H5Aiterate2 (state->file, H5_INDEX_NAME, H5_ITER_NATIVE, NULL, read_attribute,
      &attributes);

  const gboolean is_ours =
      xcorr_table_file_check_version (self, attributes.version, error);
  if (is_ours) {
    state->main_table =
        g_strdup (g_hash_table_lookup (self->settings, XCORR_TABLE_HDF5_MAIN));
    if (state->main_table != NULL)
      list_columns (self, state);
    H5Literate (
        state->file, H5_INDEX_NAME, H5_ITER_INC, NULL, list_plane, self->names);
  }
  return xcorr_hdf5_scope_end_reading (&scope, self->disk->name, error) &&
      is_ours;
}
