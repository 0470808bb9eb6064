#include "plugin/ranks/job.h"

#include <string.h>

#include "plugin/error.h"
#include "plugin/pipeline.h"
#include "plugin/ranks/lineup.h"
#include "plugin/ranks/mailbox.h"

#define JOB_KEY "xcorr-job"
/* No element's link has an empty name. */
#define SETTINGS_LINK ""

/* A wait yields at first, for the sake of short exchanges, and then sleeps for
 * a part of the time that it has lasted. */
#define EAGER_US 200
#define MAX_NAP_US 2000
#define WATCH_IDLE_US 20000
#define WATCH_BUSY_US 50

struct XcorrJob {
  guint n_users; /* under the lock `jobs` */
  GstElement *pipeline;
  gchar *name;
  XcorrMailbox *box;
  guint rank, size;
  GstXcorrErrorWatch errors;
  GstBus *bus;
  gulong handlers[2];
  GThread *watcher;

  GMutex lock;
  GCond changed;
  gboolean is_over;
  gchar *settings;

  GRecMutex report_lock;
  gboolean has_reported;
  GMutex comparing_lock;
  gboolean has_compared;
};

typedef struct {
  guint n_runs;
  const XcorrJob *latest; /* while it lasts */
} Series;

G_LOCK_DEFINE_STATIC (jobs);
static GHashTable *series_by_name;

guint
xcorr_job_get_rank (const XcorrJob *job)
{
  return job->rank;
}

guint
xcorr_job_get_size (const XcorrJob *job)
{
  return job->size;
}

gboolean
xcorr_job_has_succeeded (XcorrJob *job)
{
  return (xcorr_mailbox_get_news (job->box, 0) & XCORR_NEWS_ALL_FINISHED) != 0;
}

static void
tell_of_failure (XcorrJob *job, const gchar *cause)
{
  g_autofree gchar *reason =
      g_strdup_printf ("rank %u failed: %s", job->rank, cause);

  xcorr_mailbox_fail (job->box, reason);
}

/* Posts another rank's failure here, once. */
static gboolean
has_failed (XcorrJob *job)
{
  const gchar *reason = xcorr_mailbox_get_failure (job->box);

  if (reason == NULL)
    return gst_xcorr_error_watch_fired (&job->errors);

  g_rec_mutex_lock (&job->report_lock);
  if (!job->has_reported && !gst_xcorr_error_watch_fired (&job->errors)) {
    job->has_reported = TRUE;
    gst_xcorr_post_error (job->pipeline,
        g_error_new_literal (GST_XCORR_ERROR, GST_XCORR_ERROR_DEVICE, reason));
  }
  g_rec_mutex_unlock (&job->report_lock);
  return TRUE;
}

static gboolean
is_stopping (const XcorrJob *job)
{
  GST_OBJECT_LOCK (job->pipeline);
  const GstState target = GST_STATE_TARGET (job->pipeline);
  GST_OBJECT_UNLOCK (job->pipeline);
  return target < GST_STATE_PAUSED;
}

/* One step of a wait that has seen nothing move @since then. */
static gboolean
wait_a_little (XcorrJob *job, gint64 *since, GError **error)
{
  if (has_failed (job) || is_stopping (job))
    return gst_xcorr_fail (error, GST_XCORR_ERROR_STOPPED, "the job stopped");

  const gint64 now = g_get_monotonic_time ();
  if (xcorr_mailbox_poll () || *since == 0)
    *since = now;
  if (now - *since < EAGER_US)
    g_thread_yield ();
  else
    g_usleep ((gulong) MIN ((now - *since) / 8, MAX_NAP_US));
  return TRUE;
}

static gboolean
has_finished (XcorrJob *job, guint rank)
{
  return (xcorr_mailbox_get_news (job->box, rank) & XCORR_NEWS_FINISHED) != 0;
}

