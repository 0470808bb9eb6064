#include "elements/survey/twopoint-result.h"

#include <math.h>

#include "elements/survey/twopoint-saved.h"
#include "kernels/estimator/jackknife.h"
#include "kernels/estimator/projection.h"
#include "plugin/base/forecast.h"

#define REGION XCORR_COUNTS_REGION
#define ELL "ell"

/* After a failure its functions do nothing, so that only the end is checked. */
typedef struct {
  XcorrTwopointResult *result;
  XcContext *context;
  XcorrTerms *terms;
  gboolean has_failed;
  GError **error;
} Builder;

/* xi itself, its multipoles, or wp. */
typedef struct {
  const gchar *name;
  const gchar *table_prefix;
  const gchar *axes;
  const gchar *edges; /* the columns that say which value a row has */
  gsize n_values;
  const gdouble *values; /* [1 + n_regions][n_values] */
  gdouble *variance;     /* Poisson's, until a jackknife replaces it */
} Statistic;

static gdouble *
allocate (Builder *builder, gsize count)
{
  gdouble *numbers = builder->has_failed
      ? NULL
      : xcorr_terms_allocate (builder->terms, count, builder->error);

  builder->has_failed = numbers == NULL;
  return numbers;
}

static void
add_axis (Builder *builder, const gchar *name, gsize size)
{
  builder->has_failed = builder->has_failed ||
      !gst_xcorr_info_add_axis (
          &builder->result->stream->info, name, size, builder->error);
}

static void
add_plane (Builder *builder, const gchar *name, XcFormat format,
    const gchar *axes, gconstpointer numbers)
{
  GstXcorrInfo *info = &builder->result->stream->info;

  builder->has_failed = builder->has_failed ||
      !gst_xcorr_info_add_plane (
          info, name, format, axes, GST_XCORR_MERGE_JOIN, builder->error);
  if (!builder->has_failed)
    builder->result->planes[info->n_planes - 1] = numbers;
}

static void
add_errors (Builder *builder, const gchar *column, const gchar *axes,
    gdouble *variance, gsize count)
{
  g_autofree gchar *name = g_strconcat (column, "_err", NULL);

  /* Without a pair, Poisson's 0 would pass for certainty. */
  for (gsize i = 0; i < count && !builder->has_failed; i++)
    variance[i] = variance[i] > 0 || builder->terms->estimate.n_regions > 0
        ? sqrt (variance[i])
        : NAN;
  add_plane (builder, name, XC_FORMAT_F64, axes, variance);
}

static void
add_covariance (
    Builder *builder, const Statistic *statistic, const gdouble *covariance)
{
  g_autofree gchar *plane = g_strconcat (statistic->name, "_cov", NULL);
  g_autofree gchar *rows = g_strconcat (statistic->name, "_i", NULL);
  g_autofree gchar *columns = g_strconcat (statistic->name, "_j", NULL);
  g_autofree gchar *axes = g_strjoin (":", rows, columns, NULL);
  g_autofree gchar *table =
      g_strconcat (statistic->table_prefix, "covariance", NULL);

  add_axis (builder, rows, statistic->n_values);
  add_axis (builder, columns, statistic->n_values);
  add_plane (builder, plane, XC_FORMAT_F64, axes, covariance);
  gst_xcorr_stream_add_table (builder->result->stream, table, plane);
}

static void
add_jackknife (Builder *builder, const Statistic *statistic)
{
  const gsize n_regions = builder->terms->estimate.n_regions;
  const gsize n_values = statistic->n_values;

  if (n_regions == 0)
    return;

  const gdouble *realisations = statistic->values + n_values;
  gdouble *covariance =
      n_values <= builder->terms->settings->max_covariance_bins
      ? allocate (builder, n_values * n_values)
      : NULL;
  builder->has_failed = builder->has_failed ||
      !xc_jackknife_scatter (builder->context, realisations, n_regions,
          n_values, statistic->variance, covariance);
  if (covariance != NULL)
    add_covariance (builder, statistic, covariance);

  g_autofree gchar *plane = g_strconcat (statistic->name, "_jackknife", NULL);
  g_autofree gchar *axes = g_strjoin (":", REGION, statistic->axes, NULL);
  g_autofree gchar *table =
      g_strconcat (statistic->table_prefix, "jackknife", NULL);
  g_autofree gchar *columns =
      g_strjoin (" ", REGION, statistic->edges, plane, NULL);
  add_plane (builder, plane, XC_FORMAT_F64, axes, realisations);
  gst_xcorr_stream_add_table (builder->result->stream, table, columns);
}

