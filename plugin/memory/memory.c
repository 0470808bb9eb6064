#include "plugin/memory/memory.h"

#include <string.h>

#include "gst/xcorr/stream.h"
#include "plugin/debug.h"
#include "plugin/error.h"
#include "plugin/memory/block.h"

#define ALIGNMENT_MASK (GST_XCORR_PLANE_ALIGNMENT - 1)

typedef struct {
  GstMemory memory;
  XcorrBlock *block; /* owned by the memory that has no parent */
} PoolMemory;

struct _GstXcorrPool {
  GstAllocator parent;

  GstXcorrMemoryKind kind;
  gint device;
  /* Under the object lock. */
  GQueue idle_blocks;
  guint n_blocks;
  gboolean is_closed;
};

G_DEFINE_TYPE (GstXcorrPool, gst_xcorr_pool, GST_TYPE_ALLOCATOR)

/* A block that has just come back may still be read by a kernel or a copy.
 * Taking turns among a few lets the next write start without waiting. */
static const guint blocks_in_turn[] = {
  [GST_XCORR_MEMORY_HOST] = 1,
  [GST_XCORR_MEMORY_PINNED] = 3,
  [GST_XCORR_MEMORY_DEVICE] = 2,
};

/* Filling such a block takes longer than uploading the one before. */
#define LARGE_BLOCK_BYTES (16 << 20)
#define MOST_LARGE_IN_TURN 2

static XcorrBlock *
block_of (GstMemory *memory)
{
  return ((PoolMemory *) memory)->block;
}

static XcorrBlock *
take_block (GstXcorrPool *pool, gsize size, XcError *error)
{
  const guint usual = blocks_in_turn[pool->kind];
  XcorrBlock *block = NULL;

  GST_OBJECT_LOCK (pool);
  if (pool->n_blocks >=
      (size < LARGE_BLOCK_BYTES ? usual : MIN (usual, MOST_LARGE_IN_TURN)))
    block = g_queue_pop_head (&pool->idle_blocks);
  if (block == NULL)
    pool->n_blocks++;
  GST_OBJECT_UNLOCK (pool);

  if (block != NULL && xcorr_block_capacity (block) >= size)
    return block;
  g_clear_pointer (&block, xcorr_block_free);

  GST_DEBUG_OBJECT (pool, "allocating %" G_GSIZE_FORMAT " bytes", size);
  block = xcorr_block_new (pool->kind, pool->device, size, error);
  if (block == NULL) {
    GST_OBJECT_LOCK (pool);
    pool->n_blocks--;
    GST_OBJECT_UNLOCK (pool);
  }
  return block;
}

static GstMemory *
memory_around (GstXcorrPool *pool, XcorrBlock *block, gsize size)
{
  PoolMemory *memory = g_new (PoolMemory, 1);

  gst_memory_init (&memory->memory, 0, GST_ALLOCATOR (pool), NULL, size,
      ALIGNMENT_MASK, 0, size);
  memory->block = block;
  return &memory->memory;
}

GstMemory *
gst_xcorr_pool_alloc (GstXcorrPool *pool, gsize size, GError **error)
{
  XcError cause;
  XcorrBlock *block = take_block (pool, size, &cause);

  if (block == NULL) {
    gst_xcorr_fail_from_kernel (error, &cause);
    return NULL;
  }
  return memory_around (pool, block, size);
}

static GstMemory *
pool_alloc (GstAllocator *allocator, gsize size, GstAllocationParams *params)
{
  g_autoptr (GError) error = NULL;

  /* Nobody who feeds us needs more than plain aligned memory from the pool. */
  if (params->prefix > 0 || params->padding > 0 ||
      params->align > ALIGNMENT_MASK)
    return gst_allocator_alloc (NULL, size, params);

  GstMemory *memory =
      gst_xcorr_pool_alloc (GST_XCORR_POOL (allocator), size, &error);
  if (memory == NULL)
    GST_ERROR_OBJECT (allocator, "%s", error->message);
  return memory;
}

static void
pool_free (GstAllocator *allocator, GstMemory *memory)
{
  GstXcorrPool *pool = GST_XCORR_POOL (allocator);
  XcorrBlock *block = memory->parent == NULL ? block_of (memory) : NULL;

  GST_OBJECT_LOCK (pool);
  if (block != NULL && !pool->is_closed)
    g_queue_push_tail (&pool->idle_blocks, g_steal_pointer (&block));
  GST_OBJECT_UNLOCK (pool);
  g_clear_pointer (&block, xcorr_block_free);
  g_free (memory);
}

