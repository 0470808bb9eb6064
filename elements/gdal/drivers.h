/* The file types that gdalsink writes. They are few because we must know every
 * file of each, and every place where it names itself. */
#pragma once

#include <glib.h>

#include "kernels/runtime/format.h"

typedef struct {
  const gchar *name;       /* GDAL's */
  const gchar *extensions; /* separated by spaces, like the next two */
  const gchar *formats;
  const gchar *default_options;
} XcorrGdalDriver;

/* By @name, or else by the extension of @location. */
const XcorrGdalDriver *xcorr_gdal_driver_find (
    const gchar *name, const gchar *location, GError **error);
/* The narrowest format of @driver that holds every value of @format, or
 * XC_FORMAT_UNKNOWN. */
XcFormat xcorr_gdal_driver_choose_format (
    const XcorrGdalDriver *driver, XcFormat format, GError **error);
/* Returns: (transfer full): the options in @text, which may be NULL, and our
 * defaults for the others; NULL if GDAL does not know one. */
GStrv xcorr_gdal_driver_parse_options (const XcorrGdalDriver *driver,
    const gchar *text, const gchar *location, GError **error);