/* Fills the numbers of @statistic with @n_sums sums over the second binning. */
static gboolean
project (Builder *builder, const Statistic *xi, gsize n_sums,
    const gdouble *factors, Statistic *statistic)
{
  const XcBinning *binnings =
      xcorr_counting_get_spec (builder->terms->counting)->binnings;
  const XcProjection projection = { binnings[0].n_bins, binnings[1].n_bins,
    n_sums, factors };
  const gsize n_regions = builder->terms->estimate.n_regions;
  const gsize n_values = n_sums * projection.n_outer;
  gdouble *values = allocate (builder, (1 + n_regions) * n_values);

  statistic->n_values = n_values;
  statistic->values = values;
  statistic->variance = allocate (builder, n_values);
  if (builder->has_failed)
    return FALSE;
  for (gsize i = 0; i <= n_regions; i++)
    xc_project (
        &projection, xi->values + i * xi->n_values, values + i * n_values);
  xc_project_variance (&projection, xi->variance, statistic->variance);
  return TRUE;
}

static void
add_multipoles (Builder *builder, const Statistic *xi, const XcBinning *mu)
{
  static const gint32 ells[] = { 0, 2, 4, 6, XCORR_MAX_ELL };
  static const gchar *const labels[] = { "ξ₀", "ξ₂", "ξ₄", "ξ₆", "ξ₈" };
  GstXcorrStream *stream = builder->result->stream;
  const gsize n_ells = builder->terms->settings->max_ell / 2 + 1;
  g_autofree gdouble *factors = g_new (gdouble, n_ells * mu->n_bins);
  g_autoptr (GString) columns = g_string_new ("s_lo s_hi");
  Statistic multipoles = { .name = "multipoles",
    .table_prefix = "multipoles-",
    .axes = ELL ":s",
    .edges = ELL " s_lo s_hi" };

  for (gsize i = 0; i < n_ells; i++)
    xc_multipole_factors (mu, (guint) ells[i], factors + i * mu->n_bins);
  if (!project (builder, xi, n_ells, factors, &multipoles))
    return;
  if (builder->terms->estimate.n_regions > 0) {
    add_axis (builder, ELL, n_ells);
    add_plane (builder, ELL, XC_FORMAT_I32, ELL, ells);
  }
  add_jackknife (builder, &multipoles);

  const gsize n_bins = multipoles.n_values / n_ells;
  for (gsize i = 0; i < n_ells; i++) {
    g_autofree gchar *name = g_strdup_printf (XCORR_XI "%d", ells[i]);

    add_plane (
        builder, name, XC_FORMAT_F64, "s", multipoles.values + i * n_bins);
    add_errors (builder, name, "s", multipoles.variance + i * n_bins, n_bins);
    gst_xcorr_stream_set_label (stream, name, labels[i], NULL);
    g_string_append_printf (columns, " %s %s_err", name, name);
  }
  gst_xcorr_stream_add_table (stream, multipoles.name, columns->str);
}

static void
add_wp (Builder *builder, const Statistic *xi, const XcBinning *pi)
{
  GstXcorrStream *stream = builder->result->stream;
  g_autofree gdouble *factors = g_new (gdouble, pi->n_bins);
  g_autofree gchar *unit = g_strdup (gst_xcorr_stream_get_unit (stream, "rp"));
  Statistic wp = {
    .name = "wp", .table_prefix = "wp-", .axes = "rp", .edges = "rp_lo rp_hi"
  };

  xc_wp_factors (pi, factors);
  if (!project (builder, xi, 1, factors, &wp))
    return;
  add_jackknife (builder, &wp);
  add_plane (builder, wp.name, XC_FORMAT_F64, wp.axes, wp.values);
  add_errors (builder, wp.name, wp.axes, wp.variance, wp.n_values);
  gst_xcorr_stream_set_label (stream, wp.name, "wp", unit);
  gst_xcorr_stream_add_table (stream, wp.name, "rp_lo rp_hi wp wp_err");
}

static void
add_counts (Builder *builder, const Statistic *xi)
{
  const XcorrTerms *terms = builder->terms;
  g_autoptr (GString) columns = g_string_new (xi->edges);

  g_string_append (columns, " " XCORR_XI " " XCORR_XI "_err");
  for (XcTermKind kind = 0; kind < XC_N_TERMS; kind++) {
    const gchar *name = xcorr_terms_column (terms, kind);

    if (name == NULL)
      continue;
    add_plane (builder, name, XC_FORMAT_F64, xi->axes,
        terms->estimate.terms[kind].sums);
    g_string_append_printf (columns, " %s", name);
  }
  add_plane (
      builder, "dd_npairs", XC_FORMAT_U64, xi->axes, terms->n_data_pairs);
  g_string_append (columns, " dd_npairs");
  gst_xcorr_stream_add_table (builder->result->stream, XCORR_XI, columns->str);
}

