/* peaktracker: keeps the best match of each pixel over a stream of score maps,
 * and lists the peaks when the stream ends.
 *
 * In:  maps f16, f32 or f64, which are the last `rank` axes
 * Out: a map of each quantity, and the table `peaks`
 *
 *   arraysrc location=maps.npy ! peaktracker ! tablesink location=peaks.star */
#include <math.h>

#include "elements/formats/numbers.h"
#include "elements/signal/peak-result.h"
#include "elements/signal/search-checkpoint.h"
#include "elements/signal/search-share.h"
#include "gst/xcorr/define.h"
#include "gst/xcorr/filter.h"
#include "gst/xcorr/properties.h"
#include "plugin/base/forecast.h"
#include "plugin/content/notes.h"
#include "plugin/error.h"

#define PROGRESS_INTERVAL G_TIME_SPAN_SECOND
/* For a stream that does not tell its particle's width. */
#define USUAL_EXCLUSION_RADIUS 10

typedef enum {
  SCORE_RAW,
  SCORE_SCALED,
} Score;

GST_XCORR_DEFINE_ENUM (score_get_type, "GstPeakTrackerScore",
    { SCORE_RAW, "The best score", "raw" },
    { SCORE_SCALED, "(best - mean) / sigma", "scaled" })

struct _GstPeakTracker {
  GstXcorrFilter parent;

  guint rank;
  Score score;
  gchar *threshold;
  gdouble false_positives;
  gdouble exclusion_radius;
  gint border;
  guint max_peaks;

  XcTracker tracker;
  XcPeakSearch search;
  XcorrPeakResult result;
  XcorrSearchShare share;
  XcorrSearchCheckpoint checkpoint;
  guint64 next_index; /* counts lost maps and other ranks' too */
  /* Progress through an array is measured from the end of its first slab. */
  gint64 pace_time;
  guint64 pace_index;
  gint64 progress_time;
};

GST_XCORR_DEFINE_ELEMENT (peaktracker, GstPeakTracker, gst_peak_tracker,
    PEAK_TRACKER, GstXcorrFilter, GST_XCORR_TYPE_FILTER)

static gboolean
check_input (
    const GstPeakTracker *self, const GstXcorrInfo *info, GError **error)
{
  const GstXcorrPlane *plane = &info->planes[0];
  g_autofree gchar *shape = gst_xcorr_info_describe (info, 0);

  if (plane->format != XC_FORMAT_F16 && plane->format != XC_FORMAT_F32 &&
      plane->format != XC_FORMAT_F64)
    return GST_XCORR_BAD_FORMAT (error,
        "the input is %s, but scores must be f16, f32 or f64; put arrayconvert "
        "%s before this element",
        shape,
        xc_format_is_complex (plane->format) ? "part=abs" : "format=f32");
  if (plane->rank < self->rank)
    return GST_XCORR_BAD_FORMAT (error,
        "the input is %s, but rank=%u needs at least as many axes; lower rank",
        shape, self->rank);
  for (guint k = plane->rank - self->rank; k < plane->rank; k++) {
    if (info->axes[k].size == 0)
      return GST_XCORR_BAD_FORMAT (error,
          "the input is %s, but with rank=%u the unbounded axis '%s' is part "
          "of a map; lower rank",
          shape, self->rank, info->axes[k].name);
    if (info->axes[k].size <= 2 * self->search.border)
      return GST_XCORR_BAD_SETTINGS (error,
          "border=%zu leaves nothing of the axis '%s' of %s; it must be under "
          "half the size",
          self->search.border, info->axes[k].name, shape);
  }
  return TRUE;
}

static gboolean
read_threshold (GstPeakTracker *self, GError **error)
{
  gchar *rest = NULL;

  if (self->threshold == NULL)
    return self->false_positives > 0 ||
        GST_XCORR_BAD_SETTINGS (error,
            "false-positives is 0, which no threshold gives; use a small "
            "number such as 0.01");
  self->search.threshold = g_ascii_strtod (self->threshold, &rest);
  return (rest != self->threshold && *rest == '\0' &&
             !isnan (self->search.threshold)) ||
      GST_XCORR_BAD_SETTINGS (
          error, "threshold=%s must be a number, such as 7.5", self->threshold);
}

