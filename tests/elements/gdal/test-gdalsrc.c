#include <cpl_conv.h>
#include <fcntl.h>
#include <glib/gstdio.h>

#include <unistd.h>

#include "plugin/content/raster.h"
#include "tests/elements/gdal/rasters.h"

#define VRT(size, bands) "<VRTDataset " size ">" bands "</VRTDataset>"
#define SIZE_2X3 "rasterYSize='2' rasterXSize='3'"
#define RAW_BAND(type, fields) \
  "<VRTRasterBand subClass='VRTRawRasterBand' dataType='" type "'>" \
  "<SourceFilename relativeToVRT='1'>in.bin</SourceFilename>" fields \
  "</VRTRasterBand>"
#define WRAPPER(file) \
  VRT (SIZE_2X3, \
      "<VRTRasterBand dataType='Int16'><SimpleSource><SourceFilename " \
      "relativeToVRT='1'>" file "</SourceFilename></SimpleSource>" \
      "</VRTRasterBand>")
#define ENVI_2X3(fields) \
  "ENVI\nsamples = 3\nlines = 2\nbands = 1\ninterleave = bsq\n" fields
#define PROPERTY(name, value) \
  "<property name='" name "'><value>" value "</value></property>"
#define ISCE_2X3(type) \
  "<imageFile>" PROPERTY ("WIDTH", "3") PROPERTY ("LENGTH", "2") \
      PROPERTY ("NUMBER_BANDS", "1") PROPERTY ("DATA_TYPE", type) \
          PROPERTY ("SCHEME", "BIP") \
              PROPERTY ("BYTE_ORDER", "b") "</imageFile>"

static const struct {
  const gchar *driver, *options;
  GDALDataType type;
  const gchar *format;
} kinds[] = {
  { "GTiff", "", GDT_CInt16, "ci16" },
  { "GTiff", "TILED=YES BLOCKXSIZE=16 BLOCKYSIZE=16 COMPRESS=LZW", GDT_CInt32,
      "ci32" },
  { "GTiff", "ENDIANNESS=BIG INTERLEAVE=BAND", GDT_UInt16, "u16" },
  { "GTiff", "BIGTIFF=YES", GDT_Int64, "i64" },
  { "GTiff", "PIXELTYPE=SIGNEDBYTE", GDT_Byte, "i8" },
  { "ENVI", "INTERLEAVE=BIL", GDT_CFloat32, "cf32" },
  { "ENVI", "INTERLEAVE=BIP", GDT_Float64, "f64" },
  { "ISCE", "SCHEME=BIL", GDT_CInt16, "ci16" },
  { "ISCE", "", GDT_Float32, "f32" },
  { "HFA", "", GDT_Int32, "i32" },
};

GST_START_TEST (rasters_of_random_shapes_are_read_exactly)
{
  g_autoptr (GRand) random = g_rand_new_with_seed ((guint32) __i__);

  for (gint n_bands = 1; n_bands <= 3; n_bands++) {
    const TestRaster raster = { kinds[__i__].type, n_bands,
      g_rand_int_range (random, 1, 60), g_rand_int_range (random, 2, 60) };
    g_autoptr (GBytes) pixels = test_make_raster (
        "in.dat", kinds[__i__].driver, kinds[__i__].options, raster);
    g_autofree gchar *files = test_list_files ();
    g_autoptr (TestRun) run =
        test_launch ("gdalsrc location=in.dat slab-size=%d ! fakesink name=out",
            g_rand_int_range (random, 0, 20));
    const GstXcorrInfo *info = &run->stream->info;

    test_assert_plane (run, "data", pixels);
    fail_unless_equals_string (
        xc_format_name (info->planes[0].format), kinds[__i__].format);
    fail_unless_equals_int (info->planes[0].rank, n_bands > 1 ? 3 : 2);
    fail_unless_equals_uint64 (gst_xcorr_info_length (info), raster.n_rows);
    test_assert_files (files);
  }
}
GST_END_TEST

