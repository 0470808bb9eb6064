#include "plugin/content/observation.h"

#include <math.h>
#include <string.h>

#include "plugin/error.h"

#define MAX_DUT1_S 1.0
#define MAX_ALTITUDE_M 1e5
/* The middle of a VLBI array lies deep in the Earth. */
#define MAX_DEPTH_M 6.4e6
/* A little more than the Earth's diameter. */
#define MAX_OFFSET_M 1.3e7

static void
clear_antenna (gpointer antenna)
{
  g_free (((GstXcorrAntenna *) antenna)->name);
}

static const GstXcorrAntenna *
antenna_at (const GstXcorrObservation *observation, guint index)
{
  return &g_array_index (observation->antennas, GstXcorrAntenna, index);
}

GstXcorrObservation *
gst_xcorr_observation_new (void)
{
  GstXcorrObservation *observation = g_new0 (GstXcorrObservation, 1);

  observation->antennas = g_array_new (FALSE, TRUE, sizeof (GstXcorrAntenna));
  g_array_set_clear_func (observation->antennas, clear_antenna);
  observation->dut1_s = NAN;
  return observation;
}

void
gst_xcorr_observation_free (GstXcorrObservation *observation)
{
  if (observation == NULL)
    return;
  g_free (observation->telescope_name);
  g_free (observation->instrument);
  g_free (observation->source_name);
  g_array_unref (observation->antennas);
  g_strfreev (observation->input_names);
  g_free (observation);
}

void
gst_xcorr_observation_add_antenna (GstXcorrObservation *observation,
    const gchar *name, gint number, const gdouble position[3],
    gdouble diameter_m)
{
  const GstXcorrAntenna antenna = { g_strdup (name), number,
    { position[0], position[1], position[2] }, diameter_m };

  g_array_append_val (observation->antennas, antenna);
}

static gboolean
check_within (const gchar *what, gdouble value, gdouble limit,
    const gchar *unit, GError **error)
{
  return fabs (value) <= limit ||
      GST_XCORR_BAD_FORMAT (error,
          "the %s is %.10g %s, but it must be from -%g to %g", what, value,
          unit, limit, limit);
}

static gboolean
check_antenna (const GstXcorrAntenna *antenna, GError **error)
{
  const gdouble offset_m =
      sqrt (xc_dot3 (antenna->position, antenna->position));

  if (antenna->name == NULL || antenna->name[0] == '\0')
    return GST_XCORR_BAD_FORMAT (
        error, "antenna number %d has no name", antenna->number);
  if (antenna->number < 0)
    return GST_XCORR_BAD_FORMAT (error,
        "antenna '%s' has the number %d, but it must be 0 or more",
        antenna->name, antenna->number);
  if (!(offset_m <= MAX_OFFSET_M))
    return GST_XCORR_BAD_FORMAT (error,
        "antenna '%s' is %g m from the site, so it is not on Earth",
        antenna->name, offset_m);
  if (!(antenna->diameter_m >= 0 && isfinite (antenna->diameter_m)))
    return GST_XCORR_BAD_FORMAT (error,
        "antenna '%s' has a diameter of %g m, but it must be positive",
        antenna->name, antenna->diameter_m);
  return TRUE;
}

static gboolean
check_antennas (const GstXcorrObservation *observation, GError **error)
{
  g_autoptr (GHashTable) names = g_hash_table_new (g_str_hash, g_str_equal);
  g_autoptr (GHashTable) numbers = g_hash_table_new (g_int_hash, g_int_equal);

  for (guint i = 0; i < observation->antennas->len; i++) {
    const GstXcorrAntenna *antenna = antenna_at (observation, i);

    if (!check_antenna (antenna, error))
      return FALSE;
    if (!g_hash_table_add (names, antenna->name))
      return GST_XCORR_BAD_FORMAT (
          error, "two antennas have the name '%s'", antenna->name);
    if (!g_hash_table_add (numbers, (gpointer) &antenna->number))
      return GST_XCORR_BAD_FORMAT (
          error, "two antennas have the number %d", antenna->number);
  }
  return TRUE;
}

gboolean
gst_xcorr_observation_check (
    const GstXcorrObservation *observation, GError **error)
{
  const GstXcorrObservation *o = observation;

  if (o->has_phase_centre &&
      (!check_within ("phase centre's right ascension",
           o->phase_centre_ra / XC_DEGREE, 360, "degrees", error) ||
          !check_within ("phase centre's declination",
              o->phase_centre_dec / XC_DEGREE, 90, "degrees", error)))
    return FALSE;
  if (!isnan (o->dut1_s) &&
      !check_within ("value of UT1 - UTC", o->dut1_s, MAX_DUT1_S, "s", error))
    return FALSE;
  return check_within (
             "latitude", o->latitude / XC_DEGREE, 90, "degrees", error) &&
      check_within (
          "longitude", o->longitude / XC_DEGREE, 360, "degrees", error) &&
      check_within ("altitude", o->altitude_m,
          o->altitude_m < 0 ? MAX_DEPTH_M : MAX_ALTITUDE_M, "m", error) &&
      check_antennas (observation, error);
}

