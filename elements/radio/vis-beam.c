#include "elements/radio/vis-beam.h"

#include <erfam.h>
#include <string.h>

#include "elements/formats/visibility/metafits.h"
#include "plugin/content/beam.h"
#include "plugin/error.h"

/* Files disagree with their metafits by a few integrations. */
#define TIME_SLACK_S 30

static void
doubt_time (const XcorrVisImport *import, const gchar *path,
    const XcorrMetafits *metafits, const XcorrWarner *warner)
{
  const XcorrVisTime *first = import->index->times->pdata[0];
  const gdouble mjd = first->julian_date - ERFA_DJM0;
  const gdouble seconds = (mjd - metafits->start_mjd) * ERFA_DAYSEC;

  if (seconds < -TIME_SLACK_S || seconds > metafits->exposure_s + TIME_SLACK_S)
    xcorr_warn (warner,
        "%s covers %g s from MJD %.5f, but the data is from MJD %.5f, so its "
        "pointing may be that of another observation",
        path, metafits->exposure_s, metafits->start_mjd, mjd);
}

static gboolean
match_tiles (const XcorrVisFile *file, const gchar *path,
    const XcorrMetafits *metafits, const XcorrWarner *warner,
    GstXcorrBeam *beam, GError **error)
{
  const gchar *stranger = NULL;
  guint n_strangers = 0;

  beam->n_tiles = file->antennas->len;
  beam->tiles = g_renew (XcTile, beam->tiles, beam->n_tiles);
  for (gsize i = 0; i < beam->n_tiles; i++) {
    const gchar *name = g_array_index (file->antennas, XcorrVisAntenna, i).name;
    const XcTile *tile =
        name != NULL ? g_hash_table_lookup (metafits->tiles, name) : NULL;

    if (tile == NULL && n_strangers++ == 0)
      stranger = name != NULL ? name : "";
    for (gsize feed = 0; feed < 2; feed++)
      for (gsize k = 0; k < XC_TILE_DIPOLES; k++)
        beam->tiles[i].gains[feed][k] = tile ? tile->gains[feed][k] : 1;
  }
  if (n_strangers == beam->n_tiles)
    return GST_XCORR_BAD_SETTINGS (error,
        "no tile in %s has the name of an antenna in %s, such as '%s'; give "
        "the metafits file of this observation",
        path, file->disk->name, stranger);
  if (n_strangers > 0)
    xcorr_warn (warner,
        "%s lacks %u of the antennas, such as '%s'; they are taken to have no "
        "dead dipoles",
        path, n_strangers, stranger);
  return TRUE;
}

static gboolean
apply_metafits (const XcorrVisImport *import, const gchar *path,
    const XcorrWarner *warner, GstXcorrBeam *beam, GError **error)
{
  g_auto (XcorrMetafits) metafits = { 0 };

  if (!xcorr_metafits_read (path, &metafits, error) ||
      !match_tiles (import->file, path, &metafits, warner, beam, error))
    return FALSE;
  doubt_time (import, path, &metafits, warner);
  beam->model.kind = XC_BEAM_MWA;
  memcpy (beam->model.delays, metafits.delays, sizeof metafits.delays);
  return TRUE;
}

gboolean
xcorr_vis_describe_beam (const XcorrVisImport *import, const gchar *metafits,
    const XcorrWarner *warner, GstXcorrStream *output, GError **error)
{
  const gboolean has_metafits = metafits != NULL && metafits[0] != '\0';
  g_auto (GstXcorrBeam) beam = { 0 };

  if (!has_metafits && !import->file->has_x_east)
    return TRUE;
  if (!gst_xcorr_stream_get_beam (output, &beam, error) ||
      (has_metafits &&
          !apply_metafits (import, metafits, warner, &beam, error)))
    return FALSE;
  beam.model.feeds = XC_FEEDS_X_EAST;
  gst_xcorr_stream_set_beam (output, &beam);
  return TRUE;
}