static XcPeakSearch
choose_search (const GstPeakTracker *self, gdouble particle_width)
{
  const gdouble width = round (MIN (particle_width, G_MAXINT));
  XcPeakSearch search = { .rank = self->rank,
    .border = self->border >= 0 ? (gsize) self->border
                                : (gsize) (MAX (width - 1, 0) / 2),
    .exclusion_radius = self->exclusion_radius,
    .max_peaks = self->max_peaks };

  if (self->exclusion_radius < 0)
    search.exclusion_radius =
        particle_width > 0 ? width : USUAL_EXCLUSION_RADIUS;
  return search;
}

static gboolean
configure (GstXcorrFilter *filter, const GstXcorrStream *input,
    GstXcorrStream *output, GError **error)
{
  GstPeakTracker *self = GST_PEAK_TRACKER (filter);
  const GstXcorrInfo *info = &input->info;

  self->search = choose_search (self, gst_xcorr_info_particle_pixels (info));
  if (!check_input (self, info, error) || !read_threshold (self, error) ||
      !xcorr_search_share_join (
          &self->share, GST_ELEMENT (self), input, self->rank, output, error) ||
      !xcorr_peak_result_describe (
          &self->result, info, self->rank, output, error) ||
      !gst_xcorr_forecast_send (GST_ELEMENT (self), output, "", "", error))
    return FALSE;

  gst_xcorr_element_drop_other_planes (GST_XCORR_ELEMENT (self));
  /* Only slabs of a leading first axis hold whole maps, and in order. */
  if (info->slab_axis > 0 || info->planes[0].rank == self->rank)
    gst_xcorr_element_want_whole_arrays (GST_XCORR_ELEMENT (self));

  XcTrackerSetup setup = { .format = info->planes[0].format,
    .n_pixels = 1,
    .n_labels = self->result.n_labels };
  self->search.format = output->info.planes[0].format;
  for (guint k = 0; k < self->rank; k++) {
    self->search.sizes[k] = output->info.axes[k].size;
    setup.n_pixels *= self->search.sizes[k];
  }
  for (guint i = 0; i < setup.n_labels; i++)
    setup.label_bytes[i] =
        (guint) xc_format_size (info->planes[self->result.labels[i]].format);
  /* A rank's part says where it starts, resumed or not. */
  self->next_index = self->share.group != NULL ? self->share.n_before
                                               : self->checkpoint.n_left_out;
  return xc_tracker_plan (
             GST_XCORR_CONTEXT_OF (self), &self->tracker, &setup) &&
      xcorr_search_checkpoint_restore (&self->checkpoint, GST_ELEMENT (self),
          info, self->rank, GST_XCORR_CONTEXT_OF (self), &self->tracker, error);
}

static void
report_progress (GstPeakTracker *self, const GstXcorrSlab *input)
{
  const guint64 length = gst_xcorr_info_length (input->info);
  const guint64 n_earlier = self->checkpoint.n_left_out;
  const gint64 now = g_get_monotonic_time ();

  if (input->start == 0) {
    self->pace_time = self->progress_time = now;
    self->pace_index = input->end;
  }
  if (length == 0 || now - self->progress_time < PROGRESS_INTERVAL)
    return;

  const gdouble seconds_each = (gdouble) (now - self->pace_time) /
      G_TIME_SPAN_SECOND / (gdouble) (input->end - self->pace_index);
  self->progress_time = now;
  gst_element_post_message (GST_ELEMENT (self),
      gst_message_new_element (GST_OBJECT (self),
          gst_structure_new ("xcorr-progress", "fraction", G_TYPE_DOUBLE,
              (gdouble) (n_earlier + input->end) /
                  (gdouble) (n_earlier + length),
              "seconds-left", G_TYPE_DOUBLE,
              seconds_each * (gdouble) (length - input->end), NULL)));
}

