#include "gst/xcorr/format.h"

#include "kernels/runtime/format.h"

/* The public numbers are fixed for good, and the kernels' must equal them. */
#define IS_SAME(name) (GST_XCORR_FORMAT_##name == XC_FORMAT_##name)
G_STATIC_ASSERT (IS_SAME (UNKNOWN) && IS_SAME (U8) && IS_SAME (I8) &&
    IS_SAME (U16) && IS_SAME (I16) && IS_SAME (U32) && IS_SAME (I32) &&
    IS_SAME (U64) && IS_SAME (I64) && IS_SAME (F16) && IS_SAME (BF16) &&
    IS_SAME (F32) && IS_SAME (F64) && IS_SAME (CI4) && IS_SAME (CI8) &&
    IS_SAME (CI16) && IS_SAME (CI32) && IS_SAME (CF16) && IS_SAME (CBF16) &&
    IS_SAME (CF32) && IS_SAME (CF64));

static XcFormat
known (GstXcorrFormat format)
{
  return format < XC_N_FORMATS ? format : XC_FORMAT_UNKNOWN;
}

const gchar *
gst_xcorr_format_get_name (GstXcorrFormat format)
{
  return xc_format_name (known (format));
}

GstXcorrFormat
gst_xcorr_format_from_name (const gchar *name)
{
  return xc_format_from_name (name);
}

gsize
gst_xcorr_format_get_size (GstXcorrFormat format)
{
  return xc_format_size (known (format));
}
