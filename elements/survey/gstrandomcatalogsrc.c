/* randomcatalogsrc: seeded random points in a box, or in a survey's mask and
 * n(z).
 *
 * Output: one catalogue, in one buffer. Row i depends only on the settings
 * and i.
 *
 *   gst-launch-1.0 randomcatalogsrc mask=mask.fits data=galaxies.fits \
 *       factor=20 ! tablesink location=randoms.fits
 */
#include <math.h>

#include "elements/formats/catalog/mask-file.h"
#include "elements/formats/catalog/nz-file.h"
#include "elements/formats/text/decimal.h"
#include "elements/survey/data-redshifts.h"
#include "gst/xcorr/define.h"
#include "gst/xcorr/properties.h"
#include "gst/xcorr/source.h"
#include "kernels/astrometry/astrometry.h"
#include "kernels/paircount/paircount.h"
#include "kernels/randoms/randoms.h"

#define MAX_ROWS (G_GUINT64_CONSTANT (1) << 40)
#define LIGHT_KM_S (XC_SPEED_OF_LIGHT / 1000)

struct _GstRandomCatalogSrc {
  GstXcorrSource parent;

  gchar *box;
  gchar *mask;
  gchar *mask_column;
  gchar *nz;
  gchar *data;
  XcorrCatalogSettings data_settings;
  guint64 count;
  gdouble factor;
  guint64 seed;

  gdouble sides[3];
  XcFootprint *footprint;
  XcRedshifts *redshifts;
  XcSurvey *survey;
};

GST_XCORR_DEFINE_ELEMENT (randomcatalogsrc, GstRandomCatalogSrc,
    gst_random_catalog_src, RANDOM_CATALOG_SRC, GstXcorrSource,
    GST_XCORR_TYPE_SOURCE)

/* No setting may go unused, so that none is thought to have worked. */
static gboolean
check_settings (const GstRandomCatalogSrc *self, GError **error)
{
  const XcorrCatalogSettings *data = &self->data_settings;

  if ((self->box == NULL) == (self->mask == NULL))
    return GST_XCORR_BAD_SETTINGS (error, "set either box or mask%s",
        self->box != NULL ? ", not both" : "");
  if ((self->count == 0) == (self->factor == 0))
    return GST_XCORR_BAD_SETTINGS (error, "set either count or factor%s",
        self->count != 0 ? ", not both" : "");
  if (self->box != NULL && (self->nz != NULL || self->mask_column != NULL))
    return GST_XCORR_BAD_SETTINGS (error,
        "%s is for a mask, not a box; leave it out",
        self->nz != NULL ? "nz" : "mask-column");
  if (self->data != NULL)
    return self->factor > 0 || (self->box == NULL && self->nz == NULL) ||
        GST_XCORR_BAD_SETTINGS (error,
            "data=%s has no use beside count and %s; leave it out, or set "
            "factor instead of count",
            self->data, self->box != NULL ? "box" : "nz");
  if (self->factor > 0)
    return GST_XCORR_BAD_SETTINGS (
        error, "factor multiplies the rows of a catalogue; name it with data");
  return (data->columns == NULL && data->where == NULL &&
             data->weight == NULL && data->hdu == NULL &&
             data->dataset == NULL && data->max_rows == 0) ||
      GST_XCORR_BAD_SETTINGS (error,
          "the properties data-* describe a catalogue; name it with data");
}

static gboolean
count_rows (const GstRandomCatalogSrc *self, guint64 n_data, guint64 *n_rows,
    GError **error)
{
  const gdouble product = round (self->factor * (gdouble) n_data);
  gchar text[G_ASCII_DTOSTR_BUF_SIZE];

  if (product < 1 || product > (gdouble) MAX_ROWS)
    return GST_XCORR_BAD_SETTINGS (error,
        "factor=%s times the %" G_GUINT64_FORMAT
        " rows of %s must give from 1 to 2^40 points",
        g_ascii_formatd (text, sizeof text, "%g", self->factor), n_data,
        self->data);
  *n_rows = (guint64) product;
  return TRUE;
}

static gboolean
plan_box (GstRandomCatalogSrc *self, guint *roles, GError **error)
{
  g_auto (GStrv) parts = g_strsplit (self->box, "x", -1);
  const guint n_parts = g_strv_length (parts);
  gboolean is_valid = n_parts == 1 || n_parts == 3;

  for (guint axis = 0; is_valid && axis < 3; axis++) {
    const gchar *text = g_strstrip (parts[axis % n_parts]);
    gdouble *side = &self->sides[axis];

    is_valid = xcorr_decimal_parse (text, text + strlen (text), '.', side) &&
        isfinite (*side) && *side > 0;
    *roles |= 1U << (GST_XCORR_ROLE_X + axis);
  }
  return is_valid ||
      GST_XCORR_BAD_SETTINGS (error,
          "box=%s, but one positive side or three are needed, such as 100 or "
          "100x100x250",
          self->box);
}

