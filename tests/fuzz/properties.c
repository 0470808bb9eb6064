/* The small grammars of properties. The first line names one. */
#include <math.h>
#include <string.h>

#include "elements/formats/catalog/expression.h"
#include "elements/formats/file-list.h"
#include "elements/formats/text/angle.h"
#include "elements/formats/text/sizes.h"
#include "elements/survey/bins.h"
#include "gst/xcorr/error.h"
#include "plugin/embed/launch-values.h"
#include "tests/fuzz/fuzz.h"

static gboolean
read_angle (const gchar *text, GError **error)
{
  gdouble value;
  gdouble again;

  if (!xcorr_angle_parse (text, &value, error))
    return FALSE;
  FUZZ_REQUIRE (isfinite (value));
  if (fabs (value) > 360)
    return TRUE;

  g_autofree gchar *printed = xcorr_angle_print (value, 6);
  FUZZ_REQUIRE (xcorr_angle_parse (printed, &again, NULL));
  FUZZ_REQUIRE (fabs (again - value) < 1e-9);
  return TRUE;
}

static gboolean
read_direction (const gchar *text, GError **error)
{
  gdouble ra;
  gdouble dec;

  if (!xcorr_direction_parse (text, &ra, &dec, error))
    return FALSE;
  FUZZ_REQUIRE (isfinite (ra) && fabs (dec) < 1.5708);
  return TRUE;
}

static gboolean
read_sizes (const gchar *text, GError **error)
{
  guint64 sizes[2][GST_XCORR_MAX_RANK] = { 0 };
  guint rank;

  if (!xcorr_sizes_parse (
          "shape", text, GST_XCORR_MAX_RANK, sizes[0], &rank, error))
    return FALSE;

  g_autofree gchar *printed = xcorr_sizes_to_string (sizes[0], rank, "x");
  FUZZ_REQUIRE (
      xcorr_sizes_parse ("shape", printed, rank, sizes[1], &rank, NULL));
  FUZZ_REQUIRE (memcmp (sizes[0], sizes[1], sizeof sizes[0]) == 0);
  return TRUE;
}

static gboolean
parse_bins (const gchar *text, GError **error)
{
  XcBinning bins;
  XcBinning again;

  if (!xcorr_bins_parse ("bins", text, &bins, error))
    return FALSE;

  g_autofree gchar *printed = xcorr_bins_to_string (&bins);
  FUZZ_REQUIRE (xcorr_bins_parse ("bins", printed, &again, NULL));
  FUZZ_REQUIRE (bins.n_bins > 0 && again.n_bins == bins.n_bins);
  FUZZ_REQUIRE (bins.edges[0] >= 0 && isfinite (bins.edges[bins.n_bins]));
  for (gsize i = 0; i <= bins.n_bins; i++)
    FUZZ_REQUIRE (again.edges[i] == bins.edges[i] &&
        (i == 0 || bins.edges[i] > bins.edges[i - 1]));
  g_free ((gpointer) bins.edges);
  g_free ((gpointer) again.edges);
  return TRUE;
}

static gboolean
read_bins (const gchar *text, GError **error)
{
  const gchar *colon = strrchr (text, ':');
  const gdouble count = colon != NULL ? g_ascii_strtod (colon + 1, NULL) : 0;

  /* Millions of bins are allowed, and take seconds. */
  if (count > 10000 && count <= 1 << 24)
    return TRUE;
  if (strchr (text, '@') == NULL)
    return parse_bins (text, error);
  fuzz_write_file (
      "input", (FuzzInput){ (const guint8 *) text + 1, strlen (text) - 1 });
  return parse_bins ("@input", error);
}

static gint
find_slot (const gchar *name, gpointer data, GError **error)
{
  if (name[0] >= 'x' && name[0] <= 'z')
    return name[0] - 'x';
  GST_XCORR_BAD_SETTINGS (error, "no column %s", name);
  return -1;
}

/* A row's result must not depend on the rows beside it. */
static gboolean
read_expression (const gchar *text, GError **error)
{
  static const gdouble values[3][2] = { { 0, 1.5 }, { NAN, -2 }, { 1e308, 7 } };
  g_autoptr (XcorrExpression) expression =
      xcorr_expression_new (text, find_slot, NULL, error);
  gdouble both[2];
  gdouble alone;

  if (expression == NULL)
    return FALSE;
  xcorr_expression_evaluate (expression, (const gdouble *) values, 2, 2, both);
  xcorr_expression_evaluate (
      expression, (const gdouble *) values + 1, 2, 1, &alone);
  FUZZ_REQUIRE (alone == both[1] || (isnan (alone) && isnan (both[1])));
  return TRUE;
}

static gboolean
read_location (const gchar *text, GError **error)
{
  /* This keeps it within the folder. */
  g_autofree gchar *location = g_strdelimit (g_strdup (text), "/~", '_');

  fuzz_write_file ("part.2", (FuzzInput){ (const guint8 *) "", 0 });
  fuzz_write_file ("part.10", (FuzzInput){ (const guint8 *) "", 0 });

  g_autoptr (GPtrArray) paths = xcorr_file_list_expand (location, error);
  FUZZ_REQUIRE (paths == NULL || paths->len > 0);
  return paths != NULL;
}

static const struct {
  const gchar *name;
  gboolean (*read) (const gchar *text, GError **error);
} grammars[] = {
  { "angle", read_angle },
  { "bins", read_bins },
  { "direction", read_direction },
  { "expression", read_expression },
  { "launch-line", xcorr_launch_values_check },
  { "location", read_location },
  { "sizes", read_sizes },
};

gboolean
fuzz_property (FuzzInput input)
{
  g_autofree gchar *name = fuzz_take_line (&input);
  g_autofree gchar *text = fuzz_text (input);
  GError *error = NULL;

  for (gsize i = 0; i < G_N_ELEMENTS (grammars); i++)
    if (g_str_equal (name, grammars[i].name))
      return fuzz_check_outcome (grammars[i].read (text, &error), &error);
  return FALSE;
}
