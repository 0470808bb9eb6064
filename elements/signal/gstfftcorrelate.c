/* fftcorrelate: correlates or convolves templates with a reference, whose
 * spectrum is found once, in one fused transform each.
 *
 * In:  sink, [batch...][template]; reference, an image or its spectrum
 * Out: [batch...][lags]
 *
 *   fftcorrelate name=c rank=2 ! arraysink location=maps.npy
 *       arraysrc location=templates.npy ! c.sink
 *       arraysrc location=micrograph.mrc ! c.reference
 */
#include <math.h>

#include "elements/signal/fftcorrelate-settings.h"
#include "gst/xcorr/define.h"
#include "gst/xcorr/element.h"
#include "gst/xcorr/properties.h"
#include "plugin/content/raster.h"
#include "plugin/content/spectrum.h"
#include "plugin/error.h"
#include "plugin/ranks/accord.h"
#include "plugin/stream/planes.h"

/* Several maps at once are much faster than one. */
#define MOST_SLAB_BYTES ((guint64) 512 << 20)
#define PIXEL_TOLERANCE 1e-3

GST_DEBUG_CATEGORY_STATIC (debug);
#define GST_CAT_DEFAULT debug

GST_XCORR_DEFINE_ENUM (mode_get_type, "GstFftCorrelateMode",
    { XC_FFT_CORRELATE, "Correlation", "correlate" },
    { XC_FFT_CONVOLVE, "Convolution", "convolve" },
    { XC_FFT_PHASE_CORRELATE, "Correlation of the phases alone", "phase" })
GST_XCORR_DEFINE_ENUM (origin_get_type, "GstFftCorrelateOrigin",
    { FALSE, "The template's index 0", "corner" },
    { TRUE, "The template's index floor(L/2)", "centre" })
GST_XCORR_DEFINE_ENUM (spectrum_format_get_type, "GstFftCorrelateSpectrum",
    { FALSE, "That of the arithmetic, or of a given spectrum", "auto" },
    { TRUE, "Half precision", "cf16" })
GST_XCORR_DEFINE_ENUM (whiten_get_type, "GstFftCorrelateWhiten",
    { XC_WHITEN_NONE, "Nothing", "none" },
    { XC_WHITEN_REFERENCE, "The reference, for filtered templates",
        "reference" },
    { XC_WHITEN_BOTH, "The reference and the templates", "both" })
GST_XCORR_DEFINE_ENUM (normalize_get_type, "GstFftCorrelateNormalize",
    { XC_SCORE_SUM, "The plain sum of products", "none" },
    { XC_SCORE_NOISE, "Noise has a sigma of 1", "noise" },
    { XC_SCORE_ZNCC, "The correlation coefficient of each window", "zncc" })

struct _GstFftCorrelate {
  GstXcorrElement parent;

  XcorrFftCorrelateSettings settings;
  gboolean fixed_reference;

  XcorrFftCorrelateJob job;
  XcCorrelation *plan;
  gboolean has_batch_slabs; /* the slabs of `sink` divide its batch */
  guint64 slab_size;
  /* The last reference. Held, so that no other buffer gets its address. */
  GstBuffer *reference;
  gsize reference_index;
};

GST_XCORR_DEFINE_ELEMENT (fftcorrelate, GstFftCorrelate, gst_fft_correlate,
    FFT_CORRELATE, GstXcorrElement, GST_XCORR_TYPE_ELEMENT)

static guint
n_batch_axes (const GstFftCorrelate *self, const GstXcorrInfo *info)
{
  return info->planes[0].rank - self->job.setup.rank;
}

static gsize
array_bytes (const GstFftCorrelate *self, const GstXcorrInfo *info)
{
  return xc_format_size (info->planes[0].format) *
      gst_xcorr_info_product_of_axes (
          info, n_batch_axes (self, info), info->planes[0].rank);
}

