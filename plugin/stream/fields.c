#include "gst/xcorr/fields.h"

#include <math.h>
#include <string.h>

#include "plugin/error.h"

typedef struct {
  const gchar *name;
  GType type;
  gdouble minimum;
  gdouble maximum;
  gboolean may_be_zero;
  const gchar *needed;
} FieldRule;

static const FieldRule rules[] = {
  { GST_XCORR_FREQUENCY_HZ, G_TYPE_DOUBLE, -1e18, 1e18, TRUE, "a frequency" },
  { GST_XCORR_CHANNEL_WIDTH_HZ, G_TYPE_DOUBLE, -1e18, 1e18, FALSE,
      "a frequency other than 0" },
  { GST_XCORR_SAMPLE_PERIOD_S, G_TYPE_DOUBLE, 0, 1e9, FALSE, "a time above 0" },
  { GST_XCORR_EPOCH_S, G_TYPE_INT64, -1e12, 1e12, TRUE, "a Unix time" },
  { GST_XCORR_EPOCH_FRACTION_S, G_TYPE_DOUBLE, -1e12, 1e12, TRUE, "a time" },
  { GST_XCORR_FIRST_SAMPLE, G_TYPE_INT64, 0, 0x1p62, TRUE,
      "a count from 0 to 2^62" },
  { GST_XCORR_SIGN, G_TYPE_INT64, -1, 1, FALSE, "1 or -1" },
  { GST_XCORR_BOX_SIZE, G_TYPE_DOUBLE, 0, 1e100, FALSE, "a length above 0" },
  { GST_XCORR_PIXEL_ANGSTROM, G_TYPE_DOUBLE, 0, 1e18, FALSE,
      "a length above 0" },
  { GST_XCORR_PARTICLE_ANGSTROM, G_TYPE_DOUBLE, 0, 1e18, FALSE,
      "a length above 0" },
  { GST_XCORR_ROW_WIDTH, G_TYPE_INT64, 0, 0x1p62, FALSE, "a count above 0" },
  { .name = GST_XCORR_LOGICAL_SIZE, .type = G_TYPE_STRING },
  { .name = GST_XCORR_SPECTRUM_OF, .type = G_TYPE_STRING },
  { .name = GST_XCORR_LAYOUT, .type = G_TYPE_STRING },
  { .name = GST_XCORR_SCALING, .type = G_TYPE_STRING },
  { .name = GST_XCORR_FIRST_LAG, .type = G_TYPE_STRING },
  { GST_XCORR_CADENCE_S, G_TYPE_DOUBLE, 0, 1e9, FALSE, "a time above 0" },
  { GST_XCORR_PIXEL_ARCSEC, G_TYPE_DOUBLE, 0, 1e6, FALSE, "an angle above 0" },
  { GST_XCORR_NSIDE, G_TYPE_INT64, 0, 0x1p29, FALSE, "from 1 to 2^29" },
  { .name = GST_XCORR_ORDERING, .type = G_TYPE_STRING },
  { GST_XCORR_IMAGE_SIZE, G_TYPE_INT64, 0, 1e6, FALSE, "a count above 0" },
  { GST_XCORR_WINDOW_SUPPORT, G_TYPE_INT64, 2, 24, FALSE, "from 2 to 24" },
  { GST_XCORR_WINDOW_BETA, G_TYPE_DOUBLE, 0, 1e4, TRUE, "0 or more" },
  { GST_XCORR_W_PLANES, G_TYPE_INT64, 0, 1e6, TRUE, "a count" },
  { .name = GST_XCORR_VALUES, .type = G_TYPE_STRING },
  { .name = GST_XCORR_WEIGHTS_ARE, .type = G_TYPE_STRING },
  { .name = GST_XCORR_FEEDS, .type = G_TYPE_STRING },
  { .name = GST_XCORR_PRODUCTS, .type = G_TYPE_STRING },
};

static const FieldRule *
find_rule (const gchar *name)
{
  for (gsize i = 0; i < G_N_ELEMENTS (rules); i++)
    if (g_str_equal (rules[i].name, name))
      return &rules[i];
  return NULL;
}

GType
gst_xcorr_field_type (const gchar *name)
{
  const FieldRule *rule = find_rule (name);

  return rule != NULL ? rule->type : G_TYPE_INVALID;
}

gboolean
gst_xcorr_field_check (const GstXcorrField *field, GError **error)
{
  const FieldRule *rule = find_rule (field->name);
  const gdouble value =
      field->type == G_TYPE_INT64 ? (gdouble) field->integer : field->number;

  if (rule == NULL || rule->type == G_TYPE_STRING)
    return TRUE;
  if (value >= rule->minimum && value <= rule->maximum &&
      (value != 0 || rule->may_be_zero))
    return TRUE;
  return GST_XCORR_BAD_FORMAT (
      error, "%s is %g, but it must be %s", field->name, value, rule->needed);
}

