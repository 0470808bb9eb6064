#include "elements/survey/bins.h"

#include <math.h>
#include <string.h>

#include "elements/formats/text/number-rows.h"
#include "elements/survey/number-text.h"
#include "plugin/error.h"

#define MAX_BINS (1 << 24)

typedef struct {
  gboolean is_logarithmic;
  gdouble low;
  gdouble high;
  gsize n_bins;
} Spacing;

static gdouble
edge_at (const Spacing *spacing, gsize index)
{
  const gdouble low = spacing->low;

  if (index == spacing->n_bins)
    return spacing->high;
  /* The wider type makes the edges that should be round numbers so. */
  if (spacing->is_logarithmic)
    return (gdouble) (low *
        powl ((long double) spacing->high / low,
            (long double) index / spacing->n_bins));
  return low +
      (spacing->high - low) * (gdouble) index / (gdouble) spacing->n_bins;
}

static gboolean
read_spacing (const gchar *text, GArray *edges, GError **error)
{
  g_auto (GStrv) words = g_strsplit (text, ":", -1);
  Spacing spacing = { .is_logarithmic = g_str_has_prefix (text, "log") };
  guint64 n_bins;

  if (g_strv_length (words) != 4 ||
      !xcorr_number_parse (words[1], &spacing.low) ||
      !xcorr_number_parse (words[2], &spacing.high) ||
      !g_ascii_string_to_unsigned (
          g_strstrip (words[3]), 10, 1, MAX_BINS, &n_bins, NULL))
    return GST_XCORR_BAD_SETTINGS (error,
        "write %s:LO:HI:N, with the first and last edges and from 1 to %d "
        "bins, as in %s:1:100:20",
        words[0], MAX_BINS, words[0]);
  if (spacing.high <= spacing.low)
    return GST_XCORR_BAD_SETTINGS (
        error, "the last edge must be above the first");
  if (spacing.is_logarithmic && spacing.low <= 0)
    return GST_XCORR_BAD_SETTINGS (error,
        "logarithmic bins start above 0; LO and HI are the edges themselves, "
        "not their logarithms");

  spacing.n_bins = n_bins;
  for (gsize i = 0; i <= n_bins; i++) {
    const gdouble edge = edge_at (&spacing, i);

    g_array_append_val (edges, edge);
  }
  return TRUE;
}

static gboolean
read_list (const gchar *text, GArray *edges, GError **error)
{
  g_auto (GStrv) words = g_strsplit (text, ",", -1);

  for (gchar **word = words; *word != NULL; word++) {
    gdouble edge;

    if (!xcorr_number_parse (*word, &edge))
      return GST_XCORR_BAD_SETTINGS (error,
          "'%s' is not a finite number; write lin:LO:HI:N, log:LO:HI:N, edges "
          "separated by commas, or @FILE",
          *word);
    g_array_append_val (edges, edge);
  }
  return TRUE;
}

static gboolean
read_file (const gchar *path, GArray *edges, GError **error)
{
  g_autoptr (XcorrNumberRows) rows =
      xcorr_number_rows_read (path, "edges?|\\w*(lo|hi|min|max)", error);

  if (rows == NULL)
    return FALSE;

  const gdouble *numbers = rows->numbers;
  if (rows->n_rows == 1 || rows->n_columns == 1) {
    g_array_append_vals (
        edges, numbers, (guint) (rows->n_rows * rows->n_columns));
    return TRUE;
  }
  if (rows->n_columns != 2)
    return GST_XCORR_BAD_SETTINGS (error,
        "the file has %zu columns; give one edge on each line, or `lo hi` for "
        "each bin",
        rows->n_columns);

  g_array_append_vals (edges, numbers, 1);
  for (gsize row = 0; row < rows->n_rows; row++) {
    if (row > 0 && numbers[2 * row] != numbers[2 * row - 1]) {
      if (!xcorr_number_rows_check_commas (rows, path, error))
        return FALSE;

      g_autofree gchar *start = xcorr_number_to_string (numbers[2 * row]);
      g_autofree gchar *end = xcorr_number_to_string (numbers[2 * row - 1]);

      return GST_XCORR_BAD_SETTINGS (error,
          "the bin on line %" G_GUINT64_FORMAT
          " starts at %s, but it must start where the one before ends, at %s",
          rows->lines[row], start, end);
    }
    g_array_append_vals (edges, &numbers[2 * row + 1], 1);
  }
  return TRUE;
}

static gboolean
check_edges (const gdouble *edges, gsize n_edges, GError **error)
{
  if (n_edges < 2)
    return GST_XCORR_BAD_SETTINGS (
        error, "a bin needs two edges; for N equal bins, write lin:LO:HI:N");
  if (edges[0] < 0)
    return GST_XCORR_BAD_SETTINGS (error,
        "the edges must start at 0 or more; pi, mu and dz are absolute values");

  for (gsize i = 1; i < n_edges; i++)
    if (!(edges[i] > edges[i - 1])) {
      g_autofree gchar *edge = xcorr_number_to_string (edges[i]);
      g_autofree gchar *before = xcorr_number_to_string (edges[i - 1]);

      return GST_XCORR_BAD_SETTINGS (
          error, "the edges must rise, but %s follows %s", edge, before);
    }
  return TRUE;
}

static gboolean
read_edges (const gchar *text, GArray *edges, GError **error)
{
  if (text[0] == '@')
    return read_file (text + 1, edges, error);
  if (g_str_has_prefix (text, "lin:") || g_str_has_prefix (text, "log:"))
    return read_spacing (text, edges, error);
  return read_list (text, edges, error);
}

gboolean
xcorr_bins_parse (
    const gchar *name, const gchar *text, XcBinning *binning, GError **error)
{
  g_autoptr (GArray) edges = g_array_new (FALSE, FALSE, sizeof (gdouble));

  if (!read_edges (text, edges, error) ||
      !check_edges ((const gdouble *) edges->data, edges->len, error)) {
    g_prefix_error (error, "%s=%s: ", name, text);
    return FALSE;
  }
  binning->n_bins = edges->len - 1;
  binning->edges = g_array_steal (edges, NULL);
  return TRUE;
}

static gboolean
has_spacing (const XcBinning *binning, gboolean is_logarithmic)
{
  const Spacing spacing = { is_logarithmic, binning->edges[0],
    binning->edges[binning->n_bins], binning->n_bins };

  for (gsize i = 1; i < binning->n_bins; i++)
    if (binning->edges[i] != edge_at (&spacing, i))
      return FALSE;
  return TRUE;
}

gchar *
xcorr_bins_to_string (const XcBinning *binning)
{
  const gboolean is_linear = has_spacing (binning, FALSE);

  if (is_linear || has_spacing (binning, TRUE)) {
    g_autofree gchar *low = xcorr_number_to_string (binning->edges[0]);
    g_autofree gchar *high =
        xcorr_number_to_string (binning->edges[binning->n_bins]);

    return g_strdup_printf (
        "%s:%s:%s:%zu", is_linear ? "lin" : "log", low, high, binning->n_bins);
  }

  GString *text = g_string_new (NULL);
  for (gsize i = 0; i <= binning->n_bins; i++) {
    g_autofree gchar *edge = xcorr_number_to_string (binning->edges[i]);

    g_string_append_printf (text, "%s%s", i > 0 ? "," : "", edge);
  }
  return g_string_free (text, FALSE);
}
