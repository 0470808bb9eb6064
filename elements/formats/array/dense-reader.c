#include "elements/formats/array/dense-reader.h"

#include <string.h>

#include "elements/formats/file-error.h"
#include "elements/formats/numbers.h"

/* Reading this many bytes costs about as much as one more system call. */
#define CALL_BYTES 2048
#define WINDOW_BYTES (256 << 10)

typedef struct {
  XcorrArrayReader reader;
  XcorrDiskFile *file;
  XcorrDenseLayout layout;
  guint8 window[WINDOW_BYTES];
} DenseReader;

typedef struct {
  guint64 count;
  guint64 file_stride;
  gsize memory_stride;
} Step;

/* A box in the file's order, as runs that are contiguous in memory too. */
typedef struct {
  DenseReader *source;
  guint64 offset;
  gsize run_bytes;
  guint n_steps;
  Step steps[XCORR_FILE_MAX_RANK]; /* fastest first */
  /* Short runs that lie close together come through a window of this size.
   * It is 0 if runs are read straight into place. */
  gsize window_bytes;
  guint64 window_start;
  guint64 window_end;
} Walk;

static gsize
choose_window (const Walk *walk)
{
  guint64 span = walk->run_bytes;

  for (guint i = 0;
       i < walk->n_steps && walk->steps[i].file_stride - span < CALL_BYTES; i++)
    span += (walk->steps[i].count - 1) * walk->steps[i].file_stride;
  return walk->run_bytes < CALL_BYTES && span > walk->run_bytes
      ? MIN (span, WINDOW_BYTES)
      : 0;
}

static Walk
plan_walk (DenseReader *self, const XcorrBox *box)
{
  const XcorrShape *shape = &self->layout.shape;
  const gsize number_bytes = xc_format_size (shape->format);
  Walk walk = { self, self->layout.offset, .run_bytes = number_bytes };
  guint64 file_stride = number_bytes;

  for (guint i = 0; i < shape->rank; i++) {
    const guint axis = self->layout.is_transposed ? self->layout.fastest_axes[i]
                                                  : shape->rank - 1 - i;
    Step step = { box->counts[axis], file_stride, number_bytes };

    for (guint later = axis + 1; later < shape->rank; later++)
      step.memory_stride *= box->counts[later];
    if (walk.n_steps == 0 && step.file_stride == walk.run_bytes &&
        step.memory_stride == walk.run_bytes)
      walk.run_bytes *= step.count;
    else if (step.count > 1)
      walk.steps[walk.n_steps++] = step;
    walk.offset += box->starts[axis] * file_stride;
    file_stride *= shape->sizes[axis];
  }
  walk.window_bytes = choose_window (&walk);
  return walk;
}

static gboolean
read_run (Walk *walk, guint64 offset, guint8 *data, GError **error)
{
  XcorrDiskFile *file = walk->source->file;
  guint8 *window = walk->source->window;

  if (walk->window_bytes == 0)
    return xcorr_disk_file_read (file, offset, data, walk->run_bytes, error);

  if (offset + walk->run_bytes > walk->window_end) {
    walk->window_start = offset;
    walk->window_end = MIN (offset + walk->window_bytes, file->size);
    if (!xcorr_disk_file_read (
            file, offset, window, walk->window_end - offset, error))
      return FALSE;
  }
  memcpy (data, window + (offset - walk->window_start), walk->run_bytes);
  return TRUE;
}

static gboolean
read_steps (
    Walk *walk, guint n_steps, guint64 offset, guint8 *data, GError **error)
{
  if (n_steps == 0)
    return read_run (walk, offset, data, error);

  const Step step = walk->steps[n_steps - 1];
  for (guint64 i = 0; i < step.count; i++)
    if (!read_steps (walk, n_steps - 1, offset + i * step.file_stride,
            data + i * step.memory_stride, error))
      return FALSE;
  return TRUE;
}

static gboolean
read_box (XcorrArrayReader *reader, const XcorrBox *box, gpointer data,
    GError **error)
{
  DenseReader *self = (DenseReader *) reader;
  Walk walk = plan_walk (self, box);
  gsize size = walk.run_bytes;

  if (!read_steps (&walk, walk.n_steps, walk.offset, data, error))
    return FALSE;
  for (guint i = 0; i < walk.n_steps; i++)
    size *= walk.steps[i].count;
  if (self->layout.is_big_endian)
    xcorr_numbers_swap (reader->shape.format, data, size);
  return TRUE;
}

static void
free_reader (XcorrArrayReader *reader)
{
  xcorr_disk_file_free (((DenseReader *) reader)->file);
  g_free (reader);
}

static gboolean
check_size (
    const XcorrDiskFile *file, const XcorrDenseLayout *layout, GError **error)
{
  g_autofree gchar *shape = xcorr_shape_describe (&layout->shape);
  const guint64 present = file->size - MIN (layout->offset, file->size);
  const guint64 needed = xcorr_shape_n_bytes (&layout->shape);

  if (!xcorr_shape_check (&layout->shape, file->name, error))
    return FALSE;
  return present == needed || (present > needed && layout->may_end_early) ||
      xcorr_file_fail (error,
          "%s is %s than its shape says: %s takes %" G_GUINT64_FORMAT
          " bytes, and the file has %" G_GUINT64_FORMAT "%s",
          file->name, present < needed ? "shorter" : "longer", shape, needed,
          present, layout->offset > 0 ? " after its header" : "");
}

XcorrArrayReader *
xcorr_dense_reader_new (
    XcorrDiskFile *file, const XcorrDenseLayout *layout, GError **error)
{
  if (!check_size (file, layout, error)) {
    xcorr_disk_file_free (file);
    return NULL;
  }

  DenseReader *self = g_new (DenseReader, 1);
  self->reader = (XcorrArrayReader){ .shape = layout->shape,
    .read = read_box,
    .free = free_reader,
    .prefers_large_boxes = layout->is_transposed,
    .is_in_order = !layout->is_transposed };
  self->file = file;
  self->layout = *layout;
  return &self->reader;
}
