/* Fast-food catalogues and Gadget snapshots. Both are made of Fortran's
 * records: a 32-bit count of bytes, those bytes, and the count again. */
#include <math.h>
#include <string.h>

#include "elements/formats/catalog/record-columns.h"
#include "elements/formats/file-error.h"
#include "elements/formats/numbers.h"

#define MARK_BYTES 4
#define FAST_FOOD_FIRST_BYTES 20
#define FAST_FOOD_MAX_COLUMNS 64
#define GADGET_HEADER_BYTES 256
#define GADGET_LABEL_BYTES 8
#define GADGET_N_FILES_AT 124
#define GADGET_BOX_SIZE_AT 128

typedef struct {
  XcorrColumnFile *file;
  XcorrDiskFile *disk;
  const gchar *type;
  gboolean is_big_endian;
  guint64 next; /* where the next record starts */
} Records;

static gboolean
read_numbers (const Records *records, guint64 offset, XcFormat format,
    gsize count, gpointer numbers, GError **error)
{
  const gsize size = count * xc_format_size (format);

  if (!xcorr_disk_file_check_reaches (records->disk, offset + size, error) ||
      !xcorr_disk_file_read (records->disk, offset, numbers, size, error))
    return FALSE;
  if (records->is_big_endian)
    xcorr_numbers_swap (format, numbers, size);
  return TRUE;
}

static gboolean
peek_size (const Records *records, guint32 *size, GError **error)
{
  return read_numbers (records, records->next, XC_FORMAT_U32, 1, size, error);
}

/* The counts of a record of 4 GiB or more have wrapped round. */
static gboolean
pass_record (Records *records, guint64 size, guint64 *start, GError **error)
{
  guint32 mark = 0;

  *start = records->next + MARK_BYTES;
  if (!peek_size (records, &mark, error) ||
      (mark == (guint32) size &&
          !read_numbers (
              records, *start + size, XC_FORMAT_U32, 1, &mark, error)))
    return FALSE;
  if (mark != (guint32) size)
    return xcorr_file_fail (error,
        "%s starts as a %s file, but its record at byte %" G_GUINT64_FORMAT
        " claims %u bytes, where its header calls for %" G_GUINT64_FORMAT,
        records->disk->name, records->type, records->next, mark, size);
  records->next = *start + size + MARK_BYTES;
  return TRUE;
}

/* Passes a record of @width floats or doubles for each row. */
static gboolean
pass_floats (Records *records, guint width, XcorrField *field, GError **error)
{
  const guint64 count = records->file->n_rows * width;
  guint32 size = 0;

  if (!peek_size (records, &size, error))
    return FALSE;
  *field = (XcorrField){ .is_big_endian = records->is_big_endian,
    .format = size == (guint32) (count * 8) && size != (guint32) (count * 4)
        ? XC_FORMAT_F64
        : XC_FORMAT_F32 };
  field->stride = width * xc_format_size (field->format);
  return pass_record (
      records, records->file->n_rows * field->stride, &field->start, error);
}

/* The first record is short, so only one order of its count's bytes fits. */
static gboolean
begin (Records *records, XcorrColumnSource *source, const gchar *type,
    GError **error)
{
  guint32 size = 0;

  *records = (Records){ .disk = source->disk, .type = type };
  records->file = xcorr_record_columns_new (source);
  if (!peek_size (records, &size, error))
    return FALSE;
  records->is_big_endian = size > GADGET_HEADER_BYTES;
  return TRUE;
}

static gboolean
describe_fast_food (Records *records, GError **error)
{
  guint32 counts[FAST_FOOD_FIRST_BYTES / 4];
  guint64 start;
  XcorrField field;

  if (!pass_record (records, sizeof counts, &start, error) ||
      !read_numbers (
          records, start, XC_FORMAT_U32, G_N_ELEMENTS (counts), counts, error))
    return FALSE;
  /* The simulation's parameters, and its redshift. */
  for (guint i = 0; i < 2; i++) {
    guint32 size = 0;

    if (!peek_size (records, &size, error) ||
        !pass_record (records, size, &start, error))
      return FALSE;
  }

  records->file->n_rows = counts[1];
  records->file->doubt = "a fast-food file may hold x y z or ra dec cz, and "
                         "does not say which";
  do {
    if (!pass_floats (records, 1, &field, error))
      return FALSE;
    xcorr_record_columns_add (records->file, NULL, NULL, 1, field);
  } while (records->next < records->disk->size &&
      records->file->columns->len < FAST_FOOD_MAX_COLUMNS);
  return TRUE;
}

