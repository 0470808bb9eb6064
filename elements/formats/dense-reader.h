/* Reads an array that lies uncompressed in one stretch of a file. */
#pragma once

#include "elements/formats/array-file.h"
#include "elements/formats/disk-file.h"

typedef struct {
  XcorrShape shape;
  guint64 offset; /* within the file */
  gboolean is_big_endian;
  gboolean is_fortran_order;
} XcorrDenseLayout;

/* Takes @file, even if it fails. The array must end where the file does. */
XcorrArrayReader *xcorr_dense_reader_new (
    XcorrDiskFile *file, const XcorrDenseLayout *layout, GError **error);
