#include "gst/xcorr/caps.h"

#include <math.h>
#include <string.h>

#include "gst/xcorr/fields.h"
#include "kernels/runtime/format.h"
#include "plugin/error.h"

/* The rest of the room is for the known fields. */
#define MAX_OWN_FIELDS 8

static const gchar *const merge_names[] = {
  [GST_XCORR_MERGE_JOIN] = "join",
  [GST_XCORR_MERGE_SUM] = "sum",
  [GST_XCORR_MERGE_BEST] = "best",
};

/* The caps parser picks a type from the spelling, so any number will do. */
static gboolean
read_integer (const GValue *value, gint64 *integer)
{
  if (G_VALUE_HOLDS_INT (value))
    *integer = g_value_get_int (value);
  else if (G_VALUE_HOLDS_UINT (value))
    *integer = g_value_get_uint (value);
  else if (G_VALUE_HOLDS_INT64 (value))
    *integer = g_value_get_int64 (value);
  else if (G_VALUE_HOLDS_UINT64 (value) &&
      g_value_get_uint64 (value) <= G_MAXINT64)
    *integer = (gint64) g_value_get_uint64 (value);
  else if (G_VALUE_HOLDS_DOUBLE (value) &&
      fabs (g_value_get_double (value)) <= 0x1p53 &&
      g_value_get_double (value) == floor (g_value_get_double (value)))
    *integer = (gint64) g_value_get_double (value);
  else
    return FALSE;
  return TRUE;
}

static gboolean
refuse_value (
    const gchar *name, const GValue *value, const gchar *needed, GError **error)
{
  g_autofree gchar *text = gst_value_serialize (value);

  return GST_XCORR_BAD_FORMAT (error,
      "the caps field %s is %s, but it must be %s", name, GST_STR_NULL (text),
      needed);
}

/* Each take_* removes what it reads, so that only scalar fields are left. */
static gboolean
take_text (GstStructure *fields, const gchar *name, gboolean required,
    gchar **text, GError **error)
{
  const GValue *value = gst_structure_get_value (fields, name);

  if (value == NULL)
    return !required ||
        GST_XCORR_BAD_FORMAT (error, "the caps have no field '%s'", name);
  if (!G_VALUE_HOLDS_STRING (value) || g_value_get_string (value) == NULL)
    return refuse_value (name, value, "text; write (string) before it", error);
  *text = g_value_dup_string (value);
  gst_structure_remove_field (fields, name);
  return TRUE;
}

static gboolean
take_size (
    GstStructure *fields, const gchar *axis, guint64 *size, GError **error)
{
  const GValue *value = gst_structure_get_value (fields, axis);
  gint64 integer = 0;

  if (value == NULL)
    return GST_XCORR_BAD_FORMAT (error,
        "the caps name the axis '%s', so they need one field %s=SIZE for it",
        axis, axis);
  if (!read_integer (value, &integer) || integer < 0)
    return refuse_value (axis, value,
        "a whole number from 0; from 2^31 on, write (gint64) before it", error);
  *size = (guint64) integer;
  gst_structure_remove_field (fields, axis);
  return TRUE;
}

static gboolean
parse_format (const gchar *name, XcFormat *format, GError **error)
{
  *format = xc_format_from_name (name);
  if (*format != XC_FORMAT_UNKNOWN)
    return TRUE;

  g_autoptr (GString) known = g_string_new (NULL);
  for (XcFormat each = XC_FORMAT_U8; each < XC_N_FORMATS; each++)
    g_string_append_printf (known, " %s", xc_format_name (each));
  return GST_XCORR_BAD_FORMAT (
      error, "the format '%s' is not one of:%s", name, known->str);
}

static gboolean
parse_merge (const gchar *name, GstXcorrMerge *merge, GError **error)
{
  for (guint i = 0; i < G_N_ELEMENTS (merge_names); i++)
    if (g_str_equal (name, merge_names[i])) {
      *merge = (GstXcorrMerge) i;
      return TRUE;
    }
  return GST_XCORR_BAD_FORMAT (
      error, "the merge rule '%s' is not join, sum or best", name);
}

static gboolean
take_first_plane (GstStructure *fields, GstXcorrInfo *info, GError **error)
{
  g_autofree gchar *content = NULL;
  g_autofree gchar *format_name = NULL;
  g_autofree gchar *axes = NULL;
  g_autofree gchar *name = NULL;
  g_autofree gchar *merge = NULL;
  guint64 sizes[GST_XCORR_MAX_RANK] = { 0 };
  XcFormat format;

  if (!take_text (fields, "content", FALSE, &content, error) ||
      !take_text (fields, "format", TRUE, &format_name, error) ||
      !take_text (fields, "axes", TRUE, &axes, error) ||
      !take_text (fields, "plane", FALSE, &name, error) ||
      !take_text (fields, "merge", FALSE, &merge, error) ||
      !parse_format (format_name, &format, error))
    return FALSE;

  g_auto (GStrv) axis_names = g_strsplit (axes, ":", -1);
  if (!gst_xcorr_info_init (info, content, format, axes,
          g_strv_length (axis_names), sizes, error))
    return FALSE;
  for (guint i = 0; i < info->n_axes; i++)
    if (!take_size (fields, info->axes[i].name, &info->axes[i].size, error))
      return FALSE;

  return (name == NULL ||
             gst_xcorr_info_name_first_plane (info, name, error)) &&
      (merge == NULL || parse_merge (merge, &info->planes[0].merge, error));
}