/* Each describes the big-endian numbers 1 to 6, after @offset bytes. */
static const struct {
  const gchar *location, *header_name, *header;
  gsize offset;
} headers[] = {
  { "in.bin", "in.hdr",
      ENVI_2X3 ("data type = 2\nbyte order = 1\nheader offset = 4\n"), 4 },
  { "in.bin", "in.bin.xml", ISCE_2X3 ("SHORT"), 0 },
  { "in.vrt", "in.vrt",
      VRT (SIZE_2X3,
          RAW_BAND ("Int16",
              "<ImageOffset>2</ImageOffset><ByteOrder>MSB</ByteOrder>")),
      2 },
  { "wrapper.vrt", "in.hdr", ENVI_2X3 ("data type = 2\nbyte order = 1\n"), 0 },
};

static void
write_described_file (gint index)
{
  const guint8 bytes[] = { 9, 9, 9, 9, 0, 1, 0, 2, 0, 3, 0, 4, 0, 5, 0, 6 };

  test_write_file ("in.bin", bytes + 4 - headers[index].offset,
      (gssize) headers[index].offset + 12);
  test_write_file (headers[index].header_name, headers[index].header, -1);
  test_write_file ("wrapper.vrt", WRAPPER ("in.bin"), -1);
}

GST_START_TEST (a_header_gives_the_offset_and_the_byte_order)
{
  write_described_file (__i__);
  test_assert_holds (
      test_output_of ("gdalsrc location=%s", headers[__i__].location),
      (gint16[]){ 1, 2, 3, 4, 5, 6 }, 12);
}
GST_END_TEST

GST_START_TEST (a_raw_file_that_lacks_one_byte_is_an_error_with_both_sizes)
{
  const gsize size = headers[__i__].offset + 12;
  g_autofree gchar *cause = g_strdup_printf (
      "in.bin has %zu bytes, but its header needs %zu", size - 1, size);

  write_described_file (__i__);
  fail_unless (truncate ("in.bin", (off_t) size - 1) == 0);
  test_launch_fails (
      cause, "gdalsrc location=%s ! fakesink", headers[__i__].location);
}
GST_END_TEST

#define LINE_BAND(offset) \
  RAW_BAND ("Byte", \
      "<ImageOffset>" offset "</ImageOffset><LineOffset>6</LineOffset>")

GST_START_TEST (a_vrt_reads_bands_that_are_interleaved_by_line)
{
  test_write_file ("in.bin", "abcABCdefDEF", -1);
  test_write_file (
      "in.vrt", VRT (SIZE_2X3, LINE_BAND ("0") LINE_BAND ("3")), -1);
  test_assert_holds (
      test_output_of ("gdalsrc location=in.vrt"), "abcdefABCDEF", 12);
}
GST_END_TEST

GST_START_TEST (a_huge_header_is_an_error_with_both_sizes)
{
  test_write_file ("in.bin", "short", -1);
  test_write_file ("in.hdr",
      "ENVI\nsamples = 100000\nlines = 2000000000\nbands = 1\ndata type = 6\n",
      -1);
  test_launch_fails ("has 5 bytes, but its header needs 1600000000000000",
      "gdalsrc location=in.bin ! fakesink");
}
GST_END_TEST

GST_START_TEST (a_short_tiff_is_an_error_with_both_sizes)
{
  g_bytes_unref (test_make_raster (
      "in.tif", "GTiff", "", (TestRaster){ GDT_CInt16, 2, 90, 70 }));
  g_autoptr (GBytes) whole = test_read_file ("in.tif");
  g_autofree gchar *cause = g_strdup_printf (
      "has 30000 bytes, but its header needs %zu", g_bytes_get_size (whole));

  fail_unless (truncate ("in.tif", 30000) == 0);
  test_launch_fails (cause, "gdalsrc location=in.tif ! fakesink");
}
GST_END_TEST

GST_START_TEST (a_short_file_of_another_type_is_an_error)
{
  g_bytes_unref (test_make_raster (
      "in.bil", "EHdr", "", (TestRaster){ GDT_Int16, 1, 9, 7 }));
  fail_unless (truncate ("in.bil", 100) == 0);
  test_launch_fails (
      "cannot read in.bil", "gdalsrc location=in.bil ! fakesink");
}
GST_END_TEST

static GstPadProbeReturn
shorten (GstPad *pad, GstPadProbeInfo *probe, gpointer user_data)
{
  return truncate ("in.bin", 10) == 0 ? GST_PAD_PROBE_OK : GST_PAD_PROBE_DROP;
}

