#include "elements/formats/sky/fits-list.h"

#include <string.h>

#include "elements/formats/fits/fits-cells.h"
#include "elements/formats/plain-file.h"
#include "elements/formats/text/decimal.h"

#define REFERENCE_HZ 200e6
#define MAX_ROTATION 1e9

enum {
  STOKES_I,
  STOKES_Q,
  STOKES_U,
  STOKES_V
};

/* A table, with its rows grouped by name. */
typedef struct {
  XcorrFitsCells *table; /* or NULL */
  GHashTable *rows;      /* GArray of gsize */
} Groups;

enum {
  SHAPELETS,
  Q_FLUXES,
  U_FLUXES,
  V_FLUXES,
  P_FLUXES,
  N_SIDE_TABLES
};

static const struct {
  const gchar *name, *prefix;
} side_tables[] = { { "SHAPELET", NULL }, { "Q_LIST_FLUXES", "Q_INT_FLX" },
  { "U_LIST_FLUXES", "U_INT_FLX" }, { "V_LIST_FLUXES", "V_INT_FLX" },
  { "P_LIST_FLUXES", "P_INT_FLX" } };

/* The columns of one Stokes parameter's spectrum. */
typedef struct {
  guint stokes;
  const gchar *type, *kinds, *fraction, *law[3], *curve[3];
} Model;

#define MODEL(stokes, prefix, kinds) \
  { \
    stokes, prefix "MOD_TYPE", kinds, prefix "POL_FRAC", \
        { prefix "NORM_COMP_PL", prefix "ALPHA_PL", NULL }, \
    { \
      prefix "NORM_COMP_CPL", prefix "ALPHA_CPL", prefix "CURVE_CPL" \
    } \
  }

static const Model total = MODEL (STOKES_I, "", "pl, cpl or nan");
static const Model linear =
    MODEL (STOKES_Q, "LIN_", "pl, cpl, pf, nan, p_nan or empty");
static const Model circular =
    MODEL (STOKES_V, "V_", "pl, cpl, pf, nan or empty");

typedef struct {
  XcorrFitsInput input;
  XcorrSourceList *list;
  XcorrFitsCells *main;
  Groups sides[N_SIDE_TABLES];
  gsize row;
  XcComponent *component;
  GError *fault; /* from the list, until its place is added */
} Reader;

#define TEXT(column) xcorr_fits_cells_text (self->main, self->row, column)
#define NUMBER(column) xcorr_fits_cells_number (self->main, self->row, column)
#define NEED(column) need (self->main, self->row, column)
#define FAIL(...) xcorr_fits_cells_fail (self->main, self->row, __VA_ARGS__)

static gdouble
need (XcorrFitsCells *table, gsize row, const gchar *column)
{
  const gdouble number = xcorr_fits_cells_number (table, row, column);

  if (isfinite (number))
    return number;
  xcorr_fits_cells_fail (table, row, column, "%s",
      xcorr_fits_cells_has (table, column)
          ? "the cell needs a finite number"
          : "the row needs this column, but the table lacks it");
  return 0;
}

static gdouble
or_zero (gdouble number)
{
  return isnan (number) ? 0 : number;
}

static void
place_fault (
    Reader *self, XcorrFitsCells *table, gsize row, const gchar *column)
{
  if (self->fault != NULL)
    xcorr_fits_cells_fail (table, row, column, "%s", self->fault->message);
  g_clear_error (&self->fault);
}

static GHashTable *
new_groups (void)
{
  return g_hash_table_new_full (
      g_str_hash, g_str_equal, g_free, (GDestroyNotify) g_array_unref);
}

/* Tells whether the group is new. */
static gboolean
add_to_group (GHashTable *groups, const gchar *name, gsize row)
{
  GArray *rows = g_hash_table_lookup (groups, name);

  if (rows == NULL) {
    rows = g_array_new (FALSE, FALSE, sizeof row);
    g_hash_table_insert (groups, g_strdup (name), rows);
  }
  return g_array_append_val (rows, row)->len == 1;
}

/* The component's rows in a side table, which its cell in @column calls for. */
static const GArray *
need_side_rows (Reader *self, guint side, const gchar *column)
{
  const GArray *rows =
      g_hash_table_lookup (self->sides[side].rows, TEXT ("NAME"));

  if (rows == NULL)
    FAIL (column, "this needs a table %s with a row whose NAME is '%.60s'",
        side_tables[side].name, TEXT ("NAME"));
  return rows;
}

