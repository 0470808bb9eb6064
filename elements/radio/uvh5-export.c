#include "elements/radio/uvh5-export.h"

#include <math.h>

#include "elements/formats/visibility/vis-file.h"
#include "elements/radio/array-files.h"
#include "elements/radio/phase-centre.h"
#include "kernels/phase/phase.h"
#include "plugin/content/beam.h"
#include "plugin/content/channels.h"
#include "plugin/error.h"

#define HISTORY "Written by uvh5sink of " PACKAGE " " VERSION "."
#define JULIAN_DATE_STEP_S (86400 * 0x1p-31)
#define MAX_CHANNELS (1 << 26)
/* Values are converted in blocks of about this many, which stay in the cache.
 */
#define BLOCK_VALUES ((gsize) 1 << 19)

struct XcorrUvh5Export {
  GstXcorrStream *stream;      /* with the options applied */
  GstXcorrObservation *given;  /* how the data is phased */
  GstXcorrObservation *wanted; /* and how the file is */
  gboolean rephases;
  gboolean trusts_uvw; /* of the stream, if it has any */
  guint n_inputs;
  guint n_inputs_seen;
  guint *inputs; /* each one's antenna */
  gsize n_products;
  gint32 products[XCORR_VIS_MAX_PRODUCTS];
  GstXcorrChannels channels;

  /* Kept, since most rows share their time with the row before. */
  gdouble time;
  XcPointing given_pointing;
  XcPointing wanted_pointing;

  /* Of the latest array. */
  guint64 first_row;
  gsize n_rows;   /* without the padding, as the next three are */
  gsize *origins; /* each one's row in the array */
  XcorrUvh5Row *rows;
  gdouble *shifts_m;
  gfloat *data;
  guint8 *flags;
};

gboolean
xcorr_uvh5_options_check (const XcorrUvh5Options *options, GError **error)
{
  g_autoptr (GstXcorrStream) stream = gst_xcorr_stream_new ();
  g_autoptr (GstXcorrObservation) observation = gst_xcorr_observation_new ();

  return xcorr_set_phase_centre (observation, options->phase_centre, error) &&
      xcorr_array_files_apply (
          options->telescope, options->observation, stream, error);
}

static gboolean
has_text (const GstXcorrInfo *info, const gchar *name, const gchar *text)
{
  return g_str_equal (gst_xcorr_info_get_text (info, name, ""), text);
}

static gboolean
check_fields (const GstXcorrInfo *info, gboolean has_channels, GError **error)
{
  const struct {
    const gchar *name;
    const gchar *example;
    gboolean is_spared;
  } needed[] = {
    { GST_XCORR_FREQUENCY_HZ, "1.4e9", has_channels },
    { GST_XCORR_CHANNEL_WIDTH_HZ, "5e5", has_channels },
    { GST_XCORR_SAMPLE_PERIOD_S, "2e-6",
        has_text (info, GST_XCORR_VALUES, "means") },
    { GST_XCORR_EPOCH_S, "1707724800", FALSE },
  };
  g_autoptr (GString) names = g_string_new (NULL);
  g_autoptr (GString) filter = g_string_new ("application/x-ndarray");

  for (gsize i = 0; i < G_N_ELEMENTS (needed); i++) {
    if (needed[i].is_spared || gst_xcorr_info_has_field (info, needed[i].name))
      continue;
    g_string_append_printf (
        names, "%s%s", names->len > 0 ? ", " : "", needed[i].name);
    g_string_append_printf (
        filter, ",%s=%s", needed[i].name, needed[i].example);
  }
  return names->len == 0 ||
      GST_XCORR_BAD_FORMAT (error,
          "UVH5 needs frequencies and times, but the stream lacks %s; add what "
          "is missing with a caps filter before the correlator, like ! %s !",
          names->str, filter->str);
}

