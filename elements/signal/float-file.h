/* A whole image or map, read into memory as floats. */
#pragma once

#include "elements/formats/array/array-file.h"

typedef struct {
  XcorrArrayReader *reader; /* for its pixel size */
  gsize sizes[3];           /* x, y and z */
  gfloat *values;
} XcorrFloatFile;

/* Fails unless @path, which the property @name gave, holds finite real numbers
 * on @rank axes. The caller clears @file either way. */
gboolean xcorr_float_file_read (XcorrFloatFile *file, const gchar *name,
    const gchar *path, guint rank, GError **error);
void xcorr_float_file_clear (XcorrFloatFile *file);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (XcorrFloatFile, xcorr_float_file_clear)
