/* Crosses every text input with the forms that people save it in, and passes
 * each limit on text. */
#include <malloc.h>
#include <stdio.h>
#include <zlib.h>

#include "tests/support/launch.h"
#include "tests/support/shell.h"
#include "tests/support/suite.h"

typedef enum {
  UPPER_CASE = 1 << 0,
  FORTRAN = 1 << 1,
  QUOTED_NUMBERS = 1 << 2,
  QUOTED_CELLS = 1 << 3,
  DECIMAL_COMMAS = 1 << 4,
  SEMICOLONS = 1 << 5,
  COMMAS = 1 << 6,
  TABS = 1 << 7,
  PADDED_COMMENTS = 1 << 8,
  EMPTY_CELLS = 1 << 9,
  BLANK_LINES = 1 << 10,
  TITLE = 1 << 11,
  CRLF = 1 << 12,
  CR = 1 << 13,
  BOM = 1 << 14,
  UTF16_LITTLE = 1 << 15,
  UTF16_BIG = 1 << 16,
  GZIP = 1 << 17,

  /* Which of them can apply to what. */
  ANY_TEXT = UPPER_CASE | BLANK_LINES | CRLF | CR | BOM | UTF16_LITTLE |
      UTF16_BIG | GZIP,
  TABLE = ANY_TEXT | FORTRAN | QUOTED_CELLS | DECIMAL_COMMAS | SEMICOLONS |
      COMMAS | TABS | EMPTY_CELLS | TITLE,
  TOML = ANY_TEXT | QUOTED_NUMBERS | TABS,
  YAML = ANY_TEXT | QUOTED_NUMBERS | FORTRAN,
  KEYS = YAML | DECIMAL_COMMAS | TABS | EMPTY_CELLS | TITLE,
} Change;

#define ROWS_ONLY "^#.*(*SKIP)(*FAIL)|"

/* In the order in which they are made. Cells start out between single spaces.
 */
static const struct {
  Change change;
  const gchar *pattern, *replacement;
} edits[] = {
  { UPPER_CASE, ".+", "\\U\\0" },
  { FORTRAN, ROWS_ONLY "(\\d+)\\.(\\d)(\\d*)(?![\\deE])", "\\1\\2.\\g<3>0D-1" },
  { QUOTED_NUMBERS, "-?\\d+\\.[-+\\deED]+", "\"\\0\"" },
  { QUOTED_CELLS, ROWS_ONLY "[^ \n]+", "\"\\0\"" },
  { DECIMAL_COMMAS, ROWS_ONLY "(?<=\\d)\\.(?=\\d)", "," },
  { SEMICOLONS, ROWS_ONLY " ", ";" },
  { COMMAS, ROWS_ONLY " ", "," },
  { TABS, ROWS_ONLY " ", "\t" },
  { PADDED_COMMENTS, "^#.*", "\"\\0\";;;" },
  { EMPTY_CELLS, "\n\\z", "\n;;;\n;;;\n" },
  { BLANK_LINES, "\n\\z", "\n\n  \n\n" },
  { TITLE, "\\A.", "Source list: the field near Pavo, in winter\n\n\\0" },
  { CRLF, "\n", "\r\n" },
  { CR, "\n", "\r" },
  { BOM, "\\A.", "\xef\xbb\xbf\\0" },
};

#define N_MIXTURES 2
static const guint forms[] = {
  /* The mixtures come first. */
  SEMICOLONS | DECIMAL_COMMAS | QUOTED_CELLS | QUOTED_NUMBERS | EMPTY_CELLS |
      TITLE | CRLF | BOM,
  UPPER_CASE | FORTRAN | COMMAS | BLANK_LINES | CR | BOM | UTF16_LITTLE | GZIP,
  BOM,
  BOM | UTF16_LITTLE,
  BOM | UTF16_BIG,
  UTF16_LITTLE,
  UTF16_BIG,
  CRLF,
  CR,
  TABS,
  COMMAS,
  SEMICOLONS,
  SEMICOLONS | DECIMAL_COMMAS,
  TABS | DECIMAL_COMMAS,
  QUOTED_CELLS | QUOTED_NUMBERS,
  UPPER_CASE,
  FORTRAN,
  BLANK_LINES,
  SEMICOLONS | EMPTY_CELLS,
  TITLE,
  GZIP,
};