GST_START_TEST (a_file_that_shrinks_while_it_is_read_is_an_error)
{
  g_autoptr (GstElement) pipeline =
      test_parse ("gdalsrc name=source location=in.bin slab-size=1 ! fakesink");
  g_autoptr (GstElement) source =
      gst_bin_get_by_name (GST_BIN (pipeline), "source");

  write_described_file (0);
  gst_pad_add_probe (
      source->srcpads->data, GST_PAD_PROBE_TYPE_BUFFER, shorten, NULL, NULL);
  g_autoptr (TestRun) run = test_run_pipeline (pipeline, NULL);
  test_assert_mentions (run->error, "has 10 bytes");
}
GST_END_TEST

GST_START_TEST (an_isce_file_ignores_the_envi_header_of_its_neighbour)
{
  write_described_file (1);
  test_write_file ("in.hdr", ENVI_2X3 ("data type = 1\n"), -1);
  g_autoptr (TestRun) run =
      test_launch ("gdalsrc location=in.bin ! fakesink name=out");
  test_assert_plane_is (run, "i16 [d0=2][d1=3]");
}
GST_END_TEST

GST_START_TEST (a_band_and_a_region_pick_pixels_and_move_the_map)
{
  g_autoptr (GBytes) pixels = test_make_raster (
      "in.tif", "GTiff", "", (TestRaster){ GDT_Int16, 3, 20, 30 });
  const gint16 (*all)[20][30] = g_bytes_get_data (pixels, NULL);
  g_autoptr (TestRun) run = test_launch ("gdalsrc location=in.tif band=2 "
                                         "region=15:,4:7 ! fakesink name=out");
  g_autoptr (GstXcorrMap) map = gst_xcorr_stream_get_map (run->stream, NULL);
  const gdouble transform[] = { 500120.25, 30, 0, 4099775.5, 0, -15 };
  gint16 expected[5][3];
  gdouble no_data;

  for (gsize row = 0; row < 5; row++)
    memcpy (expected[row], &all[1][15 + row][4], sizeof expected[row]);
  test_assert_plane_is (run, "i16 [d0=5][d1=3]");
  test_assert_holds (test_run_plane (run, "data"), expected, sizeof expected);
  for (gsize i = 0; i < G_N_ELEMENTS (transform); i++)
    fail_unless (map->transform[i] == transform[i]);
  test_assert_mentions (map->system, "ID[\"EPSG\"," TEST_EPSG "]");
  fail_unless (gst_xcorr_stream_get_no_data (run->stream, &no_data) &&
      no_data == TEST_NO_DATA);
}
GST_END_TEST

GST_START_TEST (a_plain_image_has_an_empty_tag)
{
  write_described_file (__i__);
  g_autoptr (TestRun) run = test_launch (
      "gdalsrc location=%s ! fakesink name=out", headers[__i__].location);
  fail_unless_equals_int (gst_structure_n_fields (run->stream->metadata), 0);
}
GST_END_TEST

GST_START_TEST (a_no_data_value_equals_the_float_that_it_stands_for)
{
  gdouble value;

  test_write_file ("in.bin", (gfloat[6]){ 0 }, 24);
  test_write_file (
      "in.hdr", ENVI_2X3 ("data type = 4\ndata ignore value = -9999.9\n"), -1);
  g_autoptr (TestRun) run =
      test_launch ("gdalsrc location=in.bin ! fakesink name=out");
  fail_unless (gst_xcorr_stream_get_no_data (run->stream, &value));
  fail_unless (value == -9999.9F);
}
GST_END_TEST

GST_START_TEST (a_large_scene_comes_in_slabs_of_whole_blocks)
{
  test_write_file ("in.vrt",
      VRT ("rasterYSize='1000000' rasterXSize='30000'",
          "<VRTRasterBand dataType='Float32'/>"),
      -1);
  g_autoptr (TestRun) run =
      test_launch ("gdalsrc location=in.vrt num-buffers=1 ! fakesink name=out");
  fail_unless_equals_uint64 (
      GST_BUFFER_OFFSET_END (run->buffers->pdata[0]), 256);
}
GST_END_TEST

