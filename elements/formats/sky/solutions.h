/* Calibration solutions in HDF5; docs/solutions.md has the layout. */
#pragma once

#include <glib.h>

#include "kernels/beam/jones.h"
#include "kernels/calibrator/fit.h"

/* What all cadences of a file share. Any count but the tiles' may be 0. */
typedef struct {
  gsize n_tiles;
  GStrv tile_names;
  gsize n_sources; /* in the list */
  GStrv source_names;
  gdouble *directions; /* [source][2]: RA and Dec, in radians */
  gsize n_peeled;
  gsize n_jones_sources; /* the first of those that are peeled */
  gsize n_bands;
  gdouble *band_hz; /* the mean frequency of each band of Jones matrices */
  gsize n_gain_bands;
  gdouble *gain_band_hz;
} XcorrSolutionsLayout;

/* Frees the arrays, which come from GLib, and zeroes the rest. */
void xcorr_solutions_layout_clear (XcorrSolutionsLayout *layout);

/* One cadence. The arrays belong to the caller. */
typedef struct {
  gdouble time; /* Unix time of its middle */
  gdouble duration_s;
  gdouble rms_before, rms_after; /* of the visibilities */
  XcSourceFit *fits;             /* [peeled], by rank */
  XcJones *jones;                /* [jones source][band][tile], by rank */
  guint8 *jones_states;          /* an XcFitState for each */
  XcJones *gains;                /* [gain band][tile] */
  guint8 *gain_states;
} XcorrSolutions;

/* Makes the arrays for @layout, filled with zeros; and frees them. */
void xcorr_solutions_init (
    XcorrSolutions *solutions, const XcorrSolutionsLayout *layout);
void xcorr_solutions_clear (XcorrSolutions *solutions);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (XcorrSolutions, xcorr_solutions_clear)

typedef struct XcorrSolutionsWriter XcorrSolutionsWriter;

/* Copies what it needs of @layout. */
XcorrSolutionsWriter *xcorr_solutions_writer_new (
    const gchar *path, const XcorrSolutionsLayout *layout, GError **error);
gboolean xcorr_solutions_writer_add (XcorrSolutionsWriter *writer,
    const XcorrSolutions *solutions, GError **error);
/* Closes the file, which is complete only if this succeeds. */
gboolean xcorr_solutions_writer_finish (
    XcorrSolutionsWriter *writer, GError **error);
void xcorr_solutions_writer_free (XcorrSolutionsWriter *writer);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (
    XcorrSolutionsWriter, xcorr_solutions_writer_free)

typedef struct XcorrSolutionsReader XcorrSolutionsReader;

/* Errors name the file. One without a cadence is an error too. */
XcorrSolutionsReader *xcorr_solutions_reader_new (
    const gchar *path, GError **error);
const XcorrSolutionsLayout *xcorr_solutions_reader_get_layout (
    const XcorrSolutionsReader *reader);
gsize xcorr_solutions_reader_get_n_cadences (
    const XcorrSolutionsReader *reader);
/* The cadence whose middle is nearest to the Unix time @time. */
gsize xcorr_solutions_reader_find (
    const XcorrSolutionsReader *reader, gdouble time);
/* Skips any array of @solutions that is NULL.
 * Fails on a source that the file's list lacks or that the cadence has twice,
 * on an unknown state, and on a solution that is not finite. */
gboolean xcorr_solutions_reader_read (XcorrSolutionsReader *reader,
    gsize cadence, XcorrSolutions *solutions, GError **error);
void xcorr_solutions_reader_free (XcorrSolutionsReader *reader);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (
    XcorrSolutionsReader, xcorr_solutions_reader_free)
