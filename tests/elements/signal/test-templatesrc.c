/* Maps are sums of Gaussian blobs, whose projections and spectra are known. */
#include <complex.h>
#include <math.h>

#include "elements/formats/array/mrc-header.h"
#include "plugin/content/notes.h"
#include "plugin/content/table.h"
#include "tests/support/array-lines.h"
#include "tests/support/naive-sky.h"
#include "tests/support/suite.h"

#define N_BLOBS 4
#define SIGMA 3.0

typedef struct {
  gdouble at[3][3];
} Matrix;

typedef struct {
  gint32 sizes[3]; /* x, y and z, as the others */
  gint32 axes[3];
  gfloat sides[3];
  gfloat beta;
} Cell;

static const Cell cube = { { 24, 24, 24 }, { 1, 2, 3 }, { 2, 2, 2 }, 90 };
static const gdouble blobs[N_BLOBS][4] = { { 6, 1, -2, 1 }, { -3, 7, 1, 0.7 },
  { 0, -4, 6, 1.3 }, { -5, -2, -5, 0.5 } };

static void
write_map (const Cell *cell)
{
  XcorrMrcHeader header = { .mode = 2, .cell_angles = { 90, cell->beta, 90 } };
  const gdouble beta = MAX (cell->beta, 90) * TEST_DEGREE;
  g_autoptr (GByteArray) file = g_byte_array_new ();

  for (guint i = 0; i < 3; i++) {
    header.axes[i] = cell->axes[i];
    header.sizes[i] = cell->sizes[cell->axes[i] - 1];
    header.grid[i] = 10;
    header.cell_lengths[i] = 10 * cell->sides[i];
  }
  g_byte_array_append (file, (guint8 *) &header, sizeof header);
  for (gint n = 0; n < cell->sizes[0] * cell->sizes[1] * cell->sizes[2]; n++) {
    gdouble r[3] = { 0 };
    gfloat value = 0;

    for (gint i = 0, rest = n; i < 3; rest /= header.sizes[i++]) {
      const gint steps = rest % header.sizes[i] - header.sizes[i] / 2;

      r[cell->axes[i] - 1] = (gdouble) steps * cell->sides[cell->axes[i] - 1];
    }
    r[0] += r[2] * cos (beta);
    r[2] *= sin (beta);
    for (guint i = 0; i < N_BLOBS; i++)
      value += (gfloat) (blobs[i][3] *
          exp (-(pow (r[0] - blobs[i][0], 2) + pow (r[1] - blobs[i][1], 2) +
                   pow (r[2] - blobs[i][2], 2)) /
              (2 * SIGMA * SIGMA)));
    g_byte_array_append (file, (guint8 *) &value, sizeof value);
  }
  test_write_file ("map.mrc", file->data, file->len);
}

static Matrix
product (Matrix a, Matrix b)
{
  Matrix c = { 0 };

  for (guint i = 0; i < 27; i++)
    c.at[i / 9][i / 3 % 3] += a.at[i / 9][i % 3] * b.at[i % 3][i / 3 % 3];
  return c;
}

/* Turns the axes, as RELION does, so that a point r is seen at A r. */
static Matrix
euler (gdouble rot, gdouble tilt, gdouble psi)
{
  const gdouble a = rot * TEST_DEGREE, b = tilt * TEST_DEGREE,
                c = psi * TEST_DEGREE;

  return product (
      (Matrix){ { { cos (c), sin (c) }, { -sin (c), cos (c) }, { 0, 0, 1 } } },
      product ((Matrix){ { { cos (b), 0, -sin (b) }, { 0, 1 },
                   { sin (b), 0, cos (b) } } },
          (Matrix){
              { { cos (a), sin (a) }, { -sin (a), cos (a) }, { 0, 0, 1 } } }));
}

typedef struct {
  gsize count;
  gint size;
  gdouble pixel;
  gfloat *images, *rot, *tilt, *psi, *defocus;
} Templates;

