/* ffttransposer: Fourier transforms that are padded or cropped without the
 * zeros being stored, and that leave out the last transpose.
 *
 * In:  [batch...][data], or for the inverse [batch...][spectrum]
 * Out: the other of the two
 *
 *   arraysrc location=tile.npy ! ffttransposer rank=2 size=4096x4096
 *       ! arraysink location=spectrum.npy
 */
#include <math.h>
#include <string.h>

#include "elements/signal/ffttransposer-settings.h"
#include "gst/xcorr/define.h"
#include "gst/xcorr/filter.h"
#include "gst/xcorr/properties.h"
#include "kernels/convert/convert.h"
#include "kernels/convert/overflow.h"
#include "plugin/content/raster.h"
#include "plugin/error.h"
#include "plugin/ranks/accord.h"
#include "plugin/stream/planes.h"

/* Several arrays at once are much faster than one. */
#define MOST_SLAB_BYTES ((guint64) 512 << 20)
#define PIXEL_TOLERANCE 1e-3

GST_DEBUG_CATEGORY_STATIC (debug);
#define GST_CAT_DEFAULT debug

GST_XCORR_DEFINE_ENUM (direction_get_type, "GstFftTransposerDirection",
    { FALSE, "From data to its spectrum", "forward" },
    { TRUE, "From a spectrum to its data", "inverse" })
GST_XCORR_DEFINE_ENUM (layout_get_type, "GstFftTransposerLayout",
    { XCORR_FFT_AUTO, "The stream's, or else transposed", "auto" },
    { FALSE, "The last two axes are swapped", "transposed" },
    { TRUE, "The axes are in the data's order", "natural" })
GST_XCORR_DEFINE_ENUM (scaling_get_type, "GstFftTransposerScaling",
    { XCORR_FFT_AUTO, "The stream's, or else backward", "auto" },
    { GST_XCORR_SCALING_BACKWARD, "The inverse is divided by N", "backward" },
    { GST_XCORR_SCALING_ORTHO, "Both are divided by the root of N", "ortho" },
    { GST_XCORR_SCALING_FORWARD, "The spectrum is divided by N", "forward" })
GST_XCORR_DEFINE_ENUM (precision_get_type, "GstFftTransposerPrecision",
    { XCORR_FFT_AUTO, "What the input and the output need", "auto" },
    { FALSE, "Single precision", "f32" }, { TRUE, "Double precision", "f64" })
GST_XCORR_DEFINE_ENUM (spectrum_of_get_type, "GstFftTransposerSpectrumOf",
    { XCORR_FFT_AUTO, "What the stream or the size says", "auto" },
    { FALSE, "Complex data", "complex" }, { TRUE, "Real data", "real" })

struct _GstFftTransposer {
  GstXcorrFilter parent;

  XcorrFftSettings settings;

  XcFft *plan;
  guint n_batch_axes;
  gboolean has_batch_slabs;  /* the input's slabs divide its batch */
  guint64 length, slab_size; /* of the output's slab axis */
  /* For input in a format that the transform does not read. */
  gboolean converts;
  XcConvert conversion;
  XcScratch converted;
  XcScratch overflow; /* a flag, if the output holds halves */
};

GST_XCORR_DEFINE_ELEMENT (ffttransposer, GstFftTransposer, gst_fft_transposer,
    FFT_TRANSPOSER, GstXcorrFilter, GST_XCORR_TYPE_FILTER)

