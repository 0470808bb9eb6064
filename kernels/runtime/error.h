/* How a kernel says what went wrong. */
#pragma once

#include "kernels/runtime/macros.h"

XC_BEGIN_DECLS

typedef enum {
  XC_OK,
  XC_ERROR_INVALID,
  XC_ERROR_MEMORY,
  XC_ERROR_DEVICE,
  XC_ERROR_CANCELLED,
} XcStatus;

typedef struct {
  XcStatus status;
  char message[512];
} XcError;

/* Fills @error, which may be NULL, and returns false. */
bool xc_fail (XcError *error, XcStatus status, const char *format, ...)
    __attribute__ ((format (printf, 3, 4)));

XC_END_DECLS
