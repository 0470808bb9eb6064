/* Catalogues: a plane for each column, on the one bounded axis `row`. */
#pragma once

#include "gst/xcorr/stream.h"

G_BEGIN_DECLS

#define GST_XCORR_CATALOG "catalog"
#define GST_XCORR_CATALOG_AXIS "row"

/* Each is the name of a plane. `region` is i32, and the others are f64. */
typedef enum {
  GST_XCORR_ROLE_X,
  GST_XCORR_ROLE_Y,
  GST_XCORR_ROLE_Z,
  GST_XCORR_ROLE_RA, /* degrees, as is dec */
  GST_XCORR_ROLE_DEC,
  GST_XCORR_ROLE_REDSHIFT,
  GST_XCORR_ROLE_CZ, /* km/s; the distance is cz / 100 */
  GST_XCORR_ROLE_DISTANCE,
  GST_XCORR_ROLE_W,
  GST_XCORR_ROLE_REGION, /* any whole numbers */
  GST_XCORR_N_ROLES
} GstXcorrRole;

const gchar *gst_xcorr_role_name (GstXcorrRole role);
/* NULL if @value will do for @role; otherwise what is needed, such as "a
 * latitude from -90 to 90". */
const gchar *gst_xcorr_role_check (GstXcorrRole role, gdouble value);

/* Starts @info with a plane for each role in the bit set @roles, in order. */
gboolean gst_xcorr_catalog_init (
    GstXcorrInfo *info, guint roles, guint64 n_rows, GError **error);

G_END_DECLS
