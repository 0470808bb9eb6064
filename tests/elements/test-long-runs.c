/* Pair counts and searches that save checkpoints, and resume from them. */
#include <glib/gstdio.h>
#include <signal.h>
#include <sys/wait.h>

#include "tests/support/arrays.h"
#include "tests/support/contract.h"
#include "tests/support/shell.h"
#include "tests/support/suite.h"

#define SAVED "saved"
#define SAVING "checkpoint=" SAVED " checkpoint-interval-s=0"
#define POINTS(count, seed) "arraytestsrc format=f64 shape=" count " seed=" seed
#define TEMPLATES \
  "templatesrc name=templates location=map.npy map-pixel-angstrom=2 " \
  "step-deg=40 psi-step-deg=30 slab-size=37 "
#define SEARCH \
  "arraysrc location=image.npy ! c.reference " TEMPLATES \
  "! fftcorrelate name=c rank=2 normalize=noise ! peaktracker " \
  "false-positives=50 "
/* It keeps a run from ending before the signal comes. */
#define IDLER " fakesrc ! identity sleep-time=20000 ! fakesink"

/* Each line ends with the element that saves. Replacing @word with @other makes
 * it another job. */
static const struct {
  const gchar *line;
  const gchar *word, *other;
} jobs[] = {
  { POINTS ("3000x4", "1") " ! paircount bins=log:0.01:1:7 regions=2 ",
      "seed=1", "seed=2" },
  { POINTS ("1100x3", "1") " arrays=3 ! paircount bins=lin:0:1:4 ", "0:1:4",
      "0:1.1:4" },
  { POINTS ("3000x2", "1") " ! paircount mode=theta bins=lin:0:2:4 "
                           "method=pixels pixels=9000 ",
      "pixels=9000", "pixels=9001" },
  { POINTS ("2200x4", "2") " ! t.randoms " POINTS (
        "1100x4", "1") " ! twopoint name=t bins=lin:0:1:5 random-splits=2 ",
      "splits=2", "splits=3" },
  { SEARCH, "normalize=noise", "normalize=none" },
};

typedef struct {
  GPtrArray *saves; /* the checkpoint after each */
  guint64 work;     /* separations or templates */
  GBytes *result;
  gchar *error;
} Outcome;

