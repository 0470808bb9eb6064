/* Files that hold one array. A file type is a reader, a writer and a row in the
 * table of array-file.c. */
#pragma once

#include <glib.h>

#include "kernels/runtime/format.h"

/* A stream's 8 axes, one that stacks arrays and one for complex parts. */
#define XCORR_FILE_MAX_RANK 10
#define XCORR_FILE_MAX_BYTES (G_GUINT64_CONSTANT (1) << 56)

#define XCORR_ARRAY_FILE_ERROR (xcorr_array_file_error_quark ())
GQuark xcorr_array_file_error_quark (void);
/* Sets @error and returns FALSE. */
gboolean xcorr_array_file_fail (GError **error, const gchar *format, ...)
    G_GNUC_PRINTF (2, 3);

typedef struct {
  XcFormat format;
  guint rank;                         /* 0 for a single number */
  guint64 sizes[XCORR_FILE_MAX_RANK]; /* slowest first */
} XcorrShape;

/* Returns: (transfer full): text such as "cf32 84x338". */
gchar *xcorr_shape_describe (const XcorrShape *shape);
/* Adds a slowest axis. */
void xcorr_shape_prepend (XcorrShape *shape, guint64 size);

/* A range on each axis. */
typedef struct {
  guint64 starts[XCORR_FILE_MAX_RANK];
  guint64 counts[XCORR_FILE_MAX_RANK];
} XcorrBox;

typedef struct XcorrArrayReader XcorrArrayReader;
struct XcorrArrayReader {
  XcorrShape shape;
  /* Gives a box within the shape, dense, little-endian and in C order. */
  gboolean (*read) (XcorrArrayReader *self, const XcorrBox *box, gpointer data,
      GError **error);
  void (*free) (XcorrArrayReader *self);
};

/* What the user says about a file. */
typedef struct {
  XcorrShape shape; /* of a raw file; otherwise its format is unknown */
} XcorrReadOptions;

typedef struct XcorrArrayWriter XcorrArrayWriter;
struct XcorrArrayWriter {
  /* Stores whole numbers at @offset, in bytes, of the array in C order. Calls
   * come in any order. What they leave out is zero, and is never the end. */
  gboolean (*write) (XcorrArrayWriter *self, guint64 offset, gconstpointer data,
      gsize size, GError **error);
  /* Only now is the shape known. NULL if the file does not record it. */
  gboolean (*finish) (
      XcorrArrayWriter *self, const XcorrShape *shape, GError **error);
  void (*free) (XcorrArrayWriter *self);
};

typedef struct {
  const gchar *name;
  const gchar *extensions[4]; /* with the dot; ends with NULL */
  XcorrArrayReader *(*open) (
      const gchar *path, const XcorrReadOptions *options, GError **error);
  XcorrArrayWriter *(*create) (
      const gchar *path, XcFormat format, GError **error);
} XcorrArrayFileType;

/* The type called @name or, if that is NULL, the one for @path's extension. */
const XcorrArrayFileType *xcorr_array_file_type_find (
    const gchar *name, const gchar *path, GError **error);
