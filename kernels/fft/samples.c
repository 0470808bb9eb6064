#include <stdlib.h>
#include <string.h>

#include "kernels/fft/pass.h"

size_t
xc_fft_stored_count (const XcFftSamples *samples, bool is_half_axis)
{
  return samples->selection == XC_FFT_BAND && is_half_axis
      ? samples->count / 2 + 1
      : samples->count;
}

size_t
xc_fft_good_length (size_t length)
{
  size_t best = SIZE_MAX;

  for (size_t fives = 1; fives < best; fives *= 5)
    for (size_t odd = fives; odd < best; odd *= 3) {
      size_t product = odd;

      while (product < length)
        product *= 2;
      best = XC_MIN (best, product);
    }
  return best;
}

static bool
enter_list (XcContext *context, const XcFftSamples *list, size_t n_positions,
    uint32_t *indices)
{
  for (size_t i = 0; i < list->count; i++) {
    const size_t position = list->positions[i];

    if (position >= n_positions)
      return xc_fail (&context->error, XC_ERROR_INVALID,
          "the index %zu is past its axis, whose last is %zu", position,
          n_positions - 1);
    if (indices[position] != XC_FFT_ABSENT)
      return xc_fail (&context->error, XC_ERROR_INVALID,
          "the index %zu is listed twice", position);
    indices[position] = (uint32_t) i;
  }
  return true;
}

static void
enter_band (uint32_t count, size_t length, bool is_half_axis, bool is_input,
    uint32_t *indices)
{
  const uint32_t highest = count / 2;

  for (uint32_t i = 0; i < (is_half_axis ? highest + 1 : count); i++)
    indices[is_half_axis || 2 * i < count ? i : length - count + i] = i;
  if (is_input && count % 2 == 0) {
    indices[highest] = highest + XC_FFT_HALVED;
    indices[length - highest] = highest + XC_FFT_HALVED;
  }
}

static bool
make_table (XcContext *context, const XcFftSamples *samples, size_t length,
    bool is_half_axis, bool is_input, XcScratch *table)
{
  const size_t size = length * sizeof (uint32_t);
  uint32_t *indices = xc_host_alloc (size, &context->error);
  bool is_made = true;

  if (indices == NULL)
    return false;
  memset (indices, 0xff, size);
  if (samples->selection == XC_FFT_LIST)
    is_made = enter_list (
        context, samples, is_half_axis ? length / 2 + 1 : length, indices);
  else
    enter_band (
        (uint32_t) samples->count, length, is_half_axis, is_input, indices);
  is_made = is_made && xc_scratch_upload (context, table, indices, size);
  free (indices);
  return is_made;
}

bool
xc_fft_place_samples (XcContext *context, const XcFftSamples *samples,
    size_t length, bool is_half_axis, bool is_input, XcFftSide *side,
    XcScratch *table)
{
  const bool is_run = samples->selection == XC_FFT_RUN;
  const bool is_band = samples->selection == XC_FFT_BAND;
  const size_t room = is_half_axis && !is_band ? length / 2 + 1 : length;

  if (samples->count == 0 || samples->count > room)
    return xc_fail (&context->error, XC_ERROR_INVALID,
        "%zu samples do not fit an axis that takes from 1 to %zu",
        samples->count, room);
  if (is_run && is_half_axis && samples->first > room - samples->count)
    return xc_fail (&context->error, XC_ERROR_INVALID,
        "%zu frequencies from %zu on go past the last of a half spectrum, %zu",
        samples->count, samples->first, room - 1);

  side->count = (uint32_t) xc_fft_stored_count (samples, is_half_axis);
  side->first = is_run ? (uint32_t) (samples->first % length) : 0;
  if (is_run || (is_band && samples->count == length))
    return true;
  if (!make_table (context, samples, length, is_half_axis, is_input, table))
    return false;
  side->indices = table->data;
  return true;
}
