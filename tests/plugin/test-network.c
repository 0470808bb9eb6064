/* Streams through GDP: over TCP from a sender that is a process of its own, and
 * through files. */
#include <glib/gstdio.h>
#include <math.h>
#include <signal.h>
#include <stdio.h>
#include <sys/wait.h>

#include "plugin/content/raster.h"
#include "tests/support/launch.h"
#include "tests/support/suite.h"

#define BROKE_OFF "without its end mark"
#define SKY "skysimsrc antennas=4 channels=3 phase-centre=140,30 "
#define IMAGES \
  SKY "samples=64 ! correlator ! gridder size=16 ! imager ! polconverter"
#define POINTS "randomcatalogsrc box=10 count=200 slab-size=70"
#define ENDLESS_ARRAYS "arraytestsrc shape=4x4 arrays=0"
#define ENDLESS_AXIS "arraytestsrc shape=0x4 slab-size=8"
#define ENDLESS_VOLTAGES \
  "arraytestsrc content=voltage format=ci8 shape=2x2x0x2 slab-size=16"
#define ENDLESS_SUMS ENDLESS_VOLTAGES " ! correlator integration-samples=64"
#define TO_FILE "gdppay ! filesink location=stream.gdp"
#define FROM_FILE "filesrc location=stream.gdp ! gdpdepay"
#define OUT "arraysink location=out.npy"

/* A GDP packet's header, which has the size of its payload. */
#define HEADER_BYTES 62
#define SIZE_AT 6

typedef struct {
  const gchar *line;
  const gchar *options;
  gint signal_number; /* sent when the receiver has a buffer */
  gboolean is_silent; /* no buffer will come, so sent once it has connected */
} Sender;

typedef struct {
  GPid process;
  gint signal_number;
} Target;

static GstPadProbeReturn
signal_sender (GstPad *pad, GstPadProbeInfo *probe, gpointer data)
{
  const Target *target = data;

  kill (target->process, target->signal_number);
  return GST_PAD_PROBE_REMOVE;
}

static void
obey_interrupts (gpointer unused)
{
  signal (SIGINT, SIG_DFL);
}

static FILE *
start_sender (const Sender *sender, gint port, GPid *process)
{
  g_autofree gchar *command = g_strdup_printf (
      "gst-launch-1.0 %s %s ! gdppay ! tcpclientsink host=127.0.0.1 port=%d",
      sender->options != NULL ? sender->options : "", sender->line, port);
  g_auto (GStrv) environment =
      g_environ_setenv (g_get_environ (), "LC_ALL", "C", TRUE);
  g_auto (GStrv) words = NULL;
  gint output;

  fail_unless (g_shell_parse_argv (command, NULL, &words, NULL));
  fail_unless (g_spawn_async_with_pipes (NULL, words, environment,
      G_SPAWN_SEARCH_PATH | G_SPAWN_DO_NOT_REAP_CHILD |
          G_SPAWN_STDERR_TO_DEV_NULL,
      obey_interrupts, NULL, process, NULL, &output, NULL, NULL));
  return fdopen (output, "r");
}

/* Runs `tcpserversrc ! gdpdepay ! @sink` here. */
static TestRun *
receive (const Sender *sender, const gchar *sink, gint *sender_status)
{
  g_autoptr (GstElement) pipeline = test_parse (
      "tcpserversrc name=server host=127.0.0.1 port=0 ! gdpdepay name=d ! %s",
      sink);
  g_autoptr (GstElement) server =
      gst_bin_get_by_name (GST_BIN (pipeline), "server");
  g_autoptr (GstElement) depay = gst_bin_get_by_name (GST_BIN (pipeline), "d");
  Target target = { .signal_number = sender->signal_number };
  gchar said[256] = "";
  gint port = 0;

  gst_element_set_state (pipeline, GST_STATE_PAUSED);
  g_object_get (server, "current-port", &port, NULL);
  fail_unless (port > 0);
  if (sender->signal_number != 0 && !sender->is_silent)
    gst_pad_add_probe (depay->srcpads->data, GST_PAD_PROBE_TYPE_BUFFER,
        signal_sender, &target, NULL);

  FILE *output = start_sender (sender, port, &target.process);
  if (sender->is_silent) {
    while (strstr (said, "PREROLLING") == NULL)
      fail_unless (fgets (said, sizeof said, output) != NULL);
    kill (target.process, sender->signal_number);
  }

  TestRun *run = test_run_pipeline (pipeline, NULL);
  waitpid (target.process, sender_status, 0);
  fclose (output);
  return run;
}

