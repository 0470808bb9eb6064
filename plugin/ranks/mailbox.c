#include "plugin/ranks/mailbox.h"

#include <string.h>

#include "plugin/error.h"

/* How far a sender may be ahead on one link. A letter counts for more than its
 * bytes, which limits the number of small ones too. */
#define WINDOW_BYTES (16 * XCORR_LETTER_BYTES)
#define LETTER_COST 4096
/* Time for the others to remove their unfinished files and say why. */
#define GRACE_US (10 * G_TIME_SPAN_SECOND)
#define NAP_US 2000

/* A letter is its kind, the names of its box and its link, each with its NUL,
 * and its data. */
typedef enum {
  KIND_DATA = 'd',
  KIND_TAKEN = 't',
  KIND_NEWS = 'n',
  KIND_FAILURE = 'f',
  KIND_EXIT = 'x',
} Kind;

typedef struct {
  GQueue letters;
  guint64 ahead; /* sent, and not known to be taken */
  guint64 taken; /* since the sender was last told */
} Link;

struct XcorrMailbox {
  gchar *name;
  GHashTable *links;
  guint8 *news; /* by rank */
  gchar *failure;
};

/* Everything in this file is under the lock. A box is made by the first letter
 * for it, and stays until all who write to it have closed it. */
static struct {
  GMutex lock;
  const GstXcorrRankProvider *provider; /* NULL before and after its time */
  guint rank, size;
  GHashTable *boxes;
  guint8 *has_exited; /* by rank */
} office;

/* The ranks that this one talks with run from the first to before the end. */
static guint
first_peer (void)
{
  return office.rank == 0 ? 1 : 0;
}

static guint
end_of_peers (void)
{
  return office.rank == 0 ? office.size : 1;
}

static void
free_link (gpointer link)
{
  g_queue_clear_full (
      &((Link *) link)->letters, (GDestroyNotify) g_bytes_unref);
  g_free (link);
}

static void
free_box (gpointer data)
{
  XcorrMailbox *box = data;

  g_hash_table_unref (box->links);
  g_free (box->name);
  g_free (box->news);
  g_free (box->failure);
  g_free (box);
}

static XcorrMailbox *
find_box (const gchar *name)
{
  XcorrMailbox *box = g_hash_table_lookup (office.boxes, name);

  if (box == NULL) {
    box = g_new0 (XcorrMailbox, 1);
    box->name = g_strdup (name);
    box->links =
        g_hash_table_new_full (g_str_hash, g_str_equal, g_free, free_link);
    box->news = g_new0 (guint8, office.size);
    g_hash_table_insert (office.boxes, box->name, box);
  }
  return box;
}

static Link *
find_link (XcorrMailbox *box, const gchar *name, guint peer)
{
  g_autofree gchar *key = g_strdup_printf ("%u %s", peer, name);
  Link *link = g_hash_table_lookup (box->links, key);

  if (link == NULL) {
    link = g_new0 (Link, 1);
    g_hash_table_insert (box->links, g_steal_pointer (&key), link);
  }
  return link;
}

static void
post (guint to, Kind kind, const gchar *box, const gchar *link,
    gconstpointer data, gsize size)
{
  if (office.provider == NULL || office.has_exited[office.rank])
    return;

  const gsize total = 1 + strlen (box) + 1 + strlen (link) + 1 + size;
  gchar *letter = g_malloc (total);
  letter[0] = (gchar) kind;
  memcpy (g_stpcpy (g_stpcpy (letter + 1, box) + 1, link) + 1, data, size);
  office.provider->post (to, g_bytes_new_take (letter, total));
}

static gboolean
have_peers_closed (const XcorrMailbox *box)
{
  for (guint peer = first_peer (); peer < end_of_peers (); peer++)
    if ((box->news[peer] & XCORR_NEWS_CLOSED) == 0 && !office.has_exited[peer])
      return FALSE;
  return TRUE;
}

static void
remove_if_unused (XcorrMailbox *box)
{
  if ((box->news[office.rank] & XCORR_NEWS_CLOSED) != 0 &&
      have_peers_closed (box))
    g_hash_table_remove (office.boxes, box->name);
}

static void
fail (XcorrMailbox *box, const gchar *reason, gboolean is_own)
{
  if (box->failure != NULL)
    return;
  box->failure = g_strdup (reason);
  if ((is_own || office.rank == 0) &&
      (box->news[office.rank] & XCORR_NEWS_CLOSED) == 0)
    for (guint peer = first_peer (); peer < end_of_peers (); peer++)
      post (peer, KIND_FAILURE, box->name, "", reason, strlen (reason) + 1);
}

static void
deliver (guint from, GBytes *letter)
{
  gsize size;
  const gchar *bytes = g_bytes_get_data (letter, &size);
  const gchar *box_name = bytes + 1;
  const gchar *link_name = box_name + strlen (box_name) + 1;
  const gchar *data = link_name + strlen (link_name) + 1;
  const gsize offset = (gsize) (data - bytes);
  guint64 taken;

  if (bytes[0] == KIND_EXIT) {
    office.has_exited[from] = TRUE;
    return;
  }

  XcorrMailbox *box = find_box (box_name);
  if (bytes[0] == KIND_DATA) {
    g_queue_push_tail (&find_link (box, link_name, from)->letters,
        g_bytes_new_from_bytes (letter, offset, size - offset));
  } else if (bytes[0] == KIND_TAKEN) {
    memcpy (&taken, data, sizeof taken);
    find_link (box, link_name, from)->ahead -= taken;
  } else if (bytes[0] == KIND_FAILURE) {
    fail (box, data, FALSE);
  } else {
    box->news[from] |= (guint8) data[0];
    remove_if_unused (box);
  }
}

