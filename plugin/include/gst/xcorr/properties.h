/* Properties that are plain members of an element's instance, so that the
 * element needs no set_property, get_property, init or finalize for them. */
#pragma once

#include <gst/gst.h>

G_BEGIN_DECLS

#define GST_XCORR_PROPERTY_FLAGS \
  (G_PARAM_READWRITE | G_PARAM_STATIC_STRINGS | GST_PARAM_MUTABLE_READY)

/* Installs @spec on the member at @offset, which starts with the default. The
 * member is a gboolean, gint (also for an enum), guint, gint64, guint64,
 * gdouble or gchar *, as @spec says. A running element keeps its settings: a
 * change above the READY state is refused with a warning, so streaming code
 * reads the members without a lock. A number out of range is an error when the
 * element starts. This takes over the class's constructor, set_property,
 * get_property and set_state. */
void gst_xcorr_class_add_property (
    gpointer klass, gsize offset, GParamSpec *spec);

/* The usual way to call that. @kind and the other arguments are those of
 * g_param_spec_KIND(), less the flags. */
#define GST_XCORR_ADD_PROPERTY(klass, offset, kind, ...) \
  gst_xcorr_class_add_property (klass, offset, \
      g_param_spec_##kind (__VA_ARGS__, GST_XCORR_PROPERTY_FLAGS))

/* Defines `static GType function (void)` for an enum. The other arguments are
 * its GEnumValues: { value, "description", "nick" }. */
#define GST_XCORR_DEFINE_ENUM(function, name, ...) \
  static GType function (void) \
  { \
    static const GEnumValue values[] = { __VA_ARGS__, { 0, NULL, NULL } }; \
    static gsize type; \
\
    if (g_once_init_enter (&type)) \
      g_once_init_leave (&type, g_enum_register_static (name, values)); \
    return type; \
  }

G_END_DECLS