static void
assert_nothing_written (void)
{
  g_autofree gchar *names = test_list_files ();

  fail_if (strstr (names, "out.") != NULL, "there is %s", names);
}

static void
assert_same_runs (const TestRun *actual, const TestRun *expected)
{
  fail_unless (gst_xcorr_stream_is_equal (actual->stream, expected->stream));
  fail_unless_equals_int (actual->buffers->len, expected->buffers->len);
  for (guint i = 0; i < expected->stream->info.n_planes; i++) {
    const gchar *name = expected->stream->info.planes[i].name;
    g_autoptr (GBytes) got = test_run_plane (actual, name);
    g_autoptr (GBytes) wanted = test_run_plane (expected, name);

    test_assert_same_bytes (got, wanted);
  }
}

/* clang-format off */
static const struct {
  const gchar *line, *sink, *file;
  const gchar *reader; /* for a file that holds the time of its making */
} kinds[] = {
  { SKY "samples=256 slab-size=100", "guppisink block-samples=64", "out.raw", NULL },
  { SKY "samples=256 ! correlator integration-samples=64", "uvh5sink", "out.uvh5", "vissrc" },
  { "skysimsrc antennas=512 channels=1 polarisations=1 samples=16", "correlator ! arraysink plane=uvw", "out.npy", NULL },
  { IMAGES, "skymapsink", "out.fits", NULL },
  { IMAGES " ! regridder", "skymapsink", "out.fits", NULL },
  { POINTS, "tablesink", "out.fits", NULL },
  { POINTS " ! twopoint bins=lin:1:4:3 box=10 regions=8", "tablesink", "out.txt", NULL },
  { "arraytestsrc shape=6x9 arrays=2 ! ffttransposer rank=2 size=8x15", "ffttransposer direction=inverse ! arraysink",
    "out.npy", NULL },
};
/* clang-format on */

GST_START_TEST (two_processes_write_what_one_does)
{
  const gchar *file = kinds[__i__].file;
  g_autofree gchar *sink = g_strdup_printf (
      "tee name=t ! fakesink name=out async=false t. ! %s location=%s",
      kinds[__i__].sink, file);
  g_autofree gchar *first = g_strconcat ("first-", file, NULL);
  g_autoptr (TestRun) alone = test_launch ("%s ! %s", kinds[__i__].line, sink);
  gint status;

  fail_unless (g_rename (file, first) == 0);
  g_autoptr (TestRun) received =
      receive (&(Sender){ .line = kinds[__i__].line }, sink, &status);
  fail_if (received->error != NULL, "%s", received->error);
  fail_unless_equals_int (status, 0);
  assert_same_runs (received, alone);

  if (kinds[__i__].reader != NULL) {
    g_autoptr (TestRun) got = test_launch (
        "%s location=%s ! fakesink name=out", kinds[__i__].reader, file);
    g_autoptr (TestRun) wanted = test_launch (
        "%s location=%s ! fakesink name=out", kinds[__i__].reader, first);

    assert_same_runs (got, wanted);
  } else {
    g_autoptr (GBytes) got = test_read_file (file);
    g_autoptr (GBytes) wanted = test_read_file (first);

    test_assert_same_bytes (got, wanted);
  }
}
GST_END_TEST

