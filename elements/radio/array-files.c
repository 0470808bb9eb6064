#include "elements/radio/array-files.h"

#include <math.h>
#include <string.h>

#include "elements/formats/text/angle.h"
#include "elements/formats/text/decimal.h"
#include "elements/formats/text/toml.h"
#include "plugin/content/observation.h"
#include "plugin/error.h"

#define FEED_LETTERS "XYRL"
#define FRAME_KEY "antenna_position_frame"
#define LIST G_VARIANT_TYPE ("av")
/* Without a frame, positions at least this long are ECEF. */
#define LEAST_ECEF_M 6e6
#define LEAST_RADIUS_M 6.25e6
#define GREATEST_RADIUS_M 6.5e6

typedef enum {
  FRAME_ECEF,
  FRAME_ENU,
  FRAME_XYZ,
  FRAME_UNSTATED
} Frame;

static const gchar *const frame_names[] = { "ecef", "enu", "xyz" };

/* GLib prints [1, 2] as [<int64 1>, <int64 2>]. */
static gchar *
without_type_marks (const gchar *printed)
{
  static const gchar *const marks[] = { "<int64 ", "<@av ", "<", ">" };
  GString *text = g_string_new (printed);

  for (gsize i = 0; i < G_N_ELEMENTS (marks); i++)
    g_string_replace (text, marks[i], "", 0);
  return g_string_free (text, FALSE);
}

static gboolean
fail_value (
    const gchar *key, GVariant *value, const gchar *needed, GError **error)
{
  if (value == NULL)
    return GST_XCORR_BAD_SETTINGS (
        error, "'%s' is missing; it must be %s", key, needed);

  g_autofree gchar *printed = g_variant_print (value, FALSE);
  g_autofree gchar *plain = without_type_marks (printed);
  g_autofree gchar *start =
      g_utf8_substring (plain, 0, MIN (g_utf8_strlen (plain, -1), 80));
  return GST_XCORR_BAD_SETTINGS (
      error, "'%s' is %s, but it must be %s", key, start, needed);
}

static gboolean
has_type (GVariant *value, const GVariantType *type)
{
  return value != NULL && g_variant_is_of_type (value, type);
}

static gboolean
has_key (GVariant *table, const gchar *key)
{
  g_autoptr (GVariant) value = g_variant_lookup_value (table, key, NULL);

  return value != NULL;
}

static gsize
list_length (GVariant *value)
{
  return has_type (value, LIST) ? g_variant_n_children (value) : 0;
}

static GVariant *
list_item (GVariant *list, gsize index)
{
  GVariant *item;

  g_variant_get_child (list, index, "v", &item);
  return item;
}

static gboolean
parse_quoted (GVariant *value, gdouble *number)
{
  const gchar *text = g_variant_get_string (value, NULL);

  return xcorr_decimal_parse (text, text + strlen (text), '.', number);
}

static gboolean
as_number (GVariant *value, gdouble *number)
{
  if (has_type (value, G_VARIANT_TYPE_INT64))
    *number = (gdouble) g_variant_get_int64 (value);
  else if (has_type (value, G_VARIANT_TYPE_DOUBLE))
    *number = g_variant_get_double (value);
  else if (!has_type (value, G_VARIANT_TYPE_STRING) ||
      !parse_quoted (value, number))
    return FALSE;
  return isfinite (*number);
}

/* Returns: (transfer full) (nullable): text, or a whole number as text. */
static gchar *
as_name (GVariant *value)
{
  if (has_type (value, G_VARIANT_TYPE_INT64))
    return g_strdup_printf ("%" G_GINT64_FORMAT, g_variant_get_int64 (value));
  if (has_type (value, G_VARIANT_TYPE_STRING))
    return g_strstrip (g_variant_dup_string (value, NULL));
  return NULL;
}

static gboolean
read_name (GVariant *table, const gchar *key, gchar **name, GError **error)
{
  g_autoptr (GVariant) value = g_variant_lookup_value (table, key, NULL);

  g_free (*name);
  *name = as_name (value);
  return (*name != NULL && **name != '\0') ||
      fail_value (key, value, "a name in quotes", error);
}

static gboolean
read_metres (GVariant *table, const gchar *key, gdouble *metres, GError **error)
{
  g_autoptr (GVariant) value = g_variant_lookup_value (table, key, NULL);

  return as_number (value, metres) ||
      fail_value (key, value, "a number of metres", error);
}

