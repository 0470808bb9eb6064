/* twopoint: the two-point correlation function of a catalogue, or between two,
 * with its errors.
 *
 * In:  data, and unless it fills a periodic box randoms; optionally data2,
 *      randoms2, shifted and shifted2. All are catalogues.
 * Out: tables of xi and the counts, multipoles or wp, and jackknife covariances
 *
 *   twopoint name=t mode=r bins=lin:1:41:10 ! tablesink location=xi.txt
 *       catalogsrc location=data.fits ! t.data
 *       catalogsrc location=randoms.fits ! t.randoms
 */
#include "elements/survey/number-text.h"
#include "elements/survey/twopoint-result.h"
#include "elements/survey/twopoint-saved.h"
#include "gst/xcorr/define.h"
#include "gst/xcorr/element.h"
#include "gst/xcorr/properties.h"
#include "plugin/content/notes.h"
#include "plugin/error.h"

#define DEFAULT_MAX_ELL 4
/* 32 MiB. */
#define DEFAULT_MAX_COVARIANCE_BINS 2048
/* Randoms that fit the data give DR = RR, however the data clusters. With at
 * least so many points and pairs, chance does not part them by this factor. */
#define MISFIT_FACTOR 2
#define MISFIT_MIN_POINTS 100
#define MISFIT_MIN_PAIRS 1000

GST_XCORR_DEFINE_ENUM (estimator_get_type, "GstTwopointEstimator",
    { XC_LANDY_SZALAY, "(DD - 2 DR + RR) / RR", "landy-szalay" },
    { XC_NATURAL, "DD / RR - 1, of Peebles and Hauser", "natural" },
    { XC_DAVIS_PEEBLES, "DD / DR - 1", "davis-peebles" },
    { XC_HAMILTON, "DD RR / DR^2 - 1", "hamilton" },
    { XC_HEWETT, "(DD - DR) / RR", "hewett" })

struct _GstTwopoint {
  GstXcorrElement parent;

  XcorrTwopointSettings settings;
  gboolean fixed_reference;

  XcorrTerms terms;
  /* It outlasts release, which every catalogue of another length causes. */
  XcorrKeptRr kept;
};

GST_XCORR_DEFINE_ELEMENT (twopoint, GstTwopoint, gst_twopoint, TWOPOINT,
    GstXcorrElement, GST_XCORR_TYPE_ELEMENT)

/* The ranks merge their counts, so each has the whole result. */
static void
mark_copy (const GstTwopoint *self, GstXcorrStream *output)
{
  const GstXcorrPart part = gst_xcorr_shard_take (
      &self->settings.counting.shard, GST_XCORR_PART_COPY);

  gst_xcorr_stream_set_part (output, &part);
}

static gboolean
configure (GstXcorrElement *element, const GstXcorrStream *const *inputs,
    GstXcorrStream *output, GError **error)
{
  GstTwopoint *self = GST_TWOPOINT (element);

  if (self->settings.max_ell % 2 != 0)
    return GST_XCORR_BAD_SETTINGS (error,
        "max-ell is %u, but bins of |mu| give only even multipoles",
        self->settings.max_ell);
  gst_xcorr_element_want_whole_arrays (element);
  gst_xcorr_element_drop_other_planes (element);
  if (!xcorr_terms_init (&self->terms, GST_XCORR_CONTEXT_OF (element),
          &self->settings, inputs, error))
    return FALSE;

  /* The other planes depend on the regions, which only the data tells. */
  g_autofree gchar *edges = xcorr_counting_describe (
      self->terms.counting, output, XCORR_XI, XC_FORMAT_F64, error);
  mark_copy (self, output);
  return edges != NULL &&
      xcorr_result_forecast (GST_ELEMENT (self), &self->terms, output, error);
}

static gboolean
add_notes (const XcorrTerms *terms, GstXcorrStream *output, GError **error)
{
  g_autoptr (GEnumClass) estimators = g_type_class_ref (estimator_get_type ());
  const XcEstimate *estimate = &terms->estimate;

  gst_xcorr_stream_set_note (output, "estimator",
      g_enum_get_value (estimators, terms->settings->estimator)->value_nick);
  gst_xcorr_stream_set_note (output, "randoms",
      terms->has_input[XCORR_RANDOMS] ? "catalogue" : "analytic");
  xcorr_note_number (output, XCORR_SPLITS_NOTE, terms->n_splits);
  /* Nothing vouches for such an RR, so a later run must not take it. */
  if (terms->settings->rr_unchecked)
    gst_xcorr_stream_set_note (output, XCORR_UNCHECKED_NOTE, "true");
  gst_xcorr_stream_set_note (
      output, "errors", estimate->n_regions > 0 ? "jackknife" : "poisson");
  if (estimate->n_regions > 0) {
    xcorr_note_number (
        output, "jackknife-regions", (gdouble) estimate->n_regions);
    xcorr_note_number (output, "jackknife-alpha", estimate->alpha);
  }

  for (XcTermKind kind = 0; kind < XC_N_TERMS; kind++) {
    const gchar *column = xcorr_terms_column (terms, kind);
    g_autofree gchar *name = g_strconcat (column, "-norm", NULL);

    if (column != NULL)
      xcorr_note_number (output, name, estimate->terms[kind].norms[0]);
  }
  for (guint i = 0; i < XCORR_N_TWOPOINT_INPUTS; i++)
    if (terms->has_input[i] &&
        !xcorr_counting_note_catalog (
            terms->counting, i, xcorr_twopoint_pads[i], output, error))
      return FALSE;
  return TRUE;
}

