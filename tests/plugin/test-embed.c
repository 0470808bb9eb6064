/* The interface for applications: wrapping, mapping, devices and the runner. */
#include <gst/app/app.h>

#include "gst/xcorr/xcorr.h"
#include "plugin/embed/tensor-types.h"
#include "tests/support/arrays.h"
#include "tests/support/suite.h"

#define N_ROWS 6
#define N_COLUMNS 8
#define COUNT (N_ROWS * N_COLUMNS)
#define CAPS TEST_CAPS ("format=f32,axes=y:x,y=6,x=8")

typedef struct {
  _Alignas(16) gfloat numbers[COUNT];
  gint n_releases;
} Ramp;

static void
count_release (gpointer ramp)
{
  g_atomic_int_inc (&((Ramp *) ramp)->n_releases);
}

static GstSample *
wrap_ramp (Ramp *ramp, gfloat first)
{
  g_autoptr (GstCaps) caps = gst_caps_from_string (CAPS);

  for (gint i = 0; i < COUNT; i++)
    ramp->numbers[i] = first + (gfloat) i;

  g_autoptr (GstBuffer) buffer = gst_xcorr_buffer_wrap_host (
      ramp->numbers, sizeof ramp->numbers, ramp, count_release);
  return gst_sample_new (buffer, caps, NULL, NULL);
}

static void
assert_ramp (GstSample *sample, gfloat origin, gfloat step)
{
  const GstXcorrSlab *slab = gst_xcorr_sample_map (sample, NULL);

  fail_unless (slab != NULL);
  fail_unless_equals_int (gst_xcorr_slab_count (slab, 0), COUNT);
  for (gint i = 0; i < COUNT; i++)
    fail_unless_equals_float (
        ((const gfloat *) slab->planes[0])[i], origin + step * (gfloat) i);
  fail_unless (gst_xcorr_sample_unmap (slab, NULL));
}

static GstXcorrRunner *
start (const gchar *line, const gchar *inputs)
{
  g_auto (GStrv) names = g_strsplit (inputs, ",", -1);
  g_autoptr (GError) error = NULL;

  for (GStrv name = names; *name != NULL; name++)
    if (g_str_equal (*name, "-"))
      **name = '\0';

  GstXcorrRunner *runner = gst_xcorr_runner_new (
      line, (const gchar *const *) names, GST_XCORR_DEVICE_AUTO, 0, &error);
  fail_unless (runner != NULL, "%s", error != NULL ? error->message : "");
  return runner;
}

static GstSample *
pull (GstXcorrRunner *runner)
{
  g_autoptr (GError) error = NULL;
  GstSample *sample =
      gst_xcorr_runner_pull (runner, GST_CLOCK_TIME_NONE, NULL, &error);

  fail_if (error != NULL, "%s", error != NULL ? error->message : "");
  return sample;
}

GST_START_TEST (a_wrapped_array_passes_appsrc_and_appsink)
{
  g_autoptr (GstElement) pipeline =
      test_parse ("appsrc name=in ! arrayconvert scale=2 ! appsink name=out");
  g_autoptr (GstElement) in = gst_bin_get_by_name (GST_BIN (pipeline), "in");
  g_autoptr (GstElement) out = gst_bin_get_by_name (GST_BIN (pipeline), "out");
  Ramp ramp = { 0 };
  GstSample *input = wrap_ramp (&ramp, 1);

  gst_element_set_state (pipeline, GST_STATE_PLAYING);
  gst_app_src_push_sample (GST_APP_SRC (in), input);
  gst_sample_unref (input);

  g_autoptr (GstSample) result = gst_app_sink_pull_sample (GST_APP_SINK (out));
  gst_element_set_state (pipeline, GST_STATE_NULL);
  fail_unless_equals_int (ramp.n_releases, 1);
  fail_unless_equals_int (
      gst_xcorr_buffer_get_device (gst_sample_get_buffer (result)),
      test_backend () == XC_BACKEND_CUDA ? 0 : GST_XCORR_DEVICE_HOST);
  assert_ramp (result, 2, 2);
}
GST_END_TEST

