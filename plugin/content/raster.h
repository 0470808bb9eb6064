/* What a stream's tag says of an image: its place on a map, and the value that
 * stands for no data. Rows and columns are the last two axes. */
#pragma once

#include "gst/xcorr/stream.h"

G_BEGIN_DECLS

/* The value may be NaN. A complex number is no data when its real part has the
 * value and its imaginary part is 0 or, for NaN, when either part is NaN. */
gboolean gst_xcorr_stream_get_no_data (
    const GstXcorrStream *stream, gdouble *value);
void gst_xcorr_stream_set_no_data (GstXcorrStream *stream, gdouble value);
void gst_xcorr_stream_remove_no_data (GstXcorrStream *stream);

/* Columns and rows count from the outer corner of the first pixel, so its
 * centre is at 0.5, 0.5. */
typedef struct {
  gdouble column, row;
  gdouble x, y, z;
} GstXcorrControlPoint;

#define GST_XCORR_TRANSFORM_SIZE 6

/* An image is placed by a transform, by control points, or by both. */
typedef struct {
  gboolean has_transform;
  /* x = t[0] + column t[1] + row t[2], and y = t[3] + column t[4] + row t[5].
   */
  gdouble transform[GST_XCORR_TRANSFORM_SIZE];
  GArray *points; /* of GstXcorrControlPoint; never NULL */
  /* The coordinate systems of the two, as WKT, or NULL. x points east. */
  gchar *system;
  gchar *points_system;
} GstXcorrMap;

GstXcorrMap *gst_xcorr_map_new (void);
void gst_xcorr_map_free (GstXcorrMap *map);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (GstXcorrMap, gst_xcorr_map_free)

/* Returns: (transfer full): the map, which is empty if the stream is on none,
 * or NULL if the tag is malformed. */
GstXcorrMap *gst_xcorr_stream_get_map (
    const GstXcorrStream *stream, GError **error);
/* An empty map, or NULL, takes the stream off its map. */
void gst_xcorr_stream_set_map (GstXcorrStream *stream, const GstXcorrMap *map);

/* Gives @stream the map of @other if it is on none. Returns FALSE if both are
 * on a map, and those differ. */
gboolean gst_xcorr_stream_merge_map (
    GstXcorrStream *stream, const GstXcorrStream *other);

/* The image now starts at this pixel of the old one. */
void gst_xcorr_stream_crop_map (
    GstXcorrStream *stream, guint64 first_row, guint64 first_column);

/* Each new pixel covers this many of the old ones, from the same corner. A
 * stream that is on no map stays as it is. */
void gst_xcorr_stream_coarsen_map (
    GstXcorrStream *stream, guint64 row_step, guint64 column_step);

G_END_DECLS
