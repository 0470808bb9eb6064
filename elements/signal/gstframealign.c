/* framealign: aligns the frames of a noisy movie, and sums them.
 *
 * Input: real numbers [frame][y][x], and on the pad `gain` an optional [y][x].
 * Output: the sum, f32 [y][x], and the table `shifts` on the axis `frame`.
 *
 *   gst-launch-1.0 arraysrc location=movie.tif ! framealign ! tee name=t \
 *       ! arraysink location=sum.mrc  t. ! tablesink location=shifts.txt
 */
#include <math.h>

#include "gst/xcorr/define.h"
#include "gst/xcorr/element.h"
#include "gst/xcorr/properties.h"
#include "kernels/alignment/alignment.h"
#include "plugin/content/table.h"
#include "plugin/error.h"
#include "plugin/ranks/accord.h"

#define MAX_FRAMES 1000000

enum {
  MOVIE,
  GAIN
};

struct _GstFrameAlign {
  GstXcorrElement parent;

  gdouble b_factor;
  guint axis_mask;
  guint max_step;
  guint rounds;

  XcAlignment *plan;
};

GST_XCORR_DEFINE_ELEMENT (framealign, GstFrameAlign, gst_frame_align,
    FRAME_ALIGN, GstXcorrElement, GST_XCORR_TYPE_ELEMENT)

static gboolean
check_movie (const GstXcorrInfo *movie, GError **error)
{
  g_autofree gchar *found = gst_xcorr_info_describe (movie, 0);

  return (movie->planes[0].rank == 3 &&
             !xc_format_is_complex (movie->planes[0].format) &&
             movie->axes[0].size >= 2 && movie->axes[0].size <= MAX_FRAMES &&
             movie->axes[1].size > 0 && movie->axes[2].size > 0) ||
      GST_XCORR_BAD_FORMAT (error,
          "the movie is %s, but must be one bounded array of real numbers, "
          "[frame][y][x], with 2 to %d frames",
          found, MAX_FRAMES);
}

static gboolean
check_gain (const GstXcorrInfo *gain, const gsize sizes[2], GError **error)
{
  const guint rank = gain->planes[0].rank;
  g_autofree gchar *found = gst_xcorr_info_describe (gain, 0);

  return ((rank == 2 || (rank == 3 && gain->axes[0].size == 1)) &&
             !xc_format_is_complex (gain->planes[0].format) &&
             gain->axes[rank - 2].size == sizes[0] &&
             gain->axes[rank - 1].size == sizes[1]) ||
      GST_XCORR_BAD_FORMAT (error,
          "the gain is %s, but must be real and, like a frame, %" G_GSIZE_FORMAT
          "x%" G_GSIZE_FORMAT "; turn or bin it to match",
          found, sizes[0], sizes[1]);
}

static gboolean
describe_output (
    const GstXcorrInfo *movie, GstXcorrStream *output, GError **error)
{
  static const gchar *const columns[] = { "shift_x", "shift_y", "last_step" };
  const guint64 sizes[] = { movie->axes[1].size, movie->axes[2].size };
  GstXcorrInfo *info = &output->info;

  if (!gst_xcorr_info_init (
          info, NULL, XC_FORMAT_F32, "y:x", 2, sizes, error) ||
      !gst_xcorr_info_add_axis (info, "frame", movie->axes[0].size, error))
    return FALSE;
  for (guint i = 0; i < G_N_ELEMENTS (columns); i++) {
    if (!gst_xcorr_info_add_plane (info, columns[i], XC_FORMAT_F32, "frame",
            GST_XCORR_MERGE_JOIN, error))
      return FALSE;
    gst_xcorr_stream_set_label (output, columns[i], columns[i], "pixels");
  }
  info->n_fields = movie->n_fields;
  memcpy (info->fields, movie->fields, sizeof info->fields);
  gst_xcorr_stream_add_table (
      output, "shifts", "frame shift_x shift_y last_step");
  gst_xcorr_stream_remove_no_data (output);
  return gst_xcorr_info_add_plane (
      info, "frame", XC_FORMAT_U32, "frame", GST_XCORR_MERGE_JOIN, error);
}