GST_START_TEST (host_memory_is_not_taken_for_a_device)
{
  Ramp ramp = { 0 };
  g_autoptr (GstSample) sample = wrap_ramp (&ramp, 0);
  g_autoptr (GError) not_mapped = NULL;
  g_autoptr (GError) not_wrapped = NULL;

  fail_unless (
      gst_xcorr_sample_map_on_stream (sample, NULL, &not_mapped) == NULL);
  test_assert_mentions (not_mapped->message, "in host memory");
  fail_unless (gst_xcorr_buffer_wrap_device (ramp.numbers, sizeof ramp.numbers,
                   NULL, &ramp, count_release, &not_wrapped) == NULL);
  fail_unless (not_wrapped != NULL);
  fail_unless_equals_int (ramp.n_releases, 0);
}
GST_END_TEST

GST_START_TEST (caps_that_do_not_fit_are_not_mapped)
{
  g_autoptr (GstCaps) caps = gst_caps_from_string (CAPS);
  g_autoptr (GstBuffer) buffer = gst_buffer_new_allocate (NULL, 100, NULL);
  g_autoptr (GstSample) sample = gst_sample_new (buffer, caps, NULL, NULL);
  g_autoptr (GError) error = NULL;

  fail_unless (gst_xcorr_sample_map (sample, &error) == NULL);
  test_assert_mentions (error->message, "100 bytes");
}
GST_END_TEST

/* Returns: the nick of the back end, or the error. */
static gchar *
start_on (gint device, const gchar *settings)
{
  g_autoptr (GstElement) pipeline = gst_pipeline_new (NULL);
  g_autoptr (GstBus) bus = gst_element_get_bus (pipeline);
  GstElement *element = test_parse ("arrayconvert %s", settings);
  g_auto (GValue) active = G_VALUE_INIT;
  g_autoptr (GError) error = NULL;

  gst_xcorr_pipeline_set_device (pipeline, device);
  gst_bin_add (GST_BIN (pipeline), element);
  if (gst_element_set_state (pipeline, GST_STATE_PAUSED) ==
      GST_STATE_CHANGE_FAILURE) {
    g_autoptr (GstMessage) message =
        gst_bus_pop_filtered (bus, GST_MESSAGE_ERROR);

    gst_message_parse_error (message, &error, NULL);
  }
  g_object_get_property (G_OBJECT (element), "active-backend", &active);
  gst_element_set_state (pipeline, GST_STATE_NULL);
  gst_object_unref (element);
  return error != NULL ? g_strdup (error->message)
                       : gst_value_serialize (&active);
}

GST_START_TEST (a_pipeline_chooses_the_device_unless_an_element_does)
{
  const gint n_devices = gst_xcorr_count_devices ();
  g_autofree gchar *host = start_on (GST_XCORR_DEVICE_HOST, "");
  g_autofree gchar *first = start_on (0, "");
  g_autofree gchar *missing = start_on (n_devices, "");
  g_autofree gchar *own_backend = start_on (n_devices, "backend=cpu");
  g_autofree gchar *own_device =
      start_on (n_devices, "backend=auto device-id=0");

  fail_unless_equals_string (host, "cpu");
  test_assert_mentions (first, n_devices > 0 ? "cuda" : "needs a GPU");
  test_assert_mentions (
      missing, n_devices > 0 ? "numbered 0 to" : "needs a GPU");
  fail_unless_equals_string (own_backend, "cpu");
  fail_unless_equals_string (own_device, n_devices > 0 ? "cuda" : "cpu");
}
GST_END_TEST

GST_START_TEST (results_outlive_their_runner)
{
  GstXcorrRunner *runner = start ("arrayconvert name=c scale=3", "-");
  GstSample *results[5];
  Ramp ramp = { 0 };

  for (gint i = 0; i < 5; i++) {
    const gchar *output = NULL;

    fail_unless (gst_xcorr_runner_push (
        runner, (GstSample *[]){ wrap_ramp (&ramp, (gfloat) i) }, NULL));
    fail_unless_equals_int (ramp.n_releases, i + 1);
    results[i] = gst_xcorr_runner_pull (runner, 0, &output, NULL);
    fail_unless_equals_string (output, "c");
  }
  fail_if (gst_xcorr_runner_is_done (runner));
  gst_xcorr_runner_finish (runner);
  fail_unless (pull (runner) == NULL && gst_xcorr_runner_is_done (runner));
  gst_xcorr_runner_free (runner);

  for (gint i = 0; i < 5; i++) {
    assert_ramp (results[i], 3.0F * (gfloat) i, 3);
    gst_sample_unref (results[i]);
  }
}
GST_END_TEST

