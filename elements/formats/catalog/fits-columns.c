/* CFITSIO reads a table's header. The rows are read as records, which needs no
 * lock and so runs on all threads. */
#include <string.h>

#include "elements/formats/catalog/record-columns.h"
#include "elements/formats/file-error.h"
#include "elements/formats/fits/fits-hdu.h"

typedef struct {
  XcorrColumnFile *file;
  fitsfile *fits;
  gint status;
  GHashTable *places; /* from the keys of its cards to their numbers */
  gint column;        /* from 1 */
  XcorrField first;   /* has what all fields share, and the next offset */
} Table;

/* CFITSIO would search all the header for each card of each column. */
static GHashTable *
index_cards (Table *table)
{
  GHashTable *places =
      g_hash_table_new_full (g_str_hash, g_str_equal, g_free, NULL);
  gint n_cards = 0;

  fits_get_hdrspace (table->fits, &n_cards, NULL, &table->status);
  for (gint i = n_cards; i > 0 && table->status == 0; i--) {
    gchar card[FLEN_CARD] = "", key[FLEN_KEYWORD] = "";

    fits_read_record (table->fits, i, card, &table->status);
    fits_get_keyname (card, key, &(gint){ 0 }, &(gint){ 0 });
    if (g_ascii_toupper (key[0]) == 'T')
      g_hash_table_insert (
          places, g_ascii_strup (key, -1), GINT_TO_POINTER (i));
  }
  return places;
}

static gboolean
read_column_card (
    Table *table, gint datatype, const gchar *root, gpointer value)
{
  gchar name[FLEN_KEYWORD];

  g_snprintf (name, sizeof name, "%s%d", root, table->column);

  const gint place =
      GPOINTER_TO_INT (g_hash_table_lookup (table->places, name));
  if (place == 0)
    return FALSE;
  fits_movabs_key (table->fits, place, &table->status);
  return xcorr_fits_read_card (
      table->fits, datatype, name, value, &table->status);
}

/* Returns how many numbers a row has. */
static guint64
describe_binary (Table *table, const gchar *form, XcorrField *field)
{
  static const XcFormat formats[] = { [TBYTE] = XC_FORMAT_U8,
    [TLOGICAL] = XC_FORMAT_U8,
    [TSHORT] = XC_FORMAT_I16,
    [TLONG] = XC_FORMAT_I32,
    [TFLOAT] = XC_FORMAT_F32,
    [TLONGLONG] = XC_FORMAT_I64,
    [TDOUBLE] = XC_FORMAT_F64 };
  LONGLONG count = 0;
  LONGLONG item_bytes = 0;
  gint type = 0;

  fits_get_coltypell (
      table->fits, table->column, &type, &count, &item_bytes, &table->status);
  if (type < 0) /* the place of an array in the heap */
    table->first.offset += (guint64) count * (strchr (form, 'Q') ? 16 : 8);
  else if (type == TBIT)
    table->first.offset += ((guint64) count + 7) / 8;
  else
    table->first.offset +=
        (guint64) (count * (type == TSTRING ? 1 : item_bytes));

  if (type > 0 && type < (gint) G_N_ELEMENTS (formats))
    field->format = formats[type];
  if (type == TLOGICAL)
    field->kind = XCORR_FIELD_LOGICAL;
  field->has_null = field->format != XC_FORMAT_UNKNOWN &&
      xc_format_is_integer (field->format) &&
      read_column_card (table, TLONGLONG, "TNULL", &field->null);
  return (guint64) count;
}

static guint64
describe_ascii (Table *table, gchar *form, XcorrField *field)
{
  gchar null[FLEN_VALUE] = "";
  LONGLONG place = 0;
  long width = 0;
  gint n_decimals = 0;
  gint type = 0;

  fits_ascii_tform (form, &type, &width, &n_decimals, &table->status);
  read_column_card (table, TLONGLONG, "TBCOL", &place);
  read_column_card (table, TSTRING, "TNULL", null);
  g_strlcpy (field->null_text, g_strstrip (null), sizeof field->null_text);
  field->kind = XCORR_FIELD_DIGITS;
  field->format = type != TSTRING ? XC_FORMAT_F64 : XC_FORMAT_UNKNOWN;
  field->offset = (guint64) place - 1;
  field->n_digits = (guint) width;
  field->n_decimals = (guint) n_decimals;
  if (table->status == 0 &&
      (place < 1 || width < 0 ||
          field->offset + (guint64) width > field->stride))
    table->status = BAD_TBCOL;
  return 1;
}

static void
add_column (Table *table, gboolean is_ascii)
{
  XcorrField field = table->first;
  gchar name[FLEN_VALUE] = "";
  gchar unit[FLEN_VALUE] = "";
  gchar form[FLEN_VALUE] = "";

  read_column_card (table, TSTRING, "TTYPE", name);
  read_column_card (table, TSTRING, "TUNIT", unit);
  read_column_card (table, TSTRING, "TFORM", form);
  read_column_card (table, TDOUBLE, "TSCAL", &field.scale);
  read_column_card (table, TDOUBLE, "TZERO", &field.zero);
  field.is_scaled = field.scale != 1 || field.zero != 0;

  const guint64 width = is_ascii ? describe_ascii (table, form, &field)
                                 : describe_binary (table, form, &field);
  xcorr_record_columns_add (
      table->file, g_strstrip (name), g_strstrip (unit), width, field);
  table->file->has_names |= name[0] != '\0';
}

static gboolean
describe (Table *table, GError **error)
{
  const gchar *path = table->file->path;
  gchar packed[FLEN_VALUE] = "";
  LONGLONG start = 0;
  LONGLONG row_bytes = 0;
  LONGLONG n_rows = 0;
  gint n_columns = 0;
  gint type = 0;

  fits_get_hdu_type (table->fits, &type, &table->status);
  fits_get_hduaddrll (table->fits, NULL, &start, NULL, &table->status);
  fits_get_num_rowsll (table->fits, &n_rows, &table->status);
  fits_get_num_cols (table->fits, &n_columns, &table->status);
  xcorr_fits_read_card (
      table->fits, TLONGLONG, "NAXIS1", &row_bytes, &table->status);
  if (xcorr_fits_read_card (
          table->fits, TSTRING, "ZTABLE", packed, &table->status) &&
      packed[0] == 'T')
    return xcorr_file_fail (error,
        "the table of %s is tile-compressed; unpack it with funpack", path);

  table->file->n_rows = (guint64) n_rows;
  table->first = (XcorrField){ .start = (guint64) start,
    .stride = (guint64) row_bytes,
    .is_big_endian = TRUE,
    .scale = 1 };
  table->places = index_cards (table);
  for (table->column = 1; table->column <= n_columns; table->column++)
    add_column (table, type == ASCII_TBL);
  g_hash_table_unref (table->places);
  if (table->status == 0 && type != ASCII_TBL &&
      table->first.offset != table->first.stride)
    table->status = BAD_ROW_WIDTH;
  return xcorr_fits_check_status (table->status, path, error);
}

XcorrColumnFile *
xcorr_fits_columns_open (XcorrColumnSource *source, GError **error)
{
  Table table = { 0 };

  xcorr_fits_scope_begin ();
  table.fits = xcorr_fits_open_hdu (source->disk, source->path,
      XCORR_FITS_TABLE, source->options->hdu, error);
  if (table.fits != NULL) {
    table.file = xcorr_record_columns_new (source);
    if (!describe (&table, error))
      g_clear_pointer (&table.file, xcorr_column_file_free);
    fits_close_file (table.fits, &(gint){ 0 });
  }
  xcorr_fits_scope_end ();
  return table.file;
}
