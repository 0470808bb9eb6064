#include "gst/xcorr/filter.h"
#include "gst/xcorr/properties.h"
#include "kernels/runtime/context.h"
#include "plugin/content/beam.h"
#include "plugin/content/observation.h"
#include "plugin/content/sky-image.h"
#include "tests/support/elements.h"

typedef struct {
  GstXcorrFilter parent;

  gchar *products;
  gdouble slant, slant_step;
  gboolean tiles;

  guint n_images;
} TestImages;

typedef GstXcorrFilterClass TestImagesClass;

G_DEFINE_TYPE (TestImages, test_images, GST_XCORR_TYPE_FILTER)

static void
name_tiles (GstXcorrStream *stream)
{
  XcTile tiles[2];
  GstXcorrBeam beam = { { .kind = XC_BEAM_MWA, .feeds = XC_FEEDS_X_EAST }, 2,
    tiles };

  for (gint i = 0; i < 4 * XC_TILE_DIPOLES; i++) {
    beam.model.delays[i % 16] = (guint8) (i % 4 * 2);
    tiles[i / 32].gains[i / 16 % 2][i % 16] = i == 16 + 5 ? 0 : 1;
  }
  gst_xcorr_stream_set_beam (stream, &beam);
}

static gboolean
configure (GstXcorrFilter *filter, const GstXcorrStream *input,
    GstXcorrStream *output, GError **error)
{
  TestImages *self = (TestImages *) filter;
  g_autoptr (GstXcorrObservation) observation = gst_xcorr_observation_new ();
  GstXcorrInfo *info = &output->info;

  self->n_images = 0;
  observation->latitude = TEST_IMAGES_LATITUDE * XC_DEGREE;
  observation->longitude = TEST_IMAGES_LONGITUDE * XC_DEGREE;
  observation->has_phase_centre = TRUE;
  observation->phase_centre_ra = TEST_IMAGES_RA * XC_DEGREE;
  observation->phase_centre_dec = TEST_IMAGES_DEC * XC_DEGREE;
  gst_xcorr_observation_add_antenna (
      observation, "a", 0, (const gdouble[3]){ 0 }, 0);
  gst_xcorr_observation_to_stream (observation, output);
  if (self->tiles)
    name_tiles (output);
  gst_xcorr_info_set_number (
      info, GST_XCORR_PIXEL_ARCSEC, 3600 * TEST_IMAGES_PIXEL);
  gst_xcorr_info_set_number (info, GST_XCORR_FREQUENCY_HZ, TEST_IMAGES_HZ);
  gst_xcorr_info_set_number (
      info, GST_XCORR_CHANNEL_WIDTH_HZ, TEST_IMAGES_WIDTH_HZ);
  gst_xcorr_info_set_number (info, GST_XCORR_CADENCE_S, TEST_IMAGES_STEP_S);
  gst_xcorr_info_set_integer (info, GST_XCORR_EPOCH_S, TEST_IMAGES_EPOCH_S);
  return gst_xcorr_sky_image_describe (output, input->info.axes[0].size,
      self->products, input->info.axes[3].size, FALSE, error);
}

static gboolean
transform (GstXcorrFilter *filter, const GstXcorrSlab *input,
    GstXcorrSlab *output, GError **error)
{
  TestImages *self = (TestImages *) filter;
  XcContext *context = GST_XCORR_CONTEXT_OF (self);
  const GstXcorrSkyImages to = gst_xcorr_sky_images_of (output);
  const gsize n_weights = to.n_channels * to.n_products;
  const gsize size = output->layout.sizes[0];
  g_autofree gdouble *weights = g_new (gdouble, n_weights);

  self->n_images += input->start == 0;

  const gdouble k = self->n_images - 1;
  const gdouble slant[] = { self->slant + k * self->slant_step,
    -self->slant / 2 };
  const gdouble span[] = { k * TEST_IMAGES_STEP_S, k * TEST_IMAGES_STEP_S + 8 };
  for (gsize i = 0; i < n_weights; i++)
    weights[i] = (k + 1) * (gdouble) (i % to.n_products + 1);
  return xc_copy_rows (context,
             &(XcRows){ to.data, size, input->planes[0], size, size, 1 }) &&
      xc_upload (context, to.weight, weights, n_weights * sizeof *weights) &&
      xc_upload (context, to.slant, slant, sizeof slant) &&
      xc_upload (context, to.span, span, sizeof span);
}

static void
test_images_class_init (TestImagesClass *klass)
{
  klass->configure = configure;
  klass->transform = transform;
  gst_element_class_set_static_metadata (
      GST_ELEMENT_CLASS (klass), "Images", "Filter", "For tests", "gst-xcorr");

  GST_XCORR_ADD_PROPERTY (klass, offsetof (TestImages, products), string,
      "products", NULL, NULL, "XX:YY:ReXY:ImXY");
  GST_XCORR_ADD_PROPERTY (klass, offsetof (TestImages, slant), double, "slant",
      NULL, NULL, -9, 9, 0);
  GST_XCORR_ADD_PROPERTY (klass, offsetof (TestImages, slant_step), double,
      "slant-step", NULL, NULL, -9, 9, 0);
  GST_XCORR_ADD_PROPERTY (
      klass, offsetof (TestImages, tiles), boolean, "tiles", NULL, NULL, FALSE);
}

static void
test_images_init (TestImages *self)
{
}
