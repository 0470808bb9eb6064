/* corrmap: the correlation of two arrays within a window around each sample,
 * as MatX defines it, or the shift at which that correlation peaks.
 *
 * In:  sink and reference, floats of one shape; optionally mask and phase
 * Out: the map, in that shape over the stride; or shifts and their score
 *
 *   corrmap name=m window=5x5 ! arraysink location=coherence.npy
 *       arraysrc location=a.npy ! m.sink  arraysrc location=b.npy ! m.reference
 */
#include "elements/signal/corrmap-settings.h"
#include "elements/signal/strips.h"
#include "gst/xcorr/define.h"
#include "gst/xcorr/element.h"
#include "gst/xcorr/properties.h"
#include "plugin/content/notes.h"
#include "plugin/content/raster.h"
#include "plugin/ranks/accord.h"

#define MAX_COLOURS 4

GST_XCORR_DEFINE_ENUM (normalize_get_type, "GstCorrmapNormalize",
    { XC_CORRMAP_NONE, "The plain sum of products", "none" },
    { XC_CORRMAP_MAGNITUDE, "Divided by the windows' energies", "magnitude" },
    { XC_CORRMAP_ZNCC, "The same about the windows' means", "zncc" })

struct _GstCorrmap {
  GstXcorrElement parent;

  XcorrCorrmapSettings settings;
  gboolean fixed_reference;

  XcorrCorrmapJob job;
  XcCorrmap *plan;
  XcorrStrips strips;
};

GST_XCORR_DEFINE_ELEMENT (corrmap, GstCorrmap, gst_corrmap, CORRMAP,
    GstXcorrElement, GST_XCORR_TYPE_ELEMENT)

static gboolean
apply_stride (const GstCorrmap *self, GstXcorrInfo *info, GError **error)
{
  for (gint axis = 0; axis < XC_N_AXES; axis++) {
    const gint64 stride = self->job.setup.stride[axis];

    if (stride == 1)
      continue;

    GstXcorrAxis *strided =
        &info->axes[info->planes[0].rank + (guint) axis - XC_N_AXES];
    const gint64 size =
        xc_corrmap_outputs_before (stride, (gint64) strided->size);
    if (size == 0 && strided->size > 0)
      return GST_XCORR_BAD_SETTINGS (error,
          "stride=%s leaves nothing of the axis '%s', whose size is "
          "%" G_GUINT64_FORMAT,
          self->settings.stride, strided->name, strided->size);
    strided->size = (guint64) size;
    gst_xcorr_info_forget_spacing (info, strided->name);
  }
  return TRUE;
}

static gboolean
add_search_planes (const GstCorrmap *self, GstXcorrInfo *info, GError **error)
{
  const XcFormat format = info->planes[0].format;
  g_autofree gchar *axes = gst_xcorr_info_plane_axes (info, 0);

  return gst_xcorr_info_name_first_plane (info, "column-shift", error) &&
      (!self->job.searches_rows ||
          gst_xcorr_info_add_plane (
              info, "row-shift", format, axes, GST_XCORR_MERGE_JOIN, error)) &&
      gst_xcorr_info_add_plane (
          info, "score", format, axes, GST_XCORR_MERGE_JOIN, error);
}

static void
describe (const GstCorrmap *self, GstXcorrStream *output)
{
  const XcCorrmapSetup *setup = &self->job.setup;
  g_autoptr (GEnumClass) modes = g_type_class_ref (normalize_get_type ());

  gst_xcorr_stream_coarsen_map (output, (guint64) setup->stride[XC_ROWS],
      (guint64) setup->stride[XC_COLUMNS]);
  if (self->job.fill_is_no_data)
    gst_xcorr_stream_set_no_data (output, setup->fill);
  else
    gst_xcorr_stream_remove_no_data (output);

  gst_xcorr_stream_set_note (output, "window", self->settings.window);
  gst_xcorr_stream_set_note (output, "stride", self->settings.stride);
  gst_xcorr_stream_set_note (output, "normalize",
      g_enum_get_value (modes, (gint) setup->normalize)->value_nick);
  if (setup->searches)
    gst_xcorr_stream_set_note (output, "search", self->settings.search);
}

static void
warn_of_colours (GstCorrmap *self, const GstXcorrInfo *info)
{
  const guint rank = info->planes[0].rank;
  const guint64 n_columns = info->axes[rank - 1].size;

  if (rank >= 3 && n_columns > 0 && n_columns <= MAX_COLOURS &&
      (guint64) self->job.setup.window[XC_COLUMNS] > n_columns)
    GST_ELEMENT_WARNING (self, STREAM, FORMAT,
        ("the window runs along a last axis of size %u; if that holds colours "
         "or "
         "bands, pick one with region=:,:,0 on arraysrc",
            (guint) n_columns),
        (NULL));
}

