#include "tests/support/naive-fft.h"

#include <math.h>

#include "tests/support/numbers.h"

enum {
  Z,
  Y,
  X
};

typedef struct {
  XcFormat format;
  gboolean is_half, is_swapped;
  XcFftSamples samples[3];
  gsize lengths[3], counts[3];
  gsize pitch, size, n_points;
} Port;

typedef struct {
  gdouble error, power;
} Sums;

/* Splits @n by its least factor. @roots[k * @step] is the k-th root of unity.
 */
static void
dft (const double complex *from, gsize step, double complex *to, gsize n,
    const double complex *roots, double complex *spare)
{
  gsize factor = 2;

  while (n % factor != 0 && factor < n)
    factor++;

  const gsize rest = n / factor;
  for (gsize j = 0; j < factor; j++)
    if (rest == 1)
      to[j] = from[j * step];
    else
      dft (from + j * step, step * factor, to + j * rest, rest, roots, spare);

  for (gsize k = 0; k < rest; k++) {
    for (gsize j = 0; j < factor; j++)
      spare[j] = to[j * rest + k];
    for (gsize out = k; out < n; out += rest) {
      double complex sum = spare[0];

      for (gsize j = 1, turn = out; j < factor; j++) {
        sum += spare[j] * roots[turn * step];
        turn += turn + out < n ? out : out - n;
      }
      to[out] = sum;
    }
  }
}

void
naive_dft (double complex *data, guint rank, const gsize *sizes, gint sign)
{
  gsize total = 1;

  for (guint axis = 0; axis < rank; axis++)
    total *= sizes[axis];
  for (gsize axis = 0, step = total; axis < rank; axis++) {
    const gsize n = sizes[axis];
    g_autofree double complex *roots = g_new (double complex, 4 * n);
    double complex *from = roots + n, *to = from + n;

    step /= n;
    for (gsize k = 0; k < n; k++)
      roots[k] =
          cexp (I * (gdouble) sign * 2 * G_PI * (gdouble) k / (gdouble) n);
    for (gsize line = 0; n > 1 && line < total / n; line++) {
      double complex *first = data + line / step * step * n + line % step;

      for (gsize k = 0; k < n; k++)
        from[k] = first[k * step];
      dft (from, 1, to, n, roots, to + n);
      for (gsize k = 0; k < n; k++)
        first[k * step] = to[k];
    }
  }
}

XcFormat
naive_fft_format (const XcFftSpec *spec, NaiveFftPort port)
{
  const XcFormat formats[] = { spec->input_format, spec->reference_format,
    spec->output_format };

  return formats[port];
}

static Port
port_of (const XcFftSpec *spec, NaiveFftPort which)
{
  const gboolean is_spectrum = which == NAIVE_FFT_REFERENCE ||
      spec->operation ==
          (which == NAIVE_FFT_INPUT ? XC_FFT_INVERSE : XC_FFT_FORWARD);
  const gsize pitches[] = { spec->input_pitch, 0, spec->output_pitch };
  Port port = { .format = naive_fft_format (spec, which),
    .is_half = is_spectrum &&
        test_parts_in (spec->input_format) +
                test_parts_in (spec->output_format) <
            4,
    .is_swapped =
        is_spectrum && (which == NAIVE_FFT_REFERENCE || !spec->is_natural) };

  for (guint i = Z; i <= X; i++) {
    const XcFftAxis axis = i + spec->rank >= 3
        ? spec->axes[i + spec->rank - 3]
        : (XcFftAxis){ 1, { .count = 1 }, { .count = 1 } };
    const XcFftSamples choices[] = { axis.input,
      { .selection = XC_FFT_BAND, .count = axis.length }, axis.output };

    port.lengths[i] = axis.length;
    port.samples[i] = choices[which];
    port.counts[i] = choices[which].count;
  }
  if (port.is_half && port.samples[X].selection == XC_FFT_BAND)
    port.counts[X] = port.counts[X] / 2 + 1;
  port.pitch = MAX (port.counts[X], is_spectrum ? 0 : pitches[which]);
  port.size = port.counts[Z] * port.counts[Y] * port.pitch;
  port.n_points = port.lengths[Z] * port.lengths[Y] * port.lengths[X];
  return port;
}

gsize
naive_fft_bytes (const XcFftSpec *spec, NaiveFftPort port)
{
  return port_of (spec, port).size *
      xc_format_size (naive_fft_format (spec, port));
}

static gsize
position_of (const Port *port, guint axis, gsize index)
{
  const XcFftSamples *samples = &port->samples[axis];

  g_assert (port->lengths[axis] > 0);
  if (samples->selection == XC_FFT_LIST)
    return samples->positions[index];
  if (samples->selection == XC_FFT_RUN)
    return (samples->first + index) % port->lengths[axis];
  return 2 * index < samples->count || (axis == X && port->is_half)
      ? index
      : port->lengths[axis] + index - samples->count;
}

static gsize
point_of (const Port *port, gsize z, gsize y, gsize x)
{
  return (position_of (port, Z, z) * port->lengths[Y] +
             position_of (port, Y, y)) *
      port->lengths[X] +
      position_of (port, X, x);
}

static double complex
stored_at (const Port *port, gconstpointer data, gsize z, gsize y, gsize x)
{
  const gsize index = port->is_swapped
      ? (z * port->counts[X] + x) * port->counts[Y] + y
      : (z * port->counts[Y] + y) * port->pitch + x;

  /* The sweep of all lengths has no time for the general way. */
  if (port->format == XC_FORMAT_F32)
    return ((const gfloat *) data)[index];
  if (port->format == XC_FORMAT_CF32)
    return ((const float complex *) data)[index];
  if (test_parts_in (port->format) == 1)
    return (gdouble) test_get_part (port->format, data, index);
  return (gdouble) test_get_part (port->format, data, 2 * index) +
      I * (gdouble) test_get_part (port->format, data, 2 * index + 1);
}

