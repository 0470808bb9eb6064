#include "elements/formats/voltage/sample-layout.h"

#include <math.h>
#include <string.h>

/* Data that needs reordering is read in pieces that stay in the cache. */
#define SCRATCH_BYTES (256 << 10)
/* Under this size a read costs more for the call than for the bytes. */
#define SMALL_READ_BYTES 4096
/* A larger read may hold this many samples for each one that is wanted. */
#define MAX_READ_PER_WANTED 4

enum {
  AXIS_GROUP = XCORR_N_AXES,
  N_BOX_AXES
};

/* Strides and places are in samples. */
typedef struct {
  const XcorrSampleLayout *layout;
  XcorrDiskFile *file;
  guint64 offset;
  guint64 file_strides[N_BOX_AXES];
  guint64 output_strides[N_BOX_AXES];
  guint8 *output;
  gsize output_sample_bytes;
  guint8 *scratch;
} Transfer;

typedef struct {
  guint64 from;
  guint64 to;
  guint64 sizes[N_BOX_AXES];
} Box;

void
xcorr_sample_layout_set_order (XcorrSampleLayout *layout, const gchar *order)
{
  static const gchar letters[] = XCORR_AXIS_LETTERS;
  guint64 stride = 1;

  memset (layout->strides, 0, sizeof layout->strides);
  for (gsize i = strlen (order); i-- > 0;) {
    const gsize axis = (gsize) (strchr (letters, order[i]) - letters);

    layout->strides[axis] = stride;
    stride *= layout->sizes[axis];
  }
}

static gfloat
decode_half (const guint8 *bytes)
{
  const gint exponent = (bytes[1] >> 2) & 31;
  const gint mantissa = (bytes[1] & 3) << 8 | bytes[0];
  gfloat size = mantissa == 0 ? INFINITY : NAN;

  if (exponent < 31)
    size = (gfloat) (exponent > 0 ? mantissa + 1024 : 2 * mantissa) *
        (gfloat) (1 << exponent) * 0x1p-25f;
  return bytes[1] & 0x80 ? -size : size;
}

/* One call for each size lets the compiler turn memcpy into a move. */
static inline void
copy_samples (guint8 *to, gsize to_step, const guint8 *from, gsize from_step,
    gsize count, gsize size)
{
  for (gsize i = 0; i < count; i++)
    memcpy (to + i * to_step, from + i * from_step, size);
}

static void
copy_run (guint8 *to, gsize to_step, const guint8 *from, gsize from_step,
    gsize count, gsize size)
{
  if (to_step == size && from_step == size)
    memcpy (to, from, count * size);
  else if (size == 1)
    copy_samples (to, to_step, from, from_step, count, 1);
  else if (size == 2)
    copy_samples (to, to_step, from, from_step, count, 2);
  else if (size == 4)
    copy_samples (to, to_step, from, from_step, count, 4);
  else if (size == 8)
    copy_samples (to, to_step, from, from_step, count, 8);
  else
    copy_samples (to, to_step, from, from_step, count, size);
}

/* Converts the times of one input, from sample @from of the scratch memory. */
static void
convert_run (const Transfer *transfer, guint64 from, guint64 to, gsize count)
{
  static const gfloat levels[] = { 3.335875f, 1, -1, -3.335875f };
  const gsize size = transfer->output_sample_bytes;
  const gsize from_step = transfer->file_strides[XCORR_AXIS_TIME];
  const gsize to_step = transfer->output_strides[XCORR_AXIS_TIME];
  const guint8 *stored = transfer->scratch;

  if (transfer->layout->coding == XCORR_CODING_PLAIN) {
    copy_run (transfer->output + to * size, to_step * size,
        stored + from * size, from_step * size, count, size);
    return;
  }
  for (gsize i = 0; i < count; i++, from += from_step, to += to_step) {
    gfloat parts[2];

    if (transfer->layout->coding == XCORR_CODING_HALF) {
      parts[0] = decode_half (stored + 4 * from);
      parts[1] = decode_half (stored + 4 * from + 2);
    } else {
      const guint codes = stored[from / 2] >> (from % 2 == 0 ? 4 : 0);

      parts[0] = levels[(codes >> 2) & 3];
      parts[1] = levels[codes & 3];
    }
    memcpy (transfer->output + to * size, parts, sizeof parts);
  }
}

