/* The properties that paircount and twopoint share. */
#include <math.h>

#include "elements/survey/count-settings.h"
#include "gst/xcorr/properties.h"

#define SETTING(name) (offset + offsetof (XcorrCountSettings, name))

GST_XCORR_DEFINE_ENUM (mode_get_type, "GstXcorrPairMode",
    { XC_PAIRS_R, "Distance", "r" },
    { XC_PAIRS_RP_PI, "Distance across and along the line of sight", "rp-pi" },
    { XC_PAIRS_S_MU, "Distance, and cosine to the line of sight", "s-mu" },
    { XC_PAIRS_THETA, "Angle in degrees", "theta" },
    { XC_PAIRS_RADIAL, "Redshift difference within an aperture", "radial" },
    { XC_PAIRS_THETA_Z, "Angle and redshift difference", "theta-z" })

GST_XCORR_DEFINE_ENUM (sight_get_type, "GstXcorrLineOfSight",
    { XCORR_SIGHT_AUTO, "z in a periodic box, else midpoint", "auto" },
    { XC_SIGHT_MIDPOINT, "From the origin to the pair's middle", "midpoint" },
    { XC_SIGHT_X, "The x axis", "x" }, { XC_SIGHT_Y, "The y axis", "y" },
    { XC_SIGHT_Z, "The z axis", "z" })

GST_XCORR_DEFINE_ENUM (method_get_type, "GstXcorrCountMethod",
    { XCORR_METHOD_EXACT, "Every pair, in float64", "exact" },
    { XCORR_METHOD_PIXELS, "Approximate: pairs of sky pixels", "pixels" },
    { XCORR_METHOD_GRID, "Approximate: a periodic density grid", "grid" })

static const gchar *
nick_of (GType type, gint value)
{
  g_autoptr (GEnumClass) values = g_type_class_ref (type);

  return g_enum_get_value (values, value)->value_nick;
}

const gchar *
xcorr_mode_name (XcPairMode mode)
{
  return nick_of (mode_get_type (), (gint) mode);
}

const gchar *
xcorr_line_of_sight_name (XcLineOfSight line_of_sight)
{
  return nick_of (sight_get_type (), (gint) line_of_sight);
}

const gchar *
xcorr_method_name (XcorrCountMethod method)
{
  return nick_of (method_get_type (), (gint) method);
}

const gchar *
xcorr_bins_property_name (guint binning)
{
  static const gchar *const names[] = { "bins", "bins2", "bins3" };

  return names[binning];
}

/* The ranges are wide because GLib only warns of a value outside them, and
 * carries on with the default. */
static void
add_number (gpointer klass, gsize offset, const gchar *name, const gchar *nick,
    const gchar *blurb, gdouble default_value)
{
  GST_XCORR_ADD_PROPERTY (klass, offset, double, name, nick, blurb, -INFINITY,
      G_MAXDOUBLE, default_value);
}

static void
add_count (gpointer klass, gsize offset, const gchar *name, const gchar *nick,
    const gchar *blurb)
{
  GST_XCORR_ADD_PROPERTY (
      klass, offset, uint, name, nick, blurb, 0, G_MAXINT, 0);
}

void
xcorr_count_settings_install (gpointer klass, gsize offset)
{
  GST_XCORR_ADD_PROPERTY (klass, SETTING (mode), enum, "mode", "Mode",
      "What pairs are binned by", mode_get_type (), XC_PAIRS_R);
  GST_XCORR_ADD_PROPERTY (klass, SETTING (bins[0]), string, "bins", "Bins",
      "Edges of r, rp, s, theta, or in mode radial dz: lin:LO:HI:N, "
      "log:LO:HI:N, numbers separated by commas, or @FILE",
      NULL);
  GST_XCORR_ADD_PROPERTY (klass, SETTING (bins[1]), string, "bins2",
      "Second bins", "Edges of pi, mu, dz, or in mode radial the mean redshift",
      NULL);
  GST_XCORR_ADD_PROPERTY (klass, SETTING (bins[2]), string, "bins3",
      "Third bins", "Edges of the mean redshift in mode theta-z", NULL);
  GST_XCORR_ADD_PROPERTY (klass, SETTING (box), string, "box", "Periodic box",
      "The side of a cube, or the periods of x, y and z as in 100x100x0, where "
      "0 is open; unset takes the stream's box-size, and none ignores that",
      NULL);
  GST_XCORR_ADD_PROPERTY (klass, SETTING (line_of_sight), enum, "los",
      "Line of sight", "For the modes rp-pi and s-mu", sight_get_type (),
      XCORR_SIGHT_AUTO);
  add_number (klass, SETTING (aperture_deg), "aperture-deg", "Aperture",
      "Mode radial counts the pairs closer than this angle; 0 is unset", 0);

  add_number (klass, SETTING (omega_m), "omega-m", "Matter density",
      "For distances from redshifts; -inf is unset", XCORR_UNSET_DENSITY);
  add_number (klass, SETTING (omega_lambda), "omega-lambda",
      "Dark energy density", "The default, -inf, stands for 1 - omega-m",
      XCORR_UNSET_DENSITY);
  add_number (klass, SETTING (w), "w", "Equation of state",
      "The pressure of dark energy over its density", -1);

  GST_XCORR_ADD_PROPERTY (klass, SETTING (method), enum, "method", "Method",
      "How pairs are counted", method_get_type (), XCORR_METHOD_EXACT);
  add_count (klass, SETTING (pixels), "pixels", "Rings of pixels",
      "For method=pixels: the sky has so many rings, each of twice as many "
      "pixels");
  add_count (klass, SETTING (grid), "grid", "Grid cells",
      "For method=grid: cells along the box's longest side");
  add_count (klass, SETTING (regions), "regions", "Jackknife regions",
      "Make so many regions; 0 takes the column `region`, if there is one");
  gst_xcorr_checkpoint_install (klass, SETTING (memory.settings));
  gst_xcorr_shard_install (klass, SETTING (shard));
}
