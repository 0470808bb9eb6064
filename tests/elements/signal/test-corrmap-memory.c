/* corrmap's device memory stays within 1.25 times its inputs and output. */
#include "tests/support/launch.h"
#include "tests/support/suite.h"

#define SIDE 4096

/* Each takes another path: direct, converted, through scratch, and searching.
 */
static const struct {
  const gchar *format;
  const gchar *settings;
  guint bytes_per_pixel; /* of both inputs and the output */
} rows[] = {
  { "cf32", "window=31x31", 24 },
  { "f32", "window=9x9 normalize=zncc", 12 },
  { "cf16", "window=5x5", 12 },
  { "f32", "window=255x255 normalize=zncc", 12 },
  { "f32", "window=9x9 normalize=zncc search=-4:4x-4:4", 20 },
};

GST_START_TEST (scratch_is_a_small_part_of_the_data)
{
  const guint64 data_bytes =
      (guint64) SIDE * SIDE * rows[__i__].bytes_per_pixel;
  g_autofree gchar *source = g_strdup_printf (
      "arraytestsrc format=%s shape=%dx%d", rows[__i__].format, SIDE, SIDE);
  const guint64 before = xc_device_counters ().device_bytes;

  test_run_free (test_launch (
      "corrmap name=m %s ! fakesink %s ! m.sink %s seed=1 ! m.reference",
      rows[__i__].settings, source, source));

  const gdouble ratio =
      (gdouble) (xc_device_counters ().device_bytes - before) /
      (gdouble) data_bytes;
  g_print ("%s %s: %.3f times the data\n", rows[__i__].format,
      rows[__i__].settings, ratio);
  fail_unless (ratio >= 1 && ratio <= 1.25, "it took %g times the data", ratio);
}
GST_END_TEST

static void
add_cases (TCase *cases)
{
  TEST_ADD_FOR_EACH (cases, scratch_is_a_small_part_of_the_data, rows);
}

TEST_MAIN_CUDA (add_cases)