static gboolean
read_angle (GVariant *table, const gchar *key, gdouble *radians, GError **error)
{
  g_autoptr (GVariant) value = g_variant_lookup_value (table, key, NULL);
  gdouble degrees = 0;

  if (!as_number (value, &degrees) &&
      !(has_type (value, G_VARIANT_TYPE_STRING) &&
          xcorr_angle_parse (
              g_variant_get_string (value, NULL), &degrees, NULL)))
    return fail_value (
        key, value, "degrees, like -12.5 or \"-12:30:00.0\"", error);
  *radians = degrees * XC_DEGREE;
  return TRUE;
}

/* Other keys are ignored, but a frame that is missed misplaces every antenna.
 */
static gboolean
check_stray_frame (GVariant *table, gboolean is_top, GError **error)
{
  GVariantIter keys;
  const gchar *key;

  g_variant_iter_init (&keys, table);
  while (g_variant_iter_next (&keys, "{&sv}", &key, NULL)) {
    if (g_str_has_suffix (key, "frame") &&
        !(is_top && g_str_equal (key, FRAME_KEY)))
      return GST_XCORR_BAD_SETTINGS (error,
          "'%s' would be ignored here; the key is " FRAME_KEY
          ", and belongs above the first [[antennas]]",
          key);
  }
  return TRUE;
}

static gboolean
read_frame (GVariant *table, Frame *frame, GError **error)
{
  g_autoptr (GVariant) value = g_variant_lookup_value (table, FRAME_KEY, NULL);
  g_autofree gchar *name = as_name (value);

  *frame = FRAME_UNSTATED;
  for (guint i = 0; name != NULL && i < G_N_ELEMENTS (frame_names); i++)
    if (g_ascii_strcasecmp (name, frame_names[i]) == 0)
      *frame = (Frame) i;
  return value == NULL || *frame != FRAME_UNSTATED ||
      fail_value (FRAME_KEY, value, "\"ecef\", \"enu\" or \"xyz\"", error);
}

static gboolean
read_position (GVariant *table, gdouble position[3], GError **error)
{
  g_autoptr (GVariant) list = g_variant_lookup_value (table, "position", NULL);
  gboolean is_good = list_length (list) == 3;

  for (gsize i = 0; is_good && i < 3; i++) {
    g_autoptr (GVariant) item = list_item (list, i);

    is_good = as_number (item, &position[i]);
  }
  return is_good ||
      fail_value ("position", list, "a list of three numbers", error);
}

/* Makes @position relative to the site. The first antenna settles a frame that
 * the file does not state. */
static gboolean
place (const XcSite *site, Frame *frame, gdouble position[3], GError **error)
{
  gdouble origin[3], ecef[3];

  if (*frame == FRAME_UNSTATED)
    *frame = sqrt (xc_dot3 (position, position)) >= LEAST_ECEF_M ? FRAME_ECEF
                                                                 : FRAME_ENU;
  xc_site_position (site, origin);
  if (*frame == FRAME_ENU)
    xc_site_offset (site, position, position);
  for (guint i = 0; i < 3; i++) {
    if (*frame == FRAME_ECEF)
      position[i] -= origin[i];
    ecef[i] = origin[i] + position[i];
  }

  const gdouble radius_m = sqrt (xc_dot3 (ecef, ecef));
  return (radius_m > LEAST_RADIUS_M && radius_m < GREATEST_RADIUS_M) ||
      GST_XCORR_BAD_SETTINGS (error,
          "in the frame \"%s\" its position is %.0f km from the Earth's "
          "centre, far from the ground; check the position, which is in "
          "metres, and antenna_position_frame",
          frame_names[*frame], radius_m / 1000);
}

