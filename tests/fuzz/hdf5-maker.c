/* Makes an HDF5 file from text, so that its structures are sound whatever it
 * holds. A line has five fields between tabs:
 *
 *   path     of a dataset; or PATH@NAME for an attribute
 *   type     as in `f4`, `>u2`, `bool`, `S8`, `text`, `3*f8` or `r:f4,i:f4`;
 *            or `group`; or `link` or `virtual`, with a path as the value
 *   shape    as in `2x3`; empty for a scalar; or `null`
 *   storage  a chunk's shape, and any of `gzip`, `lzf`, `shuffle`, `checksum`,
 *            `fill` and `external`, with commas between
 *   values   with `|` between, repeated as needed; or `#` and the first chunk's
 *            stored bytes in hexadecimal */
#include <hdf5.h>
#include <string.h>

#include "elements/formats/hdf5/hdf5-scope.h"
#include "tests/fuzz/fuzz.h"

#define LZF_FILTER 32000
#define MAX_RANK 12
#define MAX_ITEM_COUNT 64
#define MAX_LINES 100
/* A larger dataset is only a claim. With a fill value it would rightly cost
 * memory, so it gets none. */
#define MAX_BYTES 4096

typedef enum {
  PATH,
  TYPE,
  SHAPE,
  STORAGE,
  VALUES,
  N_FIELDS
} Field;

static hid_t
parse_number_type (const gchar *text)
{
  const struct {
    const gchar *name;
    hid_t type;
  } known[] = { { "i1", H5T_STD_I8LE }, { "i2", H5T_STD_I16LE },
    { "i4", H5T_STD_I32LE }, { "i8", H5T_STD_I64LE }, { "u1", H5T_STD_U8LE },
    { "u2", H5T_STD_U16LE }, { "u4", H5T_STD_U32LE }, { "u8", H5T_STD_U64LE },
    { "f4", H5T_IEEE_F32LE }, { "f8", H5T_IEEE_F64LE },
    { "f16", H5T_NATIVE_LDOUBLE }, { "b1", H5T_STD_B8LE } };
  const gboolean is_big_endian = text[0] == '>';
  hid_t type = H5I_INVALID_HID;

  for (gsize i = 0; i < G_N_ELEMENTS (known); i++)
    if (g_str_equal (text + is_big_endian, known[i].name))
      type = H5Tcopy (known[i].type);
  if (is_big_endian)
    H5Tset_order (type, H5T_ORDER_BE);
  return type;
}

static hsize_t
parse_item_count (const gchar *text)
{
  return MIN (g_ascii_strtoull (text, NULL, 10), MAX_ITEM_COUNT);
}

static hid_t
parse_member_type (const gchar *text)
{
  const gchar *star = strrchr (text, '*');
  hid_t type;

  if (star != NULL) {
    const hid_t item = parse_member_type (star + 1);

    type = H5Tarray_create2 (item, 1, (hsize_t[]){ parse_item_count (text) });
    H5Tclose (item);
  } else if (g_str_equal (text, "bool")) {
    type = H5Tenum_create (H5T_STD_I8LE);
    H5Tenum_insert (type, "FALSE", "\0");
    H5Tenum_insert (type, "TRUE", "\1");
  } else if (text[0] == 'S' || g_str_equal (text, "text")) {
    type = H5Tcopy (H5T_C_S1);
    H5Tset_size (
        type, text[0] == 'S' ? parse_item_count (text + 1) : H5T_VARIABLE);
  } else {
    type = parse_number_type (text);
  }
  return type;
}

static hid_t
parse_type (const gchar *text)
{
  if (strchr (text, ':') == NULL)
    return parse_member_type (text);

  g_auto (GStrv) words = g_strsplit_set (text, ":,", MAX_ITEM_COUNT);
  const hid_t compound = H5Tcreate (H5T_COMPOUND, 1);
  gsize size = 0;
  for (gchar **word = words; word[0] != NULL && word[1] != NULL; word += 2) {
    const hid_t member = parse_member_type (word[1]);

    H5Tset_size (compound, size + H5Tget_size (member));
    if (H5Tinsert (compound, word[0], size, member) >= 0)
      size += H5Tget_size (member);
    H5Tclose (member);
  }
  return compound;
}

