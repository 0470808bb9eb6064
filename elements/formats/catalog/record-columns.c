#include "elements/formats/catalog/record-columns.h"

#include <math.h>
#include <string.h>

#include "elements/formats/numbers.h"
#include "elements/formats/text/decimal.h"

#define STEP_ROWS 512

static inline void
gather (const gchar *from, gsize stride, gsize count, gsize size, guint8 *to)
{
  for (gsize i = 0; i < count; i++)
    memcpy (to + i * size, from + i * stride, size);
}

static void
decode_numbers (
    const XcorrField *field, const gchar *from, gsize count, gdouble *values)
{
  const gsize size = xc_format_size (field->format);
  guint64 words[STEP_ROWS];
  guint8 *packed = (guint8 *) words;

  /* A constant size makes each copy one instruction. */
  if (size == 8)
    gather (from, field->stride, count, 8, packed);
  else if (size == 4)
    gather (from, field->stride, count, 4, packed);
  else
    gather (from, field->stride, count, size, packed);
  if (field->is_big_endian)
    xcorr_numbers_swap (field->format, packed, count * size);
  xcorr_numbers_widen (field->format, packed, count, values);

  /* Unsigned 64-bit numbers would lose their low bits before the shift. */
  const gboolean is_u64 = field->format == XC_FORMAT_I64 && field->scale == 1 &&
      field->zero == 0x1p63;
  for (gsize i = 0; field->is_scaled && i < count; i++)
    values[i] = is_u64 ? (gdouble) (words[i] ^ G_GUINT64_CONSTANT (1) << 63)
                       : values[i] * field->scale + field->zero;
  for (gsize i = 0; field->has_null && i < count; i++)
    if (memcmp (packed + i * size, &field->null, size) == 0)
      values[i] = NAN;
}

static gdouble
decode_digits (const XcorrField *field, const gchar *start)
{
  const gchar *end = start + field->n_digits;
  gdouble value;

  while (start < end && *start == ' ')
    start++;
  while (start < end && end[-1] == ' ')
    end--;

  const gsize length = (gsize) (end - start);
  if ((strlen (field->null_text) == length &&
          memcmp (field->null_text, start, length) == 0) ||
      !xcorr_decimal_parse (start, end, '.', &value))
    return NAN;
  if (memchr (start, '.', length) == NULL)
    value /= pow (10, field->n_decimals);
  return field->is_scaled ? value * field->scale + field->zero : value;
}

static gdouble
decode_logical (gchar letter)
{
  if (letter == 'T')
    return 1;
  return letter == 'F' ? 0 : NAN;
}

void
xcorr_field_decode (const XcorrField *field, const gchar *records, gsize n_rows,
    gdouble *values)
{
  const gsize step = field->kind == XCORR_FIELD_NUMBER ? STEP_ROWS : 1;

  for (gsize row = 0; row < n_rows; row += step) {
    const gchar *from = records + row * field->stride + field->offset;

    if (field->kind == XCORR_FIELD_NUMBER)
      decode_numbers (field, from, MIN (step, n_rows - row), values + row);
    else if (field->kind == XCORR_FIELD_DIGITS)
      values[row] = decode_digits (field, from);
    else
      values[row] = decode_logical (*from);
  }
}

static const XcorrField *
field_in_slot (const XcorrRecordColumns *self, guint slot)
{
  const gint column = xcorr_column_in_slot (&self->file, slot);

  return column >= 0 ? &g_array_index (self->fields, XcorrField, column) : NULL;
}

static gboolean
start (XcorrColumnFile *file, GError **error)
{
  const XcorrRecordColumns *self = (XcorrRecordColumns *) file;

  for (guint slot = 0; slot < file->slots->len; slot++) {
    const XcorrField *field = field_in_slot (self, slot);
    guint64 end;

    if (field == NULL || field->stride == 0)
      continue;
    if (!g_uint64_checked_mul (&end, field->stride, file->n_rows) ||
        !g_uint64_checked_add (&end, end, field->start))
      end = G_MAXUINT64;
    if (!xcorr_disk_file_check_reaches (self->disk, end, error))
      return FALSE;
    xcorr_column_file_limit_batch (file, field->stride);
  }
  return TRUE;
}

static void
number_runs (
    const XcorrRecordColumns *self, const XcorrBatch *batch, gdouble *values)
{
  guint run = 0;

  for (gsize row = 0; row < batch->n_rows; row++) {
    while (batch->first_row + row >= self->run_ends[run])
      run++;
    values[row] = run;
  }
}

static gboolean
decode (const XcorrColumnFile *file, XcorrBatch *batch, GError **error)
{
  const XcorrRecordColumns *self = (const XcorrRecordColumns *) file;
  const XcorrField *loaded = NULL;

  for (guint slot = 0; slot < file->slots->len; slot++) {
    const XcorrField *field = field_in_slot (self, slot);
    gdouble *values = batch->values + slot * batch->room;

    if (field == NULL)
      continue;
    if (field->kind == XCORR_FIELD_RUN) {
      number_runs (self, batch, values);
      continue;
    }
    if (loaded == NULL || loaded->start != field->start) {
      g_string_set_size (batch->bytes, batch->n_rows * field->stride);
      if (!xcorr_disk_file_read (self->disk,
              field->start + batch->first_row * field->stride,
              batch->bytes->str, batch->bytes->len, error))
        return FALSE;
      loaded = field;
    }
    xcorr_field_decode (field, batch->bytes->str, batch->n_rows, values);
  }
  return TRUE;
}

static void
clear (XcorrColumnFile *file)
{
  XcorrRecordColumns *self = (XcorrRecordColumns *) file;

  xcorr_disk_file_free (self->disk);
  g_array_unref (self->fields);
}

XcorrColumnFile *
xcorr_record_columns_new (XcorrColumnSource *source)
{
  static const XcorrColumnMethods methods = { start,
    xcorr_column_file_take_range, decode, NULL, clear, NULL };
  XcorrRecordColumns *self =
      xcorr_column_file_new (sizeof *self, &methods, source->disk->name);

  self->disk = g_steal_pointer (&source->disk);
  self->fields = g_array_new (FALSE, FALSE, sizeof (XcorrField));
  return &self->file;
}

void
xcorr_record_columns_add (XcorrColumnFile *file, const gchar *name,
    const gchar *unit, guint64 width, XcorrField field)
{
  GArray *fields = ((XcorrRecordColumns *) file)->fields;

  xcorr_column_file_add (file, name, unit, width,
      field.format != XC_FORMAT_UNKNOWN &&
          !xc_format_is_complex (field.format));
  while (fields->len < file->columns->len) {
    g_array_append_val (fields, field);
    field.offset += xc_format_size (field.format);
  }
}
