#include "gst/xcorr/properties.h"

#include "plugin/base/ranges.h"

static gpointer
member_of (GObject *object, guint id)
{
  /* The property's id is its offset, which is never 0. */
  return G_STRUCT_MEMBER_P (object, id);
}

static void
free_text (gpointer member)
{
  g_clear_pointer ((gchar **) member, g_free);
}

static void
store (GObject *object, gpointer member, const GValue *value, GParamSpec *spec)
{
  switch (G_TYPE_FUNDAMENTAL (G_VALUE_TYPE (value))) {
    case G_TYPE_BOOLEAN:
      *(gboolean *) member = g_value_get_boolean (value);
      break;
    case G_TYPE_ENUM:
      *(gint *) member = g_value_get_enum (value);
      break;
    case G_TYPE_INT:
      *(gint *) member = g_value_get_int (value);
      break;
    case G_TYPE_UINT:
      *(guint *) member = g_value_get_uint (value);
      break;
    case G_TYPE_INT64:
      *(gint64 *) member = g_value_get_int64 (value);
      break;
    case G_TYPE_UINT64:
      *(guint64 *) member = g_value_get_uint64 (value);
      break;
    case G_TYPE_DOUBLE:
      *(gdouble *) member = g_value_get_double (value);
      break;
    case G_TYPE_STRING:
      /* This frees the old text now, and the new one with the object. */
      g_object_set_qdata_full (
          object, g_param_spec_get_name_quark (spec), member, free_text);
      *(gchar **) member = g_value_dup_string (value);
      break;
    default:
      g_return_if_reached ();
  }
}

static void
load (gconstpointer member, GValue *value)
{
  switch (G_TYPE_FUNDAMENTAL (G_VALUE_TYPE (value))) {
    case G_TYPE_BOOLEAN:
      g_value_set_boolean (value, *(const gboolean *) member);
      break;
    case G_TYPE_ENUM:
      g_value_set_enum (value, *(const gint *) member);
      break;
    case G_TYPE_INT:
      g_value_set_int (value, *(const gint *) member);
      break;
    case G_TYPE_UINT:
      g_value_set_uint (value, *(const guint *) member);
      break;
    case G_TYPE_INT64:
      g_value_set_int64 (value, *(const gint64 *) member);
      break;
    case G_TYPE_UINT64:
      g_value_set_uint64 (value, *(const guint64 *) member);
      break;
    case G_TYPE_DOUBLE:
      g_value_set_double (value, *(const gdouble *) member);
      break;
    case G_TYPE_STRING:
      g_value_set_string (value, *(gchar *const *) member);
      break;
    default:
      g_return_if_reached ();
  }
}

static void
set_property (GObject *object, guint id, const GValue *value, GParamSpec *spec)
{
  if (!xcorr_range_admit (object, spec, value))
    return;

  GST_OBJECT_LOCK (object);
  const gboolean is_running = GST_STATE (object) > GST_STATE_READY ||
      GST_STATE_NEXT (object) > GST_STATE_READY;
  if (!is_running)
    store (object, member_of (object, id), value, spec);
  GST_OBJECT_UNLOCK (object);

  if (is_running)
    GST_ELEMENT_WARNING (object, RESOURCE, SETTINGS,
        ("%s keeps its value: it can change only in the NULL or READY state",
            spec->name),
        (NULL));
}

static void
get_property (GObject *object, guint id, GValue *value, GParamSpec *spec)
{
  GST_OBJECT_LOCK (object);
  load (member_of (object, id), value);
  GST_OBJECT_UNLOCK (object);
}

/* A value that is refused at construction, as in a launch line, has taken the
 * default's place, which would leave a 0. */
static GObject *
construct (GType type, guint n_given, GObjectConstructParam *given)
{
  const GObjectClass *base = g_type_class_peek (G_TYPE_OBJECT);
  GObject *object = base->constructor (type, n_given, given);

  for (guint i = 0; i < n_given; i++) {
    GParamSpec *spec = given[i].pspec;
    const GObjectClass *owner = g_type_class_peek (spec->owner_type);
    g_auto (GValue) value = G_VALUE_INIT;

    g_value_init (&value, spec->value_type);
    if (owner->set_property == set_property &&
        (!g_value_transform (given[i].value, &value) ||
            g_param_value_validate (spec, &value)))
      store (object, member_of (object, spec->param_id),
          g_param_spec_get_default_value (spec), spec);
  }
  return object;
}

void
gst_xcorr_class_add_property (gpointer klass, gsize offset, GParamSpec *spec)
{
  GObjectClass *object_class = G_OBJECT_CLASS (klass);

  g_return_if_fail (offset >= sizeof (GstElement));

  object_class->constructor = construct;
  object_class->set_property = set_property;
  object_class->get_property = get_property;
  /* So that GObject itself stores the default. */
  if ((spec->flags & G_PARAM_WRITABLE) != 0)
    spec->flags |= G_PARAM_CONSTRUCT;
  xcorr_range_install (object_class, (guint) offset, spec);
}
