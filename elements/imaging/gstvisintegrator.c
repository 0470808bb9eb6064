/* visintegrator: phases each dump, then averages each baseline for as much of a
 * cadence as its length allows.
 *
 * In:  visibilities, one dump in each array
 * Out: phased means with uvw, one cadence in each array
 *
 *   vissrc location=obs.uvh5 ! visintegrator cadence-s=8 !
 *       uvh5sink location=averaged.uvh5 */
#include "elements/imaging/averaging-plan.h"
#include "elements/radio/array-files.h"
#include "gst/xcorr/define.h"
#include "gst/xcorr/filter.h"
#include "gst/xcorr/properties.h"
#include "plugin/content/channels.h"
#include "plugin/content/visibility.h"
#include "plugin/error.h"
#include "plugin/ranks/channel-share.h"
#include "plugin/stream/planes.h"

/* Of a dump's times, as a part of its length. */
#define ROUNDING 0.01

struct _GstVisIntegrator {
  GstXcorrFilter parent;

  XcorrAveraging averaging;
  gchar *phase_centre;
  gchar *telescope;
  gchar *observation;

  GstXcorrStream *output;
  XcorrDumpPhasing phasing;
  gdouble highest_hz;
  XcScratch frequencies;
  /* The last dump's copy of each output plane that is only passed on. */
  XcScratch passed[GST_XCORR_MAX_PLANES];
  guint first_passed;

  /* From the first dump on. Times are those of the plane `time`. */
  XcIntegrator *integrator;
  gdouble cadence_s;
  gdouble origin;    /* where cadence 0 starts */
  gdouble pts_zero;  /* NAN if the first dump had no timestamp */
  XcDump dump;       /* the latest */
  gboolean in_dump;  /* which has slabs to come */
  gboolean has_sums; /* of `cadence`, from `start` to `end` */
  gdouble cadence, start, end;
  gdouble first_open; /* the first cadence that has not been sent */
};

GST_XCORR_DEFINE_ELEMENT (visintegrator, GstVisIntegrator, gst_vis_integrator,
    VIS_INTEGRATOR, GstXcorrFilter, GST_XCORR_TYPE_FILTER)

static gboolean
set_frequencies (
    GstVisIntegrator *self, const GstXcorrStream *input, GError **error)
{
  g_auto (GstXcorrChannels) channels = { 0 };

  if (!gst_xcorr_stream_get_channels (input, &channels, error))
    return FALSE;
  self->highest_hz = 0;
  for (gsize i = 0; i < channels.count; i++) {
    if (!(channels.frequencies[i] > 0))
      return GST_XCORR_BAD_FORMAT (error,
          "channel %zu is at %g Hz, but it must be above 0; check frequency-hz",
          i, channels.frequencies[i]);
    self->highest_hz = MAX (self->highest_hz, channels.frequencies[i]);
  }
  return gst_xcorr_find_band_top (
             GST_ELEMENT (self), input, &self->highest_hz, error) &&
      xc_scratch_upload (GST_XCORR_CONTEXT_OF (self), &self->frequencies,
          channels.frequencies, channels.count * sizeof (gdouble));
}

/* The base class cannot pass planes on for an element that describes its output
 * a second time. */
static gboolean
pass_plane (const GstXcorrInfo *input, guint index, GstXcorrInfo *output,
    GError **error)
{
  const GstXcorrPlane *plane = &input->planes[index];
  g_autofree gchar *axes = gst_xcorr_info_plane_axes (input, index);

  for (guint k = 0; k < plane->rank; k++)
    if (plane->axes[k] < input->planes[0].rank)
      return TRUE;
  for (guint k = 0; k < plane->rank; k++) {
    const GstXcorrAxis *axis = &input->axes[plane->axes[k]];

    if (gst_xcorr_info_find_axis (output, axis->name) < 0 &&
        !gst_xcorr_info_add_axis (output, axis->name, axis->size, error))
      return FALSE;
  }
  return gst_xcorr_info_add_plane (
      output, plane->name, plane->format, axes, plane->merge, error);
}