static gint
find_field (const GstXcorrInfo *info, const gchar *name)
{
  for (guint i = 0; i < info->n_fields; i++)
    if (g_str_equal (info->fields[i].name, name))
      return (gint) i;
  return -1;
}

gboolean
gst_xcorr_info_has_field (const GstXcorrInfo *info, const gchar *name)
{
  return find_field (info, name) >= 0;
}

void
gst_xcorr_info_remove_field (GstXcorrInfo *info, const gchar *name)
{
  const gint index = find_field (info, name);

  if (index >= 0)
    info->fields[index] = info->fields[--info->n_fields];
}

void
gst_xcorr_info_forget_spacing (GstXcorrInfo *info, const gchar *axis)
{
  static const gchar *const fields[][2] = {
    { "time", GST_XCORR_SAMPLE_PERIOD_S },
    { "time", GST_XCORR_FIRST_SAMPLE },
    { "chan", GST_XCORR_FREQUENCY_HZ },
    { "chan", GST_XCORR_CHANNEL_WIDTH_HZ },
  };

  for (gsize i = 0; i < G_N_ELEMENTS (fields); i++)
    if (g_str_equal (axis, fields[i][0]))
      gst_xcorr_info_remove_field (info, fields[i][1]);
}

static void
set_field (GstXcorrInfo *info, const gchar *name, GstXcorrField field)
{
  const gint index = find_field (info, name);

  g_return_if_fail (gst_xcorr_field_type (name) == field.type ||
      g_str_has_prefix (name, "x-"));
  g_return_if_fail (strlen (name) < sizeof field.name);
  g_return_if_fail (index >= 0 || info->n_fields < GST_XCORR_MAX_FIELDS);

  g_strlcpy (field.name, name, sizeof field.name);
  info->fields[index >= 0 ? (guint) index : info->n_fields++] = field;
}

void
gst_xcorr_info_set_number (GstXcorrInfo *info, const gchar *name, gdouble value)
{
  set_field (
      info, name, (GstXcorrField){ .type = G_TYPE_DOUBLE, .number = value });
}

void
gst_xcorr_info_set_integer (GstXcorrInfo *info, const gchar *name, gint64 value)
{
  set_field (
      info, name, (GstXcorrField){ .type = G_TYPE_INT64, .integer = value });
}

void
gst_xcorr_info_set_text (
    GstXcorrInfo *info, const gchar *name, const gchar *value)
{
  GstXcorrField field = { .type = G_TYPE_STRING };

  g_return_if_fail (strlen (value) < sizeof field.text);
  g_strlcpy (field.text, value, sizeof field.text);
  set_field (info, name, field);
}

static const GstXcorrField *
get_field (const GstXcorrInfo *info, const gchar *name, GType type)
{
  const gint index = find_field (info, name);

  return index >= 0 && info->fields[index].type == type ? &info->fields[index]
                                                        : NULL;
}

gdouble
gst_xcorr_info_get_number (
    const GstXcorrInfo *info, const gchar *name, gdouble fallback)
{
  const GstXcorrField *field = get_field (info, name, G_TYPE_DOUBLE);

  return field != NULL ? field->number : fallback;
}

gint64
gst_xcorr_info_get_integer (
    const GstXcorrInfo *info, const gchar *name, gint64 fallback)
{
  const GstXcorrField *field = get_field (info, name, G_TYPE_INT64);

  return field != NULL ? field->integer : fallback;
}

const gchar *
gst_xcorr_info_get_text (
    const GstXcorrInfo *info, const gchar *name, const gchar *fallback)
{
  const GstXcorrField *field = get_field (info, name, G_TYPE_STRING);

  return field != NULL ? field->text : fallback;
}

gdouble
gst_xcorr_info_particle_pixels (const GstXcorrInfo *info)
{
  return gst_xcorr_info_get_number (info, GST_XCORR_PARTICLE_ANGSTROM, 0) /
      gst_xcorr_info_get_number (info, GST_XCORR_PIXEL_ANGSTROM, INFINITY);
}

GstClockTime
gst_xcorr_info_duration_of (const GstXcorrInfo *info, guint64 n_samples)
{
  const gdouble period =
      gst_xcorr_info_get_number (info, GST_XCORR_SAMPLE_PERIOD_S, 0);
  const gdouble nanoseconds = (gdouble) n_samples * period * GST_SECOND;

  return period > 0 && nanoseconds < 0x1p63
      ? (GstClockTime) llround (nanoseconds)
      : GST_CLOCK_TIME_NONE;
}

GstClockTime
gst_xcorr_info_time_at (const GstXcorrInfo *info, guint64 index)
{
  return g_str_equal (info->axes[info->slab_axis].name, "time")
      ? gst_xcorr_info_duration_of (info, index)
      : GST_CLOCK_TIME_NONE;
}
