#include "elements/formats/voltage/guppi-cards.h"

#include <math.h>
#include <string.h>

#include "elements/formats/text/angle.h"
#include "elements/formats/voltage/guppi-file.h"

/* What a card has left for text, after the key, "= " and two quotes. */
#define TEXT_BYTES (XCORR_GUPPI_CARD_BYTES - XCORR_GUPPI_KEY_BYTES - 4)
#define MAX_ANTENNA_CARDS 1000
#define DOUBLE_DIGITS 17
#define ANGLE_DECIMALS 9

typedef struct {
  GString *cards;
  GString *placeholders;
  const XcorrWarner *warner;
} Composer;

static void
add_card (GString *cards, const gchar *key, const gchar *value)
{
  g_autofree gchar *card = g_strdup_printf ("%-8s= %s", key, value);

  g_string_append_printf (cards, "%-*s", XCORR_GUPPI_CARD_BYTES, card);
}

void
xcorr_guppi_cards_add_integer (GString *cards, const gchar *key, gint64 value)
{
  g_autofree gchar *text = g_strdup_printf ("%20" G_GINT64_FORMAT, value);

  add_card (cards, key, text);
}

void
xcorr_guppi_cards_add_end (GString *cards)
{
  g_string_append_printf (cards, "%-*s", XCORR_GUPPI_CARD_BYTES, "END");
}

/* Writes @value times 10 to the @power, in the fewest digits that read back as
 * the same double. */
static void
add_number (GString *cards, const gchar *key, gdouble value, gint power)
{
  gchar digits[G_ASCII_DTOSTR_BUF_SIZE];

  for (gint n_decimals = 1; n_decimals < DOUBLE_DIGITS; n_decimals++) {
    g_autofree gchar *format = g_strdup_printf ("%%.%dE", n_decimals);

    g_ascii_formatd (digits, sizeof digits, format, value);
    if (g_ascii_strtod (digits, NULL) == value)
      break;
  }

  const gint length = (gint) strcspn (digits, "E");
  const gint exponent = (gint) g_ascii_strtoll (digits + length + 1, NULL, 10);
  g_autofree gchar *text =
      g_strdup_printf ("%16.*sE%+03d", length, digits, exponent + power);
  add_card (cards, key, text);
}

/* Other readers cannot do without these cards. */
static void
add_number_or (Composer *composer, const gchar *key, gdouble value, gint power,
    gdouble placeholder)
{
  if (isnan (value)) {
    g_string_append_printf (composer->placeholders, " %s", key);
    add_number (composer->cards, key, placeholder, 0);
  } else {
    add_number (composer->cards, key, value, power);
  }
}

static void
add_text (Composer *composer, const gchar *key, const gchar *text)
{
  if (text == NULL)
    return;

  g_autoptr (GString) quoted = g_string_new ("'");
  gboolean is_intact = TRUE;
  for (const gchar *next = text; *next != '\0'; next++) {
    const gchar letter[] = { g_ascii_isprint (*next) ? *next : '?', '\0' };
    const gchar *written = *next == '\'' ? "''" : letter;
    const gboolean fits = quoted->len - 1 + strlen (written) <= TEXT_BYTES;

    is_intact = is_intact && fits && letter[0] == *next;
    if (!fits)
      break;
    g_string_append (quoted, written);
  }

  g_autofree gchar *value = g_strdup_printf ("%-9s'", quoted->str);
  add_card (composer->cards, key, value);
  if (!is_intact)
    xcorr_warn (composer->warner,
        "a card holds %d ASCII characters, so '%s' is written to %s as %s",
        TEXT_BYTES, text, key, value);
}

/* @value is hours or degrees. */
static void
add_sexagesimal (Composer *composer, const gchar *key, gdouble value)
{
  g_autofree gchar *text = xcorr_angle_print (value, ANGLE_DECIMALS);

  add_text (composer, key, text);
}

static void
add_shape (Composer *composer, const XcorrRecording *recording)
{
  GString *cards = composer->cards;
  /* Single-dish software counts real and imaginary parts in NPOL. */
  const gint64 two_pols = recording->n_antennas == 1 ? 4 : 2;

  add_text (composer, "OBS_MODE", "RAW");
  add_text (composer, "PKTFMT", "1SFA");
  add_text (composer, "DATATYPE",
      xc_format_is_integer (recording->format) ? "INTEGER" : "FLOAT");
  xcorr_guppi_cards_add_integer (
      cards, "NBITS", 4 * (gint64) xc_format_size (recording->format));
  xcorr_guppi_cards_add_integer (
      cards, "NANTS", (gint64) recording->n_antennas);
  xcorr_guppi_cards_add_integer (cards, "OBSNCHAN",
      (gint64) (recording->n_antennas * recording->n_channels));
  xcorr_guppi_cards_add_integer (
      cards, "NPOL", recording->n_pols == 2 ? two_pols : 1);
  xcorr_guppi_cards_add_integer (cards, "OVERLAP", 0);
}

