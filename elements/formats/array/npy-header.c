#include "elements/formats/array/npy-header.h"

#include <string.h>

#include "elements/formats/file-error.h"
#include "elements/formats/text/sizes.h"

#define SIGNATURE "\x93NUMPY"
#define SIGNATURE_BYTES 6
#define MAX_TEXT_BYTES (1 << 20)

/* NumPy's name for each format, without the byte order. */
static const gchar *const type_codes[XC_N_FORMATS] = {
  [XC_FORMAT_U8] = "u1",
  [XC_FORMAT_I8] = "i1",
  [XC_FORMAT_U16] = "u2",
  [XC_FORMAT_I16] = "i2",
  [XC_FORMAT_U32] = "u4",
  [XC_FORMAT_I32] = "i4",
  [XC_FORMAT_U64] = "u8",
  [XC_FORMAT_I64] = "i8",
  [XC_FORMAT_F16] = "f2",
  [XC_FORMAT_F32] = "f4",
  [XC_FORMAT_F64] = "f8",
  [XC_FORMAT_CF32] = "c8",
  [XC_FORMAT_CF64] = "c16",
};

typedef struct {
  const gchar *name; /* of the file */
  const gchar *rest;
  XcorrDenseLayout *layout;
  GArray *fields; /* NULL if structured arrays are refused */
  guint seen;     /* a bit for each key */
} Parser;

static gboolean
fail_expecting (const Parser *parser, const gchar *wanted, GError **error)
{
  g_autofree gchar *start = g_strndup (parser->rest, 24);
  g_autofree gchar *found = g_strescape (g_strchomp (start), NULL);

  return xcorr_file_fail (error,
      "the header of %s is broken: it needs %s at \"%s\"", parser->name, wanted,
      found);
}

static void
skip_spaces (Parser *parser)
{
  while (g_ascii_isspace (*parser->rest))
    parser->rest++;
}

static gboolean
take (Parser *parser, const gchar *word)
{
  skip_spaces (parser);
  if (!g_str_has_prefix (parser->rest, word))
    return FALSE;
  parser->rest += strlen (word);
  return TRUE;
}

/* Returns: (transfer full) (nullable): the text between quotes. */
static gchar *
take_string (Parser *parser)
{
  skip_spaces (parser);

  const gchar *start = parser->rest;
  const gchar *end =
      *start == '\'' || *start == '"' ? strchr (start + 1, *start) : NULL;
  if (end == NULL)
    return NULL;
  parser->rest = end + 1;
  return g_strndup (start + 1, (gsize) (end - start - 1));
}

static XcFormat
format_of (const gchar *code)
{
  for (XcFormat format = XC_FORMAT_U8; format < XC_N_FORMATS; format++)
    if (g_strcmp0 (code, type_codes[format]) == 0)
      return format;
  return g_str_equal (code, "b1") ? XC_FORMAT_U8 : XC_FORMAT_UNKNOWN;
}

static gboolean
parse_order (Parser *parser, GError **error)
{
  parser->layout->is_transposed = take (parser, "True");
  return parser->layout->is_transposed || take (parser, "False") ||
      fail_expecting (parser, "True or False", error);
}

static gboolean
parse_size (Parser *parser, guint64 *size, GError **error)
{
  const gsize n_digits = strspn (parser->rest, G_CSET_DIGITS);
  g_autofree gchar *digits = g_strndup (parser->rest, n_digits);

  if (!g_ascii_string_to_unsigned (digits, 10, 0, G_MAXINT64, size, NULL))
    return fail_expecting (parser, "a size from 0 to 2^63", error);
  parser->rest += n_digits;
  /* Python 2 marked long integers. */
  take (parser, "L");
  return TRUE;
}

/* Items between brackets, with commas between them and maybe after the last. */
static gboolean
parse_items (Parser *parser, const gchar *opening, const gchar *closing,
    gboolean (*parse_item) (Parser *, GError **), GError **error)
{
  if (!take (parser, opening))
    return fail_expecting (parser, opening, error);
  while (!take (parser, closing)) {
    if (!parse_item (parser, error))
      return FALSE;
    if (!take (parser, ","))
      return take (parser, closing) || fail_expecting (parser, closing, error);
  }
  return TRUE;
}

