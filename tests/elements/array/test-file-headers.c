/* Files as other programs write them, and the settings for reading a part. */
#include <fitsio.h>
#include <lzf.h>
#include <math.h>
#include <tiffio.h>
#include <unistd.h>
#include <zlib.h>

#include "elements/formats/hdf5/hdf5-scope.h"
#include "tests/support/array-lines.h"
#include "tests/support/suite.h"

#define TEXT(literal) literal, sizeof (literal) - 1
#define CHUNK 5000
#define LZF 32000
#define LETTERS "abcdefghijklmnopqrstuvwx"

/* Words of an MRC header, which starts with the three sizes and the mode. */
enum {
  MX = 7,
  MAPC = 16,
  DMIN = 19,
  DMAX,
  DMEAN,
  NSYMBT = 23,
  IMOD_STAMP = 38,
  RMS = 54,
  N_WORDS = 256
};

static void
assert_reads (
    const gchar *settings, const gchar *plane, gconstpointer data, gsize size)
{
  g_autoptr (TestRun) run =
      test_launch ("arraysrc location=%s ! fakesink name=out", settings);

  test_assert_plane_is (run, plane);
  test_assert_holds (test_run_plane (run, "data"), data, size);
}

GST_START_TEST (raw_files_have_a_byte_order_and_a_header)
{
  test_write_file ("a.slc", TEXT ("---abcdefgh"));
  assert_reads ("a.slc format=ci16 shape=2 header-bytes=3 byte-order=big",
      "ci16 [d0=2]", TEXT ("badcfehg"));
  test_launch_fails ("takes 8 bytes, and the file has 0 after its header",
      "arraysrc location=a.slc format=ci16 shape=2 header-bytes=99 ! fakesink");
}
GST_END_TEST

GST_START_TEST (raw_files_are_written_in_either_byte_order)
{
  test_write_file ("a", TEXT ("abcdefgh"));
  test_run_free (test_launch ("arraysrc location=a format=cf32 shape=1 ! "
                              "arraysink location=b.raw byte-order=big"));
  test_assert_holds (test_read_file ("b.raw"), TEXT ("dcbahgfe"));
}
GST_END_TEST

GST_START_TEST (a_region_may_leave_things_out)
{
  static const gchar *const cases[][3] = {
    { "1:", "u8 [d0=1][d1=3][d2=4]", "mnopqrstuvwx" },
    { ":,:1,3:", "u8 [d0=2][d1=1][d2=1]", "dp" },
    { ",,1", "u8 [d0=2][d1=3]", "bfjnrv" },
    { "\" 1, 2 : 3 \"", "u8 [d0=1][d1=4]", "uvwx" },
    { "1,1,1", "u8 [d0=1]", "r" },
    { ":,0,2: split=true complex=true", "ci8 [d0=1]", "cdop" },
  };

  test_write_file ("a", TEXT (LETTERS));
  for (guint i = 0; i < G_N_ELEMENTS (cases); i++) {
    g_autofree gchar *settings =
        g_strdup_printf ("a format=%s shape=2x3x4 region=%s",
            cases[i][1][0] == 'c' ? "i8" : "u8", cases[i][0]);

    assert_reads (settings, cases[i][1], cases[i][2], strlen (cases[i][2]));
  }
}
GST_END_TEST

GST_START_TEST (bad_settings_are_explained)
{
  static const gchar *const cases[][2] = {
    { "region=0:3", "holds u8 2x3: '0:3' passes the end of axis 0" },
    { "region=,3", "whose size is 3" },
    { "region=1:1", "'1:1' is empty" },
    { "region=-1:", "'-1:' is not START:END" },
    { "region=0:2:1", "'0:2:1' is not START:END" },
    { "region=0,0,0", "names 3 axes, and there are 2" },
    { "dataset=a",
        "dataset is for files of type hdf5, but this one's type is pgm" },
    { "hdu=1", "hdu is for" },
    { "axis-order=zyx", "axis-order is for" },
    { "header-bytes=1", "header-bytes is for" },
    { "byte-order=big", "byte-order is for" },
  };

  test_write_file ("a.pgm", TEXT ("P5 3 2 255\nabcdef"));
  for (guint i = 0; i < G_N_ELEMENTS (cases); i++)
    test_launch_fails (
        cases[i][1], "arraysrc location=a.pgm %s ! fakesink", cases[i][0]);
}
GST_END_TEST

