#include <math.h>

#include "elements/formats/array/dense-reader.h"
#include "elements/formats/array/mrc-header.h"
#include "elements/formats/array/mrc.h"
#include "elements/formats/file-error.h"
#include "elements/formats/numbers.h"

#define IMOD_STAMP 1146047817
#define IMOD_SIGNED_BYTES 1
#define SIGNED_BYTES_VERSION 20140
#define LAST_VOLUME_STACK 630
#define BIG_ENDIAN_STAMP 0x11
#define MAX_PIXEL_ANGSTROM 1e18
#define PIXEL_TOLERANCE 1e-3

/* How well a header, in one byte order, suits its file. */
typedef enum {
  FIT_NONE,
  FIT_MODE,
  FIT_FIELDS,
  FIT_WITHIN,
  FIT_EXACT,
} Fit;

/* Four-bit numbers, widened to u8. */
typedef struct {
  XcorrArrayReader reader;
  XcorrArrayReader *bytes;
} NibbleReader;

static gboolean
read_nibbles (XcorrArrayReader *reader, const XcorrBox *box, gpointer data,
    GError **error)
{
  XcorrArrayReader *bytes = ((NibbleReader *) reader)->bytes;
  const guint last = reader->shape.rank - 1;
  const gsize skip = box->starts[last] % 2;
  const gsize width = box->counts[last];
  XcorrBox packed = *box;
  guint8 *numbers = data;

  packed.starts[last] /= 2;
  packed.counts[last] = (skip + width + 1) / 2;
  if (!bytes->read (bytes, &packed, data, error))
    return FALSE;
  /* Backward, so that no byte is overwritten before it is read. */
  for (gsize row = xcorr_box_count (box, last); row-- > 0;)
    for (gsize i = width; i-- > 0;) {
      const guint8 pair = numbers[row * packed.counts[last] + (skip + i) / 2];

      numbers[row * width + i] = (skip + i) % 2 == 0 ? pair & 15 : pair >> 4;
    }
  return TRUE;
}

static void
free_nibbles (XcorrArrayReader *reader)
{
  xcorr_array_reader_free (((NibbleReader *) reader)->bytes);
  g_free (reader);
}

static XcorrArrayReader *
widen_nibbles (XcorrArrayReader *bytes, guint64 width)
{
  NibbleReader self = { *bytes, bytes };

  self.reader.shape.sizes[bytes->shape.rank - 1] = width;
  self.reader.read = read_nibbles;
  self.reader.free = free_nibbles;
  return g_memdup2 (&self, sizeof self);
}

/* Mode 0 is signed today. Older files say otherwise through IMOD's flags, or
 * through a maximum that no signed byte reaches. */
static XcFormat
format_of (const XcorrMrcHeader *header)
{
  const gboolean is_unsigned = header->imod_stamp == IMOD_STAMP
      ? (header->imod_flags & IMOD_SIGNED_BYTES) == 0
      : header->minimum >= 0 && header->maximum > G_MAXINT8;

  if (header->mode == XCORR_MRC_MODE_NIBBLES ||
      (header->mode == 0 && is_unsigned))
    return XC_FORMAT_U8;
  return xcorr_mrc_mode_format (header->mode);
}

/* Whether the header has no word on the sign of its bytes, or two that differ.
 */
static gboolean
is_sign_guessed (const XcorrMrcHeader *header)
{
  const gboolean has_range = header->minimum < header->maximum;

  if (header->mode != 0 || header->imod_stamp == IMOD_STAMP)
    return FALSE;
  return header->version >= SIGNED_BYTES_VERSION
      ? format_of (header) == XC_FORMAT_U8
      : !has_range;
}

/* Sections, rows and columns, or pairs of columns for nibbles. */
static XcorrShape
stored_shape (const XcorrMrcHeader *header)
{
  XcorrShape shape = { format_of (header), 3,
    { header->sizes[2], header->sizes[1], header->sizes[0] } };

  if (header->mode == XCORR_MRC_MODE_NIBBLES)
    shape.sizes[2] = (shape.sizes[2] + 1) / 2;
  return shape;
}

static guint64
data_offset (const XcorrMrcHeader *header)
{
  return sizeof *header + (guint64) header->extended_bytes;
}

