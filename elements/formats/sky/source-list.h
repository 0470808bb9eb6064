/* Lists of radio sources, on the host. */
#pragma once

#include <glib.h>

#include "kernels/sky/sky.h"

/* No source is brighter, and sums of these stay far from a float's limit. */
#define XCORR_MAX_FLUX_JY 1e12
/* Of synchrotron emission. */
#define XCORR_USUAL_SPECTRAL_INDEX (-0.8)

typedef struct {
  GPtrArray *names;     /* of the sources */
  GArray *sources;      /* of XcSource */
  GArray *components;   /* of XcComponent */
  GArray *fluxes;       /* of XcFlux */
  GArray *coefficients; /* of XcCoefficient */
  gchar *warning;       /* for the user, of what was left out; or NULL */

  /*< private >*/
  guint stokes; /* whose spectrum is being described */
} XcorrSourceList;

XcorrSourceList *xcorr_source_list_new (void);
void xcorr_source_list_free (XcorrSourceList *list);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (XcorrSourceList, xcorr_source_list_free)

/* Reads RTS text, hyperdrive's YAML or JSON, or FITS, told apart by content.
 * Errors name the file, and the line or the row and column. */
XcorrSourceList *xcorr_source_list_read (const gchar *path, GError **error);
/* Valid until @list changes. */
XcSky xcorr_source_list_get_sky (const XcorrSourceList *list);

/* For readers. Each source needs a component, and each component a flux. */
void xcorr_source_list_add_source (XcorrSourceList *list, const gchar *name);
/* Adds a point with the usual spectral index to the last source.
 * Returns: it, for the caller to change until the next is added. */
XcComponent *xcorr_source_list_add_component (
    XcorrSourceList *list, XcDirection direction);
/* The same for a direction that is not yet checked. */
XcComponent *xcorr_source_list_add_at_degrees (
    XcorrSourceList *list, gdouble ra, gdouble dec, GError **error);

/* The rest change the last component. */

/* The axes are in a unit of which @per_degree make a degree. */
gboolean xcorr_source_list_set_shape (XcorrSourceList *list, XcShape shape,
    gdouble angle_deg, gdouble major, gdouble minor, gdouble per_degree,
    GError **error);
/* In any order. */
gboolean xcorr_source_list_add_coefficient (XcorrSourceList *list, gdouble n1,
    gdouble n2, gdouble value, GError **error);
/* Gives Q, U or V (1 to 3) a spectrum of its own, which the next two calls then
 * describe. */
void xcorr_source_list_begin_spectrum (XcorrSourceList *list, guint stokes);
/* In any order of frequency. */
gboolean xcorr_source_list_add_flux (
    XcorrSourceList *list, const XcFlux *flux, GError **error);
gboolean xcorr_source_list_set_power_law (
    XcorrSourceList *list, gdouble index, gdouble curvature, GError **error);
