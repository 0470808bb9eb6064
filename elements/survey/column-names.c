#include "elements/survey/column-names.h"

#include <string.h>

#include "plugin/error.h"

#define MAX_LISTED 60
#define AXIS(letter, index) \
  letter, "pos_" letter, "pos[" index "]", "position[" index "]", \
      "positions[" index "]", "coordinates[" index "]", "xyz[" index "]"

/* The first that a file has counts. */
static const gchar *const usual_names[GST_XCORR_N_ROLES][9] = {
  [GST_XCORR_ROLE_X] = { AXIS ("x", "0") },
  [GST_XCORR_ROLE_Y] = { AXIS ("y", "1") },
  [GST_XCORR_ROLE_Z] = { AXIS ("z", "2") },
  [GST_XCORR_ROLE_RA] = { "ra", "ra_deg", "radeg", "raj2000", "ra_j2000",
      "alpha_j2000", "right_ascension", "target_ra" },
  [GST_XCORR_ROLE_DEC] = { "dec", "dec_deg", "dedeg", "dej2000", "dec_j2000",
      "delta_j2000", "declination", "target_dec" },
  [GST_XCORR_ROLE_REDSHIFT] = { "redshift", "z", "z_spec", "zspec" },
  [GST_XCORR_ROLE_CZ] = { "cz" },
  [GST_XCORR_ROLE_DISTANCE] = { "distance", "comoving_distance" },
  [GST_XCORR_ROLE_W] = { "w", "weight", "weights", "wt", "wgt",
      "individual_weight" },
  [GST_XCORR_ROLE_REGION] = { "region" },
};

static gint
compare_caselessly (const gchar *a, const gchar *b)
{
  if (g_str_is_ascii (a) || !g_utf8_validate (a, -1, NULL) ||
      !g_utf8_validate (b, -1, NULL))
    return g_ascii_strcasecmp (a, b);

  g_autofree gchar *folded_a = g_utf8_casefold (a, -1);
  g_autofree gchar *folded_b = g_utf8_casefold (b, -1);
  return g_strcmp0 (folded_a, folded_b);
}

static guint
count_matches (const XcorrColumnFile *file, const gchar *name,
    gint (*compare) (const gchar *, const gchar *), gint *last)
{
  guint count = 0;

  for (guint i = 0; i < file->columns->len; i++) {
    const gchar *own = xcorr_column_at (file, i)->name;

    if (own != NULL && compare (name, own) == 0) {
      count++;
      *last = (gint) i;
    }
  }
  return count;
}

gint
xcorr_column_find (const XcorrColumnFile *file, const gchar *name)
{
  gint column = -1;
  guint count = count_matches (file, name, g_strcmp0, &column);
  guint64 number;

  if (count == 0)
    count = count_matches (file, name, compare_caselessly, &column);
  if (count == 0 && g_ascii_strncasecmp (name, "col", 3) == 0 &&
      file->columns->len > 0 &&
      g_ascii_string_to_unsigned (
          name + 3, 10, 1, file->columns->len, &number, NULL))
    return (gint) number - 1;
  return count == 1 ? column : -1;
}

gint
xcorr_column_find_mask (const XcorrColumnFile *file, guint column)
{
  const gchar *name = xcorr_column_at (file, column)->name;
  gint mask = -1;

  if (name == NULL)
    return -1;

  const gsize length = strcspn (name, "[");
  g_autofree gchar *mask_name =
      g_strdup_printf ("%.*s.mask%s", (gint) length, name, name + length);
  count_matches (file, mask_name, g_strcmp0, &mask);
  return mask;
}

/* Leaves in @twin a usual name that several columns have. A column that holds
 * no numbers comes last, but is not passed over in silence. */
static gint
find_usual (const XcorrColumnFile *file, GstXcorrRole role, const gchar **twin)
{
  gint unusable = -1;

  for (const gchar *const *name = usual_names[role]; *name != NULL; name++) {
    gint column = -1;

    if (count_matches (file, *name, compare_caselessly, &column) > 1) {
      *twin = *name;
      return -1;
    }
    if (column >= 0 && xcorr_column_at (file, (guint) column)->is_number)
      return column;
    if (unusable < 0)
      unusable = column;
  }
  return unusable;
}

gint
xcorr_column_find_for_role (const XcorrColumnFile *file, GstXcorrRole role)
{
  const gchar *twin;

  return find_usual (file, role, &twin);
}

gint
xcorr_role_find (const gchar *name)
{
  for (gint role = 0; role < GST_XCORR_N_ROLES; role++)
    if (g_ascii_strcasecmp (name, gst_xcorr_role_name (role)) == 0)
      return role;
  return g_ascii_strcasecmp (name, "weight") == 0 ? GST_XCORR_ROLE_W : -1;
}