static gboolean
number_products (XcorrUvh5Export *self, GError **error)
{
  const gchar *text =
      gst_xcorr_info_get_text (&self->stream->info, GST_XCORR_PRODUCTS, "");
  g_auto (GStrv) names = g_strsplit (text, ":", -1);
  gboolean is_good = names[0] != NULL;

  /* There are only XCORR_VIS_MAX_PRODUCTS distinct numbers. */
  for (gsize i = 0; is_good && names[i] != NULL; i++) {
    const gint32 number = xcorr_vis_product_number (names[i]);

    is_good = number != 0;
    for (gsize earlier = 0; earlier < i; earlier++)
      is_good = is_good && self->products[earlier] != number;
    if (is_good)
      self->products[self->n_products++] = number;
  }
  return is_good ||
      GST_XCORR_BAD_FORMAT (error,
          "the products are '%s', but UVH5 holds each of XX, XY, YX, YY, RR, "
          "RL, LR, LL, I, Q, U and V once, and no others; name the feeds X and "
          "Y, or R and L, with an observation file",
          text);
}

static gboolean
observe (XcorrUvh5Export *self, const XcorrUvh5Options *options, GError **error)
{
  if (!xcorr_array_files_apply (
          options->telescope, options->observation, self->stream, error))
    return FALSE;
  self->given = gst_xcorr_observation_from_stream (self->stream, error);
  if (self->given == NULL)
    return FALSE;
  self->wanted = gst_xcorr_observation_from_stream (self->stream, NULL);
  if (options->dut1_s != 0)
    self->given->dut1_s = self->wanted->dut1_s = options->dut1_s;
  self->rephases = options->phase_centre != NULL;
  self->trusts_uvw = options->telescope == NULL &&
      options->observation == NULL && options->dut1_s == 0;

  self->n_inputs = self->given->input_names != NULL
      ? g_strv_length (self->given->input_names)
      : self->given->antennas->len;
  self->inputs =
      gst_xcorr_observation_map_inputs (self->given, self->n_inputs, error);
  return self->inputs != NULL &&
      xcorr_set_phase_centre (self->wanted, options->phase_centre, error);
}

static gboolean
allocate (XcorrUvh5Export *self, GError **error)
{
  const GstXcorrInfo *info = &self->stream->info;
  const guint64 n_rows =
      info->axes[gst_xcorr_info_find_axis (info, "row")].size;
  const guint64 n_channels = gst_xcorr_info_length (info);
  const gsize n_values = MAX (BLOCK_VALUES, n_channels * self->n_products);

  self->origins = g_try_new (gsize, n_rows);
  self->rows = g_try_new (XcorrUvh5Row, n_rows);
  self->shifts_m = g_try_new0 (gdouble, n_rows);
  self->data = g_try_new (gfloat, 2 * n_values);
  self->flags = g_try_new (guint8, n_values);
  return (self->origins && self->rows && self->shifts_m && self->data &&
             self->flags) ||
      gst_xcorr_fail (error, GST_XCORR_ERROR_MEMORY,
          "there is not enough memory for %" G_GUINT64_FORMAT " rows", n_rows);
}

static gboolean
read_band (XcorrUvh5Export *self, GError **error)
{
  const GstXcorrInfo *info = &self->stream->info;
  const guint64 n_channels = gst_xcorr_info_length (info);
  g_autoptr (GError) failure = NULL;
  gdouble lowest = 0;

  if (n_channels > MAX_CHANNELS)
    return GST_XCORR_BAD_FORMAT (error,
        "there are %" G_GUINT64_FORMAT
        " channels, but at most %d can be written",
        n_channels, MAX_CHANNELS);
  if (!check_fields (info,
          gst_xcorr_stream_get_channels (
              self->stream, &self->channels, &failure),
          error))
    return FALSE;
  if (failure != NULL)
    return GST_XCORR_BAD_FORMAT (error, "%s", failure->message);
  for (gsize i = 0; i < n_channels; i++)
    lowest = MIN (lowest, self->channels.frequencies[i]);
  return lowest >= 0 ||
      GST_XCORR_BAD_FORMAT (error,
          "the band's lowest channel is at %g Hz, but a sky frequency is not "
          "negative; check frequency-hz and channel-width-hz",
          lowest);
}

XcorrUvh5Export *
xcorr_uvh5_export_new (const GstXcorrStream *stream,
    const XcorrUvh5Options *options, GError **error)
{
  g_autoptr (XcorrUvh5Export) self = g_new0 (XcorrUvh5Export, 1);
  const GstXcorrInfo *info = &stream->info;

  self->stream = gst_xcorr_stream_copy (stream);
  self->time = NAN;
  if (!gst_xcorr_visibility_info_check (info, error) ||
      !read_band (self, error) || !observe (self, options, error) ||
      !number_products (self, error) || !allocate (self, error))
    return NULL;
  return g_steal_pointer (&self);
}

