#include "tests/support/hdf5-reading.h"

#include <hdf5.h>

#include "tests/support/suite.h"

typedef struct {
  hid_t dataset;
  hid_t type;
  gsize count;
} Dataset;

static Dataset
open_dataset (const gchar *path, const gchar *name)
{
  const hid_t file = H5Fopen (path, H5F_ACC_RDONLY, H5P_DEFAULT);
  const hid_t dataset = H5Dopen2 (file, name, H5P_DEFAULT);

  fail_unless (dataset >= 0, "cannot open %s in %s", name, path);

  const hid_t space = H5Dget_space (dataset);
  const gsize count = (gsize) H5Sget_simple_extent_npoints (space);
  H5Sclose (space);
  H5Fclose (file);
  return (Dataset){ dataset, H5Dget_type (dataset), count };
}

/* Also closes it. */
static gpointer
read_as (Dataset source, hid_t type)
{
  gpointer values = g_malloc_n (source.count, H5Tget_size (type));

  fail_unless (H5Dread (source.dataset, type, H5S_ALL, H5S_ALL, H5P_DEFAULT,
                   values) >= 0);
  H5Tclose (source.type);
  H5Dclose (source.dataset);
  return values;
}

gdouble *
test_hdf5_numbers (const gchar *path, const gchar *name, gsize count)
{
  const Dataset source = open_dataset (path, name);
  const gboolean is_complex = H5Tget_class (source.type) == H5T_COMPOUND;
  const hid_t pair = H5Tcreate (H5T_COMPOUND, 2 * sizeof (gdouble));

  H5Tinsert (pair, "r", 0, H5T_NATIVE_DOUBLE);
  H5Tinsert (pair, "i", sizeof (gdouble), H5T_NATIVE_DOUBLE);

  gdouble *values = read_as (source, is_complex ? pair : H5T_NATIVE_DOUBLE);
  H5Tclose (pair);
  fail_unless_equals_uint64 (source.count, count);
  return values;
}

gdouble
test_hdf5_number (const gchar *path, const gchar *name)
{
  g_autofree gdouble *values = test_hdf5_numbers (path, name, 1);

  return values[0];
}

void
test_hdf5_assert_text (
    const gchar *path, const gchar *name, const gchar *expected)
{
  const Dataset source = open_dataset (path, name);
  const gsize length = H5Tget_size (source.type);
  g_autofree gchar *texts = read_as (source, source.type);
  g_autoptr (GString) joined = g_string_new (NULL);

  for (gsize i = 0; i < source.count; i++)
    g_string_append_printf (
        joined, "%s%.*s", i > 0 ? " " : "", (int) length, texts + i * length);
  fail_unless_equals_string (joined->str, expected);
}

gssize
test_hdf5_count_open (void)
{
  return H5Fget_obj_count (H5F_OBJ_ALL, H5F_OBJ_ALL);
}