static const GstXcorrAntenna *
find_antenna (GHashTable *by_name, const gchar *name)
{
  const GstXcorrAntenna *antenna = g_hash_table_lookup (by_name, name);
  const gsize length = strlen (name);

  if (antenna != NULL || length < 2 || !g_ascii_isalpha (name[length - 1]))
    return antenna;

  g_autofree gchar *without_tuning = g_strndup (name, length - 1);
  return g_hash_table_lookup (by_name, without_tuning);
}

static gboolean
map_names (
    const GstXcorrObservation *observation, guint *indices, GError **error)
{
  g_autoptr (GHashTable) by_name = g_hash_table_new (g_str_hash, g_str_equal);
  g_autoptr (GHashTable) taken = g_hash_table_new (NULL, NULL);
  const GstXcorrAntenna *first = antenna_at (observation, 0);

  for (guint i = 0; i < observation->antennas->len; i++)
    g_hash_table_insert (by_name, first[i].name, (gpointer) &first[i]);
  for (guint i = 0; observation->input_names[i] != NULL; i++) {
    const gchar *name = observation->input_names[i];
    const GstXcorrAntenna *antenna = find_antenna (by_name, name);

    if (antenna == NULL)
      return GST_XCORR_BAD_FORMAT (error,
          "input %u is antenna '%s', but the telescope has no such antenna "
          "(its first is '%s'); add it to the telescope file, or name the "
          "inputs with an observation file's input_map",
          i, name, first->name);
    if (!g_hash_table_add (taken, (gpointer) antenna))
      return GST_XCORR_BAD_FORMAT (error,
          "input %u ('%s') is antenna '%s', which an earlier input is too; "
          "each antenna can be on one input only",
          i, name, antenna->name);
    indices[i] = (guint) (antenna - first);
  }
  return TRUE;
}

static gboolean
check_n_inputs (
    const GstXcorrObservation *observation, guint n_inputs, GError **error)
{
  if (observation->antennas->len == 0)
    return GST_XCORR_BAD_FORMAT (error,
        "the antennas' positions are unknown; set `telescope` to a telescope "
        "file");
  if (observation->input_names == NULL)
    return n_inputs <= observation->antennas->len ||
        GST_XCORR_BAD_FORMAT (error,
            "the data has %u antennas, but the telescope has only %u; give a "
            "telescope file that lists them all",
            n_inputs, observation->antennas->len);
  return n_inputs == g_strv_length (observation->input_names) ||
      GST_XCORR_BAD_FORMAT (error,
          "the data has %u antennas, but %u are named as its inputs; an "
          "observation file's input_map must list exactly those in the data",
          n_inputs, g_strv_length (observation->input_names));
}

guint *
gst_xcorr_observation_map_inputs (
    const GstXcorrObservation *observation, guint n_inputs, GError **error)
{
  if (!check_n_inputs (observation, n_inputs, error))
    return NULL;

  g_autofree guint *indices = g_new (guint, MAX (n_inputs, 1));
  for (guint i = 0; i < n_inputs; i++)
    indices[i] = i;
  if (observation->input_names != NULL &&
      !map_names (observation, indices, error))
    return NULL;
  return g_steal_pointer (&indices);
}

gdouble *
gst_xcorr_observation_get_positions (
    const GstXcorrObservation *observation, guint n_inputs, GError **error)
{
  g_autofree guint *indices =
      gst_xcorr_observation_map_inputs (observation, n_inputs, error);

  if (indices == NULL)
    return NULL;

  gdouble *positions = g_new (gdouble, 3 * (gsize) MAX (n_inputs, 1));
  for (gsize i = 0; i < n_inputs; i++)
    memcpy (&positions[3 * i], antenna_at (observation, indices[i])->position,
        3 * sizeof *positions);
  return positions;
}

XcSite
gst_xcorr_observation_get_site (const GstXcorrObservation *observation)
{
  return (XcSite){ observation->latitude, observation->longitude,
    observation->altitude_m };
}

XcInstant
gst_xcorr_observation_get_instant (
    const GstXcorrObservation *observation, gint64 epoch_s, gdouble seconds)
{
  return (XcInstant){ epoch_s, seconds,
    isnan (observation->dut1_s) ? 0 : observation->dut1_s };
}

gboolean
gst_xcorr_observation_pointing (const GstXcorrObservation *observation,
    gint64 epoch_s, gdouble seconds, XcPointing *pointing, GError **error)
{
  const XcSite site = gst_xcorr_observation_get_site (observation);
  const XcInstant instant =
      gst_xcorr_observation_get_instant (observation, epoch_s, seconds);
  const XcDirection centre = { observation->phase_centre_ra,
    observation->phase_centre_dec };
  XcError cause;

  return xc_pointing_at (&site, &instant,
             observation->has_phase_centre ? &centre : NULL, pointing,
             &cause) ||
      gst_xcorr_fail_from_kernel (error, &cause);
}

gboolean
gst_xcorr_observation_uvw_rotation (const GstXcorrObservation *observation,
    gint64 epoch_s, gdouble seconds, gdouble rotation[3][3], GError **error)
{
  XcPointing pointing;

  if (!gst_xcorr_observation_pointing (
          observation, epoch_s, seconds, &pointing, error))
    return FALSE;
  memcpy (rotation, pointing.rotation, sizeof pointing.rotation);
  return TRUE;
}
