#include "elements/formats/visibility/metafits.h"

#include <math.h>
#include <string.h>

#include "elements/formats/fits/fits-input.h"
#include "elements/formats/plain-file.h"

void
xcorr_metafits_clear (XcorrMetafits *self)
{
  g_clear_pointer (&self->tiles, g_hash_table_unref);
}

static void
parse_delays (XcorrFitsInput *input, const gchar *text, XcorrMetafits *self)
{
  g_auto (GStrv) words = g_strsplit (text, ",", -1);
  gboolean is_good = g_strv_length (words) == XC_TILE_DIPOLES;

  for (gsize i = 0; is_good && i < XC_TILE_DIPOLES; i++) {
    guint64 delay = 0;

    is_good = g_ascii_string_to_unsigned (
        g_strstrip (words[i]), 10, 0, XC_TILE_DEAD_DELAY, &delay, NULL);
    self->delays[i] = (guint8) delay;
  }
  if (!is_good)
    xcorr_fits_input_fail (input,
        "%s has DELAYS = '%s', but it needs 16 numbers from 0 to 32",
        input->disk->name, text);
}

static XcTile *
find_tile (XcorrMetafits *self, const gchar *name)
{
  XcTile *tile = g_hash_table_lookup (self->tiles, name);

  if (tile != NULL)
    return tile;
  tile = g_new (XcTile, 1);
  for (gsize i = 0; i < XC_TILE_DIPOLES; i++)
    tile->gains[0][i] = tile->gains[1][i] = 1;
  g_hash_table_insert (self->tiles, g_strdup (name), tile);
  return tile;
}

/* The header of an observation that was marked bad has only dead delays, so the
 * tiles' own fill them in. */
static void
read_feed (XcorrFitsInput *input, gsize row, XcorrMetafits *self)
{
  g_autofree gchar *name = xcorr_fits_input_cell_text (input, "TileName", row);
  g_autofree gchar *feed = xcorr_fits_input_cell_text (input, "Pol", row);
  const gboolean is_y = g_strcmp0 (feed, "Y") == 0;
  gdouble delays[XC_TILE_DIPOLES] = { 0 };
  gboolean is_good = name != NULL && (is_y || g_strcmp0 (feed, "X") == 0);

  xcorr_fits_input_cell (input, "Delays", row, delays, XC_TILE_DIPOLES);
  for (gsize i = 0; i < XC_TILE_DIPOLES; i++)
    is_good = is_good && delays[i] >= 0 && delays[i] <= XC_TILE_DEAD_DELAY;
  if (!is_good) {
    xcorr_fits_input_fail (input,
        "row %zu of TILEDATA in %s needs a TileName, a Pol of X or Y, and "
        "Delays from 0 to 32",
        row, input->disk->name);
    return;
  }

  XcTile *tile = find_tile (self, name);
  for (gsize i = 0; i < XC_TILE_DIPOLES; i++) {
    tile->gains[is_y][i] = delays[i] == XC_TILE_DEAD_DELAY ? 0 : 1;
    if (self->delays[i] == XC_TILE_DEAD_DELAY)
      self->delays[i] = (guint8) delays[i];
  }
}

static void
read_all (XcorrFitsInput *input, XcorrMetafits *self)
{
  g_autofree gchar *delays = xcorr_fits_input_text (input, "DELAYS", 0);
  gboolean is_pointed = FALSE;

  self->start_mjd = xcorr_fits_input_number (input, "MJD", 0, NAN);
  self->exposure_s = xcorr_fits_input_number (input, "EXPOSURE", 0, NAN);
  memset (self->delays, XC_TILE_DEAD_DELAY, sizeof self->delays);
  if (delays != NULL)
    parse_delays (input, delays, self);

  const gsize n_feeds = xcorr_fits_input_find_table (input, "TILEDATA");
  if (n_feeds == 0)
    xcorr_fits_input_fail (input,
        "%s has no table TILEDATA, so it is no whole MWA metafits file",
        input->disk->name);
  for (gsize row = 0; row < n_feeds; row++)
    read_feed (input, row, self);
  for (gsize i = 0; i < XC_TILE_DIPOLES; i++)
    is_pointed = is_pointed || self->delays[i] != XC_TILE_DEAD_DELAY;
  if (!is_pointed)
    xcorr_fits_input_fail (input,
        "every delay in %s is 32, so the tiles were off and have no beam",
        input->disk->name);
}

gboolean
xcorr_metafits_read (const gchar *path, XcorrMetafits *self, GError **error)
{
  g_autoptr (XcorrPlainFile) plain =
      xcorr_plain_file_open (path, "FITS", error);
  XcorrFitsInput input = { 0 };

  if (plain == NULL)
    return FALSE;
  input.disk = plain->disk;
  self->tiles = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, g_free);
  xcorr_fits_scope_begin ();
  input.fits = xcorr_fits_open_literally (
      plain->disk, plain->path, &input.status, &input.error);
  read_all (&input, self);

  const gboolean is_read = xcorr_fits_input_check (&input, error);
  if (input.fits != NULL)
    fits_close_file (input.fits, &(gint){ 0 });
  xcorr_fits_scope_end ();
  return is_read;
}
