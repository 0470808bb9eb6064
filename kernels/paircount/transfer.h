/* Small copies between the host and either back end. Both wait. */
#pragma once

#include <string.h>

#include "kernels/runtime/context.h"

static inline bool
xc_transfer_rows (
    XcContext *context, XcCopyDirection direction, const XcRows *rows)
{
  if (context->backend == XC_BACKEND_CPU)
    return xc_copy_rows (context, rows);
  return xc_stream_copy (context->stream, direction, rows, &context->error) &&
      xc_context_synchronize (context);
}

static inline bool
xc_transfer (XcContext *context, XcCopyDirection direction, void *to,
    const void *from, size_t size)
{
  const XcRows rows = { to, size, from, size, size, 1 };

  return xc_transfer_rows (context, direction, &rows);
}
