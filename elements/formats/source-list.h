/* Lists of radio sources, on the host. */
#pragma once

#include <glib.h>

#include "kernels/sky/sky.h"

/* No source is brighter, and sums of these stay far from a float's limit. */
#define XCORR_MAX_FLUX_JY 1e12

typedef struct {
  GPtrArray *names;     /* of the sources */
  GArray *sources;      /* of XcSource */
  GArray *components;   /* of XcComponent */
  GArray *fluxes;       /* of XcFlux */
  GArray *coefficients; /* of XcCoefficient */
  gchar *warning;       /* for the user, of what was left out; or NULL */
} XcorrSourceList;

XcorrSourceList *xcorr_source_list_new (void);
void xcorr_source_list_free (XcorrSourceList *list);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (XcorrSourceList, xcorr_source_list_free)

/* Reads RTS text. Errors name the file and the line. */
XcorrSourceList *xcorr_source_list_read (const gchar *path, GError **error);
/* Valid until @list changes. */
XcSky xcorr_source_list_get_sky (const XcorrSourceList *list);

/* For readers. Each source needs a component, and each component a flux. */
void xcorr_source_list_add_source (XcorrSourceList *list, const gchar *name);
/* Adds a point with the usual spectral index to the last source.
 * Returns: it, for the caller to change until the next is added. */
XcComponent *xcorr_source_list_add_component (
    XcorrSourceList *list, XcDirection direction);
/* Adds to the last component, in any order of frequency. */
gboolean xcorr_source_list_add_flux (
    XcorrSourceList *list, const XcFlux *flux, GError **error);
/* Adds to the last component, in any order. */
gboolean xcorr_source_list_add_coefficient (XcorrSourceList *list, gdouble n1,
    gdouble n2, gdouble value, GError **error);
