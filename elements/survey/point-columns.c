/* Chooses the columns of a catalogue, or of a plain array, that a mode needs.
 */
#include "elements/survey/point-source.h"
#include "plugin/error.h"

/* What a stream has, by role. */
typedef XcorrColumnPlace Offer[GST_XCORR_N_ROLES];

static gboolean
is_float (const GstXcorrPlane *plane)
{
  return plane->format == XC_FORMAT_F32 || plane->format == XC_FORMAT_F64;
}

static gboolean
look_at_array (XcorrPointSource *source, const GstXcorrInfo *info, Offer offer,
    GError **error)
{
  static const GstXcorrRole on_sky[] = { GST_XCORR_ROLE_RA,
    GST_XCORR_ROLE_DEC };
  static const GstXcorrRole in_space[] = { GST_XCORR_ROLE_X, GST_XCORR_ROLE_Y,
    GST_XCORR_ROLE_Z, GST_XCORR_ROLE_W };
  const guint64 width = info->planes[0].rank == 2 ? info->axes[1].size : 0;

  if (info->content[0] != '\0' || !is_float (&info->planes[0]) || width < 2 ||
      width > G_N_ELEMENTS (in_space)) {
    g_autofree gchar *shape = gst_xcorr_info_describe (info, 0);

    return GST_XCORR_BAD_FORMAT (error,
        "'%s' is %s%s%s, but a catalogue from catalogsrc is needed, or a plain "
        "f32 or f64 array of [N][3] (x y z), [N][4] (x y z w) or [N][2] (ra "
        "dec); arrayconvert changes the format",
        source->name, info->content, info->content[0] != '\0' ? " " : "",
        shape);
  }

  source->stride = width;
  for (gsize k = 0; k < width; k++) {
    const GstXcorrRole role = width == 2 ? on_sky[k] : in_space[k];

    offer[role] = (XcorrColumnPlace){ TRUE, role, 0, k };
  }
  return TRUE;
}

static gboolean
look_at_catalog (XcorrPointSource *source, const GstXcorrInfo *info,
    Offer offer, GError **error)
{
  source->stride = 1;
  for (GstXcorrRole role = 0; role < GST_XCORR_N_ROLES; role++) {
    const gchar *name = gst_xcorr_role_name (role);
    const gint index = gst_xcorr_info_find_plane (info, name);
    const gboolean is_region = role == GST_XCORR_ROLE_REGION;

    if (index < 0)
      continue;

    const GstXcorrPlane *plane = &info->planes[index];
    if (plane->rank != 1 || plane->axes[0] != 0 ||
        (is_region ? plane->format != XC_FORMAT_I32 : !is_float (plane))) {
      g_autofree gchar *shape = gst_xcorr_info_describe (info, (guint) index);

      return GST_XCORR_BAD_FORMAT (error,
          "the column %s of '%s' is %s, but it must be %s, with one number for "
          "each row",
          name, source->name, shape, is_region ? "i32" : "f32 or f64");
    }
    offer[role] = (XcorrColumnPlace){ TRUE, role, (guint) index, 0 };
  }
  return TRUE;
}

static gboolean
fail_for_lack (const XcorrPointSource *source, const Offer offer,
    const XcorrCountPlan *plan, const gchar *needed, GError **error)
{
  g_autoptr (GString) present = g_string_new (NULL);

  for (GstXcorrRole role = 0; role < GST_XCORR_N_ROLES; role++)
    if (offer[role].is_used)
      g_string_append_printf (present, " %s", gst_xcorr_role_name (role));
  return GST_XCORR_BAD_FORMAT (error,
      "mode=%s needs %s, but '%s' has%s; the property `columns` of catalogsrc "
      "gives the columns their roles",
      xcorr_mode_name (plan->spec.mode), needed, source->name,
      present->len > 0 ? present->str : " none");
}

