/* gridder: weights visibilities and spreads them over regular grids.
 *
 * In:  phased visibilities with uvw
 * Out: grids for imager, [layer][pol][u][v]
 *
 *   vissrc location=obs.uvh5 ! gridder size=256 pixel-arcsec=240 ! imager
 *       ! polconverter beam=none ! skymapsink location=dirty.fits
 */
#include "elements/imaging/downstream.h"
#include "elements/imaging/gridder-settings.h"
#include "elements/imaging/gridder-tiles.h"
#include "elements/imaging/held-rows.h"
#include "elements/imaging/uv-grid.h"
#include "gst/xcorr/define.h"
#include "gst/xcorr/filter.h"
#include "gst/xcorr/properties.h"
#include "kernels/astrometry/astrometry.h"
#include "plugin/content/notes.h"
#include "plugin/content/sky-image.h"
#include "plugin/content/visibility.h"
#include "plugin/error.h"
#include "plugin/ranks/channel-share.h"

#define CUDA_SLAB_BYTES (G_GUINT64_CONSTANT (1) << 30)
#define CPU_SLAB_BYTES (64 << 20)
/* With natural weights, images of parts of a stream add up to that of all. */
#define MOST_HELD_BYTES ((gsize) 2 << 30)
/* An RMS phase error at the image's edge, in radians, that is worth a warning.
 */
#define NOTABLE_PHASE 0.5

GST_XCORR_DEFINE_ENUM (weighting_get_type, "GstGridderWeighting",
    { XC_WEIGHTING_NATURAL, "The samples' own weights", "natural" },
    { XC_WEIGHTING_UNIFORM, "Divided by the density of weight", "uniform" },
    { XC_WEIGHTING_BRIGGS, "Between those, by robustness", "briggs" })
GST_XCORR_DEFINE_ENUM (w_correction_get_type, "GstGridderWCorrection",
    { XC_W_SNAPSHOT, "Image the array's plane, in a slant projection",
        "snapshot" },
    { XC_W_STACK, "Exact, from a stack of grids", "stack" },
    { XC_W_NONE, "Take w as 0", "none" })
GST_XCORR_DEFINE_ENUM (window_get_type, "GstGridderKernel",
    { XCORR_WINDOW_SEMICIRCLE, "The exponential of a semicircle",
        "semicircle" },
    { XCORR_WINDOW_SPHEROIDAL, "The prolate spheroidal function",
        "spheroidal" })

struct _GstGridder {
  GstXcorrFilter parent;

  XcorrGridderSettings settings;
  gint arrays_per_image;

  XcorrGridderJob job;
  GstXcorrGroup *group; /* NULL unless other ranks have other channels */
  XcGridder *plan;
  XcScratch frequencies;
  GstXcorrStream *output;
  guint64 n_images;
  gsize n_arrays; /* of an image; 0 is all */
  XcorrHeldRows held;
  GstClockTime start_time, end_time;
  gboolean has_input;
};

GST_XCORR_DEFINE_ELEMENT (gridder, GstGridder, gst_gridder, GRIDDER,
    GstXcorrFilter, GST_XCORR_TYPE_FILTER)

/* Returns the middle of the band. */
static gdouble
combine_channels (GstXcorrStream *output, const GstXcorrChannels *channels)
{
  gdouble low = INFINITY, high = -INFINITY;

  for (gsize i = 0; i < channels->count; i++) {
    low = MIN (low, channels->frequencies[i] - fabs (channels->widths[i]) / 2);
    high =
        MAX (high, channels->frequencies[i] + fabs (channels->widths[i]) / 2);
  }
  gst_xcorr_stream_set_channels (output,
      &(GstXcorrChannels){
          1, &(gdouble){ (low + high) / 2 }, &(gdouble){ high - low } });
  return (low + high) / 2;
}

static void
note_choice (GstXcorrStream *output, const gchar *name, GType type, gint value)
{
  g_autoptr (GEnumClass) choices = g_type_class_ref (type);

  gst_xcorr_stream_set_note (
      output, name, g_enum_get_value (choices, value)->value_nick);
}

