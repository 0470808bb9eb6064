/* regridder: resamples sky images onto HEALPix, undoing each snapshot's warp
 * and the ionosphere's offsets, and averages them with their weights.
 *
 * In:  sky images, f32 [chan][pol][y][x]
 * Out: sky maps, f32 [chan][pol][pixel]
 *
 *   ... ! imager ! regridder nside=2048 ! skymapsink location=sky.fits */
#include <math.h>

#include "gst/xcorr/define.h"
#include "gst/xcorr/filter.h"
#include "gst/xcorr/properties.h"
#include "kernels/regrid/regrid.h"
#include "plugin/content/channels.h"
#include "plugin/content/observation.h"
#include "plugin/content/sky-image.h"
#include "plugin/content/sky-map.h"
#include "plugin/error.h"
#include "plugin/ranks/channel-share.h"
#include "plugin/stream/planes.h"

/* Pixels are numbered in 31 bits, and directions held in doubles. */
#define MAX_SIZE 46340
#define MIN_PIXEL_ARCSEC 1e-6

typedef enum {
  ORDERING_RING,
  ORDERING_NESTED,
} Ordering;

GST_XCORR_DEFINE_ENUM (ordering_get_type, "GstRegridderOrdering",
    { ORDERING_RING, "Along rings of latitude", "ring" },
    { ORDERING_NESTED, "By quarters of the faces", "nested" })

struct _GstRegridder {
  GstXcorrFilter parent;

  guint nside;
  Ordering ordering;
  guint images_per_map;
  guint group_channels;
  gdouble tolerance_pixels;
  gdouble max_slant;
  gdouble max_offset_pixels;

  XcRegrid plan;
  GstXcorrChannels channels; /* only with an ionosphere */
  guint64 n_channels;
  gsize sensitivity_step;

  /* The map so far, unless each image is sent. */
  XcScratch data;
  XcScratch weight;
  XcScratch span;
  guint64 slab_size;
  guint64 n_images;
  GstClockTime start_time;
  GstClockTime end_time;
};

GST_XCORR_DEFINE_ELEMENT (regridder, GstRegridder, gst_regridder, REGRIDDER,
    GstXcorrFilter, GST_XCORR_TYPE_FILTER)

static gsize
channel_values (const GstRegridder *self)
{
  return self->plan.setup.n_products * self->plan.n_pixels;
}

static gboolean
read_field (const GstRegridder *self, const GstXcorrStream *input,
    XcRegridField *field, GError **error)
{
  g_autoptr (GstXcorrObservation) observation =
      gst_xcorr_observation_from_stream (input, error);
  const gdouble arcsec =
      gst_xcorr_info_get_number (&input->info, GST_XCORR_PIXEL_ARCSEC, 0);
  const guint64 size = gst_xcorr_info_size_of (&input->info, "x");
  const gdouble pixel = arcsec * GST_XCORR_ARCSEC;

  if (observation == NULL)
    return FALSE;
  if (!observation->has_phase_centre)
    return GST_XCORR_BAD_FORMAT (error,
        "the images have no phase centre, so their place on the sky is "
        "unknown; make them with gridder ! imager");
  if (size > MAX_SIZE || arcsec < MIN_PIXEL_ARCSEC)
    return GST_XCORR_BAD_FORMAT (error,
        "the images are %" G_GUINT64_FORMAT
        " pixels of %g arcsec wide, but they may have at most %d, of at least "
        "%g; change gridder's size or pixel-arcsec",
        size, arcsec, MAX_SIZE, MIN_PIXEL_ARCSEC);
  if ((self->nside & (self->nside - 1)) != 0)
    return GST_XCORR_BAD_SETTINGS (error,
        "nside=%u must be a power of 2, such as %u", self->nside,
        1U << g_bit_storage (self->nside));

  *field = (XcRegridField){
    .grid = { MAX (self->nside, 1), self->ordering == ORDERING_NESTED },
    .size = size,
    .pixel = pixel,
    .ra = observation->phase_centre_ra,
    .dec = observation->phase_centre_dec,
    .max_slant = self->max_slant,
  };
  while (self->nside == 0 && field->grid.nside < XC_HEALPIX_MAX_NSIDE &&
      4 * G_PI / (gdouble) xc_healpix_n_pixels (field->grid) >
          2 * pixel * pixel)
    field->grid.nside *= 2;
  return TRUE;
}

