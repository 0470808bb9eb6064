#include "gst/xcorr/device.h"

#include "kernels/runtime/device.h"

gint
gst_xcorr_count_devices (void)
{
  return xc_device_count (NULL);
}

void
gst_xcorr_pipeline_set_device (GstElement *pipeline, gint device)
{
  g_return_if_fail (GST_IS_ELEMENT (pipeline));
  g_return_if_fail (device >= GST_XCORR_DEVICE_AUTO);

  g_autoptr (GstContext) context =
      gst_context_new (GST_XCORR_DEVICE_CONTEXT_TYPE, TRUE);
  gst_structure_set (gst_context_writable_structure (context),
      GST_XCORR_DEVICE_CONTEXT_FIELD, G_TYPE_INT, device, NULL);
  gst_element_set_context (pipeline, context);
}