/* A spectrum's axis is named after the data's, with a k in front. */
static gchar *
name_axes (const GstFftTransposer *self, const GstXcorrSpectrum *spectrum,
    const GstXcorrInfo *input)
{
  const GstXcorrAxis *axes = input->axes + self->n_batch_axes;
  g_autoptr (GPtrArray) names = g_ptr_array_new_with_free_func (g_free);
  gboolean all_have_k = TRUE;

  for (guint i = 0; i < self->n_batch_axes; i++)
    g_ptr_array_add (names, g_strdup (input->axes[i].name));
  for (guint i = 0; i < spectrum->rank; i++)
    all_have_k &= axes[i].name[0] == 'k' && g_ascii_isalpha (axes[i].name[1]);
  for (guint i = 0; i < spectrum->rank; i++) {
    const gchar *name = axes[gst_xcorr_spectrum_place (spectrum, i)].name;

    g_ptr_array_add (names,
        self->settings.is_inverse
            ? g_strdup (all_have_k ? name + 1 : axes[i].name)
            : g_strconcat ("k", name, NULL));
  }
  g_ptr_array_add (names, NULL);
  return g_strjoinv (":", (GStrv) names->pdata);
}

static gboolean
shape_output (GstFftTransposer *self, const XcorrFftJob *job,
    GstXcorrInfo *info, GError **error)
{
  const XcFftSpec *spec = &job->spec;
  const gboolean is_forward = !self->settings.is_inverse;
  g_autofree gchar *names = name_axes (self, &job->spectrum, info);
  guint64 sizes[GST_XCORR_MAX_RANK] = { 0 };
  GstXcorrInfo shape;

  for (guint i = 0; i < self->n_batch_axes; i++)
    sizes[i] = info->axes[i].size;
  for (guint i = 0; i < spec->rank; i++) {
    const guint place =
        is_forward ? gst_xcorr_spectrum_place (&job->spectrum, i) : i;

    sizes[self->n_batch_axes + place] = xc_fft_stored_count (
        &spec->axes[i].output, job->spectrum.is_of_real && i + 1 == spec->rank);
    gst_xcorr_info_forget_spacing (
        info, info->axes[self->n_batch_axes + i].name);
  }
  if (spec->output_pitch > 0)
    sizes[info->n_axes - 1] = spec->output_pitch;
  if (!gst_xcorr_info_init (
          &shape, NULL, spec->output_format, names, info->n_axes, sizes, error))
    return FALSE;

  memcpy (info->axes, shape.axes, sizeof info->axes);
  info->planes[0] = shape.planes[0];
  if (!self->has_batch_slabs)
    info->slab_axis = 0;
  return gst_xcorr_info_check (info, error);
}

/* A band of another size than the transform resamples the data. */
static void
rescale_pixel (const XcFftSpec *spec, GstXcorrInfo *info)
{
  const gdouble pixel =
      gst_xcorr_info_get_number (info, GST_XCORR_PIXEL_ANGSTROM, 0);
  gdouble least = INFINITY, most = 0;

  gst_xcorr_info_remove_field (info, GST_XCORR_PIXEL_ANGSTROM);
  for (const XcFftAxis *axis = spec->axes; axis < spec->axes + spec->rank;
       axis++) {
    gdouble ratio = 1;

    if (axis->output.selection == XC_FFT_BAND)
      ratio = (gdouble) axis->length / (gdouble) axis->output.count;
    else if (axis->input.selection == XC_FFT_BAND)
      ratio = (gdouble) axis->input.count / (gdouble) axis->length;
    if (axis->output.selection == XC_FFT_LIST)
      return;
    least = MIN (least, ratio);
    most = MAX (most, ratio);
  }
  if (pixel > 0 && most - least <= PIXEL_TOLERANCE * most)
    gst_xcorr_info_set_number (info, GST_XCORR_PIXEL_ANGSTROM, pixel * most);
}

static void
describe (
    GstFftTransposer *self, const XcorrFftJob *job, GstXcorrStream *output)
{
  const XcorrFftSettings *settings = &self->settings;
  GstXcorrSpectrum kept = job->spectrum;
  GstXcorrInfo *info = &output->info;
  gdouble no_data;

  for (guint i = 0; i < kept.rank; i++)
    kept.sizes[i] = job->spec.axes[i].output.count;
  gst_xcorr_info_remove_spectrum (info);
  if (!settings->is_inverse && !xcorr_fft_placement_is_set (&settings->output))
    gst_xcorr_info_set_spectrum (info, &kept);
  gst_xcorr_info_remove_field (info, GST_XCORR_FIRST_LAG);
  gst_xcorr_info_remove_field (info, GST_XCORR_ROW_WIDTH);
  if (settings->pad_rows)
    gst_xcorr_info_set_integer (
        info, GST_XCORR_ROW_WIDTH, (gint64) kept.sizes[kept.rank - 1]);
  rescale_pixel (&job->spec, info);

  if (gst_xcorr_stream_get_no_data (output, &no_data))
    GST_ELEMENT_WARNING (self, STREAM, FORMAT,
        ("the input marks missing samples with %g, but they count as data here",
            no_data),
        (NULL));
  gst_xcorr_stream_remove_no_data (output);
  gst_xcorr_stream_set_map (output, NULL);
}

