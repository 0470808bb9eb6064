/* calibrator: measures the tiles' responses and the ionosphere on the sources
 * of a list, one after another, and peels them.
 *
 * In:  phased visibilities with uvw, one cadence in each array
 * Out: the same rows as means, and the plane `ionosphere`
 *
 *   vissrc location=obs.uvh5 ! calibrator sources=sky.txt restore=false !
 *       uvh5sink location=residual.uvh5 */
#include "elements/imaging/calibration-report.h"
#include "elements/imaging/calibrator-settings.h"
#include "elements/imaging/downstream.h"
#include "elements/imaging/shared-solutions.h"
#include "elements/imaging/solutions-loader.h"
#include "elements/imaging/solutions-saver.h"
#include "gst/xcorr/define.h"
#include "gst/xcorr/fields.h"
#include "gst/xcorr/filter.h"
#include "kernels/runtime/format.h"
#include "plugin/content/sky-image.h"
#include "plugin/content/visibility.h"
#include "plugin/error.h"
#include "plugin/ranks/channel-share.h"

struct _GstCalibrator {
  GstXcorrFilter parent;

  XcorrCalibratorSettings settings;

  /* From start to stop. */
  XcorrSourceList *sources;
  XcorrSolutionsSaver *saver;
  XcorrCalibrationLog log;

  /* For one stream. */
  GstXcorrGroup *group; /* NULL unless other ranks have other channels */
  XcorrCalibratorJob job;
  XcCalibrator *calibrator;
  XcorrSolutionsLoader *loader; /* until it is no longer needed */
  XcorrSolutions solutions;
  XcorrSharedSolutions shared;
  XcCalibratorReport report;
  gdouble time; /* of the last cadence that had one, from the epoch */
};

GST_XCORR_DEFINE_ELEMENT (calibrator, GstCalibrator, gst_calibrator, CALIBRATOR,
    GstXcorrFilter, GST_XCORR_TYPE_FILTER)

/* regridder moves the whole sky back, so it needs the sources where they
 * appear. */
static gboolean
restores_offsets (GstCalibrator *self)
{
  return self->settings.restore_at == XCORR_RESTORE_AUTO
      ? xcorr_feeds_regridder (GST_ELEMENT (self))
      : self->settings.restore_at == XCORR_RESTORE_APPARENT;
}

static bool
share (void *group, XcContext *context, double *values, size_t count)
{
  return group == NULL ||
      gst_xcorr_group_all_reduce (group, context, values, count);
}

static gboolean
describe (const GstCalibrator *self, GstXcorrStream *output, GError **error)
{
  GstXcorrInfo *info = &output->info;
  const gsize n_peeled = self->job.setup.n_peeled;

  gst_xcorr_info_set_text (info, GST_XCORR_VALUES, "means");
  if (self->settings.gains)
    gst_xcorr_visibility_set_units (output, "Jy");
  return gst_xcorr_info_add_plane (info, "weights", XC_FORMAT_F32,
             "row:chan:time:pol", GST_XCORR_MERGE_JOIN, error) &&
      gst_xcorr_info_add_plane (info, "flags", XC_FORMAT_U8,
          "row:chan:time:pol", GST_XCORR_MERGE_JOIN, error) &&
      (n_peeled == 0 ||
          (gst_xcorr_info_add_axis (info, "source", n_peeled, error) &&
              gst_xcorr_info_add_axis (info, "term", 4, error) &&
              gst_xcorr_info_add_plane (info, GST_XCORR_PLANE_IONOSPHERE,
                  XC_FORMAT_F64, "source:term", GST_XCORR_MERGE_JOIN, error)));
}

static gboolean
configure (GstXcorrFilter *filter, const GstXcorrStream *input,
    GstXcorrStream *output, GError **error)
{
  GstCalibrator *self = GST_CALIBRATOR (filter);
  XcorrCalibratorJob *job = &self->job;

  gst_xcorr_element_want_whole_arrays (GST_XCORR_ELEMENT (self));
  if (!xcorr_calibrator_job_init (
          job, &self->settings, self->sources, input, error) ||
      !describe (self, output, error) ||
      !gst_xcorr_join_channel_group (
          GST_ELEMENT (self), input, &self->group, error) ||
      !xcorr_shared_solutions_init (
          &self->shared, self->group, &job->layout, error))
    return FALSE;
  if (self->settings.load_solutions != NULL) {
    self->loader = xcorr_solutions_loader_new (
        self->settings.load_solutions, &job->layout, &self->shared, error);
    if (self->loader == NULL)
      return FALSE;
    if (!self->settings.gains &&
        xcorr_solutions_loader_has_gains (self->loader))
      GST_ELEMENT_WARNING (self, RESOURCE, SETTINGS,
          ("the solutions in %s are for data with its gains taken out; unless "
           "that was done, set gains=true",
              self->settings.load_solutions),
          (NULL));
  }
  if (self->saver != NULL && gst_xcorr_group_leads (self->group) &&
      !xcorr_solutions_saver_expect (self->saver, &self->shared.layout, error))
    return FALSE;

  job->setup.restores_offsets = restores_offsets (self);
  job->setup.share = share;
  job->setup.share_data = self->group;
  xcorr_solutions_init (&self->solutions, &job->layout);
  self->report.tiles = g_new0 (guint8, job->layout.n_tiles);
  self->time = 0;
  self->calibrator =
      xc_calibrator_new (GST_XCORR_CONTEXT_OF (self), &job->setup);
  return self->calibrator != NULL;
}

