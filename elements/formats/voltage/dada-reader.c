#include "elements/formats/voltage/dada-reader.h"

#include <string.h>

#include "elements/formats/voltage/dada-header.h"

/* MeerKAT's beamformer has an order that no key states. */
#define MKBF_ORDER "PFT"
#define MKBF_GROUP_SAMPLES 256
#define MAX_OBS_OFFSET (G_GINT64_CONSTANT (1) << 61)

static gboolean
read_format (XcorrKeywords *keys, XcorrRecording *recording, GError **error)
{
  const gint64 bits = xcorr_keywords_integer (keys, "NBIT", -64, 64);
  const gint64 n_parts = xcorr_keywords_integer (keys, "NDIM", 1, 2);
  XcFormat part;

  if (!xcorr_keywords_check (keys, error))
    return FALSE;
  if (bits == 8)
    part = XC_FORMAT_I8;
  else if (bits == 16)
    part = XC_FORMAT_I16;
  else if (bits == 32 || bits == -32)
    part = XC_FORMAT_F32;
  else
    return xcorr_recording_fail (error,
        "NBIT is %d in %s, but it must be 8 or 16 (integers) or 32 (floats): "
        "the format does not say how other sizes are coded",
        (gint) bits, xcorr_keywords_origin (keys));
  recording->format = n_parts == 2 ? xc_format_complex_of (part) : part;
  return TRUE;
}

static gboolean
is_mkbf (const XcorrKeywords *keys)
{
  return xcorr_keywords_is (keys, "INSTRUMENT", "MKBF");
}

/* Returns: (transfer full): the axes of one group, or NULL if none is given. */
static gchar *
choose_order (const XcorrKeywords *keys, const XcorrDadaSettings *settings)
{
  const gchar *order = settings->order;

  if (order == NULL || order[0] == '\0')
    order = is_mkbf (keys) ? MKBF_ORDER : xcorr_keywords_text (keys, "ORDER");
  if (order == NULL)
    return NULL;

  gchar *letters = g_ascii_strup (order, -1);
  /* In TFPT the first T counts the groups. */
  if (letters[0] == 'T' && strchr (letters + 1, 'T') != NULL)
    memmove (letters, letters + 1, strlen (letters));
  return letters;
}

static gboolean
read_sizes (XcorrKeywords *keys, const gchar *order, XcorrRecording *recording,
    const XcorrWarner *warner, GError **error)
{
  const gint64 most = XCORR_RECORDING_MAX_SIZE;

  recording->n_pols = (guint64) xcorr_keywords_integer (keys, "NPOL", 1, 2);
  recording->n_channels =
      (guint64) xcorr_keywords_integer_or (keys, "NCHAN", 1, most, 1);
  recording->n_antennas = 1;
  if (order != NULL && strchr (order, 'A') != NULL)
    recording->n_antennas =
        (guint64) xcorr_keywords_integer (keys, "NANT", 1, most);
  else if (!is_mkbf (keys) && xcorr_keywords_number (keys, "NANT", 0) > 1)
    xcorr_warn (warner,
        "NANT is %s in %s, but the data is read as one antenna or beam; if it "
        "holds several, set an order with A in it, such as order=TAFP",
        xcorr_keywords_text (keys, "NANT"), xcorr_keywords_origin (keys));
  return xcorr_keywords_check (keys, error);
}

static gboolean
check_order (const gchar *order, const XcorrSampleLayout *layout,
    const gchar *path, GError **error)
{
  gboolean is_good = order[strspn (order, XCORR_AXIS_LETTERS)] == '\0';

  for (guint axis = 0; axis < XCORR_N_AXES; axis++) {
    const gchar letter = XCORR_AXIS_LETTERS[axis];
    const gchar *place = strchr (order, letter);

    is_good = is_good && place == strrchr (order, letter) &&
        (place != NULL || (letter != 'T' && layout->sizes[axis] == 1));
  }
  return is_good ||
      xcorr_recording_fail (error,
          "the order of %s is '%s', but it must name each axis once, slowest "
          "first, with T (time), F (frequency), P (polarisation) and A "
          "(antenna); set it like order=TFP",
          path, order);
}

static gboolean
is_time_slowest (const gchar *order, const XcorrSampleLayout *layout)
{
  const gchar *time = strchr (order, 'T');

  for (guint axis = 0; axis < XCORR_N_AXES; axis++) {
    const gchar *place = strchr (order, XCORR_AXIS_LETTERS[axis]);

    if (place != NULL && place < time && layout->sizes[axis] > 1)
      return FALSE;
  }
  return TRUE;
}

static guint64
bytes_per_time (const XcorrRecording *recording)
{
  return recording->n_antennas * recording->n_channels * recording->n_pols *
      xc_format_size (recording->format);
}