void
xcorr_uvh5_export_free (XcorrUvh5Export *self)
{
  gst_xcorr_stream_unref (self->stream);
  gst_xcorr_observation_free (self->given);
  gst_xcorr_observation_free (self->wanted);
  g_free (self->inputs);
  gst_xcorr_channels_clear (&self->channels);
  g_free (self->origins);
  g_free (self->rows);
  g_free (self->shifts_m);
  g_free (self->data);
  g_free (self->flags);
  g_free (self);
}

static gchar *
describe_band (const XcorrUvh5Export *self)
{
  const GstXcorrInfo *info = &self->stream->info;

  return g_strdup_printf ("%s in %" G_GUINT64_FORMAT
                          " channels of %.17g Hz from %.17g Hz%s",
      gst_xcorr_info_get_text (info, GST_XCORR_PRODUCTS, ""),
      gst_xcorr_info_length (info), self->channels.widths[0],
      self->channels.frequencies[0],
      has_text (info, GST_XCORR_WEIGHTS_ARE, "absolute")
          ? " with absolute weights"
          : "");
}

gboolean
xcorr_uvh5_export_check_next (
    const XcorrUvh5Export *self, const XcorrUvh5Export *next, GError **error)
{
  g_autofree gchar *before = describe_band (self);
  g_autofree gchar *after = describe_band (next);

  if (!g_str_equal (before, after))
    return GST_XCORR_BAD_FORMAT (error,
        "the stream changed from %s to %s, but a UVH5 file can hold only one "
        "of them",
        before, after);
  return gst_structure_is_equal (
             self->stream->metadata, next->stream->metadata) ||
      GST_XCORR_BAD_FORMAT (error,
          "the stream's channels, units, array or phase centre changed, but "
          "the file can hold only one; write each observation with a run of "
          "its own");
}

static const GstXcorrAntenna *
antenna_at (const XcorrUvh5Export *self, guint index)
{
  return &g_array_index (self->wanted->antennas, GstXcorrAntenna, index);
}

static const gchar *
name_or (const gchar *name, const gchar *fallback)
{
  return name != NULL && name[0] != '\0' ? name : fallback;
}

XcorrUvh5Writer *
xcorr_uvh5_export_create_file (const XcorrUvh5Export *self, const gchar *path,
    const GstXcorrSlab *slab, GError **error)
{
  const GstXcorrObservation *wanted = self->wanted;
  const GstXcorrVisibilities usual = gst_xcorr_visibilities_of (slab);
  const XcDirection centre = { wanted->phase_centre_ra,
    wanted->phase_centre_dec };
  const gchar *telescope_name = name_or (wanted->telescope_name, "unknown");
  g_autofree XcorrUvh5Antenna *antennas =
      g_new (XcorrUvh5Antenna, wanted->antennas->len);
  g_auto (GstXcorrBeam) beam = { 0 };

  if (!gst_xcorr_stream_get_beam (self->stream, &beam, error))
    return NULL;
  for (guint i = 0; i < wanted->antennas->len; i++) {
    const GstXcorrAntenna *antenna = antenna_at (self, i);

    antennas[i] = (XcorrUvh5Antenna){ antenna->name, antenna->number,
      antenna->position, antenna->diameter_m };
  }

  const XcorrUvh5Header header = {
    .telescope_name = telescope_name,
    .instrument = name_or (wanted->instrument, telescope_name),
    .history = HISTORY,
    .site = gst_xcorr_observation_get_site (wanted),
    .n_antennas = wanted->antennas->len,
    .antennas = antennas,
    .dut1_s = wanted->dut1_s,
    .has_x_east = beam.model.feeds == XC_FEEDS_X_EAST,
    .centre = wanted->has_phase_centre ? &centre : NULL,
    .centre_name = name_or (wanted->source_name,
        wanted->has_phase_centre ? "phase_centre" : "unprojected"),
    .n_channels = gst_xcorr_info_length (slab->info),
    .frequencies = self->channels.frequencies,
    .widths = self->channels.widths,
    .n_products = self->n_products,
    .products = self->products,
    .units = gst_xcorr_visibility_get_units (self->stream),
    .has_absolute_weights =
        has_text (slab->info, GST_XCORR_WEIGHTS_ARE, "absolute"),
    .usual_rows = usual.n_rows,
    .usual_channels = usual.n_channels,
  };
  return xcorr_uvh5_writer_new (path, &header, error);
}

