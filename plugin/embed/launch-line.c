#include "plugin/embed/launch-line.h"

#include <dlfcn.h>
#include <gst/base/gstbasesink.h>
#include <string.h>

#include "gst/xcorr/error.h"
#include "gst/xcorr/stream.h"
#include "plugin/debug.h"
#include "plugin/embed/launch-values.h"

/* An installation's plugins lie in gstreamer-1.0 beside this library, which
 * GStreamer does not search unless that is its own prefix. */
static gpointer
load_own_plugins (gpointer unused)
{
  static const gchar *const names[] = { "xcorr", "xcorrgdal", "xcorrmpi" };
  Dl_info library;

  if (dladdr ((gconstpointer) names, &library) == 0)
    return NULL;

  g_autofree gchar *folder = g_path_get_dirname (library.dli_fname);
  for (gsize i = 0; i < G_N_ELEMENTS (names); i++) {
    g_autofree gchar *path =
        g_strdup_printf ("%s/gstreamer-1.0/libgst%s.so", folder, names[i]);
    g_autoptr (GstPlugin) plugin =
        gst_registry_find_plugin (gst_registry_get (), names[i]);
    g_autoptr (GstPlugin) loaded =
        plugin == NULL && g_file_test (path, G_FILE_TEST_EXISTS)
        ? gst_plugin_load_file (path, NULL)
        : NULL;

    GST_DEBUG (
        "%s is %sloaded from %s", names[i], loaded != NULL ? "" : "not ", path);
  }
  return NULL;
}

static void
collect (const GValue *item, gpointer all)
{
  g_ptr_array_insert (all, 0, g_value_dup_object (item));
}

/* In the order of the line. */
static GPtrArray *
list_elements (GstElement *pipeline)
{
  g_autoptr (GstIterator) each = gst_bin_iterate_elements (GST_BIN (pipeline));
  GPtrArray *elements = g_ptr_array_new_with_free_func (gst_object_unref);

  gst_iterator_foreach (each, collect, elements);
  return elements;
}

static gboolean
check_elements (GstElement *pipeline, GError **error)
{
  g_autoptr (GPtrArray) elements = list_elements (pipeline);

  for (guint i = 0; i < elements->len; i++) {
    GstElementFactory *factory = gst_element_get_factory (elements->pdata[i]);
    const gchar *name = factory != NULL ? GST_OBJECT_NAME (factory) : "";

    if (g_str_equal (name, "appsrc") || g_str_equal (name, "appsink"))
      return GST_XCORR_BAD_SETTINGS (error,
          "leave %s out of the line: its unlinked pads take and give the "
          "arrays",
          name);
  }
  return TRUE;
}

/* A stock sink would hold its first buffer until every other sink has one, and
 * the thread that it holds is the one that has to bring them theirs. */
static void
skip_preroll (const GValue *item, gpointer unused)
{
  GstElement *element = g_value_get_object (item);

  if (GST_IS_BASE_SINK (element))
    gst_base_sink_set_async_enabled (GST_BASE_SINK (element), FALSE);
}

GstElement *
xcorr_launch_line_parse (const gchar *line, GError **error)
{
  static GOnce once = G_ONCE_INIT;

  if (!gst_init_check (NULL, NULL, error))
    return NULL;
  gst_xcorr_init ();
  g_once (&once, load_own_plugins, NULL);
  if (!xcorr_launch_values_check (line, error))
    return NULL;

  GstElement *parsed =
      gst_parse_launch_full (line, NULL, GST_PARSE_FLAG_FATAL_ERRORS, error);
  if (parsed == NULL)
    return NULL;

  g_autoptr (GstElement) pipeline = gst_object_ref_sink (
      GST_IS_PIPELINE (parsed) ? parsed : gst_pipeline_new (NULL));
  if (pipeline != parsed)
    gst_bin_add (GST_BIN (pipeline), parsed);

  g_autoptr (GstIterator) all = gst_bin_iterate_recurse (GST_BIN (pipeline));
  gst_iterator_foreach (all, skip_preroll, NULL);
  return check_elements (pipeline, error) ? g_steal_pointer (&pipeline) : NULL;
}

static GPtrArray *
list_unlinked (GstElement *pipeline, GstPadDirection direction)
{
  g_autoptr (GPtrArray) elements = list_elements (pipeline);
  GPtrArray *pads = g_ptr_array_new_with_free_func (gst_object_unref);

  for (guint i = 0; i < elements->len; i++)
    for (GList *link = GST_ELEMENT_PADS (elements->pdata[i]); link != NULL;
         link = link->next)
      if (GST_PAD_DIRECTION (link->data) == direction &&
          !gst_pad_is_linked (link->data))
        g_ptr_array_add (pads, gst_object_ref (link->data));
  return pads;
}

