#include "elements/radio/simulated-voltages.h"

#include "elements/radio/simulated-faults.h"

static gboolean
is_polarised (const XcSky *sky, const XcComponent *component)
{
  for (gsize k = 0; k < G_N_ELEMENTS (component->spectra); k++) {
    const XcSpectrum *spectrum = &component->spectra[k];

    for (gsize i = 0; i < spectrum->n_fluxes; i++) {
      const gdouble *stokes = sky->fluxes[spectrum->first_flux + i].stokes;

      if (stokes[1] != 0 || stokes[2] != 0 || stokes[3] != 0)
        return TRUE;
    }
  }
  return FALSE;
}

/* Appends the flux of each channel, unless one is no power. */
static gboolean
add_spectrum (GArray *fluxes, const XcorrSkysimSettings *settings,
    const XcSky *sky, const XcComponent *component)
{
  for (guint i = 0; i < settings->channels; i++) {
    const gdouble flux_jy = xc_sky_flux (sky, component, 0,
        settings->frequency_hz + i * settings->channel_width_hz);

    if (!(flux_jy >= 0 && flux_jy <= XCORR_MAX_FLUX_JY)) {
      g_array_set_size (fluxes, fluxes->len - i);
      return FALSE;
    }
    g_array_append_val (fluxes, flux_jy);
  }
  return TRUE;
}

static gboolean
find_points (GstXcorrSource *source, const XcorrSkysimSettings *settings,
    const XcorrScene *scene, GArray *points, GArray *fluxes, GError **error)
{
  const XcSky sky = xcorr_source_list_get_sky (scene->sources);
  const gboolean has_list = settings->sources != NULL;
  g_autofree gdouble *offsets = xcorr_simulate_offsets (settings, &sky, error);
  gsize n_left_out = 0, n_polarised = 0;
  XcDirection zenith;

  if (offsets == NULL ||
      !xc_zenith_at (&scene->site, &scene->start, &zenith,
          &gst_xcorr_source_get_context (source)->error))
    return FALSE;
  for (gsize i = 0; i < sky.n_components; i++) {
    const XcComponent *component = &sky.components[i];
    const gdouble *offset = &offsets[4 * component->source + 2];
    const XcPointSource point = { component->direction,
      { offset[0], offset[1] } };

    if (!has_list && is_polarised (&sky, component))
      return GST_XCORR_BAD_SETTINGS (error,
          "point source %zu has Q, U or V, which needs content=visibility",
          i + 1);
    if (has_list && xc_sky_axes (&component->direction, &zenith).toward[2] <= 0)
      continue;
    if (component->shape != XC_SHAPE_POINT ||
        !add_spectrum (fluxes, settings, &sky, component)) {
      n_left_out++;
      continue;
    }
    n_polarised += is_polarised (&sky, component);
    g_array_append_val (points, point);
  }

  if (scene->sources->warning != NULL)
    GST_ELEMENT_WARNING (
        source, RESOURCE, SETTINGS, ("%s", scene->sources->warning), (NULL));
  if (n_left_out > 0 || n_polarised > 0)
    GST_ELEMENT_WARNING (source, RESOURCE, SETTINGS,
        ("voltages have only the Stokes I of points with a positive flux, so "
         "%zu "
         "components are left out and %zu lose their Q, U and V; "
         "content=visibility has them all",
            n_left_out, n_polarised),
        (NULL));
  else if (sky.n_components > 0 && points->len == 0)
    GST_ELEMENT_WARNING (source, RESOURCE, SETTINGS,
        ("every source is below the horizon at the start; check site and "
         "start-time"),
        (NULL));
  return TRUE;
}

XcSkysim *
xcorr_simulated_voltages_new (GstXcorrSource *source,
    const XcorrSkysimSettings *settings, const XcorrScene *scene,
    gdouble sample_period_s, GError **error)
{
  g_autoptr (GArray) points =
      g_array_new (FALSE, FALSE, sizeof (XcPointSource));
  g_autoptr (GArray) fluxes = g_array_new (FALSE, FALSE, sizeof (gdouble));
  g_autofree XcJones *gains =
      xcorr_simulate_gains (settings, scene->n_inputs, error);

  if (gains == NULL ||
      !find_points (source, settings, scene, points, fluxes, error))
    return NULL;

  const XcSkysimSettings plan = { .format = (XcFormat) settings->format,
    .n_antennas = scene->n_inputs,
    .n_channels = settings->channels,
    .n_pols = settings->polarisations,
    .n_sources = points->len,
    .positions = scene->positions,
    .gains = gains,
    .sources = (gconstpointer) points->data,
    .fluxes_jy = (gconstpointer) fluxes->data,
    .centre = scene->is_phased ? &scene->centre : NULL,
    .site = scene->site,
    .start = scene->start,
    .sample_period_s = sample_period_s,
    .frequency_hz = settings->frequency_hz,
    .channel_width_hz = settings->channel_width_hz,
    .sefd_jy = settings->sefd_jy,
    .scale = settings->scale,
    .seed = settings->seed };
  return xc_skysim_new (gst_xcorr_source_get_context (source), &plan);
}
