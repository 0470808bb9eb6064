/* arrayconvert: takes a part of each number, scales it and changes its format.
 *
 * Input: any array.
 * Output: the same with its first plane converted; other planes pass unchanged.
 * With `plane`, that plane alone as a plain array.
 *
 *   gst-launch-1.0 arraytestsrc format=ci8 ! arrayconvert format=cf32 \
 *       scale=0.0078125 ! arraysink location=floats.npy
 */
#include "elements/array/plane-choice.h"
#include "elements/array/settings.h"
#include "gst/xcorr/define.h"
#include "gst/xcorr/filter.h"
#include "gst/xcorr/properties.h"
#include "kernels/convert/convert.h"
#include "plugin/content/raster.h"
#include "plugin/ranks/accord.h"

#define FORMAT_FLOATING "floating"

typedef enum {
  NIBBLES_REAL_HIGH,
  NIBBLES_REAL_LOW,
} NibbleOrder;

GST_XCORR_DEFINE_ENUM (nibble_order_get_type, "GstArrayConvertNibbleOrder",
    { NIBBLES_REAL_HIGH, "The real part is the high nibble", "real-high" },
    { NIBBLES_REAL_LOW, "The real part is the low nibble", "real-low" })

GST_XCORR_DEFINE_ENUM (part_get_type, "GstArrayConvertPart",
    { XC_TAKE_WHOLE, "The whole number", "whole" },
    { XC_TAKE_ABS, "The magnitude", "abs" },
    { XC_TAKE_ARG, "The phase in radians, from -pi to pi", "arg" },
    { XC_TAKE_REAL, "The real part", "real" },
    { XC_TAKE_IMAG, "The imaginary part", "imag" },
    { XC_TAKE_POWER, "The square of the magnitude", "power" })

struct _GstArrayConvert {
  GstXcorrFilter parent;

  gchar *format;
  gdouble scale;
  gint part;
  gchar *plane;
  gint input_nibble_order; /* a NibbleOrder */
  gboolean input_offset_binary;

  XcorrPlaneChoice choice;
  XcConvert plan;
};

GST_XCORR_DEFINE_ELEMENT (arrayconvert, GstArrayConvert, gst_array_convert,
    ARRAY_CONVERT, GstXcorrFilter, GST_XCORR_TYPE_FILTER)

static gboolean
choose_format (
    const GstArrayConvert *self, XcConvertSettings *settings, GError **error)
{
  settings->to = xc_convert_default_format (settings->from, settings->take);
  if (g_strcmp0 (self->format, FORMAT_FLOATING) == 0)
    settings->to = xc_convert_floating_format (settings->to);
  else if (self->format != NULL)
    return xcorr_format_parse (self->format, &settings->to, error);
  return TRUE;
}

/* Makes @info, which has one plane, a plain array of the chosen plane's axes.
 */
static void
describe_plane (const XcorrPlaneChoice *choice, const GstXcorrInfo *input,
    GstXcorrInfo *info)
{
  const GstXcorrPlane *plane = &input->planes[choice->index];

  info->content[0] = '\0';
  info->slab_axis = (guint) MAX (choice->slab_position, 0);
  /* A single number gets one axis. */
  info->n_axes = MAX (plane->rank, 1);
  info->axes[0] = (GstXcorrAxis){ .name = "d0", .size = 1 };
  info->planes[0] = (GstXcorrPlane){ .name = "data", .rank = info->n_axes };
  for (guint i = 0; i < plane->rank; i++) {
    info->axes[i] = input->axes[plane->axes[i]];
    info->planes[0].axes[i] = i;
  }
}

