/* The contract of elements with an input. Each case records the row's input,
 * and plays it to the element cut up, cut short or mixed with events. */
#include <glib/gstdio.h>

#include "tests/support/contract-private.h"

#define WHOLE G_MAXUINT32

static TestRun *
record (const gchar *line)
{
  TestRun *run = test_launch ("%s ! fakesink name=out", line);

  fail_unless (run->buffers->len > 0, "%s gave no buffer", line);
  return run;
}

static void
add_segment (GPtrArray *script)
{
  GstSegment segment;

  gst_segment_init (&segment, GST_FORMAT_TIME);
  g_ptr_array_add (script, gst_event_new_segment (&segment));
}

static void
add_description (GPtrArray *script, const GstXcorrStream *stream)
{
  g_autoptr (GstCaps) caps = gst_xcorr_info_to_caps (&stream->info);

  g_ptr_array_add (script, gst_event_new_caps (caps));
  add_segment (script);
  g_ptr_array_add (script, gst_xcorr_stream_tag_event (stream, NULL));
}

static GPtrArray *
start_script (const GstXcorrStream *stream)
{
  GPtrArray *script =
      g_ptr_array_new_with_free_func ((GDestroyNotify) gst_mini_object_unref);

  g_ptr_array_add (script, gst_event_new_stream_start ("contract"));
  if (stream != NULL)
    add_description (script, stream);
  return script;
}

static void
add_slabs (GPtrArray *script, const TestRun *input, guint64 slab_size)
{
  const GstXcorrInfo *info = &input->stream->info;
  const guint64 length =
      GST_BUFFER_OFFSET_END (input->buffers->pdata[input->buffers->len - 1]);
  g_autoptr (GstCaps) caps = gst_xcorr_info_to_caps (info);
  g_autofree gchar *caps_text = gst_caps_to_string (caps);
  GBytes *all[GST_XCORR_MAX_PLANES] = { NULL };
  GBytes *planes[GST_XCORR_MAX_PLANES] = { NULL };
  GstXcorrLayout layout;

  fail_unless (gst_xcorr_info_layout (info, length, &layout));
  for (guint i = 0; i < info->n_planes; i++)
    all[i] = test_run_plane (input, info->planes[i].name);

  for (gsize array = 0; array < g_bytes_get_size (all[0]) / layout.sizes[0];
       array++) {
    for (guint i = 0; i < info->n_planes; i++)
      planes[i] = g_bytes_new_from_bytes (
          all[i], array * layout.sizes[i], layout.sizes[i]);
    g_ptr_array_extend_and_steal (
        script, test_cut_array (caps_text, planes, length, slab_size));
    for (guint i = 0; i < info->n_planes; i++)
      g_bytes_unref (planes[i]);
  }
  for (guint i = 0; i < info->n_planes; i++)
    g_bytes_unref (all[i]);
}

static GPtrArray *
script_of (const TestRun *input, guint64 slab_size)
{
  GPtrArray *script = start_script (input->stream);

  add_slabs (script, input, slab_size);
  return script;
}

static void
drop_last_slab (GPtrArray *script)
{
  g_ptr_array_remove_index (script, script->len - 1);
}

static gboolean
is_sink (const TestContract *row)
{
  g_autoptr (GstElement) element = test_parse ("%s", row->element);

  return element->numsrcpads == 0;
}

static gboolean
has_backend (const TestContract *row)
{
  g_autoptr (GstElement) element = test_parse ("%s", row->element);

  return g_object_class_find_property (
             G_OBJECT_GET_CLASS (element), "backend") != NULL;
}

static GstElement *
build (const TestContract *row, const gchar *before, const gchar *settings)
{
  if (row->second_pad != NULL)
    return test_parse ("identity name=in ! tee name=t ! %s %s %s name=tested "
                       "! fakesink name=out async=false "
                       "t. ! arrayconvert scale=-3 ! tested.%s",
        before, row->element, settings, row->second_pad);
  return test_parse ("identity name=in ! %s %s %s %s %s %s", before,
      row->from_arrays != NULL ? row->from_arrays : "", row->element, settings,
      row->to_arrays != NULL ? row->to_arrays : "",
      is_sink (row) ? "" : "! fakesink name=out async=false");
}

static TestRun *
play (const TestContract *row, GPtrArray *script)
{
  g_autoptr (GstElement) pipeline = build (row, "", "");

  test_set_script (pipeline, script);
  return test_run_pipeline (pipeline, NULL);
}

/* What a good run gave, or the file that it wrote, which is then removed. */
static GBytes *
result_in (GstElement *pipeline, const TestContract *row, GPtrArray *script)
{
  test_set_script (pipeline, script);
  g_autoptr (TestRun) run = test_run_pipeline (pipeline, NULL);
  if (!is_sink (row))
    return test_contract_digest (run);

  g_autofree gchar *location = test_contract_location (row);
  fail_if (run->error != NULL, "%s", run->error);
  GBytes *file = (row->read != NULL ? row->read : test_read_file) (location);
  g_unlink (location);
  return file;
}

