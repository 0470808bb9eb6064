/* A file that an element writes beside its stream. As a sink's does, it gets
 * its name only once the whole pipeline has ended well. */
#pragma once

#include <gst/gst.h>

G_BEGIN_DECLS

typedef struct GstXcorrSideFile GstXcorrSideFile;

GstXcorrSideFile *gst_xcorr_side_file_new (
    GstElement *element, const gchar *target, GError **error);
/* Where to write. */
const gchar *gst_xcorr_side_file_get_path (const GstXcorrSideFile *file);
/* Call once, when the file is complete and closed. */
gboolean gst_xcorr_side_file_finish (GstXcorrSideFile *file, GError **error);
/* Removes the file unless it was finished. */
void gst_xcorr_side_file_free (GstXcorrSideFile *file);

G_END_DECLS
