#include "plugin/stream/subject.h"

#include <string.h>

const GstStructure *
gst_xcorr_subject_get (const GstXcorrStream *stream, const gchar *subject)
{
  const GValue *value = gst_structure_get_value (stream->metadata, subject);

  return value != NULL && GST_VALUE_HOLDS_STRUCTURE (value)
      ? gst_value_get_structure (value)
      : NULL;
}

static gboolean
is_text_name (const gchar *name)
{
  return g_ascii_isalpha (name[0]) &&
      name[strspn (name, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "-_")] == '\0';
}

void
gst_xcorr_subject_set_text (GstXcorrStream *stream, const gchar *subject,
    const gchar *name, const gchar *text)
{
  const GstStructure *old = gst_xcorr_subject_get (stream, subject);
  g_autoptr (GstStructure) texts = old != NULL
      ? gst_structure_copy (old)
      : gst_structure_new_empty (subject);
  g_autofree gchar *valid = text != NULL ? g_utf8_make_valid (text, -1) : NULL;

  g_return_if_fail (is_text_name (name));

  if (valid != NULL)
    gst_structure_set (texts, name, G_TYPE_STRING, valid, NULL);
  else
    gst_structure_remove_field (texts, name);

  if (gst_structure_n_fields (texts) > 0)
    gst_structure_set (
        stream->metadata, subject, GST_TYPE_STRUCTURE, texts, NULL);
  else
    gst_structure_remove_field (stream->metadata, subject);
}

void
gst_xcorr_subject_set_numbers (GstXcorrStream *stream, const gchar *subject,
    const gchar *name, const gdouble *numbers, gsize count)
{
  g_autoptr (GString) text = g_string_new (NULL);
  gchar number[G_ASCII_DTOSTR_BUF_SIZE];

  for (gsize i = 0; i < count; i++)
    g_string_append_printf (text, "%s%s", i > 0 ? " " : "",
        g_ascii_dtostr (number, sizeof number, numbers[i]));
  gst_xcorr_subject_set_text (
      stream, subject, name, count > 0 ? text->str : NULL);
}

const gchar *
gst_xcorr_subject_get_text (
    const GstXcorrStream *stream, const gchar *subject, const gchar *name)
{
  const GstStructure *texts = gst_xcorr_subject_get (stream, subject);

  return texts != NULL ? gst_structure_get_string (texts, name) : NULL;
}

GStrv
gst_xcorr_subject_list (const GstXcorrStream *stream, const gchar *subject)
{
  const GstStructure *texts = gst_xcorr_subject_get (stream, subject);
  const gint count = texts != NULL ? gst_structure_n_fields (texts) : 0;
  g_autoptr (GStrvBuilder) names = g_strv_builder_new ();

  for (gint i = 0; i < count; i++) {
    const gchar *name = gst_structure_nth_field_name (texts, (guint) i);

    if (is_text_name (name) && gst_structure_get_string (texts, name) != NULL)
      g_strv_builder_add (names, name);
  }
  return g_strv_builder_end (names);
}
