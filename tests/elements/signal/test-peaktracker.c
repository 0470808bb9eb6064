/* peaktracker, against plain loops over all maps and all pairs of pixels. */
#include <math.h>

#include "plugin/content/notes.h"
#include "tests/support/array-lines.h"
#include "tests/support/arrays.h"
#include "tests/support/numbers.h"
#include "tests/support/suite.h"
#include "tests/support/tables.h"

typedef struct {
  XcFormat format;
  guint rank;
  gint sizes[3]; /* z, y and x, with 1 for an axis that is absent */
  gsize n_pixels;
  gsize n_maps;
  gpointer scores;
  const gchar *fields;
} Stack;

static void
stack_clear (Stack *stack)
{
  g_free (stack->scores);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (Stack, stack_clear)

static Stack
stack_new (XcFormat format, guint rank, const gint *sizes, gsize n_maps)
{
  Stack stack = { format, rank, { 1, 1, 1 }, 1, n_maps, NULL, "" };

  for (guint k = 0; k < rank; k++) {
    stack.sizes[3 - rank + k] = sizes[k];
    stack.n_pixels *= (gsize) sizes[k];
  }
  stack.scores = g_malloc0_n (n_maps * stack.n_pixels, xc_format_size (format));
  return stack;
}

/* Steps of 1/16 are exact in f16, and give many ties. */
static Stack
random_stack (GRand *random, gint seed)
{
  static const XcFormat formats[] = { XC_FORMAT_F16, XC_FORMAT_F32,
    XC_FORMAT_F64 };
  const guint rank = 1 + (guint) seed / 3 % 3;
  gint sizes[3];

  for (guint k = 0; k < rank; k++)
    sizes[k] = g_rand_int_range (random, 3, (gint[]){ 1500, 40, 12 }[rank - 1]);
  /* On a GPU such maps are read 16 bytes at a time. */
  if (seed % 2 == 0)
    sizes[0] = XC_ROUND_UP (sizes[0], 8);

  Stack stack = stack_new (formats[seed % 3], rank, sizes,
      (gsize) g_rand_int_range (random, 2, seed % 4 < 2 ? 600 : 20));
  for (gsize i = 0; i < stack.n_maps * stack.n_pixels; i++)
    test_set_part (stack.format, stack.scores, i,
        g_rand_int_range (random, -99, 99) / 16.0 - 5);
  return stack;
}

/* Template t has the angle t / 2 and the class t mod 251. */
static TestRun *
feed (const Stack *stack, guint64 slab_size, const gchar *rest)
{
  g_autoptr (GString) caps = g_string_new (NULL);
  gfloat *angles = g_new (gfloat, stack->n_maps);
  guint8 *classes = g_malloc (stack->n_maps);

  g_string_printf (caps,
      TEST_CAPS ("format=%s,axes=t%s,t=%zu,planes=angle/f32/t+class/u8/t%s"),
      xc_format_name (stack->format), &":z:y:x"[6 - 2 * stack->rank],
      stack -> n_maps, stack -> fields);
  for (guint k = 3 - stack->rank; k < 3; k++)
    g_string_append_printf (caps, ",%c=%d", "zyx"[k], stack -> sizes[k]);
  for (gsize t = 0; t < stack->n_maps; t++) {
    angles[t] = (gfloat) t / 2;
    classes[t] = (guint8) (t % 251);
  }

  g_autoptr (GBytes) scores = g_bytes_new_static (stack->scores,
      stack->n_maps * stack->n_pixels * xc_format_size (stack->format));
  g_autoptr (GBytes) angle = g_bytes_new_take (angles, 4 * stack->n_maps);
  g_autoptr (GBytes) class = g_bytes_new_take (classes, stack->n_maps);
  g_autoptr (GPtrArray) buffers = test_cut_array (caps->str,
      (GBytes *[]){ scores, angle, class }, stack->n_maps, slab_size);
  TestRun *run = test_feed (
      caps->str, buffers, "peaktracker rank=%u %s", stack->rank, rest);
  fail_if (run->error != NULL, "%s", run->error);
  return run;
}

#define OUT " ! fakesink name=out"

/* Returns: (transfer full): the plane as doubles. */
static gdouble *
numbers_of (const TestRun *run, const gchar *name, gsize count)
{
  const GstXcorrInfo *info = &run->stream->info;
  g_autoptr (GBytes) bytes = test_run_plane (run, name);
  const XcFormat format =
      info->planes[gst_xcorr_info_find_plane (info, name)].format;
  gdouble *numbers = g_new (gdouble, count);

  fail_unless_equals_uint64 (
      g_bytes_get_size (bytes), count * xc_format_size (format));
  for (gsize i = 0; i < count; i++)
    numbers[i] =
        (gdouble) test_get_part (format, g_bytes_get_data (bytes, NULL), i);
  return numbers;
}

static void
assert_near (const TestRun *run, const gchar *name, const gdouble *expected,
    gsize count, gdouble tolerance)
{
  g_autofree gdouble *actual = numbers_of (run, name, count);

  for (gsize i = 0; i < count; i++)
    if (isnan (expected[i]) ? !isnan (actual[i])
                            : !(fabs (actual[i] - expected[i]) <= tolerance))
      fail ("%s[%zu] is %.17g, not %.17g", name, i, actual[i], expected[i]);
}

static const gchar *const quantities[] = { "best", "template", "angle", "class",
  "mean", "sigma", "scaled" };

static void
assert_maps (const TestRun *run, const Stack *stack, gdouble tolerance)
{
  const gsize n = stack->n_pixels;
  g_autofree gdouble *expected = g_new (gdouble, G_N_ELEMENTS (quantities) * n);

  for (gsize pixel = 0; pixel < n; pixel++) {
    long double best = -INFINITY, sum = 0, squares = 0;
    gsize winner = 0;

    for (gsize t = 0; t < stack->n_maps; t++) {
      const long double score =
          test_get_part (stack->format, stack->scores, t * n + pixel);

      winner = score > best ? t : winner;
      best = fmaxl (best, score);
      sum += score;
    }

    const long double mean = sum / stack->n_maps;
    for (gsize t = 0; t < stack->n_maps; t++) {
      const long double deviation =
          test_get_part (stack->format, stack->scores, t * n + pixel) - mean;

      squares += deviation * deviation;
    }

    const long double sigma = sqrtl (squares / stack->n_maps);
    const long double values[] = { best, winner, winner / 2.0L, winner % 251,
      mean, sigma, sigma == 0 ? 0 : (best - mean) / sigma };
    for (gsize i = 0; i < G_N_ELEMENTS (values); i++)
      expected[i * n + pixel] = (gdouble) values[i];
  }
  for (gsize i = 0; i < G_N_ELEMENTS (quantities); i++) {
    g_autofree gchar *name = g_strconcat (quantities[i], "-map", NULL);

    assert_near (run, name, expected + i * n, n, i < 4 ? 0 : tolerance);
  }
}

GST_START_TEST (the_maps_are_the_naive_ones_however_the_stream_is_cut)
{
  g_autoptr (GRand) random = g_rand_new_with_seed ((guint) __i__);
  g_auto (Stack) stack = random_stack (random, __i__);
  g_autoptr (TestRun) whole = feed (&stack, stack.n_maps, OUT);
  g_autoptr (TestRun) cut =
      feed (&stack, (guint64) g_rand_int_range (random, 1, 20), OUT);

  assert_maps (whole, &stack, stack.format == XC_FORMAT_F64 ? 1e-13 : 1e-5);
  for (guint i = 0; i < whole->stream->info.n_planes; i++) {
    const gchar *name = whole->stream->info.planes[i].name;
    g_autoptr (GBytes) expected = test_run_plane (whole, name);

    test_assert_plane (cut, name, expected);
  }
}
GST_END_TEST

static void
place_of (const Stack *stack, gsize pixel, gint *place)
{
  for (guint k = 3; k-- > 0; pixel /= (gsize) stack->sizes[k])
    place[k] = (gint) (pixel % (gsize) stack->sizes[k]);
}

static gboolean
is_candidate (const Stack *stack, const gdouble *map, gsize pixel, gint border)
{
  gint here[3], there[3];

  place_of (stack, pixel, here);
  for (guint k = 3 - stack->rank; k < 3; k++)
    if (here[k] < border || here[k] >= stack->sizes[k] - border)
      return FALSE;
  for (gsize other = 0; other < stack->n_pixels; other++) {
    if (other < pixel ? map[other] < map[pixel] : map[other] <= map[pixel])
      continue;
    place_of (stack, other, there);
    if (abs (here[0] - there[0]) < 2 && abs (here[1] - there[1]) < 2 &&
        abs (here[2] - there[2]) < 2)
      return FALSE;
  }
  return TRUE;
}

/* Takes the highest that is left, and strikes out those near it. */
static GArray *
naive_peaks (const Stack *stack, const gdouble *map, gdouble threshold,
    gdouble radius, gint border)
{
  GArray *peaks = g_array_new (FALSE, FALSE, sizeof (gsize));
  g_autofree gboolean *is_left = g_new (gboolean, stack->n_pixels);

  for (gsize i = 0; i < stack->n_pixels; i++)
    is_left[i] = map[i] > threshold && is_candidate (stack, map, i, border);
  for (;;) {
    gsize top = G_MAXSIZE;
    gint a[3], b[3];

    for (gsize i = 0; i < stack->n_pixels; i++)
      if (is_left[i] && (top == G_MAXSIZE || map[i] > map[top]))
        top = i;
    if (top == G_MAXSIZE)
      return peaks;
    g_array_append_val (peaks, top);
    place_of (stack, top, a);
    for (gsize i = 0; i < stack->n_pixels; i++) {
      place_of (stack, i, b);
      if (hypot (hypot (a[0] - b[0], a[1] - b[1]), a[2] - b[2]) <= radius)
        is_left[i] = FALSE;
    }
  }
}

GST_START_TEST (the_table_has_the_naive_peaks)
{
  g_autoptr (GRand) random = g_rand_new_with_seed (100 + (guint) __i__);
  g_auto (Stack) stack = random_stack (random, __i__);
  const gboolean is_raw = __i__ % 2 == 0;
  const gint radius = g_rand_int_range (random, 0, 6);
  const gint border = __i__ / 2 % 2;
  g_autofree gchar *settings = g_strdup_printf (
      "score=%s threshold=0.5 exclusion-radius=%d border=%d" OUT,
      is_raw ? "raw" : "scaled", radius, border);
  g_autoptr (TestRun) run = feed (&stack, 7, settings);
  g_autofree gdouble *map =
      numbers_of (run, is_raw ? "best-map" : "scaled-map", stack.n_pixels);
  g_autoptr (GArray) peaks = naive_peaks (&stack, map, 0.5, radius, border);
  g_autofree gdouble *expected = g_new (gdouble, peaks->len);
  gint place[3];

  fail_unless (peaks->len > 0);
  for (guint k = 3 - stack.rank; k < 3; k++) {
    for (guint i = 0; i < peaks->len; i++) {
      place_of (&stack, g_array_index (peaks, gsize, i), place);
      expected[i] = place[k];
    }
    assert_near (run, (gchar[]){ "zyx"[k], '\0' }, expected, peaks->len, 0.5);
  }
  for (gsize q = 0; q < G_N_ELEMENTS (quantities); q++) {
    g_autofree gchar *name = g_strconcat (quantities[q], "-map", NULL);
    g_autofree gdouble *values = numbers_of (run, name, stack.n_pixels);

    for (guint i = 0; i < peaks->len; i++)
      expected[i] = values[g_array_index (peaks, gsize, i)];
    assert_near (run, quantities[q], expected, peaks->len, 0);
    if (g_str_equal (quantities[q], is_raw ? "best" : "scaled"))
      assert_near (run, "score", expected, peaks->len, 0);
  }
}
GST_END_TEST

GST_START_TEST (a_position_is_the_top_of_a_parabola_plus_the_first_lag)
{
  g_auto (Stack) stack = stack_new (XC_FORMAT_F64, 3, (gint[]){ 5, 6, 9 }, 1);
  gint at[3];

  for (gsize i = 0; i < stack.n_pixels; i++) {
    place_of (&stack, i, at);
    ((gdouble *) stack.scores)[i] = MAX (9 - pow (at[0] - 2.25, 2) -
            2 * pow (at[1] - 3.6, 2) - 3 * pow (at[2] - 6.875, 2),
        i == 0 ? 4 : 0);
  }
  g_autoptr (TestRun) run =
      feed (&stack, 1, "score=raw threshold=1 exclusion-radius=2" OUT);
  assert_near (run, "x", (gdouble[]){ 6.875, 0 }, 2, 1e-12);
  assert_near (run, "y", (gdouble[]){ 3.6, 0 }, 2, 1e-12);
  assert_near (run, "z", (gdouble[]){ 2.25, 0 }, 2, 1e-12);

  stack.fields = ",first-lag=(string)-2x0x10";
  g_autoptr (TestRun) moved = feed (
      &stack, 1, "score=raw threshold=1 exclusion-radius=2 max-peaks=1" OUT);
  assert_near (moved, "x", (gdouble[]){ 16.875 }, 1, 1e-12);
  assert_near (moved, "z", (gdouble[]){ 0.25 }, 1, 1e-12);
}
GST_END_TEST

/* Plain sums in f32 would stop growing, and those of squares would cancel. */
GST_START_TEST (twenty_million_scores_on_an_offset_keep_their_sigma)
{
  g_auto (Stack) stack = stack_new (XC_FORMAT_F32, 1, (gint[]){ 1 }, 20000000);
  guint32 state = 1;

  for (gsize i = 0; i < stack.n_maps; i++) {
    state = state * 1664525 + 1013904223;
    ((gfloat *) stack.scores)[i] = 100 + (gfloat) (state >> 8) * 0x1p-22F;
  }
  /* A template whose angle is exact in f32. */
  ((gfloat *) stack.scores)[stack.n_maps - 4] = 105;

  g_autoptr (TestRun) run = feed (&stack, 999999, OUT);
  assert_maps (run, &stack, 5e-6);
}
GST_END_TEST

GST_START_TEST (a_nan_stays_in_its_pixel_and_a_flat_pixel_scores_0)
{
  g_auto (Stack) stack = stack_new (XC_FORMAT_F32, 1, (gint[]){ 4 }, 2);

  memcpy (stack.scores, (gfloat[]){ NAN, NAN, 0.1F, 1, NAN, 2, 0.1F, 3 }, 32);
  g_autoptr (TestRun) run = feed (&stack, 1, "threshold=0.5" OUT);
  assert_near (run, "best-map", (gdouble[]){ NAN, 2, 0.1F, 3 }, 4, 0);
  assert_near (run, "template-map", (gdouble[]){ -1, 1, 0, 1 }, 4, 0);
  assert_near (run, "scaled-map", (gdouble[]){ NAN, NAN, 0, 1 }, 4, 0);
  assert_near (run, "x", (gdouble[]){ 3 }, 1, 0);
  test_assert_mentions (run->warnings->str, "2 of the 4 pixels are NaN");
}
GST_END_TEST

GST_START_TEST (lost_and_skipped_maps_are_numbered_but_not_counted)
{
  const gchar *caps = TEST_CAPS ("format=f32,axes=t:x,t=0,x=1");
  g_autoptr (GBytes) scores =
      g_bytes_new ((gfloat[]){ -4, 0, 9, -2 }, 4 * sizeof (gfloat));
  g_autoptr (GPtrArray) buffers = test_cut_array (caps, &scores, 4, 1);

  GST_BUFFER_FLAG_SET (buffers->pdata[1], GST_BUFFER_FLAG_GAP);
  g_ptr_array_remove_index (buffers, 2);
  g_autoptr (TestRun) run = test_feed (caps, buffers, "peaktracker rank=1" OUT);
  assert_near (run, "template-map", (gdouble[]){ 3 }, 1, 0);
  assert_near (run, "mean-map", (gdouble[]){ -3 }, 1, 0);
}
GST_END_TEST

#define NOISE "arraytestsrc shape=100x102x102 ! peaktracker border=1 "

GST_START_TEST (false_positives_set_the_threshold)
{
  g_autoptr (TestRun) run = test_launch (
      NOISE "score=raw exclusion-radius=0 false-positives=100" OUT);
  const gchar *threshold = gst_xcorr_stream_get_note (run->stream, "threshold");

  /* The normal distribution's upper quantile for 1e-4. */
  fail_unless (fabs (g_ascii_strtod (threshold, NULL) - 3.719016485) < 1e-9);
  fail_unless (ABS ((gint) run->stream->info.axes[2].size - 100) < 35);
}
GST_END_TEST

GST_START_TEST (no_peak_is_an_empty_table_beside_the_maps)
{
  test_run_free (test_launch (NOISE "threshold=9 ! tee name=t "
                                    "t. ! tablesink location=a.txt "
                                    "t. ! tablesink location=a.h5 "
                                    "t. ! tablesink location=a.fits "
                                    "t. ! tablesink location=a.star "
                                    "t. ! arraysink location=a.mrc"));

  g_autofree gchar *text = test_read_text ("a.txt");
  g_autofree gchar *star = test_read_text ("a.star");
  g_autoptr (TestRun) map = test_launch ("arraysrc location=a.mrc" OUT);
  fail_unless (
      g_str_has_suffix (text, "# x y score best scaled mean sigma template\n"));
  fail_unless (g_str_has_suffix (star, "_xcorr_template #8\n"));
  test_assert_plane_is (map, "f32 [d0=102][d1=102]");
  test_launch_fails (
      "nothing to plot", NOISE "threshold=9 ! plotsink location=a.png");
}
GST_END_TEST

GST_START_TEST (arraytovideo_draws_a_ring_round_each_peak)
{
  g_auto (Stack) stack = stack_new (XC_FORMAT_F32, 2, (gint[]){ 42, 60 }, 1);

  ((gfloat *) stack.scores)[7 * 60 + 40] = 1;
  stack.fields = ",first-lag=(string)5x-9";
  for (gint threshold = 0; threshold < 2; threshold++) {
    g_autofree gchar *line = g_strdup_printf (
        "score=raw threshold=%d ! arraytovideo colormap=gray max-size=20 "
        "mark-radius=12 ! video/x-raw,format=RGB ! filesink location=a.rgb",
        threshold);

    test_run_free (feed (&stack, 1, line));
    g_autoptr (GBytes) frame = test_read_file ("a.rgb");
    const guint8 (*rgb)[20][3] = g_bytes_get_data (frame, NULL);
    for (gint y = 0; y < 14; y++)
      for (gint x = 0; x < 20; x++)
        fail_unless_equals_int (rgb[y][x][0] != rgb[y][x][1],
            threshold == 0 && fabs (hypot (y - 2, x - 13) - 4) < 0.75);
  }
  test_launch_fails ("columns x and y",
      "arraytestsrc shape=4x4 ! arraytovideo mark-radius=2" OUT);
}
GST_END_TEST

GST_START_TEST (too_few_maps_for_the_scaled_score_give_a_warning)
{
  g_autoptr (TestRun) run =
      test_launch ("arraytestsrc shape=5x30x30 ! peaktracker" OUT);

  test_assert_mentions (run->warnings->str, "at most 2,");
}
GST_END_TEST

GST_START_TEST (bad_input_and_settings_are_refused)
{
  static const gchar *const cases[][2] = {
    { "shape=9 ! peaktracker", "rank=2 needs" },
    { "shape=0x9 length=9 ! peaktracker", "unbounded axis 'd0'" },
    { "shape=9x9 format=i16 ! peaktracker", "arrayconvert format=f32" },
    { "shape=9x8 ! peaktracker border=4", "border=4 leaves nothing" },
    { "shape=9x9 ! peaktracker threshold=7,5", "threshold=7,5" },
    { "shape=9x9 ! peaktracker false-positives=0", "false-positives is 0" },
    { "shape=9x9 ! " TEST_CAPS ("first-lag=1x2") " ! peaktracker rank=1",
        "first-lag=1x2" },
  };

  for (gsize i = 0; i < G_N_ELEMENTS (cases); i++)
    test_launch_fails (cases[i][1], "arraytestsrc %s" OUT, cases[i][0]);
}
GST_END_TEST

GST_START_TEST (a_spoilt_or_flat_image_does_not_pass_for_an_empty_one)
{
  const gchar *search =
      "fftcorrelate name=c rank=2 ! peaktracker ! fakesink "
      "arraytestsrc shape=40x4x4 ! c.sink arraytestsrc shape=16x16";

  test_write_file (
      "nan.bin", (gfloat[256]){ 1, 2, NAN }, 256 * sizeof (gfloat));
  test_launch_fails ("every score is NaN",
      "fftcorrelate name=c rank=2 ! peaktracker ! fakesink "
      "arraytestsrc shape=40x4x4 ! c.sink arraysrc location=nan.bin format=f32 "
      "shape=16x16 ! c.reference");

  g_autoptr (TestRun) flat =
      test_launch ("%s pattern=constant value=0 ! c.reference", search);
  g_autoptr (TestRun) noise = test_launch ("%s ! c.reference", search);
  test_assert_mentions (flat->warnings->str, "every score is 0");
  fail_unless_equals_string (noise->warnings->str, "");
}
GST_END_TEST

static void
add_cases (TCase *cases)
{
  tcase_add_loop_test (
      cases, the_maps_are_the_naive_ones_however_the_stream_is_cut, 0, 18);
  tcase_add_loop_test (cases, the_table_has_the_naive_peaks, 0, 12);
  tcase_add_test (
      cases, a_position_is_the_top_of_a_parabola_plus_the_first_lag);
  tcase_add_test (cases, twenty_million_scores_on_an_offset_keep_their_sigma);
  tcase_add_test (cases, a_nan_stays_in_its_pixel_and_a_flat_pixel_scores_0);
  tcase_add_test (cases, lost_and_skipped_maps_are_numbered_but_not_counted);
  tcase_add_test (cases, false_positives_set_the_threshold);
  tcase_add_test (cases, no_peak_is_an_empty_table_beside_the_maps);
  tcase_add_test (cases, arraytovideo_draws_a_ring_round_each_peak);
  tcase_add_test (cases, too_few_maps_for_the_scaled_score_give_a_warning);
  tcase_add_test (cases, bad_input_and_settings_are_refused);
  tcase_add_test (cases, a_spoilt_or_flat_image_does_not_pass_for_an_empty_one);
}

TEST_MAIN (add_cases)
