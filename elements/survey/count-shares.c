/* Counts that the ranks of a job share. Every rank holds all the points. */
#include <stdlib.h>

#include "elements/survey/counting-private.h"
#include "plugin/ranks/accord.h"

G_STATIC_ASSERT (sizeof (XcExact) == XC_EXACT_LIMBS * sizeof (guint64));

gboolean
xcorr_shares_check_accord (XcorrCounting *counting, GError **error)
{
  if (counting->shard->size <= 1 && counting->memory->checkpoint == NULL)
    return TRUE;

  g_autoptr (GstXcorrStream) given = gst_xcorr_stream_new ();
  g_autofree gchar *edges = xcorr_counting_describe (
      counting, given, XCORR_COUNTS_NPAIRS, XC_FORMAT_U64, error);
  if (edges == NULL)
    return FALSE;

  for (guint i = 0; i < counting->n_inputs; i++) {
    const gchar *name = counting->sources[i].name;

    if (name != NULL &&
        !xcorr_counting_note_catalog (counting, i, name, given, error))
      return FALSE;
  }
  g_free (counting->loaded);
  counting->loaded = gst_xcorr_stream_list_values (given);
  return counting->shard->size <= 1 ||
      gst_xcorr_group_check_accord (counting->shard->group, given,
          "the same settings, and the same catalogues in the same order",
          error);
}

gboolean
xcorr_shares_count_own (XcorrCounting *counting, const XcPoints *first,
    const XcPoints *second, const XcPairCounts *counts, XcorrExactSums *sums,
    GError **error)
{
  XcPairShare share = { counting->shard->rank, MAX (counting->shard->size, 1),
    .weight_sums = sums != NULL ? sums->values : NULL };

  if (counting->memory->checkpoint != NULL
          ? !xcorr_count_resumably (
                counting, first, second, counts, &share, error)
          : !xc_pair_counter_run (&counting->context, counting->counter, first,
                second, counts, &share))
    return FALSE;
  counting->n_tested += share.n_tested;
  if (sums != NULL)
    sums->exponent = share.weight_exponent;
  return TRUE;
}

gboolean
xcorr_shares_count_all (XcorrCounting *counting, const XcPoints *first,
    const XcPoints *second, const XcPairCounts *counts, GError **error)
{
  if (counting->shard->size <= 1)
    return xcorr_shares_count_own (
        counting, first, second, counts, NULL, error);

  GstXcorrGroup *group = counting->shard->group;
  const gsize length = xcorr_counting_n_values (counting);
  XcorrExactSums sums = { .values = xc_host_alloc (length * sizeof (XcExact),
                              &counting->host.error) };
  const gboolean succeeded = sums.values != NULL &&
      xcorr_shares_count_own (counting, first, second, counts, &sums, error) &&
      gst_xcorr_group_all_reduce_integers (
          group, counts->n_pairs, length, error) &&
      gst_xcorr_group_all_reduce_integers (
          group, (guint64 *) sums.values, length * XC_EXACT_LIMBS, error);

  for (gsize i = 0; succeeded && i < length; i++)
    counts->weight_sums[i] = xc_exact_round (&sums.values[i], sums.exponent);
  free (sums.values);
  return succeeded;
}

void
xcorr_counting_post_work (const XcorrCounting *counting, GstElement *element)
{
  const GstXcorrShard *shard = counting->shard;

  if (shard->group != NULL || counting->memory->checkpoint != NULL)
    gst_element_post_message (element,
        gst_message_new_element (GST_OBJECT (element),
            gst_structure_new ("xcorr-work", "rank", G_TYPE_UINT, shard->rank,
                "ranks", G_TYPE_UINT, shard->size, "separations", G_TYPE_UINT64,
                counting->n_tested, NULL)));
}