static void
write_form (const gchar *path, const gchar *clean, guint changes)
{
  g_autofree gchar *text = g_strdup (clean);

  for (gsize i = 0; i < G_N_ELEMENTS (edits); i++) {
    if (!(changes & edits[i].change))
      continue;

    g_autoptr (GRegex) pattern =
        g_regex_new (edits[i].pattern, G_REGEX_MULTILINE, 0, NULL);
    g_autofree gchar *before = text;
    text =
        g_regex_replace (pattern, before, -1, 0, edits[i].replacement, 0, NULL);
  }

  gsize size = strlen (text);
  if (changes & (UTF16_LITTLE | UTF16_BIG)) {
    g_autofree gchar *before = text;

    text = g_convert (before, -1, changes & UTF16_BIG ? "UTF-16BE" : "UTF-16LE",
        "UTF-8", NULL, &size, NULL);
  }

  gzFile file = gzopen (path, changes & GZIP ? "wb" : "wbT");
  gzwrite (file, text, (guint) size);
  fail_unless_equals_int (gzclose (file), Z_OK);
}

#define POINTS "randomcatalogsrc box=10 count=40 "
#define RR(settings) \
  POINTS "! t.data " POINTS \
         "seed=1 ! t.randoms twopoint name=t bins=0.5,2.5,4 " settings
#define SKY \
  "skysimsrc content=visibility antennas=3 channels=2 dumps=1 " \
  "phase-centre=15,40 "
#define MASK "0.1 0.4 -0.5 0.5 0.25 1.5\n0.1 0.4 0.5 0.75 2.25 3.5\n"
#define TELESCOPE \
  "telescope_name = 'T'\nlatitude = 40.5\nlongitude = -120.25\n" \
  "altitude = 1200.5\nantenna_position_frame = 'enu'\n" \
  "[[antennas]]\nname = 'A'\nnumber = 1\nposition = [0.5, 1.5, 2.5]\n" \
  "[[antennas]]\nname = 'B'\nnumber = 2\nposition = [23.5, -11.25, 0.5]\n"

/* Each line reads the file `in`. */
static const struct {
  const gchar *line;
  guint changes;
  const gchar *text; /* NULL for what tablesink saved */
} inputs[] = {
  { "catalogsrc location=in", TABLE,
      "w x y z\n0.5 1.5 2.25 3.125\n1.5 -4.5 1.75 1234.5\n" },
  { POINTS "! paircount bins=@in", TABLE - DECIMAL_COMMAS,
      "0.5\n1.25\n2.5\n4.125\n" },
  { POINTS "! paircount bins=@in", TABLE, "lo hi\n0.5 1.25\n1.25 2.5\n" },
  { "randomcatalogsrc count=9 mask=in", TABLE, MASK },
  { "randomcatalogsrc count=9 mask=mask nz=in", TABLE,
      "z n\n0.1 10.5\n0.2 20.25\n0.3 15.5\n0.4 7.0\n" },
  { RR ("load-rr=in"), TABLE, NULL },
  { RR ("load-rr=in rr-unchecked=true"), TABLE, "1.5 40.25\n3.25 100.5\n" },
  { "skysimsrc antennas=2 channels=1 samples=256 ! channelizer channels=8 "
    "delays-ns=@in",
      TABLE, "0.5 12.25\n-3.5 7.75\n" },
  { SKY "antenna-gains=in", TABLE,
      "1.5 0.25 0.5 0.0\n0.75 -0.5 1.0 0.5\n1.25 0.0 2.0 -1.5\n" },
  { "templatesrc location=map.npy orientations=in pixel-angstrom=2 "
    "map-pixel-angstrom=2",
      TABLE, "rot tilt psi\n10.5 20.25 30.5\n100.5 75.0 -4.5\n" },
  { SKY "sources=in", TABLE,
      "# A sky\nsource a 1.05 40.5\nfreq 1.5e8 2.5 0.25 0 0\ngaussian 10.5 2.5 "
      "1.5\n"
      "component 1.02 39.5\nfreq 1.5e8 1.25 0 0 0\nendcomponent\nendsource\n" },
  { SKY "sources=in", YAML,
      "a:\n- ra: 15.5\n  dec: 40.25\n  comp_type: point\n  flux_type:\n"
      "    power_law: {si: -0.75, fd: {freq: 1.5e8, i: 2.5}}\n" },
  { "skysimsrc samples=64 channels=2 telescope=in", TOML, TELESCOPE },
  { "skysimsrc samples=64 channels=2 telescope=array observation=in", TOML,
      "input_map = [['B', 'x'], ['B', 'y'], ['A', 'x'], ['A', 'y']]\n" },
};

