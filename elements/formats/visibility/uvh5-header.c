#include "elements/formats/visibility/uvh5-header.h"

#include <math.h>
#include <string.h>

#include "elements/formats/file-error.h"
#include "elements/formats/hdf5/hdf5-chunks.h"
#include "elements/formats/hdf5/hdf5-sources.h"

#define CATALOG "Header/phase_center_catalog"
#define MAX_TEXT_BYTES (64 << 20)
/* Each time and each slab comes back to chunks that are costly to decode. */
#define CACHE_BYTES (64 << 20)
#define COLUMN_CACHE_BYTES (4 << 20)

/* After a failure, later calls do nothing. */
typedef struct {
  XcorrVisFile *file;
  hid_t root;
  GError *error;
} Header;

static H5I_type_t
kind_of (hid_t root, const gchar *name)
{
  H5I_type_t kind = H5I_BADID;

  H5E_BEGIN_TRY
  const hid_t object = H5Oopen (root, name, H5P_DEFAULT);
  if (object >= 0) {
    kind = H5Iget_type (object);
    H5Oclose (object);
  }
  H5E_END_TRY;
  return kind;
}

static gssize
count_values (hid_t dataset)
{
  const hid_t space = H5Dget_space (dataset);
  const gssize count = H5Sget_simple_extent_npoints (space);

  H5Sclose (space);
  return count;
}

hid_t
xcorr_uvh5_open_dataset (const XcorrVisFile *file, hid_t root,
    const gchar *name, gboolean is_needed, GError **error)
{
  const gboolean is_data = g_str_has_prefix (name, "Data");
  /* Data that was never written has no weight, and uvh5sink leaves the number
   * of its one centre to the fill value. */
  const gboolean may_be_sparse =
      is_data || g_str_has_suffix (name, "phase_center_id_array");
  hid_t dataset = H5I_INVALID_HID;

  if (kind_of (root, name) == H5I_DATASET)
    dataset = xcorr_hdf5_open_cached (
        root, name, is_data ? CACHE_BYTES : COLUMN_CACHE_BYTES);
  else if (!xcorr_hdf5_check_link (root, name, file->disk->name, error))
    return H5I_INVALID_HID;
  if (dataset >= 0 && count_values (dataset) > 0) {
    if (xcorr_hdf5_check_sources (dataset, file->disk->name, error) &&
        (may_be_sparse ||
            xcorr_hdf5_check_stored (dataset, file->disk->name, error)))
      return dataset;
  } else if (is_needed) {
    xcorr_file_fail (error, "%s has no /%s, which a UVH5 file needs",
        file->disk->name, name);
  }
  if (dataset >= 0)
    H5Dclose (dataset);
  return H5I_INVALID_HID;
}

static hid_t
open_entry (Header *self, const gchar *name, gboolean is_needed)
{
  return self->error != NULL ? H5I_INVALID_HID
                             : xcorr_uvh5_open_dataset (self->file, self->root,
                                   name, is_needed, &self->error);
}

static gboolean
check_count (Header *self, const gchar *name, gssize found, gsize count)
{
  return (gsize) found == count ||
      xcorr_file_fail (&self->error,
          "/%s of %s has %zd values, but the rest of the file calls for %zu",
          name, self->file->disk->name, found, count);
}

static gssize
count_entry (Header *self, const gchar *name, gboolean is_needed)
{
  const hid_t dataset = open_entry (self, name, is_needed);
  const gssize count = dataset >= 0 ? count_values (dataset) : 0;

  if (dataset >= 0)
    H5Dclose (dataset);
  return count;
}

/* Leaves @values alone if the entry is absent. */
static void
read_numbers (Header *self, const gchar *name, gboolean is_needed,
    gdouble *values, gsize count)
{
  const hid_t dataset = open_entry (self, name, is_needed);

  if (dataset < 0)
    return;
  if (check_count (self, name, count_values (dataset), count))
    xcorr_hdf5_read (
        NULL, dataset, H5T_NATIVE_DOUBLE, H5S_ALL, H5S_ALL, values);
  H5Dclose (dataset);
}

static gdouble
read_number (Header *self, const gchar *name, gboolean is_needed)
{
  gdouble number = NAN;

  read_numbers (self, name, is_needed, &number, 1);
  return number;
}

static void
copy_texts (hid_t dataset, hid_t type, gchar **texts, gsize count)
{
  const gboolean is_variable = H5Tis_variable_str (type) > 0;
  const gsize size = H5Tget_size (type);
  g_autofree gchar *stored = g_malloc0_n (count, size);
  gchar **pointers = (gchar **) stored;

  xcorr_hdf5_read (NULL, dataset, type, H5S_ALL, H5S_ALL, stored);
  for (gsize i = 0; i < count; i++) {
    const gchar *text = is_variable ? pointers[i] : &stored[i * size];

    if (text != NULL)
      texts[i] = g_strstrip (g_utf8_make_valid (
          text, (gssize) (is_variable ? strlen (text) : strnlen (text, size))));
    if (is_variable)
      H5free_memory (pointers[i]);
  }
}

