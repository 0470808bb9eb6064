/* channelizer: a polyphase filter bank, with delay and fringe tracking, gains
 * and requantising.
 *
 * In:  voltages [ant][chan][time][pol]: ci4, ci8, ci16, cf32, i8, i16 or f32
 *      on the pad `gains`, optionally [ant][output chan][pol]
 * Out: voltages [ant][chan x channels][time][pol]: ci4, ci8, ci16 or cf32
 *
 *   dadasrc location=obs.dada ! channelizer channels=1024 !
 *       correlator integration-rate=0 ! arraysink location=spectrum.npy */
#include "elements/radio/delay-model.h"
#include "gst/xcorr/define.h"
#include "gst/xcorr/element.h"
#include "gst/xcorr/properties.h"
#include "kernels/sky/sky.h"
#include "plugin/content/voltage.h"
#include "plugin/error.h"
#include "plugin/ranks/channel-share.h"

#define WARNING_FRACTION 0.1

enum {
  VOLTAGES,
  GAINS
};

/* Samples are counted from the start of the window of spectrum 0. */
typedef struct {
  XcChannelizer *plan;
  XcChannelizerSetup setup;
  gsize gain_sizes[3];
  guint64 first_channel; /* of the output, in the whole band */
  gint64 slab_spectra;
  gboolean has_channel_mask;

  gboolean has_begun;
  gint64 position;   /* the end of the samples so far */
  gint64 first_good; /* the first spectrum after the last loss */
  gint64 next;       /* spectrum to send */
  guint64 n_samples; /* that came, lost ones included */
  guint64 n_spectra; /* that were made */
  guint64 n_reported;
  gboolean is_silent; /* at the last report */
} Run;

struct _GstChannelizer {
  GstXcorrElement parent;

  XcorrChannelizerSettings settings;
  guint64 report_interval_spectra;
  guint64 clipped; /* under the object's lock */

  Run run;
};

GST_XCORR_DEFINE_ELEMENT (channelizer, GstChannelizer, gst_channelizer,
    CHANNELIZER, GstXcorrElement, GST_XCORR_TYPE_ELEMENT)

static void
set_clipped (GstChannelizer *self, guint64 clipped)
{
  GST_OBJECT_LOCK (self);
  self->clipped = clipped;
  GST_OBJECT_UNLOCK (self);
}

static gboolean
doubt_centre (GstChannelizer *self, const XcTracking *tracking)
{
  const XcDirection *centre = &tracking->centres[0];
  XcDirection zenith;

  if (!xc_zenith_at (&tracking->site, &tracking->middle, &zenith,
          &GST_XCORR_CONTEXT_OF (self)->error))
    return FALSE;

  const gdouble sine = xc_sky_axes (centre, &zenith).toward[2];
  if (sine < 0)
    GST_ELEMENT_WARNING (self, STREAM, FAILED,
        ("the phase centre %g,%g is %.1f degrees under the horizon at the "
         "start; "
         "plain numbers are degrees, and H:M:S,D:M:S gives hours",
            centre->ra / XC_DEGREE, centre->dec / XC_DEGREE,
            asin (MIN (-sine, 1)) / XC_DEGREE),
        (NULL));
  return TRUE;
}

static gboolean
plan (GstChannelizer *self, const GstXcorrInfo *input, GstXcorrStream *output,
    GError **error)
{
  g_auto (XcorrDelayModel) model = { 0 };

  if (!xcorr_delay_model_init (&model, &self->settings, input, output, error) ||
      (model.positions != NULL && !doubt_centre (self, &model.tracking)))
    return FALSE;
  self->run.plan = xc_channelizer_plan (GST_XCORR_CONTEXT_OF (self),
      &self->run.setup,
      &(XcChannelizerDelays){ model.fixed_s,
          model.positions != NULL ? &model.tracking : NULL, model.positions });
  return self->run.plan != NULL;
}

/* The base class sees that time is resampled only by the sample period. */
static gboolean
has_other_plane_in_time (const GstXcorrInfo *info)
{
  for (guint i = 1; i < info->n_planes; i++)
    if (!g_str_equal (info->planes[i].name, "valid") &&
        gst_xcorr_plane_find_axis (&info->planes[i], GST_XCORR_VOLTAGE_TIME) >=
            0)
      return TRUE;
  return FALSE;
}

