#include "elements/formats/sky/yaml-list.h"

#include <string.h>

#include "elements/formats/file-error.h"
#include "elements/formats/sky/yaml-entries.h"
#include "elements/formats/text/decimal.h"

#define MAX_KEYS 5
#define FAIL(node, ...) \
  (*self->line = (node)->line, xcorr_file_fail (self->error, __VA_ARGS__))

typedef const XcorrYamlNode Node;

typedef struct {
  XcorrSourceList *list;
  gsize *line;
  GError **error;
} Reader;

/* The keys of a map. The first ones are needed, and the first ones are numbers.
 */
typedef struct {
  const gchar *name;
  guint n_needed, n_numbers;
  const gchar *keys[MAX_KEYS + 1];
} Form;

/* In the form's order, and 0 for what is absent. */
typedef struct {
  Node *nodes[MAX_KEYS];
  gdouble numbers[MAX_KEYS];
} Fields;

static const Form component_form = { "a component", 4, 2,
  { "ra", "dec", "comp_type", "flux_type" } };
static const Form shapes = { "comp_type", 0, 0,
  { "point", "gaussian", "shapelet" } };
static const Form gaussian_form = { "gaussian", 3, 3, { "pa", "maj", "min" } };
static const Form shapelet_form = { "shapelet", 4, 3,
  { "pa", "maj", "min", "coeffs" } };
static const Form coefficient_form = { "a coefficient", 3, 3,
  { "n1", "n2", "value" } };
static const Form spectra = { "flux_type", 0, 0,
  { "list", "power_law", "curved_power_law" } };
static const Form law_form = { "power_law", 2, 1, { "si", "fd" } };
static const Form curve_form = { "curved_power_law", 3, 2,
  { "si", "q", "fd" } };
static const Form flux_form = { "a flux", 2, 5,
  { "freq", "i", "q", "u", "v" } };

static const gchar *
describe (Node *node)
{
  if (node->kind == XCORR_YAML_VALUE)
    return node->text;
  return node->kind == XCORR_YAML_LIST ? "[...]" : "{...}";
}

static gboolean
refuse (Reader *self, Node *node, const Form *form, const gchar *fault,
    const gchar *word)
{
  g_autofree gchar *keys = g_strjoinv (", ", (gchar **) form->keys);

  return FAIL (node, "%s %s '%.40s'; it is a map with %s %s", form->name, fault,
      word, form->n_needed > 0 ? "the keys" : "one of the keys", keys);
}

/* Leaves the map's line as the place of any later fault. */
static gboolean
read_fields (Reader *self, Node *map, const Form *form, Fields *fields)
{
  *fields = (Fields){ { NULL }, { 0 } };
  if (map->kind != XCORR_YAML_MAP)
    return refuse (self, map, form, "cannot be", describe (map));

  for (guint i = 0; i < map->items->len; i += 2) {
    Node *key = map->items->pdata[i], *value = map->items->pdata[i + 1];
    const gchar *text = describe (value);
    guint k = 0;

    while (form->keys[k] != NULL &&
        g_ascii_strcasecmp (form->keys[k], describe (key)) != 0)
      k++;
    /* Elsewhere a stray key may be a misspelt one that is not needed. */
    if (form->keys[k] == NULL && form == &component_form)
      continue;
    if (form->keys[k] == NULL)
      return refuse (self, key, form, "cannot have", describe (key));
    if (fields->nodes[k] != NULL)
      return refuse (self, key, form, "has a second", key->text);
    fields->nodes[k] = value;
    if (k < form->n_numbers &&
        !(xcorr_decimal_parse (
              text, text + strlen (text), '.', &fields->numbers[k]) &&
            isfinite (fields->numbers[k])))
      return FAIL (value, "%s is '%.40s', but it must be a finite number",
          key->text, text);
  }
  for (guint k = 0; k < form->n_needed; k++)
    if (fields->nodes[k] == NULL)
      return refuse (self, map, form, "lacks", form->keys[k]);
  *self->line = map->line;
  return TRUE;
}

