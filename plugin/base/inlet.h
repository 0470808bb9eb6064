/* Follows the events and buffers on a sink pad, and says of each buffer which
 * stream it belongs to and where it lies in it. */
#pragma once

#include "gst/xcorr/stream.h"

/* A buffer with its place in a stream; see GstXcorrSlab for the members. */
typedef struct {
  GstXcorrStream *stream;
  GstBuffer *buffer;
  guint64 start;
  guint64 end;
  guint64 skipped;
  gboolean lost;
} XcorrPiece;

void xcorr_piece_free (XcorrPiece *piece);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (XcorrPiece, xcorr_piece_free)

/* All zeros is a fresh inlet. */
typedef struct {
  GstXcorrStream *announced; /* what events have said so far */
  gboolean has_news;
  GstXcorrStream *stream; /* of the last buffer; new only if it differs */
  gboolean counts_bytes;  /* the segment does, so offsets may too */
  gboolean has_ended;
  gboolean has_position;
  guint64 position;
} XcorrInlet;

void xcorr_inlet_clear (XcorrInlet *inlet);
gboolean xcorr_inlet_event (XcorrInlet *inlet, GstEvent *event, GError **error);
/* @buffer is not empty, and keeps its reference. */
XcorrPiece *xcorr_inlet_place (
    XcorrInlet *inlet, GstBuffer *buffer, GError **error);
/* Fails if the last array is incomplete. */
gboolean xcorr_inlet_check_end (const XcorrInlet *inlet, GError **error);
