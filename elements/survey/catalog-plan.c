#include "elements/survey/catalog-plan.h"

#include <string.h>

#include "elements/formats/catalog/column-units.h"
#include "elements/formats/text/text-cells.h"
#include "elements/survey/column-names.h"
#include "plugin/error.h"

#define POSITION_ROLES ((1U << GST_XCORR_ROLE_W) - 1)

typedef struct {
  XcorrCatalogPlan *plan;
  gboolean knows_roles;
} Scope;

static gint
add_slot (XcorrColumnFile *file, gint column)
{
  g_array_append_val (file->slots, column);
  return (gint) file->slots->len - 1;
}

static gint
slot_of_column (XcorrColumnFile *file, gint column, GError **error)
{
  if (!xcorr_column_at (file, (guint) column)->is_number) {
    g_autofree gchar *label = xcorr_column_label (file, (guint) column);

    (void) GST_XCORR_BAD_SETTINGS (error,
        "column %d (%s) of %s does not hold real numbers, one or a few to a "
        "row; choose another with columns or weight",
        column + 1, label, file->path);
    return -1;
  }
  for (guint slot = 0; slot < file->slots->len; slot++)
    if (xcorr_column_in_slot (file, slot) == column)
      return (gint) slot;
  return add_slot (file, column);
}

static gint
look_up (const gchar *name, gpointer data, GError **error)
{
  const Scope *scope = data;
  XcorrCatalogPlan *plan = scope->plan;
  gint column = xcorr_column_find (plan->file, name);
  gint role = scope->knows_roles && column < 0 ? xcorr_role_find (name) : -1;

  if (role == GST_XCORR_ROLE_Z && plan->steps[role].text == NULL)
    role = GST_XCORR_ROLE_REDSHIFT;
  if (role >= 0 && plan->steps[role].expression != NULL)
    return plan->steps[role].slot;
  if (role >= 0)
    column = plan->steps[role].column;
  if (column >= 0)
    return slot_of_column (plan->file, column, error);
  xcorr_column_fail_to_find (plan->file, name, error);
  return -1;
}

/* Takes @text. */
static gboolean
compile_step (XcorrCatalogPlan *plan, guint index, gchar *text, GError **error)
{
  const gchar *property = index == XCORR_STEP_WHERE ? "where" : "weight";
  XcorrStep *step = &plan->steps[index];
  Scope scope = { plan, index >= GST_XCORR_N_ROLES };

  g_free (step->text);
  step->text = g_strstrip (text);
  step->column = xcorr_column_find (plan->file, text);
  if (step->column >= 0)
    return TRUE;

  step->expression = xcorr_expression_new (text, look_up, &scope, error);
  step->slot = add_slot (plan->file, -1);
  if (step->expression == NULL)
    g_prefix_error (error,
        "%s=%s: ", scope.knows_roles ? property : gst_xcorr_role_name (index),
        text);
  return step->expression != NULL;
}

static void
assign (XcorrCatalogPlan *plan, GstXcorrRole role, gint column)
{
  plan->steps[role].column = column;
  plan->steps[role].text = xcorr_column_label (plan->file, (guint) column);
}

static gboolean
assign_by_position (
    XcorrCatalogPlan *plan, GstXcorrRole role, guint position, GError **error)
{
  XcorrColumnFile *file = plan->file;
  const gchar *name = gst_xcorr_role_name (role);
  const gint usual =
      file->has_names ? xcorr_column_find_for_role (file, role) : -1;

  if (file->lacks_order && usual < 0)
    return xcorr_column_fail_to_find (file, name, error);
  if (!file->lacks_order && position >= file->columns->len)
    return GST_XCORR_BAD_SETTINGS (error,
        "columns puts %s in column %u, but %s has only %u", name, position + 1,
        file->path, file->columns->len);

  assign (plan, role, file->lacks_order ? usual : (gint) position);
  if (usual >= 0 && usual != plan->steps[role].column &&
      xcorr_column_name_is_usual (plan->steps[role].text) &&
      file->warning == NULL)
    xcorr_column_file_warn (file,
        "columns gives roles in order, so %s is column %u of %s, which is "
        "called %s; to choose by name, write %s=NAME",
        name, position + 1, file->path, plan->steps[role].text, name);
  return TRUE;
}

