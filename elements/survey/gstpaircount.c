/* paircount: the histogram of the pairs in one catalogue, or between two.
 *
 * In:  sink, and optionally reference: catalogues, or plain arrays of points
 * Out: a table of npairs and wsum in each bin, and in each jackknife region
 *
 *   catalogsrc location=box.txt columns=x,y,z
 *       ! paircount mode=r bins=log:0.1:25:20 box=100 ! tablesink
 * location=dd.txt
 */
#include "elements/survey/counting.h"
#include "gst/xcorr/define.h"
#include "gst/xcorr/element.h"
#include "plugin/base/forecast.h"
#include "plugin/error.h"
#include "plugin/ranks/exact-sum.h"

#define NPAIRS XCORR_COUNTS_NPAIRS
#define WSUM XCORR_COUNTS_WSUM
#define REGION XCORR_COUNTS_REGION

enum {
  SINK,
  REFERENCE,
  N_INPUTS
};

static const gchar *const pad_names[N_INPUTS] = { "sink", "reference" };

/* The planes of numbers and of weights, in the order of an XcPairCounts. */
static const gchar *const layers[][2] = {
  { NPAIRS, WSUM },
  { NPAIRS XCORR_COUNTS_WITHIN, WSUM XCORR_COUNTS_WITHIN },
  { NPAIRS XCORR_COUNTS_ACROSS, WSUM XCORR_COUNTS_ACROSS },
};

struct _GstPaircount {
  GstXcorrElement parent;

  XcorrCountSettings settings;

  XcorrCounting *counting;
  GstXcorrStream *outline; /* all of the output that the data does not decide */
  gchar *edge_columns;
  XcPairCounts counts;
  XcorrExactSums exact; /* only of a part */
};

GST_XCORR_DEFINE_ELEMENT (paircount, GstPaircount, gst_paircount, PAIRCOUNT,
    GstXcorrElement, GST_XCORR_TYPE_ELEMENT)

static gboolean
describe_counts (GstPaircount *self, GstXcorrStream *output, GError **error)
{
  self->edge_columns = xcorr_counting_describe (
      self->counting, output, NPAIRS, XC_FORMAT_U64, error);
  if (self->edge_columns == NULL)
    return FALSE;

  g_autofree gchar *axes = gst_xcorr_info_plane_axes (&output->info, 0);
  g_autofree gchar *columns =
      g_strjoin (" ", self->edge_columns, NPAIRS, WSUM, NULL);
  output->info.planes[0].merge = GST_XCORR_MERGE_SUM;
  gst_xcorr_stream_add_table (output, XCORR_COUNTS_TABLE, columns);
  gst_xcorr_stream_set_label (output, NPAIRS, "pairs", NULL);
  gst_xcorr_stream_set_label (output, WSUM, "weighted pairs", NULL);
  return gst_xcorr_info_add_plane (
      &output->info, WSUM, XC_FORMAT_F64, axes, GST_XCORR_MERGE_SUM, error);
}

static gboolean
describe_regions (
    const GstPaircount *self, GstXcorrStream *output, GError **error)
{
  GstXcorrInfo *info = &output->info;
  g_autofree gchar *bin_axes = gst_xcorr_info_plane_axes (info, 0);
  g_autofree gchar *axes = g_strconcat (REGION ":", bin_axes, NULL);
  g_autoptr (GString) columns = g_string_new (self->edge_columns);

  if (!gst_xcorr_info_add_axis (info, REGION, self->counts.n_regions, error) ||
      !gst_xcorr_info_add_plane (
          info, REGION, XC_FORMAT_I32, REGION, GST_XCORR_MERGE_JOIN, error))
    return FALSE;
  g_string_append (columns, " " REGION);

  for (gsize i = 1; i < G_N_ELEMENTS (layers); i++) {
    if (!gst_xcorr_info_add_plane (info, layers[i][0], XC_FORMAT_U64, axes,
            GST_XCORR_MERGE_SUM, error) ||
        !gst_xcorr_info_add_plane (info, layers[i][1], XC_FORMAT_F64, axes,
            GST_XCORR_MERGE_SUM, error))
      return FALSE;
    g_string_append_printf (columns, " %s %s", layers[i][0], layers[i][1]);
  }
  gst_xcorr_stream_add_table (output, XCORR_COUNTS_REGIONS, columns->str);
  return TRUE;
}

