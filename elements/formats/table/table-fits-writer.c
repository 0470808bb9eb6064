/* CFITSIO is not used: it cannot write to a pipe, and would hold its lock for
 * as long as a catalogue takes. */
#include <string.h>

#include "elements/formats/fits/fits-cards.h"
#include "elements/formats/numbers.h"
#include "elements/formats/table/table-writer.h"

#define BLOCK_BYTES (1 << 20)

static void
encode (XcFormat format, gpointer numbers, gsize size)
{
  if (xcorr_fits_encoding_of (format)->zero != 0)
    xcorr_numbers_flip_sign (format, numbers, size);
  xcorr_numbers_swap (format, numbers, size);
}

static gboolean
write_header (GString *header, XcorrDiskFile *file, GError **error)
{
  xcorr_fits_end_header (header);
  return xcorr_disk_file_append (file, header->str, header->len, error);
}

static gboolean
fill_block (XcorrDiskFile *file, guint64 n_written, GError **error)
{
  static const guint8 zeros[XCORR_FITS_BLOCK_BYTES];

  return xcorr_disk_file_append (file, zeros,
      (sizeof zeros - n_written % sizeof zeros) % sizeof zeros, error);
}

static void
add_settings (GString *header, const XcorrResult *result)
{
  xcorr_fits_add_text (header, "LONGSTRN", "OGIP 1.0");
  for (GStrv setting = result->settings; *setting != NULL; setting += 2) {
    g_autofree gchar *upper = g_ascii_strup (setting[0], -1);
    g_autofree gchar *key = g_strconcat (XCORR_TABLE_FITS_SETTING, upper, NULL);

    xcorr_fits_add_text (header, key, setting[1]);
  }
}

static GString *
start_extension (const gchar *type, const XcorrShape *shape)
{
  GString *header = g_string_new (NULL);

  xcorr_fits_add_card (header, "XTENSION= '%-8s'", type);
  xcorr_fits_add_shape (header, shape);
  xcorr_fits_add_card (header, "PCOUNT  = %20d", 0);
  xcorr_fits_add_card (header, "GCOUNT  = %20d", 1);
  return header;
}

static void
add_names (GString *header, const gchar *name, const XcorrResult *result,
    const XcorrAxisList *axes)
{
  g_autofree gchar *names = xcorr_result_name_axes (result, axes);

  xcorr_fits_add_text (header, "EXTNAME", name);
  xcorr_fits_add_text (header, "AXES", names);
}

static void
add_column (GString *header, const XcorrTableColumn *column, guint number)
{
  static const gchar integer_codes[] = {
    [1] = 'B', [2] = 'I', [4] = 'J', [8] = 'K'
  };
  static const gchar float_codes[] = { [4] = 'E', [8] = 'D' };
  const gchar *codes =
      xc_format_is_integer (column->format) ? integer_codes : float_codes;
  const gdouble zero = xcorr_fits_encoding_of (column->format)->zero;

  xcorr_fits_add_card (header, "TTYPE%-3u= '%s'", number, column->name);
  xcorr_fits_add_card (header, "TFORM%-3u= '%" G_GUINT64_FORMAT "%c'", number,
      column->width, codes[xc_format_size (column->format)]);
  if (zero != 0)
    xcorr_fits_add_card (header, "TZERO%-3u= %20.0f", number, zero);
  if (column->unit != NULL) {
    g_autofree gchar *key = g_strdup_printf ("TUNIT%u", number);

    xcorr_fits_add_text (header, key, column->unit);
  }
}

/* Encodes each column by itself, where its numbers are aligned. */
static gboolean
write_rows (const XcorrTable *table, guint64 first, gsize n_rows,
    XcorrDiskFile *file, GError **error)
{
  const gsize pitch = xcorr_table_row_bytes (table);
  g_autofree guint8 *rows = g_malloc_n (n_rows, pitch);
  g_autofree guint8 *cells = g_malloc_n (n_rows, pitch);
  gsize offset = 0;

  for (guint i = 0; i < table->n_columns; i++) {
    const XcorrTableColumn *column = &table->columns[i];
    const gsize size = column->width * xc_format_size (column->format);

    xcorr_table_read_column (table, column, first, n_rows, cells, size);
    encode (column->format, cells, n_rows * size);
    for (gsize row = 0; row < n_rows; row++)
      memcpy (rows + row * pitch + offset, cells + row * size, size);
    offset += size;
  }
  return xcorr_disk_file_append (file, rows, n_rows * pitch, error);
}