static gchar *
read_text (const gchar *path)
{
  gchar *text = NULL;

  fail_unless (g_file_get_contents (path, &text, NULL, NULL));
  return text;
}

/* Returns: (transfer full): a digest of every plane, or the error. */
static gchar *
outcome_of (const gchar *line)
{
  g_autoptr (GstElement) pipeline = test_parse ("%s ! fakesink name=out", line);
  g_autoptr (TestRun) run = test_run_pipeline (pipeline, NULL);

  return run->error != NULL ? g_strdup (run->error) : test_run_digest (run);
}

GST_START_TEST (every_input_gives_the_same_in_every_form)
{
  const gchar *line = inputs[__i__].line;
  g_autofree gchar *clean = g_strdup (inputs[__i__].text);

  test_write_file ("mask", MASK, -1);
  test_write_file ("array", TELESCOPE, -1);
  test_run_free (
      test_launch ("arraytestsrc shape=8x8x8 ! arraysink location=map.npy"));
  if (clean == NULL) {
    test_run_free (test_launch (RR ("! tablesink location=rr.txt")));
    clean = read_text ("rr.txt");
  }
  write_form ("in", clean, 0);

  g_autoptr (TestRun) run = test_launch ("%s ! fakesink name=out", line);
  g_autofree gchar *expected = test_run_digest (run);
  for (gsize i = 0; i < G_N_ELEMENTS (forms); i++) {
    write_form ("in", clean, forms[i] & inputs[__i__].changes);

    g_autofree gchar *outcome = outcome_of (line);
    fail_unless (
        g_str_equal (outcome, expected), "form %zu gives %s", i, outcome);
  }
}
GST_END_TEST

GST_START_TEST (a_table_may_pass_through_a_spreadsheet)
{
  test_run_free (test_launch (RR ("! tablesink location=rr.csv")));
  g_autofree gchar *expected = outcome_of (RR ("load-rr=rr.csv"));
  g_autofree gchar *saved = read_text ("rr.csv");
  g_autoptr (GRegex) comma =
      g_regex_new (ROWS_ONLY ",", G_REGEX_MULTILINE, 0, NULL);
  g_autofree gchar *clean = g_regex_replace (comma, saved, -1, 0, " ", 0, NULL);

  write_form ("in", clean, forms[0] - QUOTED_NUMBERS + PADDED_COMMENTS);
  g_autofree gchar *outcome = outcome_of (RR ("load-rr=in"));
  fail_unless_equals_string (outcome, expected);

  /* The commas in the comments may separate cells too. */
  test_write_file ("in", g_strdelimit (saved, ",", ';'), -1);
  g_autofree gchar *of_cut = outcome_of (RR ("load-rr=in"));
  fail_unless_equals_string (of_cut, expected);
}
GST_END_TEST

#define PARAMETERS \
  "data_filename= DATA\nrandom_filename= RANDOMS\nRR_filename= RR\n" \
  "output_filename= OUT\ninput_format= 2\ncorr_type= monopole\n" \
  "corr_estimator= LS\nomega_M= 0.3\nomega_L= 0.7\ndim1_max= " \
  "90.5\ndim1_nbin= 2\n"
#define GALAXIES \
  "10.5 20.5 0.05 1.5\n12.25 21.5 0.06 0.5\n14.5 22.25 0.07 2.5\n" \
  "11.5 24.75 0.055 0.25\n19.5 23.5 0.065 1.25\n"

GST_START_TEST (the_files_of_cute_give_the_same_in_every_form)
{
  const gsize count =
      g_getenv ("XCORR_THOROUGH") != NULL ? G_N_ELEMENTS (forms) : N_MIXTURES;
  g_autofree gchar *expected = NULL;

  test_write_file ("RANDOMS", "13 21 0.051\n15 23 0.062\n11 25 0.068\n", -1);
  for (gsize i = 0; i <= count; i++) {
    const guint changes = i > 0 ? forms[i - 1] : 0;

    write_form ("keys", PARAMETERS, changes & KEYS);
    write_form ("DATA", GALAXIES, changes & TABLE);
    /* Without semicolons, its commas separate. */
    write_form ("RR", "22.625 0.5 1.25\n67.875 0.5 2.5\n",
        changes & TABLE &
            (changes & SEMICOLONS ? TABLE : ~(guint) DECIMAL_COMMAS));
    test_shell_well ("cute keys", "");

    g_autofree gchar *output = read_text ("OUT");
    if (expected == NULL)
      expected = g_strdup (output);
    fail_unless (
        g_str_equal (output, expected), "form %zu gives %s", i - 1, output);
  }
}
GST_END_TEST