static Fit
judge (const XcorrMrcHeader *header, guint64 file_size)
{
  const XcorrShape shape = stored_shape (header);

  if (shape.format == XC_FORMAT_UNKNOWN)
    return FIT_NONE;
  if (header->sizes[0] < 0 || header->sizes[1] < 0 || header->sizes[2] < 0 ||
      header->extended_bytes < 0)
    return FIT_MODE;

  const guint64 present = file_size - MIN (data_offset (header), file_size);
  if (xcorr_shape_n_bytes (&shape) > present)
    return FIT_FIELDS;
  return xcorr_shape_n_bytes (&shape) == present ? FIT_EXACT : FIT_WITHIN;
}

/* The stamp of the byte order may be missing or wrong, so it only breaks ties.
 */
static gboolean
read_header (XcorrDiskFile *file, XcorrMrcHeader *header,
    gboolean *is_big_endian, GError **error)
{
  if (!xcorr_disk_file_check_reaches (file, sizeof *header, error) ||
      !xcorr_disk_file_read (file, 0, header, sizeof *header, error))
    return FALSE;

  XcorrMrcHeader swapped = *header;
  xcorr_numbers_swap (XC_FORMAT_I32, &swapped, offsetof (XcorrMrcHeader, mark));

  const Fit little = judge (header, file->size);
  const Fit big = judge (&swapped, file->size);
  *is_big_endian =
      big == little ? header->byte_order[0] == BIG_ENDIAN_STAMP : big > little;
  if (*is_big_endian)
    *header = swapped;
  if (MAX (little, big) == FIT_NONE)
    return xcorr_file_fail (error,
        "%s has the MRC mode %d, but the known ones are 0, 1, 2, 3, 4, 6, 12 "
        "and 101; if it is another kind of file, set file-type",
        file->name, header->mode);
  return MAX (little, big) > FIT_MODE ||
      xcorr_file_fail (error,
          "%s has the sizes %dx%dx%d and an extended header of %d bytes, but "
          "in an MRC file none is negative",
          file->name, header->sizes[2], header->sizes[1], header->sizes[0],
          header->extended_bytes);
}

gboolean
xcorr_mrc_find_least_size (XcorrDiskFile *start, guint64 *size, GError **error)
{
  XcorrMrcHeader header;
  gboolean is_big_endian;

  if (!read_header (start, &header, &is_big_endian, error))
    return FALSE;
  *size = G_MAXUINT64;
  for (guint order = 0; order < 2; order++) {
    const XcorrShape shape = stored_shape (&header);
    const guint64 n_bytes = MIN (xcorr_shape_n_bytes (&shape), G_MAXINT64);

    if (judge (&header, 0) > FIT_MODE)
      *size = MIN (*size, data_offset (&header) + n_bytes);
    xcorr_numbers_swap (
        XC_FORMAT_I32, &header, offsetof (XcorrMrcHeader, mark));
  }
  return TRUE;
}

/* Axes that are no permutation of 1, 2 and 3 were never filled in. */
static gboolean
is_permuted (const XcorrMrcHeader *header)
{
  guint seen = 0;

  for (guint i = 0; i < 3; i++)
    if (header->axes[i] >= 1 && header->axes[i] <= 3)
      seen |= 1U << (header->axes[i] - 1);
  return seen == 7 && (header->axes[0] != 1 || header->axes[1] != 2);
}

static void
group_sections (
    const XcorrMrcHeader *header, gboolean keeps_one, XcorrShape *shape)
{
  const gint32 depth = header->grid[2];

  if (header->space_group >= XCORR_MRC_VOLUME_STACK &&
      header->space_group <= LAST_VOLUME_STACK && depth > 0 &&
      header->sizes[2] % depth == 0) {
    shape->sizes[0] = depth;
    xcorr_shape_prepend (shape, header->sizes[2] / depth);
  } else if (header->sizes[2] == 1 && !keeps_one) {
    *shape =
        (XcorrShape){ shape->format, 2, { shape->sizes[1], shape->sizes[2] } };
  }
}

static void
order_as_zyx (const XcorrMrcHeader *header, XcorrDenseLayout *layout)
{
  const XcorrShape stored = layout->shape;

  layout->is_transposed = TRUE;
  for (guint i = 0; i < 3; i++) {
    const guint axis = stored.rank - header->axes[i];

    layout->fastest_axes[i] = axis;
    layout->shape.sizes[axis] = xcorr_shape_from_end (&stored, i);
  }
}

/* 0 unless pixels are square, as far as six digits of a header tell. The step
 * between sections is left out: in a stack it means nothing. */
static gdouble
pixel_size (const XcorrMrcHeader *header)
{
  const gdouble width = (gdouble) header->cell_lengths[0] / header->grid[0];
  const gdouble height = (gdouble) header->cell_lengths[1] / header->grid[1];
  gchar text[G_ASCII_DTOSTR_BUF_SIZE];

  if (!(width > 0 && width < MAX_PIXEL_ANGSTROM &&
          fabs (height - width) <= PIXEL_TOLERANCE * width))
    return 0;
  return g_ascii_strtod (
      g_ascii_formatd (text, sizeof text, "%.6g", width), NULL);
}

