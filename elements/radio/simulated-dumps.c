#include "elements/radio/simulated-dumps.h"

#include "elements/radio/simulated-faults.h"
#include "kernels/runtime/format.h"
#include "kernels/runtime/random.h"
#include "kernels/vissim/vissim.h"
#include "plugin/content/sky-image.h"
#include "plugin/content/visibility.h"

enum {
  SKY,
  OFFSETS,
  POSITIONS,
  GAINS,
  TILES,
  RESPONSES,
  N_BLOCKS
};

struct XcorrSimulatedDumps {
  XcContext *context;
  XcVissim sim;
  XcSite site;
  XcInstant start;
  XcScratch blocks[N_BLOCKS];
};

static gboolean
describe (const XcorrSkysimSettings *settings, const XcorrScene *scene,
    GstXcorrInfo *info, GError **error)
{
  const guint64 n = scene->n_inputs;
  const guint least = settings->autocorrelations ? 1 : 2;

  if (settings->sign == 0)
    return GST_XCORR_BAD_SETTINGS (error, "sign is 0, but it must be -1 or 1");
  if (n < least || n > XC_VISSIM_MAX_ANTENNAS)
    return GST_XCORR_BAD_SETTINGS (error,
        "antennas is %u, but these visibilities need from %u to %d",
        scene->n_inputs, least, XC_VISSIM_MAX_ANTENNAS);
  info->axes[0].size = n * (settings->autocorrelations ? n + 1 : n - 1) / 2;
  gst_xcorr_info_set_text (info, GST_XCORR_VALUES, "means");
  gst_xcorr_info_remove_field (info, GST_XCORR_FEEDS);
  if (!settings->announce_ionosphere)
    return TRUE;
  if (scene->sources->sources->len == 0)
    return GST_XCORR_BAD_SETTINGS (
        error, "announce-ionosphere needs at least one source");
  return gst_xcorr_info_add_axis (
             info, "source", scene->sources->sources->len, error) &&
      gst_xcorr_info_add_axis (info, "term", 4, error) &&
      gst_xcorr_info_add_plane (info, GST_XCORR_PLANE_IONOSPHERE, XC_FORMAT_F64,
          "source:term", GST_XCORR_MERGE_JOIN, error);
}

static gboolean
set_positions (XcorrSimulatedDumps *self, const XcorrScene *scene)
{
  const gsize count = 3 * (gsize) scene->n_inputs;
  g_autofree gdouble *local = g_new (gdouble, count);
  XcPointing zenith;

  if (!xc_pointing_at (
          &scene->site, &scene->start, NULL, &zenith, &self->context->error))
    return FALSE;
  for (gsize i = 0; i < count; i++)
    local[i] = xc_dot3 (zenith.rotation[i % 3], &scene->positions[i - i % 3]);
  return xc_scratch_upload (
      self->context, &self->blocks[POSITIONS], local, count * sizeof *local);
}

static gboolean
set_gains (XcorrSimulatedDumps *self, const XcorrSkysimSettings *settings,
    GError **error)
{
  const gsize count = self->sim.n_antennas;
  g_autofree XcJones *gains = xcorr_simulate_gains (settings, count, error);

  return gains != NULL &&
      xc_scratch_upload (
          self->context, &self->blocks[GAINS], gains, count * sizeof *gains);
}

static gboolean
set_sky (XcorrSimulatedDumps *self, const XcorrSkysimSettings *settings,
    const XcSky *sky, GError **error)
{
  if (sky->n_sources == 0)
    return TRUE;

  g_autofree gdouble *offsets = xcorr_simulate_offsets (settings, sky, error);
  return offsets != NULL &&
      xc_sky_upload (self->context, sky, &self->blocks[SKY], &self->sim.sky) &&
      xc_scratch_upload (self->context, &self->blocks[OFFSETS], offsets,
          4 * sky->n_sources * sizeof *offsets);
}

static gboolean
set_tiles (XcorrSimulatedDumps *self, const XcorrSkysimSettings *settings,
    const XcBeamFrame *frame, GstXcorrBeam *beam, GError **error)
{
  XcError cause;

  if (beam->model.feeds != XC_FEEDS_CIRCULAR)
    beam->model.feeds = XC_FEEDS_X_EAST;
  if (!xc_tile_delays_toward (atan2 (frame->east[2], frame->north[2]),
          asin (CLAMP (frame->up[2], -1, 1)), beam->model.delays, &cause))
    return GST_XCORR_BAD_SETTINGS (error,
        "the tiles cannot point at the phase centre: %s; change phase-centre, "
        "site or start-time",
        cause.message);
  if (settings->dead_dipole_fraction == 0)
    return TRUE;

  beam->n_tiles = self->sim.n_antennas;
  beam->tiles = g_renew (XcTile, beam->tiles, beam->n_tiles);
  for (gsize i = 0; i < beam->n_tiles * XC_TILE_DIPOLES; i++) {
    guint32 words[4];

    xc_random_words (settings->seed, XCORR_DIPOLE_STREAM, i, words);
    for (gsize feed = 0; feed < 2; feed++)
      beam->tiles[i / XC_TILE_DIPOLES].gains[feed][i % XC_TILE_DIPOLES] =
          words[feed] * 0x1p-32 < settings->dead_dipole_fraction ? 0 : 1;
  }
  return xc_scratch_upload (self->context, &self->blocks[TILES], beam->tiles,
      beam->n_tiles * sizeof (XcTile));
}

