/* polconverter: Stokes parameters from the feeds' products, with the beam
 * undone.
 *
 * In:  sky images, f32 [chan][pol][y][x], such as of XX:YY:ReXY:ImXY
 * Out: sky images of I:Q:U:V, or of those that the products give
 *
 *   vissrc location=obs.uvh5 ! gridder size=256 pixel-arcsec=240 ! imager
 *       ! polconverter beam=mwa ! skymapsink location=dirty.fits
 */
#include "elements/imaging/stokes-products.h"
#include "gst/xcorr/define.h"
#include "gst/xcorr/filter.h"
#include "gst/xcorr/properties.h"
#include "plugin/content/beam.h"
#include "plugin/content/channels.h"
#include "plugin/content/notes.h"
#include "plugin/content/observation.h"
#include "plugin/content/sky-image.h"
#include "plugin/error.h"
#include "plugin/ranks/channel-share.h"
#include "plugin/stream/planes.h"

#define AS_STREAM (-1)
/* Channels beyond this many bytes of matrices share one set, in turn. */
#define MOST_KEPT_BYTES (G_GUINT64_CONSTANT (6) << 30)

GST_XCORR_DEFINE_ENUM (beam_get_type, "GstPolConverterBeam",
    { AS_STREAM, "The one that the stream names, if any", "auto" },
    { XC_BEAM_NONE, "No beam", "none" }, { XC_BEAM_MWA, "An MWA tile", "mwa" },
    { XC_BEAM_GAUSSIAN, "A dish with a Gaussian beam", "gaussian" },
    { XC_BEAM_AIRY, "An evenly lit dish", "airy" })
GST_XCORR_DEFINE_ENUM (x_feed_get_type, "GstPolConverterXFeed",
    { AS_STREAM, "As the stream says", "auto" },
    { XC_FEEDS_X_NORTH, "North-south, as the IAU has it", "north" },
    { XC_FEEDS_X_EAST, "East-west, as in the MWA", "east" })

typedef struct {
  XcStokesSetup setup;
  /* The rest is only for a beam. */
  GstXcorrObservation *observation;
  GstXcorrChannels channels;
  gint64 epoch_s;
  gdouble epoch_fraction_s;
  gboolean lacks_delays;
  gboolean has_frame;
  XcScratch sets;
  gsize n_sets;
} Run;

struct _GstPolConverter {
  GstXcorrFilter parent;

  gint beam;
  gint x_feed;
  gchar *delays;
  gdouble diameter_m;
  gdouble min_gain;
  gdouble refresh_interval_s;
  guint group_channels;

  Run run;
};

GST_XCORR_DEFINE_ELEMENT (polconverter, GstPolConverter, gst_pol_converter,
    POL_CONVERTER, GstXcorrFilter, GST_XCORR_TYPE_FILTER)

static gboolean
parse_delays (const gchar *text, guint8 *delays, GError **error)
{
  g_auto (GStrv) words = g_strsplit (text, ",", -1);
  gboolean is_good = g_strv_length (words) == XC_TILE_DIPOLES;

  for (gint k = 0; is_good && k < XC_TILE_DIPOLES; k++) {
    guint64 delay = 0;

    is_good = g_ascii_string_to_unsigned (
        g_strstrip (words[k]), 10, 0, XC_TILE_DEAD_DELAY, &delay, NULL);
    delays[k] = (guint8) delay;
  }
  return is_good ||
      GST_XCORR_BAD_SETTINGS (error,
          "delays is '%s', but it must be 16 whole numbers from 0 to 32, "
          "separated by commas",
          text);
}