static void
drop_other_planes (GstGridder *self, const GstXcorrInfo *input)
{
  gst_xcorr_element_drop_other_planes (GST_XCORR_ELEMENT (self));
  if (gst_xcorr_info_find_plane (input, GST_XCORR_PLANE_IONOSPHERE) >= 0 &&
      xcorr_feeds_regridder (GST_ELEMENT (self)))
    GST_ELEMENT_WARNING (self, STREAM, FORMAT,
        ("the stream's ionospheric offsets end here, so regridder cannot undo "
         "them; they pass with arrays-per-image=1 and w-correction=snapshot or "
         "none"),
        (NULL));
}

static gboolean
describe_grids (GstGridder *self, GstXcorrStream *output, GError **error)
{
  const XcGridGeometry *geometry = xc_gridder_geometry (self->plan);

  return xcorr_uv_grid_describe (&output->info, geometry, self->job.products,
             self->job.pixel_arcsec, self->n_images, error) &&
      (!self->job.uses_tiles ||
          xcorr_uv_grid_add_factors (&output->info, geometry, error));
}

static gboolean
configure (GstXcorrFilter *filter, const GstXcorrStream *input,
    GstXcorrStream *output, GError **error)
{
  static const gchar *const spent[] = { GST_XCORR_SIGN, GST_XCORR_VALUES,
    GST_XCORR_WEIGHTS_ARE, GST_XCORR_SAMPLE_PERIOD_S, GST_XCORR_FIRST_SAMPLE };
  GstGridder *self = GST_GRIDDER (filter);
  const XcGridderSetup *setup = &self->job.setup;
  g_auto (GstXcorrChannels) channels = { 0 };

  if (!gst_xcorr_visibility_info_check (&input->info, error) ||
      !gst_xcorr_stream_get_channels (input, &channels, error) ||
      !xcorr_gridder_job_init (&self->job, GST_ELEMENT (self), &self->settings,
          input, &channels, error) ||
      !gst_xcorr_join_channel_group (
          GST_ELEMENT (self), input, &self->group, error))
    return FALSE;
  GST_INFO_OBJECT (self, "a grid of %d, a support of %d and a beta of %g",
      setup->grid.length, setup->grid.window.support, setup->grid.window.beta);

  self->n_images = setup->combines_channels ? 1 : channels.count;
  self->n_arrays = self->arrays_per_image >= 0
      ? (gsize) self->arrays_per_image
      : (gsize) gst_xcorr_info_has_field (&input->info, GST_XCORR_CADENCE_S);
  if (self->n_arrays != 1 || setup->combines_channels)
    gst_xcorr_element_want_whole_arrays (GST_XCORR_ELEMENT (self));
  if (self->n_arrays != 1 || setup->w_correction == XC_W_STACK)
    drop_other_planes (self, &input->info);

  for (gsize i = 0; i < G_N_ELEMENTS (spent); i++)
    gst_xcorr_info_remove_field (&output->info, spent[i]);

  const gdouble combined_hz =
      setup->combines_channels ? combine_channels (output, &channels) : 0;
  note_choice (output, "weighting", weighting_get_type (), setup->weighting);
  note_choice (
      output, "w-correction", w_correction_get_type (), setup->w_correction);
  if (self->job.uses_tiles)
    gst_xcorr_stream_set_note (output, "baseline-kernels", "true");

  self->plan = xc_gridder_plan (GST_XCORR_CONTEXT_OF (self), setup);
  if (self->plan == NULL || !describe_grids (self, output, error) ||
      (self->job.uses_tiles &&
          !xcorr_gridder_use_tiles (GST_XCORR_CONTEXT_OF (self), self->plan,
              input, combined_hz, error)))
    return FALSE;
  self->output = gst_xcorr_stream_copy (output);
  return xc_scratch_upload (GST_XCORR_CONTEXT_OF (self), &self->frequencies,
      channels.frequencies, channels.count * sizeof (gdouble));
}

