#include "elements/formats/hdf5/hdf5-sources.h"

#include <string.h>
#include <sys/stat.h>

#include "elements/formats/file-error.h"
#include "elements/formats/hdf5/hdf5-chunks.h"
#include "elements/formats/hdf5/hdf5-filters.h"
#include "elements/formats/hdf5/hdf5-scope.h"
#include "plugin/files/ledger-notes.h"

#define MAX_GROUP_DEPTH 64
#define MAX_VIRTUAL_DEPTH 4
#define NAME_BYTES 4096

typedef struct {
  const gchar *path;
  guint depth; /* of virtual datasets within each other */
  GError **error;
} Check;

static gboolean check_dataset (hid_t dataset, Check check);

static gboolean
check_raw_files (hid_t dataset, hid_t creation, Check check)
{
  const hid_t access = H5Dget_access_plist (dataset);
  const hid_t space = H5Dget_space (dataset);
  const hid_t type = H5Dget_type (dataset);
  guint64 n_left =
      (guint64) H5Sget_simple_extent_npoints (space) * H5Tget_size (type);
  gchar folder[NAME_BYTES] = "";

  H5Pget_efile_prefix (access, folder, sizeof folder);
  H5Tclose (type);
  H5Sclose (space);
  H5Pclose (access);
  for (gint i = 0; n_left > 0 && i < H5Pget_external_count (creation); i++) {
    gchar name[NAME_BYTES] = "";
    struct stat status;
    hsize_t size = 0;
    off_t start = 0;

    H5Pget_external (creation, (guint) i, sizeof name - 1, name, &start, &size);
    size = MIN (size, n_left);
    n_left -= size;

    g_autofree gchar *file =
        g_build_filename (g_path_is_absolute (name) ? "" : folder, name, NULL);
    if (!gst_xcorr_ledger_note_input (file, check.error))
      return FALSE;
    if (stat (file, &status) != 0 || start < 0 || status.st_size < start ||
        (guint64) (status.st_size - start) < size)
      return xcorr_file_fail (check.error,
          "%s keeps %" G_GUINT64_FORMAT
          " bytes in %s, which is missing or too short; HDF5_EXTFILE_PREFIX "
          "can name its folder",
          check.path, (guint64) size, file);
  }
  return TRUE;
}

static hid_t
try_file (const gchar *folder, const gchar *name)
{
  g_autofree gchar *path = g_build_filename (folder, name, NULL);
  hid_t file = H5I_INVALID_HID;

  H5E_BEGIN_TRY
  if (g_file_test (path, G_FILE_TEST_IS_REGULAR))
    file = H5Fopen (path, H5F_ACC_RDONLY, H5P_DEFAULT);
  H5E_END_TRY;
  return file;
}

/* Looks where HDF5 will, and in its order. */
static hid_t
open_source_file (hid_t dataset, const gchar *name)
{
  gchar own[NAME_BYTES] = "";

  if (g_str_equal (name, "."))
    return H5Iget_file_id (dataset);
  H5Fget_name (dataset, own, sizeof own);

  const gchar *prefixes = g_getenv ("HDF5_VDS_PREFIX");
  g_auto (GStrv) folders = g_strsplit (prefixes ? prefixes : "", ":", -1);
  g_autofree gchar *beside = g_path_get_dirname (own);
  g_autofree gchar *resolved = realpath (own, NULL);
  g_autofree gchar *beside_resolved =
      g_path_get_dirname (resolved != NULL ? resolved : own);
  const gchar *const last_folders[] = { beside, ".", beside_resolved };
  hid_t file = H5I_INVALID_HID;

  if (g_path_is_absolute (name)) {
    file = try_file ("", name);
    name = strrchr (name, '/') + 1;
  }
  for (gsize i = 0; file < 0 && folders[i] != NULL; i++) {
    g_autoptr (GString) folder = g_string_new (folders[i]);

    g_string_replace (folder, "${ORIGIN}", beside, 1);
    file = try_file (folder->str, name);
  }
  for (gsize i = 0; file < 0 && i < G_N_ELEMENTS (last_folders); i++)
    file = try_file (last_folders[i], name);
  return file;
}

/* In a pattern, %b stands for the number of a block. */
static gchar *
expand (const gchar *name, guint block, gboolean *is_pattern)
{
  GString *text = g_string_new (NULL);

  for (const gchar *c = name; *c != '\0'; c++)
    if (*c == '%' && c[1] != '\0' && *++c == 'b') {
      g_string_append_printf (text, "%u", block);
      *is_pattern = TRUE;
    } else {
      g_string_append_c (text, *c);
    }
  return g_string_free (text, FALSE);
}

static gboolean
check_written (hid_t source, const gchar *file_name, Check check)
{
  return xcorr_hdf5_has_fill_value (source) ||
      xcorr_hdf5_check_stored (source, file_name, check.error);
}

