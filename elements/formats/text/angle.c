#include "elements/formats/text/angle.h"

#include <math.h>
#include <string.h>

#define FAIL(...) \
  (g_set_error (error, G_NUMBER_PARSER_ERROR, G_NUMBER_PARSER_ERROR_INVALID, \
       __VA_ARGS__), \
      FALSE)

/* An unsigned decimal number made only of @characters. */
static gboolean
parse_field (const gchar *text, const gchar *characters, gdouble *value)
{
  gchar *end;

  if (!g_ascii_isdigit (text[0]) && text[0] != '.')
    return FALSE;
  *value = g_ascii_strtod (text, &end);
  return *end == '\0' && text[strspn (text, characters)] == '\0' &&
      isfinite (*value);
}

static gboolean
parse_magnitude (const gchar *text, gdouble *value)
{
  g_auto (GStrv) fields = g_strsplit (text, ":", 4);
  const guint n_fields = g_strv_length (fields);
  gdouble parts[3] = { 0, 0, 0 };

  if (n_fields == 1)
    return parse_field (text, "0123456789.eE+-", value);
  if (n_fields == 0 || n_fields > G_N_ELEMENTS (parts))
    return FALSE;
  for (guint i = 0; i < n_fields; i++)
    if (!parse_field (fields[i],
            i + 1 < n_fields ? "0123456789" : "0123456789.", &parts[i]))
      return FALSE;
  *value = parts[0] + parts[1] / 60 + parts[2] / 3600;
  /* Programs that round carelessly write 60 seconds. */
  return parts[1] < 60 && parts[2] <= 60;
}

gboolean
xcorr_angle_parse (const gchar *text, gdouble *value, GError **error)
{
  g_autofree gchar *bare = g_strstrip (g_strdup (text));
  const gboolean has_sign = bare[0] == '-' || bare[0] == '+';
  gdouble magnitude = 0;

  if (!parse_magnitude (bare + (has_sign ? 1 : 0), &magnitude))
    return FAIL ("'%s' is not an angle; write it like -12.5 or -12:30:00.0, "
                 "with minutes and seconds under 60",
        text);
  *value = bare[0] == '-' ? -magnitude : magnitude;
  return TRUE;
}

gchar *
xcorr_angle_print (gdouble value, guint n_decimals)
{
  const gint digits = (gint) MIN (n_decimals, 9);
  const long long second = llround (pow (10, digits));
  /* Rounding once lets 59.9999 seconds carry into the minutes. */
  const long long ticks = llround (fabs (value) * 3600 * (gdouble) second);
  const long long seconds = ticks / second;
  GString *text = g_string_new (value < 0 && ticks > 0 ? "-" : "");

  g_string_append_printf (text, "%02lld:%02lld:%02lld", seconds / 3600,
      seconds / 60 % 60, seconds % 60);
  if (digits > 0)
    g_string_append_printf (text, ".%0*lld", digits, ticks % second);
  return g_string_free (text, FALSE);
}

gboolean
xcorr_direction_parse (
    const gchar *text, gdouble *ra, gdouble *dec, GError **error)
{
  g_auto (GStrv) parts = g_strsplit (text, ",", 3);
  gdouble ra_degrees, dec_degrees;

  if (g_strv_length (parts) != 2)
    return FAIL ("'%s' is not RA,DEC; write it in degrees like 202.78,30.51, "
                 "or in hours and degrees like 13:31:08.3,30:30:33",
        text);
  if (!xcorr_angle_parse (parts[0], &ra_degrees, error) ||
      !xcorr_angle_parse (parts[1], &dec_degrees, error))
    return FALSE;
  if (strchr (parts[0], ':') != NULL)
    ra_degrees *= 15;
  if (ra_degrees < 0 || ra_degrees > 360)
    return FAIL ("the right ascension is '%s', but it must be 0 to 360 "
                 "degrees, or 0:00:00 to 24:00:00 hours",
        parts[0]);
  if (fabs (dec_degrees) > 90)
    return FAIL (
        "the declination is '%s', but it must be -90 to 90 degrees", parts[1]);
  *ra = ra_degrees * (G_PI / 180);
  *dec = dec_degrees * (G_PI / 180);
  return TRUE;
}