static gboolean
parse_entry (
    XcorrCatalogPlan *plan, gchar *entry, guint position, GError **error)
{
  gchar *equals = strchr (entry, '=');

  if (equals != NULL)
    *equals = '\0';
  if (g_str_equal (g_strstrip (entry), "-") && equals == NULL)
    return TRUE;

  const gint role = xcorr_role_find (entry);
  if (role < 0)
    return GST_XCORR_BAD_SETTINGS (error,
        "\"%s\" in columns is not a role; write ROLE, ROLE=NAME or - for a "
        "column to skip, with the roles x, y, z, ra, dec, redshift, cz, "
        "distance, w and region",
        entry);
  if (plan->steps[role].text != NULL)
    return GST_XCORR_BAD_SETTINGS (
        error, "columns has the role %s twice; give it once", entry);
  return equals != NULL
      ? compile_step (plan, (guint) role, g_strdup (equals + 1), error)
      : assign_by_position (plan, role, position, error);
}

static gboolean
parse_columns (XcorrCatalogPlan *plan, const gchar *text, GError **error)
{
  for (guint position = 0; *text != '\0'; position++) {
    gsize length = 0;

    for (gint depth = 0;
         text[length] != '\0' && (text[length] != ',' || depth > 0); length++)
      depth += (text[length] == '(') - (text[length] == ')');

    g_autofree gchar *entry = g_strndup (text, length);
    if (!parse_entry (plan, entry, position, error))
      return FALSE;
    text += length + (text[length] == ',');
  }
  return TRUE;
}

static guint
given_roles (const XcorrCatalogPlan *plan)
{
  guint roles = 0;

  for (guint role = 0; role < GST_XCORR_N_ROLES; role++)
    roles |= (guint) (plan->steps[role].text != NULL) << role;
  return roles;
}

/* Without a position in `columns`, the file says what the user has not. */
static gboolean
complete_roles (XcorrCatalogPlan *plan, gboolean has_weight, GError **error)
{
  const guint given = given_roles (plan) & POSITION_ROLES;
  XcorrStep *steps = plan->steps;
  gint columns[GST_XCORR_N_ROLES];

  if (given ==
      (1U << GST_XCORR_ROLE_RA | 1U << GST_XCORR_ROLE_DEC |
          1U << GST_XCORR_ROLE_Z)) {
    const XcorrStep none = steps[GST_XCORR_ROLE_REDSHIFT];

    steps[GST_XCORR_ROLE_REDSHIFT] = steps[GST_XCORR_ROLE_Z];
    steps[GST_XCORR_ROLE_Z] = none;
  }
  if (given != 0)
    return TRUE;

  if (!xcorr_columns_guess (plan->file, columns, error))
    return FALSE;
  plan->guesses_box = !plan->file->has_names;
  /* A fourth column that is the region is not also the weight. */
  if (columns[GST_XCORR_ROLE_W] == steps[GST_XCORR_ROLE_REGION].column)
    columns[GST_XCORR_ROLE_W] = -1;
  plan->guesses_weight = plan->guesses_box && columns[GST_XCORR_ROLE_W] >= 0 &&
      steps[GST_XCORR_ROLE_W].text == NULL && !has_weight;

  /* Only a jackknife needs regions, and surveys also call their fields so. */
  const gint region = columns[GST_XCORR_ROLE_REGION];
  if (region >= 0 && steps[GST_XCORR_ROLE_REGION].text == NULL &&
      !xcorr_column_at (plan->file, (guint) region)->is_number) {
    xcorr_column_file_warn (plan->file,
        "the column region of %s does not hold numbers, and was left out; "
        "confirm that by giving the other roles in columns",
        plan->file->path);
    columns[GST_XCORR_ROLE_REGION] = -1;
  }
  for (gint role = 0; role < GST_XCORR_N_ROLES; role++)
    if (steps[role].text == NULL && columns[role] >= 0)
      assign (plan, role, columns[role]);
  return TRUE;
}

/* Of the header's loose units, two angles are those of ra and dec in their
 * order. One is that of both, unless it is hours, which dec does not have, or
 * under a degree, which a size has. */
static const gchar *
find_loose_unit (
    const XcorrColumnFile *file, GstXcorrRole role, gboolean is_second)
{
  const XcorrUnitKind kind =
      role == GST_XCORR_ROLE_CZ ? XCORR_UNIT_SPEED : XCORR_UNIT_ANGLE;
  const gchar *found = NULL;

  for (guint i = 0; i < file->loose_units->len; i++) {
    const gchar *text = file->loose_units->pdata[i];
    const XcorrUnit unit = xcorr_unit_read (text);

    if (unit.kind != kind)
      continue;
    if (found != NULL)
      return is_second ? text : found;
    found = text;
  }

  const gchar *factor = xcorr_unit_read (found).factor;
  if (kind == XCORR_UNIT_ANGLE && factor[0] == '/')
    return NULL;
  return role == GST_XCORR_ROLE_DEC &&
          g_str_equal (factor, XCORR_FACTOR_OF_HOURS)
      ? NULL
      : found;
}

