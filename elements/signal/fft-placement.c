#include "elements/signal/fft-placement.h"

#include "plugin/error.h"

gboolean
xcorr_fft_placement_is_set (const XcorrFftPlacement *placement)
{
  return placement->offset != NULL || placement->indices != NULL;
}

static gboolean
read_number (const gchar *text, gint64 lowest, gint64 highest, gint64 *number)
{
  return g_ascii_string_to_signed (text, 10, lowest, highest, number, NULL);
}

static gboolean
read_offset (
    const gchar *text, gint64 length, gboolean is_half, XcFftSamples *samples)
{
  const gboolean is_at_origin = g_str_equal (text, "origin");
  gint64 first = -(gint64) (samples->count / 2);

  /* A half axis has only the frequencies after the origin. */
  if (is_at_origin && is_half)
    return TRUE;
  if (g_str_equal (text, "centre"))
    first += length / 2;
  else if (!is_at_origin && !read_number (text, -length, length - 1, &first))
    return FALSE;

  samples->first = (gsize) ((first + length) % length);
  samples->selection = XC_FFT_RUN;
  return TRUE;
}

/* Reads INDEX, START:STOP or START:STOP:STEP. */
static gboolean
add_indices (const gchar *text, gint64 length, GArray *positions)
{
  g_auto (GStrv) words = g_strsplit (text, ":", 3);
  gint64 start = 0, step = 1;

  if (words[0] == NULL || !read_number (words[0], -length, length - 1, &start))
    return FALSE;

  gint64 stop = start + 1;
  if (words[1] != NULL &&
      (!read_number (words[1], start + 1, length, &stop) ||
          (words[2] != NULL && !read_number (words[2], 1, length, &step))))
    return FALSE;
  for (gint64 index = start; index < stop; index += step) {
    const gsize position = (gsize) ((index + length) % length);

    g_array_append_val (positions, position);
  }
  return TRUE;
}

static gboolean
read_list (
    const gchar *text, gint64 length, XcFftSamples *samples, GPtrArray *lists)
{
  g_auto (GStrv) items = g_strsplit (text, ",", -1);
  GArray *positions = g_array_new (FALSE, FALSE, sizeof (gsize));
  gboolean is_valid = items[0] != NULL;

  for (gchar **item = items; is_valid && *item != NULL; item++)
    is_valid = add_indices (*item, length, positions);
  *samples =
      (XcFftSamples){ .selection = XC_FFT_LIST, .count = positions->len };
  samples->positions = (gsize *) (gpointer) g_array_free (positions, FALSE);
  g_ptr_array_add (lists, (gpointer) samples->positions);
  return is_valid;
}

gboolean
xcorr_fft_placement_apply (const XcorrFftPlacement *placement, XcFftSpec *spec,
    gboolean is_input, gboolean has_half_axis, GPtrArray *lists, GError **error)
{
  const gchar *side = is_input ? "input" : "output";
  g_auto (GStrv) offsets =
      g_strsplit (placement->offset != NULL ? placement->offset : "0", "x", -1);
  g_auto (GStrv) indices = g_strsplit (
      placement->indices != NULL ? placement->indices : "all", "x", -1);
  const guint n_offsets = g_strv_length (offsets);
  const guint n_indices = g_strv_length (indices);

  if (n_offsets != 1 && n_offsets != spec->rank)
    return GST_XCORR_BAD_SETTINGS (error,
        "%s-offset=%s has %u axes, but the rank is %u", side, placement->offset,
        n_offsets, spec->rank);
  if (n_indices != 1 && n_indices != spec->rank)
    return GST_XCORR_BAD_SETTINGS (error,
        "%s-indices=%s has %u axes, but the rank is %u", side,
        placement->indices, n_indices, spec->rank);

  for (guint i = 0; i < spec->rank; i++) {
    XcFftAxis *axis = &spec->axes[i];
    XcFftSamples *samples = is_input ? &axis->input : &axis->output;
    const gint64 length = (gint64) axis->length;
    const gchar *offset = offsets[i % n_offsets];
    const gchar *list = indices[i % n_indices];
    const gboolean is_half = has_half_axis && i + 1 == spec->rank;
    const gsize n_stored = xc_fft_stored_count (samples, is_half);

    if (placement->offset != NULL &&
        !read_offset (offset, length, is_half, samples))
      return GST_XCORR_BAD_SETTINGS (error,
          "%s-offset has '%s' for an axis of size %zu; give centre, origin or "
          "an index from -%zu to %zu",
          side, offset, axis->length, axis->length, axis->length - 1);
    if (samples->selection == XC_FFT_RUN)
      samples->count = n_stored;
    if (!g_str_equal (list, "all") && !read_list (list, length, samples, lists))
      return GST_XCORR_BAD_SETTINGS (error,
          "%s-indices has '%s' for an axis of size %zu; give all, or indices "
          "from -%zu to %zu and ranges START:STOP:STEP, as in 0,4:10:2,-1",
          side, list, axis->length, axis->length, axis->length - 1);
    if (is_input && xc_fft_stored_count (samples, is_half) != n_stored)
      return GST_XCORR_BAD_SETTINGS (error,
          "input-indices lists %zu indices for an axis that holds %zu samples",
          samples->count, n_stored);
  }
  return TRUE;
}
