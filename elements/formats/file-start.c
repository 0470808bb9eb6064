#include "elements/formats/file-start.h"

#include <string.h>

#include "elements/formats/array/mrc.h"
#include "elements/formats/array/npy-header.h"
#include "elements/formats/file-error.h"
#include "elements/formats/fits/fits-headers.h"

#define FIRST_USER_BLOCK_BYTES 512

typedef struct {
  const gchar *name;
  const gchar *signatures[3];
  gboolean may_follow_user_block;
  gboolean (*check) (
      XcorrDiskFile *start, XcorrSizeClaim *claim, GError **error);
} Type;

static gboolean
check_fits (XcorrDiskFile *start, XcorrSizeClaim *claim, GError **error)
{
  return xcorr_fits_check_headers (start, error);
}

static gboolean
check_mrc (XcorrDiskFile *start, XcorrSizeClaim *claim, GError **error)
{
  return xcorr_mrc_find_least_size (start, &claim->least, error);
}

static gboolean
check_npy (XcorrDiskFile *start, XcorrSizeClaim *claim, GError **error)
{
  g_autoptr (GArray) fields =
      g_array_new (FALSE, FALSE, sizeof (XcorrNpyField));
  XcorrDenseLayout layout;
  const gboolean is_read =
      xcorr_npy_header_read (start, &layout, fields, error);

  for (guint i = 0; i < fields->len; i++)
    g_free (g_array_index (fields, XcorrNpyField, i).name);
  if (!is_read || layout.shape.format == XC_FORMAT_UNKNOWN)
    return is_read;
  if (!xcorr_shape_check (&layout.shape, start->name, error))
    return FALSE;
  claim->least = claim->most =
      layout.offset + xcorr_shape_n_bytes (&layout.shape);
  return TRUE;
}

static const Type known[] = {
  { "fits", { "SIMPLE  =" }, .check = check_fits },
  { "hdf5", { "\x89HDF\r\n\x1a\n" }, .may_follow_user_block = TRUE },
  { "mrc", { "" }, .check = check_mrc },
  { "npy", { "\x93NUMPY" }, .check = check_npy },
  { "pgm", { "P5", "P2" }, .check = NULL },
  { "tiff", { "II", "MM" }, .check = NULL },
};

static gboolean
has_signature_at (XcorrDiskFile *start, const Type *type, guint64 offset)
{
  gchar lead[16] = "";

  (void) xcorr_disk_file_read (start, offset, lead, sizeof lead - 1, NULL);
  for (const gchar *const *each = type->signatures; *each != NULL; each++)
    if (g_str_has_prefix (lead, *each))
      return TRUE;
  return FALSE;
}

static gboolean
has_signature (XcorrDiskFile *start, const Type *type)
{
  for (guint64 offset = FIRST_USER_BLOCK_BYTES;
       type->may_follow_user_block && offset < start->size; offset *= 2)
    if (has_signature_at (start, type, offset))
      return TRUE;
  return has_signature_at (start, type, 0);
}

gboolean
xcorr_file_start_check (XcorrDiskFile *start, const gchar *types,
    XcorrSizeClaim *claim, GError **error)
{
  g_autofree gchar *names = g_ascii_strdown (types, -1);
  gboolean needs_signature = FALSE;

  for (const Type *type = known; type < known + G_N_ELEMENTS (known); type++) {
    if (strstr (names, type->name) == NULL)
      continue;
    if (has_signature (start, type))
      return type->check == NULL || type->check (start, claim, error);
    needs_signature = TRUE;
  }
  return !needs_signature ||
      xcorr_file_fail (error, "%s does not start as a file of the type %s does",
          start->name, types);
}
