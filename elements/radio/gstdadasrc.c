/**
 * SECTION:element-dadasrc
 *
 * Reads a PSRDADA file.
 *
 * Output: voltages, [ant][chan][time][pol], as ci8, ci16 or cf32, or as i8, i16
 * or f32 if they are real.
 *
 * |[
 * gst-launch-1.0 dadasrc location=obs.dada ! correlator integration-rate=0
 *     ! arraysink location=vis.npy
 * ]|
 */
#include "elements/formats/voltage/dada-reader.h"
#include "elements/radio/recorded-stream.h"
#include "gst/xcorr/define.h"
#include "gst/xcorr/file-source.h"
#include "gst/xcorr/properties.h"
#include "plugin/files/ledger-notes.h"

#define DEFAULT_SLAB_BYTES (16 << 20)

struct _GstDadaSrc {
  GstXcorrFileSource parent;

  XcorrPlayback playback;
  XcorrDadaSettings settings;

  XcorrDadaReader *reader;
};

GST_XCORR_DEFINE_ELEMENT (dadasrc, GstDadaSrc, gst_dada_src, DADA_SRC,
    GstXcorrFileSource, GST_XCORR_TYPE_FILE_SOURCE)

static gboolean
open_source (GstXcorrFileSource *source, const gchar *location,
    GstXcorrStream *output, GError **error)
{
  GstDadaSrc *self = GST_DADA_SRC (source);
  const XcorrWarner warner = xcorr_element_warner (self);
  g_autoptr (XcorrRecording) recording = xcorr_recording_new ();

  gst_xcorr_ledger_allow_growth ();
  self->reader = xcorr_dada_reader_open (
      location, &self->settings, recording, &warner, error);
  if (self->reader == NULL ||
      !xcorr_playback_check_length (
          &self->playback, recording->n_samples, error) ||
      !xcorr_playback_describe (
          &self->playback, recording, GST_XCORR_SOURCE (self), output, error))
    return FALSE;

  /* A power of two suits the file's groups and what comes after. */
  const guint64 most =
      gst_xcorr_info_length_within (&output->info, DEFAULT_SLAB_BYTES);
  gst_xcorr_source_set_default_slab_size (GST_XCORR_SOURCE (self),
      G_GUINT64_CONSTANT (1) << g_bit_nth_msf (most, -1));
  /* Only now, so that buffers span the same times however many ranks there are.
   */
  xcorr_playback_take_share (&self->playback, GST_XCORR_SOURCE (self), output);
  return TRUE;
}

static gboolean
fill (GstXcorrSource *source, guint64 array, GstXcorrSlab *slab, GError **error)
{
  const GstDadaSrc *self = GST_DADA_SRC (source);
  const XcorrWindow window = xcorr_playback_window (&self->playback, slab);

  return xcorr_dada_reader_read (self->reader, &window, slab->planes[0], error);
}

static void
close_source (GstXcorrSource *source)
{
  g_clear_pointer (&GST_DADA_SRC (source)->reader, xcorr_dada_reader_close);
}

static void
gst_dada_src_class_init (GstDadaSrcClass *klass)
{
  GST_XCORR_FILE_SOURCE_CLASS (klass)->open = open_source;
  GST_XCORR_SOURCE_CLASS (klass)->fill = fill;
  GST_XCORR_SOURCE_CLASS (klass)->close = close_source;

  xcorr_playback_install_properties (klass, offsetof (GstDadaSrc, playback));
  GST_XCORR_ADD_PROPERTY (klass, offsetof (GstDadaSrc, settings.order), string,
      "order", "Order",
      "The file's axes, slowest first, from T (time), F (frequency), P "
      "(polarisation) and A (antenna); unset follows the header",
      NULL);
  GST_XCORR_ADD_PROPERTY (klass, offsetof (GstDadaSrc, settings.group_samples),
      uint64, "group-samples", "Group samples",
      "For an order in which time is not slowest, the times in each group; 0 "
      "follows the header",
      0, G_MAXINT64, 0);
  gst_element_class_set_static_metadata (GST_ELEMENT_CLASS (klass),
      "PSRDADA source", "Source/File/Radio",
      "Reads voltages from a PSRDADA file", "The gst-xcorr authors");
}

static void
gst_dada_src_init (GstDadaSrc *self)
{
}
