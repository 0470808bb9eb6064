#include "elements/formats/array/read-ahead.h"

#include <string.h>

#define HELD_BYTES (64 << 20)

typedef struct {
  XcorrArrayReader reader;
  XcorrArrayReader *inner;
  XcorrBox held; /* empty at first */
  guint8 *bytes;
} ReadAhead;

static gboolean
holds (const ReadAhead *self, const XcorrBox *box)
{
  for (guint i = 0; i < self->reader.shape.rank; i++)
    if (box->starts[i] < self->held.starts[i] ||
        box->starts[i] + box->counts[i] >
            self->held.starts[i] + self->held.counts[i])
      return FALSE;
  return TRUE;
}

/* By whole multiples, fastest axis first, to cover the boxes that follow. */
static XcorrBox
enlarge (const XcorrShape *shape, XcorrBox box)
{
  for (guint i = shape->rank; i-- > 0;) {
    const gsize factor = HELD_BYTES /
        (xcorr_box_count (&box, shape->rank) * xc_format_size (shape->format));

    box.counts[i] =
        MIN (box.counts[i] * factor, shape->sizes[i] - box.starts[i]);
    if (box.counts[i] < shape->sizes[i])
      break;
  }
  return box;
}

/* @index is that of the axes before @axis in what is held. Returns the end of
 * what it wrote. */
static guint8 *
copy_out (const ReadAhead *self, const XcorrBox *box, guint axis, gsize index,
    guint8 *to)
{
  const gsize size = xc_format_size (self->reader.shape.format);
  const gsize first = index * self->held.counts[axis] + box->starts[axis] -
      self->held.starts[axis];

  if (axis + 1 == self->reader.shape.rank) {
    memcpy (to, self->bytes + first * size, box->counts[axis] * size);
    return to + box->counts[axis] * size;
  }
  for (gsize i = 0; i < box->counts[axis]; i++)
    to = copy_out (self, box, axis + 1, first + i, to);
  return to;
}

static gboolean
read_box (XcorrArrayReader *reader, const XcorrBox *box, gpointer data,
    GError **error)
{
  ReadAhead *self = (ReadAhead *) reader;
  const XcorrShape *shape = &reader->shape;
  const gsize n_bytes =
      xcorr_box_count (box, shape->rank) * xc_format_size (shape->format);

  if (n_bytes == 0 || n_bytes > HELD_BYTES / 2 ||
      n_bytes == xcorr_shape_n_bytes (shape))
    return self->inner->read (self->inner, box, data, error);
  if (!holds (self, box)) {
    const XcorrBox larger = enlarge (shape, *box);

    if (self->bytes == NULL)
      self->bytes = g_malloc (MIN (HELD_BYTES, xcorr_shape_n_bytes (shape)));
    self->held = (XcorrBox){ 0 };
    if (!self->inner->read (self->inner, &larger, self->bytes, error))
      return FALSE;
    self->held = larger;
  }
  copy_out (self, box, 0, 0, data);
  return TRUE;
}

static void
free_reader (XcorrArrayReader *reader)
{
  ReadAhead *self = (ReadAhead *) reader;

  xcorr_array_reader_free (self->inner);
  g_free (self->bytes);
  g_free (self);
}

XcorrArrayReader *
xcorr_read_ahead_new (XcorrArrayReader *inner)
{
  ReadAhead self = { .reader = *inner, .inner = inner };

  if (!inner->prefers_large_boxes)
    return inner;
  self.reader.read = read_box;
  self.reader.free = free_reader;
  return g_memdup2 (&self, sizeof self);
}
