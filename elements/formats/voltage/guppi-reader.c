#include "elements/formats/voltage/guppi-reader.h"

#include <math.h>

#include "elements/formats/voltage/guppi-header.h"
#include "plugin/files/ledger-notes.h"

#define MAX_PKTIDX G_MAXINT64
#define MAX_TIME (G_GINT64_CONSTANT (1) << 61)

/* Holds a PKTIDX times a count of samples. */
typedef __int128 Wide;

struct XcorrGuppiReader {
  XcorrGuppiReaderSettings settings;
  XcorrWarner warner;
  XcorrSampleLayout layout;
  XcorrGuppiBlock first;
  guint64 overlap;
  guint64 advance; /* samples from one block to the next */

  /* PKTIDX rises by rate_packets in rate_samples. The first is 0 if unknown. */
  gint64 rate_packets;
  gint64 rate_samples;
  gint64 first_pktidx;

  XcorrDiskFile *file;   /* NULL after the last block */
  XcorrGuppiBlock block; /* the latest whole one */
  gint64 pktidx;
  guint64 block_index; /* lost blocks count too */
  guint64 block_end;
  guint64 position; /* the end of the latest span */
  gboolean has_warned_of_drops;
};

static gboolean
check_any_block (
    const XcorrGuppiBlock *block, XcorrDiskFile *file, GError **error)
{
  if (block->keys == NULL)
    return xcorr_recording_fail (error,
        "%s (%" G_GUINT64_FORMAT " bytes) does not start with a GUPPI RAW "
        "header: 80-byte cards of the form KEY = value, up to an END card",
        file->name, file->size);
  return xcorr_guppi_block_is_whole (block) ||
      xcorr_recording_fail (error,
          "%s holds no whole block: BLOCSIZE is %" G_GUINT64_FORMAT
          ", but only %" G_GUINT64_FORMAT " bytes follow the header",
          file->name, block->data_size, block->data_present);
}

static void
warn_of_rest (const XcorrGuppiReader *reader)
{
  const XcorrGuppiBlock *block = &reader->block;
  XcorrDiskFile *file = reader->file;

  if (block->keys != NULL)
    xcorr_warn (&reader->warner,
        "the last block of %s is cut off and is left out: BLOCSIZE is "
        "%" G_GUINT64_FORMAT ", but only %" G_GUINT64_FORMAT " bytes follow "
        "its header",
        file->name, block->data_size, block->data_present);
  else if (block->start < file->size)
    xcorr_warn (&reader->warner,
        "%s has no whole header at byte %" G_GUINT64_FORMAT ", so its last "
        "%" G_GUINT64_FORMAT " bytes are left out",
        file->name, block->start, file->size - block->start);
}

/* Leaves the file NULL at the end of the recording. */
static gboolean
open_next_file (XcorrGuppiReader *reader, GError **error)
{
  g_autoptr (XcorrDiskFile) done = g_steal_pointer (&reader->file);

  if (!reader->settings.follows_sequence)
    return TRUE;

  g_autofree gchar *next = xcorr_guppi_sequence_find (done->name, 1);
  if (next != NULL) {
    reader->file = xcorr_disk_file_open (next, error);
    return reader->file != NULL &&
        xcorr_guppi_block_read (&reader->block, reader->file, 0, error);
  }

  g_autofree gchar *stray = xcorr_guppi_sequence_find (done->name, 2);
  if (stray != NULL)
    xcorr_warn (&reader->warner,
        "the file after %s is missing, so %s is not read", done->name, stray);
  return TRUE;
}

static gboolean
find_whole_block (XcorrGuppiReader *reader, GError **error)
{
  while (reader->file != NULL && !xcorr_guppi_block_is_whole (&reader->block)) {
    warn_of_rest (reader);
    if (!open_next_file (reader, error))
      return FALSE;
  }
  return TRUE;
}

static gboolean
has_pktidx (const XcorrGuppiReader *reader)
{
  return xcorr_keywords_text (reader->first.keys, "PKTIDX") != NULL;
}

static gboolean
follows_pktidx (const XcorrGuppiReader *reader)
{
  return has_pktidx (reader) && reader->rate_packets > 0 &&
      reader->settings.pktidx_step != XCORR_GUPPI_IGNORE_PKTIDX;
}

static gint64
read_pktidx (XcorrKeywords *keys)
{
  return xcorr_keywords_integer (keys, "PKTIDX", 0, MAX_PKTIDX);
}

