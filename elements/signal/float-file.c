#include "elements/signal/float-file.h"

#include <math.h>

#include "elements/formats/numbers.h"
#include "plugin/error.h"

static gboolean
read_values (XcorrFloatFile *file, const gchar *path, GError **error)
{
  const XcorrShape *shape = &file->reader->shape;
  XcorrBox box = { 0 };

  memcpy (box.counts, shape->sizes, sizeof box.counts);

  const gsize count = xcorr_box_count (&box, shape->rank);
  g_autofree guint8 *stored = g_try_malloc (xcorr_shape_n_bytes (shape));
  file->values = g_try_new (gfloat, count);
  if (stored == NULL || file->values == NULL)
    return gst_xcorr_fail (error, GST_XCORR_ERROR_MEMORY,
        "the %" G_GSIZE_FORMAT " numbers of %s do not fit in memory", count,
        path);
  if (!file->reader->read (file->reader, &box, stored, error))
    return FALSE;

  const gsize step = xc_format_size (shape->format);
  for (gsize i = 0; i < count; i++) {
    gdouble value;

    xcorr_numbers_widen (shape->format, stored + i * step, 1, &value);
    if (!(fabs (value) <= G_MAXFLOAT))
      return GST_XCORR_BAD_FORMAT (error,
          "%s holds %g at index %" G_GSIZE_FORMAT
          ", but a Fourier transform needs finite numbers; replace it with the "
          "background's value",
          path, value, i);
    file->values[i] = (gfloat) value;
  }
  return TRUE;
}

gboolean
xcorr_float_file_read (XcorrFloatFile *file, const gchar *name,
    const gchar *path, guint rank, GError **error)
{
  const XcorrReadOptions options = {
    .axis_order = rank == 3 ? XCORR_AXIS_ORDER_ZYX : XCORR_AXIS_ORDER_STORED
  };
  const XcorrArrayFileType *type =
      xcorr_array_file_type_find (NULL, path, NULL);

  if (type == NULL || g_str_equal (type->name, "raw"))
    return GST_XCORR_BAD_SETTINGS (error,
        "%s=%s, but the name must tell an MRC, .npy, HDF5, FITS or TIFF file, "
        "such as by .mrc",
        name, path);
  file->reader = type->open (path, &options, error);
  if (file->reader == NULL)
    return FALSE;

  const XcorrShape *shape = &file->reader->shape;
  g_autofree gchar *found = xcorr_shape_describe (shape);
  gboolean fits = shape->rank >= rank && !xc_format_is_complex (shape->format);
  for (guint i = 0; i + rank < shape->rank; i++)
    fits = fits && shape->sizes[i] == 1;
  if (!fits)
    return GST_XCORR_BAD_FORMAT (error,
        "%s=%s holds %s, but needs real numbers on %u axes", name, path, found,
        rank);
  for (guint i = 0; i < 3; i++)
    file->sizes[i] = xcorr_shape_from_end (shape, i);
  return read_values (file, path, error);
}

void
xcorr_float_file_clear (XcorrFloatFile *file)
{
  g_clear_pointer (&file->reader, xcorr_array_reader_free);
  g_clear_pointer (&file->values, g_free);
}
