/* Which Stokes parameters a set of products gives. */
#pragma once

#include <glib.h>

#include "kernels/stokes/stokes.h"

/* Sets the counts and the plain conversion in @setup, whose beam is set.
 * Returns: (transfer full): the names of the outputs, such as I:V. */
gchar *xcorr_stokes_choose (
    XcStokesSetup *setup, const gchar *products, GError **error);