static gboolean
write_table (const XcorrTable *table, gboolean is_main, XcorrDiskFile *file,
    GError **error)
{
  const XcorrShape shape = { XC_FORMAT_U8, 2,
    { table->n_rows, xcorr_table_row_bytes (table) } };
  const gsize block_rows = xcorr_table_rows_within (table, BLOCK_BYTES);
  g_autoptr (GString) header = start_extension ("BINTABLE", &shape);

  xcorr_fits_add_card (header, "TFIELDS = %20u", table->n_columns);
  for (guint i = 0; i < table->n_columns; i++)
    add_column (header, &table->columns[i], i + 1);
  add_names (header, table->name, table->result, &table->axes);
  /* Where readers of tables look for metadata. */
  if (is_main)
    add_settings (header, table->result);
  if (!write_header (header, file, error))
    return FALSE;

  for (guint64 done = 0; done < table->n_rows; done += block_rows)
    if (!write_rows (
            table, done, MIN (block_rows, table->n_rows - done), file, error))
      return FALSE;
  return fill_block (file, xcorr_shape_n_bytes (&shape), error);
}

static gboolean
names_a_table (const GPtrArray *tables, const gchar *name)
{
  for (guint i = 0; i < tables->len; i++)
    if (g_ascii_strcasecmp (((XcorrTable *) tables->pdata[i])->name, name) == 0)
      return TRUE;
  return FALSE;
}

static gboolean
write_image (const GPtrArray *tables, const XcorrResultPlane *plane,
    XcorrDiskFile *file, GError **error)
{
  const XcorrResult *result = ((XcorrTable *) tables->pdata[0])->result;
  const XcorrShape shape = xcorr_result_shape_of (result, plane);
  const guint64 n_bytes = xcorr_shape_n_bytes (&shape);
  g_autoptr (GString) header = start_extension ("IMAGE", &shape);

  xcorr_fits_add_zero (header, plane->format);
  add_names (header, plane->name, result, &plane->axes);
  if (names_a_table (tables, plane->name))
    xcorr_fits_add_card (header, "EXTVER  = %20d", 2);
  if (plane->caption.unit != NULL)
    xcorr_fits_add_text (header, "BUNIT", plane->caption.unit);
  if (!write_header (header, file, error))
    return FALSE;

  for (guint64 done = 0; done < n_bytes; done += BLOCK_BYTES) {
    const gsize size = MIN (BLOCK_BYTES, n_bytes - done);
    g_autofree gpointer block =
        g_memdup2 ((const guint8 *) plane->data + done, size);

    encode (plane->format, block, size);
    if (!xcorr_disk_file_append (file, block, size, error))
      return FALSE;
  }
  return fill_block (file, n_bytes, error);
}

/* A catalogue's columns are not stored twice. */
static gboolean
needs_image (const XcorrTable *first, const XcorrResultPlane *plane)
{
  return first->is_declared ||
      xcorr_table_find_column (first, plane->name) == NULL;
}

static gboolean
write_primary (const GPtrArray *tables, XcorrDiskFile *file, GError **error)
{
  const XcorrTable *first = tables->pdata[0];
  g_autoptr (GString) header = g_string_new (NULL);
  guint n_extensions = tables->len;

  for (guint i = 0; i < first->result->n_planes; i++)
    n_extensions += needs_image (first, &first->result->planes[i]);
  xcorr_fits_add_card (header, "SIMPLE  = %20s", "T");
  xcorr_fits_add_card (header, "BITPIX  = %20d", 8);
  xcorr_fits_add_card (header, "NAXIS   = %20d", 0);
  xcorr_fits_add_card (header, "EXTEND  = %20s", "T");
  xcorr_fits_add_card (header, "NEXTEND = %20u", n_extensions);
  xcorr_fits_add_card (header,
      XCORR_TABLE_FITS_VERSION "= %20d / gst-xcorr's table format",
      XCORR_TABLE_VERSION);
  add_settings (header, first->result);
  return write_header (header, file, error);
}

gboolean
xcorr_table_write_fits (
    const GPtrArray *tables, XcorrDiskFile *file, GError **error)
{
  const XcorrTable *first = tables->pdata[0];
  const XcorrResult *result = first->result;

  if (!write_primary (tables, file, error))
    return FALSE;
  for (guint i = 0; i < tables->len; i++)
    if (!write_table (tables->pdata[i], i == 0, file, error))
      return FALSE;
  for (guint i = 0; i < result->n_planes; i++)
    if (needs_image (first, &result->planes[i]) &&
        !write_image (tables, &result->planes[i], file, error))
      return FALSE;
  return TRUE;
}