gboolean
xcorr_column_name_is_usual (const gchar *name)
{
  for (guint role = 0; role < GST_XCORR_N_ROLES; role++)
    for (const gchar *const *usual = usual_names[role]; *usual != NULL; usual++)
      if (g_ascii_strcasecmp (name, *usual) == 0)
        return TRUE;
  return FALSE;
}

gchar *
xcorr_column_label (const XcorrColumnFile *file, guint column)
{
  const gchar *name = xcorr_column_at (file, column)->name;

  return name != NULL && xcorr_column_find (file, name) == (gint) column
      ? g_utf8_make_valid (name, -1)
      : g_strdup_printf ("col%u", column + 1);
}

static gchar *
describe_columns (const XcorrColumnFile *file)
{
  const guint count = file->columns->len;
  GString *text = g_string_new (count == 1 ? "the column" : "the columns");

  for (guint i = 0; i < MIN (count, MAX_LISTED); i++) {
    g_autofree gchar *label = xcorr_column_label (file, i);

    g_string_append_printf (text, "%s %s", i > 0 ? "," : "", label);
  }
  if (count > MAX_LISTED)
    g_string_append_printf (text, " and %u more", count - MAX_LISTED);
  return g_string_free (text, FALSE);
}

gboolean
xcorr_column_fail_to_find (
    const XcorrColumnFile *file, const gchar *name, GError **error)
{
  g_autofree gchar *columns = describe_columns (file);
  gint last;

  return GST_XCORR_BAD_SETTINGS (error, "%s has %s called %s; it has %s",
      file->path,
      count_matches (file, name, compare_caselessly, &last) > 1
          ? "several columns"
          : "no column",
      name, columns);
}

static gboolean
fail_to_guess (const XcorrColumnFile *file, const gchar *reason, GError **error)
{
  g_autofree gchar *columns = describe_columns (file);

  return GST_XCORR_BAD_SETTINGS (error,
      "cannot tell what the columns of %s are: %s. It has %s. Give their roles "
      "in order, as in columns=x,y,z or columns=ra,dec,cz,-,w, or by name, as "
      "in columns=\"ra=NAME,dec=NAME,redshift=NAME\"",
      file->path, reason, columns);
}

static gboolean
guess_from_shape (const XcorrColumnFile *file, gint *columns, GError **error)
{
  const guint count = file->columns->len;

  if (file->doubt != NULL)
    return fail_to_guess (file, file->doubt, error);
  if (count != 3 && count != 4)
    return fail_to_guess (file,
        "they have no names, and only 3 or 4 are taken for x y z w", error);
  for (gint i = 0; i < 3; i++)
    columns[GST_XCORR_ROLE_X + i] = i;
  columns[GST_XCORR_ROLE_W] = count == 4 ? 3 : -1;
  return TRUE;
}

/* Keeps the sky's columns, with one for depth, or else those of a box. */
static gboolean
choose_positions (const XcorrColumnFile *file, gint *columns, GError **error)
{
  const gboolean has_box = columns[GST_XCORR_ROLE_X] >= 0 &&
      columns[GST_XCORR_ROLE_Y] >= 0 && columns[GST_XCORR_ROLE_Z] >= 0;
  const gboolean has_sky =
      columns[GST_XCORR_ROLE_RA] >= 0 && columns[GST_XCORR_ROLE_DEC] >= 0;
  gboolean has_depth = FALSE;

  if (!has_box && !has_sky)
    return fail_to_guess (
        file, "their names include neither x, y and z nor ra and dec", error);
  if (has_box && has_sky &&
      columns[GST_XCORR_ROLE_REDSHIFT] == columns[GST_XCORR_ROLE_Z])
    return fail_to_guess (
        file, "z may go with x and y, or be the redshift of ra and dec", error);

  for (gint role = 0; role < GST_XCORR_ROLE_W; role++) {
    if (has_sky != (role >= GST_XCORR_ROLE_RA) || has_depth)
      columns[role] = -1;
    has_depth |= role >= GST_XCORR_ROLE_REDSHIFT && columns[role] >= 0;
  }
  return TRUE;
}

gboolean
xcorr_columns_guess (const XcorrColumnFile *file, gint *columns, GError **error)
{
  const gchar *twin = NULL;

  for (gint role = 0; role < GST_XCORR_N_ROLES; role++)
    columns[role] = file->has_names ? find_usual (file, role, &twin) : -1;
  if (twin != NULL) {
    g_autofree gchar *reason = g_strconcat ("several are called ", twin, NULL);

    return fail_to_guess (file, reason, error);
  }
  return file->has_names ? choose_positions (file, columns, error)
                         : guess_from_shape (file, columns, error);
}
