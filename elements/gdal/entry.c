/* A plugin of its own, so that only those who want GDAL load it. */
#include "gst/xcorr/stream.h"

GST_ELEMENT_REGISTER_DECLARE (gdalsink)
GST_ELEMENT_REGISTER_DECLARE (gdalsrc)

static gboolean
plugin_init (GstPlugin *plugin)
{
  gst_xcorr_init ();
  return GST_ELEMENT_REGISTER (gdalsink, plugin) &&
      GST_ELEMENT_REGISTER (gdalsrc, plugin);
}

GST_PLUGIN_DEFINE (GST_VERSION_MAJOR, GST_VERSION_MINOR, xcorrgdal,
    "Raster files with map coordinates, through GDAL", plugin_init, VERSION,
    "LGPL", PACKAGE, PACKAGE)