GST_START_TEST (pgm_files_may_be_spelt_in_many_ways)
{
  static const gchar *const files[] = {
    "P5\n2 2\n255\n\n #a",
    "P5\r\n2 2\r\n255\r\n\n #a",
    "P5\r2 2\r255\r\n #a",
    "P5#one\n#two\n\t2#three\n 2 100#four\n\n #a",
    "P5 2 2 255 \n #a\n",
    "P2 2 2 255 10 32 35 97",
    "\xef\xbb\xbfP2\r\n# c\r\n2 2\r\n99\r\n010 32 # c\r\n35\t97\r\n\r\n",
  };

  for (guint i = 0; i < G_N_ELEMENTS (files); i++) {
    test_write_file ("a.pgm", files[i], -1);
    assert_reads (
        "a.pgm slab-axis=d1 slab-size=1", "u8 [d0=2][d1=2]", TEXT ("\n #a"));
  }
}
GST_END_TEST

GST_START_TEST (pgm_values_above_255_take_two_bytes)
{
  g_autoptr (GString) plain = g_string_new ("P2 100 50 4999");
  guint16 ramp[5000];

  for (guint i = 0; i < G_N_ELEMENTS (ramp); i++)
    g_string_append_printf (plain, " %u", ramp[i] = i);
  test_write_file ("plain.pgm", plain->str, -1);
  test_write_file ("a.pgm", TEXT ("P5 2 1 256\n\1\0\0\2"));
  assert_reads ("plain.pgm", "u16 [d0=50][d1=100]", ramp, sizeof ramp);
  assert_reads ("a.pgm", "u16 [d0=1][d1=2]", TEXT ("\0\1\2\0"));
}
GST_END_TEST

GST_START_TEST (bad_pgm_files_are_explained)
{
  static const gchar *const cases[][2] = {
    { "P6 1 1 255 abc", "starts with \"P6\"" },
    { "P5 0 1 255 ", "a width from 1 to 2147483647 at byte 3, but has 0" },
    { "P5 1 1x 255 a", "but has 1x" },
    { "P5 1 1 65536 ab", "from 1 to 65535" },
    { "P5 1 1", "but ends there" },
    { "P5 1 1 255 ab", "longer than its shape says" },
    { "P5 2147483647 2147483647 65535 a", "too large" },
    { "P2 2 1 9 1", "u8 1x2 is 2 values, and the file has 1" },
    { "P2 2 1 9 1 2 3", "the file has 3" },
    { "P2 2 1 9 1 10", "a grey value from 0 to 9 at byte 11" },
  };

  for (guint i = 0; i < G_N_ELEMENTS (cases); i++) {
    test_write_file ("a.pgm", cases[i][0], -1);
    test_launch_fails (cases[i][1], "arraysrc location=a.pgm ! fakesink");
  }
}
GST_END_TEST

/* With no mark, no stamp and no version, as the oldest files are. */
static void
write_mrc (const guint32 *words, gboolean is_big_endian, const gchar *data)
{
  g_autoptr (GString) file = g_string_new (NULL);

  for (guint i = 0; i < N_WORDS; i++) {
    const guint32 word =
        is_big_endian ? __builtin_bswap32 (words[i]) : words[i];

    g_string_append_len (file, (const gchar *) &word, sizeof word);
  }
  g_string_append (file, data);
  test_write_file ("a.mrc", file->str, (gssize) file->len);
}

