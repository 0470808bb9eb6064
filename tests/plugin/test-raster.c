/* An image's map, no-data value and notes in the tag. */
#include <math.h>

#include "plugin/content/notes.h"
#include "plugin/content/raster.h"
#include "tests/support/suite.h"

#define SYSTEM "GEOGCRS[\"R\303\251seau \\ 1\",\n  ID[\"EPSG\",4326]];"

static const GstXcorrControlPoint point = { 12, 20, 0.1, -1.0 / 3, 1e-300 };

static GstXcorrStream *
stream_on_a_map (void)
{
  GstXcorrStream *stream = gst_xcorr_stream_new ();
  g_autoptr (GstXcorrMap) map = gst_xcorr_map_new ();

  map->has_transform = TRUE;
  memcpy (map->transform, (gdouble[]){ 1000, 10, 1, 5000, 2, -20 },
      sizeof map->transform);
  map->system = g_strdup (SYSTEM);
  g_array_append_val (map->points, point);
  gst_xcorr_stream_set_map (stream, map);
  return stream;
}

static GstXcorrStream *
stream_from (const gchar *text)
{
  GstXcorrStream *stream = gst_xcorr_stream_new ();

  gst_structure_free (stream->metadata);
  stream->metadata = gst_structure_from_string (text, NULL);
  fail_unless (stream->metadata != NULL, "%s", text);
  return stream;
}

static GstXcorrStream *
through_text (const GstXcorrStream *stream)
{
  g_autofree gchar *text = gst_structure_to_string (stream->metadata);
  GstXcorrStream *copy = stream_from (text);

  fail_unless (gst_structure_is_equal (stream->metadata, copy->metadata));
  return copy;
}

static void
assert_map (const GstXcorrStream *stream, const gdouble *transform,
    gdouble column, gdouble row)
{
  g_autoptr (GstXcorrMap) map = gst_xcorr_stream_get_map (stream, NULL);
  const GstXcorrControlPoint *found = (gpointer) map->points->data;

  fail_unless (map->has_transform && map->points->len == 1);
  for (gsize i = 0; i < GST_XCORR_TRANSFORM_SIZE; i++)
    fail_unless (map->transform[i] == transform[i], "term %zu", i);
  fail_unless (found->column == column && found->row == row);
  fail_unless (
      found->x == point.x && found->y == point.y && found->z == point.z);
  fail_unless_equals_string (map->system, SYSTEM);
  fail_unless (map->points_system == NULL);
}

GST_START_TEST (a_map_survives_text_exactly)
{
  g_autoptr (GstXcorrStream) stream = stream_on_a_map ();
  g_autoptr (GstXcorrStream) copy = through_text (stream);

  assert_map (copy, (gdouble[]){ 1000, 10, 1, 5000, 2, -20 }, 12, 20);
}
GST_END_TEST

static const gdouble values[] = { 0, -9999.9, NAN, -INFINITY, -G_MAXFLOAT };

GST_START_TEST (a_no_data_value_survives_text_until_it_is_removed)
{
  g_autoptr (GstXcorrStream) stream = gst_xcorr_stream_new ();
  gdouble value;

  gst_xcorr_stream_set_no_data (stream, values[__i__]);
  g_autoptr (GstXcorrStream) copy = through_text (stream);
  fail_unless (gst_xcorr_stream_get_no_data (copy, &value));
  fail_unless (isnan (values[__i__]) ? isnan (value) : value == values[__i__]);
  gst_xcorr_stream_remove_no_data (copy);
  fail_if (gst_xcorr_stream_get_no_data (copy, &value));
}
GST_END_TEST

GST_START_TEST (notes_keep_their_order_and_their_last_text)
{
  g_autoptr (GstXcorrStream) stream = gst_xcorr_stream_new ();

  gst_xcorr_stream_set_note (stream, "window", "3");
  gst_xcorr_stream_set_note (stream, "min-valid", "");
  gst_xcorr_stream_set_note (stream, "window", "5x5, \"odd\"");
  g_autoptr (GstXcorrStream) copy = through_text (stream);
  g_auto (GStrv) names = gst_xcorr_stream_list_notes (copy);
  g_autofree gchar *joined = g_strjoinv (" ", names);
  fail_unless_equals_string (joined, "window min-valid");
  fail_unless_equals_string (
      gst_xcorr_stream_get_note (copy, "window"), "5x5, \"odd\"");
}
GST_END_TEST

GST_START_TEST (cropping_moves_the_map)
{
  g_autoptr (GstXcorrStream) stream = stream_on_a_map ();

  gst_xcorr_stream_crop_map (stream, 3, 7);
  assert_map (stream, (gdouble[]){ 1073, 10, 1, 4954, 2, -20 }, 5, 17);
}
GST_END_TEST

GST_START_TEST (coarsening_keeps_the_corner)
{
  g_autoptr (GstXcorrStream) stream = stream_on_a_map ();

  gst_xcorr_stream_coarsen_map (stream, 2, 4);
  assert_map (stream, (gdouble[]){ 1000, 40, 2, 5000, 8, -40 }, 3, 10);
}
GST_END_TEST

GST_START_TEST (a_stream_on_no_map_stays_off_it)
{
  g_autoptr (GstXcorrStream) stream = gst_xcorr_stream_new ();

  gst_xcorr_stream_coarsen_map (stream, 2, 4);
  fail_unless_equals_int (gst_structure_n_fields (stream->metadata), 0);
}
GST_END_TEST

static const gchar *const malformed[] = {
  "x, map=1, no-data=(double)1, notes=text",
  "x, map=[m, transform=(string)1], no-data=(string)\"1 2\", notes=[n, a=1]",
  "x, map=[m, transform=6], no-data=(string)\"1x\"",
  "x, map=[m, points=(string)\"1 2 3 4 5 6\"], no-data=(string)\"\"",
};

GST_START_TEST (a_malformed_tag_gives_nothing_but_an_error)
{
  g_autoptr (GstXcorrStream) stream = stream_from (malformed[__i__]);
  g_auto (GStrv) names = gst_xcorr_stream_list_notes (stream);
  g_autoptr (GError) error = NULL;
  gdouble value;

  gst_xcorr_stream_coarsen_map (stream, 2, 2);
  fail_unless (gst_xcorr_stream_get_map (stream, &error) == NULL);
  test_assert_mentions (error->message, "malformed");
  fail_if (gst_xcorr_stream_get_no_data (stream, &value));
  fail_unless (names[0] == NULL);
}
GST_END_TEST

static void
add_cases (TCase *cases)
{
  tcase_add_test (cases, a_map_survives_text_exactly);
  TEST_ADD_FOR_EACH (
      cases, a_no_data_value_survives_text_until_it_is_removed, values);
  tcase_add_test (cases, notes_keep_their_order_and_their_last_text);
  tcase_add_test (cases, cropping_moves_the_map);
  tcase_add_test (cases, coarsening_keeps_the_corner);
  tcase_add_test (cases, a_stream_on_no_map_stays_off_it);
  TEST_ADD_FOR_EACH (
      cases, a_malformed_tag_gives_nothing_but_an_error, malformed);
}

TEST_MAIN (add_cases)