static gboolean
parse_axis (Parser *parser, GError **error)
{
  XcorrShape *shape = &parser->layout->shape;

  if (shape->rank == XCORR_FILE_MAX_RANK)
    return xcorr_file_fail (error,
        "%s has more than %d axes; reshape it to fewer", parser->name,
        XCORR_FILE_MAX_RANK);
  return parse_size (parser, &shape->sizes[shape->rank++], error);
}

static gboolean
parse_shape (Parser *parser, GError **error)
{
  return parse_items (parser, "(", ")", parse_axis, error);
}

/* The bytes of a type such as 'S8', 'U8' or 'M8[ns]'. */
static guint64
size_of (const gchar *code)
{
  const guint64 count =
      *code != '\0' ? g_ascii_strtoull (code + 1, NULL, 10) : 0;

  return MIN (count, G_MAXINT32) * (*code == 'U' ? 4 : 1);
}

/* A name, a type and, for a vector, a shape. */
static gboolean
parse_field (Parser *parser, GError **error)
{
  XcorrDenseLayout item = { .shape.format = XC_FORMAT_U8 };
  XcorrDenseLayout *layout = parser->layout;
  g_autofree gchar *name = take (parser, "(") ? take_string (parser) : NULL;
  g_autofree gchar *type =
      name != NULL && take (parser, ",") ? take_string (parser) : NULL;

  if (type == NULL)
    return xcorr_file_fail (error,
        "the fields of %s need a name and a plain type each; save it without "
        "titles or fields within fields",
        parser->name);

  parser->layout = &item;
  const gboolean has_shape = !take (parser, ",") || parse_shape (parser, error);
  parser->layout = layout;
  if (!has_shape)
    return FALSE;

  const gchar *code = type + MIN (strspn (type, "<>|="), 1);
  XcorrNpyField field = { NULL, format_of (code), type[0] == '>',
    size_of (code), xcorr_shape_n_bytes (&item.shape) };
  if (*code == 'O')
    return xcorr_file_fail (error,
        "the field %s of %s holds Python objects; save it without that field",
        name, parser->name);
  field.name = g_steal_pointer (&name);
  g_array_append_val (parser->fields, field);
  return take (parser, ")") || fail_expecting (parser, ")", error);
}

static gboolean
parse_type (Parser *parser, GError **error)
{
  skip_spaces (parser);
  if (*parser->rest == '[' && parser->fields != NULL)
    return parse_items (parser, "[", "]", parse_field, error);
  if (*parser->rest == '[')
    return xcorr_file_fail (error,
        "%s holds a structured array; save each field as an array of its own",
        parser->name);

  g_autofree gchar *type = take_string (parser);
  if (type == NULL)
    return fail_expecting (parser, "a type such as '<f4'", error);

  const gchar *code = type + MIN (strspn (type, "<>|="), 1);
  parser->layout->is_big_endian = type[0] == '>';
  parser->layout->shape.format = format_of (code);
  return parser->layout->shape.format != XC_FORMAT_UNKNOWN ||
      xcorr_file_fail (error,
          "%s holds %s ('%.24s'); save it as bool, integers, or real or "
          "complex floats of at most 64 bits a part",
          parser->name,
          code[0] == 'O' ? "Python objects" : "an unsupported type", type);
}

static const struct {
  const gchar *key;
  gboolean (*parse) (Parser *parser, GError **error);
} entries[] = {
  { "descr", parse_type },
  { "fortran_order", parse_order },
  { "shape", parse_shape },
};

static gboolean
parse_entry (Parser *parser, GError **error)
{
  const Parser before = *parser;
  g_autofree gchar *key = take_string (parser);

  for (guint i = 0; i < G_N_ELEMENTS (entries); i++) {
    if (g_strcmp0 (key, entries[i].key) != 0 || parser->seen & (1U << i))
      continue;
    parser->seen |= 1U << i;
    return take (parser, ":") ? entries[i].parse (parser, error)
                              : fail_expecting (parser, "a colon", error);
  }
  return fail_expecting (
      &before, "'descr', 'fortran_order' or 'shape', each once,", error);
}

