#include <string.h>
#include <zlib.h>

#include "elements/formats/catalog/column-readers.h"
#include "elements/formats/file-error.h"
#include "elements/formats/plain-file.h"
#include "elements/formats/text/text-file.h"

/* HDF5's signature may follow a block of the user's. */
#define LEAD_BYTES 4104
#define BATCH_ROWS 16384
#define BATCH_BYTES (2U << 20)
/* Past this many columns, vectors are no longer offered. */
#define MAX_COLUMNS (1U << 16)

typedef struct {
  const gchar *name;
  XcorrColumnFile *(*open) (XcorrColumnSource *source, GError **error);
  gsize offset;
  const gchar *signature;
  gsize n_bytes;
} FileType;

#define SIGNED(name, open, offset, signature) \
  { \
    name, open, offset, signature, sizeof (signature) - 1 \
  }
#define HDF5_AT(offset) \
  SIGNED ("HDF5", xcorr_hdf5_columns_open, offset, "\x89HDF\r\n\x1a\n")

/* Fortran's files start with the size of their first record. */
static const FileType types[] = {
  SIGNED ("FITS", xcorr_fits_columns_open, 0, "SIMPLE  ="),
  SIGNED (".npy", xcorr_npy_columns_open, 0, "\x93NUMPY"),
  SIGNED ("fast-food", xcorr_fast_food_open, 0, "\x14\0\0\0"),
  SIGNED ("fast-food", xcorr_fast_food_open, 0, "\0\0\0\x14"),
  SIGNED ("Gadget", xcorr_gadget_open, 0, "\0\1\0\0"),
  SIGNED ("Gadget", xcorr_gadget_open, 0, "\0\0\1\0"),
  SIGNED ("Gadget", xcorr_gadget_open, 0, "\x08\0\0\0HEAD"),
  SIGNED ("Gadget", xcorr_gadget_open, 0, "\0\0\0\x08HEAD"),
  HDF5_AT (0),
  HDF5_AT (512),
  HDF5_AT (1024),
  HDF5_AT (2048),
  HDF5_AT (4096),
};
static const FileType plain_text =
    SIGNED ("text", xcorr_text_columns_open, 0, "");

/* Gives NULL for binary data of another kind. */
static const FileType *
find_type (const gchar *path, gboolean *is_packed)
{
  gchar lead[LEAD_BYTES];
  gzFile stream = gzopen (path, "rbe");
  const gint count = gzread (stream, lead, sizeof lead);
  const gsize size = (gsize) MAX (count, 0);

  *is_packed = stream != NULL && !gzdirect (stream);
  gzclose (stream);
  for (const FileType *type = types; type < types + G_N_ELEMENTS (types);
       type++)
    if (size >= type->offset + type->n_bytes &&
        memcmp (lead + type->offset, type->signature, type->n_bytes) == 0)
      return type;
  return memchr (lead, '\0', size) == NULL ||
          xcorr_text_find_utf16 (lead, size) != NULL
      ? &plain_text
      : NULL;
}

gboolean
xcorr_column_file_is_quick (const gchar *path)
{
  gboolean is_packed = FALSE;
  const FileType *type = g_file_test (path, G_FILE_TEST_IS_REGULAR)
      ? find_type (path, &is_packed)
      : NULL;

  return type != NULL && type->open != plain_text.open && !is_packed;
}

static XcorrColumnFile *
open_packed (const FileType *type, const gchar *path,
    const XcorrColumnOptions *options, GError **error)
{
  g_autoptr (XcorrPlainFile) plain =
      xcorr_plain_file_open (path, type->name, error);

  if (plain == NULL)
    return NULL;

  XcorrColumnSource source = { plain->disk, plain->path, options };
  XcorrColumnFile *file = type->open (&source, error);
  plain->disk = source.disk;
  return file;
}

static gboolean
check_option (const FileType *type, const gchar *path, const gchar *option,
    const gchar *value, const gchar *owner, GError **error)
{
  return value == NULL || g_str_equal (type->name, owner) ||
      xcorr_file_fail (error,
          "%s is for %s files, but %s is a %s file; leave it out", option,
          owner, path, type->name);
}

