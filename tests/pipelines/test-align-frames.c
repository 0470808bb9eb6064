/* Movies of a scene of waves, which can be drawn at any fraction of a pixel. */
#include <complex.h>
#include <math.h>

#include "elements/formats/text/number-rows.h"
#include "tests/support/array-lines.h"
#include "tests/support/arrays.h"
#include "tests/support/shell.h"
#include "tests/support/suite.h"

#define N_WAVES 150

typedef struct {
  gint n_frames, rows, columns;
  gdouble drift; /* of the first frame from the last, in pixels */
} Movie;

/* Where the scene is in @frame: it settles, and it trembles. */
static gdouble
offset_of (const Movie *movie, gint frame, gint axis)
{
  const gdouble rest = 1 - frame / (movie->n_frames - 1.0);

  return movie->drift * rest * rest * (axis == 0 ? 1 : -0.6) +
      0.7 * sin (2.3 * frame + axis);
}

/* Returns: (transfer full): the frames, with a mean of 0 and a sigma of 1. */
static gdouble *
draw (const Movie *movie)
{
  const gint rows = movie->rows, columns = movie->columns;
  g_autoptr (GRand) random = g_rand_new_with_seed (rows);
  g_autofree double complex *along_x = g_new (double complex, columns);
  gdouble *frames = g_new0 (gdouble, movie->n_frames * rows * columns);

  for (guint wave = 0; wave < N_WAVES; wave++) {
    const gdouble fx =
        round (g_rand_double_range (random, -0.12, 0.12) * columns) / columns;
    const gdouble fy =
        round (g_rand_double_range (random, 0.01, 0.12) * rows) / rows;
    const gdouble phase = g_rand_double (random);

    for (gint x = 0; x < columns; x++)
      along_x[x] =
          sqrt (2.0 / N_WAVES) * cexp (2 * G_PI * I * (fx * x + phase));
    for (gint line = 0; line < movie->n_frames * rows; line++) {
      const double complex turn = cexp (2 * G_PI * I *
          (fy * (line % rows - offset_of (movie, line / rows, 1)) -
              fx * offset_of (movie, line / rows, 0)));

      for (gint x = 0; x < columns; x++)
        frames[line * columns + x] += creal (turn) * creal (along_x[x]) -
            cimag (turn) * cimag (along_x[x]);
    }
  }
  return frames;
}

static void
save (const gchar *name, const gdouble *values, const Movie *shape,
    const gchar *format)
{
  test_write_file ("values", values,
      (gssize) sizeof (gdouble) * shape->n_frames * shape->rows *
          shape->columns);
  test_run_free (
      test_launch ("arraysrc location=values format=f64 shape=%dx%dx%d "
                   "! arrayconvert format=%s ! arraysink location=%s",
          shape->n_frames, shape->rows, shape->columns, format, name));
}

/* The RMS distance, in pixels, of the table's shifts from the right ones. */
static gdouble
shift_error (const Movie *movie, const gchar *path)
{
  g_autoptr (XcorrNumberRows) table = xcorr_number_rows_read (path, "", NULL);
  gdouble squares = 0;

  fail_unless (table != NULL && table->n_columns == 4);
  fail_unless_equals_int (table->n_rows, movie->n_frames);
  for (gint frame = 0; frame < movie->n_frames; frame++)
    for (gint axis = 0; axis < 2; axis++)
      squares += pow (table->numbers[4 * frame + 1 + axis] +
              offset_of (movie, frame, axis) -
              offset_of (movie, movie->n_frames / 2, axis),
          2);
  return sqrt (squares / movie->n_frames);
}

static const Movie clean_movies[] = { { 2, 64, 80, 9 }, { 3, 61, 97, 14 },
  { 9, 75, 66, 24 } };

GST_START_TEST (without_noise_the_sum_is_the_middle_frame)
{
  const Movie *movie = &clean_movies[__i__];
  const gint n_pixels = movie->rows * movie->columns;
  g_autofree gdouble *frames = draw (movie);
  const gdouble *middle = frames + movie->n_frames / 2 * n_pixels;

  save ("movie.mrc", frames, movie, "f32");
  test_shell_well ("align-frames movie.mrc --b-factor 100 --read slab-axis=d$1 "
                   "--read slab-size=2",
      __i__ == 1 ? "2" : "0");
  fail_unless (shift_error (movie, "align-frames-shifts.txt") < 1e-3);

  g_autoptr (GBytes) bytes =
      test_output_of ("arraysrc location=align-frames.mrc");
  const gfloat *sum = g_bytes_get_data (bytes, NULL);
  fail_unless_equals_int (g_bytes_get_size (bytes), n_pixels * sizeof (gfloat));
  for (gint i = 0; i < n_pixels; i++)
    fail_unless (fabs (sum[i] / (gdouble) movie->n_frames - middle[i]) < 1e-3);
}
GST_END_TEST

static gdouble
count_electrons (GRand *random, gdouble mean)
{
  guint count = 0;

  for (gdouble time = -log (1 - g_rand_double (random)); time < mean; count++)
    time -= log (1 - g_rand_double (random));
  return count;
}

/* One electron a pixel, so the scene has 1% of the noise's variance. The
 * detector's stripes and the blotches of its gain are stronger than it. */
