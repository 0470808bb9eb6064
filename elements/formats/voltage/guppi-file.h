/* The frame of a GUPPI RAW file: blocks, each a header of 80-byte cards and
 * then data, and the names of the files in a sequence. */
#pragma once

#include "elements/formats/disk-file.h"
#include "elements/formats/voltage/keywords.h"

#define XCORR_GUPPI_CARD_BYTES 80
#define XCORR_GUPPI_KEY_BYTES 8
/* DIRECTIO pads the header and the data to a multiple of this. */
#define XCORR_GUPPI_ALIGNMENT 512

/* Our own cards. The first counts the samples of a block that are not padding,
 * and the second lists cards whose values are placeholders. */
#define XCORR_GUPPI_USED_TIMES "XC_NTIME"
#define XCORR_GUPPI_PLACEHOLDERS "XC_UNSET"

typedef struct {
  XcorrKeywords *keys; /* NULL where the file holds no header */
  guint64 start;
  guint64 data_start;
  guint64 data_size;    /* BLOCSIZE */
  guint64 data_present; /* less, if the file is cut off */
  gboolean is_padded;
} XcorrGuppiBlock;

void xcorr_guppi_block_clear (XcorrGuppiBlock *block);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (XcorrGuppiBlock, xcorr_guppi_block_clear)

gboolean xcorr_guppi_block_is_whole (const XcorrGuppiBlock *block);
/* Replaces @block with the one at byte @start. Junk there is not an error. */
gboolean xcorr_guppi_block_read (
    XcorrGuppiBlock *block, XcorrDiskFile *file, guint64 start, GError **error);
/* Replaces a whole @block with the one after it. */
gboolean xcorr_guppi_block_read_next (
    XcorrGuppiBlock *block, XcorrDiskFile *file, GError **error);
/* Finds the file's last whole block, if any, usually in a few reads. */
gboolean xcorr_guppi_block_read_last (
    XcorrGuppiBlock *block, XcorrDiskFile *file, GError **error);

/* Returns: (transfer full): the path @steps files after @path, or NULL unless
 * @path ends like .0000.raw. */
gchar *xcorr_guppi_sequence_path (const gchar *path, guint64 steps);
/* The same, but NULL too if there is no such file. */
gchar *xcorr_guppi_sequence_find (const gchar *path, guint64 steps);
/* Returns: (transfer full): the key of card @index of the antennas' names. */
gchar *xcorr_guppi_antenna_key (guint index);