GPtrArray *
xcorr_launch_line_list_outputs (GstElement *pipeline)
{
  return list_unlinked (pipeline, GST_PAD_SRC);
}

typedef struct {
  GstElement *element;
  const gchar *pad_name;
  GstPad *pad; /* NULL if it is yet to be requested */
} Offer;

static GArray *
list_offers (const GPtrArray *elements, const GPtrArray *unlinked)
{
  GArray *offers = g_array_new (FALSE, FALSE, sizeof (Offer));

  for (guint i = 0; i < unlinked->len; i++) {
    GstPad *pad = unlinked->pdata[i];
    const Offer offer = { GST_PAD_PARENT (pad), GST_PAD_NAME (pad), pad };

    g_array_append_val (offers, offer);
  }
  for (guint i = 0; i < elements->len; i++)
    for (GList *link = gst_element_get_pad_template_list (elements->pdata[i]);
         link != NULL; link = link->next) {
      const GstPadTemplate *template = link->data;
      const Offer offer = { elements->pdata[i], template->name_template, NULL };
      g_autoptr (GstPad) made =
          gst_element_get_static_pad (offer.element, offer.pad_name);

      if (template->direction == GST_PAD_SINK &&
          template->presence == GST_PAD_REQUEST && made == NULL &&
          strchr (offer.pad_name, '%') == NULL)
        g_array_append_val (offers, offer);
    }
  return offers;
}

static gchar *
name_of (const Offer *offer)
{
  return g_strdup_printf (
      "%s.%s", GST_ELEMENT_NAME (offer->element), offer->pad_name);
}

static gboolean
answers_to (const Offer *offer, const gchar *name)
{
  g_autofree gchar *full_name = name_of (offer);

  return g_str_equal (name, full_name) || g_str_equal (name, offer->pad_name) ||
      (offer->pad != NULL &&
          (name[0] == '\0' ||
              g_str_equal (name, GST_ELEMENT_NAME (offer->element))));
}

/* Takes the offer out of @offers. Returns: (transfer full): its pad. */
static GstPad *
take_offer (GArray *offers, const gchar *name, GError **error)
{
  g_autoptr (GString) choices = g_string_new (NULL);
  guint n_found = 0;
  guint found = 0;

  for (guint i = 0; i < offers->len; i++) {
    const Offer *offer = &g_array_index (offers, Offer, i);
    g_autofree gchar *full_name = name_of (offer);

    g_string_append_printf (choices, "%s%s", i > 0 ? ", " : "", full_name);
    if (answers_to (offer, name)) {
      n_found++;
      found = i;
    }
  }
  if (n_found != 1) {
    GST_XCORR_BAD_SETTINGS (error,
        "the input %s%s%s fits %s; the free pads are: %s",
        name[0] != '\0' ? "'" : "without a name", name,
        name[0] != '\0' ? "'" : "", n_found == 0 ? "no pad" : "several pads",
        offers->len > 0 ? choices->str : "none");
    return NULL;
  }

  const Offer offer = g_array_index (offers, Offer, found);
  g_array_remove_index (offers, found);
  GstPad *pad = offer.pad != NULL
      ? gst_object_ref (offer.pad)
      : gst_element_request_pad_simple (offer.element, offer.pad_name);
  if (pad == NULL)
    GST_XCORR_BAD_SETTINGS (error, "%s does not give its pad '%s'",
        GST_ELEMENT_NAME (offer.element), offer.pad_name);
  return pad;
}

static void
unref_any (gpointer object)
{
  if (object != NULL)
    gst_object_unref (object);
}

GPtrArray *
xcorr_launch_line_find_inputs (
    GstElement *pipeline, const gchar *const *names, GError **error)
{
  g_autoptr (GPtrArray) elements = list_elements (pipeline);
  g_autoptr (GPtrArray) unlinked = list_unlinked (pipeline, GST_PAD_SINK);
  g_autoptr (GArray) offers = list_offers (elements, unlinked);
  g_autoptr (GPtrArray) pads = g_ptr_array_new_with_free_func (unref_any);

  g_ptr_array_set_size (pads, (gint) g_strv_length ((GStrv) names));
  /* Named inputs choose first. */
  for (gint is_unnamed = 0; is_unnamed <= 1; is_unnamed++)
    for (guint i = 0; i < pads->len; i++) {
      if ((names[i][0] == '\0') != is_unnamed)
        continue;
      pads->pdata[i] = take_offer (offers, names[i], error);
      if (pads->pdata[i] == NULL)
        return NULL;
    }

  /* The unlinked pads come first. */
  if (offers->len > 0 && g_array_index (offers, Offer, 0).pad != NULL) {
    g_autofree gchar *name = name_of (&g_array_index (offers, Offer, 0));

    GST_XCORR_BAD_SETTINGS (
        error, "the pad %s is not linked, and no input is given for it", name);
    return NULL;
  }
  return g_steal_pointer (&pads);
}
