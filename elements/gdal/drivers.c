#include "elements/gdal/drivers.h"

#include <cpl_string.h>
#include <string.h>

#include "elements/gdal/companions.h"
#include "elements/gdal/scope.h"
#include "elements/gdal/types.h"
#include "plugin/error.h"

#define COMMON_FORMATS "u8 i16 i32 f32 f64 cf32 cf64"
#define ALL_FORMATS COMMON_FORMATS " i8 u16 u32 u64 i64 ci16 ci32"

static const XcorrGdalDriver drivers[] = {
  /* Left alone, GDAL takes three or four bands of bytes for colours. */
  { "GTiff", ".tif .tiff", ALL_FORMATS,
      "BIGTIFF=IF_SAFER INTERLEAVE=BAND PHOTOMETRIC=MINISBLACK" },
  { "ENVI", ".img .dat .bin .bsq .envi", COMMON_FORMATS " u16 u32", "" },
  { "ISCE", ".slc .int .amp .cor .unw .rdr .geo .isce", COMMON_FORMATS " ci16",
      "" },
  { "VRT", ".vrt", ALL_FORMATS, "" },
};

static gboolean
has_word (const gchar *words, const gchar *word)
{
  g_auto (GStrv) list = g_strsplit (words, " ", -1);

  for (GStrv each = list; word != NULL && *each != NULL; each++)
    if (g_ascii_strcasecmp (*each, word) == 0)
      return TRUE;
  return FALSE;
}

const XcorrGdalDriver *
xcorr_gdal_driver_find (
    const gchar *name, const gchar *location, GError **error)
{
  g_autoptr (GString) known = g_string_new (NULL);

  for (gsize i = 0; i < G_N_ELEMENTS (drivers); i++) {
    if (name != NULL
            ? g_ascii_strcasecmp (name, drivers[i].name) == 0
            : has_word (drivers[i].extensions, strrchr (location, '.')))
      return &drivers[i];
    g_string_append_printf (known, "%s%s (%s)", i > 0 ? ", " : "",
        drivers[i].name, drivers[i].extensions);
  }
  if (name != NULL)
    GST_XCORR_BAD_SETTINGS (error,
        "driver=%s is not one of %s; gdal_translate makes other types from "
        "these",
        name, known->str);
  else
    GST_XCORR_BAD_SETTINGS (error,
        "the extension of %s names no file type; set driver to one of %s",
        location, known->str);
  return NULL;
}

XcFormat
xcorr_gdal_driver_choose_format (
    const XcorrGdalDriver *driver, XcFormat format, GError **error)
{
  for (XcFormat each = format; each != XC_FORMAT_UNKNOWN;
       each = xcorr_gdal_widen (each))
    if (xcorr_gdal_type_of (each) != GDT_Unknown &&
        has_word (driver->formats, xc_format_name (each)))
      return each;
  GST_XCORR_BAD_FORMAT (error,
      "the stream is %s, but %s files hold %s; use arrayconvert, or "
      "driver=GTiff",
      xc_format_name (format), driver->name, driver->formats);
  return XC_FORMAT_UNKNOWN;
}

static void
add_options (GPtrArray *options, const gchar *text)
{
  g_auto (GStrv) words = g_strsplit_set (text != NULL ? text : "", ", ", -1);

  for (gchar **word = words; *word != NULL; word++)
    if (**word != '\0')
      g_ptr_array_add (options, g_strdup (*word));
}

GStrv
xcorr_gdal_driver_parse_options (const XcorrGdalDriver *driver,
    const gchar *text, const gchar *location, GError **error)
{
  XCORR_GDAL_SCOPE (scope);
  GDALDriverH handle = GDALGetDriverByName (driver->name);
  GPtrArray *list = g_ptr_array_new ();

  /* GDAL takes the first of two that have one name. */
  add_options (list, text);
  const guint n_given = list->len;
  add_options (list, driver->default_options);
  if (g_str_equal (driver->name, "ENVI") &&
      xcorr_gdal_needs_own_header (location))
    add_options (list, "SUFFIX=ADD");
  g_ptr_array_add (list, NULL);
  g_auto (GStrv) options = (GStrv) g_ptr_array_free (list, FALSE);

  if (handle == NULL)
    GST_XCORR_BAD_SETTINGS (error, "this GDAL has no %s driver", driver->name);
  else if (n_given > 0 && g_str_equal (driver->name, "VRT"))
    GST_XCORR_BAD_SETTINGS (error, "options=%s, but VRT files take none", text);
  else if (!GDALValidateCreationOptions (handle, options))
    GST_XCORR_BAD_SETTINGS (error,
        "options=%s: %s; `gdalinfo --format %s` lists the options",
        GST_STR_NULL (text), GST_STR_NULL (scope.warning), driver->name);
  else
    return g_steal_pointer (&options);
  return NULL;
}