static gboolean
read_antenna (GVariant *table, Frame *frame, gdouble diameter_m,
    GstXcorrObservation *observation, GError **error)
{
  const XcSite site = gst_xcorr_observation_get_site (observation);
  g_autofree gchar *name = NULL;
  gdouble position[3] = { 0, 0, 0 };
  gdouble number = 0;

  if (!has_type (table, G_VARIANT_TYPE_VARDICT))
    return fail_value ("antennas", table, "an [[antennas]] table", error);

  g_autoptr (GVariant) value = g_variant_lookup_value (table, "number", NULL);
  if (!as_number (value, &number) || number < 0 || number > G_MAXINT ||
      number != floor (number))
    return fail_value ("number", value, "a whole number, 0 or more", error);
  if (!check_stray_frame (table, FALSE, error) ||
      !read_name (table, "name", &name, error) ||
      !read_position (table, position, error) ||
      !place (&site, frame, position, error) ||
      (has_key (table, "diameter") &&
          !read_metres (table, "diameter", &diameter_m, error)))
    return FALSE;
  gst_xcorr_observation_add_antenna (
      observation, name, (gint) number, position, diameter_m);
  return TRUE;
}

static gboolean
read_telescope (
    const gchar *path, GstXcorrObservation *observation, GError **error)
{
  g_autoptr (GVariant) file = xcorr_toml_read (path, error);
  gdouble diameter_m = 0;
  Frame frame;

  g_array_set_size (observation->antennas, 0);
  if (file == NULL ||
      !read_name (
          file, "telescope_name", &observation->telescope_name, error) ||
      !read_angle (file, "latitude", &observation->latitude, error) ||
      !read_angle (file, "longitude", &observation->longitude, error) ||
      !read_metres (file, "altitude", &observation->altitude_m, error) ||
      !gst_xcorr_observation_check (observation, error) ||
      !check_stray_frame (file, TRUE, error) ||
      !read_frame (file, &frame, error) ||
      (has_key (file, "antenna_diameter") &&
          !read_metres (file, "antenna_diameter", &diameter_m, error)))
    return FALSE;

  g_autoptr (GVariant) list = g_variant_lookup_value (file, "antennas", NULL);
  if (list_length (list) == 0)
    return fail_value (
        "antennas", list, "an [[antennas]] table for each antenna", error);
  for (gsize i = 0; i < list_length (list); i++) {
    g_autoptr (GVariant) table = list_item (list, i);

    if (!read_antenna (table, &frame, diameter_m, observation, error)) {
      g_prefix_error (error, "[[antennas]] table %zu: ", i + 1);
      return FALSE;
    }
  }
  return gst_xcorr_observation_check (observation, error);
}

/* Appends an entry of input_map to @names, and its letter to @feeds. */
static gboolean
read_input (GVariant *entry, GPtrArray *names, GString *feeds, GError **error)
{
  const gboolean is_pair = list_length (entry) == 2;
  g_autoptr (GVariant) first = is_pair ? list_item (entry, 0) : NULL;
  g_autoptr (GVariant) second = is_pair ? list_item (entry, 1) : NULL;
  g_autofree gchar *name = as_name (first);
  g_autofree gchar *feed = as_name (second);

  if (name == NULL || feed == NULL || strlen (feed) != 1 ||
      strchr (FEED_LETTERS, g_ascii_toupper (feed[0])) == NULL) {
    g_autofree gchar *key = g_strdup_printf ("input_map[%u]", names->len);

    return fail_value (key, entry,
        "an antenna's name and one of x, y, r and l, like [\"1c\", \"x\"]",
        error);
  }
  g_ptr_array_add (names, g_steal_pointer (&name));
  g_string_append_c (feeds, g_ascii_toupper (feed[0]));
  return TRUE;
}

static gboolean
check_inputs (
    GPtrArray *names, const gchar *feeds, guint n_feeds, GError **error)
{
  if (n_feeds == 2 &&
      (feeds[0] == feeds[1] ||
          (strchr ("XY", feeds[0]) == NULL) !=
              (strchr ("XY", feeds[1]) == NULL)))
    return GST_XCORR_BAD_SETTINGS (error,
        "input_map gives antenna '%s' the feeds %c and %c, but they must be x "
        "and y, or r and l",
        (gchar *) names->pdata[0], feeds[0], feeds[1]);
  for (guint i = 0; i < names->len; i++) {
    const gchar *name = names->pdata[i - i % n_feeds];

    if (!g_str_equal (names->pdata[i], name) || feeds[i] != feeds[i % n_feeds])
      return GST_XCORR_BAD_SETTINGS (error,
          "input_map[%u] is feed %c of '%s', but it must be feed %c of '%s': "
          "all antennas list the same feeds in one order",
          i, feeds[i], (gchar *) names->pdata[i], feeds[i % n_feeds], name);
  }
  return names->len % n_feeds == 0 ||
      GST_XCORR_BAD_SETTINGS (error,
          "input_map lacks feed %c of its last antenna, '%s'", feeds[1],
          (gchar *) names->pdata[names->len - 1]);
}

