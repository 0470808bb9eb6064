/* How a visibility stream becomes the header, rows and values of UVH5. */
#pragma once

#include "elements/formats/visibility/uvh5-writer.h"
#include "gst/xcorr/stream.h"
#include "plugin/content/visibility.h"

G_BEGIN_DECLS

/* What the user adds to the stream. Any may be NULL or 0. */
typedef struct {
  gchar *telescope;
  gchar *observation;
  gchar *phase_centre;
  gdouble dut1_s;
} XcorrUvh5Options;

typedef struct XcorrUvh5Export XcorrUvh5Export;

/* Reads the files and the phase centre, only to find their mistakes early. */
gboolean xcorr_uvh5_options_check (
    const XcorrUvh5Options *options, GError **error);

/* Fails, saying how to supply it, if something that UVH5 needs is unknown. */
XcorrUvh5Export *xcorr_uvh5_export_new (const GstXcorrStream *stream,
    const XcorrUvh5Options *options, GError **error);
void xcorr_uvh5_export_free (XcorrUvh5Export *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (XcorrUvh5Export, xcorr_uvh5_export_free)

/* Fails unless the rows of @next fit under the header of @self. */
gboolean xcorr_uvh5_export_check_next (
    const XcorrUvh5Export *self, const XcorrUvh5Export *next, GError **error);

/* Starts a file whose slabs will be like @slab. */
XcorrUvh5Writer *xcorr_uvh5_export_create_file (const XcorrUvh5Export *self,
    const gchar *path, const GstXcorrSlab *slab, GError **error);
/* Once for each array: adds the rows that @slab describes. */
gboolean xcorr_uvh5_export_rows (XcorrUvh5Export *self, XcorrUvh5Writer *writer,
    const GstXcorrSlab *slab, GError **error);
/* Writes a slab's values to the rows that were added last. */
gboolean xcorr_uvh5_export_values (XcorrUvh5Export *self,
    XcorrUvh5Writer *writer, const GstXcorrSlab *slab, GError **error);

/* Both return (transfer full) (nullable) a warning about the rows that were
 * added: their antennas were guessed, or their times cannot be told apart. */
gchar *xcorr_uvh5_export_doubt_antennas (const XcorrUvh5Export *self);
gchar *xcorr_uvh5_export_doubt_times (const XcorrUvh5Export *self);

G_END_DECLS
