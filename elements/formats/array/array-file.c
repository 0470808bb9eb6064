#include "elements/formats/array/array-file.h"

#include <string.h>

#include "elements/formats/array/fits.h"
#include "elements/formats/array/hdf5-array.h"
#include "elements/formats/array/mrc.h"
#include "elements/formats/array/npy.h"
#include "elements/formats/array/pgm.h"
#include "elements/formats/array/raw.h"
#include "elements/formats/array/tiff.h"
#include "elements/formats/file-error.h"
#include "elements/formats/plain-file.h"
#include "elements/formats/text/sizes.h"

static const XcorrArrayFileType types[] = {
  { "npy", { ".npy" }, xcorr_npy_open, xcorr_npy_create, NULL,
      XCORR_FILE_MAX_RANK, FALSE },
  { "raw", { ".raw", ".bin", ".dat" }, xcorr_raw_open, xcorr_raw_create, NULL,
      XCORR_FILE_MAX_RANK, FALSE },
  { "hdf5", { ".h5", ".hdf5", ".hdf", ".he5" }, xcorr_hdf5_array_open,
      xcorr_hdf5_array_create, xcorr_hdf5_array_has_format, XCORR_FILE_MAX_RANK,
      TRUE },
  { "fits", { ".fits", ".fit", ".fts", ".fz" }, xcorr_fits_open,
      xcorr_fits_create, xcorr_fits_has_format, XCORR_FILE_MAX_RANK, TRUE },
  { "mrc", { ".mrc", ".map", ".ccp4", ".rec" }, xcorr_mrc_open,
      xcorr_mrc_create, xcorr_mrc_has_format, 4, TRUE },
  { "mrcs", { ".mrcs", ".st", ".ali" }, xcorr_mrc_open_stack,
      xcorr_mrc_create_stack, xcorr_mrc_has_format, 4, TRUE },
  { "tiff", { ".tif", ".tiff", ".btf" }, xcorr_tiff_open, xcorr_tiff_create,
      xcorr_tiff_has_format, 3, TRUE },
  { "pgm", { ".pgm" }, xcorr_pgm_open, xcorr_pgm_create, xcorr_pgm_has_format,
      2, FALSE },
};

gchar *
xcorr_shape_describe (const XcorrShape *shape)
{
  g_autofree gchar *sizes =
      xcorr_sizes_to_string (shape->sizes, shape->rank, "x");

  return g_strconcat (xc_format_name (shape->format), " ",
      shape->rank > 0 ? sizes : "with no axes", NULL);
}

guint64
xcorr_shape_n_bytes (const XcorrShape *shape)
{
  guint64 n_bytes = xc_format_size (shape->format);

  for (guint i = 0; i < shape->rank; i++)
    if (!g_uint64_checked_mul (&n_bytes, n_bytes, shape->sizes[i]))
      n_bytes = G_MAXUINT64;
  return n_bytes;
}

gboolean
xcorr_shape_check (const XcorrShape *shape, const gchar *name, GError **error)
{
  g_autofree gchar *text = xcorr_shape_describe (shape);
  const guint64 n_bytes = xcorr_shape_n_bytes (shape);

  if (n_bytes == 0)
    return xcorr_file_fail (error,
        "the array of %s is empty (%s); every axis needs a size of at least 1",
        name, text);
  return n_bytes <= XCORR_FILE_MAX_BYTES ||
      xcorr_file_fail (error,
          "the array of %s is too large (%s): an array ends at 2^56 bytes",
          name, text);
}

guint64
xcorr_shape_from_end (const XcorrShape *shape, guint n)
{
  return n < shape->rank ? shape->sizes[shape->rank - 1 - n] : 1;
}

void
xcorr_shape_prepend (XcorrShape *shape, guint64 size)
{
  g_return_if_fail (shape->rank < XCORR_FILE_MAX_RANK);

  memmove (shape->sizes + 1, shape->sizes, shape->rank++ * sizeof size);
  shape->sizes[0] = size;
}

gsize
xcorr_box_count (const XcorrBox *box, guint rank)
{
  gsize count = 1;

  for (guint i = 0; i < rank; i++)
    count *= box->counts[i];
  return count;
}