/* Returns the rank. */
static gint
parse_sizes (const gchar *text, hsize_t sizes[MAX_RANK], gdouble *product)
{
  g_auto (GStrv) words = g_strsplit (text, "x", MAX_RANK);
  gint rank = 0;

  for (*product = 1; words[rank] != NULL; rank++) {
    sizes[rank] = MIN (g_ascii_strtoull (words[rank], NULL, 10), G_MAXINT64);
    *product *= (gdouble) MAX (sizes[rank], 1);
  }
  return rank;
}

static hid_t
parse_space (const gchar *text, gdouble *n_items)
{
  hsize_t sizes[MAX_RANK];
  const gint rank = parse_sizes (text, sizes, n_items);

  return g_str_equal (text, "null") ? H5Screate (H5S_NULL)
                                    : H5Screate_simple (rank, sizes, NULL);
}

static hid_t
parse_storage (const gchar *text, hid_t type, gboolean is_small)
{
  static const guint8 zeros[MAX_BYTES];
  g_auto (GStrv) words = g_strsplit (text, ",", 6);
  const hid_t creation = H5Pcreate (H5P_DATASET_CREATE);
  hsize_t sizes[MAX_RANK];
  gdouble n_items;

  for (gchar **word = words; *word != NULL; word++) {
    const gint rank = parse_sizes (*word, sizes, &n_items);

    if (g_str_equal (*word, "gzip"))
      H5Pset_deflate (creation, 1);
    else if (g_str_equal (*word, "lzf"))
      H5Pset_filter (creation, LZF_FILTER, H5Z_FLAG_OPTIONAL, 0, NULL);
    else if (g_str_equal (*word, "shuffle"))
      H5Pset_shuffle (creation);
    else if (g_str_equal (*word, "checksum"))
      H5Pset_fletcher32 (creation);
    else if (g_str_equal (*word, "fill") && is_small)
      H5Pset_fill_value (creation, type, zeros);
    else if (g_str_equal (*word, "external"))
      H5Pset_external (creation, "external", 0, H5F_UNLIMITED);
    else if (g_ascii_isdigit (**word))
      H5Pset_chunk (creation, rank, sizes);
  }
  return creation;
}

typedef struct {
  GStrv words;
  gsize next;
} Values;

static void
store (Values *values, hid_t type, guint8 *to)
{
  const H5T_class_t kind = H5Tget_class (type);
  const gsize size = H5Tget_size (type);

  if (kind == H5T_COMPOUND) {
    for (gint i = 0; i < H5Tget_nmembers (type); i++) {
      const hid_t member = H5Tget_member_type (type, (guint) i);

      store (values, member, to + H5Tget_member_offset (type, (guint) i));
      H5Tclose (member);
    }
    return;
  }
  if (kind == H5T_ARRAY || kind == H5T_ENUM) {
    const hid_t item = H5Tget_super (type);

    for (gsize at = 0; at < size; at += H5Tget_size (item))
      store (values, item, to + at);
    H5Tclose (item);
    return;
  }

  const gchar *word = values->words[values->next];
  gdouble number[2] = { g_ascii_strtod (word, NULL) };
  values->next = values->words[values->next + 1] != NULL ? values->next + 1 : 0;
  if (H5Tis_variable_str (type) > 0)
    memcpy (to, (gconstpointer) &word, sizeof word);
  else if (kind == H5T_STRING)
    memcpy (to, word, strnlen (word, size));
  else if (H5Tconvert (H5T_NATIVE_DOUBLE, type, 1, number, NULL, 0) >= 0)
    memcpy (to, number, size);
}

static void
write_values (hid_t object, hid_t type, hid_t space, const gchar *text)
{
  g_auto (GStrv) words = g_strsplit (text, "|", -1);
  Values values = { words, 0 };
  guint8 bytes[MAX_BYTES] = { 0 };
  const gsize size = H5Tget_size (type);
  const hssize_t count = H5Sget_simple_extent_npoints (space);

  for (hssize_t i = 0; i < count; i++)
    store (&values, type, bytes + i * size);
  if (H5Iget_type (object) == H5I_ATTR)
    H5Awrite (object, type, bytes);
  else
    H5Dwrite (object, type, H5S_ALL, H5S_ALL, H5P_DEFAULT, bytes);
}

