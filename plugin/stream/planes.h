/* For kinds of stream whose planes are fixed by a table. */
#pragma once

#include "gst/xcorr/info.h"
#include "kernels/runtime/format.h"
#include "plugin/error.h"

G_BEGIN_DECLS

typedef struct {
  const gchar *name;
  XcFormat format;
  const gchar *axes;
  gboolean is_optional;
} GstXcorrPlaneSpec;

/* Of a list such as XX:YY. */
guint gst_xcorr_count_names (const gchar *names);
/* 0 if there is no such axis. */
guint64 gst_xcorr_info_size_of (const GstXcorrInfo *info, const gchar *axis);
/* Of the sizes of the axes from @first to before @end. */
gsize gst_xcorr_info_product_of_axes (
    const GstXcorrInfo *info, guint first, guint end);

/* Starts @info again with the one plane @first, and keeps its fields. */
gboolean gst_xcorr_info_reshape (GstXcorrInfo *info, const gchar *content,
    const GstXcorrPlaneSpec *first, const guint64 *sizes, GError **error);
/* @info must have their axes. */
gboolean gst_xcorr_info_add_planes (GstXcorrInfo *info,
    const GstXcorrPlaneSpec *planes, gsize count, GError **error);

/* @needed ends the error's sentence, after "but". */
gboolean gst_xcorr_info_check_content (const GstXcorrInfo *info,
    const gchar *content, const gchar *needed, GError **error);
gboolean gst_xcorr_info_check_planes (const GstXcorrInfo *info,
    const GstXcorrPlaneSpec *planes, gsize count, GError **error);
/* An axis that is not there passes. */
gboolean gst_xcorr_info_check_size (
    const GstXcorrInfo *info, const gchar *axis, guint64 size, GError **error);

G_END_DECLS