#define NZ "randomcatalogsrc count=9 mask=mask nz=in"
#define DELAYS \
  "skysimsrc antennas=2 channels=1 samples=256 ! channelizer channels=8 " \
  "delays-ns=@in"
#define VIEWS \
  "templatesrc location=map.npy orientations=in pixel-angstrom=2 " \
  "map-pixel-angstrom=2"

static void
write_companions (void)
{
  test_write_file ("mask", MASK, -1);
  test_run_free (
      test_launch ("arraytestsrc shape=8x8x8 ! arraysink location=map.npy"));
}

static const struct {
  const gchar *line, *headed, *plain;
} headers[] = {
  { DELAYS, "ant delay\n0 1.5\n1 2.5\n", "1.5\n2.5\n" },
  { DELAYS, "# antenna delays\n0.5 1.5\n1 2.5\n", "0.5 1.5\n1 2.5\n" },
  { NZ, "n z\n0.4 0.1\n0.6 0.2\n0.7 0.3\n", "0.1 0.4\n0.2 0.6\n0.3 0.7\n" },
  { NZ, "# N(z) histogram\n0.1 4\n0.3 7\n", "0.1 4\n0.3 7\n" },
  { NZ, "# N z_lo z_hi\n4 0.1 0.2\n7 0.2 0.3\n", "0.1 0.2 4\n0.2 0.3 7\n" },
  { DELAYS, "# ant delay_ns\n0.0e+00 1.5\n1.0e+00 2.5\n", "1.5\n2.5\n" },
  { DELAYS, "# cable delays\n1.5\n2.5\n", "1.5\n2.5\n" },
  { DELAYS, "# in ns, measured in seconds\n1.5\n2.5\n", "1.5\n2.5\n" },
  { NZ, "\"z\" \"n\"\n\"1\" 0.1 4\n\"2\" 0.3 7\n", "0.1 4\n0.3 7\n" },
  { NZ, "     z    n\n0  0.1  0.4\n1  0.3  0.7\n", "0.1 0.4\n0.3 0.7\n" },
  { NZ, "0.1 0.25\n0.2 0.75\n0.3 1", "0.1 0.25\n0.2 0.75\n0.3 1\n" },
  { POINTS "! paircount bins=@in", "\"x\"\n\"1\" 2\n\"2\" 3\n\"3\" 4\n",
      "2\n3\n4\n" },
  { RR ("load-rr=in rr-unchecked=true"),
      "# r RR DD\n# 2 bins\n1.5 40 3\n3 100 4\n", "40\n100\n" },
  { RR ("load-rr=in rr-unchecked=true"), "# RR r\n40 1.5\n100 3\n",
      "40\n100\n" },
  { RR ("load-rr=in rr-unchecked=true"), "# RR counts\n1.5 40\n3 100\n",
      "40\n100\n" },
  { VIEWS, "# psi theta phi\n# deg deg deg\n\n10 20 30\n", "30 20 10\n" },
  { VIEWS, "psi theta phi\n10 20 30\n", "30 20 10\n" },
  { "randomcatalogsrc count=9 mask=in",
      "phi0 phi1 z0 z1 cth0 cth1\n0 1 0.1 0.4 0.5 0.75\n",
      "0.1 0.4 0.5 0.75 0 1\n" },
  { RR ("load-rr=in rr-unchecked=true"), "r RR xi\n1.5 40 0.5\n3 100 0.25\n",
      "40\n100\n" },
};

GST_START_TEST (a_list_is_read_as_its_header_says)
{
  write_companions ();
  test_write_file ("in", headers[__i__].plain, -1);

  g_autoptr (TestRun) run =
      test_launch ("%s ! fakesink name=out", headers[__i__].line);
  g_autofree gchar *expected = test_run_digest (run);
  test_write_file ("in", headers[__i__].headed, -1);

  g_autofree gchar *outcome = outcome_of (headers[__i__].line);
  fail_unless_equals_string (outcome, expected);
}
GST_END_TEST

#define SOURCE "SOURCE a 1.5 40\nFREQ 1e8 1 0 0 0\nENDSOURCE\n"