static guint64
count_samples (const Box *box)
{
  guint64 count = 1;

  for (guint axis = 0; axis < N_BOX_AXES; axis++)
    count *= box->sizes[axis];
  return count;
}

/* @from is the place of the box's first sample in the scratch memory. */
static void
convert_box (const Transfer *transfer, const Box *box, guint64 from)
{
  static const guint outer_axes[] = { XCORR_AXIS_POL, XCORR_AXIS_CHAN,
    XCORR_AXIS_ANT, AXIS_GROUP };
  const guint64 n_times = box->sizes[XCORR_AXIS_TIME];
  guint64 indices[N_BOX_AXES] = { 0 };
  guint64 to = box->to;

  for (guint64 n_runs = count_samples (box) / n_times; n_runs > 0; n_runs--) {
    convert_run (transfer, from, to, n_times);
    for (gsize i = 0; i < G_N_ELEMENTS (outer_axes); i++) {
      const guint axis = outer_axes[i];

      from += transfer->file_strides[axis];
      to += transfer->output_strides[axis];
      if (++indices[axis] < box->sizes[axis])
        break;
      from -= indices[axis] * transfer->file_strides[axis];
      to -= indices[axis] * transfer->output_strides[axis];
      indices[axis] = 0;
    }
  }
}

/* The samples in a row that lie in the file just as in the output. */
static guint64
count_unchanged (const Transfer *transfer, const Box *box)
{
  guint64 count = 1;

  if (transfer->layout->coding != XCORR_CODING_PLAIN)
    return 0;
  for (guint axis = XCORR_N_AXES; axis-- > 0;) {
    if (box->sizes[axis] > 1 &&
        (transfer->file_strides[axis] != count ||
            transfer->output_strides[axis] != count))
      break;
    count *= box->sizes[axis];
  }
  return count;
}

/* Reads @box if one read serves it well. Otherwise it leaves the first half in
 * @box, along the axis that is slowest in the file, and the second in @rest. */
static gboolean
read_or_halve (Transfer *transfer, Box *box, Box *rest, GError **error)
{
  const guint bits = transfer->layout->sample_bits;
  const gsize size = transfer->output_sample_bytes;
  const guint64 count = count_samples (box);
  const guint64 unchanged = count_unchanged (transfer, box);
  const guint64 *strides = transfer->file_strides;
  guint64 span = 1;
  guint slowest = 0;

  for (guint axis = 0; axis < N_BOX_AXES; axis++) {
    span += (box->sizes[axis] - 1) * strides[axis];
    if (box->sizes[axis] > 1 &&
        (box->sizes[slowest] == 1 || strides[axis] > strides[slowest]))
      slowest = axis;
  }

  const guint64 first_byte = box->from * bits / 8;
  const guint64 n_bytes = XC_DIV_UP ((box->from + span) * bits, 8) - first_byte;
  if (unchanged == count)
    return xcorr_disk_file_read (transfer->file, transfer->offset + first_byte,
        transfer->output + box->to * size, n_bytes, error);

  if (n_bytes <= SMALL_READ_BYTES ||
      (n_bytes <= SCRATCH_BYTES && span <= MAX_READ_PER_WANTED * count &&
          unchanged * size < SMALL_READ_BYTES)) {
    if (transfer->scratch == NULL)
      transfer->scratch = g_malloc (SCRATCH_BYTES);
    if (!xcorr_disk_file_read (transfer->file, transfer->offset + first_byte,
            transfer->scratch, n_bytes, error))
      return FALSE;
    convert_box (transfer, box, box->from - first_byte * 8 / bits);
    return TRUE;
  }

  *rest = *box;
  box->sizes[slowest] /= 2;
  rest->sizes[slowest] -= box->sizes[slowest];
  rest->from += box->sizes[slowest] * strides[slowest];
  rest->to += box->sizes[slowest] * transfer->output_strides[slowest];
  return TRUE;
}

