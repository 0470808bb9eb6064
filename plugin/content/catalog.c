#include "plugin/content/catalog.h"

#include <math.h>

#include "kernels/runtime/format.h"
#include "plugin/error.h"

const gchar *
gst_xcorr_role_name (GstXcorrRole role)
{
  static const gchar *const names[GST_XCORR_N_ROLES] = { "x", "y", "z", "ra",
    "dec", "redshift", "cz", "distance", "w", "region" };

  return names[role];
}

const gchar *
gst_xcorr_role_check (GstXcorrRole role, gdouble value)
{
  if (!isfinite (value))
    return "a finite number";

  switch (role) {
    case GST_XCORR_ROLE_DEC:
      return fabs (value) <= 90 ? NULL : "a latitude from -90 to 90 degrees";
    case GST_XCORR_ROLE_REDSHIFT:
    case GST_XCORR_ROLE_CZ:
      return value >= 0 ? NULL : "a redshift of 0 or more";
    case GST_XCORR_ROLE_DISTANCE:
      return value >= 0 ? NULL : "a distance of 0 or more";
    case GST_XCORR_ROLE_REGION:
      return value == floor (value) && fabs (value) <= G_MAXINT32
          ? NULL
          : "a whole number of 32 bits";
    default:
      return NULL;
  }
}

static gboolean
add_column (
    GstXcorrInfo *info, GstXcorrRole role, guint64 n_rows, GError **error)
{
  const gchar *name = gst_xcorr_role_name (role);
  const XcFormat format =
      role == GST_XCORR_ROLE_REGION ? XC_FORMAT_I32 : XC_FORMAT_F64;

  if (info->n_planes > 0)
    return gst_xcorr_info_add_plane (info, name, format, GST_XCORR_CATALOG_AXIS,
        GST_XCORR_MERGE_JOIN, error);
  return gst_xcorr_info_init (info, GST_XCORR_CATALOG, format,
             GST_XCORR_CATALOG_AXIS, 1, &n_rows, error) &&
      gst_xcorr_info_name_first_plane (info, name, error);
}

gboolean
gst_xcorr_catalog_init (
    GstXcorrInfo *info, guint roles, guint64 n_rows, GError **error)
{
  g_return_val_if_fail (roles != 0 && n_rows > 0, FALSE);

  info->n_planes = 0;
  for (guint role = 0; role < GST_XCORR_N_ROLES; role++)
    if ((roles >> role & 1) != 0 && !add_column (info, role, n_rows, error))
      return FALSE;
  return TRUE;
}
