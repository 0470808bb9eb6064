#include "elements/signal/ffttransposer-settings.h"

#include <inttypes.h>

#include "elements/formats/text/sizes.h"
#include "gst/xcorr/fields.h"
#include "kernels/convert/convert.h"
#include "plugin/error.h"

typedef struct {
  const XcorrFftSettings *settings;
  const GstXcorrInfo *info;
  const gchar *shape; /* of the input, for errors */
  GstXcorrSpectrum *spectrum;
  guint64 counts[XC_FFT_MAX_RANK]; /* the input's logical size */
  GError **error;
} Reading;

/* Leaves @sizes alone if @text is unset. One size serves every axis. */
static gboolean
read_sizes (
    const Reading *self, const gchar *name, const gchar *text, guint64 *sizes)
{
  const guint rank = self->spectrum->rank;
  guint64 given[XC_FFT_MAX_RANK] = { 0 };
  guint count = 1;

  if (text == NULL)
    return TRUE;
  if (!xcorr_sizes_parse (
          name, text, XC_FFT_MAX_RANK, given, &count, self->error))
    return FALSE;
  if (count != 1 && count != rank)
    return GST_XCORR_BAD_SETTINGS (self->error,
        "%s=%s has %u axes, but the rank is %u", name, text, count, rank);
  for (guint i = 0; i < rank; i++) {
    sizes[i] = given[i % count];
    if (sizes[i] < 1 || sizes[i] > XC_FFT_MAX_LENGTH)
      return GST_XCORR_BAD_SETTINGS (self->error,
          "%s=%s must have sizes from 1 to %zu", name, text, XC_FFT_MAX_LENGTH);
  }
  return TRUE;
}

static guint
choose_rank (const XcorrFftSettings *settings, const GstXcorrInfo *info)
{
  const gchar *text = settings->size != NULL ? settings->size : settings->crop;
  g_auto (GStrv) words = g_strsplit (text != NULL ? text : "", "x", -1);

  if (settings->rank > 0)
    return settings->rank;
  return words[0] != NULL ? g_strv_length (words) : info->planes[0].rank;
}

/* Takes the counts as they are stored. */
static gboolean
read_array (Reading *self)
{
  const XcorrFftSettings *settings = self->settings;
  const guint n_axes = self->info->planes[0].rank;
  const guint rank = choose_rank (settings, self->info);

  if (rank > MIN (n_axes, XC_FFT_MAX_RANK))
    return GST_XCORR_BAD_SETTINGS (self->error,
        "%u axes of %s cannot be transformed; set rank to at most %u", rank,
        self->shape, MIN (n_axes, XC_FFT_MAX_RANK));
  *self->spectrum = (GstXcorrSpectrum){ .rank = rank,
    .is_natural = settings->is_natural == TRUE || rank == 1 };
  for (guint i = 0; i < rank; i++) {
    const guint place =
        settings->is_inverse ? gst_xcorr_spectrum_place (self->spectrum, i) : i;
    const GstXcorrAxis *axis = &self->info->axes[n_axes - rank + place];

    if (axis->size == 0)
      return GST_XCORR_BAD_SETTINGS (self->error,
          "the axis '%s' of %s is unbounded, so it can only be part of a "
          "batch; give it a size, or lower the rank from %u",
          axis->name, self->shape, rank);
    self->counts[i] = axis->size;
  }
  return TRUE;
}

static gboolean
read_data (Reading *self, XcFftSpec *spec)
{
  if (gst_xcorr_info_is_spectrum (self->info))
    return GST_XCORR_BAD_SETTINGS (self->error,
        "the input %s is a spectrum already; set direction=inverse",
        self->shape);
  if (!read_array (self))
    return FALSE;

  guint64 *width = &self->counts[self->spectrum->rank - 1];
  const guint64 stated =
      (guint64) gst_xcorr_info_get_integer (self->info, GST_XCORR_ROW_WIDTH, 0);
  spec->input_pitch = *width;
  if (self->settings->input_width > *width)
    return GST_XCORR_BAD_SETTINGS (self->error,
        "input-width is %" PRIu64 ", but the rows of %s hold only %" PRIu64,
        self->settings->input_width, self->shape, *width);
  if (self->settings->input_width > 0)
    *width = self->settings->input_width;
  else if (stated > 0 && xcorr_fft_padded_width (stated) == *width)
    *width = stated;
  self->spectrum->is_of_real =
      !xc_format_is_complex (self->info->planes[0].format);
  return TRUE;
}

static const gchar *
layout_name (gboolean is_natural)
{
  return is_natural ? "natural" : "transposed";
}

