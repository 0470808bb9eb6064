#include "elements/formats/voltage/dada-header.h"

#include <math.h>
#include <string.h>

#define USUAL_HEADER_BYTES 4096
#define MAX_TEXT_BYTES (1 << 20)
#define SPACES " \t\r"
/* An MJD that passed through a double is off by less than this. */
#define MJD_ROUNDING_S 1e-6

/* Reads the lines within the first @size bytes. */
static XcorrKeywords *
read_lines (XcorrDiskFile *file, gsize size, GError **error)
{
  g_autofree gchar *text = g_malloc0 (size + 1);

  if (!xcorr_disk_file_read (file, 0, text, size, error))
    return NULL;

  g_autofree gchar *origin = g_strdup_printf ("the header of %s", file->name);
  XcorrKeywords *keys = xcorr_keywords_new (origin);
  g_auto (GStrv) lines = g_strsplit (text, "\n", 0);
  for (gchar **line = lines; *line != NULL; line++) {
    gchar *key = g_strchug (*line);

    key[strcspn (key, "#")] = '\0';

    gchar *value = key + strcspn (key, SPACES);
    if (*value != '\0')
      *value++ = '\0';
    /* Templates leave this word where nothing was filled in. */
    if (!g_str_equal (g_strstrip (value), "unset"))
      xcorr_keywords_add (keys, key, value);
  }
  return keys;
}

XcorrKeywords *
xcorr_dada_header_read (XcorrDiskFile *file, guint64 *size, GError **error)
{
  g_autoptr (XcorrKeywords) start =
      read_lines (file, MIN (file->size, USUAL_HEADER_BYTES), error);

  if (start == NULL)
    return NULL;
  if (xcorr_keywords_text (start, "HDR_SIZE") == NULL &&
      xcorr_keywords_text (start, "NBIT") == NULL) {
    xcorr_recording_fail (error,
        "%s (%" G_GUINT64_FORMAT " bytes) does not start with a PSRDADA "
        "header: lines of text with keys such as HDR_SIZE and NBIT",
        file->name, file->size);
    return NULL;
  }

  *size = (guint64) xcorr_keywords_integer_or (
      start, "HDR_SIZE", 1, G_MAXINT64, USUAL_HEADER_BYTES);
  if (!xcorr_keywords_check (start, error))
    return NULL;
  if (*size > file->size) {
    xcorr_recording_fail (error,
        "HDR_SIZE is %" G_GUINT64_FORMAT ", but %s has only %" G_GUINT64_FORMAT
        " bytes",
        *size, file->name, file->size);
    return NULL;
  }
  return read_lines (file, MIN (*size, MAX_TEXT_BYTES), error);
}

/* Parses YYYY-MM-DD-hh:mm:ss with an optional fraction. */
static gboolean
parse_utc (const gchar *text, XcorrSplitNumber *time)
{
  const gsize date_length = strlen ("YYYY-MM-DD");
  const gsize length = strcspn (text, ".");
  gchar *end = NULL;

  if (length != strlen ("YYYY-MM-DD-hh:mm:ss"))
    return FALSE;

  g_autofree gchar *iso = g_strdup_printf ("%.*sZ", (gint) length, text);
  iso[date_length] = 'T';

  g_autoptr (GDateTime) date = g_date_time_new_from_iso8601 (iso, NULL);
  if (date == NULL)
    return FALSE;
  time->whole = g_date_time_to_unix (date);
  time->fraction = g_ascii_strtod (text + length, &end);
  return *end == '\0' && time->fraction <= 1;
}

static XcorrSplitNumber
read_mjd (XcorrKeywords *keys)
{
  const XcorrSplitNumber days = xcorr_keywords_split_number (keys, "MJD_START");
  const gdouble seconds = days.fraction * XCORR_SECONDS_PER_DAY;

  return (XcorrSplitNumber){ (days.whole - XCORR_MJD_OF_UNIX_EPOCH) *
            XCORR_SECONDS_PER_DAY +
        (gint64) seconds,
    seconds - floor (seconds) };
}

/* UTC_START is exact, but some recorders cut it to whole seconds and leave the
 * rest to MJD_START. */
static void
refine_epoch (
    XcorrKeywords *keys, XcorrRecording *recording, const XcorrWarner *warner)
{
  const gchar *text = xcorr_keywords_text (keys, "MJD_START");
  const gsize n_decimals = strlen (text + strcspn (text, "."));
  const gdouble last_digit_s =
      10 * XCORR_SECONDS_PER_DAY * pow (10, -(gdouble) n_decimals);
  const XcorrSplitNumber mjd = read_mjd (keys);
  const gdouble difference = (gdouble) (mjd.whole - recording->epoch.whole) +
      (mjd.fraction - recording->epoch.fraction);

  if (fabs (difference) <= MAX (last_digit_s, MJD_ROUNDING_S))
    return;
  if (fabs (difference) < 1)
    recording->epoch = mjd;
  else
    xcorr_warn (warner,
        "MJD_START is %g s from UTC_START in %s; the times follow UTC_START",
        difference, xcorr_keywords_origin (keys));
}

static gboolean
read_epoch (XcorrKeywords *keys, XcorrRecording *recording,
    const XcorrWarner *warner, GError **error)
{
  const gchar *utc = xcorr_keywords_text (keys, "UTC_START");
  const gboolean has_mjd = xcorr_keywords_text (keys, "MJD_START") != NULL;
  const gdouble extra_s = xcorr_keywords_number (keys, "PICOSECONDS", -12);

  recording->has_epoch = utc != NULL || has_mjd;
  if (utc == NULL) {
    recording->epoch = read_mjd (keys);
    return TRUE;
  }
  if (!parse_utc (utc, &recording->epoch))
    return xcorr_recording_fail (error,
        "UTC_START is '%s' in %s, but it must be a time such as "
        "2024-01-31-23:59:58.5",
        utc, xcorr_keywords_origin (keys));
  if (extra_s > 0)
    xcorr_recording_shift_epoch (recording, extra_s);
  else if (has_mjd)
    refine_epoch (keys, recording, warner);
  return TRUE;
}

gboolean
xcorr_dada_header_describe (XcorrKeywords *keys, XcorrRecording *recording,
    const XcorrWarner *warner, GError **error)
{
  recording->band_centre_hz = xcorr_keywords_number (keys, "FREQ", 6);
  recording->channel_width_hz =
      xcorr_keywords_nonzero (keys, "BW", 6) / (gdouble) recording->n_channels;
  recording->sample_period_s = xcorr_keywords_period (keys, "TSAMP", -6);
  recording->source_name = g_strdup (xcorr_keywords_text (keys, "SOURCE"));
  recording->instrument = g_strdup (xcorr_keywords_text (keys, "INSTRUMENT"));
  recording->telescope_name =
      g_strdup (xcorr_keywords_text (keys, "TELESCOPE"));
  xcorr_keywords_read_direction (keys, "RA", "DEC", recording, warner);
  return read_epoch (keys, recording, warner, error) &&
      xcorr_keywords_check (keys, error);
}