static gboolean
describe (GstVisIntegrator *self, const GstXcorrInfo *input,
    GstXcorrInfo *output, GError **error)
{
  const GstXcorrInfo old = *output;
  const gchar *products =
      gst_xcorr_info_get_text (input, GST_XCORR_PRODUCTS, "");

  if (gst_xcorr_count_names (products) > XC_INTEGRATOR_MAX_PRODUCTS)
    return GST_XCORR_BAD_FORMAT (error,
        "the products are %s, but there must be at most %d", products,
        XC_INTEGRATOR_MAX_PRODUCTS);
  if (!gst_xcorr_visibility_info_init (output,
          gst_xcorr_info_size_of (input, "row"), gst_xcorr_info_length (input),
          products, 1, TRUE, error))
    return FALSE;
  output->n_fields = old.n_fields;
  memcpy (output->fields, old.fields, sizeof old.fields);
  gst_xcorr_info_set_text (output, GST_XCORR_VALUES, "means");

  self->first_passed = output->n_planes;
  for (guint i = 0; i < input->n_planes; i++)
    if (!pass_plane (input, i, output, error))
      return FALSE;
  return TRUE;
}

static gboolean
configure (GstXcorrFilter *filter, const GstXcorrStream *input,
    GstXcorrStream *output, GError **error)
{
  GstVisIntegrator *self = GST_VIS_INTEGRATOR (filter);
  const gboolean has_files =
      self->telescope != NULL || self->observation != NULL;

  gst_xcorr_element_drop_other_planes (GST_XCORR_ELEMENT (self));
  gst_xcorr_element_set_latency (GST_XCORR_ELEMENT (self),
      (GstClockTime) (self->averaging.cadence_s * GST_SECOND));
  if (!gst_xcorr_visibility_info_check (&input->info, error) ||
      !describe (self, &input->info, &output->info, error) ||
      !xcorr_array_files_apply (
          self->telescope, self->observation, output, error) ||
      !xcorr_dump_phasing_configure (&self->phasing, output, self->phase_centre,
          has_files || gst_xcorr_info_find_plane (&input->info, "uvw") < 0,
          error))
    return FALSE;
  self->output = gst_xcorr_stream_copy (output);
  return set_frequencies (self, input, error);
}

static void
find_mirrors (const GstXcorrInfo *info, gint *mirrors)
{
  g_auto (GStrv) names = g_strsplit (
      gst_xcorr_info_get_text (info, GST_XCORR_PRODUCTS, ""), ":", -1);

  for (gint i = 0; names[i] != NULL; i++) {
    g_autofree gchar *mirror = g_strdup (names[i]);

    /* Stokes parameters, such as I or pI, are their own mirrors. */
    if (g_ascii_isupper (*mirror))
      g_strreverse (mirror);
    mirrors[i] = -1;
    for (gint k = 0; names[k] != NULL; k++)
      if (g_str_equal (names[k], mirror))
        mirrors[i] = k;
  }
}

static void
doubt_centre (GstVisIntegrator *self)
{
  const gdouble elevation =
      xcorr_dump_phasing_elevation (&self->phasing, self->origin);

  if (elevation < 0)
    GST_ELEMENT_WARNING (self, STREAM, FAILED,
        ("phase-centre=%s is %.1f degrees under the horizon at the start; "
         "plain numbers are degrees, and H:M:S,D:M:S gives hours",
            self->phase_centre, -elevation / XC_DEGREE),
        (NULL));
}

/* Only the first dump tells the baselines, the dump time and the start. */
static gboolean
plan (GstVisIntegrator *self, const XcVisibilities *from, GError **error)
{
  const XcorrDumpPhasing *phasing = &self->phasing;
  GstXcorrInfo *info = &self->output->info;
  XcorrAveraging averaging = self->averaging;

  averaging.cadence_s = MAX (averaging.cadence_s, self->dump.duration);
  averaging.shortest_s = MAX (averaging.shortest_s, self->dump.duration);
  self->cadence_s = averaging.cadence_s;
  self->first_open = 0;
  self->origin = self->dump.time - self->dump.duration / 2;

  g_autoptr (GArray) baselines = xcorr_averaging_plan (&averaging,
      self->highest_hz, phasing, GST_XCORR_CONTEXT_OF (self), from, error);
  if (baselines == NULL)
    return FALSE;

  XcIntegratorSetup setup = { .n_baselines = baselines->len,
    .baselines = (const XcAveragedBaseline *) baselines->data,
    .n_channels = gst_xcorr_info_length (info),
    .n_products = from->n_products,
    .positions = phasing->uses_positions ? phasing->positions : NULL,
    .n_antennas = phasing->n_inputs,
    .cadence_s = self->cadence_s,
    .has_absolute_weights = from->has_absolute_weights };
  const XcAveragedBaseline *last = &setup.baselines[baselines->len - 1];
  find_mirrors (info, setup.mirrors);
  info->axes[0].size = last->first_row + last->n_rows;
  gst_xcorr_info_set_number (info, GST_XCORR_CADENCE_S, self->cadence_s);

  if (!xcorr_dump_phasing_start (
          &self->phasing, self->origin, self->output, error) ||
      !gst_xcorr_element_describe_again (
          GST_XCORR_ELEMENT (self), self->output, error))
    return FALSE;
  if (self->phase_centre != NULL)
    doubt_centre (self);
  self->integrator = xc_integrator_new (GST_XCORR_CONTEXT_OF (self), &setup);
  return self->integrator != NULL;
}

