#include "elements/imaging/solution-table.h"

#include "elements/formats/sky/solutions.h"
#include "kernels/astrometry/astrometry.h"
#include "kernels/runtime/format.h"
#include "plugin/content/notes.h"
#include "plugin/content/table.h"
#include "plugin/error.h"

/* More would crowd a plot, and outnumber a stream's planes. */
#define MAX_CURVES 8
#define MAX_LISTED 10

/* The planes of each part. The curves come by quantity, then by source. */
enum {
  N_QUANTITIES = 3,
  FIT_STATE = 3,
  TIME_LO,
  TIME_HI,
  SOURCE,
  CURVES
};
enum {
  AMPLITUDES = 0,
  PHASES = 4,
  TILE_STATE = 8,
  FREQUENCY,
  TILE
};

struct XcorrSolutionTable {
  XcorrSolutionPart part;
  XcorrSolutionsReader *reader;
  const XcorrSolutionsLayout *layout;
  XcorrSolutions solutions;

  GArray *sources; /* guint32, in the order of the table */
  gboolean has_curves;
  gdouble start_time;

  /* Within the solutions and the layout. */
  const XcJones *matrices;
  const guint8 *states;
  const gdouble *band_hz;
};

static gboolean
read_fits (XcorrSolutionTable *self, gsize cadence, GError **error)
{
  XcorrSolutions light = { .fits = self->solutions.fits };

  if (!xcorr_solutions_reader_read (self->reader, cadence, &light, error))
    return FALSE;
  self->solutions.time = light.time;
  self->solutions.duration_s = light.duration_s;
  return TRUE;
}

static const gchar *
name_at (const XcorrSolutionTable *self, guint place)
{
  return self->layout
      ->source_names[g_array_index (self->sources, guint32, place)];
}

static gboolean
find_name (const XcorrSolutionTable *self, const gchar *name, guint *place,
    GError **error)
{
  g_autoptr (GString) known = g_string_new (NULL);

  for (*place = 0; *place < self->sources->len; ++*place) {
    if (g_str_equal (name, name_at (self, *place)))
      return TRUE;
    if (*place < MAX_LISTED)
      g_string_append_printf (
          known, "%s%s", *place > 0 ? "; " : "", name_at (self, *place));
  }
  return GST_XCORR_BAD_SETTINGS (error,
      "select-sources has '%s', but the sources with such solutions are %s%s",
      name, known->str, self->sources->len > MAX_LISTED ? " and more" : "");
}

/* Those that were ever peeled, by their first rank, or those of @names. */
static gboolean
choose_sources (XcorrSolutionTable *self, const gchar *names, GError **error)
{
  g_autofree guint8 *is_seen = g_malloc0 (self->layout->n_sources);

  for (gsize c = 0; c < xcorr_solutions_reader_get_n_cadences (self->reader);
       c++) {
    if (!read_fits (self, c, error))
      return FALSE;
    if (c == 0)
      self->start_time = self->solutions.time - self->solutions.duration_s / 2;
    for (gsize i = 0; i < self->layout->n_peeled; i++) {
      const guint32 source = self->solutions.fits[i].source;

      if (!is_seen[source])
        g_array_append_val (self->sources, source);
      is_seen[source] = TRUE;
    }
  }
  if (names == NULL || *names == '\0')
    return TRUE;

  g_auto (GStrv) wanted = g_strsplit (names, ";", -1);
  if (g_strv_length (wanted) > MAX_CURVES)
    return GST_XCORR_BAD_SETTINGS (error,
        "select-sources has %u sources, and the most is %d; leave it out to "
        "get all",
        g_strv_length (wanted), MAX_CURVES);

  g_autoptr (GArray) chosen = g_array_new (FALSE, FALSE, sizeof (guint32));
  for (GStrv name = wanted; *name != NULL; name++) {
    guint place;

    if (!find_name (self, g_strstrip (*name), &place, error))
      return FALSE;
    g_array_append_val (chosen, g_array_index (self->sources, guint32, place));
  }
  g_array_unref (self->sources);
  self->sources = g_steal_pointer (&chosen);
  self->has_curves = TRUE;
  return TRUE;
}

