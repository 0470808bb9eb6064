#include "elements/formats/array-file.h"

#include <string.h>

#include "elements/formats/npy.h"
#include "elements/formats/raw.h"
#include "elements/formats/sizes.h"

static const XcorrArrayFileType types[] = {
  { "npy", { ".npy" }, xcorr_npy_open, xcorr_npy_create },
  { "raw", { ".raw", ".bin", ".dat" }, xcorr_raw_open, xcorr_raw_create },
};

G_DEFINE_QUARK (xcorr_array_file_error, xcorr_array_file_error)

gboolean
xcorr_array_file_fail (GError **error, const gchar *format, ...)
{
  va_list arguments;

  va_start (arguments, format);
  g_propagate_error (
      error, g_error_new_valist (XCORR_ARRAY_FILE_ERROR, 0, format, arguments));
  va_end (arguments);
  return FALSE;
}

gchar *
xcorr_shape_describe (const XcorrShape *shape)
{
  g_autofree gchar *sizes =
      xcorr_sizes_to_string (shape->sizes, shape->rank, "x");

  return g_strconcat (xc_format_name (shape->format), " ",
      shape->rank > 0 ? sizes : "with no axes", NULL);
}

void
xcorr_shape_prepend (XcorrShape *shape, guint64 size)
{
  g_return_if_fail (shape->rank < XCORR_FILE_MAX_RANK);

  memmove (shape->sizes + 1, shape->sizes, shape->rank++ * sizeof size);
  shape->sizes[0] = size;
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
    xcorr_array_file_fail (
        error, "file-type=%s is unknown; the types are %s", name, known);
  else
    xcorr_array_file_fail (error,
        "the extension of %s is unknown; use a known one or set file-type. The "
        "types are %s",
        path, known);
  return NULL;
}
