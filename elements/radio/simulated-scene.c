#include "elements/radio/simulated-scene.h"

#include "elements/formats/text/angle.h"
#include "elements/radio/array-files.h"
#include "elements/radio/phase-centre.h"
#include "kernels/runtime/random.h"
#include "plugin/error.h"

#define DEFAULT_ANTENNAS 8
#define DEFAULT_FLUX_JY 10.0
#define DEFAULT_SITE "40.5,-120.25,1200"
#define MWA_SITE "-26.70331941,116.6708152,377.827"
/* Of the condensed layout. */
#define CORE_RADIUS_M 25.0
#define LEAST_SPACING_M 5.0
#define MAX_TRIES 1000

static gboolean
set_start (const XcorrSkysimSettings *settings, XcInstant *start,
    GstXcorrInfo *info, GError **error)
{
  const gchar *text = settings->start_time != NULL ? settings->start_time
                                                   : XCORR_DEFAULT_START_TIME;
  g_autoptr (GTimeZone) utc = g_time_zone_new_utc ();
  g_autoptr (GDateTime) time = g_date_time_new_from_iso8601 (text, utc);

  if (time == NULL)
    return GST_XCORR_BAD_SETTINGS (error,
        "start-time is '%s', but it must be a date and time like %s", text,
        XCORR_DEFAULT_START_TIME);
  *start = (XcInstant){ g_date_time_to_unix (time),
    g_date_time_get_microsecond (time) / 1e6, settings->dut1 };
  gst_xcorr_info_set_integer (info, GST_XCORR_EPOCH_S, start->epoch_s);
  gst_xcorr_info_set_number (info, GST_XCORR_EPOCH_FRACTION_S, start->seconds);
  return TRUE;
}

static gboolean
set_site (GstXcorrObservation *observation, const gchar *text, GError **error)
{
  gdouble site[3] = { 0, 0, 0 };

  if (text == NULL)
    text = DEFAULT_SITE;
  if (xcorr_skysim_parse_numbers (
          g_ascii_strcasecmp (text, "mwa") == 0 ? MWA_SITE : text, site, 3) < 2)
    return GST_XCORR_BAD_SETTINGS (error,
        "site is '%s', but it must be mwa, or degrees and metres like %s", text,
        DEFAULT_SITE);
  g_free (observation->telescope_name);
  observation->telescope_name = g_strdup ("Simulated array");
  observation->latitude = site[0] * XC_DEGREE;
  observation->longitude = site[1] * XC_DEGREE;
  observation->altitude_m = site[2];
  return gst_xcorr_observation_check (observation, error);
}

/* The radius that holds @fraction of the antennas. Beyond the core, their
 * density falls as its square. */
static gdouble
radius_of (const XcorrSkysimSettings *settings, gdouble fraction)
{
  const gdouble outer_m = settings->array_radius_m;
  const gdouble core_m = settings->layout == XCORR_LAYOUT_DISC
      ? outer_m
      : MIN (CORE_RADIUS_M, outer_m);
  const gdouble cores = fraction * (1 + 2 * log (outer_m / core_m));

  return core_m * (cores <= 1 ? sqrt (cores) : exp ((cores - 1) / 2));
}

static gboolean
has_room (const GstXcorrObservation *observation, const gdouble position[3])
{
  for (guint i = 0; i < observation->antennas->len; i++) {
    const gdouble *other =
        g_array_index (observation->antennas, GstXcorrAntenna, i).position;
    const gdouble gap[3] = { position[0] - other[0], position[1] - other[1],
      position[2] - other[2] };

    if (xc_dot3 (gap, gap) < LEAST_SPACING_M * LEAST_SPACING_M)
      return FALSE;
  }
  return TRUE;
}

/* More antennas leave the earlier ones where they were. */
static gboolean
add_antenna (const XcorrSkysimSettings *settings,
    GstXcorrObservation *observation, GError **error)
{
  const XcSite site = gst_xcorr_observation_get_site (observation);
  const guint index = observation->antennas->len;
  g_autofree gchar *name = g_strdup_printf ("s%u", index);

  for (guint64 try = 0; try < MAX_TRIES; try++) {
    guint32 words[4];
    gdouble position[3];

    xc_random_words (
        settings->seed, XCORR_LAYOUT_STREAM, try << 32 | index, words);

    const gdouble distance_m = radius_of (settings, words[0] * 0x1p-32);
    const gdouble bearing = 2 * G_PI * words[1] * 0x1p-32;
    const gdouble east_north_up[3] = { distance_m * sin (bearing),
      distance_m * cos (bearing), 0 };
    xc_site_offset (&site, east_north_up, position);
    if (settings->layout == XCORR_LAYOUT_DISC ||
        has_room (observation, position)) {
      gst_xcorr_observation_add_antenna (
          observation, name, (gint) index, position, 0);
      return TRUE;
    }
  }
  return GST_XCORR_BAD_SETTINGS (error,
      "only %u antennas fit %g m apart within %g m; raise array-radius-m",
      index, LEAST_SPACING_M, settings->array_radius_m);
}