static GstClockTime
timestamp_of (const GstVisIntegrator *self, gdouble time)
{
  const gdouble zero = isnan (self->pts_zero) ? self->origin : self->pts_zero;

  return (GstClockTime) llround (MAX (time - zero, 0) * GST_SECOND);
}

static gboolean
fill (GstXcorrElement *element, GstXcorrSlab *slab, gpointer user_data,
    GError **error)
{
  GstVisIntegrator *self = GST_VIS_INTEGRATOR (element);
  const GstXcorrVisibilities to = gst_xcorr_visibilities_of (slab);

  GST_BUFFER_PTS (slab->buffer) = timestamp_of (self, self->start);
  GST_BUFFER_DURATION (slab->buffer) =
      timestamp_of (self, self->end) - GST_BUFFER_PTS (slab->buffer);
  for (guint i = self->first_passed; i < slab->info->n_planes; i++) {
    const gsize size = slab->layout.sizes[i];

    if (!xc_copy_rows (GST_XCORR_CONTEXT_OF (self),
            &(XcRows){
                slab->planes[i], size, self->passed[i].data, size, size, 1 }))
      return FALSE;
  }
  return xc_integrator_read (GST_XCORR_CONTEXT_OF (self), self->integrator,
      self->origin + self->cadence * self->cadence_s, &to, slab->start);
}

static gboolean
emit (GstVisIntegrator *self, GError **error)
{
  const GstXcorrInfo *info = &self->output->info;
  const guint64 n_channels = gst_xcorr_info_length (info);
  const guint64 step =
      gst_xcorr_info_length_within (info, GST_XCORR_SLAB_BYTES);

  if (!self->has_sums)
    return TRUE;
  self->has_sums = FALSE;
  self->first_open = self->cadence + 1;
  for (guint64 first = 0; first < n_channels; first += step)
    if (!gst_xcorr_element_push (GST_XCORR_ELEMENT (self), first,
            MIN (first + step, n_channels), fill, NULL, error))
      return FALSE;
  return xc_integrator_clear (GST_XCORR_CONTEXT_OF (self), self->integrator);
}

/* From the longest row, since any other may be padding. */
static gboolean
read_time (XcContext *context, const XcVisibilities *from, XcDump *dump)
{
  g_autofree gdouble *durations = g_new (gdouble, from->n_rows);
  gsize longest = 0;

  if (!xc_download (
          context, durations, from->duration, from->n_rows * sizeof *durations))
    return FALSE;
  for (gsize row = 1; row < from->n_rows; row++)
    if (durations[row] > durations[longest])
      longest = row;
  dump->duration = durations[longest];
  return xc_download (
      context, &dump->time, &from->time[longest], sizeof dump->time);
}

