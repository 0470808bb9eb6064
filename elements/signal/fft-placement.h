/* Reads where the samples of ffttransposer's input or output lie. */
#pragma once

#include <glib.h>

#include "kernels/fft/fft.h"

/* The properties SIDE-offset and SIDE-indices; NULL where unset. */
typedef struct {
  gchar *offset;
  gchar *indices;
} XcorrFftPlacement;

gboolean xcorr_fft_placement_is_set (const XcorrFftPlacement *placement);

/* Moves the samples of one side of @spec as @placement says. Their counts stay,
 * except on a listed axis. @lists gets what the positions point to, which is
 * released with g_free(). */
gboolean xcorr_fft_placement_apply (const XcorrFftPlacement *placement,
    XcFftSpec *spec, gboolean is_input, gboolean has_half_axis,
    GPtrArray *lists, GError **error);