/* The number of the block with @pktidx, or -1 if none can have it. */
static gint64
index_of (const XcorrGuppiReader *reader, gint64 pktidx)
{
  const Wide time =
      (Wide) (pktidx - reader->first_pktidx) * reader->rate_samples;
  const Wide block = (Wide) reader->advance * reader->rate_packets;

  return time >= 0 && time % block == 0 &&
          time / reader->rate_packets < MAX_TIME
      ? (gint64) (time / block)
      : -1;
}

/* The end of what block number @index holds. */
static guint64
read_end (const XcorrGuppiReader *reader, XcorrKeywords *keys, guint64 index)
{
  const gint64 n_times = (gint64) reader->layout.sizes[XCORR_AXIS_TIME];

  return index * reader->advance +
      (guint64) xcorr_keywords_integer_or (keys, XCORR_GUPPI_USED_TIMES,
          (gint64) reader->overlap + 1, n_times, n_times);
}

static gboolean
follow_pktidx (XcorrGuppiReader *reader, GError **error)
{
  XcorrKeywords *keys = reader->block.keys;
  const gint64 pktidx = read_pktidx (keys);

  if (!xcorr_keywords_check (keys, error))
    return FALSE;

  g_autofree gchar *jump = g_strdup_printf ("PKTIDX goes from %" G_GINT64_FORMAT
                                            " to %" G_GINT64_FORMAT " in %s",
      reader->pktidx, pktidx, xcorr_keywords_origin (keys));
  const gint64 index = index_of (reader, pktidx);
  if (index <= (gint64) reader->block_index)
    return xcorr_recording_fail (error,
        "%s, but it must rise by whole blocks of %.17g; set pktidx-step to the "
        "true step, or to -1 to take the blocks as they come",
        jump,
        (gdouble) reader->advance * (gdouble) reader->rate_packets /
            (gdouble) reader->rate_samples);

  const guint64 n_lost = (guint64) index - reader->block_index - 1;
  if (n_lost > reader->settings.max_gap_blocks)
    return xcorr_recording_fail (error,
        "%s, which means %" G_GUINT64_FORMAT " lost blocks; if that is true, "
        "raise max-gap-blocks from %" G_GUINT64_FORMAT,
        jump, n_lost, reader->settings.max_gap_blocks);
  if (n_lost > 0)
    xcorr_warn (&reader->warner, "%s: %" G_GUINT64_FORMAT " %s lost", jump,
        n_lost, n_lost == 1 ? "block is" : "blocks are");
  reader->pktidx = pktidx;
  reader->block_index = (guint64) index;
  return TRUE;
}

static gboolean
accept_block (XcorrGuppiReader *reader, GError **error)
{
  XcorrKeywords *keys = reader->block.keys;

  reader->block_end = read_end (reader, keys, reader->block_index);
  if (xcorr_keywords_number (keys, "NDROP", 0) > 0 &&
      !reader->has_warned_of_drops) {
    reader->has_warned_of_drops = TRUE;
    xcorr_warn (&reader->warner,
        "NDROP is %s in %s: the format does not say which samples were "
        "dropped, so they count as good, here and in later blocks",
        xcorr_keywords_text (keys, "NDROP"), xcorr_keywords_origin (keys));
  }
  return xcorr_keywords_check (keys, error);
}

static gboolean
step_to_next_block (XcorrGuppiReader *reader, GError **error)
{
  if (!xcorr_guppi_block_read_next (&reader->block, reader->file, error) ||
      !find_whole_block (reader, error))
    return FALSE;
  if (reader->file == NULL)
    return TRUE;
  if (!xcorr_guppi_header_check_same (
          reader->first.keys, reader->block.keys, error))
    return FALSE;
  if (!follows_pktidx (reader))
    reader->block_index++;
  else if (!follow_pktidx (reader, error))
    return FALSE;
  return accept_block (reader, error);
}

gboolean
xcorr_guppi_reader_next (
    XcorrGuppiReader *reader, XcorrGuppiSpan *span, GError **error)
{
  const guint64 start = reader->position;

  *span = (XcorrGuppiSpan){ start, start, FALSE };
  if (reader->file != NULL && start == reader->block_end &&
      !step_to_next_block (reader, error))
    return FALSE;
  if (reader->file == NULL)
    return TRUE;

  /* A gap is cut where its blocks would have been, overlap and all. */
  const guint64 index =
      (MAX (start, reader->overlap) - reader->overlap) / reader->advance;
  span->is_lost = index < reader->block_index;
  span->end = reader->position = span->is_lost
      ? (index + 1) * reader->advance + reader->overlap
      : reader->block_end;
  return TRUE;
}