static gboolean
refuse_early_end (const XcorrJob *job, guint rank, GError **error)
{
  return GST_XCORR_BAD_FORMAT (error,
      "the stream has ended on rank %u, but goes on on rank %u; every rank "
      "needs the same line and the same input",
      rank, job->rank);
}

static gboolean
put (XcorrJob *job, const gchar *link, guint to, gconstpointer data, gsize size,
    GError **error)
{
  for (gint64 since = 0; !xcorr_mailbox_put (job->box, link, to, data, size);)
    if (has_finished (job, to) ? !refuse_early_end (job, to, error)
                               : !wait_a_little (job, &since, error))
      return FALSE;
  return TRUE;
}

static GBytes *
take (XcorrJob *job, const gchar *link, guint from, GError **error)
{
  for (gint64 since = 0;;) {
    /* Asked first, since the news comes after a rank's last letter. */
    const gboolean is_final = has_finished (job, from);
    GBytes *letter = xcorr_mailbox_take (job->box, link, from);

    if (letter != NULL)
      return letter;
    if (is_final ? !refuse_early_end (job, from, error)
                 : !wait_a_little (job, &since, error))
      return NULL;
  }
}

gboolean
xcorr_job_send (XcorrJob *job, const gchar *link, guint to, gconstpointer data,
    gsize size, GError **error)
{
  const guint64 announced = size;

  if (!put (job, link, to, &announced, sizeof announced, error))
    return FALSE;
  for (gsize done = 0; done < size; done += XCORR_LETTER_BYTES)
    if (!put (job, link, to, (const guint8 *) data + done,
            MIN (size - done, XCORR_LETTER_BYTES), error))
      return FALSE;
  /* The watcher keeps it moving while this thread goes back to its work. */
  if (xcorr_mailbox_poll ())
    g_cond_signal (&job->changed);
  return TRUE;
}

static GBytes *
receive (XcorrJob *job, const gchar *link, guint from, GError **error)
{
  g_autoptr (GBytes) head = take (job, link, from, error);
  guint64 size;

  if (head == NULL)
    return NULL;
  memcpy (&size, g_bytes_get_data (head, NULL), sizeof size);

  g_autofree guint8 *data = g_try_malloc (size + 1);
  if (data == NULL) {
    gst_xcorr_fail (error, GST_XCORR_ERROR_MEMORY,
        "there is no memory for %" G_GUINT64_FORMAT " bytes from rank %u", size,
        from);
    return NULL;
  }
  for (gsize done = 0; done < size; done += XCORR_LETTER_BYTES) {
    g_autoptr (GBytes) letter = take (job, link, from, error);

    if (letter == NULL)
      return NULL;
    memcpy (data + done, g_bytes_get_data (letter, NULL),
        g_bytes_get_size (letter));
  }
  data[size] = '\0';
  return g_bytes_new_take (g_steal_pointer (&data), size);
}

/* Every rank sends one list, which is empty if its settings are free. */
static const gchar *
send_settings (XcorrJob *job, gboolean are_fixed)
{
  g_autofree gchar *settings =
      are_fixed ? xcorr_lineup_settings (job->pipeline) : g_strdup ("");
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&job->lock);

  if (job->settings == NULL) {
    job->settings = g_steal_pointer (&settings);
    if (job->rank > 0)
      xcorr_job_send (
          job, SETTINGS_LINK, 0, job->settings, strlen (job->settings), NULL);
  }
  return job->settings;
}

void
xcorr_job_fix_settings (XcorrJob *job)
{
  send_settings (job, TRUE);
}

/* Comes before anything is taken from another rank. */
static gboolean
compare_settings (XcorrJob *job, GError **error)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&job->comparing_lock);

  if (job->has_compared)
    return TRUE;

  const gchar *own = send_settings (job, FALSE);
  job->has_compared = TRUE;
  for (guint rank = 1; job->rank == 0 && rank < job->size; rank++) {
    g_autoptr (GBytes) other = receive (job, SETTINGS_LINK, rank, error);

    if (other == NULL ||
        !xcorr_lineup_compare (
            own, g_bytes_get_data (other, NULL), rank, error))
      return FALSE;
  }
  return TRUE;
}