/* A rank sends its share of an exact count. The approximate methods round on
 * the way, so their ranks merge at once and each sends the whole. */
static GstXcorrPart
part_of (const GstPaircount *self)
{
  return gst_xcorr_shard_take (&self->settings.shard,
      self->settings.method == XCORR_METHOD_EXACT ? GST_XCORR_PART_WORK
                                                  : GST_XCORR_PART_COPY);
}

static gboolean
configure (GstXcorrElement *element, const GstXcorrStream *const *inputs,
    GstXcorrStream *output, GError **error)
{
  GstPaircount *self = GST_PAIRCOUNT (element);
  const guint region_source = inputs[REFERENCE] != NULL ? REFERENCE : SINK;

  gst_xcorr_element_want_whole_arrays (element);
  gst_xcorr_element_drop_other_planes (element);
  self->counting = xcorr_counting_new (GST_XCORR_CONTEXT_OF (element),
      &self->settings, inputs, pad_names, N_INPUTS, region_source, error);
  if (self->counting == NULL || !describe_counts (self, output, error))
    return FALSE;

  const GstXcorrPart part = part_of (self);
  gst_xcorr_stream_set_part (output, &part);
  self->outline = gst_xcorr_stream_copy (output);

  g_autofree gchar *of_regions = g_strjoin (" ", REGION, layers[1][0],
      layers[1][1], layers[2][0], layers[2][1], NULL);
  return gst_xcorr_forecast_send (
      GST_ELEMENT (self), output, XCORR_COUNTS_REGIONS, of_regions, error);
}

static void
free_counts (GstPaircount *self)
{
  g_clear_pointer (&self->counts.n_pairs, g_free);
  g_clear_pointer (&self->counts.weight_sums, g_free);
  g_clear_pointer (&self->exact.values, g_free);
}

static gboolean
allocate_counts (GstPaircount *self, GError **error)
{
  const gsize n_regions = xcorr_counting_n_regions (self->counting);
  const gsize n_bins = xcorr_counting_n_bins (self->counting);
  const gsize length = xcorr_counting_n_values (self->counting);
  const gboolean is_share = part_of (self).kind == GST_XCORR_PART_WORK;

  if (self->counts.n_pairs != NULL && self->counts.n_regions == n_regions)
    return TRUE;
  free_counts (self);
  self->counts = (XcPairCounts){ n_regions, g_try_new (guint64, length),
    g_try_new (gdouble, length) };
  self->exact.values = is_share ? g_try_new (XcExact, length) : NULL;
  return (self->counts.n_pairs != NULL && self->counts.weight_sums != NULL &&
             (!is_share || self->exact.values != NULL)) ||
      gst_xcorr_fail (error, GST_XCORR_ERROR_MEMORY,
          "there is no memory for %zu bins in %zu regions; ask for fewer",
          n_bins, MAX (n_regions, 1));
}

static gboolean
count (GstPaircount *self, gboolean is_cross, GError **error)
{
  static const XcorrSample whole[N_INPUTS] = { { SINK, 0, 1 },
    { REFERENCE, 0, 1 } };
  const XcorrSample *second = is_cross ? &whole[REFERENCE] : NULL;

  if (self->exact.values != NULL)
    return xcorr_counting_count_share (self->counting, &whole[SINK], second,
        &self->counts, &self->exact, error);
  return xcorr_counting_count (
      self->counting, &whole[SINK], second, &self->counts, error);
}

static gboolean
describe_twins (
    const GstPaircount *self, GstXcorrStream *output, GError **error)
{
  for (gsize i = 0; i < G_N_ELEMENTS (layers); i++)
    if (gst_xcorr_info_find_plane (&output->info, layers[i][1]) >= 0 &&
        !gst_xcorr_stream_add_exact_twin (
            output, layers[i][1], self->exact.exponent, error))
      return FALSE;
  return TRUE;
}

static gboolean
describe_counted (
    GstPaircount *self, const GstXcorrSlab *const *inputs, GError **error)
{
  g_autoptr (GstXcorrStream) output = gst_xcorr_stream_copy (self->outline);

  for (guint i = 0; i < N_INPUTS; i++)
    if (inputs[i] != NULL &&
        !xcorr_counting_note_catalog (
            self->counting, i, pad_names[i], output, error))
      return FALSE;
  return (self->counts.n_regions == 0 ||
             describe_regions (self, output, error)) &&
      (self->exact.values == NULL || describe_twins (self, output, error)) &&
      gst_xcorr_element_describe_again (
          GST_XCORR_ELEMENT (self), output, error);
}