static gboolean
holds_its_part (hid_t source, hid_t creation, gsize index)
{
  const hid_t space = H5Dget_space (source);
  const hid_t from = H5Pget_virtual_srcspace (creation, index);
  const hid_t to = H5Pget_virtual_vspace (creation, index);
  hsize_t sizes[H5S_MAX_RANK], first[H5S_MAX_RANK], last[H5S_MAX_RANK] = { 0 };
  const gint rank = H5Sget_simple_extent_dims (space, sizes, NULL);
  const H5S_sel_type kind = H5Sget_select_type (from);
  gboolean is_held = kind != H5S_SEL_ALL ||
      H5Sget_simple_extent_npoints (space) >= H5Sget_select_npoints (to);

  if (kind == H5S_SEL_HYPERSLABS &&
      H5Sget_select_bounds (from, first, last) >= 0)
    for (gint i = 0; i < rank; i++)
      is_held = is_held && (last[i] == H5S_UNLIMITED || last[i] < sizes[i]);
  H5Sclose (to);
  H5Sclose (from);
  H5Sclose (space);
  return is_held;
}

typedef struct {
  gchar *file_name, *name;
  gboolean is_pattern;
  hid_t file, dataset; /* negative if they cannot be opened */
} Source;

static Source
open_source (hid_t dataset, hid_t creation, gsize index, guint block)
{
  gchar file_text[NAME_BYTES] = "", text[NAME_BYTES] = "";
  Source source = { 0 };

  H5Pget_virtual_filename (creation, index, file_text, sizeof file_text - 1);
  H5Pget_virtual_dsetname (creation, index, text, sizeof text - 1);
  source.file_name = expand (file_text, block, &source.is_pattern);
  source.name = expand (text, block, &source.is_pattern);
  source.file = open_source_file (dataset, source.file_name);
  H5E_BEGIN_TRY
  source.dataset = xcorr_hdf5_open_cached (source.file, source.name, 0);
  H5E_END_TRY;
  return source;
}

