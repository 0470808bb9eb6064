#include <float.h>
#include <math.h>
#include <string.h>

#include "elements/formats/numbers.h"
#include "elements/formats/table/table-writer.h"

/* Printing is slow, so threads print several blocks of rows at once. */
#define BLOCK_BYTES (64 << 10)
#define BLOCKS_AT_ONCE 64

typedef enum {
  DIALECT_TEXT,
  DIALECT_CSV,
  DIALECT_STAR,
} Dialect;

static gchar
separator_of (Dialect dialect)
{
  return dialect == DIALECT_CSV ? ',' : ' ';
}

static void
append_integer (GString *text, XcFormat format, const guint8 *number)
{
  gchar digits[24];
  guint64 bits = 0;
  gdouble value;

  xcorr_numbers_widen (format, number, 1, &value);
  if (value < 0)
    bits = G_MAXUINT64;
  memcpy (&bits, number, xc_format_size (format));
  g_snprintf (digits, sizeof digits, "%s%" G_GUINT64_FORMAT,
      value < 0 ? "-" : "", value < 0 ? -bits : bits);
  g_string_append (text, digits);
}

/* With the fewest digits that give the number back. %g drops zeros at the end,
 * so the search starts at the most digits that a format always keeps. */
static void
append_float (GString *text, XcFormat format, const guint8 *number)
{
  const gboolean is_single = format == XC_FORMAT_F32;
  gint n_digits = is_single ? FLT_DIG : DBL_DIG;
  gchar digits[G_ASCII_DTOSTR_BUF_SIZE] = "nan";
  gdouble value;

  xcorr_numbers_widen (format, number, 1, &value);
  if (fabs (value) < (is_single ? FLT_MIN : DBL_MIN))
    n_digits = 1;
  for (; !isnan (value); n_digits++) {
    const gchar pattern[] = { '%', '.', (gchar) ('0' + n_digits / 10),
      (gchar) ('0' + n_digits % 10), 'g', '\0' };

    g_ascii_formatd (digits, sizeof digits, pattern, value);
    if (n_digits == DBL_DECIMAL_DIG)
      break;

    const gdouble read = g_ascii_strtod (digits, NULL);
    if ((is_single ? (gfloat) read : read) == value)
      break;
  }
  g_string_append (text, digits);
}

static GString *
print_rows (
    const XcorrTable *table, guint64 first, gsize n_rows, gchar separator)
{
  g_autofree guint8 *rows = g_malloc_n (n_rows, xcorr_table_row_bytes (table));
  const guint8 *number = rows;
  GString *text = g_string_new (NULL);

  xcorr_table_read_rows (table, first, n_rows, rows);
  for (gsize row = 0; row < n_rows; row++) {
    for (guint i = 0; i < table->n_columns; i++) {
      const XcFormat format = table->columns[i].format;

      for (guint64 j = 0; j < table->columns[i].width; j++) {
        if (xc_format_is_integer (format))
          append_integer (text, format, number);
        else
          append_float (text, format, number);
        g_string_append_c (text, separator);
        number += xc_format_size (format);
      }
    }
    text->str[text->len - 1] = '\n';
  }
  return text;
}

/* Escapes as C does, but leaves UTF-8 alone. */
static void
end_line_with (GString *header, const gchar *text)
{
  for (const gchar *c = text; *c != '\0'; c++) {
    const gboolean is_outer = c == text || c[1] == '\0';

    if (g_ascii_iscntrl (*c) || *c == '\\' || (*c == ' ' && is_outer))
      g_string_append_printf (header, "\\%03o", (guint) *c);
    else
      g_string_append_c (header, *c);
  }
  g_string_append_c (header, '\n');
}

static void
append_names (GString *header, const XcorrTable *table, gchar separator)
{
  for (guint i = 0; i < table->n_columns; i++) {
    const XcorrTableColumn *column = &table->columns[i];

    for (guint64 j = 0; j < column->width; j++) {
      g_string_append (header, column->name);
      if (column->is_vector)
        g_string_append_printf (header, "_%" G_GUINT64_FORMAT, j);
      g_string_append_c (header, separator);
    }
  }
  header->str[header->len - 1] = '\n';
}

