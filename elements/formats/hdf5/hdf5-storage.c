#include "elements/formats/hdf5/hdf5-storage.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "elements/formats/disk-file.h"
#include "elements/formats/hdf5/hdf5-commit.h"

/* HDF5 leaves the numbers from 256 to 511 to drivers that nobody else sees. */
#define DRIVER_NUMBER 477

/* A write that is held in memory. */
typedef struct {
  haddr_t address;
  size_t size;
  guint8 bytes[];
} Patch;

struct XcorrHdf5Storage {
  H5FD_t parent;
  hid_t driver;
  gint descriptor;
  gint error;
  gboolean is_regular;
  haddr_t end_of_addresses;
  haddr_t end_of_file;
  GPtrArray *patches;      /* oldest first */
  XcorrHdf5Commit *commit; /* only in that mode, and for a regular file */
};

static void
note_error (XcorrHdf5Storage *storage, gint error)
{
  if (storage->error == 0)
    storage->error = error;
}

static void
check_limit (XcorrHdf5Storage *storage, haddr_t end)
{
  if (storage->is_regular && end > xcorr_disk_size_limit ())
    note_error (storage, EFBIG);
}

static H5FD_t *
open_file (const char *name, unsigned flags, hid_t access, haddr_t limit)
{
  XcorrHdf5Storage *const *storage = H5Pget_driver_info (access);

  return storage != NULL ? &(*storage)->parent : NULL;
}

static herr_t
close_file (H5FD_t *file)
{
  return 0;
}

static herr_t
query (const H5FD_t *file, unsigned long *features)
{
  *features = H5FD_FEAT_AGGREGATE_METADATA | H5FD_FEAT_ACCUMULATE_METADATA |
      H5FD_FEAT_DATA_SIEVE | H5FD_FEAT_AGGREGATE_SMALLDATA;
  return 0;
}

/* Each object is placed and written on its own. */
static herr_t
query_committed (const H5FD_t *file, unsigned long *features)
{
  *features = 0;
  return 0;
}

static haddr_t
allocate (H5FD_t *file, H5FD_mem_t kind, hid_t transfer, hsize_t size)
{
  XcorrHdf5Storage *storage = (XcorrHdf5Storage *) file;

  return xcorr_hdf5_commit_allocate (
      storage->commit, kind, size, &storage->end_of_addresses);
}

static haddr_t
get_end_of_addresses (const H5FD_t *file, H5FD_mem_t kind)
{
  return ((const XcorrHdf5Storage *) file)->end_of_addresses;
}

static herr_t
set_end_of_addresses (H5FD_t *file, H5FD_mem_t kind, haddr_t address)
{
  ((XcorrHdf5Storage *) file)->end_of_addresses = address;
  return 0;
}

static haddr_t
get_end_of_file (const H5FD_t *file, H5FD_mem_t kind)
{
  return ((const XcorrHdf5Storage *) file)->end_of_file;
}

static void
apply_patch (const Patch *patch, haddr_t address, size_t size, guint8 *bytes)
{
  const haddr_t start = MAX (address, patch->address);
  const haddr_t end = MIN (address + size, patch->address + patch->size);

  if (start < end)
    memcpy (bytes + (start - address), patch->bytes + (start - patch->address),
        end - start);
}

static herr_t
read_bytes (H5FD_t *file, H5FD_mem_t kind, hid_t transfer, haddr_t address,
    size_t size, void *bytes)
{
  XcorrHdf5Storage *storage = (XcorrHdf5Storage *) file;
  size_t done = 0;

  if (storage->commit != NULL &&
      xcorr_hdf5_commit_recall (storage->commit, address, size, bytes))
    return 0;
  while (storage->is_regular && done < size) {
    const ssize_t count = pread (storage->descriptor, (guint8 *) bytes + done,
        size - done, (off_t) (address + done));

    if (count > 0) {
      done += (size_t) count;
    } else if (count == 0) {
      break;
    } else if (errno != EINTR) {
      note_error (storage, errno);
      return -1;
    }
  }
  memset ((guint8 *) bytes + done, 0, size - done);
  for (guint i = 0; i < storage->patches->len; i++)
    apply_patch (storage->patches->pdata[i], address, size, bytes);
  return 0;
}

static void
hold (
    XcorrHdf5Storage *storage, haddr_t address, size_t size, const void *bytes)
{
  Patch *patch = g_malloc (sizeof *patch + size);

  patch->address = address;
  patch->size = size;
  memcpy (patch->bytes, bytes, size);
  g_ptr_array_add (storage->patches, patch);
}

static void
write_to_disk (gpointer file, haddr_t address, gsize size, gconstpointer bytes)
{
  XcorrHdf5Storage *storage = file;

  check_limit (storage, address + size);
  for (size_t done = 0; storage->error == 0 && done < size;) {
    const ssize_t count = pwrite (storage->descriptor,
        (const guint8 *) bytes + done, size - done, (off_t) (address + done));

    if (count > 0)
      done += (size_t) count;
    else if (count == 0 || errno != EINTR)
      note_error (storage, count == 0 ? ENOSPC : errno);
  }
}