static const Sender dying[] = {
  { ENDLESS_ARRAYS, NULL, SIGKILL, FALSE },
  { ENDLESS_AXIS, NULL, SIGKILL, FALSE },
  { ENDLESS_SUMS, NULL, SIGKILL, FALSE },
  { ENDLESS_SUMS, NULL, SIGINT, FALSE },
  { ENDLESS_VOLTAGES " ! correlator integration-rate=0", NULL, SIGKILL, TRUE },
  { ENDLESS_ARRAYS " ! identity error-after=1", NULL, 0, FALSE },
  { ENDLESS_AXIS " ! identity error-after=5 ! queue", NULL, 0, FALSE },
  { ENDLESS_VOLTAGES
      " ! identity error-after=20 ! correlator integration-rate=2",
      NULL, 0, FALSE },
  { "arraytestsrc shape=4x4 ! correlator", NULL, 0, FALSE },
};

GST_START_TEST (a_sender_that_dies_is_an_error)
{
  gint status;
  g_autoptr (TestRun) run = receive (&dying[__i__], OUT, &status);

  test_assert_mentions (run->error, BROKE_OFF);
  assert_nothing_written ();
}
GST_END_TEST

static const gchar *const endless[] = { ENDLESS_AXIS, ENDLESS_SUMS };

GST_START_TEST (ctrl_c_with_e_is_a_good_end)
{
  gint status;
  g_autoptr (TestRun) run =
      receive (&(Sender){ endless[__i__], "-e", SIGINT, FALSE }, OUT, &status);

  fail_if (run->error != NULL, "%s", run->error);
  fail_unless_equals_int (status, 0);
  fail_unless (g_file_test ("out.npy", G_FILE_TEST_EXISTS));
}
GST_END_TEST

static GBytes *
record (const gchar *line)
{
  test_run_free (test_launch ("%s ! " TO_FILE, line));
  return test_read_file ("stream.gdp");
}

static const gchar *const recorded[] = {
  "arraytestsrc shape=4x4 slab-size=2 arrays=2",
  ENDLESS_SUMS " partial=emit ! identity eos-after=3",
};

GST_START_TEST (a_stream_cut_anywhere_is_an_error)
{
  g_autoptr (GBytes) whole = record (recorded[__i__]);
  gsize size;
  const guint8 *bytes = g_bytes_get_data (whole, &size);

  for (gsize start = 0, end; start < size; start = end) {
    guint32 payload;

    memcpy (&payload, bytes + start + SIZE_AT, sizeof payload);
    end = start + HEADER_BYTES + GUINT32_FROM_BE (payload);

    const gsize cuts[] = { start, start + HEADER_BYTES / 2, end - 1 };
    for (gsize i = 0; i < G_N_ELEMENTS (cuts); i++) {
      test_write_file ("stream.gdp", bytes, (gssize) cuts[i]);
      test_launch_fails (BROKE_OFF, FROM_FILE " ! arrayconvert ! " OUT);
      assert_nothing_written ();
    }
  }
}
GST_END_TEST

/* What stock elements do to a stream on either side is no failure. */
static const struct {
  const gchar *sender, *receiver;
} cut_short[] = {
  { ENDLESS_ARRAYS " num-buffers=3", "identity" },
  { ENDLESS_AXIS " ! identity eos-after=4 ! queue", "queue" },
  { "arraytestsrc shape=4x4 arrays=9", "identity eos-after=3" },
  { "arraytestsrc shape=4x4 ! concat name=c  arraytestsrc shape=4x4 seed=5 ! "
    "c. "
    "c.",
      "identity" },
  { "arraytestsrc shape=4x4 arrays=2 ! speadpay ! speaddepay", "identity" },
  { "arraytestsrc shape=4x4 arrays=2 ! arraytovideo", "videotoarray" },
  { "arraytestsrc shape=4x4 arrays=2", "gdppay ! queue ! gdpdepay" },
};