/* @user_data points at the layer of the first image that was sorted. */
static gboolean
fill (GstXcorrElement *element, GstXcorrSlab *slab, gpointer user_data,
    GError **error)
{
  GstGridder *self = GST_GRIDDER (element);
  const XcGridderOutput output = { slab->planes[0],
    gst_xcorr_slab_plane (slab, "weight"), gst_xcorr_slab_plane (slab, "slant"),
    gst_xcorr_slab_plane (slab, "span"),
    gst_xcorr_slab_plane (slab, XCORR_PLANE_FACTORS) };

  gst_xcorr_slab_set_times (slab, self->start_time, self->end_time);
  return xc_gridder_spread (GST_XCORR_CONTEXT_OF (self), self->plan,
      slab->start - *(const guint64 *) user_data, slab->end - slab->start,
      &output);
}

/* @from starts at the stream's @first_channel. */
static gboolean
grid (GstGridder *self, const XcVisibilities *from, guint64 first_channel,
    GError **error)
{
  GstXcorrElement *element = GST_XCORR_ELEMENT (self);
  XcContext *context = GST_XCORR_CONTEXT_OF (self);

  if (!xc_gridder_survey (context, self->plan, from))
    return FALSE;
  if (self->job.setup.w_correction == XC_W_STACK &&
      !(describe_grids (self, self->output, error) &&
          gst_xcorr_element_describe_again (element, self->output, error)))
    return FALSE;

  const gboolean combines = self->job.setup.combines_channels;
  const guint64 n_layers =
      (guint64) xc_grid_layers (xc_gridder_geometry (self->plan));
  const guint64 slab_layers = gst_xcorr_info_length_within (&self->output->info,
      context->backend == XC_BACKEND_CUDA ? CUDA_SLAB_BYTES : CPU_SLAB_BYTES);
  const gsize step = combines ? from->n_channels
      : n_layers > 1
      ? 1
      : XC_DIV_UP (from->n_channels, XC_DIV_UP (from->n_channels, slab_layers));

  for (gsize done = 0; done < from->n_channels; done += step) {
    const gsize count = MIN (step, from->n_channels - done);
    guint64 first = (first_channel + done) * n_layers;
    const guint64 end = first + (combines ? 1 : count) * n_layers;

    if (!xc_gridder_sort (context, self->plan, from, done, count))
      return FALSE;
    for (guint64 start = first; start < end; start += slab_layers)
      if (!gst_xcorr_element_push (element, start,
              MIN (start + slab_layers, end), fill, &first, error))
        return FALSE;
  }
  return TRUE;
}

static gboolean
grid_held (GstGridder *self, GError **error)
{
  const XcVisibilities rows = self->held.rows;

  xcorr_held_rows_forget (&self->held);
  return rows.n_rows == 0 || grid (self, &rows, 0, error);
}

static gboolean
process (GstXcorrFilter *filter, const GstXcorrSlab *input, GError **error)
{
  GstGridder *self = GST_GRIDDER (filter);
  const XcGridderSetup *setup = &self->job.setup;
  const XcVisibilities rows =
      gst_xcorr_visibilities_to_read (input, self->frequencies.data);
  const GstBuffer *buffer = input->buffer;

  self->has_input = TRUE;
  if (self->held.n_arrays == 0)
    self->start_time = GST_BUFFER_PTS (buffer);
  self->end_time =
      GST_BUFFER_PTS_IS_VALID (buffer) && GST_BUFFER_DURATION_IS_VALID (buffer)
      ? GST_BUFFER_PTS (buffer) + GST_BUFFER_DURATION (buffer)
      : GST_CLOCK_TIME_NONE;
  if (self->n_arrays == 1)
    return grid (self, &rows, input->start, error);
  if (!xcorr_held_rows_add (&self->held, GST_XCORR_CONTEXT_OF (self), &rows))
    return FALSE;

  const gboolean is_too_large = self->n_arrays == 0 &&
      self->held.n_bytes > MOST_HELD_BYTES &&
      setup->weighting == XC_WEIGHTING_NATURAL &&
      setup->w_correction != XC_W_SNAPSHOT;
  return (self->held.n_arrays != self->n_arrays && !is_too_large) ||
      grid_held (self, error);
}

