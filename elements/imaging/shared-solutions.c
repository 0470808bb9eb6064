#include "elements/imaging/shared-solutions.h"

#include <string.h>

#include "gst/xcorr/error.h"

/* An array [row][band][tile], of which each rank has some bands. */
typedef struct {
  gconstpointer own;
  gpointer whole;
  gsize n_rows;
  gsize band_bytes;
  gboolean is_of_gains;
} Table;

/* Makes @bands, of which this rank has @n_own, all the @total of the group. A
 * sum does it, since every other rank adds zeros. */
static gboolean
widen (GstXcorrGroup *group, gdouble **bands, gsize n_own, gsize first,
    gsize total, GError **error)
{
  gdouble *all = g_new0 (gdouble, total + 1);

  if (n_own > 0)
    memcpy (all + first, *bands, n_own * sizeof *all);
  *bands = all;
  return group == NULL ||
      gst_xcorr_group_all_reduce_integers (group, (gpointer) all, total, error);
}

gboolean
xcorr_shared_solutions_init (XcorrSharedSolutions *self, GstXcorrGroup *group,
    const XcorrSolutionsLayout *own, GError **error)
{
  const guint rank = group != NULL ? gst_xcorr_group_get_rank (group) : 0;
  const guint size = group != NULL ? gst_xcorr_group_get_size (group) : 1;
  const XcorrBandCounts counts = { own->n_bands, own->n_gain_bands };
  XcorrBandCounts total = { 0 };

  *self = (XcorrSharedSolutions){ .group = group,
    .counts = g_new0 (XcorrBandCounts, size) };
  self->counts[rank] = counts;
  if (group != NULL &&
      !gst_xcorr_group_gather (
          group, &counts, sizeof counts, self->counts, error))
    return FALSE;
  for (guint i = 0; i < size; i++) {
    if (i == rank)
      self->before = total;
    total.n_bands += self->counts[i].n_bands;
    total.n_gain_bands += self->counts[i].n_gain_bands;
  }

  XcorrSolutionsLayout *layout = &self->layout;
  *layout = *own;
  layout->n_bands = total.n_bands;
  layout->n_gain_bands = total.n_gain_bands;
  layout->gain_band_hz = NULL;
  if (!widen (group, &layout->band_hz, own->n_bands, self->before.n_bands,
          total.n_bands, error))
    return FALSE;
  layout->gain_band_hz = own->gain_band_hz;
  return widen (group, &layout->gain_band_hz, own->n_gain_bands,
      self->before.n_gain_bands, total.n_gain_bands, error);
}

void
xcorr_shared_solutions_clear (XcorrSharedSolutions *self)
{
  g_free (self->layout.band_hz);
  g_free (self->layout.gain_band_hz);
  g_free (self->counts);
  *self = (XcorrSharedSolutions){ 0 };
}

static gsize
row_bytes_of (const XcorrSharedSolutions *self, const Table *table, guint rank)
{
  const XcorrBandCounts *counts = &self->counts[rank];

  return table->band_bytes *
      (table->is_of_gains ? counts->n_gain_bands : counts->n_bands);
}

static gboolean
gather_table (
    const XcorrSharedSolutions *self, const Table *table, GError **error)
{
  const guint own_rank = gst_xcorr_group_get_rank (self->group);
  const gsize pitch = table->band_bytes *
      (table->is_of_gains ? self->layout.n_gain_bands : self->layout.n_bands);
  gsize offset = 0;

  if (pitch * table->n_rows == 0)
    return TRUE;
  if (own_rank > 0)
    return gst_xcorr_group_send (self->group, 0, table->own,
        table->n_rows * row_bytes_of (self, table, own_rank), error);

  for (guint rank = 0; rank < gst_xcorr_group_get_size (self->group); rank++) {
    const gsize row_bytes = row_bytes_of (self, table, rank);
    g_autoptr (GBytes) part = rank == 0
        ? g_bytes_new_static (table->own, table->n_rows * row_bytes)
        : gst_xcorr_group_receive (self->group, rank, error);

    if (part == NULL)
      return FALSE;
    if (g_bytes_get_size (part) != table->n_rows * row_bytes)
      return GST_XCORR_BAD_FORMAT (error,
          "rank %u has solutions for other tiles or sources than rank 0; every "
          "rank needs the same line and the same input",
          rank);
    for (gsize row = 0; row < table->n_rows; row++)
      memcpy ((guint8 *) table->whole + row * pitch + offset,
          (const guint8 *) g_bytes_get_data (part, NULL) + row * row_bytes,
          row_bytes);
    offset += row_bytes;
  }
  return TRUE;
}

gboolean
xcorr_shared_solutions_gather (const XcorrSharedSolutions *self,
    const XcorrSolutions *own, XcorrSolutions *whole, GError **error)
{
  const XcorrSolutionsLayout *layout = &self->layout;
  const gsize n_tiles = layout->n_tiles, n_sources = layout->n_jones_sources;

  if (gst_xcorr_group_leads (self->group)) {
    xcorr_solutions_init (whole, layout);
    whole->time = own->time;
    whole->duration_s = own->duration_s;
    whole->rms_before = own->rms_before;
    whole->rms_after = own->rms_after;
    for (gsize i = 0; i < layout->n_peeled; i++)
      whole->fits[i] = own->fits[i];
  }

  const Table tables[] = {
    { own->jones, whole->jones, n_sources, n_tiles * sizeof (XcJones), FALSE },
    { own->jones_states, whole->jones_states, n_sources, n_tiles, FALSE },
    { own->gains, whole->gains, 1, n_tiles * sizeof (XcJones), TRUE },
    { own->gain_states, whole->gain_states, 1, n_tiles, TRUE },
  };
  for (gsize i = 0; i < G_N_ELEMENTS (tables); i++)
    if (!gather_table (self, &tables[i], error))
      return FALSE;
  return TRUE;
}
