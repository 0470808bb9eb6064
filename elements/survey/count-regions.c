/* Gives points their jackknife regions, from a column or by making them. */
#include <stdlib.h>
#include <string.h>

#include "elements/survey/counting-private.h"
#include "kernels/regions/regions.h"

gboolean
xcorr_regions_plan (XcorrCounting *counting, GError **error)
{
  const XcorrPointSource *with = NULL;
  const XcorrPointSource *without = NULL;

  for (guint i = 0; i < counting->n_inputs; i++) {
    const XcorrPointSource *source = &counting->sources[i];

    if (source->name != NULL)
      *(source->region_plane >= 0 ? &with : &without) = source;
  }

  counting->has_regions = counting->plan.regions > 0 || with != NULL;
  if (counting->has_regions && counting->plan.method == XCORR_METHOD_GRID)
    return GST_XCORR_BAD_SETTINGS (error,
        "method=grid cannot count by region; set method=exact, or do without "
        "the property `regions` and the column `region`");
  if (counting->plan.regions == 0 && with != NULL && without != NULL)
    return GST_XCORR_BAD_FORMAT (error,
        "'%s' has the column region, but '%s' has not; give it to both or to "
        "neither, or have regions made for both, as with regions=64",
        with->name, without->name);
  return TRUE;
}

/* Where @label is among the labels, or where it belongs. */
static gsize
find_label (const XcorrCounting *counting, gint32 label)
{
  gsize low = 0;
  gsize high = counting->n_regions;

  while (low < high) {
    const gsize middle = (low + high) / 2;

    if (counting->region_labels[middle] < label)
      low = middle + 1;
    else
      high = middle;
  }
  return low;
}

static gboolean
collect_labels (XcorrCounting *counting, const XcorrPointSource *source,
    const gint32 *column, GError **error)
{
  gint32 *labels = counting->region_labels;

  for (gsize row = 0; row < source->n_rows; row++) {
    const gsize at = find_label (counting, column[row]);

    if (at < counting->n_regions && labels[at] == column[row])
      continue;
    if (counting->n_regions == XC_PAIR_MAX_REGIONS)
      return GST_XCORR_BAD_FORMAT (error,
          "with the column region of '%s' there are over %d different regions, "
          "which is the most; merge some, or set the property `regions`",
          source->name, XC_PAIR_MAX_REGIONS);
    memmove (labels + at + 1, labels + at,
        (counting->n_regions++ - at) * sizeof *labels);
    labels[at] = column[row];
  }
  return TRUE;
}

/* These two fill a host array of @indices for each input that has one. */
static gboolean
read_regions (XcorrCounting *counting, const GstXcorrSlab *const *slabs,
    gint32 *const *indices, GError **error)
{
  counting->n_regions = 0;
  for (guint i = 0; i < counting->n_inputs; i++) {
    const XcorrPointSource *source = &counting->sources[i];

    if (indices[i] != NULL &&
        !(xc_download (&counting->context, indices[i],
              slabs[i]->planes[source->region_plane],
              source->n_rows * sizeof (gint32)) &&
            collect_labels (counting, source, indices[i], error)))
      return FALSE;
  }

  for (guint i = 0; i < counting->n_inputs; i++)
    for (gsize row = 0; indices[i] != NULL && row < counting->sources[i].n_rows;
         row++)
      indices[i][row] = (gint32) find_label (counting, indices[i][row]);
  return TRUE;
}

static gboolean
label_input (XcorrCounting *counting, const XcRegions *regions, guint input,
    gint32 *indices)
{
  g_auto (XcorrHostPoints) host = { 0 };

  return xcorr_host_points_fetch (
             &host, &counting->context, &counting->sources[input].points) &&
      xc_regions_label (&counting->host, regions, &host.points, indices);
}

static gboolean
make_regions (XcorrCounting *counting, gint32 *const *indices)
{
  const XcorrCountPlan *plan = &counting->plan;
  const XcorrPointSource *model = &counting->sources[counting->region_source];
  XcRegionSpec spec = { .n_regions = plan->regions,
    .by_direction = plan->uses_angles || xcorr_point_source_is_on_sky (model) };
  g_auto (XcorrHostPoints) host = { 0 };

  counting->n_regions = plan->regions;
  for (guint i = 0; i < plan->regions; i++)
    counting->region_labels[i] = (gint32) i;
  memcpy (spec.box, plan->spec.box, sizeof spec.box);
  if (!xcorr_host_points_fetch (&host, &counting->context, &model->points))
    return FALSE;

  XcRegions *regions = xc_regions_new (&counting->host, &spec, &host.points);
  if (regions == NULL)
    return FALSE;

  gboolean succeeded = xc_regions_label (
      &counting->host, regions, &host.points, indices[counting->region_source]);
  xcorr_host_points_clear (&host);
  for (guint i = 0; succeeded && i < counting->n_inputs; i++)
    if (indices[i] != NULL && i != counting->region_source)
      succeeded = label_input (counting, regions, i, indices[i]);
  xc_regions_free (regions);
  return succeeded;
}

static gboolean
attach (XcorrPointSource *source, XcContext *context, const gint32 *indices)
{
  for (gsize row = 0; row < source->n_rows; row++)
    source->checksum =
        xc_checksum_add (source->checksum, (guint64) indices[row]);
  if (!xc_scratch_upload (
          context, &source->regions, indices, source->n_rows * sizeof *indices))
    return FALSE;
  source->points.region = source->regions.data;
  return TRUE;
}

gboolean
xcorr_regions_assign (
    XcorrCounting *counting, const GstXcorrSlab *const *slabs, GError **error)
{
  gint32 *indices[GST_XCORR_MAX_INPUTS] = { NULL };
  gboolean succeeded = TRUE;

  for (guint i = 0; succeeded && i < counting->n_inputs; i++)
    if (counting->sources[i].name != NULL) {
      indices[i] = xc_host_alloc (
          counting->sources[i].n_rows * sizeof (gint32), &counting->host.error);
      succeeded = indices[i] != NULL;
    }

  succeeded = succeeded &&
      (counting->plan.regions > 0
              ? make_regions (counting, indices)
              : read_regions (counting, slabs, indices, error));
  for (guint i = 0; i < counting->n_inputs; i++) {
    if (succeeded && indices[i] != NULL)
      succeeded =
          attach (&counting->sources[i], &counting->context, indices[i]);
    free (indices[i]);
  }
  return succeeded;
}
