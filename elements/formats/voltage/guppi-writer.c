#include "elements/formats/voltage/guppi-writer.h"

#include <string.h>

#include "elements/formats/voltage/guppi-cards.h"
#include "elements/formats/voltage/guppi-file.h"

#define USUAL_BLOCK_BYTES (G_GUINT64_CONSTANT (128) << 20)
#define MAX_BLOCK_BYTES (G_GUINT64_CONSTANT (64) << 30)

/* A packet is one time of all inputs, so PKTIDX counts samples. */
struct XcorrGuppiWriter {
  XcorrGuppiWriterSettings settings;
  XcorrGuppiStager stage;
  XcorrWarner warner;
  gchar *first_path;
  GString *cards;
  guint64 n_channels;
  guint64 n_rows;   /* antennas times channels */
  gsize time_bytes; /* in one row */
  guint64 n_times;  /* in a block */

  guint8 *block;
  guint64 pktidx;
  guint64 n_filled;
  guint64 n_dropped; /* times at which some input is lost */
  gboolean has_data;

  gchar *path;
  XcorrDiskFile *file;
  guint64 file_size;
  guint64 n_files;
  guint64 n_blocks;
  guint64 n_zeroed;
};

static gboolean
choose_block (XcorrGuppiWriter *writer, GError **error)
{
  const guint64 packet_bytes = writer->n_rows * writer->time_bytes;

  writer->n_times = writer->settings.block_samples;
  if (writer->n_times == 0)
    for (writer->n_times = 1;
         2 * writer->n_times * packet_bytes <= USUAL_BLOCK_BYTES;)
      writer->n_times *= 2;
  if (writer->n_times <= MAX_BLOCK_BYTES / packet_bytes)
    writer->block = g_try_malloc (writer->n_times * packet_bytes);
  return writer->block != NULL ||
      xcorr_recording_fail (error,
          "a block of %" G_GUINT64_FORMAT " samples of %" G_GUINT64_FORMAT
          " bytes must fit in memory and in 64 GiB; lower block-samples",
          writer->n_times, packet_bytes);
}

XcorrGuppiWriter *
xcorr_guppi_writer_new (const gchar *path,
    const XcorrGuppiWriterSettings *settings, const XcorrRecording *recording,
    XcorrGuppiStager stage, const XcorrWarner *warner, GError **error)
{
  g_autoptr (XcorrGuppiWriter) writer = g_new0 (XcorrGuppiWriter, 1);

  writer->settings = *settings;
  writer->stage = stage;
  writer->warner = *warner;
  writer->first_path = g_strdup (path);
  writer->n_channels = recording->n_channels;
  writer->n_rows = recording->n_antennas * recording->n_channels;
  writer->time_bytes = recording->n_pols * xc_format_size (recording->format);
  writer->pktidx = recording->first_sample;
  if (writer->n_rows > XCORR_RECORDING_MAX_SIZE) {
    xcorr_recording_fail (error,
        "the antennas have %" G_GUINT64_FORMAT " channels in all, but OBSNCHAN "
        "can be at most %d",
        writer->n_rows, XCORR_RECORDING_MAX_SIZE);
    return NULL;
  }
  writer->cards = xcorr_guppi_cards_compose (recording, warner, error);
  return writer->cards != NULL && choose_block (writer, error)
      ? g_steal_pointer (&writer)
      : NULL;
}

void
xcorr_guppi_writer_free (XcorrGuppiWriter *writer)
{
  g_clear_pointer (&writer->file, xcorr_disk_file_free);
  if (writer->cards != NULL)
    g_string_free (writer->cards, TRUE);
  g_free (writer->block);
  g_free (writer->first_path);
  g_free (writer->path);
  g_free (writer);
}

static gboolean
start_file (XcorrGuppiWriter *writer, GError **error)
{
  g_clear_pointer (&writer->file, xcorr_disk_file_free);
  g_free (writer->path);
  writer->path = writer->n_files == 0
      ? g_strdup (writer->first_path)
      : xcorr_guppi_sequence_path (writer->first_path, writer->n_files);
  writer->n_files++;

  const gchar *staged =
      writer->stage (writer->warner.owner, writer->path, error);
  if (staged == NULL)
    return FALSE;
  writer->file = xcorr_disk_file_create (staged, error);
  writer->file_size = 0;
  return writer->file != NULL;
}

static gboolean
write_padded (
    XcorrGuppiWriter *writer, gconstpointer data, gsize size, GError **error)
{
  static const guint8 zeros[XCORR_GUPPI_ALIGNMENT];
  const guint64 start = writer->file_size;
  const gsize padding =
      writer->settings.directio ? XC_ROUND_UP (size, sizeof zeros) - size : 0;

  writer->file_size += size + padding;
  return xcorr_disk_file_write (writer->file, start, data, size, error) &&
      xcorr_disk_file_write (writer->file, start + size, zeros, padding, error);
}

