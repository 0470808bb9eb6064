/* Points for the kernels that run only on the host. */
#include <stdlib.h>

#include "elements/survey/counting-private.h"

/* Does nothing unless @succeeded is set, and clears that if it fails. */
static gpointer
copy_column (XcContext *context, const XcPoints *points, gconstpointer column,
    gsize item_size, gboolean *succeeded)
{
  const gsize size = ((points->count - 1) * points->stride + 1) * item_size;

  if (column == NULL || !*succeeded)
    return NULL;

  gpointer copy = xc_host_alloc (size, &context->error);
  *succeeded = copy != NULL && xc_download (context, copy, column, size);
  return copy;
}

gboolean
xcorr_host_points_fetch (
    XcorrHostPoints *host, XcContext *context, const XcPoints *points)
{
  gboolean succeeded = TRUE;

  host->points = *points;
  host->points.redshift = NULL;
  if (context->backend == XC_BACKEND_CPU || points->count == 0)
    return TRUE;

  for (guint k = 0; k < 3; k++)
    host->points.position[k] = host->copies[k] = copy_column (
        context, points, points->position[k], sizeof (gdouble), &succeeded);
  host->points.weight = host->copies[3] = copy_column (
      context, points, points->weight, sizeof (gdouble), &succeeded);
  host->points.region = host->copies[4] = copy_column (
      context, points, points->region, sizeof (gint32), &succeeded);
  return succeeded;
}

void
xcorr_host_points_clear (XcorrHostPoints *host)
{
  for (gsize i = 0; i < G_N_ELEMENTS (host->copies); i++)
    g_clear_pointer (&host->copies[i], free);
}
