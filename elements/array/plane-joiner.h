/* Hands one plane of a sink's slabs to a writer, as whole arrays that follow
 * one another. */
#pragma once

#include "elements/formats/array/joiner.h"
#include "gst/xcorr/slab.h"

/* Who is told, once, that the file is not quite what came. */
typedef struct {
  GstElement *element;
  gboolean has_warned;
} XcorrLossWarning;

typedef struct {
  guint plane;
  XcorrJoiner *joiner; /* NULL until it is started */

  /*< private >*/
  XcorrLossWarning *warning;
  gboolean is_in_array;
  guint64 origin; /* the index at which the current array began */
  /* A plane without the slab axis comes whole with every slab. */
  gboolean is_cut;
  gpointer whole;
  gboolean whole_is_lost;
} XcorrPlaneJoiner;

/* Borrows @writer, the @path that it writes and @warning. */
void xcorr_plane_joiner_start (XcorrPlaneJoiner *self, const GstXcorrInfo *info,
    guint plane, XcorrArrayWriter *writer, const gchar *path,
    XcorrLossWarning *warning);
void xcorr_plane_joiner_clear (XcorrPlaneJoiner *self);

gboolean xcorr_plane_joiner_add (
    XcorrPlaneJoiner *self, const GstXcorrSlab *slab, GError **error);
/* Ends the last array. */
gboolean xcorr_plane_joiner_finish (XcorrPlaneJoiner *self, GError **error);
