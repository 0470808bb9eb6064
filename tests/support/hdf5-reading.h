/* Reads datasets back with the HDF5 library alone. */
#pragma once

#include <glib.h>

/* Returns: (transfer full): a dataset that must hold @count numbers, as
 * doubles. A complex number is two. */
gdouble *test_hdf5_numbers (const gchar *path, const gchar *name, gsize count);
gdouble test_hdf5_number (const gchar *path, const gchar *name);
/* Fails unless the dataset's strings, joined by spaces, are @expected. */
void test_hdf5_assert_text (
    const gchar *path, const gchar *name, const gchar *expected);
/* How many files, datasets, groups and types are open in the process. */
gssize test_hdf5_count_open (void);
