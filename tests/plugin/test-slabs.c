/* Where the buffers on a sink pad lie in their stream. */
#include "tests/support/arrays.h"
#include "tests/support/elements.h"
#include "tests/support/suite.h"

#define BOUNDED TEST_CAPS ("format=i16,axes=(string)a:b,a=12,b=5")
#define CUT_INSIDE \
  TEST_CAPS ("format=i16,axes=(string)b:a,a=12,b=5,slab-axis=a")
#define UNBOUNDED \
  TEST_CAPS ( \
      "format=i16,axes=b:time,b=5,time=0,slab-axis=time,sample-period-s=0.5")
#define COPY "testcopy ! fakesink name=out"

static GstBuffer *
buffer_at (const TestArray *array, guint index)
{
  return array->buffers->pdata[index];
}

static void
set_range (GstBuffer *buffer, guint64 start, guint64 end)
{
  GST_BUFFER_OFFSET (buffer) = start;
  GST_BUFFER_OFFSET_END (buffer) = end;
}

static void
assert_refused (const TestArray *array, const gchar *cause)
{
  g_autoptr (TestRun) run = test_feed (array->caps, array->buffers, COPY);

  test_assert_mentions (run->error, cause);
}

static const gchar *const shapes[] = { BOUNDED, CUT_INSIDE, UNBOUNDED };

GST_START_TEST (buffers_without_offsets_follow_each_other)
{
  g_autoptr (TestArray) array = test_array_new (shapes[__i__], 12, 5);

  for (guint i = 0; i < array->buffers->len; i++)
    set_range (
        buffer_at (array, i), GST_BUFFER_OFFSET_NONE, GST_BUFFER_OFFSET_NONE);
  g_autoptr (TestRun) run = test_feed (array->caps, array->buffers, COPY);
  test_assert_array (run, array);
  fail_unless_equals_uint64 (GST_BUFFER_OFFSET (run->buffers->pdata[2]), 10);
}
GST_END_TEST

static TestArray *
write_raw_file (const gchar *caps)
{
  TestArray *array = test_array_new (caps, 12, 12);

  test_write_file ("raw", g_bytes_get_data (array->planes[0], NULL), 120);
  return array;
}

GST_START_TEST (filesrc_counts_bytes)
{
  g_autoptr (TestArray) array = write_raw_file (BOUNDED);
  g_autoptr (TestRun) run =
      test_launch ("filesrc location=raw blocksize=50 ! " BOUNDED " ! " COPY);

  test_assert_array (run, array);
  fail_unless_equals_int (run->buffers->len, 3);
  test_launch_fails (
      "blocksize", "filesrc location=raw blocksize=55 ! " BOUNDED " ! " COPY);
}
GST_END_TEST

GST_START_TEST (a_piece_of_a_file_is_not_taken_for_a_slab_of_an_inner_axis)
{
  g_autoptr (TestArray) array = write_raw_file (CUT_INSIDE);
  g_autoptr (TestRun) run = test_launch (
      "filesrc location=raw blocksize=120 ! " CUT_INSIDE " ! " COPY);

  test_assert_array (run, array);
  test_launch_fails (
      "has 120", "filesrc location=raw blocksize=60 ! " CUT_INSIDE " ! " COPY);
}
GST_END_TEST

GST_START_TEST (bytes_without_caps_are_an_error)
{
  test_write_file ("raw", "1234", 4);
  test_launch_fails ("without caps", "filesrc location=raw ! " COPY);
}
GST_END_TEST

GST_START_TEST (a_gap_on_an_unbounded_axis_moves_nothing)
{
  g_autoptr (TestArray) array = test_array_new (UNBOUNDED, 12, 4);

  g_ptr_array_remove_index (array->buffers, 1);
  g_autoptr (TestRun) run = test_feed (array->caps, array->buffers, COPY);
  fail_unless_equals_int (run->buffers->len, 2);

  GstBuffer *after = run->buffers->pdata[1];
  fail_unless_equals_uint64 (GST_BUFFER_OFFSET (after), 8);
  fail_unless_equals_uint64 (GST_BUFFER_PTS (after), 4 * GST_SECOND);
  fail_unless_equals_uint64 (GST_BUFFER_DURATION (after), 2 * GST_SECOND);
  fail_unless (GST_BUFFER_IS_DISCONT (after));
}
GST_END_TEST

GST_START_TEST (lost_data_stays_marked)
{
  g_autoptr (TestArray) array = test_array_new (UNBOUNDED, 12, 4);

  GST_BUFFER_FLAG_SET (buffer_at (array, 1), GST_BUFFER_FLAG_GAP);
  g_autoptr (TestRun) run = test_feed (array->caps, array->buffers, COPY);
  fail_unless_equals_int (run->buffers->len, 3);
  for (guint i = 0; i < 3; i++)
    fail_unless_equals_int (
        GST_BUFFER_FLAG_IS_SET (run->buffers->pdata[i], GST_BUFFER_FLAG_GAP),
        i == 1);
}
GST_END_TEST

