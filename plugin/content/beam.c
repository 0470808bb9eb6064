#include "plugin/content/beam.h"

#include "gst/xcorr/properties.h"
#include "plugin/content/observation.h"
#include "plugin/error.h"
#include "plugin/stream/subject.h"

#define SUBJECT "beam"
#define ALL_DIPOLES ((1 << XC_TILE_DIPOLES) - 1)

GST_XCORR_DEFINE_ENUM (kind_type, "GstXcorrBeamKind",
    { XC_BEAM_NONE, "No beam", "none" }, { XC_BEAM_MWA, "An MWA tile", "mwa" },
    { XC_BEAM_GAUSSIAN, "A dish with a Gaussian beam", "gaussian" },
    { XC_BEAM_AIRY, "An evenly lit dish", "airy" })

static const gchar *const kinds[] = { "none", "mwa", "gaussian", "airy", NULL };
static const gchar *const feeds[] = { "x-north", "x-east", "circular", NULL };
static const gchar *const aims[] = { "phase-centre", "sky", "ground", NULL };

GType
gst_xcorr_beam_kind_get_type (void)
{
  return kind_type ();
}

void
gst_xcorr_beam_clear (GstXcorrBeam *beam)
{
  g_free (beam->tiles);
  *beam = (GstXcorrBeam){ 0 };
}

XcTile
gst_xcorr_beam_mean_tile (const GstXcorrBeam *beam)
{
  XcTile mean;

  for (gint feed = 0; feed < 2; feed++) {
    gfloat sums[XC_TILE_DIPOLES] = { 0 }, n_live = 0;

    for (gsize i = 0; i < beam->n_tiles; i++) {
      gboolean is_live = FALSE;

      for (gint k = 0; k < XC_TILE_DIPOLES; k++) {
        sums[k] += beam->tiles[i].gains[feed][k];
        is_live |= beam->tiles[i].gains[feed][k] != 0;
      }
      n_live += is_live ? 1 : 0;
    }
    for (gint k = 0; k < XC_TILE_DIPOLES; k++)
      mean.gains[feed][k] = n_live > 0 ? sums[k] / n_live : 1;
  }
  return mean;
}

void
gst_xcorr_stream_set_beam (GstXcorrStream *stream, const GstXcorrBeam *beam)
{
  const XcBeam *model = &beam->model;
  g_autofree gdouble *dead = g_new0 (gdouble, 2 * beam->n_tiles);
  gdouble delays[XC_TILE_DIPOLES];

  for (gint k = 0; k < XC_TILE_DIPOLES; k++) {
    delays[k] = model->delays[k];
    for (gsize i = 0; i < 2 * beam->n_tiles; i++)
      dead[i] += beam->tiles[i / 2].gains[i % 2][k] == 0 ? 1 << k : 0;
  }
  gst_xcorr_subject_set_text (stream, SUBJECT, "kind", kinds[model->kind]);
  gst_xcorr_subject_set_text (stream, SUBJECT, "feeds", feeds[model->feeds]);
  gst_xcorr_subject_set_text (stream, SUBJECT, "aim", aims[model->aim]);
  gst_xcorr_subject_set_numbers (
      stream, SUBJECT, "aim-angles", model->aim_angles, 2);
  gst_xcorr_subject_set_numbers (
      stream, SUBJECT, "diameter-m", &model->diameter_m, 1);
  gst_xcorr_subject_set_numbers (
      stream, SUBJECT, "delays", delays, XC_TILE_DIPOLES);
  gst_xcorr_subject_set_numbers (
      stream, SUBJECT, "dead-dipoles", dead, 2 * beam->n_tiles);
}

static gboolean
fail_on (const GstXcorrStream *stream, const gchar *name, GError **error)
{
  return GST_XCORR_BAD_FORMAT (error,
      "the beam in the stream's tag has an impossible '%s': %.80s", name,
      gst_xcorr_subject_get_text (stream, SUBJECT, name));
}

/* The readers leave a value as it is if the tag lacks it. */