static gboolean
plan (GstFftTransposer *self, const XcFftSpec *spec, XcFormat given)
{
  const XcConvertSettings conversion = {
    .from = given, .to = spec->input_format, .scale = 1
  };
  XcContext *context = GST_XCORR_CONTEXT_OF (self);
  const guint32 zero = 0;

  self->converts = given != spec->input_format;
  self->plan = xc_fft_plan (context, spec);
  if (self->plan == NULL)
    return FALSE;
  GST_INFO_OBJECT (self, "path: %s", xc_fft_path (self->plan));
  return xc_convert_plan (context, &self->conversion, &conversion) &&
      (xc_format_part (spec->output_format) != XC_FORMAT_F16 ||
          xc_scratch_upload (context, &self->overflow, &zero, sizeof zero));
}

static gboolean
configure (GstXcorrFilter *filter, const GstXcorrStream *input,
    GstXcorrStream *output, GError **error)
{
  GstFftTransposer *self = GST_FFT_TRANSPOSER (filter);
  g_auto (XcorrFftJob) job = { 0 };

  if (!xcorr_fft_job_init (&job, &self->settings, &input->info, error) ||
      !gst_xcorr_stream_check_undivided (input, "sink", job.spec.rank, error))
    return FALSE;
  self->n_batch_axes = input->info.planes[0].rank - job.spec.rank;
  self->has_batch_slabs = input->info.slab_axis < self->n_batch_axes;
  if (!self->has_batch_slabs)
    gst_xcorr_element_want_whole_arrays (GST_XCORR_ELEMENT (self));
  if (!shape_output (self, &job, &output->info, error))
    return FALSE;
  describe (self, &job, output);

  self->length = gst_xcorr_info_length (&output->info);
  self->slab_size = self->n_batch_axes > 0
      ? gst_xcorr_info_length_within (&output->info, MOST_SLAB_BYTES)
      : self->length;
  return plan (self, &job.spec, input->info.planes[0].format);
}

/* Transforms @count arrays, from number @from of @input to @to of @output. */
static gboolean
transform_arrays (GstFftTransposer *self, const GstXcorrSlab *input, gsize from,
    GstXcorrSlab *output, gsize to, gsize count)
{
  const GstXcorrPlane *plane = &input->info->planes[0];
  const gsize n_numbers = gst_xcorr_info_product_of_axes (
      input->info, self->n_batch_axes, plane->rank);
  XcContext *context = GST_XCORR_CONTEXT_OF (self);
  const guint8 *arrays = (const guint8 *) input->planes[0] +
      from * n_numbers * xc_format_size (plane->format);

  if (self->converts &&
      !(xc_scratch_reserve (context, &self->converted,
            count * xc_fft_input_bytes (self->plan)) &&
          xc_convert_run (context, &self->conversion, arrays,
              self->converted.data, count * n_numbers)))
    return FALSE;
  return xc_fft_run (context, self->plan,
      self->converts ? self->converted.data : arrays, NULL,
      (guint8 *) output->planes[0] + to * xc_fft_output_bytes (self->plan),
      count);
}

/* Of the output, all that @input gives. */
static void
find_range (const GstFftTransposer *self, const GstXcorrSlab *input,
    guint64 *start, guint64 *end)
{
  *start = self->has_batch_slabs ? input->start : 0;
  *end = self->has_batch_slabs ? input->end : self->length;
}

