#include "elements/formats/voltage/keywords.h"

#include <math.h>
#include <string.h>

#include "elements/formats/text/angle.h"

#define DIGITS "0123456789"
#define MAX_SPLIT_NUMBER 1e12

struct XcorrKeywords {
  gchar *origin;
  GHashTable *values;
  GError *error;
};

XcorrKeywords *
xcorr_keywords_new (const gchar *origin)
{
  XcorrKeywords *keys = g_new0 (XcorrKeywords, 1);

  keys->origin = g_strdup (origin);
  keys->values =
      g_hash_table_new_full (g_str_hash, g_str_equal, g_free, g_free);
  return keys;
}

void
xcorr_keywords_free (XcorrKeywords *keys)
{
  g_free (keys->origin);
  g_hash_table_unref (keys->values);
  g_clear_error (&keys->error);
  g_free (keys);
}

const gchar *
xcorr_keywords_origin (const XcorrKeywords *keys)
{
  return keys->origin;
}

void
xcorr_keywords_add (XcorrKeywords *keys, const gchar *key, const gchar *value)
{
  if (value[0] != '\0' && !g_hash_table_contains (keys->values, key))
    g_hash_table_insert (
        keys->values, g_strdup (key), g_utf8_make_valid (value, -1));
}

void
xcorr_keywords_remove (XcorrKeywords *keys, const gchar *key)
{
  g_hash_table_remove (keys->values, key);
}

gboolean
xcorr_keywords_check (XcorrKeywords *keys, GError **error)
{
  if (keys->error == NULL)
    return TRUE;
  g_propagate_error (error, g_steal_pointer (&keys->error));
  return FALSE;
}

const gchar *
xcorr_keywords_text (const XcorrKeywords *keys, const gchar *key)
{
  return g_hash_table_lookup (keys->values, key);
}

gboolean
xcorr_keywords_is (
    const XcorrKeywords *keys, const gchar *key, const gchar *text)
{
  const gchar *value = xcorr_keywords_text (keys, key);

  return value != NULL && g_ascii_strcasecmp (value, text) == 0;
}

static void
refuse (XcorrKeywords *keys, const gchar *key, const gchar *needed)
{
  const gchar *text = xcorr_keywords_text (keys, key);

  if (text == NULL)
    xcorr_recording_fail (&keys->error, "%s has no %s, which must be %s",
        keys->origin, key, needed);
  else
    xcorr_recording_fail (&keys->error, "%s is '%s' in %s, but it must be %s",
        key, text, keys->origin, needed);
}

/* Gives NAN for what is no finite decimal number. The power is added to the
 * text's exponent, since a multiplication would round a second time. */
static gdouble
parse_number (const gchar *text, gint power)
{
  const gsize length = strspn (text, "+-." DIGITS);
  gint64 exponent = 0;
  gchar *end;

  if (text[length] != '\0' &&
      (strchr ("eEdD", text[length]) == NULL ||
          !g_ascii_string_to_signed (
              text + length + 1, 10, -999, 999, &exponent, NULL)))
    return NAN;

  g_autofree gchar *scaled =
      g_strdup_printf ("%.*se%d", (gint) length, text, (gint) exponent + power);
  const gdouble value = g_ascii_strtod (scaled, &end);
  return *end == '\0' && isfinite (value) ? value : NAN;
}

static gboolean
parse_integer (const gchar *text, gint64 *value)
{
  if (g_ascii_string_to_signed (text, 10, G_MININT64, G_MAXINT64, value, NULL))
    return TRUE;

  /* Some writers print every number as a float. */
  const gdouble number = parse_number (text, 0);
  if (!(fabs (number) < 0x1p53) || number != floor (number))
    return FALSE;
  *value = (gint64) number;
  return TRUE;
}

gint64
xcorr_keywords_integer (
    XcorrKeywords *keys, const gchar *key, gint64 minimum, gint64 maximum)
{
  const gchar *text = xcorr_keywords_text (keys, key);
  gint64 value;

  if (text != NULL && parse_integer (text, &value) && value >= minimum &&
      value <= maximum)
    return value;

  g_autofree gchar *needed = g_strdup_printf (
      "a whole number from %" G_GINT64_FORMAT " to %" G_GINT64_FORMAT, minimum,
      maximum);
  refuse (keys, key, needed);
  return minimum;
}

gint64
xcorr_keywords_integer_or (XcorrKeywords *keys, const gchar *key,
    gint64 minimum, gint64 maximum, gint64 fallback)
{
  return xcorr_keywords_text (keys, key) != NULL
      ? xcorr_keywords_integer (keys, key, minimum, maximum)
      : fallback;
}

gdouble
xcorr_keywords_number (XcorrKeywords *keys, const gchar *key, gint power)
{
  const gchar *text = xcorr_keywords_text (keys, key);
  const gdouble value = text != NULL ? parse_number (text, power) : NAN;

  if (text != NULL && isnan (value))
    refuse (keys, key, "a number");
  return value;
}

gdouble
xcorr_keywords_nonzero (XcorrKeywords *keys, const gchar *key, gint power)
{
  const gdouble value = xcorr_keywords_number (keys, key, power);

  return value != 0 ? value : NAN;
}

gdouble
xcorr_keywords_period (XcorrKeywords *keys, const gchar *key, gint power)
{
  const gdouble value = xcorr_keywords_nonzero (keys, key, power);

  if (value < 0)
    refuse (keys, key, "a time above 0");
  return value;
}

XcorrSplitNumber
xcorr_keywords_split_number (XcorrKeywords *keys, const gchar *key)
{
  const gchar *text = xcorr_keywords_text (keys, key);
  const gdouble value = xcorr_keywords_number (keys, key, 0);

  if (fabs (value) > MAX_SPLIT_NUMBER)
    refuse (keys, key, "a number within 1e12 of 0");
  if (!(fabs (value) <= MAX_SPLIT_NUMBER))
    return (XcorrSplitNumber){ 0 };

  const gchar *point = text + strspn (text, DIGITS);
  if (*point == '.' && point[1 + strspn (point + 1, DIGITS)] == '\0')
    return (XcorrSplitNumber){ g_ascii_strtoll (text, NULL, 10),
      g_ascii_strtod (point, NULL) };
  return (XcorrSplitNumber){ (gint64) floor (value), value - floor (value) };
}

void
xcorr_keywords_read_direction (const XcorrKeywords *keys, const gchar *ra_key,
    const gchar *dec_key, XcorrRecording *recording, const XcorrWarner *warner)
{
  const gchar *ra = xcorr_keywords_text (keys, ra_key);
  const gchar *dec = xcorr_keywords_text (keys, dec_key);
  gdouble hours;
  gdouble degrees;

  if (ra == NULL && dec == NULL)
    return;
  if (ra != NULL && dec != NULL && xcorr_angle_parse (ra, &hours, NULL) &&
      xcorr_angle_parse (dec, &degrees, NULL) && fabs (hours) <= 24 &&
      fabs (degrees) <= 90) {
    recording->ra = hours * (G_PI / 12);
    recording->dec = degrees * (G_PI / 180);
    return;
  }
  xcorr_warn (warner,
      "%s '%s' and %s '%s' in %s are not hours and degrees, so the stream has "
      "no phase centre",
      ra_key, ra != NULL ? ra : "", dec_key, dec != NULL ? dec : "",
      keys->origin);
}
