#include "elements/signal/fftcorrelate-settings.h"

#include "elements/formats/text/sizes.h"
#include "gst/xcorr/fields.h"
#include "plugin/content/spectrum.h"
#include "plugin/error.h"

typedef struct {
  XcorrFftCorrelateJob *job;
  const XcorrFftCorrelateSettings *settings;
  const GstXcorrInfo *infos[XCORR_N_OPERANDS];
  const gchar *shapes[XCORR_N_OPERANDS];
  GstXcorrSpectrum spectrum; /* of rank 0 if the reference is none */
} Reading;

static guint
rank_of (const GstXcorrInfo *info)
{
  return info->planes[0].rank;
}

/* Leading axes of size 1 do not count. */
static guint
true_rank_of (const GstXcorrInfo *info)
{
  guint first = 0;

  while (first + 1 < rank_of (info) && info->axes[first].size == 1)
    first++;
  return rank_of (info) - first;
}

static gboolean
read_spectrum (Reading *reading, GError **error)
{
  const GstXcorrInfo *reference = reading->infos[XCORR_REFERENCE];
  GstXcorrSpectrum *spectrum = &reading->spectrum;
  const guint rank = reading->settings->rank;

  if (gst_xcorr_info_is_spectrum (reading->infos[XCORR_TEMPLATES]))
    return GST_XCORR_BAD_FORMAT (error,
        "the pad 'sink' has the spectrum %s, but it takes templates as they "
        "are; only the pad 'reference' takes a spectrum",
        reading->shapes[XCORR_TEMPLATES]);
  if (!gst_xcorr_info_is_spectrum (reference))
    return TRUE;
  if (!gst_xcorr_info_get_spectrum (reference, spectrum, error))
    return FALSE;
  if (spectrum->is_natural)
    return GST_XCORR_BAD_FORMAT (error,
        "the reference is a spectrum with layout=natural, but "
        "layout=transposed is needed; that is ffttransposer's default");
  if (rank != 0 && rank != spectrum->rank)
    return GST_XCORR_BAD_SETTINGS (error,
        "rank is %u, but the reference is a spectrum of rank %u", rank,
        spectrum->rank);
  reading->job->setup.spectrum_scale =
      gst_xcorr_spectrum_scale (spectrum, FALSE);
  return TRUE;
}

static gboolean
read_rank (Reading *reading, GError **error)
{
  const GstXcorrInfo *templates = reading->infos[XCORR_TEMPLATES];
  const GstXcorrInfo *reference = reading->infos[XCORR_REFERENCE];
  guint rank = MAX (reading->settings->rank, reading->spectrum.rank);

  if (rank == 0) {
    rank = MIN (rank_of (templates), true_rank_of (reference));
    rank = MIN (rank, XC_FFT_MAX_RANK);
  }
  if (rank > rank_of (templates) || rank > rank_of (reference))
    return GST_XCORR_BAD_SETTINGS (error,
        "rank is %u, but both inputs need that many axes, and 'sink' has %s "
        "and 'reference' %s",
        rank, reading->shapes[XCORR_TEMPLATES],
        reading->shapes[XCORR_REFERENCE]);
  reading->job->setup.rank = rank;
  reading->job->is_batch[XCORR_TEMPLATES] = rank_of (templates) > rank;
  reading->job->is_batch[XCORR_REFERENCE] = true_rank_of (reference) > rank;
  if (!reading->job->is_batch[XCORR_TEMPLATES] ||
      !reading->job->is_batch[XCORR_REFERENCE])
    return TRUE;

  gboolean are_pairs = rank_of (templates) == rank_of (reference);
  for (guint i = 0; i < rank_of (templates) - rank; i++)
    are_pairs = are_pairs && templates->axes[i].size == reference->axes[i].size;
  return are_pairs ||
      GST_XCORR_BAD_FORMAT (error,
          "with rank=%u the templates %s and the reference %s are both "
          "batches, so they go in pairs, but the batches' shapes differ; set "
          "another rank, or send a stack as a stream with split=true on "
          "arraysrc",
          rank, reading->shapes[XCORR_TEMPLATES],
          reading->shapes[XCORR_REFERENCE]);
}

