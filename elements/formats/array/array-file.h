/* Files that hold one array. A file type is a reader, a writer and a row in the
 * table of array-file.c. */
#pragma once

#include <glib.h>

#include "kernels/runtime/format.h"

/* A stream's 8 axes, one that stacks arrays and one for complex parts. */
#define XCORR_FILE_MAX_RANK 10
#define XCORR_FILE_MAX_BYTES (G_GUINT64_CONSTANT (1) << 56)

typedef struct {
  XcFormat format;
  guint rank;                         /* 0 for a single number */
  guint64 sizes[XCORR_FILE_MAX_RANK]; /* slowest first */
} XcorrShape;

/* Returns: (transfer full): text such as "cf32 84x338". */
gchar *xcorr_shape_describe (const XcorrShape *shape);
/* G_MAXUINT64 if the count overflows. */
guint64 xcorr_shape_n_bytes (const XcorrShape *shape);
/* Fails for an array that is empty or too large. @name is that of its file. */
gboolean xcorr_shape_check (
    const XcorrShape *shape, const gchar *name, GError **error);
/* The size of axis @n counted from the last, or 1 if there is none. */
guint64 xcorr_shape_from_end (const XcorrShape *shape, guint n);
/* Adds a slowest axis. */
void xcorr_shape_prepend (XcorrShape *shape, guint64 size);

/* A range on each axis. */
typedef struct {
  guint64 starts[XCORR_FILE_MAX_RANK];
  guint64 counts[XCORR_FILE_MAX_RANK];
} XcorrBox;

/* The numbers in the first @rank axes of @box. */
gsize xcorr_box_count (const XcorrBox *box, guint rank);

/* The value that stands for no data. */
typedef struct {
  gboolean is_set;
  gdouble value;
} XcorrNoData;

typedef struct XcorrArrayReader XcorrArrayReader;
struct XcorrArrayReader {
  XcorrShape shape;
  /* Gives a box within the shape, dense, little-endian and in C order. */
  gboolean (*read) (XcorrArrayReader *self, const XcorrBox *box, gpointer data,
      GError **error);
  void (*free) (XcorrArrayReader *self);
  /* A thin box may cost as much as a thick one. */
  gboolean prefers_large_boxes;
  /* A box across the first axis costs only its own bytes. */
  gboolean is_in_order;
  XcorrNoData no_data;
  gdouble pixel_angstrom; /* 0 if unknown */
  /* A map's steps along x, y and z, in angstroms; zeros if unknown. */
  gdouble voxel_edges[3][3];
  gchar warning[1024]; /* for the user, or empty */
};

/* Adds a clause to the warning. */
void xcorr_array_reader_warn (
    XcorrArrayReader *reader, const gchar *format, ...) G_GNUC_PRINTF (2, 3);
void xcorr_array_reader_free (XcorrArrayReader *reader);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (XcorrArrayReader, xcorr_array_reader_free)

typedef enum {
  XCORR_AXIS_ORDER_AUTO, /* as stored, with a warning unless that is z:y:x */
  XCORR_AXIS_ORDER_STORED,
  XCORR_AXIS_ORDER_ZYX,
} XcorrAxisOrder;

/* What the user says about a file. */
typedef struct {
  XcorrShape shape;       /* of a raw file; otherwise its format is unknown */
  guint64 header_bytes;   /* raw */
  gboolean is_big_endian; /* raw */
  const gchar *dataset;   /* HDF5, or NULL */
  const gchar *hdu;       /* FITS, or NULL */
  XcorrAxisOrder axis_order; /* MRC */
} XcorrReadOptions;

/* What is known before the first array. A writer borrows it. */
typedef struct {
  XcFormat format;
  guint rank;             /* of one array */
  gboolean is_big_endian; /* raw */
  const gchar *dataset;   /* HDF5, or NULL */
  XcorrNoData no_data;
  gdouble pixel_angstrom; /* 0 if unknown */
  GStrv notes;            /* a name, its text, the next name and so on */
} XcorrWriteOptions;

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
  const gchar *extensions[6]; /* with the dot; ends with NULL */
  XcorrArrayReader *(*open) (
      const gchar *path, const XcorrReadOptions *options, GError **error);
  XcorrArrayWriter *(*create) (
      const gchar *path, const XcorrWriteOptions *options, GError **error);
  /* What it can be written with. */
  gboolean (*has_format) (XcFormat format); /* NULL for all */
  guint max_rank;
  gboolean records_notes;
} XcorrArrayFileType;

/* The type called @name or, if that is NULL, the one for @path's extension. */
const XcorrArrayFileType *xcorr_array_file_type_find (
    const gchar *name, const gchar *path, GError **error);
/* Reads @path, or what it unpacks to if it ends in .gz. */
XcorrArrayReader *xcorr_array_file_open (const XcorrArrayFileType *type,
    const gchar *path, const XcorrReadOptions *options, GError **error);
/* Returns: (transfer full): @path without such an end. */
gchar *xcorr_array_file_plain_name (const gchar *path);
/* Fails unless @type can hold @shape, which is what @path would get. */
gboolean xcorr_array_file_type_check (const XcorrArrayFileType *type,
    const XcorrShape *shape, const gchar *path, GError **error);
