/* An observation travels in the tag, and maps inputs to antennas. */
#include <math.h>

#include "plugin/content/observation.h"
#include "tests/support/suite.h"

static GstXcorrObservation *
new_array (const gchar *antennas, const gchar *inputs)
{
  GstXcorrObservation *observation = gst_xcorr_observation_new ();
  g_auto (GStrv) names = g_strsplit (antennas, "|", -1);

  for (gint i = 0; names[i] != NULL; i++)
    gst_xcorr_observation_add_antenna (observation, names[i], 10 - i,
        (gdouble[]){ i / 3.0, -1e-300, 1e6 / 7 }, 6.1);
  observation->input_names = inputs ? g_strsplit (inputs, "|", -1) : NULL;
  return observation;
}

/* As GDP sends it. */
static GstXcorrStream *
send_as_text (const GstXcorrStream *stream)
{
  g_autoptr (GstEvent) event = gst_xcorr_stream_tag_event (stream, NULL);
  g_autofree gchar *text =
      gst_structure_to_string (gst_event_get_structure (event));
  g_autoptr (GstEvent) received = gst_event_new_custom (
      GST_EVENT_TAG, gst_structure_new_from_string (text));
  GstXcorrStream *copy = gst_xcorr_stream_new ();
  GstTagList *tags;

  gst_event_parse_tag (received, &tags);
  gst_structure_free (copy->metadata);
  copy->metadata =
      g_value_dup_boxed (gst_tag_list_get_value_index (tags, GST_XCORR_TAG, 0));
  return copy;
}

GST_START_TEST (every_value_survives_as_text)
{
  g_autoptr (GstXcorrObservation) sent =
      new_array ("1|NULL|a \"b\", <c>; \\d|Ω", "Ω|1");
  g_autoptr (GstXcorrStream) stream = gst_xcorr_stream_new ();

  sent->telescope_name = g_strdup ("A, b=(int)3;");
  sent->instrument = g_strdup ("");
  sent->source_name = g_strdup ("J1810+1744");
  sent->latitude = -G_PI / 7;
  sent->longitude = 2.0 / 3;
  sent->altitude_m = 1019.222;
  sent->has_phase_centre = TRUE;
  sent->phase_centre_ra = G_E;
  sent->phase_centre_dec = -G_PI / 2;
  sent->dut1_s = -0.1;
  gst_xcorr_observation_to_stream (sent, stream);

  g_autoptr (GstXcorrStream) copy = send_as_text (stream);
  g_autoptr (GstXcorrObservation) got =
      gst_xcorr_observation_from_stream (copy, NULL);
  fail_unless (got != NULL && got->antennas->len == 4);
  fail_unless_equals_string (got->telescope_name, sent->telescope_name);
  fail_unless_equals_string (got->instrument, "");
  fail_unless_equals_string (got->source_name, sent->source_name);
  fail_unless (g_strv_equal ((const gchar *const *) got->input_names,
      (const gchar *const *) sent->input_names));
  fail_unless (got->latitude == sent->latitude &&
      got->longitude == sent->longitude && got->altitude_m == sent->altitude_m);
  fail_unless (got->has_phase_centre && got->phase_centre_ra == G_E &&
      got->phase_centre_dec == -G_PI / 2 && got->dut1_s == -0.1);
  for (gint i = 0; i < 4; i++) {
    const GstXcorrAntenna *antenna =
        &g_array_index (got->antennas, GstXcorrAntenna, i);

    fail_unless_equals_string (
        antenna->name, g_array_index (sent->antennas, GstXcorrAntenna, i).name);
    fail_unless (antenna->number == 10 - i && antenna->diameter_m == 6.1);
    fail_unless (antenna->position[0] == i / 3.0 &&
        antenna->position[1] == -1e-300 && antenna->position[2] == 1e6 / 7);
  }
}
GST_END_TEST

GST_START_TEST (what_is_unknown_stays_unknown)
{
  g_autoptr (GstXcorrObservation) sent = new_array ("", "a");
  g_autoptr (GstXcorrStream) stream = gst_xcorr_stream_new ();

  gst_xcorr_observation_to_stream (sent, stream);

  g_autoptr (GstXcorrStream) copy = send_as_text (stream);
  g_autoptr (GstXcorrObservation) got =
      gst_xcorr_observation_from_stream (copy, NULL);
  fail_unless (got->antennas->len == 0 && got->telescope_name == NULL &&
      !got->has_phase_centre && isnan (got->dut1_s));
  fail_unless_equals_string (got->input_names[0], "a");
}
GST_END_TEST

