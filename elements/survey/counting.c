#include "elements/survey/counting-private.h"
#include "plugin/error.h"
#include "plugin/ranks/accord.h"

static bool
report_progress (void *user_data, double fraction)
{
  const XcorrCounting *counting = user_data;
  const XcContext *element = counting->element_context;
  const gdouble *range = counting->kernel_range;

  return element->progress == NULL ||
      element->progress (element->progress_data,
          MIN (range[0] + fraction * (range[1] - range[0]), range[1]));
}

void
xcorr_counting_set_progress (XcorrCounting *counting, gdouble from, gdouble to)
{
  counting->count_range[0] = from;
  counting->count_range[1] = to;
}

void
xcorr_counting_enter_part (XcorrCounting *counting, gdouble from, gdouble to)
{
  const gdouble *range = counting->count_range;

  counting->kernel_range[0] = range[0] * (1 - from) + range[1] * from;
  counting->kernel_range[1] = range[0] * (1 - to) + range[1] * to;
}

/* Returns @succeeded. A failure without an error gets the kernel's. */
static gboolean
check (XcorrCounting *counting, gboolean succeeded, GError **error)
{
  XcError *on_host = &counting->host.error;

  if (!succeeded && error != NULL && *error == NULL)
    gst_xcorr_fail_from_kernel (
        error, on_host->status != XC_OK ? on_host : &counting->context.error);
  on_host->status = counting->context.error.status = XC_OK;
  return succeeded;
}

static const XcorrPointSource *
find_depth (const XcorrCounting *counting, GstXcorrRole role)
{
  for (guint i = 0; i < counting->n_inputs; i++)
    if (xcorr_point_source_has_depth (&counting->sources[i], role))
      return &counting->sources[i];
  return NULL;
}

/* Afterwards the plan has a cosmology only if that is used. */
static gboolean
plan_distances (XcorrCounting *counting, GError **error)
{
  XcorrCountPlan *plan = &counting->plan;
  const XcorrPointSource *by_redshift =
      find_depth (counting, GST_XCORR_ROLE_REDSHIFT);
  const XcorrPointSource *by_cz = find_depth (counting, GST_XCORR_ROLE_CZ);
  const XcorrPointSource *other =
      by_cz != NULL ? by_cz : find_depth (counting, GST_XCORR_ROLE_DISTANCE);

  if (by_redshift != NULL && by_cz != NULL)
    return GST_XCORR_BAD_SETTINGS (error,
        "the distances of '%s' are cz / 100 and those of '%s' come from the "
        "cosmology, so one redshift would lie at two distances; give both "
        "redshifts, as with redshift=cz/299792.458 in catalogsrc's columns",
        by_cz->name, by_redshift->name);
  if (by_redshift == NULL) {
    if (plan->has_cosmology && other != NULL)
      return GST_XCORR_BAD_SETTINGS (error,
          "omega-m would have no effect, because the distances of '%s' are %s; "
          "remove it, or give the catalogue a column with the role redshift",
          other->name, by_cz != NULL ? "cz / 100" : "given");
    plan->has_cosmology = FALSE;
    return TRUE;
  }

  g_autofree XcDistanceTable *table = g_new (XcDistanceTable, 1);
  xc_distance_table_make (&plan->cosmology, table);
  counting->distances.max_redshift = table->max_redshift;
  return xc_scratch_upload (
      &counting->context, &counting->distances.table, table, sizeof *table);
}

static gboolean
plan_counts (XcorrCounting *counting, const XcorrCountSettings *settings,
    const GstXcorrStream *const *streams, const gchar *const *names,
    GError **error)
{
  if (!xcorr_count_plan_init (
          &counting->plan, settings, streams, names, counting->n_inputs, error))
    return FALSE;
  for (guint i = 0; i < counting->n_inputs; i++)
    if (streams[i] != NULL &&
        !(gst_xcorr_stream_check_undivided (
              streams[i], names[i], GST_XCORR_MAX_RANK, error) &&
            xcorr_point_source_init (&counting->sources[i], names[i],
                &streams[i]->info, &counting->plan, error)))
      return FALSE;
  if (counting->plan.method == XCORR_METHOD_GRID &&
      counting->memory->checkpoint != NULL)
    return GST_XCORR_BAD_SETTINGS (error,
        "method=grid is one short step, so it has no use for a checkpoint; "
        "unset checkpoint");
  if (!plan_distances (counting, error) ||
      !xcorr_regions_plan (counting, error))
    return FALSE;

  counting->counter =
      xc_pair_counter_new (&counting->context, &counting->plan.spec);
  return counting->counter != NULL;
}

XcorrCounting *
xcorr_counting_new (XcContext *context, XcorrCountSettings *settings,
    const GstXcorrStream *const *streams, const gchar *const *names,
    guint n_inputs, guint region_source, GError **error)
{
  g_return_val_if_fail (n_inputs <= GST_XCORR_MAX_INPUTS, NULL);
  g_return_val_if_fail (
      region_source < n_inputs && streams[region_source] != NULL, NULL);

  XcorrCounting *counting = g_new0 (XcorrCounting, 1);
  counting->element_context = context;
  counting->context = *context;
  counting->host.backend = XC_BACKEND_CPU;
  counting->context.progress = counting->host.progress = report_progress;
  counting->context.progress_data = counting->host.progress_data = counting;
  counting->shard = &settings->shard;
  counting->memory = &settings->memory;
  counting->n_inputs = n_inputs;
  counting->region_source = region_source;
  xcorr_counting_set_progress (counting, 0, 1);

  if (!check (counting, plan_counts (counting, settings, streams, names, error),
          error))
    g_clear_pointer (&counting, xcorr_counting_free);
  return counting;
}