GST_START_TEST (shifts_are_found_under_shot_noise_and_a_fixed_pattern)
{
  const Movie movie = { 16, 240, 256, 12 };
  const gint n_pixels = movie.rows * movie.columns;
  const Movie blotches = { 2, movie.columns, movie.rows, 0 };
  g_autoptr (GRand) random = g_rand_new_with_seed (7);
  g_autofree gdouble *frames = draw (&movie);
  g_autofree gdouble *gain = draw (&blotches);

  for (gint i = 0; i < n_pixels; i++)
    gain[i] = exp (0.3 * gain[i]);
  for (gint i = 0; i < movie.n_frames * n_pixels; i++) {
    const gint x = i % movie.columns, y = i % n_pixels / movie.columns;
    const gdouble stripes = 0.3 * (x % 37 < 9) + 0.3 * (y % 29 < 9);

    frames[i] = count_electrons (
        random, (0.85 + 0.1 * frames[i] + stripes) / gain[i % n_pixels]);
  }
  save ("movie.tif", frames, &movie, "u8");
  save ("gain.mrc", gain, &(Movie){ 1, movie.rows, movie.columns, 0 }, "f32");

  test_shell_well (
      "set -- movie.tif --pixel-angstrom 3; "
      "align-frames $@ --gain gain.mrc -o good.mrc; "
      "align-frames $@ --gain gain.mrc --axis-mask 0 -o striped.mrc; "
      "align-frames $@ -o blotchy.mrc",
      "");
  fail_unless (shift_error (&movie, "good-shifts.txt") < 0.4);
  fail_unless (shift_error (&movie, "striped-shifts.txt") > 2);
  fail_unless (shift_error (&movie, "blotchy-shifts.txt") > 2);

  g_autoptr (TestRun) sum =
      test_launch ("arraysrc location=good.mrc ! fakesink name=out");
  g_autoptr (TestRun) picture = test_launch (
      "filesrc location=good.png ! pngdec ! videotoarray ! fakesink name=out");
  fail_unless (gst_xcorr_info_get_number (
                   &sum->stream->info, GST_XCORR_PIXEL_ANGSTROM, 0) == 3);
  test_assert_plane_is (picture, "u8 [d0=240][d1=256]");
}
GST_END_TEST

GST_START_TEST (the_printed_line_does_what_the_script_does)
{
  test_run_free (test_launch (
      "arraytestsrc format=u16 shape=3x40x50 ! arraysink location=a.mrc"));
  test_shell_well (
      "align-frames --help | grep -q -e --gain; cp a.mrc \"$2.mrc\"; "
      "align-frames a.mrc -o b.mrc; "
      "eval \"$(align-frames --print -o c.mrc -- \"$2.mrc\")\"; "
      "for end in .mrc .png -shifts.txt; do cmp b$end c$end; done",
      "");
}
GST_END_TEST

GST_START_TEST (a_failed_run_is_explained_and_leaves_old_outputs_whole)
{
  static const struct {
    const gchar *arguments;
    gint status;
    const gchar *cause;
  } cases[] = {
    { "missing.mrc", 1, "missing.mrc" },
    { "gain.mrc", 1, "the movie is f32 [d0=50][d1=40]" },
    { "a.mrc --gain gain.mrc", 1, "like a frame, 40x50" },
    { "a.mrc --b-factor 900000", 1, "lower the B-factor" },
    { "a.mrc --picture /dev/full", 1, "the run failed" },
    { "a.mrc --gain out.mrc", 2, "also an input" },
    { "a.mrc --rounds 0", 2, "--rounds is '0'" },
    { "a.mrc -o sum.png", 2, "--picture names the PNG" },
    { "a.mrc a.mrc", 2, "takes 1 movie" },
  };

  test_run_free (
      test_launch ("arraytestsrc shape=3x40x50 ! arraysink location=a.mrc "
                   "arraytestsrc shape=50x40 ! arraysink location=gain.mrc"));
  test_write_file ("out.mrc", "old", 3);
  for (guint i = 0; i < G_N_ELEMENTS (cases); i++) {
    g_autofree gchar *command =
        g_strconcat ("align-frames -o out.mrc ", cases[i].arguments, NULL);
    g_auto (TestOutcome) outcome = test_shell (command, "", cases[i].status);

    test_assert_mentions (outcome.errors, cases[i].cause);
    test_assert_holds (test_read_file ("out.mrc"), "old", 3);
    test_assert_files ("a.mrc gain.mrc out.mrc");
  }
}
GST_END_TEST

GST_START_TEST (the_last_value_of_a_property_replaces_the_others)
{
  test_run_free (
      test_launch ("arraytestsrc shape=3x40x50 ! arraysink location=a.mrc"));
  g_auto (TestOutcome) outcome = test_shell (
      "align-frames --print --rounds 2 --rounds 3 --pixel-angstrom 4 "
      "--read pixel-angstrom=5 a.mrc",
      "", 0);

  test_assert_mentions (outcome.output, " rounds=3 ");
  test_assert_mentions (outcome.output, " pixel-angstrom=5 ");
  fail_if (g_regex_match_simple ("rounds=2|angstrom=4", outcome.output, 0, 0));
}
GST_END_TEST

GST_START_TEST (a_nan_in_the_movie_is_an_error)
{
  test_write_file (
      "nan.bin", (gfloat[512]){ [300] = NAN }, 512 * sizeof (gfloat));
  test_launch_fails ("holds a NaN",
      "arraysrc location=nan.bin format=f32 shape=2x16x16 ! framealign ! "
      "fakesink");
}
GST_END_TEST

static void
add_cases (TCase *cases)
{
  tcase_add_test (cases, the_last_value_of_a_property_replaces_the_others);
  TEST_ADD_FOR_EACH (
      cases, without_noise_the_sum_is_the_middle_frame, clean_movies);
  tcase_add_test (cases, shifts_are_found_under_shot_noise_and_a_fixed_pattern);
  tcase_add_test (cases, the_printed_line_does_what_the_script_does);
  tcase_add_test (
      cases, a_failed_run_is_explained_and_leaves_old_outputs_whole);
  tcase_add_test (cases, a_nan_in_the_movie_is_an_error);
}

TEST_MAIN (add_cases)
