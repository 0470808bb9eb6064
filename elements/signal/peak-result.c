#include "elements/signal/peak-result.h"

#include <math.h>

#include <stdlib.h>

#include "plugin/content/lags.h"
#include "plugin/content/table.h"

#define PEAK_AXIS "peak"

/* The maps come first, in this order. Then come the peaks' positions, x first,
 * their score, and again these. */
enum {
  BEST,
  SCALED,
  MEAN,
  SIGMA,
  TEMPLATE,
  FIRST_LABEL
};

typedef struct {
  const XcorrPeakResult *result;
  const XcTracker *tracker;
  guint rank;
  gboolean is_scaled;
  XcPeak *peaks;
  gsize n_peaks;
  XcScratch scratch;
} Sending;

static gboolean
find_labels (XcorrPeakResult *result, const GstXcorrInfo *input,
    guint n_leading, GError **error)
{
  for (guint i = 1; i < input->n_planes; i++) {
    const GstXcorrPlane *plane = &input->planes[i];

    if (plane->rank != n_leading ||
        memcmp (plane->axes, input->planes[0].axes,
            n_leading * sizeof *plane->axes) != 0)
      continue;
    if (result->n_labels == XC_TRACKER_MAX_LABELS)
      return GST_XCORR_BAD_FORMAT (error,
          "'%s' is one plane too many: at most %d may describe each map",
          plane->name, XC_TRACKER_MAX_LABELS);
    result->labels[result->n_labels++] = i;
  }
  return TRUE;
}

static const gchar *
name_of (const XcorrPeakResult *result, const GstXcorrInfo *input,
    guint quantity, XcFormat *format)
{
  static const gchar *const names[] = { "best", "scaled", "mean", "sigma",
    "template" };

  if (quantity >= FIRST_LABEL) {
    const GstXcorrPlane *label =
        &input->planes[result->labels[quantity - FIRST_LABEL]];

    *format = label->format;
    return label->name;
  }
  *format =
      input->planes[0].format == XC_FORMAT_F64 ? XC_FORMAT_F64 : XC_FORMAT_F32;
  if (quantity == TEMPLATE)
    *format = XC_FORMAT_I32;
  return names[quantity];
}

static gboolean
describe_maps (const XcorrPeakResult *result, const GstXcorrInfo *input,
    guint rank, GstXcorrInfo *info, GError **error)
{
  const GstXcorrAxis *first = &input->axes[input->planes[0].rank - rank];
  const gchar *names[XC_PEAKS_MAX_RANK + 1] = { NULL };
  guint64 sizes[XC_PEAKS_MAX_RANK];

  for (guint k = 0; k < rank; k++) {
    names[k] = first[k].name;
    sizes[k] = first[k].size;
  }

  g_autofree gchar *axes = g_strjoinv (":", (gchar **) names);
  for (guint i = 0; i < FIRST_LABEL + result->n_labels; i++) {
    XcFormat format;
    g_autofree gchar *name =
        g_strconcat (name_of (result, input, i, &format), "-map", NULL);

    if (i > 0 ? !gst_xcorr_info_add_plane (
                    info, name, format, axes, GST_XCORR_MERGE_JOIN, error)
              : !gst_xcorr_info_init (
                    info, GST_XCORR_TABLE, format, axes, rank, sizes, error) ||
                !gst_xcorr_info_name_first_plane (info, name, error))
      return FALSE;
  }
  info->n_fields = input->n_fields;
  memcpy (info->fields, input->fields, sizeof info->fields);
  return TRUE;
}

static gboolean
describe_table (const XcorrPeakResult *result, const GstXcorrInfo *input,
    guint rank, GstXcorrStream *output, GError **error)
{
  GstXcorrInfo *info = &output->info;
  g_autoptr (GString) columns = g_string_new (NULL);

  if (!gst_xcorr_info_add_axis (info, PEAK_AXIS, 1, error))
    return FALSE;
  for (guint i = 0; i < rank + 1 + FIRST_LABEL + result->n_labels; i++) {
    XcFormat format = i < rank ? XC_FORMAT_F64 : info->planes[BEST].format;
    const gchar coordinate[] = { (gchar) ('x' + i), '\0' };
    const gchar *name = i < rank ? coordinate : "score";

    if (i > rank)
      name = name_of (result, input, i - rank - 1, &format);
    if (!gst_xcorr_info_add_plane (
            info, name, format, PEAK_AXIS, GST_XCORR_MERGE_JOIN, error))
      return FALSE;
    g_string_append_printf (columns, "%s%s", i > 0 ? " " : "", name);
  }
  gst_xcorr_stream_add_table (output, "peaks", columns->str);
  return TRUE;
}

