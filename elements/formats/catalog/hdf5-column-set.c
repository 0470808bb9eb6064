#include "elements/formats/catalog/hdf5-column-set.h"

#include <math.h>
#include <string.h>

#include "elements/formats/catalog/hdf5-units.h"
#include "elements/formats/file-error.h"
#include "elements/formats/hdf5/hdf5-sources.h"
#include "elements/formats/hdf5/hdf5-types.h"

#define MIN_CACHE_BYTES (1U << 20)

typedef struct {
  gint member; /* of a compound, or -1 */
  guint index; /* within a vector */
} Place;

typedef struct {
  guint slot;
  XcorrField field;
} Read;

/* The type to read a number, or an array of them, with; or an invalid one. */
static hid_t
type_for_items (hid_t stored, XcFormat *format, guint64 *count)
{
  const gboolean is_array = H5Tget_class (stored) == H5T_ARRAY;
  const hid_t item = is_array ? H5Tget_super (stored) : H5Tcopy (stored);
  hid_t type = H5Tget_class (item) != H5T_COMPOUND
      ? xcorr_hdf5_type_for_reading (item, format)
      : H5I_INVALID_HID;

  *count = H5Tget_size (stored) / MAX (H5Tget_size (item), 1);
  H5Tclose (item);
  if (is_array && type >= 0) {
    hsize_t sizes[H5S_MAX_RANK];
    const gint rank = H5Tget_array_dims2 (stored, sizes);
    const hid_t array = H5Tarray_create2 (type, (guint) rank, sizes);

    H5Tclose (type);
    type = array;
  }
  return type;
}

static void
add_columns (XcorrHdf5ColumnSet *set, XcorrColumnFile *file, const gchar *name,
    hid_t stored, gint member)
{
  XcFormat format;
  guint64 count;
  const hid_t type = type_for_items (stored, &format, &count);

  xcorr_column_file_add (file, name, NULL, count * set->width, type >= 0);
  for (Place place = { member, 0 };
       set->first_column + set->places->len < file->columns->len; place.index++)
    g_array_append_val (set->places, place);
  if (type >= 0)
    H5Tclose (type);
}

static void
add_members (XcorrHdf5ColumnSet *set, XcorrColumnFile *file, hid_t compound)
{
  file->has_names = TRUE;
  for (gint i = 0; i < H5Tget_nmembers (compound); i++) {
    const hid_t member = H5Tget_member_type (compound, (guint) i);
    char *name = H5Tget_member_name (compound, (guint) i);

    add_columns (set, file, name, member, i);
    H5free_memory (name);
    H5Tclose (member);
  }
}

XcorrHdf5ColumnSet *
xcorr_hdf5_column_set_new (
    hid_t handle, const gchar *path, XcorrColumnFile *file, GError **error)
{
  XcorrHdf5ColumnSet *set = g_new0 (XcorrHdf5ColumnSet, 1);
  hsize_t sizes[H5S_MAX_RANK] = { 0, 1 };

  set->path = g_strdup (path);
  set->reads = g_array_new (FALSE, FALSE, sizeof (Read));
  set->places = g_array_new (FALSE, FALSE, sizeof (Place));
  set->first_column = file->columns->len;
  set->type = H5I_INVALID_HID;
  set->dataset = H5Dopen2 (handle, path, H5P_DEFAULT);

  const hid_t space = H5Dget_space (set->dataset);
  const hid_t stored = H5Dget_type (set->dataset);
  const H5T_class_t kind = H5Tget_class (stored);
  const gint max_rank = kind == H5T_COMPOUND || kind == H5T_ARRAY ? 1 : 2;
  set->rank = H5Sget_simple_extent_dims (space, sizes, NULL);
  set->is_column_first = xcorr_is_column_first (sizes[0], sizes[1]);
  set->n_rows = sizes[set->is_column_first ? 1 : 0];
  set->width = sizes[set->is_column_first ? 0 : 1];

  if (set->rank < 1 || set->rank > max_rank) {
    (void) xcorr_file_fail (error,
        "the dataset %s of %s has %d axes, but a catalogue needs rows of "
        "numbers or compounds",
        path, file->path, set->rank);
    g_clear_pointer (&set, xcorr_hdf5_column_set_free);
  } else if (kind == H5T_COMPOUND) {
    add_members (set, file, stored);
  } else {
    add_columns (set, file, strrchr (path, '/') + 1, stored, -1);
  }
  H5Tclose (stored);
  H5Sclose (space);
  return set;
}

void
xcorr_hdf5_column_set_free (XcorrHdf5ColumnSet *set)
{
  if (set->type >= 0)
    H5Tclose (set->type);
  if (set->dataset >= 0)
    H5Dclose (set->dataset);
  xcorr_hdf5_chunks_free (set->chunks);
  g_array_unref (set->places);
  g_array_unref (set->reads);
  g_free (set->path);
  g_free (set);
}

/* The compound in memory has only the members that are wanted. */
static void
plan_member (
    XcorrHdf5ColumnSet *set, hid_t stored, guint index, XcorrField *field)
{
  const hid_t member = H5Tget_member_type (stored, index);
  char *name = H5Tget_member_name (stored, index);
  guint64 count;
  const hid_t type = type_for_items (member, &field->format, &count);

  if (set->type < 0)
    set->type = H5Tcreate (H5T_COMPOUND, 1);

  const gint known = H5Tget_nmembers (set->type) > 0
      ? H5Tget_member_index (set->type, name)
      : -1;
  field->offset = known >= 0 ? H5Tget_member_offset (set->type, (guint) known)
                             : set->row_bytes;
  if (known < 0) {
    set->row_bytes += H5Tget_size (type);
    H5Tset_size (set->type, set->row_bytes);
    H5Tinsert (set->type, name, field->offset, type);
  }
  H5Tclose (type);
  H5free_memory (name);
  H5Tclose (member);
}