static const struct {
  const gchar *line, *text, *cause;
} doubts[] = {
  { SKY "sources=in", "SOURCE a 1,500 40\nFREQ 1e8 1 0 0 0\nENDSOURCE\n",
      "line 1: '1,500' is not a finite number (use one decimal mark" },
  { SKY "sources=in", "SOURCE;a;1,5;40\nFREQ;1.500;1;0;0;0\nENDSOURCE\n",
      "line 2: '1.500' is not a finite number (use one decimal mark" },
  { SKY "sources=in",
      "Title\nSORCE b 1 40\nFREQ 1e8 1 0 0 0\nENDSOURCE\n" SOURCE,
      "line 2: the line starts with 'SORCE'" },
  { SKY "sources=in", SOURCE "Title\n" SOURCE, "line 4: the line starts with" },
  { SKY "sources=in", "Title\na:\n- ra: 1\n  comp_type: point\n",
      "line 1: the file must be a map" },
  { POINTS "! paircount bins=@in", "0,5\n1,25\n2,5\n", "a decimal comma" },
  { RR ("load-rr=in rr-unchecked=true"), "40,25\n100,5\n", "a decimal comma" },
  { "skysimsrc antennas=2 ! channelizer delays-ns=@in", "0,5\n12,25\n",
      "a decimal comma" },
  { DELAYS, "0,1.5\n1,2.5\n", "column 1 of in counts the rows" },
  { DELAYS, "delay (us)\n1.5\n2.5\n",
      "headed us, but the rows must be delays in nanoseconds" },
  { DELAYS, "antenna_no delay\n1 -30\n0 5\n", "labels the rows" },
  { DELAYS, "# delay [s]\n# measured 2024\n1.5\n2.5\n", "headed s" },
  { DELAYS, "# delays in seconds\n1.5\n2.5\n", "says \"in seconds\"" },
  { DELAYS, "delay\ns\n1.5\n2.5\n", "says \"s\"" },
  { DELAYS, "# delay [usec]\n1.5\n2.5\n", "headed usec" },
  { DELAYS, "# delay_usec\n1.5\n2.5\n", "headed delay_usec" },
  { DELAYS, "# delay [\u03bcs]\n1.5\n2.5\n", "headed \u03bcs" },
  { DELAYS, "# unit = us\n1.5\n2.5\n", "says \"unit = us\"" },
  { DELAYS, "# delays, seconds\n1.5\n2.5\n", "says \"delays, seconds\"" },
  { DELAYS, "delay/us\n1.5\n2.5\n", "says \"delay/us\"" },
  { VIEWS, "# in radians\n# rot tilt psi\n1 2 3\n", "says \"radians\"" },
  { NZ, "0.1 10.000\n0.2 20.000\n0.3 3", "in may be cut off" },
  { RR ("load-rr=in rr-unchecked=true"),
      "# Corrfunc RR output\n1 2 40\n2 4 100\n",
      "may be a title, or name column 2" },
  { NZ, "0.1 0.2 0.3\n5 7 9\n", "a row of z above a row of N" },
  { NZ, "z n err\n0.1 0.15 1\n0.2 0.3 1\n", "column 2 of in is headed n" },
  { NZ, "n z\n-1 0.1\n2 0.2\n", "line 2: column 1 holds -1" },
  { VIEWS, "0,1,2\n10.5,20.5,30.5\n", "as a header from pandas does" },
  { VIEWS, "rot tilt psi (rad)\n1 2 3\n", "is headed rad" },
  { SKY "antenna-gains=in",
      "amp_x phase_x amp_y phase_y\n1 0 1 0\n1 0 1 0\n1 0 1 0\n",
      "real and imaginary parts" },
  { SKY "telescope=in", "altitude = 1.2D3\n", "line 1, column 15" },
  { "catalogsrc location=in", "1 2 3\n1,500 2 3\n4 5 6\n", "\"1,500\"" },
};

GST_START_TEST (an_ambiguous_form_is_refused_with_its_cause)
{
  write_companions ();
  test_write_file ("in", doubts[__i__].text, -1);
  test_launch_fails (doubts[__i__].cause, "%s ! fakesink", doubts[__i__].line);
}
GST_END_TEST

#ifdef __SANITIZE_ADDRESS__
#define IS_SANITIZED TRUE
#else
#define IS_SANITIZED FALSE
#endif

#define MIB ((gsize) 1 << 20)
#define ALIASES(name, of) name ": &" name " [" of of of of of of of of "]\n  "