GST_START_TEST (the_mrc_byte_order_needs_no_stamp)
{
  write_mrc ((guint32[N_WORDS]){ 2, 1, 1, 6, [NSYMBT] = 3 }, TRUE, "---abcd");
  assert_reads ("a.mrc", "u16 [d0=1][d1=2]", TEXT ("badc"));
  write_mrc ((guint32[N_WORDS]){ 2, 1, 2, 0 }, TRUE, "abcd");
  assert_reads ("a.mrc", "i8 [d0=2][d1=1][d2=2]", TEXT ("abcd"));
}
GST_END_TEST

GST_START_TEST (old_mrc_bytes_are_unsigned)
{
  const guint32 float_200 = 0x43480000;

  write_mrc ((guint32[N_WORDS]){ 1, 1, 1, [DMAX] = float_200 }, FALSE, "a");
  assert_reads ("a.mrc", "u8 [d0=1][d1=1]", TEXT ("a"));
  for (guint32 is_signed = 0; is_signed < 2; is_signed++) {
    write_mrc (
        (guint32[N_WORDS]){ 1, 1, 1, [IMOD_STAMP] = 1146047817, is_signed },
        FALSE, "a");
    assert_reads (
        "a.mrc", is_signed ? "i8 [d0=1][d1=1]" : "u8 [d0=1][d1=1]", TEXT ("a"));
  }
}
GST_END_TEST

GST_START_TEST (mrc_nibbles_are_widened)
{
  write_mrc ((guint32[N_WORDS]){ 3, 2, 1, 101 }, FALSE, "\x21\x03\x54\x0f");
  assert_reads ("a.mrc", "u8 [d0=2][d1=3]", TEXT ("\1\2\3\4\5\17"));
  assert_reads ("a.mrc region=:,1:", "u8 [d0=2][d1=2]", TEXT ("\2\3\5\17"));
}
GST_END_TEST

GST_START_TEST (an_mrc_stack_of_one_keeps_its_axis)
{
  write_mrc ((guint32[N_WORDS]){ 2, 1, 1 }, FALSE, "ab");
  assert_reads ("a.mrc file-type=mrcs", "i8 [d0=1][d1=1][d2=2]", TEXT ("ab"));
}
GST_END_TEST

GST_START_TEST (mrc_axes_are_transposed_on_request)
{
  write_mrc ((guint32[N_WORDS]){ 4, 3, 2, [MAPC] = 3, 1, 2 }, FALSE, LETTERS);
  assert_reads ("a.mrc axis-order=zyx slab-size=3", "i8 [d0=4][d1=2][d2=3]",
      TEXT ("aeimqubfjnrvcgkoswdhlptx"));
  assert_reads ("a.mrc", "i8 [d0=2][d1=3][d2=4]", TEXT (LETTERS));
}
GST_END_TEST

static gdouble
pixel_size_of (const gchar *settings)
{
  g_autoptr (TestRun) run =
      test_launch ("arraysrc location=%s ! fakesink name=out", settings);

  return gst_xcorr_info_get_number (
      &run->stream->info, GST_XCORR_PIXEL_ANGSTROM, -1);
}

GST_START_TEST (mrc_files_keep_the_pixel_size)
{
  const guint32 float_3 = 0x40400000;

  write_mrc ((guint32[N_WORDS]){ 2, 1, 1, [MX] = 4, 4, 1, float_3, float_3 },
      FALSE, "ab");
  fail_unless (pixel_size_of ("a.mrc region=0") == 0.75);
  write_mrc ((guint32[N_WORDS]){ 2, 1, 1, [MX] = 4, 2, 1, float_3, float_3 },
      FALSE, "ab");
  fail_unless (pixel_size_of ("a.mrc") == -1);
  write_mrc ((guint32[N_WORDS]){ 3, 7, 1 }, FALSE, LETTERS);
  fail_unless (pixel_size_of ("a.mrc") == -1);

  test_run_free (
      test_launch ("arraysrc location=a.mrc pixel-angstrom=1.06 ! "
                   "arrayconvert format=f32 ! arraysink location=b.mrc"));
  fail_unless (pixel_size_of ("b.mrc") == 1.06);
  fail_unless (pixel_size_of ("b.mrc pixel-angstrom=2") == 2);
}
GST_END_TEST

