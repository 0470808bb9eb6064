#include "elements/survey/count-settings.h"

#include <math.h>

#include "elements/survey/bins.h"
#include "elements/survey/number-text.h"
#include "kernels/density/density.h"
#include "kernels/pixels/pixels.h"
#include "plugin/error.h"

static const struct {
  guint n_needed;
  XcorrQuantity quantities[XC_PAIR_MAX_BINNINGS];
} modes[] = {
  [XC_PAIRS_R] = { 1, { { "r", "r" } } },
  [XC_PAIRS_RP_PI] = { 2, { { "rp", "rₚ" }, { "pi", "π" } } },
  [XC_PAIRS_S_MU] = { 2, { { "s", "s" }, { "mu", "μ" } } },
  [XC_PAIRS_THETA] = { 1, { { "theta", "θ" } } },
  [XC_PAIRS_RADIAL] = { 1, { { "dz", "Δz" }, { "zmean", "mean z" } } },
  [XC_PAIRS_THETA_Z] = { 2,
      { { "theta", "θ" }, { "dz", "Δz" }, { "zmean", "mean z" } } },
};

static gboolean
read_binnings (
    XcorrCountPlan *plan, const XcorrCountSettings *settings, GError **error)
{
  XcPairSpec *spec = &plan->spec;
  const gchar *mode = xcorr_mode_name (spec->mode);

  for (guint i = 0; i < XC_PAIR_MAX_BINNINGS; i++) {
    const gchar *property = xcorr_bins_property_name (i);
    const gchar *quantity = plan->quantities[i].name;
    const gchar *text = settings->bins[i];

    if (text == NULL && i < modes[spec->mode].n_needed)
      return GST_XCORR_BAD_SETTINGS (error,
          "mode=%s needs %s, the edges of %s: lin:LO:HI:N, log:LO:HI:N, "
          "numbers separated by commas, or @FILE",
          mode, property, quantity);
    if (text == NULL)
      continue;
    if (quantity == NULL)
      return GST_XCORR_BAD_SETTINGS (error,
          "mode=%s has no use for %s=%s; remove it, or choose another mode",
          mode, property, text);
    if (!xcorr_bins_parse (property, text, &spec->binnings[i], error))
      return FALSE;
    spec->n_binnings++;
  }
  return TRUE;
}

static gboolean
parse_box (const gchar *text, gdouble box[3], GError **error)
{
  g_auto (GStrv) sides = g_strsplit (text, "x", -1);
  const guint n_sides = g_strv_length (sides);
  gboolean is_valid = n_sides == 1 || n_sides == 3;

  for (guint k = 0; is_valid && k < 3; k++)
    is_valid = xcorr_number_parse (sides[k % n_sides], &box[k]) && box[k] >= 0;
  return is_valid ||
      GST_XCORR_BAD_SETTINGS (error,
          "box=%s is not a box; give the side of a cube, the periods of x, y "
          "and z as in 100x100x0, where 0 is open, or none",
          text);
}

static gboolean
take_box_from_streams (const GstXcorrStream *const *streams,
    const gchar *const *names, guint n_inputs, gdouble box[3], GError **error)
{
  guint source = 0;

  for (guint i = 0; i < n_inputs; i++) {
    const gdouble side = streams[i] != NULL
        ? gst_xcorr_info_get_number (&streams[i]->info, GST_XCORR_BOX_SIZE, 0)
        : 0;

    if (side == 0)
      continue;
    if (box[0] != 0 && side != box[0]) {
      g_autofree gchar *first = xcorr_number_to_string (box[0]);
      g_autofree gchar *second = xcorr_number_to_string (side);

      return GST_XCORR_BAD_SETTINGS (error,
          "'%s' fills a box of %s and '%s' one of %s; set box to the side that "
          "is meant, or to none",
          names[source], first, names[i], second);
    }
    box[0] = box[1] = box[2] = side;
    source = i;
  }
  return TRUE;
}

gboolean
xcorr_count_plan_is_periodic (const XcorrCountPlan *plan)
{
  const gdouble *box = plan->spec.box;

  return box[0] > 0 || box[1] > 0 || box[2] > 0;
}

static gboolean
read_geometry (
    XcorrCountPlan *plan, const XcorrCountSettings *settings, GError **error)
{
  XcPairSpec *spec = &plan->spec;
  const gchar *mode = xcorr_mode_name (spec->mode);
  const gboolean is_periodic = xcorr_count_plan_is_periodic (plan);
  g_autofree gchar *aperture = xcorr_number_to_string (settings->aperture_deg);

  if (is_periodic && plan->uses_angles)
    return GST_XCORR_BAD_SETTINGS (error,
        "mode=%s measures angles from the origin, so it cannot be periodic; "
        "remove box=%s",
        mode, settings->box);

  spec->aperture_deg = settings->aperture_deg;
  if (spec->mode != XC_PAIRS_RADIAL && spec->aperture_deg != 0)
    return GST_XCORR_BAD_SETTINGS (error,
        "mode=%s has no aperture; remove aperture-deg=%s, or set mode=radial",
        mode, aperture);
  if (spec->mode == XC_PAIRS_RADIAL &&
      !(spec->aperture_deg > 0 && spec->aperture_deg <= 180))
    return GST_XCORR_BAD_SETTINGS (error,
        "mode=radial counts the pairs closer than aperture-deg, which is %s; "
        "set it above 0, and to at most 180",
        aperture);

  spec->line_of_sight = is_periodic ? XC_SIGHT_Z : XC_SIGHT_MIDPOINT;
  if (settings->line_of_sight == XCORR_SIGHT_AUTO ||
      (spec->mode != XC_PAIRS_RP_PI && spec->mode != XC_PAIRS_S_MU))
    return TRUE;
  spec->line_of_sight = (XcLineOfSight) settings->line_of_sight;
  return !is_periodic || spec->line_of_sight != XC_SIGHT_MIDPOINT ||
      GST_XCORR_BAD_SETTINGS (error,
          "los=midpoint needs an observer, and a periodic box has none; set "
          "los to x, y or z, or set box=none");
}

