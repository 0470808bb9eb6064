/* Pools, seen through GStreamer's own calls. On CUDA the cases run for pinned
 * and device memory too. */
#include <string.h>

#include "plugin/memory/memory.h"
#include "tests/support/suite.h"

#define SIZE 1000

static GstXcorrPool *
new_pool (gint kind)
{
  return gst_xcorr_pool_new ((GstXcorrMemoryKind) kind, 0);
}

static GstMemory *
new_ramp (GstXcorrPool *pool, gsize size, guint base)
{
  GstMemory *memory = gst_xcorr_pool_alloc (pool, size, NULL);
  GstMapInfo map;

  fail_unless (memory != NULL && gst_memory_map (memory, &map, GST_MAP_WRITE));
  fail_unless ((guintptr) map.data % 256 == 0 && map.size == size);
  for (gsize i = 0; i < size; i++)
    map.data[i] = (guint8) (base + i);
  gst_memory_unmap (memory, &map);
  return memory;
}

static void
assert_ramp (GstMemory *memory, gsize size, guint base)
{
  GstMapInfo map;

  fail_unless (gst_memory_map (memory, &map, GST_MAP_READ));
  fail_unless_equals_uint64 (map.size, size);
  for (gsize i = 0; i < size; i++)
    fail_unless_equals_int (map.data[i], (guint8) (base + i));
  gst_memory_unmap (memory, &map);
}

GST_START_TEST (memory_outlives_its_pool)
{
  GstXcorrPool *pool = new_pool (__i__);
  g_autoptr (GstMemory) memory = new_ramp (pool, SIZE, 3);

  gst_object_unref (pool);
  fail_unless (gst_xcorr_memory_is (memory, (GstXcorrMemoryKind) __i__, 0));
  assert_ramp (memory, SIZE, 3);
}
GST_END_TEST

GST_START_TEST (a_share_is_a_read_only_view_that_holds_the_storage)
{
  g_autoptr (GstXcorrPool) pool = new_pool (__i__);
  GstMemory *memory = new_ramp (pool, SIZE, 0);
  GstMemory *part = gst_memory_share (memory, 10, 500);
  g_autoptr (GstMemory) inner = gst_memory_share (part, 5, -1);
  GstMapInfo map;

  gst_memory_unref (memory);
  gst_memory_unref (part);
  for (guint i = 0; i < 5; i++)
    gst_memory_unref (new_ramp (pool, SIZE, 99));
  assert_ramp (inner, 495, 15);
  fail_if (gst_memory_map (inner, &map, GST_MAP_WRITE));
}
GST_END_TEST

GST_START_TEST (a_copy_is_independent)
{
  g_autoptr (GstXcorrPool) pool = new_pool (__i__);
  g_autoptr (GstMemory) memory = new_ramp (pool, SIZE, 0);
  g_autoptr (GstMemory) copy = gst_memory_copy (memory, 7, 100);
  g_autoptr (GstMemory) empty = gst_memory_copy (memory, SIZE, -1);
  GstMapInfo map;

  assert_ramp (copy, 100, 7);
  fail_unless_equals_uint64 (empty->size, 0);
  fail_unless (gst_memory_map (copy, &map, GST_MAP_WRITE));
  memset (map.data, 0, map.size);
  gst_memory_unmap (copy, &map);
  assert_ramp (memory, SIZE, 0);
}
GST_END_TEST

/* Only storage that has been handed out before carries a mark. */
GST_START_TEST (freed_storage_is_used_again)
{
  g_autoptr (GstXcorrPool) pool = new_pool (__i__);
  guint n_fresh = 0;

  for (gsize i = 0; i < 50; i++) {
    g_autoptr (GstMemory) memory = gst_xcorr_pool_alloc (pool, SIZE - i, NULL);

    n_fresh += gst_xcorr_memory_swap_mark (memory, 1) == 0;
  }
  fail_unless (n_fresh >= 1 && n_fresh <= 3);
}
GST_END_TEST

GST_START_TEST (storage_grows_with_the_requests)
{
  g_autoptr (GstXcorrPool) pool = new_pool (__i__);

  for (guint i = 1; i < 10; i++) {
    g_autoptr (GstMemory) memory = new_ramp (pool, i * SIZE, i);

    assert_ramp (memory, i * SIZE, i);
  }
}
GST_END_TEST

GST_START_TEST (writing_from_the_host_clears_the_mark)
{
  g_autoptr (GstXcorrPool) pool = new_pool (__i__);
  g_autoptr (GstMemory) memory = new_ramp (pool, SIZE, 0);
  GstMapInfo map;

  gst_xcorr_memory_swap_mark (memory, 7);
  assert_ramp (memory, SIZE, 0);
  fail_unless_equals_uint64 (gst_xcorr_memory_swap_mark (memory, 7), 7);
  fail_unless (gst_memory_map (memory, &map, GST_MAP_WRITE));
  gst_memory_unmap (memory, &map);
  fail_unless_equals_uint64 (gst_xcorr_memory_swap_mark (memory, 7), 0);
}
GST_END_TEST

GST_START_TEST (an_absurd_size_is_an_error_and_no_more)
{
  g_autoptr (GstXcorrPool) pool = new_pool (__i__);
  g_autoptr (GError) error = NULL;

  fail_unless (gst_xcorr_pool_alloc (pool, (gsize) 1 << 55, &error) == NULL);
  test_assert_mentions (error->message, "memory");
  g_autoptr (GstMemory) memory = new_ramp (pool, SIZE, 0);
  assert_ramp (memory, SIZE, 0);
}
GST_END_TEST

static void
add_cases (TCase *cases)
{
  const gint n_kinds = test_backend () == XC_BACKEND_CUDA ? 3 : 1;

  tcase_add_loop_test (cases, memory_outlives_its_pool, 0, n_kinds);
  tcase_add_loop_test (
      cases, a_share_is_a_read_only_view_that_holds_the_storage, 0, n_kinds);
  tcase_add_loop_test (cases, a_copy_is_independent, 0, n_kinds);
  tcase_add_loop_test (cases, freed_storage_is_used_again, 0, n_kinds);
  tcase_add_loop_test (cases, storage_grows_with_the_requests, 0, n_kinds);
  tcase_add_loop_test (
      cases, writing_from_the_host_clears_the_mark, 0, n_kinds);
  tcase_add_loop_test (
      cases, an_absurd_size_is_an_error_and_no_more, 0, n_kinds);
}

TEST_MAIN (add_cases)
