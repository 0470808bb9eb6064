/* The header that starts an MRC file. */
#pragma once

#include <glib.h>

#include "kernels/runtime/format.h"

#define XCORR_MRC_N_LABELS 10
#define XCORR_MRC_LABEL_BYTES 80
/* Space groups from this one on mark a stack of volumes. */
#define XCORR_MRC_VOLUME_STACK 401
#define XCORR_MRC_MODE_NIBBLES 101

/* Triples are for columns, rows and sections, or for x, y and z. */
typedef struct {
  gint32 sizes[3];
  gint32 mode;
  gint32 starts[3];
  gint32 grid[3];
  gfloat cell_lengths[3];
  gfloat cell_angles[3];
  gint32 axes[3]; /* 1 is x */
  gfloat minimum;
  gfloat maximum;
  gfloat mean;
  gint32 space_group;
  gint32 extended_bytes;
  gint32 spare[2];
  gchar extended_type[4];
  gint32 version;
  gint32 more_spare[10];
  gint32 imod_stamp;
  gint32 imod_flags;
  gint32 last_spare[9];
  gfloat origin[3];
  gchar mark[4];
  guint8 byte_order[4];
  gfloat deviation;
  gint32 n_labels;
  gchar labels[XCORR_MRC_N_LABELS][XCORR_MRC_LABEL_BYTES];
} XcorrMrcHeader;

G_STATIC_ASSERT (sizeof (XcorrMrcHeader) == 1024);

/* The format of the numbers of @mode, if they fill whole bytes. */
static inline XcFormat
xcorr_mrc_mode_format (gint32 mode)
{
  static const XcFormat formats[] = { [0] = XC_FORMAT_I8,
    [1] = XC_FORMAT_I16,
    [2] = XC_FORMAT_F32,
    [3] = XC_FORMAT_CI16,
    [4] = XC_FORMAT_CF32,
    [6] = XC_FORMAT_U16,
    [12] = XC_FORMAT_F16 };

  return (guint32) mode < G_N_ELEMENTS (formats) ? formats[mode]
                                                 : XC_FORMAT_UNKNOWN;
}