static gboolean
read_shapes (Reading *reading, GError **error)
{
  XcCorrelationSetup *setup = &reading->job->setup;
  guint64 sizes[XCORR_N_OPERANDS][XC_FFT_MAX_RANK] = { 0 };
  gboolean fits = TRUE;

  for (gint input = 0; input < XCORR_N_OPERANDS; input++)
    for (guint i = 0; i < setup->rank; i++) {
      const GstXcorrInfo *info = reading->infos[input];
      const GstXcorrAxis *axis = &info->axes[rank_of (info) - setup->rank + i];

      if (gst_xcorr_info_has_field (info, GST_XCORR_ROW_WIDTH))
        return GST_XCORR_BAD_FORMAT (error,
            "the rows of %s are padded, but packed ones are needed; leave "
            "pad-rows off on ffttransposer",
            reading->shapes[input]);
      if (axis->size == 0)
        return GST_XCORR_BAD_FORMAT (error,
            "the axis '%s' of %s is unbounded, but the last %u axes are "
            "transformed and so need a size",
            axis->name, reading->shapes[input], setup->rank);
      sizes[input][i] = gst_xcorr_info_is_spectrum (info)
          ? reading->spectrum.sizes[i]
          : axis->size;
    }

  for (guint i = 0; i < setup->rank; i++) {
    XcCorrelationAxis *axis = &setup->axes[i];

    axis->template_size = sizes[XCORR_TEMPLATES][i];
    axis->length = axis->reference_size = sizes[XCORR_REFERENCE][i];
    axis->origin = reading->settings->is_centred ? axis->template_size / 2 : 0;
    fits = fits && axis->template_size <= axis->reference_size;
  }

  g_autofree gchar *template_size =
      xcorr_sizes_to_string (sizes[XCORR_TEMPLATES], setup->rank, "x");
  g_autofree gchar *reference_size =
      xcorr_sizes_to_string (sizes[XCORR_REFERENCE], setup->rank, "x");
  return fits ||
      GST_XCORR_BAD_FORMAT (error,
          "the template, %s, is larger than the reference, %s; templates go to "
          "the pad 'sink', and the image to the pad 'reference'",
          template_size, reference_size);
}

static gboolean
read_given_size (Reading *reading, guint64 *lengths, GError **error)
{
  const XcCorrelationSetup *setup = &reading->job->setup;
  const gchar *text = reading->settings->size;
  const gboolean is_linear = g_strcmp0 (text, "linear") == 0;
  guint rank = 0;

  if (is_linear || g_strcmp0 (text, "fast") == 0) {
    for (guint i = 0; i < setup->rank; i++)
      lengths[i] = xc_fft_good_length (setup->axes[i].reference_size +
          (is_linear ? setup->axes[i].template_size - 1 : 0));
    return TRUE;
  }
  if (!xcorr_sizes_parse (
          "size", text, XC_FFT_MAX_RANK, lengths, &rank, NULL) ||
      rank != setup->rank)
    return GST_XCORR_BAD_SETTINGS (error,
        "size is '%s', but it must be fast, linear, or %u lengths joined by x",
        text, setup->rank);
  for (guint i = 0; i < rank; i++)
    if (lengths[i] > XC_FFT_MAX_LENGTH)
      return GST_XCORR_BAD_SETTINGS (error,
          "a length in size may be at most %" G_GUINT64_FORMAT
          ", not %" G_GUINT64_FORMAT,
          (guint64) XC_FFT_MAX_LENGTH, lengths[i]);
  return TRUE;
}

static gboolean
read_size (Reading *reading, GError **error)
{
  XcCorrelationSetup *setup = &reading->job->setup;
  const gboolean is_spectrum = reading->spectrum.rank > 0;
  guint64 lengths[XC_FFT_MAX_RANK] = { 0 }, sizes[XC_FFT_MAX_RANK] = { 0 };
  gboolean fits = TRUE;

  if (reading->settings->size == NULL) {
    /* Padding cannot reach the valid part, unless a filter spreads it. */
    if (g_strcmp0 (reading->settings->lags, "valid") == 0 && !is_spectrum &&
        setup->whiten == XC_WHITEN_NONE &&
        setup->operation != XC_FFT_PHASE_CORRELATE)
      for (guint i = 0; i < setup->rank; i++)
        setup->axes[i].length = xc_fft_good_length (setup->axes[i].length);
    return TRUE;
  }

  if (!read_given_size (reading, lengths, error))
    return FALSE;
  for (guint i = 0; i < setup->rank; i++) {
    sizes[i] = setup->axes[i].reference_size;
    setup->axes[i].length = lengths[i];
    fits =
        fits && (is_spectrum ? lengths[i] == sizes[i] : lengths[i] >= sizes[i]);
  }

  g_autofree gchar *given = xcorr_sizes_to_string (lengths, setup->rank, "x");
  g_autofree gchar *size = xcorr_sizes_to_string (sizes, setup->rank, "x");
  return fits ||
      GST_XCORR_BAD_SETTINGS (error,
          "size is %s, but the reference is %s%s; %s", given,
          is_spectrum ? "a spectrum of size " : "", size,
          is_spectrum ? "set the size on ffttransposer instead"
                      : "size can only pad it, and arraysrc's region crops");
}

static gboolean
parse_lags (const gchar *text, gint64 *first, gint64 *last)
{
  const gint64 most = XC_FFT_MAX_LENGTH;
  g_auto (GStrv) ends = g_strsplit (text, ":", -1);

  return g_strv_length (ends) == 2 &&
      g_ascii_string_to_signed (ends[0], 10, -most, most, first, NULL) &&
      g_ascii_string_to_signed (ends[1], 10, *first, most, last, NULL);
}