static gboolean
configure (GstXcorrElement *element, const GstXcorrStream *const *inputs,
    GstXcorrStream *output, GError **error)
{
  GstChannelizer *self = GST_CHANNELIZER (element);
  Run *run = &self->run;
  const GstXcorrInfo *input = &inputs[VOLTAGES]->info;

  set_clipped (self, 0);
  if (!xcorr_channelizer_describe (GST_ELEMENT (self), &self->settings, input,
          &run->setup, &output->info, error))
    return FALSE;

  const GstXcorrChannelShare share =
      gst_xcorr_stream_get_channel_share (output);
  GstXcorrInfo band = output->info;
  band.axes[GST_XCORR_VOLTAGE_CHAN].size = share.total;
  run->first_channel = share.first;
  if ((inputs[GAINS] != NULL &&
          !xcorr_channelizer_check_gains (
              &inputs[GAINS]->info, &band, run->gain_sizes, error)) ||
      !plan (self, input, output, error))
    return FALSE;
  if (input->slab_axis != GST_XCORR_VOLTAGE_TIME)
    gst_xcorr_element_want_whole_arrays (element);
  if (has_other_plane_in_time (input))
    gst_xcorr_element_drop_other_planes (element);

  /* At the ends of the data, a delay takes a window outside it. */
  const guint64 reach = (guint64) xc_channelizer_reach (run->plan);
  run->has_channel_mask = run->setup.n_mask_bands > 1;
  if ((reach > 0 || run->setup.n_mask_bands > 0) &&
      !gst_xcorr_info_add_plane (&output->info, "valid", XC_FORMAT_U8,
          run->has_channel_mask ? "ant:chan:time" : "ant:time",
          GST_XCORR_MERGE_JOIN, error))
    return FALSE;
  /* Buffers span the same times however many ranks share the band. */
  band = output->info;
  band.axes[GST_XCORR_VOLTAGE_CHAN].size = share.total;
  run->slab_spectra =
      (gint64) gst_xcorr_info_length_within (&band, GST_XCORR_SLAB_BYTES);

  const GstClockTime latency = gst_xcorr_info_duration_of (
      input, run->setup.n_taps * run->setup.length + reach);
  gst_xcorr_element_set_latency (element, latency);
  return TRUE;
}

static gboolean
fill_lost (GstXcorrElement *element, GstXcorrSlab *slab, gpointer user_data,
    GError **error)
{
  slab->lost = TRUE;
  for (guint i = 0; i < slab->info->n_planes; i++)
    if (!xc_fill (GST_XCORR_CONTEXT_OF (element), slab->planes[i], 0,
            slab->layout.sizes[i]))
      return FALSE;
  return TRUE;
}

static gboolean
fill (GstXcorrElement *element, GstXcorrSlab *slab, gpointer user_data,
    GError **error)
{
  Run *run = &GST_CHANNELIZER (element)->run;
  const XcChannelizerOutput output = { (gint64) slab->start,
    slab->end - slab->start, slab->planes[0],
    gst_xcorr_slab_plane (slab, "valid"), run->has_channel_mask };

  run->n_spectra += output.count;
  return xc_channelizer_make (
      GST_XCORR_CONTEXT_OF (element), run->plan, &output);
}

static gboolean
push_until (GstChannelizer *self, gint64 end, GstXcorrFillFunc fill_slab,
    GError **error)
{
  Run *run = &self->run;

  while (run->next < end) {
    const gint64 start = run->next;

    run->next = MIN (start + run->slab_spectra, end);
    if (!gst_xcorr_element_push (GST_XCORR_ELEMENT (self), (guint64) start,
            (guint64) run->next, fill_slab, NULL, error))
      return FALSE;
  }
  return TRUE;
}

/* The spectra whose windows, undelayed, end by @position. */
static gint64
count_complete (const Run *run, gint64 position)
{
  return position / (gint64) run->setup.length + 1 - (gint64) run->setup.n_taps;
}

/* Spectra wait for @margin samples after their windows. */
static gboolean
send_ready (GstChannelizer *self, gint64 margin, GError **error)
{
  const Run *run = &self->run;

  return push_until (self,
             MIN (count_complete (run, run->position), run->first_good),
             fill_lost, error) &&
      push_until (
          self, count_complete (run, run->position - margin), fill, error);
}

/* Sends what waits for more samples, and moves on over @count lost ones. */
static gboolean
lose (GstChannelizer *self, gint64 count, GError **error)
{
  Run *run = &self->run;

  if (!send_ready (self, 0, error))
    return FALSE;
  run->position += count;
  run->first_good = XC_DIV_UP (run->position, (gint64) run->setup.length);
  xc_channelizer_restart (run->plan, run->position);
  return TRUE;
}

