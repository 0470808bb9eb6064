#include "gst/xcorr/file-source.h"

#include "gst/xcorr/properties.h"

enum {
  PROP_LOCATION = 1,
};

typedef struct {
  gchar *location; /* under the object lock */
} GstXcorrFileSourcePrivate;

static void uri_handler_init (gpointer interface, gpointer data);

G_DEFINE_ABSTRACT_TYPE_WITH_CODE (GstXcorrFileSource, gst_xcorr_file_source,
    GST_XCORR_TYPE_SOURCE,
    G_ADD_PRIVATE (GstXcorrFileSource)
        G_IMPLEMENT_INTERFACE (GST_TYPE_URI_HANDLER, uri_handler_init))

static gchar **
location_of (gpointer source)
{
  GstXcorrFileSourcePrivate *priv =
      gst_xcorr_file_source_get_instance_private (source);

  return &priv->location;
}

static gchar *
dup_location (gpointer source)
{
  GST_OBJECT_LOCK (source);
  gchar *location = g_strdup (*location_of (source));
  GST_OBJECT_UNLOCK (source);
  return location;
}

static gboolean
open_location (GstXcorrSource *source, GstXcorrStream *output, GError **error)
{
  GstXcorrFileSource *self = GST_XCORR_FILE_SOURCE (source);
  g_autofree gchar *location = dup_location (self);

  if (location == NULL || location[0] == '\0')
    return GST_XCORR_BAD_SETTINGS (
        error, "there is no file to read; set location=PATH");
  return GST_XCORR_FILE_SOURCE_GET_CLASS (self)->open (
      self, location, output, error);
}

static GstURIType
get_uri_type (GType type)
{
  return GST_URI_SRC;
}

static const gchar *const *
get_protocols (GType type)
{
  static const gchar *const protocols[] = { "file", NULL };

  return protocols;
}

static gchar *
get_uri (GstURIHandler *handler)
{
  g_autofree gchar *location = dup_location (handler);

  return location != NULL ? gst_filename_to_uri (location, NULL) : NULL;
}

static gboolean
set_uri (GstURIHandler *handler, const gchar *uri, GError **error)
{
  g_autofree gchar *location = g_filename_from_uri (uri, NULL, error);

  if (location != NULL)
    g_object_set (handler, "location", location, NULL);
  return location != NULL;
}

static void
uri_handler_init (gpointer interface, gpointer data)
{
  GstURIHandlerInterface *handler = interface;

  handler->get_type = get_uri_type;
  handler->get_protocols = get_protocols;
  handler->get_uri = get_uri;
  handler->set_uri = set_uri;
}

static void
set_property (GObject *object, guint id, const GValue *value, GParamSpec *spec)
{
  GST_OBJECT_LOCK (object);
  g_free (*location_of (object));
  *location_of (object) = g_value_dup_string (value);
  GST_OBJECT_UNLOCK (object);
}

static void
get_property (GObject *object, guint id, GValue *value, GParamSpec *spec)
{
  g_value_take_string (value, dup_location (object));
}

static void
finalize (GObject *object)
{
  g_free (*location_of (object));
  G_OBJECT_CLASS (gst_xcorr_file_source_parent_class)->finalize (object);
}

static void
gst_xcorr_file_source_class_init (GstXcorrFileSourceClass *klass)
{
  GObjectClass *object_class = G_OBJECT_CLASS (klass);

  object_class->set_property = set_property;
  object_class->get_property = get_property;
  object_class->finalize = finalize;
  GST_XCORR_SOURCE_CLASS (klass)->open = open_location;
  g_object_class_install_property (object_class, PROP_LOCATION,
      g_param_spec_string ("location", "Location", "The file to read", NULL,
          GST_XCORR_PROPERTY_FLAGS));
}

static void
gst_xcorr_file_source_init (GstXcorrFileSource *self)
{
}