static gboolean
configure (GstXcorrElement *element, const GstXcorrStream *const *inputs,
    GstXcorrStream *output, GError **error)
{
  GstCorrmap *self = GST_CORRMAP (element);
  const XcCorrmapSetup *setup = &self->job.setup;
  GstXcorrInfo *info = &output->info;

  if (!xcorr_corrmap_job_init (&self->job, &self->settings, inputs, error) ||
      !gst_xcorr_stream_check_undivided (inputs[0], "sink", 2, error) ||
      !gst_xcorr_stream_check_undivided (
          inputs[XC_CORRMAP_B], "reference", 2, error))
    return FALSE;

  info->content[0] = '\0';
  info->planes[0].format = xc_corrmap_output_format (setup);
  info->planes[0].merge = GST_XCORR_MERGE_JOIN;
  if (!apply_stride (self, info, error) ||
      !(setup->searches
              ? add_search_planes (self, info, error)
              : gst_xcorr_info_name_first_plane (info, "data", error)))
    return FALSE;
  warn_of_colours (self, &inputs[0]->info);
  if (!gst_xcorr_stream_merge_map (output, inputs[XC_CORRMAP_B]))
    GST_ELEMENT_WARNING (self, STREAM, FORMAT,
        ("sink and reference have different map coordinates; they are compared "
         "pixel by pixel, and the result has those of sink"),
        (NULL));
  describe (self, output);

  xcorr_strips_init (&self->strips, &inputs[0]->info, setup);
  self->plan = xc_corrmap_plan (GST_XCORR_CONTEXT_OF (element), setup);
  return self->plan != NULL;
}

static gboolean
run_strip (GstCorrmap *self, const XcorrStrip *strip, GstXcorrSlab *slab)
{
  const XcRange range = { (gint64) slab->start, (gint64) slab->end };
  const gint axis = self->strips.axis;
  XcCorrmapOutput output = { .patch = xcorr_patch_of (
                                 slab->info, range, range.end - range.start) };
  gsize skipped = 0;

  if (axis >= 0) {
    output.patch.ranges[axis] = strip->outputs;
    skipped = (gsize) (strip->outputs.start - range.start) *
        (axis == XC_ROWS ? output.patch.row_pitch : 1) *
        xc_format_size (slab->info->planes[0].format);
  }

  guint8 *const *planes = (guint8 *const *) slab->planes;
  guint plane = 0;
  if (self->job.setup.searches)
    output.shifts[XC_COLUMNS] = planes[plane++] + skipped;
  if (self->job.searches_rows)
    output.shifts[XC_ROWS] = planes[plane++] + skipped;
  output.values = planes[plane] + skipped;
  return xc_corrmap_run (
      self->plan, GST_XCORR_CONTEXT_OF (self), &strip->input, &output);
}

static gboolean
fill (GstXcorrElement *element, GstXcorrSlab *slab, gpointer user_data,
    GError **error)
{
  const XcorrStrip *strips = user_data;

  for (gint k = 0; k < 2; k++)
    if (strips[k].outputs.end > strips[k].outputs.start &&
        !run_strip (GST_CORRMAP (element), &strips[k], slab))
      return FALSE;
  return TRUE;
}

static gboolean
push_strips (GstXcorrElement *element, XcorrStrip strips[2], GError **error)
{
  const guint64 start = (guint64) strips[0].outputs.start;
  const guint64 end =
      (guint64) MAX (strips[0].outputs.end, strips[1].outputs.end);

  return start == end ||
      gst_xcorr_element_push (element, start, end, fill, strips, error);
}

static gboolean
drain (GstXcorrElement *element, GError **error)
{
  XcorrStrip strips[2] = { xcorr_strips_end (&GST_CORRMAP (element)->strips) };

  return push_strips (element, strips, error);
}

static gboolean
process (
    GstXcorrElement *element, const GstXcorrSlab *const *inputs, GError **error)
{
  XcorrStrip strips[2];

  /* A gap is an edge, as the end of an array is. */
  if ((inputs[0]->start == 0 || inputs[0]->skipped > 0) &&
      !drain (element, error))
    return FALSE;
  return xcorr_strips_take (&GST_CORRMAP (element)->strips,
             GST_XCORR_CONTEXT_OF (element), inputs, strips) &&
      push_strips (element, strips, error);
}