static gboolean
read_cosmology (
    XcorrCountPlan *plan, const XcorrCountSettings *settings, GError **error)
{
  plan->has_cosmology = settings->omega_m != XCORR_UNSET_DENSITY;
  if (!plan->has_cosmology)
    return plan->uses_angles ||
        (settings->omega_lambda == XCORR_UNSET_DENSITY && settings->w == -1) ||
        GST_XCORR_BAD_SETTINGS (error,
            "omega-lambda and w mean nothing without omega-m; set that too, as "
            "in omega-m=0.315");

  plan->cosmology = (XcCosmology){ settings->omega_m,
    settings->omega_lambda != XCORR_UNSET_DENSITY ? settings->omega_lambda
                                                  : 1 - settings->omega_m,
    settings->w };
  if (settings->omega_m >= 0 && isfinite (settings->w))
    return TRUE;

  g_autofree gchar *omega_m = xcorr_number_to_string (settings->omega_m);
  g_autofree gchar *w = xcorr_number_to_string (settings->w);
  return GST_XCORR_BAD_SETTINGS (error,
      "omega-m=%s w=%s is no cosmology; omega-m must be 0 or more, and w "
      "finite",
      omega_m, w);
}

/* The property that sets a method's resolution has the method's name. */
static gboolean
read_resolution (XcorrCountPlan *plan, XcorrCountMethod method,
    XcPairMode its_mode, guint resolution, guint most, GError **error)
{
  const gchar *name = xcorr_method_name (method);

  if (plan->method != method)
    return resolution == 0 ||
        GST_XCORR_BAD_SETTINGS (error,
            "%s=%u has no effect unless method=%s; set that, or remove it",
            name, resolution, name);
  if (plan->spec.mode != its_mode)
    return GST_XCORR_BAD_SETTINGS (error,
        "method=%s is only for mode=%s; for mode=%s, set method=exact", name,
        xcorr_mode_name (its_mode), xcorr_mode_name (plan->spec.mode));
  plan->resolution = resolution;
  return (resolution > 0 && resolution <= most) ||
      GST_XCORR_BAD_SETTINGS (error,
          "method=%s needs its resolution from 1 to %u, as in %s=256, but that "
          "is %u",
          name, most, name, resolution);
}

static gboolean
read_method (
    XcorrCountPlan *plan, const XcorrCountSettings *settings, GError **error)
{
  const gdouble *box = plan->spec.box;

  plan->method = (XcorrCountMethod) settings->method;
  plan->regions = settings->regions;
  if (!read_resolution (plan, XCORR_METHOD_PIXELS, XC_PAIRS_THETA,
          settings->pixels, XC_PIXELS_MAX_RINGS, error) ||
      !read_resolution (plan, XCORR_METHOD_GRID, XC_PAIRS_R, settings->grid,
          XC_DENSITY_MAX_CELLS, error))
    return FALSE;
  if (plan->method == XCORR_METHOD_GRID &&
      (box[0] == 0 || box[1] == 0 || box[2] == 0))
    return GST_XCORR_BAD_SETTINGS (error,
        "method=grid needs a box that is periodic on all three axes; set box, "
        "or method=exact");
  return plan->regions <= XC_PAIR_MAX_REGIONS ||
      GST_XCORR_BAD_SETTINGS (error,
          "regions=%u is too many; at most %d are possible", plan->regions,
          XC_PAIR_MAX_REGIONS);
}

gboolean
xcorr_count_plan_init (XcorrCountPlan *plan, const XcorrCountSettings *settings,
    const GstXcorrStream *const *streams, const gchar *const *names,
    guint n_inputs, GError **error)
{
  const XcPairMode mode = (XcPairMode) settings->mode;

  plan->spec.mode = mode;
  plan->quantities = modes[mode].quantities;
  plan->uses_redshifts = mode == XC_PAIRS_RADIAL || mode == XC_PAIRS_THETA_Z;
  plan->uses_angles = mode == XC_PAIRS_THETA || plan->uses_redshifts;

  if (settings->box == NULL && !plan->uses_angles &&
      !take_box_from_streams (streams, names, n_inputs, plan->spec.box, error))
    return FALSE;
  if (settings->box != NULL && !g_str_equal (settings->box, "none") &&
      !parse_box (settings->box, plan->spec.box, error))
    return FALSE;
  return read_binnings (plan, settings, error) &&
      read_geometry (plan, settings, error) &&
      read_cosmology (plan, settings, error) &&
      read_method (plan, settings, error);
}

void
xcorr_count_plan_clear (XcorrCountPlan *plan)
{
  for (guint i = 0; i < XC_PAIR_MAX_BINNINGS; i++)
    g_free ((gpointer) plan->spec.binnings[i].edges);
  *plan = (XcorrCountPlan){ 0 };
}