/* The file is @start and then @count times @unit. */
static const struct {
  const gchar *line, *start, *unit;
  gsize count;
  gboolean is_packed;
  const gchar *cause;
} excesses[] = {
  { "catalogsrc location=in", "", "11111111", MIB, FALSE,
      "a line of more than 4 MiB" },
  { "catalogsrc location=in", "", "1 ", MIB, FALSE, "more than 20000 columns" },
  { "catalogsrc location=in", "", "#\n", MIB, FALSE,
      "within its first 100000 lines" },
  { "catalogsrc location=in", "", "0.5 0.5 0.5\n", MIB, TRUE,
      "unpacks to over 200 times" },
  { "randomcatalogsrc count=1 mask=in", "1 2 3 4 5 6\n", "\n", 3 * MIB, FALSE,
      "more than 16777216 numbers" },
  { SKY "sources=in", "{", "aaaaaaaa", 9 * MIB, FALSE,
      "a line of more than 64 MiB" },
  { SKY "sources=in", "a: ", "[", MIB, FALSE, "nested more than 32 deep" },
  { SKY "sources=in",
      "s:\n- " ALIASES ("a", "1,") ALIASES ("b", "*a,") ALIASES ("c", "*b,")
          ALIASES ("d", "*c,") ALIASES ("e", "*d,") "f: [",
      "*e,", 99, FALSE, "aliases make the file" },
  { SKY "sources=in", "SOURCE a 1 2\nFREQ 1e8 1 0 0 0\nSHAPELET2 0 1 1\n",
      "COEFF 0 0 1\n", 20001, FALSE, "at most 20000 coefficients" },
  { SKY "telescope=in", "", "a.", MIB, FALSE, "nested too deeply" },
  { SKY "telescope=in", "a = ", "[", MIB, FALSE, "nested" },
  { SKY "telescope=in", "", "# A long comment\n", MIB, FALSE, "over 16 MiB" },
};

/* Resets the peak of the process, if @resets, and returns it in KiB. */
static gint64
peak_memory (gboolean resets)
{
  if (resets) {
    FILE *control = fopen ("/proc/self/clear_refs", "we");

    /* Where this is not allowed, the peak is of all cases so far. */
    if (control != NULL) {
      fputs ("5", control);
      fclose (control);
    }
  }

  g_autofree gchar *status = read_text ("/proc/self/status");
  return g_ascii_strtoll (
      strstr (status, "VmHWM:") + strlen ("VmHWM:"), NULL, 10);
}

GST_START_TEST (a_file_past_a_limit_is_refused_in_little_memory)
{
  const gsize count = excesses[__i__].count, per_block = MIN (count, 4096);
  g_autoptr (GString) block = g_string_new (NULL);
  gzFile file = gzopen ("in", excesses[__i__].is_packed ? "wb" : "wbT");

  for (gsize i = 0; i < per_block; i++)
    g_string_append (block, excesses[__i__].unit);
  gzputs (file, excesses[__i__].start);
  for (gsize i = 0; i < count; i += per_block)
    gzputs (file, block->str);
  fail_unless_equals_int (gzclose (file), Z_OK);

  /* A GPU's driver takes its own memory once. */
  test_run_free (test_launch ("arraytestsrc shape=1 ! fakesink"));

  /* As in a new process. glibc raises this when a large block is freed, and the
   * peak would then depend on earlier cases and on which thread ran them. */
  mallopt (M_MMAP_THRESHOLD, 128 << 10);

  const gint64 before = peak_memory (TRUE);
  test_launch_fails (
      excesses[__i__].cause, "%s ! fakesink", excesses[__i__].line);

  const gint64 growth = peak_memory (FALSE) - before;
  /* A sanitizer keeps what is freed. Of 100 MB, the process itself takes 25. */
  fail_unless (IS_SANITIZED || growth < 75000,
      "the refusal took %" G_GINT64_FORMAT " KiB", growth);
}
GST_END_TEST

static void
add_cases (TCase *cases)
{
  TEST_ADD_FOR_EACH (
      cases, a_file_past_a_limit_is_refused_in_little_memory, excesses);
  TEST_ADD_FOR_EACH (cases, every_input_gives_the_same_in_every_form, inputs);
  TEST_ADD_FOR_EACH (cases, a_list_is_read_as_its_header_says, headers);
  tcase_add_test (cases, a_table_may_pass_through_a_spreadsheet);
  tcase_add_test (cases, the_files_of_cute_give_the_same_in_every_form);
  TEST_ADD_FOR_EACH (
      cases, an_ambiguous_form_is_refused_with_its_cause, doubts);
}

TEST_MAIN (add_cases)