static void
read_coefficients (Reader *self)
{
  XcorrFitsCells *table = self->sides[SHAPELETS].table;
  const GArray *rows = need_side_rows (self, SHAPELETS, "COMP_TYPE");

  for (guint i = 0; rows != NULL && i < rows->len; i++) {
    const gsize row = g_array_index (rows, gsize, i);

    xcorr_source_list_add_coefficient (self->list, need (table, row, "N1"),
        need (table, row, "N2"), need (table, row, "COEFF"), &self->fault);
    place_fault (self, table, row, "N1, N2 or COEFF");
  }
}

static void
read_shape (Reader *self)
{
  const gchar *type = TEXT ("COMP_TYPE");

  if (*type == '\0' &&
      g_hash_table_contains (self->sides[SHAPELETS].rows, TEXT ("NAME")))
    type = "S";
  else if (*type == '\0')
    type = or_zero (NUMBER ("MAJOR_DC")) != 0 ? "G" : "P";

  if (g_str_equal (type, "G") || g_str_equal (type, "S")) {
    xcorr_source_list_set_shape (self->list,
        *type == 'G' ? XC_SHAPE_GAUSSIAN : XC_SHAPE_SHAPELET, NEED ("PA_DC"),
        NEED ("MAJOR_DC"), NEED ("MINOR_DC"), 1, &self->fault);
    place_fault (self, self->main, self->row, "MAJOR_DC or MINOR_DC");
    if (*type == 'S')
      read_coefficients (self);
  } else if (!g_str_equal (type, "P")) {
    FAIL ("COMP_TYPE", "the cell is '%.40s', but it must be P, G or S", type);
  }
}

static void
add_flux (Reader *self, guint stokes, gdouble hz, XcorrFitsCells *table,
    gsize row, const gchar *column)
{
  XcFlux flux = { .frequency_hz = hz };

  flux.stokes[stokes] = need (table, row, column);
  xcorr_source_list_add_flux (self->list, &flux, &self->fault);
  place_fault (self, table, row, column);
}

/* @columns are those of the flux, the index and any curvature. */
static void
read_law (Reader *self, guint stokes, const gchar *const columns[3])
{
  xcorr_source_list_begin_spectrum (self->list, stokes);
  add_flux (self, stokes, REFERENCE_HZ, self->main, self->row, columns[0]);
  xcorr_source_list_set_power_law (self->list, NEED (columns[1]),
      columns[2] != NULL ? NEED (columns[2]) : 0, &self->fault);
  place_fault (self, self->main, self->row, columns[1]);
}

/* From the columns whose name is @prefix and a number of MHz. */
static void
read_fluxes (Reader *self, guint stokes, XcorrFitsCells *table, gsize row,
    const gchar *prefix)
{
  xcorr_source_list_begin_spectrum (self->list, stokes);
  for (guint i = 0; i < table->column_names->len; i++) {
    const gchar *name = table->column_names->pdata[i];
    gdouble mhz;

    if (g_str_has_prefix (name, prefix) &&
        xcorr_decimal_parse (
            name + strlen (prefix), name + strlen (name), '.', &mhz) &&
        isfinite (mhz) && !isnan (xcorr_fits_cells_number (table, row, name)))
      add_flux (self, stokes, mhz * 1e6, table, row, name);
  }
  if (self->component->spectra[stokes].n_fluxes == 0)
    xcorr_fits_cells_fail (table, row, prefix,
        "the row's spectrum is a list, so it needs a flux in a column such as "
        "%s200",
        prefix);
}

static void
read_side_fluxes (Reader *self, const Model *model, guint stokes, guint side)
{
  const GArray *rows = need_side_rows (self, side, model->type);

  if (rows != NULL && rows->len > 1)
    xcorr_fits_cells_fail (self->sides[side].table,
        g_array_index (rows, gsize, 1), "NAME",
        "an earlier row has the same name; remove one of the two");
  else if (rows != NULL)
    read_fluxes (self, stokes, self->sides[side].table,
        g_array_index (rows, gsize, 0), side_tables[side].prefix);
}

/* Interpolation keeps a factor, so it can stand in I's own entries. */
static void
read_fraction (Reader *self, const Model *model)
{
  const XcSpectrum *spectrum = &self->component->spectra[STOKES_I];
  const gdouble fraction = NEED (model->fraction);

  for (gsize i = 0; i < spectrum->n_fluxes; i++) {
    gdouble *stokes =
        g_array_index (self->list->fluxes, XcFlux, spectrum->first_flux + i)
            .stokes;

    stokes[model->stokes] = fraction * stokes[STOKES_I];
    if (fabs (stokes[model->stokes]) > XCORR_MAX_FLUX_JY)
      FAIL (model->fraction, "the fraction is %g, which gives more than %g Jy",
          fraction, XCORR_MAX_FLUX_JY);
  }
}

