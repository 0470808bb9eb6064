/* What the ranks of one job tell each other. Rank 0 talks with every rank, and
 * the others only with it. Data goes along named links, each with an order of
 * its own, so users of different links never have to take turns. Nothing here
 * waits, and any thread may call it. */
#pragma once

#include "plugin/ranks/ranks.h"

G_BEGIN_DECLS

/* The most data in one letter. */
#define XCORR_LETTER_BYTES ((gsize) 1 << 20)

typedef struct XcorrMailbox XcorrMailbox;

/* What a rank has said of the job. */
typedef enum {
  XCORR_NEWS_FINISHED = 1 << 0, /* its pipeline has ended well */
  XCORR_NEWS_ALL_FINISHED = 1 << 1,
  XCORR_NEWS_CLOSED = 1 << 2,
  XCORR_NEWS_EXITED = 1 << 3,
} XcorrNews;

/* Boxes of one @name belong together. Returns NULL if the ranks cannot meet. */
XcorrMailbox *xcorr_mailbox_open (
    const gchar *name, guint *rank, guint *size, GError **error);
void xcorr_mailbox_close (XcorrMailbox *box);

/* Sorts what has arrived into the boxes. TRUE if letters are on the move. */
gboolean xcorr_mailbox_poll (void);

void xcorr_mailbox_tell (XcorrMailbox *box, XcorrNews news);
XcorrNews xcorr_mailbox_get_news (XcorrMailbox *box, guint of_rank);
/* The first reason stands, and reaches every rank. */
void xcorr_mailbox_fail (XcorrMailbox *box, const gchar *reason);
/* NULL if the job has not failed. The text lasts until the box is closed. */
const gchar *xcorr_mailbox_get_failure (XcorrMailbox *box);

/* FALSE, with nothing sent, while @to has too much still to take. */
gboolean xcorr_mailbox_put (XcorrMailbox *box, const gchar *link, guint to,
    gconstpointer data, gsize size);
/* Returns: (transfer full): the link's next letter, or NULL if none is here. */
GBytes *xcorr_mailbox_take (XcorrMailbox *box, const gchar *link, guint from);

/* For the provider, as the process ends: tells the others, and waits until no
 * letter is left. FALSE if a rank does not answer after a failure. */
gboolean gst_xcorr_mailboxes_shut (void);

G_END_DECLS