static gboolean
read_choice (Reader *self, Node *map, const Form *form, Fields *fields)
{
  return read_fields (self, map, form, fields) &&
      (map->items->len == 2 ||
          FAIL (map, "%s has %u keys, but it needs exactly one", form->name,
              map->items->len / 2));
}

static gboolean
read_each (Reader *self, Node *list, const gchar *name, const gchar *item,
    gboolean (*read) (Reader *self, Node *node))
{
  if (list->kind != XCORR_YAML_LIST || list->items->len == 0)
    return FAIL (list,
        "'%.60s' must be a list of at least one %s, each after a `-`", name,
        item);
  for (guint i = 0; i < list->items->len; i++)
    if (!read (self, list->items->pdata[i]))
      return FALSE;
  return TRUE;
}

static gboolean
read_flux (Reader *self, Node *node)
{
  Fields fields;
  const gdouble *n = fields.numbers;

  return read_fields (self, node, &flux_form, &fields) &&
      xcorr_source_list_add_flux (self->list,
          &(XcFlux){ n[0], { n[1], n[2], n[3], n[4] } }, self->error);
}

static gboolean
read_spectrum (Reader *self, Node *node)
{
  Fields kind, law;

  if (!read_choice (self, node, &spectra, &kind))
    return FALSE;
  if (kind.nodes[0] != NULL)
    return read_each (self, kind.nodes[0], "list", "flux", read_flux);

  const Form *form = kind.nodes[1] != NULL ? &law_form : &curve_form;
  return read_fields (self, node->items->pdata[1], form, &law) &&
      xcorr_source_list_set_power_law (
          self->list, law.numbers[0], law.numbers[1], self->error) &&
      read_flux (self, law.nodes[form->n_numbers]);
}

static gboolean
read_coefficient (Reader *self, Node *node)
{
  Fields fields;
  const gdouble *n = fields.numbers;

  return read_fields (self, node, &coefficient_form, &fields) &&
      xcorr_source_list_add_coefficient (
          self->list, n[0], n[1], n[2], self->error);
}

static gboolean
read_shape (Reader *self, Node *node)
{
  Fields kind, shape;
  const gdouble *n = shape.numbers;

  if (node->kind == XCORR_YAML_VALUE)
    return g_ascii_strcasecmp (node->text, "point") == 0 ||
        FAIL (node,
            "comp_type is '%.40s', but it must be `point`, or a map with the "
            "key gaussian or shapelet",
            node->text);
  if (!read_choice (self, node, &shapes, &kind))
    return FALSE;
  if (kind.nodes[0] != NULL)
    return TRUE;

  const gboolean is_gaussian = kind.nodes[1] != NULL;
  return read_fields (self, node->items->pdata[1],
             is_gaussian ? &gaussian_form : &shapelet_form, &shape) &&
      xcorr_source_list_set_shape (self->list,
          is_gaussian ? XC_SHAPE_GAUSSIAN : XC_SHAPE_SHAPELET, n[0], n[1], n[2],
          3600, self->error) &&
      (is_gaussian ||
          read_each (
              self, shape.nodes[3], "coeffs", "coefficient", read_coefficient));
}

static gboolean
read_component (Reader *self, Node *node)
{
  Fields fields;

  return read_fields (self, node, &component_form, &fields) &&
      xcorr_source_list_add_at_degrees (self->list, fields.numbers[0],
          fields.numbers[1], self->error) != NULL &&
      read_shape (self, fields.nodes[2]) &&
      read_spectrum (self, fields.nodes[3]);
}

static gboolean
read_source (
    Node *name, Node *components, gpointer list, gsize *line, GError **error)
{
  Reader reader = { list, line, error };

  *line = name->line;
  if (name->text == NULL)
    return xcorr_file_fail (error,
        "a source's name is %s, but it must be text; put it in quotes",
        describe (name));
  xcorr_source_list_add_source (list, name->text);
  return read_each (
      &reader, components, name->text, "component", read_component);
}

gboolean
xcorr_yaml_list_read (const gchar *path, XcorrSourceList *list, GError **error)
{
  return xcorr_yaml_read_entries (path, read_source, list, error);
}
