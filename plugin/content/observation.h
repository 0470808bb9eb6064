/* What a radio stream's tag says of the array and of where it looks. Any part
 * may be unknown. */
#pragma once

#include "gst/xcorr/stream.h"
#include "kernels/astrometry/astrometry.h"

G_BEGIN_DECLS

typedef struct {
  gchar *name;
  gint number;
  gdouble position[3]; /* metres: ECEF minus the site's ECEF position */
  gdouble diameter_m;  /* 0 if unknown */
} GstXcorrAntenna;

/* Angles are in radians. */
typedef struct {
  gchar *telescope_name;
  gchar *instrument;
  gchar *source_name;

  /* The array is known when it has antennas. */
  gdouble latitude;
  gdouble longitude;
  gdouble altitude_m;
  GArray *antennas; /* of GstXcorrAntenna; never NULL */

  /* The antenna on each input: index i of `ant`, or value i in the plane
   * `antennas`. If NULL, the inputs are the array's antennas in order. */
  GStrv input_names;

  /* The ICRS direction that the data is phased to: a source there has the same
   * phase at every antenna. Without one the data is unprojected. */
  gboolean has_phase_centre;
  gdouble phase_centre_ra;
  gdouble phase_centre_dec;

  gdouble dut1_s; /* UT1 - UTC; NAN if unknown */
} GstXcorrObservation;

GstXcorrObservation *gst_xcorr_observation_new (void);
void gst_xcorr_observation_free (GstXcorrObservation *observation);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (GstXcorrObservation, gst_xcorr_observation_free)

/* Appends a copy of @name with the rest of an antenna. */
void gst_xcorr_observation_add_antenna (GstXcorrObservation *observation,
    const gchar *name, gint number, const gdouble position[3],
    gdouble diameter_m);
/* Fails on an impossible value, and on two antennas of one name or number. */
gboolean gst_xcorr_observation_check (
    const GstXcorrObservation *observation, GError **error);
XcSite gst_xcorr_observation_get_site (const GstXcorrObservation *observation);
/* An unknown UT1 - UTC is taken as 0. */
XcInstant gst_xcorr_observation_get_instant (
    const GstXcorrObservation *observation, gint64 epoch_s, gdouble seconds);

/* A stream whose tag says nothing gives an observation with nothing known. */
GstXcorrObservation *gst_xcorr_observation_from_stream (
    const GstXcorrStream *stream, GError **error);
void gst_xcorr_observation_to_stream (
    const GstXcorrObservation *observation, GstXcorrStream *stream);

/* Returns: (transfer full): for each of @n_inputs, its index in the known
 * array's antennas; or NULL, with an error that names the input. A name
 * matches exactly, or else without its last letter (the ATA's `1cB` is tuning B
 * of antenna `1c`). */
guint *gst_xcorr_observation_map_inputs (
    const GstXcorrObservation *observation, guint n_inputs, GError **error);
/* Returns: (transfer full): their positions, [input][3]. */
gdouble *gst_xcorr_observation_get_positions (
    const GstXcorrObservation *observation, guint n_inputs, GError **error);

/* The rotation that turns a difference of antenna positions into uvw at Unix
 * time @epoch_s + @seconds: toward the phase centre, or east, north and up
 * without one. */
gboolean gst_xcorr_observation_uvw_rotation (
    const GstXcorrObservation *observation, gint64 epoch_s, gdouble seconds,
    gdouble rotation[3][3], GError **error);
/* The same, with the apparent coordinates that go with it. */
gboolean gst_xcorr_observation_pointing (const GstXcorrObservation *observation,
    gint64 epoch_s, gdouble seconds, XcPointing *pointing, GError **error);

G_END_DECLS
