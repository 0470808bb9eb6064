/* CUDA devices, streams, events and memory, for C. In a build without CUDA
 * there are no devices and every call that can fail does. */
#pragma once

#include "kernels/runtime/error.h"

XC_BEGIN_DECLS

typedef struct XcStream XcStream;
typedef struct XcEvent XcEvent;

/* What the process has asked of its devices so far. */
typedef struct {
  uint64_t allocations;  /* of device or pinned memory */
  uint64_t device_bytes; /* allocated, whether or not freed since */
  uint64_t uploads;
  uint64_t downloads;
  uint64_t device_copies;
  uint64_t host_waits;
  /* Made and not yet freed. */
  int64_t live_allocations;
  int64_t live_streams;
  int64_t live_events;
} XcCounters;

typedef enum {
  XC_COPY_UPLOAD,
  XC_COPY_DOWNLOAD,
  XC_COPY_ON_DEVICE,
} XcCopyDirection;

/* @n_rows runs of @row_bytes, whose starts lie a pitch apart. */
typedef struct {
  void *to;
  size_t to_pitch;
  const void *from;
  size_t from_pitch;
  size_t row_bytes;
  size_t n_rows;
} XcRows;

typedef struct {
  char name[256];
  int capability; /* 90 for 9.0 */
  int n_multiprocessors;
  size_t max_shared_bytes; /* for one block */
} XcDeviceInfo;

/* Probes at the first call. With no device, @why_none says why. */
int xc_device_count (XcError *why_none);
bool xc_device_describe (int device, XcDeviceInfo *info, XcError *error);
/* Threads vary, so every entry into CUDA code starts with this. */
bool xc_device_select (int device, XcError *error);
/* Around work on a thread of the application, which gets its own CUDA context
 * back at the end. They nest, and do not start CUDA. */
void xc_thread_borrow (void);
void xc_thread_return (void);
XcCounters xc_device_counters (void);
/* The device whose memory holds @data, or -1. */
int xc_device_of (const void *data, XcError *error);

void *xc_device_alloc (int device, size_t size, XcError *error);
void xc_device_free (int device, void *data);
void *xc_pinned_alloc (int device, size_t size, XcError *error);
void xc_pinned_free (int device, void *data, size_t size);
/* Returns when the copy is complete. */
bool xc_device_copy_now (int device, XcCopyDirection direction, void *to,
    const void *from, size_t size, XcError *error);

XcStream *xc_stream_new (int device, XcError *error);
/* Stands for the application's cudaStream_t, which freeing leaves alone. */
XcStream *xc_stream_borrow (int device, void *handle, XcError *error);
void xc_stream_free (XcStream *stream);
/* Unlike a stream's address, its id is never used again. */
uint64_t xc_stream_id (const XcStream *stream);
/* The cudaStream_t. */
void *xc_stream_handle (const XcStream *stream);
/* Whether its handle means another stream on each thread. */
bool xc_stream_is_per_thread (const XcStream *stream);
bool xc_stream_synchronize (XcStream *stream, XcError *error);
/* Makes later work on @stream wait for @event; the host goes on. */
bool xc_stream_wait (XcStream *stream, XcEvent *event, XcError *error);
bool xc_stream_fill (
    XcStream *stream, void *data, int byte, size_t size, XcError *error);
bool xc_stream_copy (XcStream *stream, XcCopyDirection direction,
    const XcRows *rows, XcError *error);
/* Reports a launch that failed. With XCORR_CUDA_SYNC=1 it also waits, so that
 * a fault is blamed on the kernel that caused it. */
bool xc_stream_check_launch (
    XcStream *stream, const char *kernel, XcError *error);

/* Only a @timed event can be given to xc_event_elapsed_ms(). */
XcEvent *xc_event_new (int device, bool timed, XcError *error);
void xc_event_free (XcEvent *event);
bool xc_event_record (XcEvent *event, XcStream *stream, XcError *error);
/* Records the work that every stream of the event's device has queued. */
bool xc_event_record_device (XcEvent *event, XcError *error);
bool xc_event_is_done (XcEvent *event);
bool xc_event_synchronize (XcEvent *event, XcError *error);
bool xc_event_elapsed_ms (
    XcEvent *from, XcEvent *to, double *elapsed, XcError *error);

XC_END_DECLS
