/* Buffers mapped as slabs on a back end. */
#pragma once

#include "plugin/base/compute.h"

/* The piece's buffer must be on the back end already: see xcorr_intake_fetch.
 */
gboolean xcorr_slab_map_piece (GstXcorrSlab *slab, XcorrCompute *compute,
    const XcorrPiece *piece, GError **error);
/* Maps a new buffer from @pool for writing, with its offsets set. Its planes
 * are undefined, or poisoned when XCORR_POISON=1; its padding is zero. */
gboolean xcorr_slab_map_new (GstXcorrSlab *slab, XcorrCompute *compute,
    GstXcorrPool *pool, const GstXcorrInfo *info, guint64 start, guint64 end,
    GError **error);
/* Ends the mapping of a slab whose use @succeeded or not.
 * Returns: (transfer full): its buffer, or NULL if anything failed. */
GstBuffer *xcorr_slab_unmap (GstXcorrSlab *slab, XcorrCompute *compute,
    gboolean succeeded, GError **error);
/* The same, for a caller with no use for the buffer. */
gboolean xcorr_slab_release (GstXcorrSlab *slab, XcorrCompute *compute,
    gboolean succeeded, GError **error);

/* Stamps @buffer from its range, if that is one of time. */
void xcorr_buffer_stamp (
    GstBuffer *buffer, const GstXcorrInfo *info, guint64 start, guint64 end);