static gpointer
memory_map (GstMemory *memory, GstMapInfo *map, gsize maxsize)
{
  XcError error;
  gpointer data = xcorr_block_map (block_of (memory), memory->maxsize,
      (map->flags & GST_MAP_WRITE) != 0, &error);

  if (data == NULL)
    GST_ERROR_OBJECT (memory->allocator, "%s", error.message);
  return data;
}

static void
memory_unmap (GstMemory *memory, GstMapInfo *map)
{
  XcError error;

  if (!xcorr_block_unmap (block_of (memory), memory->maxsize,
          (map->flags & GST_MAP_WRITE) != 0, &error))
    GST_ERROR_OBJECT (memory->allocator, "%s", error.message);
}

static gsize
size_from (const GstMemory *memory, gssize offset, gssize size)
{
  return size >= 0 ? (gsize) size : memory->size - (gsize) offset;
}

static GstMemory *
memory_share (GstMemory *memory, gssize offset, gssize size)
{
  PoolMemory *shared = g_new (PoolMemory, 1);

  gst_memory_init (&shared->memory, GST_MEMORY_FLAG_READONLY, memory->allocator,
      memory->parent != NULL ? memory->parent : memory, memory->maxsize,
      memory->align, memory->offset + (gsize) offset,
      size_from (memory, offset, size));
  shared->block = block_of (memory);
  return &shared->memory;
}

/* Whoever copies is about to write from the host, so the copy lives there. */
static GstMemory *
memory_copy (GstMemory *memory, gssize offset, gssize size)
{
  const gsize n_bytes = size_from (memory, offset, size);
  GstMapInfo map;

  if (!gst_memory_map (memory, &map, GST_MAP_READ))
    return NULL;
  gpointer data = g_memdup2 (map.data + offset, n_bytes);
  gst_memory_unmap (memory, &map);
  return data != NULL
      ? gst_memory_new_wrapped (0, data, n_bytes, 0, n_bytes, data, g_free)
      : gst_allocator_alloc (NULL, 0, NULL);
}

static void
gst_xcorr_pool_finalize (GObject *object)
{
  g_queue_clear_full (
      &GST_XCORR_POOL (object)->idle_blocks, (GDestroyNotify) xcorr_block_free);
  G_OBJECT_CLASS (gst_xcorr_pool_parent_class)->finalize (object);
}

static void
gst_xcorr_pool_class_init (GstXcorrPoolClass *klass)
{
  gst_xcorr_init ();
  G_OBJECT_CLASS (klass)->finalize = gst_xcorr_pool_finalize;
  GST_ALLOCATOR_CLASS (klass)->alloc = pool_alloc;
  GST_ALLOCATOR_CLASS (klass)->free = pool_free;
}

static void
gst_xcorr_pool_init (GstXcorrPool *pool)
{
  GstAllocator *allocator = GST_ALLOCATOR (pool);

  allocator->mem_type = "XcorrMemory";
  allocator->mem_map_full = memory_map;
  allocator->mem_unmap_full = memory_unmap;
  allocator->mem_share = memory_share;
  allocator->mem_copy = memory_copy;
}

GstXcorrPool *
gst_xcorr_pool_new (GstXcorrMemoryKind kind, gint device)
{
  GstXcorrPool *pool =
      gst_object_ref_sink (g_object_new (GST_XCORR_TYPE_POOL, NULL));

  pool->kind = kind;
  pool->device = device;
  return pool;
}

void
gst_xcorr_pool_close (GstXcorrPool *pool)
{
  GST_OBJECT_LOCK (pool);
  GQueue idle = pool->idle_blocks;
  g_queue_init (&pool->idle_blocks);
  pool->is_closed = TRUE;
  GST_OBJECT_UNLOCK (pool);

  g_queue_clear_full (&idle, (GDestroyNotify) xcorr_block_free);
  gst_object_unref (pool);
}