gboolean
xcorr_guppi_reader_read (XcorrGuppiReader *reader, const XcorrWindow *window,
    gpointer output, GError **error)
{
  XcorrWindow within_block = *window;

  within_block.first_time -= reader->block_index * reader->advance;
  return xcorr_sample_layout_read (&reader->layout, reader->file,
      reader->block.data_start, &within_block, output, error);
}

/* The step from the first block to the second, or 0. A fault in the second
 * header is reported when its turn comes. */
static gint64
measure_step (const XcorrGuppiReader *reader)
{
  g_auto (XcorrGuppiBlock) second = reader->first;
  g_autofree gchar *next_path = reader->settings.follows_sequence
      ? xcorr_guppi_sequence_find (reader->file->name, 1)
      : NULL;
  g_autoptr (XcorrDiskFile) next_file =
      next_path != NULL ? xcorr_disk_file_open (next_path, NULL) : NULL;

  second.keys = NULL;
  if (xcorr_guppi_block_read_next (&second, reader->file, NULL) &&
      second.keys == NULL && next_file != NULL)
    xcorr_guppi_block_read (&second, next_file, 0, NULL);
  if (second.keys == NULL)
    return 0;

  const gint64 step = read_pktidx (second.keys) - reader->first_pktidx;
  return MAX (step, 0);
}

static void
read_rate (XcorrGuppiReader *reader)
{
  XcorrKeywords *keys = reader->first.keys;
  const gint64 packet_bytes =
      xcorr_keywords_integer_or (keys, "PKTSIZE", 0, MAX_TIME / 8, 0);

  reader->rate_samples = (gint64) reader->advance;
  reader->rate_packets = reader->settings.pktidx_step > 0
      ? reader->settings.pktidx_step
      : xcorr_keywords_integer_or (keys, "PIPERBLK", 0, MAX_PKTIDX, 0);
  if (reader->rate_packets > 0)
    return;
  if (packet_bytes > 0) {
    reader->rate_samples = 8 * packet_bytes;
    reader->rate_packets = (gint64) (8 * reader->first.data_size /
        reader->layout.sizes[XCORR_AXIS_TIME]);
  } else if (has_pktidx (reader)) {
    reader->rate_packets = measure_step (reader);
  }
}

/* Counts the samples from the epoch to the first block. */
static gboolean
place_first_block (
    const XcorrGuppiReader *reader, XcorrRecording *recording, GError **error)
{
  XcorrKeywords *keys = reader->first.keys;
  const gint64 origin = xcorr_keywords_text (keys, "SYNCTIME") != NULL
      ? 0
      : xcorr_keywords_integer_or (keys, "PKTSTART", 0, MAX_PKTIDX, 0);

  if (!has_pktidx (reader) || reader->first_pktidx == origin)
    return TRUE;
  if (reader->rate_packets == 0) {
    recording->has_epoch = FALSE;
    xcorr_warn (&reader->warner,
        "%s has neither PIPERBLK nor PKTSIZE, so its PKTIDX gives no time; set "
        "pktidx-step",
        xcorr_keywords_origin (keys));
    return TRUE;
  }

  const Wide time =
      (Wide) (reader->first_pktidx - origin) * reader->rate_samples;
  const Wide whole = MAX (time / reader->rate_packets, 0);
  if (whole >= MAX_TIME)
    return xcorr_recording_fail (error,
        "PKTIDX is %" G_GINT64_FORMAT " in %s, which is over 2^61 samples",
        reader->first_pktidx, xcorr_keywords_origin (keys));

  /* Part of a sample, or a start before the scan's, goes into the epoch. */
  const gdouble rest = (gdouble) (time - whole * reader->rate_packets) /
      (gdouble) reader->rate_packets;
  recording->first_sample = (guint64) whole;
  if (!isnan (recording->sample_period_s))
    xcorr_recording_shift_epoch (recording, rest * recording->sample_period_s);
  return TRUE;
}

/* Where the last whole block of a file ends, or 0. */
static guint64
measure_end (const XcorrGuppiReader *reader, const gchar *path)
{
  g_autoptr (XcorrDiskFile) file = xcorr_disk_file_open (path, NULL);
  g_auto (XcorrGuppiBlock) last = { 0 };

  if (file == NULL || !xcorr_guppi_block_read_last (&last, file, NULL) ||
      !xcorr_guppi_block_is_whole (&last))
    return 0;

  const gint64 index = index_of (reader, read_pktidx (last.keys));
  return index >= 0 ? read_end (reader, last.keys, (guint64) index) : 0;
}

