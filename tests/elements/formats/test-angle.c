/* Angles as text. */
#include "elements/formats/text/angle.h"
#include "tests/support/naive-sky.h"
#include "tests/support/suite.h"

static const struct {
  const gchar *text;
  gdouble value;
} angles[] = { { "12", 12 }, { " -1.25e1 ", -12.5 }, { "+.5", 0.5 },
  { "12:30", 12.5 }, { "12:7.5", 12.125 }, { "-00:30:36", -0.51 },
  { "-121:28:24.0", -(121 + 28 / 60.0 + 24 / 3600.0) } };

GST_START_TEST (decimal_and_sexagesimal_text_is_read)
{
  gdouble value = 0;

  fail_unless (xcorr_angle_parse (angles[__i__].text, &value, NULL));
  test_assert_near (value, angles[__i__].value, 1e-13);
}
GST_END_TEST

static const gchar *const mistakes[] = { "", "-", ".", "--1", "1,5", "nan",
  "inf", "1e999", "0x10", "12:", ":30", "12:60", "12:30:61", "12:-30",
  "12.5:30", "1:2:3:4", "12 30 00", "40N" };

GST_START_TEST (other_text_is_refused)
{
  g_autoptr (GError) error = NULL;
  gdouble value;

  fail_if (xcorr_angle_parse (mistakes[__i__], &value, &error));
  test_assert_mentions (error->message, "is not an angle");
}
GST_END_TEST

static const struct {
  gdouble value;
  guint n_decimals;
  const gchar *text;
} printed[] = { { -0.51, 2, "-00:30:36.00" }, { 121.5, 0, "121:30:00" },
  { 1.99999999, 3, "02:00:00.000" }, { -1e-12, 1, "00:00:00.0" } };

GST_START_TEST (printing_rounds_once)
{
  g_autofree gchar *text =
      xcorr_angle_print (printed[__i__].value, printed[__i__].n_decimals);

  fail_unless_equals_string (text, printed[__i__].text);
}
GST_END_TEST

GST_START_TEST (only_a_sexagesimal_right_ascension_is_in_hours)
{
  gdouble ra = 0, dec = 0;

  fail_unless (xcorr_direction_parse ("10:30:00, -5:30", &ra, &dec, NULL));
  test_assert_near (ra / TEST_DEGREE, 157.5, 1e-12);
  test_assert_near (dec / TEST_DEGREE, -5.5, 1e-12);
  fail_unless (xcorr_direction_parse ("10.5,-5.5", &ra, &dec, NULL));
  test_assert_near (ra / TEST_DEGREE, 10.5, 1e-12);
}
GST_END_TEST

static const gchar *const directions[] = { "", "10", "1,2,3", "-1,0", "361,0",
  "25:00:00,0", "0,90.1" };

GST_START_TEST (an_impossible_direction_is_refused)
{
  gdouble ra, dec;

  fail_if (xcorr_direction_parse (directions[__i__], &ra, &dec, NULL));
}
GST_END_TEST

static void
add_cases (TCase *cases)
{
  TEST_ADD_FOR_EACH (cases, decimal_and_sexagesimal_text_is_read, angles);
  TEST_ADD_FOR_EACH (cases, other_text_is_refused, mistakes);
  TEST_ADD_FOR_EACH (cases, printing_rounds_once, printed);
  tcase_add_test (cases, only_a_sexagesimal_right_ascension_is_in_hours);
  TEST_ADD_FOR_EACH (cases, an_impossible_direction_is_refused, directions);
}

TEST_MAIN (add_cases)