/* The share of all its pairs that a term has in the bins. */
static gdouble
share_in_bins (const XcEstimate *estimate, XcTermKind kind)
{
  const XcTerm *term = &estimate->terms[kind];
  gdouble sum = 0;

  for (gsize bin = 0; bin < estimate->n_bins; bin++)
    sum += term->sums[bin];
  return sum / term->norms[0];
}

/* @kind is DR or RD. */
static void
warn_of_misfit (
    GstTwopoint *self, XcTermKind kind, const GstXcorrSlab *const *inputs)
{
  const XcorrTerms *terms = &self->terms;
  const XcorrTermPlan *plan = &terms->plans[kind];

  if (plan->name == NULL || terms->plans[XC_TERM_RR].name == NULL ||
      xcorr_terms_is_analytic (terms, kind))
    return;

  const gdouble n_data = (gdouble) inputs[plan->first]->end;
  const gdouble n_randoms = (gdouble) inputs[plan->second]->end;
  const gdouble n_partners = MIN (n_data, n_randoms / 2 / terms->n_splits);
  const gdouble expected = share_in_bins (&terms->estimate, XC_TERM_SS);
  if (n_data < MISFIT_MIN_POINTS ||
      expected * n_partners * n_randoms < MISFIT_MIN_PAIRS)
    return;

  const gdouble ratio = share_in_bins (&terms->estimate, kind) / expected;
  if (ratio < 1.0 / MISFIT_FACTOR || ratio > MISFIT_FACTOR)
    GST_ELEMENT_WARNING (self, STREAM, FAILED,
        ("%s is %.0f%% of what it would be if the randoms filled the volume of "
         "'%s', so xi is not to be trusted; check the columns, units, mask and "
         "n(z), or set box",
            plan->name, 100 * ratio, xcorr_twopoint_pads[plan->first]),
        (NULL));
}

static gboolean
fill (GstXcorrElement *element, GstXcorrSlab *slab, gpointer user_data,
    GError **error)
{
  const XcorrTwopointResult *result = user_data;

  for (guint i = 0; i < slab->info->n_planes; i++)
    if (result->planes[i] != NULL &&
        !xc_upload (GST_XCORR_CONTEXT_OF (element), slab->planes[i],
            result->planes[i], slab->layout.sizes[i]))
      return FALSE;
  return xcorr_counting_fill_edges (
      GST_TWOPOINT (element)->terms.counting, slab);
}

static gboolean
process (
    GstXcorrElement *element, const GstXcorrSlab *const *inputs, GError **error)
{
  GstTwopoint *self = GST_TWOPOINT (element);
  g_autoptr (GstXcorrStream) output = gst_xcorr_stream_new ();
  XcorrTwopointResult result = { .stream = output };

  if (!xcorr_terms_count (&self->terms, inputs, &self->kept, error))
    return FALSE;
  xcorr_counting_post_work (self->terms.counting, GST_ELEMENT (self));
  if (self->settings.counting.shard.rank == 0) {
    warn_of_misfit (self, XC_TERM_DR, inputs);
    warn_of_misfit (self, XC_TERM_RD, inputs);
  }
  if (!xcorr_result_make (
          &result, GST_XCORR_CONTEXT_OF (element), &self->terms, error))
    return FALSE;
  mark_copy (self, output);
  return add_notes (&self->terms, output, error) &&
      gst_xcorr_element_describe_again (element, output, error) &&
      gst_xcorr_element_push (element, 0, gst_xcorr_info_length (&output->info),
          fill, &result, error);
}

static void
release (GstXcorrElement *element)
{
  xcorr_terms_clear (&GST_TWOPOINT (element)->terms);
}

