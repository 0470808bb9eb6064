/* pipelines/image, on a simulated file. */
#include "tests/support/array-lines.h"
#include "tests/support/arrays.h"
#include "tests/support/shell.h"
#include "tests/support/suite.h"

/* 100 arcseconds east and north of the centre. */
#define SIMULATE(settings) \
  "skysimsrc telescope=array.toml channels=2 samples=256 sefd-jy=1 " \
  "point-sources=140.032084,30.027774,10 " settings \
  " ! correlator ! uvh5sink location=obs.uvh5"

static void
simulate (const gchar *line)
{
  test_copy_example_array ();
  test_run_free (test_launch ("%s", line));
}

static gsize
find_peak (const gchar *line)
{
  g_autoptr (GBytes) bytes =
      test_output_of ("%s ! arrayconvert format=f32", line);
  const gfloat *values = g_bytes_get_data (bytes, NULL);
  gsize peak = 0;

  for (gsize i = 0; i < g_bytes_get_size (bytes) / sizeof (gfloat); i++)
    peak = values[i] > values[peak] ? i : peak;
  return peak;
}

GST_START_TEST (the_source_is_in_its_place_in_the_image_and_the_picture)
{
  simulate (__i__ == 0 ? SIMULATE ("phase-centre=140,30") : SIMULATE (""));
  test_shell_well ("cp obs.uvh5 \"$2.uvh5\"; image --size 32 --pixel-arcsec 20 "
                   "$1 \"$2.uvh5\"",
      __i__ == 0 ? "" : "--phase-centre=140,30");
  fail_unless_equals_uint64 (
      find_peak ("arraysrc location=image.fits region=0,0"),
      (16 + 5) * 32 + 16 - 5);
  fail_unless_equals_uint64 (
      find_peak ("filesrc location=image.png ! pngdec ! videotoarray"),
      (15 - 5) * 32 + 16 - 5);
}
GST_END_TEST

GST_START_TEST (the_file_gives_the_size_and_the_pixel)
{
  simulate (SIMULATE ("phase-centre=140,30"));

  /* A third of 1/1000 radians; at 1.4 GHz, 4 m give a beam of 161 of those. */
  g_auto (TestOutcome) outcome =
      test_shell ("image --print --uv-max 1000 --diameter-m 4 obs.uvh5", "", 0);
  test_assert_mentions (outcome.output, "size=192 pixel-arcsec=68.75");
  test_shell_well ("image obs.uvh5 -o out.fits", "");
  test_assert_files ("array.toml obs.uvh5 out.fits out.png");
}
GST_END_TEST

GST_START_TEST (unphased_data_is_explained_and_old_outputs_stay)
{
  simulate (SIMULATE (""));
  test_write_file ("image.fits", "old", 3);

  g_auto (TestOutcome) outcome = test_shell ("image obs.uvh5", "", 1);
  test_assert_mentions (outcome.errors, "--phase-centre");
  test_assert_holds (test_read_file ("image.fits"), "old", 3);
  test_assert_files ("array.toml image.fits obs.uvh5");
}
GST_END_TEST

GST_START_TEST (a_diameter_reaches_only_a_dishs_beam)
{
  simulate (SIMULATE ("phase-centre=140,30"));
  test_shell_well ("image --size 16 --diameter-m 4 obs.uvh5", "");

  g_auto (TestOutcome) outcome =
      test_shell ("image --print --diameter-m 4 --beam airy obs.uvh5", "", 0);
  test_assert_mentions (outcome.output, "beam=airy diameter-m=4");
}
GST_END_TEST

GST_START_TEST (an_unknown_property_of_the_reader_is_named)
{
  simulate (SIMULATE ("phase-centre=140,30"));

  g_auto (TestOutcome) outcome =
      test_shell ("image --read chanels=0 obs.uvh5", "", 1);
  test_assert_mentions (outcome.errors, "chanels");
}
GST_END_TEST

static void
add_cases (TCase *cases)
{
  tcase_add_loop_test (
      cases, the_source_is_in_its_place_in_the_image_and_the_picture, 0, 2);
  tcase_add_test (cases, the_file_gives_the_size_and_the_pixel);
  tcase_add_test (cases, a_diameter_reaches_only_a_dishs_beam);
  tcase_add_test (cases, an_unknown_property_of_the_reader_is_named);
  tcase_add_test (cases, unphased_data_is_explained_and_old_outputs_stay);
}

TEST_MAIN (add_cases)