static const gchar *
guess_total_type (Reader *self)
{
  if (or_zero (NUMBER ("CURVE_CPL")) != 0)
    return "cpl";
  return or_zero (NUMBER ("NORM_COMP_PL")) != 0 ? "pl" : "nan";
}

static void
read_spectrum (Reader *self, const Model *model)
{
  const gchar *type = TEXT (model->type);

  if (*type == '\0' && model != &total)
    return;
  if (*type == '\0')
    type = guess_total_type (self);

  const gboolean is_list = g_str_equal (type, "nan");
  if (g_str_equal (type, "pl")) {
    read_law (self, model->stokes, model->law);
  } else if (g_str_equal (type, "cpl")) {
    read_law (self, model->stokes, model->curve);
  } else if (g_str_equal (type, "pf") && model != &total) {
    read_fraction (self, model);
  } else if (g_str_equal (type, "p_nan") && model == &linear) {
    read_side_fluxes (self, model, STOKES_Q, P_FLUXES);
  } else if (is_list && model == &total) {
    read_fluxes (self, STOKES_I, self->main, self->row, "INT_FLX");
  } else if (is_list && model == &circular) {
    read_side_fluxes (self, model, STOKES_V, V_FLUXES);
  } else if (is_list) {
    read_side_fluxes (self, model, STOKES_Q, Q_FLUXES);
    read_side_fluxes (self, model, STOKES_U, U_FLUXES);
  } else {
    FAIL (model->type, "the cell is '%.40s', but it must be %s", type,
        model->kinds);
  }

  if (model == &linear && !is_list) {
    const gdouble measure = NEED ("RM"),
                  angle = or_zero (NUMBER ("INTR_POL_ANGLE"));

    if (MAX (fabs (measure), fabs (angle)) > MAX_ROTATION)
      FAIL ("RM or INTR_POL_ANGLE",
          "they are %g and %g, but their sizes must be at most %g", measure,
          angle, MAX_ROTATION);
    self->component->rotation_measure = measure;
    self->component->polarisation_angle = angle;
  }
}

static gboolean
begin_component (Reader *self, gsize row)
{
  const gboolean is_j2000 = xcorr_fits_cells_has (self->main, "RAJ2000");

  self->row = row;
  self->component = xcorr_source_list_add_at_degrees (self->list,
      NEED (is_j2000 ? "RAJ2000" : "RA"), NEED (is_j2000 ? "DEJ2000" : "DEC"),
      &self->fault);
  place_fault (
      self, self->main, row, is_j2000 ? "RAJ2000 or DEJ2000" : "RA or DEC");
  return xcorr_fits_input_is_good (&self->input);
}

/* LoBES numbers its sources, and calls their components NAME_GID0 and so on. */
static gchar *
name_source (Reader *self)
{
  const gchar *name = TEXT ("NAME"), *suffix = g_strrstr (name, "_GID");

  if (suffix != NULL)
    return g_strndup (name, (gsize) (suffix - name));
  if (*TEXT ("UNQ_SOURCE_ID") == '\0')
    FAIL ("UNQ_SOURCE_ID", "the cell needs the name of the row's source");
  return g_strdup (TEXT ("UNQ_SOURCE_ID"));
}

static void
index_side_tables (Reader *self, const GPtrArray *tables)
{
  for (guint side = 0; side < N_SIDE_TABLES; side++) {
    Groups *groups = &self->sides[side];

    groups->rows = new_groups ();
    /* Older lists leave the shapelets' table without a name. */
    for (guint i = 1; groups->table == NULL && i < tables->len; i++) {
      XcorrFitsCells *table = tables->pdata[i];

      if (g_ascii_strcasecmp (table->name, side_tables[side].name) == 0 ||
          (side == SHAPELETS && xcorr_fits_cells_has (table, "COEFF")))
        groups->table = table;
    }
    for (gsize row = 0; groups->table != NULL && row < groups->table->n_rows;
         row++)
      add_to_group (groups->rows,
          xcorr_fits_cells_text (groups->table, row, "NAME"), row);
  }
}

