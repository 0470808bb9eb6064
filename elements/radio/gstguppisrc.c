/**
 * SECTION:element-guppisrc
 *
 * Reads a GUPPI RAW recording, one block to a buffer.
 *
 * Output: voltages, [ant][chan][time][pol], as ci4, ci8, ci16 or cf32.
 *
 * |[
 * gst-launch-1.0 guppisrc location=obs.0000.raw ! correlator
 *     ! arraysink location=vis.npy
 * ]|
 */
#include "elements/formats/voltage/guppi-reader.h"
#include "elements/radio/recorded-stream.h"
#include "gst/xcorr/define.h"
#include "gst/xcorr/file-source.h"
#include "gst/xcorr/properties.h"
#include "plugin/files/ledger-notes.h"

#define DEFAULT_MAX_GAP_BLOCKS 1024

struct _GstGuppiSrc {
  GstXcorrFileSource parent;

  XcorrPlayback playback;
  XcorrGuppiReaderSettings settings;

  XcorrGuppiReader *reader;
  XcorrGuppiSpan span;
};

GST_XCORR_DEFINE_ELEMENT (guppisrc, GstGuppiSrc, gst_guppi_src, GUPPI_SRC,
    GstXcorrFileSource, GST_XCORR_TYPE_FILE_SOURCE)

static gboolean
open_source (GstXcorrFileSource *source, const gchar *location,
    GstXcorrStream *output, GError **error)
{
  GstGuppiSrc *self = GST_GUPPI_SRC (source);
  const XcorrWarner warner = xcorr_element_warner (self);
  g_autoptr (XcorrRecording) recording = xcorr_recording_new ();

  self->span = (XcorrGuppiSpan){ 0 };
  gst_xcorr_ledger_allow_growth ();
  self->reader = xcorr_guppi_reader_open (
      location, &self->settings, recording, &warner, error);
  if (self->reader == NULL ||
      !xcorr_playback_describe (
          &self->playback, recording, GST_XCORR_SOURCE (self), output, error))
    return FALSE;
  xcorr_playback_take_share (&self->playback, GST_XCORR_SOURCE (self), output);
  return TRUE;
}

static gboolean
next_block (
    GstXcorrSource *source, guint64 *start, guint64 *end, GError **error)
{
  GstGuppiSrc *self = GST_GUPPI_SRC (source);
  XcorrGuppiSpan *span = &self->span;
  const guint64 first = self->playback.skip_samples;
  const guint64 limit = self->playback.n_samples > 0
      ? first + self->playback.n_samples
      : G_MAXUINT64;

  /* What lies past the selection is not looked at, so it may be faulty. */
  if (span->end >= limit) {
    *start = *end = limit - first;
    return TRUE;
  }
  do {
    if (!xcorr_guppi_reader_next (self->reader, span, error))
      return FALSE;
  } while (span->start < span->end && span->end <= first);
  if (!xcorr_playback_check_length (&self->playback, span->end, error))
    return FALSE;

  *start = MAX (span->start, first) - first;
  *end = MIN (span->end, limit) - first;
  return TRUE;
}

static gboolean
fill (GstXcorrSource *source, guint64 array, GstXcorrSlab *slab, GError **error)
{
  GstGuppiSrc *self = GST_GUPPI_SRC (source);
  const XcorrWindow window = xcorr_playback_window (&self->playback, slab);

  slab->lost = self->span.is_lost;
  return slab->lost ||
      xcorr_guppi_reader_read (self->reader, &window, slab->planes[0], error);
}

static void
close_source (GstXcorrSource *source)
{
  g_clear_pointer (&GST_GUPPI_SRC (source)->reader, xcorr_guppi_reader_close);
}

static void
gst_guppi_src_class_init (GstGuppiSrcClass *klass)
{
  GstXcorrSourceClass *source_class = GST_XCORR_SOURCE_CLASS (klass);

  GST_XCORR_FILE_SOURCE_CLASS (klass)->open = open_source;
  source_class->next_block = next_block;
  source_class->fill = fill;
  source_class->close = close_source;

  xcorr_playback_install_properties (klass, offsetof (GstGuppiSrc, playback));
  GST_XCORR_ADD_PROPERTY (klass,
      offsetof (GstGuppiSrc, settings.follows_sequence), boolean,
      "follow-sequence", "Follow sequence",
      "Go on from NAME.0000.raw to NAME.0001.raw and so on", TRUE);
  GST_XCORR_ADD_PROPERTY (klass,
      offsetof (GstGuppiSrc, settings.max_gap_blocks), uint64, "max-gap-blocks",
      "Longest gap",
      "The most lost blocks in a row; a longer jump of PKTIDX is an error", 0,
      G_MAXINT64, DEFAULT_MAX_GAP_BLOCKS);
  GST_XCORR_ADD_PROPERTY (klass, offsetof (GstGuppiSrc, settings.pktidx_step),
      int64, "pktidx-step", "PKTIDX step",
      "The rise of PKTIDX from one block to the next; 0 follows the header, "
      "and -1 takes the blocks as they come",
      XCORR_GUPPI_IGNORE_PKTIDX, G_MAXINT64, XCORR_GUPPI_STEP_FROM_HEADER);
  gst_element_class_set_static_metadata (GST_ELEMENT_CLASS (klass),
      "GUPPI RAW source", "Source/File/Radio",
      "Reads voltages from GUPPI RAW files", "The gst-xcorr authors");
}

static void
gst_guppi_src_init (GstGuppiSrc *self)
{
}