static GBytes *
result_of (const TestContract *row, GPtrArray *script)
{
  g_autoptr (GstElement) pipeline = build (row, "", "");

  return result_in (pipeline, row, script);
}

static void
assert_same_result (
    const TestContract *row, GPtrArray *script, GPtrArray *plain)
{
  g_autoptr (GBytes) expected = result_of (row, plain);
  g_autoptr (GBytes) actual = result_of (row, script);

  test_assert_same_bytes (actual, expected);
}

/* The run must fail, mentioning @cause, and leave no file. */
static void
assert_fails (const TestContract *row, GPtrArray *script, const gchar *cause)
{
  g_autofree gchar *files = test_list_files ();
  g_autoptr (TestRun) run = play (row, script);

  test_assert_mentions (run->error, cause);
  test_assert_files (files);
}

GST_START_TEST (the_result_is_the_same_however_the_input_is_cut)
{
  static const guint64 slab_sizes[] = { 1, 3, 50 };
  const TestContract *row = test_contract_begin (__i__);
  g_autoptr (TestRun) input = record (row->input);
  g_autoptr (GPtrArray) whole = script_of (input, WHOLE);

  for (gsize i = 0; i < G_N_ELEMENTS (slab_sizes); i++) {
    g_autoptr (GPtrArray) cut = script_of (input, slab_sizes[i]);

    assert_same_result (row, cut, whole);
  }
}
GST_END_TEST

GST_START_TEST (an_empty_stream_gives_nothing)
{
  const TestContract *row = test_contract_begin (__i__);
  g_autoptr (TestRun) input = record (row->input);
  g_autofree gchar *files = test_list_files ();
  const GstXcorrStream *streams[] = { input->stream, NULL };

  for (gsize i = 0; i < G_N_ELEMENTS (streams); i++) {
    g_autoptr (GPtrArray) script = start_script (streams[i]);
    g_autoptr (TestRun) run = play (row, script);

    fail_unless (run->error == NULL && run->buffers->len == 0);
    test_assert_files (files);
  }
}
GST_END_TEST

/* Within a bounded array that is an error. An unbounded one is just shorter. */
GST_START_TEST (an_early_end_is_never_taken_for_the_whole)
{
  const TestContract *row = test_contract_begin (__i__);
  g_autoptr (TestRun) input = record (row->input);
  g_autoptr (GPtrArray) whole = script_of (input, 1);
  g_autoptr (GPtrArray) shorter = script_of (input, 1);

  drop_last_slab (shorter);
  if (gst_xcorr_info_length (&input->stream->info) > 0) {
    assert_fails (row, shorter, "an array ended after");
    return;
  }

  g_autoptr (GBytes) of_whole = result_of (row, whole);
  g_autoptr (GBytes) of_shorter = result_of (row, shorter);
  fail_if (g_bytes_equal (of_whole, of_shorter));
}
GST_END_TEST

GST_START_TEST (a_flush_forgets_what_came_before)
{
  const TestContract *row = test_contract_begin (__i__);
  g_autoptr (TestRun) input = record (row->input);
  g_autoptr (GPtrArray) plain = script_of (input, 3);
  g_autoptr (GPtrArray) flushed = script_of (input, 3);

  drop_last_slab (flushed);
  g_ptr_array_add (flushed, gst_event_new_flush_start ());
  g_ptr_array_add (flushed, gst_event_new_flush_stop (TRUE));
  add_segment (flushed);
  add_slabs (flushed, input, 3);
  assert_same_result (row, flushed, plain);
}
GST_END_TEST

static void
assert_buffers_from (const TestRun *run, guint offset, const TestRun *expected)
{
  fail_unless (expected->buffers->len > 0);
  for (guint i = 0; i < expected->buffers->len; i++) {
    GstMapInfo map;

    fail_unless (
        gst_buffer_map (expected->buffers->pdata[i], &map, GST_MAP_READ));
    gst_check_buffer_data (run->buffers->pdata[offset + i], map.data, map.size);
    gst_buffer_unmap (expected->buffers->pdata[i], &map);
  }
}

