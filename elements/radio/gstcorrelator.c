/* correlator: multiplies the voltages of every pair of antennas and sums them
 * over time, with the shapes and settings of BLADE's correlator.
 *
 * In:  voltages [ant][chan][time][pol]: ci4, ci8, ci16, cf32, i8, i16 or f32
 * Out: visibilities cf32 [row][chan][1][pol], one array for each integration
 *
 *   guppisrc location=obs.0000.raw ! correlator integration-rate=8 !
 *       uvh5sink location=obs.uvh5 telescope=array.toml */
#include "elements/radio/baselines.h"
#include "elements/radio/integration.h"
#include "gst/xcorr/define.h"
#include "gst/xcorr/filter.h"
#include "gst/xcorr/properties.h"
#include "plugin/content/voltage.h"
#include "plugin/error.h"
#include "plugin/ranks/shard.h"

/* A longer gap is a broken counter, and would fill a disk with flagged rows. */
#define MAX_LOST_INTEGRATIONS 1000000

typedef enum {
  MODE_INTEGER,
  MODE_SINGLE,
  MODE_DOUBLE,
} CalculationMode;

typedef enum {
  PARTIAL_DROP,
  PARTIAL_EMIT,
  PARTIAL_ERROR,
} Partial;

/* The long names are BLADE's spellings, which a launch line may also use. */
GST_XCORR_DEFINE_ENUM (mode_get_type, "GstCorrelatorCalculationMode",
    { MODE_INTEGER, "integer", "integer" },
    { MODE_SINGLE, "single_precision_fp", "single-precision-fp" },
    { MODE_DOUBLE, "double_precision_fp", "double-precision-fp" })

GST_XCORR_DEFINE_ENUM (partial_get_type, "GstCorrelatorPartial",
    { PARTIAL_DROP, "Drop it with a warning", "drop" },
    { PARTIAL_EMIT, "Send it, with its own shorter duration", "emit" },
    { PARTIAL_ERROR, "Fail", "error" })

struct _GstCorrelator {
  GstXcorrFilter parent;

  guint64 integration_rate;
  guint64 integration_samples;
  guint conjugate_antenna_index;
  CalculationMode calculation_mode;
  Partial partial;
  gdouble min_weight;

  XcCorrelator *plan;
  XcorrBaselines baselines;
  XcorrIntegration integration;
  guint64 first_sample;
  guint64 n_channels;
  guint64 slab_channels;
  guint64 buffer_samples; /* of the last buffer; 0 before the first */
};

GST_XCORR_DEFINE_ELEMENT (correlator, GstCorrelator, gst_correlator, CORRELATOR,
    GstXcorrFilter, GST_XCORR_TYPE_FILTER)

static gboolean
check_format (const GstCorrelator *self, XcFormat format, GError **error)
{
  const gchar *name = xc_format_name (format);

  if (!xc_correlator_takes (format))
    return GST_XCORR_BAD_FORMAT (error,
        "the input is %s, but it must be ci4, ci8, ci16, cf32, i8, i16 or f32; "
        "put arrayconvert format=%s before this element",
        name, xc_format_is_complex (format) ? "cf32" : "f32");
  if (self->calculation_mode == MODE_INTEGER && !xc_format_is_integer (format))
    return GST_XCORR_BAD_SETTINGS (error,
        "calculation-mode=integer cannot sum %s input; choose "
        "single-precision-fp or double-precision-fp",
        name);
  if (self->integration_samples > xc_correlator_max_samples (format))
    return GST_XCORR_BAD_SETTINGS (error,
        "integration-samples is %" G_GUINT64_FORMAT
        ", and sums of %s can overflow 64 bits past %" G_GUINT64_FORMAT,
        self->integration_samples, name, xc_correlator_max_samples (format));
  return TRUE;
}

/* No rank would have the baselines between two shares of the antennas. */
static gboolean
check_share (const GstXcorrStream *input, GError **error)
{
  const GstXcorrPart part = gst_xcorr_stream_get_part (input);

  return part.kind != GST_XCORR_PART_RANGE ||
      gst_xcorr_info_find_axis (&input->info, part.axis) ==
      GST_XCORR_VOLTAGE_CHAN ||
      GST_XCORR_BAD_FORMAT (error,
          "the input is only rank %u's part of the axis '%s', but ranks can "
          "share only its channels; remove shard=auto from its source",
          part.rank, part.axis);
}

