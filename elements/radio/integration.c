#include "elements/radio/integration.h"

#include "kernels/runtime/macros.h"

void
xcorr_integration_begin (XcorrIntegration *integration, guint64 position)
{
  integration->position = position;
  xcorr_integration_next (integration);
  if (integration->n_samples > 0)
    integration->start -= position % integration->n_samples;
}

guint64
xcorr_integration_length (
    const XcorrIntegration *integration, guint64 buffer_samples)
{
  guint64 length = 0;

  if (integration->n_samples > 0)
    return integration->n_samples;
  return g_uint64_checked_mul (&length, integration->n_buffers, buffer_samples)
      ? length
      : G_MAXUINT64;
}

guint64
xcorr_integration_take (
    XcorrIntegration *integration, guint64 count, guint64 buffer_samples)
{
  if (integration->n_samples > 0) {
    count = MIN (count,
        integration->start + integration->n_samples - integration->position);
  } else if (integration->n_buffers > 0) {
    const guint64 n_buffers = MIN (XC_DIV_UP (count, buffer_samples),
        integration->n_buffers - integration->buffers_taken);

    count = MIN (count, n_buffers * buffer_samples);
    integration->buffers_taken += n_buffers;
  }
  integration->position += count;
  return count;
}

gboolean
xcorr_integration_is_complete (const XcorrIntegration *integration)
{
  if (integration->n_samples > 0)
    return integration->position - integration->start == integration->n_samples;
  return integration->n_buffers > 0 &&
      integration->buffers_taken == integration->n_buffers;
}

void
xcorr_integration_next (XcorrIntegration *integration)
{
  integration->start = integration->position;
  integration->buffers_taken = 0;
}
