#include "elements/formats/array/npy-header.h"
#include "elements/formats/catalog/record-columns.h"
#include "elements/formats/file-error.h"

static void
clear_field (gpointer field)
{
  g_free (((XcorrNpyField *) field)->name);
}

static gboolean
add_fields (XcorrColumnFile *file, const XcorrDenseLayout *layout,
    const GArray *fields, GError **error)
{
  const XcorrNpyField *members = (const XcorrNpyField *) fields->data;
  XcorrField field = { .start = layout->offset };

  if (layout->shape.rank != 1)
    return xcorr_file_fail (error,
        "the structured array of %s has %u axes, but a catalogue has one; "
        "flatten it",
        file->path, layout->shape.rank);
  for (guint i = 0; i < fields->len; i++)
    field.stride +=
        members[i].item_bytes * MIN (members[i].n_items, G_MAXINT32);
  for (guint i = 0; i < fields->len; i++) {
    if (members[i].n_items > G_MAXINT32 || field.offset > G_MAXINT32)
      return xcorr_file_fail (error,
          "the rows of %s take more than 2 GiB each; save fewer fields",
          file->path);
    field.format = members[i].format;
    field.is_big_endian = members[i].is_big_endian;
    if (members[i].name[0] != '\0')
      xcorr_record_columns_add (
          file, members[i].name, NULL, members[i].n_items, field);
    field.offset += members[i].item_bytes * members[i].n_items;
  }
  file->has_names = TRUE;
  file->n_rows = layout->shape.sizes[0];
  return TRUE;
}

static gboolean
add_plain_columns (
    XcorrColumnFile *file, const XcorrDenseLayout *layout, GError **error)
{
  const XcorrShape *shape = &layout->shape;
  const gboolean is_column_first =
      xcorr_is_column_first (shape->sizes[0], shape->sizes[1]);
  const guint64 n_columns = shape->sizes[is_column_first ? 0 : 1];
  const gsize size = xc_format_size (shape->format);
  g_autofree gchar *found = xcorr_shape_describe (shape);
  XcorrField field = { .start = layout->offset,
    .stride = size,
    .format = shape->format,
    .is_big_endian = layout->is_big_endian };

  if (shape->rank != 2 || xc_format_is_complex (shape->format) ||
      n_columns == 0 || n_columns > XCORR_MAX_VECTOR)
    return xcorr_file_fail (error,
        "%s holds %s, but a catalogue needs a structured array, or real "
        "numbers in rows of up to %d columns",
        file->path, found, XCORR_MAX_VECTOR);

  file->n_rows = shape->sizes[is_column_first ? 1 : 0];
  if (is_column_first == layout->is_transposed) {
    field.stride *= n_columns;
    xcorr_record_columns_add (file, NULL, NULL, n_columns, field);
    return TRUE;
  }
  for (guint64 i = 0; i < n_columns; i++, field.start += file->n_rows * size)
    xcorr_record_columns_add (file, NULL, NULL, 1, field);
  return TRUE;
}

/* Arrays that were saved one after another would otherwise be lost. */
static gboolean
check_size (const XcorrColumnFile *file, GError **error)
{
  const XcorrRecordColumns *self = (const XcorrRecordColumns *) file;

  if (self->fields->len == 0)
    return xcorr_file_fail (error, "%s has no fields", file->path);

  const XcorrField *last =
      &g_array_index (self->fields, XcorrField, self->fields->len - 1);
  const gdouble end =
      (gdouble) last->start + (gdouble) last->stride * (gdouble) file->n_rows;
  return end < (gdouble) self->disk->size
      ? xcorr_file_fail (error,
            "%s has %" G_GUINT64_FORMAT
            " bytes, but its array ends after %.0f; save one array to a file",
            file->path, self->disk->size, end)
      : xcorr_disk_file_check_reaches (
            self->disk, (guint64) MIN (end, 0x1p63), error);
}

XcorrColumnFile *
xcorr_npy_columns_open (XcorrColumnSource *source, GError **error)
{
  g_autoptr (GArray) fields =
      g_array_new (FALSE, FALSE, sizeof (XcorrNpyField));
  XcorrDenseLayout layout;

  g_array_set_clear_func (fields, clear_field);
  if (!xcorr_npy_header_read (source->disk, &layout, fields, error))
    return NULL;

  g_autoptr (XcorrColumnFile) file = xcorr_record_columns_new (source);
  const gboolean has_columns = layout.shape.format == XC_FORMAT_UNKNOWN
      ? add_fields (file, &layout, fields, error)
      : add_plain_columns (file, &layout, error);
  return has_columns && check_size (file, error) ? g_steal_pointer (&file)
                                                 : NULL;
}
