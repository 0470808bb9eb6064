#include "elements/signal/template-grid.h"

#include <math.h>
#include <string.h>

#include "elements/formats/text/decimal.h"
#include "elements/formats/text/number-names.h"
#include "plugin/error.h"

#define RADIANS_PER_DEGREE (G_PI / 180)
#define MAX_ORDER 1000
#define MAX_DEFOCUS 1e7
#define MAX_DEFOCI 1e5
/* A range that is a whole number of steps must not gain or lose one. */
#define SLACK 1e-9

typedef struct {
  gdouble low;
  gdouble high;
  gboolean is_cyclic; /* @high is the same as @low, and is left out */
} Range;

typedef struct {
  guint order; /* of the axis along z */
  gdouble max_tilt;
  /* T, O and I: the nearest axis that is equivalent to z. The others are its
   * turns about z, and their mirror images in x. */
  gdouble neighbour[3];
} Symmetry;

/* Gives how many finite numbers @text has between colons, or 0. */
static guint
parse_numbers (const gchar *text, gdouble numbers[3])
{
  g_auto (GStrv) words = g_strsplit (text, ":", 3);
  guint n = 0;

  for (; words[n] != NULL; n++)
    if (!xcorr_decimal_parse (
            words[n], words[n] + strlen (words[n]), '.', &numbers[n]) ||
        !isfinite (numbers[n]))
      return 0;
  return n;
}

/* Leaves @range alone if @text is NULL. */
static gboolean
parse_range (const gchar *name, const gchar *text, gdouble least, gdouble most,
    Range *range, GError **error)
{
  gdouble ends[3];

  if (text == NULL)
    return TRUE;

  const guint n = parse_numbers (text, ends);
  if (n < 1 || n > 2 || ends[0] < least || ends[n - 1] > most ||
      ends[0] > ends[n - 1] || ends[n - 1] - ends[0] > 360)
    return GST_XCORR_BAD_SETTINGS (error,
        "%s=%s, but it must be one angle or LOW:HIGH, from %g to %g and at "
        "most a turn apart",
        name, text, least, most);
  *range = (Range){ ends[0], ends[n - 1], ends[n - 1] - ends[0] == 360 };
  return TRUE;
}

/* The fewest even samples of @range, at most @step apart once it is shrunk by
 * @shrink. */
static guint
sample (const Range *range, gdouble step, gdouble shrink, gdouble *spacing)
{
  const gdouble span = range->high - range->low;
  const guint n_gaps = (guint) ceil (span * shrink / step - SLACK);

  *spacing = span / MAX (n_gaps, 1);
  return range->is_cyclic ? MAX (n_gaps, 1) : n_gaps + 1;
}

static gboolean
parse_symmetry (const gchar *text, Symmetry *symmetry, GError **error)
{
  static const struct {
    const gchar *name;
    Symmetry symmetry;
  } polyhedra[] = {
    { "T", { 3, 90, { 0, 0.94280904, -1.0 / 3 } } },
    { "O", { 4, 90, { 1, 0, 0 } } },
    { "I", { 2, 90, { 0.30901699, 0.5, 0.80901699 } } },
    { "I1", { 2, 90, { 0.5, 0.30901699, 0.80901699 } } },
    { "I2", { 2, 90, { 0.30901699, 0.5, 0.80901699 } } },
  };
  const gchar family = g_ascii_toupper (text[0]);
  guint64 order;

  for (guint i = 0; i < G_N_ELEMENTS (polyhedra); i++)
    if (g_ascii_strcasecmp (text, polyhedra[i].name) == 0) {
      *symmetry = polyhedra[i].symmetry;
      return TRUE;
    }
  if ((family != 'C' && family != 'D') ||
      !g_ascii_string_to_unsigned (text + 1, 10, 1, MAX_ORDER, &order, NULL))
    return GST_XCORR_BAD_SETTINGS (error,
        "symmetry=%s, but it must be Cn or Dn with n from 1 to %d, T, O, I, I1 "
        "or I2",
        text, MAX_ORDER);
  *symmetry = (Symmetry){ (guint) order, family == 'C' ? 180 : 90, { 0 } };
  return TRUE;
}

/* Whether no equivalent axis is nearer to the view than z is. Views up to
 * @margin degrees past the border stay, so that no gap opens along it. */
static gboolean
is_nearest_to_z (const Symmetry *symmetry, XcOrientation view, gdouble margin)
{
  const gdouble *axis = symmetry->neighbour;
  const gdouble tilt = view.tilt * RADIANS_PER_DEGREE;
  const gdouble allowed =
      sqrt (2 - 2 * axis[2]) * sin (margin * RADIANS_PER_DEGREE);

  for (guint i = 0; (axis[0] != 0 || axis[1] != 0) && i < symmetry->order;
       i++) {
    const gdouble rot =
        (view.rot + 360.0 * i / symmetry->order) * RADIANS_PER_DEGREE;
    const gdouble across = fabs (axis[0] * cos (rot)) + axis[1] * sin (rot);

    if (across * sin (tilt) + (axis[2] - 1) * cos (tilt) > allowed)
      return FALSE;
  }
  return TRUE;
}

