#include "elements/radio/vis-import.h"

#include <math.h>
#include <string.h>

#include "plugin/content/channels.h"
#include "plugin/content/observation.h"
#include "plugin/error.h"

static const XcorrVisTime *
time_at (const XcorrVisImport *self, guint64 array)
{
  return self->index->times->pdata[array];
}

static gdouble
seconds_from_epoch (const XcorrVisImport *self, const XcorrVisTime *time)
{
  return (gdouble) (time->unix_s - self->epoch_s) +
      (time->fraction_s - self->epoch_fraction_s);
}

/* The epoch is where the earliest integration starts. */
static void
describe_times (XcorrVisImport *self, GstXcorrInfo *info)
{
  gdouble start = INFINITY;

  self->epoch_s = time_at (self, 0)->unix_s;
  for (guint i = 0; i < self->index->times->len; i++)
    start = MIN (start,
        seconds_from_epoch (self, time_at (self, i)) -
            time_at (self, i)->duration_s / 2);
  self->epoch_s += (gint64) floor (start);
  self->epoch_fraction_s = start - floor (start);
  gst_xcorr_info_set_integer (info, GST_XCORR_EPOCH_S, self->epoch_s);
  gst_xcorr_info_set_number (
      info, GST_XCORR_EPOCH_FRACTION_S, self->epoch_fraction_s);
}

static gboolean
select_channels (
    XcorrVisImport *self, GstXcorrChannels *channels, GError **error)
{
  const XcorrVisFile *file = self->file;
  const gsize most = file->n_channels;
  g_autofree guint8 *marks = xcorr_select_indices (
      "channels", self->options->selection.channels, most, error);
  /* A stream's widths have the sign of its steps; a file's need not. */
  const gdouble direction =
      most > 1 ? file->frequencies[1] - file->frequencies[0] : file->widths[0];

  if (marks == NULL)
    return FALSE;
  self->channels = g_new (gsize, most);
  *channels =
      (GstXcorrChannels){ 0, g_new (gdouble, most), g_new (gdouble, most) };
  for (gsize i = 0; i < most; i++)
    if (marks[i]) {
      channels->frequencies[channels->count] = file->frequencies[i];
      channels->widths[channels->count] = copysign (file->widths[i], direction);
      self->channels[channels->count++] = i;
    }
  return TRUE;
}

static gboolean
describe_values (XcorrVisImport *self, GstXcorrStream *output, GError **error)
{
  const XcorrVisFile *file = self->file;
  g_auto (GstXcorrChannels) channels = { 0 };
  g_autoptr (GString) products = g_string_new (NULL);
  GstXcorrInfo *info = &output->info;

  for (gsize i = 0; i < file->n_products; i++)
    g_string_append_printf (products, "%s%s", i > 0 ? ":" : "",
        xcorr_vis_product_name (file->products[i]));
  if (!select_channels (self, &channels, error) ||
      !gst_xcorr_visibility_info_init (info, self->index->most_rows,
          channels.count, products->str, file->sign, TRUE, error))
    return FALSE;
  gst_xcorr_stream_set_channels (output, &channels);
  gst_xcorr_visibility_set_units (output, file->units);
  gst_xcorr_info_set_text (info, GST_XCORR_VALUES, "means");
  if (file->has_absolute_weights || self->options->has_equal_weights)
    gst_xcorr_info_set_text (info, GST_XCORR_WEIGHTS_ARE, "absolute");
  describe_times (self, info);
  return TRUE;
}

/* A stream knows antennas by name, and a file by number. */
static void
add_antennas (const XcorrVisFile *file, GstXcorrObservation *observation)
{
  g_autoptr (GHashTable) taken = g_hash_table_new (g_str_hash, g_str_equal);

  for (guint i = 0; i < file->antennas->len; i++) {
    const XcorrVisAntenna *antenna =
        &g_array_index (file->antennas, XcorrVisAntenna, i);
    const gchar *name = antenna->name != NULL ? antenna->name : "";
    g_autofree gchar *numbered =
        g_strdup_printf ("%s#%d", name, antenna->number);
    const gboolean is_own =
        name[0] != '\0' && g_hash_table_add (taken, antenna->name);

    gst_xcorr_observation_add_antenna (observation, is_own ? name : numbered,
        antenna->number, antenna->position, antenna->diameter_m);
  }
}

