/* How each dump of visibilities is turned toward one phase centre. */
#pragma once

#include "kernels/integrator/integrator.h"
#include "plugin/content/observation.h"

/* All zeros is empty. */
typedef struct {
  GstXcorrObservation *from, *to;
  const gchar *centre; /* NULL where the stream's stays */
  gdouble *positions;  /* [input][3]; NULL if the array is unknown */
  guint n_inputs;
  gboolean uses_positions; /* rather than the stream's uvw */
  gint64 epoch_s;
  gdouble epoch_fraction_s;
} XcorrDumpPhasing;

/* @stream is the input, with what any telescope files have added. @centre is
 * the property, and must outlast @phasing. */
gboolean xcorr_dump_phasing_configure (XcorrDumpPhasing *phasing,
    const GstXcorrStream *stream, const gchar *centre, gboolean uses_positions,
    GError **error);
/* Fixes the centre, once the data is known to begin at @time. */
gboolean xcorr_dump_phasing_start (XcorrDumpPhasing *phasing, gdouble time,
    GstXcorrStream *output, GError **error);
/* Of that centre, in radians; NaN if it cannot be found. */
gdouble xcorr_dump_phasing_elevation (
    const XcorrDumpPhasing *phasing, gdouble time);
/* Sets the members of @dump that turn it, from its time. */
gboolean xcorr_dump_phasing_describe (
    const XcorrDumpPhasing *phasing, XcDump *dump, GError **error);
void xcorr_dump_phasing_clear (XcorrDumpPhasing *phasing);