static gboolean
point (XcorrUvh5Export *self, gdouble time, GError **error)
{
  if (time == self->time)
    return TRUE;

  const GstXcorrInfo *info = &self->stream->info;
  const gint64 epoch_s =
      gst_xcorr_info_get_integer (info, GST_XCORR_EPOCH_S, 0);
  const gdouble seconds =
      gst_xcorr_info_get_number (info, GST_XCORR_EPOCH_FRACTION_S, 0) + time;
  if (!gst_xcorr_observation_pointing (
          self->given, epoch_s, seconds, &self->given_pointing, error))
    return FALSE;
  self->time = time;
  self->wanted_pointing = self->given_pointing;
  return !self->rephases ||
      gst_xcorr_observation_pointing (
          self->wanted, epoch_s, seconds, &self->wanted_pointing, error);
}

static const GstXcorrAntenna *
find_antenna (XcorrUvh5Export *self, gint32 input, GError **error)
{
  if (input >= 0 && (guint) input < self->n_inputs) {
    self->n_inputs_seen = MAX (self->n_inputs_seen, (guint) input + 1);
    return antenna_at (self, self->inputs[input]);
  }
  GST_XCORR_BAD_FORMAT (error,
      "the data has an antenna of index %d, but the %s only %u; give %s that "
      "lists them all",
      input, self->given->input_names ? "named inputs are" : "telescope has",
      self->n_inputs,
      self->given->input_names ? "an observation file" : "a telescope file");
  return NULL;
}

static gboolean
convert_row (XcorrUvh5Export *self, const GstXcorrVisibilities *from,
    gsize index, GError **error)
{
  const gint32 *inputs = &from->antennas[2 * index];
  const GstXcorrAntenna *first = find_antenna (self, inputs[0], error);
  const GstXcorrAntenna *second =
      first != NULL ? find_antenna (self, inputs[1], error) : NULL;
  const XcPointing *pointing = &self->wanted_pointing;
  XcorrUvh5Row *row = &self->rows[self->n_rows];

  if (second == NULL || !point (self, from->time[index], error))
    return FALSE;
  if (!(from->duration[index] > 0 && isfinite (from->duration[index])))
    return GST_XCORR_BAD_FORMAT (error,
        "row %zu lasts %g s, but it must last more than 0", index,
        from->duration[index]);
  *row = (XcorrUvh5Row){ .antennas = { first->number, second->number },
    .julian_date = pointing->julian_date,
    .duration_s = from->duration[index],
    .apparent_ra = pointing->apparent_ra,
    .apparent_dec = pointing->apparent_dec,
    .frame_angle = pointing->frame_angle };

  if (from->uvw != NULL && self->trusts_uvw)
    memcpy (row->uvw, &from->uvw[3 * index], sizeof row->uvw);
  else
    xc_pointing_uvw (
        &self->given_pointing, first->position, second->position, row->uvw);
  if (self->rephases) {
    const gdouble old_w = self->given->has_phase_centre ? row->uvw[2] : 0;

    xc_uvw_turn (&self->given_pointing, pointing, row->uvw, row->uvw);
    self->shifts_m[self->n_rows] = row->uvw[2] - old_w;
  }
  self->origins[self->n_rows++] = index;
  return TRUE;
}

static gboolean
is_padding (const GstXcorrVisibilities *from, gsize row, gboolean is_lost)
{
  const gsize count = from->n_channels * from->n_products;

  return from->duration[row] == 0 &&
      (is_lost || memchr (&from->flags[row * count], 0, count) == NULL);
}

gboolean
xcorr_uvh5_export_rows (XcorrUvh5Export *self, XcorrUvh5Writer *writer,
    const GstXcorrSlab *slab, GError **error)
{
  const GstXcorrVisibilities from = gst_xcorr_visibilities_of (slab);

  self->n_rows = 0;
  for (gsize i = 0; i < from.n_rows; i++)
    if (!is_padding (&from, i, slab->lost) &&
        !convert_row (self, &from, i, error))
      return FALSE;
  self->first_row = xcorr_uvh5_writer_count_rows (writer);
  return self->n_rows == 0 ||
      xcorr_uvh5_writer_add_rows (writer, self->rows, self->n_rows, error);
}

