#include "elements/formats/voltage/guppi-file.h"

#include <string.h>

#define CARD_BYTES XCORR_GUPPI_CARD_BYTES
#define KEY_BYTES XCORR_GUPPI_KEY_BYTES
#define CARDS_PER_READ 128
#define MAX_HEADER_BYTES (1 << 20)
#define MAX_BLOCK_BYTES (G_GINT64_CONSTANT (1) << 56)
#define SEQUENCE_SUFFIX ".raw"
#define MIN_SEQUENCE_DIGITS 4
#define MAX_SEQUENCE_DIGITS 9

typedef enum {
  CARD_VALUE,
  CARD_COMMENT,
  CARD_END,
  CARD_JUNK,
} CardKind;

void
xcorr_guppi_block_clear (XcorrGuppiBlock *block)
{
  g_clear_pointer (&block->keys, xcorr_keywords_free);
}

gboolean
xcorr_guppi_block_is_whole (const XcorrGuppiBlock *block)
{
  return block->keys != NULL && block->data_present == block->data_size;
}

static CardKind
classify_card (const gchar *card)
{
  if (memcmp (card, "END", 3) == 0 && (card[3] == ' ' || card[3] == '\0'))
    return CARD_END;
  for (guint i = 0; i < KEY_BYTES; i++)
    if (!g_ascii_isprint (card[i]))
      return CARD_JUNK;
  if (card[KEY_BYTES] == '=' && card[0] != ' ')
    return CARD_VALUE;
  return g_ascii_isprint (card[KEY_BYTES]) ? CARD_COMMENT : CARD_JUNK;
}

/* Removes the quotes and any comment, in place. */
static gchar *
unquote (gchar *value)
{
  gchar *end = g_strchug (value);

  if (value[0] != '\'') {
    end += strcspn (value, "/");
  } else {
    /* Two quotes stand for one. */
    for (const gchar *next = value + 1;
         *next != '\0' && (*next != '\'' || *++next == '\''); next++)
      *end++ = *next;
  }
  *end = '\0';
  return g_strstrip (value);
}

static void
add_card (XcorrKeywords *keys, const gchar *card)
{
  g_autofree gchar *key = g_strndup (card, KEY_BYTES);
  g_autofree gchar *value =
      g_strndup (card + KEY_BYTES + 1, CARD_BYTES - KEY_BYTES - 1);

  xcorr_keywords_add (keys, g_strchomp (key), unquote (value));
}

/* Leaves @size 0 unless a whole header lies at @start. */
static gboolean
read_cards (XcorrDiskFile *file, guint64 start, XcorrKeywords *keys,
    guint64 *size, GError **error)
{
  const guint64 room =
      MIN (file->size - MIN (start, file->size), MAX_HEADER_BYTES);
  gchar cards[CARDS_PER_READ * CARD_BYTES];

  *size = 0;
  for (guint64 done = 0; done + CARD_BYTES <= room; done += CARD_BYTES) {
    const gchar *card = cards + done % sizeof cards;

    if (card == cards &&
        !xcorr_disk_file_read (
            file, start + done, cards, MIN (sizeof cards, room - done), error))
      return FALSE;

    const CardKind kind = classify_card (card);
    if (kind == CARD_JUNK || (done == 0 && kind != CARD_VALUE))
      break;
    if (kind == CARD_END) {
      *size = done + CARD_BYTES;
      break;
    }
    if (kind == CARD_VALUE)
      add_card (keys, card);
  }
  return TRUE;
}

static void
remove_placeholders (XcorrKeywords *keys)
{
  const gchar *list = xcorr_keywords_text (keys, XCORR_GUPPI_PLACEHOLDERS);
  g_auto (GStrv) names = g_strsplit (list != NULL ? list : "", " ", 0);

  for (gchar **name = names; *name != NULL; name++)
    xcorr_keywords_remove (keys, *name);
}

static guint64
padded (const XcorrGuppiBlock *block, guint64 size)
{
  return block->is_padded ? XC_ROUND_UP (size, XCORR_GUPPI_ALIGNMENT) : size;
}

