#include "elements/formats/numbers.h"

#include <math.h>
#include <string.h>

#include "kernels/runtime/half.h"

void
xcorr_numbers_swap (XcFormat format, gpointer data, gsize size)
{
  const gsize part_bytes = xc_format_size (xc_format_part (format));
  guint16 *shorts = data;
  guint32 *words = data;
  guint64 *longs = data;

  for (gsize i = 0; part_bytes == 2 && i < size / 2; i++)
    shorts[i] = __builtin_bswap16 (shorts[i]);
  for (gsize i = 0; part_bytes == 4 && i < size / 4; i++)
    words[i] = __builtin_bswap32 (words[i]);
  for (gsize i = 0; part_bytes == 8 && i < size / 8; i++)
    longs[i] = __builtin_bswap64 (longs[i]);
}

void
xcorr_numbers_flip_sign (XcFormat format, gpointer data, gsize size)
{
  const gsize step = xc_format_size (format);
  guint8 *bytes = data;

  for (gsize i = step - 1; i < size; i += step)
    bytes[i] ^= 0x80;
}

#define WIDEN(name, Type, convert) \
  case XC_FORMAT_##name: \
    for (gsize i = 0; i < count; i++) { \
      Type number; \
\
      memcpy ( \
          &number, (const guint8 *) data + i * sizeof number, sizeof number); \
      values[i] = (gdouble) convert (number); \
    } \
    break

void
xcorr_numbers_widen (
    XcFormat format, gconstpointer data, gsize count, gdouble *values)
{
  switch (format) {
    WIDEN (U8, guint8, );
    WIDEN (I8, gint8, );
    WIDEN (U16, guint16, );
    WIDEN (I16, gint16, );
    WIDEN (U32, guint32, );
    WIDEN (I32, gint32, );
    WIDEN (U64, guint64, );
    WIDEN (I64, gint64, );
    WIDEN (F16, guint16, xc_f16_to_float);
    WIDEN (BF16, guint16, xc_bf16_to_float);
    WIDEN (F32, gfloat, );
    default:
      memcpy (values, data, count * sizeof *values);
  }
}

static gboolean
store_integer (XcFormat format, gdouble value, gpointer number)
{
  gdouble stored;

  if (!(value >= -0x1p63 && value < 0x1p64))
    return FALSE;

  const guint64 bits = value < 0 ? (guint64) (gint64) value : (guint64) value;
  xcorr_numbers_widen (format, &bits, 1, &stored);
  if (stored == value)
    memcpy (number, &bits, xc_format_size (format));
  return stored == value;
}

gboolean
xcorr_number_store (XcFormat format, gdouble value, gpointer number)
{
  const gfloat single = (gfloat) value;
  const guint16 half = format == XC_FORMAT_F16 ? xc_f16_from_float (single)
                                               : xc_bf16_from_float (single);

  if (xc_format_is_integer (format))
    return store_integer (format, value, number);
  if (format == XC_FORMAT_F64)
    memcpy (number, &value, sizeof value);
  else if (format == XC_FORMAT_F32)
    memcpy (number, &single, sizeof single);
  else
    memcpy (number, &half, sizeof half);
  return TRUE;
}

XcorrNoData
xcorr_no_data_parse (const gchar *text)
{
  g_autofree gchar *word = g_strstrip (g_strdup (text != NULL ? text : ""));
  gchar *end;
  const gdouble value = g_ascii_strtod (word, &end);

  return (XcorrNoData){ end != word && *end == '\0', value };
}

gchar *
xcorr_no_data_to_string (gdouble value)
{
  gchar text[G_ASCII_DTOSTR_BUF_SIZE];

  return g_strdup (
      isnan (value) ? "nan" : g_ascii_dtostr (text, sizeof text, value));
}
