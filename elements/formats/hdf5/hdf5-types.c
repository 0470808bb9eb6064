#include "elements/formats/hdf5/hdf5-types.h"

#define F16_BIAS 15
#define BF16_BIAS 127

static const gchar *const part_names[][2] = {
  { "r", "i" },
  { "re", "im" },
  { "real", "imag" },
  { "real", "imaginary" },
};

static hid_t
new_half (size_t exponent_bits, size_t bias)
{
  const size_t fraction_bits = 15 - exponent_bits;
  const hid_t type = H5Tcopy (H5T_IEEE_F32LE);

  H5Tset_fields (type, 15, fraction_bits, exponent_bits, 0, fraction_bits);
  H5Tset_size (type, 2);
  H5Tset_ebias (type, bias);
  return type;
}

static hid_t
new_real (XcFormat format)
{
  const hid_t types[XC_N_FORMATS] = {
    [XC_FORMAT_U8] = H5T_STD_U8LE,
    [XC_FORMAT_I8] = H5T_STD_I8LE,
    [XC_FORMAT_U16] = H5T_STD_U16LE,
    [XC_FORMAT_I16] = H5T_STD_I16LE,
    [XC_FORMAT_U32] = H5T_STD_U32LE,
    [XC_FORMAT_I32] = H5T_STD_I32LE,
    [XC_FORMAT_U64] = H5T_STD_U64LE,
    [XC_FORMAT_I64] = H5T_STD_I64LE,
    [XC_FORMAT_F32] = H5T_IEEE_F32LE,
    [XC_FORMAT_F64] = H5T_IEEE_F64LE,
  };

  if (format == XC_FORMAT_F16)
    return new_half (5, F16_BIAS);
  return format == XC_FORMAT_BF16 ? new_half (8, BF16_BIAS)
                                  : H5Tcopy (types[format]);
}

static hid_t
new_complex (XcFormat format, const gchar *real, const gchar *imaginary)
{
  const hid_t part = new_real (xc_format_part (format));
  const hid_t type = H5Tcreate (H5T_COMPOUND, xc_format_size (format));

  H5Tinsert (type, real, 0, part);
  H5Tinsert (type, imaginary, xc_format_size (format) / 2, part);
  H5Tclose (part);
  return type;
}

hid_t
xcorr_hdf5_type_new (XcFormat format)
{
  return xc_format_is_complex (format) ? new_complex (format, "r", "i")
                                       : new_real (format);
}

static XcFormat
integer_format (hid_t type)
{
  static const XcFormat formats[][2] = { [1] = { XC_FORMAT_U8, XC_FORMAT_I8 },
    [2] = { XC_FORMAT_U16, XC_FORMAT_I16 },
    [4] = { XC_FORMAT_U32, XC_FORMAT_I32 },
    [8] = { XC_FORMAT_U64, XC_FORMAT_I64 } };
  const size_t size = H5Tget_size (type);

  return size < G_N_ELEMENTS (formats)
      ? formats[size][H5Tget_sign (type) == H5T_SGN_2]
      : XC_FORMAT_UNKNOWN;
}

static XcFormat
float_format (hid_t type)
{
  const size_t size = H5Tget_size (type);

  if (size == 2 && H5Tget_ebias (type) == F16_BIAS)
    return XC_FORMAT_F16;
  if (size == 2 && H5Tget_ebias (type) == BF16_BIAS)
    return XC_FORMAT_BF16;
  if (size <= 4)
    return XC_FORMAT_F32;
  return size == 8 ? XC_FORMAT_F64 : XC_FORMAT_UNKNOWN;
}

/* h5py's bool is an enumeration, and becomes u8 as NumPy's does. */
static gboolean
is_bool (hid_t type)
{
  if (H5Tget_size (type) != 1 || H5Tget_nmembers (type) != 2)
    return FALSE;

  char *name = H5Tget_member_name (type, 0);
  const gboolean is_false = g_strcmp0 (name, "FALSE") == 0;
  H5free_memory (name);
  return is_false;
}

static XcFormat
real_format (hid_t type)
{
  switch (H5Tget_class (type)) {
    case H5T_INTEGER:
      return integer_format (type);
    case H5T_ENUM:
      return is_bool (type) ? XC_FORMAT_U8 : integer_format (type);
    case H5T_FLOAT:
      return float_format (type);
    default:
      return XC_FORMAT_UNKNOWN;
  }
}

static gboolean
are_parts (const gchar *real, const gchar *imaginary)
{
  for (guint i = 0;
       real != NULL && imaginary != NULL && i < G_N_ELEMENTS (part_names); i++)
    if (g_ascii_strcasecmp (real, part_names[i][0]) == 0 &&
        g_ascii_strcasecmp (imaginary, part_names[i][1]) == 0)
      return TRUE;
  return FALSE;
}

/* HDF5 matches members by name, so their order in the file does not matter. */
static hid_t
complex_for_reading (hid_t stored, XcFormat *format)
{
  hid_t type = H5I_INVALID_HID;
  XcFormat parts[2];
  char *names[2];

  for (guint i = 0; i < 2; i++) {
    const hid_t member = H5Tget_member_type (stored, i);

    parts[i] = real_format (member);
    names[i] = H5Tget_member_name (stored, i);
    H5Tclose (member);
  }
  *format = parts[0] == parts[1] ? xc_format_complex_of (parts[0])
                                 : XC_FORMAT_UNKNOWN;
  for (guint real = 0; *format != XC_FORMAT_UNKNOWN && real < 2; real++)
    if (are_parts (names[real], names[1 - real]))
      type = new_complex (*format, names[real], names[1 - real]);
  H5free_memory (names[0]);
  H5free_memory (names[1]);
  return type;
}

hid_t
xcorr_hdf5_type_for_reading (hid_t stored, XcFormat *format)
{
  if (H5Tget_class (stored) == H5T_COMPOUND && H5Tget_nmembers (stored) == 2)
    return complex_for_reading (stored, format);
  *format = real_format (stored);
  return *format != XC_FORMAT_UNKNOWN ? new_real (*format) : H5I_INVALID_HID;
}

gchar *
xcorr_hdf5_type_describe (hid_t type)
{
  const H5T_class_t kind = H5Tget_class (type);

  if (kind == H5T_STRING)
    return g_strdup ("text");
  if (kind != H5T_COMPOUND)
    return g_strdup_printf ("%s of %zu bytes",
        kind == H5T_FLOAT || kind == H5T_INTEGER ? "numbers" : "objects",
        H5Tget_size (type));

  GString *text = g_string_new ("a compound of");
  for (gint i = 0; i < H5Tget_nmembers (type); i++) {
    const hid_t member = H5Tget_member_type (type, i);
    char *name = H5Tget_member_name (type, i);

    g_string_append_printf (
        text, " %s (%s)", name, xc_format_name (real_format (member)));
    H5free_memory (name);
    H5Tclose (member);
  }
  return g_string_free (text, FALSE);
}
