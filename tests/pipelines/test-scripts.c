/* Runs the image scripts as a user would, on input with a known answer. */
#include <glib/gstdio.h>
#include <math.h>

#include "tests/support/array-lines.h"
#include "tests/support/arrays.h"
#include "tests/support/shell.h"
#include "tests/support/suite.h"

#define ROWS 24
#define COLUMNS 60
#define SHAPE "24x60"
#define DISPARITY 5

/* Fails unless the file's numbers, as f32, are near @expected from @margin on.
 */
static void
assert_values (const gchar *reader, guint rows, guint columns, guint margin,
    gdouble expected, gdouble tolerance)
{
  g_autoptr (TestRun) run =
      test_launch ("%s ! arrayconvert format=f32 ! fakesink name=out", reader);
  g_autoptr (GBytes) bytes = test_run_plane (run, "data");
  g_autofree gchar *shape =
      g_strdup_printf ("f32 [d0=%u][d1=%u]", rows, columns);
  const gfloat *values = g_bytes_get_data (bytes, NULL);

  test_assert_plane_is (run, shape);
  for (guint i = 0; i < rows * columns; i++)
    if (i % columns >= margin && !(fabs (values[i] - expected) <= tolerance))
      fail ("%s has %g at %u, not %g", reader, values[i], i, expected);
}

#define PNG(name) "filesrc location=" name " ! pngdec ! videotoarray"

static void
check_coherence (void)
{
  g_autoptr (GRand) random = g_rand_new_with_seed (1);
  gint16 a[ROWS * COLUMNS][2];
  gint16 b[ROWS * COLUMNS][2];

  /* b is -2i a, so the coherence is i. Where a has no data, b must not count.
   */
  for (guint i = 0; i < ROWS * COLUMNS; i++) {
    const gboolean is_missing = i % 7 == 0;

    a[i][0] = (gint16) (is_missing ? 0 : g_rand_int_range (random, 1, 999));
    a[i][1] = (gint16) (is_missing ? 0 : g_rand_int_range (random, -999, 999));
    b[i][0] = (gint16) (is_missing ? 9999 : 2 * a[i][1]);
    b[i][1] = (gint16) (-2 * a[i][0]);
  }
  test_write_file ("a.slc", a, sizeof a);
  test_write_file ("b.slc", b, sizeof b);

  test_shell_well ("coherence --format ci16 --shape " SHAPE
                   " --no-data 0 --window 4x6 --stride=4x6 a.slc b.slc",
      "");
  assert_values (
      "arraysrc location=coherence.npy", ROWS / 4, COLUMNS / 6, 0, 1, 1e-5);
  assert_values (PNG ("coherence.png"), ROWS / 4, COLUMNS / 6, 0, 255, 0);

  test_shell_well (
      "coherence --format ci16 --shape " SHAPE
      " --no-data 0 --window 4x6 --stride 4x6 a.slc b.slc "
      "--values complex -o c.npy --phase-picture phase.png --picture-size 5",
      "");
  assert_values ("arraysrc location=c.npy ! arrayconvert part=imag", ROWS / 4,
      COLUMNS / 6, 0, 1, 1e-5);

  g_autoptr (GBytes) shade =
      test_output_of ("arraytestsrc pattern=constant value=1.5708 shape=1x1 ! "
                      "arraytovideo colormap=cyclic ! videotoarray");
  assert_values (PNG ("phase.png"), 3, 5, 0,
      *(const guint8 *) g_bytes_get_data (shade, NULL), 3);
}

static void
write_picture (const gchar *name, const guint8 *scene, guint first_column,
    const gchar *encoder)
{
  guint8 image[ROWS][COLUMNS];

  for (guint row = 0; row < ROWS; row++)
    memcpy (image[row], scene + row * (COLUMNS + DISPARITY) + first_column,
        COLUMNS);
  test_write_file ("image", image, sizeof image);
  test_run_free (test_launch ("arraysrc location=image format=u8 shape=" SHAPE
                              " ! arraytovideo colormap=gray color-range=0:256 "
                              "! %s ! filesink location=%s",
      encoder, name));
}

