#include "elements/formats/voltage/guppi-header.h"

#include <math.h>
#include <string.h>

/* Writers round CHAN_BW and OBSBW to as few as six digits. */
#define BANDWIDTH_TOLERANCE 1e-4

static gboolean
is_time_slowest (const XcorrKeywords *keys)
{
  return xcorr_keywords_is (keys, "PKTFMT", "SIMPLE");
}

static gboolean
is_float (const XcorrKeywords *keys)
{
  return xcorr_keywords_is (keys, "DATATYPE", "FLOAT");
}

static gboolean
read_coding (XcorrKeywords *keys, XcorrRecording *recording,
    XcorrSampleLayout *layout, GError **error)
{
  static const struct {
    gint64 bits;
    gboolean is_float;
    XcorrCoding coding;
    XcFormat format;
  } codings[] = {
    { 2, FALSE, XCORR_CODING_TWO_BIT, XC_FORMAT_CF32 },
    { 4, FALSE, XCORR_CODING_PLAIN, XC_FORMAT_CI4 },
    { 8, FALSE, XCORR_CODING_PLAIN, XC_FORMAT_CI8 },
    { 16, FALSE, XCORR_CODING_PLAIN, XC_FORMAT_CI16 },
    { 16, TRUE, XCORR_CODING_HALF, XC_FORMAT_CF32 },
    { 32, TRUE, XCORR_CODING_PLAIN, XC_FORMAT_CF32 },
  };
  const gint64 bits = xcorr_keywords_integer_or (keys, "NBITS", 1, 64, 8);

  if (!xcorr_keywords_check (keys, error))
    return FALSE;
  for (gsize i = 0; i < G_N_ELEMENTS (codings); i++) {
    if (codings[i].bits == bits && codings[i].is_float == is_float (keys)) {
      recording->format = codings[i].format;
      layout->coding = codings[i].coding;
      layout->sample_bits = 2 * (guint) bits;
      return TRUE;
    }
  }
  return xcorr_recording_fail (error,
      "NBITS is %d in %s, but it must be 2, 4, 8 or 16 for integers, and 16 or "
      "32 with DATATYPE 'FLOAT'",
      (gint) bits, xcorr_keywords_origin (keys));
}

static gboolean
read_shape (const XcorrGuppiBlock *block, XcorrRecording *recording,
    XcorrSampleLayout *layout, GError **error)
{
  XcorrKeywords *keys = block->keys;
  const gchar *origin = xcorr_keywords_origin (keys);
  const guint n_rows = (guint) xcorr_keywords_integer (
      keys, "OBSNCHAN", 1, XCORR_RECORDING_MAX_SIZE);
  const guint n_antennas = (guint) xcorr_keywords_integer_or (
      keys, "NANTS", 1, XCORR_RECORDING_MAX_SIZE, 1);
  const gint64 npol = xcorr_keywords_integer (keys, "NPOL", 1, 4);

  if (!xcorr_keywords_check (keys, error))
    return FALSE;
  if (npol == 3)
    return xcorr_recording_fail (
        error, "NPOL is 3 in %s, but it must be 1, 2 or 4", origin);
  if (n_rows % n_antennas != 0)
    return xcorr_recording_fail (error,
        "OBSNCHAN is %u in %s, but it counts the channels of all antennas, so "
        "it must be a multiple of NANTS, %u",
        n_rows, origin, n_antennas);

  recording->n_antennas = layout->sizes[XCORR_AXIS_ANT] = n_antennas;
  recording->n_channels = layout->sizes[XCORR_AXIS_CHAN] = n_rows / n_antennas;
  recording->n_pols = layout->sizes[XCORR_AXIS_POL] = npol == 1 ? 1 : 2;

  const guint64 time_bits = n_rows * recording->n_pols * layout->sample_bits;
  if (8 * block->data_size % time_bits != 0)
    return xcorr_recording_fail (error,
        "BLOCSIZE is %" G_GUINT64_FORMAT " in %s, but it must hold a whole "
        "number of times, and by OBSNCHAN, NPOL and NBITS each takes "
        "%" G_GUINT64_FORMAT " bits",
        block->data_size, origin, time_bits);
  layout->sizes[XCORR_AXIS_TIME] = 8 * block->data_size / time_bits;
  xcorr_sample_layout_set_order (
      layout, is_time_slowest (keys) ? "TAFP" : "AFTP");
  return TRUE;
}

static void
read_band (
    XcorrKeywords *keys, XcorrRecording *recording, const XcorrWarner *warner)
{
  const gdouble width = xcorr_keywords_nonzero (keys, "CHAN_BW", 6);
  const gdouble share = xcorr_keywords_nonzero (keys, "OBSBW", 6) /
      (gdouble) recording->n_channels;

  recording->band_centre_hz = xcorr_keywords_number (keys, "OBSFREQ", 6);
  recording->channel_width_hz = isnan (width) ? share : width;
  if (fabs (share - width) > BANDWIDTH_TOLERANCE * fabs (width))
    xcorr_warn (warner,
        "OBSBW is %s in %s, which is not %" G_GUINT64_FORMAT " channels of "
        "CHAN_BW %s; the frequencies follow CHAN_BW",
        xcorr_keywords_text (keys, "OBSBW"), xcorr_keywords_origin (keys),
        recording->n_channels, xcorr_keywords_text (keys, "CHAN_BW"));
}