/* Format 2 has a record with a name before each block. */
static gboolean
pass_label (Records *records, const gchar *wanted, GError **error)
{
  gchar label[4];
  guint64 start;

  return pass_record (records, GADGET_LABEL_BYTES, &start, error) &&
      read_numbers (records, start, XC_FORMAT_U8, sizeof label, label, error) &&
      (memcmp (label, wanted, strlen (wanted)) == 0 ||
          xcorr_file_fail (error,
              "%s starts as a Gadget file, but its block at byte "
              "%" G_GUINT64_FORMAT " is not %s",
              records->disk->name, start, wanted));
}

static gboolean
read_gadget_header (Records *records, GError **error)
{
  XcorrColumnFile *file = records->file;
  guint32 counts[XCORR_MAX_RUNS];
  guint64 start;

  if (!pass_record (records, GADGET_HEADER_BYTES, &start, error) ||
      !read_numbers (
          records, start, XC_FORMAT_U32, XCORR_MAX_RUNS, counts, error) ||
      !read_numbers (records, start + GADGET_N_FILES_AT, XC_FORMAT_U32, 1,
          &file->n_parts, error) ||
      !read_numbers (records, start + GADGET_BOX_SIZE_AT, XC_FORMAT_F64, 1,
          &file->box_size, error))
    return FALSE;
  for (guint i = 0; i < XCORR_MAX_RUNS; i++)
    ((XcorrRecordColumns *) file)->run_ends[i] = file->n_rows += counts[i];
  return (isfinite (file->box_size) && file->box_size >= 0) ||
      xcorr_file_fail (error,
          "%s starts as a Gadget file, but its box has the side %g", file->path,
          file->box_size);
}

static void
add_vector (XcorrColumnFile *file, const gchar *prefix, XcorrField field)
{
  for (const gchar *axis = "xyz"; *axis != '\0'; axis++) {
    g_autofree gchar *name = g_strdup_printf ("%s%c", prefix, *axis);

    xcorr_record_columns_add (file, name, NULL, 1, field);
    field.offset += xc_format_size (field.format);
  }
}

static gboolean
describe_gadget (Records *records, GError **error)
{
  XcorrColumnFile *file = records->file;
  XcorrField field = { .format = XC_FORMAT_F32 };
  guint32 size = 0;

  if (!peek_size (records, &size, error))
    return FALSE;

  const gboolean has_labels = size == GADGET_LABEL_BYTES;
  if ((has_labels && !pass_label (records, "HEAD", error)) ||
      !read_gadget_header (records, error))
    return FALSE;

  /* A part without particles has no blocks. */
  const gboolean is_empty = file->n_rows == 0;
  if (!is_empty &&
      ((has_labels && !pass_label (records, "POS", error)) ||
          !pass_floats (records, 3, &field, error)))
    return FALSE;
  add_vector (file, "", field);
  xcorr_record_columns_add (file, "type", NULL, 1,
      (XcorrField){ .kind = XCORR_FIELD_RUN, .format = XC_FORMAT_U8 });
  /* Some snapshots hold only positions. */
  if (is_empty ||
      ((!has_labels || pass_label (records, "VEL", NULL)) &&
          pass_floats (records, 3, &field, NULL)))
    add_vector (file, "v", field);
  file->has_names = TRUE;
  return TRUE;
}

static XcorrColumnFile *
open_records (XcorrColumnSource *source, const gchar *type,
    gboolean (*describe) (Records *, GError **), GError **error)
{
  Records records;

  if (!begin (&records, source, type, error) || !describe (&records, error))
    g_clear_pointer (&records.file, xcorr_column_file_free);
  return records.file;
}

XcorrColumnFile *
xcorr_fast_food_open (XcorrColumnSource *source, GError **error)
{
  return open_records (source, "fast-food", describe_fast_food, error);
}

XcorrColumnFile *
xcorr_gadget_open (XcorrColumnSource *source, GError **error)
{
  return open_records (source, "Gadget", describe_gadget, error);
}
