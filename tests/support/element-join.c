#include "gst/xcorr/element.h"
#include "gst/xcorr/properties.h"
#include "kernels/runtime/context.h"
#include "kernels/runtime/format.h"
#include "tests/support/elements.h"

#define N_PADS 3

typedef struct {
  GstXcorrElement parent;

  guint whole_first;
  guint guide; /* the input that gives the output its shape */
} TestJoin;

typedef GstXcorrElementClass TestJoinClass;

G_DEFINE_TYPE (TestJoin, test_join, GST_XCORR_TYPE_ELEMENT)

static const gchar *const pad_names[N_PADS] = { "sink", "second", "reference" };

static gboolean
is_whole_first (const TestJoin *self, guint input)
{
  return (self->whole_first >> input & 1) != 0;
}

/* An input that is read whole first becomes one flat run of bytes. */
static gboolean
add_plane_for (TestJoin *self, guint input, const GstXcorrInfo *info,
    GstXcorrInfo *output, GError **error)
{
  g_autofree gchar *axes = gst_xcorr_info_plane_axes (output, 0);
  g_autofree gchar *flat = g_strconcat (pad_names[input], "-bytes", NULL);
  GstXcorrLayout layout;

  if (!is_whole_first (self, input))
    return gst_xcorr_info_add_plane (output, pad_names[input],
        info->planes[0].format, axes, GST_XCORR_MERGE_JOIN, error);
  return gst_xcorr_info_layout (info, gst_xcorr_info_length (info), &layout) &&
      gst_xcorr_info_add_axis (output, flat, layout.sizes[0], error) &&
      gst_xcorr_info_add_plane (output, pad_names[input], XC_FORMAT_U8, flat,
          GST_XCORR_MERGE_JOIN, error);
}

static gboolean
configure (GstXcorrElement *element, const GstXcorrStream *const *inputs,
    GstXcorrStream *output, GError **error)
{
  TestJoin *self = (TestJoin *) element;

  self->guide = is_whole_first (self, 0) && !is_whole_first (self, 1) ? 1 : 0;
  output->info = inputs[self->guide]->info;
  gst_xcorr_info_keep_first_plane (&output->info);
  for (guint i = 0; i < N_PADS; i++)
    if (inputs[i] != NULL &&
        !add_plane_for (self, i, &inputs[i]->info, &output->info, error))
      return FALSE;
  return TRUE;
}

static gboolean
copy_plane (XcContext *context, GstXcorrSlab *output, const gchar *name,
    const GstXcorrSlab *input, GError **error)
{
  const gint plane = gst_xcorr_info_find_plane (output->info, name);
  const gsize size = input->layout.sizes[0];
  const XcRows rows = { output->planes[plane], size, input->planes[0], size,
    size, 1 };

  if (size != output->layout.sizes[plane])
    return GST_XCORR_BAD_FORMAT (error, "'%s' came with the wrong size", name);
  return xc_copy_rows (context, &rows);
}

static gboolean
fill (GstXcorrElement *element, GstXcorrSlab *output, gpointer user_data,
    GError **error)
{
  XcContext *context = GST_XCORR_CONTEXT_OF (element);
  const GstXcorrSlab *const *inputs = user_data;

  for (guint i = 0; i < N_PADS; i++)
    if (inputs[i] != NULL &&
        !copy_plane (context, output, pad_names[i], inputs[i], error))
      return FALSE;
  return copy_plane (
      context, output, "data", inputs[((TestJoin *) element)->guide], error);
}

static gboolean
process (
    GstXcorrElement *element, const GstXcorrSlab *const *inputs, GError **error)
{
  const GstXcorrSlab *guide = inputs[((TestJoin *) element)->guide];

  return gst_xcorr_element_push (
      element, guide->start, guide->end, fill, (gpointer) inputs, error);
}

static GstStateChangeReturn
change_state (GstElement *element, GstStateChange transition)
{
  for (guint i = 0; i < N_PADS; i++)
    gst_xcorr_element_set_input_mode (GST_XCORR_ELEMENT (element), i,
        is_whole_first ((TestJoin *) element, i) ? GST_XCORR_INPUT_WHOLE_FIRST
                                                 : GST_XCORR_INPUT_IN_STEP);
  return GST_ELEMENT_CLASS (test_join_parent_class)
      ->change_state (element, transition);
}

static void
test_join_class_init (TestJoinClass *klass)
{
  static const GstXcorrInputNeed needs[N_PADS] = { GST_XCORR_INPUT_ALWAYS,
    GST_XCORR_INPUT_REQUIRED, GST_XCORR_INPUT_OPTIONAL };

  klass->configure = configure;
  klass->process = process;
  GST_ELEMENT_CLASS (klass)->change_state = change_state;
  gst_element_class_set_static_metadata (
      GST_ELEMENT_CLASS (klass), "Join", "Filter", "For tests", "gst-xcorr");
  for (guint i = 0; i < N_PADS; i++)
    gst_xcorr_element_class_add_input (
        klass, pad_names[i], needs[i], GST_XCORR_INPUT_IN_STEP);
  GST_XCORR_ADD_PROPERTY (klass, offsetof (TestJoin, whole_first), uint,
      "whole-first", NULL, NULL, 0, 7, 4);
}

static void
test_join_init (TestJoin *self)
{
}