gboolean
xcorr_guppi_block_read (
    XcorrGuppiBlock *block, XcorrDiskFile *file, guint64 start, GError **error)
{
  g_autofree gchar *origin = g_strdup_printf (
      "the header at byte %" G_GUINT64_FORMAT " of %s", start, file->name);
  g_autoptr (XcorrKeywords) keys = xcorr_keywords_new (origin);
  guint64 header_size;

  xcorr_guppi_block_clear (block);
  *block = (XcorrGuppiBlock){ .start = start };
  if (!read_cards (file, start, keys, &header_size, error))
    return FALSE;
  if (header_size == 0)
    return TRUE;

  remove_placeholders (keys);
  block->is_padded =
      xcorr_keywords_integer_or (keys, "DIRECTIO", G_MININT, G_MAXINT, 0) != 0;
  block->data_start = start + padded (block, header_size);
  block->data_size =
      (guint64) xcorr_keywords_integer (keys, "BLOCSIZE", 1, MAX_BLOCK_BYTES);
  block->data_present =
      MIN (block->data_size, file->size - MIN (block->data_start, file->size));
  if (!xcorr_keywords_check (keys, error))
    return FALSE;
  block->keys = g_steal_pointer (&keys);
  return TRUE;
}

gboolean
xcorr_guppi_block_read_next (
    XcorrGuppiBlock *block, XcorrDiskFile *file, GError **error)
{
  const guint64 end = block->data_start + block->data_size;
  const guint64 padded_end =
      block->data_start + padded (block, block->data_size);

  /* Writers differ on whether DIRECTIO pads the data. */
  return xcorr_guppi_block_read (block, file, end, error) &&
      (block->keys != NULL || padded_end == end ||
          xcorr_guppi_block_read (block, file, padded_end, error));
}

gboolean
xcorr_guppi_block_read_last (
    XcorrGuppiBlock *block, XcorrDiskFile *file, GError **error)
{
  g_auto (XcorrGuppiBlock) probe = { 0 };

  if (!xcorr_guppi_block_read (block, file, 0, error))
    return FALSE;
  if (!xcorr_guppi_block_is_whole (block))
    return TRUE;

  /* Headers mostly have one length; if not, all of them are visited. */
  const guint64 stride = block->data_start + padded (block, block->data_size);
  const guint64 guess = (MAX (file->size / stride, 1) - 1) * stride;
  if (!(xcorr_guppi_block_read (&probe, file, guess, NULL) &&
          xcorr_guppi_block_is_whole (&probe)) &&
      !xcorr_guppi_block_read (&probe, file, 0, error))
    return FALSE;

  while (xcorr_guppi_block_is_whole (&probe)) {
    xcorr_guppi_block_clear (block);
    *block = probe;
    probe.keys = NULL;
    if (!xcorr_guppi_block_read_next (&probe, file, error))
      return FALSE;
  }
  return TRUE;
}

gchar *
xcorr_guppi_sequence_path (const gchar *path, guint64 steps)
{
  g_autofree gchar *lower = g_ascii_strdown (path, -1);

  if (!g_str_has_suffix (lower, SEQUENCE_SUFFIX))
    return NULL;

  const gchar *end = path + strlen (path) - strlen (SEQUENCE_SUFFIX);
  const gchar *digits = end;
  while (digits > path && g_ascii_isdigit (digits[-1]))
    digits--;

  const gint width = (gint) (end - digits);
  if (digits == path || digits[-1] != '.' || width < MIN_SEQUENCE_DIGITS ||
      width > MAX_SEQUENCE_DIGITS)
    return NULL;
  return g_strdup_printf ("%.*s%0*" G_GUINT64_FORMAT "%s",
      (gint) (digits - path), path, width,
      g_ascii_strtoull (digits, NULL, 10) + steps, end);
}

gchar *
xcorr_guppi_sequence_find (const gchar *path, guint64 steps)
{
  g_autofree gchar *later = xcorr_guppi_sequence_path (path, steps);

  return later != NULL && g_file_test (later, G_FILE_TEST_EXISTS)
      ? g_steal_pointer (&later)
      : NULL;
}

gchar *
xcorr_guppi_antenna_key (guint index)
{
  /* A third digit takes the place of the S. */
  return g_strdup_printf ("ANTNM%s%02u", index < 100 ? "S" : "", index);
}
