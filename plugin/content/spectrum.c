#include "plugin/content/spectrum.h"

#include <math.h>

#include "gst/xcorr/fields.h"
#include "plugin/error.h"

static const gchar *const origins[] = { "complex", "real", NULL };
static const gchar *const layouts[] = { "transposed", "natural", NULL };
static const gchar *const scalings[] = { "backward", "ortho", "forward", NULL };

gboolean
gst_xcorr_info_is_spectrum (const GstXcorrInfo *info)
{
  return g_str_equal (info->content, GST_XCORR_CONTENT_SPECTRUM);
}

static gboolean
get_choice (const GstXcorrInfo *info, const gchar *field,
    const gchar *const *names, gint *choice, GError **error)
{
  const gchar *text = gst_xcorr_info_get_text (info, field, "missing");

  for (*choice = 0; names[*choice] != NULL; (*choice)++)
    if (g_str_equal (text, names[*choice]))
      return TRUE;

  g_autofree gchar *known = g_strjoinv (", ", (GStrv) names);
  return GST_XCORR_BAD_FORMAT (error,
      "the spectrum's caps field %s is %s, but it must be one of: %s", field,
      text, known);
}

static gboolean
get_sizes (const GstXcorrInfo *info, GstXcorrSpectrum *spectrum, GError **error)
{
  const gchar *text =
      gst_xcorr_info_get_text (info, GST_XCORR_LOGICAL_SIZE, "missing");
  g_auto (GStrv) words = g_strsplit (text, "x", -1);

  spectrum->rank = g_strv_length (words);
  gboolean is_valid = spectrum->rank >= 1 && spectrum->rank <= XC_FFT_MAX_RANK;
  for (guint i = 0; is_valid && i < spectrum->rank; i++)
    is_valid = g_ascii_string_to_unsigned (
        words[i], 10, 1, XC_FFT_MAX_LENGTH, &spectrum->sizes[i], NULL);
  return is_valid ||
      GST_XCORR_BAD_FORMAT (error,
          "the spectrum's caps field " GST_XCORR_LOGICAL_SIZE
          " is %s, but it must be 1 to %d sizes, such as 480x640",
          text, XC_FFT_MAX_RANK);
}

static gboolean
check_shape (
    const GstXcorrInfo *info, const GstXcorrSpectrum *spectrum, GError **error)
{
  const guint rank = info->planes[0].rank;
  g_autoptr (GString) needed = g_string_new (NULL);
  gboolean fits =
      rank >= spectrum->rank && xc_format_is_complex (info->planes[0].format);

  for (guint place = 0; place < spectrum->rank; place++) {
    const guint axis = gst_xcorr_spectrum_place (spectrum, place);
    const guint64 size = spectrum->is_of_real && axis + 1 == spectrum->rank
        ? spectrum->sizes[axis] / 2 + 1
        : spectrum->sizes[axis];

    fits = fits && info->axes[rank - spectrum->rank + place].size == size;
    g_string_append_printf (needed, "[%" G_GUINT64_FORMAT "]", size);
  }

  g_autofree gchar *shape = gst_xcorr_info_describe (info, 0);
  return fits ||
      GST_XCORR_BAD_FORMAT (error,
          "the spectrum is %s, but the %s spectrum of %s data of size %s is "
          "complex and ends in %s",
          shape, layouts[spectrum->is_natural], origins[spectrum->is_of_real],
          gst_xcorr_info_get_text (info, GST_XCORR_LOGICAL_SIZE, ""),
          needed->str);
}

gboolean
gst_xcorr_info_get_spectrum (
    const GstXcorrInfo *info, GstXcorrSpectrum *spectrum, GError **error)
{
  gint scaling = 0;

  if (!get_sizes (info, spectrum, error) ||
      !get_choice (
          info, GST_XCORR_SPECTRUM_OF, origins, &spectrum->is_of_real, error) ||
      !get_choice (
          info, GST_XCORR_LAYOUT, layouts, &spectrum->is_natural, error) ||
      !get_choice (info, GST_XCORR_SCALING, scalings, &scaling, error))
    return FALSE;
  spectrum->is_natural = spectrum->is_natural && spectrum->rank > 1;
  spectrum->scaling = (GstXcorrScaling) scaling;
  return check_shape (info, spectrum, error);
}

void
gst_xcorr_info_set_spectrum (
    GstXcorrInfo *info, const GstXcorrSpectrum *spectrum)
{
  g_autoptr (GString) sizes = g_string_new (NULL);

  for (guint i = 0; i < spectrum->rank; i++)
    g_string_append_printf (
        sizes, "%s%" G_GUINT64_FORMAT, i > 0 ? "x" : "", spectrum->sizes[i]);
  g_strlcpy (info->content, GST_XCORR_CONTENT_SPECTRUM, sizeof info->content);
  gst_xcorr_info_set_text (info, GST_XCORR_LOGICAL_SIZE, sizes->str);
  gst_xcorr_info_set_text (
      info, GST_XCORR_SPECTRUM_OF, origins[spectrum->is_of_real != FALSE]);
  gst_xcorr_info_set_text (
      info, GST_XCORR_LAYOUT, layouts[spectrum->is_natural != FALSE]);
  gst_xcorr_info_set_text (
      info, GST_XCORR_SCALING, scalings[spectrum->scaling]);
}

void
gst_xcorr_info_remove_spectrum (GstXcorrInfo *info)
{
  info->content[0] = '\0';
  gst_xcorr_info_remove_field (info, GST_XCORR_LOGICAL_SIZE);
  gst_xcorr_info_remove_field (info, GST_XCORR_SPECTRUM_OF);
  gst_xcorr_info_remove_field (info, GST_XCORR_LAYOUT);
  gst_xcorr_info_remove_field (info, GST_XCORR_SCALING);
}

guint
gst_xcorr_spectrum_place (const GstXcorrSpectrum *spectrum, guint axis)
{
  const guint rank = spectrum->rank;

  return spectrum->is_natural || rank == 1 || axis + 2 < rank
      ? axis
      : 2 * rank - 3 - axis;
}

gdouble
gst_xcorr_spectrum_scale (const GstXcorrSpectrum *spectrum, gboolean is_inverse)
{
  gdouble n_points = 1;

  for (guint i = 0; i < spectrum->rank; i++)
    n_points *= (gdouble) spectrum->sizes[i];
  if (spectrum->scaling == GST_XCORR_SCALING_ORTHO)
    return 1 / sqrt (n_points);
  return spectrum->scaling ==
          (is_inverse ? GST_XCORR_SCALING_BACKWARD : GST_XCORR_SCALING_FORWARD)
      ? 1 / n_points
      : 1;
}