GST_START_TEST (one_input_may_run_ahead_of_another)
{
  g_autoptr (GstXcorrRunner) runner =
      start ("corrmap window=1x1 normalize=none", "reference,-");
  Ramp ramps[6] = { 0 };

  for (gint i = 0; i < 6; i++) {
    GstSample *samples[2] = { NULL };

    samples[i / 3] = wrap_ramp (&ramps[i], 0);
    for (gint k = 0; i < 3 && k < COUNT; k++)
      ramps[i].numbers[k] = (gfloat) i + 1;
    fail_unless (gst_xcorr_runner_push (runner, samples, NULL));
  }
  for (gint i = 0; i < 3; i++) {
    g_autoptr (GstSample) result = pull (runner);

    assert_ramp (result, 0, (gfloat) i + 1);
  }
  g_clear_pointer (&runner, gst_xcorr_runner_free);
}
GST_END_TEST

GST_START_TEST (slabs_are_joined)
{
  g_autoptr (TestRun) expected =
      test_launch ("arraytestsrc shape=50x7 arrays=2 ! fakesink name=out");
  g_autoptr (GstXcorrRunner) runner =
      start ("arraytestsrc shape=50x7 arrays=2 slab-size=9", "");

  for (guint i = 0; i < 2; i++) {
    g_autoptr (GstSample) result = pull (runner);
    const GstXcorrSlab *slab = gst_xcorr_sample_map (result, NULL);

    fail_unless_equals_int (slab->end - slab->start, 50);
    fail_unless (gst_buffer_memcmp (expected->buffers->pdata[i], 0,
                     slab->planes[0], slab->layout.size) == 0);
    gst_xcorr_sample_unmap (slab, NULL);
  }
  fail_unless (pull (runner) == NULL);
}
GST_END_TEST

GST_START_TEST (an_endless_source_waits_and_can_be_cancelled)
{
  g_autoptr (GstXcorrRunner) runner =
      start ("arraytestsrc shape=0x4 length=0 slab-size=3", "");
  g_autoptr (GError) error = NULL;

  for (guint64 i = 0; i < 10; i++) {
    g_autoptr (GstSample) result = pull (runner);

    fail_unless_equals_uint64 (
        GST_BUFFER_OFFSET (gst_sample_get_buffer (result)), 3 * i);
  }
  gst_xcorr_runner_cancel (runner);
  fail_unless (gst_xcorr_runner_pull (runner, 0, NULL, &error) == NULL);
  fail_unless (
      g_error_matches (error, GST_XCORR_ERROR, GST_XCORR_ERROR_STOPPED));
  fail_if (gst_xcorr_runner_is_done (runner));
}
GST_END_TEST

GST_START_TEST (a_failed_line_writes_no_file)
{
  GstXcorrRunner *runner =
      start ("tee name=t ! arraysink location=a.npy  t. ! correlator", "-");
  g_autoptr (GError) error = NULL;
  Ramp ramp = { 0 };

  fail_if (gst_xcorr_runner_push (
      runner, (GstSample *[]){ wrap_ramp (&ramp, 0) }, &error));
  test_assert_mentions (error->message, "correlator");
  gst_xcorr_runner_finish (runner);
  gst_xcorr_runner_free (runner);
  fail_unless_equals_int (ramp.n_releases, 1);
  test_assert_files ("");
}
GST_END_TEST

static const struct {
  const gchar *line;
  const gchar *inputs[3];
  const gchar *cause;
} refusals[] = {
  { "nosuchelement", { "" }, "nosuchelement" },
  { "corrmap widow=3", { "" }, "widow" },
  { "corrmap name=m", { "", "refrence" }, "m.reference" },
  { "corrmap name=m", { "reference" }, "m.sink is not linked" },
  { "corrmap ! corrmap", { "", "reference" }, "several pads" },
  { "arraytestsrc", { "" }, "fits no pad" },
  { "appsrc ! arrayconvert", { NULL }, "leave appsrc out" },
  { "arraytovideo", { "" }, "gives no arrays" },
  { "arraysrc location=missing.npy", { NULL }, "missing.npy" },
};