/* The first call names the plane that the info starts with. */
static gboolean
add_plane (GstXcorrStream *stream, const gchar *name, XcFormat format,
    const gchar *axes, const gchar *label, const gchar *unit, GError **error)
{
  GstXcorrInfo *info = &stream->info;

  gst_xcorr_stream_set_label (stream, name, label, unit);
  return g_str_equal (info->planes[0].name, "data")
      ? gst_xcorr_info_name_first_plane (info, name, error)
      : gst_xcorr_info_add_plane (
            info, name, format, axes, GST_XCORR_MERGE_JOIN, error);
}

static const struct {
  const gchar *name, *label, *unit;
} quantities[N_QUANTITIES] = { { "east", "east offset at λ = 1 m", "arcsec" },
  { "north", "north offset at λ = 1 m", "arcsec" },
  { "amplitude", "amplitude", NULL } };

/* A table to plot: a curve for each source. */
static gboolean
describe_curves (const XcorrSolutionTable *self, guint q,
    GstXcorrStream *stream, GError **error)
{
  g_autoptr (GString) columns = g_string_new ("time_lo time_hi");

  for (guint i = 0; i < self->sources->len; i++) {
    g_autofree gchar *name = g_strdup_printf ("%s%u", quantities[q].name, i);

    if (!add_plane (stream, name, XC_FORMAT_F64, "time", name_at (self, i),
            quantities[q].unit, error))
      return FALSE;
    g_string_append_printf (columns, " %s", name);
  }
  gst_xcorr_stream_add_table (stream, quantities[q].name, columns->str);
  return TRUE;
}

static void
note_time (GstXcorrStream *stream, const gchar *name, gdouble time)
{
  gchar text[G_ASCII_DTOSTR_BUF_SIZE];

  gst_xcorr_stream_set_note (
      stream, name, g_ascii_dtostr (text, sizeof text, time));
}

static gboolean
describe_offsets (XcorrSolutionTable *self, const gchar *path,
    const XcorrSolutionChoice *choice, GstXcorrStream *stream, GError **error)
{
  if (choice->cadence >= 0)
    return GST_XCORR_BAD_SETTINGS (
        error, "part=offsets gives every cadence; leave cadence out");
  if (self->layout->n_peeled == 0)
    return GST_XCORR_BAD_SETTINGS (error,
        "%s has no offsets; calibrator fits them for peel-sources", path);
  if (!choose_sources (self, choice->names, error))
    return FALSE;

  const guint64 sizes[] = {
    xcorr_solutions_reader_get_n_cadences (self->reader), self->sources->len
  };
  gboolean is_good = gst_xcorr_info_init (&stream->info, GST_XCORR_TABLE,
      XC_FORMAT_F64, "time:source", 2, sizes, error);

  for (guint q = 0; is_good && q < N_QUANTITIES; q++)
    is_good = add_plane (stream, quantities[q].name, XC_FORMAT_F64,
        "time:source", quantities[q].label, quantities[q].unit, error);
  is_good = is_good &&
      add_plane (stream, "state", XC_FORMAT_I32, "time:source", "state", NULL,
          error) &&
      add_plane (
          stream, "time_lo", XC_FORMAT_F64, "time", "time", "s", error) &&
      add_plane (
          stream, "time_hi", XC_FORMAT_F64, "time", "time", "s", error) &&
      add_plane (
          stream, "source", XC_FORMAT_I32, "source", "source", NULL, error);
  gst_xcorr_stream_set_label (stream, "time", "time", "s");
  gst_xcorr_stream_add_table (
      stream, "offsets", "time_lo time_hi source east north amplitude state");
  for (guint q = 0; is_good && self->has_curves && q < N_QUANTITIES; q++)
    is_good = describe_curves (self, q, stream, error);
  note_time (stream, "start-unix-s", self->start_time);
  return is_good;
}

