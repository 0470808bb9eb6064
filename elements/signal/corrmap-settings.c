#include "elements/signal/corrmap-settings.h"

#include <math.h>

#include "elements/formats/text/sizes.h"
#include "plugin/content/raster.h"
#include "plugin/error.h"

static const gchar *const pad_names[] = { "sink", "reference", "mask",
  "phase" };

static gboolean
have_same_shape (const GstXcorrInfo *a, const GstXcorrInfo *b)
{
  for (guint k = 0; k < a->planes[0].rank; k++)
    if (a->axes[k].size != b->axes[k].size)
      return FALSE;
  return a->planes[0].rank == b->planes[0].rank;
}

static gboolean
check_input (gint input, const GstXcorrInfo *info, const GstXcorrInfo *lead,
    GError **error)
{
  const XcFormat format = info->planes[0].format;
  const gboolean is_complex = xc_format_is_complex (format);
  g_autofree gchar *shape = gst_xcorr_info_describe (info, 0);
  g_autofree gchar *lead_shape = gst_xcorr_info_describe (lead, 0);

  if (!have_same_shape (info, lead))
    return GST_XCORR_BAD_FORMAT (error,
        "the pad 'sink' has %s and the pad '%s' has %s, but their shapes must "
        "be the same; %s",
        lead_shape, pad_names[input], shape,
        lead->planes[0].rank == info->planes[0].rank + 1
            ? "split=true on arraysrc sends a stack as one array after another"
            : "arraysrc's region can crop a file");
  if (input == XC_CORRMAP_MASK && is_complex)
    return GST_XCORR_BAD_FORMAT (error,
        "the mask is %s, but it must be real; put arrayconvert part=abs before "
        "the pad 'mask'",
        shape);
  if (input == XC_CORRMAP_PHASE && is_complex)
    return GST_XCORR_BAD_FORMAT (error,
        "the phase is %s, but it must be real, in radians; put arrayconvert "
        "part=arg before the pad 'phase'",
        shape);
  if (input != XC_CORRMAP_MASK && xc_format_is_integer (format))
    return GST_XCORR_BAD_FORMAT (error,
        "the pad '%s' has the integers %s, but it takes floats; put "
        "arrayconvert format=%s before it",
        pad_names[input], shape, is_complex ? "cf32" : "f32");
  return TRUE;
}

/* One size is for the columns. */
static gboolean
read_sizes (const gchar *name, const gchar *text, gint64 *sizes, guint *rank,
    GError **error)
{
  guint64 given[XC_N_AXES] = { 0 };

  if (!xcorr_sizes_parse (
          name, text != NULL ? text : "", XC_N_AXES, given, rank, error))
    return FALSE;

  const guint64 rows = *rank == 2 ? given[0] : 1;
  const guint64 columns = given[*rank - 1];
  if (rows == 0 || columns == 0 || rows > XC_CORRMAP_MAX_WINDOW / columns)
    return GST_XCORR_BAD_SETTINGS (error,
        "%s is %s, but it must span 1 to %d samples", name, text,
        XC_CORRMAP_MAX_WINDOW);
  sizes[XC_ROWS] = (gint64) rows;
  sizes[XC_COLUMNS] = (gint64) columns;
  return TRUE;
}

static gboolean
read_shifts (const gchar *text, XcRange *shifts)
{
  g_auto (GStrv) ends = g_strsplit (text, ":", -1);
  gint64 last = 0;

  if (g_strv_length (ends) != 2 ||
      !g_ascii_string_to_signed (ends[0], 10, -XC_CORRMAP_MAX_SHIFTS,
          XC_CORRMAP_MAX_SHIFTS, &shifts->start, NULL) ||
      !g_ascii_string_to_signed (
          ends[1], 10, shifts->start, XC_CORRMAP_MAX_SHIFTS, &last, NULL))
    return FALSE;
  shifts->end = last + 1;
  return TRUE;
}

static gboolean
read_search (const gchar *text, XcorrCorrmapJob *job, GError **error)
{
  XcRange *shifts = job->setup.shifts;

  shifts[XC_ROWS] = shifts[XC_COLUMNS] = (XcRange){ 0, 1 };
  job->setup.searches = text != NULL && text[0] != '\0';
  if (!job->setup.searches)
    return TRUE;

  g_auto (GStrv) ranges = g_strsplit_set (text, "xX", -1);
  const guint rank = g_strv_length (ranges);
  job->searches_rows = rank == 2;
  if (rank > 2 || !read_shifts (ranges[rank - 1], &shifts[XC_COLUMNS]) ||
      (job->searches_rows && !read_shifts (ranges[0], &shifts[XC_ROWS])))
    return GST_XCORR_BAD_SETTINGS (error,
        "search is '%s', but it must be LO:HI for columns, or LO:HIxLO:HI for "
        "rows and columns, with LO <= HI, such as -64:0",
        text);
  return (shifts[0].end - shifts[0].start) *
          (shifts[1].end - shifts[1].start) <=
      XC_CORRMAP_MAX_SHIFTS ||
      GST_XCORR_BAD_SETTINGS (error, "search=%s is more than %d shifts", text,
          XC_CORRMAP_MAX_SHIFTS);
}