/* Adds a file's blocks to @n_blocks, and moves @end past them. */
static void
count_blocks (const XcorrGuppiReader *reader, const gchar *path,
    guint64 *n_blocks, guint64 *end)
{
  g_autoptr (XcorrDiskFile) file = xcorr_disk_file_open (path, NULL);
  g_auto (XcorrGuppiBlock) block = { 0 };

  if (file != NULL)
    xcorr_guppi_block_read (&block, file, 0, NULL);
  while (xcorr_guppi_block_is_whole (&block)) {
    *end = read_end (reader, block.keys, (*n_blocks)++);
    xcorr_guppi_block_read_next (&block, file, NULL);
  }
}

/* No output may replace a part of the recording, even one that is not read. */
static GPtrArray *
list_parts (const XcorrGuppiReader *reader, GError **error)
{
  g_autoptr (GPtrArray) paths = g_ptr_array_new_with_free_func (g_free);
  gchar *path = g_strdup (reader->file->name);

  while (path != NULL) {
    g_ptr_array_add (paths, path);
    if (!gst_xcorr_ledger_note_input (path, error))
      return NULL;
    path = reader->settings.follows_sequence
        ? xcorr_guppi_sequence_find (path, 1)
        : NULL;
  }
  return g_steal_pointer (&paths);
}

/* Reads headers only. Faults wait until the stream reaches them. */
static guint64
measure_length (const XcorrGuppiReader *reader, const GPtrArray *paths)
{
  guint64 n_blocks = 0;
  guint64 end = 0;

  if (follows_pktidx (reader))
    for (guint i = paths->len; end == 0 && i-- > 0;)
      end = measure_end (reader, paths->pdata[i]);
  else
    for (guint i = 0; i < paths->len; i++)
      count_blocks (reader, paths->pdata[i], &n_blocks, &end);
  return end;
}

static gboolean
read_timing (
    XcorrGuppiReader *reader, XcorrRecording *recording, GError **error)
{
  XcorrKeywords *keys = reader->first.keys;
  const guint64 n_times = reader->layout.sizes[XCORR_AXIS_TIME];

  reader->overlap = (guint64) xcorr_keywords_integer_or (
      keys, "OVERLAP", 0, (gint64) n_times - 1, 0);
  reader->advance = n_times - reader->overlap;
  if (has_pktidx (reader))
    reader->pktidx = reader->first_pktidx = read_pktidx (keys);
  read_rate (reader);
  return place_first_block (reader, recording, error) &&
      xcorr_keywords_check (keys, error);
}

static gboolean
open_first_block (XcorrGuppiReader *reader, const gchar *path, GError **error)
{
  reader->file = xcorr_disk_file_open (path, error);
  return reader->file != NULL &&
      xcorr_guppi_block_read (&reader->first, reader->file, 0, error) &&
      check_any_block (&reader->first, reader->file, error) &&
      xcorr_guppi_block_read (&reader->block, reader->file, 0, error) &&
      check_any_block (&reader->block, reader->file, error);
}

XcorrGuppiReader *
xcorr_guppi_reader_open (const gchar *path,
    const XcorrGuppiReaderSettings *settings, XcorrRecording *recording,
    const XcorrWarner *warner, GError **error)
{
  g_autoptr (XcorrGuppiReader) reader = g_new0 (XcorrGuppiReader, 1);

  reader->settings = *settings;
  reader->warner = *warner;
  if (!open_first_block (reader, path, error) ||
      !xcorr_guppi_header_describe (
          &reader->first, recording, &reader->layout, warner, error) ||
      !read_timing (reader, recording, error) || !accept_block (reader, error))
    return NULL;

  g_autoptr (GPtrArray) paths = list_parts (reader, error);
  if (paths == NULL)
    return NULL;
  recording->n_samples = measure_length (reader, paths);
  return g_steal_pointer (&reader);
}

void
xcorr_guppi_reader_close (XcorrGuppiReader *reader)
{
  xcorr_guppi_block_clear (&reader->first);
  xcorr_guppi_block_clear (&reader->block);
  g_clear_pointer (&reader->file, xcorr_disk_file_free);
  g_free (reader);
}