static gboolean
process (GstXcorrFilter *filter, const GstXcorrSlab *input, GError **error)
{
  GstPeakTracker *self = GST_PEAK_TRACKER (filter);
  XcTrackerMaps maps = { .scores = input->planes[0],
    .count = gst_xcorr_slab_count (input, 0) / self->tracker.setup.n_pixels };
  /* In doubles, because a broken offset could overflow an integer. */
  const gdouble first = (gdouble) self->next_index +
      (gdouble) input->skipped * (gdouble) maps.count /
          (gdouble) (input->end - input->start);

  if (first + (gdouble) maps.count > G_MAXINT32)
    return GST_XCORR_BAD_FORMAT (error,
        "the stream reaches %.0f maps, but at most %d can be numbered; divide "
        "the search",
        first + (gdouble) maps.count, G_MAXINT32);
  maps.first_index = (gint32) round (first);
  self->next_index = (guint64) maps.first_index + maps.count;
  const gboolean are_last = input->end == gst_xcorr_info_length (input->info);
  if (are_last)
    self->next_index += self->share.n_elsewhere;
  for (guint i = 0; i < self->result.n_labels; i++)
    maps.labels[i] = input->planes[self->result.labels[i]];
  if (!input->lost &&
      !xcorr_search_checkpoint_add (&self->checkpoint,
          GST_XCORR_CONTEXT_OF (self), &self->tracker, maps, are_last, error))
    return FALSE;
  report_progress (self, input);
  return TRUE;
}

static void
note_number (GstPeakTracker *self, const gchar *name, gdouble value)
{
  g_autofree gchar *text = xcorr_no_data_to_string (value);

  gst_xcorr_stream_set_note (self->result.stream, name, text);
}

static gboolean
drain (GstXcorrElement *element, GError **error)
{
  GstPeakTracker *self = GST_PEAK_TRACKER (element);

  if (!xcorr_search_share_merge (
          &self->share, GST_XCORR_CONTEXT_OF (self), &self->tracker, error))
    return FALSE;

  const gdouble n_maps = (gdouble) xc_tracker_n_maps (&self->tracker);
  const gboolean is_scaled = self->score == SCORE_SCALED;
  gdouble n_trials = n_maps;

  if (n_maps == 0)
    return TRUE;
  for (guint k = 0; k < self->rank; k++)
    n_trials *=
        (gdouble) self->search.sizes[k] - 2 * (gdouble) self->search.border;
  if (self->threshold == NULL)
    self->search.threshold =
        xc_peaks_threshold (self->false_positives, n_trials);
  if (is_scaled && self->search.threshold >= sqrt (n_maps - 1) &&
      xcorr_search_share_leads (&self->share))
    GST_ELEMENT_WARNING (self, STREAM, FAILED,
        ("of %.0f maps the scaled score is at most %.3g, so nothing can pass "
         "the threshold of %.3g; use score=raw",
            n_maps, sqrt (n_maps - 1), self->search.threshold),
        (NULL));

  gst_xcorr_stream_set_note (
      self->result.stream, "score", is_scaled ? "scaled" : "raw");
  note_number (self, "threshold", self->search.threshold);
  if (self->threshold == NULL)
    note_number (self, "false-positives", self->false_positives);
  note_number (self, "exclusion-radius", self->search.exclusion_radius);
  note_number (self, "border", (gdouble) self->search.border);
  note_number (self, "maps", n_maps);
  return xcorr_peak_result_send (
      &self->result, element, &self->tracker, self->search, is_scaled, error);
}

static void
release (GstXcorrElement *element)
{
  GstPeakTracker *self = GST_PEAK_TRACKER (element);

  xcorr_search_checkpoint_release (
      &self->checkpoint, GST_XCORR_CONTEXT_OF (self), &self->tracker);
  xc_tracker_free (GST_XCORR_CONTEXT_OF (self), &self->tracker);
  xcorr_peak_result_clear (&self->result);
  xcorr_search_share_clear (&self->share);
}

