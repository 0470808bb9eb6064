/* What paircount and twopoint share: the properties that say how pairs are
 * binned, catalogues as points, counts, and the description of a result. */
#pragma once

#include "gst/xcorr/slab.h"
#include "kernels/paircount/paircount.h"
#include "kernels/runtime/format.h"
#include "plugin/content/table.h"
#include "plugin/files/checkpoint.h"
#include "plugin/ranks/shard.h"

typedef enum {
  XCORR_METHOD_EXACT,
  XCORR_METHOD_PIXELS,
  XCORR_METHOD_GRID,
} XcorrCountMethod;

/* The checkpoint of a run, which outlasts any one XcorrCounting. */
typedef struct {
  GstXcorrCheckpointSettings settings;
  GstXcorrCheckpoint *checkpoint; /* NULL unless it is in use */
  guint n_counts;
} XcorrCountMemory;

/* An element's change_state leaves it to this to call its @parent's. */
GstStateChangeReturn xcorr_count_memory_change_state (XcorrCountMemory *memory,
    GstElement *element, GstElementClass *parent, GstStateChange transition);

/* The members of the shared properties; an element's instance holds one. */
typedef struct {
  gint mode; /* XcPairMode */
  gchar *bins[XC_PAIR_MAX_BINNINGS];
  gchar *box;
  gint line_of_sight;
  gdouble aperture_deg;
  gdouble omega_m;
  gdouble omega_lambda;
  gdouble w;
  gint method; /* XcorrCountMethod */
  guint pixels;
  guint grid;
  guint regions;
  GstXcorrShard shard;
  XcorrCountMemory memory;
} XcorrCountSettings;

/* Installs them on the XcorrCountSettings at @offset of the instance. A class
 * with its own change_state must have set that. */
void xcorr_count_settings_install (gpointer klass, gsize offset);

typedef struct XcorrCounting XcorrCounting;

/* From configure: checks the settings against the catalogues, and plans.
 * @streams has NULL for an input that is not there, and @names says what errors
 * call each. The catalogue numbered @region_source shapes the regions that the
 * property `regions` asks for. @context and @settings must outlast the result.
 */
XcorrCounting *xcorr_counting_new (XcContext *context,
    XcorrCountSettings *settings, const GstXcorrStream *const *streams,
    const gchar *const *names, guint n_inputs, guint region_source,
    GError **error);
void xcorr_counting_free (XcorrCounting *counting);

/* The settings as they were understood. */
const XcPairSpec *xcorr_counting_get_spec (const XcorrCounting *counting);
gsize xcorr_counting_n_bins (const XcorrCounting *counting);

/* From process: checks the values of the whole catalogues in @slabs, turns them
 * into points and gives them regions. The slabs must outlast the counts.
 * Ranks that share the work must all have the same. */
gboolean xcorr_counting_load (
    XcorrCounting *counting, const GstXcorrSlab *const *slabs, GError **error);

/* The rows first, first + step, ... of an input; { input, 0, 1 } is all. */
typedef struct {
  guint input;
  gsize first;
  gsize step;
} XcorrSample;

/* Arrays of [1 + n_regions]: all points, then those of each region. */
typedef struct {
  guint64 *n_points;
  gdouble *weights;
  gdouble *squared_weights;
} XcorrSampleSums;

/* Of the loaded catalogues; 0 without regions. */
gsize xcorr_counting_n_regions (const XcorrCounting *counting);
/* The length of the arrays of an XcPairCounts. */
gsize xcorr_counting_n_values (const XcorrCounting *counting);
/* What the catalogues call each region, rising; the regions that the property
 * `regions` makes are 0, 1, ... They last until the next load. */
const gint32 *xcorr_counting_region_labels (const XcorrCounting *counting);
/* Fills the caller's arrays. The sums are the same on both back ends. */
gboolean xcorr_counting_sum (XcorrCounting *counting, XcorrSample sample,
    const XcorrSampleSums *sums, GError **error);

/* The next counts are the part from @from to @to of the element's progress. */
void xcorr_counting_set_progress (
    XcorrCounting *counting, gdouble from, gdouble to);
/* Counts the pairs by the chosen method; @second may be NULL. The
 * approximate methods give counts that are normalised as the exact ones are.
 * Ranks share the work, and each gets the whole result. */
gboolean xcorr_counting_count (XcorrCounting *counting,
    const XcorrSample *first, const XcorrSample *second,
    const XcPairCounts *counts, GError **error);

/* The weight sums of an XcPairCounts before they are rounded. */
typedef struct {
  XcExact *values;
  gint exponent;
} XcorrExactSums;

/* For method=exact: only this rank's share of such a count. */
gboolean xcorr_counting_count_share (XcorrCounting *counting,
    const XcorrSample *first, const XcorrSample *second,
    const XcPairCounts *counts, XcorrExactSums *sums, GError **error);
/* With shard=auto or a checkpoint, tells the bus how many separations this rank
 * has tested since the load. */
void xcorr_counting_post_work (
    const XcorrCounting *counting, GstElement *element);

/* Starts @output afresh as a table whose first plane, @name, has an axis for
 * each binning, and adds the planes of edges, their labels and the notes that
 * record the settings: two counts of the same points are the same if all these
 * notes are. Returns: (transfer full): the names of the edges'
 * columns, separated by spaces, or NULL. */
gchar *xcorr_counting_describe (const XcorrCounting *counting,
    GstXcorrStream *output, const gchar *name, XcFormat format, GError **error);
/* Writes those planes of edges. */
gboolean xcorr_counting_fill_edges (
    const XcorrCounting *counting, GstXcorrSlab *slab);
/* Adds the notes NAME-points, NAME-weights, NAME-squared-weights and
 * NAME-checksum (16 hexadecimal digits) of a loaded catalogue. paircount's
 * names are those of its pads, `sink` and `reference`. */
gboolean xcorr_counting_note_catalog (XcorrCounting *counting, guint input,
    const gchar *name, GstXcorrStream *output, GError **error);

/* What paircount calls its results. The main table has the edges, NPAIRS and
 * WSUM. The table REGIONS has REGION, the edges, and those two columns with
 * the suffixes WITHIN (both ends in the region) and ACROSS (one end). */
#define XCORR_COUNTS_TABLE "counts"
#define XCORR_COUNTS_REGIONS "regions"
#define XCORR_COUNTS_REGION "region"
#define XCORR_COUNTS_NPAIRS "npairs"
#define XCORR_COUNTS_WSUM "wsum"
#define XCORR_COUNTS_WITHIN "_within"
#define XCORR_COUNTS_ACROSS "_across"
