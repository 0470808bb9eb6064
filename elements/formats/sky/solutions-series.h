/* The layout of a solutions file, for its reader and its writer. */
#pragma once

#include "elements/formats/hdf5/hdf5-writer.h"
#include "elements/formats/sky/solutions.h"

#define XCORR_SOLUTIONS_FORMAT "gst-xcorr solutions"
#define XCORR_SOLUTIONS_VERSION 1
/* Of the names, or of one cadence of a dataset. */
#define XCORR_SOLUTIONS_MAX_BYTES (G_GUINT64_CONSTANT (1) << 31)
#define XCORR_N_SERIES 13

/* A dataset that grows by a cadence at a time. */
typedef struct {
  const gchar *name;
  XcorrHdf5Type type;
  XcorrHdf5Shape shape; /* of one cadence, so the first size is 1 */
  gsize n_bytes;        /* of that */
  /* Where the items lie in an XcorrSolutions; NULL if it has no such array. */
  guint8 *items;
  gsize item_bytes, stride;
} XcorrSeries;

/* Fails if a cadence is too large. */
gboolean xcorr_solutions_list_series (const XcorrSolutionsLayout *layout,
    const XcorrSolutions *solutions, XcorrSeries series[XCORR_N_SERIES],
    GError **error);
/* Copy between the solutions and @dense, which is as in the file. */
void xcorr_series_pack (const XcorrSeries *series, gpointer dense);
void xcorr_series_unpack (const XcorrSeries *series, gconstpointer dense);
