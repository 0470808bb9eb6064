/* How numbers map to an axis of a plot or to its colours, and their ticks. */
#pragma once

#include <glib.h>

typedef enum {
  XCORR_SCALE_AUTO, /* only in settings */
  XCORR_SCALE_LINEAR,
  XCORR_SCALE_LOG,
  XCORR_SCALE_SYMLOG, /* logarithmic on both sides, and linear around 0 */
} XcorrScaleKind;

typedef struct {
  XcorrScaleKind kind;
  gdouble low, high;
  gdouble knee;         /* symlog: the power of ten that comes after 0 */
  gboolean is_counting; /* its ticks are whole numbers */
  gboolean is_reversed;
  gchar *label;
} XcorrScale;

typedef struct {
  gdouble fraction;
  gboolean is_major;
  gchar label[48];
} XcorrTick;

/* 0 at the scale's start and 1 at its end, and kept within reach of them. What
 * is not positive lies far below a logarithmic scale. */
gdouble xcorr_scale_fraction (const XcorrScale *scale, gdouble value);
/* Makes the range a usable one, and adds this part of it at each end. */
void xcorr_scale_widen (XcorrScale *scale, gdouble margin);
/* Returns: (transfer full): XcorrTick, of which about @n_labels have a label.
 */
GArray *xcorr_scale_ticks (const XcorrScale *scale, guint n_labels);

/* Returns: (transfer full): such as "s", "s²" and "s^1.5". */
gchar *xcorr_power_to_string (const gchar *base, gdouble exponent);
