#include "tests/support/usage.h"

#include <cairo.h>
#include <hdf5.h>
#include <malloc.h>
#include <unistd.h>

#include "tests/support/suite.h"

#define CACHED_BLOCKS 16
#define CACHED_BYTES 1032

#ifdef __SANITIZE_ADDRESS__
/* NOLINTNEXTLINE(bugprone-reserved-identifier) */
size_t __sanitizer_get_current_allocated_bytes (void);
#endif

void
test_usage_prepare (char **argv)
{
  /* GLib's own allocator keeps what is freed, and has read this by now. */
  if (g_getenv ("G_SLICE") == NULL && g_setenv ("G_SLICE", "always-malloc", 1))
    execv ("/proc/self/exe", argv);
}

static gint64
count_entries (const gchar *path)
{
  g_autoptr (GDir) folder = g_dir_open (path, 0, NULL);
  gint64 count = 0;

  while (g_dir_read_name (folder) != NULL)
    count++;
  return count;
}

gint64
test_heap_in_use (void)
{
#ifdef __SANITIZE_ADDRESS__
  return (gint64) __sanitizer_get_current_allocated_bytes ();
#else
  const struct mallinfo2 heap = mallinfo2 ();

  return (gint64) (heap.uordblks + heap.hblkhd);
#endif
}

static TestUsage
measure (void)
{
  return (TestUsage){ test_heap_in_use (), count_entries ("/proc/self/task"),
    count_entries ("/proc/self/fd"), xc_device_counters () };
}

/* glibc counts what a thread keeps for reuse as in use, so this makes that a
 * constant. */
static void
fill_thread_cache (void)
{
  gpointer blocks[CACHED_BLOCKS];

  for (gsize size = 8; size <= CACHED_BYTES; size += 16) {
    for (guint i = 0; i < CACHED_BLOCKS; i++)
      blocks[i] = g_malloc (size);
    for (guint i = 0; i < CACHED_BLOCKS; i++)
      g_free (blocks[i]);
  }
}

/* GStreamer and GLib keep idle threads, each with its OpenMP team and its
 * caches, HDF5 has lists of free blocks, and Cairo keeps its last fonts. */
TestUsage
test_usage_at_rest (void)
{
  TestUsage usage = measure ();
  gint64 n_threads;

  gst_task_cleanup_all ();
  H5garbage_collect ();
  cairo_debug_reset_static_data ();
  do {
    n_threads = usage.n_threads;
    g_thread_pool_stop_unused_threads ();
    g_usleep (G_USEC_PER_SEC / 5);
    fill_thread_cache ();
    usage = measure ();
    /* GLib's request to stop can miss a thread. */
  } while (usage.n_threads != n_threads ||
      g_thread_pool_get_num_unused_threads () > 0);
  return usage;
}

void
test_usage_assert_flat (const TestUsage *before, gint64 slack)
{
  const TestUsage after = test_usage_at_rest ();

  GST_INFO ("the heap grew by %" G_GINT64_FORMAT, after.heap - before->heap);
  fail_unless (after.heap - before->heap < slack,
      "the heap grew by %" G_GINT64_FORMAT " bytes", after.heap - before->heap);
  fail_unless (after.n_threads <= before->n_threads,
      "%" G_GINT64_FORMAT " threads became %" G_GINT64_FORMAT,
      before->n_threads, after.n_threads);
  fail_unless_equals_int64 (after.n_descriptors, before->n_descriptors);
  test_usage_assert_device_flat (&before->device);
}

void
test_usage_assert_device_flat (const XcCounters *before)
{
  const XcCounters after = xc_device_counters ();

  fail_unless_equals_int64 (after.live_allocations, before->live_allocations);
  fail_unless_equals_int64 (after.live_streams, before->live_streams);
  fail_unless_equals_int64 (after.live_events, before->live_events);
}

gboolean
test_is_thorough (void)
{
  return g_strcmp0 (g_getenv ("XCORR_THOROUGH"), "1") == 0;
}