/* Returns: (transfer full): what an expression calls the column of @step. */
static gchar *
name_in_expression (const XcorrStep *step)
{
  return g_regex_match_simple ("^[A-Za-z_]\\w*$", step->text, 0, 0)
      ? g_strdup (step->text)
      : g_strdup_printf ("col%d", step->column + 1);
}

/* No role is a logarithm, and a redshift is a plain number. */
static gboolean
check_scale (const XcorrCatalogPlan *plan, GstXcorrRole role, GError **error)
{
  const XcorrStep *step = &plan->steps[role];
  const gchar *unit = step->column >= 0
      ? xcorr_column_at (plan->file, (guint) step->column)->unit
      : NULL;
  const gboolean is_logarithm = xcorr_unit_is_logarithm (unit);
  const gboolean is_scaled = role == GST_XCORR_ROLE_REDSHIFT &&
      (xcorr_unit_is_factor (unit) ||
          xcorr_unit_read (unit).kind == XCORR_UNIT_SPEED);

  if (unit == NULL || !(is_logarithm || is_scaled))
    return TRUE;

  g_autofree gchar *name = name_in_expression (step);
  g_autofree gchar *shown =
      xcorr_cell_describe ((XcorrCell){ unit, unit + strlen (unit) });
  return GST_XCORR_BAD_FORMAT (error,
      "%s gives %s the unit %s, which is not applied; convert it in columns, "
      "as in %s=%s%s",
      plan->file->path, step->text, shown, gst_xcorr_role_name (role),
      is_logarithm ? "10^" : "FACTOR*", name);
}

/* To degrees, or to km/s. */
static gboolean
convert_unit (XcorrCatalogPlan *plan, GstXcorrRole role, gboolean is_second,
    GError **error)
{
  XcorrColumnFile *file = plan->file;
  const XcorrStep *step = &plan->steps[role];
  const gboolean is_speed = role == GST_XCORR_ROLE_CZ;

  if (step->column < 0)
    return TRUE;

  const gchar *text = xcorr_column_at (file, (guint) step->column)->unit;
  const gboolean is_loose = xcorr_unit_read (text).kind == XCORR_UNIT_NONE;
  if (is_loose)
    text = find_loose_unit (file, role, is_second);

  const XcorrUnit unit = xcorr_unit_read (text);
  const gchar *own = gst_xcorr_role_name (role);
  g_autofree gchar *name = name_in_expression (step);
  if (unit.kind == XCORR_UNIT_NONE) {
    if (role == GST_XCORR_ROLE_RA && file->mentioned_unit != NULL)
      xcorr_column_file_warn (file,
          "the angles of %s were taken for degrees, but its header speaks of "
          "%s; convert them in columns, as in ra=%s%s, or confirm with ra=%s*1",
          file->path, file->mentioned_unit, name,
          xcorr_unit_read (file->mentioned_unit).factor, name);
    return TRUE;
  }
  if (unit.kind != (is_speed ? XCORR_UNIT_SPEED : XCORR_UNIT_ANGLE)) {
    g_autofree gchar *shown =
        xcorr_cell_describe ((XcorrCell){ text, text + strlen (text) });

    return GST_XCORR_BAD_FORMAT (error,
        "%s gives %s the unit %s, which is not known for %s; give the factor "
        "to %s in columns, as in %s=%s*1",
        file->path, step->text, shown, own, is_speed ? "km/s" : "degrees", own,
        name);
  }
  if (is_loose && unit.factor[0] != '\0')
    xcorr_column_file_warn (file,
        "the header of %s has the unit %s without a column, and that was taken "
        "for %s; confirm it in columns, with %s=%s%s",
        file->path, text, own, own, name, unit.factor);
  return unit.factor[0] == '\0' ||
      compile_step (plan, role, g_strconcat (name, unit.factor, NULL), error);
}

static gboolean
convert_units (XcorrCatalogPlan *plan, gboolean has_weight, GError **error)
{
  const gint ra = plan->steps[GST_XCORR_ROLE_RA].column;
  const gint dec = plan->steps[GST_XCORR_ROLE_DEC].column;
  const gboolean is_dec_first = dec >= 0 && dec < ra;

  for (gint role = 0; role < GST_XCORR_N_ROLES; role++)
    if ((role != GST_XCORR_ROLE_W || !has_weight) &&
        !check_scale (plan, role, error))
      return FALSE;
  return convert_unit (plan, GST_XCORR_ROLE_RA, is_dec_first, error) &&
      convert_unit (plan, GST_XCORR_ROLE_DEC, !is_dec_first, error) &&
      convert_unit (plan, GST_XCORR_ROLE_CZ, FALSE, error);
}

