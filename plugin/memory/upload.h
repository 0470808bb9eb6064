/* Copies buffers from the host into memory of ours. */
#pragma once

#include "plugin/base/compute.h"

/* Fills the start of @to, which is on the host, from @offset of @from. */
gboolean xcorr_copy_from_buffer (
    GstMemory *to, GstBuffer *from, gsize offset, gsize size, GError **error);

typedef struct {
  XcorrCompute *compute;
  XcStream *stream;
  GstXcorrPool *pinned_pool;
} XcorrUploader;

/* Both queue the copy into the device memory @to. Memory of ours is pinned, or
 * on that device. Foreign memory goes through the pinned pool, which beats the
 * driver's own staging, and is free again when the call returns. */
gboolean xcorr_upload_ours (const XcorrUploader *uploader, GstMemory *to,
    GstMemory *from, GError **error);
gboolean xcorr_upload_foreign (const XcorrUploader *uploader, GstMemory *to,
    GstBuffer *from, GError **error);
