#include "plugin/pipeline.h"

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
