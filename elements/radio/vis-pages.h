/* Keeps stretches of a file's rows from one time to the next. In a file that is
 * sorted by baseline, each time has one row in each of many chunks, and the
 * next times have the rows after those. */
#pragma once

#include "elements/formats/visibility/vis-file.h"

/* For the pages of one time. Those of the time before are held too. */
#define XCORR_VIS_PAGES_BYTES (32 << 20)

typedef struct XcorrVisPages XcorrVisPages;

/* Fills @page with the rows of @run, whose step is 1. */
typedef gboolean (*XcorrVisPageReader) (
    gpointer owner, XcorrRowRun run, gpointer page, GError **error);

typedef struct {
  guint64 n_rows;      /* of the file */
  gsize n_times;       /* whose rows follow each other; 0 if they do not */
  gsize rows_per_time; /* at most */
  gsize row_bytes;
  gboolean has_chunks;
  XcorrVisPageReader read;
  gpointer owner;
} XcorrVisPagesSetup;

/* Gives NULL if pages would be too short to help. */
XcorrVisPages *xcorr_vis_pages_new (const XcorrVisPagesSetup *setup);
/* Takes NULL too. */
void xcorr_vis_pages_free (XcorrVisPages *self);

/* Comes before each time, and drops the pages that the last one did not use.
 * Takes NULL too. */
void xcorr_vis_pages_turn (XcorrVisPages *self);
/* The page that has @row, and in @run the rows that it has. NULL on failure. */
gpointer xcorr_vis_pages_find (
    XcorrVisPages *self, guint64 row, XcorrRowRun *run, GError **error);