GST_START_TEST (odd_mrc_files_give_a_warning)
{
  write_mrc ((guint32[N_WORDS]){ 1, 1, 2, [MAPC] = 2, 1, 3 }, FALSE, "abcde");

  g_autoptr (TestRun) run = test_launch ("arraysrc location=a.mrc ! fakesink");
  test_assert_mentions (run->warnings->str, "3 bytes follow the array");
  test_assert_mentions (run->warnings->str, "sent as z:x:y");
}
GST_END_TEST

GST_START_TEST (bad_mrc_headers_are_explained)
{
  const gchar *line = "arraysrc location=a.mrc ! fakesink";

  write_mrc ((guint32[N_WORDS]){ 1, 1, 1, 5 }, FALSE, "a");
  test_launch_fails ("mode 5, but the known ones are 0, 1", "%s", line);
  write_mrc ((guint32[N_WORDS]){ 1, -1, 1, 2 }, FALSE, "a");
  test_launch_fails ("sizes 1x-1x1", "%s", line);
  write_mrc ((guint32[N_WORDS]){ 1 << 30, 1 << 30, 1 << 30, 2 }, FALSE, "a");
  test_launch_fails ("too large", "%s", line);
}
GST_END_TEST

static void
assert_statistics (const gfloat *values, gsize size, const gfloat *expected)
{
  test_write_file ("a", values, (gssize) size);
  test_run_free (test_launch ("arraysrc location=a format=f32 shape=%zu "
                              "slab-size=3 ! arraysink location=a.mrc",
      size / 4));

  g_autoptr (GBytes) file = test_read_file ("a.mrc");
  const gfloat *words = g_bytes_get_data (file, NULL);
  const gfloat actual[] = { words[DMIN], words[DMAX], words[DMEAN],
    words[RMS] };
  for (guint i = 0; i < G_N_ELEMENTS (actual); i++)
    fail_unless (
        actual[i] == expected[i], "statistic %u is %.9g", i, actual[i]);
}

GST_START_TEST (mrc_statistics_are_right_or_marked_as_unknown)
{
  const gfloat offset[] = { 1e7F - 3, 1e7F - 3, 1e7F + 3, 1e7F + 3 };
  const gfloat with_nan[] = { 1, 2, 3, NAN };

  assert_statistics (
      offset, sizeof offset, (gfloat[]){ 1e7F - 3, 1e7F + 3, 1e7F, 3 });
  assert_statistics (with_nan, sizeof with_nan, (gfloat[]){ 0, -1, -2, -1 });
}
GST_END_TEST

GST_START_TEST (scaled_fits_tiles_become_floats)
{
  gint16 stored[] = { -2, 0, 7, 30000 };
  const gfloat expected[] = { 9, 10, NAN, 15010 };
  fitsfile *file;
  gint status = 0;

  fits_create_diskfile (&file, "a.fz", &status);
  fits_set_compression_type (file, RICE_1, &status);
  fits_create_img (file, SHORT_IMG, 2, (long[]){ 2, 2 }, &status);
  fits_write_img (file, TSHORT, 1, 4, stored, &status);
  fits_write_key_dbl (file, "BSCALE", 0.5, 3, "", &status);
  fits_write_key_dbl (file, "BZERO", 10, 3, "", &status);
  fits_write_key_lng (file, "BLANK", 7, "", &status);
  fail_unless_equals_int (fits_close_file (file, &status), 0);

  assert_reads ("a.fz slab-axis=d1 slab-size=1", "f32 [d0=2][d1=2]", expected,
      sizeof expected);
  test_launch_fails ("hdu=0 is no image of a.fz, whose images are: 1",
      "arraysrc location=a.fz hdu=0 ! fakesink");
  fail_unless (truncate ("a.fz", 6000) == 0);
  test_launch_fails ("truncate -s 8640", "arraysrc location=a.fz ! fakesink");
  fail_unless (truncate ("a.fz", 5770) == 0);
  test_launch_fails (
      "at least 8640 bytes, and has 5770", "arraysrc location=a.fz ! fakesink");
  fail_unless (truncate ("a.fz", 3000) == 0);
  test_launch_fails (
      "at least 5760 bytes, and has 3000", "arraysrc location=a.fz ! fakesink");
}
GST_END_TEST

