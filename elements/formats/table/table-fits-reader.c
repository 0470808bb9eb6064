#include <string.h>

#include "elements/formats/file-error.h"
#include "elements/formats/fits/fits-scope.h"
#include "elements/formats/table/table-reader.h"
#include "elements/formats/table/table-writer.h"

#define MAIN_TABLE_HDU 2 /* CFITSIO counts from 1 */

typedef struct {
  gint hdu;
  gint column; /* from 1, or 0 for an image */
  guint64 count;
} Place;

typedef struct {
  fitsfile *fits;
  gint status;    /* once it is set, CFITSIO's calls do nothing */
  GArray *places; /* one for each name */
} State;

static void
free_state (gpointer data)
{
  State *state = data;

  if (state->fits != NULL) {
    xcorr_fits_scope_begin ();
    fits_close_file (state->fits, &(gint){ 0 });
    xcorr_fits_scope_end ();
  }
  g_array_unref (state->places);
  g_free (state);
}

static gpointer
read_numbers (XcorrTableFile *self, guint index, XcFormat format, gsize *count,
    GError **error)
{
  const State *state = self->state;
  const Place *place = &g_array_index (state->places, Place, index);
  const gint datatype = format == XC_FORMAT_F64 ? TDOUBLE : TULONGLONG;
  g_autofree gpointer numbers =
      xcorr_table_file_allocate (self, index, place->count, error);
  gint status = 0;
  gint has_nulls;

  if (numbers == NULL)
    return NULL;
  *count = place->count;
  xcorr_fits_scope_begin ();
  fits_movabs_hdu (state->fits, place->hdu, NULL, &status);
  if (place->column > 0)
    fits_read_col (state->fits, datatype, place->column, 1, 1,
        (LONGLONG) *count, NULL, numbers, &has_nulls, &status);
  else
    fits_read_img (state->fits, datatype, 1, (LONGLONG) *count, NULL, numbers,
        &has_nulls, &status);
  xcorr_fits_scope_end ();
  return xcorr_fits_check_status (status, self->disk->name, error)
      ? g_steal_pointer (&numbers)
      : NULL;
}

static void
read_settings (XcorrTableFile *self, State *state)
{
  const gsize prefix = strlen (XCORR_TABLE_FITS_SETTING);
  gint n_cards = 0;

  fits_get_hdrspace (state->fits, &n_cards, NULL, &state->status);
  for (gint i = 1; i <= n_cards && state->status == 0; i++) {
    gchar card[FLEN_CARD] = "";
    gchar *text = NULL;

    fits_read_record (state->fits, i, card, &state->status);
    if (!g_str_has_prefix (card, XCORR_TABLE_FITS_SETTING))
      continue;
    card[prefix + strcspn (card + prefix, " =")] = '\0';
    fits_read_key_longstr (state->fits, card, &text, NULL, &state->status);
    if (text != NULL)
      xcorr_table_file_add_setting (
          self, g_ascii_strdown (card + prefix, -1), text);
    fits_free_memory (text, &(gint){ 0 });
  }
}

static void
add_place (XcorrTableFile *self, State *state, const gchar *key, Place place)
{
  gchar name[FLEN_VALUE] = "";

  fits_read_key_str (state->fits, key, name, NULL, &state->status);
  g_ptr_array_add (self->names, g_strdup (name));
  g_array_append_val (state->places, place);
}

static void
list_columns (XcorrTableFile *self, State *state)
{
  LONGLONG n_rows = 0;
  gint n_columns = 0;

  fits_get_num_rowsll (state->fits, &n_rows, &state->status);
  fits_get_num_cols (state->fits, &n_columns, &state->status);
  for (gint i = 1; i <= n_columns && state->status == 0; i++) {
    g_autofree gchar *key = g_strdup_printf ("TTYPE%d", i);
    LONGLONG width = 0;

    fits_get_coltypell (state->fits, i, NULL, &width, NULL, &state->status);
    add_place (self, state, key,
        (Place){ MAIN_TABLE_HDU, i, (guint64) n_rows * (guint64) width });
  }
}

static void
list_image (XcorrTableFile *self, State *state, gint hdu)
{
  LONGLONG sizes[XCORR_FILE_MAX_RANK] = { 0 };
  Place place = { .hdu = hdu, .count = 1 };
  gint rank = 0;

  fits_get_img_paramll (state->fits, XCORR_FILE_MAX_RANK, &(gint){ 0 }, &rank,
      sizes, &state->status);
  for (gint i = 0; i < MIN (rank, XCORR_FILE_MAX_RANK); i++)
    place.count *= (guint64) sizes[i];
  add_place (self, state, "EXTNAME", place);
}

static gboolean
list_extensions (XcorrTableFile *self, State *state, GError **error)
{
  gint n_extensions = 0;

  fits_read_key (
      state->fits, TINT, "NEXTEND", &n_extensions, NULL, &state->status);
  for (gint i = 0; i < n_extensions && state->status == 0; i++) {
    const gint hdu = MAIN_TABLE_HDU + i;
    gint type = ANY_HDU;
    LONGLONG end = 0;

    fits_movabs_hdu (state->fits, hdu, &type, &state->status);
    if (state->status == END_OF_FILE || state->status == READ_ERROR)
      return xcorr_file_fail (error,
          "%s is cut off: it has %d of its %d extensions", self->disk->name, i,
          n_extensions);
    fits_get_hduaddrll (state->fits, NULL, NULL, &end, &state->status);
    if (!xcorr_disk_file_check_reaches (self->disk, (guint64) end, error))
      return FALSE;
    if (hdu == MAIN_TABLE_HDU)
      list_columns (self, state);
    else if (type == IMAGE_HDU)
      list_image (self, state, hdu);
  }
  return xcorr_fits_check_status (state->status, self->disk->name, error);
}

static gboolean
load (XcorrTableFile *self, State *state, GError **error)
{
  LONGLONG version = 0;

  state->fits = xcorr_fits_open_literally (
      self->disk, self->disk->name, &state->status, error);
  if (!xcorr_fits_check_status (state->status, self->disk->name, error) ||
      state->fits == NULL)
    return FALSE;
  fits_read_key (state->fits, TLONGLONG, XCORR_TABLE_FITS_VERSION, &version,
      NULL, &(gint){ 0 });
  if (!xcorr_table_file_check_version (self, version, error))
    return FALSE;
  read_settings (self, state);
  return list_extensions (self, state, error);
}

gboolean
xcorr_table_file_load_fits (XcorrTableFile *self, GError **error)
{
  State *state = g_new0 (State, 1);

  state->places = g_array_new (FALSE, FALSE, sizeof (Place));
  self->state = state;
  self->free_state = free_state;
  self->read = read_numbers;
  self->ignores_case = TRUE;

  xcorr_fits_scope_begin ();
  const gboolean is_good = load (self, state, error);
  xcorr_fits_scope_end ();
  return is_good;
}