static gboolean
compile_property (
    XcorrCatalogPlan *plan, guint index, const gchar *text, GError **error)
{
  return text == NULL || text[0] == '\0' ||
      compile_step (plan, index, g_strdup (text), error);
}

static gboolean
give_columns_slots (XcorrCatalogPlan *plan, GError **error)
{
  const gboolean has_weight = plan->steps[XCORR_STEP_WEIGHT].text != NULL;

  plan->roles = given_roles (plan) | (guint) has_weight << GST_XCORR_ROLE_W;
  for (guint i = 0; i < XCORR_N_STEPS; i++) {
    XcorrStep *step = &plan->steps[i];

    if (step->column < 0 || (i == GST_XCORR_ROLE_W && has_weight))
      continue;
    step->slot = slot_of_column (plan->file, step->column, error);
    if (step->slot < 0)
      return FALSE;
  }
  return TRUE;
}

static gboolean
give_masks_slots (XcorrCatalogPlan *plan, GError **error)
{
  XcorrColumnFile *file = plan->file;

  for (guint slot = 0; slot < file->slots->len; slot++) {
    const gint column = xcorr_column_in_slot (file, slot);
    const gint mask =
        column >= 0 ? xcorr_column_find_mask (file, (guint) column) : -1;
    const gint mask_slot = mask >= 0 ? slot_of_column (file, mask, error) : -1;

    if (mask >= 0 && mask_slot < 0)
      return FALSE;
    g_array_append_val (plan->mask_slots, mask_slot);
  }
  return TRUE;
}

XcorrCatalogPlan *
xcorr_catalog_plan_new (
    const gchar *path, const XcorrCatalogSettings *settings, GError **error)
{
  const XcorrColumnOptions options = { settings->hdu, settings->dataset,
    xcorr_column_name_is_usual, NULL };
  g_autoptr (XcorrCatalogPlan) plan = g_new0 (XcorrCatalogPlan, 1);

  for (guint i = 0; i < XCORR_N_STEPS; i++)
    plan->steps[i].column = plan->steps[i].slot = -1;
  plan->mask_slots = g_array_new (FALSE, FALSE, sizeof (gint));
  XcorrColumnFile *file = plan->file =
      xcorr_column_file_open (path, &options, error);

  if (file != NULL && file->vacancy != NULL)
    return g_steal_pointer (&plan);

  const gboolean has_weight =
      settings->weight != NULL && settings->weight[0] != '\0';
  const gboolean is_ready = file != NULL &&
      (settings->columns == NULL ||
          parse_columns (plan, settings->columns, error)) &&
      complete_roles (plan, has_weight, error) &&
      convert_units (plan, has_weight, error) &&
      compile_property (plan, XCORR_STEP_WEIGHT, settings->weight, error) &&
      compile_property (plan, XCORR_STEP_WHERE, settings->where, error) &&
      give_columns_slots (plan, error) && give_masks_slots (plan, error) &&
      (file->methods->start == NULL || file->methods->start (file, error));
  return is_ready ? g_steal_pointer (&plan) : NULL;
}

void
xcorr_catalog_plan_free (XcorrCatalogPlan *plan)
{
  for (guint i = 0; i < XCORR_N_STEPS; i++) {
    g_free (plan->steps[i].text);
    g_clear_pointer (&plan->steps[i].expression, xcorr_expression_free);
  }
  g_clear_pointer (&plan->file, xcorr_column_file_free);
  g_array_unref (plan->mask_slots);
  g_free (plan);
}

const XcorrStep *
xcorr_catalog_plan_get_output (const XcorrCatalogPlan *plan, GstXcorrRole role)
{
  const XcorrStep *weight = &plan->steps[XCORR_STEP_WEIGHT];

  return role == GST_XCORR_ROLE_W && weight->text != NULL ? weight
                                                          : &plan->steps[role];
}

gchar *
xcorr_catalog_plan_describe (const XcorrCatalogPlan *plan)
{
  GString *text = g_string_new (NULL);

  for (gint role = 0; role < GST_XCORR_N_ROLES; role++)
    if ((plan->roles >> role & 1) != 0)
      g_string_append_printf (text, "%s%s=%s", text->len > 0 ? "," : "",
          gst_xcorr_role_name (role),
          xcorr_catalog_plan_get_output (plan, role)->text);
  return g_string_free (text, FALSE);
}