static gboolean
read_lags (Reading *reading, GError **error)
{
  XcCorrelationSetup *setup = &reading->job->setup;
  const gchar *text =
      reading->settings->lags != NULL ? reading->settings->lags : "all";
  g_auto (GStrv) ranges = g_strsplit (text, "x", -1);
  const guint n_ranges = g_strv_length (ranges);

  for (guint i = 0; i < setup->rank; i++) {
    XcCorrelationAxis *axis = &setup->axes[i];
    const gint64 length = (gint64) axis->length;
    gint64 first = 0, last = length - 1;

    if (g_str_equal (text, "valid")) {
      first = (gint64) (setup->operation == XC_FFT_CONVOLVE
              ? axis->template_size - 1 - axis->origin
              : axis->origin);
      last = first + (gint64) (axis->reference_size - axis->template_size);
    } else if (g_str_equal (text, "same")) {
      last = (gint64) axis->reference_size - 1;
    } else if (!g_str_equal (text, "all") &&
        !((n_ranges == 1 || n_ranges == setup->rank) &&
            parse_lags (ranges[i % n_ranges], &first, &last))) {
      return GST_XCORR_BAD_SETTINGS (error,
          "lags is '%s', but it must be all, same, valid, or LO:HI with LO <= "
          "HI, such as -20:20, either once or for each of %u axes, joined by x",
          text, setup->rank);
    }
    if (last - first >= length)
      return GST_XCORR_BAD_SETTINGS (error,
          "lags=%s is %" G_GINT64_FORMAT
          " lags, but the axis has only %" G_GINT64_FORMAT
          "; size=linear pads the reference",
          text, last - first + 1, length);
    reading->job->first_lags[i] = first;
    axis->first_lag = (gsize) ((first % length + length) % length);
    axis->n_lags = (gsize) (last - first + 1);
  }
  return TRUE;
}

static gboolean
read_formats (Reading *reading, GError **error)
{
  XcCorrelationSetup *setup = &reading->job->setup;
  const gchar *name = reading->settings->format;
  const gboolean reference_is_complex =
      xc_format_is_complex (setup->reference_format) &&
      !reading->spectrum.is_of_real;
  const gboolean is_complex =
      reference_is_complex || xc_format_is_complex (setup->template_format);
  const XcFormat given =
      name != NULL ? xc_format_from_name (name) : XC_FORMAT_UNKNOWN;
  XcFormat part = xc_format_part (given);

  if (is_complex && reading->spectrum.is_of_real)
    return GST_XCORR_BAD_FORMAT (error,
        "the templates are complex, %s, but the reference is the half spectrum "
        "of real data; give the image itself to the pad 'reference'",
        reading->shapes[XCORR_TEMPLATES]);
  if (name != NULL &&
      ((part != XC_FORMAT_F16 && part != XC_FORMAT_F32 &&
           part != XC_FORMAT_F64) ||
          (xc_format_is_complex (given) && !is_complex)))
    return GST_XCORR_BAD_SETTINGS (error,
        "format is '%s', but these maps can be %s", name,
        is_complex ? "cf16, cf32 or cf64" : "f16, f32 or f64");

  setup->is_double = part == XC_FORMAT_F64 ||
      xc_format_part (setup->template_format) == XC_FORMAT_F64 ||
      xc_format_part (setup->reference_format) == XC_FORMAT_F64;
  if (name == NULL)
    part = setup->is_double ? XC_FORMAT_F64 : XC_FORMAT_F32;
  setup->output_format = is_complex ? xc_format_complex_of (part) : part;
  return TRUE;
}

static gboolean
check_options (const XcCorrelationSetup *setup, GError **error)
{
  if (setup->operation == XC_FFT_PHASE_CORRELATE &&
      (setup->whiten != XC_WHITEN_NONE || setup->score != XC_SCORE_SUM))
    return GST_XCORR_BAD_SETTINGS (error,
        "mode=phase divides every amplitude out, so whiten and normalize must "
        "be none");
  if (setup->score == XC_SCORE_ZNCC &&
      (setup->whiten != XC_WHITEN_NONE || setup->operation != XC_FFT_CORRELATE))
    return GST_XCORR_BAD_SETTINGS (error,
        "normalize=zncc needs mode=correlate and whiten=none; normalize=noise "
        "goes with the others");
  return TRUE;
}

gboolean
xcorr_fft_correlate_job_init (XcorrFftCorrelateJob *job,
    const XcorrFftCorrelateSettings *settings, const GstXcorrInfo *templates,
    const GstXcorrInfo *reference, GError **error)
{
  g_autofree gchar *templates_shape = gst_xcorr_info_describe (templates, 0);
  g_autofree gchar *reference_shape = gst_xcorr_info_describe (reference, 0);
  Reading reading = { .job = job,
    .settings = settings,
    .infos = { templates, reference },
    .shapes = { templates_shape, reference_shape } };

  *job = (XcorrFftCorrelateJob){ 0 };
  job->setup = (XcCorrelationSetup){ .operation = settings->operation,
    .template_format = templates->planes[0].format,
    .reference_format = reference->planes[0].format,
    .keeps_f16_spectrum = settings->keeps_f16_spectrum,
    .clip_sigma = settings->clip_sigma,
    .whiten = settings->whiten,
    .score = settings->score };
  return check_options (&job->setup, error) &&
      read_spectrum (&reading, error) && read_rank (&reading, error) &&
      read_shapes (&reading, error) && read_size (&reading, error) &&
      read_lags (&reading, error) && read_formats (&reading, error);
}
