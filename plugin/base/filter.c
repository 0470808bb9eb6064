#include "gst/xcorr/filter.h"

G_DEFINE_ABSTRACT_TYPE (
    GstXcorrFilter, gst_xcorr_filter, GST_XCORR_TYPE_ELEMENT)

static gboolean
configure (GstXcorrElement *element, const GstXcorrStream *const *inputs,
    GstXcorrStream *output, GError **error)
{
  GstXcorrFilter *self = GST_XCORR_FILTER (element);

  return GST_XCORR_FILTER_GET_CLASS (self)->configure (
      self, inputs[0], output, error);
}

static gboolean
fill_by_transform (GstXcorrElement *element, GstXcorrSlab *output,
    gpointer user_data, GError **error)
{
  GstXcorrFilter *self = GST_XCORR_FILTER (element);
  const GstXcorrSlab *input = user_data;

  output->lost = input->lost;
  return GST_XCORR_FILTER_GET_CLASS (self)->transform (
      self, input, output, error);
}

static gboolean
process (
    GstXcorrElement *element, const GstXcorrSlab *const *inputs, GError **error)
{
  GstXcorrFilter *self = GST_XCORR_FILTER (element);
  const GstXcorrFilterClass *klass = GST_XCORR_FILTER_GET_CLASS (self);
  const GstXcorrSlab *input = inputs[0];

  if (klass->process != NULL)
    return klass->process (self, input, error);
  return gst_xcorr_element_push (element, input->start, input->end,
      fill_by_transform, (gpointer) input, error);
}

static void
gst_xcorr_filter_class_init (GstXcorrFilterClass *klass)
{
  GstXcorrElementClass *element_class = GST_XCORR_ELEMENT_CLASS (klass);

  element_class->configure = configure;
  element_class->process = process;
  gst_xcorr_element_class_add_input (
      element_class, "sink", GST_XCORR_INPUT_ALWAYS, GST_XCORR_INPUT_IN_STEP);
}

static void
gst_xcorr_filter_init (GstXcorrFilter *self)
{
}
