#include "elements/formats/fits/fits-cells.h"

#include <math.h>
#include <string.h>

#define MAX_TEXT_BYTES 4096

/* Letter case matters only for a prefix, since MJy is not mJy. */
static const struct {
  const gchar *pattern;
  gboolean is_angle;
  gdouble size;
} units[] = {
  { "^(?i)deg(rees?)?$", TRUE, 3600 },
  { "^(?i)rad(ians?)?$", TRUE, 3600 * 180 / G_PI },
  { "^(?i)(h|hours?|hourangle)$", TRUE, 3600 * 15 },
  { "^(?i)arcmin(utes?)?$", TRUE, 60 },
  { "^(?i)arcsec(onds?)?$", TRUE, 1 },
  { "^(?i)mas$", TRUE, 1e-3 },
  { "^(?i)(jy|janskys?)$", FALSE, 1 },
  { "^m(?i)jy$", FALSE, 1e-3 },
  { "^u(?i)jy$", FALSE, 1e-6 },
  { "^k(?i)jy$", FALSE, 1e3 },
};

static void
free_table (gpointer data)
{
  XcorrFitsCells *table = data;

  g_free (table->name);
  g_ptr_array_unref (table->column_names);
  g_hash_table_unref (table->numbers);
  g_hash_table_unref (table->texts);
  g_free (table);
}

static XcorrFitsCells *
new_table (XcorrFitsInput *input, gint hdu, XcorrUnitOf unit_of)
{
  XcorrFitsCells *table = g_new0 (XcorrFitsCells, 1);
  LONGLONG n_rows = 0;
  gint n_columns = 0;

  table->input = input;
  table->hdu = hdu;
  table->unit_of = unit_of;
  table->name = xcorr_fits_input_text (input, "EXTNAME", 0);
  if (table->name == NULL)
    table->name = g_strdup_printf ("%d", hdu - 1);
  table->column_names = g_ptr_array_new_with_free_func (g_free);
  table->numbers =
      g_hash_table_new_full (g_str_hash, g_str_equal, g_free, g_free);
  table->texts = g_hash_table_new_full (
      g_str_hash, g_str_equal, g_free, (GDestroyNotify) g_strfreev);

  fits_get_num_rowsll (input->fits, &n_rows, &input->status);
  fits_get_num_cols (input->fits, &n_columns, &input->status);
  for (gint i = 1; i <= n_columns; i++) {
    g_autofree gchar *name = xcorr_fits_input_text (input, "TTYPE", i);

    g_ptr_array_add (
        table->column_names, g_ascii_strup (name != NULL ? name : "", -1));
  }
  /* Rows of no width could be any number. */
  if (xcorr_fits_input_check_whole (input) &&
      xcorr_fits_input_number (input, "NAXIS1", 0, 0) > 0)
    table->n_rows = (gsize) CLAMP (n_rows, 0, (LONGLONG) input->disk->size);
  return table;
}

GPtrArray *
xcorr_fits_cells_find_all (XcorrFitsInput *input, XcorrUnitOf unit_of)
{
  GPtrArray *tables = g_ptr_array_new_with_free_func (free_table);
  gint type;

  for (gint hdu = 2; xcorr_fits_input_is_good (input); hdu++) {
    if (fits_movabs_hdu (input->fits, hdu, &type, &input->status) ==
        END_OF_FILE) {
      input->status = 0;
      break;
    }
    if (input->status == 0 && type != IMAGE_HDU)
      g_ptr_array_add (tables, new_table (input, hdu, unit_of));
  }
  return tables;
}

gboolean
xcorr_fits_cells_has (const XcorrFitsCells *table, const gchar *column)
{
  return g_ptr_array_find_with_equal_func (
      table->column_names, column, g_str_equal, NULL);
}

/* Moves to the table, and gives the column's number, or 0. Numbers can be read
 * as text. */
