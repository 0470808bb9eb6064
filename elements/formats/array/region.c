#include "elements/formats/array/region.h"

#include <string.h>

#include "elements/formats/file-error.h"
#include "elements/formats/text/sizes.h"

typedef struct {
  XcorrArrayReader reader;
  XcorrArrayReader *whole;
  XcorrBox box;                    /* within the whole */
  guint axes[XCORR_FILE_MAX_RANK]; /* of the whole, for each of ours */
} Region;

static gboolean
read_box (XcorrArrayReader *reader, const XcorrBox *box, gpointer data,
    GError **error)
{
  const Region *self = (Region *) reader;
  XcorrBox moved = self->box;

  for (guint i = 0; i < reader->shape.rank; i++) {
    moved.starts[self->axes[i]] += box->starts[i];
    moved.counts[self->axes[i]] = box->counts[i];
  }
  return self->whole->read (self->whole, &moved, data, error);
}

static void
free_reader (XcorrArrayReader *reader)
{
  xcorr_array_reader_free (((Region *) reader)->whole);
  g_free (reader);
}

static gboolean
add_axis (Region *self, guint axis, const gchar *range, GError **error)
{
  const guint64 size = self->whole->shape.sizes[axis];
  g_autofree gchar *first = g_strstrip (g_strdup (range));
  gchar *colon = strchr (first, ':');
  const gboolean is_index = colon == NULL && first[0] != '\0';
  XcorrShape *shape = &self->reader.shape;
  guint64 start = 0;
  guint64 end = size;

  if (colon != NULL)
    *colon = '\0';
  if (!xcorr_range_end_parse (first, &start) ||
      (colon != NULL && !xcorr_range_end_parse (colon + 1, &end)))
    return xcorr_file_fail (error,
        "'%s' is not START:END or an index, in whole numbers from 0; write a "
        "region as in 100:200,0:50",
        range);
  if (is_index)
    end = start + 1;
  if (start >= size || end > size)
    return xcorr_file_fail (error,
        "'%s' passes the end of axis %u, whose size is %" G_GUINT64_FORMAT,
        range, axis, size);
  if (start >= end)
    return xcorr_file_fail (
        error, "'%s' is empty; END is the first index left out", range);

  self->box.starts[axis] = start;
  self->box.counts[axis] = end - start;
  if (!is_index) {
    self->axes[shape->rank] = axis;
    shape->sizes[shape->rank++] = end - start;
  }
  return TRUE;
}

static gboolean
parse (Region *self, const gchar *text, GError **error)
{
  g_auto (GStrv) ranges = g_strsplit (text, ",", -1);
  const guint n_ranges = g_strv_length (ranges);
  const guint rank = self->whole->shape.rank;

  if (n_ranges > rank)
    return xcorr_file_fail (
        error, "it names %u axes, and there are %u", n_ranges, rank);
  for (guint axis = 0; axis < rank; axis++)
    if (!add_axis (self, axis, axis < n_ranges ? ranges[axis] : "", error))
      return FALSE;
  return TRUE;
}

XcorrArrayReader *
xcorr_region_new (XcorrArrayReader *whole, const gchar *text, const gchar *path,
    GError **error)
{
  Region *self = g_new0 (Region, 1);

  self->whole = whole;
  self->reader = *whole;
  self->reader.shape.rank = 0;
  self->reader.read = read_box;
  self->reader.free = free_reader;
  if (parse (self, text, error))
    return &self->reader;

  g_autofree gchar *shape = xcorr_shape_describe (&whole->shape);
  g_prefix_error (
      error, "region=%s does not suit %s, which holds %s: ", text, path, shape);
  free_reader (&self->reader);
  return NULL;
}
