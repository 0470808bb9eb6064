#include "plugin/ranks/channel-share.h"

#include <math.h>

#include "plugin/content/channels.h"
#include "plugin/error.h"

#define AXIS "chan"
/* A pipeline may have a loop. */
#define FARTHEST_ELEMENT 64

typedef struct {
  GstXcorrChannelSurvey survey;
  guint distance;
  guint64 total;
  guint64 *step; /* of the source's channels */
} Walk;

static GQuark
survey_quark (void)
{
  return g_quark_from_static_string ("xcorr-channel-survey");
}

void
gst_xcorr_class_set_channel_survey (gpointer klass, GstXcorrSurveyFunc func)
{
  g_type_set_qdata (G_TYPE_FROM_CLASS (klass), survey_quark (), func);
}

static guint64
common_divisor (guint64 a, guint64 b)
{
  while (b != 0) {
    const guint64 rest = a % b;

    a = b;
    b = rest;
  }
  return a;
}

static void
respect_run (const Walk *walk, guint64 fine_run)
{
  const guint64 run =
      fine_run / common_divisor (fine_run, walk->survey.fineness);
  guint64 *step = walk->step;

  if (!g_uint64_checked_mul (step, *step, run / common_divisor (run, *step)) ||
      *step > walk->total)
    *step = walk->total;
}

/* A proxy pad's internal link leads into and out of a bin. */
static gboolean
walk_on (GstPad *source_pad, gpointer so_far)
{
  Walk walk = *(const Walk *) so_far;
  g_autoptr (GstPad) peer = gst_pad_get_peer (source_pad);

  if (peer == NULL || ++walk.distance == FARTHEST_ELEMENT)
    return FALSE;

  g_autoptr (GstObject) parent = gst_object_get_parent (GST_OBJECT (peer));
  const GstXcorrSurveyFunc survey = parent != NULL
      ? g_type_get_qdata (G_OBJECT_TYPE (parent), survey_quark ())
      : NULL;
  walk.survey.runs[0] = walk.survey.runs[1] = 1;
  if (survey != NULL)
    survey (GST_ELEMENT (parent), &walk.survey);
  for (gsize i = 0; i < G_N_ELEMENTS (walk.survey.runs); i++)
    respect_run (&walk, walk.survey.runs[i]);
  if (!walk.survey.is_whole)
    gst_pad_forward (peer, walk_on, &walk);
  return FALSE;
}

static gdouble
find_width (const GstXcorrStream *stream)
{
  g_auto (GstXcorrChannels) channels = { 0 };

  return gst_xcorr_stream_get_channels (stream, &channels, NULL)
      ? channels.widths[0]
      : NAN;
}

static guint64
find_step (GstElement *source, gdouble width_hz, guint64 total)
{
  g_autoptr (GstPad) pad = gst_element_get_static_pad (source, "src");
  guint64 step = 1;

  walk_on (
      pad, &(Walk){ { .width_hz = width_hz, .fineness = 1 }, 0, total, &step });
  return step;
}

guint64
gst_xcorr_stream_take_channels (
    GstXcorrStream *stream, GstElement *source, const GstXcorrShard *shard)
{
  if (shard->size <= 1)
    return 0;

  const guint64 total =
      stream->info.axes[gst_xcorr_info_find_axis (&stream->info, AXIS)].size;
  const gdouble width_hz = find_width (stream);
  GstXcorrPart part = gst_xcorr_shard_take_range (
      shard, AXIS, total, find_step (source, width_hz, total));
  part.lacks_frequencies = part.n_ranks > 1 && isnan (width_hz);
  gst_xcorr_stream_set_part (stream, &part);
  /* A rank without a share sends nothing, whatever it describes. */
  if (part.count == 0)
    return 0;
  gst_xcorr_stream_cut_channels (stream, part.first, part.count);
  return part.first;
}

GstXcorrChannelShare
gst_xcorr_stream_get_channel_share (const GstXcorrStream *stream)
{
  const GstXcorrPart part = gst_xcorr_stream_get_part (stream);
  const gint axis = gst_xcorr_info_find_axis (&stream->info, AXIS);
  const guint64 count = axis >= 0 ? stream->info.axes[axis].size : 1;

  if (part.kind != GST_XCORR_PART_RANGE || !g_str_equal (part.axis, AXIS) ||
      part.n_ranks == 1 || part.count == 0)
    return (GstXcorrChannelShare){ FALSE, 1, 0, count };
  return (GstXcorrChannelShare){ TRUE, part.n_ranks,
    part.first * (count / part.count), part.total * (count / part.count) };
}

gboolean
gst_xcorr_stream_check_channel_run (const GstXcorrStream *stream,
    const gchar *property, guint64 run, GError **error)
{
  const guint64 first = gst_xcorr_stream_get_channel_share (stream).first;

  return run == 0 || first % run == 0 ||
      GST_XCORR_BAD_SETTINGS (error,
          "%s is %" G_GUINT64_FORMAT ", but this rank's share starts within "
          "such a run, at channel %" G_GUINT64_FORMAT
          "; set %s, and link the element before the source starts, so that "
          "the shares allow for it",
          property, run, first, property);
}

gboolean
gst_xcorr_join_channel_group (GstElement *element, const GstXcorrStream *stream,
    GstXcorrGroup **group, GError **error)
{
  const GstXcorrChannelShare share =
      gst_xcorr_stream_get_channel_share (stream);

  *group = share.is_shared
      ? gst_xcorr_group_join_first (element, share.n_ranks, error)
      : NULL;
  return *group != NULL || !share.is_shared;
}

gboolean
gst_xcorr_find_band_top (GstElement *element, const GstXcorrStream *stream,
    gdouble *hz, GError **error)
{
  GstXcorrGroup *group;

  if (!gst_xcorr_join_channel_group (element, stream, &group, error))
    return FALSE;
  if (group == NULL)
    return TRUE;

  const guint n_ranks = gst_xcorr_group_get_size (group);
  g_autofree gdouble *tops = g_new0 (gdouble, n_ranks);
  const gboolean is_found =
      gst_xcorr_group_gather (group, hz, sizeof *hz, tops, error);
  gst_xcorr_group_leave (group);
  for (guint rank = 0; rank < n_ranks; rank++)
    *hz = MAX (*hz, tops[rank]);
  return is_found;
}