static gboolean
set_beam (XcorrSimulatedDumps *self, const XcorrSkysimSettings *settings,
    const XcBeamFrame *frame, GstXcorrStream *stream, GError **error)
{
  g_auto (GstXcorrBeam) beam = { 0 };
  XcBeam *model = &beam.model;

  if (!gst_xcorr_stream_get_beam (stream, &beam, error))
    return FALSE;
  model->kind = settings->beam;
  if (settings->dish_diameter_m > 0)
    model->diameter_m = settings->dish_diameter_m;
  if (!self->sim.is_phased) {
    model->aim = XC_AIM_GROUND;
    model->aim_angles[1] = G_PI / 2;
  } else {
    /* So that the dishes stay there if the data is phased again. */
    model->aim = XC_AIM_SKY;
    model->aim_angles[0] = self->sim.centre.ra;
    model->aim_angles[1] = self->sim.centre.dec;
  }

  if (model->kind == XC_BEAM_MWA) {
    if (!set_tiles (self, settings, frame, &beam, error))
      return FALSE;
  } else if (model->kind != XC_BEAM_NONE && model->diameter_m == 0) {
    return GST_XCORR_BAD_SETTINGS (
        error, "the beam of a dish needs its size; set diameter-m");
  }
  self->sim.beam = *model;
  gst_xcorr_stream_set_beam (stream, &beam);
  return TRUE;
}

static void
warn_of_unseen (
    GstXcorrSource *source, const XcorrScene *scene, const XcBeamFrame *frame)
{
  const XcSky sky = xcorr_source_list_get_sky (scene->sources);
  gsize n_risen = 0;

  for (gsize i = 0; i < sky.n_components; i++) {
    const XcComponent *component = &sky.components[i];
    const XcSkyAxes axes = xc_sky_axes (&component->direction, &scene->centre);

    n_risen += xc_dot3 (axes.toward, frame->up) > 0;
  }
  if (sky.n_components > 0 && n_risen == 0)
    GST_ELEMENT_WARNING (source, RESOURCE, SETTINGS,
        ("every source is below the horizon at the start; check site and "
         "start-time"),
        (NULL));
}

XcorrSimulatedDumps *
xcorr_simulated_dumps_new (GstXcorrSource *source,
    const XcorrSkysimSettings *settings, const XcorrScene *scene,
    GstXcorrStream *stream, GError **error)
{
  XcorrSimulatedDumps *self = g_new0 (XcorrSimulatedDumps, 1);
  const XcSky sky = xcorr_source_list_get_sky (scene->sources);
  XcBeamFrame frame;

  self->context = gst_xcorr_source_get_context (source);
  self->site = scene->site;
  self->start = scene->start;
  self->sim = (XcVissim){ .n_antennas = scene->n_inputs,
    .centre = scene->centre,
    .is_phased = scene->is_phased,
    .has_autocorrelations = settings->autocorrelations,
    .sign = settings->sign,
    .frequency_hz = settings->frequency_hz,
    .channel_width_hz = settings->channel_width_hz,
    .dump_s = settings->dump_s,
    .sefd_jy = settings->sefd_jy,
    .seed = settings->seed };
  if (!describe (settings, scene, &stream->info, error) ||
      !xc_beam_frame_at (&self->sim.beam, &scene->site, &scene->start,
          &scene->centre, &frame, &self->context->error) ||
      !set_positions (self, scene) || !set_gains (self, settings, error) ||
      !set_sky (self, settings, &sky, error) ||
      !set_beam (self, settings, &frame, stream, error)) {
    xcorr_simulated_dumps_free (self);
    return NULL;
  }
  self->sim.offsets = self->blocks[OFFSETS].data;
  self->sim.positions = self->blocks[POSITIONS].data;
  self->sim.gains = self->blocks[GAINS].data;
  self->sim.tiles = self->blocks[TILES].data;
  warn_of_unseen (source, scene, &frame);
  return self;
}

gboolean
xcorr_simulated_dumps_fill (XcorrSimulatedDumps *self, guint64 dump,
    guint64 first_channel, GstXcorrSlab *slab)
{
  const XcVissim *sim = &self->sim;
  const gdouble dump_ns = sim->dump_s * GST_SECOND;
  const gsize size = 4 * sim->sky.n_sources * sizeof *sim->offsets;
  const XcRows offsets = { gst_xcorr_slab_plane (
                               slab, GST_XCORR_PLANE_IONOSPHERE),
    size, sim->offsets, size, size, 1 };
  XcVissimSlab work = { .dump = dump,
    .first_channel = first_channel + slab->start,
    .to = gst_xcorr_visibilities_of (slab) };
  XcInstant middle = self->start;

  GST_BUFFER_PTS (slab->buffer) = (guint64) llround ((gdouble) dump * dump_ns);
  GST_BUFFER_DURATION (slab->buffer) =
      (guint64) llround ((gdouble) (dump + 1) * dump_ns) -
      GST_BUFFER_PTS (slab->buffer);
  middle.seconds += ((gdouble) dump + 0.5) * sim->dump_s;
  return xc_beam_frame_at (&sim->beam, &self->site, &middle, &sim->centre,
             &work.frame, &self->context->error) &&
      xc_vissim_run (self->context, sim, &work, &self->blocks[RESPONSES]) &&
      (offsets.to == NULL || xc_copy_rows (self->context, &offsets));
}

void
xcorr_simulated_dumps_free (XcorrSimulatedDumps *self)
{
  for (gsize i = 0; i < N_BLOCKS; i++)
    xc_scratch_free (self->context, &self->blocks[i]);
  g_free (self);
}