void
xcorr_array_reader_warn (XcorrArrayReader *reader, const gchar *format, ...)
{
  va_list arguments;

  va_start (arguments, format);
  g_autofree gchar *clause = g_strdup_vprintf (format, arguments);
  va_end (arguments);
  if (reader->warning[0] != '\0')
    g_strlcat (reader->warning, "; ", sizeof reader->warning);
  g_strlcat (reader->warning, clause, sizeof reader->warning);
}

void
xcorr_array_reader_free (XcorrArrayReader *reader)
{
  reader->free (reader);
}

static gboolean
has_extension_of (const XcorrArrayFileType *type, const gchar *path)
{
  g_autofree gchar *lower = g_ascii_strdown (path, -1);

  for (const gchar *const *end = type->extensions; *end != NULL; end++)
    if (g_str_has_suffix (lower, *end))
      return TRUE;
  return FALSE;
}

static gchar *
list_types (void)
{
  GString *text = g_string_new (NULL);

  for (guint i = 0; i < G_N_ELEMENTS (types); i++) {
    g_autofree gchar *ends = g_strjoinv (" ", (gchar **) types[i].extensions);

    g_string_append_printf (
        text, "%s%s (%s)", i > 0 ? ", " : "", types[i].name, ends);
  }
  return g_string_free (text, FALSE);
}

const XcorrArrayFileType *
xcorr_array_file_type_find (
    const gchar *name, const gchar *path, GError **error)
{
  for (guint i = 0; i < G_N_ELEMENTS (types); i++)
    if (name != NULL ? g_ascii_strcasecmp (name, types[i].name) == 0
                     : has_extension_of (&types[i], path))
      return &types[i];

  g_autofree gchar *known = list_types ();
  if (name != NULL)
    xcorr_file_fail (
        error, "file-type=%s is unknown; the types are %s", name, known);
  else
    xcorr_file_fail (error,
        "the extension of %s is unknown; use a known one or set file-type. The "
        "types are %s",
        path, known);
  return NULL;
}

gchar *
xcorr_array_file_plain_name (const gchar *path)
{
  const gchar *end = strrchr (path, '.');

  return end != NULL && g_ascii_strcasecmp (end, ".gz") == 0
      ? g_strndup (path, (gsize) (end - path))
      : g_strdup (path);
}

/* By its name, because a raw file may start as a gzipped one does. */
XcorrArrayReader *
xcorr_array_file_open (const XcorrArrayFileType *type, const gchar *path,
    const XcorrReadOptions *options, GError **error)
{
  g_autofree gchar *name = xcorr_array_file_plain_name (path);
  GError *failure = NULL;

  if (g_str_equal (name, path))
    return type->open (path, options, error);

  g_autoptr (XcorrPlainFile) plain =
      xcorr_plain_file_open (path, type->name, error);
  XcorrArrayReader *reader =
      plain != NULL ? type->open (plain->path, options, &failure) : NULL;
  if (failure != NULL) {
    g_autoptr (GString) message = g_string_new (failure->message);

    g_string_replace (message, plain->path, path, 0);
    g_set_error_literal (error, failure->domain, failure->code, message->str);
    g_error_free (failure);
  }
  return reader;
}

gboolean
xcorr_array_file_type_check (const XcorrArrayFileType *type,
    const XcorrShape *shape, const gchar *path, GError **error)
{
  g_autofree gchar *text = xcorr_shape_describe (shape);
  g_autoptr (GString) known = g_string_new (NULL);

  if (shape->rank > type->max_rank)
    return xcorr_file_fail (error,
        "%s would get %s, which is %u axes, but a file of type %s holds at "
        "most %u. arrayconvert changes only the format, so send fewer axes or "
        "write .npy or .h5",
        path, text, shape->rank, type->name, type->max_rank);
  if (type->has_format == NULL || type->has_format (shape->format))
    return TRUE;

  for (XcFormat each = XC_FORMAT_U8; each < XC_N_FORMATS; each++)
    if (type->has_format (each))
      g_string_append_printf (known, " %s", xc_format_name (each));
  return xcorr_file_fail (error,
      "%s would get %s, but a file of type %s holds only%s; put arrayconvert "
      "%sformat=... before the sink, or write .npy",
      path, text, type->name, known->str,
      xc_format_is_complex (shape->format) ? "part=... or " : "");
}