static void
close_source (Source *source)
{
  if (source->dataset >= 0)
    H5Dclose (source->dataset);
  if (source->file >= 0)
    H5Fclose (source->file);
  g_free (source->file_name);
  g_free (source->name);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (Source, close_source)

/* The sources of a pattern end at the first that is missing. */
static gboolean
check_mapping (hid_t dataset, hid_t creation, gsize index, guint block,
    gboolean *has_more, Check check)
{
  g_auto (Source) source = open_source (dataset, creation, index, block);
  const gchar *fault = NULL;
  const gboolean is_sound = source.dataset >= 0
      ? check_dataset (source.dataset, check) &&
          check_written (source.dataset, source.file_name, check)
      : source.file < 0 ||
          xcorr_hdf5_check_link (
              source.file, source.name, source.file_name, check.error);

  if (source.is_pattern || !is_sound)
    fault = NULL;
  else if (source.file < 0)
    fault = "that file cannot be opened; put it beside this one, or name its "
            "folder in HDF5_VDS_PREFIX";
  else if (source.dataset < 0)
    fault = "that file has no such dataset";
  else if (!holds_its_part (source.dataset, creation, index))
    fault = "that dataset is too small";
  *has_more = source.is_pattern && source.dataset >= 0;
  return fault == NULL
      ? is_sound
      : xcorr_file_fail (check.error,
            "a virtual dataset of %s takes numbers from %s in %s, but %s",
            check.path, source.name, source.file_name, fault);
}

static gboolean
check_mappings (hid_t dataset, hid_t creation, Check check)
{
  size_t count = 0;

  if (++check.depth > MAX_VIRTUAL_DEPTH)
    return xcorr_file_fail (check.error,
        "the virtual datasets of %s form a loop, or are more than %d deep",
        check.path, MAX_VIRTUAL_DEPTH);
  H5Pget_virtual_count (creation, &count);
  for (gsize i = 0; i < count; i++) {
    gboolean has_more = TRUE;

    for (guint block = 0; has_more; block++)
      if (!check_mapping (dataset, creation, i, block, &has_more, check))
        return FALSE;
  }
  return TRUE;
}

static gboolean
check_dataset (hid_t dataset, Check check)
{
  const hid_t creation = H5Dget_create_plist (dataset);
  gboolean is_sound;

  if (!xcorr_hdf5_note_file (dataset, check.error))
    is_sound = FALSE;
  else if (H5Pget_layout (creation) == H5D_VIRTUAL)
    is_sound = check_mappings (dataset, creation, check);
  else if (H5Pget_external_count (creation) > 0)
    is_sound = check_raw_files (dataset, creation, check);
  else
    is_sound = xcorr_hdf5_filters_check (dataset, check.path, check.error);
  H5Pclose (creation);
  return is_sound;
}

/* What @selection, which may be endless, takes from @source. */
static gdouble
count_selected (hid_t selection, hid_t source)
{
  const hid_t space = H5Dget_space (source);
  hsize_t sizes[H5S_MAX_RANK], start[H5S_MAX_RANK], stride[H5S_MAX_RANK],
      count[H5S_MAX_RANK], block[H5S_MAX_RANK];
  const gint rank = H5Sget_simple_extent_dims (space, sizes, NULL);
  gdouble total = (gdouble) H5Sget_select_npoints (
      H5Sget_select_type (selection) == H5S_SEL_ALL ? space : selection);

  H5Sclose (space);
  if (total >= 0 || rank != H5Sget_simple_extent_ndims (selection) ||
      H5Sget_regular_hyperslab (selection, start, stride, count, block) < 0)
    return MAX (total, 0);
  total = 1;
  for (gint i = 0; i < rank; i++) {
    const hsize_t rest = sizes[i] - MIN (start[i], sizes[i]);
    const hsize_t step = MAX (stride[i], 1);
    const hsize_t length = block[i] == H5S_UNLIMITED ? rest
        : count[i] == H5S_UNLIMITED
        ? rest / step * block[i] + MIN (rest % step, block[i])
        : count[i] * block[i];

    total *= (gdouble) length;
  }
  return total;
}

/* An endless mapping reaches as far as its sources do. */
static gdouble
count_mapping (hid_t dataset, hid_t creation, gsize index)
{
  const hid_t to = H5Pget_virtual_vspace (creation, index);
  gdouble total = (gdouble) H5Sget_select_npoints (to);

  H5Sclose (to);
  if (total >= 0)
    return total;

  const hid_t from = H5Pget_virtual_srcspace (creation, index);
  gboolean has_more = TRUE;
  total = 0;
  for (guint block = 0; has_more; block++) {
    g_auto (Source) source = open_source (dataset, creation, index, block);

    if (source.dataset >= 0)
      total += count_selected (from, source.dataset);
    has_more = source.is_pattern && source.dataset >= 0;
  }
  H5Sclose (from);
  return total;
}

gdouble
xcorr_hdf5_count_mapped (hid_t dataset)
{
  const hid_t creation = H5Dget_create_plist (dataset);
  size_t n_mappings = 0;
  gdouble total = 0;

  if (H5Pget_layout (creation) == H5D_VIRTUAL)
    H5Pget_virtual_count (creation, &n_mappings);
  for (gsize i = 0; i < n_mappings; i++)
    total += count_mapping (dataset, creation, i);
  H5Pclose (creation);
  return total;
}

gboolean
xcorr_hdf5_note_file (hid_t object, GError **error)
{
  gchar file[NAME_BYTES] = "";

  H5Fget_name (object, file, sizeof file);
  return gst_xcorr_ledger_note_input (file, error);
}

gboolean
xcorr_hdf5_check_sources (hid_t dataset, const gchar *path, GError **error)
{
  return check_dataset (dataset, (Check){ path, 0, error });
}

static gboolean
refuse_link (hid_t group, const gchar *name, H5L_type_t type, const gchar *path,
    GError **error)
{
  gchar value[NAME_BYTES] = "";
  const gchar *file = "the same file", *target = value;
  gboolean leads_nowhere;

  H5E_BEGIN_TRY
  leads_nowhere = type != H5L_TYPE_HARD &&
      H5Oexists_by_name (group, name, H5P_DEFAULT) <= 0;
  if (leads_nowhere &&
      H5Lget_val (group, name, value, sizeof value - 1, H5P_DEFAULT) >= 0 &&
      type == H5L_TYPE_EXTERNAL)
    H5Lunpack_elink_val (value, sizeof value, NULL, &file, &target);
  H5E_END_TRY;
  if (leads_nowhere)
    return xcorr_file_fail (error,
        "%s of %s is a link to %s in %s, which cannot be opened; restore that, "
        "or remove the link",
        name, path, target, file);
  return xcorr_file_fail (error,
      "%s of %s cannot be opened: it is damaged, or its format is too new for "
      "HDF5 %d.%d; h5py writes an older one without libver='latest'",
      name, path, H5_VERS_MAJOR, H5_VERS_MINOR);
}

gboolean
xcorr_hdf5_check_link (
    hid_t group, const gchar *name, const gchar *path, GError **error)
{
  g_autofree gchar *part = g_strdup (name);
  gboolean is_there, opens;
  H5L_info_t link;

  /* The fault may lie with a group on the way. */
  H5E_BEGIN_TRY
  while (!(is_there = H5Lget_info (group, part, &link, H5P_DEFAULT) >= 0) &&
      strrchr (part, '/') != NULL)
    *strrchr (part, '/') = '\0';
  opens = is_there && H5Oclose (H5Oopen (group, part, H5P_DEFAULT)) >= 0;
  H5E_END_TRY;
  return !is_there || opens ||
      refuse_link (group, part, link.type, path, error);
}

gboolean
xcorr_hdf5_check_depth (const gchar *name)
{
  guint depth = 0;

  for (const gchar *c = name; *c != '\0'; c++)
    depth += *c == '/';
  return depth <= MAX_GROUP_DEPTH ||
      xcorr_hdf5_scope_fail ("its groups are more than %d deep; set dataset to "
                             "the full path",
          MAX_GROUP_DEPTH);
}