/* The batch is [outer][slab axis][inner]. */
static gboolean
transform_slab (
    GstFftTransposer *self, const GstXcorrSlab *input, GstXcorrSlab *output)
{
  const guint axis = output->info->slab_axis;
  const gsize n_outer = gst_xcorr_info_product_of_axes (output->info, 0, axis);
  const gsize n_inner = gst_xcorr_info_product_of_axes (
      output->info, axis + 1, self->n_batch_axes);
  const gsize count =
      self->n_batch_axes > 0 ? (output->end - output->start) * n_inner : 1;
  guint64 start, end;

  find_range (self, input, &start, &end);
  if (output->start == start && output->end == end)
    return transform_arrays (self, input, 0, output, 0, n_outer * count);
  for (gsize outer = 0; outer < n_outer; outer++)
    if (!transform_arrays (self, input,
            (outer * (end - start) + output->start - start) * n_inner, output,
            outer * count, count))
      return FALSE;
  return TRUE;
}

static gboolean
check_overflow (GstXcorrElement *element, GError **error)
{
  GstFftTransposer *self = GST_FFT_TRANSPOSER (element);
  guint32 flag = 0;

  if (self->overflow.data != NULL &&
      !xc_download (
          GST_XCORR_CONTEXT_OF (self), &flag, self->overflow.data, sizeof flag))
    return FALSE;
  return flag == 0 ||
      GST_XCORR_BAD_SETTINGS (error,
          "the result overflows format=%s, whose largest number is 65504; use "
          "f32%s",
          self->settings.format,
          self->settings.is_inverse ? "" : ", or scaling=ortho or forward");
}

static gboolean
fill (GstXcorrElement *element, GstXcorrSlab *output, gpointer user_data,
    GError **error)
{
  GstFftTransposer *self = GST_FFT_TRANSPOSER (element);
  const GstXcorrSlab *input = user_data;
  XcContext *context = GST_XCORR_CONTEXT_OF (self);

  output->lost = input->lost;
  if (!transform_slab (self, input, output))
    return FALSE;
  if (self->overflow.data == NULL)
    return TRUE;
  /* Asking a GPU would mean waiting for it, so it is asked on draining. */
  return XC_ON_BACKEND (context, xc_flag_overflow) (context, output->planes[0],
             output->layout.sizes[0] / sizeof (guint16), self->overflow.data) &&
      (context->backend == XC_BACKEND_CUDA || check_overflow (element, error));
}

static gboolean
process (GstXcorrFilter *filter, const GstXcorrSlab *input, GError **error)
{
  GstFftTransposer *self = GST_FFT_TRANSPOSER (filter);
  guint64 start, end;

  find_range (self, input, &start, &end);
  /* Equal slabs, so that the last is not a small one. */
  const guint64 step =
      XC_DIV_UP (end - start, XC_DIV_UP (end - start, self->slab_size));
  for (; start < end; start += step)
    if (!gst_xcorr_element_push (GST_XCORR_ELEMENT (self), start,
            MIN (start + step, end), fill, (gpointer) input, error))
      return FALSE;
  return TRUE;
}

static void
release (GstXcorrElement *element)
{
  GstFftTransposer *self = GST_FFT_TRANSPOSER (element);

  xc_fft_free (GST_XCORR_CONTEXT_OF (self), g_steal_pointer (&self->plan));
  xc_scratch_free (GST_XCORR_CONTEXT_OF (self), &self->converted);
  xc_scratch_free (GST_XCORR_CONTEXT_OF (self), &self->overflow);
}

#define SETTING(member) offsetof (GstFftTransposer, settings.member)

static void
add_choice (GstFftTransposerClass *klass, gsize offset, const gchar *name,
    const gchar *nick, const gchar *blurb, GType type)
{
  GST_XCORR_ADD_PROPERTY (
      klass, offset, enum, name, nick, blurb, type, XCORR_FFT_AUTO);
}