static gboolean
configure (GstXcorrFilter *filter, const GstXcorrStream *input,
    GstXcorrStream *output, GError **error)
{
  GstArrayConvert *self = GST_ARRAY_CONVERT (filter);
  GstXcorrElement *element = GST_XCORR_ELEMENT (filter);

  if (!gst_xcorr_stream_check_summed (input, "sink", error) ||
      !xcorr_plane_choice_init (
          &self->choice, &input->info, self->plane, error))
    return FALSE;

  XcConvertSettings settings = {
    .from = input->info.planes[self->choice.index].format,
    .scale = self->scale,
    .real_nibble_low = self->input_nibble_order == NIBBLES_REAL_LOW,
    .offset_binary = self->input_offset_binary,
    .take = (XcConvertTake) self->part,
  };
  settings.has_no_data =
      gst_xcorr_stream_get_no_data (input, &settings.no_data);
  if (!choose_format (self, &settings, error) ||
      !xc_convert_plan (GST_XCORR_CONTEXT_OF (element), &self->plan, &settings))
    return FALSE;

  if (self->plane != NULL) {
    describe_plane (&self->choice, &input->info, &output->info);
    gst_xcorr_element_drop_other_planes (element);
  }
  /* Powers and phases are no longer voltages or visibilities. */
  if (settings.take != XC_TAKE_WHOLE)
    output->info.content[0] = '\0';
  output->info.planes[0].format = settings.to;
  if (settings.has_no_data)
    gst_xcorr_stream_set_no_data (output, self->plan.numbers.new_no_data);
  return TRUE;
}

static gboolean
fill (GstXcorrElement *element, GstXcorrSlab *output, gpointer user_data,
    GError **error)
{
  const GstArrayConvert *self = (const GstArrayConvert *) element;
  const GstXcorrSlab *input = user_data;

  output->lost = input->lost;
  return xc_convert_run (GST_XCORR_CONTEXT_OF (element), &self->plan,
      input->planes[self->choice.index], output->planes[0],
      gst_xcorr_slab_count (output, 0));
}

static gboolean
process (GstXcorrFilter *filter, const GstXcorrSlab *input, GError **error)
{
  XcorrPlaneChoice *choice = &GST_ARRAY_CONVERT (filter)->choice;
  const gboolean is_cut = choice->slab_position >= 0;

  return xcorr_plane_choice_is_repeat (choice, input) ||
      gst_xcorr_element_push (GST_XCORR_ELEMENT (filter),
          is_cut ? input->start : 0,
          is_cut ? input->end : MAX (choice->sizes[0], 1), fill,
          (gpointer) input, error);
}

static void
gst_array_convert_class_init (GstArrayConvertClass *klass)
{
  GST_XCORR_FILTER_CLASS (klass)->configure = configure;
  GST_XCORR_FILTER_CLASS (klass)->process = process;
  gst_element_class_set_static_metadata (GST_ELEMENT_CLASS (klass),
      "Array converter", "Filter/Converter/Array",
      "Changes the number format of arrays, scales them or takes a part such "
      "as the magnitude",
      "The gst-xcorr authors");

  GST_XCORR_ADD_PROPERTY (klass, offsetof (GstArrayConvert, format), string,
      "format", "Format",
      "The output's number format, such as cf32, or " FORMAT_FLOATING
      " to turn only integers into floats; unset suits the input and the part",
      NULL);
  GST_XCORR_ADD_PROPERTY (klass, offsetof (GstArrayConvert, part), enum, "part",
      "Part", "What to take of each number, before it is scaled",
      part_get_type (), XC_TAKE_WHOLE);
  GST_XCORR_ADD_PROPERTY (klass, offsetof (GstArrayConvert, plane), string,
      "plane", "Plane",
      "The plane to convert and send on alone; unset converts the first and "
      "passes the others",
      NULL);
  GST_XCORR_ADD_PROPERTY (klass, offsetof (GstArrayConvert, scale), double,
      "scale", "Scale", "Multiplies every number before it is rounded",
      -G_MAXDOUBLE, G_MAXDOUBLE, 1);
  GST_XCORR_ADD_PROPERTY (klass, offsetof (GstArrayConvert, input_nibble_order),
      enum, "input-nibble-order", "Input nibble order",
      "Where ci4 input has its real part", nibble_order_get_type (),
      NIBBLES_REAL_HIGH);
  GST_XCORR_ADD_PROPERTY (klass,
      offsetof (GstArrayConvert, input_offset_binary), boolean,
      "input-offset-binary", "Input offset binary",
      "Signed input is offset binary, where all zero bits are the most "
      "negative value",
      FALSE);
}

static void
gst_array_convert_init (GstArrayConvert *self)
{
}