/* pyuvdata warns of any residue, however small. */
static void
make_autocorrelation_real (
    const XcorrUvh5Export *self, gsize n_channels, gfloat *values)
{
  for (gsize product = 0; product < self->n_products; product++)
    if (xcorr_vis_product_is_real (self->products[product]))
      for (gsize channel = 0; channel < n_channels; channel++)
        values[2 * (channel * self->n_products + product) + 1] = 0;
}

static gboolean
export_block (XcorrUvh5Export *self, XcorrUvh5Writer *writer,
    const GstXcorrSlab *slab, gsize first, gsize n_rows, GError **error)
{
  const GstXcorrVisibilities from = gst_xcorr_visibilities_of (slab);
  const gsize row_values = from.n_channels * from.n_products;
  const gsize origin = self->origins[first] * row_values;
  const guint8 *flags = &from.flags[origin];
  guint8 *restrict bits = self->flags;
  const XcPhasing phasing = { .n_rows = n_rows,
    .n_channels = from.n_channels,
    .n_products = from.n_products,
    .frequencies = &self->channels.frequencies[slab->start],
    .shifts_m = &self->shifts_m[first],
    .sign = (int) gst_xcorr_info_get_integer (slab->info, GST_XCORR_SIGN, 1) };
  const XcorrUvh5Block block = { .first_row = self->first_row + first,
    .n_rows = n_rows,
    .first_channel = slab->start,
    .n_channels = from.n_channels,
    .data = self->data,
    .weights = &from.weights[origin],
    .flags = bits };

  xc_phase_visibilities (&phasing, &from.data[2 * origin], self->data);
  for (gsize i = 0; i < n_rows; i++)
    if (self->rows[first + i].antennas[0] == self->rows[first + i].antennas[1])
      make_autocorrelation_real (
          self, from.n_channels, &self->data[2 * i * row_values]);
  for (gsize i = 0; i < n_rows * row_values; i++)
    bits[i] = flags[i] != 0;
  return xcorr_uvh5_writer_write (writer, &block, error);
}

gboolean
xcorr_uvh5_export_values (XcorrUvh5Export *self, XcorrUvh5Writer *writer,
    const GstXcorrSlab *slab, GError **error)
{
  const GstXcorrVisibilities from = gst_xcorr_visibilities_of (slab);
  const gsize step = MAX (BLOCK_VALUES / from.n_channels / from.n_products, 1);

  for (gsize first = 0, end; first < self->n_rows; first = end) {
    end = first + 1;
    while (end < MIN (first + step, self->n_rows) &&
        self->origins[end] == self->origins[end - 1] + 1)
      end++;
    if (!export_block (self, writer, slab, first, end - first, error))
      return FALSE;
  }
  return TRUE;
}

gchar *
xcorr_uvh5_export_doubt_antennas (const XcorrUvh5Export *self)
{
  const gboolean is_named = self->given->input_names != NULL;

  /* Without options the stream described itself, and one antenna has no
   * baseline to get wrong. */
  if (self->trusts_uvw || self->n_inputs_seen == self->n_inputs ||
      (self->n_inputs_seen == 1 && !is_named))
    return NULL;
  return g_strdup_printf ("the data has %u antennas, which are taken to be the "
                          "first of the %u %s; if they are others, list them "
                          "in an observation file's input_map",
      self->n_inputs_seen, self->n_inputs,
      is_named ? "named inputs" : "in the telescope file");
}

gchar *
xcorr_uvh5_export_doubt_times (const XcorrUvh5Export *self)
{
  if (self->n_rows == 0 || self->rows[0].duration_s >= JULIAN_DATE_STEP_S)
    return NULL;
  return g_strdup_printf ("an integration lasts %g s, but the Julian dates of "
                          "UVH5 go in steps of %.0e s, so integrations will "
                          "share their times; integrate for longer",
      self->rows[0].duration_s, JULIAN_DATE_STEP_S);
}
