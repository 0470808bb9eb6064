/* Brings one input's buffers to the back end, and cuts or joins them there. */
#pragma once

#include "plugin/base/compute.h"

typedef struct {
  XcorrCompute *compute;
  GstXcorrPool *pool;
  /* On CUDA only. */
  GstXcorrPool *pinned_pool;
  XcStream *upload_stream; /* so that uploads overlap kernels */
} XcorrIntake;

void xcorr_intake_start (XcorrIntake *intake, XcorrCompute *compute);
void xcorr_intake_stop (XcorrIntake *intake);
/* Offers pinned memory to upstream when that makes uploads faster. */
void xcorr_intake_answer_allocation (XcorrIntake *intake, GstQuery *query);

/* Replaces the piece's buffer with a copy, if kernels cannot use it as it is.
 */
gboolean xcorr_intake_fetch (
    XcorrIntake *intake, XcorrPiece *piece, GError **error);
/* Copies [@start, @end) of consecutive @pieces into a new one. */
XcorrPiece *xcorr_intake_gather (XcorrIntake *intake, GList *pieces,
    guint64 start, guint64 end, GError **error);
