/* Our number formats and GDAL's types. */
#pragma once

#include <gdal.h>

#include "kernels/runtime/format.h"

/* XC_FORMAT_UNKNOWN if we have none for the band's type. */
XcFormat xcorr_gdal_format_of (GDALRasterBandH band);
/* GDT_Unknown if this version of GDAL has none. */
GDALDataType xcorr_gdal_type_of (XcFormat format);
/* The next format that holds every value of @format, or XC_FORMAT_UNKNOWN. */
XcFormat xcorr_gdal_widen (XcFormat format);
