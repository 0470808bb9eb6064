#include "elements/formats/catalog/hdf5-units.h"

#include "elements/formats/array/hdf5-array.h"
#include "elements/formats/hdf5/hdf5-chunks.h"
#include "elements/formats/hdf5/hdf5-scope.h"
#include "elements/formats/hdf5/hdf5-types.h"
#include "elements/formats/numbers.h"
#include "elements/formats/text/astropy-header.h"

#define MAX_TEXT_BYTES (1U << 24)

/* Returns: (transfer full): an attribute's or a dataset's strings as lines, or
 * NULL if it holds something else. */
static gchar *
read_lines (hid_t object)
{
  const gboolean is_attribute = H5Iget_type (object) == H5I_ATTR;
  const hid_t type = is_attribute ? H5Aget_type (object) : H5Dget_type (object);
  const hid_t space =
      is_attribute ? H5Aget_space (object) : H5Dget_space (object);
  const gsize count = (gsize) H5Sget_simple_extent_npoints (space);
  const gsize size = H5Tget_size (type);
  GString *text = NULL;

  if (H5Tget_class (type) == H5T_STRING && count > 0 &&
      size <= MAX_TEXT_BYTES / count) {
    const gboolean is_variable = H5Tis_variable_str (type) > 0;
    g_autofree gpointer items = g_malloc0 (count * size);

    if (is_attribute)
      H5Aread (object, type, items);
    else
      xcorr_hdf5_read (NULL, object, type, H5S_ALL, H5S_ALL, items);
    text = g_string_new (NULL);
    for (gsize i = 0; i < count; i++) {
      const gchar *line =
          is_variable ? ((gchar **) items)[i] : (gchar *) items + i * size;

      if (line != NULL)
        g_string_append_printf (
            text, "%.*s\n", is_variable ? -1 : (gint) size, line);
      if (is_variable)
        H5free_memory (((gchar **) items)[i]);
    }
  }
  H5Sclose (space);
  H5Tclose (type);
  return text != NULL ? g_strstrip (g_string_free (text, FALSE)) : NULL;
}

static gchar *
read_unit_attribute (hid_t dataset)
{
  static const gchar *const names[] = { "unit", "units", "Unit", "Units" };

  for (gsize i = 0; i < G_N_ELEMENTS (names); i++) {
    if (H5Aexists (dataset, names[i]) <= 0)
      continue;

    const hid_t attribute = H5Aopen (dataset, names[i], H5P_DEFAULT);
    gchar *unit = read_lines (attribute);
    H5Aclose (attribute);
    return unit;
  }
  return NULL;
}

void
xcorr_hdf5_add_units (
    hid_t handle, const XcorrHdf5ColumnSet *set, XcorrColumnFile *file)
{
  g_autofree gchar *header_path =
      g_strconcat (set->path, ".__table_column_meta__", NULL);

  if (H5Lexists (handle, header_path, H5P_DEFAULT) > 0) {
    const hid_t header = H5Dopen2 (handle, header_path, H5P_DEFAULT);
    g_autofree gchar *yaml = read_lines (header);

    H5Dclose (header);
    if (yaml != NULL)
      xcorr_astropy_header_add_units (yaml, file);
    return;
  }

  g_autofree gchar *unit = read_unit_attribute (set->dataset);
  for (guint i = set->first_column; i < file->columns->len; i++)
    xcorr_column_at (file, i)->unit = g_strdup (unit);
}

static gboolean
has_number_other_than (hid_t dataset, const gchar *name, gdouble usual)
{
  gdouble value = usual;

  if (H5Aexists (dataset, name) <= 0)
    return FALSE;

  const hid_t attribute = H5Aopen (dataset, name, H5P_DEFAULT);
  const hid_t space = H5Aget_space (attribute);
  H5E_BEGIN_TRY
  if (H5Sget_simple_extent_npoints (space) == 1)
    H5Aread (attribute, H5T_NATIVE_DOUBLE, &value);
  H5E_END_TRY;
  H5Sclose (space);
  H5Aclose (attribute);
  return value != usual;
}

gchar *
xcorr_hdf5_describe_packing (hid_t dataset)
{
  g_autofree gchar *name = xcorr_hdf5_name_of (dataset);

  return has_number_other_than (dataset, "scale_factor", 1) ||
          has_number_other_than (dataset, "add_offset", 0)
      ? g_strdup_printf ("%s is read as it is stored, without its scale_factor "
                         "and add_offset",
            name)
      : NULL;
}

XcorrNoData
xcorr_hdf5_read_no_data (hid_t dataset)
{
  XcorrNoData no_data = { 0 };
  XcFormat format;
  gdouble parts[2];

  if (H5Aexists (dataset, XCORR_HDF5_NO_DATA) <= 0)
    return no_data;

  const hid_t attribute = H5Aopen (dataset, XCORR_HDF5_NO_DATA, H5P_DEFAULT);
  const hid_t space = H5Aget_space (attribute);
  const hid_t stored = H5Aget_type (attribute);
  const hid_t type = xcorr_hdf5_type_for_reading (stored, &format);
  if (type >= 0) {
    no_data.is_set = H5Sget_simple_extent_npoints (space) == 1 &&
        H5Aread (attribute, type, parts) >= 0;
    H5Tclose (type);
  }
  if (no_data.is_set)
    xcorr_numbers_widen (xc_format_part (format), parts, 1, &no_data.value);
  H5Tclose (stored);
  H5Sclose (space);
  H5Aclose (attribute);
  return no_data;
}
