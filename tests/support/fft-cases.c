#include "tests/support/fft-cases.h"

#include <math.h>

#include "tests/support/numbers.h"

#define MOST_POINTS 6000
#define PICK(choices) (choices)[fft_draw (G_N_ELEMENTS (choices))]

static gboolean
is_spectrum (XcFftOperation operation, gboolean is_input)
{
  return operation == (is_input ? XC_FFT_INVERSE : XC_FFT_FORWARD);
}

FftCase
fft_whole_case (
    XcFftOperation operation, gboolean is_real, const gsize *lengths)
{
  const XcFormat data = is_real ? XC_FORMAT_F32 : XC_FORMAT_CF32;
  FftCase test = { .n_arrays = 1,
    .spec = { .operation = operation,
        .input_format = is_spectrum (operation, TRUE) ? XC_FORMAT_CF32 : data,
        .output_format = is_spectrum (operation, FALSE) ? XC_FORMAT_CF32 : data,
        .reference_format = XC_FORMAT_CF32,
        .scale = 1 } };

  for (guint i = 0; i < XC_FFT_MAX_RANK && lengths[i] > 0; i++) {
    XcFftAxis *axis = &test.spec.axes[test.spec.rank++];

    axis->length = axis->input.count = axis->output.count = lengths[i];
    if (operation <= XC_FFT_INVERSE)
      (operation == XC_FFT_INVERSE ? &axis->input : &axis->output)->selection =
          XC_FFT_BAND;
  }
  return test;
}

static gboolean
is_half (const XcFftSpec *spec, guint axis, gboolean is_input)
{
  return is_spectrum (spec->operation, is_input) && axis + 1 == spec->rank &&
      test_parts_in (is_input ? spec->output_format : spec->input_format) == 1;
}

XcFftSamples
fft_random_run (
    const XcFftSpec *spec, guint axis, gboolean is_input, gsize divisor)
{
  const gsize length = spec->axes[axis].length;
  const gboolean wraps = !is_half (spec, axis, is_input);
  const gsize room = wraps ? length : length / 2 + 1;
  const gsize count = 1 + fft_draw (MAX (room / divisor, 1));
  const gsize firsts[] = { 0, wraps ? length - count / 2 : room - count,
    fft_draw (wraps ? 2 * length : room - count + 1) };

  return (XcFftSamples){ XC_FFT_RUN, count, PICK (firsts), NULL };
}

static XcFftSamples
random_list (gsize room)
{
  gsize *positions = g_new0 (gsize, room);

  g_ptr_array_add (fft_lists, positions);
  for (gsize i = 0; i < room; i++) {
    const gsize other = fft_draw (2) ? i : fft_draw (i + 1);

    positions[i] = positions[other];
    positions[other] = i;
  }
  return (XcFftSamples){ XC_FFT_LIST, 1 + fft_draw (room), 0, positions };
}

static void
select_samples (XcFftSpec *spec, guint axis, gboolean is_input)
{
  const gsize length = spec->axes[axis].length;
  XcFftSamples *samples =
      is_input ? &spec->axes[axis].input : &spec->axes[axis].output;
  const gsize choice = fft_draw (6);

  if (choice == 0)
    *samples =
        random_list (is_half (spec, axis, is_input) ? length / 2 + 1 : length);
  else if (choice == 1)
    samples->count = 1 + fft_draw (length);
  else if (choice < 4)
    *samples = fft_random_run (spec, axis, is_input, choice == 2 ? 1 : 4);
}

static gsize
random_length (gsize most)
{
  const gsize any = 1 + fft_draw (MIN (most, fft_draw (3) ? 700 : 40));

  return fft_draw (3) ? xc_fft_good_length (any) : any;
}

static XcFormat
random_format (XcFormat like, gboolean is_double)
{
  const XcFormat wide = is_double ? XC_FORMAT_F64 : XC_FORMAT_F32;
  const XcFormat parts[] = { XC_FORMAT_F16, XC_FORMAT_F32, wide, wide, wide };
  const XcFormat part = PICK (parts);

  return test_parts_in (like) == 2 ? xc_format_complex_of (part) : part;
}

FftCase
fft_random_case (XcFftOperation operation, guint rank)
{
  gsize lengths[XC_FFT_MAX_RANK] = { 0 }, n_points = 1;

  for (guint i = 0, first = (guint) fft_draw (rank); i < rank; i++)
    n_points *= lengths[(first + i) % rank] =
        random_length (MAX (MOST_POINTS / n_points >> 2 * (rank - 1 - i), 1));

  FftCase test = fft_whole_case (operation, fft_draw (2) == 0, lengths);
  XcFftSpec *spec = &test.spec;
  for (guint axis = 0; axis < rank; axis++) {
    select_samples (spec, axis, TRUE);
    select_samples (spec, axis, FALSE);
  }
  spec->is_double = fft_draw (4) == 0;
  spec->is_natural = fft_draw (3) == 0;
  spec->input_format = random_format (spec->input_format, spec->is_double);
  spec->output_format = random_format (spec->output_format, spec->is_double);
  spec->reference_format = random_format (XC_FORMAT_CF32, spec->is_double);
  if (fft_draw (3) == 0)
    spec->input_pitch = spec->axes[rank - 1].input.count + fft_draw (4);
  if (fft_draw (3) == 0)
    spec->output_pitch = spec->axes[rank - 1].output.count + fft_draw (4);
  if (fft_draw (2) == 0 ||
      xc_format_part (spec->output_format) == XC_FORMAT_F16)
    spec->scale = -3 / sqrt ((gdouble) n_points);
  test.n_arrays = 1 + fft_draw (n_points < 200 ? 70 : 3);
  for (guint port = 0; port < 3; port++)
    test.offsets[port] = fft_draw (2);
  return test;
}
