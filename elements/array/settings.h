/* Properties that several array elements have. */
#pragma once

#include "elements/formats/array/array-file.h"
#include "gst/xcorr/info.h"

/* Reads the `format` property. */
gboolean xcorr_format_parse (
    const gchar *name, XcFormat *format, GError **error);

/* These install `file-type`, and `byte-order`, whose member is a gboolean that
 * is set for big-endian. */
void xcorr_class_add_file_type (gpointer klass, gsize offset);
void xcorr_class_add_byte_order (gpointer klass, gsize offset);
/* Fails if a @property that @is_set is only for files of another type, whose
 * name starts with @owner. */
gboolean xcorr_check_property_suits (const XcorrArrayFileType *type,
    const gchar *owner, const gchar *property, gboolean is_set, GError **error);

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
