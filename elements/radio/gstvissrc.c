/**
 * SECTION:element-vissrc
 *
 * Reads a UVH5 or UVFITS file.
 *
 * Output: visibilities, cf32 [row][chan][time=1][pol] and their planes, with an
 * array for each time.
 *
 * |[
 * gst-launch-1.0 vissrc location=obs.uvfits ! uvh5sink location=obs.uvh5
 * ]|
 */
#include "elements/radio/recorded-stream.h"
#include "elements/radio/vis-beam.h"
#include "gst/xcorr/define.h"
#include "gst/xcorr/file-source.h"
#include "gst/xcorr/properties.h"
#include "plugin/ranks/channel-share.h"

struct _GstVisSrc {
  GstXcorrFileSource parent;

  XcorrVisOptions options;
  gchar *metafits;
  GstXcorrShard shard;

  XcorrVisImport *import;
};

GST_XCORR_DEFINE_ELEMENT (vissrc, GstVisSrc, gst_vis_src, VIS_SRC,
    GstXcorrFileSource, GST_XCORR_TYPE_FILE_SOURCE)

static void
warn_of_what_is_assumed (const XcorrVisImport *import, const gchar *location,
    const XcorrWarner *warner)
{
  const XcorrVisSource *source = import->index->source;

  if (import->index->guessed_duration_s > 0)
    xcorr_warn (warner,
        "%s has rows without an integration time, which are taken to last %.4g "
        "s",
        location, import->index->guessed_duration_s);
  if (import->file->has_summed_hands)
    xcorr_warn (warner,
        "%s takes I as the sum of XX and YY, but later elements take their "
        "mean, so images will have half the flux, and a copy does not say so",
        location);
  if (import->file->has_turned_feeds)
    xcorr_warn (warner,
        "the feed angles of %s are not passed on: every X is taken to point %s",
        location, import->file->has_x_east ? "east" : "north");
  if (source != NULL && source->has_proper_motion)
    xcorr_warn (warner,
        "the phase centre of %s has a proper motion, but is taken to stay "
        "where it was at its epoch",
        location);
}

static gboolean
open_source (GstXcorrFileSource *source, const gchar *location,
    GstXcorrStream *output, GError **error)
{
  GstVisSrc *self = GST_VIS_SRC (source);
  const XcorrWarner warner = xcorr_element_warner (self);

  self->import = xcorr_vis_import_new (location, &self->options, output, error);
  if (self->import == NULL ||
      !xcorr_vis_describe_beam (
          self->import, self->metafits, &warner, output, error))
    return FALSE;
  warn_of_what_is_assumed (self->import, location, &warner);
  self->import->first_channel =
      gst_xcorr_stream_take_channels (output, GST_ELEMENT (self), &self->shard);
  gst_xcorr_source_set_extent (
      GST_XCORR_SOURCE (self), self->import->index->times->len, 0);
  return TRUE;
}

static void
warn_of_nothing_usable (GstVisSrc *self)
{
  GST_ELEMENT_WARNING (self, STREAM, FAILED,
      ("what was read of %s %s", self->import->file->disk->name,
          self->import->has_seen_unflagged
              ? "has no weight above 0, so none of it can be imaged; set "
                "equal-weights=true to use it all the same"
              : "is wholly flagged, so none of it can be imaged; set "
                "ignore-flags=true to use it all the same"),
      (NULL));
}

static gboolean
fill (GstXcorrSource *source, guint64 array, GstXcorrSlab *slab, GError **error)
{
  GstVisSrc *self = GST_VIS_SRC (source);
  const gboolean is_last = array + 1 == self->import->index->times->len &&
      slab->end == gst_xcorr_info_length (slab->info);

  if (!xcorr_vis_import_fill (self->import, array, slab, error))
    return FALSE;
  if (is_last && !self->import->has_seen_usable)
    warn_of_nothing_usable (self);
  return TRUE;
}

static void
close_source (GstXcorrSource *source)
{
  g_clear_pointer (&GST_VIS_SRC (source)->import, xcorr_vis_import_free);
}

#define SETTING(member) offsetof (GstVisSrc, options.selection.member)

static void
gst_vis_src_class_init (GstVisSrcClass *klass)
{
  GST_XCORR_FILE_SOURCE_CLASS (klass)->open = open_source;
  GST_XCORR_SOURCE_CLASS (klass)->fill = fill;
  GST_XCORR_SOURCE_CLASS (klass)->close = close_source;

  GST_XCORR_ADD_PROPERTY (klass, offsetof (GstVisSrc, metafits), string,
      "metafits", "Metafits",
      "An MWA metafits file, for the tiles' pointing and dead dipoles", NULL);
  GST_XCORR_ADD_PROPERTY (klass, SETTING (times), string, "select-times",
      "Select times",
      "Indices and START:END ranges of the file's times, such as 0:4,7; unset "
      "reads all",
      NULL);
  GST_XCORR_ADD_PROPERTY (klass, SETTING (channels), string, "select-channels",
      "Select channels",
      "Indices and START:END ranges of channels; unset reads all", NULL);
  GST_XCORR_ADD_PROPERTY (klass, SETTING (antennas), string, "select-antennas",
      "Select antennas",
      "Names or numbers, between commas, of the antennas whose baselines with "
      "each other are read; unset reads all",
      NULL);
  GST_XCORR_ADD_PROPERTY (klass, SETTING (exclude_antennas), string,
      "exclude-antennas", "Exclude antennas",
      "Names or numbers, between commas, of antennas to leave out", NULL);
  GST_XCORR_ADD_PROPERTY (klass, SETTING (source), string, "source", "Source",
      "The name or number of the phase centre to read, if there are several",
      NULL);
  GST_XCORR_ADD_PROPERTY (klass, offsetof (GstVisSrc, options.ignores_flags),
      boolean, "ignore-flags", "Ignore flags", "Clear the file's flags", FALSE);
  GST_XCORR_ADD_PROPERTY (klass,
      offsetof (GstVisSrc, options.has_equal_weights), boolean, "equal-weights",
      "Equal weights", "Give every value the weight 1, whatever the file says",
      FALSE);
  gst_xcorr_shard_install (klass, offsetof (GstVisSrc, shard));
  gst_element_class_set_static_metadata (GST_ELEMENT_CLASS (klass),
      "Visibility source", "Source/File/Radio",
      "Reads visibilities from a UVH5 or UVFITS file", "The gst-xcorr authors");
}

static void
gst_vis_src_init (GstVisSrc *self)
{
}