static gboolean
choose_beam (GstPolConverter *self, const GstXcorrStream *input, GError **error)
{
  g_auto (GstXcorrBeam) named = { 0 };
  XcBeam *beam = &self->run.setup.beam;

  if (!gst_xcorr_stream_get_beam (input, &named, error))
    return FALSE;
  *beam = named.model;
  self->run.setup.tile = gst_xcorr_beam_mean_tile (&named);
  if (self->beam != AS_STREAM)
    beam->kind = (XcBeamKind) self->beam;
  if (beam->kind == XC_BEAM_MWA && named.model.kind != XC_BEAM_MWA) {
    beam->feeds = XC_FEEDS_X_EAST;
    self->run.lacks_delays = self->delays == NULL;
  }
  if (self->x_feed != AS_STREAM)
    beam->feeds = (XcFeeds) self->x_feed;
  if (self->diameter_m > 0 && beam->kind < XC_BEAM_GAUSSIAN)
    return GST_XCORR_BAD_SETTINGS (error,
        "diameter-m=%g has no effect without beam=gaussian or beam=airy",
        self->diameter_m);
  if (self->delays != NULL && beam->kind != XC_BEAM_MWA)
    return GST_XCORR_BAD_SETTINGS (
        error, "delays=%s has no effect without beam=mwa", self->delays);
  if (self->diameter_m > 0)
    beam->diameter_m = self->diameter_m;
  if (beam->kind >= XC_BEAM_GAUSSIAN && beam->diameter_m == 0)
    return GST_XCORR_BAD_SETTINGS (error,
        "the beam is a dish's, but the stream gives no diameter; set "
        "diameter-m");
  return self->delays == NULL ||
      parse_delays (self->delays, beam->delays, error);
}

static gboolean
plan_beam (GstPolConverter *self, const GstXcorrStream *input, GError **error)
{
  const GstXcorrInfo *info = &input->info;
  Run *run = &self->run;

  if (gst_xcorr_info_find_plane (info, GST_XCORR_PLANE_SENSITIVITY) >= 0)
    return GST_XCORR_BAD_SETTINGS (error,
        "these images have already been corrected for a beam; set beam=none");
  run->observation = gst_xcorr_observation_from_stream (input, error);
  if (run->observation == NULL ||
      !gst_xcorr_stream_get_channels (input, &run->channels, error))
    return FALSE;
  if (run->observation->antennas->len == 0 ||
      !run->observation->has_phase_centre ||
      !gst_xcorr_info_has_field (info, GST_XCORR_EPOCH_S))
    return GST_XCORR_BAD_SETTINGS (error,
        "a beam needs the array's site, the phase centre and the time, but the "
        "stream lacks one of them; beam=none does without");

  run->epoch_s = gst_xcorr_info_get_integer (info, GST_XCORR_EPOCH_S, 0);
  run->epoch_fraction_s =
      gst_xcorr_info_get_number (info, GST_XCORR_EPOCH_FRACTION_S, 0);
  run->setup.dec = run->observation->phase_centre_dec;
  run->setup.latitude = run->observation->latitude;

  /* Only cadences are sure to use a channel's matrices again. */
  const gsize set_bytes = xc_stokes_set_bytes (&run->setup);
  run->n_sets = gst_xcorr_info_has_field (info, GST_XCORR_CADENCE_S)
      ? MIN (XC_DIV_UP (run->channels.count, self->group_channels),
            MAX (MOST_KEPT_BYTES / set_bytes, 1))
      : 1;
  /* Groups that take turns with one set always have fresh matrices. So must a
   * rank that has just one of them. */
  if (!gst_xcorr_info_has_field (info, GST_XCORR_CADENCE_S) &&
      gst_xcorr_stream_get_channel_share (input).is_shared)
    run->setup.refresh_s = 0;
  return xc_scratch_reserve (
      GST_XCORR_CONTEXT_OF (self), &run->sets, run->n_sets * set_bytes);
}

static gboolean
configure (GstXcorrFilter *filter, const GstXcorrStream *input,
    GstXcorrStream *output, GError **error)
{
  static const GstXcorrPlaneSpec planes[] = {
    { "weight", XC_FORMAT_F64, "chan:pol", FALSE },
    { GST_XCORR_PLANE_SENSITIVITY, XC_FORMAT_F32, "chan:y:x", TRUE },
  };
  GstPolConverter *self = GST_POL_CONVERTER (filter);
  const GstXcorrInfo *info = &input->info;
  XcStokesSetup *setup = &self->run.setup;

  if (!gst_xcorr_sky_image_check (info, error) ||
      !gst_xcorr_stream_check_channel_run (
          input, "group-channels", self->group_channels, error) ||
      !choose_beam (self, input, error))
    return FALSE;
  setup->size = gst_xcorr_info_size_of (info, "x");
  setup->pixel = GST_XCORR_ARCSEC *
      gst_xcorr_info_get_number (info, GST_XCORR_PIXEL_ARCSEC, 0);
  setup->refresh_s = self->refresh_interval_s;
  setup->least_gain = (gfloat) self->min_gain;

  g_autofree gchar *products = xcorr_stokes_choose (
      setup, gst_xcorr_info_get_text (info, GST_XCORR_PRODUCTS, ""), error);
  const gboolean has_beam = setup->beam.kind != XC_BEAM_NONE;
  if (products == NULL || (has_beam && !plan_beam (self, input, error)))
    return FALSE;

  g_autoptr (GEnumClass) beams = g_type_class_ref (beam_get_type ());
  gst_xcorr_stream_set_note (output, "beam",
      g_enum_get_value (beams, (gint) setup->beam.kind)->value_nick);
  gst_xcorr_info_set_text (&output->info, GST_XCORR_PRODUCTS, products);
  output->info.axes[gst_xcorr_info_find_axis (&output->info, "pol")].size =
      (guint64) setup->n_outputs;
  return gst_xcorr_info_add_planes (
      &output->info, planes, has_beam ? 2 : 1, error);
}

