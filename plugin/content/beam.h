/* What a radio stream's tag says of its antennas' beams and feeds. */
#pragma once

#include "gst/xcorr/stream.h"
#include "kernels/beam/beam.h"

G_BEGIN_DECLS

/* For properties of type XcBeamKind: none, mwa, gaussian or airy. */
#define GST_XCORR_TYPE_BEAM_KIND (gst_xcorr_beam_kind_get_type ())
GType gst_xcorr_beam_kind_get_type (void);

typedef struct {
  XcBeam model;
  /* One for each of the stream's inputs, or none if no dipole is dead. */
  gsize n_tiles;
  XcTile *tiles; /* from g_malloc() */
} GstXcorrBeam;

void gst_xcorr_beam_clear (GstXcorrBeam *beam);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (GstXcorrBeam, gst_xcorr_beam_clear)

/* An image's beam is nearly that of the mean tile. A feed that is wholly dead
 * gives no data, and so has no part in it. */
XcTile gst_xcorr_beam_mean_tile (const GstXcorrBeam *beam);

/* Where the tag says nothing there is no beam, and X points north unless the
 * telescope is the MWA. The feeds are circular if the products are, and a dish
 * without a diameter takes the first antenna's. */
gboolean gst_xcorr_stream_get_beam (
    const GstXcorrStream *stream, GstXcorrBeam *beam, GError **error);
/* A gain of 0 is stored as a dead dipole, and any other as a sound one. */
void gst_xcorr_stream_set_beam (
    GstXcorrStream *stream, const GstXcorrBeam *beam);

G_END_DECLS
