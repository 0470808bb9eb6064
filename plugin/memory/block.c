#include "plugin/memory/block.h"

#include <stdatomic.h>
#include <stdlib.h>

#include "kernels/runtime/context.h"

/* No stream has this id. */
#define EVERY_STREAM G_MAXUINT64
/* Before that, finished readers are not worth looking for. */
#define MANY_READS 8

static atomic_size_t host_bytes;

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
  gboolean is_wrapped;
  gpointer user_data;
  GDestroyNotify release;

  GMutex lock; /* for all that follows */
  XcStream *owner;
  guint n_loans;
  Use write;
  GArray *reads; /* of Use: one for each stream that has read since the write */
  gpointer staging;
  gsize staged_size; /* bytes of @staging that equal the device's */
  guint64 mark;
};

static XcorrBlock *
block_around (
    GstXcorrMemoryKind kind, gint device, gpointer data, gsize capacity)
{
  XcorrBlock *block = g_new (XcorrBlock, 1);

  *block = (XcorrBlock){ .kind = kind,
    .device = device,
    .capacity = capacity,
    .data = data,
    .reads = g_array_new (FALSE, TRUE, sizeof (Use)) };
  g_mutex_init (&block->lock);
  return block;
}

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
  if (kind == GST_XCORR_MEMORY_HOST)
    host_bytes += capacity;
  return block_around (kind, device, data, capacity);
}

XcorrBlock *
xcorr_block_wrap (gint device, gpointer data, gsize capacity, XcStream *owner,
    gpointer user_data, GDestroyNotify release, XcError *error)
{
  XcorrBlock *block =
      block_around (GST_XCORR_MEMORY_DEVICE, device, data, capacity);

  block->is_wrapped = TRUE;
  block->owner = owner;
  if (!xcorr_block_end (block, owner, TRUE, error)) {
    xcorr_block_free (block);
    return NULL;
  }
  /* The release may come on another thread. */
  if (xc_stream_is_per_thread (owner))
    xcorr_block_forget_owner (block);
  block->user_data = user_data;
  block->release = release;
  return block;
}

void
xcorr_block_forget_owner (XcorrBlock *block)
{
  g_mutex_lock (&block->lock);
  g_clear_pointer (&block->owner, xc_stream_free);
  g_mutex_unlock (&block->lock);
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

/* As a write, since a borrower may have changed the block. */
static gboolean
record_borrowers (XcorrBlock *block, XcError *error)
{
  Use *use = &block->write;

  if (use->event == NULL)
    use->event = xc_event_new (block->device, false, error);
  if (use->event == NULL || !xc_event_record_device (use->event, error))
    return FALSE;
  use->stream_id = EVERY_STREAM;
  block->staged_size = 0;
  return TRUE;
}

static gboolean
wait_for_access (
    XcorrBlock *block, XcStream *stream, gboolean writing, XcError *error)
{
  if (block->n_loans > 0 && !record_borrowers (block, error))
    return FALSE;
  for (guint i = 0; writing && i < block->reads->len; i++)
    if (!wait_for (&g_array_index (block->reads, Use, i), stream, error))
      return FALSE;
  return wait_for (&block->write, stream, error);
}

void
xcorr_block_free (XcorrBlock *block)
{
  xc_thread_borrow ();
  /* A kernel's fault is reported by the element that launched it. */
  if (block->owner == NULL || !xc_device_select (block->device, NULL) ||
      !wait_for_access (block, block->owner, TRUE, NULL))
    (void) wait_for_access (block, NULL, TRUE, NULL);
  xc_stream_free (block->owner);

  xc_event_free (block->write.event);
  for (guint i = 0; i < block->reads->len; i++)
    xc_event_free (g_array_index (block->reads, Use, i).event);
  g_array_unref (block->reads);

  xc_pinned_free (block->device, block->staging, block->capacity);
  if (block->kind == GST_XCORR_MEMORY_HOST) {
    free (block->data);
    host_bytes -= block->capacity;
  } else if (block->kind == GST_XCORR_MEMORY_PINNED) {
    xc_pinned_free (block->device, block->data, block->capacity);
  } else if (!block->is_wrapped) {
    xc_device_free (block->device, block->data);
  }
  xc_thread_return ();

  if (block->release != NULL)
    block->release (block->user_data);
  g_mutex_clear (&block->lock);
  g_free (block);
}

gsize
gst_xcorr_blocks_host_bytes (void)
{
  return host_bytes;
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
    /* Each mapping by the application comes with a new id. */
    if (use->stream_id == 0 ||
        (block->reads->len >= MANY_READS && xc_event_is_done (use->event)))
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

void
xcorr_block_lend (XcorrBlock *block)
{
  g_mutex_lock (&block->lock);
  block->n_loans++;
  g_mutex_unlock (&block->lock);
}

gboolean
xcorr_block_take_back (XcorrBlock *block, XcError *error)
{
  g_mutex_lock (&block->lock);
  block->n_loans--;
  const gboolean recorded = record_borrowers (block, error);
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

  xc_thread_borrow ();
  g_mutex_lock (&block->lock);
  if (writing)
    block->mark = 0;
  if (wait_for_access (block, NULL, writing, error))
    data = block->kind == GST_XCORR_MEMORY_DEVICE ? stage (block, size, error)
                                                  : block->data;
  g_mutex_unlock (&block->lock);
  xc_thread_return ();
  return data;
}

gboolean
xcorr_block_unmap (
    XcorrBlock *block, gsize size, gboolean writing, XcError *error)
{
  if (!writing || block->kind != GST_XCORR_MEMORY_DEVICE)
    return TRUE;

  xc_thread_borrow ();
  const gboolean copied = xc_device_copy_now (
      block->device, XC_COPY_UPLOAD, block->data, block->staging, size, error);
  xc_thread_return ();
  return copied;
}