/* Gives 0, with an error, if nothing tells the length of a group. */
static guint64
choose_group (XcorrKeywords *keys, const XcorrDadaSettings *settings,
    const gchar *order, guint64 time_bytes, GError **error)
{
  if (settings->group_samples > 0)
    return settings->group_samples;
  if (is_mkbf (keys))
    return MKBF_GROUP_SAMPLES;

  const guint64 bytes = (guint64) xcorr_keywords_integer_or (
      keys, "RESOLUTION", 0, G_MAXINT64, 0);
  if (bytes > time_bytes && bytes % time_bytes == 0)
    return bytes / time_bytes;
  xcorr_recording_fail (error,
      "data in the order %s comes in groups of times, but RESOLUTION in %s is "
      "not the size of several times of %" G_GUINT64_FORMAT " bytes; set "
      "group-samples",
      order, xcorr_keywords_origin (keys), time_bytes);
  return 0;
}

static gboolean
count_samples (const XcorrDadaReader *reader, guint64 group,
    XcorrRecording *recording, const XcorrWarner *warner, GError **error)
{
  const guint64 data_bytes = reader->file->size - reader->data_start;
  const guint64 time_bytes = bytes_per_time (recording);
  const gchar *unit = group > 1 ? "group of times" : "sample";

  recording->n_samples = data_bytes / time_bytes / group * group;
  if (recording->n_samples == 0)
    return xcorr_recording_fail (error,
        "%s holds no whole %s: that takes %.0f bytes, but only "
        "%" G_GUINT64_FORMAT " follow the header",
        reader->file->name, unit, (gdouble) group * (gdouble) time_bytes,
        data_bytes);

  const guint64 rest = data_bytes - recording->n_samples * time_bytes;
  if (rest > 0)
    xcorr_warn (warner,
        "%s ends inside a %s, so its last %" G_GUINT64_FORMAT
        " bytes are left out",
        reader->file->name, unit, rest);
  return TRUE;
}

static gboolean
read_layout (XcorrDadaReader *reader, XcorrKeywords *keys,
    const XcorrDadaSettings *settings, XcorrRecording *recording,
    const XcorrWarner *warner, GError **error)
{
  XcorrSampleLayout *layout = &reader->layout;
  g_autofree gchar *given = choose_order (keys, settings);
  const gchar *order = given != NULL ? given : "TFP";

  if (!read_sizes (keys, given, recording, warner, error))
    return FALSE;
  if (given == NULL && recording->n_channels > 1 && recording->n_pols > 1)
    return xcorr_recording_fail (error,
        "%s has no ORDER, and recorders differ in how they order channels and "
        "polarisations; set order=TFP if polarisation varies fastest, or "
        "order=TPF if frequency does",
        xcorr_keywords_origin (keys));

  *layout = (XcorrSampleLayout){ .coding = XCORR_CODING_PLAIN,
    .sample_bits = 8 * (guint) xc_format_size (recording->format),
    .sizes = {
        recording->n_antennas, recording->n_channels, 1, recording->n_pols } };
  if (!check_order (order, layout, reader->file->name, error))
    return FALSE;

  const guint64 group = is_time_slowest (order, layout)
      ? 1
      : choose_group (keys, settings, order, bytes_per_time (recording), error);
  if (group == 0 || !count_samples (reader, group, recording, warner, error))
    return FALSE;
  layout->sizes[XCORR_AXIS_TIME] =
      is_time_slowest (order, layout) ? recording->n_samples : group;
  xcorr_sample_layout_set_order (layout, order);
  return TRUE;
}

static gboolean
read_first_sample (
    XcorrKeywords *keys, XcorrRecording *recording, GError **error)
{
  const guint64 time_bytes = bytes_per_time (recording);
  const guint64 offset = (guint64) xcorr_keywords_integer_or (
      keys, "OBS_OFFSET", 0, MAX_OBS_OFFSET, 0);

  recording->first_sample = offset / time_bytes;
  return offset % time_bytes == 0 ||
      xcorr_recording_fail (error,
          "OBS_OFFSET is %" G_GUINT64_FORMAT " in %s, but the data must start "
          "on a whole sample of %" G_GUINT64_FORMAT " bytes",
          offset, xcorr_keywords_origin (keys), time_bytes);
}

XcorrDadaReader *
xcorr_dada_reader_open (const gchar *path, const XcorrDadaSettings *settings,
    XcorrRecording *recording, const XcorrWarner *warner, GError **error)
{
  g_autoptr (XcorrDadaReader) reader = g_new0 (XcorrDadaReader, 1);

  reader->file = xcorr_disk_file_open (path, error);
  if (reader->file == NULL)
    return NULL;

  g_autoptr (XcorrKeywords) keys =
      xcorr_dada_header_read (reader->file, &reader->data_start, error);
  if (keys == NULL || !read_format (keys, recording, error) ||
      !read_layout (reader, keys, settings, recording, warner, error) ||
      !read_first_sample (keys, recording, error) ||
      !xcorr_dada_header_describe (keys, recording, warner, error))
    return NULL;
  return g_steal_pointer (&reader);
}

void
xcorr_dada_reader_close (XcorrDadaReader *reader)
{
  g_clear_pointer (&reader->file, xcorr_disk_file_free);
  g_free (reader);
}

gboolean
xcorr_dada_reader_read (const XcorrDadaReader *reader,
    const XcorrWindow *window, gpointer output, GError **error)
{
  return xcorr_sample_layout_read (
      &reader->layout, reader->file, reader->data_start, window, output, error);
}