static gboolean
read_optional_planes (GstRegridder *self, const GstXcorrStream *input,
    XcRegridSetup *setup, GError **error)
{
  const GstXcorrInfo *info = &input->info;
  const gint sensitivity =
      gst_xcorr_info_find_plane (info, GST_XCORR_PLANE_SENSITIVITY);
  const gboolean is_shared =
      sensitivity >= 0 && info->planes[sensitivity].rank == 2;
  const GstXcorrPlaneSpec planes[] = {
    { GST_XCORR_PLANE_SENSITIVITY, XC_FORMAT_F32,
        is_shared ? "y:x" : "chan:y:x", TRUE },
    { GST_XCORR_PLANE_IONOSPHERE, XC_FORMAT_F64, "source:term", TRUE },
  };

  self->sensitivity_step =
      is_shared ? 0 : setup->field.size * setup->field.size;
  if (!gst_xcorr_info_check_planes (info, planes, G_N_ELEMENTS (planes), error))
    return FALSE;
  if (gst_xcorr_info_find_plane (info, GST_XCORR_PLANE_IONOSPHERE) < 0)
    return TRUE;
  setup->n_sources = gst_xcorr_info_size_of (info, "source");
  setup->field.max_offset = self->max_offset_pixels * setup->field.pixel;
  return gst_xcorr_info_check_size (info, "term", 4, error) &&
      gst_xcorr_stream_get_channels (input, &self->channels, error);
}

static gboolean
describe (GstRegridder *self, const GstXcorrInfo *input, GstXcorrStream *output,
    GError **error)
{
  const gdouble cadence = self->images_per_map *
      gst_xcorr_info_get_number (input, GST_XCORR_CADENCE_S, 0);

  gst_xcorr_element_drop_other_planes (GST_XCORR_ELEMENT (self));
  gst_xcorr_info_remove_field (&output->info, GST_XCORR_PIXEL_ARCSEC);
  gst_xcorr_info_remove_field (&output->info, GST_XCORR_CADENCE_S);
  if (cadence > 0)
    gst_xcorr_info_set_number (&output->info, GST_XCORR_CADENCE_S, cadence);
  return gst_xcorr_sky_map_describe (output, self->n_channels,
             gst_xcorr_info_get_text (input, GST_XCORR_PRODUCTS, ""),
             self->plan.setup.field.grid, self->plan.n_pixels, error) &&
      gst_xcorr_info_check (&output->info, error);
}

static gboolean
configure (GstXcorrFilter *filter, const GstXcorrStream *input,
    GstXcorrStream *output, GError **error)
{
  GstRegridder *self = GST_REGRIDDER (filter);
  XcContext *context = GST_XCORR_CONTEXT_OF (self);
  XcRegridSetup setup = { .n_products =
                              gst_xcorr_info_size_of (&input->info, "pol") };

  if (!gst_xcorr_sky_image_check (&input->info, error) ||
      !gst_xcorr_stream_check_channel_run (
          input, "group-channels", self->group_channels, error) ||
      !read_field (self, input, &setup.field, error) ||
      !read_optional_planes (self, input, &setup, error))
    return FALSE;
  setup.tolerance = self->tolerance_pixels * setup.field.pixel;
  self->n_channels = gst_xcorr_info_length (&input->info);
  if (!xc_regrid_plan (context, &self->plan, &setup) ||
      !describe (self, &input->info, output, error))
    return FALSE;

  const gsize size = self->n_channels * channel_values (self) * sizeof (gfloat);
  self->slab_size =
      gst_xcorr_info_length_within (&output->info, GST_XCORR_SLAB_BYTES);
  return self->images_per_map == 1 ||
      (xc_scratch_reserve (context, &self->data, size) &&
          xc_scratch_reserve (context, &self->weight, size) &&
          xc_scratch_reserve (context, &self->span, 2 * sizeof (gdouble)));
}

/* Gives the end of the channels that share overlaps with @channel, and returns
 * the mean square of their wavelengths. */
static gdouble
find_group (const GstRegridder *self, guint64 channel, guint64 *end)
{
  const guint64 first = channel - channel % self->group_channels;
  gdouble sum = 0;

  *end = self->n_channels;
  if (self->plan.setup.n_sources == 0)
    return 0;
  *end = MIN (first + self->group_channels, self->n_channels);
  for (guint64 i = first; i < *end; i++)
    sum += pow (XC_SPEED_OF_LIGHT / self->channels.frequencies[i], 2);
  return sum / (gdouble) (*end - first);
}

