/* Reads a GUPPI RAW recording as a run of spans of time. Times count samples
 * from the start of the first block. */
#pragma once

#include "elements/formats/voltage/sample-layout.h"

#define XCORR_GUPPI_STEP_FROM_HEADER 0
#define XCORR_GUPPI_IGNORE_PKTIDX (-1)

typedef struct {
  gboolean follows_sequence;
  gint64 pktidx_step; /* from one block to the next, or one of the above */
  guint64 max_gap_blocks;
} XcorrGuppiReaderSettings;

/* What one block, present or lost, adds to the blocks before it. */
typedef struct {
  guint64 start;
  guint64 end;
  gboolean is_lost;
} XcorrGuppiSpan;

typedef struct XcorrGuppiReader XcorrGuppiReader;

/* Fills @recording. */
XcorrGuppiReader *xcorr_guppi_reader_open (const gchar *path,
    const XcorrGuppiReaderSettings *settings, XcorrRecording *recording,
    const XcorrWarner *warner, GError **error);
void xcorr_guppi_reader_close (XcorrGuppiReader *reader);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (XcorrGuppiReader, xcorr_guppi_reader_close)

/* Gives an empty span at the end. Reads no data. */
gboolean xcorr_guppi_reader_next (
    XcorrGuppiReader *reader, XcorrGuppiSpan *span, GError **error);
/* @window lies within the latest span, which is not lost. */
gboolean xcorr_guppi_reader_read (XcorrGuppiReader *reader,
    const XcorrWindow *window, gpointer output, GError **error);
