/* Numbers are kept as text, because a NaN in a GstStructure differs from
 * itself, and a stream would then seem to change with each tag. */
#include "plugin/content/raster.h"

#include <math.h>
#include <string.h>

#include "plugin/error.h"
#include "plugin/stream/subject.h"

#define NO_DATA "no-data"
#define MAP "map"
#define TRANSFORM "transform"
#define SYSTEM "system"
#define POINTS "points"
#define POINTS_SYSTEM "points-system"

#define POINT_SIZE (sizeof (GstXcorrControlPoint) / sizeof (gdouble))

static void
set_text (GstStructure *structure, const gchar *field, const gchar *text)
{
  g_autofree gchar *valid = text != NULL ? g_utf8_make_valid (text, -1) : NULL;

  if (valid != NULL)
    gst_structure_set (structure, field, G_TYPE_STRING, valid, NULL);
}

static void
set_numbers (GstStructure *structure, const gchar *field,
    const gdouble *numbers, gsize count)
{
  g_autoptr (GString) text = g_string_new (NULL);
  gchar digits[G_ASCII_DTOSTR_BUF_SIZE];

  for (gsize i = 0; i < count; i++)
    g_string_append_printf (text, "%s%s", i > 0 ? " " : "",
        isnan (numbers[i])
            ? "nan"
            : g_ascii_dtostr (digits, sizeof digits, numbers[i]));
  set_text (structure, field, text->str);
}

/* Returns NULL unless the field is text that holds only numbers. */
static GArray *
get_numbers (const GstStructure *structure, const gchar *field)
{
  const gchar *text = gst_structure_get_string (structure, field);
  g_autoptr (GArray) numbers = g_array_new (FALSE, FALSE, sizeof (gdouble));

  if (text == NULL)
    return NULL;
  while (*text != '\0') {
    gchar *end;
    const gdouble number = g_ascii_strtod (text, &end);

    if (end == text || (*end != ' ' && *end != '\0'))
      return NULL;
    g_array_append_val (numbers, number);
    text = end;
  }
  return g_steal_pointer (&numbers);
}

static void
set_subject (
    GstXcorrStream *stream, const gchar *subject, const GstStructure *fields)
{
  if (gst_structure_n_fields (fields) > 0)
    gst_structure_set (
        stream->metadata, subject, GST_TYPE_STRUCTURE, fields, NULL);
  else
    gst_structure_remove_field (stream->metadata, subject);
}

gboolean
gst_xcorr_stream_get_no_data (const GstXcorrStream *stream, gdouble *value)
{
  g_autoptr (GArray) numbers = get_numbers (stream->metadata, NO_DATA);

  if (numbers == NULL || numbers->len != 1)
    return FALSE;
  *value = g_array_index (numbers, gdouble, 0);
  return TRUE;
}

void
gst_xcorr_stream_set_no_data (GstXcorrStream *stream, gdouble value)
{
  set_numbers (stream->metadata, NO_DATA, &value, 1);
}

void
gst_xcorr_stream_remove_no_data (GstXcorrStream *stream)
{
  gst_structure_remove_field (stream->metadata, NO_DATA);
}

GstXcorrMap *
gst_xcorr_map_new (void)
{
  GstXcorrMap *map = g_new0 (GstXcorrMap, 1);

  map->points = g_array_new (FALSE, FALSE, sizeof (GstXcorrControlPoint));
  return map;
}

void
gst_xcorr_map_free (GstXcorrMap *map)
{
  g_array_unref (map->points);
  g_free (map->system);
  g_free (map->points_system);
  g_free (map);
}

static gboolean
read_transform (const GstStructure *fields, GstXcorrMap *map)
{
  g_autoptr (GArray) numbers = get_numbers (fields, TRANSFORM);

  if (numbers == NULL || numbers->len != GST_XCORR_TRANSFORM_SIZE)
    return !gst_structure_has_field (fields, TRANSFORM);
  memcpy (map->transform, numbers->data, sizeof map->transform);
  map->has_transform = TRUE;
  return TRUE;
}