/* Writes a full block, of which @n_used times are not padding. */
static gboolean
write_block (XcorrGuppiWriter *writer, guint64 n_used, GError **error)
{
  const guint64 packet_bytes = writer->n_rows * writer->time_bytes;
  const guint64 per_file = writer->settings.blocks_per_file;
  const struct {
    const gchar *key;
    guint64 value;
  } counts[] = {
    { "BLOCSIZE", writer->n_times * packet_bytes },
    { "DIRECTIO", writer->settings.directio ? 1 : 0 },
    { "PKTSIZE", packet_bytes },
    { "PIPERBLK", writer->n_times },
    { "PKTIDX", writer->pktidx },
    { "NPKT", n_used },
    { "NDROP", writer->n_dropped },
    { XCORR_GUPPI_USED_TIMES, n_used },
  };
  g_autoptr (GString) header = g_string_new (writer->cards->str);

  for (gsize i = 0; i < G_N_ELEMENTS (counts); i++)
    xcorr_guppi_cards_add_integer (
        header, counts[i].key, (gint64) counts[i].value);
  xcorr_guppi_cards_add_end (header);

  if ((writer->file == NULL ||
          (per_file > 0 && writer->n_blocks % per_file == 0)) &&
      !start_file (writer, error))
    return FALSE;
  writer->n_blocks++;
  writer->n_zeroed += writer->n_dropped;
  return write_padded (writer, header->str, header->len, error) &&
      write_padded (
          writer, writer->block, writer->n_times * packet_bytes, error);
}

static guint8 *
unfilled_part (const XcorrGuppiWriter *writer, guint64 row)
{
  return writer->block +
      (row * writer->n_times + writer->n_filled) * writer->time_bytes;
}

static void
put_zeros (XcorrGuppiWriter *writer, guint64 count)
{
  for (guint64 row = 0; row < writer->n_rows; row++)
    memset (unfilled_part (writer, row), 0, count * writer->time_bytes);
}

static void
zero_invalid (XcorrGuppiWriter *writer, const XcorrGuppiRun *run, guint64 first,
    guint64 count)
{
  g_autofree guint8 *is_dropped = g_malloc0 (count);

  for (guint64 row = 0; row < writer->n_rows; row++) {
    const guint8 *valid = run->valid + first +
        (run->valid_by_channel ? row : row / writer->n_channels) * run->n_times;
    guint8 *samples = unfilled_part (writer, row);

    for (guint64 time = 0; time < count; time++) {
      if (valid[time] != 0) {
        writer->has_data = TRUE;
      } else {
        memset (samples + time * writer->time_bytes, 0, writer->time_bytes);
        writer->n_dropped += !is_dropped[time];
        is_dropped[time] = TRUE;
      }
    }
  }
}

/* Puts @count times of @run, from @first on, into the block. */
static void
put_times (XcorrGuppiWriter *writer, const XcorrGuppiRun *run, guint64 first,
    guint64 count)
{
  if (run->samples == NULL) {
    put_zeros (writer, count);
    writer->n_dropped += count;
  } else {
    for (guint64 row = 0; row < writer->n_rows; row++)
      memcpy (unfilled_part (writer, row),
          run->samples + (row * run->n_times + first) * writer->time_bytes,
          count * writer->time_bytes);
    if (run->valid != NULL)
      zero_invalid (writer, run, first, count);
    else
      writer->has_data = TRUE;
  }
  writer->n_filled += count;
}

gboolean
xcorr_guppi_writer_append (
    XcorrGuppiWriter *writer, const XcorrGuppiRun *run, GError **error)
{
  for (guint64 done = 0, count; done < run->n_times; done += count) {
    const guint64 left = run->n_times - done;

    if (run->samples == NULL && writer->n_filled == 0 &&
        left >= writer->n_times) {
      count = left - left % writer->n_times;
      writer->pktidx += count;
      continue;
    }

    count = MIN (left, writer->n_times - writer->n_filled);
    put_times (writer, run, done, count);
    if (writer->n_filled < writer->n_times)
      continue;
    if (writer->has_data && !write_block (writer, writer->n_times, error))
      return FALSE;
    writer->pktidx += writer->n_times;
    writer->n_filled = writer->n_dropped = 0;
    writer->has_data = FALSE;
  }
  return TRUE;
}

static gboolean
write_last_block (XcorrGuppiWriter *writer, GError **error)
{
  const gsize row_bytes = writer->n_filled * writer->time_bytes;

  if (writer->n_blocks > 0 || writer->settings.block_samples > 0) {
    put_zeros (writer, writer->n_times - writer->n_filled);
  } else {
    /* An only block can be as short as the data. */
    for (guint64 row = 0; row < writer->n_rows; row++)
      memmove (writer->block + row * row_bytes,
          unfilled_part (writer, row) - row_bytes, row_bytes);
    writer->n_times = writer->n_filled;
  }
  return write_block (writer, writer->n_filled, error);
}

gboolean
xcorr_guppi_writer_finish (XcorrGuppiWriter *writer, GError **error)
{
  if (writer->has_data && !write_last_block (writer, error))
    return FALSE;
  if (writer->n_blocks == 0)
    return xcorr_recording_fail (error,
        "every sample was lost, so there is no block to write to %s",
        writer->first_path);
  if (writer->n_zeroed > 0)
    xcorr_warn (&writer->warner,
        "samples were lost at %" G_GUINT64_FORMAT " times in blocks that hold "
        "good ones too; they are written as zeros and counted in NDROP",
        writer->n_zeroed);

  g_autofree gchar *stale = xcorr_guppi_sequence_find (writer->path, 1);
  if (stale != NULL)
    xcorr_warn (&writer->warner,
        "%s is not part of this recording, but readers will go on to it after "
        "%s; remove it",
        stale, writer->path);
  g_clear_pointer (&writer->file, xcorr_disk_file_free);
  return TRUE;
}
