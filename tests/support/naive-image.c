#include "tests/support/naive-image.h"

#include <math.h>
#include <string.h>

#include "plugin/content/observation.h"
#include "plugin/content/visibility.h"
#include "plugin/stream/planes.h"
#include "tests/support/naive-sky.h"

void
naive_rows_fill (NaiveRows *rows, GRand *random)
{
  const gsize count =
      rows->n_rows * rows->n_channels * gst_xcorr_count_names (rows->products);

  rows->data = g_new (float complex, count);
  rows->weights = g_new (gfloat, count);
  rows->flags = g_new0 (guint8, count);
  rows->antennas = g_malloc0_n (rows->n_rows, sizeof *rows->antennas);
  rows->uvw = g_malloc0_n (rows->n_rows, sizeof *rows->uvw);
  for (gsize i = 0; i < count; i++) {
    rows->data[i] =
        (float complex) cexp (2 * G_PI * I * g_rand_double (random));
    rows->weights[i] = 1;
  }
  for (gsize row = 0; row < rows->n_rows; row++)
    rows->antennas[row][1] = 1;
}

void
naive_rows_clear (NaiveRows *rows)
{
  g_free (rows->data);
  g_free (rows->weights);
  g_free (rows->flags);
  g_free (rows->antennas);
  g_free (rows->uvw);
}

GstXcorrStream *
naive_rows_stream (const NaiveRows *rows, gsize n_rows)
{
  g_autoptr (GstXcorrObservation) observation = gst_xcorr_observation_new ();
  GstXcorrStream *stream = gst_xcorr_stream_new ();
  GstXcorrInfo *info = &stream->info;

  gst_xcorr_visibility_info_init (
      info, n_rows, rows->n_channels, rows->products, rows->sign, TRUE, NULL);
  gst_xcorr_info_set_number (info, GST_XCORR_FREQUENCY_HZ, rows->frequency);
  gst_xcorr_info_set_number (info, GST_XCORR_CHANNEL_WIDTH_HZ, rows->width);
  gst_xcorr_info_set_text (info, GST_XCORR_VALUES, "means");
  gst_xcorr_info_set_text (info, GST_XCORR_WEIGHTS_ARE, "absolute");
  observation->has_phase_centre = TRUE;
  gst_xcorr_observation_to_stream (observation, stream);
  return stream;
}

GstBuffer *
naive_rows_slab (const NaiveRows *rows, const GstXcorrStream *stream,
    gsize first_row, gsize first_channel, gsize end_channel)
{
  const gsize n_products = gst_xcorr_count_names (rows->products);
  const gsize count = (end_channel - first_channel) * n_products;
  GstXcorrSlab slab = {
    .info = &stream->info, .start = first_channel, .end = end_channel
  };

  gst_xcorr_info_layout (slab.info, slab.end - slab.start, &slab.layout);
  guint8 *bytes = g_malloc0 (slab.layout.size);
  for (guint i = 0; i < slab.info->n_planes; i++)
    slab.planes[i] = bytes + slab.layout.offsets[i];

  const GstXcorrVisibilities to = gst_xcorr_visibilities_of (&slab);
  for (gsize i = 0, row = first_row; i < to.n_rows; i++, row++) {
    const gsize from = (row * rows->n_channels + first_channel) * n_products;

    memcpy (
        to.data + 2 * i * count, rows->data + from, count * sizeof *rows->data);
    memcpy (to.weights + i * count, rows->weights + from,
        count * sizeof *to.weights);
    memcpy (to.flags + i * count, rows->flags + from, count);
    memcpy (to.antennas + 2 * i, rows->antennas[row], sizeof *rows->antennas);
    memcpy (to.uvw + 3 * i, rows->uvw[row], sizeof *rows->uvw);
    to.time[i] = (gdouble) row;
    to.duration[i] = 1;
  }

  GstBuffer *buffer = gst_buffer_new_wrapped (bytes, slab.layout.size);
  GST_BUFFER_OFFSET (buffer) = first_channel;
  GST_BUFFER_OFFSET_END (buffer) = end_channel;
  return buffer;
}

void
naive_rows_spoil (NaiveRows *rows, GRand *random)
{
  const gsize n_products = gst_xcorr_count_names (rows->products);

  for (gsize i = 0; i < rows->n_rows * rows->n_channels * n_products; i++) {
    const gint fate = g_rand_int_range (random, 0, 20);

    rows->weights[i] =
        fate == 0 ? 0 : (gfloat) g_rand_double_range (random, 0.1, 3);
    rows->flags[i] = fate == 1 || fate == 2;
    if (fate == 2 || fate == 3)
      rows->data[i] = NAN;
  }
  rows->antennas[1][0] = 1;
}

TestRun *
naive_rows_image (const NaiveRows *rows, const GstXcorrStream *stream,
    gsize slab_channels, const gchar *settings)
{
  const gsize n_rows = gst_xcorr_info_size_of (&stream->info, "row");
  g_autoptr (GstCaps) caps = gst_xcorr_info_to_caps (&stream->info);
  g_autoptr (GPtrArray) script =
      g_ptr_array_new_with_free_func ((GDestroyNotify) gst_mini_object_unref);
  g_autoptr (GstElement) pipeline = test_parse (
      "identity name=in ! gridder %s ! imager ! fakesink name=out async=false",
      settings);
  GstSegment segment;

  gst_segment_init (&segment, GST_FORMAT_TIME);
  g_ptr_array_add (script, gst_event_new_stream_start ("rows"));
  g_ptr_array_add (script, gst_event_new_caps (caps));
  g_ptr_array_add (script, gst_event_new_segment (&segment));
  g_ptr_array_add (script, gst_xcorr_stream_tag_event (stream, NULL));
  for (gsize array = 0; array < rows->n_rows / n_rows; array++)
    for (gsize start = 0; start < rows->n_channels; start += slab_channels)
      g_ptr_array_add (script,
          naive_rows_slab (rows, stream, array * n_rows, start,
              MIN (start + slab_channels, rows->n_channels)));
  test_set_script (pipeline, script);
  return test_run_pipeline (pipeline, NULL);
}

