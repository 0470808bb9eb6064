#include "elements/survey/twopoint-terms.h"

#include "elements/survey/twopoint-saved.h"
#include "kernels/estimator/uniform.h"
#include "plugin/error.h"

/* The sums of a sample, and their memory. */
typedef struct {
  guint64 n_points[1 + XC_PAIR_MAX_REGIONS];
  gdouble weights[1 + XC_PAIR_MAX_REGIONS];
  gdouble squared_weights[1 + XC_PAIR_MAX_REGIONS];
} Sums;

/* In pairs of points at any separation, which is how the time grows. */
typedef struct {
  gsize n_rows[XCORR_N_TWOPOINT_INPUTS];
  gdouble done;
  gdouble total;
} Progress;

void
xcorr_kept_rr_clear (XcorrKeptRr *kept)
{
  g_clear_pointer (&kept->identity, gst_xcorr_stream_unref);
  g_clear_pointer (&kept->sums, g_free);
}

static gpointer
new_numbers (gsize count, GError **error)
{
  gpointer numbers = g_try_malloc0_n (count, sizeof (gdouble));

  if (numbers == NULL)
    gst_xcorr_fail (error, GST_XCORR_ERROR_MEMORY,
        "there is no memory for %" G_GSIZE_FORMAT " numbers; use fewer bins or "
        "regions, or lower max-covariance-bins",
        count);
  return numbers;
}

static gsize
count_values (const XcorrTerms *terms)
{
  return (1 + 2 * terms->estimate.n_regions) * terms->estimate.n_bins;
}

gpointer
xcorr_terms_allocate (XcorrTerms *terms, gsize count, GError **error)
{
  gpointer numbers = new_numbers (count, error);

  g_ptr_array_add (terms->memory, numbers);
  return numbers;
}

static Sums *
sum_sample (const XcorrTerms *terms, XcorrSample sample, GError **error)
{
  g_autofree Sums *sums = g_new (Sums, 1);
  const XcorrSampleSums arrays = { sums->n_points, sums->weights,
    sums->squared_weights };

  return xcorr_counting_sum (terms->counting, sample, &arrays, error)
      ? g_steal_pointer (&sums)
      : NULL;
}

gboolean
xcorr_terms_is_analytic (const XcorrTerms *terms, XcTermKind kind)
{
  return !terms->has_input[terms->plans[kind].second];
}

const gchar *
xcorr_terms_column (const XcorrTerms *terms, XcTermKind kind)
{
  /* An analytic DR would only repeat RR. */
  return kind == XC_TERM_RR || !xcorr_terms_is_analytic (terms, kind)
      ? terms->plans[kind].name
      : NULL;
}

static guint
count_splits (const XcorrTerms *terms, XcTermKind kind)
{
  return kind == XC_TERM_RR || kind == XC_TERM_SS ? terms->n_splits : 1;
}

static gboolean
fill_analytic (XcorrTerms *terms, XcTermKind kind, GError **error)
{
  const gsize n_regions = terms->estimate.n_regions;
  const gboolean is_rr = kind == XC_TERM_RR;
  const XcorrSample sample = { is_rr ? XCORR_DATA : terms->plans[kind].first, 0,
    1 };
  g_autofree Sums *data =
      sum_sample (terms, (XcorrSample){ XCORR_DATA, 0, 1 }, error);
  g_autofree Sums *own =
      data != NULL ? sum_sample (terms, sample, error) : NULL;
  g_autofree gdouble *shares = g_new (gdouble, n_regions + 1);
  g_autofree gdouble *volumes = g_new (gdouble, n_regions + 1);

  if (own == NULL)
    return FALSE;
  /* Only the data tells how large the regions of a column are. */
  for (gsize k = 0; k < n_regions; k++) {
    volumes[k] = terms->settings->counting.regions > 0
        ? 1 / (gdouble) n_regions
        : data->weights[1 + k] / data->weights[0];
    shares[k] = is_rr ? volumes[k] : own->weights[1 + k] / own->weights[0];
  }
  xc_uniform_term (xcorr_counting_get_spec (terms->counting), n_regions, shares,
      volumes, &terms->estimate.terms[kind]);
  return TRUE;
}

