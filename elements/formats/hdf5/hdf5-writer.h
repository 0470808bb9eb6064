/* Writes an HDF5 file, in the types that h5py knows. Once a call has failed the
 * later ones do nothing, and check or finish gives the error. A dataset's name
 * is a path, whose groups are made as needed. */
#pragma once

#include <glib.h>

G_BEGIN_DECLS

#define XCORR_HDF5_MAX_RANK 8

typedef enum {
  XCORR_HDF5_BOOL, /* a byte that is 0 or 1 */
  XCORR_HDF5_U8,
  XCORR_HDF5_I32,
  XCORR_HDF5_I64,
  XCORR_HDF5_F32,
  XCORR_HDF5_F64,
  XCORR_HDF5_CF32,
} XcorrHdf5Type;

/* A rank of 0 is a scalar. */
typedef struct {
  guint rank;
  guint64 sizes[XCORR_HDF5_MAX_RANK];
} XcorrHdf5Shape;

typedef struct XcorrHdf5Writer XcorrHdf5Writer;

XcorrHdf5Writer *xcorr_hdf5_writer_new (const gchar *path);
/* A file that can always be read as it was at the last flush, even if the
 * process is killed or the writer is freed unfinished. Its counters and tables
 * come first, about 20 at most, and after a flush only they may change. */
XcorrHdf5Writer *xcorr_hdf5_writer_new_lasting (const gchar *path);
void xcorr_hdf5_writer_flush (XcorrHdf5Writer *writer);
gboolean xcorr_hdf5_writer_check (XcorrHdf5Writer *writer, GError **error);
/* Completes and closes the file. */
gboolean xcorr_hdf5_writer_finish (XcorrHdf5Writer *writer, GError **error);
void xcorr_hdf5_writer_free (XcorrHdf5Writer *writer);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (XcorrHdf5Writer, xcorr_hdf5_writer_free)

void xcorr_hdf5_put (XcorrHdf5Writer *writer, const gchar *name,
    XcorrHdf5Type type, XcorrHdf5Shape shape, gconstpointer values);
/* As strings of one fixed length. */
void xcorr_hdf5_put_texts (XcorrHdf5Writer *writer, const gchar *name,
    XcorrHdf5Shape shape, const gchar *const *texts);

/* Adds a 64-bit scalar that may change, and returns its number. */
guint xcorr_hdf5_add_counter (XcorrHdf5Writer *writer, const gchar *name);
void xcorr_hdf5_set_counter (
    XcorrHdf5Writer *writer, guint counter, guint64 value);

/* Adds a dataset that grows along its first axis, and returns its number. What
 * is never written reads as @fill, or as 0 if that is NULL. */
guint xcorr_hdf5_add_table (XcorrHdf5Writer *writer, const gchar *name,
    XcorrHdf5Type type, XcorrHdf5Shape shape, XcorrHdf5Shape chunk,
    gconstpointer fill);
void xcorr_hdf5_resize_table (
    XcorrHdf5Writer *writer, guint table, guint64 n_rows);
/* Writes the dense @values to a block within the table's present size. */
void xcorr_hdf5_write_block (XcorrHdf5Writer *writer, guint table,
    const guint64 *start, XcorrHdf5Shape block, gconstpointer values);

G_END_DECLS