GBytes *
xcorr_job_receive (XcorrJob *job, const gchar *link, guint from, GError **error)
{
  return compare_settings (job, error) ? receive (job, link, from, error)
                                       : NULL;
}

static gboolean
wait_for_all (XcorrJob *job, GError **error)
{
  gint64 since = 0;

  if (has_failed (job))
    return gst_xcorr_fail (error, GST_XCORR_ERROR_STOPPED, "the job stopped");
  if (!compare_settings (job, error))
    return FALSE;
  xcorr_mailbox_tell (job->box, XCORR_NEWS_FINISHED);
  for (guint rank = 1; job->rank == 0 && rank < job->size; rank++)
    while (!has_finished (job, rank))
      if (!wait_a_little (job, &since, error))
        return FALSE;
  if (job->rank == 0 && !has_failed (job))
    xcorr_mailbox_tell (job->box, XCORR_NEWS_ALL_FINISHED);
  while (!xcorr_job_has_succeeded (job))
    if (!wait_a_little (job, &since, error))
      return FALSE;
  return TRUE;
}

gboolean
xcorr_job_conclude (XcorrJob *job)
{
  GError *error = NULL;

  if (!xcorr_job_has_succeeded (job) && !wait_for_all (job, &error))
    gst_xcorr_post_error (job->pipeline, error);
  return xcorr_job_has_succeeded (job);
}

/* Handlers look the job up, because they may run while it ends. */
static void
on_end (GstBus *bus, GstMessage *message, gpointer pipeline)
{
  g_autoptr (XcorrJob) job = xcorr_job_find (pipeline);

  if (job != NULL)
    xcorr_job_conclude (job);
}

static void
on_error (GstBus *bus, GstMessage *message, gpointer pipeline)
{
  g_autoptr (XcorrJob) job = xcorr_job_find (pipeline);
  g_autoptr (GError) error = NULL;

  if (job == NULL)
    return;
  gst_message_parse_error (message, &error, NULL);

  g_autofree gchar *cause = g_strdup_printf (
      "%s: %s", GST_MESSAGE_SRC_NAME (message), error->message);
  tell_of_failure (job, cause);
}

/* So that a rank hears of a failure even while it only computes. */
static gpointer
watch (gpointer data)
{
  XcorrJob *job = data;

  for (gboolean is_over = FALSE; !is_over;) {
    const gint64 nap = xcorr_mailbox_poll () ? WATCH_BUSY_US : WATCH_IDLE_US;

    has_failed (job);
    g_mutex_lock (&job->lock);
    if (!job->is_over)
      g_cond_wait_until (
          &job->changed, &job->lock, g_get_monotonic_time () + nap);
    is_over = job->is_over;
    g_mutex_unlock (&job->lock);
  }
  return NULL;
}

static Series *
series_of (const gchar *name)
{
  if (series_by_name == NULL)
    series_by_name =
        g_hash_table_new_full (g_str_hash, g_str_equal, g_free, g_free);
  if (!g_hash_table_contains (series_by_name, name))
    g_hash_table_insert (series_by_name, g_strdup (name), g_new0 (Series, 1));
  return g_hash_table_lookup (series_by_name, name);
}

static gboolean
is_running (const XcorrJob *job)
{
  return job != NULL && !xcorr_job_has_succeeded ((XcorrJob *) job) &&
      xcorr_mailbox_get_failure (job->box) == NULL;
}

/* Ranks match their jobs by the pipeline's name, and by how many of that name
 * came before. */