static gboolean
read_spectrum (Reading *self)
{
  const XcorrFftSettings *settings = self->settings;
  GstXcorrSpectrum *spectrum = self->spectrum;

  if (!gst_xcorr_info_get_spectrum (self->info, spectrum, self->error))
    return FALSE;
  if (settings->rank > 0 && settings->rank != spectrum->rank)
    return GST_XCORR_BAD_SETTINGS (self->error,
        "rank is %u, but the spectrum has the rank %u; leave rank unset",
        settings->rank, spectrum->rank);
  if (spectrum->rank > 1 && settings->is_natural == !spectrum->is_natural)
    return GST_XCORR_BAD_SETTINGS (self->error,
        "layout is %s, but the spectrum's layout is %s; leave layout unset",
        layout_name (settings->is_natural), layout_name (spectrum->is_natural));
  if (xcorr_fft_placement_is_set (&settings->input))
    return GST_XCORR_BAD_SETTINGS (self->error,
        "the input is a whole spectrum, whose caps say where its frequencies "
        "lie; leave input-offset and input-indices unset");
  for (guint i = 0; i < spectrum->rank; i++)
    self->counts[i] = spectrum->sizes[i];
  return TRUE;
}

static gboolean
read_plain_spectrum (Reading *self)
{
  const XcorrFftSettings *settings = self->settings;
  GstXcorrSpectrum *spectrum = self->spectrum;
  guint64 sizes[XC_FFT_MAX_RANK] = { 0 };

  if (!xc_format_is_complex (self->info->planes[0].format))
    return GST_XCORR_BAD_SETTINGS (self->error,
        "the input is %s, but a spectrum is complex; arrayconvert format=cf32 "
        "makes it so",
        self->shape);
  if (!read_array (self) || !read_sizes (self, "size", settings->size, sizes))
    return FALSE;

  guint64 *width = &self->counts[spectrum->rank - 1];
  const guint64 size = sizes[spectrum->rank - 1];
  const gboolean fits_real = size > 0 && *width == size / 2 + 1;
  if (settings->is_of_real == XCORR_FFT_AUTO && fits_real == (*width == size))
    return GST_XCORR_BAD_SETTINGS (self->error,
        "the plain array %s does not say what it is the spectrum of. In the "
        "layout %s it has %" PRIu64
        " frequencies of the data's last axis; set size to fit that, or "
        "spectrum-of to real or complex. NumPy's spectra also need "
        "layout=natural",
        self->shape, layout_name (spectrum->is_natural), *width);
  spectrum->is_of_real =
      settings->is_of_real == XCORR_FFT_AUTO ? fits_real : settings->is_of_real;
  if (!spectrum->is_of_real)
    return TRUE;
  if (size == 0)
    return GST_XCORR_BAD_SETTINGS (self->error,
        "the half spectrum %s may be of rows of %" PRIu64 " or %" PRIu64
        " samples; set size",
        self->shape, 2 * *width - 2, 2 * *width - 1);
  *width = fits_real ? size : MAX (2 * *width - 2, 1);
  return TRUE;
}

static gboolean
check_fit (const Reading *self, const gchar *inner_name, const guint64 *inner,
    const gchar *advice)
{
  const GstXcorrSpectrum *spectrum = self->spectrum;
  g_autofree gchar *size =
      xcorr_sizes_to_string (spectrum->sizes, spectrum->rank, "x");
  g_autofree gchar *other = xcorr_sizes_to_string (inner, spectrum->rank, "x");

  for (guint i = 0; i < spectrum->rank; i++)
    if (inner[i] > spectrum->sizes[i])
      return GST_XCORR_BAD_SETTINGS (self->error,
          "size is %s, which is below %s %s; %s", size, inner_name, other,
          advice);
  return TRUE;
}

static gboolean
choose_axes (const Reading *self, XcFftSpec *spec)
{
  const XcorrFftSettings *settings = self->settings;
  guint64 *sizes = self->spectrum->sizes;
  guint64 kept[XC_FFT_MAX_RANK] = { 0 };

  spec->rank = self->spectrum->rank;
  for (guint i = 0; i < spec->rank; i++)
    sizes[i] = self->counts[i];
  if (!read_sizes (self, "size", settings->size, sizes))
    return FALSE;
  for (guint i = 0; i < spec->rank; i++)
    kept[i] = sizes[i];
  if (!read_sizes (self, "crop", settings->crop, kept))
    return FALSE;

  for (guint i = 0; i < spec->rank; i++) {
    XcFftAxis *axis = &spec->axes[i];

    *axis = (XcFftAxis){ sizes[i], { .count = self->counts[i] },
      { .count = kept[i] } };
    (settings->is_inverse ? &axis->input : &axis->output)->selection =
        XC_FFT_BAND;
  }
  return check_fit (self, "the input's", self->counts,
             "size only pads, and crop keeps a part of the result") &&
      check_fit (self, "crop,", kept, "crop only cuts, and size pads");
}

