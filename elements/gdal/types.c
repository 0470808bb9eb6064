#include "elements/gdal/types.h"

#include <glib.h>

static const GDALDataType types[XC_N_FORMATS] = {
  [XC_FORMAT_U8] = GDT_Byte,
#if GDAL_VERSION_NUM >= GDAL_COMPUTE_VERSION(3, 7, 0)
  [XC_FORMAT_I8] = GDT_Int8,
#endif
  [XC_FORMAT_U16] = GDT_UInt16,
  [XC_FORMAT_I16] = GDT_Int16,
  [XC_FORMAT_U32] = GDT_UInt32,
  [XC_FORMAT_I32] = GDT_Int32,
  [XC_FORMAT_U64] = GDT_UInt64,
  [XC_FORMAT_I64] = GDT_Int64,
#if GDAL_VERSION_NUM >= GDAL_COMPUTE_VERSION(3, 11, 0)
  [XC_FORMAT_F16] = GDT_Float16,
  [XC_FORMAT_CF16] = GDT_CFloat16,
#endif
  [XC_FORMAT_F32] = GDT_Float32,
  [XC_FORMAT_F64] = GDT_Float64,
  [XC_FORMAT_CI16] = GDT_CInt16,
  [XC_FORMAT_CI32] = GDT_CInt32,
  [XC_FORMAT_CF32] = GDT_CFloat32,
  [XC_FORMAT_CF64] = GDT_CFloat64,
};

static const XcFormat wider[XC_N_FORMATS] = {
  [XC_FORMAT_I8] = XC_FORMAT_I16,
  [XC_FORMAT_U16] = XC_FORMAT_I32,
  [XC_FORMAT_U32] = XC_FORMAT_F64,
  [XC_FORMAT_F16] = XC_FORMAT_F32,
  [XC_FORMAT_BF16] = XC_FORMAT_F32,
  [XC_FORMAT_CI4] = XC_FORMAT_CI16,
  [XC_FORMAT_CI8] = XC_FORMAT_CI16,
  [XC_FORMAT_CI16] = XC_FORMAT_CF32,
  [XC_FORMAT_CI32] = XC_FORMAT_CF64,
  [XC_FORMAT_CF16] = XC_FORMAT_CF32,
  [XC_FORMAT_CBF16] = XC_FORMAT_CF32,
};

XcFormat
xcorr_gdal_format_of (GDALRasterBandH band)
{
  const GDALDataType type = GDALGetRasterDataType (band);

  /* Before version 3.7, signed bytes are bytes with a remark. */
  if (type == GDT_Byte &&
      g_strcmp0 (GDALGetMetadataItem (band, "PIXELTYPE", "IMAGE_STRUCTURE"),
          "SIGNEDBYTE") == 0)
    return XC_FORMAT_I8;
  for (XcFormat format = XC_FORMAT_UNKNOWN; format < XC_N_FORMATS; format++)
    if (types[format] == type)
      return format;
  return XC_FORMAT_UNKNOWN;
}

GDALDataType
xcorr_gdal_type_of (XcFormat format)
{
  return types[format];
}

XcFormat
xcorr_gdal_widen (XcFormat format)
{
  return wider[format];
}