static void
release (GstXcorrElement *element)
{
  GstCorrmap *self = GST_CORRMAP (element);
  XcContext *context = GST_XCORR_CONTEXT_OF (element);

  xc_corrmap_free (g_steal_pointer (&self->plan), context);
  xcorr_strips_clear (&self->strips, context);
}

static GstStateChangeReturn
change_state (GstElement *element, GstStateChange transition)
{
  for (guint input = 1; transition == GST_STATE_CHANGE_READY_TO_PAUSED &&
       input < XC_CORRMAP_N_INPUTS;
       input++)
    gst_xcorr_element_set_input_mode (GST_XCORR_ELEMENT (element), input,
        GST_CORRMAP (element)->fixed_reference
            ? GST_XCORR_INPUT_FIXED
            : GST_XCORR_INPUT_IN_STEP_OR_FIXED);
  return GST_ELEMENT_CLASS (gst_corrmap_parent_class)
      ->change_state (element, transition);
}

static void
add_properties (GstCorrmapClass *klass)
{
  GST_XCORR_ADD_PROPERTY (klass, offsetof (GstCorrmap, settings.window), string,
      "window", "Window", "ROWSxCOLUMNS, or one length along the last axis",
      "5x5");
  GST_XCORR_ADD_PROPERTY (klass, offsetof (GstCorrmap, settings.stride), string,
      "stride", "Stride",
      "Keep one output in so many: ROWSxCOLUMNS, or one number for each axis "
      "of the window",
      "1");
  GST_XCORR_ADD_PROPERTY (klass, offsetof (GstCorrmap, settings.search), string,
      "search", "Search",
      "Find the best shift of the reference: LO:HI in columns, or LO:HIxLO:HI "
      "in rows and columns",
      NULL);
  GST_XCORR_ADD_PROPERTY (klass, offsetof (GstCorrmap, settings.no_data),
      string, "no-data", "No data",
      "The number, or nan, that marks missing samples; unset takes each "
      "stream's own, and none ignores that",
      NULL);
  GST_XCORR_ADD_PROPERTY (klass, offsetof (GstCorrmap, settings.fill), string,
      "fill", "Fill",
      "The number, or nan, for windows with too few samples; unset is the "
      "stream's no-data value or else 0, and nan in a search",
      NULL);
  GST_XCORR_ADD_PROPERTY (klass, offsetof (GstCorrmap, settings.normalize),
      enum, "normalize", "Normalize", "How the sum is scaled",
      normalize_get_type (), XC_CORRMAP_MAGNITUDE);
  GST_XCORR_ADD_PROPERTY (klass, offsetof (GstCorrmap, settings.min_valid),
      uint, "min-valid", "Least valid count",
      "A window with fewer valid samples gives the fill value", 1,
      XC_CORRMAP_MAX_WINDOW, 1);
  GST_XCORR_ADD_PROPERTY (klass, offsetof (GstCorrmap, settings.clamp), boolean,
      "clamp", "Clamp", "Keep rounding from taking a magnitude above 1", FALSE);
  GST_XCORR_ADD_PROPERTY (klass, offsetof (GstCorrmap, fixed_reference),
      boolean, "fixed-reference", "Fixed reference",
      "Keep the one array of reference, mask and phase for every array of "
      "sink, even if it comes in several buffers",
      FALSE);
}

static void
gst_corrmap_class_init (GstCorrmapClass *klass)
{
  GstXcorrElementClass *base = GST_XCORR_ELEMENT_CLASS (klass);
  const GstXcorrInputMode mode = GST_XCORR_INPUT_IN_STEP;

  base->configure = configure;
  base->process = process;
  base->drain = drain;
  base->release = release;
  GST_ELEMENT_CLASS (klass)->change_state = change_state;
  gst_xcorr_element_class_add_input (
      base, "sink", GST_XCORR_INPUT_ALWAYS, mode);
  gst_xcorr_element_class_add_input (
      base, "reference", GST_XCORR_INPUT_REQUIRED, mode);
  gst_xcorr_element_class_add_input (
      base, "mask", GST_XCORR_INPUT_OPTIONAL, mode);
  gst_xcorr_element_class_add_input (
      base, "phase", GST_XCORR_INPUT_OPTIONAL, mode);
  add_properties (klass);
  gst_element_class_set_static_metadata (GST_ELEMENT_CLASS (klass),
      "Correlation map", "Filter/Analyzer/Array",
      "Correlates two arrays within a sliding window", "The gst-xcorr authors");
}

static void
gst_corrmap_init (GstCorrmap *self)
{
}