GST_START_TEST (other_ends_are_as_in_one_process)
{
  const gchar *sender = cut_short[__i__].sender;
  const gchar *receiver = cut_short[__i__].receiver;
  g_autoptr (TestRun) alone = test_launch (
      "%s ! %s ! arrayconvert ! fakesink name=out", sender, receiver);

  g_bytes_unref (record (sender));
  g_autoptr (TestRun) received = test_launch (
      FROM_FILE " ! %s ! arrayconvert ! fakesink name=out", receiver);
  fail_unless (alone->buffers->len > 1);
  assert_same_runs (received, alone);
}
GST_END_TEST

GST_START_TEST (an_empty_stream_can_end_well)
{
  g_bytes_unref (record (ENDLESS_VOLTAGES " num-buffers=0 ! correlator"));
  g_autoptr (TestRun) run = test_launch (FROM_FILE " ! " OUT);

  test_assert_mentions (run->warnings->str, "no data arrived");
}
GST_END_TEST

GST_START_TEST (concat_hides_no_broken_stream)
{
  g_autoptr (GBytes) whole = record ("arraytestsrc shape=4x4 arrays=2");

  test_write_file ("cut.gdp", g_bytes_get_data (whole, NULL),
      (gssize) g_bytes_get_size (whole) - HEADER_BYTES);
  test_launch_fails (BROKE_OFF,
      "filesrc location=cut.gdp ! gdpdepay ! concat name=c ! " OUT " " FROM_FILE
      " ! c.");
  assert_nothing_written ();
}
GST_END_TEST

GST_START_TEST (a_failed_run_does_not_spoil_the_next)
{
  g_autoptr (GstElement) pipeline =
      test_parse ("arraytestsrc shape=4x4 arrays=4 ! identity name=i "
                  "error-after=3 ! " TO_FILE);
  g_autoptr (GstElement) fault = gst_bin_get_by_name (GST_BIN (pipeline), "i");

  test_run_free (test_run_pipeline (pipeline, NULL));
  test_launch_fails (BROKE_OFF, FROM_FILE " ! " OUT);
  g_object_set (fault, "error-after", -1, NULL);
  test_run_free (test_run_pipeline (pipeline, NULL));
  test_run_free (test_launch (FROM_FILE " ! " OUT));
}
GST_END_TEST

GST_START_TEST (a_payloader_added_later_marks_its_end)
{
  g_autoptr (GstElement) pipeline =
      test_parse ("appsrc name=in format=time caps=" GST_XCORR_MEDIA_TYPE
                  ",format=u8,axes=x,x=4 ! arrayconvert name=last");
  g_autoptr (GstElement) last =
      gst_bin_get_by_name (GST_BIN (pipeline), "last");
  GstElement *branch = gst_parse_bin_from_description (TO_FILE, TRUE, NULL);

  gst_element_set_state (pipeline, GST_STATE_PAUSED);
  gst_bin_add (GST_BIN (pipeline), branch);
  fail_unless (gst_element_link (last, branch));
  gst_element_sync_state_with_parent (branch);
  test_run_free (test_run_pipeline (pipeline, NULL));
  test_run_free (test_launch (FROM_FILE " ! " OUT));
}
GST_END_TEST

GST_START_TEST (another_version_of_the_mark_is_refused)
{
  static const gchar promise[] = "xcorr-end-mark=(int)1";
  gsize size;
  g_autofree gchar *bytes =
      g_bytes_unref_to_data (record ("arraytestsrc shape=4x4"), &size);
  gchar *found = memmem (bytes, size, promise, strlen (promise));

  fail_unless (found != NULL);
  found[strlen (promise) - 1] = '7';
  test_write_file ("stream.gdp", bytes, (gssize) size);
  test_launch_fails ("version 7", FROM_FILE " ! " OUT);
  assert_nothing_written ();
}
GST_END_TEST

static gboolean
names_device_memory (GBytes *recording)
{
  return memmem (g_bytes_get_data (recording, NULL),
             g_bytes_get_size (recording), GST_XCORR_CAPS_FEATURE_DEVICE,
             strlen (GST_XCORR_CAPS_FEATURE_DEVICE)) != NULL;
}