static const struct {
  const gchar *field;
  const gchar *value; /* NULL removes the field */
  const gchar *cause;
} damages[] = {
  { "latitude", NULL, "'latitude' is missing" },
  { "latitude", "2.0", "the latitude is 114.59" },
  { "longitude", "west", "'longitude' is missing, or does not hold" },
  { "antenna-x-m", "<1.0>", "has 1 values, but 2" },
  { "antenna-y-m", "<1.0,(double)nan>", "not on Earth" },
  { "antenna-numbers", "<3,3>", "two antennas have the number 3" },
  { "antenna-names", "<1,2>", "'antenna-names'" },
  { "input-names", "a", "'input-names'" },
  { "phase-centre-ra", "1.0", "'phase-centre-dec' is missing" },
  { "colour", "red", "'colour' is unknown" },
};

GST_START_TEST (a_malformed_tag_is_an_error)
{
  g_autoptr (GstXcorrObservation) sent = new_array ("a|b", NULL);
  g_autoptr (GstXcorrStream) stream = gst_xcorr_stream_new ();
  g_autoptr (GstStructure) tag = NULL;
  g_autoptr (GError) error = NULL;
  const gchar *field = damages[__i__].field;

  gst_xcorr_observation_to_stream (sent, stream);
  gst_structure_get (
      stream->metadata, "observation", GST_TYPE_STRUCTURE, &tag, NULL);
  gst_structure_remove_field (tag, field);
  if (damages[__i__].value != NULL) {
    g_autofree gchar *text = g_strconcat ("s,v=", damages[__i__].value, NULL);
    g_autoptr (GstStructure) parsed = gst_structure_new_from_string (text);

    gst_structure_set_value (tag, field, gst_structure_get_value (parsed, "v"));
  }
  gst_structure_set (
      stream->metadata, "observation", GST_TYPE_STRUCTURE, tag, NULL);
  fail_unless (gst_xcorr_observation_from_stream (stream, &error) == NULL);
  test_assert_mentions (error->message, damages[__i__].cause);
}
GST_END_TEST

static const struct {
  const gchar *antennas;
  const gchar *inputs;
  guint n_inputs;
  const gchar *result; /* the indices, or part of the error */
} maps[] = {
  { "a|b|c", NULL, 2, "[01]" },
  { "1c|1e|2a", "2aB|1c|1eC", 3, "[201]" },
  { "1|1c", "1c|1", 2, "[10]" },
  { "a1|a2", "a12", 1, "input 0 is antenna 'a12'" },
  { "1c|1e", "1cB|1cC", 2, "which an earlier input is too" },
  { "a|b", NULL, 3, "the telescope has only 2" },
  { "a|b", "a|b", 1, "but 2 are named" },
  { "", "a", 1, "set `telescope`" },
};

GST_START_TEST (inputs_are_matched_by_name)
{
  g_autoptr (GstXcorrObservation) observation =
      new_array (maps[__i__].antennas, maps[__i__].inputs);
  g_autoptr (GError) error = NULL;
  g_autofree guint *indices = gst_xcorr_observation_map_inputs (
      observation, maps[__i__].n_inputs, &error);
  g_autoptr (GString) result = g_string_new ("[");

  for (guint i = 0; indices != NULL && i < maps[__i__].n_inputs; i++)
    g_string_append_printf (result, "%u", indices[i]);
  g_string_append (result, indices != NULL ? "]" : error->message);
  test_assert_mentions (result->str, maps[__i__].result);
}
GST_END_TEST

static void
add_cases (TCase *cases)
{
  tcase_add_test (cases, every_value_survives_as_text);
  tcase_add_test (cases, what_is_unknown_stays_unknown);
  TEST_ADD_FOR_EACH (cases, a_malformed_tag_is_an_error, damages);
  TEST_ADD_FOR_EACH (cases, inputs_are_matched_by_name, maps);
}

TEST_MAIN (add_cases)
