/* What a simulation looks at, when, and with which array. */
#pragma once

#include "elements/formats/sky/source-list.h"
#include "elements/radio/skysim-settings.h"

/* All zeros is empty. */
typedef struct {
  XcSite site;
  XcInstant start;
  guint n_inputs;
  gdouble *positions; /* [input][3] */
  gboolean is_phased;
  XcDirection centre; /* without phasing, the zenith at the start */
  XcorrSourceList *sources;
} XcorrScene;

/* Also gives @stream its epoch and observation. */
gboolean xcorr_scene_init (XcorrScene *scene,
    const XcorrSkysimSettings *settings, GstXcorrStream *stream,
    GError **error);
void xcorr_scene_clear (XcorrScene *scene);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (XcorrScene, xcorr_scene_clear)
