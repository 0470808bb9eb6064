#include "elements/formats/rts-list.h"

#include <string.h>

#include "elements/formats/array-file.h"
#include "elements/formats/decimal.h"
#include "elements/formats/text-file.h"

#define MAX_NUMBERS 5
#define FAIL(...) xcorr_array_file_fail (error, __VA_ARGS__)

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
    return FAIL (
        "a component of '%.60s' ends without a flux; give it a FREQ line",
        name);
  return component->shape != XC_SHAPE_SHAPELET || reader->is_obsolete ||
      component->n_coefficients > 0 ||
      FAIL ("a shapelet of '%.60s' ends without a COEFF line", name);
}

static gboolean
begin_component (Reader *reader, GError **error)
{
  const gdouble hours = reader->numbers[0], degrees = reader->numbers[1];

  if (fabs (hours) > 24 || fabs (degrees) > 90)
    return FAIL ("the position is %g, %g, but it must be a right ascension of "
                 "at most 24 hours and a declination from -90 to 90 degrees",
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
    return FAIL ("the component already has a shape; put the second one "
                 "between COMPONENT and ENDCOMPONENT");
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
    return FAIL ("COEFF must follow a SHAPELET2 line");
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
refuse_word (Place place, const gchar *word, GError **error)
{
  g_autoptr (GString) allowed = g_string_new (NULL);
  g_autofree gchar *shown = g_strescape (word, NULL);

  for (gsize i = 0; i < G_N_ELEMENTS (keywords); i++)
    if (keywords[i].places & place)
      g_string_append_printf (
          allowed, "%s%s", allowed->len > 0 ? " or " : "", keywords[i].word);
  return FAIL ("the line starts with '%.40s', but an RTS source list needs %s "
               "here",
      shown, allowed->str);
}

/* @rest is strtok_r's place in the line. */
static gboolean
read_fields (
    Reader *reader, const Keyword *keyword, gchar **rest, GError **error)
{
  const gchar *word;
  guint count = 0;

  if (keyword->has_name)
    reader->name = strtok_r (NULL, " \t", rest);
  for (; (word = strtok_r (NULL, " \t", rest)) != NULL && *word != '#'; count++)
    if (count < keyword->n_numbers &&
        !(xcorr_decimal_parse (
              word, word + strlen (word), '.', &reader->numbers[count]) &&
            isfinite (reader->numbers[count])))
      return FAIL ("'%s' is not a finite number; the line must be `%s%s`", word,
          keyword->word, keyword->fields);
  return count == keyword->n_numbers ||
      FAIL ("the line has %u numbers, but it must be `%s%s`", count,
          keyword->word, keyword->fields);
}

static gboolean
read_line (Reader *reader, gchar *line, GError **error)
{
  gchar *rest;
  const gchar *word = strtok_r (line, " \t", &rest);

  if (word == NULL || *word == '#')
    return TRUE;
  for (gsize i = 0; i < G_N_ELEMENTS (keywords); i++) {
    const Keyword *keyword = &keywords[i];

    if (!g_str_equal (word, keyword->word) ||
        !(keyword->places & reader->place))
      continue;
    if (keyword->next != 0)
      reader->place = keyword->next;
    return read_fields (reader, keyword, &rest, error) &&
        keyword->read (reader, error);
  }
  return refuse_word (reader->place, word, error);
}

static gboolean
check_end (const Reader *reader, GError **error)
{
  if (reader->component == NULL)
    return FAIL ("the file ends without a SOURCE line");
  return reader->place == OUTSIDE ||
      FAIL ("the file ends before ENDSOURCE; was it cut short?");
}

gboolean
xcorr_rts_list_read (const gchar *path, XcorrSourceList *list, GError **error)
{
  g_autoptr (XcorrTextFile) file = xcorr_text_file_open (path, error);
  Reader reader = { .list = list, .place = OUTSIDE };
  gchar *line;

  while (file != NULL && xcorr_text_file_read_line (file, &line, error)) {
    if (line != NULL ? !read_line (&reader, line, error)
                     : !check_end (&reader, error)) {
      g_prefix_error (error, "%s, line %" G_GUINT64_FORMAT ": ", path,
          MAX (xcorr_text_file_line_number (file), 1));
      return FALSE;
    }
    if (line == NULL)
      return TRUE;
  }
  return FALSE;
}