/* With these, the result can serve a later jackknife as its RR. */
static void
add_rr_of_regions (Builder *builder, const Statistic *xi)
{
  const XcEstimate *estimate = &builder->terms->estimate;
  const gdouble *within = estimate->terms[XC_TERM_RR].sums + xi->n_values;
  g_autofree gchar *axes = g_strjoin (":", REGION, xi->axes, NULL);
  g_autofree gchar *columns = g_strjoin (" ", REGION, xi->edges,
      "rr rr" XCORR_COUNTS_WITHIN " rr" XCORR_COUNTS_ACROSS, NULL);

  add_plane (builder, "rr" XCORR_COUNTS_WITHIN, XC_FORMAT_F64, axes, within);
  add_plane (builder, "rr" XCORR_COUNTS_ACROSS, XC_FORMAT_F64, axes,
      within + estimate->n_regions * xi->n_values);
  gst_xcorr_stream_add_table (
      builder->result->stream, XCORR_RR_REGIONS_TABLE, columns);
}

gboolean
xcorr_result_make (XcorrTwopointResult *result, XcContext *context,
    XcorrTerms *terms, GError **error)
{
  const XcEstimate *estimate = &terms->estimate;
  const XcPairSpec *spec = xcorr_counting_get_spec (terms->counting);
  const XcBinning *inner = &spec->binnings[1];
  Builder builder = { result, context, terms, FALSE, error };
  g_autofree gchar *edges = xcorr_counting_describe (
      terms->counting, result->stream, XCORR_XI, XC_FORMAT_F64, error);

  if (edges == NULL)
    return FALSE;

  g_autofree gchar *axes = gst_xcorr_info_plane_axes (&result->stream->info, 0);
  gdouble *values =
      allocate (&builder, (1 + estimate->n_regions) * estimate->n_bins);
  const Statistic xi = { XCORR_XI, "", axes, edges, estimate->n_bins, values,
    allocate (&builder, estimate->n_bins) };
  if (builder.has_failed)
    return FALSE;
  xc_estimate_xi (estimate, values);
  xc_estimate_poisson_variance (estimate, terms->n_data_pairs, xi.variance);
  result->planes[0] = values;
  gst_xcorr_stream_set_label (
      result->stream, XCORR_XI, spec->mode == XC_PAIRS_THETA ? "w" : "ξ", NULL);

  add_counts (&builder, &xi);
  if (estimate->n_regions > 0) {
    add_axis (&builder, REGION, estimate->n_regions);
    add_plane (&builder, REGION, XC_FORMAT_I32, REGION,
        xcorr_counting_region_labels (terms->counting));
  }
  if (spec->mode == XC_PAIRS_S_MU && inner->edges[0] == 0 &&
      inner->edges[inner->n_bins] == 1)
    add_multipoles (&builder, &xi, inner);
  if (spec->mode == XC_PAIRS_RP_PI)
    add_wp (&builder, &xi, inner);
  add_jackknife (&builder, &xi);
  add_errors (&builder, XCORR_XI, axes, xi.variance, xi.n_values);
  if (estimate->n_regions > 0 && terms->plans[XC_TERM_RR].name != NULL &&
      !xcorr_terms_is_analytic (terms, XC_TERM_RR))
    add_rr_of_regions (&builder, &xi);
  return !builder.has_failed;
}

/* Names all that xcorr_result_make() could add, with or without regions. */
gboolean
xcorr_result_forecast (GstElement *element, const XcorrTerms *terms,
    const GstXcorrStream *outline, GError **error)
{
  const XcPairSpec *spec = xcorr_counting_get_spec (terms->counting);
  g_autoptr (GString) tables =
      g_string_new (XCORR_XI " covariance jackknife " XCORR_RR_REGIONS_TABLE);
  g_autoptr (GString) planes =
      g_string_new ("xi_err xi_cov xi_jackknife dd_npairs " REGION
                    " rr" XCORR_COUNTS_WITHIN " rr" XCORR_COUNTS_ACROSS);

  for (XcTermKind kind = 0; kind < XC_N_TERMS; kind++)
    if (xcorr_terms_column (terms, kind) != NULL)
      g_string_append_printf (planes, " %s", xcorr_terms_column (terms, kind));
  if (spec->mode == XC_PAIRS_S_MU) {
    g_string_append (
        tables, " multipoles multipoles-covariance multipoles-jackknife");
    g_string_append (planes, " " ELL " multipoles_cov multipoles_jackknife");
    for (guint ell = 0; ell <= terms->settings->max_ell; ell += 2)
      g_string_append_printf (planes, " xi%u xi%u_err", ell, ell);
  } else if (spec->mode == XC_PAIRS_RP_PI) {
    g_string_append (tables, " wp wp-covariance wp-jackknife");
    g_string_append (planes, " wp wp_err wp_cov wp_jackknife");
  }
  return gst_xcorr_forecast_send (
      element, outline, tables->str, planes->str, error);
}