/* As crystallographers lay a cell: a along x, and b in the plane of x and y.
 * Angles of 0 were never filled in. */
static void
find_voxel_edges (const XcorrMrcHeader *header, gdouble edges[3][3])
{
  gdouble sides[3], cosines[3];

  for (guint i = 0; i < 3; i++) {
    const gdouble angle = header->cell_angles[i];

    sides[i] = (gdouble) header->cell_lengths[i] / header->grid[i];
    cosines[i] = angle == 0 ? 0 : sin ((90 - angle) * G_PI / 180);
    if (!(sides[i] > 0 && sides[i] < MAX_PIXEL_ANGSTROM))
      return;
  }

  const gdouble by = sqrt (1 - cosines[2] * cosines[2]);
  const gdouble cy = (cosines[0] - cosines[1] * cosines[2]) / by;
  const gdouble cz = sqrt (1 - cosines[1] * cosines[1] - cy * cy);
  const gdouble directions[3][3] = { { 1, 0, 0 }, { cosines[2], by, 0 },
    { cosines[1], cy, cz } };
  for (guint i = 0; cz > 0 && i < 3; i++)
    for (guint j = 0; j < 3; j++)
      edges[i][j] = sides[i] * directions[i][j];
}

static void
add_warning (XcorrArrayReader *reader, const XcorrMrcHeader *header,
    XcorrAxisOrder order, guint64 extra_bytes)
{
  if (extra_bytes > 0)
    xcorr_array_reader_warn (reader,
        "%" G_GUINT64_FORMAT " bytes follow the array, and are not read",
        extra_bytes);
  if (is_sign_guessed (header))
    xcorr_array_reader_warn (reader,
        "its header leaves the sign of its bytes in doubt, and they are read "
        "as "
        "%s; to choose, set format, shape and header-bytes=%" G_GUINT64_FORMAT,
        xc_format_name (format_of (header)), data_offset (header));
  if (order == XCORR_AXIS_ORDER_AUTO && is_permuted (header))
    xcorr_array_reader_warn (reader,
        "the axes are stored and sent as %c:%c:%c; set axis-order=zyx to "
        "transpose them, or axis-order=stored",
        'w' + header->axes[2], 'w' + header->axes[1], 'w' + header->axes[0]);
}

static XcorrArrayReader *
open_file (
    const gchar *path, XcorrAxisOrder order, gboolean is_stack, GError **error)
{
  g_autoptr (XcorrDiskFile) file = xcorr_disk_file_open (path, error);
  XcorrDenseLayout layout = { .may_end_early = TRUE };
  XcorrMrcHeader header;

  if (file == NULL ||
      !read_header (file, &header, &layout.is_big_endian, error))
    return NULL;

  const gboolean has_nibbles = header.mode == XCORR_MRC_MODE_NIBBLES;
  const gboolean transposes =
      order == XCORR_AXIS_ORDER_ZYX && is_permuted (&header);
  if (has_nibbles && transposes) {
    xcorr_file_fail (error,
        "%s holds four-bit numbers, which cannot be transposed; set "
        "axis-order=stored",
        path);
    return NULL;
  }
  layout.shape = stored_shape (&header);
  layout.offset = data_offset (&header);
  group_sections (&header, is_stack || transposes, &layout.shape);
  if (transposes)
    order_as_zyx (&header, &layout);

  const guint64 extra_bytes =
      file->size - layout.offset - xcorr_shape_n_bytes (&layout.shape);
  XcorrArrayReader *reader =
      xcorr_dense_reader_new (g_steal_pointer (&file), &layout, error);
  if (reader == NULL)
    return NULL;
  reader->pixel_angstrom = pixel_size (&header);
  find_voxel_edges (&header, reader->voxel_edges);
  add_warning (reader, &header, order, extra_bytes);
  return has_nibbles ? widen_nibbles (reader, header.sizes[0]) : reader;
}

XcorrArrayReader *
xcorr_mrc_open (
    const gchar *path, const XcorrReadOptions *options, GError **error)
{
  return open_file (path, options->axis_order, FALSE, error);
}

XcorrArrayReader *
xcorr_mrc_open_stack (
    const gchar *path, const XcorrReadOptions *options, GError **error)
{
  return open_file (path, options->axis_order, TRUE, error);
}
