/* Telescope and observation files, as they reach a stream. */
#include "plugin/content/observation.h"
#include "tests/support/launch.h"
#include "tests/support/naive-sky.h"
#include "tests/support/suite.h"

/* On the equator at longitude 90: east is -x, north is z and up is y. */
#define SITE \
  "telescope_name = 'T'\nlatitude = 0\nlongitude = '90:00:00'\naltitude = " \
  "10\n"
#define FRAME(name) "antenna_position_frame = '" name "'\n"
#define ANTENNA(name, number, position) \
  "[[antennas]]\nname = " name "\nnumber = " number "\nposition = " position \
  "\n"
#define LOCAL ANTENNA ("'a'", "4", "[1, 2.0, 3]")
#define ECEF ANTENNA ("'a'", "4", "[-1, 6378150, 2]")
#define SOURCE "skysimsrc samples=1 "
#define SINK " ! fakesink name=out"

static GstXcorrObservation *
read_telescope (const gchar *text)
{
  test_write_file ("t.toml", text, -1);

  g_autoptr (TestRun) run = test_launch (SOURCE "telescope=t.toml" SINK);
  return gst_xcorr_observation_from_stream (run->stream, NULL);
}

static const gchar *const one_antenna[] = {
  SITE LOCAL,
  SITE ECEF,
  SITE FRAME ("ENU") LOCAL,
  SITE FRAME ("ecef") ECEF,
  SITE FRAME ("xyz") ANTENNA ("'a'", "4", "[-1, 3, 2]"),
  "\xef\xbb\xbf# From Windows\r\n" SITE
  "operator = 'Zoë'\r\nbuilt = 2007-10-11\n"
  "antennas = [{ name = ' a ', number = 4.0, position = [1, 2, 3] }]",
};

GST_START_TEST (every_frame_gives_the_same_antenna)
{
  g_autoptr (GstXcorrObservation) got = read_telescope (one_antenna[__i__]);
  const GstXcorrAntenna *antenna = (GstXcorrAntenna *) got->antennas->data;

  fail_unless_equals_string (got->telescope_name, "T");
  fail_unless (got->latitude == 0 && got->altitude_m == 10);
  test_assert_near (got->longitude, G_PI / 2, 1e-15);
  fail_unless (got->antennas->len == 1 && antenna->number == 4);
  fail_unless_equals_string (antenna->name, "a");
  test_assert_near (antenna->position[0], -1, 1e-8);
  test_assert_near (antenna->position[1], 3, 1e-8);
  test_assert_near (antenna->position[2], 2, 1e-8);
}
GST_END_TEST

GST_START_TEST (an_antennas_diameter_wins_over_the_default)
{
  g_autoptr (GstXcorrObservation) got =
      read_telescope (SITE "antenna_diameter = 6.1\n" LOCAL
                           "diameter = 25\n" ANTENNA ("7", "5", "[0, 0, 0]"));
  const GstXcorrAntenna *antennas = (GstXcorrAntenna *) got->antennas->data;

  fail_unless (antennas[0].diameter_m == 25 && antennas[1].diameter_m == 6.1);
}
GST_END_TEST

typedef struct {
  const gchar *text;
  const gchar *cause;
} Mistake;

static const Mistake bad_telescopes[] = {
  { "", "telescope file 't.toml': 'telescope_name' is missing" },
  { SITE "x = [1,", "line 5" },
  { SITE, "'antennas' is missing" },
  { SITE "antennas = [1]", "an [[antennas]] table" },
  { "telescope_name = 'T'\nlatitude = '40,5'", "'latitude' is '40,5'" },
  { "telescope_name = 'T'\nlatitude = 120\nlongitude = 40\naltitude = 0",
      "the latitude is 120 degrees" },
  { SITE FRAME ("itrf") LOCAL, "\"ecef\", \"enu\" or \"xyz\"" },
  { SITE FRAME ("ecef") LOCAL, "far from the ground" },
  { SITE FRAME ("xyz") ECEF, "far from the ground" },
  { SITE ECEF ANTENNA ("'b'", "5", "[1, 2, 3]"), "[[antennas]] table 2" },
  { SITE ANTENNA ("'a'", "4", "[1, 2]"), "'position' is [1, 2], but" },
  { SITE ANTENNA ("'a'", "4", "[1, 2, nan]"), "three numbers" },
  { SITE ANTENNA ("'a'", "-1", "[1, 2, 3]"), "'number' is -1" },
  { SITE ANTENNA ("'a'", "4294967300", "[1, 2, 3]"), "a whole number" },
  { SITE ANTENNA ("''", "4", "[1, 2, 3]"), "'name' is ''" },
  { SITE LOCAL LOCAL, "two antennas have the name 'a'" },
  { SITE LOCAL ANTENNA ("'b'", "4", "[1, 2, 3]"), "have the number 4" },
  { SITE LOCAL "diameter = -1", "diameter of -1" },
  { SITE "antenna_postion_frame = 'xyz'\n" LOCAL, "antenna_position_frame" },
  { SITE LOCAL FRAME ("xyz"), "above the first [[antennas]]" },
  { SITE "Altitude = 5\n" LOCAL, "the key 'altitude' twice" },
  { "a.b.c.d.e.f.g.h.i.j.k.l.m.n.o.p.q.r.s = 1", "nested too deeply" },
};

