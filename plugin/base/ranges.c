#include "plugin/base/ranges.h"

#include <string.h>

#include "gst/xcorr/error.h"
#include "plugin/files/ledger.h"

/* An element's table of complaints, by GParamSpec, under the object's lock. */
#define REFUSALS_KEY "xcorr-range-refusals"

static gboolean
let_through (GParamSpec *spec, const GValue *value)
{
  return TRUE;
}

/* GObject asks this before it calls the setter. g_param_value_validate() and
 * the range that gst-inspect-1.0 shows stay true. */
static void
init_lenient_class (gpointer klass, gpointer unused)
{
  G_PARAM_SPEC_CLASS (klass)->value_is_valid = let_through;
}

static GType
lenient_type_of (const GTypeQuery *strict)
{
  G_LOCK_DEFINE_STATIC (registration);
  g_autofree gchar *name = g_strconcat ("GstXcorr", strict->type_name, NULL);

  G_LOCK (registration);
  GType type = g_type_from_name (name);
  if (type == G_TYPE_INVALID)
    type = g_type_register_static_simple (strict->type, name,
        strict->class_size, init_lenient_class, strict->instance_size, NULL, 0);
  G_UNLOCK (registration);
  return type;
}

static gboolean
is_number (const GParamSpec *spec)
{
  return G_IS_PARAM_SPEC_INT (spec) || G_IS_PARAM_SPEC_UINT (spec) ||
      G_IS_PARAM_SPEC_INT64 (spec) || G_IS_PARAM_SPEC_UINT64 (spec) ||
      G_IS_PARAM_SPEC_DOUBLE (spec);
}

/* Takes the floating @strict. */
static GParamSpec *
make_lenient (GParamSpec *strict)
{
  GTypeQuery type;

  g_type_query (G_PARAM_SPEC_TYPE (strict), &type);
  GParamSpec *lenient = g_param_spec_internal (lenient_type_of (&type),
      strict->name, g_param_spec_get_nick (strict),
      g_param_spec_get_blurb (strict), strict->flags);
  /* What follows the GParamSpec is the range and the default. */
  memcpy (lenient + 1, strict + 1, type.instance_size - sizeof *strict);
  g_param_spec_unref (g_param_spec_ref_sink (strict));
  return lenient;
}

static gchar *
print_number (const GValue *value)
{
  gchar text[G_ASCII_DTOSTR_BUF_SIZE];

  return G_VALUE_HOLDS_DOUBLE (value)
      ? g_strdup (g_ascii_formatd (
            text, sizeof text, "%.15g", g_value_get_double (value)))
      : g_strdup_value_contents (value);
}

/* GStreamer's parser wraps a negative number round, for an unsigned type. */
static gchar *
print_as_typed (const GValue *value)
{
  if (G_VALUE_HOLDS_UINT (value) && g_value_get_uint (value) > G_MAXINT)
    return g_strdup_printf ("%d (or %u)", (gint) g_value_get_uint (value),
        g_value_get_uint (value));
  if (G_VALUE_HOLDS_UINT64 (value))
    return g_strdup_printf (
        "%" G_GINT64_FORMAT, (gint64) g_value_get_uint64 (value));
  return print_number (value);
}

static gchar *
print_range (const GParamSpec *spec)
{
  gchar low[G_ASCII_DTOSTR_BUF_SIZE], high[G_ASCII_DTOSTR_BUF_SIZE];

#define PRINT(KIND, format) \
  if (G_IS_PARAM_SPEC_##KIND (spec)) \
  return g_strdup_printf ("%" format " to %" format, \
      G_PARAM_SPEC_##KIND (spec)->minimum, \
      G_PARAM_SPEC_##KIND (spec)->maximum)

  PRINT (INT, "d");
  PRINT (UINT, "u");
  PRINT (INT64, G_GINT64_FORMAT);
  PRINT (UINT64, G_GUINT64_FORMAT);
#undef PRINT
  g_ascii_formatd (low, sizeof low, "%g", G_PARAM_SPEC_DOUBLE (spec)->minimum);
  g_ascii_formatd (
      high, sizeof high, "%g", G_PARAM_SPEC_DOUBLE (spec)->maximum);
  return g_strconcat (low, " to ", high, NULL);
}

/* Returns: (transfer full) (nullable): what is wrong with @value. */
static gchar *
find_fault (GParamSpec *spec, const GValue *value)
{
  g_auto (GValue) copy = G_VALUE_INIT;

  if (!is_number (spec))
    return NULL;
  g_value_copy (value, g_value_init (&copy, spec->value_type));
  if (!g_param_value_validate (spec, &copy))
    return NULL;

  g_autofree gchar *given = print_as_typed (value);
  g_autofree gchar *range = print_range (spec);
  return g_strdup_printf (
      "%s=%s is out of range; it must be from %s", spec->name, given, range);
}

gboolean
xcorr_range_admit (gpointer element, GParamSpec *spec, const GValue *value)
{
  gchar *fault = find_fault (spec, value);

  GST_OBJECT_LOCK (element);
  GHashTable *refusals = g_object_get_data (element, REFUSALS_KEY);
  if (fault != NULL && refusals == NULL) {
    refusals = g_hash_table_new_full (NULL, NULL, NULL, g_free);
    g_object_set_data_full (
        element, REFUSALS_KEY, refusals, (GDestroyNotify) g_hash_table_unref);
  }
  if (fault != NULL)
    g_hash_table_insert (refusals, spec, fault);
  else if (refusals != NULL)
    g_hash_table_remove (refusals, spec);
  GST_OBJECT_UNLOCK (element);
  return fault == NULL;
}

static gboolean
check_start (GstElement *element, GError **error)
{
  GHashTableIter each;
  gpointer fault;

  GST_OBJECT_LOCK (element);
  GHashTable *refusals = g_object_get_data (G_OBJECT (element), REFUSALS_KEY);
  if (refusals != NULL && GST_STATE (element) <= GST_STATE_READY) {
    g_hash_table_iter_init (&each, refusals);
    if (g_hash_table_iter_next (&each, NULL, &fault))
      GST_XCORR_BAD_SETTINGS (error, "%s", (gchar *) fault);
  }
  GST_OBJECT_UNLOCK (element);
  return *error == NULL;
}

/* Not change_state, which each base class and many elements have taken. */
static GstStateChangeReturn
set_state (GstElement *element, GstState state)
{
  GError *error = NULL;

  if (state <= GST_STATE_READY || check_start (element, &error))
    return xcorr_ledger_set_state (element, state);
  gst_xcorr_post_error (element, error);
  return GST_STATE_CHANGE_FAILURE;
}

void
xcorr_range_install (GObjectClass *klass, guint id, GParamSpec *spec)
{
  GST_ELEMENT_CLASS (klass)->set_state = set_state;
  g_object_class_install_property (
      klass, id, is_number (spec) ? make_lenient (spec) : spec);
}