static void
plan_read (XcorrHdf5ColumnSet *set, hid_t stored, guint slot, Place place)
{
  Read read = { .slot = slot };
  guint64 count;

  if (place.member >= 0) {
    plan_member (set, stored, (guint) place.member, &read.field);
  } else {
    if (set->type >= 0)
      H5Tclose (set->type);
    set->type = type_for_items (stored, &read.field.format, &count);
    set->row_bytes = H5Tget_size (set->type) * set->width;
  }
  read.field.offset += place.index * xc_format_size (read.field.format);
  g_array_append_val (set->reads, read);
}

/* With room for the chunks of one batch, so that each is decoded once. */
static void
reopen_with_cache (XcorrHdf5ColumnSet *set, hid_t handle, gsize item_bytes)
{
  const hid_t creation = H5Dget_create_plist (set->dataset);
  hsize_t chunk[2] = { 1, 1 };

  if (H5Pget_layout (creation) == H5D_CHUNKED)
    H5Pget_chunk (creation, 2, chunk);

  const gsize n_rows = chunk[set->is_column_first ? 1 : 0];
  const gsize width = set->width + chunk[set->is_column_first ? 0 : 1];
  H5Dclose (set->dataset);
  set->dataset = xcorr_hdf5_open_cached (
      handle, set->path, n_rows * width * item_bytes + MIN_CACHE_BYTES);
  H5Pclose (creation);
}

static gboolean
check_contents (
    const XcorrHdf5ColumnSet *set, XcorrColumnFile *file, GError **error)
{
  g_autofree gchar *packing = xcorr_hdf5_describe_packing (set->dataset);
  g_autofree gchar *unwritten = xcorr_hdf5_has_fill_value (set->dataset)
      ? NULL
      : xcorr_hdf5_describe_unwritten (set->dataset);

  if (packing != NULL && file->warning == NULL)
    file->warning = g_strdup_printf ("in %s, %s", file->path, packing);
  return unwritten == NULL ||
      xcorr_file_fail (error,
          "in %s, %s; if its writer finished and means zeros there, give the "
          "dataset a fill value",
          file->path, unwritten);
}

gboolean
xcorr_hdf5_column_set_start (XcorrHdf5ColumnSet *set, hid_t handle,
    XcorrColumnFile *file, GError **error)
{
  const hid_t stored = H5Dget_type (set->dataset);
  const gsize item_bytes = H5Tget_size (stored);

  for (guint slot = 0; slot < file->slots->len; slot++) {
    const gint index =
        xcorr_column_in_slot (file, slot) - (gint) set->first_column;

    if (index >= 0 && index < (gint) set->places->len)
      plan_read (set, stored, slot, g_array_index (set->places, Place, index));
  }
  H5Tclose (stored);
  if (set->reads->len == 0)
    return TRUE;

  xcorr_column_file_limit_batch (file, set->row_bytes);
  reopen_with_cache (set, handle, item_bytes);
  set->no_data = xcorr_hdf5_read_no_data (set->dataset);
  return xcorr_hdf5_check_sources (set->dataset, file->path, error) &&
      check_contents (set, file, error);
}

void
xcorr_hdf5_column_set_read (XcorrHdf5ColumnSet *set, XcorrBatch *batch)
{
  const guint row_axis = set->is_column_first ? 1 : 0;
  const gsize start = batch->bytes->len;
  const gsize size = batch->n_rows * set->row_bytes;
  hsize_t starts[2] = { 0, 0 };
  hsize_t counts[2] = { set->width, set->width };

  if (size == 0)
    return;
  starts[row_axis] = batch->first_row;
  counts[row_axis] = batch->n_rows;
  /* HDF5 skips unwritten chunks of a dataset that has no fill value. */
  g_string_set_size (batch->bytes, start + size);
  memset (batch->bytes->str + start, 0, size);

  const hid_t in_memory = H5Screate_simple (set->rank, counts, NULL);
  const hid_t in_file = H5Dget_space (set->dataset);
  H5Sselect_hyperslab (in_file, H5S_SELECT_SET, starts, NULL, counts, NULL);
  xcorr_hdf5_read (&set->chunks, set->dataset, set->type, in_memory, in_file,
      batch->bytes->str + start);
  H5Sclose (in_file);
  H5Sclose (in_memory);
}

/* The attribute may have more digits than the column. */
static void
blank_out (gdouble no_data, XcFormat format, gdouble *values, gsize count)
{
  const gdouble stored = format == XC_FORMAT_F32 && fabs (no_data) <= G_MAXFLOAT
      ? (gfloat) no_data
      : no_data;

  for (gsize i = 0; i < count; i++)
    if (values[i] == stored)
      values[i] = NAN;
}

const gchar *
xcorr_hdf5_column_set_decode (
    const XcorrHdf5ColumnSet *set, const gchar *bytes, XcorrBatch *batch)
{
  for (guint i = 0; i < set->reads->len; i++) {
    const Read *read = &g_array_index (set->reads, Read, i);
    gdouble *values = batch->values + read->slot * batch->room;
    XcorrField field = read->field;

    field.stride = set->row_bytes;
    if (set->is_column_first) {
      field.stride = xc_format_size (field.format);
      field.offset *= batch->n_rows;
    }
    xcorr_field_decode (&field, bytes, batch->n_rows, values);
    if (set->no_data.is_set)
      blank_out (set->no_data.value, field.format, values, batch->n_rows);
  }
  return bytes + batch->n_rows * set->row_bytes;
}
