#include "elements/survey/twopoint-saved.h"

#include "elements/formats/table/table-file.h"
#include "elements/formats/text/number-names.h"
#include "plugin/content/notes.h"
#include "plugin/error.h"

/* How an element's result names what twopoint calls RR and the randoms. */
typedef struct {
  const gchar *column;
  const gchar *randoms;
  const gchar *randoms2;
  const gchar *splits; /* if it has no such note */
} Spelling;

static const Spelling spellings[] = {
  { "rr", "randoms-", "randoms2-", NULL },
  { XCORR_COUNTS_WSUM, "sink-", "reference-", "1" },
};

GstXcorrStream *
xcorr_saved_rr_identify (const XcorrTerms *terms, GError **error)
{
  static const XcorrTwopointInput inputs[] = { XCORR_RANDOMS, XCORR_RANDOMS2 };
  g_autoptr (GstXcorrStream) identity = gst_xcorr_stream_new ();
  g_autofree gchar *splits = g_strdup_printf ("%u", terms->n_splits);
  g_autofree gchar *edges = xcorr_counting_describe (
      terms->counting, identity, "rr", XC_FORMAT_F64, error);

  if (edges == NULL)
    return NULL;
  gst_xcorr_stream_set_note (identity, XCORR_SPLITS_NOTE, splits);
  for (gsize i = 0; i < G_N_ELEMENTS (inputs); i++)
    if (terms->has_input[inputs[i]] &&
        !xcorr_counting_note_catalog (terms->counting, inputs[i],
            xcorr_twopoint_pads[inputs[i]], identity, error))
      return NULL;
  return g_steal_pointer (&identity);
}

static const gchar *
saved_setting (
    const XcorrTableFile *file, const Spelling *spelling, const gchar *name)
{
  g_autoptr (GString) spelt = g_string_new (name);

  g_string_replace (spelt, spellings[0].randoms, spelling->randoms, 1);
  g_string_replace (spelt, spellings[0].randoms2, spelling->randoms2, 1);
  const gchar *text = xcorr_table_file_get_setting (file, spelt->str);
  return text == NULL && g_str_equal (name, XCORR_SPLITS_NOTE)
      ? spelling->splits
      : text;
}

static gboolean
check_settings (const gchar *path, const XcorrTableFile *file,
    const Spelling *spelling, const GstXcorrStream *identity,
    const gchar *const *names, GError **error)
{
  for (; *names != NULL; names++) {
    const gchar *saved = saved_setting (file, spelling, *names);
    const gchar *own = gst_xcorr_stream_get_note (identity, *names);

    if (g_strcmp0 (saved, own) != 0)
      return GST_XCORR_BAD_SETTINGS (error,
          "the RR in %s cannot be used: %s is %s there, and %s here. Give the "
          "same settings and randoms, or unset load-rr to count it again",
          path, *names, saved != NULL ? saved : "unset",
          own != NULL ? own : "unset");
  }
  return TRUE;
}

/* A column repeats for each further region or result that its table has. */
static gboolean
read_column (const gchar *path, XcorrTableFile *file, const gchar *name,
    gsize count, gdouble *values, GError **error)
{
  gsize n_read;
  g_autofree gdouble *numbers =
      xcorr_table_file_read_doubles (file, name, &n_read, error);

  if (numbers == NULL)
    return FALSE;
  if (n_read == 0 || n_read % count != 0)
    return GST_XCORR_BAD_SETTINGS (error,
        "%s has %" G_GSIZE_FORMAT " values of %s, where %" G_GSIZE_FORMAT
        " are needed",
        path, n_read, name, count);
  memcpy (values, numbers, count * sizeof *values);
  return TRUE;
}