static gboolean
read_points (const GstStructure *fields, GstXcorrMap *map)
{
  g_autoptr (GArray) numbers = get_numbers (fields, POINTS);

  if (numbers == NULL || numbers->len % POINT_SIZE != 0)
    return !gst_structure_has_field (fields, POINTS);
  g_array_append_vals (map->points, numbers->data, numbers->len / POINT_SIZE);
  return TRUE;
}

GstXcorrMap *
gst_xcorr_stream_get_map (const GstXcorrStream *stream, GError **error)
{
  const GstStructure *fields = gst_xcorr_subject_get (stream, MAP);
  g_autoptr (GstXcorrMap) map = gst_xcorr_map_new ();

  if (!gst_structure_has_field (stream->metadata, MAP))
    return g_steal_pointer (&map);
  if (fields == NULL || !read_transform (fields, map) ||
      !read_points (fields, map)) {
    GST_XCORR_BAD_FORMAT (error,
        "the map in the stream's tag is malformed: it must be a structure "
        "whose transform is 6 numbers, and whose points are 5 each, as text");
    return NULL;
  }
  map->system = g_strdup (gst_structure_get_string (fields, SYSTEM));
  map->points_system =
      g_strdup (gst_structure_get_string (fields, POINTS_SYSTEM));
  return g_steal_pointer (&map);
}

void
gst_xcorr_stream_set_map (GstXcorrStream *stream, const GstXcorrMap *map)
{
  g_autoptr (GstStructure) fields = gst_structure_new_empty (MAP);

  if (map != NULL) {
    if (map->has_transform)
      set_numbers (fields, TRANSFORM, map->transform, GST_XCORR_TRANSFORM_SIZE);
    if (map->points->len > 0)
      set_numbers (fields, POINTS, &g_array_index (map->points, gdouble, 0),
          map->points->len * POINT_SIZE);
    set_text (fields, SYSTEM, map->system);
    set_text (fields, POINTS_SYSTEM, map->points_system);
  }
  set_subject (stream, MAP, fields);
}

typedef struct {
  gdouble first;
  gdouble step;
} Sampling;

/* A malformed map stays, for the sink that needs it to report. */
static void
resample_map (GstXcorrStream *stream, Sampling rows, Sampling columns)
{
  g_autoptr (GstXcorrMap) map = gst_xcorr_stream_get_map (stream, NULL);

  if (map == NULL)
    return;
  for (gsize i = 0; i < GST_XCORR_TRANSFORM_SIZE; i += 3) {
    gdouble *terms = map->transform + i;

    terms[0] += columns.first * terms[1] + rows.first * terms[2];
    terms[1] *= columns.step;
    terms[2] *= rows.step;
  }
  for (guint i = 0; i < map->points->len; i++) {
    GstXcorrControlPoint *point =
        &g_array_index (map->points, GstXcorrControlPoint, i);

    point->column = (point->column - columns.first) / columns.step;
    point->row = (point->row - rows.first) / rows.step;
  }
  gst_xcorr_stream_set_map (stream, map);
}

gboolean
gst_xcorr_stream_merge_map (GstXcorrStream *stream, const GstXcorrStream *other)
{
  const GstStructure *own = gst_xcorr_subject_get (stream, MAP);
  const GstStructure *theirs = gst_xcorr_subject_get (other, MAP);

  if (own == NULL && theirs != NULL)
    gst_structure_set (stream->metadata, MAP, GST_TYPE_STRUCTURE, theirs, NULL);
  return own == NULL || theirs == NULL || gst_structure_is_equal (own, theirs);
}

void
gst_xcorr_stream_crop_map (
    GstXcorrStream *stream, guint64 first_row, guint64 first_column)
{
  resample_map (stream, (Sampling){ (gdouble) first_row, 1 },
      (Sampling){ (gdouble) first_column, 1 });
}

void
gst_xcorr_stream_coarsen_map (
    GstXcorrStream *stream, guint64 row_step, guint64 column_step)
{
  g_return_if_fail (row_step > 0 && column_step > 0);

  resample_map (stream, (Sampling){ 0, (gdouble) row_step },
      (Sampling){ 0, (gdouble) column_step });
}
