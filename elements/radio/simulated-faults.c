#include "elements/radio/simulated-faults.h"

#include "elements/formats/text/number-names.h"
#include "kernels/runtime/random.h"
#include "plugin/content/sky-image.h"
#include "plugin/error.h"

#define POLAR_NAMES "(\\w*_)?(amp|amplitude|phase)_?[xy\\d]*"
#define MAX_GAIN 1e6

static gboolean
read_gains (const gchar *path, gsize n_antennas, XcJones *gains, GError **error)
{
  g_autoptr (XcorrNumberRows) rows =
      xcorr_number_rows_read (path, POLAR_NAMES, error);

  if (rows == NULL ||
      !xcorr_number_rows_forbid (
          rows, path, POLAR_NAMES, "real and imaginary parts", error))
    return FALSE;
  if (rows->n_rows != n_antennas ||
      (rows->n_columns != 4 && rows->n_columns != 8))
    return GST_XCORR_BAD_SETTINGS (error,
        "%s has %zu rows of %zu numbers, but gains need %zu rows, each with "
        "the real and imaginary parts of 2 gains or of a 2x2 matrix",
        path, rows->n_rows, rows->n_columns, n_antennas);

  const gsize n_terms = rows->n_columns / 2;
  for (gsize i = 0; i < n_antennas * n_terms; i++) {
    const gdouble real = rows->numbers[2 * i], imag = rows->numbers[2 * i + 1];
    const gsize feed = i % n_terms / (n_terms / 2);

    if (hypot (real, imag) > MAX_GAIN)
      return GST_XCORR_BAD_SETTINGS (error,
          "%s, line %" G_GUINT64_FORMAT
          ": a gain is %g, but it must be at most %g",
          path, rows->lines[i / n_terms], hypot (real, imag), MAX_GAIN);
    gains[i / n_terms].real[feed][i % 2] = (gfloat) real;
    gains[i / n_terms].imag[feed][i % 2] = (gfloat) imag;
  }
  return TRUE;
}

XcJones *
xcorr_simulate_gains (
    const XcorrSkysimSettings *settings, gsize count, GError **error)
{
  const gfloat deviation = (gfloat) (settings->gain_rms / G_SQRT2);
  g_autofree XcJones *gains = g_new0 (XcJones, count);

  for (gsize i = 0; i < count; i++)
    gains[i].real[0][0] = gains[i].real[1][1] = 1;
  if (settings->gains != NULL &&
      !read_gains (settings->gains, count, gains, error))
    return NULL;
  for (gsize i = 0; i < count; i++) {
    gfloat normals[4];

    xc_random_normals (settings->seed, XCORR_GAIN_STREAM, i, normals);
    for (gsize feed = 0; feed < 2; feed++) {
      gains[i].real[feed][feed] += deviation * normals[2 * feed];
      gains[i].imag[feed][feed] += deviation * normals[2 * feed + 1];
    }
  }
  return g_steal_pointer (&gains);
}

static gboolean
set_offsets (const XcorrSkysimSettings *settings, const XcSky *sky,
    gdouble *offsets, GError **error)
{
  const gchar *text = settings->ionosphere_arcsec;
  g_auto (GStrv) pairs = g_strsplit (text != NULL ? text : "0,0", ";", -1);
  const guint n_pairs = g_strv_length (pairs);

  if (sky->n_sources == 0)
    return TRUE;
  if (n_pairs != 1 && n_pairs != sky->n_sources)
    return GST_XCORR_BAD_SETTINGS (error,
        "ionosphere-arcsec has %u pairs, but it needs 1, or one for each of "
        "the %zu sources",
        n_pairs, sky->n_sources);
  for (gsize i = 0; i < sky->n_sources; i++) {
    const XcComponent *first =
        &sky->components[sky->sources[i].first_component];
    const gchar *pair = pairs[n_pairs == 1 ? 0 : i];
    gdouble arcsec[2];
    gfloat normals[4];

    if (xcorr_skysim_parse_numbers (pair, arcsec, 2) != 2 ||
        hypot (arcsec[0], arcsec[1]) > XCORR_MAX_OFFSET_ARCSEC)
      return GST_XCORR_BAD_SETTINGS (error,
          "ionosphere-arcsec has '%s', but it needs EAST,NORTH like 5,-3, "
          "within %g",
          pair, XCORR_MAX_OFFSET_ARCSEC);
    xc_random_normals (settings->seed, XCORR_IONOSPHERE_STREAM, i, normals);
    offsets[4 * i] = first->direction.ra;
    offsets[4 * i + 1] = first->direction.dec;
    for (gsize k = 0; k < 2; k++)
      offsets[4 * i + 2 + k] = GST_XCORR_ARCSEC *
          (arcsec[k] + settings->ionosphere_rms_arcsec * normals[k]);
  }
  return TRUE;
}

gdouble *
xcorr_simulate_offsets (
    const XcorrSkysimSettings *settings, const XcSky *sky, GError **error)
{
  g_autofree gdouble *offsets = g_new (gdouble, 4 * sky->n_sources + 1);

  return set_offsets (settings, sky, offsets, error)
      ? g_steal_pointer (&offsets)
      : NULL;
}