static gboolean
sort_letters (void)
{
  gboolean has_news = FALSE;
  guint from;

  if (office.provider == NULL)
    return FALSE;
  for (GBytes *letter; (letter = office.provider->collect (&from)) != NULL;) {
    deliver (from, letter);
    g_bytes_unref (letter);
    has_news = TRUE;
  }
  return has_news || office.provider->is_busy ();
}

gboolean
xcorr_mailbox_poll (void)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&office.lock);

  return sort_letters ();
}

XcorrMailbox *
xcorr_mailbox_open (const gchar *name, guint *rank, guint *size, GError **error)
{
  const GstXcorrRankProvider *provider = xcorr_ranks_start (rank, size, error);
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&office.lock);

  if (provider == NULL)
    return NULL;
  if (office.boxes == NULL) {
    office.provider = provider;
    office.rank = *rank;
    office.size = *size;
    office.boxes =
        g_hash_table_new_full (g_str_hash, g_str_equal, NULL, free_box);
    office.has_exited = g_new0 (guint8, *size);
  }
  if (office.provider != NULL)
    return find_box (name);
  GST_XCORR_BAD_SETTINGS (
      error, "MPI has been finalised; run pipelines before MPI_Finalize");
  return NULL;
}

static void
tell (XcorrMailbox *box, XcorrNews news)
{
  const guint8 byte = (guint8) news;

  box->news[office.rank] |= byte;
  for (guint peer = first_peer (); peer < end_of_peers (); peer++)
    post (peer, KIND_NEWS, box->name, "", &byte, 1);
}

void
xcorr_mailbox_close (XcorrMailbox *box)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&office.lock);

  tell (box, XCORR_NEWS_CLOSED);
  remove_if_unused (box);
}

void
xcorr_mailbox_tell (XcorrMailbox *box, XcorrNews news)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&office.lock);

  tell (box, news);
}

XcorrNews
xcorr_mailbox_get_news (XcorrMailbox *box, guint of_rank)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&office.lock);

  return box->news[of_rank] |
      (office.has_exited[of_rank] ? XCORR_NEWS_EXITED : 0);
}

void
xcorr_mailbox_fail (XcorrMailbox *box, const gchar *reason)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&office.lock);

  fail (box, reason, TRUE);
}

const gchar *
xcorr_mailbox_get_failure (XcorrMailbox *box)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&office.lock);

  if ((box->news[0] & XCORR_NEWS_ALL_FINISHED) != 0)
    return NULL;
  for (guint peer = first_peer (); peer < end_of_peers (); peer++) {
    const gboolean has_left =
        office.has_exited[peer] || (box->news[peer] & XCORR_NEWS_CLOSED) != 0;

    /* Only rank 0 is still needed once it has finished. */
    if (box->failure == NULL && has_left &&
        (peer == 0 || (box->news[peer] & XCORR_NEWS_FINISHED) == 0)) {
      g_autofree gchar *reason = g_strdup_printf (
          "rank %u %s before the job had ended; every rank must run the same "
          "pipelines, and wait for the EOS message of each",
          peer, office.has_exited[peer] ? "exited" : "stopped its pipeline");

      fail (box, reason, FALSE);
    }
  }
  return box->failure;
}

gboolean
xcorr_mailbox_put (XcorrMailbox *box, const gchar *link, guint to,
    gconstpointer data, gsize size)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&office.lock);
  Link *state = find_link (box, link, to);

  if (state->ahead >= WINDOW_BYTES)
    return FALSE;
  state->ahead += size + LETTER_COST;
  post (to, KIND_DATA, box->name, link, data, size);
  return TRUE;
}

GBytes *
xcorr_mailbox_take (XcorrMailbox *box, const gchar *link, guint from)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&office.lock);
  Link *state = find_link (box, link, from);
  GBytes *letter = g_queue_pop_head (&state->letters);

  if (letter != NULL)
    state->taken += g_bytes_get_size (letter) + LETTER_COST;
  if (state->taken >= WINDOW_BYTES / 4) {
    post (from, KIND_TAKEN, box->name, link, &state->taken, sizeof (guint64));
    state->taken = 0;
  }
  return letter;
}

static gboolean
is_unanswered_failure (gpointer name, gpointer box, gpointer unused)
{
  return ((XcorrMailbox *) box)->failure != NULL && !have_peers_closed (box);
}

static gboolean
is_quiet (void)
{
  for (guint peer = first_peer (); peer < end_of_peers (); peer++)
    if (!office.has_exited[peer])
      return FALSE;
  return !office.provider->is_busy ();
}

gboolean
gst_xcorr_mailboxes_shut (void)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&office.lock);
  const gint64 deadline = g_get_monotonic_time () + GRACE_US;
  gboolean is_answered = TRUE;

  if (office.provider == NULL)
    return TRUE;
  for (guint peer = first_peer (); peer < end_of_peers (); peer++)
    post (peer, KIND_EXIT, "", "", "", 0);
  office.has_exited[office.rank] = TRUE;
  while (is_answered && !is_quiet ()) {
    if (!sort_letters ())
      g_usleep (NAP_US);
    is_answered = g_get_monotonic_time () < deadline ||
        g_hash_table_find (office.boxes, is_unanswered_failure, NULL) == NULL;
  }
  office.provider = NULL;
  return is_answered;
}