/* Unless it is fixed, a reference goes in step with the templates: slab by slab
 * if the two are pairs that are cut alike, and otherwise array by array. */
static gboolean
choose_slabs (GstFftCorrelate *self, const GstXcorrInfo *templates,
    const GstXcorrInfo *reference, GError **error)
{
  self->has_batch_slabs = templates->slab_axis < n_batch_axes (self, templates);
  if (self->fixed_reference && gst_xcorr_info_length (reference) == 0)
    return GST_XCORR_BAD_SETTINGS (error,
        "fixed-reference is true, but the reference's axis '%s' is unbounded",
        reference->axes[reference->slab_axis].name);
  if (!self->has_batch_slabs)
    gst_xcorr_element_want_whole_arrays (GST_XCORR_ELEMENT (self));
  else if (!self->job.is_batch[XCORR_REFERENCE] ||
      reference->slab_axis != templates->slab_axis)
    gst_xcorr_element_hold_other_inputs (GST_XCORR_ELEMENT (self));
  return TRUE;
}

static gboolean
shape_output (GstFftCorrelate *self, const GstXcorrInfo *reference,
    GstXcorrInfo *info, GError **error)
{
  const XcCorrelationSetup *setup = &self->job.setup;

  if (!self->job.is_batch[XCORR_TEMPLATES] &&
      self->job.is_batch[XCORR_REFERENCE]) {
    guint64 sizes[GST_XCORR_MAX_RANK] = { 0 };

    for (guint i = 0; i < reference->planes[0].rank; i++)
      sizes[i] = reference->axes[i].size;
    gst_xcorr_element_drop_other_planes (GST_XCORR_ELEMENT (self));
    if (!gst_xcorr_info_init (info, NULL, setup->output_format, NULL,
            reference->planes[0].rank, sizes, error))
      return FALSE;
  }

  info->content[0] = '\0';
  info->planes[0].format = setup->output_format;
  info->planes[0].merge = GST_XCORR_MERGE_JOIN;
  if (!self->has_batch_slabs)
    info->slab_axis = 0;
  for (guint i = 0; i < setup->rank; i++)
    info->axes[n_batch_axes (self, info) + i].size = setup->axes[i].n_lags;
  return gst_xcorr_info_name_first_plane (info, "data", error) &&
      gst_xcorr_info_check (info, error);
}

/* A map lies on the reference's pixels, from its first lag on. */
static void
place_output (GstFftCorrelate *self, const GstXcorrStream *reference,
    GstXcorrStream *output)
{
  const guint rank = self->job.setup.rank;
  const gint64 *first = self->job.first_lags;
  g_autoptr (GString) text = g_string_new (NULL);
  gboolean is_shifted = FALSE;

  for (guint i = 0; i < rank; i++) {
    g_string_append_printf (
        text, "%s%" G_GINT64_FORMAT, i > 0 ? "x" : "", first[i]);
    is_shifted = is_shifted || first[i] != 0;
  }
  gst_xcorr_info_remove_field (&output->info, GST_XCORR_FIRST_LAG);
  if (is_shifted)
    gst_xcorr_info_set_text (&output->info, GST_XCORR_FIRST_LAG, text->str);

  gst_xcorr_stream_set_map (output, NULL);
  if (rank > 1 && first[rank - 2] >= 0 && first[rank - 1] >= 0) {
    gst_xcorr_stream_merge_map (output, reference);
    gst_xcorr_stream_crop_map (
        output, (guint64) first[rank - 2], (guint64) first[rank - 1]);
  }
}