static gboolean
parse_dictionary (Parser *parser, const gchar *end, GError **error)
{
  if (!parse_items (parser, "{", "}", parse_entry, error))
    return FALSE;
  for (guint i = 0; i < G_N_ELEMENTS (entries); i++)
    if (!(parser->seen & (1U << i)))
      return xcorr_file_fail (error,
          "the header of %s is broken: it lacks '%s'", parser->name,
          entries[i].key);
  skip_spaces (parser);
  return parser->rest == end || fail_expecting (parser, "only spaces", error);
}

/* Finds the dictionary, which ends where the data starts. */
static gboolean
read_signature (
    XcorrDiskFile *file, guint64 *start, guint64 *end, GError **error)
{
  guint8 lead[SIGNATURE_BYTES + 6] = { 0 };
  const guint8 *version = lead + SIGNATURE_BYTES;
  guint32 size = 0;

  if (!xcorr_disk_file_read (
          file, 0, lead, MIN (sizeof lead, file->size), error))
    return FALSE;
  if (memcmp (lead, SIGNATURE, SIGNATURE_BYTES) != 0)
    return xcorr_file_fail (error,
        "%s does not start as a .npy file does; to read raw bytes, set format "
        "and shape",
        file->name);
  if (version[0] < 1 || version[0] > 3 || version[1] != 0)
    return xcorr_file_fail (error,
        "%s is a .npy file of version %u.%u; 1.0, 2.0 and 3.0 can be read",
        file->name, version[0], version[1]);

  const gsize size_bytes = version[0] == 1 ? 2 : 4;
  memcpy (&size, version + 2, size_bytes);
  *start = SIGNATURE_BYTES + 2 + size_bytes;
  *end = *start + size;
  return *end <= MIN (file->size, MAX_TEXT_BYTES) ||
      xcorr_file_fail (error,
          "the header of %s is broken: it claims %" G_GUINT64_FORMAT
          " bytes, where the file has %" G_GUINT64_FORMAT
          " and a header has at most %d",
          file->name, *end, file->size, MAX_TEXT_BYTES);
}

gboolean
xcorr_npy_header_read (XcorrDiskFile *file, XcorrDenseLayout *layout,
    GArray *fields, GError **error)
{
  guint64 start = 0;

  *layout = (XcorrDenseLayout){ 0 };
  if (!read_signature (file, &start, &layout->offset, error))
    return FALSE;

  const gsize size = layout->offset - start;
  g_autofree gchar *text = g_malloc0 (size + 1);
  Parser parser = {
    .name = file->name, .rest = text, .layout = layout, .fields = fields
  };
  return xcorr_disk_file_read (file, start, text, size, error) &&
      parse_dictionary (&parser, text + size, error);
}

gboolean
xcorr_npy_dictionary_parse (const gchar *text, const gchar *name,
    XcorrDenseLayout *layout, GError **error)
{
  Parser parser = { .name = name, .rest = text, .layout = layout };

  *layout = (XcorrDenseLayout){ 0 };
  return parse_dictionary (&parser, text + strlen (text), error);
}

gchar *
xcorr_npy_dictionary_new (const XcorrShape *shape)
{
  g_autofree gchar *sizes =
      xcorr_sizes_to_string (shape->sizes, shape->rank, ", ");

  return g_strdup_printf (
      "{'descr': '%c%s', 'fortran_order': False, 'shape': (%s%s), }",
      xc_format_size (shape->format) == 1 ? '|' : '<',
      type_codes[shape->format], sizes, shape->rank == 1 ? "," : "");
}

gboolean
xcorr_npy_header_write (
    XcorrDiskFile *file, const XcorrShape *shape, GError **error)
{
  gchar header[XCORR_NPY_HEADER_BYTES + 1] = SIGNATURE "\x01";
  const gint start = SIGNATURE_BYTES + 4;
  const gint size = XCORR_NPY_HEADER_BYTES - start;
  g_autofree gchar *text = xcorr_npy_dictionary_new (shape);

  g_return_val_if_fail (strlen (text) < (gsize) size, FALSE);
  header[start - 2] = (gchar) size;
  g_snprintf (header + start, size + 1, "%-*s\n", size - 1, text);
  return xcorr_disk_file_write (file, 0, header, XCORR_NPY_HEADER_BYTES, error);
}

gboolean
xcorr_npy_has_format (XcFormat format)
{
  return type_codes[format] != NULL;
}