static XcFormat
with_parts (XcFormat part, gboolean is_complex)
{
  return is_complex ? xc_format_complex_of (part) : part;
}

static gboolean
choose_formats (const Reading *self, XcFftSpec *spec)
{
  const XcorrFftSettings *settings = self->settings;
  const XcFormat given = self->info->planes[0].format;
  const XcFormat input = xc_format_part (xc_convert_floating_format (given));
  XcFormat output = XC_FORMAT_UNKNOWN;

  if (settings->format != NULL) {
    output = xc_format_part (xc_format_from_name (settings->format));
    if (output != XC_FORMAT_F16 && output != XC_FORMAT_F32 &&
        output != XC_FORMAT_F64)
      return GST_XCORR_BAD_SETTINGS (self->error,
          "format is %s, but it must be f16, f32 or f64", settings->format);
  }
  spec->is_double = settings->is_double == XCORR_FFT_AUTO
      ? input == XC_FORMAT_F64 || output == XC_FORMAT_F64
      : settings->is_double;
  if (output == XC_FORMAT_F64 && !spec->is_double)
    return GST_XCORR_BAD_SETTINGS (self->error,
        "format is %s, but precision is f32; leave one of them unset",
        settings->format);

  const XcFormat arithmetic = spec->is_double ? XC_FORMAT_F64 : XC_FORMAT_F32;
  spec->input_format = with_parts (
      input == XC_FORMAT_F16 || input == XC_FORMAT_F32 ? input : arithmetic,
      xc_format_is_complex (given));
  spec->output_format =
      with_parts (output != XC_FORMAT_UNKNOWN ? output : arithmetic,
          !settings->is_inverse || !self->spectrum->is_of_real);
  return TRUE;
}

static gboolean
check_unused (const Reading *self)
{
  const XcorrFftSettings *settings = self->settings;
  const gboolean is_of_real = self->spectrum->is_of_real;

  if (settings->is_of_real == !is_of_real)
    return GST_XCORR_BAD_SETTINGS (self->error,
        "spectrum-of is %s, but the data is %s; leave spectrum-of unset",
        is_of_real ? "complex" : "real", is_of_real ? "real" : "complex");
  if (settings->is_inverse && settings->input_width > 0)
    return GST_XCORR_BAD_SETTINGS (self->error,
        "input-width is set, but the rows of a spectrum have no padding");
  return !settings->pad_rows || (settings->is_inverse && is_of_real) ||
      GST_XCORR_BAD_SETTINGS (self->error,
          "pad-rows is true, but only real rows are padded, and the output is "
          "complex");
}

static gboolean
read_input (Reading *self, XcFftSpec *spec)
{
  if (!self->settings->is_inverse)
    return read_data (self, spec);
  return gst_xcorr_info_is_spectrum (self->info) ? read_spectrum (self)
                                                 : read_plain_spectrum (self);
}

gboolean
xcorr_fft_job_init (XcorrFftJob *job, const XcorrFftSettings *settings,
    const GstXcorrInfo *input, GError **error)
{
  g_autofree gchar *shape = gst_xcorr_info_describe (input, 0);
  const gboolean is_inverse = settings->is_inverse;
  GstXcorrSpectrum *spectrum = &job->spectrum;
  XcFftSpec *spec = &job->spec;
  Reading reading = { settings, input, shape, spectrum, { 0 }, error };

  *job = (XcorrFftJob){ .lists = g_ptr_array_new_with_free_func (g_free) };
  if (!read_input (&reading, spec) || !check_unused (&reading) ||
      !choose_axes (&reading, spec) || !choose_formats (&reading, spec) ||
      !xcorr_fft_placement_apply (&settings->input, spec, TRUE,
          spectrum->is_of_real && is_inverse, job->lists, error) ||
      !xcorr_fft_placement_apply (&settings->output, spec, FALSE,
          spectrum->is_of_real && !is_inverse, job->lists, error))
    return FALSE;

  if (settings->scaling != XCORR_FFT_AUTO)
    spectrum->scaling = (GstXcorrScaling) settings->scaling;
  if (settings->pad_rows)
    spec->output_pitch =
        xcorr_fft_padded_width (spec->axes[spec->rank - 1].output.count);
  spec->operation = is_inverse ? XC_FFT_INVERSE : XC_FFT_FORWARD;
  spec->is_natural = spectrum->is_natural;
  spec->scale = gst_xcorr_spectrum_scale (spectrum, is_inverse);
  return TRUE;
}

void
xcorr_fft_job_clear (XcorrFftJob *job)
{
  g_clear_pointer (&job->lists, g_ptr_array_unref);
}