static void
warn_of_losses (GstGridder *self, const XcGridderReport *report)
{
  const XcGridGeometry *geometry = &self->job.setup.grid;
  const gdouble edge = MIN (geometry->size * geometry->pixel / 2, 1);
  const gdouble phase = 2 * G_PI * report->w_left_m *
      self->job.setup.top_frequency / XC_SPEED_OF_LIGHT *
      xc_sky_depth (edge * edge);

  if (report->n_beyond_grid > 0)
    GST_ELEMENT_WARNING (self, STREAM, FAILED,
        ("%.0f of %.0f samples lie beyond the grid, which ends at %.4g "
         "wavelengths, and were left out; lower pixel-arcsec to use them, or "
         "set uv-max",
            report->n_beyond_grid, report->n_beyond_grid + report->n_used,
            0.5 / geometry->pixel),
        (NULL));
  if (phase > NOTABLE_PHASE)
    GST_ELEMENT_WARNING (self, STREAM, FAILED,
        ("the w that is left uncorrected turns phases at the image's edge by "
         "up to %.2g radians RMS, which blurs sources there; "
         "w-correction=stack is exact",
            phase),
        (NULL));
}

/* One rank's channels may well be all flagged. */
static gboolean
add_other_ranks (GstXcorrGroup *group, XcGridderReport *report, GError **error)
{
  const guint n_ranks = gst_xcorr_group_get_size (group);
  g_autofree XcGridderReport *all = g_new0 (XcGridderReport, n_ranks);

  if (!gst_xcorr_group_gather (group, report, sizeof *report, all, error))
    return FALSE;
  *report = all[0];
  for (guint rank = 1; rank < n_ranks; rank++) {
    report->n_used += all[rank].n_used;
    report->n_flagged += all[rank].n_flagged;
    report->n_outside_limits += all[rank].n_outside_limits;
    report->n_beyond_grid += all[rank].n_beyond_grid;
  }
  return TRUE;
}

static gboolean
drain (GstXcorrElement *element, GError **error)
{
  GstGridder *self = GST_GRIDDER (element);
  XcGridderReport report;

  if (!self->has_input)
    return TRUE;
  if (!grid_held (self, error) ||
      !xc_gridder_report (GST_XCORR_CONTEXT_OF (self), self->plan, &report) ||
      (self->group != NULL && !add_other_ranks (self->group, &report, error)))
    return FALSE;
  if (!gst_xcorr_group_leads (self->group))
    return TRUE;
  if (report.n_used + report.n_flagged + report.n_outside_limits +
          report.n_beyond_grid ==
      0)
    return GST_XCORR_BAD_FORMAT (error,
        "there is nothing to image: the stream has no cross-correlations, "
        "which need two antennas or more");
  if (report.n_used == 0)
    return GST_XCORR_BAD_FORMAT (error,
        "there is nothing to image: of the cross-correlations' samples, %.0f "
        "are flagged or have no weight, %.0f lie outside uv-min and uv-max, "
        "and %.0f beyond the grid, which ends at %.4g wavelengths",
        report.n_flagged, report.n_outside_limits, report.n_beyond_grid,
        0.5 / self->job.setup.grid.pixel);
  warn_of_losses (self, &report);
  return TRUE;
}

static void
release (GstXcorrElement *element)
{
  GstGridder *self = GST_GRIDDER (element);

  xc_gridder_free (GST_XCORR_CONTEXT_OF (self), g_steal_pointer (&self->plan));
  xc_scratch_free (GST_XCORR_CONTEXT_OF (self), &self->frequencies);
  xcorr_held_rows_clear (&self->held, GST_XCORR_CONTEXT_OF (self));
  g_clear_pointer (&self->output, gst_xcorr_stream_unref);
  g_clear_pointer (&self->group, gst_xcorr_group_leave);
  self->has_input = FALSE;
}