static gboolean
configure (GstXcorrElement *element, const GstXcorrStream *const *inputs,
    GstXcorrStream *output, GError **error)
{
  GstFrameAlign *self = GST_FRAME_ALIGN (element);
  const GstXcorrInfo *movie = &inputs[MOVIE]->info;
  const GstXcorrInfo *gain = inputs[GAIN] != NULL ? &inputs[GAIN]->info : NULL;
  const gdouble pixel =
      gst_xcorr_info_get_number (movie, GST_XCORR_PIXEL_ANGSTROM, 1);
  const XcAlignmentSpec spec = { .n_frames = movie->axes[0].size,
    .sizes = { movie->axes[1].size, movie->axes[2].size },
    .format = movie->planes[0].format,
    .gain_format = gain != NULL ? gain->planes[0].format : XC_FORMAT_UNKNOWN,
    .b_factor = self->b_factor / (pixel * pixel),
    .axis_mask = self->axis_mask,
    .max_step = self->max_step,
    .n_rounds = self->rounds };

  if (!gst_xcorr_stream_check_undivided (
          inputs[MOVIE], "sink", GST_XCORR_MAX_RANK, error) ||
      !check_movie (movie, error) ||
      (gain != NULL && !check_gain (gain, spec.sizes, error)) ||
      !describe_output (movie, output, error))
    return FALSE;
  gst_xcorr_element_drop_other_planes (element);
  if (movie->slab_axis != 0)
    gst_xcorr_element_want_whole_arrays (element);
  self->plan = xc_alignment_plan (GST_XCORR_CONTEXT_OF (element), &spec);
  return self->plan != NULL;
}

static gboolean
fill (GstXcorrElement *element, GstXcorrSlab *slab, gpointer unused,
    GError **error)
{
  XcContext *context = GST_XCORR_CONTEXT_OF (element);
  gfloat corner = 0;

  /* The transforms carry one bad pixel to every pixel of the sum. */
  return xc_alignment_finish (context, GST_FRAME_ALIGN (element)->plan,
             (XcAligned){ slab->planes[0], { slab->planes[2], slab->planes[1] },
                 slab->planes[3], slab->planes[4] }) &&
      xc_download (context, &corner, slab->planes[0], sizeof corner) &&
      (isfinite (corner) ||
          GST_XCORR_BAD_FORMAT (error,
              "the movie or its gain holds a NaN or an infinity, which spoils "
              "the whole sum; replace those pixels"));
}

static gboolean
process (
    GstXcorrElement *element, const GstXcorrSlab *const *inputs, GError **error)
{
  const GstXcorrSlab *movie = inputs[MOVIE];
  const GstXcorrAxis *axes = movie->info->axes;
  const guint64 end = movie->info->slab_axis == 0 ? movie->end : axes[0].size;

  return xc_alignment_add (GST_XCORR_CONTEXT_OF (element),
             GST_FRAME_ALIGN (element)->plan, movie->planes[0],
             inputs[GAIN] != NULL ? inputs[GAIN]->planes[0] : NULL,
             movie->start, end - movie->start) &&
      (end < axes[0].size ||
          gst_xcorr_element_push (element, 0, axes[1].size, fill, NULL, error));
}

static void
release (GstXcorrElement *element)
{
  xc_alignment_free (GST_XCORR_CONTEXT_OF (element),
      g_steal_pointer (&GST_FRAME_ALIGN (element)->plan));
}

static void
gst_frame_align_class_init (GstFrameAlignClass *klass)
{
  GstXcorrElementClass *element_class = GST_XCORR_ELEMENT_CLASS (klass);

  element_class->configure = configure;
  element_class->process = process;
  element_class->release = release;
  gst_xcorr_element_class_add_input (
      element_class, "sink", GST_XCORR_INPUT_ALWAYS, GST_XCORR_INPUT_IN_STEP);
  gst_xcorr_element_class_add_input (element_class, "gain",
      GST_XCORR_INPUT_OPTIONAL, GST_XCORR_INPUT_WHOLE_FIRST);
  gst_xcorr_class_set_memory_advice (
      klass, "take fewer frames or a part of each, with arraysrc's region");
  gst_element_class_set_static_metadata (GST_ELEMENT_CLASS (klass),
      "Frame aligner", "Filter/Array",
      "Aligns the frames of a noisy movie, and sums them",
      "The gst-xcorr authors");

  GST_XCORR_ADD_PROPERTY (klass, offsetof (GstFrameAlign, b_factor), double,
      "b-factor", "B-factor",
      "B of the correlations' filter exp (-B f^2 / 4), in square angstroms, or "
      "square pixels if their size is unknown",
      0, 1e9, 1500);
  GST_XCORR_ADD_PROPERTY (klass, offsetof (GstFrameAlign, axis_mask), uint,
      "axis-mask", "Axis mask",
      "Frequencies with an index under this, on either axis, are ignored", 0,
      1000, 1);
  GST_XCORR_ADD_PROPERTY (klass, offsetof (GstFrameAlign, max_step), uint,
      "max-step", "Longest step",
      "The pixels that a round searches to each side", 1, 4096, 20);
  GST_XCORR_ADD_PROPERTY (klass, offsetof (GstFrameAlign, rounds), uint,
      "rounds", "Rounds", "How often every frame is aligned", 1, 1000, 10);
}

static void
gst_frame_align_init (GstFrameAlign *self)
{
}