GST_START_TEST (a_fits_file_needs_no_padding)
{
  test_run_free (test_launch ("arraytestsrc format=u8 shape=3 pattern=ramp ! "
                              "arraysink location=a.fits"));
  fail_unless (truncate ("a.fits", 2883) == 0);
  assert_reads ("a.fits", "u8 [d0=3]", TEXT ("\0\1\2"));
}
GST_END_TEST

/* Two chunks, of which only the second is written. */
static void
write_chunks (H5Z_filter_t filter, gconstpointer second, gsize size)
{
  XcorrHdf5Scope scope;

  xcorr_hdf5_scope_begin (&scope);
  /* An earlier read has left a filter that only decodes. */
  if (H5Zfilter_avail (LZF) > 0)
    H5Zunregister (LZF);

  const hid_t file =
      H5Fcreate ("a.h5", H5F_ACC_TRUNC, H5P_DEFAULT, H5P_DEFAULT);
  const hid_t space = H5Screate_simple (1, &(hsize_t){ 2 * CHUNK }, NULL);
  const hid_t creation = H5Pcreate (H5P_DATASET_CREATE);
  H5Pset_chunk (creation, 1, &(hsize_t){ CHUNK });
  H5Pset_fill_value (creation, H5T_STD_U8LE, "f");
  H5Pset_filter (creation, filter, H5Z_FLAG_OPTIONAL, 1, &(unsigned){ 1 });
  const hid_t dataset = H5Dcreate2 (
      file, "a", H5T_STD_U8LE, space, H5P_DEFAULT, creation, H5P_DEFAULT);
  H5Dwrite_chunk (dataset, H5P_DEFAULT, 0, &(hsize_t){ CHUNK }, size, second);
  H5Dclose (dataset);
  H5Pclose (creation);
  H5Sclose (space);
  H5Fclose (file);
  g_autofree gchar *cause = xcorr_hdf5_scope_end (&scope);
  fail_if (cause != NULL, "%s", cause);
}

GST_START_TEST (a_packed_chunk_must_give_a_whole_one)
{
  g_autofree gchar *text = g_strnfill (CHUNK + 1, 'z');

  for (guint is_lzf = 0; is_lzf < 2; is_lzf++)
    for (guint size = CHUNK - 1; size <= CHUNK + 1; size++) {
      guint8 packed[CHUNK];
      uLongf n_packed = sizeof packed;

      if (is_lzf)
        n_packed = lzf_compress (text, size, packed, sizeof packed);
      else
        compress (packed, &n_packed, (Bytef *) text, size);
      write_chunks (is_lzf ? LZF : H5Z_FILTER_DEFLATE, packed, n_packed);
      if (size == CHUNK)
        assert_reads (
            "a.h5 region=5000: slab-size=999", "u8 [d0=5000]", text, size);
      else
        test_launch_fails ("the chunk of /a at 5000 is damaged",
            "arraysrc location=a.h5 ! fakesink");
    }
}
GST_END_TEST

