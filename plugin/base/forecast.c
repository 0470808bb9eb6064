#include "plugin/base/forecast.h"

#include "gst/xcorr/error.h"
#include "plugin/content/table.h"

#define QUERY_NAME "xcorr-forecast"

gboolean
gst_xcorr_forecast_send (GstElement *element, const GstXcorrStream *outline,
    const gchar *tables, const gchar *planes, GError **error)
{
  g_autoptr (GstPad) pad = gst_element_get_static_pad (element, "src");
  g_auto (GStrv) known = gst_xcorr_stream_list_tables (outline);
  g_autofree gchar *known_tables = g_strjoinv (" ", known);
  g_autofree gchar *all_tables = g_strjoin (" ", known_tables, tables, NULL);
  g_autoptr (GString) all_planes = g_string_new (planes);

  for (guint i = 0; i < outline->info.n_planes; i++)
    g_string_append_printf (all_planes, " %s", outline->info.planes[i].name);

  /* A tee asks its branches until one answers, so only an objection does. */
  g_autoptr (GstQuery) query = gst_query_new_custom (GST_QUERY_CUSTOM,
      gst_structure_new (QUERY_NAME, "tables", G_TYPE_STRING,
          g_strstrip (all_tables), "planes", G_TYPE_STRING, all_planes->str,
          NULL));
  gst_pad_peer_query (pad, query);

  const gchar *objection =
      gst_structure_get_string (gst_query_get_structure (query), "objection");
  return objection == NULL || GST_XCORR_BAD_SETTINGS (error, "%s", objection);
}

void
gst_xcorr_forecast_pass_through (GstElement *element)
{
  g_object_set_data (G_OBJECT (element), QUERY_NAME, element);
}

gboolean
xcorr_forecast_passes_through (GstElement *element)
{
  return g_object_get_data (G_OBJECT (element), QUERY_NAME) != NULL;
}

gboolean
gst_xcorr_is_forecast (GstQuery *query)
{
  return GST_QUERY_TYPE (query) == GST_QUERY_CUSTOM &&
      gst_query_get_structure (query) != NULL &&
      gst_structure_has_name (gst_query_get_structure (query), QUERY_NAME);
}

static gboolean
lists (const GstStructure *forecast, const gchar *field, const gchar *name)
{
  g_auto (GStrv) names =
      g_strsplit (gst_structure_get_string (forecast, field), " ", -1);

  return g_strv_contains ((const gchar *const *) names, name);
}

gboolean
gst_xcorr_forecast_answer (GstQuery *query, GstElement *sink, const gchar *name)
{
  GstStructure *forecast = gst_query_writable_structure (query);

  if (name == NULL || lists (forecast, "tables", name) ||
      lists (forecast, "planes", name))
    return FALSE;

  g_autofree gchar *shown = g_utf8_make_valid (name, -1);
  g_autofree gchar *objection = g_strdup_printf (
      "%s has table=%s, but the result will have no table or plane of that "
      "name; its tables can be: %s",
      GST_ELEMENT_NAME (sink), shown,
      gst_structure_get_string (forecast, "tables"));
  gst_structure_set (forecast, "objection", G_TYPE_STRING, objection, NULL);
  return TRUE;
}
