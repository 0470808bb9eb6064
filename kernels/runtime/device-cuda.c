#include "kernels/runtime/device.h"

#include <cudaTypedefs.h>
#include <cuda_runtime_api.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#include "kernels/runtime/cpu.h"
#include "kernels/runtime/injection.h"

#define MIB ((size_t) 1 << 20)
#define PAGE_BYTES 4096
#define LEAST_OWN_PINNED_BYTES (16 * MIB)
#define UNLESS_INJECTED(fault, call) \
  (xc_injection_strikes () ? (fault) : (call))
/* The widest pitch that cudaMemcpy2D takes. */
#define MAX_PITCH ((size_t) INT32_MAX)
#define MAX_REMEMBERED_DEVICES 16

struct XcStream {
  cudaStream_t handle;
  int device;
  uint64_t id;
  bool is_borrowed;
};

struct XcEvent {
  cudaEvent_t handle;
  int device;
};

static const enum cudaMemcpyKind copy_kinds[] = {
  [XC_COPY_UPLOAD] = cudaMemcpyHostToDevice,
  [XC_COPY_DOWNLOAD] = cudaMemcpyDeviceToHost,
  [XC_COPY_ON_DEVICE] = cudaMemcpyDeviceToDevice,
};

static _Atomic uint64_t n_allocations, n_device_bytes, n_host_waits, n_streams;
static _Atomic uint64_t n_copies[XC_COPY_ON_DEVICE + 1];
static _Atomic int64_t n_live_allocations, n_live_streams, n_live_events;

static pthread_once_t probe_once = PTHREAD_ONCE_INIT;
static cudaError_t probe_result;
static int n_devices;
static bool wait_after_launch;

/* Found at run time, so that the library loads without a driver. */
static struct {
  PFN_cuCtxGetCurrent_v4000 get_context;
  PFN_cuCtxSetCurrent_v4000 set_context;
  CUresult (*record_context) (CUcontext context, CUevent event);
} driver;

static _Thread_local struct {
  int depth;
  bool has_context;
  CUcontext context;
} borrowed;

static bool
check (cudaError_t result, const char *action, XcError *error)
{
  if (result == cudaSuccess)
    return true;

  /* Otherwise the next launch on this thread would be blamed for it. */
  (void) cudaGetLastError ();
  return xc_fail (error, XC_ERROR_DEVICE, "CUDA failed while %s: %s (%s)",
      action, cudaGetErrorString (result), cudaGetErrorName (result));
}

/* For calls that release something: there is nobody to tell, and a broken
 * device fails the next call that matters. */
static void
check_release (cudaError_t result)
{
  (void) check (result, "releasing a resource", NULL);
}

static void *
find_in_driver (const char *name, unsigned version)
{
  void *function = NULL;

#if CUDART_VERSION >= 12050
  check_release (cudaGetDriverEntryPointByVersion (
      name, &function, version, cudaEnableDefault, NULL));
#else
  check_release (
      cudaGetDriverEntryPoint (name, &function, cudaEnableDefault, NULL));
#endif
  return function;
}

static void
probe (void)
{
  const char *sync = getenv ("XCORR_CUDA_SYNC");

  wait_after_launch = sync != NULL && strcmp (sync, "1") == 0;
  probe_result = cudaGetDeviceCount (&n_devices);
  if (!check (probe_result, "counting devices", NULL))
    n_devices = 0;
  if (n_devices == 0)
    return;
  driver.get_context = find_in_driver ("cuCtxGetCurrent", 4000);
  driver.set_context = find_in_driver ("cuCtxSetCurrent", 4000);
  driver.record_context = find_in_driver ("cuCtxRecordEvent", 12050);
}

int
xc_device_count (XcError *why_none)
{
  pthread_once (&probe_once, probe);
  if (probe_result == cudaErrorInsufficientDriver)
    xc_fail (why_none, XC_ERROR_DEVICE,
        "there is no NVIDIA driver, or it is too old for CUDA %d",
        CUDART_VERSION / 1000);
  else if (n_devices == 0)
    xc_fail (
        why_none, XC_ERROR_DEVICE, "%s", cudaGetErrorString (probe_result));
  return n_devices;
}

