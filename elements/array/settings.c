#include "elements/array/settings.h"

#include "gst/xcorr/properties.h"
#include "plugin/content/voltage.h"
#include "plugin/error.h"

gboolean
xcorr_format_parse (const gchar *name, XcFormat *format, GError **error)
{
  g_autoptr (GString) known = g_string_new (NULL);

  *format = name != NULL ? xc_format_from_name (name) : XC_FORMAT_UNKNOWN;
  if (*format != XC_FORMAT_UNKNOWN)
    return TRUE;
  for (XcFormat each = XC_FORMAT_U8; each < XC_N_FORMATS; each++)
    g_string_append_printf (known, " %s", xc_format_name (each));
  return GST_XCORR_BAD_SETTINGS (error,
      "format=%s is unknown; the formats are%s", name != NULL ? name : "",
      known->str);
}

void
xcorr_class_add_file_type (gpointer klass, gsize offset)
{
  GST_XCORR_ADD_PROPERTY (klass, offset, string, "file-type", "File type",
      "npy, raw, hdf5, fits, mrc, mrcs, tiff or pgm; unset goes by the "
      "extension",
      NULL);
}

GST_XCORR_DEFINE_ENUM (byte_order_get_type, "GstXcorrByteOrder",
    { FALSE, "The least significant byte first", "little" },
    { TRUE, "The most significant byte first", "big" })

void
xcorr_class_add_byte_order (gpointer klass, gsize offset)
{
  GST_XCORR_ADD_PROPERTY (klass, offset, enum, "byte-order", "Byte order",
      "The byte order of a raw file", byte_order_get_type (), FALSE);
}

gboolean
xcorr_check_property_suits (const XcorrArrayFileType *type, const gchar *owner,
    const gchar *property, gboolean is_set, GError **error)
{
  return !is_set || g_str_has_prefix (type->name, owner) ||
      GST_XCORR_BAD_SETTINGS (error,
          "%s is for files of type %s, but this one's type is %s; leave it out",
          property, owner, type->name);
}

void
xcorr_labels_install_properties (gpointer klass, gsize offset)
{
  GST_XCORR_ADD_PROPERTY (klass, offset + offsetof (XcorrLabels, axes), string,
      "axes", "Axes",
      "The names of the axes, such as ant:chan:time:pol; unset gives "
      "d0:d1:..., or those four for content=voltage",
      NULL);
  GST_XCORR_ADD_PROPERTY (klass, offset + offsetof (XcorrLabels, content),
      string, "content", "Content",
      "What the array holds, such as voltage; unset for a plain array", NULL);
  GST_XCORR_ADD_PROPERTY (klass, offset + offsetof (XcorrLabels, slab_axis),
      string, "slab-axis", "Slab axis",
      "The name of the axis that buffers divide; unset gives the unbounded "
      "one, time for voltages, chan for visibilities, or else the first",
      NULL);
}

static gboolean
choose_slab_axis (const gchar *name, GstXcorrInfo *info, GError **error)
{
  if (name == NULL) {
    for (guint i = 0; i < info->n_axes; i++)
      if (info->axes[i].size == 0)
        info->slab_axis = i;
    return TRUE;
  }

  g_autofree gchar *axes = gst_xcorr_info_plane_axes (info, 0);
  const gint axis = gst_xcorr_info_find_axis (info, name);
  if (axis < 0)
    return GST_XCORR_BAD_SETTINGS (
        error, "slab-axis=%s is not one of the axes, which are %s", name, axes);
  info->slab_axis = (guint) axis;
  return TRUE;
}

gboolean
xcorr_labels_describe (const XcorrLabels *labels, const XcorrShape *shape,
    GstXcorrInfo *info, GError **error)
{
  const gchar *axes = labels->axes;

  if (axes == NULL && shape->rank == GST_XCORR_VOLTAGE_RANK &&
      g_strcmp0 (labels->content, GST_XCORR_CONTENT_VOLTAGE) == 0)
    axes = "ant:chan:time:pol";
  return gst_xcorr_info_init (info, labels->content, shape->format, axes,
             shape->rank, shape->sizes, error) &&
      choose_slab_axis (labels->slab_axis, info, error) &&
      gst_xcorr_info_check (info, error);
}
