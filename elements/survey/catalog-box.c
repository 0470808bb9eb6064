#include "elements/survey/catalog-box.h"

#include <math.h>

#include "elements/survey/column-names.h"

/* What @step makes of a particle at rest, with @place for each coordinate. */
static gdouble
map_place (const XcorrCatalogPlan *plan, const XcorrStep *step, gdouble place)
{
  const XcorrColumnFile *file = plan->file;
  gdouble result;

  if (step->expression == NULL)
    return place;

  g_autofree gdouble *row = g_new0 (gdouble, file->slots->len);
  for (gint role = GST_XCORR_ROLE_X; role <= GST_XCORR_ROLE_Z; role++) {
    const gint column = xcorr_column_find_for_role (file, role);

    for (guint slot = 0; column >= 0 && slot < file->slots->len; slot++)
      if (xcorr_column_in_slot (file, slot) == column)
        row[slot] = place;
  }
  xcorr_expression_evaluate (step->expression, row, 1, 1, &result);
  return result;
}

gdouble
xcorr_catalog_box_find_side (const XcorrCatalogPlan *plan)
{
  const gdouble own = plan->file->box_size;

  if (own == 0)
    return 0;

  const gdouble side = map_place (plan, &plan->steps[GST_XCORR_ROLE_X], own);
  /* Halving is exact, so a plain factor passes without a tolerance. */
  for (gint role = GST_XCORR_ROLE_X; role <= GST_XCORR_ROLE_Z; role++)
    if (map_place (plan, &plan->steps[role], own) != side ||
        map_place (plan, &plan->steps[role], own / 2) != side / 2)
      return NAN;
  return side > 0 && isfinite (side) ? side : NAN;
}
