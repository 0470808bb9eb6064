#include "plugin/files/handover.h"

#include "plugin/files/ledger.h"
#include "plugin/files/staged-file.h"
#include "plugin/pipeline.h"
#include "plugin/ranks/job.h"

struct XcorrHandover {
  GstElement *sink;
  GstXcorrErrorWatch watch;
  GstBus *bus;
  gulong handler;

  GMutex lock;
  GPtrArray *files;       /* under the lock */
  gboolean has_published; /* likewise */
  XcorrJob *job; /* likewise; NULL unless files wait for other ranks too */
};

static gboolean
check_inputs (GstElement *sink, const GPtrArray *files, GError **error)
{
  for (guint i = 0; i < files->len; i++)
    if (!xcorr_ledger_check_unread (
            sink, ((XcorrStagedFile *) files->pdata[i])->target, error))
      return FALSE;
  return files->len == 0 || xcorr_ledger_check_pipeline (sink, error);
}

static GPtrArray *
new_file_list (void)
{
  return g_ptr_array_new_with_free_func (
      (GDestroyNotify) xcorr_staged_file_free);
}

static void
settle (XcorrHandover *handover)
{
  GError *error = NULL;

  g_mutex_lock (&handover->lock);
  g_autoptr (XcorrJob) job = g_steal_pointer (&handover->job);
  const gboolean has_failed = gst_xcorr_error_watch_fired (&handover->watch) ||
      (job != NULL && !xcorr_job_has_succeeded (job));
  g_autoptr (GPtrArray) files = handover->files;
  handover->files = new_file_list ();
  for (guint i = 0; !has_failed && i < files->len; i++)
    if (!xcorr_staged_file_publish (files->pdata[i], &error))
      break;
  if (!has_failed && error == NULL && files->len > 0)
    handover->has_published = TRUE;
  g_mutex_unlock (&handover->lock);

  xcorr_staged_files_give_up (handover->sink, files);
  if (error != NULL)
    gst_xcorr_post_error (handover->sink, error);
}

/* This runs before the application sees the message. */
static void
on_pipeline_end (GstBus *bus, GstMessage *message, gpointer handover)
{
  g_autoptr (XcorrJob) job =
      xcorr_job_find (((XcorrHandover *) handover)->sink);

  if (job != NULL)
    xcorr_job_conclude (job);
  settle (handover);
}

static void
clear (gpointer data)
{
  XcorrHandover *handover = data;

  gst_xcorr_error_watch_stop (&handover->watch);
  g_ptr_array_unref (handover->files);
  g_mutex_clear (&handover->lock);
  gst_object_unref (handover->sink);
}

static void
release (gpointer handover, GClosure *closure)
{
  g_atomic_rc_box_release_full (handover, clear);
}

XcorrHandover *
xcorr_handover_new (GstElement *sink)
{
  XcorrHandover *handover = g_atomic_rc_box_new0 (XcorrHandover);
  g_autoptr (GstElement) top = xcorr_top_of (sink);

  handover->sink = gst_object_ref (sink);
  handover->files = new_file_list ();
  g_mutex_init (&handover->lock);
  /* This also has the bus emit its sync-message signal. */
  gst_xcorr_error_watch_start (&handover->watch, sink);

  handover->bus = gst_element_get_bus (top);
  if (handover->bus != NULL)
    handover->handler = g_signal_connect_data (handover->bus,
        "sync-message::eos", G_CALLBACK (on_pipeline_end),
        g_atomic_rc_box_acquire (handover), release, 0);
  return handover;
}

void
xcorr_handover_give (XcorrHandover *handover, GPtrArray *files)
{
  GError *error = NULL;

  /* Not at the pipeline's end, when other files may have their names already.
   */
  if (!check_inputs (handover->sink, files, &error))
    gst_xcorr_post_error (handover->sink, error);

  g_mutex_lock (&handover->lock);
  while (files->len > 0)
    g_ptr_array_add (handover->files, g_ptr_array_steal_index (files, 0));
  if (handover->job == NULL)
    handover->job = xcorr_job_find (handover->sink);
  const gboolean is_alone = handover->job == NULL;
  g_mutex_unlock (&handover->lock);
  if (is_alone &&
      GST_OBJECT_FLAG_IS_SET (handover->sink, GST_ELEMENT_FLAG_SINK) &&
      xcorr_count_sinks (handover->sink) == 1)
    settle (handover);
}

gboolean
xcorr_handover_has_published (XcorrHandover *handover)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&handover->lock);

  return handover->has_published;
}

void
xcorr_handover_withdraw (XcorrHandover *handover)
{
  g_mutex_lock (&handover->lock);
  g_ptr_array_set_size (handover->files, 0);
  g_mutex_unlock (&handover->lock);
}

void
xcorr_handover_free (XcorrHandover *handover)
{
  if (handover->bus != NULL)
    g_signal_handler_disconnect (handover->bus, handover->handler);
  gst_clear_object (&handover->bus);
  settle (handover);
  release (handover, NULL);
}