static gboolean
describe_observation (
    const XcorrVisImport *self, GstXcorrStream *output, GError **error)
{
  const XcorrVisFile *file = self->file;
  const XcorrVisSource *source = self->index->source;
  g_autoptr (GstXcorrObservation) observation = gst_xcorr_observation_new ();

  if (source->obstacle != NULL)
    return GST_XCORR_BAD_FORMAT (error,
        "the phase centre of %s is %s, but it must be a fixed J2000 or ICRS "
        "direction, or none; pyuvdata can phase the file anew",
        file->disk->name, source->obstacle);
  observation->telescope_name = g_strdup (file->telescope_name);
  observation->instrument = g_strdup (file->instrument);
  observation->source_name = g_strdup (source->name);
  observation->latitude = file->site.latitude;
  observation->longitude = file->site.longitude;
  observation->altitude_m = file->site.altitude_m;
  observation->has_phase_centre = source->is_phased;
  observation->phase_centre_ra = source->direction.ra;
  observation->phase_centre_dec = source->direction.dec;
  /* Some writers put the offset from atomic time there. */
  observation->dut1_s = fabs (file->dut1_s) <= 1 ? file->dut1_s : NAN;
  add_antennas (file, observation);
  if (!gst_xcorr_observation_check (observation, error)) {
    g_prefix_error (error, "%s: ", file->disk->name);
    return FALSE;
  }
  gst_xcorr_observation_to_stream (observation, output);
  return TRUE;
}

XcorrVisImport *
xcorr_vis_import_new (const gchar *path, const XcorrVisOptions *options,
    GstXcorrStream *output, GError **error)
{
  g_autoptr (XcorrVisImport) self = g_new0 (XcorrVisImport, 1);

  self->options = options;
  self->runs = g_array_new (FALSE, FALSE, sizeof (XcorrRowRun));
  self->file = xcorr_vis_file_open (path, error);
  if (self->file != NULL)
    self->index = xcorr_vis_index_new (self->file, &options->selection, error);
  if (self->index == NULL || !describe_values (self, output, error) ||
      !describe_observation (self, output, error))
    return NULL;
  self->rows = g_try_new (XcorrVisRow, self->index->most_rows);
  if (self->rows != NULL)
    return g_steal_pointer (&self);
  gst_xcorr_fail (error, GST_XCORR_ERROR_MEMORY,
      "there is not enough memory for the %zu rows of one time",
      self->index->most_rows);
  return NULL;
}

void
xcorr_vis_import_free (XcorrVisImport *self)
{
  g_clear_pointer (&self->index, xcorr_vis_index_free);
  g_clear_pointer (&self->file, xcorr_vis_file_free);
  g_array_unref (self->runs);
  xcorr_vis_pages_free (self->pages);
  g_free (self->channels);
  g_free (self->rows);
  g_free (self);
}

static void
fill_rows (const XcorrVisImport *self, const GstXcorrVisibilities *to)
{
  const gdouble seconds = seconds_from_epoch (self, self->loaded);
  const XcorrVisRow padding = { 0 };

  for (gsize i = 0; i < to->n_rows; i++) {
    const XcorrVisRow *row =
        i < self->loaded->n_rows ? &self->rows[i] : &padding;

    memcpy (&to->antennas[2 * i], row->antennas, sizeof row->antennas);
    memcpy (&to->uvw[3 * i], row->uvw, sizeof row->uvw);
    to->time[i] = seconds;
    to->duration[i] = row->duration_s;
  }
}

/* Reads each stretch of neighbouring channels in one go. */
static gboolean
read_run (XcorrVisImport *self, const gsize *channels, XcorrVisBlock block,
    GError **error)
{
  for (gsize first = 0, end; first < block.row_channels; first = end) {
    end = first + 1;
    while (end < block.row_channels && channels[end] == channels[end - 1] + 1)
      end++;
    block.first_channel = channels[first];
    block.n_channels = end - first;
    block.first_place = first;
    if (!self->file->read_values (self->file, &block, error))
      return FALSE;
  }
  return TRUE;
}

/* For the padding, and for chunks that an HDF5 file never wrote. */
static void
clear_values (gfloat *data, gfloat *weights, guint8 *flags, gsize count)
{
  memset (data, 0, 2 * count * sizeof *data);
  memset (weights, 0, count * sizeof *weights);
  memset (flags, 1, count);
}

/* A page has the data of all its rows, then their weights, then their flags. */
static XcorrVisBlock
block_of_page (const XcorrVisImport *self, XcorrRowRun run, gfloat *page)
{
  const gsize count = run.count * self->page_channels * self->file->n_products;

  return (XcorrVisBlock){ .rows = run,
    .row_channels = self->page_channels,
    .data = page,
    .weights = &page[2 * count],
    .flags = (guint8 *) &page[3 * count] };
}

static gboolean
read_page (gpointer import, XcorrRowRun run, gpointer page, GError **error)
{
  XcorrVisImport *self = import;
  const XcorrVisBlock block = block_of_page (self, run, page);

  clear_values (block.data, block.weights, block.flags,
      run.count * self->page_channels * self->file->n_products);
  return read_run (self, &self->channels[self->first_channel], block, error);
}