static void
write_first_chunk (hid_t dataset, const gchar *digits)
{
  const hsize_t corner[MAX_RANK] = { 0 };
  const gsize size = MIN (strlen (digits) / 2, MAX_BYTES);
  guint8 bytes[MAX_BYTES];

  for (gsize i = 0; i < size; i++)
    bytes[i] = (guint8) (16 * g_ascii_xdigit_value (digits[2 * i]) +
        g_ascii_xdigit_value (digits[2 * i + 1]));
  if (size > 0)
    H5Dwrite_chunk (dataset, H5P_DEFAULT, 0, corner, size, bytes);
}

static void
add_values (hid_t file, hid_t links, gchar **fields)
{
  const gboolean is_virtual = g_str_equal (fields[TYPE], "virtual");
  gchar *attribute = strchr (fields[PATH], '@');
  gdouble n_items;
  const hid_t type = parse_type (is_virtual ? "f8" : fields[TYPE]);
  const hid_t space = parse_space (fields[SHAPE], &n_items);
  const gboolean is_small = n_items * (gdouble) H5Tget_size (type) <= MAX_BYTES;
  const hid_t creation = parse_storage (fields[STORAGE], type, is_small);
  hid_t object = H5I_INVALID_HID;

  if (is_virtual && is_small)
    H5Pset_virtual (creation, space, ".", fields[VALUES], space);
  if (attribute == NULL) {
    object = H5Dcreate2 (
        file, fields[PATH], type, space, links, creation, H5P_DEFAULT);
  } else if (is_small) {
    *attribute = '\0';
    object = H5Acreate_by_name (file, fields[PATH], attribute + 1, type, space,
        H5P_DEFAULT, H5P_DEFAULT, H5P_DEFAULT);
  }
  if (object >= 0 && is_small && !is_virtual &&
      H5Sget_simple_extent_npoints (space) > 0) {
    if (fields[VALUES][0] != '#' && fields[VALUES][0] != '\0')
      write_values (object, type, space, fields[VALUES]);
    /* Or the bytes would be taken for places in HDF5's heap. */
    else if (fields[VALUES][0] == '#' && !strstr (fields[TYPE], "text"))
      write_first_chunk (object, fields[VALUES] + 1);
  }
  H5Idec_ref (object);
  H5Pclose (creation);
  H5Sclose (space);
  H5Tclose (type);
}

static void
add_line (hid_t file, hid_t links, const gchar *line)
{
  g_auto (GStrv) fields = g_strsplit (line, "\t", N_FIELDS);

  if (g_strv_length (fields) < N_FIELDS)
    return;
  if (g_str_equal (fields[TYPE], "group"))
    H5Gclose (H5Gcreate2 (file, fields[PATH], links, H5P_DEFAULT, H5P_DEFAULT));
  else if (g_str_equal (fields[TYPE], "link"))
    H5Lcreate_soft (fields[VALUES], file, fields[PATH], links, H5P_DEFAULT);
  else
    add_values (file, links, fields);
}

void
fuzz_make_hdf5 (const gchar *path, FuzzInput description)
{
  XcorrHdf5Scope scope;

  /* A line that HDF5 refuses is left out. */
  xcorr_hdf5_scope_begin (&scope);
  /* No dataset can be made with a filter that only decodes, as ours does. */
  H5Zunregister (LZF_FILTER);

  const hid_t file = H5Fcreate (path, H5F_ACC_TRUNC, H5P_DEFAULT, H5P_DEFAULT);
  const hid_t links = H5Pcreate (H5P_LINK_CREATE);
  /* This also fails if a reader has left the last file open. */
  FUZZ_REQUIRE (file >= 0);
  H5Pset_create_intermediate_group (links, 1);
  for (guint i = 0; i < MAX_LINES && description.size > 0; i++) {
    g_autofree gchar *line = fuzz_take_line (&description);

    add_line (file, links, line);
  }
  H5Pclose (links);
  H5Fclose (file);
  g_free (xcorr_hdf5_scope_end (&scope));
}
