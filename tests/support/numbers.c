#include "tests/support/numbers.h"

#include <float.h>
#include <math.h>
#include <string.h>

G_STATIC_ASSERT (LDBL_MANT_DIG >= 64);

typedef struct {
  gint width;
  gboolean is_signed;
  gint fraction_bits; /* 0 for an integer */
} Part;

static Part
part_of (XcFormat format)
{
  const gchar *name = xc_format_name (format);
  const gint width =
      (gint) (8 * xc_format_size (format) / test_parts_in (format));
  Part part = { width, name[0] != 'u', 0 };

  if (strstr (name, "bf") != NULL)
    part.fraction_bits = 7;
  else if (strchr (name, 'f') != NULL && width == 16)
    part.fraction_bits = 10;
  else if (strchr (name, 'f') != NULL)
    part.fraction_bits = width == 32 ? 23 : 52;
  return part;
}

guint
test_parts_in (XcFormat format)
{
  return xc_format_name (format)[0] == 'c' ? 2 : 1;
}

/* The exponent of infinities and NaNs. */
static gint
top_exponent (Part part)
{
  return (1 << (part.width - 1 - part.fraction_bits)) - 1;
}

static long double
decode_float (Part part, guint64 bits)
{
  const gint top = top_exponent (part);
  const gint exponent = (gint) (bits >> part.fraction_bits) & top;
  const guint64 one = G_GUINT64_CONSTANT (1) << part.fraction_bits;
  long double size = ldexpl (bits % one + (exponent > 0 ? one : 0),
      MAX (exponent, 1) - top / 2 - part.fraction_bits);

  if (exponent == top)
    size = bits % one == 0 ? INFINITY : NAN;
  return bits >> (part.width - 1) ? -size : size;
}

static guint64
encode_float (Part part, long double value)
{
  const gint top = top_exponent (part);
  const guint64 one = G_GUINT64_CONSTANT (1) << part.fraction_bits;
  const guint64 sign = (guint64) (signbit (value) != 0) << (part.width - 1);

  if (isnan (value))
    return top * one + one / 2;
  if (fabsl (value) >= ldexpl (2, top / 2))
    return sign + top * one;
  if (value == 0)
    return sign;

  const gint exponent = MAX (ilogbl (value) + top / 2, 1);
  const long double digits =
      ldexpl (fabsl (value), part.fraction_bits + top / 2 - exponent);
  return sign + (exponent - 1) * one + (guint64) rintl (digits);
}

static guint64
encode_integer (Part part, long double value)
{
  const long double range = ldexpl (1, part.width);
  const long double lowest = part.is_signed ? -range / 2 : 0;

  if (isnan (value))
    return 0;
  value = fminl (fmaxl (rintl (value), lowest), lowest + range - 1);
  return (guint64) (value < 0 ? value + range : value);
}

long double
test_get_part (XcFormat format, gconstpointer data, gsize index)
{
  const Part part = part_of (format);
  const guint8 *bytes = (const guint8 *) data + index * part.width / 8;
  guint64 bits = 0;

  if (format == XC_FORMAT_CI4)
    bits = index % 2 == 0 ? *bytes / 16 : *bytes % 16;
  else
    memcpy (&bits, bytes, part.width / 8);

  if (part.fraction_bits > 0)
    return decode_float (part, bits);
  if (part.is_signed && bits >> (part.width - 1))
    return (long double) bits - ldexpl (1, part.width);
  return (long double) bits;
}

void
test_set_part (XcFormat format, gpointer data, gsize index, long double value)
{
  const Part part = part_of (format);
  guint8 *bytes = (guint8 *) data + index * part.width / 8;
  const guint64 bits = part.fraction_bits > 0 ? encode_float (part, value)
                                              : encode_integer (part, value);

  if (format != XC_FORMAT_CI4)
    memcpy (bytes, &bits, part.width / 8);
  else if (index % 2 == 0)
    *bytes = (guint8) (bits * 16 + *bytes % 16);
  else
    *bytes = (guint8) (*bytes / 16 * 16 + bits);
}