GST_START_TEST (a_bad_telescope_file_names_its_mistake)
{
  test_write_file ("t.toml", bad_telescopes[__i__].text, -1);
  test_launch_fails (
      bad_telescopes[__i__].cause, SOURCE "telescope=t.toml" SINK);
}
GST_END_TEST

GST_START_TEST (what_is_no_text_file_is_refused)
{
  test_write_file ("binary.toml", "t\0=\0", 4);
  test_launch_fails ("is not text", SOURCE "telescope=binary.toml" SINK);
  test_launch_fails ("No such file", SOURCE "telescope=absent.toml" SINK);
  test_launch_fails ("not a regular file", SOURCE "telescope=." SINK);
  test_launch_fails ("/dev/zero", SOURCE "telescope=/dev/zero" SINK);
}
GST_END_TEST

GST_START_TEST (input_map_gives_the_inputs_and_the_feeds)
{
  test_copy_example_array ();
  test_write_file ("o.toml",
      "instrument = 'I'\n"
      "input_map = [['a5', 'l'], ['a5', 'r'], ['a2B', 'L'], ['a2B', 'R']]",
      -1);

  g_autoptr (TestRun) run =
      test_launch (SOURCE "telescope=array.toml observation=o.toml" SINK);
  g_autoptr (GstXcorrObservation) got =
      gst_xcorr_observation_from_stream (run->stream, NULL);
  g_autofree gchar *names = g_strjoinv (" ", got->input_names);
  fail_unless_equals_string (names, "a5 a2B");
  fail_unless_equals_string (got->instrument, "I");
  fail_unless_equals_string (
      gst_xcorr_info_get_text (&run->stream->info, GST_XCORR_FEEDS, ""), "L:R");
}
GST_END_TEST

static const Mistake bad_maps[] = {
  { "[]", "observation file 'o.toml': 'input_map' is" },
  { "['a1', 'x']", "'input_map[0]' is 'a1'" },
  { "[['a1', 'x'], ['a1', 'h']]", "'input_map[1]' is ['a1', 'h']" },
  { "[['a1', 'x'], ['a1', 'x']]", "the feeds X and X" },
  { "[['a1', 'x'], ['a1', 'r']]", "the feeds X and R" },
  { "[['a1', 'x'], ['a1', 'y'], ['a2', 'y'], ['a2', 'x']]", "input_map[2]" },
  { "[['a1', 'x'], ['a1', 'y'], ['a2', 'x'], ['a3', 'y']]", "input_map[3]" },
  { "[['a1', 'x'], ['a1', 'y'], ['a2', 'x']]", "lacks feed Y" },
  { "[['a1', 'x'], ['a2', 'x']]", "but the data has 2" },
  { "[['b1', 'x'], ['b1', 'y']]", "no such antenna" },
};

GST_START_TEST (a_bad_input_map_names_its_mistake)
{
  g_autofree gchar *text =
      g_strconcat ("input_map = ", bad_maps[__i__].text, NULL);

  test_copy_example_array ();
  test_write_file ("o.toml", text, -1);
  test_launch_fails (bad_maps[__i__].cause,
      SOURCE "telescope=array.toml observation=o.toml" SINK);
}
GST_END_TEST

static void
add_cases (TCase *cases)
{
  TEST_ADD_FOR_EACH (cases, every_frame_gives_the_same_antenna, one_antenna);
  tcase_add_test (cases, an_antennas_diameter_wins_over_the_default);
  TEST_ADD_FOR_EACH (
      cases, a_bad_telescope_file_names_its_mistake, bad_telescopes);
  tcase_add_test (cases, what_is_no_text_file_is_refused);
  tcase_add_test (cases, input_map_gives_the_inputs_and_the_feeds);
  TEST_ADD_FOR_EACH (cases, a_bad_input_map_names_its_mistake, bad_maps);
}

TEST_MAIN (add_cases)
