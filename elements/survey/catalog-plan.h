/* How one file's columns become a catalogue's: what is read into the slots of
 * a batch, and what is computed there. */
#pragma once

#include "elements/formats/catalog/column-file.h"
#include "elements/formats/catalog/expression.h"
#include "plugin/content/catalog.h"

/* catalogsrc's properties; the text may be NULL. */
typedef struct {
  gchar *columns;
  gchar *where;
  gchar *weight;
  gchar *hdu;
  gchar *dataset;
  guint64 max_rows;
} XcorrCatalogSettings;

/* After the roles come the steps of these properties. */
enum {
  XCORR_STEP_WEIGHT = GST_XCORR_N_ROLES,
  XCORR_STEP_WHERE,
  XCORR_N_STEPS,
};

typedef struct {
  gchar *text;                 /* NULL for a step that is not there */
  gint column;                 /* or -1 */
  XcorrExpression *expression; /* or NULL */
  gint slot;                   /* -1 if nothing needs it */
} XcorrStep;

typedef struct {
  XcorrColumnFile *file;
  XcorrStep steps[XCORR_N_STEPS];
  guint roles;             /* a bit for each that comes out */
  gboolean guesses_box;    /* x y z, from the number of columns alone */
  gboolean guesses_weight; /* and w too */
  /* For each slot, as gint: the one that says where it has no value, or -1. */
  GArray *mask_slots;
} XcorrCatalogPlan;

/* Opens the file and starts it. One with a vacancy gets no steps. */
XcorrCatalogPlan *xcorr_catalog_plan_new (
    const gchar *path, const XcorrCatalogSettings *settings, GError **error);
void xcorr_catalog_plan_free (XcorrCatalogPlan *plan);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (XcorrCatalogPlan, xcorr_catalog_plan_free)

/* The step whose values come out as @role. */
const XcorrStep *xcorr_catalog_plan_get_output (
    const XcorrCatalogPlan *plan, GstXcorrRole role);
/* Returns: (transfer full): such as "ra=RA,dec=DEC". */
gchar *xcorr_catalog_plan_describe (const XcorrCatalogPlan *plan);
