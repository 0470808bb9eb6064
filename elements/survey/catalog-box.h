/* The side of a snapshot's box, once `columns` has computed the positions. */
#pragma once

#include "elements/survey/catalog-plan.h"

/* Gives 0 for a file without a box, and NaN unless x, y and z are all the
 * file's positions times one factor, plus terms in other columns. */
gdouble xcorr_catalog_box_find_side (const XcorrCatalogPlan *plan);
