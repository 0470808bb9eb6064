#include "elements/survey/point-source.h"

#include "elements/survey/number-text.h"
#include "plugin/error.h"

/* km/s for each Mpc/h. */
#define HUBBLE_CONSTANT 100

static XcColumn
locate_column (
    const XcorrPointSource *source, guint index, const GstXcorrSlab *slab)
{
  const XcorrColumnPlace *place = &source->columns[index];
  const XcFormat format = slab->info->planes[place->plane].format;
  XcColumn column = { .stride = source->stride,
    .is_f32 = format == XC_FORMAT_F32,
    .least = -G_MAXDOUBLE,
    .most = G_MAXDOUBLE,
    .divisor = 1 };

  if (!place->is_used)
    return column;
  column.values = (const guint8 *) slab->planes[place->plane] +
      place->offset * xc_format_size (format);
  if (gst_xcorr_role_check (place->role, -1) != NULL)
    column.least = 0;
  if (place->role == GST_XCORR_ROLE_DEC) {
    column.least = -90;
    column.most = 90;
  }
  if (place->role == GST_XCORR_ROLE_CZ)
    column.divisor =
        index == XC_COLUMN_DEPTH ? HUBBLE_CONSTANT : XC_LIGHT_SPEED_KM_S;
  return column;
}

static gboolean
can_stay (const XcColumn *column, gsize stride)
{
  return !column->is_f32 && column->divisor == 1 && column->stride == stride;
}

/* Points each column of the points at the slab where it can, and otherwise at
 * room for the converted values. */
static gboolean
place_points (XcorrPointSource *source, XcContext *context, gboolean dense,
    XcCatalog *catalog)
{
  XcPoints *points = &source->points;
  const double **targets[XC_N_COLUMNS] = { &points->position[0],
    &points->position[1], &points->position[2], &points->redshift,
    &points->weight };
  const gboolean moves = catalog->is_on_sky || catalog->makes_direction;
  gboolean is_converted[XC_N_COLUMNS];
  gsize n_converted = 0;

  *points = (XcPoints){ .count = source->n_rows,
    .stride =
        moves || dense || catalog->columns[0].is_f32 ? 1 : source->stride };
  for (guint k = 0; k < XC_N_COLUMNS; k++) {
    const XcColumn *column = &catalog->columns[k];

    is_converted[k] = (k < 3 && moves) ||
        (column->values != NULL && !can_stay (column, points->stride));
    n_converted += is_converted[k] ? 1 : 0;
  }
  if (!xc_scratch_reserve (context, &source->converted,
          n_converted * source->n_rows * sizeof (gdouble)))
    return FALSE;

  gdouble *room = source->converted.data;
  for (guint k = 0; k < XC_N_COLUMNS; k++) {
    *targets[k] = catalog->columns[k].values;
    if (is_converted[k]) {
      *targets[k] = catalog->columns[k].output = room;
      room += source->n_rows;
    }
  }
  return TRUE;
}

static gboolean
download_value (
    XcContext *context, const XcColumn *column, gsize row, gdouble *value)
{
  const gsize index = row * column->stride;
  gfloat narrow = 0;

  if (!column->is_f32)
    return xc_download (context, value,
        (const gdouble *) column->values + index, sizeof *value);

  const gboolean succeeded = xc_download (
      context, &narrow, (const gfloat *) column->values + index, sizeof narrow);
  *value = narrow;
  return succeeded;
}

static gboolean
explain_bad_row (const XcorrPointSource *source, XcContext *context,
    const XcCatalog *catalog, const XcCatalogSummary *summary, GError **error)
{
  g_autofree gchar *row = g_strdup_printf (
      "row %zu of '%s' (counting from 1)", summary->bad_row + 1, source->name);
  gdouble value;

  if (summary->bad_column == XC_N_COLUMNS)
    return GST_XCORR_BAD_FORMAT (error,
        "%s has x y z at the origin, so it has no direction; leave it out with "
        "the property `where` of catalogsrc",
        row);

  const XcColumn *column = &catalog->columns[summary->bad_column];
  if (!download_value (context, column, summary->bad_row, &value))
    return FALSE;

  const GstXcorrRole role = source->columns[summary->bad_column].role;
  const gchar *needed = gst_xcorr_role_check (role, value);
  g_autofree gchar *text = xcorr_number_to_string (value);
  g_autofree gchar *most = xcorr_number_to_string (column->most);
  if (needed != NULL)
    return GST_XCORR_BAD_FORMAT (error,
        "%s has %s in the column %s, which needs %s", row, text,
        gst_xcorr_role_name (role), needed);
  return GST_XCORR_BAD_FORMAT (error,
      "%s has the redshift %s, but distances end at %s%s", row, text, most,
      column->most < XC_DISTANCE_MAX_REDSHIFT
          ? ", where E^2 falls to 0: a universe with this omega-m, "
            "omega-lambda and w was never smaller; check those"
          : "; if it is in km/s, give the column the role cz");
}

gboolean
xcorr_point_source_load (XcorrPointSource *source, XcContext *context,
    const XcorrCountPlan *plan, const XcorrDistances *distances,
    const GstXcorrSlab *slab, gboolean dense, XcScratch *scratch,
    GError **error)
{
  XcCatalog catalog = { .count = source->n_rows,
    .is_on_sky = xcorr_point_source_is_on_sky (source),
    .makes_direction = plan->uses_angles };
  XcCatalogSummary summary;

  if (slab->lost)
    return GST_XCORR_BAD_FORMAT (error,
        "the catalogue on '%s' was lost on its way, and zeros cannot stand in "
        "for it",
        source->name);

  for (guint k = 0; k < XC_N_COLUMNS; k++)
    catalog.columns[k] = locate_column (source, k, slab);
  if (xcorr_point_source_has_depth (source, GST_XCORR_ROLE_REDSHIFT)) {
    catalog.distances = distances->table.data;
    catalog.columns[XC_COLUMN_DEPTH].most = distances->max_redshift;
  }

  if (!place_points (source, context, dense, &catalog) ||
      !xc_catalog_convert (context, &catalog, scratch, &summary))
    return FALSE;
  if (summary.has_bad_row)
    return explain_bad_row (source, context, &catalog, &summary, error);
  source->checksum = summary.checksum;
  source->largest_weight = summary.largest_weight;
  return TRUE;
}

void
xcorr_point_source_clear (XcorrPointSource *source, XcContext *context)
{
  xc_scratch_free (context, &source->converted);
  xc_scratch_free (context, &source->regions);
  g_free (source->name);
  *source = (XcorrPointSource){ 0 };
}