static void
take_pixel_size (
    GstFftCorrelate *self, const GstXcorrInfo *reference, GstXcorrInfo *info)
{
  const gdouble pixel =
      gst_xcorr_info_get_number (reference, GST_XCORR_PIXEL_ANGSTROM, 0);
  const gdouble template_pixel =
      gst_xcorr_info_get_number (info, GST_XCORR_PIXEL_ANGSTROM, pixel);

  if (pixel == 0)
    return;
  if (fabs (template_pixel - pixel) > PIXEL_TOLERANCE * pixel)
    GST_ELEMENT_WARNING (self, STREAM, FORMAT,
        ("the templates' pixels are %g angstrom and the reference's %g; they "
         "are compared pixel by pixel",
            template_pixel, pixel),
        (NULL));
  gst_xcorr_info_set_number (info, GST_XCORR_PIXEL_ANGSTROM, pixel);
}

static gboolean
configure (GstXcorrElement *element, const GstXcorrStream *const *inputs,
    GstXcorrStream *output, GError **error)
{
  GstFftCorrelate *self = GST_FFT_CORRELATE (element);
  const GstXcorrInfo *templates = &inputs[XCORR_TEMPLATES]->info;
  const GstXcorrInfo *reference = &inputs[XCORR_REFERENCE]->info;
  gdouble no_data;

  if (!xcorr_fft_correlate_job_init (
          &self->job, &self->settings, templates, reference, error) ||
      !gst_xcorr_stream_check_undivided (
          inputs[XCORR_TEMPLATES], "sink", self->job.setup.rank, error) ||
      !gst_xcorr_stream_check_undivided (
          inputs[XCORR_REFERENCE], "reference", self->job.setup.rank, error) ||
      !choose_slabs (self, templates, reference, error) ||
      !shape_output (self, reference, &output->info, error))
    return FALSE;
  place_output (self, inputs[XCORR_REFERENCE], output);
  take_pixel_size (self, reference, &output->info);
  gst_xcorr_stream_remove_no_data (output);
  for (gint input = 0; input < XCORR_N_OPERANDS; input++)
    if (gst_xcorr_stream_get_no_data (inputs[input], &no_data))
      GST_ELEMENT_WARNING (self, STREAM, FORMAT,
          ("an input marks missing samples with %g, but they count as data "
           "here; corrmap can leave them out",
              no_data),
          (NULL));

  /* Copies of the templates are made a slab at a time, so they count too. */
  self->slab_size =
      gst_xcorr_info_length_within (&output->info, MOST_SLAB_BYTES);
  if (self->has_batch_slabs)
    self->slab_size = MIN (self->slab_size,
        gst_xcorr_info_length_within (templates, MOST_SLAB_BYTES));
  if (n_batch_axes (self, &output->info) == 0)
    self->slab_size = gst_xcorr_info_length (&output->info);

  self->plan =
      xc_correlation_plan (GST_XCORR_CONTEXT_OF (element), &self->job.setup);
  if (self->plan == NULL)
    return FALSE;
  GST_INFO_OBJECT (self, "path: %s", xc_correlation_path (self->plan));
  return TRUE;
}

/* The arrays of a slab of maps are [outer][slab axis][inner]. Returns the index
 * in @input of the array for the first map of @outer. */
static gsize
first_array (const GstXcorrSlab *input, const GstXcorrSlab *maps, gsize outer,
    gsize n_inner)
{
  const guint axis = maps->info->slab_axis;
  const gboolean is_cut = input->info->slab_axis == axis;
  const guint64 start = is_cut ? input->start : 0;
  const guint64 end = is_cut ? input->end : input->info->axes[axis].size;

  return (outer * (end - start) + maps->start - start) * n_inner;
}

static gpointer
array_in (const GstFftCorrelate *self, const GstXcorrSlab *slab, gsize index)
{
  return (guint8 *) slab->planes[0] + index * array_bytes (self, slab->info);
}