static void
plan_pages (XcorrVisImport *self, gsize n_channels)
{
  const XcorrVisPagesSetup setup = { .n_rows = self->file->n_rows,
    .n_times = self->index->n_adjacent_times,
    .rows_per_time = self->index->most_rows,
    .row_bytes =
        n_channels * self->file->n_products * (3 * sizeof (gfloat) + 1),
    .has_chunks = self->file->has_chunks,
    .read = read_page,
    .owner = self };

  self->page_channels = n_channels;
  self->pages = xcorr_vis_pages_new (&setup);
}

/* @first_channel counts from the first of a page. */
static gboolean
copy_from_pages (XcorrVisImport *self, gsize first_channel,
    const XcorrVisBlock *to, GError **error)
{
  const gsize count = to->row_channels * self->file->n_products;

  for (gsize i = 0; i < to->rows.count; i++) {
    const guint64 row = to->rows.first + i * to->rows.step;
    XcorrRowRun held;
    gfloat *page = xcorr_vis_pages_find (self->pages, row, &held, error);

    if (page == NULL)
      return FALSE;

    const XcorrVisBlock from = block_of_page (self, held, page);
    const gsize at = self->file->n_products *
        ((row - held.first) * self->page_channels + first_channel);
    memcpy (&to->data[2 * i * count], &from.data[2 * at],
        2 * count * sizeof (gfloat));
    memcpy (
        &to->weights[i * count], &from.weights[at], count * sizeof (gfloat));
    memcpy (&to->flags[i * count], &from.flags[at], count);
  }
  return TRUE;
}

static gboolean
read_values (XcorrVisImport *self, const GstXcorrSlab *slab, GError **error)
{
  const GstXcorrVisibilities to = gst_xcorr_visibilities_of (slab);
  const gsize *channels = &self->channels[self->first_channel + slab->start];
  const gsize row_values = to.n_channels * to.n_products;
  gsize at = 0;

  clear_values (to.data, to.weights, to.flags, to.n_rows * row_values);
  for (guint i = 0; i < self->runs->len; i++) {
    const XcorrVisBlock block = { .rows = g_array_index (
                                      self->runs, XcorrRowRun, i),
      .row_channels = to.n_channels,
      .data = &to.data[2 * at],
      .weights = &to.weights[at],
      .flags = &to.flags[at] };

    if (self->pages != NULL
            ? !copy_from_pages (self, slab->start, &block, error)
            : !read_run (self, channels, block, error))
      return FALSE;
    at += block.rows.count * row_values;
  }
  return TRUE;
}

static void
apply_options (XcorrVisImport *self, const GstXcorrVisibilities *to)
{
  const gsize count = self->loaded->n_rows * to->n_channels * to->n_products;
  const gboolean keeps_flags = !self->options->ignores_flags;
  guint8 *restrict flags = to->flags;

  for (gsize i = 0; i < count; i++)
    flags[i] = keeps_flags && flags[i] != 0;
  for (gsize i = 0; self->options->has_equal_weights && i < count; i++)
    to->weights[i] = 1;
  for (gsize i = 0; !self->has_seen_usable && i < count; i++) {
    self->has_seen_unflagged |= flags[i] == 0;
    self->has_seen_usable = flags[i] == 0 && to->weights[i] > 0;
  }
}

/* Correlators leave a residue there. */
static void
make_autocorrelations_real (
    const XcorrVisImport *self, const GstXcorrVisibilities *to)
{
  for (gsize product = 0; product < to->n_products; product++) {
    if (!xcorr_vis_product_is_real (self->file->products[product]))
      continue;
    for (gsize row = 0; row < to->n_rows; row++) {
      if (to->antennas[2 * row] != to->antennas[2 * row + 1])
        continue;
      for (gsize i = row * to->n_channels; i < (row + 1) * to->n_channels; i++)
        to->data[2 * (i * to->n_products + product) + 1] = 0;
    }
  }
}

gboolean
xcorr_vis_import_fill (
    XcorrVisImport *self, guint64 array, GstXcorrSlab *slab, GError **error)
{
  const GstXcorrVisibilities to = gst_xcorr_visibilities_of (slab);
  const XcorrVisTime *time = time_at (self, array);
  const gdouble start = seconds_from_epoch (self, time) - time->duration_s / 2;

  /* Only now is a rank's share of the channels known. */
  if (self->page_channels == 0)
    plan_pages (self, gst_xcorr_info_length (slab->info));
  if (self->loaded != time) {
    xcorr_vis_pages_turn (self->pages);
    if (!xcorr_vis_index_load (
            self->index, time, self->rows, self->runs, error))
      return FALSE;
  }
  self->loaded = time;
  if (!read_values (self, slab, error))
    return FALSE;
  fill_rows (self, &to);
  apply_options (self, &to);
  make_autocorrelations_real (self, &to);
  GST_BUFFER_PTS (slab->buffer) =
      (GstClockTime) round (MAX (start, 0) * GST_SECOND);
  GST_BUFFER_DURATION (slab->buffer) =
      (GstClockTime) round (time->duration_s * GST_SECOND);
  return TRUE;
}
