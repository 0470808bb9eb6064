#include "plugin/block.h"

#include <stdlib.h>

#include "kernels/runtime/context.h"

/* The end of one stream's use of a block. */
typedef struct {
  XcEvent *event;
  guint64 stream_id; /* 0 when there is nothing to wait for */
} Use;

struct XcorrBlock {
  GstXcorrMemoryKind kind;
  gint device;
  gsize capacity;
  gpointer data;

  GMutex lock; /* for all that follows */
  Use write;
  GArray *reads; /* of Use: one for each stream that has read since the write */
  gpointer staging;
  gsize staged_size; /* bytes of @staging that equal the device's */
  guint64 mark;
};

XcorrBlock *
xcorr_block_new (
    GstXcorrMemoryKind kind, gint device, gsize capacity, XcError *error)
{
  gpointer data;

  capacity = MAX (capacity, 1);
  if (kind == GST_XCORR_MEMORY_DEVICE)
    data = xc_device_alloc (device, capacity, error);
  else if (kind == GST_XCORR_MEMORY_PINNED)
    data = xc_pinned_alloc (device, capacity, error);
  else
    data = xc_host_alloc (capacity, error);
  if (data == NULL)
    return NULL;

  XcorrBlock *block = g_new (XcorrBlock, 1);
  *block = (XcorrBlock){ .kind = kind,
    .device = device,
    .capacity = capacity,
    .data = data,
    .reads = g_array_new (FALSE, TRUE, sizeof (Use)) };
  g_mutex_init (&block->lock);
  return block;
}

/* Makes @stream, or the host if that is NULL, wait for @use. */
static gboolean
wait_for (Use *use, XcStream *stream, XcError *error)
{
  if (use->stream_id == 0)
    return TRUE;
  if (stream != NULL)
    return use->stream_id == xc_stream_id (stream) ||
        xc_stream_wait (stream, use->event, error);
  if (!xc_event_synchronize (use->event, error))
    return FALSE;
  use->stream_id = 0;
  return TRUE;
}

static gboolean
wait_for_access (
    XcorrBlock *block, XcStream *stream, gboolean writing, XcError *error)
{
  for (guint i = 0; writing && i < block->reads->len; i++)
    if (!wait_for (&g_array_index (block->reads, Use, i), stream, error))
      return FALSE;
  return wait_for (&block->write, stream, error);
}

void
xcorr_block_free (XcorrBlock *block)
{
  /* A kernel's fault is reported by the element that launched it. */
  (void) wait_for_access (block, NULL, TRUE, NULL);

  xc_event_free (block->write.event);
  for (guint i = 0; i < block->reads->len; i++)
    xc_event_free (g_array_index (block->reads, Use, i).event);
  g_array_unref (block->reads);

  xc_pinned_free (block->device, block->staging);
  if (block->kind == GST_XCORR_MEMORY_DEVICE)
    xc_device_free (block->device, block->data);
  else if (block->kind == GST_XCORR_MEMORY_PINNED)
    xc_pinned_free (block->device, block->data);
  else
    free (block->data);
  g_mutex_clear (&block->lock);
  g_free (block);
}

gsize
xcorr_block_capacity (const XcorrBlock *block)
{
  return block->capacity;
}

guint64
xcorr_block_swap_mark (XcorrBlock *block, guint64 mark)
{
  g_mutex_lock (&block->lock);
  const guint64 old_mark = block->mark;
  block->mark = mark;
  g_mutex_unlock (&block->lock);
  return old_mark;
}

gpointer
xcorr_block_begin (
    XcorrBlock *block, XcStream *stream, gboolean writing, XcError *error)
{
  g_mutex_lock (&block->lock);
  const gboolean ordered = wait_for_access (block, stream, writing, error);
  if (writing)
    block->staged_size = 0;
  g_mutex_unlock (&block->lock);
  return ordered ? block->data : NULL;
}

static Use *
read_of (XcorrBlock *block, guint64 stream_id)
{
  Use *idle = NULL;

  for (guint i = 0; i < block->reads->len; i++) {
    Use *use = &g_array_index (block->reads, Use, i);

    if (use->stream_id == stream_id)
      return use;
    if (use->stream_id == 0)
      idle = use;
  }
  if (idle != NULL)
    return idle;
  g_array_set_size (block->reads, block->reads->len + 1);
  return &g_array_index (block->reads, Use, block->reads->len - 1);
}

gboolean
xcorr_block_end (
    XcorrBlock *block, XcStream *stream, gboolean writing, XcError *error)
{
  g_mutex_lock (&block->lock);
  Use *use = writing ? &block->write : read_of (block, xc_stream_id (stream));
  if (use->event == NULL)
    use->event = xc_event_new (block->device, false, error);

  const gboolean recorded =
      use->event != NULL && xc_event_record (use->event, stream, error);
  if (recorded) {
    use->stream_id = xc_stream_id (stream);
    /* This write waited for them, so waiting for it is enough. */
    for (guint i = 0; writing && i < block->reads->len; i++)
      g_array_index (block->reads, Use, i).stream_id = 0;
  }
  g_mutex_unlock (&block->lock);
  return recorded;
}

static gpointer
stage (XcorrBlock *block, gsize size, XcError *error)
{
  if (block->staging == NULL)
    block->staging = xc_pinned_alloc (block->device, block->capacity, error);
  if (block->staging == NULL)
    return NULL;
  if (block->staged_size < size) {
    if (!xc_device_copy_now (block->device, XC_COPY_DOWNLOAD, block->staging,
            block->data, size, error))
      return NULL;
    block->staged_size = size;
  }
  return block->staging;
}

gpointer
xcorr_block_map (
    XcorrBlock *block, gsize size, gboolean writing, XcError *error)
{
  gpointer data = NULL;

  g_mutex_lock (&block->lock);
  if (writing)
    block->mark = 0;
  if (wait_for_access (block, NULL, writing, error))
    data = block->kind == GST_XCORR_MEMORY_DEVICE ? stage (block, size, error)
                                                  : block->data;
  g_mutex_unlock (&block->lock);
  return data;
}

gboolean
xcorr_block_unmap (
    XcorrBlock *block, gsize size, gboolean writing, XcError *error)
{
  return !writing || block->kind != GST_XCORR_MEMORY_DEVICE ||
      xc_device_copy_now (block->device, XC_COPY_UPLOAD, block->data,
          block->staging, size, error);
}