/* @gains are for the whole band. */
static gboolean
set_gains (GstChannelizer *self, const GstXcorrSlab *gains)
{
  const Run *run = &self->run;
  XcContext *context = GST_XCORR_CONTEXT_OF (self);
  const XcFormat format = gains->info->planes[0].format;
  const gsize *whole = run->gain_sizes;
  const gsize sizes[3] = { whole[0],
    MIN (whole[1], run->setup.n_bands * run->setup.n_channels), whole[2] };
  const gsize channel_bytes = whole[2] * xc_format_size (format);
  const gsize row_bytes = sizes[1] * channel_bytes;
  XcScratch own = { 0 };

  if (sizes[1] == whole[1])
    return xc_channelizer_set_gains (
        context, run->plan, gains->planes[0], format, sizes);

  const gboolean is_set =
      xc_scratch_reserve (context, &own, sizes[0] * row_bytes) &&
      xc_copy_rows (context,
          &(XcRows){ .to = own.data,
              .to_pitch = row_bytes,
              .from = (const guint8 *) gains->planes[0] +
                  run->first_channel * channel_bytes,
              .from_pitch = whole[1] * channel_bytes,
              .row_bytes = row_bytes,
              .n_rows = sizes[0] }) &&
      xc_channelizer_set_gains (context, run->plan, own.data, format, sizes) &&
      xc_context_synchronize (context);
  xc_scratch_free (context, &own);
  return is_set;
}

static gboolean
begin (GstChannelizer *self, const GstXcorrSlab *const *inputs)
{
  Run *run = &self->run;
  const GstXcorrSlab *gains = inputs[GAINS];
  const gint64 length = (gint64) run->setup.length;
  const gint64 first_sample = gst_xcorr_info_get_integer (
      inputs[VOLTAGES]->info, GST_XCORR_FIRST_SAMPLE, 0);

  run->has_begun = TRUE;
  run->position = -((length - first_sample % length) % length);
  return gains == NULL || set_gains (self, gains);
}

static guint64
count_made (const Run *run)
{
  return run->n_spectra * run->setup.n_antennas * run->setup.n_bands *
      run->setup.n_channels * run->setup.n_pols;
}

static gboolean
report (GstChannelizer *self)
{
  XcChannelizerLevels levels = { 0 };

  if (self->run.setup.output_format == XC_FORMAT_CF32 ||
      self->run.n_reported == self->run.n_spectra)
    return TRUE;
  if (!xc_channelizer_read_levels (
          GST_XCORR_CONTEXT_OF (self), self->run.plan, &levels))
    return FALSE;
  self->run.n_reported = self->run.n_spectra;
  self->run.is_silent = !levels.has_signal;
  set_clipped (self, levels.n_clipped);
  gst_element_post_message (GST_ELEMENT (self),
      gst_message_new_element (GST_OBJECT (self),
          gst_structure_new ("xcorr-clipped", "clipped", G_TYPE_UINT64,
              levels.n_clipped, "samples", G_TYPE_UINT64,
              count_made (&self->run), NULL)));
  return TRUE;
}

static gboolean
process (
    GstXcorrElement *element, const GstXcorrSlab *const *inputs, GError **error)
{
  GstChannelizer *self = GST_CHANNELIZER (element);
  Run *run = &self->run;
  const GstXcorrSlab *input = inputs[VOLTAGES];
  const guint64 count = input->info->slab_axis == GST_XCORR_VOLTAGE_TIME
      ? input->end - input->start
      : input->info->axes[GST_XCORR_VOLTAGE_TIME].size;

  if (!run->has_begun || input->skipped > 0) {
    const guint64 n_skipped = run->has_begun ? input->skipped : input->start;

    if ((!run->has_begun && !begin (self, inputs)) ||
        !lose (self, (gint64) n_skipped, error))
      return FALSE;
    run->next = run->first_good;
  }
  run->n_samples += count;
  if (input->lost)
    return lose (self, (gint64) count, error) && send_ready (self, 0, error);

  xc_channelizer_lend (run->plan,
      (XcChannelizerInput){
          input->planes[0], gst_xcorr_slab_plane (input, "valid"), count });
  run->position += (gint64) count;
  const gboolean is_sent =
      send_ready (self, xc_channelizer_reach (run->plan), error) &&
      xc_channelizer_keep (GST_XCORR_CONTEXT_OF (self), run->plan, run->next);
  /* The slab is gone after this, even if downstream has stopped the work. */
  xc_channelizer_lend (run->plan, (XcChannelizerInput){ 0 });
  return is_sent &&
      (self->report_interval_spectra == 0 ||
          run->n_spectra - run->n_reported < self->report_interval_spectra ||
          report (self));
}

