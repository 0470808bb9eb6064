#include "elements/imaging/dump-phasing.h"

#include "elements/radio/phase-centre.h"
#include "plugin/error.h"

gboolean
xcorr_dump_phasing_configure (XcorrDumpPhasing *phasing,
    const GstXcorrStream *stream, const gchar *centre, gboolean uses_positions,
    GError **error)
{
  const GstXcorrInfo *info = &stream->info;

  if (!gst_xcorr_info_has_field (info, GST_XCORR_EPOCH_S))
    return GST_XCORR_BAD_FORMAT (error,
        "the visibilities have no date; add epoch-s and sample-period-s with a "
        "caps filter before the correlator");
  phasing->epoch_s = gst_xcorr_info_get_integer (info, GST_XCORR_EPOCH_S, 0);
  phasing->epoch_fraction_s =
      gst_xcorr_info_get_number (info, GST_XCORR_EPOCH_FRACTION_S, 0);

  phasing->from = gst_xcorr_observation_from_stream (stream, error);
  if (phasing->from == NULL)
    return FALSE;

  const GstXcorrObservation *from = phasing->from;
  phasing->to = gst_xcorr_observation_from_stream (stream, error);
  phasing->centre =
      centre != NULL || from->has_phase_centre ? centre : XCORR_ZENITH;
  phasing->uses_positions = uses_positions;
  if (from->antennas->len == 0 && phasing->centre == NULL && !uses_positions)
    return TRUE;

  phasing->n_inputs = from->input_names != NULL
      ? g_strv_length (from->input_names)
      : from->antennas->len;
  phasing->positions =
      gst_xcorr_observation_get_positions (from, phasing->n_inputs, error);
  return phasing->positions != NULL;
}

gboolean
xcorr_dump_phasing_start (XcorrDumpPhasing *phasing, gdouble time,
    GstXcorrStream *output, GError **error)
{
  if (!xcorr_set_phase_centre_at (phasing->to, phasing->centre,
          gst_xcorr_observation_get_instant (
              phasing->to, phasing->epoch_s, phasing->epoch_fraction_s + time),
          error))
    return FALSE;
  gst_xcorr_observation_to_stream (phasing->to, output);
  return TRUE;
}

gdouble
xcorr_dump_phasing_elevation (const XcorrDumpPhasing *phasing, gdouble time)
{
  const GstXcorrObservation *to = phasing->to;
  const XcSite site = gst_xcorr_observation_get_site (to);
  const XcInstant instant = gst_xcorr_observation_get_instant (
      to, phasing->epoch_s, phasing->epoch_fraction_s + time);
  const XcDirection centre = { to->phase_centre_ra, to->phase_centre_dec };
  XcPointing sky, ground;
  XcError cause;

  if (!xc_pointing_at (&site, &instant, &centre, &sky, &cause) ||
      !xc_pointing_at (&site, &instant, NULL, &ground, &cause))
    return NAN;

  const gdouble sine = xc_dot3 (sky.rotation[2], ground.rotation[2]);
  return asin (CLAMP (sine, -1, 1));
}

gboolean
xcorr_dump_phasing_describe (
    const XcorrDumpPhasing *phasing, XcDump *dump, GError **error)
{
  const XcPointing unturned = { .rotation = {
                                    { 1, 0, 0 }, { 0, 1, 0 }, { 0, 0, 1 } } };
  const gdouble seconds = phasing->epoch_fraction_s + dump->time;
  XcPointing from = unturned, to = unturned;

  dump->is_rephased = phasing->centre != NULL;
  if ((dump->is_rephased || phasing->uses_positions) &&
      !(gst_xcorr_observation_pointing (
            phasing->from, phasing->epoch_s, seconds, &from, error) &&
          gst_xcorr_observation_pointing (
              phasing->to, phasing->epoch_s, seconds, &to, error)))
    return FALSE;

  const XcPointing *given = phasing->uses_positions ? &unturned : &from;
  for (gsize i = 0; i < 3; i++) {
    for (gsize k = 0; k < 3; k++)
      dump->turn[i][k] = xc_dot3 (to.rotation[i], given->rotation[k]);
    dump->old_w[i] = phasing->from->has_phase_centre
        ? xc_dot3 (from.rotation[2], given->rotation[i])
        : 0;
  }
  return TRUE;
}

void
xcorr_dump_phasing_clear (XcorrDumpPhasing *phasing)
{
  gst_xcorr_observation_free (phasing->from);
  gst_xcorr_observation_free (phasing->to);
  g_free (phasing->positions);
  *phasing = (XcorrDumpPhasing){ 0 };
}
