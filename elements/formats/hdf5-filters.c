#include "elements/formats/hdf5-filters.h"

#include <errno.h>
#include <lzf.h>

#include "elements/formats/array-file.h"

#define LZF_FILTER 32000
/* Three bytes of LZF stand for at most 264. */
#define LZF_MAX_RATIO 88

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
      xcorr_array_file_fail (error,
          "the dataset of %s needs the filter %s, which HDF5 lacks here; point "
          "HDF5_PLUGIN_PATH at it, or repack the file with gzip",
          path, missing);
}