static XcorrColumnFile *
open_source (XcorrColumnSource *source, GError **error)
{
  const XcorrColumnOptions *options = source->options;
  const gchar *path = source->path;
  gboolean is_packed;
  const FileType *type = find_type (path, &is_packed);

  if (type == NULL) {
    (void) xcorr_file_fail (error,
        "%s is not text, FITS, HDF5, .npy, fast-food or a Gadget snapshot, "
        "plain or gzipped; unpack it or save it as one of those",
        path);
    return NULL;
  }
  if (!check_option (type, path, "hdu", options->hdu, "FITS", error) ||
      !check_option (type, path, "dataset", options->dataset, "HDF5", error))
    return NULL;
  return is_packed && type->open != plain_text.open
      ? open_packed (type, path, options, error)
      : type->open (source, error);
}

XcorrColumnFile *
xcorr_column_file_open (
    const gchar *path, const XcorrColumnOptions *options, GError **error)
{
  XcorrColumnSource source = { xcorr_disk_file_open (path, error), path,
    options };
  XcorrColumnFile *file =
      source.disk != NULL ? open_source (&source, error) : NULL;

  g_clear_pointer (&source.disk, xcorr_disk_file_free);
  return file;
}

static void
clear_column (gpointer data)
{
  XcorrColumn *column = data;

  g_free (column->name);
  g_free (column->unit);
}

gpointer
xcorr_column_file_new (
    gsize size, const XcorrColumnMethods *methods, const gchar *path)
{
  XcorrColumnFile *file = g_malloc0 (size);

  file->methods = methods;
  file->path = g_strdup (path);
  file->columns = g_array_new (FALSE, TRUE, sizeof (XcorrColumn));
  g_array_set_clear_func (file->columns, clear_column);
  file->slots = g_array_new (FALSE, FALSE, sizeof (gint));
  file->loose_units = g_ptr_array_new_with_free_func (g_free);
  file->rows_per_batch = BATCH_ROWS;
  return file;
}

void
xcorr_column_file_free (XcorrColumnFile *file)
{
  if (file->methods != NULL)
    file->methods->clear (file);
  g_ptr_array_unref (file->loose_units);
  g_array_unref (file->slots);
  g_array_unref (file->columns);
  g_free (file->vacancy);
  g_free (file->warning);
  g_free (file->path);
  g_free (file);
}

void
xcorr_column_file_warn (XcorrColumnFile *file, const gchar *format, ...)
{
  va_list arguments;

  va_start (arguments, format);
  g_autofree gchar *text = g_strdup_vprintf (format, arguments);
  va_end (arguments);

  g_autofree gchar *earlier = file->warning;
  file->warning = earlier != NULL
      ? g_strconcat (earlier, ". Also, ", text, NULL)
      : g_steal_pointer (&text);
}

void
xcorr_column_file_add (XcorrColumnFile *file, const gchar *name,
    const gchar *unit, guint64 width, gboolean is_number)
{
  is_number = is_number && width > 0 && width <= XCORR_MAX_VECTOR &&
      (width == 1 || file->columns->len + width <= MAX_COLUMNS);
  if (!is_number)
    width = 1;
  for (guint i = 0; i < width; i++) {
    XcorrColumn column = { NULL, g_strdup (unit), is_number };

    if (name != NULL && name[0] != '\0')
      column.name =
          width > 1 ? g_strdup_printf ("%s[%u]", name, i) : g_strdup (name);
    g_array_append_val (file->columns, column);
  }
}

void
xcorr_column_file_limit_batch (XcorrColumnFile *file, guint64 row_bytes)
{
  const guint64 n_rows = BATCH_BYTES / MAX (row_bytes, 1);

  file->rows_per_batch = (guint) CLAMP (n_rows, 1, file->rows_per_batch);
}

gboolean
xcorr_column_file_take_range (XcorrColumnFile *file, XcorrBatch *batch,
    guint64 *allowance, GError **error)
{
  const guint64 n_left = MIN (file->n_rows - file->next_row, *allowance);

  batch->first_row = file->next_row;
  batch->n_rows = MIN (n_left, file->rows_per_batch);
  file->next_row += batch->n_rows;
  file->has_ended = batch->n_rows == 0;
  if (*allowance != XCORR_ANY_ROWS)
    *allowance -= batch->n_rows;
  xcorr_batch_reserve (batch, file, batch->n_rows);
  return TRUE;
}

void
xcorr_batch_reserve (
    XcorrBatch *batch, const XcorrColumnFile *file, gsize n_rows)
{
  if (n_rows <= batch->room)
    return;
  g_free (batch->values);
  batch->room = n_rows + n_rows / 8;
  batch->values = g_new (gdouble, batch->room * file->slots->len);
}

void
xcorr_batch_clear (XcorrBatch *batch)
{
  g_free (batch->misfit);
  g_free (batch->values);
  g_string_free (batch->bytes, TRUE);
}