#define SETTING(member) offsetof (GstGridder, settings.member)

static void
gst_gridder_class_init (GstGridderClass *klass)
{
  GST_XCORR_FILTER_CLASS (klass)->configure = configure;
  GST_XCORR_FILTER_CLASS (klass)->process = process;
  GST_XCORR_ELEMENT_CLASS (klass)->drain = drain;
  GST_XCORR_ELEMENT_CLASS (klass)->release = release;

  GST_XCORR_ADD_PROPERTY (klass, SETTING (size), uint, "size", "Size",
      "Pixels along a side of the image", 1, XCORR_MOST_IMAGE_SIZE, 1024);
  GST_XCORR_ADD_PROPERTY (klass, SETTING (pixel_arcsec), double, "pixel-arcsec",
      "Pixel", "The side of a pixel; 0 is a third of the array's finest fringe",
      0, 1e6, 0);
  GST_XCORR_ADD_PROPERTY (klass, SETTING (weighting), enum, "weighting",
      "Weighting", "How samples are weighted", weighting_get_type (),
      XC_WEIGHTING_NATURAL);
  GST_XCORR_ADD_PROPERTY (klass, SETTING (robustness), double, "robustness",
      "Robustness",
      "Of Briggs weights: -2 is nearly uniform, and 2 nearly natural", -10, 10,
      0);
  GST_XCORR_ADD_PROPERTY (klass, SETTING (uv_min), double, "uv-min",
      "Shortest baseline", "The least sqrt (u^2 + v^2), in wavelengths", 0,
      G_MAXDOUBLE, 0);
  GST_XCORR_ADD_PROPERTY (klass, SETTING (uv_max), double, "uv-max",
      "Longest baseline", "The largest, in wavelengths; 0 is no limit", 0,
      G_MAXDOUBLE, 0);
  GST_XCORR_ADD_PROPERTY (klass, SETTING (w_correction), enum, "w-correction",
      "w correction", "What is done about w", w_correction_get_type (),
      XC_W_SNAPSHOT);
  GST_XCORR_ADD_PROPERTY (klass, SETTING (window), enum, "kernel", "Kernel",
      "The function that spreads a sample", window_get_type (),
      XCORR_WINDOW_SEMICIRCLE);
  GST_XCORR_ADD_PROPERTY (klass, SETTING (accuracy), double, "accuracy",
      "Accuracy",
      "The largest error that gridding may give one visibility in any pixel", 0,
      1, 1e-4);
  GST_XCORR_ADD_PROPERTY (klass, SETTING (support), uint, "support", "Support",
      "Cells across the kernel; 0 is the fewest for the accuracy", 0,
      XC_WINDOW_MAX_SUPPORT, 0);
  GST_XCORR_ADD_PROPERTY (klass, SETTING (combine_channels), boolean,
      "combine-channels", "Combine channels", "Make one image of all channels",
      FALSE);
  GST_XCORR_ADD_PROPERTY (klass, SETTING (psf), boolean, "psf", "PSF",
      "Also make the point spread function", FALSE);
  GST_XCORR_ADD_PROPERTY (klass, SETTING (baseline_kernels), boolean,
      "baseline-kernels", "Baseline kernels",
      "Give each baseline a kernel made from its two tiles' responses", FALSE);
  GST_XCORR_ADD_PROPERTY (klass, offsetof (GstGridder, arrays_per_image), int,
      "arrays-per-image", "Arrays per image",
      "0 is the whole stream; -1 is that, or 1 for a stream of cadences", -1,
      G_MAXINT, -1);
  gst_xcorr_class_set_memory_advice (klass,
      "lower size or the source's slab-size, or share the channels "
      "between ranks with shard=auto");
  gst_element_class_set_static_metadata (GST_ELEMENT_CLASS (klass), "Gridder",
      "Filter/Converter/Radio",
      "Weights visibilities and spreads them over regular grids",
      "The gst-xcorr authors");
}

static void
gst_gridder_init (GstGridder *self)
{
}