static gboolean
fill_plane (XcContext *context, GstXcorrSlab *slab, const gchar *name,
    gconstpointer values)
{
  const gint plane = gst_xcorr_info_find_plane (slab->info, name);

  return plane < 0 ||
      xc_upload (
          context, slab->planes[plane], values, slab->layout.sizes[plane]);
}

static gboolean
fill (GstXcorrElement *element, GstXcorrSlab *slab, gpointer user_data,
    GError **error)
{
  const GstPaircount *self = GST_PAIRCOUNT (element);
  XcContext *context = GST_XCORR_CONTEXT_OF (element);
  const gsize n_bins = xcorr_counting_n_bins (self->counting);
  const XcPairCounts *counts = &self->counts;

  for (gsize i = 0; i < G_N_ELEMENTS (layers); i++) {
    const gsize start = i == 0 ? 0 : (1 + (i - 1) * counts->n_regions) * n_bins;
    g_autofree gchar *twin =
        g_strconcat (layers[i][1], GST_XCORR_EXACT_SUFFIX, NULL);

    if (!fill_plane (context, slab, layers[i][0], counts->n_pairs + start) ||
        !fill_plane (
            context, slab, layers[i][1], counts->weight_sums + start) ||
        (self->exact.values != NULL &&
            !fill_plane (context, slab, twin, self->exact.values + start)))
      return FALSE;
  }
  return fill_plane (context, slab, REGION,
             xcorr_counting_region_labels (self->counting)) &&
      xcorr_counting_fill_edges (self->counting, slab);
}

static gboolean
process (
    GstXcorrElement *element, const GstXcorrSlab *const *inputs, GError **error)
{
  GstPaircount *self = GST_PAIRCOUNT (element);

  if (!xcorr_counting_load (self->counting, inputs, error) ||
      !allocate_counts (self, error) ||
      !count (self, inputs[REFERENCE] != NULL, error))
    return FALSE;
  xcorr_counting_post_work (self->counting, GST_ELEMENT (self));
  return describe_counted (self, inputs, error) &&
      gst_xcorr_element_push (element, 0,
          gst_xcorr_info_length (&self->outline->info), fill, NULL, error);
}

static void
release (GstXcorrElement *element)
{
  GstPaircount *self = GST_PAIRCOUNT (element);

  g_clear_pointer (&self->counting, xcorr_counting_free);
  g_clear_pointer (&self->outline, gst_xcorr_stream_unref);
  g_clear_pointer (&self->edge_columns, g_free);
  free_counts (self);
}

static GstStateChangeReturn
change_state (GstElement *element, GstStateChange transition)
{
  return xcorr_count_memory_change_state (
      &GST_PAIRCOUNT (element)->settings.memory, element,
      gst_paircount_parent_class, transition);
}

static void
gst_paircount_class_init (GstPaircountClass *klass)
{
  GstXcorrElementClass *base = GST_XCORR_ELEMENT_CLASS (klass);

  base->configure = configure;
  base->process = process;
  base->release = release;
  GST_ELEMENT_CLASS (klass)->change_state = change_state;
  gst_xcorr_element_class_add_input (
      base, pad_names[SINK], GST_XCORR_INPUT_ALWAYS, GST_XCORR_INPUT_IN_STEP);
  gst_xcorr_element_class_add_input (base, pad_names[REFERENCE],
      GST_XCORR_INPUT_OPTIONAL, GST_XCORR_INPUT_IN_STEP_OR_FIXED);
  xcorr_count_settings_install (klass, offsetof (GstPaircount, settings));
  gst_xcorr_class_set_memory_advice (klass,
      "use fewer bins or regions, a smaller grid, or fewer points with "
      "catalogsrc's where or max-rows");
  gst_element_class_set_static_metadata (GST_ELEMENT_CLASS (klass),
      "Pair counter", "Filter/Analyzer/Array",
      "Counts the pairs of one catalogue or two, in bins of separation",
      "The gst-xcorr authors");
}

static void
gst_paircount_init (GstPaircount *self)
{
}
