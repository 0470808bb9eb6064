#include "kernels/runtime/error.h"

#include <stdarg.h>
#include <stdio.h>

bool
xc_fail (XcError *error, XcStatus status, const char *format, ...)
{
  if (error == NULL)
    return false;

  va_list arguments;
  va_start (arguments, format);
  (void) vsnprintf (error->message, sizeof error->message, format, arguments);
  va_end (arguments);
  error->status = status;
  return false;
}