static gboolean
fill_norms (XcorrTerms *terms, XcTermKind kind, GError **error)
{
  const XcorrTermPlan *plan = &terms->plans[kind];
  const guint n_splits = count_splits (terms, kind);
  gdouble *norms = terms->estimate.terms[kind].norms;

  for (guint split = 0; split < n_splits; split++) {
    g_autofree Sums *a = sum_sample (
        terms, (XcorrSample){ plan->first, split, n_splits }, error);
    g_autofree Sums *b = a == NULL
        ? NULL
        : sum_sample (
              terms, (XcorrSample){ plan->second, split, n_splits }, error);

    if (b == NULL)
      return FALSE;

    const XcSampleWeights first = { a->weights, a->squared_weights };
    const XcSampleWeights second = { b->weights, b->squared_weights };
    xc_add_norms (&first, plan->first != plan->second ? &second : NULL,
        terms->estimate.n_regions, norms);
  }
  if (norms[0] == 0)
    return GST_XCORR_BAD_FORMAT (error,
        "%s cannot be normalised, because all pairs of '%s' with '%s' together "
        "weigh 0; it takes two points whose weights are not 0%s",
        plan->name, xcorr_twopoint_pads[plan->first],
        xcorr_twopoint_pads[plan->second],
        n_splits > 1 ? " in one subset, so lower random-splits" : "");
  return TRUE;
}

static gdouble
work_of (const XcorrTerms *terms, XcTermKind kind, const Progress *progress)
{
  const XcorrTermPlan *plan = &terms->plans[kind];

  return (gdouble) progress->n_rows[plan->first] *
      (gdouble) progress->n_rows[plan->second] /
      (plan->first == plan->second ? 2 : 1) / count_splits (terms, kind);
}

static gboolean
fill_sums (
    XcorrTerms *terms, XcTermKind kind, Progress *progress, GError **error)
{
  const XcorrTermPlan *plan = &terms->plans[kind];
  const guint n_splits = count_splits (terms, kind);
  const gsize n_values = count_values (terms);
  g_autofree guint64 *n_pairs = new_numbers (n_values, error);
  g_autofree gdouble *sums =
      n_pairs != NULL ? new_numbers (n_values, error) : NULL;
  const XcPairCounts counts = { terms->estimate.n_regions, n_pairs, sums };

  if (sums == NULL)
    return FALSE;
  for (guint split = 0; split < n_splits; split++) {
    const XcorrSample first = { plan->first, split, n_splits };
    const XcorrSample second = { plan->second, split, n_splits };
    const gdouble from = progress->done / progress->total;

    progress->done += work_of (terms, kind, progress) / n_splits;
    xcorr_counting_set_progress (
        terms->counting, from, MIN (progress->done / progress->total, 1));
    if (!xcorr_counting_count (terms->counting, &first,
            plan->first != plan->second ? &second : NULL, &counts, error))
      return FALSE;
    for (gsize i = 0; i < n_values; i++)
      terms->estimate.terms[kind].sums[i] += sums[i];
  }
  if (kind == XC_TERM_DD) {
    terms->n_data_pairs = n_pairs;
    g_ptr_array_add (terms->memory, g_steal_pointer (&n_pairs));
  }
  return TRUE;
}

/* Sets @is_known if RR needs no count. */
static gboolean
recall_rr (XcorrTerms *terms, const GstXcorrStream *identity,
    const XcorrKeptRr *kept, gboolean *is_known, GError **error)
{
  gdouble *sums = terms->estimate.terms[XC_TERM_RR].sums;

  if (kept->identity != NULL &&
      gst_xcorr_stream_is_equal (kept->identity, identity)) {
    memcpy (sums, kept->sums, count_values (terms) * sizeof *sums);
    *is_known = TRUE;
    return TRUE;
  }
  *is_known = terms->settings->rr_location != NULL;
  return !*is_known || xcorr_saved_rr_read (terms, identity, sums, error);
}

