/* Makes and inspects rasters with GDAL itself, by other calls than the plugin
 * uses. */
#pragma once

#include <gdal.h>

#include "tests/support/array-lines.h"
#include "tests/support/arrays.h"
#include "tests/support/suite.h"

#define TEST_EPSG "32633"
#define TEST_NO_DATA (-99)
#define TEST_N_POINTS 3
#define TEST_TRANSFORM \
  { \
    500000.25, 30, 0, 4100000.5, 0, -15 \
  }

typedef struct {
  GDALDataType type;
  gint n_bands, n_rows, n_columns;
} TestRaster;

/* Writes seeded pixels with TEST_TRANSFORM, TEST_EPSG and TEST_NO_DATA, unless
 * that is no value of the type. @options are separated by spaces.
 * Returns: (transfer full): the pixels, as [band][row][column]. */
GBytes *test_make_raster (const gchar *path, const gchar *driver,
    const gchar *options, TestRaster raster);
/* A small ci16 GeoTIFF placed as Sentinel-1's are: point i ties column 4 i and
 * row 6 i to longitude 10 + i / 8, latitude 50 - i / 4 and height 100 i. */
void test_make_swath (const gchar *path);

GDALDatasetH test_open_raster (const gchar *path);
/* Fails unless the file is of this driver and shape, and holds @pixels. */
void test_assert_raster (
    const gchar *path, const gchar *driver, TestRaster raster, GBytes *pixels);
/* Returns: (transfer full): the pixels of any raster. */
GBytes *test_read_raster (const gchar *path);
