#include "elements/formats/hdf5/hdf5-filters.h"

#include <errno.h>
#include <lzf.h>

#include "elements/formats/file-error.h"
#include "elements/formats/gzip-size.h"

#define LZF_FILTER 32000
/* Three bytes of LZF stand for at most 264. */
#define LZF_MAX_RATIO 88
#define CHECKSUM_BYTES 4
#define DAMAGED G_MAXUINT64

/* The third value, if there is one, is the size of a chunk. Earlier filters may
 * have added to that. */
static size_t
decode_lzf (unsigned flags, size_t n_values, const unsigned values[],
    size_t n_bytes, size_t *buffer_size, void **buffer)
{
  const size_t most = MIN (n_bytes * LZF_MAX_RATIO, G_MAXUINT);
  size_t room = MIN (n_values > 2 && values[2] > 0 ? values[2] : n_bytes, most);

  while ((flags & H5Z_FLAG_REVERSE) != 0 && room > 0) {
    void *decoded = H5allocate_memory (room, FALSE);

    if (decoded == NULL)
      break;

    const size_t size = lzf_decompress (*buffer, n_bytes, decoded, room);
    if (size > 0) {
      H5free_memory (*buffer);
      *buffer = decoded;
      *buffer_size = room;
      return size;
    }
    room = errno == E2BIG && room < most ? MIN (2 * room, most) : 0;
    H5free_memory (decoded);
  }
  return 0;
}

static const H5Z_class2_t lzf_class = { .version = H5Z_CLASS_T_VERS,
  .id = LZF_FILTER,
  .decoder_present = 1,
  .name = "lzf",
  .filter = decode_lzf };

/* Returns: (transfer full) (nullable): the name of a filter that is missing. */
static gchar *
provide (hid_t dataset)
{
  const hid_t creation = H5Dget_create_plist (dataset);
  gchar *missing = NULL;

  for (gint i = 0; missing == NULL && i < H5Pget_nfilters (creation); i++) {
    gchar name[32] = "";
    const H5Z_filter_t filter =
        H5Pget_filter2 (creation, i, NULL, NULL, NULL, sizeof name, name, NULL);

    if (H5Zfilter_avail (filter) > 0)
      continue;
    if (filter == LZF_FILTER)
      H5Zregister (&lzf_class);
    else
      missing = g_strdup_printf ("%d (%s)", filter, name);
  }
  H5Pclose (creation);
  return missing;
}

gboolean
xcorr_hdf5_filters_check (hid_t dataset, const gchar *path, GError **error)
{
  g_autofree gchar *missing = provide (dataset);

  return missing == NULL ||
      xcorr_file_fail (error,
          "the dataset of %s needs the filter %s, which HDF5 lacks here; point "
          "HDF5_PLUGIN_PATH at it, or repack the file with gzip",
          path, missing);
}

/* These have one size in memory and another in the file. */
static gboolean
has_pointers (hid_t type)
{
  const H5T_class_t kind = H5Tget_class (type);
  const gint n_parts =
      kind == H5T_COMPOUND ? H5Tget_nmembers (type) : kind == H5T_ARRAY;
  gboolean has_any = kind == H5T_VLEN || kind == H5T_REFERENCE ||
      (kind == H5T_STRING && H5Tis_variable_str (type) > 0);

  for (gint i = 0; !has_any && i < n_parts; i++) {
    const hid_t part = kind == H5T_ARRAY ? H5Tget_super (type)
                                         : H5Tget_member_type (type, (guint) i);

    has_any = has_pointers (part);
    H5Tclose (part);
  }
  return has_any;
}

XcorrHdf5Filters
xcorr_hdf5_filters_of (hid_t dataset, guint64 chunk_bytes)
{
  const hid_t creation = H5Dget_create_plist (dataset);
  const hid_t type = H5Dget_type (dataset);
  XcorrHdf5Filters filters = { .chunk_bytes = chunk_bytes,
    .is_size_known = !has_pointers (type) };
  unsigned options = 0;

  /* The only option leaves chunks at the edges unfiltered, without a mark. */
  if (chunk_bytes > 0 && H5Pget_chunk_opts (creation, &options) >= 0 &&
      options == 0) {
    const gint count = H5Pget_nfilters (creation);

    filters.count = (guint) CLAMP (count, 0, H5Z_MAX_NFILTERS);
  }
  for (guint i = 0; i < filters.count; i++)
    filters.ids[i] =
        H5Pget_filter2 (creation, i, NULL, NULL, NULL, 0, NULL, NULL);
  H5Tclose (type);
  H5Pclose (creation);
  return filters;
}

/* A first byte under 32 counts the literal ones that follow. Any other starts a
 * repeat, with a length in its top three bits that the next byte may extend. */
static guint64
measure_lzf (const guint8 *bytes, gsize size)
{
  guint64 total = 0;
  gsize at = 0;

  while (at + 1 < size) {
    const guint length = bytes[at] >> 5;

    if (length == 0) {
      total += bytes[at] + 1U;
      at += bytes[at] + 2U;
    } else {
      total += length + 2 + (length == 7 ? bytes[at + 1] : 0);
      at += length == 7 ? 3 : 2;
    }
  }
  return at == size ? total : DAMAGED;
}

gboolean
xcorr_hdf5_filters_give_chunk (const XcorrHdf5Filters *filters, guint32 skipped,
    const guint8 *bytes, gsize size)
{
  /* Room for what a filter that we do not know may have added. */
  const guint64 most = 4 * filters->chunk_bytes + 1024;
  guint64 n_bytes = size;

  for (guint i = filters->count; i-- > 0 && n_bytes <= most;) {
    const H5Z_filter_t id = filters->ids[i];

    if ((skipped >> i & 1) != 0)
      continue;
    if (id == H5Z_FILTER_FLETCHER32) {
      n_bytes = n_bytes > CHECKSUM_BYTES ? n_bytes - CHECKSUM_BYTES : DAMAGED;
      continue;
    }
    if (bytes != NULL && id == H5Z_FILTER_DEFLATE)
      n_bytes = xcorr_gzip_size (bytes, n_bytes, most);
    else if (bytes != NULL && id == LZF_FILTER)
      n_bytes = measure_lzf (bytes, n_bytes);
    else if (id != H5Z_FILTER_SHUFFLE)
      return TRUE;
    bytes = NULL;
  }
  return filters->is_size_known
      ? n_bytes == filters->chunk_bytes
      : n_bytes <= most && n_bytes >= filters->chunk_bytes;
}
