#include "elements/imaging/gridder-tiles.h"

#include "gst/xcorr/fields.h"
#include "plugin/content/beam.h"
#include "plugin/content/observation.h"
#include "plugin/error.h"

static gboolean
find_feeds (const gchar *names, XcGridderTiles *setup, GError **error)
{
  static const gchar *const known[] = { "XX", "XY", "YX", "YY" };
  g_auto (GStrv) products = g_strsplit (names, ":", -1);
  gboolean is_used[G_N_ELEMENTS (known)] = { FALSE };

  for (gsize i = 0; products[i] != NULL; i++) {
    guint8 k = 0;

    while (k < G_N_ELEMENTS (known) && !g_str_equal (products[i], known[k]))
      k++;
    if (k == G_N_ELEMENTS (known) || is_used[k])
      return GST_XCORR_BAD_SETTINGS (error,
          "the products are %s, but baseline-kernels=true needs those of a "
          "tile's feeds X and Y, each at most once; leave it out",
          names);
    is_used[k] = TRUE;
    setup->feeds[i][0] = k / 2;
    setup->feeds[i][1] = k % 2;
  }
  return TRUE;
}

static gboolean
find_frame (const GstXcorrStream *input, XcGridderTiles *setup, GError **error)
{
  const GstXcorrInfo *info = &input->info;
  g_autoptr (GstXcorrObservation) observation =
      gst_xcorr_observation_from_stream (input, error);

  if (observation == NULL)
    return FALSE;
  if (observation->antennas->len == 0 ||
      !gst_xcorr_info_has_field (info, GST_XCORR_EPOCH_S))
    return GST_XCORR_BAD_SETTINGS (error,
        "baseline-kernels=true needs the array's site and the time, but the "
        "stream lacks one of them; give its source a telescope file and a "
        "start time");

  const XcSite site = gst_xcorr_observation_get_site (observation);
  const XcDirection centre = { observation->phase_centre_ra,
    observation->phase_centre_dec };
  const XcInstant epoch = gst_xcorr_observation_get_instant (observation,
      gst_xcorr_info_get_integer (info, GST_XCORR_EPOCH_S, 0),
      gst_xcorr_info_get_number (info, GST_XCORR_EPOCH_FRACTION_S, 0));
  XcError cause;

  setup->latitude = site.latitude;
  return xc_beam_frame_at (
             &setup->beam, &site, &epoch, &centre, &setup->frame, &cause) ||
      gst_xcorr_fail_from_kernel (error, &cause);
}

gboolean
xcorr_gridder_use_tiles (XcContext *context, XcGridder *plan,
    const GstXcorrStream *input, gdouble combined_hz, GError **error)
{
  g_auto (GstXcorrBeam) beam = { 0 };

  if (!gst_xcorr_stream_get_beam (input, &beam, error))
    return FALSE;
  if (beam.model.kind != XC_BEAM_MWA) {
    g_autoptr (GEnumClass) kinds = g_type_class_ref (GST_XCORR_TYPE_BEAM_KIND);

    return GST_XCORR_BAD_SETTINGS (error,
        "the stream's beam is '%s', but baseline-kernels=true needs the tiles "
        "of 'mwa'; give vissrc a metafits or skysimsrc beam=mwa, or leave it "
        "out",
        g_enum_get_value (kinds, (gint) beam.model.kind)->value_nick);
  }

  XcGridderTiles setup = { .beam = beam.model,
    .mean = gst_xcorr_beam_mean_tile (&beam),
    .combined_frequency = combined_hz };
  return find_feeds (
             gst_xcorr_info_get_text (&input->info, GST_XCORR_PRODUCTS, ""),
             &setup, error) &&
      find_frame (input, &setup, error) &&
      xc_gridder_use_tiles (context, plan, &setup, beam.tiles, beam.n_tiles);
}
