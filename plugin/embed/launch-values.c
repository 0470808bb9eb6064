#include "plugin/embed/launch-values.h"

#include "gst/xcorr/error.h"

/* NAME=VALUE, as GStreamer's parser reads it, or else any other word. */
#define WORD \
  "([\\w:%-]+)\\s*=\\s*" \
  "(\"(?:\\\\.|[^\"\\\\])*+\"|'(?:\\\\.|[^'\\\\])*+'|(?:\\\\.|\\S)++)" \
  "|[^\\s!()]+|[!()]"

static gboolean
is_number (const GParamSpec *property)
{
  return G_IS_PARAM_SPEC_INT (property) || G_IS_PARAM_SPEC_UINT (property) ||
      G_IS_PARAM_SPEC_INT64 (property) || G_IS_PARAM_SPEC_UINT64 (property) ||
      G_IS_PARAM_SPEC_FLOAT (property) || G_IS_PARAM_SPEC_DOUBLE (property);
}

/* Returns: (transfer full) (nullable): NULL unless @word names an element. */
static GObjectClass *
class_of (const gchar *word)
{
  g_autoptr (GstElementFactory) found = gst_element_factory_find (word);
  g_autoptr (GstPluginFeature) loaded = found != NULL
      ? gst_plugin_feature_load (GST_PLUGIN_FEATURE (found))
      : NULL;

  return loaded != NULL
      ? g_type_class_ref (
            gst_element_factory_get_element_type (GST_ELEMENT_FACTORY (loaded)))
      : NULL;
}

static gboolean
check_value (const gchar *element, const gchar *name, const gchar *quoted,
    GError **error)
{
  g_autoptr (GTypeClass) klass = (GTypeClass *) class_of (element);
  GParamSpec *property = klass != NULL
      ? g_object_class_find_property (G_OBJECT_CLASS (klass), name)
      : NULL;

  if (property == NULL)
    return TRUE;
  if ((property->flags & G_PARAM_WRITABLE) == 0)
    return GST_XCORR_BAD_SETTINGS (error,
        "%s: %s can only be read; leave it out of the line", element, name);
  if (!is_number (property))
    return TRUE;

  g_autofree gchar *text =
      g_strstrip (g_strdelimit (g_strdup (quoted), "\"", ' '));
  g_auto (GValue) value = G_VALUE_INIT;
  g_value_init (&value, property->value_type);
  if (!gst_value_deserialize (&value, text) ||
      !g_param_value_validate (property, &value))
    return TRUE;
  return GST_XCORR_BAD_SETTINGS (error,
      "%s: %s=%s is out of range; `gst-inspect-1.0 %s` gives the range",
      element, name, text, element);
}

gboolean
xcorr_launch_values_check (const gchar *line, GError **error)
{
  /* Raw, because a file's name need not be UTF-8. */
  g_autoptr (GRegex) word = g_regex_new (WORD, G_REGEX_RAW, 0, NULL);
  g_autoptr (GMatchInfo) match = NULL;
  g_autofree gchar *element = g_strdup ("");

  for (g_regex_match (word, line, 0, &match); g_match_info_matches (match);
       g_match_info_next (match, NULL)) {
    g_auto (GStrv) parts = g_match_info_fetch_all (match);

    if (parts[1] == NULL) {
      g_free (element);
      element = g_strdup (parts[0]);
    } else if (!check_value (element, parts[1], parts[2], error)) {
      return FALSE;
    }
  }
  return TRUE;
}
