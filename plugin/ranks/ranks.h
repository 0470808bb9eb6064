/* The processes that a launcher, such as mpirun, has started together. */
#pragma once

#include <gst/gst.h>

G_BEGIN_DECLS

/* How letters travel between the ranks. Calls come one at a time, from any
 * thread, and only start may wait. */
typedef struct {
  gboolean (*start) (guint *rank, guint *size, GError **error);
  /* Takes @letter. Those for one rank arrive in order. */
  void (*post) (guint to, GBytes *letter);
  /* Returns: (transfer full): a letter that has arrived, or NULL. */
  GBytes *(*collect) (guint *from);
  /* Whether letters are under way, which move only while collect is called. */
  gboolean (*is_busy) (void);
} GstXcorrRankProvider;

void gst_xcorr_ranks_set_provider (const GstXcorrRankProvider *provider);

/* These two read the launcher's environment, and start nothing. */
gboolean xcorr_ranks_may_be_several (void);

#define XCORR_RANK_MARK "{rank}"
/* Replaces each mark in the allocated *@location, which may be NULL, with this
 * process's rank. Returns whether there was one. In double braces it is text.
 */
gboolean gst_xcorr_ranks_put_own_into (gchar **location);

/* Loads the provider's plugin and starts it, once. Returns NULL if it fails. */
const GstXcorrRankProvider *xcorr_ranks_start (
    guint *rank, guint *size, GError **error);

G_END_DECLS
