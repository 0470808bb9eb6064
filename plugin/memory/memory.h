/* Pools of host, pinned and device memory, and the events that order their
 * readers and writers.
 *
 * A read waits for the last write, and a write waits for that and every read
 * since. On a stream the wait is queued, so the host goes on. Plain
 * gst_memory_map() works on all three kinds: it waits on the host, and device
 * memory is copied to and from pinned staging. */
#pragma once

#include <gst/gst.h>

#include "kernels/runtime/device.h"

G_BEGIN_DECLS

typedef enum {
  GST_XCORR_MEMORY_HOST,
  GST_XCORR_MEMORY_PINNED,
  GST_XCORR_MEMORY_DEVICE,
} GstXcorrMemoryKind;

/* A pool is an allocator that keeps what is freed. GstBufferPool would not do:
 * it discards any buffer whose memory is still shared when it returns, and
 * its sizes end at 4 GiB. */
#define GST_XCORR_TYPE_POOL (gst_xcorr_pool_get_type ())
G_DECLARE_FINAL_TYPE (
    GstXcorrPool, gst_xcorr_pool, GST_XCORR, POOL, GstAllocator)

GstXcorrPool *gst_xcorr_pool_new (GstXcorrMemoryKind kind, gint device);
GstMemory *gst_xcorr_pool_alloc (
    GstXcorrPool *pool, gsize size, GError **error);

/* Lets go of @pool (transfer full). It then keeps nothing, so that a result
 * which outlives its pipeline holds only its own memory. */
void gst_xcorr_pool_close (GstXcorrPool *pool);

/* Read-only memory around the application's; see gst_xcorr_buffer_wrap_device.
 */
GstMemory *xcorr_memory_wrap (gint device, gconstpointer data, gsize size,
    gpointer cuda_stream, gpointer user_data, GDestroyNotify release,
    GError **error);
/* For any memory. If it was wrapped, its stream is not used again: the host
 * waits for its readers instead. */
void xcorr_memory_forget_stream (GstMemory *memory);
/* -1 unless @memory is device memory of ours. */
gint xcorr_memory_get_device (GstMemory *memory);

/* Whether @memory is ours, of this kind and for this device. */
gboolean gst_xcorr_memory_is (
    GstMemory *memory, GstXcorrMemoryKind kind, gint device);

/* Bracket the work that @stream does on pinned or device memory. @access is
 * GST_MAP_READ or GST_MAP_WRITE. */
gpointer gst_xcorr_memory_begin (
    GstMemory *memory, XcStream *stream, GstMapFlags access, GError **error);
gboolean gst_xcorr_memory_end (
    GstMemory *memory, XcStream *stream, GstMapFlags access, GError **error);

/* Bracket the use of device memory by others, whose streams are not known. */
void xcorr_memory_lend (GstMemory *memory);
gboolean xcorr_memory_take_back (GstMemory *memory, GError **error);

/* gst_memory_map() for any memory, which says why it fails. */
gboolean gst_xcorr_memory_map (
    GstMemory *memory, GstMapInfo *map, GstMapFlags access, GError **error);

/* A word that stays with the storage when the pool hands it out again; 0 on
 * fresh storage and once the host has mapped it for writing. It lets the owner
 * skip work that it did the last time. */
guint64 gst_xcorr_memory_swap_mark (GstMemory *memory, guint64 mark);

G_END_DECLS