static XcorrJob *
begin (GstElement *pipeline, const gchar *name, GError **error)
{
  Series *series = series_of (name);
  g_autofree gchar *key = g_strdup_printf ("%u %s", series->n_runs, name);
  g_autofree XcorrJob *job = g_new0 (XcorrJob, 1);

  if (is_running (series->latest)) {
    GST_XCORR_BAD_SETTINGS (error,
        "another pipeline called '%s' is sharing work between the ranks; give "
        "those that run side by side names of their own",
        name);
    return NULL;
  }
  job->box = xcorr_mailbox_open (key, &job->rank, &job->size, error);
  if (job->box == NULL)
    return NULL;

  series->n_runs++;
  series->latest = job;
  job->name = g_strdup (name);
  job->pipeline = gst_object_ref (pipeline);
  g_mutex_init (&job->lock);
  g_cond_init (&job->changed);
  g_rec_mutex_init (&job->report_lock);
  g_mutex_init (&job->comparing_lock);
  /* This also has the bus emit its sync-message signal. */
  gst_xcorr_error_watch_start (&job->errors, pipeline);
  job->bus = gst_element_get_bus (pipeline);
  if (job->bus != NULL) {
    job->handlers[0] = g_signal_connect_object (
        job->bus, "sync-message::eos", G_CALLBACK (on_end), pipeline, 0);
    job->handlers[1] = g_signal_connect_object (
        job->bus, "sync-message::error", G_CALLBACK (on_error), pipeline, 0);
  }
  g_object_set_data (G_OBJECT (pipeline), JOB_KEY, job);
  job->watcher = g_thread_new ("xcorr-job", watch, job);
  return g_steal_pointer (&job);
}

static XcorrJob *
acquire (GstElement *element, gboolean may_begin, GError **error)
{
  g_autoptr (GstElement) pipeline = xcorr_top_of (element);
  g_autofree gchar *name = may_begin ? xcorr_lineup_name (pipeline) : NULL;

  G_LOCK (jobs);
  XcorrJob *job = g_object_get_data (G_OBJECT (pipeline), JOB_KEY);
  if (job == NULL && may_begin)
    job = begin (pipeline, name, error);
  if (job != NULL)
    job->n_users++;
  G_UNLOCK (jobs);
  return job;
}

XcorrJob *
xcorr_job_enter (GstElement *element, GError **error)
{
  return acquire (element, TRUE, error);
}

XcorrJob *
xcorr_job_find (GstElement *element)
{
  return acquire (element, FALSE, NULL);
}

static gpointer
end (gpointer data)
{
  XcorrJob *job = data;

  g_mutex_lock (&job->lock);
  job->is_over = TRUE;
  g_cond_signal (&job->changed);
  g_mutex_unlock (&job->lock);
  g_thread_join (job->watcher);

  for (gsize i = 0; job->bus != NULL && i < G_N_ELEMENTS (job->handlers); i++)
    g_signal_handler_disconnect (job->bus, job->handlers[i]);
  gst_clear_object (&job->bus);
  xcorr_mailbox_close (job->box);
  gst_xcorr_error_watch_stop (&job->errors);
  gst_object_unref (job->pipeline);
  g_mutex_clear (&job->lock);
  g_cond_clear (&job->changed);
  g_rec_mutex_clear (&job->report_lock);
  g_mutex_clear (&job->comparing_lock);
  g_free (job->settings);
  g_free (job->name);
  g_free (job);
  return NULL;
}

void
xcorr_job_unref (XcorrJob *job)
{
  G_LOCK (jobs);
  const gboolean is_last = --job->n_users == 0;
  if (is_last) {
    Series *series = series_of (job->name);

    if (series->latest == job)
      series->latest = NULL;
    g_object_set_data (G_OBJECT (job->pipeline), JOB_KEY, NULL);
  }
  G_UNLOCK (jobs);

  /* The watcher, in the handler of an error that it posted, cannot join itself.
   */
  if (is_last && g_thread_self () == job->watcher)
    g_thread_unref (g_thread_new ("xcorr-job-end", end, job));
  else if (is_last)
    end (job);
}