static herr_t
write_bytes (H5FD_t *file, H5FD_mem_t kind, hid_t transfer, haddr_t address,
    size_t size, const void *bytes)
{
  XcorrHdf5Storage *storage = (XcorrHdf5Storage *) file;

  if (storage->commit != NULL &&
      xcorr_hdf5_commit_hold (storage->commit, kind, address, size, bytes))
    return 0;
  write_to_disk (storage, address, size, bytes);
  /* HDF5 reads its own structures back, and /dev/null would not give them. */
  if (storage->error != 0 || (!storage->is_regular && kind != H5FD_MEM_DRAW))
    hold (storage, address, size, bytes);
  storage->end_of_file = MAX (storage->end_of_file, address + size);
  return 0;
}

static herr_t
truncate_file (H5FD_t *file, hid_t transfer, hbool_t is_closing)
{
  XcorrHdf5Storage *storage = (XcorrHdf5Storage *) file;

  check_limit (storage, storage->end_of_addresses);
  if (storage->is_regular && storage->error == 0 &&
      ftruncate (storage->descriptor, (off_t) storage->end_of_addresses) != 0)
    note_error (storage, errno);
  storage->end_of_file = storage->end_of_addresses;
  return 0;
}

static const H5FD_class_t driver_class = {
#ifdef H5FD_CLASS_VERSION
  .version = H5FD_CLASS_VERSION,
  .value = DRIVER_NUMBER,
#endif
  .name = "xcorr",
  .maxaddr = G_MAXINT64,
  .fc_degree = H5F_CLOSE_STRONG,
  .fapl_size = sizeof (gpointer),
  .open = open_file,
  .close = close_file,
  .query = query,
  .get_eoa = get_end_of_addresses,
  .set_eoa = set_end_of_addresses,
  .get_eof = get_end_of_file,
  .read = read_bytes,
  .write = write_bytes,
  .truncate = truncate_file,
  .fl_map = H5FD_FLMAP_DICHOTOMY,
};

XcorrHdf5Storage *
xcorr_hdf5_storage_new (const gchar *path, XcorrHdf5Mode mode)
{
  XcorrHdf5Storage *storage = g_new0 (XcorrHdf5Storage, 1);
  struct stat status;

  storage->patches = g_ptr_array_new_with_free_func (g_free);
  storage->descriptor = open (path,
      O_RDWR | O_CREAT | O_CLOEXEC |
          (mode == XCORR_HDF5_KEEP_CONTENTS ? 0 : O_TRUNC),
      0666);
  if (storage->descriptor >= 0 && fstat (storage->descriptor, &status) == 0)
    storage->is_regular = S_ISREG (status.st_mode);
  else
    note_error (storage, errno);

  H5FD_class_t chosen = driver_class;
  if (mode == XCORR_HDF5_COMMITTED && storage->is_regular) {
    storage->commit = xcorr_hdf5_commit_new ();
    chosen.query = query_committed;
    chosen.alloc = allocate;
    /* Or an object header could land in space that a heap has given up. */
    for (gsize i = 0; i < G_N_ELEMENTS (chosen.fl_map); i++)
      chosen.fl_map[i] = H5FD_MEM_DEFAULT;
  }
  storage->driver = H5FDregister (&chosen);
  return storage;
}

void
xcorr_hdf5_storage_commit (XcorrHdf5Storage *storage)
{
  if (storage->commit == NULL)
    return;
  truncate_file (&storage->parent, H5P_DEFAULT, FALSE);
  if (storage->error == 0)
    xcorr_hdf5_commit_apply (
        storage->commit, storage->end_of_addresses, write_to_disk, storage);
}

void
xcorr_hdf5_storage_attach (XcorrHdf5Storage *storage, hid_t access)
{
  H5Pset_driver (access, storage->driver, (const void *) &storage);
}

gint
xcorr_hdf5_storage_free (XcorrHdf5Storage *storage)
{
  if (storage->descriptor >= 0 && close (storage->descriptor) != 0)
    note_error (storage, errno);

  const gint error = storage->error;
  H5FDunregister (storage->driver);
  g_ptr_array_unref (storage->patches);
  g_clear_pointer (&storage->commit, xcorr_hdf5_commit_free);
  g_free (storage);
  return error;
}

gint
xcorr_hdf5_storage_get_error (const XcorrHdf5Storage *storage)
{
  return storage->error;
}

hid_t
xcorr_hdf5_dataset_new (
    hid_t file, const gchar *name, hid_t type, hid_t space, hid_t creation)
{
  const hid_t links = H5Pcreate (H5P_LINK_CREATE);

  H5Pset_create_intermediate_group (links, 1);
  /* So that the same data gives the same bytes. */
  H5Pset_obj_track_times (creation, FALSE);

  const hid_t dataset =
      H5Dcreate2 (file, name, type, space, links, creation, H5P_DEFAULT);
  H5Pclose (links);
  H5Pclose (creation);
  H5Sclose (space);
  return dataset;
}

gboolean
xcorr_hdf5_check_written (
    const gchar *path, gint code, const gchar *cause, GError **error)
{
  if (code != 0)
    g_set_error (error, G_FILE_ERROR, g_file_error_from_errno (code),
        "cannot write %s: %s", path, g_strerror (code));
  else if (cause != NULL)
    g_set_error (error, G_FILE_ERROR, G_FILE_ERROR_FAILED,
        "cannot write %s: HDF5 failed: %s", path, cause);
  return code == 0 && cause == NULL;
}
