#include "elements/formats/sky/rts-list.h"

#include <string.h>

#include "elements/formats/file-error.h"
#include "elements/formats/text/text-cells.h"
#include "elements/formats/text/text-file.h"

#define MAX_NUMBERS 5
/* With a keyword and a name. */
#define MAX_CELLS (MAX_NUMBERS + 2)
#define MAX_TITLE_LINES 100

typedef enum {
  OUTSIDE = 1 << 0,
  IN_SOURCE = 1 << 1, /* whose own lines describe its first component */
  IN_COMPONENT = 1 << 2,
  AFTER_COMPONENT = 1 << 3,
  DESCRIBING = IN_SOURCE | IN_COMPONENT,
} Place;

typedef struct {
  XcorrSourceList *list;
  Place place;
  XcComponent *component; /* NULL until a source has begun */
  gboolean is_obsolete;   /* whether that is a SHAPELET */
  const gchar *name;
  gdouble numbers[MAX_NUMBERS];
  gchar decimal_mark;
  /* What is wrong with the last line before the first source, if no title. */
  GError *doubt;
  guint n_title_lines;
} Reader;

static gboolean
end_component (Reader *reader, GError **error)
{
  const GPtrArray *names = reader->list->names;
  const XcComponent *component = reader->component;

  if (component == NULL)
    return TRUE;

  const gchar *name = names->pdata[component->source];
  if (component->spectra[0].n_fluxes == 0)
    return xcorr_file_fail (error,
        "a component of '%.60s' ends without a flux; give it a FREQ line",
        name);
  return component->shape != XC_SHAPE_SHAPELET || reader->is_obsolete ||
      component->n_coefficients > 0 ||
      xcorr_file_fail (
          error, "a shapelet of '%.60s' ends without a COEFF line", name);
}

static gboolean
begin_component (Reader *reader, GError **error)
{
  const gdouble hours = reader->numbers[0], degrees = reader->numbers[1];

  if (fabs (hours) > 24 || fabs (degrees) > 90)
    return xcorr_file_fail (error,
        "the position is %g, %g, but it must be a right ascension of at most "
        "24 hours and a declination from -90 to 90 degrees",
        hours, degrees);
  if (!end_component (reader, error))
    return FALSE;
  reader->is_obsolete = FALSE;
  reader->component = xcorr_source_list_add_component (reader->list,
      (XcDirection){ hours * 15 * XC_DEGREE, degrees * XC_DEGREE });
  return TRUE;
}

static gboolean
begin_source (Reader *reader, GError **error)
{
  xcorr_source_list_add_source (reader->list, reader->name);
  return begin_component (reader, error);
}

static gboolean
add_flux (Reader *reader, GError **error)
{
  const gdouble *n = reader->numbers;

  return xcorr_source_list_add_flux (
      reader->list, &(XcFlux){ n[0], { n[1], n[2], n[3], n[4] } }, error);
}

static gboolean
set_shape (Reader *reader, XcShape shape, GError **error)
{
  const gdouble *n = reader->numbers;

  if (reader->component->shape != XC_SHAPE_POINT)
    return xcorr_file_fail (error,
        "the component already has a shape; put the second one between "
        "COMPONENT and ENDCOMPONENT");
  return xcorr_source_list_set_shape (
      reader->list, shape, n[0], n[1], n[2], 60, error);
}

static gboolean
set_gaussian (Reader *reader, GError **error)
{
  return set_shape (reader, XC_SHAPE_GAUSSIAN, error);
}

static gboolean
set_shapelet (Reader *reader, GError **error)
{
  return set_shape (reader, XC_SHAPE_SHAPELET, error);
}

/* Its basis is not SHAPELET2's. It stays without coefficients, so is dark. */
static gboolean
skip_shapelet (Reader *reader, GError **error)
{
  XcorrSourceList *list = reader->list;

  reader->is_obsolete = TRUE;
  if (list->warning == NULL)
    list->warning = g_strdup_printf (
        "components of the obsolete kind SHAPELET are left out, the first in "
        "'%.60s'; use a list with SHAPELET2",
        (const gchar *) list->names->pdata[reader->component->source]);
  return set_shapelet (reader, error);
}

