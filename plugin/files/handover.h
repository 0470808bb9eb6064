/* Complete files that wait for their names until the whole pipeline has ended
 * well. A sink's own EOS is too early when another branch, or another rank,
 * can still fail. */
#pragma once

#include "plugin/error.h"

typedef struct XcorrHandover XcorrHandover;

XcorrHandover *xcorr_handover_new (GstElement *sink);
/* Takes the XcorrStagedFiles out of @files. The only sink of a pipeline that
 * works alone has them published at once. A failure is posted as the sink's,
 * and so is an input of the pipeline that has changed or would be replaced. */
void xcorr_handover_give (XcorrHandover *handover, GPtrArray *files);
/* Whether any has been. */
gboolean xcorr_handover_has_published (XcorrHandover *handover);
/* Forgets the files that still wait. */
void xcorr_handover_withdraw (XcorrHandover *handover);
/* Publishes what still waits, unless the pipeline has failed. */
void xcorr_handover_free (XcorrHandover *handover);