/* Puts the redshift limits of a text mask into the units of @radial. */
static gboolean
convert_limits (GstRandomCatalogSrc *self, GstXcorrRole radial, GError **error)
{
  XcSkyBox *boxes = self->footprint->boxes;

  if (boxes == NULL || radial == GST_XCORR_ROLE_REDSHIFT)
    return TRUE;
  if (radial == GST_XCORR_ROLE_DISTANCE)
    return GST_XCORR_BAD_SETTINGS (error,
        "%s has limits in redshift, but %s has distances; name its redshifts "
        "with data-columns, or set nz",
        self->mask, self->data);
  for (gsize i = 0; i < self->footprint->count; i++) {
    boxes[i].lo[XC_SKY_REDSHIFT] *= LIGHT_KM_S;
    boxes[i].hi[XC_SKY_REDSHIFT] *= LIGHT_KM_S;
  }
  return TRUE;
}

static gboolean
plan_redshifts (GstRandomCatalogSrc *self, XcorrCatalogReader *data,
    guint *roles, GError **error)
{
  XcContext *context = gst_xcorr_source_get_context (GST_XCORR_SOURCE (self));

  if (self->nz != NULL) {
    *roles |= 1U << GST_XCORR_ROLE_REDSHIFT;
    self->redshifts = xcorr_nz_file_read (context, self->nz, error);
    return self->redshifts != NULL;
  }
  if (data == NULL)
    return TRUE;

  const XcorrCatalogSummary *summary = xcorr_catalog_reader_get_summary (data);
  const GstXcorrRole radial = xcorr_radial_role (summary->roles);
  if (radial == GST_XCORR_N_ROLES)
    return (self->factor > 0 && (summary->roles >> GST_XCORR_ROLE_RA & 1)) ||
        GST_XCORR_BAD_SETTINGS (error,
            "%s has the columns %s, and none is a redshift, cz or distance; "
            "name one with data-columns",
            self->data, summary->columns);

  *roles |= 1U << radial;
  self->redshifts =
      xcorr_data_redshifts_read (context, data, self->data, error);
  return self->redshifts != NULL && convert_limits (self, radial, error);
}

static gboolean
plan_survey (GstRandomCatalogSrc *self, XcorrCatalogReader *data, guint *roles,
    GError **error)
{
  XcContext *context = gst_xcorr_source_get_context (GST_XCORR_SOURCE (self));

  *roles = 1U << GST_XCORR_ROLE_RA | 1U << GST_XCORR_ROLE_DEC;
  self->footprint = xcorr_mask_file_read (self->mask, self->mask_column, error);
  if (self->footprint == NULL || !plan_redshifts (self, data, roles, error))
    return FALSE;
  self->survey = xc_survey_new (context, self->footprint, self->redshifts);
  if (self->survey == NULL && context->error.status == XC_ERROR_MEMORY)
    return FALSE;
  return self->survey != NULL ||
      GST_XCORR_BAD_SETTINGS (
          error, "%s gives no points: %s", self->mask, context->error.message);
}

static void
announce (GstRandomCatalogSrc *self, const XcorrCatalogSummary *summary)
{
  g_autofree gchar *text =
      g_strdup_printf ("data %s: %" G_GUINT64_FORMAT " rows, columns %s",
          self->data, summary->n_rows, summary->columns);

  /* gst-launch-1.0 prints only the debug text of an info message. */
  g_autofree gchar *shown = g_utf8_make_valid (text, -1);
  g_autoptr (GError) info =
      g_error_new_literal (GST_STREAM_ERROR, GST_STREAM_ERROR_FORMAT, shown);
  gst_element_post_message (GST_ELEMENT (self),
      gst_message_new_info (GST_OBJECT (self), info, shown));
  if (summary->warning != NULL)
    gst_element_message_full (GST_ELEMENT (self), GST_MESSAGE_WARNING,
        GST_STREAM_ERROR, GST_STREAM_ERROR_FORMAT,
        g_utf8_make_valid (summary->warning, -1), NULL, __FILE__, GST_FUNCTION,
        __LINE__);
}

static gboolean
open_randoms (GstXcorrSource *source, GstXcorrStream *output, GError **error)
{
  GstRandomCatalogSrc *self = GST_RANDOM_CATALOG_SRC (source);
  g_autoptr (XcorrCatalogReader) data = NULL;
  guint64 n_rows = self->count;
  guint roles = 0;

  if (!check_settings (self, error))
    return FALSE;
  if (self->data != NULL) {
    data = xcorr_catalog_reader_new (self->data, &self->data_settings, error);
    if (data == NULL) {
      g_prefix_error (error, "for data and the properties data-*: ");
      return FALSE;
    }

    const XcorrCatalogSummary *summary =
        xcorr_catalog_reader_get_summary (data);
    announce (self, summary);
    if (n_rows == 0 && !count_rows (self, summary->n_rows, &n_rows, error))
      return FALSE;
  }
  /* Any catalogue that can be counted is one buffer, so nothing joins it. */
  gst_xcorr_source_set_default_slab_size (source, XC_PAIR_MAX_POINTS);
  return (self->box != NULL ? plan_box (self, &roles, error)
                            : plan_survey (self, data, &roles, error)) &&
      gst_xcorr_catalog_init (&output->info, roles, n_rows, error);
}