static void
share_highest (const Port *port, guint axis, double complex *whole, gsize step)
{
  const gsize count = port->samples[axis].count, n = port->lengths[axis];

  if (port->samples[axis].selection != XC_FFT_BAND || count % 2 || count == n)
    return;
  for (gsize line = 0; line < port->n_points / n; line++) {
    double complex *first = whole + line / step * step * n + line % step;
    double complex *plus = first + count / 2 * step;
    double complex *minus = first + (n - count / 2) * step;

    *plus = *minus = (*plus + *minus) / 2;
  }
}

static double complex *
spread (const Port *port, gconstpointer data)
{
  double complex *whole = g_new0 (double complex, port->n_points);

  for (gsize z = 0; z < port->counts[Z]; z++)
    for (gsize y = 0; y < port->counts[Y]; y++)
      for (gsize x = 0; x < port->counts[X]; x++)
        whole[point_of (port, z, y, x)] = stored_at (port, data, z, y, x);
  share_highest (port, X, whole, 1);
  share_highest (port, Y, whole, port->lengths[X]);
  share_highest (port, Z, whole, port->lengths[X] * port->lengths[Y]);
  return whole;
}

static gdouble
power_of (double complex value)
{
  return creal (value) * creal (value) + cimag (value) * cimag (value);
}

/* Returns how much the product magnifies the squared errors of @whole. */
static gdouble
multiply (const XcFftSpec *spec, double complex *whole, gconstpointer reference)
{
  const Port port = port_of (spec, NAIVE_FFT_REFERENCE);
  g_autofree double complex *other = spread (&port, reference);
  const gdouble count = (gdouble) port.n_points;
  gdouble power = 0, weakness = 0;

  for (gsize i = 0; i < port.n_points; i++) {
    const double complex own = whole[i];

    whole[i] =
        other[i] * (spec->operation == XC_FFT_CONVOLVE ? own : conj (own));
    if (spec->operation == XC_FFT_PHASE_CORRELATE && whole[i] != 0) {
      whole[i] /= cabs (whole[i]);
      power += power_of (own) / count;
      weakness += 1 / power_of (own) / count;
    }
  }
  return MAX (power * weakness, 1);
}

/* The frequencies that a half spectrum leaves out mirror those that it has. */
static void
invert (const Port *output, double complex *whole)
{
  const gsize n = output->lengths[X];
  const gboolean is_real = test_parts_in (output->format) == 1;

  for (gsize row = 0; is_real && row < output->n_points; row += n)
    for (gsize x = 1; x < n; x++)
      if (2 * x != n)
        whole[row + x] *= 2 * x < n ? 2 : 0;
  naive_dft (whole, 3, output->lengths, 1);
  for (gsize i = 0; is_real && i < output->n_points; i++)
    whole[i] = creal (whole[i]);
}

static Sums
compare (const XcFftSpec *spec, const Port *port, const double complex *whole,
    gconstpointer data)
{
  const gsize n_kept = port->counts[Z] * port->counts[Y] * port->counts[X];
  Sums sums = { 0, 0 };

  for (gsize z = 0; z < port->counts[Z]; z++)
    for (gsize y = 0; y < port->counts[Y]; y++)
      for (gsize x = 0; x < port->pitch; x++) {
        const double complex actual = stored_at (port, data, z, y, x);

        if (x < port->counts[X])
          sums.error +=
              power_of (actual - spec->scale * whole[point_of (port, z, y, x)]);
        else if (actual != 0)
          sums.error = INFINITY;
      }
  for (gsize i = 0; i < port->n_points; i++)
    sums.power += power_of (spec->scale * whole[i]);
  return (Sums){ sums.error / (gdouble) n_kept,
    sums.power / (gdouble) port->n_points };
}

gdouble
naive_fft_error (const XcFftSpec *spec, gconstpointer input,
    gconstpointer reference, gconstpointer output, gsize n_arrays)
{
  const Port from = port_of (spec, NAIVE_FFT_INPUT);
  const Port to = port_of (spec, NAIVE_FFT_OUTPUT);
  Sums total = { 0, 0 };

  for (gsize i = 0; i < n_arrays; i++) {
    g_autofree double complex *whole = spread (&from,
        (const guint8 *) input + i * from.size * xc_format_size (from.format));
    gdouble magnified = 1;

    if (spec->operation != XC_FFT_INVERSE)
      naive_dft (whole, 3, from.lengths, -1);
    if (spec->operation > XC_FFT_INVERSE)
      magnified = multiply (spec, whole, reference);
    if (spec->operation != XC_FFT_FORWARD)
      invert (&to, whole);

    const Sums sums = compare (spec, &to, whole,
        (const guint8 *) output + i * to.size * xc_format_size (to.format));
    total.error += sums.error / magnified;
    total.power += sums.power;
  }
  return total.error == 0 ? 0 : sqrt (total.error / total.power);
}

gdouble
naive_fft_tolerance (const XcFftSpec *spec)
{
  const XcFormat part = xc_format_part (spec->output_format);

  if (part == XC_FORMAT_F16)
    return 1e-3;
  return part == XC_FORMAT_F32 ? 1e-6 : 1e-13;
}
