/* The visibility stream; see docs/streams.md. An array is a set of rows, in any
 * order and number, cut into slabs along `chan`. Its timestamp counts from the
 * start of the stream.
 *
 *   data      cf32 [row][chan][time=1][pol]
 *   weights   f32  [row][chan][time=1][pol]
 *   flags     u8   [row][chan][time=1][pol]  1 where the value must not be used
 *   antennas  i32  [row][pair=2]  indices into the stream's inputs
 *   time      f64  [row]          the middle, in seconds from the epoch
 *   duration  f64  [row]          seconds
 *   uvw       f64  [row][xyz=3]   metres; only when the array is known
 *
 * A row of duration 0 is padding, which keeps the number of rows steady. Its
 * values are all flagged and weigh 0, and its antennas are 0 and 0.
 *
 * Without a sample period upstream there is no epoch, and time and duration
 * count samples. The fields `products` and `sign` are always present. */
#pragma once

#include "gst/xcorr/slab.h"
#include "gst/xcorr/stream.h"
#include "kernels/visibility/planes.h"
#include "kernels/visibility/visibilities.h"

G_BEGIN_DECLS

#define GST_XCORR_CONTENT_VISIBILITY "visibility"

typedef XcVisibilityPlanes GstXcorrVisibilities;

/* @products is such as "XX:XY:YX:YY", and sets the size of `pol`. */
gboolean gst_xcorr_visibility_info_init (GstXcorrInfo *info, guint64 n_rows,
    guint64 n_channels, const gchar *products, gint sign, gboolean with_uvw,
    GError **error);
/* Fails, saying what is missing, unless @info is a visibility stream. */
gboolean gst_xcorr_visibility_info_check (
    const GstXcorrInfo *info, GError **error);
/* Fails if @described adds a field to visibilities that their times, sign or
 * products would have depended on. */
gboolean gst_xcorr_visibility_check_additions (
    const GstXcorrInfo *info, const GstXcorrInfo *described, GError **error);
GstXcorrVisibilities gst_xcorr_visibilities_of (const GstXcorrSlab *slab);
/* @frequencies are those of all channels, on the slab's back end. */
XcVisibilities gst_xcorr_visibilities_to_read (
    const GstXcorrSlab *slab, const gdouble *frequencies);

/* The unit of the values, in the tag: "Jy", "K str", or NULL if they are not
 * calibrated. Setting any other text sets NULL. */
const gchar *gst_xcorr_visibility_get_units (const GstXcorrStream *stream);
void gst_xcorr_visibility_set_units (
    GstXcorrStream *stream, const gchar *units);

G_END_DECLS