/* Leaves @texts alone if the entry is absent. */
static void
read_texts (Header *self, const gchar *name, gchar **texts, gsize count)
{
  const hid_t dataset = open_entry (self, name, FALSE);

  if (dataset < 0)
    return;

  const hid_t type = H5Dget_type (dataset);
  if (H5Tget_class (type) != H5T_STRING ||
      H5Tget_size (type) * count > MAX_TEXT_BYTES)
    xcorr_file_fail (&self->error, "/%s of %s must hold short texts", name,
        self->file->disk->name);
  else if (check_count (self, name, count_values (dataset), count))
    copy_texts (dataset, type, texts, count);
  H5Tclose (type);
  H5Dclose (dataset);
}

static gchar *
read_text (Header *self, const gchar *name)
{
  gchar *text = NULL;

  read_texts (self, name, &text, 1);
  return text;
}

static void
read_antennas (Header *self)
{
  const gssize count = count_entry (self, "Header/antenna_numbers", TRUE);

  if (count > XCORR_VIS_MAX_ANTENNAS)
    xcorr_file_fail (&self->error,
        "%s has %zd antennas, but at most %d are possible",
        self->file->disk->name, count, XCORR_VIS_MAX_ANTENNAS);
  if (self->error != NULL)
    return;

  g_autofree gchar **names = g_new0 (gchar *, count);
  g_autofree gdouble *numbers = g_new0 (gdouble, count);
  g_autofree gdouble *diameters = g_new0 (gdouble, count);
  g_autofree gdouble *positions = g_new0 (gdouble, 3 * count);
  read_texts (self, "Header/antenna_names", names, count);
  read_numbers (self, "Header/antenna_numbers", TRUE, numbers, count);
  read_numbers (self, "Header/antenna_diameters", FALSE, diameters, count);
  read_numbers (self, "Header/antenna_positions", TRUE, positions, 3 * count);
  for (gssize i = 0; i < count; i++) {
    const XcorrVisAntenna antenna = { names[i],
      xcorr_vis_whole_number (numbers[i]),
      { positions[3 * i], positions[3 * i + 1], positions[3 * i + 2] },
      diameters[i] };

    g_array_append_val (self->file->antennas, antenna);
  }
}

/* Newer files give each feed an angle. */
static void
read_orientation (Header *self)
{
  g_autofree gchar *orientation = read_text (self, "Header/x_orientation");
  const gsize count = count_entry (self, "Header/feed_angle", FALSE);
  XcorrVisFile *file = self->file;

  file->has_x_east =
      orientation != NULL && g_ascii_tolower (orientation[0]) == 'e';
  if (count == 0 || count > 2 * (gsize) file->antennas->len)
    return;

  g_autofree gchar **feeds = g_new0 (gchar *, count);
  g_autofree gdouble *angles = g_new0 (gdouble, count);
  read_texts (self, "Header/feed_array", feeds, count);
  read_numbers (self, "Header/feed_angle", TRUE, angles, count);
  for (gsize i = 0; i < count; i++) {
    xcorr_vis_file_note_feed (file, i < 2, feeds[i], angles[i]);
    g_free (feeds[i]);
  }
}

static void
read_telescope (Header *self)
{
  XcorrVisFile *file = self->file;
  g_autofree gchar *frame = read_text (self, "Header/telescope_frame");

  if (frame != NULL && g_ascii_strcasecmp (frame, "mcmf") == 0)
    xcorr_file_fail (&self->error,
        "the telescope of %s is on the Moon, but it must be on Earth",
        file->disk->name);
  file->telescope_name = read_text (self, "Header/telescope_name");
  file->instrument = read_text (self, "Header/instrument");
  file->site.latitude = read_number (self, "Header/latitude", TRUE) * XC_DEGREE;
  file->site.longitude =
      read_number (self, "Header/longitude", TRUE) * XC_DEGREE;
  file->site.altitude_m = read_number (self, "Header/altitude", TRUE);
  file->dut1_s = read_number (self, "Header/dut1", FALSE);
  read_antennas (self);
  read_orientation (self);
}

static void
read_axes (Header *self)
{
  XcorrVisFile *file = self->file;
  const gboolean has_one_width =
      count_entry (self, "Header/channel_width", TRUE) == 1;
  gdouble products[XCORR_VIS_MAX_PRODUCTS] = { 0 };

  if (count_entry (self, "Header/flex_spw_polarization_array", FALSE) > 0)
    xcorr_file_fail (&self->error,
        "%s gives each spectral window a polarisation of its own; pyuvdata's "
        "remove_flex_pol() makes them an axis",
        file->disk->name);
  read_numbers (
      self, "Header/freq_array", TRUE, file->frequencies, file->n_channels);
  read_numbers (self, "Header/channel_width", TRUE, file->widths,
      has_one_width ? 1 : file->n_channels);
  if (self->error != NULL)
    return;
  for (gsize i = 1; has_one_width && i < file->n_channels; i++)
    file->widths[i] = file->widths[0];
  read_numbers (
      self, "Header/polarization_array", TRUE, products, file->n_products);
  for (gsize i = 0; i < file->n_products; i++)
    file->products[i] = xcorr_vis_whole_number (products[i]);
}

