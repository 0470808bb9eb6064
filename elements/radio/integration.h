/* Where integrations begin and end, in absolute sample counts. */
#pragma once

#include <glib.h>

typedef struct {
  /* The length in samples, or if that is 0 in buffers, or if both are 0 the
   * whole stream. */
  guint64 n_samples;
  guint64 n_buffers;

  guint64 start;
  guint64 position; /* of the next sample */
  guint64 buffers_taken;
} XcorrIntegration;

/* A stream that begins within an integration has lost the part before. */
void xcorr_integration_begin (XcorrIntegration *integration, guint64 position);
/* Moves over some of @count samples that come in buffers of @buffer_samples,
 * up to the end of the integration. Returns how many. */
guint64 xcorr_integration_take (
    XcorrIntegration *integration, guint64 count, guint64 buffer_samples);
gboolean xcorr_integration_is_complete (const XcorrIntegration *integration);
void xcorr_integration_next (XcorrIntegration *integration);

/* The samples in a complete integration; 0 if it has no end. */
guint64 xcorr_integration_length (
    const XcorrIntegration *integration, guint64 buffer_samples);