static void
check_stereo (void)
{
  g_autoptr (GRand) random = g_rand_new_with_seed (2);
  g_autoptr (GBytes) scene =
      test_random_bytes (random, ROWS * (COLUMNS + DISPARITY));
  const guint margin = DISPARITY + 4;

  write_picture ("left.png", g_bytes_get_data (scene, NULL), 0, "pngenc");
  g_autoptr (GstElementFactory) jpeg = gst_element_factory_find ("jpegenc");
  const gchar *right = jpeg != NULL ? "right.JPG" : "right.PNG";
  if (jpeg == NULL)
    g_print ("GStreamer's JPEG plugin is missing, so only PNG is tried\n");
  write_picture (right, g_bytes_get_data (scene, NULL), DISPARITY,
      jpeg != NULL ? "jpegenc quality=100 idct-method=islow" : "pngenc");
  test_shell_well (
      "stereo --max-disparity 16 --score score.npy left.png $1", right);
  assert_values (
      "arraysrc location=stereo.npy", ROWS, COLUMNS, margin, DISPARITY, 0.4);
  assert_values ("arraysrc location=score.npy", ROWS, COLUMNS, margin, 1, 0.02);

  g_autoptr (GBytes) actual = test_output_of (PNG ("stereo.png"));
  g_autoptr (GBytes) expected =
      test_output_of ("arraysrc location=stereo.npy ! arraytovideo "
                      "color-range=0:16 ! videotoarray");
  test_assert_same_bytes (actual, expected);
}

static const struct {
  const gchar *name;
  void (*check) (void);
} scripts[] = {
  { "coherence", check_coherence },
  { "stereo", check_stereo },
};

static void
write_noise (const gchar *name, const gchar *shape)
{
  test_run_free (
      test_launch ("arraytestsrc shape=%s seed=%d ! arraysink location=%s",
          shape, name[0], name));
}

static const gchar *
prepare (gint index)
{
  write_noise ("a.npy", SHAPE);
  write_noise ("b.npy", SHAPE);
  return scripts[index].name;
}

static void
write_old_outputs (void)
{
  test_write_file ("out.npy", "old", 3);
  test_write_file ("out.png", "old", 3);
}

static void
assert_old_outputs (void)
{
  test_assert_holds (test_read_file ("out.npy"), "old", 3);
  test_assert_holds (test_read_file ("out.png"), "old", 3);
  test_assert_files ("a.npy b.npy out.npy out.png");
}

GST_START_TEST (every_script_has_a_check)
{
  g_autofree gchar *path = test_source_path ("pipelines");
  g_autoptr (GDir) folder = g_dir_open (path, 0, NULL);

  for (const gchar *name; (name = g_dir_read_name (folder)) != NULL;) {
    /* These have test programs of their own. */
    gboolean is_known = g_str_equal (name, "twopoint") ||
        g_str_equal (name, "align-frames") || g_str_equal (name, "cute") ||
        g_str_equal (name, "template-match") || g_str_equal (name, "image") ||
        g_str_equal (name, "plot-solutions") ||
        g_str_equal (name, "realtime") || g_str_has_prefix (name, "library");

    for (guint i = 0; i < G_N_ELEMENTS (scripts); i++)
      is_known = is_known || g_str_equal (name, scripts[i].name);
    fail_unless (is_known, "pipelines/%s needs a row in " __FILE__, name);
  }
}
GST_END_TEST

GST_START_TEST (the_script_finds_the_known_answer)
{
  scripts[__i__].check ();
}
GST_END_TEST

GST_START_TEST (help_lists_the_options)
{
  g_auto (TestOutcome) outcome =
      test_shell ("$1 --help", scripts[__i__].name, 0);

  test_assert_mentions (outcome.output, "--window");
  test_assert_mentions (outcome.output, "--print");
  test_assert_files ("");
}
GST_END_TEST

GST_START_TEST (awkward_paths_work_in_a_run_and_in_the_printed_line)
{
  test_shell_well (
      "export LC_ALL=C; $1 a.npy b.npy -o plain.npy; mkdir \"$2\"; cd \"$2\"; "
      "cp ../a.npy \"./-$2.npy\"; cp ../b.npy 'b ! b.npy'; "
      "check() { for e in npy png; do cmp ../plain.$e \"$2.$e\"; rm \"$2.$e\"; "
      "done; }; "
      "$1 -o \"$2.npy\" -- \"-$2.npy\" 'b ! b.npy'; check \"$@\"; "
      "line=$($1 --print -o \"$2.npy\" -- \"-$2.npy\" 'b ! b.npy'); "
      "test ! -e \"$2.npy\"; eval \"$line\"; check \"$@\"",
      prepare (__i__));
}
GST_END_TEST

GST_START_TEST (a_good_run_replaces_old_outputs_through_links)
{
  const gchar *name = prepare (__i__);

  write_old_outputs ();
  test_shell_well (
      "chmod 600 out.png; ln -s out.npy link.npy; $1 a.npy b.npy -o "
      "link.npy --picture out.png; "
      "test -L link.npy; test $(stat -c %a out.png) = 600",
      name);
  test_assert_files ("a.npy b.npy link.npy out.npy out.png");
  test_shell_well (
      "$1 a.npy b.npy; cmp $1.npy out.npy; cmp $1.png out.png", name);
}
GST_END_TEST