static gdouble
wavelengths (const NaiveRows *rows, gsize sample, gint axis)
{
  return rows->uvw[sample / rows->n_channels][axis] *
      (rows->frequency + (gdouble) (sample % rows->n_channels) * rows->width) /
      TEST_LIGHT_M_PER_S;
}

static gdouble
weight_at (const NaiveRows *rows, gsize index)
{
  return rows->flags[index] == 0 && isfinite (cabsf (rows->data[index]))
      ? rows->weights[index]
      : 0;
}

static gdouble
mean_weight (const NaiveRows *rows, gsize sample)
{
  const gsize n_products = gst_xcorr_count_names (rows->products);
  gdouble sum = 0;

  for (gsize i = 0; i < n_products; i++)
    sum += weight_at (rows, sample * n_products + i);
  return sum / (gdouble) n_products;
}

static gdouble
density_at (const NaiveRows *rows, const NaiveImage *image, const gdouble *used,
    gsize sample)
{
  const gdouble cells = (gdouble) image->size * image->pixel;
  const gdouble u = round (wavelengths (rows, sample, 0) * cells);
  const gdouble v = round (wavelengths (rows, sample, 1) * cells);
  gdouble density = 0;

  for (gsize i = 0; i < rows->n_rows * rows->n_channels; i++)
    for (gint sign = -1; sign <= 1 && used[i] > 0; sign += 2)
      if (round (sign * wavelengths (rows, i, 0) * cells) == u &&
          round (sign * wavelengths (rows, i, 1) * cells) == v)
        density += mean_weight (rows, i);
  return density;
}

gdouble *
naive_image_factors (const NaiveRows *rows, const NaiveImage *image)
{
  const gsize count = rows->n_rows * rows->n_channels;
  gdouble *factors = g_new0 (gdouble, count);

  for (gsize i = 0; i < count; i++) {
    const gdouble u = wavelengths (rows, i, 0), v = wavelengths (rows, i, 1);
    const gint32 *antennas = rows->antennas[i / rows->n_channels];
    const gsize channel = i % rows->n_channels;

    factors[i] = antennas[0] != antennas[1] &&
        channel >= image->first_channel && channel < image->end_channel &&
        hypot (u, v) >= image->uv_min && hypot (u, v) <= image->uv_max &&
        fmax (fabs (u), fabs (v)) < 0.5 / image->pixel &&
        mean_weight (rows, i) > 0;
  }
  if (isnan (image->robustness))
    return factors;

  g_autofree gdouble *densities = g_new0 (gdouble, count);
  gdouble sum = 0, squares = 0;
  for (gsize i = 0; i < count; i++)
    if (factors[i] > 0) {
      densities[i] = density_at (rows, image, factors, i);
      sum += mean_weight (rows, i);
      squares += mean_weight (rows, i) * densities[i];
    }
  for (gsize i = 0; i < count; i++)
    if (factors[i] > 0)
      factors[i] = isinf (image->robustness) ? 1 / densities[i]
                                             : 1 /
              (1 +
                  pow (5 * pow (10, -image->robustness), 2) * sum / squares *
                      densities[i]);
  return factors;
}

static gsize
find_product (const NaiveRows *rows, const gchar *name)
{
  g_auto (GStrv) names = g_strsplit (rows->products, ":", -1);
  gsize index = 0;

  while (names[index] != NULL && !g_str_equal (names[index], name))
    index++;
  return index;
}

gdouble
naive_image_pixel (const NaiveRows *rows, const NaiveImage *image,
    const gdouble *factors, const gchar *plane, gsize y, gsize x)
{
  const gsize n_products = gst_xcorr_count_names (rows->products),
              centre = image->size / 2;
  const gboolean is_part = strlen (plane) == 4,
                 is_psf = g_str_equal (plane, "PSF");
  const gchar *name = is_part ? plane + 2 : plane;
  const gsize products[] = { find_product (rows, name),
    is_part ? find_product (rows, (gchar[]){ name[1], name[0], '\0' }) : 0 };
  const gdouble l = ((gdouble) centre - (gdouble) x) * image->pixel;
  const gdouble m = ((gdouble) y - (gdouble) centre) * image->pixel;
  const gdouble n = image->with_w ? sqrt (1 - l * l - m * m) : 1;
  double complex sum = 0;
  gdouble total = 0;

  for (gsize i = 0; i < rows->n_rows * rows->n_channels; i++)
    for (gint k = 0; k <= is_part && factors[i] > 0; k++) {
      const gsize at = i * n_products + products[k];
      const gdouble weight =
          factors[i] * (is_psf ? mean_weight (rows, i) : weight_at (rows, at));
      const gdouble turns = wavelengths (rows, i, 0) * l +
          wavelengths (rows, i, 1) * m + wavelengths (rows, i, 2) * (n - 1);

      if (weight == 0)
        continue;

      const double complex term = (is_psf ? 1 : rows->data[at]) *
          cexp (-2 * G_PI * I * rows->sign * turns);
      /* A sign of 1 conjugates XY, and YX is its conjugate. */
      sum += weight * ((rows->sign > 0) != (k == 1) ? conj (term) : term);
      total += weight;
    }
  return (g_str_has_prefix (plane, "Im") ? cimag (sum) : creal (sum)) / total;
}
