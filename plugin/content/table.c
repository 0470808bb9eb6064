#include "plugin/content/table.h"

#include "plugin/stream/subject.h"

#define TABLES "tables"
#define EMPTY_AXES "empty-axes"
#define LABELS "labels"
#define UNITS "units"

void
gst_xcorr_stream_add_table (
    GstXcorrStream *stream, const gchar *name, const gchar *columns)
{
  g_return_if_fail (columns != NULL);

  gst_xcorr_subject_set_text (stream, TABLES, name, columns);
}

GStrv
gst_xcorr_stream_list_tables (const GstXcorrStream *stream)
{
  return gst_xcorr_subject_list (stream, TABLES);
}

GStrv
gst_xcorr_stream_get_table (const GstXcorrStream *stream, const gchar *name)
{
  const gchar *text = gst_xcorr_subject_get_text (stream, TABLES, name);
  g_autoptr (GStrvBuilder) columns = g_strv_builder_new ();
  g_auto (GStrv) words = NULL;

  if (text == NULL)
    return NULL;
  words = g_strsplit (text, " ", -1);
  for (gchar **word = words; *word != NULL; word++)
    if (**word != '\0')
      g_strv_builder_add (columns, *word);
  return g_strv_builder_end (columns);
}

void
gst_xcorr_stream_mark_empty (GstXcorrStream *stream, const gchar *axis)
{
  gst_xcorr_subject_set_text (stream, EMPTY_AXES, axis, "empty");
}

gboolean
gst_xcorr_stream_is_empty (const GstXcorrStream *stream, const gchar *axis)
{
  return gst_xcorr_subject_get_text (stream, EMPTY_AXES, axis) != NULL;
}

void
gst_xcorr_stream_set_label (GstXcorrStream *stream, const gchar *name,
    const gchar *label, const gchar *unit)
{
  gst_xcorr_subject_set_text (stream, LABELS, name, label);
  gst_xcorr_subject_set_text (stream, UNITS, name, unit);
}

const gchar *
gst_xcorr_stream_get_label (const GstXcorrStream *stream, const gchar *name)
{
  const gchar *label = gst_xcorr_subject_get_text (stream, LABELS, name);

  return label != NULL ? label : name;
}

const gchar *
gst_xcorr_stream_get_unit (const GstXcorrStream *stream, const gchar *name)
{
  return gst_xcorr_subject_get_text (stream, UNITS, name);
}