/* A file holds one stream. Other elements treat each as if it came alone. */
GST_START_TEST (new_caps_start_a_new_stream)
{
  const TestContract *row = test_contract_begin (__i__);
  g_autoptr (TestRun) input = record (row->input);
  g_autoptr (TestRun) other = record (row->other_input);
  g_autoptr (GPtrArray) both = script_of (input, 3);

  add_description (both, other->stream);
  add_slabs (both, other, 3);
  if (is_sink (row)) {
    assert_fails (row, both, "the stream changed");
    return;
  }

  g_autoptr (GPtrArray) only_input = script_of (input, 3);
  g_autoptr (GPtrArray) only_other = script_of (other, 3);
  g_autoptr (TestRun) before = play (row, only_input);
  g_autoptr (TestRun) after = play (row, only_other);
  g_autoptr (TestRun) run = play (row, both);
  fail_if (run->error != NULL, "%s", run->error);
  fail_unless_equals_int (
      run->buffers->len, before->buffers->len + after->buffers->len);
  assert_buffers_from (run, 0, before);
  assert_buffers_from (run, before->buffers->len, after);
  fail_unless (gst_xcorr_stream_is_equal (run->stream, after->stream));
}
GST_END_TEST

GST_START_TEST (a_restart_forgets_the_last_run)
{
  const TestContract *row = test_contract_begin (__i__);
  g_autoptr (TestRun) input = record (row->input);
  g_autoptr (TestRun) other = record (row->other_input);
  g_autoptr (GPtrArray) script = script_of (input, 3);
  g_autoptr (GPtrArray) earlier = script_of (other, 1);
  g_autoptr (GBytes) expected = result_of (row, script);
  g_autoptr (GstElement) pipeline = build (row, "", "");

  drop_last_slab (earlier);
  test_set_script (pipeline, earlier);
  test_run_free (test_run_pipeline (pipeline, NULL));
  for (guint i = 0; i < 2; i++) {
    g_autoptr (GBytes) actual = result_in (pipeline, row, script);

    test_assert_same_bytes (actual, expected);
  }
}
GST_END_TEST

GST_START_TEST (malformed_caps_are_refused)
{
  const TestContract *row = test_contract_begin (__i__);
  g_autoptr (TestRun) input = record (row->input);
  g_autoptr (GstCaps) caps = gst_xcorr_info_to_caps (&input->stream->info);
  g_autoptr (GPtrArray) script = start_script (NULL);

  gst_caps_set_simple (caps, "misspelt", G_TYPE_INT, 1, NULL);
  g_ptr_array_add (script, gst_event_new_caps (caps));
  add_segment (script);
  add_slabs (script, input, WHOLE);
  assert_fails (row, script, "'misspelt'");
}
GST_END_TEST

GST_START_TEST (a_stream_of_the_wrong_kind_is_refused)
{
  const TestContract *row = test_contract_begin (__i__);
  g_autoptr (TestRun) input = record (row->bad_input);
  g_autoptr (GPtrArray) script = script_of (input, WHOLE);

  assert_fails (row, script, row->cause);
}
GST_END_TEST

GST_START_TEST (device_memory_on_cuda_gives_what_the_cpu_gives)
{
  const TestContract *row = test_contract_begin (__i__);
  g_autoptr (TestRun) input = record (row->input);
  g_autoptr (GPtrArray) script = script_of (input, 50);
  g_autoptr (GstElement) on_cpu =
      build (row, "", has_backend (row) ? "backend=cpu" : "");
  g_autoptr (GstElement) on_cuda = build (row, "testcopy !", "");

  if (row->tolerance > 0) {
    test_set_script (on_cpu, script);
    test_set_script (on_cuda, script);

    g_autoptr (TestRun) cpu_run = test_run_pipeline (on_cpu, NULL);
    g_autoptr (TestRun) cuda_run = test_run_pipeline (on_cuda, NULL);
    test_contract_compare_back_ends (row, cuda_run, cpu_run);
    return;
  }

  g_autoptr (GBytes) expected = result_in (on_cpu, row, script);
  g_autoptr (GBytes) actual = result_in (on_cuda, row, script);
  test_assert_same_bytes (actual, expected);
}
GST_END_TEST

void
test_contract_add_input (TCase *cases, gint index, const TestContract *row)
{
  TEST_ADD_FOR_ROW (
      cases, the_result_is_the_same_however_the_input_is_cut, index);
  TEST_ADD_FOR_ROW (cases, an_empty_stream_gives_nothing, index);
  TEST_ADD_FOR_ROW (cases, an_early_end_is_never_taken_for_the_whole, index);
  TEST_ADD_FOR_ROW (cases, a_flush_forgets_what_came_before, index);
  TEST_ADD_FOR_ROW (cases, new_caps_start_a_new_stream, index);
  TEST_ADD_FOR_ROW (cases, a_restart_forgets_the_last_run, index);
  TEST_ADD_FOR_ROW (cases, malformed_caps_are_refused, index);
  if (row->bad_input != NULL)
    TEST_ADD_FOR_ROW (cases, a_stream_of_the_wrong_kind_is_refused, index);
  if (test_backend () == XC_BACKEND_CUDA)
    TEST_ADD_FOR_ROW (
        cases, device_memory_on_cuda_gives_what_the_cpu_gives, index);
}
