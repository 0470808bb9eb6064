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