static gboolean
add_coefficient (Reader *reader, GError **error)
{
  const gdouble *n = reader->numbers;

  if (reader->component->shape != XC_SHAPE_SHAPELET)
    return xcorr_file_fail (error, "COEFF must follow a SHAPELET2 line");
  return reader->is_obsolete ||
      xcorr_source_list_add_coefficient (reader->list, n[0], n[1], n[2], error);
}

typedef struct {
  const gchar *word;
  const gchar *fields;
  gboolean has_name;
  guint n_numbers;
  guint places;
  Place next; /* 0 stays */
  gboolean (*read) (Reader *reader, GError **error);
} Keyword;

#define SHAPE_FIELDS " ANGLE_DEG MAJOR_ARCMIN MINOR_ARCMIN"

static const Keyword keywords[] = {
  { "SOURCE", " NAME RA_HOURS DEC_DEG", TRUE, 2, OUTSIDE, IN_SOURCE,
      begin_source },
  { "FREQ", " HZ I Q U V", FALSE, 5, DESCRIBING, 0, add_flux },
  { "GAUSSIAN", SHAPE_FIELDS, FALSE, 3, DESCRIBING, 0, set_gaussian },
  { "SHAPELET2", SHAPE_FIELDS, FALSE, 3, DESCRIBING, 0, set_shapelet },
  { "SHAPELET", SHAPE_FIELDS, FALSE, 3, DESCRIBING, 0, skip_shapelet },
  { "COEFF", " N1 N2 VALUE", FALSE, 3, DESCRIBING, 0, add_coefficient },
  { "COMPONENT", " RA_HOURS DEC_DEG", FALSE, 2, IN_SOURCE | AFTER_COMPONENT,
      IN_COMPONENT, begin_component },
  { "ENDCOMPONENT", "", FALSE, 0, IN_COMPONENT, AFTER_COMPONENT,
      end_component },
  { "ENDSOURCE", "", FALSE, 0, IN_SOURCE | AFTER_COMPONENT, OUTSIDE,
      end_component },
};

static gboolean
refuse_word (Place place, XcorrCell cell, GError **error)
{
  g_autofree gchar *word =
      g_strndup (cell.start, (gsize) (cell.end - cell.start));
  g_autoptr (GString) allowed = g_string_new (NULL);
  g_autofree gchar *shown = g_strescape (word, NULL);

  for (gsize i = 0; i < G_N_ELEMENTS (keywords); i++)
    if (keywords[i].places & place)
      g_string_append_printf (
          allowed, "%s%s", allowed->len > 0 ? " or " : "", keywords[i].word);
  return xcorr_file_fail (error,
      "the line starts with '%.40s', but an RTS source list needs %s here",
      shown, allowed->str);
}

/* A line cut into cells, of which the first is the keyword. */
typedef struct {
  gchar separator;
  XcorrCell cells[MAX_CELLS];
  gsize n_cells;
} Line;

/* What follows the keyword is the separator. */
static Line
split_line (const gchar *text)
{
  const gchar *word = text + strspn (text, " \t");
  const gchar *after = word + strcspn (word, " \t;,");
  const gchar next = after[strspn (after, " ")];
  Line line = { .separator =
                    (gchar) (next == ';' || next == ',' ? next : ' ') };

  line.n_cells = xcorr_cells_split (
      text, text + strlen (text), line.separator, line.cells, MAX_CELLS)
                     .n_filled;
  return line;
}