static void
read_lobes (Reader *self, const GPtrArray *tables)
{
  g_autoptr (GHashTable) sources = new_groups ();
  g_autoptr (GPtrArray) names = g_ptr_array_new_with_free_func (g_free);

  index_side_tables (self, tables);
  for (self->row = 0; self->row < self->main->n_rows; self->row++) {
    g_autofree gchar *name = name_source (self);

    if (add_to_group (sources, name, self->row))
      g_ptr_array_add (names, g_steal_pointer (&name));
  }
  for (guint i = 0; i < names->len && xcorr_fits_input_is_good (&self->input);
       i++) {
    const GArray *rows = g_hash_table_lookup (sources, names->pdata[i]);

    xcorr_source_list_add_source (self->list, names->pdata[i]);
    for (guint k = 0; k < rows->len &&
         begin_component (self, g_array_index (rows, gsize, k));
         k++) {
      read_shape (self);
      read_spectrum (self, &total);
      read_spectrum (self, &linear);
      read_spectrum (self, &circular);
    }
  }
  for (guint side = 0; side < N_SIDE_TABLES; side++)
    g_hash_table_unref (self->sides[side].rows);
}

static void
read_gleam (Reader *self)
{
  XcorrSourceList *list = self->list;

  for (self->row = 0; self->row < self->main->n_rows; self->row++) {
    gdouble index = NUMBER ("ALPHA");

    xcorr_source_list_add_source (list, TEXT ("NAME"));
    if (!begin_component (self, self->row))
      return;
    if (or_zero (NUMBER ("A")) != 0)
      xcorr_source_list_set_shape (list, XC_SHAPE_GAUSSIAN, NEED ("PA"),
          NEED ("A"), NEED ("B"), 3600, &self->fault);
    place_fault (self, self->main, self->row, "A or B");
    add_flux (self, STOKES_I, REFERENCE_HZ, self->main, self->row, "S_200");

    /* Surveys have none for their faintest sources. */
    if (isnan (index) && list->warning == NULL)
      list->warning =
          g_strdup_printf ("sources without an alpha get the spectral index "
                           "%g; the first is '%.60s'",
              XCORR_USUAL_SPECTRAL_INDEX, TEXT ("NAME"));
    xcorr_source_list_set_power_law (list,
        isnan (index) ? XCORR_USUAL_SPECTRAL_INDEX : index,
        or_zero (NUMBER ("BETA")), &self->fault);
    place_fault (self, self->main, self->row, "ALPHA or BETA");
  }
}

static const gchar *
unit_of (const gchar *column)
{
  static const gchar *const patterns[][2] = {
    { "^(RA|DEC|RAJ2000|DEJ2000|PA|PA_DC|MAJOR_DC|MINOR_DC)$", "deg" },
    { "^[AB]$", "arcsec" }, { "^INTR_POL_ANGLE$", "rad" },
    { "^S_200$|NORM_COMP_|INT_FLX", "Jy" }
  };

  for (gsize i = 0; i < G_N_ELEMENTS (patterns); i++)
    if (g_regex_match_simple (patterns[i][0], column, G_REGEX_RAW, 0))
      return patterns[i][1];
  return NULL;
}

static void
read_tables (Reader *self)
{
  g_autoptr (GPtrArray) tables =
      xcorr_fits_cells_find_all (&self->input, unit_of);
  const gchar *path = self->input.disk->name;

  self->main = tables->len > 0 ? tables->pdata[0] : NULL;
  if (self->main == NULL || self->main->n_rows == 0)
    xcorr_fits_input_fail (&self->input,
        "%s needs a table with a row for each source or component", path);
  else if (xcorr_fits_cells_has (self->main, "UNQ_SOURCE_ID"))
    read_lobes (self, tables);
  else if (xcorr_fits_cells_has (self->main, "S_200") &&
      xcorr_fits_cells_has (self->main, "NAME"))
    read_gleam (self);
  else
    xcorr_fits_input_fail (&self->input,
        "%s is no source list: its first table needs the column UNQ_SOURCE_ID, "
        "as in LoBES, or Name and S_200, as in GLEAM-X",
        path);
}

gboolean
xcorr_fits_list_read (const gchar *path, XcorrSourceList *list, GError **error)
{
  g_autoptr (XcorrPlainFile) plain =
      xcorr_plain_file_open (path, "FITS", error);
  Reader reader = { .list = list };
  XcorrFitsInput *input = &reader.input;

  if (plain == NULL)
    return FALSE;
  input->disk = plain->disk;
  xcorr_fits_scope_begin ();
  input->fits = xcorr_fits_open_literally (
      plain->disk, plain->path, &input->status, &input->error);
  if (input->fits != NULL) {
    read_tables (&reader);
    fits_close_file (input->fits, &(gint){ 0 });
  }

  const gboolean is_read = xcorr_fits_input_check (input, error);
  xcorr_fits_scope_end ();
  return is_read;
}
