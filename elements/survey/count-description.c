/* The axes, edges and notes of a table of counts, or of what is made of them.
 */
#include "elements/survey/bins.h"
#include "elements/survey/counting-private.h"
#include "elements/survey/number-text.h"
#include "plugin/content/notes.h"

static const gchar *const edge_suffixes[] = { "_lo", "_hi" };

static gchar *
box_to_string (const XcorrCountPlan *plan)
{
  const gdouble *box = plan->spec.box;
  g_autofree gchar *x = xcorr_number_to_string (box[0]);
  g_autofree gchar *y = xcorr_number_to_string (box[1]);
  g_autofree gchar *z = xcorr_number_to_string (box[2]);

  if (!xcorr_count_plan_is_periodic (plan))
    return g_strdup ("none");
  if (box[0] == box[1] && box[0] == box[2])
    return g_steal_pointer (&x);
  return g_strjoin ("x", x, y, z, NULL);
}

static void
note_settings (const XcorrCountPlan *plan, GstXcorrStream *output)
{
  const XcPairSpec *spec = &plan->spec;
  const gchar *method = xcorr_method_name (plan->method);
  g_autofree gchar *box = box_to_string (plan);

  gst_xcorr_stream_set_note (output, "mode", xcorr_mode_name (spec->mode));
  for (guint i = 0; i < spec->n_binnings; i++) {
    g_autofree gchar *edges = xcorr_bins_to_string (&spec->binnings[i]);

    gst_xcorr_stream_set_note (output, xcorr_bins_property_name (i), edges);
  }
  if (!plan->uses_angles)
    gst_xcorr_stream_set_note (output, "box", box);
  if (spec->mode == XC_PAIRS_RP_PI || spec->mode == XC_PAIRS_S_MU)
    gst_xcorr_stream_set_note (
        output, "los", xcorr_line_of_sight_name (spec->line_of_sight));
  if (spec->mode == XC_PAIRS_RADIAL)
    xcorr_note_number (output, "aperture-deg", spec->aperture_deg);
  if (plan->has_cosmology) {
    xcorr_note_number (output, "omega-m", plan->cosmology.omega_m);
    xcorr_note_number (output, "omega-lambda", plan->cosmology.omega_lambda);
    xcorr_note_number (output, "w", plan->cosmology.w);
  }
  gst_xcorr_stream_set_note (output, "method", method);
  if (plan->method != XCORR_METHOD_EXACT)
    xcorr_note_number (output, method, plan->resolution);
  if (plan->regions > 0)
    xcorr_note_number (output, "regions", plan->regions);
}

/* A length has a known unit only if it comes from a redshift. */
static const gchar *
unit_of (const XcorrCounting *counting, const gchar *quantity)
{
  if (g_str_equal (quantity, "theta"))
    return "deg";
  for (guint i = 0; i < counting->n_inputs; i++) {
    const XcorrPointSource *source = &counting->sources[i];

    if (xcorr_point_source_has_depth (source, GST_XCORR_ROLE_REDSHIFT) ||
        xcorr_point_source_has_depth (source, GST_XCORR_ROLE_CZ))
      return g_str_equal (quantity, "mu") ? NULL : "Mpc/h";
  }
  return NULL;
}

/* Only the user's own fields say anything of the result. */
static gboolean
start_table (const XcorrCountPlan *plan, GstXcorrStream *output,
    XcFormat format, GError **error)
{
  const GstXcorrInfo old = output->info;
  GstXcorrInfo *info = &output->info;
  const gchar *names[XC_PAIR_MAX_BINNINGS + 1] = { NULL };
  guint64 sizes[XC_PAIR_MAX_BINNINGS];

  for (guint i = 0; i < plan->spec.n_binnings; i++) {
    names[i] = plan->quantities[i].name;
    sizes[i] = plan->spec.binnings[i].n_bins;
  }

  g_autofree gchar *axes = g_strjoinv (":", (gchar **) names);
  if (!gst_xcorr_info_init (info, GST_XCORR_TABLE, format, axes,
          plan->spec.n_binnings, sizes, error))
    return FALSE;
  for (guint i = 0; i < old.n_fields; i++)
    if (g_str_has_prefix (old.fields[i].name, "x-"))
      info->fields[info->n_fields++] = old.fields[i];
  gst_structure_remove_all_fields (output->metadata);
  return TRUE;
}

gchar *
xcorr_counting_describe (const XcorrCounting *counting, GstXcorrStream *output,
    const gchar *name, XcFormat format, GError **error)
{
  const XcorrCountPlan *plan = &counting->plan;
  g_autoptr (GString) columns = g_string_new (NULL);

  if (!start_table (plan, output, format, error) ||
      !gst_xcorr_info_name_first_plane (&output->info, name, error))
    return NULL;

  for (guint i = 0; i < plan->spec.n_binnings; i++) {
    const XcorrQuantity *quantity = &plan->quantities[i];

    for (guint side = 0; side < 2; side++) {
      g_autofree gchar *column =
          g_strconcat (quantity->name, edge_suffixes[side], NULL);

      if (!gst_xcorr_info_add_plane (&output->info, column, XC_FORMAT_F64,
              quantity->name, GST_XCORR_MERGE_JOIN, error))
        return NULL;
      g_string_append_printf (
          columns, "%s%s", columns->len > 0 ? " " : "", column);
    }
    gst_xcorr_stream_set_label (output, quantity->name, quantity->label,
        unit_of (counting, quantity->name));
  }
  note_settings (plan, output);
  return g_strdup (columns->str);
}

gboolean
xcorr_counting_fill_edges (const XcorrCounting *counting, GstXcorrSlab *slab)
{
  const XcorrCountPlan *plan = &counting->plan;

  for (guint i = 0; i < plan->spec.n_binnings; i++)
    for (guint side = 0; side < 2; side++) {
      const XcBinning *binning = &plan->spec.binnings[i];
      g_autofree gchar *column =
          g_strconcat (plan->quantities[i].name, edge_suffixes[side], NULL);

      if (!xc_upload (counting->element_context,
              gst_xcorr_slab_plane (slab, column), binning->edges + side,
              binning->n_bins * sizeof (gdouble)))
        return FALSE;
    }
  return TRUE;
}

gboolean
xcorr_counting_note_catalog (XcorrCounting *counting, guint input,
    const gchar *name, GstXcorrStream *output, GError **error)
{
  const gsize length = 1 + counting->n_regions;
  g_autofree guint64 *n_points = g_new (guint64, length);
  g_autofree gdouble *weights = g_new (gdouble, length);
  g_autofree gdouble *squares = g_new (gdouble, length);

  if (!xcorr_counting_sum (counting, (XcorrSample){ input, 0, 1 },
          &(XcorrSampleSums){ n_points, weights, squares }, error))
    return FALSE;

  const struct {
    const gchar *suffix;
    gchar *text;
  } notes[] = {
    { "points", xcorr_number_to_string ((gdouble) n_points[0]) },
    { "weights", xcorr_number_to_string (weights[0]) },
    { "squared-weights", xcorr_number_to_string (squares[0]) },
    { "checksum",
        g_strdup_printf (
            "%016" G_GINT64_MODIFIER "x", counting->sources[input].checksum) },
  };
  for (gsize i = 0; i < G_N_ELEMENTS (notes); i++) {
    g_autofree gchar *note = g_strjoin ("-", name, notes[i].suffix, NULL);

    gst_xcorr_stream_set_note (output, note, notes[i].text);
    g_free (notes[i].text);
  }
  return TRUE;
}
