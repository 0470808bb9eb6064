/* Which counts twopoint needs, given its pads and settings. */
#include "elements/survey/twopoint-terms.h"
#include "kernels/estimator/uniform.h"
#include "plugin/error.h"

const gchar *const xcorr_twopoint_pads[] = { "data", "randoms", "data2",
  "randoms2", "shifted", "shifted2" };

static gboolean
check_pads (const XcorrTerms *terms, GError **error)
{
  static const XcorrTwopointInput needs[][2] = {
    { XCORR_RANDOMS2, XCORR_DATA2 },
    { XCORR_RANDOMS2, XCORR_RANDOMS },
    { XCORR_SHIFTED2, XCORR_DATA2 },
    { XCORR_SHIFTED2, XCORR_SHIFTED },
  };

  for (gsize i = 0; i < G_N_ELEMENTS (needs); i++)
    if (terms->has_input[needs[i][0]] && !terms->has_input[needs[i][1]])
      return GST_XCORR_BAD_SETTINGS (error,
          "the pad '%s' is linked, so '%s' must be too",
          xcorr_twopoint_pads[needs[i][0]], xcorr_twopoint_pads[needs[i][1]]);
  if (terms->has_input[XCORR_SHIFTED] &&
      terms->settings->estimator != XC_LANDY_SZALAY)
    return GST_XCORR_BAD_SETTINGS (error,
        "the pad 'shifted' is linked, and only estimator=landy-szalay is "
        "defined for shifted randoms");
  return TRUE;
}

static gboolean
check_randoms (const XcorrTerms *terms, GError **error)
{
  const XcorrTwopointSettings *settings = terms->settings;
  const gboolean has_randoms = terms->has_input[XCORR_RANDOMS];

  if (settings->rr_location == NULL && settings->rr_unchecked)
    return GST_XCORR_BAD_SETTINGS (
        error, "rr-unchecked is set, but load-rr names no file");
  if (settings->rr_location != NULL && !has_randoms)
    return GST_XCORR_BAD_SETTINGS (error,
        "load-rr is %s, but the pad 'randoms' is not linked; link the randoms "
        "that RR was counted from",
        settings->rr_location);
  if (settings->rr_location != NULL && terms->plans[XC_TERM_RR].name == NULL)
    return GST_XCORR_BAD_SETTINGS (error,
        "load-rr is %s, but estimator=davis-peebles uses no RR; unset it",
        settings->rr_location);
  if (has_randoms)
    return TRUE;

  if (!xc_uniform_is_possible (xcorr_counting_get_spec (terms->counting)))
    return GST_XCORR_BAD_SETTINGS (error,
        "the pad 'randoms' is not linked; only the modes r, s-mu and rp-pi in "
        "a box that is periodic on every axis need none. Set box, or give the "
        "element a name, such as name=t, and end a branch with ! t.randoms");
  if (settings->jackknife_alpha >= 0 &&
      settings->jackknife_alpha != XC_UNIFORM_ALPHA)
    return GST_XCORR_BAD_SETTINGS (error,
        "analytic randoms allow no jackknife-alpha but 0.5; unset it, or link "
        "the pad 'randoms'");
  return TRUE;
}

static XcorrTwopointInput
either (const XcorrTerms *terms, XcorrTwopointInput wanted,
    XcorrTwopointInput otherwise)
{
  return terms->has_input[wanted] ? wanted : otherwise;
}

static void
plan_terms (XcorrTerms *terms)
{
  const gboolean is_shifted = terms->has_input[XCORR_SHIFTED];
  const gboolean is_analytic = !terms->has_input[XCORR_RANDOMS];
  const XcorrTwopointInput d2 = either (terms, XCORR_DATA2, XCORR_DATA);
  const XcorrTwopointInput r2 = either (terms, XCORR_RANDOMS2, XCORR_RANDOMS);
  const XcorrTwopointInput s1 = either (terms, XCORR_SHIFTED, XCORR_RANDOMS);
  const XcorrTwopointInput s2 =
      either (terms, XCORR_SHIFTED2, either (terms, XCORR_SHIFTED, r2));
  XcorrTermPlan *plans = terms->plans;

  /* Analytic randoms give every estimator one value, and this the least
   * scatter among realisations. */
  terms->estimate.estimator =
      is_analytic ? XC_LANDY_SZALAY : (XcEstimator) terms->settings->estimator;
  plans[XC_TERM_DD] = (XcorrTermPlan){ "dd", XCORR_DATA, d2 };
  plans[XC_TERM_DR] =
      (XcorrTermPlan){ is_shifted ? "ds" : "dr", XCORR_DATA, s2 };
  plans[XC_TERM_RR] = (XcorrTermPlan){ "rr", XCORR_RANDOMS, r2 };
  if (d2 != XCORR_DATA)
    plans[XC_TERM_RD] = (XcorrTermPlan){ is_shifted ? "sd" : "rd", d2, s1 };
  if (is_shifted)
    plans[XC_TERM_SS] = (XcorrTermPlan){ "ss", s1, s2 };

  for (XcTermKind kind = 0; kind < XC_N_TERMS; kind++)
    if (!terms->settings->all_counts &&
        !xc_estimator_uses (terms->estimate.estimator, kind))
      plans[kind].name = NULL;
}

gboolean
xcorr_terms_init (XcorrTerms *terms, XcContext *context,
    XcorrTwopointSettings *settings, const GstXcorrStream *const *streams,
    GError **error)
{
  *terms = (XcorrTerms){ .settings = settings,
    .memory = g_ptr_array_new_with_free_func (g_free) };
  for (guint i = 0; i < XCORR_N_TWOPOINT_INPUTS; i++)
    terms->has_input[i] = streams[i] != NULL;
  if (!check_pads (terms, error))
    return FALSE;

  plan_terms (terms);
  terms->counting = xcorr_counting_new (context, &settings->counting, streams,
      xcorr_twopoint_pads, XCORR_N_TWOPOINT_INPUTS,
      either (terms, XCORR_RANDOMS, XCORR_DATA), error);
  return terms->counting != NULL && check_randoms (terms, error);
}

void
xcorr_terms_clear (XcorrTerms *terms)
{
  g_clear_pointer (&terms->counting, xcorr_counting_free);
  g_clear_pointer (&terms->memory, g_ptr_array_unref);
}
