#include <math.h>
#include <string.h>

#include "elements/formats/file-error.h"
#include "elements/formats/fits/fits-encoding.h"
#include "elements/formats/table/table-reader.h"
#include "elements/formats/table/table-writer.h"

#define HDF5_SIGNATURE "\211HDF"
/* More than deflate can give, for a file that was packed afterwards. */
#define MAX_NUMBERS_PER_BYTE 1024
#define MAX_LISTED 40

XcorrTableFile *
xcorr_table_file_open (const gchar *path, GError **error)
{
  g_autoptr (XcorrTableFile) self = g_new0 (XcorrTableFile, 1);
  gchar start[sizeof XCORR_FITS_SIGNATURE] = "";
  gboolean is_good;

  self->settings =
      g_hash_table_new_full (g_str_hash, g_str_equal, g_free, g_free);
  self->names = g_ptr_array_new_with_free_func (g_free);
  self->disk = xcorr_disk_file_open (path, error);
  if (self->disk == NULL ||
      !xcorr_disk_file_read (self->disk, 0, start,
          MIN (self->disk->size, sizeof start - 1), error))
    return NULL;

  if (g_str_has_prefix (start, XCORR_FITS_SIGNATURE))
    is_good = xcorr_table_file_load_fits (self, error);
  else if (g_str_has_prefix (start, HDF5_SIGNATURE))
    is_good = xcorr_table_file_load_hdf5 (self, error);
  else
    is_good = xcorr_table_file_load_text (self, error);
  return is_good ? g_steal_pointer (&self) : NULL;
}

void
xcorr_table_file_free (XcorrTableFile *file)
{
  if (file->state != NULL)
    file->free_state (file->state);
  g_clear_pointer (&file->disk, xcorr_disk_file_free);
  g_hash_table_unref (file->settings);
  g_ptr_array_unref (file->names);
  g_free (file);
}

gboolean
xcorr_table_file_check_version (
    const XcorrTableFile *self, gint64 version, GError **error)
{
  if (version < 1)
    return xcorr_file_fail (error,
        "%s is not a table that tablesink wrote: it lacks the format version "
        "that comes with the settings",
        self->disk->name);
  return version <= XCORR_TABLE_VERSION ||
      xcorr_file_fail (error,
          "%s has the table format %" G_GINT64_FORMAT
          ", but this gst-xcorr reads only up to %d; use a later one",
          self->disk->name, version, XCORR_TABLE_VERSION);
}

gpointer
xcorr_table_file_allocate (
    const XcorrTableFile *self, guint index, guint64 count, GError **error)
{
  gpointer numbers = count / MAX_NUMBERS_PER_BYTE <= self->disk->size
      ? g_try_malloc0_n (count, sizeof (gdouble))
      : NULL;

  if (numbers == NULL)
    xcorr_file_fail (error,
        "%s is damaged or too large: it gives '%s' %" G_GUINT64_FORMAT
        " numbers",
        self->disk->name, (gchar *) self->names->pdata[index], count);
  return numbers;
}

const gchar *
xcorr_table_file_get_setting (const XcorrTableFile *file, const gchar *name)
{
  g_autofree gchar *lower = g_ascii_strdown (name, -1);

  return g_hash_table_lookup (
      file->settings, file->ignores_case ? lower : name);
}

static gboolean
is_equal_but_for_case (gconstpointer a, gconstpointer b)
{
  return g_ascii_strcasecmp (a, b) == 0;
}

static gboolean
find_name (const XcorrTableFile *file, const gchar *name, guint *index)
{
  return g_ptr_array_find_with_equal_func (
             file->names, name, g_str_equal, index) ||
      (file->may_be_recased &&
          g_ptr_array_find_with_equal_func (
              file->names, name, is_equal_but_for_case, index));
}

gboolean
xcorr_table_file_has (const XcorrTableFile *file, const gchar *name)
{
  return find_name (file, name, NULL);
}

static gpointer
read_as (XcorrTableFile *file, const gchar *name, XcFormat format, gsize *count,
    GError **error)
{
  g_autoptr (GString) known = g_string_new (NULL);
  guint index;

  if (find_name (file, name, &index))
    return file->read (file, index, format, count, error);

  for (guint i = 0; i < MIN (file->names->len, MAX_LISTED); i++)
    if (g_ptr_array_find_with_equal_func (
            file->names, file->names->pdata[i], g_str_equal, &index) &&
        index == i)
      g_string_append_printf (known, " %s", (gchar *) file->names->pdata[i]);
  xcorr_file_fail (error, "%s has no column '%s', only:%s%s", file->disk->name,
      name, known->str, file->names->len > MAX_LISTED ? " and more" : "");
  return NULL;
}

gdouble *
xcorr_table_file_read_doubles (
    XcorrTableFile *file, const gchar *name, gsize *count, GError **error)
{
  return read_as (file, name, XC_FORMAT_F64, count, error);
}

guint64 *
xcorr_table_file_read_counts (
    XcorrTableFile *file, const gchar *name, gsize *count, GError **error)
{
  /* The libraries would round and clip without a word. */
  g_autofree gdouble *values =
      xcorr_table_file_read_doubles (file, name, count, error);
  gchar digits[G_ASCII_DTOSTR_BUF_SIZE];

  if (values == NULL)
    return NULL;
  for (gsize i = 0; i < *count; i++)
    if (values[i] != floor (values[i]) || values[i] < 0 || values[i] > 0x1p64) {
      xcorr_file_fail (error,
          "number %" G_GSIZE_FORMAT
          " of '%s' in %s is %s, but a count is a whole number of 0 or more",
          i + 1, name, file->disk->name,
          g_ascii_dtostr (digits, sizeof digits, values[i]));
      return NULL;
    }

  g_autofree guint64 *counts =
      read_as (file, name, XC_FORMAT_U64, count, error);
  for (gsize i = 0; counts != NULL && i < *count; i++)
    if ((gdouble) counts[i] != values[i]) {
      xcorr_file_fail (error,
          "number %" G_GSIZE_FORMAT " of '%s' in %s is scaled so that it "
          "cannot be read as an exact count",
          i + 1, name, file->disk->name);
      return NULL;
    }
  return g_steal_pointer (&counts);
}

void
xcorr_table_file_add_setting (
    XcorrTableFile *self, gchar *name, const gchar *escaped)
{
  g_autoptr (GString) text = g_string_new (escaped);
  gboolean is_open = FALSE;

  /* GLib would print a warning for a lone backslash at the end. */
  for (const gchar *c = escaped; *c != '\0'; c++)
    is_open = *c == '\\' && !is_open;
  if (is_open)
    g_string_append_c (text, '\\');
  g_hash_table_insert (self->settings, name, g_strcompress (text->str));
}
