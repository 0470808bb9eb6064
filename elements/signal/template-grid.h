/* The orientations and defoci of templatesrc, from its properties. */
#pragma once

#include <glib.h>

#include "kernels/projection/projection.h"

#define XCORR_DEFAULT_SYMMETRY "C1"

/* Any text but the symmetry may be NULL. */
typedef struct {
  gchar *orientations;
  gchar *symmetry;
  gchar *rot;
  gchar *tilt;
  gchar *psi;
  gdouble step;
  gdouble psi_step;
  gchar *defocus;
} XcorrGridSettings;

/* Returns: (transfer full): the XcOrientations of @grid, or NULL. */
GArray *xcorr_template_grid_make (
    const XcorrGridSettings *settings, XcTemplateGrid *grid, GError **error);