static gboolean
read_choice (const GstXcorrStream *stream, const gchar *name,
    const gchar *const *choices, guint *choice, GError **error)
{
  const gchar *text = gst_xcorr_subject_get_text (stream, SUBJECT, name);

  for (guint i = 0; text != NULL && choices[i] != NULL; i++)
    if (g_str_equal (text, choices[i])) {
      *choice = i;
      return TRUE;
    }
  return text == NULL || fail_on (stream, name, error);
}

static gboolean
read_numbers (const GstXcorrStream *stream, const gchar *name, gdouble least,
    gdouble most, gdouble *numbers, gsize count, GError **error)
{
  const gchar *text = gst_xcorr_subject_get_text (stream, SUBJECT, name);
  gchar *end;

  if (text == NULL)
    return TRUE;
  for (gsize i = 0; i < count; i++, text = end) {
    numbers[i] = g_ascii_strtod (text, &end);
    if (end == text || !(numbers[i] >= least && numbers[i] <= most))
      return fail_on (stream, name, error);
  }
  return *text == '\0' || fail_on (stream, name, error);
}

/* Each feed has a number, whose bit k is set if dipole k is dead. */
static gboolean
read_tiles (const GstXcorrStream *stream, GstXcorrBeam *beam, GError **error)
{
  const gchar *text =
      gst_xcorr_subject_get_text (stream, SUBJECT, "dead-dipoles");
  gsize n_spaces = 0;

  for (; text != NULL && *text != '\0'; text++)
    n_spaces += *text == ' ';
  beam->n_tiles = (n_spaces + 1) / 2;
  beam->tiles = g_new (XcTile, beam->n_tiles);

  g_autofree gdouble *dead = g_new0 (gdouble, 2 * beam->n_tiles);
  if (!read_numbers (stream, "dead-dipoles", 0, ALL_DIPOLES, dead,
          2 * beam->n_tiles, error))
    return FALSE;
  for (gsize i = 0; i < 2 * beam->n_tiles; i++)
    for (gint k = 0; k < XC_TILE_DIPOLES; k++)
      beam->tiles[i / 2].gains[i % 2][k] = ((guint) dead[i] >> k & 1) ? 0 : 1;
  return TRUE;
}

gboolean
gst_xcorr_stream_get_beam (
    const GstXcorrStream *stream, GstXcorrBeam *beam, GError **error)
{
  g_autoptr (GstXcorrObservation) observation =
      gst_xcorr_observation_from_stream (stream, error);
  const gchar *products =
      gst_xcorr_info_get_text (&stream->info, GST_XCORR_PRODUCTS, "");
  XcBeam *model = &beam->model;
  gdouble delays[XC_TILE_DIPOLES] = { 0 };
  guint kind = XC_BEAM_NONE, aim = XC_AIM_PHASE_CENTRE;

  *beam = (GstXcorrBeam){ 0 };
  if (observation == NULL || !read_choice (stream, "kind", kinds, &kind, error))
    return FALSE;

  guint feed =
      kind == XC_BEAM_MWA || g_strcmp0 (observation->telescope_name, "MWA") == 0
      ? XC_FEEDS_X_EAST
      : XC_FEEDS_X_NORTH;
  if (!read_choice (stream, "feeds", feeds, &feed, error) ||
      !read_choice (stream, "aim", aims, &aim, error) ||
      !read_numbers (stream, "aim-angles", -4 * G_PI, 4 * G_PI,
          model->aim_angles, 2, error) ||
      !read_numbers (
          stream, "diameter-m", 0, G_MAXFLOAT, &model->diameter_m, 1, error) ||
      !read_numbers (stream, "delays", 0, XC_TILE_DEAD_DELAY, delays,
          XC_TILE_DIPOLES, error))
    return FALSE;

  model->kind = kind;
  model->aim = aim;
  model->feeds =
      g_str_has_prefix (products, "RR") || g_str_has_prefix (products, "LL")
      ? XC_FEEDS_CIRCULAR
      : feed;
  for (gint k = 0; k < XC_TILE_DIPOLES; k++)
    model->delays[k] = (guint8) delays[k];
  if (model->diameter_m == 0 && observation->antennas->len > 0)
    model->diameter_m =
        g_array_index (observation->antennas, GstXcorrAntenna, 0).diameter_m;
  return read_tiles (stream, beam, error);
}