/* Timestamps spare the wait for the device, once a row has dated them. */
static gboolean
time_dump (GstVisIntegrator *self, const GstBuffer *buffer,
    const XcVisibilities *from, GError **error)
{
  const gdouble length = (gdouble) GST_BUFFER_DURATION (buffer) / GST_SECOND;
  const gdouble middle =
      GST_BUFFER_PTS_IS_VALID (buffer) && GST_BUFFER_DURATION_IS_VALID (buffer)
      ? (gdouble) GST_BUFFER_PTS (buffer) / GST_SECOND + length / 2
      : NAN;
  const gboolean is_first = self->integrator == NULL;
  const gdouble earlier = self->dump.time;
  XcDump *dump = &self->dump;

  dump->time = is_first ? NAN : self->pts_zero + middle;
  dump->duration = length;
  if (isnan (dump->time) &&
      !read_time (GST_XCORR_CONTEXT_OF (self), from, dump))
    return FALSE;
  if (is_first)
    self->pts_zero = dump->time - middle;

  if (!(dump->duration > 0 && fabs (dump->time) + dump->duration < G_MAXUINT32))
    return GST_XCORR_BAD_FORMAT (error,
        "a dump lasts %g s around %g s from the epoch, but it must have a "
        "length, and lie within a century of that",
        dump->duration, dump->time);
  return is_first || dump->time >= earlier ||
      GST_XCORR_BAD_FORMAT (error,
          "the dump at %.3f s follows that at %.3f s, but dumps must come in "
          "the order of their times",
          dump->time, earlier);
}

static gboolean
keep_planes (GstVisIntegrator *self, const GstXcorrSlab *input)
{
  const GstXcorrInfo *output = &self->output->info;

  for (guint i = self->first_passed; i < output->n_planes; i++) {
    const gint plane =
        gst_xcorr_info_find_plane (input->info, output->planes[i].name);
    const gsize size = input->layout.sizes[plane];

    if (!xc_scratch_reserve (
            GST_XCORR_CONTEXT_OF (self), &self->passed[i], size) ||
        !xc_copy_rows (GST_XCORR_CONTEXT_OF (self),
            &(XcRows){ self->passed[i].data, size, input->planes[plane], size,
                size, 1 }))
      return FALSE;
  }
  return TRUE;
}

static gdouble
cadences_before (const GstVisIntegrator *self, gdouble time)
{
  return (time - self->origin) / self->cadence_s;
}

static gboolean
begin_dump (GstVisIntegrator *self, const GstXcorrSlab *input,
    const XcVisibilities *from, GError **error)
{
  XcDump *dump = &self->dump;

  if (!time_dump (self, input->buffer, from, error) ||
      (self->integrator == NULL && !plan (self, from, error)))
    return FALSE;

  /* Dumps may overlap. */
  const gdouble position =
      MAX (cadences_before (self, dump->time), self->first_open);
  if (floor (position) != self->cadence && !emit (self, error))
    return FALSE;
  if (!self->has_sums)
    self->start = self->end = dump->time - dump->duration / 2;
  self->end = MAX (self->end, dump->time + dump->duration / 2);
  self->cadence = floor (position);
  self->has_sums = self->in_dump = TRUE;
  dump->fraction = position - self->cadence;

  /* The dump's earlier slabs were lost. */
  const XcVisibilities lost = { .n_channels = input->start,
    .n_products = from->n_products,
    .frequencies = self->frequencies.data };
  return keep_planes (self, input) &&
      xcorr_dump_phasing_describe (&self->phasing, dump, error) &&
      xc_integrator_begin (
          GST_XCORR_CONTEXT_OF (self), self->integrator, dump, from) &&
      (input->start == 0 ||
          xc_integrator_add (
              GST_XCORR_CONTEXT_OF (self), self->integrator, &lost, 0));
}

static gboolean
process (GstXcorrFilter *filter, const GstXcorrSlab *input, GError **error)
{
  GstVisIntegrator *self = GST_VIS_INTEGRATOR (filter);
  const XcVisibilities from =
      gst_xcorr_visibilities_to_read (input, self->frequencies.data);

  if (!self->in_dump && input->lost)
    return TRUE;
  if ((!self->in_dump && !begin_dump (self, input, &from, error)) ||
      !xc_integrator_add (
          GST_XCORR_CONTEXT_OF (self), self->integrator, &from, input->start))
    return FALSE;
  if (input->end < gst_xcorr_info_length (input->info))
    return TRUE;

  /* The next dump may be shorter, so only this one's end closes a cadence. */
  const gdouble end = self->dump.time + self->dump.duration * (0.5 + ROUNDING);
  self->in_dump = FALSE;
  return xc_integrator_end (GST_XCORR_CONTEXT_OF (self), self->integrator) &&
      (cadences_before (self, end) < self->cadence + 1 || emit (self, error));
}

