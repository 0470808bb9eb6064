#include "elements/survey/data-redshifts.h"

#include "plugin/error.h"

GstXcorrRole
xcorr_radial_role (guint roles)
{
  for (guint role = GST_XCORR_ROLE_REDSHIFT; role <= GST_XCORR_ROLE_DISTANCE;
       role++)
    if ((roles >> role & 1) != 0)
      return role;
  return GST_XCORR_N_ROLES;
}

static gboolean
check_weights (
    const gdouble *weights, gsize n_rows, const gchar *location, GError **error)
{
  gchar text[G_ASCII_DTOSTR_BUF_SIZE];

  for (gsize i = 0; weights != NULL && i < n_rows; i++)
    if (weights[i] < 0)
      return GST_XCORR_BAD_FORMAT (error,
          "row %" G_GSIZE_FORMAT
          " of those taken from %s weighs %s, but n(z) needs weights of 0 or "
          "more; set data-weight or data-where",
          i + 1, location,
          g_ascii_formatd (text, sizeof text, "%g", weights[i]));
  return TRUE;
}

static XcRedshifts *
read_into (XcContext *context, XcorrCatalogReader *reader, GstXcorrSlab *slab,
    const gchar *location, GError **error)
{
  const GstXcorrRole role =
      xcorr_radial_role (xcorr_catalog_reader_get_summary (reader)->roles);
  const gdouble *values =
      gst_xcorr_slab_plane (slab, gst_xcorr_role_name (role));
  const gdouble *weights =
      gst_xcorr_slab_plane (slab, gst_xcorr_role_name (GST_XCORR_ROLE_W));

  if (!xcorr_catalog_reader_fill (reader, slab, error) ||
      !check_weights (weights, slab->end, location, error))
    return NULL;

  XcRedshifts *redshifts =
      xc_redshifts_new_list (context, values, weights, slab->end);
  if (redshifts == NULL && context->error.status != XC_ERROR_MEMORY)
    (void) GST_XCORR_BAD_FORMAT (
        error, "%s gives no n(z): %s", location, context->error.message);
  return redshifts;
}

XcRedshifts *
xcorr_data_redshifts_read (XcContext *context, XcorrCatalogReader *reader,
    const gchar *location, GError **error)
{
  const XcorrCatalogSummary *summary =
      xcorr_catalog_reader_get_summary (reader);
  GstXcorrInfo info;
  GstXcorrSlab slab = { .info = &info, .end = summary->n_rows };

  if (summary->n_rows > G_MAXUINT32) {
    (void) GST_XCORR_BAD_FORMAT (error,
        "%s has %" G_GUINT64_FORMAT
        " rows, but n(z) takes under 2^32; set data-max-rows",
        location, summary->n_rows);
    return NULL;
  }
  if (!gst_xcorr_catalog_init (&info, summary->roles, summary->n_rows, error))
    return NULL;

  gdouble *columns = xc_host_alloc (
      info.n_planes * slab.end * sizeof *columns, &context->error);
  if (columns == NULL) {
    (void) gst_xcorr_fail_from_kernel (error, &context->error);
    return NULL;
  }
  for (guint plane = 0; plane < info.n_planes; plane++)
    slab.planes[plane] = columns + plane * slab.end;

  XcRedshifts *redshifts = read_into (context, reader, &slab, location, error);
  free (columns);
  return redshifts;
}
