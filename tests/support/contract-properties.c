/* The rules of "Names of properties" in docs/conventions.md. */
#include <string.h>

#include "tests/support/contract-private.h"

static const struct {
  const gchar *in_blurb;
  const gchar *suffix;
} units[] = {
  { "seconds", "-s" },
  { "hertz", "-hz" },
  { "metres", "-m" },
  { "degrees", "-deg" },
  { "janskys", "-jy" },
  { "bytes", "-bytes" },
};

static const gchar *
kind_of (const GParamSpec *spec)
{
  if (G_IS_PARAM_SPEC_BOOLEAN (spec))
    return "a switch";
  if (G_IS_PARAM_SPEC_DOUBLE (spec))
    return "a real number";
  return G_IS_PARAM_SPEC_STRING (spec) || G_IS_PARAM_SPEC_ENUM (spec)
      ? "a word"
      : "a whole number";
}

static void
check_name (const gchar *element, GParamSpec *spec)
{
  g_autofree gchar *blurb = g_ascii_strdown (g_param_spec_get_blurb (spec), -1);

  fail_if (g_regex_match_simple (
               "^(n|num)-|-(location|path|interval)$", spec->name, 0, 0),
      "the name of %s's %s breaks the conventions", element, spec->name);
  for (gsize i = 0; G_IS_PARAM_SPEC_DOUBLE (spec) && i < G_N_ELEMENTS (units);
       i++)
    fail_if (strstr (blurb, units[i].in_blurb) != NULL &&
            !g_str_has_suffix (spec->name, units[i].suffix),
        "%s's %s is in %s, so it must end in %s", element, spec->name,
        units[i].in_blurb, units[i].suffix);
}

static void
check_namesakes (const gchar *element, const GParamSpec *spec, GList *others)
{
  for (GList *link = others; link != NULL; link = link->next) {
    const GParamSpec *other = g_object_class_find_property (
        G_OBJECT_GET_CLASS (link->data), spec->name);

    fail_if (other != NULL && !g_str_equal (spec->name, "size") &&
            !g_str_equal (kind_of (spec), kind_of (other)),
        "%s is %s in %s, but %s in %s", spec->name, kind_of (spec), element,
        kind_of (other), G_OBJECT_TYPE_NAME (link->data));
  }
}

static gchar *
read_page (const gchar *name)
{
  g_autofree gchar *page = g_strdup_printf ("docs/elements/%s.md", name);
  g_autofree gchar *path = test_source_path (page);
  gchar *text = NULL;

  fail_unless (
      g_file_get_contents (path, &text, NULL, NULL), "%s is missing", page);
  return text;
}

/* A page need not repeat what the base classes give. */
static void
check_element (GstElement *element, GList *all)
{
  const gchar *name = GST_OBJECT_NAME (gst_element_get_factory (element));
  g_autofree gchar *page = read_page (name);
  guint count;
  g_autofree GParamSpec **specs =
      g_object_class_list_properties (G_OBJECT_GET_CLASS (element), &count);

  for (guint i = 0; i < count; i++) {
    g_autofree gchar *quoted = g_strdup_printf ("`%s[`=]", specs[i]->name);

    if (specs[i]->owner_type != G_OBJECT_TYPE (element))
      continue;
    check_name (name, specs[i]);
    check_namesakes (name, specs[i], all);
    fail_unless (g_regex_match_simple (quoted, page, 0, 0),
        "docs/elements/%s.md does not tell of `%s`", name, specs[i]->name);
  }
}

static GList *
add_elements (GList *elements, const gchar *plugin)
{
  GList *features =
      gst_registry_get_feature_list_by_plugin (gst_registry_get (), plugin);

  for (GList *link = features; link != NULL; link = link->next)
    elements = g_list_prepend (elements,
        gst_object_ref_sink (gst_element_factory_create (link->data, NULL)));
  gst_plugin_feature_list_free (features);
  return elements;
}

GST_START_TEST (properties_follow_the_conventions_and_are_in_the_manual)
{
  GList *all = add_elements (NULL, "xcorr");

  fail_unless (all != NULL, "the plugin was not found");
  all = add_elements (add_elements (all, "xcorrgdal"), "xcorrmpi");
  for (GList *link = all; link != NULL; link = link->next)
    check_element (link->data, all);
  g_list_free_full (all, gst_object_unref);
}
GST_END_TEST

void
test_contract_add_properties (TCase *cases)
{
  tcase_add_test (
      cases, properties_follow_the_conventions_and_are_in_the_manual);
}