static gboolean
drain (GstXcorrElement *element, GError **error)
{
  GstChannelizer *self = GST_CHANNELIZER (element);
  const Run *run = &self->run;

  if (!send_ready (self, 0, error) || !report (self))
    return FALSE;
  if (run->has_begun && run->n_spectra == 0)
    GST_ELEMENT_WARNING (self, STREAM, FAILED,
        ("%" G_GUINT64_FORMAT " samples gave no spectrum, which needs %zu in a "
         "row; use fewer channels or taps",
            run->n_samples, run->setup.n_taps * run->setup.length),
        (NULL));
  else if (run->has_begun &&
      (guint64) xc_channelizer_reach (run->plan) >= run->n_samples)
    GST_ELEMENT_WARNING (self, STREAM, FAILED,
        ("delays reach %" G_GINT64_FORMAT
         " samples, but the stream has only %" G_GUINT64_FORMAT
         ", so an antenna with such a delay has no data; check delays-ns",
            xc_channelizer_reach (run->plan), run->n_samples),
        (NULL));
  else if (run->is_silent)
    GST_ELEMENT_WARNING (self, STREAM, FAILED,
        ("every sample was rounded to 0; raise scale, or use format=cf32"),
        (NULL));
  if ((gdouble) self->clipped > WARNING_FRACTION * (gdouble) count_made (run))
    GST_ELEMENT_WARNING (self, STREAM, FAILED,
        ("%" G_GUINT64_FORMAT " of %" G_GUINT64_FORMAT
         " samples were clipped; lower scale",
            self->clipped, count_made (run)),
        (NULL));
  return TRUE;
}

static void
release (GstXcorrElement *element)
{
  GstChannelizer *self = GST_CHANNELIZER (element);

  xc_channelizer_free (GST_XCORR_CONTEXT_OF (self), self->run.plan);
  self->run = (Run){ 0 };
}

static void
survey (GstElement *element, GstXcorrChannelSurvey *found)
{
  const guint n_channels = GST_CHANNELIZER (element)->settings.channels;

  found->fineness *= n_channels;
  found->width_hz /= n_channels;
}

static void
gst_channelizer_class_init (GstChannelizerClass *klass)
{
  GstXcorrElementClass *element_class = GST_XCORR_ELEMENT_CLASS (klass);

  element_class->configure = configure;
  element_class->process = process;
  element_class->drain = drain;
  element_class->release = release;
  gst_xcorr_class_set_channel_survey (klass, survey);
  gst_xcorr_element_class_add_input (
      element_class, "sink", GST_XCORR_INPUT_ALWAYS, GST_XCORR_INPUT_IN_STEP);
  gst_xcorr_element_class_add_input (element_class, "gains",
      GST_XCORR_INPUT_OPTIONAL, GST_XCORR_INPUT_WHOLE_FIRST);

  xcorr_channelizer_add_properties (klass, offsetof (GstChannelizer, settings));
  GST_XCORR_ADD_PROPERTY (klass,
      offsetof (GstChannelizer, report_interval_spectra), uint64,
      "report-interval-spectra", "Report interval",
      "Spectra between counts of clipped samples; 0 counts only at the end", 0,
      G_MAXINT64, 0);
  gst_xcorr_class_add_property (klass, offsetof (GstChannelizer, clipped),
      g_param_spec_uint64 ("clipped", "Clipped",
          "The stream's clipped samples at the last count", 0, G_MAXUINT64, 0,
          G_PARAM_READABLE | G_PARAM_STATIC_STRINGS));
  gst_xcorr_class_set_memory_advice (
      klass, "lower channels, taps or the source's slab-size");
  gst_element_class_set_static_metadata (GST_ELEMENT_CLASS (klass),
      "Radio channelizer", "Filter/Converter/Array",
      "Cuts voltages into channels, and tracks a phase centre",
      "The gst-xcorr authors");
}

static void
gst_channelizer_init (GstChannelizer *self)
{
}
