/* An application's device memory and streams. A kernel that spins holds a
 * stream up, so that work which fails to wait for it gets other numbers. */
#include <dlfcn.h>

#include "gst/xcorr/xcorr.h"
#include "plugin/embed/tensor-types.h"
#include "tests/support/arrays.h"
#include "tests/support/suite.h"
#if XC_HAVE_CUDA
#include "tests/support/faults.h"
#endif

#define SIZE 4096
#define SPIN_MS 100

typedef struct {
  XcContext context;
  XcScratch input, output;
  GstXcorrRunner *runner;
} Application;

static void
spin (XcContext *context)
{
#if XC_HAVE_CUDA
  fail_unless (test_spin_cuda (context, SPIN_MS));
#endif
}

static gpointer
stream_of (const XcContext *context)
{
  return xc_stream_handle (context->stream);
}

static GstSample *
wrap (Application *app, XcContext *writer, gsize offset)
{
  g_autoptr (GstCaps) caps =
      gst_caps_from_string (TEST_CAPS ("format=u8,axes=x,x=4096"));
  g_autoptr (GstBuffer) buffer =
      gst_xcorr_buffer_wrap_device ((guint8 *) app->input.data + offset, SIZE,
          stream_of (writer), NULL, NULL, NULL);

  fail_unless (buffer != NULL);
  return gst_sample_new (buffer, caps, NULL, NULL);
}

/* Has the line double an array of @value. */
static GstSample *
run_on (Application *app, gint value, gsize offset)
{
  fail_unless (xc_fill (
      &app->context, (guint8 *) app->input.data + offset, value, SIZE));
  fail_unless (gst_xcorr_runner_push (
      app->runner, (GstSample *[]){ wrap (app, &app->context, offset) }, NULL));
  return gst_xcorr_runner_pull (app->runner, 0, NULL, NULL);
}

static void
open_application (Application *app)
{
  *app = (Application){ .runner = gst_xcorr_runner_new ("arrayconvert scale=2",
                            (const gchar *[]){ "", NULL }, 0, 0, NULL) };
  fail_unless (app->runner != NULL);
  fail_unless (xc_context_open (&app->context, XC_BACKEND_CUDA, 0) &&
      xc_scratch_reserve (&app->context, &app->input, 2 * SIZE) &&
      xc_scratch_reserve (&app->context, &app->output, SIZE));

  /* Loading kernels and allocating would wait for every stream. */
  spin (&app->context);
  for (gint i = 0; i < 4; i++)
    gst_sample_unref (run_on (app, 1, 0));
  fail_unless (xc_context_synchronize (&app->context));
}

