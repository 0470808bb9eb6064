/* The units of angle and speed that headers give to columns. */
#pragma once

#include <glib.h>

typedef enum {
  XCORR_UNIT_NONE,
  XCORR_UNIT_ANGLE,
  XCORR_UNIT_SPEED,
  XCORR_UNIT_OTHER,
} XcorrUnitKind;

typedef struct {
  XcorrUnitKind kind;
  /* Ends an expression that gives degrees or km/s; "" if it is that already. */
  const gchar *factor;
} XcorrUnit;

#define XCORR_FACTOR_OF_HOURS "*15"

/* Brackets, and remarks such as J2000, do not count. @text may be NULL. */
XcorrUnit xcorr_unit_read (const gchar *text);

/* Whether @text, which may be NULL, is such as dex(km/s). */
gboolean xcorr_unit_is_logarithm (const gchar *text);
/* Whether it is a power of ten alone, such as 10-3. */
gboolean xcorr_unit_is_factor (const gchar *text);
