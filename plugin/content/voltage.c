#include "plugin/content/voltage.h"

#include "gst/xcorr/properties.h"
#include "plugin/error.h"

#define AXES "ant:chan:time:pol"

gboolean
gst_xcorr_voltage_info_init (GstXcorrInfo *info, XcFormat format,
    guint64 n_antennas, guint64 n_channels, guint64 n_pols, GError **error)
{
  const guint64 sizes[] = { n_antennas, n_channels, 0, n_pols };

  return gst_xcorr_info_init (info, GST_XCORR_CONTENT_VOLTAGE, format, AXES,
      GST_XCORR_VOLTAGE_RANK, sizes, error);
}

static gboolean
check_valid_plane (const GstXcorrInfo *info, GError **error)
{
  const gint index = gst_xcorr_info_find_plane (info, "valid");

  if (index < 0)
    return TRUE;

  const GstXcorrPlane *plane = &info->planes[index];
  const gboolean by_channel =
      plane->rank == 3 && plane->axes[1] == GST_XCORR_VOLTAGE_CHAN;
  if (plane->format == XC_FORMAT_U8 && (plane->rank == 2 || by_channel) &&
      plane->axes[0] == GST_XCORR_VOLTAGE_ANT &&
      plane->axes[plane->rank - 1] == GST_XCORR_VOLTAGE_TIME)
    return TRUE;

  g_autofree gchar *shape = gst_xcorr_info_describe (info, (guint) index);
  return GST_XCORR_BAD_FORMAT (error,
      "the plane 'valid' is %s, but it must be u8 [ant][time] or "
      "[ant][chan][time]",
      shape);
}

gboolean
gst_xcorr_voltage_info_check (const GstXcorrInfo *info, GError **error)
{
  g_autofree gchar *shape = gst_xcorr_info_describe (info, 0);
  g_autofree gchar *axes = gst_xcorr_info_plane_axes (info, 0);
  const guint rank = info->planes[0].rank;

  if (info->content[0] != '\0' &&
      !g_str_equal (info->content, GST_XCORR_CONTENT_VOLTAGE))
    return GST_XCORR_BAD_FORMAT (error,
        "the input has content=%s, but voltages or a plain array are needed",
        info->content);
  /* Axes that have names must not be taken by position in another order. */
  if (!g_str_equal (axes, AXES) && !g_str_equal (axes, "d0:d1:d2:d3"))
    return GST_XCORR_BAD_FORMAT (error,
        "the input is %s, but voltages have the 4 axes "
        "[ant][chan][time][pol]%s",
        shape,
        rank == GST_XCORR_VOLTAGE_RANK + 1 && info->axes[rank - 1].size == 2
            ? "; if the last axis is the real and imaginary parts, set "
              "complex=true on arraysrc"
            : "");
  if (info->axes[GST_XCORR_VOLTAGE_POL].size != 1 &&
      info->axes[GST_XCORR_VOLTAGE_POL].size != 2)
    return GST_XCORR_BAD_FORMAT (error,
        "the input is %s, but the last axis of voltages is 1 or 2 "
        "polarisations",
        shape);
  return check_valid_plane (info, error);
}

GST_XCORR_DEFINE_ENUM (format_type, "GstXcorrVoltageFormat",
    { XC_FORMAT_CI4, "4-bit complex integers", "ci4" },
    { XC_FORMAT_CI8, "8-bit complex integers", "ci8" },
    { XC_FORMAT_CI16, "16-bit complex integers", "ci16" },
    { XC_FORMAT_CF32, "32-bit complex floats", "cf32" })

GType
gst_xcorr_voltage_format_get_type (void)
{
  return format_type ();
}
