/* Reads how the tiles were pointed from an MWA metafits file. */
#pragma once

#include <glib.h>

#include "kernels/beam/beam.h"

typedef struct {
  guint8 delays[XC_TILE_DIPOLES];
  GHashTable *tiles; /* from a name to its XcTile */
  gdouble start_mjd; /* these two are NAN if unknown */
  gdouble exposure_s;
} XcorrMetafits;

void xcorr_metafits_clear (XcorrMetafits *self);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (XcorrMetafits, xcorr_metafits_clear)

gboolean xcorr_metafits_read (
    const gchar *path, XcorrMetafits *self, GError **error);
