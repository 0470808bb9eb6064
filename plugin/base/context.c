#include "gst/xcorr/context.h"

#include "kernels/runtime/context.h"

gboolean
gst_xcorr_context_is_cuda (const GstXcorrContext *context)
{
  return context->backend == XC_BACKEND_CUDA;
}

gint
gst_xcorr_context_get_device (const GstXcorrContext *context)
{
  return context->device;
}

gpointer
gst_xcorr_context_get_cuda_stream (const GstXcorrContext *context)
{
  return context->stream != NULL ? xc_stream_handle (context->stream) : NULL;
}

gboolean
gst_xcorr_context_proceed (GstXcorrContext *context, gdouble fraction)
{
  return xc_context_proceed (context, fraction);
}
