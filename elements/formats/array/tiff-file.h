/* A TIFF file that libtiff reads, with its messages kept for this file alone.
 */
#pragma once

#include <tiffio.h>

#include "elements/formats/array/array-file.h"
#include "elements/formats/disk-file.h"

typedef struct {
  TIFF *tiff;
  XcorrDiskFile *disk_file;

  /*< private >*/
  guint64 position;
  GError *error; /* the first */
} XcorrTiffFile;

/* The current directory. A block is a strip or a tile. */
typedef struct {
  XcFormat format;
  guint bits; /* of a sample in the file */
  guint32 width;
  guint32 height;
  guint n_planes;  /* samples that are stored apart */
  guint n_samples; /* and those that are stored together */
  guint32 block_width;
  guint32 block_height;
  guint32 n_across;
  guint32 n_down;
  guint32 n_absent;
  guint64 row_bytes; /* of a block */
  gboolean is_plain; /* so it can be read without libtiff */
} XcorrTiffPage;

XcorrTiffFile *xcorr_tiff_file_open (const gchar *path, GError **error);
void xcorr_tiff_file_free (XcorrTiffFile *file);
/* Fails if libtiff has reported an error, or if its last call has not
 * @succeeded. */
gboolean xcorr_tiff_file_check (
    XcorrTiffFile *file, gboolean succeeded, GError **error);
/* Fails for a page that is no array of numbers, or is not all in the file. */
gboolean xcorr_tiff_file_describe (
    XcorrTiffFile *file, XcorrTiffPage *page, GError **error);
/* Returns: (transfer full) (nullable): the text of @tag. */
gchar *xcorr_tiff_file_get_text (XcorrTiffFile *file, guint32 tag);

/* The SampleFormat tag for @format, or 0 if TIFF has none. */
guint xcorr_tiff_sample_format (XcFormat format);
