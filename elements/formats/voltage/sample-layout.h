/* Reads voltages stored in any order into [ant][chan][time][pol]. */
#pragma once

#include "elements/formats/disk-file.h"
#include "elements/formats/voltage/recording.h"

enum {
  XCORR_AXIS_ANT,
  XCORR_AXIS_CHAN,
  XCORR_AXIS_TIME,
  XCORR_AXIS_POL,
  XCORR_N_AXES
};

typedef enum {
  XCORR_CODING_PLAIN,   /* stored as the stream's format */
  XCORR_CODING_TWO_BIT, /* GUPPI's four levels, read as cf32 */
  XCORR_CODING_HALF,    /* complex float16, read as cf32 */
} XcorrCoding;

/* The data is a run of groups, each a dense array of some times. */
typedef struct {
  XcorrCoding coding;
  guint sample_bits;             /* as stored, both parts counted */
  guint64 sizes[XCORR_N_AXES];   /* of one group */
  guint64 strides[XCORR_N_AXES]; /* in samples */
} XcorrSampleLayout;

/* Some channels and times of every antenna and polarisation. */
typedef struct {
  guint64 first_channel;
  guint64 n_channels;
  guint64 first_time;
  guint64 n_times;
} XcorrWindow;

/* The letters of the axes above: A, F (frequency), T and P. */
#define XCORR_AXIS_LETTERS "AFTP"

/* Sets the strides from the sizes. @order has the letters of the axes, slowest
 * first; those of size 1 may be left out. */
void xcorr_sample_layout_set_order (
    XcorrSampleLayout *layout, const gchar *order);
/* Reads a window of the data that starts at byte @offset. */
gboolean xcorr_sample_layout_read (const XcorrSampleLayout *stored,
    XcorrDiskFile *file, guint64 offset, const XcorrWindow *window,
    gpointer output, GError **error);
