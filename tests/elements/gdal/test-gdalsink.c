/* What gdalsink puts into a raster. */
#include <cpl_conv.h>
#include <math.h>
#include <ogr_srs_api.h>

#include "plugin/content/notes.h"
#include "plugin/content/raster.h"
#include "tests/elements/gdal/rasters.h"

static const struct {
  const gchar *location, *driver;
} targets[] = {
  { "out.tif", "GTiff" },
  { "out.img", "ENVI" },
  { "out.slc", "ISCE" },
  { "out.vrt", "VRT" },
};

static const struct {
  const gchar *name;
  GDALDataType type;
} formats[] = {
  { "u8", GDT_Byte },
  { "i16", GDT_Int16 },
  { "f32", GDT_Float32 },
  { "cf32", GDT_CFloat32 },
  { "cf64", GDT_CFloat64 },
};

GST_START_TEST (random_shapes_are_written_from_slabs_along_any_axis)
{
  g_autoptr (GRand) random = g_rand_new_with_seed ((guint32) __i__);

  for (guint i = 0; i < 3 * G_N_ELEMENTS (formats); i++) {
    const TestRaster raster = { formats[i / 3].type,
      g_rand_int_range (random, 1, 5), g_rand_int_range (random, 1, 40),
      g_rand_int_range (random, 2, 40) };
    g_autofree gchar *source = g_strdup_printf (
        "arraytestsrc format=%s shape=%dx%dx%d slab-axis=d%u slab-size=%d",
        formats[i / 3].name, raster.n_bands, raster.n_rows, raster.n_columns,
        i % 3, g_rand_int_range (random, 1, 9));
    g_autoptr (GBytes) pixels = test_output_of ("%s", source);

    test_run_free (test_launch (
        "%s ! gdalsink location=%s", source, targets[__i__].location));
    test_assert_raster (
        targets[__i__].location, targets[__i__].driver, raster, pixels);
  }
}
GST_END_TEST

GST_START_TEST (a_slab_of_several_strips_is_written_whole)
{
  const gchar *source =
      "arraytestsrc format=f32 shape=2x1100x1001 slab-axis=d1";
  g_autoptr (GBytes) pixels = test_output_of ("%s", source);

  test_run_free (test_launch (
      "%s ! gdalsink location=%s", source, targets[__i__].location));
  test_assert_raster (targets[__i__].location, targets[__i__].driver,
      (TestRaster){ GDT_Float32, 2, 1100, 1001 }, pixels);
}
GST_END_TEST

static const struct {
  guint target;
  const gchar *format, *stored;
  GDALDataType type;
} storage[] = {
  { 0, "ci16", "ci16", GDT_CInt16 },
  { 0, "ci4", "ci16", GDT_CInt16 },
  { 0, "u64", "u64", GDT_UInt64 },
  { 0, "f16", "f32", GDT_Float32 },
  { 0, "cbf16", "cf32", GDT_CFloat32 },
  { 1, "ci16", "cf32", GDT_CFloat32 },
  { 1, "i8", "i16", GDT_Int16 },
  { 1, "u32", "u32", GDT_UInt32 },
  { 2, "ci16", "ci16", GDT_CInt16 },
  { 2, "u16", "i32", GDT_Int32 },
  { 3, "ci16", "ci16", GDT_CInt16 },
  { 3, "cf16", "cf32", GDT_CFloat32 },
};

GST_START_TEST (a_format_is_widened_only_if_the_file_type_lacks_it)
{
  const gchar *location = targets[storage[__i__].target].location;
  g_autoptr (GBytes) pixels =
      test_output_of ("arraytestsrc format=%s shape=2x5x7 ! arrayconvert "
                      "format=%s",
          storage[__i__].format, storage[__i__].stored);

  test_run_free (
      test_launch ("arraytestsrc format=%s shape=2x5x7 ! gdalsink location=%s",
          storage[__i__].format, location));
  test_assert_raster (location, targets[storage[__i__].target].driver,
      (TestRaster){ storage[__i__].type, 2, 5, 7 }, pixels);
}
GST_END_TEST