gboolean
xcorr_peak_result_describe (XcorrPeakResult *result, const GstXcorrInfo *input,
    guint rank, GstXcorrStream *output, GError **error)
{
  if (!find_labels (result, input, input->planes[0].rank - rank, error) ||
      !gst_xcorr_info_get_first_lag (input, rank, result->first_lag, error) ||
      !describe_maps (result, input, rank, &output->info, error) ||
      !describe_table (result, input, rank, output, error))
    return FALSE;
  gst_xcorr_stream_remove_no_data (output);
  result->stream = gst_xcorr_stream_copy (output);
  return TRUE;
}

void
xcorr_peak_result_clear (XcorrPeakResult *result)
{
  g_clear_pointer (&result->stream, gst_xcorr_stream_unref);
  *result = (XcorrPeakResult){ 0 };
}

static XcTrackerReading
reading_into (const Sending *sending, const gpointer *planes)
{
  XcTrackerReading reading = { .best = planes[BEST],
    .scaled = planes[SCALED],
    .mean = planes[MEAN],
    .sigma = planes[SIGMA],
    .index = planes[TEMPLATE] };

  for (guint i = 0; i < sending->result->n_labels; i++)
    reading.labels[i] = planes[FIRST_LABEL + i];
  return reading;
}

static XcTrackerReading
reading_of_score (const Sending *sending, XcTrackerReading reading, void *to)
{
  return (XcTrackerReading){ .count = reading.count,
    .pixels = reading.pixels,
    .best = sending->is_scaled ? NULL : to,
    .scaled = sending->is_scaled ? to : NULL };
}

/* Otherwise a spoilt image would pass for one without particles. */
static gboolean
check_scores (GstXcorrElement *element, const XcPeakSearch *search, gsize count,
    gsize n_maps, GError **error)
{
  gsize n_void = 0, n_zero = 0;

  for (gsize i = 0; i < count; i++) {
    const gdouble score = search->format == XC_FORMAT_F64
        ? ((const gdouble *) search->scores)[i]
        : ((const gfloat *) search->scores)[i];

    n_void += isnan (score) != 0;
    n_zero += score == 0;
  }
  if (n_void == count)
    return GST_XCORR_BAD_FORMAT (error,
        "every score is NaN, as when an image or a template holds a NaN or an "
        "infinity; replace those values");
  if (n_void > 0)
    GST_ELEMENT_WARNING (element, STREAM, FAILED,
        ("the scores of %zu of the %zu pixels are NaN, so those have no peak",
            n_void, count),
        (NULL));
  else if (n_zero == count && n_maps > 1)
    GST_ELEMENT_WARNING (element, STREAM, FAILED,
        ("every score is 0, as when the image or the templates are flat"),
        (NULL));
  return TRUE;
}

/* This happens once, so the host does it for both back ends. */
static gboolean
find_peaks (Sending *sending, GstXcorrElement *element, XcPeakSearch search,
    GError **error)
{
  XcContext *context = GST_XCORR_CONTEXT_OF (element);
  const gsize n_pixels = sending->tracker->setup.n_pixels;
  const gsize size = n_pixels * xc_format_size (search.format);
  void *scores = xc_host_alloc (size, &context->error);
  gboolean is_good =
      scores != NULL && xc_scratch_reserve (context, &sending->scratch, size);
  const XcTrackerReading reading = reading_of_score (
      sending, (XcTrackerReading){ .count = n_pixels }, sending->scratch.data);

  search.scores = scores;
  is_good = is_good && xc_tracker_read (context, sending->tracker, &reading) &&
      xc_download (context, scores, sending->scratch.data, size) &&
      check_scores (element, &search, n_pixels,
          xc_tracker_n_maps (sending->tracker), error) &&
      xc_peaks_find (
          &search, &sending->peaks, &sending->n_peaks, &context->error);
  free (scores);
  return is_good;
}