static gboolean
point_tiles (GstPolConverter *self, GError **error)
{
  XcStokesSetup *setup = &self->run.setup;
  /* The third axis of the frame is the phase centre. */
  const gdouble azimuth = atan2 (setup->frame.east[2], setup->frame.north[2]);
  const gdouble elevation = asin (CLAMP (setup->frame.up[2], -1, 1));
  XcError cause;

  if (!xc_tile_delays_toward (azimuth, elevation, setup->beam.delays, &cause))
    return GST_XCORR_BAD_SETTINGS (error,
        "the stream has no delays for the tiles, and the phase centre is too "
        "low to guess them from, at an elevation of %.1f degrees; give vissrc "
        "a metafits, or set delays",
        elevation / XC_DEGREE);
  GST_ELEMENT_WARNING (self, STREAM, FAILED,
      ("the stream has no delays for the tiles, so they are taken to point at "
       "where the phase centre was in the first image; give vissrc a metafits, "
       "or set delays"),
      (NULL));
  return TRUE;
}

/* Waits for the first image's time. From then on the back end turns the frame
 * with the Earth. */
static gboolean
find_frame (GstPolConverter *self, const GstXcorrSlab *input, GError **error)
{
  Run *run = &self->run;
  const GstXcorrObservation *observation = run->observation;
  const XcSite site = gst_xcorr_observation_get_site (observation);
  const XcDirection centre = { observation->phase_centre_ra,
    observation->phase_centre_dec };
  gdouble span[2];
  XcError cause;

  if (!xc_download (GST_XCORR_CONTEXT_OF (self), span,
          gst_xcorr_slab_plane (input, "span"), sizeof span) ||
      !xc_fill (GST_XCORR_CONTEXT_OF (self), run->sets.data, 0, run->sets.size))
    return FALSE;
  /* An image without data may have no time, and needs no frame. */
  run->setup.frame_s = input->lost ? NAN : (span[0] + span[1]) / 2;
  run->has_frame = isfinite (run->setup.frame_s);
  if (!run->has_frame)
    return TRUE;

  const XcInstant instant = gst_xcorr_observation_get_instant (
      observation, run->epoch_s, run->epoch_fraction_s + run->setup.frame_s);
  if (!xc_beam_frame_at (&run->setup.beam, &site, &instant, &centre,
          &run->setup.frame, &cause))
    return gst_xcorr_fail_from_kernel (error, &cause);
  return !run->lacks_delays || point_tiles (self, error);
}

static XcStokesImages
images_between (const GstXcorrSlab *input, const GstXcorrSlab *output,
    guint64 start, guint64 end)
{
  const GstXcorrSkyImages from = gst_xcorr_sky_images_of (input);
  const GstXcorrSkyImages to = gst_xcorr_sky_images_of (output);
  const gsize skip = start - input->start, n_pixels = from.size * from.size;
  gfloat *sensitivity =
      gst_xcorr_slab_plane (output, GST_XCORR_PLANE_SENSITIVITY);

  return (XcStokesImages){ .n_channels = end - start,
    .input = from.data + skip * from.n_products * n_pixels,
    .input_weight = from.weight + skip * from.n_products,
    .slant = from.slant,
    .span = from.span,
    .output = to.data + skip * to.n_products * n_pixels,
    .output_weight = to.weight + skip * to.n_products,
    .sensitivity = sensitivity != NULL ? sensitivity + skip * n_pixels : NULL };
}

