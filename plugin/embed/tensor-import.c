/* gst_xcorr_sample_wrap_tensor(). */
#include "gst/xcorr/buffer.h"
#include "gst/xcorr/stream.h"
#include "gst/xcorr/tensor.h"
#include "plugin/embed/tensor-types.h"
#include "plugin/error.h"
#include "plugin/stream/nesting.h"

static gboolean
read_format (DLDataType type, XcFormat *format, GError **error)
{
  if (type.code == XCORR_DL_BOOL)
    type.code = kDLUInt;
  for (*format = XC_FORMAT_U8; *format < XC_N_FORMATS; (*format)++) {
    const DLDataType ours = xcorr_tensor_type_of (*format);

    if (ours.code == type.code && ours.bits == type.bits && ours.lanes == 1 &&
        type.lanes == 1)
      return TRUE;
  }
  return GST_XCORR_BAD_FORMAT (error,
      "the array's numbers, of DLPack's type %u with %u bits, have no format "
      "here; convert them to an integer, float or complex type",
      type.code, type.bits);
}

static gboolean
measure (const DLTensor *tensor, gsize *size, GError **error)
{
  guint64 count = 1;

  for (gint axis = tensor->ndim - 1; axis >= 0; axis--) {
    if (tensor->shape[axis] <= 0)
      return GST_XCORR_BAD_FORMAT (
          error, "the array is empty: its axis %d has the size 0", axis);
    if (tensor->strides != NULL && tensor->shape[axis] > 1 &&
        (guint64) tensor->strides[axis] != count)
      return GST_XCORR_BAD_FORMAT (error,
          "the array is not dense in row-major order, so it cannot be used "
          "without a copy; make one with ascontiguousarray() or contiguous()");
    if (!g_uint64_checked_mul (&count, count, (guint64) tensor->shape[axis]) ||
        count > GST_XCORR_MAX_BYTES)
      return GST_XCORR_BAD_FORMAT (error, "the array has over 2^56 numbers");
  }
  *size = count * (tensor->dtype.bits / 8U);
  return TRUE;
}

/* Reads the numbers as @name says, which may take the last axis. */
static gboolean
reinterpret (const gchar *name, const DLTensor *tensor, XcFormat *format,
    gint *rank, GError **error)
{
  const XcFormat wanted = xc_format_from_name (name);

  if (xc_format_is_complex (wanted) && xc_format_part (wanted) == *format &&
      *rank > 1 && tensor->shape[*rank - 1] == 2)
    (*rank)--;
  else if (wanted != *format &&
      (wanted != XC_FORMAT_CI4 || xc_format_size (*format) != 1))
    return GST_XCORR_BAD_FORMAT (error,
        "an array of %s cannot be read as format=%s. A complex format takes an "
        "array of its parts with a last axis of 2, and ci4 one of bytes; "
        "arrayconvert does the rest",
        xc_format_name (*format), name);
  *format = wanted;
  return TRUE;
}

static gboolean
add_field (GQuark name, const GValue *value, gpointer all)
{
  gst_structure_id_set_value (all, name, value);
  return TRUE;
}

static gboolean
check_fields (const GstXcorrInfo *plain, const GstCaps *caps, GError **error)
{
  GstXcorrInfo info;

  if (!gst_xcorr_info_from_caps (&info, caps, error))
    return FALSE;
  if (info.n_planes > 1)
    return GST_XCORR_BAD_FORMAT (
        error, "one array is one plane, so it takes no field 'planes'");
  for (guint i = 0; i < plain->n_axes; i++)
    if (info.axes[i].size != 0 && info.axes[i].size != plain->axes[i].size)
      return GST_XCORR_BAD_FORMAT (error,
          "the axis '%s' is given the size %" G_GUINT64_FORMAT
          ", but the array's is %" G_GUINT64_FORMAT,
          info.axes[i].name, info.axes[i].size, plain->axes[i].size);
  return TRUE;
}

static GstCaps *
describe (const DLTensor *tensor, const GstStructure *fields, GError **error)
{
  const gchar *name = gst_structure_get_string (fields, "format");
  guint64 sizes[GST_XCORR_MAX_RANK] = { 0 };
  gint rank = tensor->ndim;
  GstXcorrInfo info;
  XcFormat format;

  if (!read_format (tensor->dtype, &format, error) ||
      (name != NULL && !reinterpret (name, tensor, &format, &rank, error)))
    return NULL;
  for (gint i = 0; i < MIN (rank, GST_XCORR_MAX_RANK); i++)
    sizes[i] = (guint64) tensor->shape[i];
  if (!gst_xcorr_info_init (&info, gst_structure_get_string (fields, "content"),
          format, gst_structure_get_string (fields, "axes"), (guint) rank,
          sizes, error))
    return NULL;

  g_autoptr (GstCaps) caps = gst_xcorr_info_to_caps (&info);
  gst_structure_foreach (fields, add_field, gst_caps_get_structure (caps, 0));
  return gst_structure_n_fields (fields) == 0 ||
          check_fields (&info, caps, error)
      ? g_steal_pointer (&caps)
      : NULL;
}

static GstStructure *
parse_fields (const gchar *fields, GError **error)
{
  if (fields == NULL || fields[0] == '\0')
    return gst_structure_new_empty ("fields");

  g_autofree gchar *text = g_strconcat ("fields, ", fields, NULL);
  gchar *rest = NULL;
  g_autoptr (GstStructure) parsed = gst_xcorr_text_is_shallow (text)
      ? gst_structure_from_string (text, &rest)
      : NULL;
  if (parsed != NULL && rest[0] == '\0')
    return g_steal_pointer (&parsed);
  GST_XCORR_BAD_FORMAT (
      error, "'%s' is not a list of caps fields, such as a=1, b=2", fields);
  return NULL;
}

static GstBuffer *
wrap (const DLTensor *tensor, gsize size, gpointer cuda_stream,
    gpointer user_data, GDestroyNotify release, GError **error)
{
  const guint8 *data = (const guint8 *) tensor->data + tensor->byte_offset;

  switch (tensor->device.device_type) {
    case kDLCPU:
    case kDLCUDAHost:
      return gst_xcorr_buffer_wrap_host (data, size, user_data, release);
    case kDLCUDA:
    case kDLCUDAManaged:
      return gst_xcorr_buffer_wrap_device (
          data, size, cuda_stream, user_data, release, error);
    default:
      GST_XCORR_BAD_FORMAT (error,
          "the array is on a device of DLPack's type %d; move it to the host "
          "or to a CUDA device",
          tensor->device.device_type);
      return NULL;
  }
}

GstSample *
gst_xcorr_sample_wrap_tensor (gconstpointer dl_tensor, const gchar *fields,
    gpointer cuda_stream, gpointer user_data, GDestroyNotify release,
    GError **error)
{
  gsize size = 0;

  g_return_val_if_fail (dl_tensor != NULL, NULL);

  g_autoptr (GstStructure) parsed = parse_fields (fields, error);
  if (parsed == NULL || !measure (dl_tensor, &size, error))
    return NULL;

  g_autoptr (GstCaps) caps = describe (dl_tensor, parsed, error);
  g_autoptr (GstBuffer) buffer = caps != NULL
      ? wrap (dl_tensor, size, cuda_stream, user_data, release, error)
      : NULL;
  return buffer != NULL ? gst_sample_new (buffer, caps, NULL, NULL) : NULL;
}
