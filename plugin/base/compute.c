#include "plugin/base/compute.h"

#include "gst/xcorr/device.h"
#include "gst/xcorr/properties.h"
#include "plugin/base/ranges.h"
#include "plugin/debug.h"
#include "plugin/error.h"
#include "plugin/ranks/group.h"

#define PROGRESS_INTERVAL G_TIME_SPAN_SECOND
/* From less, the time left could be off by years. */
#define LEAST_TELLING_FRACTION 1e-6
#define OLDEST_CAPABILITY 75

GST_XCORR_DEFINE_ENUM (choice_get_type, "GstXcorrBackend",
    { XCORR_BACKEND_AUTO, "CUDA if there is a GPU, else the CPU", "auto" },
    { XCORR_BACKEND_CPU, "The CPU", "cpu" },
    { XCORR_BACKEND_CUDA, "CUDA; an error without a GPU", "cuda" })

void
xcorr_compute_install_properties (GObjectClass *klass)
{
  g_object_class_install_property (klass, XCORR_PROP_BACKEND,
      g_param_spec_enum ("backend", "Back end",
          "Where to compute; the variable XCORR_BACKEND sets the default",
          choice_get_type (), XCORR_BACKEND_AUTO, GST_XCORR_PROPERTY_FLAGS));
  xcorr_range_install (klass, XCORR_PROP_DEVICE_ID,
      g_param_spec_int ("device-id", "Device",
          "The CUDA device to use; -1 is the pipeline's, or else this rank's",
          -1, G_MAXINT, -1, GST_XCORR_PROPERTY_FLAGS));
  g_object_class_install_property (klass, XCORR_PROP_ACTIVE_BACKEND,
      g_param_spec_enum ("active-backend", "Active back end",
          "Where the element computes; auto until it has started",
          choice_get_type (), XCORR_BACKEND_AUTO,
          G_PARAM_READABLE | G_PARAM_STATIC_STRINGS));
}

void
xcorr_compute_init (XcorrCompute *compute, GstElement *owner)
{
  const gchar *name = g_getenv ("XCORR_BACKEND");

  *compute = (XcorrCompute){ .owner = owner, .device_id = -1 };
  if (name == NULL || name[0] == '\0')
    return;

  g_autoptr (GEnumClass) choices = g_type_class_ref (choice_get_type ());
  const GEnumValue *choice = g_enum_get_value_by_nick (choices, name);
  if (choice != NULL)
    compute->choice = (XcorrBackendChoice) choice->value;
  compute->has_bad_default = choice == NULL;
}

void
xcorr_compute_set_property (
    XcorrCompute *compute, guint id, const GValue *value)
{
  GST_OBJECT_LOCK (compute->owner);
  if (id == XCORR_PROP_BACKEND) {
    compute->choice = (XcorrBackendChoice) g_value_get_enum (value);
    compute->is_choice_set = TRUE;
    compute->has_bad_default = FALSE;
  } else {
    compute->device_id = g_value_get_int (value);
  }
  GST_OBJECT_UNLOCK (compute->owner);
}

void
xcorr_compute_get_property (XcorrCompute *compute, guint id, GValue *value)
{
  GST_OBJECT_LOCK (compute->owner);
  if (id == XCORR_PROP_DEVICE_ID)
    g_value_set_int (value, compute->device_id);
  else
    g_value_set_enum (value,
        (gint) (id == XCORR_PROP_BACKEND ? compute->choice : compute->active));
  GST_OBJECT_UNLOCK (compute->owner);
}

static void
post_progress (XcorrCompute *compute, gint64 now, gdouble fraction)
{
  GstStructure *progress = gst_structure_new (
      "xcorr-progress", "fraction", G_TYPE_DOUBLE, fraction, NULL);
  const gdouble seconds =
      (gdouble) (now - compute->pace_time) / G_TIME_SPAN_SECOND;

  if (fraction > compute->pace_fraction + LEAST_TELLING_FRACTION)
    gst_structure_set (progress, "seconds-left", G_TYPE_DOUBLE,
        seconds * (1 - fraction) / (fraction - compute->pace_fraction), NULL);
  gst_element_post_message (compute->owner,
      gst_message_new_element (GST_OBJECT (compute->owner), progress));
}

static bool
report_progress (void *user_data, double fraction)
{
  XcorrCompute *compute = user_data;
  const gint64 now = g_get_monotonic_time ();

  /* Neither preparation nor an earlier call says how fast this one goes. */
  if (fraction == 0 || fraction < compute->last_fraction) {
    compute->pace_time = now;
    compute->pace_fraction = fraction;
  }
  compute->last_fraction = fraction;
  if (now - compute->last_progress_time >= PROGRESS_INTERVAL) {
    compute->last_progress_time = now;
    post_progress (compute, now, fraction);
  }
  return !g_atomic_int_get (&compute->cancelled);
}

/* The element's properties come first, then the pipeline's device, and then
 * XCORR_BACKEND. */
static void
follow_pipeline (XcorrCompute *settings)
{
  g_autoptr (GstContext) context =
      gst_element_get_context (settings->owner, GST_XCORR_DEVICE_CONTEXT_TYPE);
  gint device = GST_XCORR_DEVICE_AUTO;

  if (context != NULL)
    gst_structure_get_int (gst_context_get_structure (context),
        GST_XCORR_DEVICE_CONTEXT_FIELD, &device);
  if (device < GST_XCORR_DEVICE_HOST || settings->device_id >= 0)
    return;

  settings->device_id = device;
  if (!settings->is_choice_set) {
    settings->choice = device >= 0 ? XCORR_BACKEND_CUDA : XCORR_BACKEND_CPU;
    settings->has_bad_default = FALSE;
  }
}