static void
outcome_clear (Outcome *outcome)
{
  g_ptr_array_unref (outcome->saves);
  g_clear_pointer (&outcome->result, g_bytes_unref);
  g_free (outcome->error);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (Outcome, outcome_clear)

static void
write_image (guint seed)
{
  test_run_free (test_launch (
      "arraytestsrc shape=12x12x12 seed=1 ! arraysink location=map.npy "
      "arraytestsrc shape=24x32 seed=%u ! arraysink location=image.npy",
      seed));
}

static void
hear (GstBus *bus, GstMessage *message, gpointer user_data)
{
  Outcome *outcome = user_data;
  guint64 count = 0;

  if (gst_message_has_name (message, "xcorr-checkpoint"))
    g_ptr_array_add (outcome->saves, test_read_file (SAVED));
  if (gst_message_has_name (message, "xcorr-work"))
    gst_structure_get_uint64 (
        gst_message_get_structure (message), "separations", &count);
  outcome->work += count;
}

static GstPadProbeReturn
count_templates (GstPad *pad, GstPadProbeInfo *probe, gpointer work)
{
  *(guint64 *) work +=
      GST_BUFFER_OFFSET_END (probe->data) - GST_BUFFER_OFFSET (probe->data);
  return GST_PAD_PROBE_OK;
}

static Outcome
run (const gchar *line, const gchar *settings)
{
  g_autoptr (GstElement) pipeline =
      test_parse ("%s %s ! fakesink name=out", line, settings);
  g_autoptr (GstElement) templates =
      gst_bin_get_by_name (GST_BIN (pipeline), "templates");
  Outcome outcome = { .saves = g_ptr_array_new_with_free_func (
                          (GDestroyNotify) g_bytes_unref) };

  gst_bus_enable_sync_message_emission (GST_ELEMENT_BUS (pipeline));
  g_signal_connect (GST_ELEMENT_BUS (pipeline), "sync-message::element",
      G_CALLBACK (hear), &outcome);
  if (templates != NULL)
    gst_pad_add_probe (templates->srcpads->data, GST_PAD_PROBE_TYPE_BUFFER,
        count_templates, &outcome.work, NULL);

  g_autoptr (TestRun) ran = test_run_pipeline (pipeline, NULL);
  outcome.error = g_strdup (ran->error);
  if (ran->error == NULL)
    outcome.result = test_contract_digest (ran);
  return outcome;
}

static void
put_back (GBytes *save)
{
  test_write_file (
      SAVED, g_bytes_get_data (save, NULL), (gssize) g_bytes_get_size (save));
}

/* Returns the work that it took. */
static guint64
resume (const gchar *line, const Outcome *whole)
{
  g_auto (Outcome) rest = run (line, "checkpoint=" SAVED);

  fail_if (rest.error != NULL, "%s", rest.error);
  test_assert_same_bytes (rest.result, whole->result);
  test_assert_files ("image.npy map.npy");
  return rest.work;
}

GST_START_TEST (every_save_resumes_to_the_same_bits_with_less_work)
{
  const gchar *line = jobs[__i__].line;

  write_image (2);
  g_auto (Outcome) plain = run (line, "");
  g_auto (Outcome) whole = run (line, SAVING);
  fail_if (whole.error != NULL, "%s", whole.error);
  test_assert_same_bytes (whole.result, plain.result);
  fail_unless (plain.saves->len == 0 && whole.saves->len >= 4);

  const guint n_saves = whole.saves->len;
  const guint n_tries = g_getenv ("XCORR_THOROUGH") != NULL ? n_saves : 3;
  guint64 work = whole.work;
  for (guint i = 1; i <= n_tries; i++) {
    put_back (whole.saves->pdata[i * n_saves / n_tries - 1]);

    const guint64 rest = resume (line, &plain);
    fail_unless (rest < work || (n_tries == n_saves && rest == work));
    work = rest;
  }
  /* A search sends its last template again. */
  fail_unless_equals_uint64 (work, strstr (line, "templatesrc") != NULL);
  g_print ("job %d resumed from %u of %u saves\n", __i__, n_tries, n_saves);
}
GST_END_TEST

GST_START_TEST (a_count_resumes_on_the_other_back_end)
{
  const gchar *const backends[] = { "cpu", "cuda" };

  write_image (2);
  for (guint i = 0; i < 2; i++) {
    g_autofree gchar *first =
        g_strdup_printf ("%s backend=%s", jobs[__i__].line, backends[i]);
    g_autofree gchar *second =
        g_strdup_printf ("%s backend=%s", jobs[__i__].line, backends[1 - i]);
    g_auto (Outcome) whole = run (first, SAVING);
    g_auto (Outcome) other = run (second, "checkpoint=" SAVED);

    fail_if (whole.error != NULL, "%s", whole.error);
    put_back (whole.saves->pdata[whole.saves->len / 2]);
    fail_unless (resume (second, &whole) < other.work);
  }
}
GST_END_TEST

GST_START_TEST (a_killed_or_interrupted_process_resumes)
{
  static const gint signals[] = { SIGKILL, SIGINT };
  const gchar *line = jobs[__i__].line;
  g_autofree gchar *command = g_strdup_printf (
      "exec gst-launch-1.0 -m %s " SAVING " ! fakesink async=false" IDLER,
      line);
  const guint n_runs = g_getenv ("XCORR_THOROUGH") != NULL ? 20 : 2;

  write_image (2);
  g_auto (Outcome) whole = run (line, "checkpoint=" SAVED);
  for (guint i = 0; i < n_runs; i++) {
    g_auto (TestOutcome) stopped = test_signal_shell (
        command, "xcorr-checkpoint", 2 + i % 3, signals[i % 2]);

    fail_unless (
        i % 2 == 0 ? WIFSIGNALED (stopped.status) : stopped.status == 0);
    fail_unless (resume (line, &whole) < whole.work);
  }
}
GST_END_TEST

static void
assert_refused (const gchar *line, GBytes *save, const gchar *cause)
{
  put_back (save);

  g_auto (Outcome) outcome = run (line, SAVING);
  test_assert_mentions (outcome.error, cause);
  test_assert_file (SAVED, save);
}

GST_START_TEST (another_jobs_checkpoint_is_refused_and_left_alone)
{
  g_autoptr (GString) other = g_string_new (jobs[__i__].line);

  write_image (2);
  g_auto (Outcome) whole = run (other->str, SAVING);
  GBytes *last = whole.saves->pdata[whole.saves->len - 1];
  fail_unless (
      g_string_replace (other, jobs[__i__].word, jobs[__i__].other, 1));
  assert_refused (other->str, last, "is of other data or settings");
  assert_refused (jobs[(__i__ + 1) % G_N_ELEMENTS (jobs)].line, last,
      "is of other data or settings");
}
GST_END_TEST

GST_START_TEST (a_changed_image_or_a_damaged_checkpoint_is_refused)
{
  write_image (2);
  g_auto (Outcome) whole = run (SEARCH, SAVING);
  gsize size;
  const guint8 *good = g_bytes_get_data (whole.saves->pdata[1], &size);
  const struct {
    gsize flipped, size;
    const gchar *cause;
  } damages[] = { { 0, size, "is no checkpoint" },
    { strlen ("gst-xcorr checkpoint "), size, "version 1" },
    { 30, size, "is damaged" }, { size / 2, size, "is damaged" },
    { size - 1, size - 1, "is damaged" }, { size - 1, 25, "is damaged" } };

  for (gsize i = 0; i < G_N_ELEMENTS (damages); i++) {
    guint8 *bytes = g_memdup2 (good, size);
    g_autoptr (GBytes) damaged = g_bytes_new_take (bytes, damages[i].size);

    bytes[damages[i].flipped] ^= 2;
    assert_refused (SEARCH, damaged, damages[i].cause);
  }
  write_image (3);
  assert_refused (SEARCH, whole.saves->pdata[1], "image.npy with the MD5");
}
GST_END_TEST

/* Nothing is due within the default interval. */
GST_START_TEST (a_failure_saves_what_is_done)
{
  write_image (2);
  g_auto (Outcome) search = run (SEARCH, "");
  g_autoptr (GString) failing = g_string_new (SEARCH);
  g_string_replace (failing, "! peak", "! identity error-after=3 ! peak", 1);
  g_auto (Outcome) failed = run (failing->str, "checkpoint=" SAVED);
  fail_unless_equals_uint64 (
      resume (SEARCH, &search), search.work - 2 * 37 + 1);

  g_auto (Outcome) count = run (jobs[0].line, "");
  test_launch_fails ("No space left",
      "%s checkpoint=" SAVED " ! tablesink location=/dev/full file-type=text",
      jobs[0].line);
  fail_unless_equals_uint64 (resume (jobs[0].line, &count), 0);
}
GST_END_TEST

static const gchar *const mistakes[][2] = {
  { "arraytestsrc shape=3x4x4 ! peaktracker " SAVING, "through arraytestsrc" },
  { TEMPLATES "! tee ! peaktracker " SAVING, "through tee" },
  { "filesrc location=map.npy blocksize=1760 num-buffers=1 ! " TEST_CAPS (
        "format=u8,axes=y:x,y=40,x=44") " ! c.reference " TEMPLATES
                                        "! fftcorrelate name=c rank=2 ! "
                                        "peaktracker " SAVING,
      "comes from filesrc" },
  { SEARCH "checkpoint=map.npy", "is no checkpoint" },
  { SEARCH "checkpoint=no/saved", "cannot write no/saved" },
  { SEARCH "checkpoint=/dev/null", "not a regular file" },
  { POINTS (
        "9x3", "1") " ! paircount bins=0,0.2 box=1 method=grid grid=8 " SAVING,
      "method=grid" },
};

GST_START_TEST (a_checkpoint_that_cannot_work_is_an_error)
{
  write_image (2);
  test_launch_fails (mistakes[__i__][1], "%s ! fakesink", mistakes[__i__][0]);
  test_assert_files ("image.npy map.npy");
}
GST_END_TEST

static void
add_cases (TCase *cases)
{
  TEST_ADD_FOR_EACH (
      cases, every_save_resumes_to_the_same_bits_with_less_work, jobs);
  /* The last job is a search, whose rounding differs between them. */
  if (test_backend () == XC_BACKEND_CUDA)
    tcase_add_loop_test (cases, a_count_resumes_on_the_other_back_end, 0,
        G_N_ELEMENTS (jobs) - 1);
  TEST_ADD_FOR_EACH (cases, a_killed_or_interrupted_process_resumes, jobs);
  TEST_ADD_FOR_EACH (
      cases, another_jobs_checkpoint_is_refused_and_left_alone, jobs);
  tcase_add_test (cases, a_changed_image_or_a_damaged_checkpoint_is_refused);
  tcase_add_test (cases, a_failure_saves_what_is_done);
  TEST_ADD_FOR_EACH (
      cases, a_checkpoint_that_cannot_work_is_an_error, mistakes);
}

TEST_MAIN (add_cases)