static gboolean
take_plane (GstStructure *fields, const gchar *description, GstXcorrInfo *info,
    GError **error)
{
  g_auto (GStrv) parts = g_strsplit (description, "/", -1);
  GstXcorrMerge merge = GST_XCORR_MERGE_JOIN;
  XcFormat format;

  if (g_strv_length (parts) < 3 || g_strv_length (parts) > 4)
    return GST_XCORR_BAD_FORMAT (error,
        "the plane '%s' is not written NAME/FORMAT/AXES[/MERGE]", description);
  if (!parse_format (parts[1], &format, error) ||
      (parts[3] != NULL && !parse_merge (parts[3], &merge, error)))
    return FALSE;

  g_auto (GStrv) axes = g_strsplit (parts[2], ":", -1);
  for (gchar **axis = axes; *axis != NULL; axis++) {
    guint64 size = 0;

    if (gst_xcorr_info_find_axis (info, *axis) < 0 &&
        (!take_size (fields, *axis, &size, error) ||
            !gst_xcorr_info_add_axis (info, *axis, size, error)))
      return FALSE;
  }
  return gst_xcorr_info_add_plane (
      info, parts[0], format, parts[2], merge, error);
}

static gboolean
take_shape (GstStructure *fields, GstXcorrInfo *info, GError **error)
{
  g_autofree gchar *slab_axis = NULL;
  g_autofree gchar *planes = NULL;

  if (!take_first_plane (fields, info, error) ||
      !take_text (fields, "slab-axis", FALSE, &slab_axis, error) ||
      !take_text (fields, "planes", FALSE, &planes, error))
    return FALSE;

  if (slab_axis != NULL) {
    const gint axis = gst_xcorr_info_find_axis (info, slab_axis);

    if (axis < 0)
      return GST_XCORR_BAD_FORMAT (
          error, "slab-axis=%s is not among the axes", slab_axis);
    info->slab_axis = (guint) axis;
  }

  g_auto (GStrv) descriptions =
      g_strsplit (planes != NULL ? planes : "", "+", -1);
  for (gchar **each = descriptions; *each != NULL; each++)
    if (!take_plane (fields, *each, info, error))
      return FALSE;
  return TRUE;
}

static gboolean
read_field (
    const gchar *name, const GValue *value, GstXcorrInfo *info, GError **error)
{
  GType type = gst_xcorr_field_type (name);
  gint64 integer = 0;

  if (g_str_has_prefix (name, "x-") && strlen (name) < GST_XCORR_NAME_SIZE)
    type = G_VALUE_HOLDS_STRING (value) || G_VALUE_HOLDS_DOUBLE (value)
        ? G_VALUE_TYPE (value)
        : G_TYPE_INT64;
  if (type == G_TYPE_INVALID)
    return GST_XCORR_BAD_FORMAT (error,
        "the caps field '%s' is neither an axis nor a known field; check its "
        "spelling, or start a field of your own with 'x-'",
        name);

  if (type == G_TYPE_STRING) {
    const gchar *text =
        G_VALUE_HOLDS_STRING (value) ? g_value_get_string (value) : NULL;

    if (text == NULL || strlen (text) >= GST_XCORR_TEXT_SIZE)
      return refuse_value (name, value, "text of under 64 bytes", error);
    gst_xcorr_info_set_text (info, name, text);
  } else if (type == G_TYPE_DOUBLE && G_VALUE_HOLDS_DOUBLE (value)) {
    /* Caps with a NaN differ from themselves, and so cannot be negotiated. */
    if (g_str_has_prefix (name, "x-") && isnan (g_value_get_double (value)))
      return refuse_value (name, value, "a number", error);
    gst_xcorr_info_set_number (info, name, g_value_get_double (value));
  } else if (!read_integer (value, &integer)) {
    return refuse_value (
        name, value, type == G_TYPE_DOUBLE ? "a number" : "an integer", error);
  } else if (type == G_TYPE_INT64) {
    gst_xcorr_info_set_integer (info, name, integer);
  } else if (integer < 0) {
    /* The caps parser wraps 4000000000 to a negative int. */
    return refuse_value (name, value, "written with a decimal point", error);
  } else {
    gst_xcorr_info_set_number (info, name, (gdouble) integer);
  }
  return TRUE;
}

