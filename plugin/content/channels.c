#include "plugin/content/channels.h"

#include <math.h>

#include "plugin/error.h"
#include "plugin/stream/subject.h"

#define SUBJECT "channels"
#define FREQUENCIES "frequencies-hz"
#define WIDTHS "widths-hz"
/* A few roundings of a frequency. */
#define EVEN_WITHIN 1e-15

void
gst_xcorr_channels_clear (GstXcorrChannels *channels)
{
  g_free (channels->frequencies);
  g_free (channels->widths);
  *channels = (GstXcorrChannels){ 0 };
}

static gboolean
read_list (const GstXcorrStream *stream, const gchar *name, gsize count,
    gdouble *numbers, GError **error)
{
  const gchar *text = gst_xcorr_subject_get_text (stream, SUBJECT, name);
  gsize n_read = 0;

  for (gchar *end; text != NULL && n_read < count; n_read++, text = end) {
    numbers[n_read] = g_ascii_strtod (text, &end);
    if (end == text || !isfinite (numbers[n_read]))
      break;
  }
  return (n_read == count && text != NULL && *text == '\0') ||
      GST_XCORR_BAD_FORMAT (error,
          "the stream's tag does not list %s for each of its %zu channels",
          name, count);
}

gboolean
gst_xcorr_stream_get_channels (
    const GstXcorrStream *stream, GstXcorrChannels *channels, GError **error)
{
  const GstXcorrInfo *info = &stream->info;
  const gint axis = gst_xcorr_info_find_axis (info, "chan");
  const gsize count = axis >= 0 ? info->axes[axis].size : 1;
  const gdouble first =
      gst_xcorr_info_get_number (info, GST_XCORR_FREQUENCY_HZ, NAN);
  const gdouble width =
      gst_xcorr_info_get_number (info, GST_XCORR_CHANNEL_WIDTH_HZ, NAN);

  *channels = (GstXcorrChannels){ count, g_try_new (gdouble, count),
    g_try_new (gdouble, count) };
  if (channels->frequencies == NULL || channels->widths == NULL)
    return GST_XCORR_BAD_FORMAT (
        error, "there is no memory for the frequencies of %zu channels", count);
  if (gst_xcorr_subject_get_text (stream, SUBJECT, FREQUENCIES) != NULL)
    return read_list (
               stream, FREQUENCIES, count, channels->frequencies, error) &&
        read_list (stream, WIDTHS, count, channels->widths, error);
  if (isnan (first) || isnan (width))
    return GST_XCORR_BAD_FORMAT (error,
        "the stream has no frequencies; add frequency-hz and channel-width-hz "
        "with a caps filter after its source");

  for (gsize i = 0; i < count; i++) {
    channels->frequencies[i] = first + (gdouble) i * width;
    channels->widths[i] = width;
  }
  return TRUE;
}

void
gst_xcorr_stream_forget_channels (GstXcorrStream *stream)
{
  gst_xcorr_info_forget_spacing (&stream->info, "chan");
  gst_structure_remove_field (stream->metadata, SUBJECT);
}

void
gst_xcorr_stream_set_channels (
    GstXcorrStream *stream, const GstXcorrChannels *channels)
{
  const gdouble first = channels->frequencies[0], width = channels->widths[0];
  gboolean is_even = width != 0;

  for (gsize i = 0; i < channels->count; i++)
    is_even = is_even && channels->widths[i] == width &&
        fabs (first + (gdouble) i * width - channels->frequencies[i]) <=
            EVEN_WITHIN * fabs (first);

  gst_xcorr_stream_forget_channels (stream);
  if (is_even) {
    gst_xcorr_info_set_number (&stream->info, GST_XCORR_FREQUENCY_HZ, first);
    gst_xcorr_info_set_number (
        &stream->info, GST_XCORR_CHANNEL_WIDTH_HZ, width);
  } else {
    gst_xcorr_subject_set_numbers (
        stream, SUBJECT, FREQUENCIES, channels->frequencies, channels->count);
    gst_xcorr_subject_set_numbers (
        stream, SUBJECT, WIDTHS, channels->widths, channels->count);
  }
}

void
gst_xcorr_stream_cut_channels (GstXcorrStream *stream, gsize first, gsize count)
{
  GstXcorrInfo *info = &stream->info;
  g_auto (GstXcorrChannels) all = { 0 };

  if (!gst_xcorr_stream_get_channels (stream, &all, NULL)) {
    gst_xcorr_info_remove_field (info, GST_XCORR_FREQUENCY_HZ);
  } else if (gst_xcorr_subject_get (stream, SUBJECT) == NULL) {
    gst_xcorr_info_set_number (
        info, GST_XCORR_FREQUENCY_HZ, all.frequencies[first]);
  } else {
    /* Even if this stretch is even, so that no bit of it changes. */
    gst_xcorr_subject_set_numbers (
        stream, SUBJECT, FREQUENCIES, all.frequencies + first, count);
    gst_xcorr_subject_set_numbers (
        stream, SUBJECT, WIDTHS, all.widths + first, count);
  }
  info->axes[gst_xcorr_info_find_axis (info, "chan")].size = count;
}
