#include "plugin/ranks/lineup.h"

#include <string.h>

#include "plugin/error.h"
#include "plugin/pipeline.h"

/* In the order in which they were added. */
static void
list_within (GstElement *element, GPtrArray *elements)
{
  g_ptr_array_add (elements, gst_object_ref (element));
  if (!GST_IS_BIN (element))
    return;

  GST_OBJECT_LOCK (element);
  for (GList *child = g_list_last (GST_BIN_CHILDREN (element)); child != NULL;
       child = child->prev)
    list_within (child->data, elements);
  GST_OBJECT_UNLOCK (element);
}

static GPtrArray *
list_elements (GstElement *element)
{
  g_autoptr (GstElement) top = xcorr_top_of (element);
  GPtrArray *elements = g_ptr_array_new_with_free_func (gst_object_unref);

  list_within (top, elements);
  return elements;
}

/* GStreamer names an element for its type, and counts over the process. */
static gchar *
stem_of (GstElement *element)
{
  const gchar *type = G_OBJECT_TYPE_NAME (element);

  return g_ascii_strdown (type + (g_str_has_prefix (type, "Gst") ? 3 : 0), -1);
}

static gboolean
has_own_name (GstElement *element)
{
  g_autofree gchar *name = gst_element_get_name (element);
  g_autofree gchar *stem = stem_of (element);

  return !g_str_has_prefix (name, stem) ||
      !g_regex_match_simple ("^-?[0-9]+$", name + strlen (stem), 0, 0);
}

static gchar *
name_among (const GPtrArray *elements, GstElement *element)
{
  g_autofree gchar *base =
      has_own_name (element) ? gst_element_get_name (element) : NULL;
  g_autofree gchar *stem = stem_of (element);
  guint n_before = 0;

  for (guint i = 0; i < elements->len && elements->pdata[i] != element; i++) {
    GstElement *other = elements->pdata[i];
    g_autofree gchar *name = gst_element_get_name (other);

    /* Elements of different bins may share a name. */
    n_before += base != NULL
        ? g_str_equal (name, base)
        : G_OBJECT_TYPE (other) == G_OBJECT_TYPE (element) &&
            !has_own_name (other);
  }
  return n_before == 0
      ? g_strdup (base != NULL ? base : stem)
      : g_strdup_printf ("%s #%u", base != NULL ? base : stem, n_before + 1);
}

gchar *
xcorr_lineup_name (GstElement *element)
{
  g_autoptr (GPtrArray) elements = list_elements (element);

  return name_among (elements, element);
}

static gboolean
shapes_results (GstElement *element)
{
  GstElementFactory *factory = gst_element_get_factory (element);
  const gchar *plugin = factory != NULL
      ? gst_plugin_feature_get_plugin_name (GST_PLUGIN_FEATURE (factory))
      : NULL;

  return plugin != NULL && g_str_has_prefix (plugin, "xcorr") &&
      !GST_OBJECT_FLAG_IS_SET (element, GST_ELEMENT_FLAG_SINK);
}

/* Each line is ELEMENT's PROPERTY, a tab and the value. */
static void
append_settings (GString *lines, GstElement *element, const gchar *name)
{
  static const gchar *const free_to_differ[] = { "backend", "device-id",
    "slab-size", NULL };
  guint count;
  g_autofree GParamSpec **specs =
      g_object_class_list_properties (G_OBJECT_GET_CLASS (element), &count);

  for (guint i = 0; i < count; i++) {
    g_auto (GValue) value = G_VALUE_INIT;

    if ((specs[i]->flags & GST_PARAM_MUTABLE_READY) == 0 ||
        (specs[i]->flags & G_PARAM_READWRITE) != G_PARAM_READWRITE ||
        g_strv_contains (free_to_differ, specs[i]->name))
      continue;
    g_object_get_property (G_OBJECT (element), specs[i]->name, &value);

    g_autofree gchar *text = gst_value_serialize (&value);
    g_string_append_printf (lines, "%s's %s\t%s\n", name, specs[i]->name,
        text != NULL ? text : "unset");
  }
}

gchar *
xcorr_lineup_settings (GstElement *pipeline)
{
  g_autoptr (GPtrArray) elements = list_elements (pipeline);
  GString *lines = g_string_new ("\n");

  for (guint i = 0; i < elements->len; i++)
    if (shapes_results (elements->pdata[i])) {
      g_autofree gchar *name = name_among (elements, elements->pdata[i]);

      append_settings (lines, elements->pdata[i], name);
    }
  return g_string_free (lines, FALSE);
}

gboolean
xcorr_lineup_compare (const gchar *of_rank_0, const gchar *of_other,
    guint other_rank, GError **error)
{
  g_auto (GStrv) lines = g_strsplit (of_rank_0, "\n", -1);

  for (gchar **line = lines; *line != NULL; line++) {
    g_auto (GStrv) halves = g_strsplit (*line, "\t", 2);

    if (g_strv_length (halves) != 2)
      continue;

    g_autofree gchar *start = g_strdup_printf ("\n%s\t", halves[0]);
    const gchar *found = strstr (of_other, start);
    if (found == NULL)
      continue;

    found += strlen (start);
    g_autofree gchar *value = g_strndup (found, strcspn (found, "\n"));
    if (!g_str_equal (value, halves[1]))
      return GST_XCORR_BAD_SETTINGS (error,
          "%s is %s on rank 0 and %s on rank %u; ranks that share work need "
          "the same settings",
          halves[0], halves[1], value, other_rank);
  }
  return TRUE;
}
