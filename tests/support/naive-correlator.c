#include "tests/support/naive-correlator.h"

#include <math.h>
#include <string.h>

typedef struct {
  gboolean is_complex;
  gboolean is_float;
  gsize part_bits;
} Format;

static Format
parse_format (const gchar *name)
{
  const gboolean is_complex = name[0] == 'c';

  return (Format){ is_complex, name[is_complex] == 'f',
    g_ascii_strtoull (name + is_complex + 1, NULL, 10) };
}

gsize
naive_number_bytes (const gchar *format)
{
  const Format parsed = parse_format (format);

  return parsed.part_bits * (parsed.is_complex ? 2 : 1) / 8;
}

static gdouble
read_part (Format format, const guint8 *data, gsize number, gsize part)
{
  const gsize index = format.is_complex ? 2 * number + part : number;

  if (part == 1 && !format.is_complex)
    return 0;
  if (format.is_float)
    return ((const gfloat *) data)[index];
  if (format.part_bits == 16)
    return ((const gint16 *) data)[index];
  if (format.part_bits == 8)
    return ((const gint8 *) data)[index];

  const gint nibble = part == 0 ? data[number] / 16 : data[number] % 16;
  return nibble < 8 ? nibble : nibble - 16;
}

static gboolean
is_valid (const NaiveVoltages *voltages, gsize input, gsize channel, gsize t)
{
  return voltages->valid == NULL ||
      voltages->valid[(input / voltages->n_pols * voltages->n_mask_channels +
                          channel % voltages->n_mask_channels) *
              voltages->n_samples +
          t] != 0;
}

static gsize
number_of (const NaiveVoltages *voltages, gsize input, gsize channel, gsize t)
{
  const gsize row = input / voltages->n_pols * voltages->n_channels + channel;

  return (row * voltages->n_samples + t) * voltages->n_pols +
      input % voltages->n_pols;
}

NaiveSum
naive_correlate (const NaiveVoltages *voltages, gsize channel, gsize a, gsize b,
    gsize start, gsize end)
{
  const Format format = parse_format (voltages->format);
  const gsize a_first = number_of (voltages, a, channel, 0);
  const gsize b_first = number_of (voltages, b, channel, 0);
  NaiveSum sum = { 0 };

  for (gsize t = start; t < end; t++) {
    if (!is_valid (voltages, a, channel, t) ||
        !is_valid (voltages, b, channel, t))
      continue;

    const gsize step = t * voltages->n_pols;
    const gdouble a_re = read_part (format, voltages->data, a_first + step, 0);
    const gdouble a_im = read_part (format, voltages->data, a_first + step, 1);
    const gdouble b_re = read_part (format, voltages->data, b_first + step, 0);
    const gdouble b_im = read_part (format, voltages->data, b_first + step, 1);
    sum.re += (long double) (a_re * b_re) + a_im * b_im;
    sum.im += (long double) (a_im * b_re) - a_re * b_im;
    sum.magnitude += (fabs (a_re) + fabs (a_im)) * (fabs (b_re) + fabs (b_im));
    sum.n_valid++;
  }
  return sum;
}