static gboolean
solve (GstCalibrator *self, const GstXcorrSlab *input, gboolean *has_rows,
    GError **error)
{
  const XcorrCalibratorJob *job = &self->job;
  XcorrSolutions *solutions = &self->solutions;
  XcContext *context = GST_XCORR_CONTEXT_OF (self);
  /* The calibrator has its own copy of the frequencies. */
  const XcVisibilities from =
      gst_xcorr_visibilities_to_read (input, job->channels.frequencies);
  gdouble time;

  if (!xc_calibrator_begin (
          context, self->calibrator, &from, &time, &solutions->duration_s))
    return FALSE;
  *has_rows = isfinite (time);
  if (*has_rows)
    self->time = time;
  if (GST_BUFFER_DURATION_IS_VALID (input->buffer))
    solutions->duration_s =
        (gdouble) GST_BUFFER_DURATION (input->buffer) / GST_SECOND;

  const XcSite site = gst_xcorr_observation_get_site (job->observation);
  const XcInstant instant = gst_xcorr_observation_get_instant (
      job->observation, job->epoch_s, job->epoch_fraction_s + self->time);
  XcBeamFrame frame;
  solutions->time = (gdouble) instant.epoch_s + instant.seconds;
  if (self->loader != NULL &&
      !xcorr_solutions_loader_load (
          self->loader, solutions->time, context, self->calibrator, error))
    return FALSE;
  if (self->settings.passes > 0 && *has_rows)
    g_clear_pointer (&self->loader, xcorr_solutions_loader_free);
  return xc_beam_frame_at (&job->setup.beam, &site, &instant,
             &job->setup.centre, &frame, &context->error) &&
      xc_calibrator_solve (context, self->calibrator, &frame) &&
      xc_calibrator_report (context, self->calibrator, &self->report);
}

static gboolean
save (GstCalibrator *self, GError **error)
{
  g_auto (XcorrSolutions) whole = { 0 };

  if (self->group == NULL)
    return xcorr_solutions_saver_add (self->saver, &self->solutions, error);
  return xcorr_shared_solutions_gather (
             &self->shared, &self->solutions, &whole, error) &&
      (!gst_xcorr_group_leads (self->group) ||
          xcorr_solutions_saver_add (self->saver, &whole, error));
}

static gboolean
tell (GstCalibrator *self, gdouble seconds, GError **error)
{
  XcorrSolutions *solutions = &self->solutions;
  const gboolean saves = self->saver != NULL;

  solutions->rms_before = self->report.rms_before;
  solutions->rms_after = self->report.rms_after;
  if (!xc_calibrator_get (GST_XCORR_CONTEXT_OF (self), self->calibrator,
          &(XcCalibratorSolutions){ solutions->fits,
              saves ? solutions->jones : NULL, solutions->jones_states,
              saves ? solutions->gains : NULL, solutions->gain_states }))
    return FALSE;
  xcorr_calibration_report (GST_ELEMENT (self), &self->log, &self->job.layout,
      solutions, &self->report, seconds);
  return !saves || save (self, error);
}

static gboolean
fill (GstXcorrElement *element, GstXcorrSlab *slab, gpointer user_data,
    GError **error)
{
  GstCalibrator *self = GST_CALIBRATOR (element);
  const GstXcorrSlab *input = user_data;
  const GstXcorrVisibilities to = gst_xcorr_visibilities_of (slab);

  GST_BUFFER_PTS (slab->buffer) = GST_BUFFER_PTS (input->buffer);
  GST_BUFFER_DURATION (slab->buffer) = GST_BUFFER_DURATION (input->buffer);
  slab->lost = input->lost;
  return xc_calibrator_read (GST_XCORR_CONTEXT_OF (self), self->calibrator, &to,
      slab->start, gst_xcorr_slab_plane (slab, GST_XCORR_PLANE_IONOSPHERE));
}

