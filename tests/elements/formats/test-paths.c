/* Runs every property that takes a path with awkward names, and in locales that
 * have a decimal comma or another capital i. */
#include <fitsio.h>
#include <glib/gstdio.h>
#include <gst/base/gstbasesink.h>
#include <locale.h>

#include "tests/support/launch.h"
#include "tests/support/shell.h"
#include "tests/support/suite.h"
#include "tests/support/vis-files.h"

#define OUT " ! fakesink name=out"
#define IMAGE "arraytestsrc shape=8x8 ! "
#define POINTS "randomcatalogsrc box=10.5 count=30 "
#define TWOPOINT \
  POINTS "! t.data " POINTS "seed=1 ! t.randoms twopoint name=t " \
         "bins=0.5,2.5,4 "
#define ARRAY "telescope=FILE.toml observation=FILE-inputs.toml "
#define SKY \
  "skysimsrc content=visibility antennas=5 channels=2 dumps=2 " \
  "phase-centre=15.5,40.5 "
#define SNAPSHOTS \
  SKY "! gridder size=16 pixel-arcsec=30.5 ! imager ! polconverter " \
      "beam=none ! "
#define THROUGH(file) \
  IMAGE "arraysink location=" file, "arraysrc location=" file OUT
#define CATALOG(file, type) \
  POINTS "! tablesink " type " location=" file, "catalogsrc location=" file OUT
#define RR(file) \
  TWOPOINT "! tablesink location=" file, TWOPOINT "load-rr=" file OUT
#define RASTER(file) \
  IMAGE "gdalsink location=" file, "gdalsrc location=" file OUT

/* FILE stands for the name. A line may read what an earlier one wrote. */
static const gchar *const lines[] = {
  THROUGH ("FILE.npy"),
  THROUGH ("FILE.h5"),
  THROUGH ("FILE.fits"),
  THROUGH ("FILE.mrc"),
  THROUGH ("FILE.tif"),
  "arraytestsrc shape=8x8 format=u8 ! arraysink location=FILE.pgm",
  "arraysrc location=FILE.pgm" OUT,
  IMAGE "arraysink location=FILE.bin",
  "arraysrc location=FILE.bin format=f32 shape=64" OUT,
  CATALOG ("FILE.csv", ""),
  CATALOG ("FILE-a.h5", ""),
  CATALOG ("FILE.fits[1]", "file-type=fits"),
  CATALOG ("FILE.fits+1", "file-type=fits"),
  RR ("FILE-rr.txt"),
  RR ("FILE-rr.fits"),
  RR ("FILE-rr.h5"),
  POINTS "! paircount bins=@FILE-bins.txt" OUT,
  "catalogsrc location=FILE.csv where=\"X > 2.5 and ISFINITE(y)\"" OUT,
  TWOPOINT "! plotsink width=200 height=200 location=FILE.png",
  TWOPOINT "! plotsink width=200 height=200 location=FILE.svg",
  "randomcatalogsrc count=9 mask=FILE-mask.txt nz=FILE-nz.txt" OUT,
  "skysimsrc samples=256 channels=2 slab-size=128 " ARRAY
  "! guppisink block-samples=64 blocks-per-file=2 location=FILE.0000.raw",
  "guppisrc location=FILE.0000.raw " ARRAY
  "! channelizer channels=4 delays-ns=@FILE-delays.txt" OUT,
  "guppisrc location=FILE.0000.raw ! correlator ! uvh5sink " ARRAY
  "location=FILE.uvh5",
  "vissrc location=FILE.uvh5 ! visintegrator " ARRAY OUT,
  "dadasrc location=FILE.dada " ARRAY OUT,
  "vissrc location=FILE.uvfits" OUT,
  SKY "sources=FILE-sky.txt antenna-gains=FILE-gains.txt ! calibrator "
      "sources=FILE-sky.txt solutions=FILE-solutions.h5" OUT,
  SKY "! calibrator sources=FILE-sky.txt load-solutions=FILE-solutions.h5" OUT,
  "solutionsrc location=FILE-solutions.h5" OUT,
  SNAPSHOTS "skymapsink location=FILE-sky.fits",
  "arraysrc location=FILE-sky.fits" OUT,
  SNAPSHOTS "regridder nside=32 ! skymapsink location=FILE-map.fits",
  "arraytestsrc shape=8x8x8 ! arraysink location=FILE-map.mrc",
  "templatesrc location=FILE-map.mrc orientations=FILE-views.txt "
  "micrograph=FILE.mrc pixel-angstrom=1.5 map-pixel-angstrom=1.5" OUT,
  "randomcatalogsrc count=9 mask=FILE-healpix.fits" OUT,
  RASTER ("FILE-gdal.tif"),
  RASTER ("FILE.img"),
  RASTER ("FILE.vrt"),
};