static GstStateChangeReturn
change_state (GstElement *element, GstStateChange transition)
{
  GstTwopoint *self = GST_TWOPOINT (element);
  static const guint companions[] = { XCORR_DATA2, XCORR_SHIFTED,
    XCORR_SHIFTED2 };

  if (transition == GST_STATE_CHANGE_READY_TO_PAUSED)
    for (gsize i = 0; i < G_N_ELEMENTS (companions); i++)
      gst_xcorr_element_set_input_mode (GST_XCORR_ELEMENT (self), companions[i],
          self->fixed_reference ? GST_XCORR_INPUT_WHOLE_FIRST
                                : GST_XCORR_INPUT_IN_STEP_OR_FIXED);

  const GstStateChangeReturn result =
      xcorr_count_memory_change_state (&self->settings.counting.memory, element,
          gst_twopoint_parent_class, transition);
  if (transition == GST_STATE_CHANGE_PAUSED_TO_READY)
    xcorr_kept_rr_clear (&self->kept);
  return result;
}

#define SETTING(member) offsetof (GstTwopoint, settings.member)

static void
add_properties (GstTwopointClass *klass)
{
  xcorr_count_settings_install (klass, SETTING (counting));
  GST_XCORR_ADD_PROPERTY (klass, SETTING (estimator), enum, "estimator",
      "Estimator", "How the normalised counts become xi", estimator_get_type (),
      XC_LANDY_SZALAY);
  GST_XCORR_ADD_PROPERTY (klass, SETTING (all_counts), boolean, "all-counts",
      "All counts", "Also make the counts that only other estimators need",
      FALSE);
  GST_XCORR_ADD_PROPERTY (klass, SETTING (random_splits), uint, "random-splits",
      "Random splits",
      "Count RR only within each of so many subsets of the randoms; 0 makes "
      "them about as large as the data",
      0, XCORR_MAX_RANDOM_SPLITS, 1);
  GST_XCORR_ADD_PROPERTY (klass, SETTING (rr_location), string, "load-rr",
      "RR location",
      "Take RR from this result of twopoint, or of paircount on the randoms",
      NULL);
  GST_XCORR_ADD_PROPERTY (klass, SETTING (rr_unchecked), boolean,
      "rr-unchecked", "RR unchecked",
      "load-rr is another program's text, with a row for each bin and RR in "
      "the last column, so its settings cannot be checked",
      FALSE);
  GST_XCORR_ADD_PROPERTY (klass, SETTING (jackknife_alpha), double,
      "jackknife-alpha", "Jackknife alpha",
      "The share of its pairs with other regions that a region takes away; 1 "
      "is the plain jackknife, and -1 is K / (2 + sqrt(2) (K - 1))",
      -1, 1, -1);
  GST_XCORR_ADD_PROPERTY (klass, SETTING (max_ell), uint, "max-ell",
      "Highest multipole", "The last of the even multipoles of mode=s-mu", 0,
      XCORR_MAX_ELL, DEFAULT_MAX_ELL);
  GST_XCORR_ADD_PROPERTY (klass, SETTING (max_covariance_bins), uint,
      "max-covariance-bins", "Most bins of a covariance",
      "A covariance with more rows than this is left out", 0, XC_PAIR_MAX_BINS,
      DEFAULT_MAX_COVARIANCE_BINS);
  GST_XCORR_ADD_PROPERTY (klass, offsetof (GstTwopoint, fixed_reference),
      boolean, "fixed-reference", "Fixed reference",
      "Keep the one catalogue of data2, shifted and shifted2 for every "
      "catalogue of data, even if it comes in several buffers",
      FALSE);
}

static void
gst_twopoint_class_init (GstTwopointClass *klass)
{
  GstXcorrElementClass *base = GST_XCORR_ELEMENT_CLASS (klass);

  base->configure = configure;
  base->process = process;
  base->release = release;
  GST_ELEMENT_CLASS (klass)->change_state = change_state;
  for (guint i = 0; i < XCORR_N_TWOPOINT_INPUTS; i++)
    gst_xcorr_element_class_add_input (base, xcorr_twopoint_pads[i],
        i == XCORR_DATA ? GST_XCORR_INPUT_ALWAYS : GST_XCORR_INPUT_OPTIONAL,
        i == XCORR_RANDOMS || i == XCORR_RANDOMS2 ? GST_XCORR_INPUT_WHOLE_FIRST
                                                  : GST_XCORR_INPUT_IN_STEP);
  add_properties (klass);
  gst_xcorr_class_set_memory_advice (klass,
      "use fewer bins or regions, a smaller grid, or fewer points with "
      "catalogsrc's where or max-rows");
  gst_element_class_set_static_metadata (GST_ELEMENT_CLASS (klass),
      "Two-point function", "Filter/Analyzer/Survey",
      "Estimates a correlation function and its covariance from data and "
      "randoms",
      "The gst-xcorr authors");
}

static void
gst_twopoint_init (GstTwopoint *self)
{
}