static gboolean
drain (GstXcorrElement *element, GError **error)
{
  static const gchar *const causes[XC_N_STRAYS] = {
    [XC_STRAY_UNKNOWN] = "the first dump did not have their baselines",
    [XC_STRAY_REPEATED] = "their dump had the same baseline in a later row",
    [XC_STRAY_MISTIMED] = "their times lie outside their buffer's",
  };
  GstVisIntegrator *self = GST_VIS_INTEGRATOR (element);
  guint32 seen[XC_N_STRAYS];

  if (self->integrator == NULL)
    return TRUE;
  if (!xc_integrator_get_strays (
          GST_XCORR_CONTEXT_OF (self), self->integrator, seen))
    return FALSE;
  for (gsize i = 0; i < XC_N_STRAYS; i++)
    if (seen[i])
      GST_ELEMENT_WARNING (self, STREAM, FAILED,
          ("some rows were left out, because %s", causes[i]), (NULL));
  return emit (self, error);
}

static void
release (GstXcorrElement *element)
{
  GstVisIntegrator *self = GST_VIS_INTEGRATOR (element);

  xc_integrator_free (
      GST_XCORR_CONTEXT_OF (self), g_steal_pointer (&self->integrator));
  xc_scratch_free (GST_XCORR_CONTEXT_OF (self), &self->frequencies);
  for (gsize i = 0; i < G_N_ELEMENTS (self->passed); i++)
    xc_scratch_free (GST_XCORR_CONTEXT_OF (self), &self->passed[i]);
  xcorr_dump_phasing_clear (&self->phasing);
  g_clear_pointer (&self->output, gst_xcorr_stream_unref);
  self->in_dump = self->has_sums = FALSE;
}

static void
gst_vis_integrator_class_init (GstVisIntegratorClass *klass)
{
  GST_XCORR_FILTER_CLASS (klass)->configure = configure;
  GST_XCORR_FILTER_CLASS (klass)->process = process;
  GST_XCORR_ELEMENT_CLASS (klass)->drain = drain;
  GST_XCORR_ELEMENT_CLASS (klass)->release = release;
  GST_XCORR_ADD_PROPERTY (klass,
      offsetof (GstVisIntegrator, averaging.cadence_s), double, "cadence-s",
      "Cadence",
      "The seconds in each array of the output, and the longest average", 1e-6,
      1e6, 8);
  GST_XCORR_ADD_PROPERTY (klass,
      offsetof (GstVisIntegrator, averaging.shortest_s), double,
      "min-average-s", "Shortest average",
      "No average is halved to under this many seconds, or to under a dump", 0,
      1e6, 2);
  GST_XCORR_ADD_PROPERTY (klass,
      offsetof (GstVisIntegrator, averaging.max_loss), double, "max-loss",
      "Greatest loss",
      "The part of its amplitude that a source at the field's edge may lose", 0,
      1, 0.01);
  GST_XCORR_ADD_PROPERTY (klass,
      offsetof (GstVisIntegrator, averaging.field_radius_deg), double,
      "field-radius-deg", "Field radius",
      "Degrees from the phase centre to the field's edge", 0, 180, 10);
  GST_XCORR_ADD_PROPERTY (klass, offsetof (GstVisIntegrator, phase_centre),
      string, "phase-centre", "Phase centre",
      "RA,DEC, or zenith for the zenith at the start; if unset, the stream's, "
      "or else zenith",
      NULL);
  GST_XCORR_ADD_PROPERTY (klass, offsetof (GstVisIntegrator, telescope), string,
      "telescope", "Telescope",
      "A telescope file, for a stream without its array", NULL);
  GST_XCORR_ADD_PROPERTY (klass, offsetof (GstVisIntegrator, observation),
      string, "observation", "Observation",
      "An observation file, whose input_map names the inputs", NULL);
  gst_xcorr_class_set_memory_advice (klass,
      "lower cadence-s, raise max-loss, or share the channels between "
      "ranks with shard=auto");
  gst_element_class_set_static_metadata (GST_ELEMENT_CLASS (klass),
      "Visibility integrator", "Filter/Analyzer/Array",
      "Phases visibilities, and averages each baseline by its length",
      "The gst-xcorr authors");
}

static void
gst_vis_integrator_init (GstVisIntegrator *self)
{
}