static void
close_application (Application *app)
{
  g_clear_pointer (&app->runner, gst_xcorr_runner_free);
  xc_scratch_free (&app->context, &app->input);
  xc_scratch_free (&app->context, &app->output);
  xc_context_close (&app->context);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (Application, close_application)

static void
assert_all (const guint8 *numbers, gint value)
{
  for (gint i = 0; i < SIZE; i++)
    if (numbers[i] != value)
      fail ("number %d is %d, not %d", i, numbers[i], value);
}

static void
assert_result (GstSample *sample, gint value)
{
  const GstXcorrSlab *slab = gst_xcorr_sample_map (sample, NULL);

  assert_all (slab->planes[0], value);
  gst_xcorr_sample_unmap (slab, NULL);
}

static void
queue_copy (Application *app, XcContext *reader, gconstpointer from)
{
  const XcRows rows = { app->output.data, SIZE, from, SIZE, SIZE, 1 };

  fail_unless (xc_copy_rows (reader, &rows));
}

static void
assert_copied (Application *app, XcContext *reader, gint value)
{
  guint8 numbers[SIZE];

  fail_unless (xc_download (reader, numbers, app->output.data, SIZE));
  assert_all (numbers, value);
}

GST_START_TEST (streams_wait_for_each_other_and_the_host_for_none)
{
  g_auto (Application) app;
  XcContext reader;

  open_application (&app);
  fail_unless (xc_context_open (&reader, XC_BACKEND_CUDA, 0));

  const XcCounters before = xc_device_counters ();
  spin (&app.context);
  g_autoptr (GstSample) result = run_on (&app, 21, 0);
  const GstXcorrSlab *slab =
      gst_xcorr_sample_map_on_stream (result, stream_of (&reader), NULL);
  const XcCounters after = xc_device_counters ();
  queue_copy (&app, &reader, slab->planes[0]);
  fail_unless (gst_xcorr_sample_unmap (slab, NULL));

  assert_copied (&app, &reader, 42);
  fail_unless_equals_uint64 (after.host_waits, before.host_waits);
  fail_unless_equals_uint64 (after.allocations, before.allocations);
  fail_unless_equals_uint64 (
      after.uploads + after.downloads + after.device_copies,
      before.uploads + before.downloads + before.device_copies);
  xc_context_close (&reader);
}
GST_END_TEST

GST_START_TEST (a_released_array_may_be_overwritten_on_its_stream)
{
  g_auto (Application) app;
  XcContext slow;

  open_application (&app);
  fail_unless (xc_context_open (&slow, XC_BACKEND_CUDA, 0));
  /* The line's stream is held up behind an earlier input. */
  spin (&slow);
  fail_unless (gst_xcorr_runner_push (
      app.runner, (GstSample *[]){ wrap (&app, &slow, SIZE) }, NULL));
  gst_sample_unref (gst_xcorr_runner_pull (app.runner, 0, NULL, NULL));

  g_autoptr (GstSample) result = run_on (&app, 5, 0);
  fail_unless (xc_fill (&app.context, app.input.data, 99, SIZE));
  assert_result (result, 10);
  xc_context_close (&slow);
}
GST_END_TEST

GST_START_TEST (a_result_is_not_reused_while_it_is_read)
{
  const gboolean is_tensor = __i__;
  g_auto (Application) app;
  XcContext reader;

  open_application (&app);
  fail_unless (xc_context_open (&reader, XC_BACKEND_CUDA, 0));

  GstSample *result = run_on (&app, 7, 0);
  if (is_tensor) {
    /* A consumer may read on another stream than it named. */
    DLManagedTensor *tensor = gst_xcorr_sample_export_tensor (
        result, 0, 0, stream_of (&app.context), NULL);

    spin (&reader);
    queue_copy (&app, &reader, tensor->dl_tensor.data);
    tensor->deleter (tensor);
  } else {
    const GstXcorrSlab *slab =
        gst_xcorr_sample_map_on_stream (result, stream_of (&reader), NULL);

    spin (&reader);
    queue_copy (&app, &reader, slab->planes[0]);
    gst_xcorr_sample_unmap (slab, NULL);
  }
  gst_sample_unref (result);

  for (gint i = 0; i < 4; i++)
    gst_sample_unref (run_on (&app, 50, 0));
  assert_copied (&app, &reader, 14);
  xc_context_close (&reader);
}
GST_END_TEST

GST_START_TEST (an_unaligned_array_is_copied_on_the_device)
{
  g_auto (Application) app;

  open_application (&app);

  const XcCounters before = xc_device_counters ();
  g_autoptr (GstSample) result = run_on (&app, 3, 1);
  const XcCounters after = xc_device_counters ();
  fail_unless_equals_uint64 (after.device_copies, before.device_copies + 1);
  fail_unless_equals_uint64 (after.downloads, before.downloads);
  assert_result (result, 6);
}
GST_END_TEST

GST_START_TEST (a_kept_result_holds_only_its_own_memory)
{
  const XcCounters before = xc_device_counters ();
  Application app;

  open_application (&app);
  GstSample *result = run_on (&app, 4, 0);
  close_application (&app);
  fail_unless_equals_int (
      xc_device_counters ().live_allocations, before.live_allocations + 1);

  for (gint i = 0; i < 1000; i++)
    gst_xcorr_sample_unmap (
        gst_xcorr_sample_map_on_stream (result, NULL, NULL), NULL);
  assert_result (result, 8);
  gst_sample_unref (result);

  const XcCounters after = xc_device_counters ();
  fail_unless_equals_int (after.live_allocations, before.live_allocations);
  fail_unless_equals_int (after.live_events, before.live_events);
  fail_unless_equals_int (after.live_streams, before.live_streams);
}
GST_END_TEST

/* With one GPU, no context at all stands in for that of another. */
static gpointer
find_context_after_a_run (gpointer unused)
{
  gpointer driver = dlopen ("libcuda.so.1", RTLD_NOW);
  int (*get_current) (gpointer *) = dlsym (driver, "cuCtxGetCurrent");
  gpointer context = &context;
  guint8 numbers[SIZE] = { 0 };
  int64_t size = SIZE;
  const DLTensor tensor = { numbers, { kDLCPU, 0 }, 1, { kDLUInt, 8, 1 }, &size,
    NULL, 0 };
  GstXcorrRunner *runner = gst_xcorr_runner_new (
      "arrayconvert", (const gchar *[]){ "", NULL }, 0, 0, NULL);

  gst_xcorr_runner_push (runner,
      (GstSample *[]){ gst_xcorr_sample_wrap_tensor (
          &tensor, NULL, NULL, NULL, NULL, NULL) },
      NULL);
  gst_xcorr_runner_finish (runner);

  GstSample *result = gst_xcorr_runner_pull (runner, 0, NULL, NULL);
  gst_xcorr_runner_free (runner);
  assert_result (result, 0);
  gst_sample_unref (result);
  get_current (&context);
  dlclose (driver);
  return context;
}

GST_START_TEST (a_thread_keeps_its_context)
{
  fail_unless (g_thread_join (g_thread_new (
                   NULL, find_context_after_a_run, NULL)) == NULL);
}
GST_END_TEST

static void
add_cases (TCase *cases)
{
  tcase_add_test (cases, streams_wait_for_each_other_and_the_host_for_none);
  tcase_add_test (cases, a_released_array_may_be_overwritten_on_its_stream);
  tcase_add_loop_test (cases, a_result_is_not_reused_while_it_is_read, 0, 2);
  tcase_add_test (cases, an_unaligned_array_is_copied_on_the_device);
  tcase_add_test (cases, a_kept_result_holds_only_its_own_memory);
  tcase_add_test (cases, a_thread_keeps_its_context);
}

TEST_MAIN_CUDA (add_cases)
