#include "elements/radio/simulated-dumps.h"

#include "elements/formats/number-rows.h"
#include "kernels/runtime/random.h"
#include "kernels/vissim/vissim.h"
#include "plugin/sky-image.h"
#include "plugin/visibility.h"

#define MAX_GAIN 1e6
#define FAIL(...) gst_xcorr_fail (error, GST_XCORR_ERROR_SETTINGS, __VA_ARGS__)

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
    return FAIL ("sign is 0, but it must be -1 or 1");
  if (n < least || n > XC_VISSIM_MAX_ANTENNAS)
    return FAIL ("antennas is %u, but these visibilities need from %u to %d",
        scene->n_inputs, least, XC_VISSIM_MAX_ANTENNAS);
  info->axes[0].size = n * (settings->autocorrelations ? n + 1 : n - 1) / 2;
  gst_xcorr_info_set_text (info, GST_XCORR_VALUES, "means");
  gst_xcorr_info_remove_field (info, GST_XCORR_FEEDS);
  if (!settings->announce_ionosphere)
    return TRUE;
  if (scene->sources->sources->len == 0)
    return FAIL ("announce-ionosphere needs at least one source");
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
read_gains (const gchar *path, gsize n_antennas, XcJones *gains, GError **error)
{
  g_autoptr (XcorrNumberRows) rows = xcorr_number_rows_read (path, error);

  if (rows == NULL)
    return FALSE;
  if (rows->n_rows != n_antennas ||
      (rows->n_columns != 4 && rows->n_columns != 8))
    return FAIL (
        "%s has %zu rows of %zu numbers, but gains need %zu rows, each "
        "with the real and imaginary parts of 2 gains or of a 2x2 "
        "matrix",
        path, rows->n_rows, rows->n_columns, n_antennas);

  const gsize n_terms = rows->n_columns / 2;
  for (gsize i = 0; i < n_antennas * n_terms; i++) {
    const gdouble real = rows->numbers[2 * i], imag = rows->numbers[2 * i + 1];
    const gsize feed = i % n_terms / (n_terms / 2);

    if (hypot (real, imag) > MAX_GAIN)
      return FAIL ("%s, line %" G_GUINT64_FORMAT
                   ": a gain is %g, but it must be at most %g",
          path, rows->lines[i / n_terms], hypot (real, imag), MAX_GAIN);
    gains[i / n_terms].real[feed][i % 2] = (gfloat) real;
    gains[i / n_terms].imag[feed][i % 2] = (gfloat) imag;
  }
  return TRUE;
}

static gboolean
set_gains (XcorrSimulatedDumps *self, const XcorrSkysimSettings *settings,
    GError **error)
{
  const gsize count = self->sim.n_antennas;
  const gfloat deviation = (gfloat) (settings->gain_rms / G_SQRT2);
  g_autofree XcJones *gains = g_new0 (XcJones, count);

  for (gsize i = 0; i < count; i++)
    gains[i].real[0][0] = gains[i].real[1][1] = 1;
  if (settings->gains != NULL &&
      !read_gains (settings->gains, count, gains, error))
    return FALSE;
  for (gsize i = 0; i < count; i++) {
    gfloat normals[4];

    xc_random_normals (settings->seed, XCORR_GAIN_STREAM, i, normals);
    for (gsize feed = 0; feed < 2; feed++) {
      gains[i].real[feed][feed] += deviation * normals[2 * feed];
      gains[i].imag[feed][feed] += deviation * normals[2 * feed + 1];
    }
  }
  return xc_scratch_upload (
      self->context, &self->blocks[GAINS], gains, count * sizeof *gains);
}

static gboolean
set_sky (XcorrSimulatedDumps *self, const XcorrSkysimSettings *settings,
    const XcSky *sky, GError **error)
{
  const gchar *text = settings->ionosphere_arcsec;
  g_auto (GStrv) pairs = g_strsplit (text != NULL ? text : "0,0", ";", -1);
  const guint n_pairs = g_strv_length (pairs);
  g_autofree gdouble *offsets = g_new (gdouble, 4 * sky->n_sources);

  if (sky->n_sources == 0)
    return TRUE;
  if (n_pairs != 1 && n_pairs != sky->n_sources)
    return FAIL ("ionosphere-arcsec has %u pairs, but it needs 1, or one for "
                 "each of the %zu sources",
        n_pairs, sky->n_sources);
  for (gsize i = 0; i < sky->n_sources; i++) {
    const XcComponent *first =
        &sky->components[sky->sources[i].first_component];
    const gchar *pair = pairs[n_pairs == 1 ? 0 : i];
    gdouble arcsec[2];
    gfloat normals[4];

    if (xcorr_skysim_parse_numbers (pair, arcsec, 2) != 2 ||
        hypot (arcsec[0], arcsec[1]) > XCORR_MAX_OFFSET_ARCSEC)
      return FAIL ("ionosphere-arcsec has '%s', but it needs EAST,NORTH like "
                   "5,-3, within %g",
          pair, XCORR_MAX_OFFSET_ARCSEC);
    xc_random_normals (settings->seed, XCORR_IONOSPHERE_STREAM, i, normals);
    offsets[4 * i] = first->direction.ra;
    offsets[4 * i + 1] = first->direction.dec;
    for (gsize k = 0; k < 2; k++)
      offsets[4 * i + 2 + k] = GST_XCORR_ARCSEC *
          (arcsec[k] + settings->ionosphere_rms_arcsec * normals[k]);
  }
  return xc_sky_upload (
             self->context, sky, &self->blocks[SKY], &self->sim.sky) &&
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
    return FAIL ("the tiles cannot point at the phase centre: %s; change "
                 "phase-centre, site or start-time",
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
    return FAIL ("the beam of a dish needs its size; set dish-diameter-m");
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
  if (scene->sources->warning != NULL)
    GST_ELEMENT_WARNING (
        source, RESOURCE, SETTINGS, ("%s", scene->sources->warning), (NULL));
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
xcorr_simulated_dumps_fill (
    XcorrSimulatedDumps *self, guint64 dump, GstXcorrSlab *slab)
{
  const XcVissim *sim = &self->sim;
  const gdouble dump_ns = sim->dump_s * GST_SECOND;
  const gsize size = 4 * sim->sky.n_sources * sizeof *sim->offsets;
  const XcRows offsets = { gst_xcorr_slab_plane (
                               slab, GST_XCORR_PLANE_IONOSPHERE),
    size, sim->offsets, size, size, 1 };
  XcVissimSlab work = { .dump = dump,
    .first_channel = slab->start,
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
