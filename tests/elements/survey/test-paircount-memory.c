/* A large count takes at most 120 bytes of device memory for each point. */
#include "tests/support/launch.h"
#include "tests/support/suite.h"

#define N_POINTS 10000000
#define COUNT G_STRINGIFY (N_POINTS)

static const struct {
  const gchar *source;
  const gchar *settings;
} rows[] = {
  { "randomcatalogsrc box=1000 count=" COUNT, "bins=log:0.1:5:20 box=1000" },
  { "randomcatalogsrc box=1000 slab-size=1000000 count=" COUNT,
      "mode=s-mu bins=lin:0:5:200 bins2=lin:0:1:100" },
  { "arraytestsrc format=f32 shape=" COUNT "x4", "bins=log:1e-3:0.01:20" },
  /* The most columns: directions, redshifts, weights and regions. */
  { "catalogsrc location=sky.npy columns=ra,dec,redshift,w",
      "mode=theta-z bins=lin:0:0.001:10 bins2=lin:0:1:10 regions=64" },
};

static void
write_sky (void)
{
  test_run_free (test_launch (
      "arraytestsrc format=f32 shape=%dx4 ! arrayconvert part=abs ! "
      "arraysink location=sky.npy",
      N_POINTS));
}

GST_START_TEST (a_point_takes_at_most_120_bytes)
{
  if (g_str_has_prefix (rows[__i__].source, "catalogsrc"))
    write_sky ();

  const guint64 before = xc_device_counters ().device_bytes;
  test_run_free (test_launch ("%s ! paircount %s ! fakesink",
      rows[__i__].source, rows[__i__].settings));

  const gdouble bytes =
      (gdouble) (xc_device_counters ().device_bytes - before) / N_POINTS;
  g_print ("%s: %.1f bytes a point\n", rows[__i__].settings, bytes);
  fail_unless (bytes >= 24 && bytes <= 120, "a point took %g bytes", bytes);
}
GST_END_TEST

static void
add_cases (TCase *cases)
{
  TEST_ADD_FOR_EACH (cases, a_point_takes_at_most_120_bytes, rows);
}

TEST_MAIN_CUDA (add_cases)