static gboolean
choose_matrices (XcorrSolutionTable *self, const gchar *path,
    const gchar *names, GstXcorrStream *stream, GError **error)
{
  const XcorrSolutionsLayout *layout = self->layout;
  guint rank = 0;

  if (self->part == XCORR_PART_GAINS) {
    self->matrices = self->solutions.gains;
    self->states = self->solutions.gain_states;
    self->band_hz = layout->gain_band_hz;
    if (names != NULL)
      return GST_XCORR_BAD_SETTINGS (error,
          "gains belong to no source; leave select-sources out, or use "
          "part=jones");
    return layout->n_gain_bands > 0 ||
        GST_XCORR_BAD_SETTINGS (error,
            "%s has no gains; calibrator solves them with gains=true", path);
  }

  if (layout->n_jones_sources == 0 || layout->n_bands == 0)
    return GST_XCORR_BAD_SETTINGS (error,
        "%s has no Jones matrices; calibrator solves them for jones-sources",
        path);
  for (gsize i = 0; i < layout->n_jones_sources; i++)
    g_array_append_val (self->sources, self->solutions.fits[i].source);
  if (names != NULL && !find_name (self, names, &rank, error))
    return FALSE;
  self->matrices =
      self->solutions.jones + rank * layout->n_bands * layout->n_tiles;
  self->states =
      self->solutions.jones_states + rank * layout->n_bands * layout->n_tiles;
  self->band_hz = layout->band_hz;
  gst_xcorr_stream_set_note (stream, "source", name_at (self, rank));
  return TRUE;
}

static gboolean
describe_matrices (XcorrSolutionTable *self, const gchar *path,
    const XcorrSolutionChoice *choice, GstXcorrStream *stream, GError **error)
{
  static const gchar *const planes[TILE_STATE][2] = {
    { "amplitude00", "|J₀₀|" }, { "amplitude01", "|J₀₁|" },
    { "amplitude10", "|J₁₀|" }, { "amplitude11", "|J₁₁|" },
    { "phase00", "arg J₀₀" }, { "phase01", "arg J₀₁" },
    { "phase10", "arg J₁₀" }, { "phase11", "arg J₁₁" }
  };
  const gsize last = xcorr_solutions_reader_get_n_cadences (self->reader) - 1;
  const gsize cadence = choice->cadence < 0 ? last : (gsize) choice->cadence;
  const guint64 sizes[] = { self->part == XCORR_PART_GAINS
        ? self->layout->n_gain_bands
        : self->layout->n_bands,
    self->layout->n_tiles };

  if (cadence > last)
    return GST_XCORR_BAD_SETTINGS (error,
        "cadence is %zu, but those of %s are 0 to %zu", cadence, path, last);

  gboolean is_good = xcorr_solutions_reader_read (
                         self->reader, cadence, &self->solutions, error) &&
      choose_matrices (self, path, choice->names, stream, error) &&
      gst_xcorr_info_init (&stream->info, GST_XCORR_TABLE, XC_FORMAT_F64,
          "band:tile", 2, sizes, error);
  for (guint i = 0; is_good && i < TILE_STATE; i++)
    is_good = add_plane (stream, planes[i][0], XC_FORMAT_F64, "band:tile",
        planes[i][1], i >= PHASES ? "deg" : NULL, error);

  gst_xcorr_stream_add_table (stream, "matrices",
      "frequency_hz tile amplitude00 amplitude01 amplitude10 amplitude11 "
      "phase00 phase01 phase10 phase11 state");
  gst_xcorr_stream_add_table (
      stream, "amplitude", "amplitude00 amplitude01 amplitude10 amplitude11");
  /* The phase of a small leakage is noise. */
  gst_xcorr_stream_add_table (stream, "phase", "phase00 phase11");
  note_time (stream, "time-unix-s", self->solutions.time);
  return is_good &&
      add_plane (
          stream, "state", XC_FORMAT_I32, "band:tile", "state", NULL, error) &&
      add_plane (stream, "frequency_hz", XC_FORMAT_F64, "band", "frequency",
          "Hz", error) &&
      add_plane (stream, "tile", XC_FORMAT_I32, "tile", "tile", NULL, error);
}

XcorrSolutionTable *
xcorr_solution_table_new (const gchar *path, const XcorrSolutionChoice *choice,
    GstXcorrStream *stream, GError **error)
{
  XcorrSolutionsReader *reader = xcorr_solutions_reader_new (path, error);

  if (reader == NULL)
    return NULL;

  g_autoptr (XcorrSolutionTable) self = g_new0 (XcorrSolutionTable, 1);
  self->part = (XcorrSolutionPart) choice->part;
  self->reader = reader;
  self->layout = xcorr_solutions_reader_get_layout (reader);
  self->sources = g_array_new (FALSE, FALSE, sizeof (guint32));
  xcorr_solutions_init (&self->solutions, self->layout);

  const gboolean is_good = self->part == XCORR_PART_OFFSETS
      ? describe_offsets (self, path, choice, stream, error)
      : describe_matrices (self, path, choice, stream, error);
  return is_good ? g_steal_pointer (&self) : NULL;
}

