/* Reads an array that lies uncompressed in one stretch of a file. */
#pragma once

#include "elements/formats/array/array-file.h"
#include "elements/formats/disk-file.h"

typedef struct {
  XcorrShape shape;
  guint64 offset; /* within the file */
  gboolean is_big_endian;
  gboolean may_end_early; /* or it must end where the file does */
  /* Unless it is in C order: the shape's axes, the file's fastest first. */
  gboolean is_transposed;
  guint fastest_axes[XCORR_FILE_MAX_RANK];
} XcorrDenseLayout;

/* Takes @file, even if it fails. */
XcorrArrayReader *xcorr_dense_reader_new (
    XcorrDiskFile *file, const XcorrDenseLayout *layout, GError **error);