static GDALDatasetH
copy_to (const gchar *source_settings, const gchar *location)
{
  test_run_free (test_launch (
      "gdalsrc %s ! gdalsink location=%s", source_settings, location));
  return test_open_raster (location);
}

GST_START_TEST (the_transform_and_the_no_data_value_are_written)
{
  const gdouble expected[] = TEST_TRANSFORM;
  OGRSpatialReferenceH system = OSRNewSpatialReference (NULL);
  gdouble transform[6];

  g_bytes_unref (test_make_raster (
      "in.tif", "GTiff", "", (TestRaster){ GDT_Float32, 2, 5, 7 }));
  GDALDatasetH copy = copy_to ("location=in.tif", targets[__i__].location);
  fail_unless (GDALGetGeoTransform (copy, transform) == CE_None);
  for (gsize i = 0; i < G_N_ELEMENTS (expected); i++)
    fail_unless (transform[i] == expected[i], "term %zu", i);
  OSRSetFromUserInput (system, "EPSG:" TEST_EPSG);
  fail_unless (OSRIsSame (GDALGetSpatialRef (copy), system));
  fail_unless (GDALGetRasterNoDataValue (GDALGetRasterBand (copy, 2), NULL) ==
      TEST_NO_DATA);
  OSRRelease (system);
  GDALClose (copy);
}
GST_END_TEST

GST_START_TEST (control_points_are_written_and_follow_a_region)
{
  test_make_swath ("in.tif");
  GDALDatasetH copy =
      copy_to ("location=in.tif region=2:,1:", targets[__i__].location);
  const GDAL_GCP *points = GDALGetGCPs (copy);

  fail_unless_equals_int (GDALGetGCPCount (copy), TEST_N_POINTS);
  for (gint i = 0; i < TEST_N_POINTS; i++) {
    fail_unless (points[i].dfGCPPixel == 4 * i - 1);
    fail_unless (points[i].dfGCPLine == 6 * i - 2);
    fail_unless (points[i].dfGCPX == 10 + i / 8.0);
    fail_unless (points[i].dfGCPY == 50 - i / 4.0);
    fail_unless (points[i].dfGCPZ == 100 * i);
  }
  fail_unless (OSRIsGeographic (GDALGetGCPSpatialRef (copy)));
  GDALClose (copy);
}
GST_END_TEST

#define PLANES \
  TEST_CAPS ("format=f32,axes=y:x,y=4,x=3,planes=flags/u8/y:x+turned/f32/x:y+" \
             "whole/i16/x:z,z=2")

/* A tag with a map, NaN for no data, and a note. */
static GstXcorrStream *
describe (const TestArray *array)
{
  GstXcorrStream *stream = gst_xcorr_stream_new ();
  g_autoptr (GstXcorrMap) map = gst_xcorr_map_new ();

  stream->info = array->info;
  map->has_transform = TRUE;
  memcpy (map->transform, (gdouble[]) TEST_TRANSFORM, sizeof map->transform);
  gst_xcorr_stream_set_map (stream, map);
  gst_xcorr_stream_set_no_data (stream, NAN);
  gst_xcorr_stream_set_note (stream, "min-valid", "3 <of> 9");
  return stream;
}

static TestRun *
write_described (const TestArray *array, const GstXcorrStream *stream,
    const gchar *location, const gchar *plane)
{
  g_autoptr (GstElement) pipeline = test_parse (
      "identity name=in ! gdalsink location=%s plane=%s", location, plane);
  g_autoptr (GPtrArray) script =
      g_ptr_array_new_with_free_func ((GDestroyNotify) gst_mini_object_unref);
  g_autoptr (GstCaps) caps = gst_caps_from_string (array->caps);
  GstSegment segment;

  gst_segment_init (&segment, GST_FORMAT_TIME);
  g_ptr_array_add (script, gst_event_new_stream_start ("image"));
  g_ptr_array_add (script, gst_event_new_caps (caps));
  g_ptr_array_add (script, gst_event_new_segment (&segment));
  g_ptr_array_add (script, gst_xcorr_stream_tag_event (stream, NULL));
  for (guint i = 0; i < array->buffers->len; i++)
    g_ptr_array_add (script, gst_buffer_ref (array->buffers->pdata[i]));
  test_set_script (pipeline, script);
  return test_run_pipeline (pipeline, NULL);
}

