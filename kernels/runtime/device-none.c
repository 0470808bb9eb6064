/* The device interface of a build without CUDA. */
#include "kernels/runtime/device.h"

static bool
refuse (XcError *error)
{
  return xc_fail (error, XC_ERROR_DEVICE, "gst-xcorr was built without CUDA");
}

int
xc_device_count (XcError *why_none)
{
  refuse (why_none);
  return 0;
}

bool
xc_device_describe (int device, XcDeviceInfo *info, XcError *error)
{
  return refuse (error);
}

bool
xc_device_select (int device, XcError *error)
{
  return refuse (error);
}

void
xc_thread_borrow (void)
{
}

void
xc_thread_return (void)
{
}

int
xc_device_of (const void *data, XcError *error)
{
  refuse (error);
  return -1;
}

XcCounters
xc_device_counters (void)
{
  return (XcCounters){ 0 };
}

void *
xc_device_alloc (int device, size_t size, XcError *error)
{
  refuse (error);
  return NULL;
}

void
xc_device_free (int device, void *data)
{
}

void *
xc_pinned_alloc (int device, size_t size, XcError *error)
{
  refuse (error);
  return NULL;
}

void
xc_pinned_free (int device, void *data, size_t size)
{
}

bool
xc_device_copy_now (int device, XcCopyDirection direction, void *to,
    const void *from, size_t size, XcError *error)
{
  return refuse (error);
}

XcStream *
xc_stream_new (int device, XcError *error)
{
  refuse (error);
  return NULL;
}

XcStream *
xc_stream_borrow (int device, void *handle, XcError *error)
{
  refuse (error);
  return NULL;
}

void
xc_stream_free (XcStream *stream)
{
}

uint64_t
xc_stream_id (const XcStream *stream)
{
  return 0;
}

void *
xc_stream_handle (const XcStream *stream)
{
  return NULL;
}

bool
xc_stream_is_per_thread (const XcStream *stream)
{
  return false;
}

bool
xc_stream_synchronize (XcStream *stream, XcError *error)
{
  return refuse (error);
}

bool
xc_stream_wait (XcStream *stream, XcEvent *event, XcError *error)
{
  return refuse (error);
}

bool
xc_stream_fill (
    XcStream *stream, void *data, int byte, size_t size, XcError *error)
{
  return refuse (error);
}

bool
xc_stream_copy (XcStream *stream, XcCopyDirection direction, const XcRows *rows,
    XcError *error)
{
  return refuse (error);
}

bool
xc_stream_check_launch (XcStream *stream, const char *kernel, XcError *error)
{
  return refuse (error);
}

XcEvent *
xc_event_new (int device, bool timed, XcError *error)
{
  refuse (error);
  return NULL;
}

void
xc_event_free (XcEvent *event)
{
}

bool
xc_event_record (XcEvent *event, XcStream *stream, XcError *error)
{
  return refuse (error);
}

bool
xc_event_record_device (XcEvent *event, XcError *error)
{
  return refuse (error);
}

bool
xc_event_is_done (XcEvent *event)
{
  return true;
}

bool
xc_event_synchronize (XcEvent *event, XcError *error)
{
  return refuse (error);
}

bool
xc_event_elapsed_ms (
    XcEvent *from, XcEvent *to, double *elapsed, XcError *error)
{
  return refuse (error);
}
