#include "elements/formats/sky/source-list.h"

#include "elements/formats/file-error.h"

/* Of a spectral index or curvature. */
#define MAX_EXPONENT 100
/* They are fractions of the flux. */
#define MAX_COEFFICIENT 1e6
/* Of fluxes or coefficients in a component, which are kept in order. */
#define MAX_TERMS 20000

#define LAST(array, Type) (&g_array_index (array, Type, (array)->len - 1))

XcorrSourceList *
xcorr_source_list_new (void)
{
  const XcorrSourceList list = { g_ptr_array_new_with_free_func (g_free),
    g_array_new (FALSE, FALSE, sizeof (XcSource)),
    g_array_new (FALSE, FALSE, sizeof (XcComponent)),
    g_array_new (FALSE, FALSE, sizeof (XcFlux)),
    g_array_new (FALSE, FALSE, sizeof (XcCoefficient)), NULL, 0 };

  return g_memdup2 (&list, sizeof list);
}

void
xcorr_source_list_free (XcorrSourceList *list)
{
  g_ptr_array_unref (list->names);
  g_array_unref (list->sources);
  g_array_unref (list->components);
  g_array_unref (list->fluxes);
  g_array_unref (list->coefficients);
  g_free (list->warning);
  g_free (list);
}

XcSky
xcorr_source_list_get_sky (const XcorrSourceList *list)
{
  return (XcSky){ list->sources->len, list->components->len, list->fluxes->len,
    list->coefficients->len, (const XcSource *) list->sources->data,
    (const XcComponent *) list->components->data,
    (const XcFlux *) list->fluxes->data,
    (const XcCoefficient *) list->coefficients->data };
}

void
xcorr_source_list_add_source (XcorrSourceList *list, const gchar *name)
{
  const XcSource source = { .first_component = list->components->len };

  g_ptr_array_add (list->names, g_strdup (name));
  g_array_append_val (list->sources, source);
}

XcComponent *
xcorr_source_list_add_component (XcorrSourceList *list, XcDirection direction)
{
  const XcComponent component = { .direction = direction,
    .source = list->sources->len - 1,
    .first_coefficient = list->coefficients->len };

  LAST (list->sources, XcSource)->n_components++;
  g_array_append_val (list->components, component);
  xcorr_source_list_begin_spectrum (list, 0);
  return LAST (list->components, XcComponent);
}

XcComponent *
xcorr_source_list_add_at_degrees (
    XcorrSourceList *list, gdouble ra, gdouble dec, GError **error)
{
  if (fabs (ra) <= 360 && fabs (dec) <= 90)
    return xcorr_source_list_add_component (
        list, (XcDirection){ ra * XC_DEGREE, dec * XC_DEGREE });
  (void) xcorr_file_fail (error,
      "the position is %g, %g, but it must be a right ascension of at most 360 "
      "degrees and a declination from -90 to 90",
      ra, dec);
  return NULL;
}

gboolean
xcorr_source_list_set_shape (XcorrSourceList *list, XcShape shape,
    gdouble angle_deg, gdouble major, gdouble minor, gdouble per_degree,
    GError **error)
{
  XcComponent *component = LAST (list->components, XcComponent);

  if (MIN (major, minor) < 0 || MAX (major, minor) > 360 * per_degree)
    return xcorr_file_fail (error,
        "the axes are %g and %g, but they must be from 0 to %.0f, a full turn",
        major, minor, 360 * per_degree);
  component->shape = shape;
  component->angle = angle_deg * XC_DEGREE;
  component->major = major / per_degree * XC_DEGREE;
  component->minor = minor / per_degree * XC_DEGREE;
  return TRUE;
}

static XcSpectrum *
last_spectrum (XcorrSourceList *list)
{
  return &LAST (list->components, XcComponent)->spectra[list->stokes];
}

void
xcorr_source_list_begin_spectrum (XcorrSourceList *list, guint stokes)
{
  list->stokes = stokes;
  *last_spectrum (list) = (XcSpectrum){ .first_flux = list->fluxes->len,
    .index = XCORR_USUAL_SPECTRAL_INDEX };
}

gboolean
xcorr_source_list_set_power_law (
    XcorrSourceList *list, gdouble index, gdouble curvature, GError **error)
{
  last_spectrum (list)->index = index;
  last_spectrum (list)->curvature = curvature;
  return (fabs (index) <= MAX_EXPONENT && fabs (curvature) <= MAX_EXPONENT) ||
      xcorr_file_fail (error,
          "the spectral index is %g and the curvature %g, but their sizes must "
          "be at most %d",
          index, curvature, MAX_EXPONENT);
}

gboolean
xcorr_source_list_add_flux (
    XcorrSourceList *list, const XcFlux *flux, GError **error)
{
  XcSpectrum *spectrum = last_spectrum (list);
  const XcFlux *fluxes = (const XcFlux *) list->fluxes->data;
  guint at = list->fluxes->len;

  if (spectrum->n_fluxes == MAX_TERMS)
    return xcorr_file_fail (
        error, "a component may have at most %d fluxes", MAX_TERMS);
  if (!(flux->frequency_hz > 0))
    return xcorr_file_fail (error,
        "the frequency is %g Hz, but it must be above 0", flux->frequency_hz);
  for (gsize i = 0; i < G_N_ELEMENTS (flux->stokes); i++)
    if (!(fabs (flux->stokes[i]) <= XCORR_MAX_FLUX_JY))
      return xcorr_file_fail (error,
          "a flux is %g Jy, but its size must be at most %g", flux->stokes[i],
          XCORR_MAX_FLUX_JY);

  for (; at > spectrum->first_flux &&
       fluxes[at - 1].frequency_hz >= flux->frequency_hz;
       at--)
    if (fluxes[at - 1].frequency_hz == flux->frequency_hz)
      return xcorr_file_fail (error,
          "the component already has a flux at %.10g Hz; remove one of the two",
          flux->frequency_hz);
  g_array_insert_vals (list->fluxes, at, flux, 1);
  spectrum->n_fluxes++;
  return TRUE;
}

static gboolean
is_order (gdouble n)
{
  return n >= 0 && n <= XC_SHAPELET_MAX_ORDER && n == floor (n);
}

gboolean
xcorr_source_list_add_coefficient (XcorrSourceList *list, gdouble n1,
    gdouble n2, gdouble value, GError **error)
{
  XcComponent *component = LAST (list->components, XcComponent);
  XcCoefficient *terms = (XcCoefficient *) list->coefficients->data;
  guint at = list->coefficients->len;

  if (component->n_coefficients == MAX_TERMS)
    return xcorr_file_fail (
        error, "a shapelet may have at most %d coefficients", MAX_TERMS);
  if (!is_order (n1) || !is_order (n2))
    return xcorr_file_fail (error,
        "the shapelet's orders are %g and %g, but they must be whole numbers "
        "from 0 to %d",
        n1, n2, XC_SHAPELET_MAX_ORDER);
  if (!(fabs (value) <= MAX_COEFFICIENT))
    return xcorr_file_fail (error,
        "the coefficient is %g, but its size must be at most %g", value,
        MAX_COEFFICIENT);

  const XcCoefficient term = { (guint16) n1, (guint16) n2, (gfloat) value };
  while (at > component->first_coefficient &&
      (terms[at - 1].n1 != term.n1 ? terms[at - 1].n1 > term.n1
                                   : terms[at - 1].n2 > term.n2))
    at--;
  g_array_insert_val (list->coefficients, at, term);
  component->n_coefficients++;
  return TRUE;
}