GST_START_TEST (a_failed_run_leaves_old_outputs_whole)
{
  static const struct {
    const gchar *arguments;
    gint status;
    const gchar *cause;
  } cases[] = {
    { "a.npy missing.npy", 1, "missing.npy" },
    { "a.npy b.npy --picture /dev/full", 1, "the run failed" },
    { "a.npy b.npy --picture no/out.png", 1, "cannot write no/out.png" },
    { "a.npy b.npy --picture b.npy", 2, "also an input" },
    { "a.npy b.npy --window 5", 2, "--window is '5'" },
    { "a.npy b.npy --format u8", 2, "both --format and --shape" },
    { "a.npy b.npy --colour red", 2, "--colour is not an option" },
    { "a.npy b.npy -o map.png", 2, "--picture names the PNG" },
    { "a.npy b.npy --read-second region=0:3", 1, "the pad 'reference' has" },
    { "a.npy b.npy --min-valid 9999", 1, "min-valid is 9999" },
    { "a.npy", 2, "takes 2 files" },
  };
  const gchar *name = prepare (__i__);

  write_old_outputs ();
  for (guint i = 0; i < G_N_ELEMENTS (cases); i++) {
    g_autofree gchar *command =
        g_strconcat ("$1 -o out.npy ", cases[i].arguments, NULL);
    g_auto (TestOutcome) outcome = test_shell (command, name, cases[i].status);

    test_assert_mentions (outcome.errors, cases[i].cause);
    assert_old_outputs ();
  }
}
GST_END_TEST

GST_START_TEST (a_full_disk_is_told_of_by_the_name_of_the_output)
{
  const gchar *name = prepare (__i__);

  write_old_outputs ();
  g_auto (TestOutcome) outcome =
      test_shell ("trap '' XFSZ; ulimit -f 1; $1 a.npy b.npy -o out.npy "
                  "--picture /dev/null",
          name, 1);
  test_assert_mentions (outcome.errors, "cannot write out.npy: ");
  fail_if (strstr (outcome.errors, ".partial") != NULL, "%s", outcome.errors);
  assert_old_outputs ();
}
GST_END_TEST

GST_START_TEST (gdal_takes_the_rasters_where_it_is_built)
{
  g_autoptr (GstElementFactory) gdal = gst_element_factory_find ("gdalsink");
  const gchar *name = prepare (__i__);
  g_auto (TestOutcome) tiff = test_shell (
      "$1 --print a.tif b.tif -o out.tif; $1 --print c.tif d.tif", name, 0);
  g_auto (TestOutcome) envi =
      test_shell ("$1 a.npy b.npy -o out.img", name, gdal != NULL ? 0 : 1);

  if (gdal == NULL) {
    test_assert_mentions (tiff.output, "arraysrc location=b.tif");
    test_assert_mentions (envi.errors, "the GDAL plugin is not built");
    return;
  }
  test_assert_mentions (tiff.output, "gdalsrc location=b.tif");
  test_assert_mentions (tiff.output, "gdalsrc location=d.tif");
  test_assert_mentions (tiff.output, "gdalsink location=out.tif");
  test_shell_well ("$1 out.img out.img", name);
}
GST_END_TEST

GST_START_TEST (long_work_shows_progress_until_ctrl_c_ends_it_with_130)
{
  /* A sparse file of zeros, a row at a time, is hours of work. */
  const gchar *name = prepare (__i__);

  write_old_outputs ();
  test_interrupt_shell (
      "truncate -s 64G a.npy; exec $1 a.npy a.npy -o out.npy --format u8 "
      "--shape 4294967296x16 --read slab-size=1",
      name, "% of the input read");
  assert_old_outputs ();
}
GST_END_TEST

static void
add_cases (TCase *cases)
{
  tcase_add_test (cases, every_script_has_a_check);
  TEST_ADD_FOR_EACH (cases, the_script_finds_the_known_answer, scripts);
  TEST_ADD_FOR_EACH (cases, gdal_takes_the_rasters_where_it_is_built, scripts);
  TEST_ADD_FOR_EACH (cases, help_lists_the_options, scripts);
  TEST_ADD_FOR_EACH (
      cases, awkward_paths_work_in_a_run_and_in_the_printed_line, scripts);
  TEST_ADD_FOR_EACH (
      cases, a_good_run_replaces_old_outputs_through_links, scripts);
  TEST_ADD_FOR_EACH (cases, a_failed_run_leaves_old_outputs_whole, scripts);
  TEST_ADD_FOR_EACH (
      cases, a_full_disk_is_told_of_by_the_name_of_the_output, scripts);
  TEST_ADD_FOR_EACH (
      cases, long_work_shows_progress_until_ctrl_c_ends_it_with_130, scripts);
}

TEST_MAIN (add_cases)