void
xcorr_counting_free (XcorrCounting *counting)
{
  if (counting == NULL)
    return;

  XcContext *context = &counting->context;
  if (counting->counter != NULL)
    xc_pair_counter_free (context, counting->counter);
  for (guint i = 0; i < counting->n_inputs; i++)
    xcorr_point_source_clear (&counting->sources[i], context);
  xc_scratch_free (context, &counting->distances.table);
  xc_scratch_free (context, &counting->sums);
  xc_scratch_free (context, &counting->pixels[0]);
  xc_scratch_free (context, &counting->pixels[1]);
  xcorr_count_plan_clear (&counting->plan);
  g_free (counting->loaded);
  g_free (counting);
}

const XcPairSpec *
xcorr_counting_get_spec (const XcorrCounting *counting)
{
  return &counting->plan.spec;
}

gsize
xcorr_counting_n_bins (const XcorrCounting *counting)
{
  return xc_pair_counter_n_bins (counting->counter);
}

gboolean
xcorr_counting_load (
    XcorrCounting *counting, const GstXcorrSlab *const *slabs, GError **error)
{
  gboolean succeeded = TRUE;

  xcorr_counting_set_progress (counting, 0, 1);
  xcorr_counting_enter_part (counting, 0, 0);
  counting->n_tested = 0;
  for (guint i = 0; succeeded && i < counting->n_inputs; i++)
    if (counting->sources[i].name != NULL)
      succeeded = xcorr_point_source_load (&counting->sources[i],
          &counting->context, &counting->plan, &counting->distances, slabs[i],
          counting->has_regions, &counting->sums, error);
  if (succeeded && counting->has_regions)
    succeeded = xcorr_regions_assign (counting, slabs, error);
  return check (counting,
      succeeded && xcorr_shares_check_accord (counting, error), error);
}

gsize
xcorr_counting_n_regions (const XcorrCounting *counting)
{
  return counting->n_regions;
}

gsize
xcorr_counting_n_values (const XcorrCounting *counting)
{
  return (1 + 2 * counting->n_regions) * xcorr_counting_n_bins (counting);
}

const gint32 *
xcorr_counting_region_labels (const XcorrCounting *counting)
{
  return counting->region_labels;
}

static XcPoints
points_of (const XcorrCounting *counting, XcorrSample sample)
{
  XcPoints points = counting->sources[sample.input].points;
  const gsize skipped = sample.first * points.stride;

  if (sample.first >= points.count) {
    points.count = 0;
    return points;
  }
  points.count = XC_DIV_UP (points.count - sample.first, sample.step);
  points.stride *= sample.step;
  for (guint k = 0; k < 3; k++)
    points.position[k] += skipped;
  if (points.redshift != NULL)
    points.redshift += skipped;
  if (points.weight != NULL)
    points.weight += skipped;
  if (points.region != NULL)
    points.region += skipped;
  return points;
}

gboolean
xcorr_counting_sum (XcorrCounting *counting, XcorrSample sample,
    const XcorrSampleSums *sums, GError **error)
{
  const XcPoints points = points_of (counting, sample);
  const XcWeightSums arrays = { counting->n_regions, sums->n_points,
    sums->weights, sums->squared_weights };

  return check (counting,
      xc_catalog_sum (&counting->context, &points,
          counting->sources[sample.input].largest_weight, &counting->sums,
          &arrays),
      error);
}

static void
take_samples (XcorrCounting *counting, const XcorrSample *first,
    const XcorrSample *second, XcPoints points[2])
{
  counting->samples[0] = *first;
  counting->samples[1] = second != NULL ? *second : *first;
  for (guint i = 0; i < 2; i++)
    points[i] = points_of (counting, counting->samples[i]);
}

static gboolean
count_points (XcorrCounting *counting, const XcPoints *first,
    const XcPoints *second, const XcPairCounts *counts, GError **error)
{
  switch (counting->plan.method) {
    case XCORR_METHOD_PIXELS:
      return xcorr_count_by_pixels (counting, first, second, counts, error);
    case XCORR_METHOD_GRID:
      return xcorr_count_by_grid (counting, first, second, counts);
    default:
      xcorr_counting_enter_part (counting, 0, 1);
      return xcorr_shares_count_all (counting, first, second, counts, error);
  }
}

gboolean
xcorr_counting_count (XcorrCounting *counting, const XcorrSample *first,
    const XcorrSample *second, const XcPairCounts *counts, GError **error)
{
  XcPoints points[2];

  take_samples (counting, first, second, points);

  const gboolean succeeded = count_points (
      counting, &points[0], second != NULL ? &points[1] : NULL, counts, error);
  xcorr_counting_enter_part (counting, 1, 1);
  return check (counting, succeeded, error);
}

gboolean
xcorr_counting_count_share (XcorrCounting *counting, const XcorrSample *first,
    const XcorrSample *second, const XcPairCounts *counts, XcorrExactSums *sums,
    GError **error)
{
  XcPoints points[2];

  take_samples (counting, first, second, points);
  xcorr_counting_enter_part (counting, 0, 1);
  return check (counting,
      xcorr_shares_count_own (counting, &points[0],
          second != NULL ? &points[1] : NULL, counts, sums, error),
      error);
}