GST_START_TEST (a_wrong_line_is_refused)
{
  g_autoptr (GError) error = NULL;

  fail_unless (
      gst_xcorr_runner_new (refusals[__i__].line, refusals[__i__].inputs,
          GST_XCORR_DEVICE_AUTO, 0, &error) == NULL);
  test_assert_mentions (error->message, refusals[__i__].cause);
}
GST_END_TEST

GST_START_TEST (tensors_go_in_and_out_with_no_copy)
{
  Ramp ramp = { 0 };
  int64_t shape[] = { N_ROWS, N_COLUMNS / 2, 2 };
  const DLTensor tensor = { ramp.numbers, { kDLCPU, 0 }, 3, { kDLFloat, 32, 1 },
    shape, NULL, 0 };
  GstSample *sample = gst_xcorr_sample_wrap_tensor (
      &tensor, "format=cf32", NULL, &ramp, count_release, NULL);
  DLManagedTensorVersioned *out = gst_xcorr_sample_export_tensor (
      sample, 0, GST_XCORR_EXPORT_VERSIONED, NULL, NULL);

  gst_sample_unref (sample);
  fail_unless (out->dl_tensor.data == ramp.numbers);
  fail_unless (out->dl_tensor.ndim == 2 && out->dl_tensor.shape[1] == 4);
  fail_unless (out->dl_tensor.dtype.code == kDLComplex);
  fail_unless (out->flags == DLPACK_FLAG_BITMASK_READ_ONLY);
  fail_unless_equals_int (ramp.n_releases, 0);
  out->deleter (out);
  fail_unless_equals_int (ramp.n_releases, 1);
}
GST_END_TEST

GST_START_TEST (packed_planes_keep_their_numbers)
{
  Ramp ramps[2] = { { .numbers = { 1, 2 } }, { .numbers = { 3, 4 } } };
  GstSample *parts[2];
  int64_t length = COUNT;

  for (gint i = 0; i < 2; i++) {
    const DLTensor tensor = { ramps[i].numbers, { kDLCPU, 0 }, 1,
      { kDLFloat, 32, 1 }, &length, NULL, 0 };

    parts[i] = gst_xcorr_sample_wrap_tensor (
        &tensor, i == 0 ? "plane=a" : "plane=b", NULL, NULL, NULL, NULL);
  }

  g_autoptr (GstSample) packed = gst_xcorr_sample_pack (parts, 2, NULL);
  for (guint i = 0; i < 2; i++) {
    DLManagedTensor *out =
        gst_xcorr_sample_export_tensor (packed, i, 0, NULL, NULL);

    fail_unless (memcmp (out->dl_tensor.data, (const void *) ramps[i].numbers,
                     sizeof ramps[i].numbers) == 0);
    out->deleter (out);
    gst_sample_unref (parts[i]);
  }
}
GST_END_TEST

static void
add_cases (TCase *cases)
{
  tcase_add_test (cases, a_wrapped_array_passes_appsrc_and_appsink);
  tcase_add_test (cases, host_memory_is_not_taken_for_a_device);
  tcase_add_test (cases, caps_that_do_not_fit_are_not_mapped);
  tcase_add_test (cases, a_pipeline_chooses_the_device_unless_an_element_does);
  tcase_add_test (cases, results_outlive_their_runner);
  tcase_add_test (cases, one_input_may_run_ahead_of_another);
  tcase_add_test (cases, slabs_are_joined);
  tcase_add_test (cases, an_endless_source_waits_and_can_be_cancelled);
  tcase_add_test (cases, a_failed_line_writes_no_file);
  TEST_ADD_FOR_EACH (cases, a_wrong_line_is_refused, refusals);
  tcase_add_test (cases, tensors_go_in_and_out_with_no_copy);
  tcase_add_test (cases, packed_planes_keep_their_numbers);
}

TEST_MAIN (add_cases)