static gboolean
read_numbers (
    Reader *reader, const Keyword *keyword, const Line *line, GError **error)
{
  const XcorrCell *cells = line->cells + 1 + keyword->has_name;
  const gsize count =
      line->n_cells - MIN (line->n_cells, 1U + keyword->has_name);

  for (gsize i = 0; i < MIN (count, keyword->n_numbers); i++)
    if (!xcorr_cell_read_number (cells[i], line->separator,
            &reader->decimal_mark, &reader->numbers[i]) ||
        !isfinite (reader->numbers[i]))
      return xcorr_file_fail (error,
          "'%.*s' is not a finite number%s; the line must be `%s%s`",
          (gint) MIN (cells[i].end - cells[i].start, 40), cells[i].start,
          xcorr_cell_explain_mark (cells[i]), keyword->word, keyword->fields);
  return count == keyword->n_numbers ||
      xcorr_file_fail (error, "the line has %zu numbers, but it must be `%s%s`",
          count, keyword->word, keyword->fields);
}

static const Keyword *
find_keyword (XcorrCell cell)
{
  for (gsize i = 0; i < G_N_ELEMENTS (keywords); i++)
    if (xcorr_cell_spells (cell, keywords[i].word))
      return &keywords[i];
  return NULL;
}

static gboolean
read_line (Reader *reader, const Line *line, GError **error)
{
  const Keyword *keyword = find_keyword (line->cells[0]);

  if (keyword == NULL || !(keyword->places & reader->place))
    return refuse_word (reader->place, line->cells[0], error);
  if (!read_numbers (reader, keyword, line, error))
    return FALSE;

  const XcorrCell cell = line->cells[1];
  g_autofree gchar *name = keyword->has_name
      ? g_strndup (cell.start, (gsize) (cell.end - cell.start))
      : NULL;
  reader->name = name;
  const gboolean is_read = keyword->read (reader, error);
  reader->name = NULL;
  if (is_read && keyword->next != 0)
    reader->place = keyword->next;
  return is_read;
}

static gboolean
check_end (const Reader *reader, GError **error)
{
  if (reader->component == NULL)
    return xcorr_file_fail (error, "the file ends without a SOURCE line");
  return reader->place == OUTSIDE ||
      xcorr_file_fail (
          error, "the file ends before ENDSOURCE; was it cut short?");
}

/* A line that starts no source is a title if one starts soon after it. A
 * damaged SOURCE line is not: the lines of its source follow. */
static gboolean
may_be_title (const Reader *reader, const Line *line)
{
  const Keyword *keyword = find_keyword (line->cells[0]);

  return reader->list->sources->len == 0 &&
      reader->n_title_lines < MAX_TITLE_LINES &&
      (keyword == NULL || keyword->places & OUTSIDE);
}

static gboolean
read_lines (
    Reader *reader, XcorrTextFile *file, const gchar *path, GError **error)
{
  for (gchar *text; xcorr_text_file_read_line (file, &text, error);) {
    const Line line = split_line (text != NULL ? text : "");
    g_autoptr (GError) fault = NULL;

    if (text != NULL && line.n_cells == 0)
      continue;
    if (text != NULL ? read_line (reader, &line, &fault)
                     : check_end (reader, &fault)) {
      g_clear_error (&reader->doubt);
      if (text == NULL)
        return TRUE;
      continue;
    }

    g_prefix_error (&fault, "%s, line %" G_GUINT64_FORMAT ": ", path,
        MAX (xcorr_text_file_line_number (file), 1));
    if (text == NULL || !may_be_title (reader, &line)) {
      const gboolean is_earlier =
          reader->doubt != NULL && reader->list->sources->len == 0;

      g_propagate_error (error,
          is_earlier ? g_steal_pointer (&reader->doubt)
                     : g_steal_pointer (&fault));
      return FALSE;
    }
    g_clear_error (&reader->doubt);
    reader->doubt = g_steal_pointer (&fault);
    reader->decimal_mark = 0;
    reader->n_title_lines++;
  }
  return FALSE;
}

gboolean
xcorr_rts_list_read (const gchar *path, XcorrSourceList *list, GError **error)
{
  g_autoptr (XcorrTextFile) file = xcorr_text_file_open (path, error);
  Reader reader = { .list = list, .place = OUTSIDE };
  const gboolean is_read =
      file != NULL && read_lines (&reader, file, path, error);

  g_clear_error (&reader.doubt);
  return is_read;
}