static gboolean
start_terms (XcorrTerms *terms, GError **error)
{
  XcEstimate *estimate = &terms->estimate;
  const gdouble alpha = terms->settings->jackknife_alpha;

  g_ptr_array_set_size (terms->memory, 0);
  estimate->n_bins = xcorr_counting_n_bins (terms->counting);
  estimate->n_regions = xcorr_counting_n_regions (terms->counting);
  if (estimate->n_regions == 1)
    return GST_XCORR_BAD_FORMAT (error,
        "all points are in one region, and a jackknife needs two or more");
  estimate->alpha = terms->has_input[XCORR_RANDOMS]
      ? (alpha >= 0 ? alpha : xc_jackknife_alpha (estimate->n_regions))
      : XC_UNIFORM_ALPHA;

  for (XcTermKind kind = 0; kind < XC_N_TERMS; kind++) {
    XcTerm *term = &estimate->terms[kind];

    if (terms->plans[kind].name == NULL)
      continue;
    term->sums = xcorr_terms_allocate (terms, count_values (terms), error);
    if (term->sums == NULL)
      return FALSE;
    term->norms =
        xcorr_terms_allocate (terms, 1 + 2 * estimate->n_regions, error);
    if (term->norms == NULL ||
        !(xcorr_terms_is_analytic (terms, kind)
                ? fill_analytic (terms, kind, error)
                : fill_norms (terms, kind, error)))
      return FALSE;
  }
  if (terms->plans[XC_TERM_RD].name == NULL)
    estimate->terms[XC_TERM_RD] = estimate->terms[XC_TERM_DR];
  if (terms->plans[XC_TERM_SS].name == NULL)
    estimate->terms[XC_TERM_SS] = estimate->terms[XC_TERM_RR];
  return TRUE;
}

static guint
choose_splits (const XcorrTerms *terms, const gsize *n_rows)
{
  const gsize n_data = n_rows[XCORR_DATA];
  const gsize n_randoms =
      n_rows[terms->has_input[XCORR_RANDOMS] ? XCORR_RANDOMS : XCORR_SHIFTED];

  return terms->settings->random_splits > 0
      ? terms->settings->random_splits
      : (guint) CLAMP (
            (n_randoms + n_data / 2) / n_data, 1, XCORR_MAX_RANDOM_SPLITS);
}

gboolean
xcorr_terms_count (XcorrTerms *terms, const GstXcorrSlab *const *slabs,
    XcorrKeptRr *kept, GError **error)
{
  g_autoptr (GstXcorrStream) identity = NULL;
  gboolean is_known[XC_N_TERMS];
  Progress progress = { 0 };

  for (guint i = 0; i < XCORR_N_TWOPOINT_INPUTS; i++)
    progress.n_rows[i] = slabs[i] != NULL ? slabs[i]->end : 0;
  terms->n_splits = choose_splits (terms, progress.n_rows);
  if (!xcorr_counting_load (terms->counting, slabs, error) ||
      !start_terms (terms, error))
    return FALSE;

  for (XcTermKind kind = 0; kind < XC_N_TERMS; kind++)
    is_known[kind] = terms->plans[kind].name == NULL ||
        xcorr_terms_is_analytic (terms, kind);
  if (!is_known[XC_TERM_RR]) {
    identity = xcorr_saved_rr_identify (terms, error);
    if (identity == NULL ||
        !recall_rr (terms, identity, kept, &is_known[XC_TERM_RR], error))
      return FALSE;
  }

  for (XcTermKind kind = 0; kind < XC_N_TERMS; kind++)
    progress.total += is_known[kind] ? 0 : work_of (terms, kind, &progress);
  for (XcTermKind kind = 0; kind < XC_N_TERMS; kind++)
    if (!is_known[kind] && !fill_sums (terms, kind, &progress, error))
      return FALSE;
  xcorr_counting_set_progress (terms->counting, 1, 1);

  if (identity != NULL) {
    xcorr_kept_rr_clear (kept);
    kept->identity = g_steal_pointer (&identity);
    kept->sums = g_memdup2 (terms->estimate.terms[XC_TERM_RR].sums,
        count_values (terms) * sizeof (gdouble));
  }
  return TRUE;
}
