/* Small text files of numbers, such as bin edges, masks and n(z). They take
 * every form that a text catalogue does, and lose a column that numbers the
 * rows if their header says so. */
#pragma once

#include <glib.h>

typedef struct {
  gchar *name, *unit; /* or NULL */
  gsize place;        /* in the file, from 0 */
} XcorrNumberHead;

typedef struct {
  gsize n_rows; /* at least 1 */
  gsize n_columns;
  gdouble *numbers;       /* [row][column], all finite */
  guint64 *lines;         /* the line of each row in the file, for errors */
  XcorrNumberHead *heads; /* [column] */
  gboolean has_header;
  gboolean has_commented_header;
  guint n_usual;              /* of the names */
  gchar *remarks;             /* all that stands above the rows */
  gboolean first_counts_rows; /* from 0 or 1, in digits alone */
  /* Every row is such as 12,25, so that it could be one number. */
  gboolean may_be_one_column;
} XcorrNumberRows;

/* @usual_names tells the header from other lines above the rows. It is a
 * regular expression for a whole name, in any letter case. */
XcorrNumberRows *xcorr_number_rows_read (
    const gchar *path, const gchar *usual_names, GError **error);
void xcorr_number_rows_free (XcorrNumberRows *rows);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (XcorrNumberRows, xcorr_number_rows_free)

/* For a caller to which one column makes sense: fails if it may be that. */
gboolean xcorr_number_rows_check_commas (
    const XcorrNumberRows *rows, const gchar *path, GError **error);