static void
add_band (Composer *composer, const XcorrRecording *recording)
{
  const gdouble n_channels = (gdouble) recording->n_channels;

  add_number_or (composer, "OBSFREQ", recording->band_centre_hz, -6, 0);
  add_number_or (composer, "OBSBW", recording->channel_width_hz * n_channels,
      -6, n_channels);
  add_number_or (composer, "CHAN_BW", recording->channel_width_hz, -6, 1);
  add_number_or (composer, "TBIN", recording->sample_period_s, 0, 1);
}

static void
add_epoch (Composer *composer, const XcorrRecording *recording)
{
  const XcorrSplitNumber epoch =
      recording->has_epoch ? recording->epoch : (XcorrSplitNumber){ 0 };
  const gint64 since_mjd_0 =
      epoch.whole + (gint64) XCORR_MJD_OF_UNIX_EPOCH * XCORR_SECONDS_PER_DAY;

  if (!recording->has_epoch)
    g_string_append (composer->placeholders, " STT_IMJD");
  else if (epoch.fraction == 0)
    /* Other readers take only whole seconds here. */
    xcorr_guppi_cards_add_integer (composer->cards, "SYNCTIME", epoch.whole);
  xcorr_guppi_cards_add_integer (
      composer->cards, "STT_IMJD", since_mjd_0 / XCORR_SECONDS_PER_DAY);
  xcorr_guppi_cards_add_integer (
      composer->cards, "STT_SMJD", since_mjd_0 % XCORR_SECONDS_PER_DAY);
  add_number (composer->cards, "STT_OFFS", epoch.fraction, 0);
}

static void
add_feeds (Composer *composer, const gchar *feeds)
{
  if (feeds[0] == '\0')
    return;
  add_text (composer, "FD_POLN", strchr ("XY", feeds[0]) ? "LIN" : "CIRC");
  xcorr_guppi_cards_add_integer (
      composer->cards, "FD_HAND", strchr ("XL", feeds[0]) ? 1 : -1);
}

static void
add_observation (Composer *composer, const XcorrRecording *recording)
{
  add_text (composer, "TELESCOP", recording->telescope_name);
  add_text (composer, "BACKEND", recording->instrument);
  add_text (composer, "SRC_NAME", recording->source_name);
  if (isfinite (recording->ra) && isfinite (recording->dec)) {
    const gdouble hours = fmod (recording->ra * (12 / G_PI), 24);

    add_sexagesimal (composer, "RA_STR", hours < 0 ? hours + 24 : hours);
    add_sexagesimal (composer, "DEC_STR", recording->dec * (180 / G_PI));
  }
  if (isfinite (recording->dut1_s))
    add_number (composer->cards, "DUT1", recording->dut1_s, 0);
}

static gboolean
check_antenna_name (const gchar *name, GError **error)
{
  const gsize length = strlen (name);
  gboolean is_plain = length > 0 && length <= TEXT_BYTES && name[0] != ' ' &&
      name[length - 1] != ' ';

  for (const gchar *next = name; *next != '\0'; next++)
    is_plain = is_plain && g_ascii_isprint (*next) && !strchr (",'", *next);
  return is_plain ||
      xcorr_recording_fail (error,
          "an antenna is named '%s', but ANTNMS holds names of 1 to %d ASCII "
          "characters without commas, quotes or outer spaces",
          name, TEXT_BYTES);
}

static gboolean
add_antenna_names (Composer *composer, gchar *const *names, GError **error)
{
  for (guint index = 0; names != NULL && *names != NULL; index++) {
    g_autofree gchar *key = xcorr_guppi_antenna_key (index);
    g_autoptr (GString) list = g_string_new (NULL);

    if (index == MAX_ANTENNA_CARDS)
      return xcorr_recording_fail (error,
          "the antennas' names need more than %d cards; shorten them",
          MAX_ANTENNA_CARDS);
    do {
      if (!check_antenna_name (*names, error))
        return FALSE;
      g_string_append_printf (list, ",%s", *names++);
    } while (*names != NULL && list->len + strlen (*names) <= TEXT_BYTES);
    add_text (composer, key, list->str + 1);
  }
  return TRUE;
}

GString *
xcorr_guppi_cards_compose (
    const XcorrRecording *recording, const XcorrWarner *warner, GError **error)
{
  g_autoptr (GString) cards = g_string_new (NULL);
  g_autoptr (GString) placeholders = g_string_new (NULL);
  Composer composer = { cards, placeholders, warner };

  add_shape (&composer, recording);
  add_band (&composer, recording);
  add_epoch (&composer, recording);
  add_feeds (&composer, recording->feeds);
  add_observation (&composer, recording);
  if (!add_antenna_names (&composer, recording->antenna_names, error))
    return NULL;
  if (placeholders->len > 0) {
    add_text (&composer, XCORR_GUPPI_PLACEHOLDERS, placeholders->str + 1);
    xcorr_warn (warner,
        "the stream does not give%s, so the header has placeholders, which "
        "guppisrc ignores and other readers do not",
        placeholders->str);
  }
  return g_steal_pointer (&cards);
}