static gboolean
correlate (GstFftCorrelate *self, const GstXcorrSlab *const *inputs,
    const gsize *indices, gpointer maps, gsize n_maps)
{
  const GstXcorrSlab *reference = inputs[XCORR_REFERENCE];
  const gboolean is_new = reference->buffer != self->reference ||
      indices[XCORR_REFERENCE] != self->reference_index;

  if (is_new)
    GST_DEBUG_OBJECT (self, "taking a new reference");
  gst_buffer_replace (&self->reference, reference->buffer);
  self->reference_index = indices[XCORR_REFERENCE];
  return xc_correlation_run (GST_XCORR_CONTEXT_OF (self), self->plan,
      array_in (self, inputs[XCORR_TEMPLATES], indices[XCORR_TEMPLATES]),
      n_maps, array_in (self, reference, self->reference_index), is_new, maps);
}

static gboolean
fill (GstXcorrElement *element, GstXcorrSlab *slab, gpointer user_data,
    GError **error)
{
  GstFftCorrelate *self = GST_FFT_CORRELATE (element);
  const GstXcorrSlab *const *inputs = user_data;
  const guint axis = slab->info->slab_axis;
  const guint n_batch = n_batch_axes (self, slab->info);
  const gsize n_inner =
      gst_xcorr_info_product_of_axes (slab->info, axis + 1, n_batch);
  const gsize run = n_batch > 0 ? (slab->end - slab->start) * n_inner : 1;
  const gsize step = self->job.is_batch[XCORR_REFERENCE] ? 1 : run;
  const gsize n_maps =
      gst_xcorr_info_product_of_axes (slab->info, 0, axis) * run;

  slab->lost = inputs[XCORR_TEMPLATES]->lost || inputs[XCORR_REFERENCE]->lost;
  for (gsize map = 0; map < n_maps; map += step) {
    gsize indices[XCORR_N_OPERANDS] = { 0 };

    for (gint input = 0; input < XCORR_N_OPERANDS; input++)
      if (self->job.is_batch[input])
        indices[input] =
            first_array (inputs[input], slab, map / run, n_inner) + map % run;
    if (!correlate (self, inputs, indices, array_in (self, slab, map), step))
      return FALSE;
  }
  return TRUE;
}

static gboolean
process (
    GstXcorrElement *element, const GstXcorrSlab *const *inputs, GError **error)
{
  GstFftCorrelate *self = GST_FFT_CORRELATE (element);
  const GstXcorrSlab *templates = inputs[XCORR_TEMPLATES];
  guint64 start = 0, end = self->job.setup.axes[0].n_lags;

  if (self->has_batch_slabs) {
    start = templates->start;
    end = templates->end;
  } else if (self->job.is_batch[XCORR_TEMPLATES]) {
    end = templates->info->axes[0].size;
  } else if (self->job.is_batch[XCORR_REFERENCE]) {
    end = inputs[XCORR_REFERENCE]->info->axes[0].size;
  }

  /* Equal slabs, so that the last is not a small one. */
  const guint64 step =
      XC_DIV_UP (end - start, XC_DIV_UP (end - start, self->slab_size));
  for (; start < end; start += step)
    if (!gst_xcorr_element_push (element, start, MIN (start + step, end), fill,
            (gpointer) inputs, error))
      return FALSE;
  return TRUE;
}

static void
release (GstXcorrElement *element)
{
  GstFftCorrelate *self = GST_FFT_CORRELATE (element);

  xc_correlation_free (
      GST_XCORR_CONTEXT_OF (element), g_steal_pointer (&self->plan));
  gst_clear_buffer (&self->reference);
}

static GstStateChangeReturn
change_state (GstElement *element, GstStateChange transition)
{
  if (transition == GST_STATE_CHANGE_READY_TO_PAUSED)
    gst_xcorr_element_set_input_mode (GST_XCORR_ELEMENT (element),
        XCORR_REFERENCE,
        GST_FFT_CORRELATE (element)->fixed_reference
            ? GST_XCORR_INPUT_WHOLE_FIRST
            : GST_XCORR_INPUT_IN_STEP_OR_FIXED);
  return GST_ELEMENT_CLASS (gst_fft_correlate_parent_class)
      ->change_state (element, transition);
}