gboolean
gst_xcorr_info_from_caps (
    GstXcorrInfo *info, const GstCaps *caps, GError **error)
{
  if (gst_caps_get_size (caps) == 1 &&
      gst_structure_has_field_typed (
          gst_caps_get_structure (caps, 0), "axes", GST_TYPE_FLAG_SET))
    return GST_XCORR_BAD_FORMAT (error,
        "GStreamer took the two names in the caps field axes for hexadecimal "
        "numbers; write (string) before them, as in axes=(string)d0:d1");
  if (!gst_caps_is_fixed (caps) ||
      !gst_structure_has_name (
          gst_caps_get_structure (caps, 0), GST_XCORR_MEDIA_TYPE)) {
    g_autofree gchar *text = gst_caps_to_string (caps);
    return GST_XCORR_BAD_FORMAT (
        error, "the caps %s are not one fixed " GST_XCORR_MEDIA_TYPE, text);
  }

  g_autoptr (GstStructure) fields =
      gst_structure_copy (gst_caps_get_structure (caps, 0));
  if (!take_shape (fields, info, error))
    return FALSE;
  guint n_own = 0;
  for (gint i = 0; i < gst_structure_n_fields (fields); i++) {
    const gchar *name = gst_structure_nth_field_name (fields, (guint) i);

    if (g_str_has_prefix (name, "x-") && ++n_own > MAX_OWN_FIELDS)
      return GST_XCORR_BAD_FORMAT (
          error, "more than %d caps fields start with 'x-'", MAX_OWN_FIELDS);
    if (!read_field (name, gst_structure_get_value (fields, name), info, error))
      return FALSE;
  }
  return gst_xcorr_info_check (info, error);
}

static void
set_text (GstStructure *fields, const gchar *name, const gchar *text)
{
  gst_structure_set (fields, name, G_TYPE_STRING, text, NULL);
}

/* An int where it fits, since that is what `chan=1024` in a filter is. */
static void
set_integer (GstStructure *fields, const gchar *name, gint64 value)
{
  if (value >= G_MININT && value <= G_MAXINT)
    gst_structure_set (fields, name, G_TYPE_INT, (gint) value, NULL);
  else
    gst_structure_set (fields, name, G_TYPE_INT64, value, NULL);
}

static void
set_planes (GstStructure *fields, const GstXcorrInfo *info)
{
  g_autoptr (GString) text = g_string_new (NULL);

  for (guint i = 1; i < info->n_planes; i++) {
    const GstXcorrPlane *plane = &info->planes[i];
    g_autofree gchar *axes = gst_xcorr_info_plane_axes (info, i);

    g_string_append_printf (text, "%s%s/%s/%s", i > 1 ? "+" : "", plane->name,
        xc_format_name (plane->format), axes);
    if (plane->merge != GST_XCORR_MERGE_JOIN)
      g_string_append_printf (text, "/%s", merge_names[plane->merge]);
  }
  if (text->len > 0)
    set_text (fields, "planes", text->str);
}

GstCaps *
gst_xcorr_info_to_caps (const GstXcorrInfo *info)
{
  GstStructure *fields = gst_structure_new_empty (GST_XCORR_MEDIA_TYPE);
  const GstXcorrPlane *first = &info->planes[0];
  g_autofree gchar *axes = gst_xcorr_info_plane_axes (info, 0);

  if (info->content[0] != '\0')
    set_text (fields, "content", info->content);
  set_text (fields, "format", xc_format_name (first->format));
  set_text (fields, "axes", axes);
  for (guint i = 0; i < info->n_axes; i++)
    set_integer (fields, info->axes[i].name, (gint64) info->axes[i].size);
  set_text (fields, "slab-axis", info->axes[info->slab_axis].name);
  if (!g_str_equal (first->name, "data"))
    set_text (fields, "plane", first->name);
  if (first->merge != GST_XCORR_MERGE_JOIN)
    set_text (fields, "merge", merge_names[first->merge]);
  set_planes (fields, info);

  for (guint i = 0; i < info->n_fields; i++) {
    const GstXcorrField *field = &info->fields[i];

    if (field->type == G_TYPE_STRING)
      set_text (fields, field->name, field->text);
    else if (field->type == G_TYPE_INT64)
      set_integer (fields, field->name, field->integer);
    else
      gst_structure_set (
          fields, field->name, G_TYPE_DOUBLE, field->number, NULL);
  }
  return gst_caps_new_full (fields, NULL);
}

gboolean
gst_xcorr_info_is_equal (const GstXcorrInfo *a, const GstXcorrInfo *b)
{
  g_autoptr (GstCaps) caps_a = gst_xcorr_info_to_caps (a);
  g_autoptr (GstCaps) caps_b = gst_xcorr_info_to_caps (b);

  return gst_caps_is_strictly_equal (caps_a, caps_b);
}

void
gst_xcorr_add_pad_template (GstElementClass *element_class, const gchar *name,
    GstPadDirection direction, GstPadPresence presence)
{
  g_autoptr (GstCaps) caps = gst_caps_from_string (GST_XCORR_TEMPLATE_CAPS);

  gst_element_class_add_pad_template (
      element_class, gst_pad_template_new (name, direction, presence, caps));
}