/* A raster of 2x2 whose caps say device memory, on any back end. @others is the
 * rest of the sender's pipeline. */
static GstXcorrStream *
record_raster (const gchar *others)
{
  static const gdouble transform[] = { 5e5, 0.1, 0, 1e7 / 3, 0, -0.1 };
  static const gfloat pixels[] = { 1, NAN, 3, 4 };
  g_autoptr (GstCaps) caps = gst_caps_from_string (GST_XCORR_MEDIA_TYPE
      "(" GST_XCORR_CAPS_FEATURE_DEVICE "),format=f32,axes=y:x,y=2,x=2");
  g_autoptr (GstElement) pipeline =
      test_parse ("identity name=in ! " TO_FILE " async=false %s", others);
  g_autoptr (GPtrArray) script =
      g_ptr_array_new_with_free_func ((GDestroyNotify) gst_mini_object_unref);
  g_autoptr (GstXcorrMap) map = gst_xcorr_map_new ();
  GstXcorrStream *stream = gst_xcorr_stream_new ();
  GstSegment segment;

  map->has_transform = TRUE;
  memcpy (map->transform, transform, sizeof transform);
  map->system = g_strdup ("PROJCS[\"a, b\",UNIT[\"metre\",1]];\n\\");
  gst_xcorr_stream_set_map (stream, map);
  gst_xcorr_stream_set_no_data (stream, NAN);
  fail_unless (gst_xcorr_info_from_caps (&stream->info, caps, NULL));

  gst_segment_init (&segment, GST_FORMAT_TIME);
  g_ptr_array_add (script, gst_event_new_stream_start ("raster"));
  g_ptr_array_add (script, gst_event_new_caps (caps));
  g_ptr_array_add (script, gst_event_new_segment (&segment));
  g_ptr_array_add (script, gst_xcorr_stream_tag_event (stream, NULL));
  g_ptr_array_add (script, gst_buffer_new_memdup (pixels, sizeof pixels));
  test_set_script (pipeline, script);
  test_run_free (test_run_pipeline (pipeline, NULL));
  return stream;
}

/* The first sender has no element of ours, so it has no mark either. */
GST_START_TEST (a_raster_from_the_device_reaches_a_cpu)
{
  g_autoptr (GstXcorrStream) sent =
      record_raster (__i__ == 0 ? "" : "arraytestsrc shape=1 ! fakesink");
  g_autoptr (GBytes) recording = test_read_file ("stream.gdp");
  g_autoptr (TestRun) run =
      test_launch (FROM_FILE " ! " GST_XCORR_MEDIA_TYPE
                             " ! arrayconvert backend=cpu ! fakesink name=out");

  fail_unless (names_device_memory (recording) == (__i__ == 0));
  fail_unless_equals_int (run->buffers->len, 1);
  fail_unless (gst_xcorr_stream_is_equal (run->stream, sent));
}
GST_END_TEST

static void
add_cases (TCase *cases)
{
  TEST_ADD_FOR_EACH (cases, two_processes_write_what_one_does, kinds);
  TEST_ADD_FOR_EACH (cases, a_sender_that_dies_is_an_error, dying);
  TEST_ADD_FOR_EACH (cases, ctrl_c_with_e_is_a_good_end, endless);
  TEST_ADD_FOR_EACH (cases, a_stream_cut_anywhere_is_an_error, recorded);
  TEST_ADD_FOR_EACH (cases, other_ends_are_as_in_one_process, cut_short);
  tcase_add_test (cases, an_empty_stream_can_end_well);
  tcase_add_test (cases, concat_hides_no_broken_stream);
  tcase_add_test (cases, a_failed_run_does_not_spoil_the_next);
  tcase_add_test (cases, a_payloader_added_later_marks_its_end);
  tcase_add_test (cases, another_version_of_the_mark_is_refused);
  tcase_add_loop_test (cases, a_raster_from_the_device_reaches_a_cpu, 0, 2);
}

TEST_MAIN (add_cases)
