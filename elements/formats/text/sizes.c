#include "elements/formats/text/sizes.h"

gboolean
xcorr_sizes_parse (const gchar *name, const gchar *text, guint max_rank,
    guint64 *sizes, guint *rank, GError **error)
{
  g_auto (GStrv) words = g_strsplit (text != NULL ? text : "", "x", -1);
  gboolean is_valid = words[0] != NULL;

  *rank = g_strv_length (words);
  if (*rank > max_rank) {
    g_set_error (error, G_NUMBER_PARSER_ERROR,
        G_NUMBER_PARSER_ERROR_OUT_OF_BOUNDS,
        "%s=%s has %u axes, and at most %u are possible", name, text, *rank,
        max_rank);
    return FALSE;
  }
  for (guint i = 0; is_valid && i < *rank; i++)
    is_valid = g_ascii_string_to_unsigned (
        words[i], 10, 0, G_MAXINT64, &sizes[i], NULL);
  if (!is_valid)
    g_set_error (error, G_NUMBER_PARSER_ERROR, G_NUMBER_PARSER_ERROR_INVALID,
        "%s=%s is not a list of sizes; join whole numbers below 2^63 with x, "
        "slowest axis first, as in 84x338",
        name, text != NULL ? text : "");
  return is_valid;
}

gchar *
xcorr_sizes_to_string (const guint64 *sizes, guint rank, const gchar *separator)
{
  GString *text = g_string_new (NULL);

  for (guint i = 0; i < rank; i++)
    g_string_append_printf (
        text, "%s%" G_GUINT64_FORMAT, i > 0 ? separator : "", sizes[i]);
  return g_string_free (text, FALSE);
}

gboolean
xcorr_range_end_parse (gchar *word, guint64 *index)
{
  return *g_strstrip (word) == '\0' ||
      g_ascii_string_to_unsigned (word, 10, 0, G_MAXINT64, index, NULL);
}