static gboolean
convert_group (GstPolConverter *self, gsize group, const GstXcorrSlab *input,
    const GstXcorrSlab *output)
{
  const Run *run = &self->run;
  const gsize first = group * self->group_channels;
  const gsize end = MIN (first + self->group_channels, run->channels.count);
  const XcStokesImages images = images_between (
      input, output, MAX (first, input->start), MIN (end, input->end));
  gdouble sum_hz = 0;

  for (gsize i = first; i < end; i++)
    sum_hz += run->channels.frequencies[i];
  return xc_stokes_convert (GST_XCORR_CONTEXT_OF (self), &run->setup,
      (guint8 *) run->sets.data +
          MIN (group, run->n_sets - 1) * xc_stokes_set_bytes (&run->setup),
      sum_hz / (gdouble) (end - first), &images);
}

static gboolean
transform (GstXcorrFilter *filter, const GstXcorrSlab *input,
    GstXcorrSlab *output, GError **error)
{
  GstPolConverter *self = GST_POL_CONVERTER (filter);

  if (self->run.setup.beam.kind == XC_BEAM_NONE) {
    const XcStokesImages images =
        images_between (input, output, input->start, input->end);

    return xc_stokes_convert (
        GST_XCORR_CONTEXT_OF (self), &self->run.setup, NULL, 0, &images);
  }
  if (!self->run.has_frame && !find_frame (self, input, error))
    return FALSE;
  for (gsize group = input->start / self->group_channels;
       group * self->group_channels < input->end; group++)
    if (!convert_group (self, group, input, output))
      return FALSE;
  return TRUE;
}

static void
release (GstXcorrElement *element)
{
  Run *run = &GST_POL_CONVERTER (element)->run;

  g_clear_pointer (&run->observation, gst_xcorr_observation_free);
  gst_xcorr_channels_clear (&run->channels);
  xc_scratch_free (GST_XCORR_CONTEXT_OF (element), &run->sets);
  *run = (Run){ 0 };
}

static void
survey (GstElement *element, GstXcorrChannelSurvey *found)
{
  found->runs[0] = GST_POL_CONVERTER (element)->group_channels;
}

static void
gst_pol_converter_class_init (GstPolConverterClass *klass)
{
  GST_XCORR_FILTER_CLASS (klass)->configure = configure;
  GST_XCORR_FILTER_CLASS (klass)->transform = transform;
  GST_XCORR_ELEMENT_CLASS (klass)->release = release;

  GST_XCORR_ADD_PROPERTY (klass, offsetof (GstPolConverter, beam), enum, "beam",
      "Beam", "The antennas' beam, which is undone", beam_get_type (),
      AS_STREAM);
  GST_XCORR_ADD_PROPERTY (klass, offsetof (GstPolConverter, x_feed), enum,
      "x-feed", "X feed", "Which way the linear feed X lies",
      x_feed_get_type (), AS_STREAM);
  GST_XCORR_ADD_PROPERTY (klass, offsetof (GstPolConverter, delays), string,
      "delays", "Delays",
      "A tile's 16 delays, separated by commas; unset takes the stream's",
      NULL);
  GST_XCORR_ADD_PROPERTY (klass, offsetof (GstPolConverter, diameter_m), double,
      "diameter-m", "Diameter", "Of a dish; 0 takes the stream's", 0, 1e4, 0);
  GST_XCORR_ADD_PROPERTY (klass, offsetof (GstPolConverter, min_gain), double,
      "min-gain", "Least gain",
      "Pixels are blank where the beam's power is no higher than this", 0, 1,
      0.01);
  GST_XCORR_ADD_PROPERTY (klass, offsetof (GstPolConverter, refresh_interval_s),
      double, "refresh-interval-s", "Refresh interval",
      "The matrices are made again when they are older than this", 0,
      G_MAXDOUBLE, 10);
  GST_XCORR_ADD_PROPERTY (klass, offsetof (GstPolConverter, group_channels),
      uint, "group-channels", "Group channels",
      "How many neighbouring channels share their matrices", 1, G_MAXINT, 1);
  gst_xcorr_class_set_channel_survey (klass, survey);
  gst_xcorr_class_set_memory_advice (
      klass, "lower gridder's size or the source's slab-size");
  gst_element_class_set_static_metadata (GST_ELEMENT_CLASS (klass),
      "Polarisation converter", "Filter/Converter/Radio",
      "Turns images of the feeds' products into Stokes parameters",
      "The gst-xcorr authors");
}

static void
gst_pol_converter_init (GstPolConverter *self)
{
}