GstMemory *
xcorr_memory_wrap (gint device, gconstpointer data, gsize size,
    gpointer cuda_stream, gpointer user_data, GDestroyNotify release,
    GError **error)
{
  XcorrBlock *block = NULL;
  XcError cause;
  XcStream *owner = xc_stream_borrow (device, cuda_stream, &cause);

  xc_thread_borrow ();
  if (owner != NULL)
    block = xcorr_block_wrap (
        device, (gpointer) data, size, owner, user_data, release, &cause);
  xc_thread_return ();
  if (block == NULL) {
    gst_xcorr_fail_from_kernel (error, &cause);
    return NULL;
  }

  GstXcorrPool *pool = gst_xcorr_pool_new (GST_XCORR_MEMORY_DEVICE, device);
  GstMemory *memory = memory_around (pool, block, size);
  gst_xcorr_pool_close (pool);
  GST_MINI_OBJECT_FLAG_SET (memory, GST_MEMORY_FLAG_READONLY);
  if (((guintptr) data & ALIGNMENT_MASK) != 0)
    memory->align = 0;
  return memory;
}

void
xcorr_memory_forget_stream (GstMemory *memory)
{
  if (xcorr_memory_get_device (memory) >= 0)
    xcorr_block_forget_owner (block_of (memory));
}

gint
xcorr_memory_get_device (GstMemory *memory)
{
  if (memory->allocator == NULL || !GST_XCORR_IS_POOL (memory->allocator))
    return -1;

  const GstXcorrPool *pool = GST_XCORR_POOL (memory->allocator);
  return pool->kind == GST_XCORR_MEMORY_DEVICE ? pool->device : -1;
}

gboolean
gst_xcorr_memory_is (GstMemory *memory, GstXcorrMemoryKind kind, gint device)
{
  if (memory->allocator == NULL || !GST_XCORR_IS_POOL (memory->allocator))
    return FALSE;

  const GstXcorrPool *pool = GST_XCORR_POOL (memory->allocator);
  return pool->kind == kind &&
      (kind == GST_XCORR_MEMORY_HOST || pool->device == device);
}

gpointer
gst_xcorr_memory_begin (
    GstMemory *memory, XcStream *stream, GstMapFlags access, GError **error)
{
  XcError cause;

  g_return_val_if_fail (GST_XCORR_IS_POOL (memory->allocator), NULL);

  guint8 *data = xcorr_block_begin (
      block_of (memory), stream, (access & GST_MAP_WRITE) != 0, &cause);
  if (data != NULL)
    return data + memory->offset;
  gst_xcorr_fail_from_kernel (error, &cause);
  return NULL;
}

gboolean
gst_xcorr_memory_end (
    GstMemory *memory, XcStream *stream, GstMapFlags access, GError **error)
{
  XcError cause;

  g_return_val_if_fail (GST_XCORR_IS_POOL (memory->allocator), FALSE);

  return xcorr_block_end (block_of (memory), stream,
             (access & GST_MAP_WRITE) != 0, &cause) ||
      gst_xcorr_fail_from_kernel (error, &cause);
}

void
xcorr_memory_lend (GstMemory *memory)
{
  g_return_if_fail (GST_XCORR_IS_POOL (memory->allocator));

  xcorr_block_lend (block_of (memory));
}

gboolean
xcorr_memory_take_back (GstMemory *memory, GError **error)
{
  XcError cause;

  g_return_val_if_fail (GST_XCORR_IS_POOL (memory->allocator), FALSE);

  return xcorr_block_take_back (block_of (memory), &cause) ||
      gst_xcorr_fail_from_kernel (error, &cause);
}

gboolean
gst_xcorr_memory_map (
    GstMemory *memory, GstMapInfo *map, GstMapFlags access, GError **error)
{
  XcError cause;

  /* A cause cannot pass through GStreamer, so the download comes first. */
  if (GST_XCORR_IS_POOL (memory->allocator) &&
      xcorr_block_map (block_of (memory), memory->maxsize, FALSE, &cause) ==
          NULL)
    return gst_xcorr_fail_from_kernel (error, &cause);
  return gst_memory_map (memory, map, access) ||
      gst_xcorr_fail (error, GST_XCORR_ERROR_DEVICE,
          "a buffer's memory, of the type %s, could not be mapped",
          memory->allocator->mem_type);
}

guint64
gst_xcorr_memory_swap_mark (GstMemory *memory, guint64 mark)
{
  g_return_val_if_fail (GST_XCORR_IS_POOL (memory->allocator), 0);

  return xcorr_block_swap_mark (block_of (memory), mark);
}