/* Rings of equal tilt, each with as many views as its length takes. */
static gboolean
add_rings (const XcorrGridSettings *settings, GArray *views,
    XcTemplateGrid *grid, GError **error)
{
  Symmetry symmetry = { 0 };
  gdouble tilt_step, rot_step;

  if (!parse_symmetry (settings->symmetry != NULL ? settings->symmetry
                                                  : XCORR_DEFAULT_SYMMETRY,
          &symmetry, error))
    return FALSE;

  Range rots = { 0, 360.0 / symmetry.order, TRUE };
  Range tilts = { 0, symmetry.max_tilt, FALSE };
  Range psis = { 0, 360, TRUE };
  if (!parse_range ("rot-deg", settings->rot, -360, 720, &rots, error) ||
      !parse_range ("tilt-deg", settings->tilt, 0, 180, &tilts, error) ||
      !parse_range ("psi-deg", settings->psi, -360, 720, &psis, error))
    return FALSE;

  grid->n_turns = sample (&psis, settings->psi_step, 1, &grid->turn_step);
  const guint n_rings = sample (&tilts, settings->step, 1, &tilt_step);
  for (guint ring = 0; ring < n_rings; ring++) {
    const gdouble tilt = tilts.low + ring * tilt_step;
    /* Near a pole psi does much of what rot does, if it goes all round. */
    const gdouble radius = psis.is_cyclic ? sin (tilt * RADIANS_PER_DEGREE) : 1;
    const guint n_views = sample (&rots, settings->step, radius, &rot_step);

    for (guint i = 0; i < n_views; i++) {
      const XcOrientation view = { (gfloat) (rots.low + i * rot_step),
        (gfloat) tilt, (gfloat) psis.low };

      if (is_nearest_to_z (&symmetry, view, settings->step / 2))
        g_array_append_val (views, view);
    }
  }
  return views->len > 0 ||
      GST_XCORR_BAD_SETTINGS (error,
          "symmetry=%s keeps the views around z, and rot-deg and tilt-deg "
          "leave none of them; widen those, or set symmetry=C1",
          settings->symmetry);
}

static gboolean
add_listed (const gchar *path, GArray *views, GError **error)
{
  static const gchar *const names[] = { "(\\w*angle)?(rot|phi)(_deg)?",
    "(\\w*angle)?(tilt|theta)(_deg)?", "(\\w*angle)?psi(_deg)?" };
  const gchar *needed = "rot, tilt and psi, in degrees";
  g_autoptr (XcorrNumberRows) rows = xcorr_number_rows_read (
      path, "(\\w*angle)?(rot|phi|tilt|theta|psi)(_\\w*)?", error);

  if (rows == NULL)
    return FALSE;
  if (rows->n_columns != 3)
    return GST_XCORR_BAD_SETTINGS (error,
        "%s has %" G_GSIZE_FORMAT
        " columns, but orientations have 3: rot, tilt and psi, in degrees",
        path, rows->n_columns);
  if (!xcorr_number_rows_forbid (
          rows, path, "(\\w*_)?rad(ians?)?", needed, error) ||
      !xcorr_number_rows_forbid_remark (
          rows, path, "radians|[[(]rad", "deg(rees)?", needed, error) ||
      !xcorr_number_rows_arrange (rows, path, names, needed, error))
    return FALSE;
  for (gsize i = 0; i < rows->n_rows; i++) {
    const gdouble *row = rows->numbers + 3 * i;
    const XcOrientation view = { (gfloat) fmod (row[0], 360),
      (gfloat) fmod (row[1], 360), (gfloat) fmod (row[2], 360) };

    g_array_append_val (views, view);
  }
  return TRUE;
}

static gboolean
parse_defoci (const gchar *text, XcTemplateGrid *grid, GError **error)
{
  gdouble numbers[3] = { 0, 0, 1 };
  const guint n = parse_numbers (text, numbers);
  const gdouble low = numbers[0], high = n == 3 ? numbers[1] : low;
  const gdouble n_steps = floor ((high - low) / numbers[2] + SLACK);

  if (n % 2 == 0 || low < -MAX_DEFOCUS || high > MAX_DEFOCUS || high < low ||
      numbers[2] <= 0 || n_steps >= MAX_DEFOCI)
    return GST_XCORR_BAD_SETTINGS (error,
        "defocus-angstrom=%s, but it must be one defocus or LOW:HIGH:STEP, "
        "such as 9000:11000:200, within a millimetre and with at most %.0f "
        "values",
        text, MAX_DEFOCI);
  grid->n_defoci = (gsize) n_steps + 1;
  grid->first_defocus = low;
  grid->defocus_step = numbers[2];
  return TRUE;
}

GArray *
xcorr_template_grid_make (
    const XcorrGridSettings *settings, XcTemplateGrid *grid, GError **error)
{
  g_autoptr (GArray) views = g_array_new (FALSE, FALSE, sizeof (XcOrientation));

  *grid = (XcTemplateGrid){ .n_turns = 1, .n_defoci = 1 };
  if (settings->defocus != NULL &&
      !parse_defoci (settings->defocus, grid, error))
    return NULL;
  if (settings->orientations != NULL
          ? !add_listed (settings->orientations, views, error)
          : !add_rings (settings, views, grid, error))
    return NULL;
  grid->n_orientations = views->len;
  return g_steal_pointer (&views);
}
