/* imager: the images of gridder's grids.
 *
 * In:  grids, [layer][pol][u][v]
 * Out: sky images, f32 [chan][pol][y][x], for a beam
 *
 *   vissrc location=obs.uvh5 ! gridder size=256 pixel-arcsec=240 ! imager
 *       ! polconverter beam=none ! skymapsink location=dirty.fits
 */
#include <string.h>

#include "elements/imaging/uv-grid.h"
#include "gst/xcorr/define.h"
#include "gst/xcorr/filter.h"
#include "kernels/imager/imager.h"
#include "plugin/content/sky-image.h"
#include "plugin/error.h"

struct _GstImager {
  GstXcorrFilter parent;

  XcGridGeometry grid;
  gboolean ends_in_pair;
  XcImager *plan;
};

GST_XCORR_DEFINE_ELEMENT (imager, GstImager, gst_imager, IMAGER, GstXcorrFilter,
    GST_XCORR_TYPE_FILTER)

/* The input's layer that ends the first image of an output. */
typedef struct {
  const GstXcorrSlab *input;
  gsize layer;
} Origin;

static gboolean
configure (GstXcorrFilter *filter, const GstXcorrStream *input,
    GstXcorrStream *output, GError **error)
{
  GstImager *self = GST_IMAGER (filter);
  XcGridGeometry *grid = &self->grid;

  if (!xcorr_uv_grid_read (&input->info, grid, &output->info, error))
    return FALSE;

  const gchar *planes =
      gst_xcorr_info_get_text (&input->info, GST_XCORR_PRODUCTS, "");
  g_autofree gchar *products = g_strndup (planes,
      strlen (planes) - (grid->has_psf ? strlen (XCORR_PSF_SUFFIX) : 0));
  if (!gst_xcorr_sky_image_describe (output,
          gst_xcorr_info_length (&input->info) /
              (guint64) xc_grid_layers (grid),
          products, (guint64) grid->size, grid->has_psf, error))
    return FALSE;
  self->ends_in_pair = strstr (products, ":Im") != NULL;
  self->plan = xc_imager_plan (GST_XCORR_CONTEXT_OF (self), grid);
  return self->plan != NULL;
}

static gboolean
copy_plane (XcContext *context, GstXcorrSlab *to, const GstXcorrSlab *from,
    const gchar *name)
{
  return gst_xcorr_slab_copy_plane (context, to,
      (guint) gst_xcorr_info_find_plane (to->info, name), from,
      (guint) gst_xcorr_info_find_plane (from->info, name));
}

static gboolean
fill (GstXcorrElement *element, GstXcorrSlab *slab, gpointer user_data,
    GError **error)
{
  GstImager *self = GST_IMAGER (element);
  XcContext *context = GST_XCORR_CONTEXT_OF (element);
  const Origin *origin = user_data;
  const GstXcorrSkyImages images = gst_xcorr_sky_images_of (slab);
  const gdouble *weights = gst_xcorr_slab_plane (origin->input, "weight");
  const gfloat *factors =
      gst_xcorr_slab_plane (origin->input, XCORR_PLANE_FACTORS);

  GST_BUFFER_PTS (slab->buffer) = GST_BUFFER_PTS (origin->input->buffer);
  GST_BUFFER_DURATION (slab->buffer) =
      GST_BUFFER_DURATION (origin->input->buffer);
  return copy_plane (context, slab, origin->input, "slant") &&
      copy_plane (context, slab, origin->input, "span") &&
      xc_imager_finish (context, self->plan,
          weights + origin->layer * (gsize) self->grid.n_planes,
          images.n_channels,
          &(XcImages){ images.data, images.weight, images.psf }) &&
      (factors == NULL ||
          xc_imager_scale (context, self->plan,
              factors +
                  origin->layer * images.n_products * images.size * images.size,
              self->ends_in_pair, images.n_channels, images.data));
}

static gboolean
process (GstXcorrFilter *filter, const GstXcorrSlab *input, GError **error)
{
  GstImager *self = GST_IMAGER (filter);
  GstXcorrElement *element = GST_XCORR_ELEMENT (filter);
  const guint64 n_layers = (guint64) xc_grid_layers (&self->grid);
  const gsize layer_floats =
      2 * (gsize) self->grid.n_planes * xc_grid_cells (&self->grid);

  for (guint64 start = input->start, end; start < input->end; start = end) {
    const gsize first = start - input->start;

    end = n_layers == 1 ? input->end
                        : MIN (XC_ROUND_UP (start + 1, n_layers), input->end);

    Origin origin = { input, n_layers == 1 ? first : end - 1 - input->start };
    if (!xc_imager_take (GST_XCORR_CONTEXT_OF (element), self->plan,
            (const gfloat *) input->planes[0] + first * layer_floats,
            start % n_layers, end - start) ||
        (end % n_layers == 0 &&
            !gst_xcorr_element_push (element, start / n_layers, end / n_layers,
                fill, &origin, error)))
      return FALSE;
  }
  return TRUE;
}

static void
release (GstXcorrElement *element)
{
  xc_imager_free (GST_XCORR_CONTEXT_OF (element),
      g_steal_pointer (&GST_IMAGER (element)->plan));
}

static void
gst_imager_class_init (GstImagerClass *klass)
{
  GST_XCORR_FILTER_CLASS (klass)->configure = configure;
  GST_XCORR_FILTER_CLASS (klass)->process = process;
  GST_XCORR_ELEMENT_CLASS (klass)->release = release;
  gst_xcorr_class_set_memory_advice (
      klass, "lower gridder's size or the source's slab-size");
  gst_element_class_set_static_metadata (GST_ELEMENT_CLASS (klass), "Imager",
      "Filter/Converter/Radio",
      "Turns grids of visibilities into images of the sky",
      "The gst-xcorr authors");
}

static void
gst_imager_init (GstImager *self)
{
}