static gboolean
configure (GstXcorrFilter *filter, const GstXcorrStream *input,
    GstXcorrStream *output, GError **error)
{
  GstCorrelator *self = GST_CORRELATOR (filter);
  const GstXcorrInfo *info = &input->info;
  const gint valid = gst_xcorr_info_find_plane (info, "valid");

  if (!gst_xcorr_voltage_info_check (info, error) ||
      !check_format (self, info->planes[0].format, error) ||
      !check_share (input, error))
    return FALSE;
  if (info->slab_axis != GST_XCORR_VOLTAGE_TIME)
    gst_xcorr_element_want_whole_arrays (GST_XCORR_ELEMENT (self));

  XcCorrelatorSetup setup = { .format = info->planes[0].format,
    .n_antennas = info->axes[GST_XCORR_VOLTAGE_ANT].size,
    .n_channels = info->axes[GST_XCORR_VOLTAGE_CHAN].size,
    .n_pols = info->axes[GST_XCORR_VOLTAGE_POL].size,
    .single_precision = self->calculation_mode == MODE_SINGLE,
    .conjugate_first = self->conjugate_antenna_index == 0 };
  if (valid >= 0)
    setup.n_mask_channels =
        info->planes[valid].rank == 3 ? setup.n_channels : 1;

  self->plan = xc_correlator_plan (GST_XCORR_CONTEXT_OF (self), &setup);
  if (self->plan == NULL ||
      !xcorr_baselines_configure (&self->baselines, GST_XCORR_CONTEXT_OF (self),
          input, setup.conjugate_first, &output->info, error))
    return FALSE;

  self->integration =
      (XcorrIntegration){ .n_samples = self->integration_samples,
        .n_buffers = self->integration_rate };
  self->first_sample =
      (guint64) gst_xcorr_info_get_integer (info, GST_XCORR_FIRST_SAMPLE, 0);
  self->n_channels = setup.n_channels;
  self->slab_channels =
      gst_xcorr_info_length_within (&output->info, GST_XCORR_SLAB_BYTES);
  self->buffer_samples = 0;
  return TRUE;
}

static void
stamp (const GstCorrelator *self, GstXcorrSlab *slab)
{
  const guint64 start = MAX (self->integration.start, self->first_sample);
  const GstClockTime end_time = gst_xcorr_info_duration_of (
      slab->info, self->integration.position - self->first_sample);

  if (!GST_CLOCK_TIME_IS_VALID (end_time))
    return;
  GST_BUFFER_PTS (slab->buffer) =
      gst_xcorr_info_duration_of (slab->info, start - self->first_sample);
  GST_BUFFER_DURATION (slab->buffer) = end_time - GST_BUFFER_PTS (slab->buffer);
}

static gboolean
fill (GstXcorrElement *element, GstXcorrSlab *slab, gpointer user_data,
    GError **error)
{
  GstCorrelator *self = GST_CORRELATOR (element);
  const GstXcorrVisibilities visibilities = gst_xcorr_visibilities_of (slab);
  const XcCorrelatorOutput output = { .first_channel = slab->start,
    .n_channels = visibilities.n_channels,
    .span = self->integration.position - self->integration.start,
    .flag_below = (gfloat) self->min_weight,
    .data = visibilities.data,
    .weights = visibilities.weights,
    .flags = visibilities.flags };

  stamp (self, slab);
  return xc_correlator_read (
             self->plan, GST_XCORR_CONTEXT_OF (self), &output) &&
      xcorr_baselines_fill (
          &self->baselines, GST_XCORR_CONTEXT_OF (self), &visibilities);
}

static gboolean
emit (GstCorrelator *self, GError **error)
{
  XcorrIntegration *integration = &self->integration;

  if (!xcorr_baselines_set_span (
          &self->baselines, integration->start, integration->position, error))
    return FALSE;
  for (guint64 first = 0; first < self->n_channels;
       first += self->slab_channels)
    if (!gst_xcorr_element_push (GST_XCORR_ELEMENT (self), first,
            MIN (first + self->slab_channels, self->n_channels), fill, NULL,
            error))
      return FALSE;
  xcorr_integration_next (integration);
  return xc_correlator_clear (self->plan, GST_XCORR_CONTEXT_OF (self));
}

/* Without data, the samples were lost. */
static gboolean
integrate (GstCorrelator *self, XcVoltages voltages, GError **error)
{
  XcorrIntegration *integration = &self->integration;

  for (; voltages.first < voltages.row_samples;
       voltages.first += voltages.count) {
    const guint64 position = integration->position - integration->start;

    voltages.count = xcorr_integration_take (integration,
        voltages.row_samples - voltages.first, self->buffer_samples);
    if (voltages.data != NULL &&
        !xc_correlator_add (
            self->plan, GST_XCORR_CONTEXT_OF (self), &voltages, position))
      return FALSE;
    if (xcorr_integration_is_complete (integration) && !emit (self, error))
      return FALSE;
  }
  return TRUE;
}

static gboolean
skip (GstCorrelator *self, guint64 count, GError **error)
{
  const guint64 length =
      xcorr_integration_length (&self->integration, self->buffer_samples);

  if (length > 0 && count / length > MAX_LOST_INTEGRATIONS)
    return GST_XCORR_BAD_FORMAT (error,
        "the stream skips %" G_GUINT64_FORMAT
        " samples, which is more than %d integrations; check the buffers' "
        "offsets",
        count, MAX_LOST_INTEGRATIONS);
  return integrate (self, (XcVoltages){ .row_samples = count }, error);
}