GST_START_TEST (a_gap_in_a_bounded_array_is_an_error)
{
  g_autoptr (TestArray) array = test_array_new (BOUNDED, 12, 4);

  g_ptr_array_remove_index (array->buffers, 1);
  assert_refused (array, "starts at 8 on the axis 'a', but the stream is at 4");
}
GST_END_TEST

GST_START_TEST (an_overlap_is_an_error)
{
  g_autoptr (TestArray) array = test_array_new (shapes[__i__], 12, 4);

  set_range (buffer_at (array, 1), 3, 7);
  assert_refused (array, "starts at 3");
}
GST_END_TEST

GST_START_TEST (an_array_that_ends_early_is_an_error)
{
  g_autoptr (TestArray) array = test_array_new (BOUNDED, 8, 4);

  assert_refused (array, "after 8 of the 12");
}
GST_END_TEST

GST_START_TEST (a_slab_past_the_end_is_an_error)
{
  g_autoptr (TestArray) array = test_array_new (BOUNDED, 15, 5);

  assert_refused (array, "ends at 15");
}
GST_END_TEST

GST_START_TEST (offsets_that_do_not_fit_the_size_are_an_error)
{
  g_autoptr (TestArray) array = test_array_new (UNBOUNDED, 4, 4);

  set_range (buffer_at (array, 0), 0, 5);
  assert_refused (array, "has 40 bytes");
  set_range (buffer_at (array, 0), 4, 0);
  assert_refused (array, "not a range");
  set_range (buffer_at (array, 0), 0, G_GUINT64_CONSTANT (1) << 61);
  assert_refused (array, "has 40 bytes");
}
GST_END_TEST

GST_START_TEST (a_buffer_of_odd_pieces_is_read_whole)
{
  g_autoptr (TestArray) array = test_array_new (BOUNDED, 12, 12);
  GstBuffer *whole = buffer_at (array, 0);

  array->buffers->pdata[0] = gst_buffer_append (
      gst_buffer_copy_region (whole, GST_BUFFER_COPY_MEMORY, 0, 7),
      gst_buffer_copy_region (whole, GST_BUFFER_COPY_MEMORY, 7, 113));
  gst_buffer_unref (whole);
  g_autoptr (TestRun) run = test_feed (array->caps, array->buffers, COPY);
  test_assert_array (run, array);
}
GST_END_TEST

GST_START_TEST (slabs_are_joined_for_an_element_that_wants_whole_arrays)
{
  g_autoptr (TestArray) array = test_array_new (shapes[__i__], 12, 5);
  g_autoptr (TestRun) run = test_feed (
      array->caps, array->buffers, "testcopy whole=true ! fakesink name=out");

  if (gst_xcorr_info_length (&array->info) == 0) {
    test_assert_mentions (run->error, "'time' on pad 'sink' is unbounded");
  } else {
    test_assert_array (run, array);
    fail_unless_equals_int (run->buffers->len, 1);
  }
}
GST_END_TEST

GST_START_TEST (lost_slabs_are_not_joined_with_good_ones)
{
  g_autoptr (TestArray) array = test_array_new (BOUNDED, 12, 4);

  GST_BUFFER_FLAG_SET (buffer_at (array, 1), GST_BUFFER_FLAG_GAP);
  g_autoptr (TestRun) run =
      test_feed (array->caps, array->buffers, "testcopy whole=true ! fakesink");
  test_assert_mentions (run->error, "lost, at index 4");
}
GST_END_TEST

static void
add_cases (TCase *cases)
{
  test_register_elements ();
  TEST_ADD_FOR_EACH (cases, buffers_without_offsets_follow_each_other, shapes);
  tcase_add_test (cases, filesrc_counts_bytes);
  tcase_add_test (
      cases, a_piece_of_a_file_is_not_taken_for_a_slab_of_an_inner_axis);
  tcase_add_test (cases, bytes_without_caps_are_an_error);
  tcase_add_test (cases, a_gap_on_an_unbounded_axis_moves_nothing);
  tcase_add_test (cases, lost_data_stays_marked);
  tcase_add_test (cases, a_gap_in_a_bounded_array_is_an_error);
  TEST_ADD_FOR_EACH (cases, an_overlap_is_an_error, shapes);
  tcase_add_test (cases, an_array_that_ends_early_is_an_error);
  tcase_add_test (cases, lost_slabs_are_not_joined_with_good_ones);
  tcase_add_test (cases, a_slab_past_the_end_is_an_error);
  tcase_add_test (cases, offsets_that_do_not_fit_the_size_are_an_error);
  tcase_add_test (cases, a_buffer_of_odd_pieces_is_read_whole);
  TEST_ADD_FOR_EACH (
      cases, slabs_are_joined_for_an_element_that_wants_whole_arrays, shapes);
}

TEST_MAIN (add_cases)