static gint
reach_column (XcorrFitsCells *table, const gchar *name, gboolean as_text)
{
  XcorrFitsInput *input = table->input;
  LONGLONG repeat = 0;
  gint type = 0, width = 0;
  guint index;

  if (!xcorr_fits_input_is_good (input) ||
      !g_ptr_array_find_with_equal_func (
          table->column_names, name, g_str_equal, &index))
    return 0;

  const gint column = (gint) index + 1;
  fits_movabs_hdu (input->fits, table->hdu, NULL, &input->status);
  /* For an ASCII table, CFITSIO crashes without a place for the size. */
  fits_get_coltypell (
      input->fits, column, &type, &repeat, &(LONGLONG){ 0 }, &input->status);
  fits_get_col_display_width (input->fits, column, &width, &input->status);
  if (MAX (width, repeat) < MAX_TEXT_BYTES &&
      (type == TSTRING ? as_text
                       : type > TBIT && type <= TDOUBLE && type != TLOGICAL &&
                  repeat == 1))
    return column;
  return xcorr_fits_input_fail (input,
      "%s, table %s: the column %s must hold %s in each row", input->disk->name,
      table->name, name, as_text ? "a short text" : "one number");
}

static gint
find_unit (const gchar *name)
{
  for (guint i = 0; i < G_N_ELEMENTS (units); i++)
    if (g_regex_match_simple (units[i].pattern, name, G_REGEX_RAW, 0))
      return (gint) i;
  return -1;
}

static void
convert (
    XcorrFitsCells *table, const gchar *name, gint column, gdouble *numbers)
{
  const gchar *wanted = table->unit_of (name);
  g_autofree gchar *stated =
      xcorr_fits_input_text (table->input, "TUNIT", column);

  /* Some programs write dashes for no unit. */
  if (wanted == NULL || stated == NULL || stated[strspn (stated, " -")] == '\0')
    return;

  const gint from = find_unit (g_strstrip (stated)), to = find_unit (wanted);
  if (from < 0 || to < 0 || units[from].is_angle != units[to].is_angle) {
    xcorr_fits_input_fail (table->input,
        "%s, table %s: the column %s is in '%s', which cannot be converted to "
        "%s; correct its TUNIT",
        table->input->disk->name, table->name, name, stated, wanted);
    return;
  }
  for (gsize row = 0; row < table->n_rows; row++)
    numbers[row] *= units[from].size / units[to].size;
}

gdouble
xcorr_fits_cells_number (XcorrFitsCells *table, gsize row, const gchar *column)
{
  gdouble *numbers = NULL;

  if (!g_hash_table_lookup_extended (
          table->numbers, column, NULL, (gpointer *) &numbers)) {
    const gint number = reach_column (table, column, FALSE);

    if (number > 0) {
      numbers = g_new0 (gdouble, table->n_rows);
      fits_read_col (table->input->fits, TDOUBLE, number, 1, 1,
          (LONGLONG) table->n_rows, &(gdouble){ NAN }, numbers, &(gint){ 0 },
          &table->input->status);
      convert (table, column, number, numbers);
    }
    g_hash_table_insert (table->numbers, g_strdup (column), numbers);
  }
  return numbers != NULL ? numbers[row] : NAN;
}

static gchar **
read_texts (XcorrFitsCells *table, gint column)
{
  gchar **texts = g_new0 (gchar *, table->n_rows + 1);
  gchar text[MAX_TEXT_BYTES];

  for (gsize row = 0; row < table->n_rows; row++) {
    *text = '\0';
    fits_read_col (table->input->fits, TSTRING, column, (LONGLONG) row + 1, 1,
        1, NULL, &(gchar *){ text }, &(gint){ 0 }, &table->input->status);
    texts[row] = g_utf8_make_valid (g_strstrip (text), -1);
  }
  return texts;
}

const gchar *
xcorr_fits_cells_text (XcorrFitsCells *table, gsize row, const gchar *column)
{
  gchar **texts = NULL;

  if (!g_hash_table_lookup_extended (
          table->texts, column, NULL, (gpointer *) &texts)) {
    const gint number = reach_column (table, column, TRUE);

    texts = number > 0 ? read_texts (table, number) : NULL;
    g_hash_table_insert (table->texts, g_strdup (column), texts);
  }
  return texts != NULL ? texts[row] : "";
}

gboolean
xcorr_fits_cells_fail (XcorrFitsCells *table, gsize row, const gchar *column,
    const gchar *format, ...)
{
  va_list arguments;

  va_start (arguments, format);
  g_autofree gchar *fault = g_strdup_vprintf (format, arguments);
  va_end (arguments);
  return xcorr_fits_input_fail (table->input,
      "%s, table %s, row %zu, column %s: %s", table->input->disk->name,
      table->name, row + 1, column, fault);
}