/* Early catalogues hold each entry as a flat JSON object, and not a group. */
static gchar *
read_json_member (Header *self, const gchar *entry, const gchar *key)
{
  g_autofree gchar *json = read_text (self, entry);
  g_autofree gchar *pattern =
      g_strdup_printf ("\"%s\"\\s*:\\s*+(?!null)\"?([^\",}]*)", key);
  g_auto (GStrv) parts =
      g_regex_split_simple (pattern, json != NULL ? json : "", 0, 0);

  return g_strv_length (parts) > 1 ? g_strdup (parts[1]) : NULL;
}

static gchar *
read_member_text (Header *self, const gchar *entry, const gchar *key)
{
  g_autofree gchar *name = g_strconcat (entry, "/", key, NULL);

  return kind_of (self->root, entry) == H5I_GROUP
      ? read_text (self, name)
      : read_json_member (self, entry, key);
}

static gdouble
read_member_number (Header *self, const gchar *entry, const gchar *key)
{
  g_autofree gchar *name = g_strconcat (entry, "/", key, NULL);

  if (kind_of (self->root, entry) == H5I_GROUP)
    return read_number (self, name, FALSE);

  g_autofree gchar *text = read_json_member (self, entry, key);
  return text != NULL ? g_ascii_strtod (text, NULL) : NAN;
}

static herr_t
read_catalog_entry (
    hid_t group, const char *key, const H5L_info_t *link, void *data)
{
  Header *self = data;
  g_autofree gchar *entry = g_strconcat (CATALOG "/", key, NULL);
  g_autofree gchar *type = read_member_text (self, entry, "cat_type");
  g_autofree gchar *frame = read_member_text (self, entry, "cat_frame");
  const gboolean is_group = kind_of (self->root, entry) == H5I_GROUP;
  XcorrVisSource source = {
    .id = xcorr_vis_whole_number (is_group
            ? g_ascii_strtod (key, NULL)
            : read_member_number (self, entry, "cat_id")),
    .name = is_group ? read_member_text (self, entry, "cat_name")
                     : g_utf8_make_valid (key, -1),
  };

  if (g_strcmp0 (type, "sidereal") == 0) {
    source.direction.ra = read_member_number (self, entry, "cat_lon");
    source.direction.dec = read_member_number (self, entry, "cat_lat");
    source.has_proper_motion =
        fabs (read_member_number (self, entry, "cat_pm_ra")) > 0 ||
        fabs (read_member_number (self, entry, "cat_pm_dec")) > 0;
    xcorr_vis_source_set_frame (
        &source, frame, read_member_number (self, entry, "cat_epoch"));
  } else if (g_strcmp0 (type, "unprojected") != 0 &&
      g_strcmp0 (type, "unphased") != 0) {
    source.obstacle = g_strdup_printf ("of the type '%s'", type ? type : "");
  }
  g_array_append_val (self->file->sources, source);
  return 0;
}

/* Before version 1.1 a file had one centre and no catalogue. */
static void
read_lone_centre (Header *self)
{
  g_autofree gchar *type = read_text (self, "Header/phase_type");
  g_autofree gchar *frame = read_text (self, "Header/phase_center_frame");
  XcorrVisSource source = { .name = read_text (self, "Header/object_name") };

  if (g_strcmp0 (type, "phased") == 0) {
    source.direction.ra = read_number (self, "Header/phase_center_ra", TRUE);
    source.direction.dec = read_number (self, "Header/phase_center_dec", TRUE);
    xcorr_vis_source_set_frame (
        &source, frame, read_number (self, "Header/phase_center_epoch", FALSE));
  }
  g_array_append_val (self->file->sources, source);
}

gboolean
xcorr_uvh5_read_header (XcorrVisFile *file, hid_t root, GError **error)
{
  Header self = { file, root, NULL };
  g_autofree gchar *weights = read_text (&self, XCORR_UVH5_WEIGHTS);
  g_autofree gchar *convention = read_text (&self, "Header/pol_convention");

  file->has_absolute_weights = g_strcmp0 (weights, "absolute") == 0;
  file->has_summed_hands = g_strcmp0 (convention, "sum") == 0;
  file->units = read_text (&self, "Header/vis_units");
  read_telescope (&self);
  read_axes (&self);
  if (kind_of (root, CATALOG) == H5I_GROUP)
    H5Literate_by_name (root, CATALOG, H5_INDEX_NAME, H5_ITER_INC, NULL,
        read_catalog_entry, &self, H5P_DEFAULT);
  else if (self.error == NULL &&
      xcorr_hdf5_check_link (root, CATALOG, file->disk->name, &self.error))
    read_lone_centre (&self);
  if (self.error != NULL)
    g_propagate_error (error, self.error);
  return self.error == NULL;
}
