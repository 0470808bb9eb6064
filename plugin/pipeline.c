#include "plugin/pipeline.h"

#define LAUNCHER_PATIENCE_MS 200

GstElement *
xcorr_top_of (GstElement *element)
{
  GstObject *top = gst_object_ref (GST_OBJECT (element));

  for (GstObject *parent; (parent = gst_object_get_parent (top)) != NULL;) {
    gst_object_unref (top);
    top = parent;
  }
  return GST_ELEMENT (top);
}

static guint
count_within (GstElement *element)
{
  guint count = 0;

  if (!GST_IS_BIN (element))
    return GST_OBJECT_FLAG_IS_SET (element, GST_ELEMENT_FLAG_SINK) ? 1 : 0;

  GST_OBJECT_LOCK (element);
  for (GList *child = GST_BIN_CHILDREN (element); child != NULL;
       child = child->next)
    count += count_within (child->data);
  GST_OBJECT_UNLOCK (element);
  return count;
}

guint
xcorr_count_sinks (GstElement *element)
{
  g_autoptr (GstElement) top = xcorr_top_of (element);

  return count_within (top);
}

static gboolean
fail_again (gpointer reference)
{
  g_autoptr (GstElement) pipeline = g_weak_ref_get (reference);

  g_weak_ref_clear (reference);
  if (pipeline != NULL)
    GST_ELEMENT_ERROR (
        pipeline, CORE, FAILED, ("stopping after the error above"), (NULL));
  return G_SOURCE_REMOVE;
}

void
xcorr_make_launcher_quit (GstElement *pipeline)
{
  static GWeakRef reference;
  static gint is_arranged;

  if (g_strcmp0 (g_get_prgname (), "gst-launch-1.0") != 0 ||
      !g_atomic_int_compare_and_exchange (&is_arranged, FALSE, TRUE))
    return;
  g_weak_ref_init (&reference, pipeline);
  g_timeout_add (LAUNCHER_PATIENCE_MS, fail_again, &reference);
}