#define CELL(type, plane, at) ((type *) slab->planes[plane])[at]

/* What a fit did not renew is NaN. @fit is NULL for a source not peeled. */
static void
put_fit (const XcorrSolutionTable *self, GstXcorrSlab *slab, gsize row,
    gsize place, const XcSourceFit *fit)
{
  const gsize n_sources = self->sources->len;
  const guint32 state = fit != NULL ? fit->state : XC_FIT_UNSOLVED;
  const gboolean is_good = state == XC_FIT_GOOD;
  const gdouble values[N_QUANTITIES] = {
    is_good ? fit->offset[0] / XC_DEGREE * 3600 : NAN,
    is_good ? fit->offset[1] / XC_DEGREE * 3600 : NAN,
    is_good || state == XC_FIT_UNDETECTED || state == XC_FIT_TOO_FAR
        ? fit->amplitude
        : NAN
  };

  CELL (gint32, FIT_STATE, row * n_sources + place) = (gint32) state;
  for (gsize q = 0; q < N_QUANTITIES; q++) {
    CELL (gdouble, q, row * n_sources + place) = values[q];
    if (self->has_curves)
      CELL (gdouble, CURVES + q * n_sources + place, row) = values[q];
  }
}

static gboolean
fill_offsets (XcorrSolutionTable *self, GstXcorrSlab *slab, GError **error)
{
  const XcorrSolutions *now = &self->solutions;
  const gsize n_peeled = self->layout->n_peeled;
  /* Entries of earlier cadences stay, so each is checked against its fit. */
  g_autofree gsize *ranks = g_new0 (gsize, self->layout->n_sources);

  for (gsize row = 0; row < slab->end - slab->start; row++) {
    if (!read_fits (self, slab->start + row, error))
      return FALSE;
    CELL (gdouble, TIME_LO, row) =
        now->time - self->start_time - now->duration_s / 2;
    CELL (gdouble, TIME_HI, row) =
        now->time - self->start_time + now->duration_s / 2;
    for (gsize rank = 0; rank < n_peeled; rank++)
      ranks[now->fits[rank].source] = rank;
    for (guint place = 0; place < self->sources->len; place++) {
      const guint32 source = g_array_index (self->sources, guint32, place);
      const XcSourceFit *fit = &now->fits[ranks[source]];

      CELL (guint32, SOURCE, place) = source;
      put_fit (self, slab, row, place, fit->source == source ? fit : NULL);
    }
  }
  return TRUE;
}

static void
fill_matrices (const XcorrSolutionTable *self, GstXcorrSlab *slab)
{
  const gsize n_tiles = self->layout->n_tiles, first = slab->start * n_tiles;

  for (gsize i = 0; i < (slab->end - slab->start) * n_tiles; i++) {
    const XcJones *matrix = &self->matrices[first + i];
    const gboolean is_good = self->states[first + i] == XC_FIT_GOOD;

    for (gsize k = 0; k < 4; k++) {
      const gdouble real = matrix->real[k / 2][k % 2],
                    imag = matrix->imag[k / 2][k % 2];

      CELL (gdouble, AMPLITUDES + k, i) = is_good ? hypot (real, imag) : NAN;
      CELL (gdouble, PHASES + k, i) =
          is_good ? atan2 (imag, real) / XC_DEGREE : NAN;
    }
    CELL (gint32, TILE_STATE, i) = self->states[first + i];
    CELL (gdouble, FREQUENCY, i / n_tiles) =
        self->band_hz[(first + i) / n_tiles];
    CELL (gint32, TILE, i % n_tiles) = (gint32) (i % n_tiles);
  }
}

gboolean
xcorr_solution_table_fill (
    XcorrSolutionTable *table, GstXcorrSlab *slab, GError **error)
{
  if (table->part == XCORR_PART_OFFSETS)
    return fill_offsets (table, slab, error);
  fill_matrices (table, slab);
  return TRUE;
}

void
xcorr_solution_table_free (XcorrSolutionTable *table)
{
  xcorr_solutions_clear (&table->solutions);
  xcorr_solutions_reader_free (table->reader);
  g_array_unref (table->sources);
  g_free (table);
}