static const struct {
  const gchar *settings, *file, *cause;
} mistakes[] = {
  { "location=notes.txt", "", "cannot read notes.txt as a raster" },
  { "", VRT (SIZE_2X3, RAW_BAND ("Float7", "")), "Float7" },
  { "", WRAPPER ("absent.tif"), "absent.tif" },
  { "", WRAPPER ("in.vrt"), "in.vrt" },
  { "", VRT (SIZE_2X3, RAW_BAND ("Int16", "") RAW_BAND ("Byte", "")),
      "band 2 is u8" },
  { "",
      VRT (SIZE_2X3,
          RAW_BAND ("Byte", "")
              RAW_BAND ("Byte", "<NoDataValue>7</NoDataValue>")),
      "no-data value 7; pick one" },
  { "band=2", WRAPPER ("in.bin"),
      "band=2, but the bands of in.vrt are 1 to 1" },
  { "region=0:3,:", WRAPPER ("in.bin"), "0:3,:" },
  { "region=1:1,:", WRAPPER ("in.bin"), "1:1,:" },
  { "region=-1:,:", WRAPPER ("in.bin"), "-1:,:" },
  { "region=:,:,:", WRAPPER ("in.bin"), ":,:,:" },
  { "location=/vsimem/in.vrt", "", "local path" },
  { "location=vrt://in.bin", "", "No such file" },
  { "location=/dev/null", "", "not a regular file" },
};

GST_START_TEST (a_mistake_is_named_and_gdal_prints_nothing)
{
  const gint usual = dup (STDERR_FILENO);
  const gint log = g_creat ("stderr.txt", 0600);

  g_assert (usual >= 0 && log >= 0);
  write_described_file (0);
  test_write_file ("notes.txt", "no raster at all", -1);
  test_write_file ("in.vrt", mistakes[__i__].file, -1);
  g_autoptr (GstElement) pipeline = test_parse (
      "gdalsrc location=in.vrt %s ! fakesink", mistakes[__i__].settings);
  dup2 (log, STDERR_FILENO);
  g_autoptr (TestRun) run = test_run_pipeline (pipeline, NULL);
  dup2 (usual, STDERR_FILENO);

  test_assert_mentions (run->error, mistakes[__i__].cause);
  fail_unless_equals_int64 (lseek (log, 0, SEEK_END), 0);
  close (log);
  close (usual);
}
GST_END_TEST

GST_START_TEST (the_application_keeps_its_gdal_settings)
{
  write_described_file (0);
  CPLSetThreadLocalConfigOption ("GDAL_ONE_BIG_READ", "ON");
  test_run_free (test_launch ("gdalsrc location=in.bin ! fakesink"));
  fail_unless_equals_string (
      CPLGetConfigOption ("GDAL_ONE_BIG_READ", "unset"), "ON");
  fail_unless (CPLGetConfigOption ("RAW_CHECK_FILE_SIZE", NULL) == NULL);
  CPLSetThreadLocalConfigOption ("GDAL_ONE_BIG_READ", NULL);
}
GST_END_TEST

static void
add_cases (TCase *cases)
{
  TEST_ADD_FOR_EACH (cases, rasters_of_random_shapes_are_read_exactly, kinds);
  TEST_ADD_FOR_EACH (
      cases, a_header_gives_the_offset_and_the_byte_order, headers);
  TEST_ADD_FOR_EACH (cases,
      a_raw_file_that_lacks_one_byte_is_an_error_with_both_sizes, headers);
  tcase_add_test (cases, a_vrt_reads_bands_that_are_interleaved_by_line);
  tcase_add_test (cases, a_huge_header_is_an_error_with_both_sizes);
  tcase_add_test (cases, a_short_tiff_is_an_error_with_both_sizes);
  tcase_add_test (cases, a_short_file_of_another_type_is_an_error);
  tcase_add_test (cases, a_file_that_shrinks_while_it_is_read_is_an_error);
  tcase_add_test (cases, an_isce_file_ignores_the_envi_header_of_its_neighbour);
  tcase_add_test (cases, a_band_and_a_region_pick_pixels_and_move_the_map);
  TEST_ADD_FOR_EACH (cases, a_plain_image_has_an_empty_tag, headers);
  tcase_add_test (cases, a_no_data_value_equals_the_float_that_it_stands_for);
  tcase_add_test (cases, a_large_scene_comes_in_slabs_of_whole_blocks);
  TEST_ADD_FOR_EACH (
      cases, a_mistake_is_named_and_gdal_prints_nothing, mistakes);
  tcase_add_test (cases, the_application_keeps_its_gdal_settings);
}

TEST_MAIN (add_cases)