static void
read_epoch (XcorrKeywords *keys, XcorrRecording *recording)
{
  if (xcorr_keywords_text (keys, "SYNCTIME") != NULL) {
    recording->has_epoch = TRUE;
    recording->epoch = xcorr_keywords_split_number (keys, "SYNCTIME");
  } else if (xcorr_keywords_text (keys, "STT_IMJD") != NULL) {
    const gint64 day =
        xcorr_keywords_integer (keys, "STT_IMJD", 0, 10 * 1000 * 1000);
    const gdouble offset = xcorr_keywords_number (keys, "STT_OFFS", 0);

    recording->has_epoch = TRUE;
    recording->epoch = xcorr_keywords_split_number (keys, "STT_SMJD");
    recording->epoch.whole +=
        (day - XCORR_MJD_OF_UNIX_EPOCH) * XCORR_SECONDS_PER_DAY;
    xcorr_recording_shift_epoch (recording, isnan (offset) ? 0 : offset);
  }
}

/* As in PSRFITS: X:Y or L:R, which FD_HAND -1 swaps. */
static void
read_feeds (XcorrKeywords *keys, XcorrRecording *recording)
{
  const gboolean is_swapped = xcorr_keywords_number (keys, "FD_HAND", 0) < 0;
  const gsize size = 2 * recording->n_pols;

  if (xcorr_keywords_is (keys, "FD_POLN", "LIN"))
    g_strlcpy (recording->feeds, is_swapped ? "Y:X" : "X:Y", size);
  else if (xcorr_keywords_is (keys, "FD_POLN", "CIRC"))
    g_strlcpy (recording->feeds, is_swapped ? "R:L" : "L:R", size);
}

static void
read_antenna_names (const XcorrKeywords *keys, XcorrRecording *recording,
    const XcorrWarner *warner)
{
  g_autoptr (GStrvBuilder) builder = g_strv_builder_new ();

  for (guint i = 0;; i++) {
    g_autofree gchar *key = xcorr_guppi_antenna_key (i);
    const gchar *list = xcorr_keywords_text (keys, key);

    if (list == NULL)
      break;

    g_auto (GStrv) parts = g_strsplit (list, ",", 0);
    for (gchar **part = parts; *part != NULL; part++)
      if (g_strstrip (*part)[0] != '\0')
        g_strv_builder_add (builder, *part);
  }

  g_auto (GStrv) names = g_strv_builder_end (builder);
  const guint n_names = g_strv_length (names);
  if (n_names == recording->n_antennas)
    recording->antenna_names = g_steal_pointer (&names);
  else if (n_names > 0)
    xcorr_warn (warner,
        "ANTNMS names %u antennas in %s, but NANTS is %" G_GUINT64_FORMAT
        ", so the names are not used",
        n_names, xcorr_keywords_origin (keys), recording->n_antennas);
}

gboolean
xcorr_guppi_header_describe (const XcorrGuppiBlock *block,
    XcorrRecording *recording, XcorrSampleLayout *layout,
    const XcorrWarner *warner, GError **error)
{
  XcorrKeywords *keys = block->keys;

  if (!read_coding (keys, recording, layout, error) ||
      !read_shape (block, recording, layout, error))
    return FALSE;
  if (xcorr_keywords_text (keys, "NBITS") == NULL)
    xcorr_warn (warner, "%s has no NBITS, so it is taken to be 8",
        xcorr_keywords_origin (keys));

  read_band (keys, recording, warner);
  read_epoch (keys, recording);
  read_feeds (keys, recording);
  read_antenna_names (keys, recording, warner);
  xcorr_keywords_read_direction (keys, "RA_STR", "DEC_STR", recording, warner);
  recording->sample_period_s = xcorr_keywords_period (keys, "TBIN", 0);
  recording->dut1_s = xcorr_keywords_number (keys, "DUT1", 0);
  recording->telescope_name = g_strdup (xcorr_keywords_text (keys, "TELESCOP"));
  recording->instrument = g_strdup (xcorr_keywords_text (keys, "BACKEND"));
  recording->source_name = g_strdup (xcorr_keywords_text (keys, "SRC_NAME"));
  return xcorr_keywords_check (keys, error);
}

static gboolean
refuse_change (const XcorrKeywords *first, const XcorrKeywords *later,
    const gchar *key, GError **error)
{
  const gchar *before = xcorr_keywords_text (first, key);

  return xcorr_recording_fail (error,
      "%s is %s in %s, but %s in the first block, and one stream cannot hold "
      "both; set samples to stop before that block",
      key, xcorr_keywords_text (later, key), xcorr_keywords_origin (later),
      before != NULL ? before : "absent");
}

gboolean
xcorr_guppi_header_check_same (
    XcorrKeywords *first, XcorrKeywords *later, GError **error)
{
  static const struct {
    const gchar *key;
    gdouble fallback;
  } numbers[] = { { "OBSNCHAN", 0 }, { "NANTS", 1 }, { "NPOL", 0 },
    { "NBITS", 8 }, { "BLOCSIZE", 0 }, { "OVERLAP", 0 }, { "PIPERBLK", 0 },
    { "OBSFREQ", 0 }, { "CHAN_BW", 0 }, { "TBIN", 0 }, { "SYNCTIME", 0 } };

  /* A later header may leave out what has not changed. */
  for (gsize i = 0; i < G_N_ELEMENTS (numbers); i++) {
    const gdouble before = xcorr_keywords_number (first, numbers[i].key, 0);
    const gdouble after = xcorr_keywords_number (later, numbers[i].key, 0);

    if (!isnan (after) &&
        after != (isnan (before) ? numbers[i].fallback : before))
      return refuse_change (first, later, numbers[i].key, error);
  }
  if (xcorr_keywords_text (later, "PKTFMT") != NULL &&
      is_time_slowest (later) != is_time_slowest (first))
    return refuse_change (first, later, "PKTFMT", error);
  if (xcorr_keywords_text (later, "DATATYPE") != NULL &&
      is_float (later) != is_float (first))
    return refuse_change (first, later, "DATATYPE", error);
  return xcorr_keywords_check (later, error);
}