static bool
ask_properties (int device, XcDeviceInfo *info, XcError *error)
{
  struct cudaDeviceProp properties;

  if (!check (cudaGetDeviceProperties (&properties, device),
          "reading the device's properties", error))
    return false;
  (void) snprintf (info->name, sizeof info->name, "%s", properties.name);
  info->capability = 10 * properties.major + properties.minor;
  info->n_multiprocessors = properties.multiProcessorCount;
  info->max_shared_bytes = properties.sharedMemPerBlockOptin;
  return true;
}

/* Asking takes milliseconds, and every element does so when it starts. */
bool
xc_device_describe (int device, XcDeviceInfo *info, XcError *error)
{
  static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
  static XcDeviceInfo known[MAX_REMEMBERED_DEVICES];

  if (device < 0 || device >= MAX_REMEMBERED_DEVICES)
    return ask_properties (device, info, error);

  pthread_mutex_lock (&lock);
  const bool is_known = known[device].capability > 0 ||
      ask_properties (device, &known[device], error);
  *info = known[device];
  pthread_mutex_unlock (&lock);
  return is_known;
}

bool
xc_device_select (int device, XcError *error)
{
  pthread_once (&probe_once, probe);
  if (borrowed.depth > 0 && !borrowed.has_context && driver.get_context != NULL)
    borrowed.has_context =
        driver.get_context (&borrowed.context) == CUDA_SUCCESS;
  return check (cudaSetDevice (device), "selecting the device", error);
}

void
xc_thread_borrow (void)
{
  borrowed.depth++;
}

void
xc_thread_return (void)
{
  if (--borrowed.depth > 0 || !borrowed.has_context)
    return;
  /* It fails only for a context that the application has destroyed. */
  (void) driver.set_context (borrowed.context);
  borrowed.has_context = false;
}

int
xc_device_of (const void *data, XcError *error)
{
  struct cudaPointerAttributes place;

  if (xc_device_count (error) == 0 ||
      !check (
          cudaPointerGetAttributes (&place, data), "locating an array", error))
    return -1;
  if (place.type == cudaMemoryTypeDevice || place.type == cudaMemoryTypeManaged)
    return place.device;
  xc_fail (
      error, XC_ERROR_INVALID, "the address %p is not device memory", data);
  return -1;
}

XcCounters
xc_device_counters (void)
{
  return (XcCounters){
    .allocations = n_allocations,
    .device_bytes = n_device_bytes,
    .uploads = n_copies[XC_COPY_UPLOAD],
    .downloads = n_copies[XC_COPY_DOWNLOAD],
    .device_copies = n_copies[XC_COPY_ON_DEVICE],
    .host_waits = n_host_waits,
    .live_allocations = n_live_allocations,
    .live_streams = n_live_streams,
    .live_events = n_live_events,
  };
}

static bool
check_allocation (
    cudaError_t result, size_t size, bool is_on_device, XcError *error)
{
  n_allocations++;
  if (check (result, "allocating memory", error)) {
    n_live_allocations += size > 0;
    return true;
  }
  if (result != cudaErrorMemoryAllocation)
    return false;

  const size_t needed = size / MIB + (size % MIB > 0);
  size_t n_free, n_all;
  if (!is_on_device ||
      !check (cudaMemGetInfo (&n_free, &n_all), "measuring memory", NULL))
    return xc_fail (error, XC_ERROR_MEMORY,
        "could not get %zu MiB of %s memory", needed,
        is_on_device ? "device" : "pinned host");
  return xc_fail (error, XC_ERROR_MEMORY,
      "could not get %zu MiB more of device memory, of which %zu MiB are in "
      "use "
      "and %zu MiB free",
      needed, (n_all - n_free) / MIB, n_free / MIB);
}

void *
xc_device_alloc (int device, size_t size, XcError *error)
{
  void *data = NULL;

  if (!xc_device_select (device, error) ||
      !check_allocation (
          UNLESS_INJECTED (cudaErrorMemoryAllocation, cudaMalloc (&data, size)),
          size, true, error))
    return NULL;
  n_device_bytes += size;
  return data;
}

void
xc_device_free (int device, void *data)
{
  n_live_allocations -= data != NULL;
  if (data != NULL && xc_device_select (device, NULL))
    check_release (cudaFree (data));
}