static gboolean
upload_pixels (Sending *sending, XcContext *context)
{
  g_autofree size_t *pixels = g_new0 (size_t, sending->n_peaks + 1);

  for (gsize i = 0; i < sending->n_peaks; i++)
    pixels[i] = sending->peaks[i].pixel;
  return xc_scratch_upload (context, &sending->scratch, pixels,
      (sending->n_peaks + 1) * sizeof *pixels);
}

static gboolean
fill_table (const Sending *sending, XcContext *context, const gpointer *planes)
{
  const guint rank = sending->rank;
  g_autofree gdouble *column = g_new (gdouble, sending->n_peaks);
  XcTrackerReading reading = reading_into (sending, planes + rank + 1);

  for (guint k = 0; k < rank; k++) {
    for (gsize i = 0; i < sending->n_peaks; i++)
      column[i] = sending->peaks[i].position[k] +
          (gdouble) sending->result->first_lag[k];
    if (!xc_upload (context, planes[rank - 1 - k], column,
            sending->n_peaks * sizeof *column))
      return FALSE;
  }
  reading.count = sending->n_peaks;
  reading.pixels = sending->scratch.data;

  const XcTrackerReading score =
      reading_of_score (sending, reading, planes[rank]);
  return xc_tracker_read (context, sending->tracker, &reading) &&
      xc_tracker_read (context, sending->tracker, &score);
}

static gboolean
fill (GstXcorrElement *element, GstXcorrSlab *slab, gpointer user_data,
    GError **error)
{
  const Sending *sending = user_data;
  XcContext *context = GST_XCORR_CONTEXT_OF (element);
  const guint n_maps = FIRST_LABEL + sending->result->n_labels;
  XcTrackerReading reading = reading_into (sending, slab->planes);

  reading.count = gst_xcorr_slab_count (slab, BEST);
  reading.first = reading.count / (slab->end - slab->start) * slab->start;
  if (!xc_tracker_read (context, sending->tracker, &reading))
    return FALSE;
  if (sending->n_peaks > 0)
    return fill_table (sending, context, slab->planes + n_maps);

  /* The row that stands for nothing is NaN, or -1. */
  for (guint i = n_maps; i < slab->info->n_planes; i++)
    if (!xc_fill (context, slab->planes[i], 0xff, slab->layout.sizes[i]))
      return FALSE;
  return TRUE;
}

static gboolean
push_slabs (Sending *sending, GstXcorrElement *element, GError **error)
{
  GstXcorrStream *stream = sending->result->stream;
  const guint64 length = gst_xcorr_info_length (&stream->info);

  stream->info.axes[sending->rank].size = MAX (sending->n_peaks, 1);
  if (sending->n_peaks == 0)
    gst_xcorr_stream_mark_empty (stream, PEAK_AXIS);
  if (!gst_xcorr_element_describe_again (element, stream, error))
    return FALSE;

  /* Every slab repeats the table, so a long one must not make them short. */
  GstXcorrInfo maps = stream->info;
  maps.n_planes = FIRST_LABEL + sending->result->n_labels;

  const guint64 step =
      gst_xcorr_info_length_within (&maps, GST_XCORR_SLAB_BYTES);
  for (guint64 start = 0; start < length; start += step)
    if (!gst_xcorr_element_push (
            element, start, MIN (start + step, length), fill, sending, error))
      return FALSE;
  return TRUE;
}

gboolean
xcorr_peak_result_send (XcorrPeakResult *result, GstXcorrElement *element,
    const XcTracker *tracker, XcPeakSearch search, gboolean is_scaled,
    GError **error)
{
  XcContext *context = GST_XCORR_CONTEXT_OF (element);
  Sending sending = { .result = result,
    .tracker = tracker,
    .rank = search.rank,
    .is_scaled = is_scaled };
  const gboolean is_sent = find_peaks (&sending, element, search, error) &&
      upload_pixels (&sending, context) &&
      push_slabs (&sending, element, error);

  xc_scratch_free (context, &sending.scratch);
  free (sending.peaks);
  return is_sent;
}