GST_START_TEST (notes_and_nan_for_no_data_are_written)
{
  g_autoptr (TestArray) array = test_array_new (PLANES, 4, 3);
  g_autoptr (GstXcorrStream) stream = describe (array);

  test_run_free (
      write_described (array, stream, targets[__i__].location, "data"));
  GDALDatasetH file = test_open_raster (targets[__i__].location);
  fail_unless_equals_string (
      GDALGetMetadataItem (file, "min-valid", NULL), "3 <of> 9");
  fail_unless (
      isnan (GDALGetRasterNoDataValue (GDALGetRasterBand (file, 1), NULL)));
  GDALClose (file);
}
GST_END_TEST

static const struct {
  const gchar *name;
  TestRaster raster;
  gboolean has_map, has_no_data;
} planes[] = {
  { "data", { GDT_Float32, 1, 4, 3 }, TRUE, TRUE },
  { "flags", { GDT_Byte, 1, 4, 3 }, TRUE, FALSE },
  { "turned", { GDT_Float32, 1, 3, 4 }, FALSE, TRUE },
  { "whole", { GDT_Int16, 1, 3, 2 }, FALSE, FALSE },
};

GST_START_TEST (a_plane_gets_the_parts_of_the_tag_that_fit_it)
{
  g_autoptr (TestArray) array = test_array_new (PLANES, 4, 3);
  g_autoptr (GstXcorrStream) stream = describe (array);
  gdouble transform[6];
  gint has_no_data;

  test_run_free (
      write_described (array, stream, "out.tif", planes[__i__].name));
  test_assert_raster (
      "out.tif", "GTiff", planes[__i__].raster, array->planes[__i__]);
  GDALDatasetH file = test_open_raster ("out.tif");
  GDALGetRasterNoDataValue (GDALGetRasterBand (file, 1), &has_no_data);
  fail_unless_equals_int (has_no_data, planes[__i__].has_no_data);
  fail_unless_equals_int (
      GDALGetGeoTransform (file, transform) == CE_None, planes[__i__].has_map);
  GDALClose (file);
}
GST_END_TEST

GST_START_TEST (a_malformed_map_is_an_error)
{
  g_autoptr (TestArray) array = test_array_new (PLANES, 4, 3);
  g_autoptr (GstXcorrStream) stream = describe (array);
  g_autoptr (GstXcorrMap) map = gst_xcorr_stream_get_map (stream, NULL);

  map->system = g_strdup ("somewhere");
  gst_xcorr_stream_set_map (stream, map);
  g_autoptr (TestRun) run = write_described (array, stream, "out.tif", "data");
  test_assert_mentions (run->error, "'somewhere', but it must be WKT");
  test_assert_files ("");
}
GST_END_TEST

GST_START_TEST (a_shear_that_envi_cannot_hold_is_an_error)
{
  g_autoptr (TestArray) array = test_array_new (PLANES, 4, 3);
  g_autoptr (GstXcorrStream) stream = describe (array);
  g_autoptr (GstXcorrMap) map = gst_xcorr_stream_get_map (stream, NULL);

  map->transform[2] = 7;
  gst_xcorr_stream_set_map (stream, map);
  g_autoptr (TestRun) run = write_described (array, stream, "out.img", "data");
  test_assert_mentions (run->error, "out.img would lose the stream's map");
  test_assert_files ("");
}
GST_END_TEST

GST_START_TEST (a_lost_slab_gives_a_warning)
{
  g_autoptr (TestArray) array = test_array_new (PLANES, 4, 3);

  GST_BUFFER_FLAG_SET (array->buffers->pdata[1], GST_BUFFER_FLAG_GAP);
  g_autoptr (TestRun) run =
      test_feed (PLANES, array->buffers, "gdalsink location=out.tif");
  test_assert_mentions (run->warnings->str, "index 3 was lost");
}
GST_END_TEST