static gboolean
fill (GstXcorrSource *source, guint64 array, GstXcorrSlab *slab, GError **error)
{
  const GstRandomCatalogSrc *self = GST_RANDOM_CATALOG_SRC (source);
  XcContext *context = gst_xcorr_source_get_context (source);
  XcRandomRows rows = {
    .seed = self->seed, .first = slab->start, .count = slab->end - slab->start
  };

  for (guint i = 0; i < slab->info->n_planes; i++)
    rows.columns[i] = slab->planes[i];
  return self->survey != NULL
      ? xc_randoms_in_survey (context, self->survey, &rows)
      : xc_randoms_in_box (context, self->sides, &rows);
}

static void
close_randoms (GstXcorrSource *source)
{
  GstRandomCatalogSrc *self = GST_RANDOM_CATALOG_SRC (source);

  g_clear_pointer (&self->survey, xc_survey_free);
  g_clear_pointer (&self->redshifts, xc_redshifts_free);
  g_clear_pointer (&self->footprint, xcorr_mask_free);
}

#define SETTING(member) offsetof (GstRandomCatalogSrc, member)

static void
gst_random_catalog_src_class_init (GstRandomCatalogSrcClass *klass)
{
  GST_XCORR_SOURCE_CLASS (klass)->open = open_randoms;
  GST_XCORR_SOURCE_CLASS (klass)->fill = fill;
  GST_XCORR_SOURCE_CLASS (klass)->close = close_randoms;
  gst_element_class_set_static_metadata (GST_ELEMENT_CLASS (klass),
      "Random catalogue source", "Source/Catalog",
      "Makes seeded random points in a box, or in a survey's mask and n(z)",
      "The gst-xcorr authors");

  GST_XCORR_ADD_PROPERTY (klass, SETTING (box), string, "box", "Box",
      "The side of a cube, or the sides along x, y and z, such as 100x100x250",
      NULL);
  GST_XCORR_ADD_PROPERTY (klass, SETTING (mask), string, "mask", "Mask",
      "The file with the footprint: a HEALPix map, or CUTE's text mask", NULL);
  GST_XCORR_ADD_PROPERTY (klass, SETTING (mask_column), string, "mask-column",
      "Mask column",
      "The name of a HEALPix map's column; unset gives the first", NULL);
  GST_XCORR_ADD_PROPERTY (klass, SETTING (nz), string, "nz", "n(z)",
      "A text file with the rows `z N` or `z_lo z_hi N`", NULL);
  GST_XCORR_ADD_PROPERTY (klass, SETTING (data), string, "data", "Data",
      "A catalogue, for its redshifts unless nz is set, and for factor", NULL);
  GST_XCORR_ADD_PROPERTY (klass, SETTING (data_settings.columns), string,
      "data-columns", "Data columns", "As catalogsrc's columns", NULL);
  GST_XCORR_ADD_PROPERTY (klass, SETTING (data_settings.where), string,
      "data-where", "Data where", "As catalogsrc's where", NULL);
  GST_XCORR_ADD_PROPERTY (klass, SETTING (data_settings.weight), string,
      "data-weight", "Data weight", "As catalogsrc's weight", NULL);
  GST_XCORR_ADD_PROPERTY (klass, SETTING (data_settings.hdu), string,
      "data-hdu", "Data HDU", "As catalogsrc's hdu", NULL);
  GST_XCORR_ADD_PROPERTY (klass, SETTING (data_settings.dataset), string,
      "data-dataset", "Data dataset", "As catalogsrc's dataset", NULL);
  GST_XCORR_ADD_PROPERTY (klass, SETTING (data_settings.max_rows), uint64,
      "data-max-rows", "Most data rows", "As catalogsrc's max-rows", 0,
      G_MAXINT64, 0);
  GST_XCORR_ADD_PROPERTY (klass, SETTING (count), uint64, "count", "Count",
      "How many points to make", 0, MAX_ROWS, 0);
  GST_XCORR_ADD_PROPERTY (klass, SETTING (factor), double, "factor", "Factor",
      "Instead of count: how many points to make for each row of data", 0,
      G_MAXDOUBLE, 0);
  GST_XCORR_ADD_PROPERTY (klass, SETTING (seed), uint64, "seed", "Seed",
      "Selects the points", 0, G_MAXUINT64, 0);
}

static void
gst_random_catalog_src_init (GstRandomCatalogSrc *self)
{
}