static gboolean
choose_depth (XcorrPointSource *source, const Offer offer,
    const XcorrCountPlan *plan, GError **error)
{
  XcorrColumnPlace *depth = &source->columns[XC_COLUMN_DEPTH];

  if (plan->has_cosmology)
    *depth = offer[GST_XCORR_ROLE_REDSHIFT];
  if (!depth->is_used)
    *depth = offer[GST_XCORR_ROLE_DISTANCE];
  if (!depth->is_used)
    *depth = offer[GST_XCORR_ROLE_CZ];
  if (depth->is_used)
    return TRUE;

  if (offer[GST_XCORR_ROLE_REDSHIFT].is_used)
    return GST_XCORR_BAD_SETTINGS (error,
        "'%s' has redshifts, and it takes a cosmology to make distances of "
        "them; set omega-m, as in omega-m=0.315",
        source->name);
  return fail_for_lack (
      source, offer, plan, "redshift, cz or distance beside ra and dec", error);
}

static gboolean
choose_position (XcorrPointSource *source, const Offer offer,
    const XcorrCountPlan *plan, GError **error)
{
  const gboolean has_space = offer[GST_XCORR_ROLE_X].is_used &&
      offer[GST_XCORR_ROLE_Y].is_used && offer[GST_XCORR_ROLE_Z].is_used;
  const gboolean has_sky =
      offer[GST_XCORR_ROLE_RA].is_used && offer[GST_XCORR_ROLE_DEC].is_used;
  const gboolean prefers_sky = plan->uses_angles ||
      (plan->has_cosmology && offer[GST_XCORR_ROLE_REDSHIFT].is_used);

  if (has_space && !(has_sky && prefers_sky)) {
    for (guint k = 0; k < 3; k++)
      source->columns[k] = offer[GST_XCORR_ROLE_X + k];
    return TRUE;
  }
  if (!has_sky)
    return fail_for_lack (source, offer, plan, "x y z, or ra and dec", error);
  if (xcorr_count_plan_is_periodic (plan))
    return GST_XCORR_BAD_SETTINGS (error,
        "a periodic box needs x y z, but '%s' is placed by ra and dec; set "
        "box=none",
        source->name);

  source->columns[XC_COLUMN_RA] = offer[GST_XCORR_ROLE_RA];
  source->columns[XC_COLUMN_DEC] = offer[GST_XCORR_ROLE_DEC];
  return plan->uses_angles || choose_depth (source, offer, plan, error);
}

gboolean
xcorr_point_source_init (XcorrPointSource *source, const gchar *name,
    const GstXcorrInfo *info, const XcorrCountPlan *plan, GError **error)
{
  XcorrColumnPlace *redshift = &source->columns[XC_COLUMN_REDSHIFT];
  Offer offer = { 0 };

  source->name = g_strdup (name);
  if (!(g_str_equal (info->content, GST_XCORR_CATALOG)
              ? look_at_catalog (source, info, offer, error)
              : look_at_array (source, info, offer, error)) ||
      !choose_position (source, offer, plan, error))
    return FALSE;

  if (plan->uses_redshifts) {
    *redshift = offer[GST_XCORR_ROLE_REDSHIFT];
    if (!redshift->is_used)
      *redshift = offer[GST_XCORR_ROLE_CZ];
    if (!redshift->is_used)
      return fail_for_lack (source, offer, plan, "redshift or cz", error);
  }
  source->columns[XC_COLUMN_WEIGHT] = offer[GST_XCORR_ROLE_W];
  source->region_plane = offer[GST_XCORR_ROLE_REGION].is_used
      ? (gint) offer[GST_XCORR_ROLE_REGION].plane
      : -1;

  source->n_rows = info->axes[0].size;
  return source->n_rows <= XC_PAIR_MAX_POINTS ||
      GST_XCORR_BAD_FORMAT (error,
          "'%s' has %zu rows, and at most %d can be paired", name,
          source->n_rows, XC_PAIR_MAX_POINTS);
}

gboolean
xcorr_point_source_is_on_sky (const XcorrPointSource *source)
{
  return source->columns[XC_COLUMN_RA].role == GST_XCORR_ROLE_RA;
}

gboolean
xcorr_point_source_has_depth (const XcorrPointSource *source, GstXcorrRole role)
{
  return source->columns[XC_COLUMN_DEPTH].is_used &&
      source->columns[XC_COLUMN_DEPTH].role == role;
}
