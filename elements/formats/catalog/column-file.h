/* Files of rows and columns, as catalogues come. They are read in batches of
 * rows, which one thread takes at a time and all decode side by side. */
#pragma once

#include "elements/formats/array/array-file.h"
#include "elements/formats/disk-file.h"

#define XCORR_ANY_ROWS G_MAXUINT64

/* Each number of a vector is a column of its own, such as POS[0]. */
typedef struct {
  gchar *name;        /* or NULL */
  gchar *unit;        /* or NULL */
  gboolean is_number; /* in text, only each cell can tell */
} XcorrColumn;

typedef struct {
  guint64 first_row; /* not known for text */
  gsize n_rows;
  gsize n_lines; /* of text, up to any misfit */
  gchar *misfit; /* what is wrong with the row after the last, or NULL */
  /* [slot][room]. A null, or a cell that is not a number, is NaN. */
  gdouble *values;
  gsize room;
  GString *bytes; /* the reader's own */
} XcorrBatch;

typedef struct XcorrColumnFile XcorrColumnFile;

typedef struct {
  /* Optional: prepares for the columns in `slots`, and may set n_rows. */
  gboolean (*start) (XcorrColumnFile *self, GError **error);
  /* Claims the next rows and takes them from @allowance, unless that is
   * XCORR_ANY_ROWS. Sets has_ended if there are none. */
  gboolean (*take) (XcorrColumnFile *self, XcorrBatch *batch,
      guint64 *allowance, GError **error);
  gboolean (*decode) (
      const XcorrColumnFile *self, XcorrBatch *batch, GError **error);
  /* For text: finds a row's line within the batch, from 0, and returns words
   * for its cell (transfer full). */
  gchar *(*quote) (const XcorrColumnFile *self, const XcorrBatch *batch,
      gsize row, guint column, gsize *line);
  /* Frees the members that the reader added. */
  void (*clear) (XcorrColumnFile *self);
  /* Optional: checks a file that has been read to its end, and may warn. */
  gboolean (*finish) (XcorrColumnFile *self, guint64 n_rows, GError **error);
} XcorrColumnMethods;

struct XcorrColumnFile {
  const XcorrColumnMethods *methods;
  gchar *path;
  GArray *columns;    /* of XcorrColumn */
  gboolean has_names; /* that somebody gave the columns */
  gboolean lacks_order;
  const gchar *doubt; /* why columns without names may not be x y z, or NULL */
  gchar *warning;     /* for the user, or NULL */
  guint64 n_rows;     /* not known for text */
  guint64 first_line; /* of text; otherwise 0 */
  gdouble box_size;   /* or 0 */
  guint n_parts;      /* the files of a snapshot, or 0 */

  /* Units that a text header gives without saying for which column. */
  GPtrArray *loose_units;
  const gchar *mentioned_unit; /* of angles, above the rows, or NULL */

  /* Why this part of a snapshot has neither columns nor rows, or NULL. */
  gchar *vacancy;

  /* For each slot of a batch, the column to put there, or -1; as gint. */
  GArray *slots;
  guint64 next_row;
  gboolean has_ended;
  guint rows_per_batch;
};

typedef struct {
  const gchar *hdu;     /* FITS, or NULL */
  const gchar *dataset; /* HDF5, or NULL */
  /* Helps to tell a text file's header from its titles. */
  gboolean (*is_usual_name) (const gchar *name);
  const GRegex *usual_names; /* or this does */
} XcorrColumnOptions;

static inline gboolean
xcorr_column_is_usual (const XcorrColumnOptions *options, const gchar *name)
{
  return name != NULL &&
      (options->usual_names != NULL
              ? g_regex_match (options->usual_names, name, 0, NULL)
              : options->is_usual_name (name));
}

/* Finds the type from the content. */
XcorrColumnFile *xcorr_column_file_open (
    const gchar *path, const XcorrColumnOptions *options, GError **error);
void xcorr_column_file_free (XcorrColumnFile *file);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (XcorrColumnFile, xcorr_column_file_free)
/* Adds to the warning. */
void xcorr_column_file_warn (XcorrColumnFile *file, const gchar *format, ...)
    G_GNUC_PRINTF (2, 3);
/* Tells whether little of the file must be read to open it and count its rows.
 */
gboolean xcorr_column_file_is_quick (const gchar *path);

static inline XcorrColumn *
xcorr_column_at (const XcorrColumnFile *file, guint index)
{
  return &g_array_index (file->columns, XcorrColumn, index);
}

static inline gint
xcorr_column_in_slot (const XcorrColumnFile *file, guint slot)
{
  return g_array_index (file->slots, gint, slot);
}

void xcorr_batch_clear (XcorrBatch *batch);