#define DADA \
  "HDR_VERSION 1.0\nHDR_SIZE 4096\nUTC_START 2023-02-25-00:00:00\nOBS_OFFSET " \
  "0\n" \
  "FREQ 1400.5\nBW 0.5\nTSAMP 2.0\nNBIT 8\nNDIM 2\nNPOL 2\nNCHAN 1\nNANT " \
  "2\nORDER TAFP\n"

static const gchar *const texts[][2] = {
  { "FILE-bins.txt", "0.5\n1.25\n2.5\n" },
  { "FILE-mask.txt", "0.1 0.4 -0.5 0.5 0.25 1.5\n" },
  { "FILE-nz.txt", "0.1 10.5\n0.25 20.25\n0.4 7\n" },
  { "FILE-delays.txt", "0.5\n12.25\n" },
  { "FILE-views.txt", "10.5 20.25 30.5\n" },
  { "FILE-gains.txt", "1.5 0 1 0\n1 0 1 0\n1 0.25 1 0\n1 0 1 0\n1 0 1 0\n" },
  { "FILE-sky.txt",
      "a:\n- {ra: 15.5, dec: 40.25, comp_type: POINT, flux_type: {LIST: "
      "[{freq: 1.5e8, I: 2.5}]}}\n" },
  { "FILE-inputs.toml",
      "INPUT_MAP = [['b', 'x'], ['b', 'y'], ['a', 'x'], ['a', 'y']]\n" },
  { "FILE.toml",
      "telescope_name = 'T'\nlatitude = '40:30:00.5'\nlongitude = "
      "-120.25\nALTITUDE = 1200.5\n"
      "antennas = [{name = 'a', number = 1, position = [0.5, 1.5, 2.5]},\n"
      "  {name = 'b', number = 2, position = [23.5, -11.25, 0.5]}]\n" },
};

typedef struct {
  const gchar *stem;
  const gchar *typed;    /* for a file to write, if that differs */
  gboolean has_capitals; /* after the stem */
} Name;

static gchar *
spell (const gchar *value, const gchar *stem, gboolean has_capitals)
{
  const gchar *mark = strstr (value, "FILE");
  g_autofree gchar *rest =
      has_capitals ? g_ascii_strup (mark + 4, -1) : g_strdup (mark + 4);

  return g_strdup_printf ("%.*s%s%s", (gint) (mark - value), value, stem, rest);
}

static void
write_healpix (const gchar *path)
{
  gchar *columns[] = { (gchar *) "MASK" }, *types[] = { (gchar *) "E" };
  gfloat pixels[12] = { 0.5F, 0, 1 };
  fitsfile *fits;
  gint status = 0;

  fits_create_diskfile (&fits, path, &status);
  fits_create_tbl (fits, BINARY_TBL, 0, 1, columns, types, NULL, NULL, &status);
  fits_write_key_str (fits, "ORDERING", "RING", NULL, &status);
  fits_write_key_lng (fits, "NSIDE", 1, NULL, &status);
  fits_write_col (fits, TFLOAT, 1, 1, 1, 12, pixels, &status);
  fits_close_file (fits, &status);
  fail_unless_equals_int (status, 0);
}

/* Under plain names, since the libraries that write them would stumble. */
static void
write_inputs (const Name *name)
{
  static const gchar *const others[] = { "FILE.dada", "FILE.uvfits",
    "FILE-healpix.fits" };
  static const gchar recording[4096 + 512] = DADA;
  g_autofree gchar *folder = g_path_get_dirname (name->stem);

  g_mkdir_with_parents (folder, 0700);
  for (gsize i = 0; i < G_N_ELEMENTS (texts); i++) {
    g_autofree gchar *path =
        spell (texts[i][0], name->stem, name->has_capitals);

    test_write_file (path, texts[i][1], -1);
  }
  test_write_file (others[0], recording, sizeof recording);
  test_write_uvfits (others[1],
      &(TestVisRows){ 2, { { 0, { 0, 1 } }, { 0, { 1, 2 } } } }, TRUE);
  write_healpix (others[2]);
  for (gsize i = 0; i < G_N_ELEMENTS (others); i++) {
    g_autofree gchar *path = spell (others[i], name->stem, name->has_capitals);

    fail_unless_equals_int (g_rename (others[i], path), 0);
  }
}

