#include "elements/radio/phase-centre.h"

#include "elements/formats/text/angle.h"
#include "plugin/error.h"

static void
set_centre (GstXcorrObservation *observation, XcDirection centre)
{
  observation->has_phase_centre = TRUE;
  observation->phase_centre_ra = centre.ra;
  observation->phase_centre_dec = centre.dec;
  /* It named the old centre. */
  g_clear_pointer (&observation->source_name, g_free);
}

gboolean
xcorr_set_phase_centre (
    GstXcorrObservation *observation, const gchar *text, GError **error)
{
  XcDirection centre;

  if (text == NULL)
    return TRUE;
  if (!xcorr_direction_parse (text, &centre.ra, &centre.dec, error)) {
    g_prefix_error (error, "phase-centre: ");
    return FALSE;
  }
  set_centre (observation, centre);
  return TRUE;
}

gboolean
xcorr_set_phase_centre_at (GstXcorrObservation *observation, const gchar *text,
    XcInstant start, GError **error)
{
  const XcSite site = gst_xcorr_observation_get_site (observation);
  XcDirection zenith;
  XcError cause;

  if (g_strcmp0 (text, XCORR_ZENITH) != 0)
    return xcorr_set_phase_centre (observation, text, error);
  if (!xc_zenith_at (&site, &start, &zenith, &cause))
    return gst_xcorr_fail_from_kernel (error, &cause);
  set_centre (observation, zenith);
  return TRUE;
}
