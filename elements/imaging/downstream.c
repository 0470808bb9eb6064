#include "elements/imaging/downstream.h"

/* A pipeline may have a loop. */
#define FARTHEST_REGRIDDER 32

typedef struct {
  guint distance;
  gboolean is_found;
} Search;

static gboolean
is_regridder (GstObject *object)
{
  return object != NULL &&
      g_str_equal (G_OBJECT_TYPE_NAME (object), "GstRegridder");
}

/* A proxy pad's internal link leads into and out of a bin. */
static gboolean
find_regridder (GstPad *source_pad, gpointer user_data)
{
  Search *search = user_data;
  g_autoptr (GstPad) peer = gst_pad_get_peer (source_pad);

  if (peer == NULL || search->distance == FARTHEST_REGRIDDER)
    return FALSE;

  g_autoptr (GstObject) parent = gst_object_get_parent (GST_OBJECT (peer));
  search->distance++;
  search->is_found =
      is_regridder (parent) || gst_pad_forward (peer, find_regridder, search);
  search->distance--;
  return search->is_found;
}

gboolean
xcorr_feeds_regridder (GstElement *element)
{
  g_autoptr (GstPad) pad = gst_element_get_static_pad (element, "src");

  return find_regridder (pad, &(Search){ 0 });
}