/* @maps start at the slab's first channel. */
static gboolean
add_images (GstRegridder *self, const GstXcorrSlab *input, XcRegridMaps maps)
{
  const GstXcorrSkyImages slab = gst_xcorr_sky_images_of (input);
  XcRegridImages images = { .data = slab.data,
    .weight = slab.weight,
    .sensitivity = gst_xcorr_slab_plane (input, GST_XCORR_PLANE_SENSITIVITY),
    .sensitivity_step = self->sensitivity_step,
    .slant = slab.slant,
    .ionosphere = gst_xcorr_slab_plane (input, GST_XCORR_PLANE_IONOSPHERE) };

  for (guint64 channel = input->start, end; channel < input->end;
       channel = end) {
    images.wavelength_squared = find_group (self, channel, &end);
    images.n_channels = MIN (end, input->end) - channel;
    if (!xc_regrid_add (
            GST_XCORR_CONTEXT_OF (self), &self->plan, &images, maps))
      return FALSE;
    images.data += images.n_channels * slab.n_products * slab.size * slab.size;
    images.weight += images.n_channels * slab.n_products;
    if (images.sensitivity != NULL)
      images.sensitivity += images.n_channels * images.sensitivity_step;
    maps.data += images.n_channels * channel_values (self);
    maps.weight += images.n_channels * channel_values (self);
  }
  return TRUE;
}

static gboolean
copy (GstRegridder *self, gpointer to, gconstpointer from, gsize size)
{
  return xc_copy_rows (GST_XCORR_CONTEXT_OF (self),
      &(XcRows){ .to = to,
          .to_pitch = size,
          .from = from,
          .from_pitch = size,
          .row_bytes = size,
          .n_rows = 1 });
}

static gboolean
label_maps (
    GstRegridder *self, const GstXcorrSkyMaps *maps, const gdouble *span)
{
  return copy (self, maps->number, self->plan.numbers.data,
             maps->n_pixels * sizeof (gint64)) &&
      copy (self, maps->span, span, 2 * sizeof (gdouble));
}

static gboolean
fill_from_images (GstXcorrElement *element, GstXcorrSlab *slab,
    gpointer user_data, GError **error)
{
  GstRegridder *self = GST_REGRIDDER (element);
  const GstXcorrSlab *input = user_data;
  const GstXcorrSkyMaps maps = gst_xcorr_sky_maps_of (slab);

  return add_images (
             self, input, (XcRegridMaps){ maps.data, maps.weight, TRUE }) &&
      label_maps (self, &maps, gst_xcorr_sky_images_of (input).span);
}

static XcRegridMaps
mean_from (const GstRegridder *self, guint64 channel)
{
  const gsize skipped = channel * channel_values (self);

  return (XcRegridMaps){ (gfloat *) self->data.data + skipped,
    (gfloat *) self->weight.data + skipped, self->n_images == 0 };
}

static gboolean
fill_from_mean (GstXcorrElement *element, GstXcorrSlab *slab,
    gpointer user_data, GError **error)
{
  GstRegridder *self = GST_REGRIDDER (element);
  const GstXcorrSkyMaps maps = gst_xcorr_sky_maps_of (slab);
  const XcRegridMaps mean = mean_from (self, slab->start);
  const gsize size = maps.n_channels * channel_values (self) * sizeof (gfloat);

  gst_xcorr_slab_set_times (slab, self->start_time, self->end_time);
  return copy (self, maps.data, mean.data, size) &&
      copy (self, maps.weight, mean.weight, size) &&
      label_maps (self, &maps, self->span.data);
}

static gboolean
send_mean (GstRegridder *self, GError **error)
{
  self->n_images = 0;
  for (guint64 start = 0; start < self->n_channels; start += self->slab_size)
    if (!gst_xcorr_element_push (GST_XCORR_ELEMENT (self), start,
            MIN (start + self->slab_size, self->n_channels), fill_from_mean,
            NULL, error))
      return FALSE;
  return TRUE;
}

static gboolean
add_times (GstRegridder *self, const GstXcorrSlab *input)
{
  const GstBuffer *buffer = input->buffer;

  if (self->n_images == 0 && input->start == 0) {
    self->start_time = GST_BUFFER_PTS (buffer);
    /* These bytes are NaN. */
    if (!xc_fill (GST_XCORR_CONTEXT_OF (self), self->span.data, 0xff,
            self->span.size))
      return FALSE;
  }
  self->end_time =
      GST_BUFFER_PTS_IS_VALID (buffer) && GST_BUFFER_DURATION_IS_VALID (buffer)
      ? GST_BUFFER_PTS (buffer) + GST_BUFFER_DURATION (buffer)
      : GST_CLOCK_TIME_NONE;
  return input->lost ||
      xc_regrid_join_spans (GST_XCORR_CONTEXT_OF (self), self->span.data,
          gst_xcorr_sky_images_of (input).span);
}

static gboolean
process (GstXcorrFilter *filter, const GstXcorrSlab *input, GError **error)
{
  GstRegridder *self = GST_REGRIDDER (filter);

  if (self->images_per_map == 1)
    return gst_xcorr_element_push (GST_XCORR_ELEMENT (self), input->start,
        input->end, fill_from_images, (gpointer) input, error);
  if (!add_times (self, input) ||
      !add_images (self, input, mean_from (self, input->start)))
    return FALSE;
  if (input->end < self->n_channels)
    return TRUE;
  return ++self->n_images != self->images_per_map || send_mean (self, error);
}