/* Names the feeds of @info by position, in its products too. */
static gboolean
set_feeds (GstXcorrInfo *info, const gchar *feeds, GError **error)
{
  g_autofree gchar *products =
      g_strdup (gst_xcorr_info_get_text (info, GST_XCORR_PRODUCTS, ""));
  g_autoptr (GString) old_feeds = g_string_new (NULL);
  const gint pol = gst_xcorr_info_find_axis (info, "pol");
  const gchar field[] = { feeds[0], feeds[1] != '\0' ? ':' : '\0', feeds[1],
    '\0' };

  for (const gchar *c = products; *c != '\0'; c++)
    if (strchr (FEED_LETTERS, *c) != NULL && !strchr (old_feeds->str, *c))
      g_string_append_c (old_feeds, *c);

  const guint64 n_feeds = products[0] != '\0' ? old_feeds->len
      : pol >= 0                              ? info->axes[pol].size
                                              : strlen (feeds);
  if (n_feeds != strlen (feeds))
    return GST_XCORR_BAD_SETTINGS (error,
        "input_map lists %zu feeds for each antenna, but the data has "
        "%" G_GUINT64_FORMAT,
        strlen (feeds), n_feeds);
  for (gchar *c = products; *c != '\0'; c++) {
    const gchar *old_feed = strchr (old_feeds->str, *c);

    if (old_feed != NULL)
      *c = feeds[old_feed - old_feeds->str];
  }
  if (products[0] != '\0')
    gst_xcorr_info_set_text (info, GST_XCORR_PRODUCTS, products);
  gst_xcorr_info_set_text (info, GST_XCORR_FEEDS, field);
  return TRUE;
}

static gboolean
read_inputs (const gchar *path, GstXcorrObservation *observation,
    GstXcorrInfo *info, GError **error)
{
  g_autoptr (GVariant) file = xcorr_toml_read (path, error);
  g_autoptr (GPtrArray) names = g_ptr_array_new_with_free_func (g_free);
  g_autoptr (GString) feeds = g_string_new (NULL);

  if (file == NULL ||
      (has_key (file, "instrument") &&
          !read_name (file, "instrument", &observation->instrument, error)))
    return FALSE;

  g_autoptr (GVariant) list = g_variant_lookup_value (file, "input_map", NULL);
  if (list_length (list) == 0)
    return fail_value ("input_map", list,
        "a list like [[\"1c\", \"x\"], [\"1c\", \"y\"]]", error);
  for (gsize i = 0; i < list_length (list); i++) {
    g_autoptr (GVariant) entry = list_item (list, i);

    if (!read_input (entry, names, feeds, error))
      return FALSE;
  }

  const guint n_feeds =
      names->len > 1 && g_str_equal (names->pdata[0], names->pdata[1]) ? 2 : 1;
  if (!check_inputs (names, feeds->str, n_feeds, error))
    return FALSE;
  g_strfreev (observation->input_names);
  observation->input_names = g_new0 (gchar *, names->len / n_feeds + 1);
  for (guint i = 0; i < names->len; i += n_feeds)
    observation->input_names[i / n_feeds] = g_strdup (names->pdata[i]);
  return set_feeds (info, g_string_truncate (feeds, n_feeds)->str, error);
}

gboolean
xcorr_array_files_apply (const gchar *telescope_path,
    const gchar *observation_path, GstXcorrStream *stream, GError **error)
{
  g_autoptr (GstXcorrObservation) observation =
      gst_xcorr_observation_from_stream (stream, error);

  if (observation == NULL)
    return FALSE;
  if (telescope_path != NULL &&
      !read_telescope (telescope_path, observation, error)) {
    g_prefix_error (error, "telescope file '%s': ", telescope_path);
    return FALSE;
  }
  if (observation_path != NULL &&
      !read_inputs (observation_path, observation, &stream->info, error)) {
    g_prefix_error (error, "observation file '%s': ", observation_path);
    return FALSE;
  }
  gst_xcorr_observation_to_stream (observation, stream);
  return TRUE;
}