/* Not in the line, whose parser takes only UTF-8. Adds the paths to @paths. */
static void
set_names (GstElement *element, const Name *name, GPtrArray *paths)
{
  guint count;
  g_autofree GParamSpec **specs =
      g_object_class_list_properties (G_OBJECT_GET_CLASS (element), &count);

  for (guint i = 0; i < count; i++) {
    g_autofree gchar *value = NULL;

    if (G_IS_PARAM_SPEC_STRING (specs[i]))
      g_object_get (element, specs[i]->name, &value, NULL);
    if (value == NULL || strstr (value, "FILE") == NULL)
      continue;

    const gboolean is_written = g_str_equal (specs[i]->name, "solutions") ||
        (GST_IS_BASE_SINK (element) &&
            g_str_equal (specs[i]->name, "location"));
    g_autofree gchar *typed = spell (value,
        is_written && name->typed != NULL ? name->typed : name->stem,
        name->has_capitals);
    g_object_set (element, specs[i]->name, typed, NULL);
    if (is_written)
      g_ptr_array_add (paths, spell (value, name->stem, name->has_capitals));
  }
}

/* Returns: (transfer full): digests of what the line gives, and if @is_strict
 * of its tag and the bytes that it writes. */
static gchar *
run_line (const gchar *line, const Name *name, gboolean is_strict)
{
  g_autoptr (GstElement) pipeline = test_parse ("%s", line);
  g_autoptr (GPtrArray) written = g_ptr_array_new_with_free_func (g_free);

  for (GList *link = GST_BIN_CHILDREN (pipeline); link != NULL;
       link = link->next)
    set_names (link->data, name, written);

  g_autoptr (TestRun) run = test_run_pipeline (pipeline, NULL);
  fail_unless (run->error == NULL, "%s: %s", line, run->error);

  GString *outcome = g_string_new (NULL);
  if (run->stream != NULL) {
    g_autofree gchar *digest = test_run_digest (run);
    g_autofree gchar *tag = gst_structure_to_string (run->stream->metadata);

    g_string_printf (outcome, "%s %s", digest, is_strict ? tag : "");
  }
  for (guint i = 0; i < written->len; i++) {
    g_autoptr (GBytes) file = test_read_file (written->pdata[i]);

    /* Cairo numbers its surfaces through the process. */
    if (is_strict && strstr (line, ".svg") == NULL)
      g_string_append_printf (outcome, " %u", g_bytes_hash (file));
  }
  return g_string_free (outcome, FALSE);
}

/* Fills an empty @expected, and else compares with it. */
static void
run_lines (const Name *name, gboolean is_strict, GPtrArray *expected)
{
  g_autoptr (GstElementFactory) gdal = gst_element_factory_find ("gdalsrc");

  for (guint i = 0; i < G_N_ELEMENTS (lines); i++) {
    if (gdal == NULL && strstr (lines[i], "gdal") != NULL)
      break;
    /* GDAL cannot put these into a VRT's XML, so gdalsink fails. */
    if ((strchr (name->stem, '\\') != NULL || name->stem[0] == ' ') &&
        strstr (lines[i], ".vrt") != NULL)
      continue;

    g_autofree gchar *outcome = run_line (lines[i], name, is_strict);
    if (i == expected->len)
      g_ptr_array_add (expected, g_strdup (outcome));
    fail_unless (g_str_equal (outcome, expected->pdata[i]),
        "%s with '%s' gives %s, not %s", lines[i], name->stem, outcome,
        (gchar *) expected->pdata[i]);
  }
}

#define AWKWARD "é [1][col x] (b) %s%n%03d,*? \"'\\ <a&b> $x"