static void
clear_templates (Templates *set)
{
  g_free (set->images);
  g_free (set->rot);
  g_free (set->tilt);
  g_free (set->psi);
  g_free (set->defocus);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (Templates, clear_templates)

static gfloat *
take_plane (const TestRun *run, const gchar *name)
{
  gsize size;

  return g_bytes_unref_to_data (test_run_plane (run, name), &size);
}

static Templates
make_templates (const gchar *settings)
{
  g_autoptr (TestRun) run = test_launch (
      "templatesrc location=map.mrc %s ! fakesink name=out", settings);
  const GstXcorrInfo *info = &run->stream->info;

  return (Templates){ info->axes[0].size, (gint) info->axes[1].size,
    gst_xcorr_info_get_number (info, GST_XCORR_PIXEL_ANGSTROM, 0),
    take_plane (run, "data"), take_plane (run, "rot"), take_plane (run, "tilt"),
    take_plane (run, "psi"), take_plane (run, "defocus") };
}

static Matrix
view_of (const Templates *set, gsize index)
{
  return euler (set->rot[index], set->tilt[index], set->psi[index]);
}

/* The integral of the density along the beam. */
static gdouble
project (const Matrix *view, gdouble x, gdouble y)
{
  gdouble sum = 0;

  for (guint i = 0; i < N_BLOBS; i++) {
    gdouble offset[2] = { x, y };

    for (guint j = 0; j < 6; j++)
      offset[j / 3] -= view->at[j / 3][j % 3] * blobs[i][j % 3];
    sum +=
        blobs[i][3] * exp (-pow (hypot (offset[0], offset[1]) / SIGMA, 2) / 2);
  }
  return sum * SIGMA * sqrt (2 * G_PI);
}

static const struct {
  Cell cell;
  const gchar *settings;
  gint size;
  gdouble pixel, tolerance;
} geometries[] = {
  { { { 24, 24, 24 }, { 1, 2, 3 }, { 2, 2, 2 }, 90 }, "", 24, 2, 0.03 },
  { { { 24, 24, 24 }, { 1, 2, 3 }, { 2, 2, 2 }, 0 }, "padding=5", 24, 2,
      0.005 },
  { { { 23, 31, 26 }, { 3, 1, 2 }, { 2, 2, 2 }, 90 }, "", 31, 2, 0.03 },
  { { { 25, 22, 23 }, { 2, 1, 3 }, { 2, 2, 2 }, 90 }, "pixel-angstrom=1.3", 39,
      1.3, 0.03 },
  { { { 41, 40, 42 }, { 1, 2, 3 }, { 1, 1, 1 }, 90 },
      "pixel-angstrom=2 size=37", 37, 2, 0.03 },
  { { { 24, 24, 24 }, { 1, 2, 3 }, { 2, 2, 2 }, 90 }, "size=9", 9, 2, 0.03 },
  { { { 30, 24, 27 }, { 3, 2, 1 }, { 1.5F, 2, 1.75F }, 105 }, "", 32, 1.5,
      0.03 },
};

GST_START_TEST (templates_are_the_projections_that_their_angles_name)
{
  const Cell *cell = &geometries[__i__].cell;
  const gdouble voxel = cbrt (sin (MAX (cell->beta, 90) * TEST_DEGREE) *
      cell->sides[0] * cell->sides[1] * cell->sides[2]);
  g_autofree gchar *settings = g_strconcat (
      "step-deg=65 psi-step-deg=130 ", geometries[__i__].settings, NULL);

  write_map (cell);
  g_auto (Templates) set = make_templates (settings);
  const gint size = set.size, centre = size / 2;
  g_autofree gdouble *expected = g_new0 (gdouble, size * size);
  fail_unless_equals_int (size, geometries[__i__].size);
  fail_unless (set.pixel == geometries[__i__].pixel && set.count > 30);

  gdouble scale = 0;
  for (gsize t = 0; t < set.count; t++) {
    const Matrix view = view_of (&set, t);
    gdouble edge = 0, error = 0, power = 0, overlap = 0;

    for (gint i = 0; i < size * size; i++) {
      const gint x = i % size, y = i / size;

      expected[i] =
          project (&view, (x - centre) * set.pixel, (y - centre) * set.pixel) /
          voxel;
      if (x % (size - 1) == 0 || y % (size - 1) == 0)
        edge += expected[i] / (4 * size - 4);
    }
    for (gint i = 0; i < size * size; i++) {
      error += pow (set.images[t * size * size + i] - (expected[i] - edge), 2);
      power += pow (expected[i], 2);
      overlap += (set.images[t * size * size + i] + edge) * expected[i];
    }
    scale += overlap / power / (gdouble) set.count;
    fail_unless (sqrt (error / power) < geometries[__i__].tolerance,
        "template %zu is off by %g", t, sqrt (error / power));
  }
  /* Without the gridding correction this is 2% low. */
  fail_unless (fabs (scale - 1) < 0.005, "the scale is %g", scale);
}
GST_END_TEST

static double complex
coefficient (const Templates *set, gsize index, gint kx, gint ky)
{
  const gfloat *image = set->images + index * set->size * set->size;
  double complex sum = 0;

  for (gint y = 0; y < set->size; y++)
    for (gint x = 0; x < set->size; x++)
      sum += *image++ * cexp (-2 * G_PI * I * (kx * x + ky * y) / set->size);
  return sum;
}

#define ONE_VIEW "rot-deg=20 tilt-deg=50 psi-deg=-70 "

/* Fails unless template @index is the plain one with this @gain at each
 * frequency but 0, which the mean of the edges changes. */
static void
assert_filtered (const Templates *set, gsize index,
    gdouble (*gain) (gdouble fx, gdouble fy, gdouble defocus),
    gdouble tolerance)
{
  g_auto (Templates) plain = make_templates (ONE_VIEW);
  const gdouble width = set->size * set->pixel;

  for (gint kx = 0; kx < 8; kx++)
    for (gint ky = kx == 0 ? 1 : -7; ky < 8; ky++) {
      const double complex before = coefficient (&plain, 0, kx, ky);
      const gdouble expected =
          gain (kx / width, ky / width, set->defocus[index]);

      fail_unless (cabs (coefficient (set, index, kx, ky) - expected * before) <
              tolerance * cabs (before) + 1e-4,
          "the gain at %d, %d is %g, not %g", kx, ky,
          creal (coefficient (set, index, kx, ky) / before), expected);
    }
}

/* As Rohou and Grigorieff write it, for the settings of the case below. */
static gdouble
ctf (gdouble fx, gdouble fy, gdouble defocus)
{
  const gdouble wavelength = 0.0250793, cs = 2e8, w = 0.1;
  const gdouble ff = fx * fx + fy * fy;
  const gdouble along =
      fx * cos (35 * TEST_DEGREE) + fy * sin (35 * TEST_DEGREE);
  const gdouble focus =
      (defocus + 400) * along * along + (defocus - 400) * (ff - along * along);
  const gdouble chi =
      G_PI * wavelength * (focus - wavelength * wavelength * ff * ff * cs / 2) +
      25 * TEST_DEGREE;

  return -(sqrt (1 - w * w) * sin (chi) + w * cos (chi)) * exp (-60 * ff / 4);
}

GST_START_TEST (the_ctf_is_that_of_the_microscope)
{
  write_map (&cube);
  g_auto (Templates) set = make_templates (
      ONE_VIEW "defocus-angstrom=6000:9500:1500 voltage-kv=200 cs-mm=20 "
               "amplitude-contrast=0.1 astigmatism-angstrom=800 "
               "astigmatism-angle-deg=35 "
               "phase-shift-deg=25 b-factor=60");

  fail_unless_equals_int (set.count, 3);
  for (guint i = 0; i < 3; i++) {
    fail_unless (set.defocus[i] == 6000 + 1500.0 * i && set.psi[i] == -70);
    assert_filtered (&set, i, ctf, 5e-4);
  }
}
GST_END_TEST

static gdouble
dark_and_coarse (gdouble fx, gdouble fy, gdouble defocus)
{
  return hypot (fx, fy) < 1 / 11.0 ? -1 : 0;
}

GST_START_TEST (contrast_and_resolution_are_obeyed)
{
  write_map (&cube);
  g_auto (Templates) set =
      make_templates (ONE_VIEW "contrast=dark resolution-angstrom=11");

  assert_filtered (&set, 0, dark_and_coarse, 1e-5);
}
GST_END_TEST

#define IMAGE_ROWS 128
#define IMAGE_COLUMNS 160

/* The micrograph is a Gaussian of 1.2 pixels, and so is its spectrum. */
static gdouble
whitening (gdouble fx, gdouble fy, gdouble defocus)
{
  return exp (2 * pow (G_PI * 1.2 * 2 * hypot (fx, fy), 2)) /
      (2 * G_PI * 1.2 * 1.2);
}

GST_START_TEST (a_micrograph_gives_its_whitening_filter)
{
  static gfloat image[IMAGE_ROWS][IMAGE_COLUMNS];

  for (gint y = 0; y < IMAGE_ROWS; y++)
    for (gint x = 0; x < IMAGE_COLUMNS; x++)
      image[y][x] = (gfloat) (sqrt (IMAGE_ROWS * IMAGE_COLUMNS) *
          exp (-pow (hypot (x - 50, y - 40) / 1.2, 2) / 2));
  test_write_file ("image", image, sizeof image);
  test_run_free (test_launch ("arraysrc location=image format=f32 shape=%dx%d "
                              "pixel-angstrom=2 ! arraysink location=image.mrc",
      IMAGE_ROWS, IMAGE_COLUMNS));
  write_map (&cube);

  g_auto (Templates) set = make_templates (ONE_VIEW "micrograph=image.mrc");
  assert_filtered (&set, 0, whitening, 0.03);
  g_auto (Templates) finer =
      make_templates (ONE_VIEW "micrograph=image.mrc map-pixel-angstrom=3");
  fail_unless (finer.pixel == 2 && finer.size == 36);
}
GST_END_TEST

GST_START_TEST (orientations_come_from_a_file)
{
  write_map (&cube);
  test_write_file ("views.txt", "# rot tilt psi\n1 2 3\n20 50 -70\n", -1);
  g_auto (Templates) set = make_templates ("orientations=views.txt");
  g_auto (Templates) one = make_templates (ONE_VIEW);

  fail_unless (
      set.count == 2 && set.rot[0] == 1 && set.tilt[0] == 2 && set.psi[0] == 3);
  for (gint i = 0; i < 24 * 24; i++)
    fail_unless (set.images[24 * 24 + i] == one.images[i]);
}
GST_END_TEST

/* Each has the axis z of @order, and another at a rot and a tilt. */
static const struct {
  const gchar *name;
  guint n_members, order, other_order;
  gdouble rot, tilt;
} groups[] = { { "C1", 1, 1, 1, 0, 0 }, { "c5", 5, 5, 1, 0, 0 },
  { "D3", 6, 3, 2, 0, 90 }, { "D2", 4, 2, 2, 30, 90 },
  { "T", 12, 3, 2, 90, 54.73561 }, { "O", 24, 4, 3, 45, 54.73561 },
  { "I", 60, 2, 5, 0, 31.717474 }, { "I1", 60, 2, 5, 90, 31.717474 } };

static gdouble
angle_between (const Matrix *a, const Matrix *b)
{
  gdouble trace = 0;

  for (guint i = 0; i < 9; i++)
    trace += a->at[i / 3][i % 3] * b->at[i / 3][i % 3];
  return acos (CLAMP ((trace - 1) / 2, -1, 1)) / TEST_DEGREE;
}

static void
list_members (guint group, Matrix members[60])
{
  const gdouble rot = groups[group].rot, tilt = groups[group].tilt;
  const Matrix turns[] = { euler (360.0 / groups[group].order, 0, 0),
    product (euler (0, -tilt, -rot),
        euler (rot, tilt, 360.0 / groups[group].other_order)) };
  guint count = 1;

  members[0] = euler (0, 0, 0);
  for (guint i = 0; i < 2 * count; i++) {
    const Matrix next = product (members[i / 2], turns[i % 2]);
    guint known = 0;

    while (known < count && angle_between (&next, &members[known]) > 1)
      known++;
    fail_unless (known < 60);
    if (known == count)
      members[count++] = next;
  }
  fail_unless_equals_int (count, groups[group].n_members);
}

GST_START_TEST (the_grid_covers_every_orientation_and_little_more)
{
  const guint n_members = groups[__i__].n_members;
  const gdouble step = n_members > 6 ? 6 : 15;
  g_autoptr (GRand) random = g_rand_new_with_seed (__i__);
  g_autofree gchar *settings = g_strdup_printf (
      "pixel-angstrom=24 symmetry=%s step-deg=%g psi-step-deg=%g",
      groups[__i__].name, step, step);
  Matrix members[60];

  write_map (&cube);
  list_members (__i__, members);
  g_auto (Templates) set = make_templates (settings);
  g_autofree Matrix *views = g_new (Matrix, set.count);
  for (gsize i = 0; i < set.count; i++)
    views[i] = view_of (&set, i);
  fail_unless (set.count <
      1.6 * 8 * G_PI * G_PI / pow (step * TEST_DEGREE, 3) / n_members);

  for (guint trial = 0; trial < 100; trial++) {
    const gdouble rot = g_rand_double_range (random, 0, 360);
    const gdouble tilt =
        acos (g_rand_double_range (random, -1, 1)) / TEST_DEGREE;
    const Matrix wanted =
        euler (rot, tilt, g_rand_double_range (random, 0, 360));
    gboolean is_near = FALSE;

    for (guint m = 0; m < n_members && !is_near; m++) {
      const Matrix same = product (wanted, members[m]);

      /* Half the diagonal of a cube of steps is 0.87 of one. */
      for (gsize i = 0; i < set.count && !is_near; i++)
        is_near = angle_between (&same, &views[i]) < 0.95 * step;
    }
    fail_unless (is_near, "nothing is near %g, %g", rot, tilt);
  }
}
GST_END_TEST

GST_START_TEST (ranges_include_their_ends)
{
  write_map (&cube);
  g_auto (Templates) set = make_templates (
      "rot-deg=-10:10 tilt-deg=80:90 psi-deg=0:25 step-deg=10 psi-step-deg=15");

  fail_unless_equals_int (set.count, 2 * 3 * 3);
  for (gint i = 0; i < 18; i++) {
    const gint ring = i / 9, view = i / 3 % 3;

    fail_unless (set.tilt[i] == 80 + 10.0 * ring &&
        set.rot[i] == -10 + 10.0 * view && set.psi[i] == 12.5 * (i % 3));
  }
}
GST_END_TEST

GST_START_TEST (bad_settings_and_files_are_explained)
{
  static const gchar *const cases[][2] = {
    { "symmetry=D0", "symmetry=D0, but" },
    { "symmetry=O tilt-deg=120", "leave none" },
    { "tilt-deg=0:200", "from 0 to 180" },
    { "rot-deg=20:10", "rot-deg=20:10, but" },
    { "psi-deg=0:10:2", "one angle or LOW:HIGH" },
    { "defocus-angstrom=1:2", "LOW:HIGH:STEP" },
    { "defocus-angstrom=1:2:0", "LOW:HIGH:STEP" },
    { "voltage-kv=200", "voltage-kv has no effect without a CTF" },
    { "orientations=two.txt", "has 2 columns" },
    { "orientations=two.txt symmetry=C2", "symmetry has no effect" },
    { "size=1", "at least 2" },
    { "pixel-angstrom=0.001", "check both pixel sizes" },
    { "micrograph=map.mrc", "holds f32 24x24x24, but needs real numbers on 2" },
    { "micrograph=flat.npy", "set pixel-angstrom" },
    { "location=flat.npy", "on 3 axes" },
    { "location=bare.mrc", "set map-pixel-angstrom" },
    { "location=huge.npy", "needs finite numbers" },
    { "location=two.txt", "such as by .mrc" },
  };

  write_map (&cube);
  test_write_file ("two.txt", "1 2\n", -1);
  test_run_free (test_launch (
      "arraytestsrc shape=8x8 ! arraysink location=flat.npy "
      "arraytestsrc shape=4x4x4 ! arraysink location=bare.mrc "
      "arraytestsrc shape=4x4x4 format=f64 pattern=constant value=1e99 ! "
      "arraysink location=huge.npy"));
  for (guint i = 0; i < G_N_ELEMENTS (cases); i++)
    test_launch_fails (cases[i][1], "templatesrc %s %s ! fakesink",
        g_str_has_prefix (cases[i][0], "location") ? "" : "location=map.mrc",
        cases[i][0]);
  test_launch_fails ("set location", "templatesrc ! fakesink");
}
GST_END_TEST

GST_START_TEST (the_width_of_a_ball_in_noisy_solvent_reaches_the_tracker)
{
  enum {
    SIDE = 48,
    RADIUS = 10
  };
  static gfloat map[SIDE * SIDE * SIDE];
  g_autoptr (GRand) random = g_rand_new_with_seed (1);

  for (gint i = 0; i < SIDE * SIDE * SIDE; i++) {
    const gint x = i % SIDE - SIDE / 2, y = i / SIDE % SIDE - SIDE / 2;
    const gint z = i / SIDE / SIDE - SIDE / 2;

    map[i] = (gfloat) (g_rand_double_range (random, 4.8, 5.2) +
        (x * x + y * y + z * z <= RADIUS * RADIUS));
  }
  test_write_file ("raw", map, sizeof map);
  test_run_free (test_launch ("arraysrc location=raw format=f32 shape=48x48x48 "
                              "! arraysink location=ball.npy"));

  /* The ball is 60 angstroms wide, or 30 of the templates' pixels. */
  g_autoptr (TestRun) run = test_launch (
      "templatesrc location=ball.npy map-pixel-angstrom=3 pixel-angstrom=2 "
      "step-deg=180 psi-step-deg=360 ! c.sink  arraytestsrc shape=80x90 "
      "! c.reference  fftcorrelate name=c ! peaktracker score=raw border=-1 "
      "! fakesink name=out");

  fail_unless (fabs (gst_xcorr_info_get_number (
                         &run->stream->info, GST_XCORR_PARTICLE_ANGSTROM, 0) -
                   60) < 1.5);
  fail_unless_equals_string (
      gst_xcorr_stream_get_note (run->stream, "exclusion-radius"), "30");
  fail_unless_equals_string (
      gst_xcorr_stream_get_note (run->stream, "border"), "14");
}
GST_END_TEST

static void
add_cases (TCase *cases)
{
  tcase_add_test (
      cases, the_width_of_a_ball_in_noisy_solvent_reaches_the_tracker);
  TEST_ADD_FOR_EACH (
      cases, templates_are_the_projections_that_their_angles_name, geometries);
  tcase_add_test (cases, the_ctf_is_that_of_the_microscope);
  tcase_add_test (cases, contrast_and_resolution_are_obeyed);
  tcase_add_test (cases, a_micrograph_gives_its_whitening_filter);
  tcase_add_test (cases, orientations_come_from_a_file);
  TEST_ADD_FOR_EACH (
      cases, the_grid_covers_every_orientation_and_little_more, groups);
  tcase_add_test (cases, ranges_include_their_ends);
  tcase_add_test (cases, bad_settings_and_files_are_explained);
}

TEST_MAIN (add_cases)