static bool
pins_own_pages (int device, size_t size)
{
  int is_supported = 0;

  if (size >= LEAST_OWN_PINNED_BYTES)
    check_release (cudaDeviceGetAttribute (
        &is_supported, cudaDevAttrHostRegisterSupported, device));
  return is_supported != 0;
}

/* The driver would clear small pages in one thread, and hold up all other CUDA
 * calls meanwhile. */
static cudaError_t
pin_own_pages (void **data, size_t size)
{
  const size_t whole = XC_ROUND_UP (size, XC_HUGE_PAGE);

  if (posix_memalign (data, XC_HUGE_PAGE, whole) != 0)
    return cudaErrorMemoryAllocation;
  madvise (*data, whole, MADV_HUGEPAGE);
#pragma omp parallel for
  for (size_t i = 0; i < whole; i += PAGE_BYTES)
    ((char *) *data)[i] = 0;

  const cudaError_t result =
      cudaHostRegister (*data, whole, cudaHostRegisterPortable);
  if (result != cudaSuccess)
    free (*data);
  return result;
}

void *
xc_pinned_alloc (int device, size_t size, XcError *error)
{
  void *data = NULL;

  if (!xc_device_select (device, error) ||
      !check_allocation (
          UNLESS_INJECTED (cudaErrorMemoryAllocation,
              pins_own_pages (device, size)
                  ? pin_own_pages (&data, size)
                  : cudaHostAlloc (&data, size, cudaHostAllocPortable)),
          size, false, error))
    return NULL;
  return data;
}

void
xc_pinned_free (int device, void *data, size_t size)
{
  n_live_allocations -= data != NULL;
  if (data == NULL || !xc_device_select (device, NULL))
    return;
  if (pins_own_pages (device, size)) {
    check_release (cudaHostUnregister (data));
    free (data);
  } else {
    check_release (cudaFreeHost (data));
  }
}

bool
xc_device_copy_now (int device, XcCopyDirection direction, void *to,
    const void *from, size_t size, XcError *error)
{
  XcStream stream = { .handle = cudaStreamPerThread, .device = device };
  const XcRows rows = { to, size, from, size, size, 1 };

  return xc_device_select (device, error) &&
      xc_stream_copy (&stream, direction, &rows, error) &&
      xc_stream_synchronize (&stream, error);
}

XcStream *
xc_stream_borrow (int device, void *handle, XcError *error)
{
  XcStream *stream = malloc (sizeof *stream);

  if (stream == NULL)
    xc_fail (error, XC_ERROR_MEMORY, "out of memory");
  else
    *stream = (XcStream){ handle, device, ++n_streams, true };
  return stream;
}

XcStream *
xc_stream_new (int device, XcError *error)
{
  XcStream *stream = xc_stream_borrow (device, NULL, error);

  if (stream == NULL)
    return NULL;
  if (!xc_device_select (device, error) ||
      !check (UNLESS_INJECTED (cudaErrorMemoryAllocation,
                  cudaStreamCreateWithFlags (
                      &stream->handle, cudaStreamNonBlocking)),
          "creating a stream", error)) {
    free (stream);
    return NULL;
  }
  stream->is_borrowed = false;
  n_live_streams++;
  return stream;
}

void
xc_stream_free (XcStream *stream)
{
  if (stream != NULL && !stream->is_borrowed) {
    n_live_streams--;
    if (xc_device_select (stream->device, NULL))
      check_release (cudaStreamDestroy (stream->handle));
  }
  free (stream);
}

uint64_t
xc_stream_id (const XcStream *stream)
{
  return stream->id;
}

void *
xc_stream_handle (const XcStream *stream)
{
  return stream->handle;
}

bool
xc_stream_is_per_thread (const XcStream *stream)
{
  return stream->handle == cudaStreamPerThread;
}

bool
xc_stream_synchronize (XcStream *stream, XcError *error)
{
  n_host_waits++;
  return xc_device_select (stream->device, error) &&
      check (cudaStreamSynchronize (stream->handle), "running kernels", error);
}

bool
xc_stream_wait (XcStream *stream, XcEvent *event, XcError *error)
{
  return check (cudaStreamWaitEvent (stream->handle, event->handle, 0),
      "ordering two streams", error);
}