static const Name plain = { "plain", NULL, FALSE };
static const Name names[] = {
  { "!" AWKWARD, NULL, FALSE },
  { "mem://" AWKWARD "/-", NULL, TRUE },
  { " ~{rank}\xe9\xff", " ~{{rank}}\xe9\xff", FALSE },
  { "GTIFF_DIR:1:a <&> é", NULL, FALSE },
};

GST_START_TEST (a_path_stays_text)
{
  g_autoptr (GPtrArray) expected = g_ptr_array_new_with_free_func (g_free);

  write_inputs (&plain);
  run_lines (&plain, FALSE, expected);
  for (gsize i = 0; i < G_N_ELEMENTS (names); i++) {
    write_inputs (&names[i]);
    run_lines (&names[i], FALSE, expected);
  }

  g_autoptr (GstElementFactory) gdal = gst_element_factory_find ("gdalsrc");
  fail_unless_equals_int (g_rename ("plain.h5", "%s%n0.h5"), 0);
  if (gdal != NULL)
    test_launch_fails ("for a pattern", "gdalsrc location=%s" OUT, "%s%n0.h5");
}
GST_END_TEST

/* Writes into the folder in-$1. The last run's warning must not be lost to a
 * translation. */
#define SCRIPTS \
  "mkdir in-$1; cd in-$1; cp ../plain.tif A.TIF; " \
  "gst-launch-1.0 -q catalogsrc location=../plain.csv ! paircount " \
  "bins=0.5,2.5 ! tablesink location=dd.txt; " \
  "coherence --window 3x3 A.TIF ../plain.npy -o '{rank}.TIF'; " \
  "image ../plain.uvh5 --size 16 --phase-centre zenith -o I.FITS; " \
  "printf '0;0,5\\n0,5;1\\n' >mu; " \
  "twopoint ../plain.csv --box 10.5 --mode s-mu --bins 0.5,2.5 --bins2 @mu; " \
  "printf 'DATA_FILENAME= ../plain.csv\\noutput_filename= " \
  "cute.dat\\nBOX_SIZE= 10.5\\n' >keys; " \
  "cute --r-max 2.5 --n-bins 2 keys; " \
  "printf '0,1,2\\n0.5,1.5,2.5\\n1.5,1.5,2.5\\n' >numbered; " \
  "twopoint numbered --box 10 --bins 0.5,2 -o n.txt 2>&1 | grep -q 'warning: " \
  "'"

/* Turkish has both troubles, so German is only for a thorough run. */
static const gchar *const locales[] = { "tr_TR", "de_DE" };

GST_START_TEST (no_result_depends_on_the_locale)
{
  g_autoptr (GPtrArray) expected = g_ptr_array_new_with_free_func (g_free);
  g_autofree gchar *folder = g_get_current_dir ();
  g_autofree gchar *locale = g_strconcat (locales[__i__], ".UTF-8", NULL);
  g_autofree gchar *before = g_strdup (setlocale (LC_ALL, NULL));

  /* This needs the package `locales`. */
  test_shell_well ("localedef -i $1 -f UTF-8 ./$1.UTF-8", locales[__i__]);
  write_inputs (&plain);
  run_lines (&plain, TRUE, expected);

  g_setenv ("LOCPATH", folder, TRUE);
  fail_unless (setlocale (LC_ALL, locale) != NULL);
  g_unsetenv ("LOCPATH");
  fail_unless_equals_string (localeconv ()->decimal_point, ",");
  run_lines (&plain, TRUE, expected);
  setlocale (LC_ALL, before);

  g_auto (TestOutcome) in_c = test_shell ("export LC_ALL=C; " SCRIPTS, "C", 0);
  g_auto (TestOutcome) in_other =
      test_shell ("export LOCPATH=$PWD LC_ALL=$1; test $(locale decimal_point) "
                  "= ,; " SCRIPTS,
          locale, 0);
  test_shell_well ("diff -r in-C in-$1 >&2; test -s in-C/*multipoles*", locale);
}
GST_END_TEST

static void
add_cases (TCase *cases)
{
  tcase_add_test (cases, a_path_stays_text);
  tcase_add_loop_test (cases, no_result_depends_on_the_locale, 0,
      g_getenv ("XCORR_THOROUGH") != NULL ? G_N_ELEMENTS (locales) : 1);
}

TEST_MAIN (add_cases)