static gboolean
read_box (Transfer *transfer, const Box *whole, GError **error)
{
  /* No axis can be halved more than 64 times. */
  Box waiting[64 * N_BOX_AXES];
  gsize n_waiting = 1;

  waiting[0] = *whole;
  while (n_waiting > 0) {
    Box box = waiting[--n_waiting];
    Box rest = { 0 };

    if (!read_or_halve (transfer, &box, &rest, error))
      return FALSE;
    if (count_samples (&rest) > 0) {
      waiting[n_waiting++] = rest;
      waiting[n_waiting++] = box;
    }
  }
  return TRUE;
}

/* The times from @done on that form a box: part of a group, or whole ones. */
static Box
next_box (const Transfer *transfer, const XcorrWindow *window, guint64 done)
{
  const guint64 *sizes = transfer->layout->sizes;
  const guint64 *strides = transfer->file_strides;
  const guint64 group_times = sizes[XCORR_AXIS_TIME];
  const guint64 group = (window->first_time + done) / group_times;
  const guint64 time = (window->first_time + done) % group_times;
  const guint64 left = window->n_times - done;

  return (Box){
    .from = group * strides[AXIS_GROUP] + time * strides[XCORR_AXIS_TIME] +
        window->first_channel * strides[XCORR_AXIS_CHAN],
    .to = done * sizes[XCORR_AXIS_POL],
    .sizes = { sizes[XCORR_AXIS_ANT], window->n_channels,
        MIN (left, group_times - time), sizes[XCORR_AXIS_POL],
        time == 0 ? MAX (left / group_times, 1) : 1 },
  };
}

/* Two polarisations that lie side by side move faster as one sample. */
static XcorrSampleLayout
join_polarisations (const XcorrSampleLayout *layout)
{
  XcorrSampleLayout joined = *layout;

  if (layout->coding == XCORR_CODING_PLAIN &&
      layout->sizes[XCORR_AXIS_POL] == 2 &&
      layout->strides[XCORR_AXIS_POL] == 1) {
    joined.sample_bits *= 2;
    joined.sizes[XCORR_AXIS_POL] = 1;
    for (guint axis = 0; axis < XCORR_N_AXES; axis++)
      joined.strides[axis] /= 2;
  }
  return joined;
}

gboolean
xcorr_sample_layout_read (const XcorrSampleLayout *stored, XcorrDiskFile *file,
    guint64 offset, const XcorrWindow *window, gpointer output, GError **error)
{
  const XcorrSampleLayout joined = join_polarisations (stored);
  const XcorrSampleLayout *layout = &joined;
  const guint64 *sizes = layout->sizes;
  const guint64 n_pols = sizes[XCORR_AXIS_POL];
  const guint64 row = window->n_times * n_pols;
  const guint64 group_row = sizes[XCORR_AXIS_TIME] * n_pols;
  Transfer transfer = { .layout = layout,
    .file = file,
    .offset = offset,
    .output_strides = { window->n_channels * row, row, n_pols, 1, group_row },
    .output = output,
    .output_sample_bytes = layout->coding == XCORR_CODING_PLAIN
        ? layout->sample_bits / 8
        : xc_format_size (XC_FORMAT_CF32) };
  gboolean ok = TRUE;

  memcpy (transfer.file_strides, layout->strides, sizeof layout->strides);
  transfer.file_strides[AXIS_GROUP] =
      sizes[XCORR_AXIS_ANT] * sizes[XCORR_AXIS_CHAN] * group_row;
  for (guint64 done = 0; ok && done < window->n_times;) {
    const Box box = next_box (&transfer, window, done);

    ok = read_box (&transfer, &box, error);
    done += box.sizes[AXIS_GROUP] * box.sizes[XCORR_AXIS_TIME];
  }
  g_free (transfer.scratch);
  return ok;
}
