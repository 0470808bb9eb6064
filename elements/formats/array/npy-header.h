/* The header of a .npy file: a signature, then a Python dictionary. */
#pragma once

#include "elements/formats/array/dense-reader.h"

/* Holds any shape that we write, so the header can be written last. */
#define XCORR_NPY_HEADER_BYTES 128

/* One of a structured array. They lie side by side, and padding has no name. */
typedef struct {
  gchar *name;
  XcFormat format; /* unknown for text and the like */
  gboolean is_big_endian;
  guint64 item_bytes;
  guint64 n_items;
} XcorrNpyField;

/* A structured array has no format and fills @fields, whose names the caller
 * frees. It is an error if @fields is NULL. */
gboolean xcorr_npy_header_read (XcorrDiskFile *file, XcorrDenseLayout *layout,
    GArray *fields, GError **error);
/* The format of @shape must be one that NumPy has. */
gboolean xcorr_npy_header_write (
    XcorrDiskFile *file, const XcorrShape *shape, GError **error);
gboolean xcorr_npy_has_format (XcFormat format);

/* The dictionary alone, which SPEAD uses too. Errors call its owner @name. */
gboolean xcorr_npy_dictionary_parse (const gchar *text, const gchar *name,
    XcorrDenseLayout *layout, GError **error);
gchar *xcorr_npy_dictionary_new (const XcorrShape *shape);
