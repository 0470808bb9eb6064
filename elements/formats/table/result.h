/* All that a stream gave, once it has ended: what tables and plots are made of.
 * A result only borrows what it points to. */
#pragma once

#include "elements/formats/array/array-file.h"

/* A stream's limits, and one axis more that stacks its arrays. */
#define XCORR_RESULT_MAX_RANK 9
#define XCORR_RESULT_MAX_AXES 17
#define XCORR_RESULT_MAX_PLANES 32

/* What people call a quantity, in UTF-8. */
typedef struct {
  const gchar *label;
  const gchar *unit; /* or NULL */
} XcorrCaption;

typedef struct {
  const gchar *name;
  guint64 size;
} XcorrResultAxis;

/* A list of a result's axes, slowest first. */
typedef struct {
  guint rank;
  guint at[XCORR_RESULT_MAX_RANK];
} XcorrAxisList;

typedef struct {
  const gchar *name;
  XcorrCaption caption;
  XcFormat format;
  XcorrAxisList axes;
  gconstpointer data;
} XcorrResultPlane;

typedef struct {
  guint n_axes;
  XcorrResultAxis axes[XCORR_RESULT_MAX_AXES];
  /* Several arrays came, and the last of @axes is the first of every plane. */
  gboolean is_stacked;
  guint n_planes;
  XcorrResultPlane planes[XCORR_RESULT_MAX_PLANES];
  /* Both hold a name, its text, the next name and so on. The text of a table is
   * its columns, separated by spaces, and the main table is the first. */
  GStrv tables;
  GStrv settings;
} XcorrResult;

/* The position of @axis in @list, or -1. */
gint xcorr_axis_list_find (const XcorrAxisList *list, guint axis);
/* The product of the sizes. */
guint64 xcorr_result_count (
    const XcorrResult *result, const XcorrAxisList *list);
/* Returns: (transfer full): the names, separated by spaces. */
gchar *xcorr_result_name_axes (
    const XcorrResult *result, const XcorrAxisList *list);
/* Returns: (transfer full): the names, separated by commas. */
gchar *xcorr_result_name_planes (const XcorrResult *result);
/* How many numbers of @plane lie between neighbours on @axis; 0 if it lacks the
 * axis. */
guint64 xcorr_result_step (
    const XcorrResult *result, const XcorrResultPlane *plane, gint axis);
/* NULL if there is none of that name. */
const XcorrResultPlane *xcorr_result_find_plane (
    const XcorrResult *result, const gchar *name);
/* The one axis of @plane, apart from one that stacks arrays, or -1. */
gint xcorr_result_only_axis (
    const XcorrResult *result, const XcorrResultPlane *plane);
/* Fails unless @plane holds integers, f32 or f64. */
gboolean xcorr_result_check_plane (
    const XcorrResultPlane *plane, GError **error);
/* Makes the result that of @n_arrays arrays, if that is more than one. */
void xcorr_result_stack (XcorrResult *result, guint64 n_arrays);
XcorrShape xcorr_result_shape_of (
    const XcorrResult *result, const XcorrResultPlane *plane);