#define SETTING(member) offsetof (GstFftCorrelate, settings.member)

static void
add_properties (GstFftCorrelateClass *klass)
{
  GST_XCORR_ADD_PROPERTY (klass, SETTING (rank), uint, "rank", "Rank",
      "How many of the last axes are correlated; 0 is as many as both inputs "
      "have",
      0, XC_FFT_MAX_RANK, 0);
  GST_XCORR_ADD_PROPERTY (klass, SETTING (operation), enum, "mode", "Mode",
      "The product of the spectra", mode_get_type (), XC_FFT_CORRELATE);
  GST_XCORR_ADD_PROPERTY (klass, SETTING (lags), string, "lags", "Lags",
      "all, same, valid, or LO:HI for every axis or for each, such as "
      "-5:5x-20:20",
      "all");
  GST_XCORR_ADD_PROPERTY (klass, SETTING (size), string, "size", "Size",
      "Pad the reference to this size, such as 4096x4096; or fast, or linear",
      NULL);
  GST_XCORR_ADD_PROPERTY (klass, SETTING (is_centred), enum, "origin", "Origin",
      "What a peak marks", origin_get_type (), FALSE);
  GST_XCORR_ADD_PROPERTY (klass, SETTING (format), string, "format", "Format",
      "Of the maps: f16, f32 or f64; unset is f64 if an input is, or else f32",
      NULL);
  GST_XCORR_ADD_PROPERTY (klass, SETTING (keeps_f16_spectrum), enum,
      "spectrum-format", "Spectrum format",
      "How the reference's spectrum is kept", spectrum_format_get_type (),
      FALSE);
  GST_XCORR_ADD_PROPERTY (klass, SETTING (clip_sigma), double, "clip-sigma",
      "Clip",
      "Samples of the reference that are more sigmas from its mean become the "
      "mean; 0 is off",
      0, 1e9, 0);
  GST_XCORR_ADD_PROPERTY (klass, SETTING (whiten), enum, "whiten", "Whiten",
      "What is filtered by the reference's radial whitening filter",
      whiten_get_type (), XC_WHITEN_NONE);
  GST_XCORR_ADD_PROPERTY (klass, SETTING (score), enum, "normalize",
      "Normalize", "How the maps are scaled", normalize_get_type (),
      XC_SCORE_SUM);
  GST_XCORR_ADD_PROPERTY (klass, offsetof (GstFftCorrelate, fixed_reference),
      boolean, "fixed-reference", "Fixed reference",
      "Keep the one batch of references for every batch of templates, even if "
      "it comes in several buffers",
      FALSE);
}

static void
gst_fft_correlate_class_init (GstFftCorrelateClass *klass)
{
  GstXcorrElementClass *base = GST_XCORR_ELEMENT_CLASS (klass);

  GST_DEBUG_CATEGORY_INIT (debug, "fftcorrelate", 0, "FFT correlation");
  base->configure = configure;
  base->process = process;
  base->release = release;
  GST_ELEMENT_CLASS (klass)->change_state = change_state;
  gst_xcorr_element_class_add_input (
      base, "sink", GST_XCORR_INPUT_ALWAYS, GST_XCORR_INPUT_IN_STEP);
  gst_xcorr_element_class_add_input (
      base, "reference", GST_XCORR_INPUT_REQUIRED, GST_XCORR_INPUT_IN_STEP);
  add_properties (klass);
  gst_xcorr_class_set_memory_advice (klass,
      "lower size, narrow lags, or for a batch lower the source's "
      "slab-size");
  gst_element_class_set_static_metadata (GST_ELEMENT_CLASS (klass),
      "FFT correlator", "Filter/Analyzer/Array",
      "Correlates templates with an image through fused transforms",
      "The gst-xcorr authors");
}

static void
gst_fft_correlate_init (GstFftCorrelate *self)
{
}