static gboolean
drain (GstXcorrElement *element, GError **error)
{
  GstRegridder *self = GST_REGRIDDER (element);
  const XcRegridField *field = &self->plan.setup.field;
  gdouble slant, offset;

  if (!xc_regrid_get_extremes (
          GST_XCORR_CONTEXT_OF (self), &self->plan, &slant, &offset))
    return FALSE;
  if ((slant - field->max_slant) * xc_regrid_depth (field) > field->pixel / 10)
    GST_ELEMENT_WARNING (self, STREAM, FAILED,
        ("an image has a slant of %.3g, so the map may lack its edges; raise "
         "max-slant from %g",
            slant, self->max_slant),
        (NULL));
  if (offset > field->max_offset)
    GST_ELEMENT_WARNING (self, STREAM, FAILED,
        ("the ionosphere moves a source by %.3g pixels, so the map may lack "
         "the image's edges; raise max-offset-pixels from %g",
            offset / field->pixel, self->max_offset_pixels),
        (NULL));
  return self->n_images == 0 || send_mean (self, error);
}

static void
release (GstXcorrElement *element)
{
  GstRegridder *self = GST_REGRIDDER (element);
  XcContext *context = GST_XCORR_CONTEXT_OF (self);

  xc_regrid_free (context, &self->plan);
  xc_scratch_free (context, &self->data);
  xc_scratch_free (context, &self->weight);
  xc_scratch_free (context, &self->span);
  gst_xcorr_channels_clear (&self->channels);
  self->n_images = 0;
}

static void
add_properties (GstRegridderClass *klass)
{
  GST_XCORR_ADD_PROPERTY (klass, offsetof (GstRegridder, nside), uint, "nside",
      "Nside",
      "The HEALPix resolution, a power of 2; 0 takes the one whose pixels are "
      "nearest in size to the image's",
      0, XC_HEALPIX_MAX_NSIDE, 0);
  GST_XCORR_ADD_PROPERTY (klass, offsetof (GstRegridder, ordering), enum,
      "ordering", "Ordering", "How pixels are numbered", ordering_get_type (),
      ORDERING_RING);
  GST_XCORR_ADD_PROPERTY (klass, offsetof (GstRegridder, images_per_map), uint,
      "images-per-map", "Images per map",
      "How many images, or cadences, each map averages; 0 is all", 0, G_MAXINT,
      0);
  GST_XCORR_ADD_PROPERTY (klass, offsetof (GstRegridder, group_channels), uint,
      "group-channels", "Group channels",
      "How many channels share one correction for the ionosphere", 1, G_MAXINT,
      1);
  GST_XCORR_ADD_PROPERTY (klass, offsetof (GstRegridder, tolerance_pixels),
      double, "tolerance-pixels", "Tolerance",
      "Reuse the overlaps until the sky has moved this far in the image", 0,
      G_MAXDOUBLE, 0.001);
  GST_XCORR_ADD_PROPERTY (klass, offsetof (GstRegridder, max_slant), double,
      "max-slant", "Largest slant",
      "The map has room for snapshots up to this tangent of the zenith angle",
      0, 20, 1);
  GST_XCORR_ADD_PROPERTY (klass, offsetof (GstRegridder, max_offset_pixels),
      double, "max-offset-pixels", "Largest offset",
      "The map has room for ionospheric offsets of this many image pixels", 0,
      MAX_SIZE, 10);
}

static void
survey (GstElement *element, GstXcorrChannelSurvey *found)
{
  found->runs[0] = GST_REGRIDDER (element)->group_channels;
}

static void
gst_regridder_class_init (GstRegridderClass *klass)
{
  GST_XCORR_FILTER_CLASS (klass)->configure = configure;
  GST_XCORR_FILTER_CLASS (klass)->process = process;
  GST_XCORR_ELEMENT_CLASS (klass)->drain = drain;
  GST_XCORR_ELEMENT_CLASS (klass)->release = release;
  add_properties (klass);
  gst_xcorr_class_set_channel_survey (klass, survey);
  gst_xcorr_class_set_memory_advice (klass,
      "lower nside or gridder's size, or share the channels between ranks"
      " with shard=auto");
  gst_element_class_set_static_metadata (GST_ELEMENT_CLASS (klass), "Regridder",
      "Filter/Converter/Array",
      "Resamples sky images onto HEALPix, keeping their flux, and averages "
      "them",
      "The gst-xcorr authors");
}

static void
gst_regridder_init (GstRegridder *self)
{
}
