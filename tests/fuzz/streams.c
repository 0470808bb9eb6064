/* Targets for caps and the tag, which come as speadpay describes a stream. */
#include <string.h>

#include "elements/radio/spead-items.h"
#include "plugin/content/beam.h"
#include "plugin/content/channels.h"
#include "plugin/content/notes.h"
#include "plugin/content/observation.h"
#include "plugin/content/raster.h"
#include "plugin/content/table.h"
#include "plugin/ranks/shard.h"
#include "tests/fuzz/fuzz.h"

/* Elements rightly need time and memory in proportion to these. */
#define MAX_AXIS_SIZE 256
#define MAX_SLAB_BYTES (1 << 18)

/* The description ends at a zero byte. */
static GstXcorrStream *
take_stream (FuzzInput *input)
{
  g_autofree gchar *text = fuzz_text (fuzz_take_part (input, "", 1));
  GError *error = NULL;
  GstXcorrStream *stream = xcorr_spead_description_parse (text, &error);

  fuzz_check_outcome (stream != NULL, &error);
  return stream;
}

static gboolean
is_small (const GstXcorrInfo *info)
{
  for (guint i = 0; i < info->n_axes; i++)
    if (info->axes[i].size > MAX_AXIS_SIZE)
      return FALSE;
  return TRUE;
}

static void
check_info (const GstXcorrInfo *info)
{
  g_autoptr (GstCaps) caps = gst_xcorr_info_to_caps (info);
  GstXcorrInfo again;
  GstXcorrLayout layout;

  FUZZ_REQUIRE (gst_xcorr_info_from_caps (&again, caps, NULL));
  FUZZ_REQUIRE (gst_xcorr_info_is_equal (info, &again));
  FUZZ_REQUIRE (gst_xcorr_info_layout (
      info, gst_xcorr_info_length_within (info, 1 << 20), &layout));
  for (guint i = 0; i < info->n_planes; i++) {
    FUZZ_REQUIRE (layout.sizes[i] > 0);
    FUZZ_REQUIRE (layout.offsets[i] + layout.sizes[i] <=
        (i + 1 < info->n_planes ? layout.offsets[i + 1] : layout.size));
    g_free (gst_xcorr_info_describe (info, i));
  }
  (void) gst_xcorr_info_time_at (info, 1000);
}

static void
read_radio_subjects (GstXcorrStream *stream)
{
  g_auto (GstXcorrBeam) beam = { 0 };
  g_auto (GstXcorrChannels) channels = { 0 };
  GError *error = NULL;
  g_autoptr (GstXcorrObservation) observation =
      gst_xcorr_observation_from_stream (stream, &error);

  if (fuzz_check_outcome (observation != NULL, &error)) {
    gst_xcorr_observation_to_stream (observation, stream);

    g_autoptr (GstXcorrObservation) again =
        gst_xcorr_observation_from_stream (stream, NULL);
    FUZZ_REQUIRE (
        again != NULL && again->antennas->len == observation->antennas->len);
  }
  fuzz_check_outcome (
      gst_xcorr_stream_get_beam (stream, &beam, &error), &error);
  if (is_small (&stream->info) &&
      gst_xcorr_info_find_axis (&stream->info, "chan") >= 0)
    fuzz_check_outcome (
        gst_xcorr_stream_get_channels (stream, &channels, &error), &error);
}

static void
read_other_subjects (const GstXcorrStream *stream)
{
  G_GNUC_UNUSED g_autoptr (GstXcorrMap) map =
      gst_xcorr_stream_get_map (stream, NULL);
  g_auto (GStrv) notes = gst_xcorr_stream_list_notes (stream);
  g_auto (GStrv) tables = gst_xcorr_stream_list_tables (stream);

  for (gchar **name = notes; *name != NULL; name++)
    FUZZ_REQUIRE (gst_xcorr_stream_get_note (stream, *name) != NULL);
  for (gchar **name = tables; *name != NULL; name++)
    g_strfreev (gst_xcorr_stream_get_table (stream, *name));
  (void) gst_xcorr_stream_get_label (stream, stream->info.planes[0].name);
  (void) gst_xcorr_stream_get_no_data (stream, &(gdouble){ 0 });
  (void) gst_xcorr_stream_get_part (stream);
}

gboolean
fuzz_caps (FuzzInput input)
{
  g_autoptr (GstXcorrStream) stream = take_stream (&input);

  if (stream == NULL)
    return FALSE;
  check_info (&stream->info);
  read_radio_subjects (stream);
  read_other_subjects (stream);
  return TRUE;
}

static const struct {
  const gchar *factory;
  const gchar *settings;
} readers[] = {
  { "arraysink", "location=output.fits" },
  { "channelizer", "channels=2\ttaps=2\tphase-centre=100,10" },
  { "correlator", "integration-rate=0" },
  { "ffttransposer", "direction=inverse" },
  { "gridder", "size=8\tpixel-arcsec=20" },
  { "guppisink", "location=output.raw\tblock-samples=8" },
  { "imager", "" },
  { "paircount", "bins=lin:0:1:2" },
  { "peaktracker", "" },
  { "polconverter", "" },
  { "skymapsink", "location=output.fits" },
  { "tablesink", "location=output.txt" },
  { "uvh5sink", "location=output.uvh5" },
  { "visintegrator", "" },
};

static gboolean
feed (gsize reader, const GstXcorrStream *stream, FuzzInput data)
{
  const GstXcorrInfo *info = &stream->info;
  const guint64 length =
      gst_xcorr_info_length (info) > 0 ? gst_xcorr_info_length (info) : 8;
  GstXcorrLayout layout;

  if (!is_small (info) || !gst_xcorr_info_layout (info, length, &layout) ||
      layout.size > MAX_SLAB_BYTES)
    return FALSE;

  FuzzRig *rig =
      fuzz_rig_new (readers[reader].factory, readers[reader].settings, "", "");
  GstBuffer *buffer =
      gst_buffer_new_wrapped (g_malloc0 (layout.size), layout.size);
  gst_buffer_fill (buffer, 0, data.data, data.size);
  buffer->offset = 0;
  buffer->offset_end = length;
  fuzz_rig_begin_stream (rig, gst_xcorr_info_to_caps (info),
      gst_xcorr_stream_tag_event (stream, NULL));
  fuzz_rig_push (rig, buffer);
  return fuzz_rig_finish (rig);
}

/* An element's name on a line, a description, and the bytes of one buffer. */
gboolean
fuzz_element_input (FuzzInput input)
{
  g_autofree gchar *name = fuzz_take_line (&input);
  g_autoptr (GstXcorrStream) stream = take_stream (&input);

  for (gsize i = 0; stream != NULL && i < G_N_ELEMENTS (readers); i++)
    if (g_str_equal (name, readers[i].factory))
      return feed (i, stream, input);
  return FALSE;
}
