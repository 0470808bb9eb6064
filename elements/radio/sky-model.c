#include "elements/radio/sky-model.h"

#include <math.h>
#include <string.h>

#include "elements/formats/angle.h"
#include "kernels/runtime/random.h"
#include "plugin/error.h"

/* No voltage is drawn from this stream. */
#define LAYOUT_STREAM G_MAXUINT64

static gboolean
parse_source (const gchar *text, XcPointSource *source, GError **error)
{
  g_auto (GStrv) fields = g_strsplit (text, ",", -1);
  gchar *end;

  if (g_strv_length (fields) != 3)
    return gst_xcorr_fail (error, GST_XCORR_ERROR_SETTINGS,
        "it must be RA,DEC,FLUX like 141.5,40.2,10, with ; between sources");

  g_autofree gchar *direction = g_strjoin (",", fields[0], fields[1], NULL);
  source->flux_jy = g_ascii_strtod (g_strstrip (fields[2]), &end);
  if (end == fields[2] || *end != '\0' ||
      !(source->flux_jy >= 0 && source->flux_jy <= XCORR_MAX_FLUX_JY))
    return gst_xcorr_fail (error, GST_XCORR_ERROR_SETTINGS,
        "the flux is '%s', but it must be a number of janskys from 0 to %g",
        fields[2], XCORR_MAX_FLUX_JY);
  return xcorr_direction_parse (
      direction, &source->direction.ra, &source->direction.dec, error);
}

GArray *
xcorr_point_sources_parse (const gchar *text, GError **error)
{
  g_autoptr (GArray) sources =
      g_array_new (FALSE, FALSE, sizeof (XcPointSource));
  g_auto (GStrv) entries =
      g_strsplit (g_str_equal (text, "none") ? "" : text, ";", -1);

  for (guint i = 0; entries[i] != NULL; i++) {
    XcPointSource source;

    if (g_strstrip (entries[i])[0] == '\0')
      continue;
    if (!parse_source (entries[i], &source, error)) {
      g_prefix_error (error, "point source '%s': ", entries[i]);
      return NULL;
    }
    g_array_append_val (sources, source);
  }
  return g_steal_pointer (&sources);
}

void
xcorr_invent_array (GstXcorrObservation *observation, guint n_antennas,
    gdouble radius_m, guint64 seed)
{
  const XcSite site = { 40.5 * XC_DEGREE, -120.25 * XC_DEGREE, 1200 };

  g_free (observation->telescope_name);
  observation->telescope_name = g_strdup ("Simulated array");
  observation->latitude = site.latitude;
  observation->longitude = site.longitude;
  observation->altitude_m = site.altitude_m;
  for (guint i = 0; i < n_antennas; i++) {
    g_autofree gchar *name = g_strdup_printf ("s%u", i);
    guint32 words[4];
    gdouble position[3];

    xc_random_words (seed, LAYOUT_STREAM, i, words);

    const gdouble distance_m = radius_m * sqrt (words[0] * 0x1p-32);
    const gdouble bearing = 2 * G_PI * words[1] * 0x1p-32;
    const gdouble east_north_up[3] = { distance_m * sin (bearing),
      distance_m * cos (bearing), 0 };
    xc_site_offset (&site, east_north_up, position);
    gst_xcorr_observation_add_antenna (
        observation, name, (gint) i, position, 0);
  }
}

gboolean
xcorr_set_phase_centre (
    GstXcorrObservation *observation, const gchar *text, GError **error)
{
  if (text == NULL)
    return TRUE;
  if (!xcorr_direction_parse (text, &observation->phase_centre_ra,
          &observation->phase_centre_dec, error)) {
    g_prefix_error (error, "phase-centre: ");
    return FALSE;
  }
  observation->has_phase_centre = TRUE;
  /* It named the old centre. */
  g_clear_pointer (&observation->source_name, g_free);
  return TRUE;
}