static gboolean
process (GstXcorrFilter *filter, const GstXcorrSlab *input, GError **error)
{
  GstCalibrator *self = GST_CALIBRATOR (filter);
  const guint64 step =
      gst_xcorr_info_length_within (input->info, GST_XCORR_SLAB_BYTES);
  gboolean has_rows = FALSE;

  /* The time of earlier elements is not this one's. */
  if (!xc_context_synchronize (GST_XCORR_CONTEXT_OF (self)))
    return FALSE;

  const gint64 start_us = g_get_monotonic_time ();
  if (!solve (self, input, &has_rows, error))
    return FALSE;
  if (has_rows &&
      !tell (self, (gdouble) (g_get_monotonic_time () - start_us) / 1e6, error))
    return FALSE;

  for (guint64 first = 0; first < input->end; first += step)
    if (!gst_xcorr_element_push (GST_XCORR_ELEMENT (self), first,
            MIN (first + step, input->end), fill, (gpointer) input, error))
      return FALSE;
  return TRUE;
}

static void
release (GstXcorrElement *element)
{
  GstCalibrator *self = GST_CALIBRATOR (element);

  xc_calibrator_free (
      GST_XCORR_CONTEXT_OF (self), g_steal_pointer (&self->calibrator));
  g_clear_pointer (&self->loader, xcorr_solutions_loader_free);
  g_clear_pointer (&self->report.tiles, g_free);
  xcorr_solutions_clear (&self->solutions);
  xcorr_shared_solutions_clear (&self->shared);
  xcorr_calibrator_job_clear (&self->job);
  g_clear_pointer (&self->group, gst_xcorr_group_leave);
}

static gboolean
start (GstCalibrator *self, GError **error)
{
  const XcorrCalibratorSettings *settings = &self->settings;

  self->log = (XcorrCalibrationLog){ 0 };
  self->sources = xcorr_calibrator_settings_read_sources (settings, error);
  if (self->sources == NULL)
    return FALSE;
  if (self->sources->warning != NULL)
    GST_ELEMENT_WARNING (
        self, RESOURCE, SETTINGS, ("%s", self->sources->warning), (NULL));
  if (settings->solutions != NULL) {
    self->saver = xcorr_solutions_saver_new (
        GST_ELEMENT (self), settings->solutions, error);
    if (self->saver == NULL)
      return FALSE;
  }
  return TRUE;
}

static void
stop (GstCalibrator *self)
{
  g_clear_pointer (&self->saver, xcorr_solutions_saver_free);
  g_clear_pointer (&self->sources, xcorr_source_list_free);
}

static GstStateChangeReturn
change_state (GstElement *element, GstStateChange transition)
{
  GstCalibrator *self = GST_CALIBRATOR (element);
  const gboolean is_starting = transition == GST_STATE_CHANGE_READY_TO_PAUSED;
  GstStateChangeReturn result = GST_STATE_CHANGE_FAILURE;
  GError *error = NULL;

  if (is_starting && !start (self, &error))
    gst_xcorr_post_error (element, error);
  else
    result = GST_ELEMENT_CLASS (gst_calibrator_parent_class)
                 ->change_state (element, transition);

  if (transition == GST_STATE_CHANGE_PAUSED_TO_READY ||
      (is_starting && result == GST_STATE_CHANGE_FAILURE))
    stop (self);
  return result;
}

static void
survey (GstElement *element, GstXcorrChannelSurvey *found)
{
  const XcorrCalibratorSettings *settings = &GST_CALIBRATOR (element)->settings;

  found->runs[0] = xcorr_calibrator_band_channels (settings, found->width_hz);
  found->runs[1] = settings->gains ? settings->gain_channels : 1;
}

static void
gst_calibrator_class_init (GstCalibratorClass *klass)
{
  GST_XCORR_FILTER_CLASS (klass)->configure = configure;
  GST_XCORR_FILTER_CLASS (klass)->process = process;
  GST_XCORR_ELEMENT_CLASS (klass)->release = release;
  GST_ELEMENT_CLASS (klass)->change_state = change_state;
  gst_xcorr_class_set_channel_survey (klass, survey);
  xcorr_calibrator_settings_install (klass, offsetof (GstCalibrator, settings));
  gst_xcorr_class_set_memory_advice (klass,
      "set gains=false, lower visintegrator's cadence-s, or share the "
      "channels between ranks with shard=auto");
  gst_element_class_set_static_metadata (GST_ELEMENT_CLASS (klass),
      "Calibrator", "Filter/Analyzer/Array",
      "Solves gains and ionospheric offsets on known sources, and peels them",
      "The gst-xcorr authors");
}

static void
gst_calibrator_init (GstCalibrator *self)
{
}