static gboolean
read_regions (const gchar *path, XcorrTableFile *file, const gchar *column,
    const XcEstimate *estimate, gdouble *sums, GError **error)
{
  static const gchar *const suffixes[] = { XCORR_COUNTS_WITHIN,
    XCORR_COUNTS_ACROSS };
  const gsize count = estimate->n_regions * estimate->n_bins;

  for (gsize i = 0; i < G_N_ELEMENTS (suffixes) && count > 0; i++) {
    g_autofree gchar *name = g_strconcat (column, suffixes[i], NULL);

    if (!xcorr_table_file_has (file, name))
      return GST_XCORR_BAD_SETTINGS (error,
          "%s lacks %s, the RR of each region, which a jackknife needs. Save "
          "the result as HDF5 or FITS, or twopoint's as text with tablesink "
          "table=" XCORR_RR_REGIONS_TABLE,
          path, name);
    if (!read_column (path, file, name, count,
            sums + estimate->n_bins + i * count, error))
      return FALSE;
  }
  return TRUE;
}

#define USUAL_NAMES \
  "[dr][dr]|xi|err(or)?|(r|s|rp|pi|mu|theta)(_?(lo|hi|min|max|mid|avg|mean))?"

static gboolean
read_unchecked (const gchar *path, const XcEstimate *estimate, gdouble *sums,
    GError **error)
{
  if (estimate->n_regions > 0)
    return GST_XCORR_BAD_SETTINGS (error,
        "rr-unchecked reads no RR for each region, which a jackknife needs");

  g_autoptr (XcorrNumberRows) rows =
      xcorr_number_rows_read (path, USUAL_NAMES, error);
  if (rows == NULL || !xcorr_number_rows_check_commas (rows, path, error))
    return FALSE;
  if (rows->n_rows != estimate->n_bins)
    return GST_XCORR_BAD_SETTINGS (error,
        "%s has %" G_GSIZE_FORMAT
        " rows, but RR needs one for each of the %" G_GSIZE_FORMAT " bins",
        path, rows->n_rows, estimate->n_bins);

  /* Without a second usual name the line may be a title, as `# RR counts` is.
   */
  const gint named = xcorr_number_rows_find (rows, "rr");
  const gboolean is_title =
      named == 0 && rows->n_usual < 2 && rows->has_commented_header;
  const gsize column =
      named >= 0 && !is_title ? (gsize) named : rows->n_columns - 1;
  if (column != rows->n_columns - 1 && rows->n_usual < 2)
    return GST_XCORR_BAD_SETTINGS (error,
        "the line of %s that says RR may be a title, or name column "
        "%" G_GSIZE_FORMAT "; remove it if RR is the last column, or else call "
        "another column r, DD or xi",
        path, column + 1);
  for (gsize row = 0; row < rows->n_rows; row++)
    sums[row] = rows->numbers[row * rows->n_columns + column];
  return TRUE;
}

gboolean
xcorr_saved_rr_read (const XcorrTerms *terms, const GstXcorrStream *identity,
    gdouble *sums, GError **error)
{
  /* Notes that a result has only when they apply. */
  static const gchar *const optional[] = { "bins3", "box", "regions",
    "randoms2-checksum", XCORR_UNCHECKED_NOTE, NULL };
  const gchar *path = terms->settings->rr_location;
  const XcEstimate *estimate = &terms->estimate;

  if (terms->settings->rr_unchecked)
    return read_unchecked (path, estimate, sums, error);

  g_autoptr (XcorrTableFile) file = xcorr_table_file_open (path, error);
  g_auto (GStrv) notes = gst_xcorr_stream_list_notes (identity);
  if (file == NULL)
    return FALSE;

  for (gsize i = 0; i < G_N_ELEMENTS (spellings); i++) {
    const Spelling *spelling = &spellings[i];

    if (xcorr_table_file_has (file, spelling->column))
      return check_settings (path, file, spelling, identity,
                 (const gchar *const *) notes, error) &&
          check_settings (path, file, spelling, identity, optional, error) &&
          read_column (
              path, file, spelling->column, estimate->n_bins, sums, error) &&
          read_regions (path, file, spelling->column, estimate, sums, error);
  }
  return GST_XCORR_BAD_SETTINGS (error,
      "%s has neither the column rr of twopoint nor the column wsum of "
      "paircount, so load-rr cannot use it",
      path);
}