static gboolean
is_new_enough (gint device, XcError *why_not)
{
  XcDeviceInfo info;

  return xc_device_describe (device, &info, why_not) &&
      (info.capability >= OLDEST_CAPABILITY ||
          xc_fail (why_not, XC_ERROR_DEVICE,
              "the %s is older than Turing (compute capability 7.5)",
              info.name));
}

/* Leaves @device at GST_XCORR_DEVICE_HOST for the CPU. */
static gboolean
choose_device (const XcorrCompute *settings, gint *device, GError **error)
{
  XcError why_not;

  *device = GST_XCORR_DEVICE_HOST;
  if (settings->has_bad_default)
    return GST_XCORR_BAD_SETTINGS (error,
        "XCORR_BACKEND is '%s', but it must be auto, cpu or cuda",
        GST_STR_NULL (g_getenv ("XCORR_BACKEND")));
  if (settings->choice == XCORR_BACKEND_CPU)
    return TRUE;

  const gint n_devices = xc_device_count (&why_not);
  if (n_devices > 0) {
    const gint wanted = settings->device_id >= 0
        ? settings->device_id
        : (gint) (gst_xcorr_group_get_local_rank () % (guint) n_devices);

    if (wanted >= n_devices)
      return GST_XCORR_BAD_SETTINGS (error,
          "device-id is %d, but the GPUs here are numbered 0 to %d", wanted,
          n_devices - 1);
    if (is_new_enough (wanted, &why_not)) {
      *device = wanted;
      return TRUE;
    }
  }

  GST_INFO_OBJECT (settings->owner, "no GPU: %s", why_not.message);
  return settings->choice == XCORR_BACKEND_AUTO ||
      gst_xcorr_fail (error, GST_XCORR_ERROR_DEVICE,
          "backend=cuda needs a GPU, but none is usable: %s. Set backend=cpu, "
          "or "
          "backend=auto to use a GPU where there is one",
          why_not.message);
}

static gboolean
open_context (XcContext *context, gint device, GError **error)
{
  if (xc_context_open (context, device >= 0 ? XC_BACKEND_CUDA : XC_BACKEND_CPU,
          MAX (device, 0)))
    return TRUE;
  gst_xcorr_fail_from_kernel (error, &context->error);
  xc_context_close (context);
  return FALSE;
}

gboolean
xcorr_compute_open (XcorrCompute *compute, gint device, GError **error)
{
  *compute = (XcorrCompute){ 0 };
  return open_context (&compute->context, device, error);
}

static void
set_active (XcorrCompute *compute, XcorrBackendChoice active)
{
  GST_OBJECT_LOCK (compute->owner);
  compute->active = active;
  GST_OBJECT_UNLOCK (compute->owner);
}

gboolean
xcorr_compute_start (XcorrCompute *compute, GError **error)
{
  XcContext *context = &compute->context;
  gint device;

  GST_OBJECT_LOCK (compute->owner);
  XcorrCompute settings = *compute;
  GST_OBJECT_UNLOCK (compute->owner);

  follow_pipeline (&settings);
  if (!choose_device (&settings, &device, error) ||
      !open_context (context, device, error))
    return FALSE;

  context->progress = report_progress;
  context->progress_data = compute;
  compute->poison = g_strcmp0 (g_getenv ("XCORR_POISON"), "1") == 0;
  xcorr_compute_set_cancelled (compute, FALSE);
  set_active (compute, device >= 0 ? XCORR_BACKEND_CUDA : XCORR_BACKEND_CPU);
  GST_INFO_OBJECT (compute->owner, "computing on %s",
      device >= 0 ? context->device_info.name : "the CPU");
  return TRUE;
}

void
xcorr_compute_stop (XcorrCompute *compute)
{
  xc_context_close (&compute->context);
  set_active (compute, XCORR_BACKEND_AUTO);
}

void
xcorr_compute_set_cancelled (XcorrCompute *compute, gboolean cancelled)
{
  g_atomic_int_set (&compute->cancelled, cancelled);
}

gboolean
xcorr_compute_enter (XcorrCompute *compute, GError **error)
{
  compute->last_progress_time = compute->pace_time = g_get_monotonic_time ();
  compute->last_fraction = compute->pace_fraction = 0;
  compute->context.error.status = XC_OK;
  return xcorr_compute_check (
      compute, xc_context_enter (&compute->context), error);
}

gboolean
xcorr_compute_check (XcorrCompute *compute, gboolean succeeded, GError **error)
{
  if (!succeeded && error != NULL && *error == NULL)
    gst_xcorr_fail_from_kernel (error, &compute->context.error);
  return succeeded;
}

gboolean
xcorr_compute_synchronize (XcorrCompute *compute, GError **error)
{
  return xcorr_compute_check (
      compute, xc_context_synchronize (&compute->context), error);
}

gboolean
xcorr_compute_is_cuda (const XcorrCompute *compute)
{
  return compute->context.backend == XC_BACKEND_CUDA;
}

GstXcorrPool *
xcorr_compute_new_pool (const XcorrCompute *compute)
{
  return gst_xcorr_pool_new (xcorr_compute_is_cuda (compute)
          ? GST_XCORR_MEMORY_DEVICE
          : GST_XCORR_MEMORY_HOST,
      compute->context.device);
}