static gboolean
process (GstXcorrFilter *filter, const GstXcorrSlab *input, GError **error)
{
  GstCorrelator *self = GST_CORRELATOR (filter);
  const gboolean is_cut_in_time =
      input->info->slab_axis == GST_XCORR_VOLTAGE_TIME;
  const guint64 count = is_cut_in_time
      ? input->end - input->start
      : input->info->axes[GST_XCORR_VOLTAGE_TIME].size;

  if (self->buffer_samples == 0) {
    xcorr_integration_begin (
        &self->integration, self->first_sample + input->start);
    gst_xcorr_element_set_latency (GST_XCORR_ELEMENT (self),
        gst_xcorr_info_duration_of (
            input->info, xcorr_integration_length (&self->integration, count)));
  } else if (!skip (self, input->skipped, error)) {
    return FALSE;
  }

  self->buffer_samples = count;
  return integrate (self,
      (XcVoltages){ .data = input->lost ? NULL : input->planes[0],
          .valid = gst_xcorr_slab_plane (input, "valid"),
          .row_samples = count },
      error);
}

static gboolean
drain (GstXcorrElement *element, GError **error)
{
  GstCorrelator *self = GST_CORRELATOR (element);
  const XcorrIntegration *integration = &self->integration;
  const guint64 n_left = integration->position - integration->start;
  const gboolean in_samples = integration->n_samples > 0;

  if (n_left == 0)
    return TRUE;
  if (self->partial == PARTIAL_EMIT ||
      (!in_samples && integration->n_buffers == 0))
    return emit (self, error);

  g_autofree gchar *cause =
      g_strdup_printf ("the last integration has %" G_GUINT64_FORMAT
                       " of its %" G_GUINT64_FORMAT " %s",
          in_samples ? n_left : integration->buffers_taken,
          in_samples ? integration->n_samples : integration->n_buffers,
          in_samples ? "samples" : "buffers");
  if (self->partial == PARTIAL_ERROR)
    return GST_XCORR_BAD_FORMAT (error, "%s, and partial=error", cause);
  GST_ELEMENT_WARNING (self, STREAM, FAILED,
      ("%s and is dropped; partial=emit keeps it", cause), (NULL));
  return TRUE;
}

static void
release (GstXcorrElement *element)
{
  GstCorrelator *self = GST_CORRELATOR (element);

  xc_correlator_free (
      g_steal_pointer (&self->plan), GST_XCORR_CONTEXT_OF (self));
  xcorr_baselines_clear (&self->baselines, GST_XCORR_CONTEXT_OF (self));
}

static void
add_properties (GstCorrelatorClass *klass)
{
  GST_XCORR_ADD_PROPERTY (klass, offsetof (GstCorrelator, integration_rate),
      uint64, "integration-rate", "Integration rate",
      "Input buffers in each integration; 0 integrates the whole stream", 0,
      G_MAXINT64, 1);
  GST_XCORR_ADD_PROPERTY (klass, offsetof (GstCorrelator, integration_samples),
      uint64, "integration-samples", "Integration samples",
      "Samples in each integration, counted from the stream's epoch; 0 leaves "
      "it to integration-rate",
      0, G_MAXINT64, 0);
  GST_XCORR_ADD_PROPERTY (klass,
      offsetof (GstCorrelator, conjugate_antenna_index), uint,
      "conjugate-antenna-index", "Conjugated antenna",
      "Which antenna of a pair is conjugated: 0 the first, 1 the second", 0, 1,
      1);
  GST_XCORR_ADD_PROPERTY (klass, offsetof (GstCorrelator, calculation_mode),
      enum, "calculation-mode", "Calculation mode",
      "The precision for float input; integer input is always exact",
      mode_get_type (), MODE_DOUBLE);
  GST_XCORR_ADD_PROPERTY (klass, offsetof (GstCorrelator, partial), enum,
      "partial", "Partial integration",
      "What becomes of an integration that the stream ends within",
      partial_get_type (), PARTIAL_DROP);
  GST_XCORR_ADD_PROPERTY (klass, offsetof (GstCorrelator, min_weight), double,
      "min-weight", "Least weight",
      "Flag visibilities whose weight is under this; 0 is always flagged", 0, 1,
      0);
}

static void
gst_correlator_class_init (GstCorrelatorClass *klass)
{
  GST_XCORR_FILTER_CLASS (klass)->configure = configure;
  GST_XCORR_FILTER_CLASS (klass)->process = process;
  GST_XCORR_ELEMENT_CLASS (klass)->drain = drain;
  GST_XCORR_ELEMENT_CLASS (klass)->release = release;
  add_properties (klass);
  gst_xcorr_class_set_memory_advice (klass,
      "lower the source's slab-size, or share the channels between ranks "
      "with shard=auto");
  gst_element_class_set_static_metadata (GST_ELEMENT_CLASS (klass),
      "Radio correlator", "Filter/Analyzer/Array",
      "Correlates antenna voltages into visibilities", "The gst-xcorr authors");
}

static void
gst_correlator_init (GstCorrelator *self)
{
}
