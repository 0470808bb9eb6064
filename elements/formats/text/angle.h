/* Angles as text, in any locale. */
#pragma once

#include <glib.h>

G_BEGIN_DECLS

/* Reads "-12.5", "-12:30" or "-12:30:00.0". @value is in the unit of the first
 * field, be that degrees or hours. */
gboolean xcorr_angle_parse (const gchar *text, gdouble *value, GError **error);
/* Returns: (transfer full): the finite @value as "-12:30:00.0", with
 * @n_decimals (at most 9) digits after the point. */
gchar *xcorr_angle_print (gdouble value, guint n_decimals);

/* Reads "RA,DEC" into radians. Plain numbers are degrees, and sexagesimal text
 * is hours for RA and degrees for DEC. */
gboolean xcorr_direction_parse (
    const gchar *text, gdouble *ra, gdouble *dec, GError **error);

G_END_DECLS
