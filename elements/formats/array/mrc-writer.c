#include <math.h>
#include <string.h>

#include "elements/formats/array/dense-writer.h"
#include "elements/formats/array/mrc-header.h"
#include "elements/formats/array/mrc.h"
#include "elements/formats/numbers.h"

#define BATCH 1024
#define LAST_MODE 12

typedef struct {
  guint64 count;
  gdouble minimum;
  gdouble maximum;
  gdouble mean;
  gdouble squares; /* of the distances from the mean */
} Statistics;

typedef struct {
  XcorrDenseWriter dense;
  gboolean is_stack;
  Statistics statistics;
} MrcWriter;

static gint32
mode_of (XcFormat format)
{
  for (gint32 mode = 0; mode <= LAST_MODE; mode++)
    if (xcorr_mrc_mode_format (mode) == format)
      return mode;
  return -1;
}

gboolean
xcorr_mrc_has_format (XcFormat format)
{
  return mode_of (format) >= 0;
}

/* Merging means keeps the deviation right beside a large offset. */
static void
merge (Statistics *total, Statistics part)
{
  if (total->count == 0) {
    *total = part;
  } else if (part.count > 0) {
    const gdouble step = part.mean - total->mean;
    const gdouble share =
        (gdouble) part.count / (gdouble) (total->count + part.count);

    total->minimum = MIN (total->minimum, part.minimum);
    total->maximum = MAX (total->maximum, part.maximum);
    total->mean += step * share;
    total->squares +=
        part.squares + step * step * share * (gdouble) total->count;
    total->count += part.count;
  }
}

static Statistics
measure (const gdouble *values, gsize count)
{
  Statistics found = { count, values[0], values[0], 0, 0 };

  for (gsize i = 0; i < count; i++) {
    found.minimum = MIN (found.minimum, values[i]);
    found.maximum = MAX (found.maximum, values[i]);
    found.mean += values[i];
  }
  found.mean /= (gdouble) count;
  for (gsize i = 0; i < count; i++)
    found.squares += (values[i] - found.mean) * (values[i] - found.mean);
  return found;
}

static gboolean
write_numbers (XcorrArrayWriter *writer, guint64 offset, gconstpointer data,
    gsize size, GError **error)
{
  MrcWriter *self = (MrcWriter *) writer;
  const XcFormat format = self->dense.options->format;
  const gsize step = xc_format_size (format);
  gdouble values[BATCH];

  for (gsize done = 0; !xc_format_is_complex (format) && done < size;
       done += BATCH * step) {
    const gsize count = MIN ((size - done) / step, BATCH);

    xcorr_numbers_widen (format, (const guint8 *) data + done, count, values);
    merge (&self->statistics, measure (values, count));
  }
  return xcorr_dense_writer_write (writer, offset, data, size, error);
}

static void
set_statistics (
    XcorrMrcHeader *header, Statistics total, const XcorrShape *shape)
{
  const guint64 count =
      xcorr_shape_n_bytes (shape) / xc_format_size (shape->format);

  /* What was never written is zero. */
  merge (&total, (Statistics){ .count = count - total.count });
  if (xc_format_is_complex (shape->format) || !isfinite (total.squares)) {
    /* The standard's marks for "not determined". */
    header->maximum = -1;
    header->mean = -2;
    header->deviation = -1;
    return;
  }
  header->minimum = (gfloat) total.minimum;
  header->maximum = (gfloat) total.maximum;
  header->mean = (gfloat) total.mean;
  header->deviation = (gfloat) sqrt (total.squares / (gdouble) count);
}

static void
set_labels (XcorrMrcHeader *header, GStrv notes)
{
  for (; *notes != NULL && header->n_labels < XCORR_MRC_N_LABELS; notes += 2) {
    g_autofree gchar *note = g_strconcat (notes[0], "=", notes[1], NULL);
    g_autofree gchar *ascii = g_strescape (note, "\"");
    gchar *label = header->labels[header->n_labels++];

    memset (label, ' ', XCORR_MRC_LABEL_BYTES);
    memcpy (label, ascii, strnlen (ascii, XCORR_MRC_LABEL_BYTES));
  }
}

static gboolean
finish (XcorrArrayWriter *writer, const XcorrShape *shape, GError **error)
{
  const MrcWriter *self = (MrcWriter *) writer;
  const XcorrWriteOptions *options = self->dense.options;
  const guint64 depth = xcorr_shape_from_end (shape, 2);
  const XcorrShape stored = { shape->format, 3,
    { xcorr_shape_from_end (shape, 3) * depth, xcorr_shape_from_end (shape, 1),
        xcorr_shape_from_end (shape, 0) } };
  XcorrMrcHeader header = { .mode = mode_of (shape->format),
    .cell_angles = { 90, 90, 90 },
    .axes = { 1, 2, 3 },
    .version = 20141,
    .mark = { 'M', 'A', 'P', ' ' },
    .byte_order = { 0x44, 0x44 } };

  if (!xcorr_dense_writer_check_sizes (
          &self->dense, &stored, G_MAXINT32, error))
    return FALSE;
  for (guint i = 0; i < 3; i++)
    header.sizes[i] = header.grid[i] = (gint32) stored.sizes[2 - i];
  if (shape->rank == 4)
    header.space_group = XCORR_MRC_VOLUME_STACK;
  else if (options->rank == 3 && !self->is_stack)
    header.space_group = 1;
  header.grid[2] = header.space_group == 0 ? 1 : (gint32) depth;
  for (guint i = 0; i < 3; i++)
    header.cell_lengths[i] =
        (gfloat) (options->pixel_angstrom * header.grid[i]);
  set_statistics (&header, self->statistics, shape);
  set_labels (&header, options->notes);
  return xcorr_disk_file_write (
      self->dense.file, 0, &header, sizeof header, error);
}

XcorrArrayWriter *
xcorr_mrc_create (
    const gchar *path, const XcorrWriteOptions *options, GError **error)
{
  const XcorrDenseWriter model = { .writer = { .write = write_numbers,
                                       .finish = finish },
    .options = options,
    .header_bytes = sizeof (XcorrMrcHeader) };

  return xcorr_dense_writer_new (path, &model, sizeof (MrcWriter), error);
}

XcorrArrayWriter *
xcorr_mrc_create_stack (
    const gchar *path, const XcorrWriteOptions *options, GError **error)
{
  XcorrArrayWriter *writer = xcorr_mrc_create (path, options, error);

  if (writer != NULL)
    ((MrcWriter *) writer)->is_stack = TRUE;
  return writer;
}
