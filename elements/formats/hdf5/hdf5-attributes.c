#include "elements/formats/hdf5/hdf5-attributes.h"

void
xcorr_hdf5_set_attribute (
    hid_t object, const gchar *name, hid_t type, gconstpointer value)
{
  const hid_t space = H5Screate (H5S_SCALAR);
  const hid_t attribute =
      H5Acreate2 (object, name, type, space, H5P_DEFAULT, H5P_DEFAULT);

  H5Awrite (attribute, type, value);
  H5Aclose (attribute);
  H5Sclose (space);
}

void
xcorr_hdf5_set_text (hid_t object, const gchar *name, const gchar *text)
{
  const hid_t type = H5Tcopy (H5T_C_S1);

  H5Tset_size (type, H5T_VARIABLE);
  H5Tset_cset (type, H5T_CSET_UTF8);
  xcorr_hdf5_set_attribute (object, name, type, &text);
  H5Tclose (type);
}
