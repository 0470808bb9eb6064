/* One rank's share of a search: the numbers that its maps have in the whole,
 * and the merging of the ranks' trackers. */
#pragma once

#include "kernels/peaks/tracker.h"
#include "plugin/ranks/shard.h"

/* A subject of the tag, in which a source of templates tells the ranks what it
 * was given. */
#define XCORR_SEARCH_ORIGIN "search-origin"

/* All zeros is a search that is not shared. */
typedef struct {
  GstXcorrGroup *group;
  /* How many maps of each array come before this rank's, and how many all the
   * other ranks have. */
  guint64 n_before;
  guint64 n_elsewhere;
} XcorrSearchShare;

/* Joins the other ranks if @input, whose last @rank axes are a map, is one's
 * part. @output then no longer is one. */
gboolean xcorr_search_share_join (XcorrSearchShare *share, GstElement *element,
    const GstXcorrStream *input, guint rank, GstXcorrStream *output,
    GError **error);
void xcorr_search_share_clear (XcorrSearchShare *share);

/* Whether this rank speaks for all. */
gboolean xcorr_search_share_leads (const XcorrSearchShare *share);
/* Afterwards @tracker has the maps of all ranks. */
gboolean xcorr_search_share_merge (const XcorrSearchShare *share,
    XcContext *context, XcTracker *tracker, GError **error);