GST_START_TEST (a_map_that_gdal_would_drop_is_an_error)
{
  test_make_swath ("in.tif");
  CPLSetConfigOption ("GDAL_PAM_ENABLED", "NO");
  test_launch_fails (
      "out.slc", "gdalsrc location=in.tif ! gdalsink location=out.slc");
  CPLSetConfigOption ("GDAL_PAM_ENABLED", NULL);
  test_assert_files ("in.tif");
}
GST_END_TEST

GST_START_TEST (the_driver_and_the_options_override_the_defaults)
{
  test_run_free (test_launch (
      "arraytestsrc shape=2x5x7 ! gdalsink location=out.img driver=gtiff "
      "options=\"COMPRESS=LZW, INTERLEAVE=PIXEL\""));
  GDALDatasetH file = test_open_raster ("out.img");

  fail_unless_equals_string (
      GDALGetMetadataItem (file, "COMPRESSION", "IMAGE_STRUCTURE"), "LZW");
  fail_unless_equals_string (
      GDALGetMetadataItem (file, "INTERLEAVE", "IMAGE_STRUCTURE"), "PIXEL");
  GDALClose (file);
}
GST_END_TEST

static const struct {
  const gchar *source, *sink, *cause;
} mistakes[] = {
  { "shape=4x5", "location=out.xyz",
      "out.xyz names no file type; set driver to one" },
  { "shape=4x5", "driver=Paper", "driver=Paper is not one of GTiff" },
  { "shape=4x5", "options=COMPRES=LZW", "creation option COMPRES" },
  { "shape=4x5", "options=COMPRESS=HARD", "'HARD'" },
  { "shape=4x5", "location=out.vrt options=A=B", "take none" },
  { "shape=4x5", "plane=other",
      "plane=other is not in the stream, which has: data" },
  { "shape=4x5", "location=/dev/null driver=ENVI", "regular file" },
  { "shape=4x5", "location=absent/out.tif", "No such file" },
  { "shape=4x5 format=u64", "location=out.slc", "the stream is u64, but ISCE" },
  { "shape=2x3x4x5", "", "[d0=2][d1=3][d2=4][d3=5], but a raster is" },
  { "shape=0x4 length=3", "", "known at the start" },
  { "shape=4x5 arrays=2", "", "a second array" },
};

GST_START_TEST (a_mistake_is_named_and_leaves_nothing)
{
  test_launch_fails (mistakes[__i__].cause,
      "arraytestsrc %s ! gdalsink location=out.tif %s", mistakes[__i__].source,
      mistakes[__i__].sink);
  test_assert_files ("");
}
GST_END_TEST

static void
add_cases (TCase *cases)
{
  TEST_ADD_FOR_EACH (
      cases, random_shapes_are_written_from_slabs_along_any_axis, targets);
  TEST_ADD_FOR_EACH (cases, a_slab_of_several_strips_is_written_whole, targets);
  TEST_ADD_FOR_EACH (
      cases, a_format_is_widened_only_if_the_file_type_lacks_it, storage);
  TEST_ADD_FOR_EACH (
      cases, the_transform_and_the_no_data_value_are_written, targets);
  TEST_ADD_FOR_EACH (
      cases, control_points_are_written_and_follow_a_region, targets);
  TEST_ADD_FOR_EACH (cases, notes_and_nan_for_no_data_are_written, targets);
  TEST_ADD_FOR_EACH (
      cases, a_plane_gets_the_parts_of_the_tag_that_fit_it, planes);
  tcase_add_test (cases, a_malformed_map_is_an_error);
  tcase_add_test (cases, a_shear_that_envi_cannot_hold_is_an_error);
  tcase_add_test (cases, a_lost_slab_gives_a_warning);
  tcase_add_test (cases, a_map_that_gdal_would_drop_is_an_error);
  tcase_add_test (cases, the_driver_and_the_options_override_the_defaults);
  TEST_ADD_FOR_EACH (cases, a_mistake_is_named_and_leaves_nothing, mistakes);
}

TEST_MAIN (add_cases)
