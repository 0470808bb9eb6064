/* arrayconvert: changes the number format and multiplies by a scale.
 *
 * Input: any array.
 * Output: the same with its first plane converted; other planes pass unchanged.
 *
 *   gst-launch-1.0 arraytestsrc format=ci8 ! arrayconvert format=cf32 \
 *       scale=0.0078125 ! arraysink location=floats.npy
 */
#include "elements/array/gstarrayconvert.h"

#include "elements/array/settings.h"
#include "kernels/convert/convert.h"
#include "plugin/properties.h"

typedef enum {
  NIBBLES_REAL_HIGH,
  NIBBLES_REAL_LOW,
} NibbleOrder;

GST_XCORR_DEFINE_ENUM (nibble_order_get_type, "GstArrayConvertNibbleOrder",
    { NIBBLES_REAL_HIGH, "The real part is the high nibble", "real-high" },
    { NIBBLES_REAL_LOW, "The real part is the low nibble", "real-low" })

struct _GstArrayConvert {
  GstXcorrFilter parent;

  gchar *format;
  gdouble scale;
  gint input_nibble_order;
  gboolean input_offset_binary;

  XcConvert plan;
};

G_DEFINE_TYPE (GstArrayConvert, gst_array_convert, GST_XCORR_TYPE_FILTER)
GST_ELEMENT_REGISTER_DEFINE (
    arrayconvert, "arrayconvert", GST_RANK_NONE, GST_TYPE_ARRAY_CONVERT)

static gboolean
configure (GstXcorrFilter *filter, const GstXcorrStream *input,
    GstXcorrStream *output, GError **error)
{
  GstArrayConvert *self = GST_ARRAY_CONVERT (filter);
  XcConvertSettings settings = {
    .from = input->info.planes[0].format,
    .to = input->info.planes[0].format,
    .scale = self->scale,
    .real_nibble_low = self->input_nibble_order == NIBBLES_REAL_LOW,
    .offset_binary = self->input_offset_binary,
  };

  if (self->format != NULL &&
      !xcorr_format_parse (self->format, &settings.to, error))
    return FALSE;
  output->info.planes[0].format = settings.to;
  return xc_convert_plan (
      gst_xcorr_element_get_context (GST_XCORR_ELEMENT (self)), &self->plan,
      &settings);
}

static gboolean
transform (GstXcorrFilter *filter, const GstXcorrSlab *input,
    GstXcorrSlab *output, GError **error)
{
  return xc_convert_run (
      gst_xcorr_element_get_context (GST_XCORR_ELEMENT (filter)),
      &GST_ARRAY_CONVERT (filter)->plan, input->planes[0], output->planes[0],
      gst_xcorr_slab_count (input, 0));
}

static void
gst_array_convert_class_init (GstArrayConvertClass *klass)
{
  GST_XCORR_FILTER_CLASS (klass)->configure = configure;
  GST_XCORR_FILTER_CLASS (klass)->transform = transform;
  gst_element_class_set_static_metadata (GST_ELEMENT_CLASS (klass),
      "Array converter", "Filter/Converter/Array",
      "Changes the number format of arrays and scales them",
      "The gst-xcorr authors");

  xcorr_class_add_text (klass, offsetof (GstArrayConvert, format), "format",
      "Format",
      "The output's number format, such as cf32; unset keeps the input's");
  gst_xcorr_class_add_property (klass, offsetof (GstArrayConvert, scale),
      g_param_spec_double ("scale", "Scale",
          "Multiplies every number before it is rounded", -G_MAXDOUBLE,
          G_MAXDOUBLE, 1, GST_XCORR_PROPERTY_FLAGS));
  gst_xcorr_class_add_property (klass,
      offsetof (GstArrayConvert, input_nibble_order),
      g_param_spec_enum ("input-nibble-order", "Input nibble order",
          "Where ci4 input has its real part", nibble_order_get_type (),
          NIBBLES_REAL_HIGH, GST_XCORR_PROPERTY_FLAGS));
  gst_xcorr_class_add_property (klass,
      offsetof (GstArrayConvert, input_offset_binary),
      g_param_spec_boolean ("input-offset-binary", "Input offset binary",
          "Signed input is offset binary, where all zero bits are the most "
          "negative value",
          FALSE, GST_XCORR_PROPERTY_FLAGS));
}

static void
gst_array_convert_init (GstArrayConvert *self)
{
}
