#include "plugin/content/notes.h"

#include "plugin/stream/subject.h"

#define NOTES "notes"

void
gst_xcorr_stream_set_note (
    GstXcorrStream *stream, const gchar *name, const gchar *text)
{
  g_return_if_fail (text != NULL);

  gst_xcorr_subject_set_text (stream, NOTES, name, text);
}

const gchar *
gst_xcorr_stream_get_note (const GstXcorrStream *stream, const gchar *name)
{
  return gst_xcorr_subject_get_text (stream, NOTES, name);
}

GStrv
gst_xcorr_stream_list_notes (const GstXcorrStream *stream)
{
  return gst_xcorr_subject_list (stream, NOTES);
}

gboolean
gst_xcorr_stream_is_equal_but_for_notes (
    const GstXcorrStream *a, const GstXcorrStream *b)
{
  g_autoptr (GstXcorrStream) bare_a = gst_xcorr_stream_copy (a);
  g_autoptr (GstXcorrStream) bare_b = gst_xcorr_stream_copy (b);

  gst_structure_remove_field (bare_a->metadata, NOTES);
  gst_structure_remove_field (bare_b->metadata, NOTES);
  return gst_xcorr_stream_is_equal (bare_a, bare_b);
}
