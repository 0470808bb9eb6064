#include "elements/formats/array/tiff-description.h"

#include <string.h>

/* What follows @key in @text, or NULL. */
static const gchar *
find_value (const gchar *text, const gchar *key)
{
  const gchar *found = text != NULL ? strstr (text, key) : NULL;

  return found != NULL ? found + strlen (key) : NULL;
}

static const gchar *
find_imagej_value (const gchar *description, const gchar *key)
{
  return description != NULL && g_str_has_prefix (description, "ImageJ=")
      ? find_value (description, key)
      : NULL;
}

gboolean
xcorr_tiff_description_is_truncated (const gchar *description)
{
  return find_value (description, "\"truncated\": true") != NULL &&
      description[0] == '{';
}

/* tifffile's JSON has a member such as "shape": [5, 20, 30]. */
static guint64
count_by_shape (const gchar *description, const XcorrShape *image)
{
  XcorrShape stack = { .format = image->format };
  g_auto (GStrv) parts = g_regex_split_simple (
      "\"shape\": \\[([0-9, ]*)\\]", description, G_REGEX_RAW, 0);
  g_auto (GStrv) sizes = g_strsplit (
      g_strv_length (parts) > 1 ? parts[1] : "", ",", XCORR_FILE_MAX_RANK);

  for (; sizes[stack.rank] != NULL; stack.rank++)
    stack.sizes[stack.rank] = g_ascii_strtoull (sizes[stack.rank], NULL, 10);
  return xcorr_shape_n_bytes (&stack) / xcorr_shape_n_bytes (image);
}

guint64
xcorr_tiff_description_count_images (
    const gchar *description, const XcorrShape *image)
{
  const gchar *count = find_imagej_value (description, "\nimages=");

  if (xcorr_tiff_description_is_truncated (description))
    return count_by_shape (description, image);
  return count != NULL ? g_ascii_strtoull (count, NULL, 10) : 0;
}

static gboolean
has_value_other_than (const gchar *text, const gchar *key, gdouble usual)
{
  while ((text = find_value (text, key)) != NULL)
    if (g_ascii_strtod (text, NULL) != usual)
      return TRUE;
  return FALSE;
}

gboolean
xcorr_tiff_description_has_scale (
    const gchar *description, const gchar *gdal_metadata)
{
  return find_imagej_value (description, "\ncf=") != NULL ||
      has_value_other_than (gdal_metadata, "role=\"scale\">", 1) ||
      has_value_other_than (gdal_metadata, "role=\"offset\">", 0);
}