bool
xc_stream_fill (
    XcStream *stream, void *data, int byte, size_t size, XcError *error)
{
  return check (UNLESS_INJECTED (cudaErrorLaunchOutOfResources,
                    cudaMemsetAsync (data, byte, size, stream->handle)),
      "filling memory", error);
}

bool
xc_stream_copy (XcStream *stream, XcCopyDirection direction, const XcRows *rows,
    XcError *error)
{
  const enum cudaMemcpyKind kind = copy_kinds[direction];

  n_copies[direction]++;
  if (xc_injection_strikes ())
    return check (cudaErrorLaunchOutOfResources, "copying memory", error);
  if (rows->n_rows > 1 && rows->to_pitch <= MAX_PITCH &&
      rows->from_pitch <= MAX_PITCH)
    return check (cudaMemcpy2DAsync (rows->to, rows->to_pitch, rows->from,
                      rows->from_pitch, rows->row_bytes, rows->n_rows, kind,
                      stream->handle),
        "copying memory", error);

  for (size_t row = 0; row < rows->n_rows; row++)
    if (!check (cudaMemcpyAsync ((char *) rows->to + row * rows->to_pitch,
                    (const char *) rows->from + row * rows->from_pitch,
                    rows->row_bytes, kind, stream->handle),
            "copying memory", error))
      return false;
  return true;
}

bool
xc_stream_check_launch (XcStream *stream, const char *kernel, XcError *error)
{
  cudaError_t result =
      UNLESS_INJECTED (cudaErrorLaunchOutOfResources, cudaGetLastError ());

  if (result == cudaSuccess && wait_after_launch)
    result = cudaStreamSynchronize (stream->handle);
  if (result == cudaSuccess)
    return true;

  char action[128];
  (void) snprintf (action, sizeof action, "running the kernel %s", kernel);
  return check (result, action, error);
}

XcEvent *
xc_event_new (int device, bool timed, XcError *error)
{
  XcEvent *event = calloc (1, sizeof *event);

  if (event == NULL) {
    xc_fail (error, XC_ERROR_MEMORY, "out of memory");
    return NULL;
  }
  if (!xc_device_select (device, error) ||
      !check (UNLESS_INJECTED (cudaErrorMemoryAllocation,
                  cudaEventCreateWithFlags (&event->handle,
                      timed ? cudaEventDefault : cudaEventDisableTiming)),
          "creating an event", error)) {
    free (event);
    return NULL;
  }
  event->device = device;
  n_live_events++;
  return event;
}

void
xc_event_free (XcEvent *event)
{
  n_live_events -= event != NULL;
  if (event != NULL && xc_device_select (event->device, NULL))
    check_release (cudaEventDestroy (event->handle));
  free (event);
}

bool
xc_event_record (XcEvent *event, XcStream *stream, XcError *error)
{
  return check (cudaEventRecord (event->handle, stream->handle),
      "recording an event", error);
}

bool
xc_event_record_device (XcEvent *event, XcError *error)
{
  CUcontext context;

  if (!xc_device_select (event->device, error))
    return false;
  if (driver.record_context != NULL &&
      driver.get_context (&context) == CUDA_SUCCESS &&
      driver.record_context (context, event->handle) == CUDA_SUCCESS)
    return true;

  /* Before CUDA 12.5, only the host can wait for all streams. */
  n_host_waits++;
  return check (cudaDeviceSynchronize (), "running kernels", error);
}

bool
xc_event_is_done (XcEvent *event)
{
  const cudaError_t result = cudaEventQuery (event->handle);

  return result != cudaErrorNotReady && check (result, "asking an event", NULL);
}

bool
xc_event_synchronize (XcEvent *event, XcError *error)
{
  n_host_waits++;
  return xc_device_select (event->device, error) &&
      check (cudaEventSynchronize (event->handle), "running kernels", error);
}

bool
xc_event_elapsed_ms (
    XcEvent *from, XcEvent *to, double *elapsed, XcError *error)
{
  float milliseconds = 0;

  if (!xc_event_synchronize (to, error) ||
      !check (cudaEventElapsedTime (&milliseconds, from->handle, to->handle),
          "reading a timer", error))
    return false;
  *elapsed = milliseconds;
  return true;
}
