#include "kernels/runtime/context.h"

#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#include "kernels/runtime/cpu.h"
#include "kernels/runtime/injection.h"

#define HOST_ALIGNMENT 256
#define MIB ((size_t) 1 << 20)

static bool
is_cuda (const XcContext *context)
{
  return context->backend == XC_BACKEND_CUDA;
}

bool
xc_context_open (XcContext *context, XcBackend backend, int device)
{
  *context = (XcContext){ .backend = backend, .device = device };
  if (!is_cuda (context))
    return true;
  if (!xc_device_describe (device, &context->device_info, &context->error))
    return false;
  context->stream = xc_stream_new (device, &context->error);
  return context->stream != NULL;
}

void
xc_context_close (XcContext *context)
{
  xc_stream_free (context->stream);
  *context = (XcContext){ .backend = XC_BACKEND_CPU };
}

bool
xc_context_enter (XcContext *context)
{
  return !is_cuda (context) ||
      xc_device_select (context->device, &context->error);
}

bool
xc_context_synchronize (XcContext *context)
{
  return !is_cuda (context) ||
      xc_stream_synchronize (context->stream, &context->error);
}

bool
xc_context_proceed (XcContext *context, double fraction)
{
  if (context->progress == NULL ||
      context->progress (context->progress_data, fraction))
    return true;
  return xc_fail (&context->error, XC_ERROR_CANCELLED, "cancelled");
}

/* Large pages spare a large array most of its page faults, and its transposes
 * most misses of the TLB. A system may refuse them. */
static void *
ask_for_huge_pages (char *data, size_t size)
{
  const size_t lead = -(uintptr_t) data % XC_HUGE_PAGE;

  if (size >= 2 * XC_HUGE_PAGE)
    madvise (data + lead, (size - lead) / XC_HUGE_PAGE * XC_HUGE_PAGE,
        MADV_HUGEPAGE);
  return data;
}

void *
xc_host_alloc (size_t size, XcError *error)
{
  void *data = NULL;

  if (!xc_injection_strikes () &&
      posix_memalign (&data, HOST_ALIGNMENT, XC_MAX (size, 1)) == 0)
    return ask_for_huge_pages (data, size);
  xc_fail (error, XC_ERROR_MEMORY, "could not get %zu MiB of host memory",
      size / MIB + (size % MIB > 0));
  return NULL;
}

bool
xc_scratch_reserve (XcContext *context, XcScratch *scratch, size_t size)
{
  if (size <= scratch->size)
    return true;

  xc_scratch_free (context, scratch);
  scratch->data = is_cuda (context)
      ? xc_device_alloc (context->device, size, &context->error)
      : xc_host_alloc (size, &context->error);
  if (scratch->data == NULL)
    return false;
  scratch->size = size;
  return true;
}

static bool
copy_and_wait (XcContext *context, XcCopyDirection direction, void *to,
    const void *from, size_t size)
{
  if (size == 0)
    return true;
  if (!is_cuda (context)) {
    memcpy (to, from, size);
    return true;
  }

  const XcRows rows = { to, size, from, size, size, 1 };
  return xc_stream_copy (context->stream, direction, &rows, &context->error) &&
      xc_context_synchronize (context);
}

bool
xc_upload (XcContext *context, void *to, const void *from, size_t size)
{
  return copy_and_wait (context, XC_COPY_UPLOAD, to, from, size);
}

bool
xc_download (XcContext *context, void *to, const void *from, size_t size)
{
  return copy_and_wait (context, XC_COPY_DOWNLOAD, to, from, size);
}

bool
xc_scratch_upload (
    XcContext *context, XcScratch *scratch, const void *from, size_t size)
{
  return xc_scratch_reserve (context, scratch, size) &&
      xc_upload (context, scratch->data, from, size);
}

void
xc_scratch_free (XcContext *context, XcScratch *scratch)
{
  if (!is_cuda (context)) {
    free (scratch->data);
  } else if (scratch->data != NULL) {
    /* Queued kernels may still use it. A fault stays with the device, so the
     * next call reports it. */
    (void) xc_stream_synchronize (context->stream, NULL);
    xc_device_free (context->device, scratch->data);
  }
  *scratch = (XcScratch){ 0 };
}

bool
xc_fill (XcContext *context, void *data, int byte, size_t size)
{
  if (size == 0)
    return true;
  if (is_cuda (context))
    return xc_stream_fill (context->stream, data, byte, size, &context->error);
  memset (data, byte, size);
  return true;
}

bool
xc_copy_rows (XcContext *context, const XcRows *rows)
{
  if (rows->row_bytes == 0 || rows->n_rows == 0)
    return true;
  if (is_cuda (context))
    return xc_stream_copy (
        context->stream, XC_COPY_ON_DEVICE, rows, &context->error);

  for (size_t row = 0; row < rows->n_rows; row++)
    memcpy ((char *) rows->to + row * rows->to_pitch,
        (const char *) rows->from + row * rows->from_pitch, rows->row_bytes);
  return true;
}
