/* Properties that several array elements have. */
#pragma once

#include "elements/formats/array-file.h"
#include "plugin/info.h"

/* Installs a text property whose default is NULL. */
void xcorr_class_add_text (gpointer klass, gsize offset, const gchar *name,
    const gchar *nick, const gchar *blurb);

/* Reads the `format` property. */
gboolean xcorr_format_parse (
    const gchar *name, XcFormat *format, GError **error);

/* What a source calls its array: `axes`, `content` and `slab-axis`. */
typedef struct {
  gchar *axes;
  gchar *content;
  gchar *slab_axis;
} XcorrLabels;

/* @offset is that of an XcorrLabels in the instance. */
void xcorr_labels_install_properties (gpointer klass, gsize offset);
/* Starts @info. Unless it is named, the slab axis is the unbounded one, or else
 * the default for the content. */
gboolean xcorr_labels_describe (const XcorrLabels *labels,
    const XcorrShape *shape, GstXcorrInfo *info, GError **error);
