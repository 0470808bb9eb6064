/**
 * SECTION:element-solutionsrc
 *
 * Reads a part of calibrator's solutions, to be plotted or listed.
 *
 * Output: a table, with planes on [time][source] or on [band][tile].
 *
 * |[
 * gst-launch-1.0 solutionsrc location=solutions.h5 part=gains
 *     ! plotsink table=phase location=phase.png
 * ]|
 */
#include "elements/imaging/solution-table.h"
#include "gst/xcorr/define.h"
#include "gst/xcorr/file-source.h"
#include "gst/xcorr/properties.h"

struct _GstSolutionSrc {
  GstXcorrFileSource parent;

  XcorrSolutionChoice choice;

  XcorrSolutionTable *table;
};

GST_XCORR_DEFINE_ELEMENT (solutionsrc, GstSolutionSrc, gst_solution_src,
    SOLUTION_SRC, GstXcorrFileSource, GST_XCORR_TYPE_FILE_SOURCE)

GST_XCORR_DEFINE_ENUM (part_get_type, "GstXcorrSolutionPart",
    { XCORR_PART_OFFSETS, "Offsets and amplitudes against time", "offsets" },
    { XCORR_PART_GAINS, "Direction-independent gains", "gains" },
    { XCORR_PART_JONES, "Jones matrices toward one source", "jones" })

static gboolean
open_source (GstXcorrFileSource *source, const gchar *location,
    GstXcorrStream *output, GError **error)
{
  GstSolutionSrc *self = GST_SOLUTION_SRC (source);

  self->table =
      xcorr_solution_table_new (location, &self->choice, output, error);
  return self->table != NULL;
}

static gboolean
fill (GstXcorrSource *source, guint64 array, GstXcorrSlab *slab, GError **error)
{
  return xcorr_solution_table_fill (
      GST_SOLUTION_SRC (source)->table, slab, error);
}

static void
close_source (GstXcorrSource *source)
{
  g_clear_pointer (
      &GST_SOLUTION_SRC (source)->table, xcorr_solution_table_free);
}

static void
gst_solution_src_class_init (GstSolutionSrcClass *klass)
{
  GST_XCORR_FILE_SOURCE_CLASS (klass)->open = open_source;
  GST_XCORR_SOURCE_CLASS (klass)->fill = fill;
  GST_XCORR_SOURCE_CLASS (klass)->close = close_source;

  GST_XCORR_ADD_PROPERTY (klass, offsetof (GstSolutionSrc, choice.part), enum,
      "part", "Part", "Which solutions to read", part_get_type (),
      XCORR_PART_OFFSETS);
  GST_XCORR_ADD_PROPERTY (klass, offsetof (GstSolutionSrc, choice.names),
      string, "select-sources", "Select sources",
      "Sources, with ; between them; unset gives the offsets of all, or the "
      "Jones matrices of the first",
      NULL);
  GST_XCORR_ADD_PROPERTY (klass, offsetof (GstSolutionSrc, choice.cadence),
      int64, "cadence", "Cadence",
      "Of gains or Jones matrices, from 0; -1 is the last", -1, G_MAXINT64, -1);
  gst_element_class_set_static_metadata (GST_ELEMENT_CLASS (klass),
      "Calibration solutions source", "Source/File/Radio",
      "Reads offsets, gains or Jones matrices from a solutions file, as a "
      "table",
      "The gst-xcorr authors");
}

static void
gst_solution_src_init (GstSolutionSrc *self)
{
}