static void
add_properties (GstFftTransposerClass *klass)
{
  GST_XCORR_ADD_PROPERTY (klass, SETTING (is_inverse), enum, "direction",
      "Direction", "Which way to transform", direction_get_type (), FALSE);
  GST_XCORR_ADD_PROPERTY (klass, SETTING (rank), uint, "rank", "Rank",
      "How many of the last axes are transformed; 0 is the spectrum's, or as "
      "many as size or crop has, or else all",
      0, XC_FFT_MAX_RANK, 0);
  GST_XCORR_ADD_PROPERTY (klass, SETTING (size), string, "size", "Size",
      "The transform's logical size, such as 4096x4096, to which the input is "
      "padded with zeros; unset is the input's",
      NULL);
  GST_XCORR_ADD_PROPERTY (klass, SETTING (crop), string, "crop", "Crop",
      "The logical size of what is kept, which of a spectrum is the low "
      "frequencies; unset keeps all",
      NULL);
  GST_XCORR_ADD_PROPERTY (klass, SETTING (input.offset), string, "input-offset",
      "Input offset",
      "Where the input starts: an index, centre or origin, for all axes or for "
      "each, as in 10x-3",
      NULL);
  GST_XCORR_ADD_PROPERTY (klass, SETTING (output.offset), string,
      "output-offset", "Output offset",
      "Where the kept part starts, like input-offset", NULL);
  GST_XCORR_ADD_PROPERTY (klass, SETTING (input.indices), string,
      "input-indices", "Input indices",
      "Where each sample lies: all, or indices and ranges START:STOP:STEP, for "
      "all axes or for each, as in allx0,4:10:2",
      NULL);
  GST_XCORR_ADD_PROPERTY (klass, SETTING (output.indices), string,
      "output-indices", "Output indices",
      "Which samples are kept, like input-indices", NULL);
  GST_XCORR_ADD_PROPERTY (klass, SETTING (input_width), uint64, "input-width",
      "Input width",
      "How many samples of each row are data, if the rest is padding such as "
      "FFTW's; 0 is what the stream says, or else all",
      0, G_MAXINT64, 0);
  GST_XCORR_ADD_PROPERTY (klass, SETTING (pad_rows), boolean, "pad-rows",
      "Pad rows", "Pad the output's real rows as FFTW does in place", FALSE);
  GST_XCORR_ADD_PROPERTY (klass, SETTING (format), string, "format", "Format",
      "How the output is stored: f16, f32 or f64; unset is the precision",
      NULL);
  add_choice (klass, SETTING (is_double), "precision", "Precision",
      "The arithmetic", precision_get_type ());
  add_choice (klass, SETTING (is_natural), "layout", "Layout",
      "The order of the spectrum's axes", layout_get_type ());
  add_choice (klass, SETTING (scaling), "scaling", "Scaling",
      "NumPy's norm, for N points", scaling_get_type ());
  add_choice (klass, SETTING (is_of_real), "spectrum-of", "Spectrum of",
      "What the inverse of a plain array gives", spectrum_of_get_type ());
}

static void
gst_fft_transposer_class_init (GstFftTransposerClass *klass)
{
  GST_DEBUG_CATEGORY_INIT (debug, "ffttransposer", 0, "Fourier transforms");
  GST_XCORR_FILTER_CLASS (klass)->configure = configure;
  GST_XCORR_FILTER_CLASS (klass)->process = process;
  GST_XCORR_ELEMENT_CLASS (klass)->drain = check_overflow;
  GST_XCORR_ELEMENT_CLASS (klass)->release = release;
  add_properties (klass);
  gst_xcorr_class_set_memory_advice (
      klass, "lower size, or for a batch the source's slab-size");
  gst_element_class_set_static_metadata (GST_ELEMENT_CLASS (klass),
      "Fourier transformer", "Filter/Converter/Array",
      "Transforms arrays, padded with zeros or cropped, in 1 to 3 dimensions",
      "The gst-xcorr authors");
}

static void
gst_fft_transposer_init (GstFftTransposer *self)
{
}
