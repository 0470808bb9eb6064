#include "tests/elements/gdal/rasters.h"

#include <ogr_srs_api.h>

static TestRaster
shape_of (GDALDatasetH dataset)
{
  return (TestRaster){ GDALGetRasterDataType (GDALGetRasterBand (dataset, 1)),
    GDALGetRasterCount (dataset), GDALGetRasterYSize (dataset),
    GDALGetRasterXSize (dataset) };
}

static gsize
band_bytes (TestRaster raster)
{
  return (gsize) raster.n_rows * (gsize) raster.n_columns *
      (gsize) GDALGetDataTypeSizeBytes (raster.type);
}

static void
move_bands (GDALDatasetH dataset, GDALRWFlag direction, guint8 *pixels)
{
  const TestRaster raster = shape_of (dataset);

  for (gint i = 0; i < raster.n_bands; i++)
    fail_unless (GDALRasterIO (GDALGetRasterBand (dataset, i + 1), direction, 0,
                     0, raster.n_columns, raster.n_rows,
                     pixels + (gsize) i * band_bytes (raster), raster.n_columns,
                     raster.n_rows, raster.type, 0, 0) == CE_None);
}

static GDALDatasetH
create (const gchar *path, const gchar *driver, const gchar *options,
    TestRaster raster)
{
  g_auto (GStrv) list = g_strsplit (options, " ", -1);

  GDALAllRegister ();
  GDALDatasetH dataset = GDALCreate (GDALGetDriverByName (driver), path,
      raster.n_columns, raster.n_rows, raster.n_bands, raster.type, list);
  fail_unless (dataset != NULL, "cannot create %s", path);
  return dataset;
}

GBytes *
test_make_raster (const gchar *path, const gchar *driver, const gchar *options,
    TestRaster raster)
{
  g_autoptr (GRand) random = g_rand_new_with_seed (g_str_hash (path));
  GBytes *pixels =
      test_random_bytes (random, band_bytes (raster) * (gsize) raster.n_bands);
  GDALDatasetH dataset = create (path, driver, options, raster);

  GDALSetGeoTransform (dataset, (gdouble[]) TEST_TRANSFORM);
  GDALSetProjection (dataset, "EPSG:" TEST_EPSG);
  if (GDALDataTypeIsSigned (raster.type) && raster.type != GDT_Int64)
    for (gint band = 1; band <= raster.n_bands; band++)
      GDALSetRasterNoDataValue (
          GDALGetRasterBand (dataset, band), TEST_NO_DATA);
  move_bands (dataset, GF_Write, (guint8 *) g_bytes_get_data (pixels, NULL));
  GDALClose (dataset);
  return pixels;
}

void
test_make_swath (const gchar *path)
{
  GDALDatasetH dataset =
      create (path, "GTiff", "", (TestRaster){ GDT_CInt16, 1, 12, 8 });
  GDAL_GCP points[TEST_N_POINTS];

  for (gint i = 0; i < TEST_N_POINTS; i++)
    points[i] = (GDAL_GCP){ "", "", 4.0 * i, 6.0 * i, 10 + i / 8.0,
      50 - i / 4.0, 100.0 * i };
  fail_unless (GDALSetGCPs (dataset, TEST_N_POINTS, points,
                   SRS_WKT_WGS84_LAT_LONG) == CE_None);
  GDALClose (dataset);
}

GDALDatasetH
test_open_raster (const gchar *path)
{
  GDALAllRegister ();
  GDALDatasetH dataset = GDALOpen (path, GA_ReadOnly);

  fail_unless (dataset != NULL, "cannot open %s", path);
  return dataset;
}

GBytes *
test_read_raster (const gchar *path)
{
  GDALDatasetH dataset = test_open_raster (path);
  const TestRaster raster = shape_of (dataset);
  const gsize size = band_bytes (raster) * (gsize) raster.n_bands;
  guint8 *pixels = g_malloc (size);

  move_bands (dataset, GF_Read, pixels);
  GDALClose (dataset);
  return g_bytes_new_take (pixels, size);
}

void
test_assert_raster (
    const gchar *path, const gchar *driver, TestRaster raster, GBytes *pixels)
{
  GDALDatasetH dataset = test_open_raster (path);
  const TestRaster found = shape_of (dataset);
  g_autoptr (GBytes) actual = test_read_raster (path);

  fail_unless_equals_string (
      GDALGetDriverShortName (GDALGetDatasetDriver (dataset)), driver);
  fail_unless_equals_int (found.type, raster.type);
  fail_unless_equals_int (found.n_bands, raster.n_bands);
  fail_unless_equals_int (found.n_rows, raster.n_rows);
  test_assert_same_bytes (actual, pixels);
  GDALClose (dataset);
}
