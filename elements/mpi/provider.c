/* Only non-blocking messages are used, on one private communicator. MPI's
 * collectives can neither be given up when a rank fails nor promise an order of
 * addition, and communicators can only be made in the same order everywhere. */
#include "elements/mpi/provider.h"

#include <mpi.h>
#include <stdlib.h>
#include <unistd.h>

#include "plugin/error.h"
#include "plugin/ranks/mailbox.h"

#define TAG 0

typedef struct {
  MPI_Request request;
  GBytes *letter;
  guint peer;
} Transfer;

static MPI_Comm communicator;
static GQueue leaving, arriving; /* of Transfer */

/* MPI must be finalised by the thread that initialised it, and a pipeline may
 * be started from any. So where MPI is ours, it has a thread for those two. */
static struct {
  GThread *thread;
  GAsyncQueue *has_started, *must_end;
  pid_t process;
} keeper;

static gpointer
keep (gpointer unused)
{
  int level;
  int is_finalised;

  MPI_Init_thread (NULL, NULL, MPI_THREAD_MULTIPLE, &level);
  g_async_queue_push (keeper.has_started, &keeper);
  g_async_queue_pop (keeper.must_end);
  MPI_Finalized (&is_finalised);
  if (!is_finalised)
    MPI_Finalize ();
  return NULL;
}

static void
end_keeper (void)
{
  /* A forked child has this handler, but not the thread. */
  if (getpid () != keeper.process)
    return;
  g_async_queue_push (keeper.must_end, &keeper);
  g_thread_join (keeper.thread);
}

static void
start_keeper (void)
{
  keeper.has_started = g_async_queue_new ();
  keeper.must_end = g_async_queue_new ();
  keeper.process = getpid ();
  keeper.thread = g_thread_new ("xcorr-mpi", keep, NULL);
  g_async_queue_pop (keeper.has_started);
  (void) atexit (end_keeper);
}

/* MPI_Finalize calls this first, whoever owns MPI. */
static int
on_finalize (MPI_Comm self, int key, void *value, void *unused)
{
  if (!gst_xcorr_mailboxes_shut ())
    MPI_Abort (MPI_COMM_WORLD, EXIT_FAILURE);
  return MPI_Comm_free (&communicator);
}

static gboolean
check_threads (GError **error)
{
  int level;

  MPI_Query_thread (&level);
  /* Our own calls come one at a time, but an application's do not wait for
   * them. */
  if (level >= MPI_THREAD_MULTIPLE ||
      (keeper.thread != NULL && level >= MPI_THREAD_SERIALIZED))
    return TRUE;
  return GST_XCORR_BAD_SETTINGS (error,
      "MPI runs with MPI_THREAD_%s, but pipelines call it from their own "
      "threads; %s",
      level == MPI_THREAD_SINGLE         ? "SINGLE"
          : level == MPI_THREAD_FUNNELED ? "FUNNELED"
                                         : "SERIALIZED",
      keeper.thread != NULL
          ? "use an MPI that was built with support for threads"
          : "ask MPI_Init_thread for MPI_THREAD_MULTIPLE");
}

static gboolean
start (guint *rank, guint *size, GError **error)
{
  int is_initialised, is_finalised, key, number;

  MPI_Finalized (&is_finalised);
  if (is_finalised)
    return GST_XCORR_BAD_SETTINGS (
        error, "MPI has been finalised; run pipelines before MPI_Finalize");
  MPI_Initialized (&is_initialised);
  if (!is_initialised)
    start_keeper ();
  if (!check_threads (error))
    return FALSE;
  if (MPI_Comm_dup (MPI_COMM_WORLD, &communicator) != MPI_SUCCESS)
    return gst_xcorr_fail (error, GST_XCORR_ERROR_DEVICE,
        "MPI could not make a communicator of all the ranks");

  /* Nothing could be told to the others after an error in MPI itself. */
  MPI_Comm_set_errhandler (communicator, MPI_ERRORS_ARE_FATAL);
  MPI_Comm_create_keyval (MPI_COMM_NULL_COPY_FN, on_finalize, &key, NULL);
  MPI_Comm_set_attr (MPI_COMM_SELF, key, NULL);
  MPI_Comm_rank (communicator, &number);
  *rank = (guint) number;
  MPI_Comm_size (communicator, &number);
  *size = (guint) number;
  return TRUE;
}

static Transfer *
add_transfer (GQueue *queue, GBytes *letter, guint peer)
{
  const Transfer transfer = { MPI_REQUEST_NULL, letter, peer };

  g_queue_push_tail (queue, g_memdup2 (&transfer, sizeof transfer));
  return g_queue_peek_tail (queue);
}

/* take_complete() ends the request, where the analyser does not see it.
 * NOLINTBEGIN(clang-analyzer-optin.mpi.MPI-Checker) */
static void
post (guint to, GBytes *letter)
{
  MPI_Isend (g_bytes_get_data (letter, NULL), (int) g_bytes_get_size (letter),
      MPI_BYTE, (int) to, TAG, communicator,
      &add_transfer (&leaving, letter, to)->request);
}
/* NOLINTEND(clang-analyzer-optin.mpi.MPI-Checker) */

/* Returns: (transfer full): the letter of a complete transfer that no earlier
 * one of the same peer is ahead of, or NULL. */
static GBytes *
take_complete (GQueue *queue, guint *peer)
{
  g_autoptr (GHashTable) held_up = NULL;

  for (GList *link = queue->head; link != NULL; link = link->next) {
    Transfer *transfer = link->data;
    GBytes *letter = transfer->letter;
    int is_complete;

    if (held_up != NULL && g_hash_table_contains (held_up, &transfer->peer))
      continue;
    MPI_Test (&transfer->request, &is_complete, MPI_STATUS_IGNORE);
    if (is_complete) {
      *peer = transfer->peer;
      g_queue_delete_link (queue, link);
      g_free (transfer);
      return letter;
    }
    if (held_up == NULL)
      held_up = g_hash_table_new (g_int_hash, g_int_equal);
    g_hash_table_add (held_up, &transfer->peer);
  }
  return NULL;
}

static gboolean
begin_receiving (void)
{
  MPI_Message message;
  MPI_Status status;
  int has_come, size;

  MPI_Improbe (MPI_ANY_SOURCE, TAG, communicator, &has_come, &message, &status);
  if (!has_come)
    return FALSE;
  MPI_Get_count (&status, MPI_BYTE, &size);

  gpointer data = g_malloc ((gsize) size);
  Transfer *transfer = add_transfer (&arriving,
      g_bytes_new_take (data, (gsize) size), (guint) status.MPI_SOURCE);
  MPI_Imrecv (data, size, MPI_BYTE, &message, &transfer->request);
  return TRUE;
}

static GBytes *
collect (guint *from)
{
  for (GBytes *sent; (sent = take_complete (&leaving, from)) != NULL;)
    g_bytes_unref (sent);
  while (begin_receiving ())
    ;
  return take_complete (&arriving, from);
}

static gboolean
is_busy (void)
{
  return leaving.length > 0 || arriving.length > 0;
}

const GstXcorrRankProvider xcorr_mpi_provider = { start, post, collect,
  is_busy };