static gboolean
invent_array (const XcorrSkysimSettings *settings,
    GstXcorrObservation *observation, GError **error)
{
  const guint count =
      settings->antennas > 0 ? settings->antennas : DEFAULT_ANTENNAS;

  if (!set_site (observation, settings->site, error))
    return FALSE;
  while (observation->antennas->len < count)
    if (!add_antenna (settings, observation, error))
      return FALSE;
  return TRUE;
}

static gboolean
observe (XcorrScene *scene, const XcorrSkysimSettings *settings,
    GstXcorrStream *stream, GError **error)
{
  g_autoptr (GstXcorrObservation) observation =
      gst_xcorr_observation_from_stream (stream, error);
  XcError cause;

  if (observation == NULL ||
      (settings->telescope == NULL &&
          !invent_array (settings, observation, error)) ||
      !xcorr_set_phase_centre_at (
          observation, settings->phase_centre, scene->start, error))
    return FALSE;
  if (observation->instrument == NULL)
    observation->instrument = g_strdup ("skysimsrc");
  observation->dut1_s = settings->dut1;
  gst_xcorr_observation_to_stream (observation, stream);

  scene->site = gst_xcorr_observation_get_site (observation);
  scene->is_phased = observation->has_phase_centre;
  scene->centre = (XcDirection){ observation->phase_centre_ra,
    observation->phase_centre_dec };
  if (!scene->is_phased &&
      !xc_zenith_at (&scene->site, &scene->start, &scene->centre, &cause))
    return gst_xcorr_fail_from_kernel (error, &cause);

  scene->n_inputs = settings->antennas;
  if (scene->n_inputs == 0)
    scene->n_inputs = observation->input_names != NULL
        ? g_strv_length (observation->input_names)
        : observation->antennas->len;
  scene->positions =
      gst_xcorr_observation_get_positions (observation, scene->n_inputs, error);
  return scene->positions != NULL;
}

/* With a flat spectrum, for which any frequency will do. */
static gboolean
add_point (XcorrSourceList *list, const gchar *name, XcDirection direction,
    XcFlux flux, GError **error)
{
  flux.frequency_hz = 1;
  xcorr_source_list_add_source (list, name);
  xcorr_source_list_add_component (list, direction)->spectra[0].index = 0;
  return xcorr_source_list_add_flux (list, &flux, error);
}

static gboolean
parse_point (const gchar *text, XcorrSourceList *list, GError **error)
{
  g_auto (GStrv) fields = g_strsplit (text, ",", 3);
  XcDirection direction;
  XcFlux flux = { 0 };

  if (g_strv_length (fields) != 3)
    return GST_XCORR_BAD_SETTINGS (error,
        "it must be RA,DEC,FLUX like 141.5,40.2,10, with ; between sources");

  g_autofree gchar *place = g_strjoin (",", fields[0], fields[1], NULL);
  const guint count = xcorr_skysim_parse_numbers (fields[2], flux.stokes, 4);
  if ((count != 1 && count != 4) || flux.stokes[0] < 0)
    return GST_XCORR_BAD_SETTINGS (error,
        "the flux is '%s', but it must be I or I,Q,U,V in janskys, with an I "
        "of 0 or more",
        g_strstrip (fields[2]));
  return xcorr_direction_parse (place, &direction.ra, &direction.dec, error) &&
      add_point (list, text, direction, flux, error);
}

static gboolean
find_sources (
    XcorrScene *scene, const XcorrSkysimSettings *settings, GError **error)
{
  const gchar *text = settings->point_sources;

  scene->sources = settings->sources != NULL
      ? xcorr_source_list_read (settings->sources, error)
      : xcorr_source_list_new ();
  if (scene->sources == NULL)
    return FALSE;
  if (text == NULL)
    return settings->sources != NULL ||
        add_point (scene->sources, "centre", scene->centre,
            (XcFlux){ .stokes = { DEFAULT_FLUX_JY } }, error);

  g_auto (GStrv) entries =
      g_strsplit (g_str_equal (text, "none") ? "" : text, ";", -1);
  for (guint i = 0; entries[i] != NULL; i++)
    if (g_strstrip (entries[i])[0] != '\0' &&
        !parse_point (entries[i], scene->sources, error)) {
      g_prefix_error (error, "point source '%s': ", entries[i]);
      return FALSE;
    }
  return TRUE;
}

gboolean
xcorr_scene_init (XcorrScene *scene, const XcorrSkysimSettings *settings,
    GstXcorrStream *stream, GError **error)
{
  return set_start (settings, &scene->start, &stream->info, error) &&
      xcorr_array_files_apply (
          settings->telescope, settings->observation, stream, error) &&
      observe (scene, settings, stream, error) &&
      find_sources (scene, settings, error);
}

void
xcorr_scene_clear (XcorrScene *scene)
{
  g_clear_pointer (&scene->positions, g_free);
  g_clear_pointer (&scene->sources, xcorr_source_list_free);
}
