/* An element of your own: it multiplies an array of f32 by `gain`.
 *
 *   gst-launch-1.0 arraytestsrc ! examplegain gain=2.5 \
 *       ! arraysink location=a.npy
 */
#include <gst/xcorr/xcorr.h>

#include "gain.h"

struct _GstExampleGain {
  GstXcorrFilter parent;

  gdouble gain;
};

GST_XCORR_DEFINE_ELEMENT (examplegain, GstExampleGain, gst_example_gain,
    EXAMPLE_GAIN, GstXcorrFilter, GST_XCORR_TYPE_FILTER)

/* @output starts as the input's first plane, which is what comes out. */
static gboolean
configure (GstXcorrFilter *filter, const GstXcorrStream *input,
    GstXcorrStream *output, GError **error)
{
  const GstXcorrFormat format = input->info.planes[0].format;

  if (format != GST_XCORR_FORMAT_F32)
    return GST_XCORR_BAD_FORMAT (error,
        "the format is %s, but it must be f32; add arrayconvert format=f32",
        gst_xcorr_format_get_name (format));
  return TRUE;
}

static gboolean
transform (GstXcorrFilter *filter, const GstXcorrSlab *input,
    GstXcorrSlab *output, GError **error)
{
  const GstXcorrContext *context = GST_XCORR_CONTEXT_OF (filter);
  const gfloat gain = (gfloat) GST_EXAMPLE_GAIN (filter)->gain;
  const gsize count = gst_xcorr_slab_count (input, 0);
  const gfloat *from = input->planes[0];
  gfloat *to = output->planes[0];

  if (!gst_xcorr_context_is_cuda (context)) {
    for (gsize i = 0; i < count; i++)
      to[i] = gain * from[i];
    return TRUE;
  }

#ifdef HAVE_CUDA
  const gchar *fault = example_gain_launch (
      to, from, count, gain, gst_xcorr_context_get_cuda_stream (context));
#else
  const gchar *fault = "it was built without nvcc; set backend=cpu";
#endif
  return fault == NULL ||
      gst_xcorr_fail (
          error, GST_XCORR_ERROR_DEVICE, "the kernel did not start: %s", fault);
}

static void
gst_example_gain_class_init (GstExampleGainClass *klass)
{
  GST_XCORR_FILTER_CLASS (klass)->configure = configure;
  GST_XCORR_FILTER_CLASS (klass)->transform = transform;
  GST_XCORR_ADD_PROPERTY (klass, offsetof (GstExampleGain, gain), double,
      "gain", "Gain", "The factor", -G_MAXFLOAT, G_MAXFLOAT, 1);
  gst_element_class_set_static_metadata (GST_ELEMENT_CLASS (klass), "Gain",
      "Filter/Array", "Multiplies an array by a number",
      "The gst-xcorr authors");
}

static void
gst_example_gain_init (GstExampleGain *self)
{
}

static gboolean
plugin_init (GstPlugin *plugin)
{
  return GST_ELEMENT_REGISTER (examplegain, plugin);
}

#ifndef PACKAGE
#define PACKAGE "example"
#endif
GST_PLUGIN_DEFINE (GST_VERSION_MAJOR, GST_VERSION_MINOR, example,
    "An element on gst-xcorr's base classes", plugin_init, "1.0", "LGPL",
    PACKAGE, PACKAGE)