static void
append_star_name (GString *header, const XcorrTableColumn *column, guint64 part)
{
  static const gchar *const relion_names[][2] = {
    { "x", "CoordinateX" },
    { "y", "CoordinateY" },
    { "z", "CoordinateZ" },
    { "score", "AutopickFigureOfMerit" },
    { "rot", "AngleRot" },
    { "tilt", "AngleTilt" },
    { "psi", "AnglePsi" },
  };

  for (gsize i = 0; i < G_N_ELEMENTS (relion_names); i++)
    if (!column->is_vector && g_str_equal (column->name, relion_names[i][0])) {
      g_string_append_printf (header, "_rln%s", relion_names[i][1]);
      return;
    }
  g_string_append_printf (header, "_xcorr_%s", column->name);
  if (column->is_vector)
    g_string_append_printf (header, "_%" G_GUINT64_FORMAT, part);
}

static void
append_star_names (GString *header, const XcorrTable *table)
{
  guint64 number = 0;

  g_string_append_printf (header, "\ndata_%s\n\nloop_\n", table->name);
  for (guint i = 0; i < table->n_columns; i++)
    for (guint64 j = 0; j < table->columns[i].width; j++) {
      append_star_name (header, &table->columns[i], j);
      g_string_append_printf (header, " #%" G_GUINT64_FORMAT "\n", ++number);
    }
}

static GString *
make_header (const XcorrTable *table, Dialect dialect)
{
  const XcorrResult *result = table->result;
  GString *header = g_string_new (NULL);

  g_string_printf (header,
      XCORR_TABLE_TEXT_TITLE "%d\n# table: %s\n" XCORR_TABLE_TEXT_ROWS
                             "%" G_GUINT64_FORMAT "\n# axes:",
      XCORR_TABLE_VERSION, table->name, table->n_rows);
  for (guint i = 0; i < table->axes.rank; i++)
    g_string_append_printf (header, " %s[%" G_GUINT64_FORMAT "]",
        result->axes[table->axes.at[i]].name,
        result->axes[table->axes.at[i]].size);
  g_string_append_c (header, '\n');

  for (guint i = 0; i < table->n_columns; i++)
    if (table->columns[i].unit != NULL) {
      g_string_append_printf (header, "# unit of %s: ", table->columns[i].name);
      end_line_with (header, table->columns[i].unit);
    }
  for (GStrv setting = result->settings; *setting != NULL; setting += 2) {
    g_string_append_printf (header, "# %s" XCORR_TABLE_TEXT_EQUALS, setting[0]);
    end_line_with (header, setting[1]);
  }
  if (dialect == DIALECT_TEXT)
    g_string_append (header, "# ");
  if (dialect == DIALECT_STAR)
    append_star_names (header, table);
  else
    append_names (header, table, separator_of (dialect));
  return header;
}

static gboolean
write_table (const XcorrTable *table, Dialect dialect, XcorrDiskFile *file,
    GError **error)
{
  const gsize block_rows = xcorr_table_rows_within (table, BLOCK_BYTES);
  g_autoptr (GString) header = make_header (table, dialect);
  gboolean is_good =
      xcorr_disk_file_append (file, header->str, header->len, error);

  for (guint64 done = 0; is_good && done < table->n_rows;
       done += block_rows * BLOCKS_AT_ONCE) {
    const gsize n_blocks =
        MIN ((table->n_rows - done - 1) / block_rows + 1, BLOCKS_AT_ONCE);
    GString *blocks[BLOCKS_AT_ONCE];

#pragma omp parallel for schedule(dynamic) if (n_blocks > 1)
    for (gsize i = 0; i < n_blocks; i++) {
      const guint64 first = done + i * block_rows;

      blocks[i] = print_rows (table, first,
          MIN (block_rows, table->n_rows - first), separator_of (dialect));
    }
    for (gsize i = 0; i < n_blocks; i++) {
      is_good = is_good &&
          xcorr_disk_file_append (file, blocks[i]->str, blocks[i]->len, error);
      g_string_free (blocks[i], TRUE);
    }
  }
  return is_good;
}

gboolean
xcorr_table_write_text (
    const GPtrArray *tables, XcorrDiskFile *file, GError **error)
{
  return write_table (tables->pdata[0], DIALECT_TEXT, file, error);
}

gboolean
xcorr_table_write_csv (
    const GPtrArray *tables, XcorrDiskFile *file, GError **error)
{
  return write_table (tables->pdata[0], DIALECT_CSV, file, error);
}

gboolean
xcorr_table_write_star (
    const GPtrArray *tables, XcorrDiskFile *file, GError **error)
{
  return write_table (tables->pdata[0], DIALECT_STAR, file, error);
}
