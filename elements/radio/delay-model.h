/* The delays that channelizer applies. */
#pragma once

#include "elements/radio/channelizer-settings.h"

/* All zeros is no delay. */
typedef struct {
  gdouble *fixed_s;   /* [antenna][pol] */
  gdouble *positions; /* [antenna][3]; NULL without tracking */
  XcTracking tracking;
} XcorrDelayModel;

/* Also gives @output, which is described, its phase centre. */
gboolean xcorr_delay_model_init (XcorrDelayModel *model,
    const XcorrChannelizerSettings *settings, const GstXcorrInfo *input,
    GstXcorrStream *output, GError **error);
void xcorr_delay_model_clear (XcorrDelayModel *model);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (XcorrDelayModel, xcorr_delay_model_clear)
