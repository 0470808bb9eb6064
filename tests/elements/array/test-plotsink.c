/* plotsink, by measuring its pictures. */
#include <cairo.h>
#include <float.h>
#include <math.h>

#include "elements/formats/plot/plot.h"
#include "kernels/picture/colormap.h"
#include "tests/support/arrays.h"
#include "tests/support/suite.h"
#include "tests/support/tables.h"

#define SINK "plotsink location=a.png width=640 height=480 "
#define BLUE 0x1b5fa8
#define ORANGE 0xd9600e
#define GRAY 0xb4b4b4
#define WHITE 0xffffff

typedef struct {
  cairo_surface_t *image;
  gint left, right, top, bottom; /* of the frame at the top left */
} Picture;

static void
clear_picture (Picture *picture)
{
  cairo_surface_destroy (picture->image);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (Picture, clear_picture)

static guint32
pixel_at (const Picture *picture, gint x, gint y)
{
  const guchar *row = cairo_image_surface_get_data (picture->image) +
      y * cairo_image_surface_get_stride (picture->image);

  return ((const guint32 *) row)[x] & WHITE;
}

static gint
distance (guint32 a, guint32 b)
{
  gint most = 0;

  for (guint shift = 0; shift < 24; shift += 8)
    most =
        MAX (most, ABS ((gint) (a >> shift & 255) - (gint) (b >> shift & 255)));
  return most;
}

/* How many pixels on from @x, @y are not nearly white. */
static gint
run_length (const Picture *picture, gint x, gint y, gint x_step, gint y_step)
{
  gint length = 0;

  for (; x < 640 && y < 480 && distance (pixel_at (picture, x, y), WHITE) > 40;
       x += x_step, y += y_step)
    length++;
  return length;
}

static Picture
draw (TestTable *table, const gchar *settings)
{
  test_table_write (table, SINK "%s", settings);
  Picture picture = { .image = cairo_image_surface_create_from_png ("a.png") };

  fail_unless (cairo_image_surface_get_width (picture.image) == 640 &&
      cairo_image_surface_get_height (picture.image) == 480);
  for (gint y = 0; y < 240 && picture.right == 0; y++)
    for (gint x = 0; x < 320 && picture.right == 0; x++) {
      const gint width = run_length (&picture, x, y, 1, 0);
      const gint height =
          width > 100 ? run_length (&picture, x + 1, y, 0, 1) : 0;
      const gint side = width > 100 ? run_length (&picture, x, y, 0, 1) : 0;

      if (MAX (height, side) > 100)
        picture = (Picture){ picture.image, x, x + width - 1, y,
          y + MAX (height, side) - 1 };
    }
  fail_unless (picture.right > 0, "the plot has no frame");
  return picture;
}

/* At these fractions of the frame, from its lower left corner. */
static guint32
color_at (const Picture *picture, gdouble x, gdouble y)
{
  return pixel_at (picture,
      (gint) lround (picture->left + x * (picture->right - picture->left)),
      (gint) lround (picture->bottom - y * (picture->bottom - picture->top)));
}

static void
assert_color (const Picture *picture, gdouble x, gdouble y, guint32 color)
{
  fail_unless (distance (color_at (picture, x, y), color) < 25,
      "%g, %g is %06x, not %06x", x, y, color_at (picture, x, y),
      color & WHITE);
}

/* Whether a thin line crosses near there. */
static gboolean
has_ink (const Picture *picture, gdouble x, gdouble y)
{
  for (gint step = -2; step <= 2; step++)
    if (distance (color_at (picture, x + step * 0.0015, y), WHITE) > 60)
      return TRUE;
  return FALSE;
}

static TestTable *
new_multipoles (const gdouble *edges, const gdouble *xi0, const gdouble *xi2)
{
  TestTable *table = test_table_new ("s=4",
      "xi0/f64/s xi0_err/f64/s xi2/f64/s DD/u64/s s_lo/f64/s s_hi/f64/s");

  test_table_set_edges (table, "s", edges);
  for (guint i = 0; i < 4; i++) {
    ((gdouble *) test_table_plane (table, "xi0"))[i] = xi0[i];
    ((gdouble *) test_table_plane (table, "xi2"))[i] =
        xi2 != NULL ? xi2[i] : NAN;
  }
  gst_xcorr_stream_add_table (
      table->stream, "multipoles", "s_lo s_hi xi0 xi0_err xi2 DD");
  return table;
}

GST_START_TEST (points_and_error_bars_are_where_their_numbers_say)
{
  g_autoptr (TestTable) table = new_multipoles ((gdouble[]){ 0, 2, 4, 8, 10 },
      (gdouble[]){ 1, 5, NAN, 5 }, (gdouble[]){ 3, 0.5, 1, 2 });

  ((gdouble *) test_table_plane (table, "xi0_err"))[1] = 2;
  g_auto (Picture) picture = draw (table, "y-range=0:10");
  assert_color (&picture, 0.1, 0.1, BLUE);
  assert_color (&picture, 0.3, 0.5, BLUE);
  assert_color (&picture, 0.9, 0.5, BLUE);
  assert_color (&picture, 0.6, 0.1, ORANGE);
  fail_unless (has_ink (&picture, 0.3, 0.32) && has_ink (&picture, 0.3, 0.68));
  fail_if (has_ink (&picture, 0.3, 0.28) || has_ink (&picture, 0.3, 0.72));
  /* No line bridges the NaN. */
  for (gint step = -3; step <= 3; step++)
    fail_if (has_ink (&picture, 0.6, 0.5 + step * 0.002));
}
GST_END_TEST

GST_START_TEST (x_power_multiplies_values_and_errors)
{
  g_autoptr (TestTable) table = new_multipoles (
      (gdouble[]){ 0, 2, 4, 6, 8 }, (gdouble[]){ 20, 5, 2, 1 }, NULL);

  ((gdouble *) test_table_plane (table, "xi0_err"))[2] = 1;
  g_auto (Picture) picture =
      draw (table, "x-power=2 columns=xi0 y-range=0:100");
  assert_color (&picture, 0.125, 0.2, BLUE);
  assert_color (&picture, 0.375, 0.45, BLUE);
  assert_color (&picture, 0.875, 0.49, BLUE);
  fail_unless (
      has_ink (&picture, 0.625, 0.73) && !has_ink (&picture, 0.625, 0.77));
}
GST_END_TEST

GST_START_TEST (logarithmic_bins_and_values_get_logarithmic_axes)
{
  g_autoptr (TestTable) table =
      new_multipoles ((gdouble[]){ 0.1, 1, 10, 100, 1000 },
          (gdouble[]){ 100, 10, 1, -0.1 }, NULL);
  g_auto (Picture) picture = draw (table, "columns=xi0 y-range=0.01:1000");

  assert_color (&picture, 0.125, 0.8, BLUE);
  assert_color (&picture, 0.375, 0.6, BLUE);
  assert_color (&picture, 0.625, 0.4, BLUE);
  /* The negative one is hollow, and no line leads to it. */
  assert_color (&picture, 0.875, 0.2, WHITE);
  fail_unless (has_ink (&picture, 0.88, 0.2));
  fail_if (has_ink (&picture, 0.75, 0.3));
}
GST_END_TEST

static guint32
sequential (gdouble fraction)
{
  return xc_colormap_color (XC_COLORMAP_SEQUENTIAL, (guint) (fraction * 255));
}

GST_START_TEST (a_map_draws_uneven_bins_true)
{
  g_autoptr (TestTable) table = test_table_new ("rp=2 pi=2",
      "xi/f64/rp:pi rp_lo/f64/rp rp_hi/f64/rp pi_lo/f64/pi pi_hi/f64/pi");

  test_table_set_edges (table, "rp", (gdouble[]){ 0, 2, 10 });
  test_table_set_edges (table, "pi", (gdouble[]){ 0, 70, 100 });
  memcpy (test_table_plane (table, "xi"), (gdouble[]){ 1, 2, NAN, 3 }, 32);
  g_auto (Picture) picture = draw (table, "");
  assert_color (&picture, 0.19, 0.69, sequential (0));
  assert_color (&picture, 0.19, 0.71, sequential (0.5));
  assert_color (&picture, 0.21, 0.69, GRAY);
  assert_color (&picture, 0.21, 0.71, sequential (1));
}
GST_END_TEST

GST_START_TEST (a_matrix_has_its_first_row_on_top_and_white_for_zero)
{
  g_autoptr (TestTable) table =
      test_table_new ("s=3 bin=2 bin2=2", "xi/f64/s covariance/f32/bin:bin2");

  memcpy (
      test_table_plane (table, "covariance"), (gfloat[]){ 4, -2, 0, 2 }, 16);
  g_auto (Picture) picture = draw (table, "table=covariance");
  fail_unless (
      ABS (picture.right - picture.left - picture.bottom + picture.top) < 3);
  assert_color (
      &picture, 0.25, 0.75, xc_colormap_color (XC_COLORMAP_DIVERGING, 255));
  assert_color (
      &picture, 0.75, 0.75, xc_colormap_color (XC_COLORMAP_DIVERGING, 64));
  assert_color (
      &picture, 0.25, 0.25, xc_colormap_color (XC_COLORMAP_DIVERGING, 128));
  assert_color (
      &picture, 0.75, 0.25, xc_colormap_color (XC_COLORMAP_DIVERGING, 192));
}
GST_END_TEST

GST_START_TEST (three_axes_give_maps_with_one_scale)
{
  g_autoptr (TestTable) table = test_table_new (
      "a=2 b=2 z=2", "xi/u8/a:b:z a_lo/f64/a a_hi/f64/a b_lo/f64/b b_hi/f64/b");

  test_table_set_edges (table, "a", (gdouble[]){ 0, 1, 2 });
  test_table_set_edges (table, "b", (gdouble[]){ 0, 2, 4 });
  memcpy (
      test_table_plane (table, "xi"), (guint8[]){ 0, 8, 2, 8, 4, 8, 6, 8 }, 8);
  g_auto (Picture) picture = draw (table, "");
  assert_color (&picture, 0.25, 0.25, sequential (0));
  assert_color (&picture, 0.25, 0.75, sequential (0.25));
  assert_color (&picture, 0.75, 0.25, sequential (0.5));
  assert_color (&picture, 1.6, 0.5, sequential (1));
}
GST_END_TEST

GST_START_TEST (an_index_is_not_passed_off_as_a_number)
{
  const gdouble values[8] = { 0 };
  const gint32 regions[] = { 5, 17 };
  const gint32 ells[] = { 0, 2 };
  const gint32 rows[] = { 0, 1 };
  const XcorrPlotSettings settings = { .columns = (gchar *) "xi" };
  const XcorrResult result = { .n_axes = 3,
    .axes = { { "region", 2 }, { "ell", 2 }, { "row", 2 } },
    .n_planes = 4,
    .planes = { { "xi", { "xi", NULL }, XC_FORMAT_F64, { 3, { 0, 1, 2 } },
                    values },
        { "region", { "region", NULL }, XC_FORMAT_I32, { 1, { 0 } }, regions },
        { "ell", { "ell", NULL }, XC_FORMAT_I32, { 1, { 1 } }, ells },
        { "row", { "row", NULL }, XC_FORMAT_I32, { 1, { 2 } }, rows } },
    .tables = (gchar *[]){ NULL },
    .settings = (gchar *[]){ NULL } };
  g_autoptr (XcorrPlot) plot = xcorr_plot_new (&settings, &result, NULL);

  assert_equals_string (plot->scales[XCORR_PLOT_X].label, "row");
  assert_equals_string (plot->scales[XCORR_PLOT_Y].label, "index of ell");
  assert_equals_string (
      g_array_index (plot->series, XcorrPlotSeries, 1).label, "region = 17");
}
GST_END_TEST

GST_START_TEST (several_arrays_are_drawn_over_each_other)
{
  const gdouble edges[] = { 0, 1, 2, 3, 4 };
  g_autoptr (TestTable) first =
      new_multipoles (edges, (gdouble[]){ 0, 1, 2, 3 }, NULL);
  g_autoptr (TestTable) second =
      new_multipoles (edges, (gdouble[]){ 3, 2, 1, 0 }, NULL);
  g_autoptr (GBytes) before = NULL;

  /* The picture must depend on the second array, and its bins must agree. */
  for (guint i = 0; i < 2; i++) {
    g_autoptr (TestRun) run = test_tables_send (
        (TestTable *[]){ first, i == 0 ? first : second }, 2, 3, SINK);
    g_autoptr (GBytes) file = test_read_file ("a.png");

    fail_if (
        run->error != NULL || (before != NULL && g_bytes_equal (before, file)));
    if (before == NULL)
      before = g_steal_pointer (&file);
  }
  test_table_set_edges (second, "s", (gdouble[]){ 0, 1, 2, 3, 5 });
  g_autoptr (TestRun) run =
      test_tables_send ((TestTable *[]){ first, second }, 2, 3, SINK);
  test_assert_mentions (run->error, "differ between the arrays");
}
GST_END_TEST

static const struct {
  XcorrScale scale;
  const gchar *labels;
} scales[] = {
  { { XCORR_SCALE_LINEAR, -0.31, 0.75, 0, 0, 0, NULL },
      "−0.2 0.0 0.2 0.4 0.6 " },
  { { XCORR_SCALE_LINEAR, 0, 200, 0, 0, 0, NULL }, "0 50 100 150 200 " },
  { { XCORR_SCALE_LINEAR, 0, 2.1e6, 0, 0, 0, NULL },
      "0 5×10⁵ 1.0×10⁶ 1.5×10⁶ 2.0×10⁶ " },
  { { XCORR_SCALE_LINEAR, -0.5, 1.5, 0, TRUE, 0, NULL }, "0 1 " },
  { { XCORR_SCALE_LOG, 0.1, 250, 0, 0, 0, NULL }, "0.1 1 10 100 " },
  { { XCORR_SCALE_LOG, 1, 25, 0, 0, 0, NULL }, "1 2 5 10 20 " },
  { { XCORR_SCALE_LOG, 1e-6, 1e6, 0, 0, 0, NULL },
      "10⁻⁶ 10⁻⁴ 10⁻² 1 10² 10⁴ 10⁶ " },
  { { XCORR_SCALE_SYMLOG, -0.2, 30, 0.1, 0, 0, NULL }, "0 −0.1 0.1 1 10 " },
};

GST_START_TEST (ticks_are_round_numbers)
{
  g_autoptr (GArray) ticks = xcorr_scale_ticks (&scales[__i__].scale, 5);
  g_autoptr (GString) labels = g_string_new (NULL);

  for (guint i = 0; i < ticks->len; i++)
    if (g_array_index (ticks, XcorrTick, i).label[0] != '\0')
      g_string_append_printf (
          labels, "%s ", g_array_index (ticks, XcorrTick, i).label);
  fail_unless_equals_string (labels->str, scales[__i__].labels);
}
GST_END_TEST

GST_START_TEST (extreme_numbers_still_give_a_plot)
{
  static const gchar *const settings[] = { "y-scale=linear", "y-scale=log",
    "y-scale=symlog x-scale=symlog" };
  const gdouble values[][4] = { { 0, 0, 0, 0 },
    { -DBL_MAX, DBL_MAX, INFINITY, DBL_TRUE_MIN }, { 1, 1 + DBL_EPSILON, 1, 1 },
    { DBL_MAX, DBL_MAX, NAN, NAN }, { DBL_TRUE_MIN, 0, 0, 0 } };

  for (guint i = 0; i < G_N_ELEMENTS (values); i++)
    for (guint j = 0; j < G_N_ELEMENTS (settings); j++) {
      g_autoptr (TestTable) table =
          new_multipoles ((gdouble[]){ 0, 1, 2, 3, 4 }, values[i], NULL);
      g_auto (Picture) picture = draw (table, settings[j]);

      fail_unless (picture.right - picture.left > 350);
    }
}
GST_END_TEST

GST_START_TEST (what_is_left_out_gets_a_warning)
{
  g_autoptr (TestTable) table = new_multipoles (
      (gdouble[]){ -1, 0, 1, 2, 3 }, (gdouble[]){ NAN, NAN, NAN, NAN }, NULL);
  g_autoptr (TestRun) empty =
      test_tables_send (&table, 1, 4, SINK "x-scale=log");
  g_autoptr (TestRun) many =
      test_launch ("arraytestsrc shape=20x2x3 ! plotsink location=a.SVG");
  g_autofree gchar *svg = test_read_text ("a.SVG");

  test_assert_mentions (empty->warnings->str, "no value in view is finite");
  test_assert_mentions (empty->warnings->str, "at or below 0 (1 of them)");
  test_assert_mentions (many->warnings->str, "16 of the 20 maps");
  test_assert_mentions (svg, "width=\"1280px\" height=\"960px\"");
}
GST_END_TEST

GST_START_TEST (mistakes_are_errors_that_leave_no_file)
{
  g_autoptr (TestTable) table = test_table_new (
      "a=2 b=2 c=2 d=2", "v/f32/a:b:c:d w/f32/a z/cf32/a b_lo/u8/b b_hi/u8/b");

  test_table_refused (
      table, "plotsink location=a.jpg", "png (.png), svg (.svg)");
  test_table_refused (table, SINK, "'v' has the axes [a b c d]");
  test_table_refused (
      table, SINK "columns=w,xi", "'xi', but the stream has only v, w");
  test_table_refused (table, SINK "columns=w,v", "different axes");
  test_table_refused (table, SINK "columns=z", "arrayconvert part=");
  test_table_refused (table, SINK "columns=b_lo", "must be finite and rise");
  test_table_refused (
      table, SINK "table=w x-range=2:1", "x-range=2:1 is not LOW:HIGH");
  test_table_refused (
      table, SINK "table=w y-range=5:", "leaves out all of the data");
  test_table_refused (
      table, SINK "table=w y-range=0: y-scale=log", "must be positive");
  test_assert_files ("");
}
GST_END_TEST

static void
add_cases (TCase *cases)
{
  tcase_add_test (cases, points_and_error_bars_are_where_their_numbers_say);
  tcase_add_test (cases, x_power_multiplies_values_and_errors);
  tcase_add_test (cases, logarithmic_bins_and_values_get_logarithmic_axes);
  tcase_add_test (cases, a_map_draws_uneven_bins_true);
  tcase_add_test (cases, a_matrix_has_its_first_row_on_top_and_white_for_zero);
  tcase_add_test (cases, three_axes_give_maps_with_one_scale);
  tcase_add_test (cases, an_index_is_not_passed_off_as_a_number);
  tcase_add_test (cases, several_arrays_are_drawn_over_each_other);
  TEST_ADD_FOR_EACH (cases, ticks_are_round_numbers, scales);
  tcase_add_test (cases, extreme_numbers_still_give_a_plot);
  tcase_add_test (cases, what_is_left_out_gets_a_warning);
  tcase_add_test (cases, mistakes_are_errors_that_leave_no_file);
}

TEST_MAIN (add_cases)