static GstStateChangeReturn
change_state (GstElement *element, GstStateChange transition)
{
  XcorrSearchCheckpoint *checkpoint = &GST_PEAK_TRACKER (element)->checkpoint;
  const gboolean is_starting = transition == GST_STATE_CHANGE_READY_TO_PAUSED;
  GstStateChangeReturn result = GST_STATE_CHANGE_FAILURE;
  GError *error = NULL;

  if (is_starting &&
      !xcorr_search_checkpoint_open (checkpoint, element, &error))
    gst_xcorr_post_error (element, error);
  else
    result = GST_ELEMENT_CLASS (gst_peak_tracker_parent_class)
                 ->change_state (element, transition);
  if (transition == GST_STATE_CHANGE_PAUSED_TO_READY ||
      (is_starting && result == GST_STATE_CHANGE_FAILURE))
    xcorr_search_checkpoint_close (checkpoint);
  return result;
}

static void
add_properties (GstPeakTrackerClass *klass)
{
  gst_xcorr_checkpoint_install (
      klass, offsetof (GstPeakTracker, checkpoint.settings));
  GST_XCORR_ADD_PROPERTY (klass, offsetof (GstPeakTracker, rank), uint, "rank",
      "Rank", "How many of the last axes make a map", 1, XC_PEAKS_MAX_RANK, 2);
  GST_XCORR_ADD_PROPERTY (klass, offsetof (GstPeakTracker, score), enum,
      "score", "Score", "The score whose peaks are listed", score_get_type (),
      SCORE_SCALED);
  GST_XCORR_ADD_PROPERTY (klass, offsetof (GstPeakTracker, threshold), string,
      "threshold", "Threshold",
      "The score that a peak must exceed; unset leaves it to false-positives",
      NULL);
  GST_XCORR_ADD_PROPERTY (klass, offsetof (GstPeakTracker, false_positives),
      double, "false-positives", "False positives",
      "How many scores of standard normal noise pass the threshold in the "
      "whole search, on average",
      0, G_MAXDOUBLE, 1);
  GST_XCORR_ADD_PROPERTY (klass, offsetof (GstPeakTracker, exclusion_radius),
      double, "exclusion-radius", "Exclusion radius",
      "Drop peaks within this many pixels of a higher one; -1 is the "
      "particle's width, or 10 if the stream has none",
      -1, G_MAXDOUBLE, -1);
  GST_XCORR_ADD_PROPERTY (klass, offsetof (GstPeakTracker, border), int,
      "border", "Border",
      "Pixels at each edge of the map in which no peak is listed; -1 is half "
      "the particle's width",
      -1, G_MAXINT, 0);
  GST_XCORR_ADD_PROPERTY (klass, offsetof (GstPeakTracker, max_peaks), uint,
      "max-peaks", "Most peaks",
      "List only this many of the highest peaks; 0 lists all", 0, G_MAXINT, 0);
}

static void
gst_peak_tracker_class_init (GstPeakTrackerClass *klass)
{
  GST_XCORR_FILTER_CLASS (klass)->configure = configure;
  GST_XCORR_FILTER_CLASS (klass)->process = process;
  GST_XCORR_ELEMENT_CLASS (klass)->drain = drain;
  GST_XCORR_ELEMENT_CLASS (klass)->release = release;
  GST_ELEMENT_CLASS (klass)->change_state = change_state;
  add_properties (klass);
  gst_xcorr_class_set_memory_advice (klass,
      "lower the source's slab-size, or search a part of the image with "
      "arraysrc's region");
  gst_element_class_set_static_metadata (GST_ELEMENT_CLASS (klass),
      "Peak tracker", "Filter/Analyzer/Array",
      "Keeps the best score of each pixel over many maps, and lists the peaks",
      "The gst-xcorr authors");
}

static void
gst_peak_tracker_init (GstPeakTracker *self)
{
}