static gboolean
read_geometry (XcorrCorrmapJob *job, const XcorrCorrmapSettings *settings,
    const GstXcorrInfo *info, GError **error)
{
  XcCorrmapSetup *setup = &job->setup;
  guint window_rank;
  guint stride_rank;

  if (!read_sizes (
          "window", settings->window, setup->window, &window_rank, error) ||
      !read_sizes (
          "stride", settings->stride, setup->stride, &stride_rank, error) ||
      !read_search (settings->search, job, error))
    return FALSE;
  if (stride_rank < window_rank)
    setup->stride[XC_ROWS] = setup->stride[XC_COLUMNS];

  if (info->planes[0].rank == 1 &&
      (window_rank == 2 || stride_rank == 2 || job->searches_rows)) {
    g_autofree gchar *shape = gst_xcorr_info_describe (info, 0);

    return GST_XCORR_BAD_SETTINGS (error,
        "the input %s has one axis, so window (now %s), stride and search must "
        "each be for one axis, such as window=64",
        shape, settings->window);
  }
  if (setup->min_valid > setup->window[XC_ROWS] * setup->window[XC_COLUMNS])
    return GST_XCORR_BAD_SETTINGS (error,
        "min-valid is %u, which is more than window=%s holds",
        settings->min_valid, settings->window);
  return TRUE;
}

static gboolean
read_number (
    const gchar *name, const gchar *text, XcNoData *number, GError **error)
{
  gchar *end = NULL;

  number->is_set = text != NULL;
  if (text == NULL)
    return TRUE;
  number->value = g_ascii_strtod (text, &end);
  return (end != text && *end == '\0') ||
      GST_XCORR_BAD_SETTINGS (
          error, "%s is '%s', but it must be a number or nan", name, text);
}

static gboolean
read_no_data (XcorrCorrmapJob *job, const XcorrCorrmapSettings *settings,
    const GstXcorrStream *const *inputs, GError **error)
{
  XcCorrmapSetup *setup = &job->setup;
  const gboolean is_off = g_strcmp0 (settings->no_data, "none") == 0;
  XcNoData given = { 0 };
  XcNoData fill = { 0 };

  if (!read_number (
          "no-data", is_off ? NULL : settings->no_data, &given, error) ||
      !read_number ("fill", settings->fill, &fill, error))
    return FALSE;

  for (gint input = 0; input < XC_CORRMAP_N_INPUTS; input++)
    if (inputs[input] != NULL)
      setup->no_data[input].is_set = gst_xcorr_stream_get_no_data (
          inputs[input], &setup->no_data[input].value);

  /* A stream's own value goes on, the first input's rather than the second's.
   */
  for (gint input = XC_CORRMAP_B; input >= XC_CORRMAP_A; input--) {
    if (setup->no_data[input].is_set && !is_off)
      setup->fill = setup->no_data[input].value;
    if (settings->no_data != NULL)
      setup->no_data[input] = given;
  }

  /* Any number could be a shift. */
  if (setup->searches)
    setup->fill = NAN;
  if (fill.is_set)
    setup->fill = fill.value;
  setup->fill =
      xc_corrmap_round_to (xc_corrmap_output_format (setup), setup->fill);
  job->fill_is_no_data = fill.is_set || setup->searches ||
      setup->no_data[XC_CORRMAP_A].is_set ||
      setup->no_data[XC_CORRMAP_B].is_set;
  return TRUE;
}

gboolean
xcorr_corrmap_job_init (XcorrCorrmapJob *job,
    const XcorrCorrmapSettings *settings, const GstXcorrStream *const *inputs,
    GError **error)
{
  *job = (XcorrCorrmapJob){ .setup = { .normalize = settings->normalize,
                                .min_valid = settings->min_valid,
                                .clamps = settings->clamp } };

  for (gint input = 0; input < XC_CORRMAP_N_INPUTS; input++) {
    if (input > XC_CORRMAP_B && inputs[input] == NULL)
      continue;
    if (!check_input (input, &inputs[input]->info, &inputs[0]->info, error))
      return FALSE;
    job->setup.formats[input] = inputs[input]->info.planes[0].format;
  }
  if (settings->clamp && settings->normalize == XC_CORRMAP_NONE)
    return GST_XCORR_BAD_SETTINGS (error,
        "clamp=true needs normalize=magnitude or zncc, since with none the "
        "sums have no bound");
  return read_geometry (job, settings, &inputs[0]->info, error) &&
      read_no_data (job, settings, inputs, error);
}