/* Complex int16, 20x40, in tiles of 16x16. The first tile is left out. */
static void
write_tiles (const gchar *mode, guint compression, guint32 (*pixels)[40])
{
  TIFF *tiff = TIFFOpen ("a.tif", mode);

  TIFFSetField (tiff, TIFFTAG_IMAGEWIDTH, 40);
  TIFFSetField (tiff, TIFFTAG_IMAGELENGTH, 20);
  TIFFSetField (tiff, TIFFTAG_TILEWIDTH, 16);
  TIFFSetField (tiff, TIFFTAG_TILELENGTH, 16);
  TIFFSetField (tiff, TIFFTAG_BITSPERSAMPLE, 32);
  TIFFSetField (tiff, TIFFTAG_SAMPLEFORMAT, SAMPLEFORMAT_COMPLEXINT);
  TIFFSetField (tiff, TIFFTAG_COMPRESSION, compression);
  for (guint block = 1; block < 6; block++) {
    guint32 tile[16 * 16];

    for (guint i = 0; i < G_N_ELEMENTS (tile); i++) {
      const guint row = block / 3 * 16 + i / 16;
      const guint column = block % 3 * 16 + i % 16;

      tile[i] = (row + 1) << 16 | column;
      if (row < 20 && column < 40)
        pixels[row][column] = tile[i];
    }
    fail_unless (TIFFWriteEncodedTile (tiff, block, tile, sizeof tile) > 0);
  }
  TIFFClose (tiff);
}

GST_START_TEST (sparse_complex_tiff_tiles_are_read)
{
  static const gchar *const modes[] = { "wl", "wb", "wb8" };
  guint32 pixels[20][40] = { 0 };

  for (guint i = 0; i < 2 * G_N_ELEMENTS (modes); i++) {
    write_tiles (
        modes[i / 2], i % 2 == 0 ? COMPRESSION_NONE : COMPRESSION_LZW, pixels);
    assert_reads (
        "a.tif slab-size=7", "ci16 [d0=20][d1=40]", pixels, sizeof pixels);
  }
}
GST_END_TEST

GST_START_TEST (a_damaged_tiff_tile_is_an_error)
{
  guint32 pixels[20][40];

  write_tiles ("w", COMPRESSION_ADOBE_DEFLATE, pixels);

  g_autoptr (GByteArray) file =
      g_bytes_unref_to_array (test_read_file ("a.tif"));
  memset (file->data + 8, 0xff, 40);
  test_write_file ("a.tif", file->data, file->len);
  test_launch_fails (
      "cannot read a.tif as TIFF", "arraysrc location=a.tif ! fakesink");
}
GST_END_TEST

static void
add_cases (TCase *cases)
{
  tcase_add_test (cases, raw_files_have_a_byte_order_and_a_header);
  tcase_add_test (cases, raw_files_are_written_in_either_byte_order);
  tcase_add_test (cases, a_region_may_leave_things_out);
  tcase_add_test (cases, bad_settings_are_explained);
  tcase_add_test (cases, pgm_files_may_be_spelt_in_many_ways);
  tcase_add_test (cases, pgm_values_above_255_take_two_bytes);
  tcase_add_test (cases, bad_pgm_files_are_explained);
  tcase_add_test (cases, the_mrc_byte_order_needs_no_stamp);
  tcase_add_test (cases, old_mrc_bytes_are_unsigned);
  tcase_add_test (cases, mrc_nibbles_are_widened);
  tcase_add_test (cases, an_mrc_stack_of_one_keeps_its_axis);
  tcase_add_test (cases, mrc_axes_are_transposed_on_request);
  tcase_add_test (cases, mrc_files_keep_the_pixel_size);
  tcase_add_test (cases, odd_mrc_files_give_a_warning);
  tcase_add_test (cases, bad_mrc_headers_are_explained);
  tcase_add_test (cases, mrc_statistics_are_right_or_marked_as_unknown);
  tcase_add_test (cases, scaled_fits_tiles_become_floats);
  tcase_add_test (cases, a_fits_file_needs_no_padding);
  tcase_add_test (cases, a_packed_chunk_must_give_a_whole_one);
  tcase_add_test (cases, sparse_complex_tiff_tiles_are_read);
  tcase_add_test (cases, a_damaged_tiff_tile_is_an_error);
}

TEST_MAIN (add_cases)
