#include "elements/radio/spead-losses.h"

#include <string.h>

#include "elements/formats/numbers.h"
#include "plugin/content/visibility.h"
#include "plugin/content/voltage.h"

static const gchar *const row_planes[] = { "antennas", "time", "duration",
  "uvw", NULL };
static const gchar *const value_planes[] = { "data", "weights", "flags", NULL };

static gboolean
has_voltages (const GstXcorrInfo *info)
{
  return g_str_equal (info->content, GST_XCORR_CONTENT_VOLTAGE) &&
      gst_xcorr_voltage_info_check (info, NULL) &&
      info->slab_axis != GST_XCORR_VOLTAGE_POL;
}

/* The mask is there from the start, because new caps would end an integration.
 * A packet holds part of a channel, so the mask needs that axis. */
static gboolean
add_mask (XcorrSpeadLosses *losses, GError **error)
{
  GstXcorrInfo *info = &losses->output->info;

  if (gst_xcorr_info_find_plane (info, "valid") < 0 &&
      !gst_xcorr_info_add_plane (
          info, "valid", XC_FORMAT_U8, "", GST_XCORR_MERGE_JOIN, error))
    return FALSE;
  losses->mask = gst_xcorr_info_find_plane (info, "valid");

  GstXcorrPlane *plane = &info->planes[losses->mask];
  for (plane->rank = 0; plane->rank < GST_XCORR_VOLTAGE_POL; plane->rank++)
    plane->axes[plane->rank] = plane->rank;
  return gst_xcorr_info_check (info, error);
}

gboolean
xcorr_spead_losses_init (XcorrSpeadLosses *losses, GstXcorrStream *sent,
    gboolean with_mask, GError **error)
{
  const GstXcorrInfo *info = &sent->info;

  *losses = (XcorrSpeadLosses){ .sent = gst_xcorr_stream_ref (sent),
    .output = gst_xcorr_stream_copy (sent),
    .mask = -1,
    .has_visibilities = gst_xcorr_visibility_info_check (info, NULL) &&
        g_str_equal (info->axes[info->slab_axis].name, "chan") };
  return !with_mask || !has_voltages (info) || add_mask (losses, error);
}

static void
forget_rows (XcorrSpeadLosses *losses)
{
  for (guint i = 0; i < XCORR_SPEAD_N_ROW_PLANES; i++)
    g_clear_pointer (&losses->rows[i], g_bytes_unref);
  losses->has_lost_rows = FALSE;
}

void
xcorr_spead_losses_clear (XcorrSpeadLosses *losses)
{
  forget_rows (losses);
  g_clear_pointer (&losses->sent, gst_xcorr_stream_unref);
  g_clear_pointer (&losses->output, gst_xcorr_stream_unref);
}

/* Whether every hole is in a plane whose losses can be marked. */
static gboolean
is_usable (const XcorrSpeadLosses *losses, const XcorrSpeadArrival *arrival)
{
  const GstXcorrInfo *info = &losses->sent->info;

  if (arrival->heap == NULL)
    return FALSE;
  for (guint i = 0; i < info->n_planes; i++) {
    const gchar *name = info->planes[i].name;
    const gboolean can_mark = losses->has_visibilities
        ? g_strv_contains (value_planes, name) ||
            g_strv_contains (row_planes, name)
        : losses->mask >= 0 && (i == 0 || i == (guint) losses->mask);

    if (!can_mark &&
        !xcorr_spead_heap_has_item (arrival->heap, &arrival->planes[i]))
      return FALSE;
  }
  return TRUE;
}

static gboolean
lies_in_place (const XcorrSpeadLosses *losses, const XcorrSpeadArrival *arrival,
    const GstXcorrLayout *layout)
{
  for (guint i = 0; i < losses->sent->info.n_planes; i++)
    if (arrival->planes[i].address != layout->offsets[i] ||
        arrival->planes[i].size != layout->sizes[i])
      return FALSE;
  return layout->size <= arrival->heap->map.size;
}

/* From [ant][time] to [ant][chan][time]. */
static void
widen_mask (const GstXcorrSlab *slab, guint8 *to, const guint8 *from)
{
  const gsize n_channels =
      gst_xcorr_slab_size_on (slab, GST_XCORR_VOLTAGE_CHAN);
  const gsize n_samples = gst_xcorr_slab_size_on (slab, GST_XCORR_VOLTAGE_TIME);

  for (gsize i = 0;
       i < gst_xcorr_slab_size_on (slab, GST_XCORR_VOLTAGE_ANT) * n_channels;
       i++)
    memcpy (to + i * n_samples, from + i / n_channels * n_samples, n_samples);
}

static void
take_planes (const XcorrSpeadLosses *losses, const XcorrSpeadArrival *arrival,
    GstXcorrSlab *slab)
{
  const XcorrSpeadHeap *heap = arrival->heap;

  for (guint i = 0; i < losses->sent->info.n_planes; i++) {
    const XcorrSpeadItem *item = &arrival->planes[i];

    for (XcorrSpeadRange hole = { 0, 0 };
         xcorr_spead_heap_next_hole (heap, item, &hole);)
      memset (heap->map.data + item->address + hole.start, 0,
          hole.end - hole.start);
    if (item->size != slab->layout.sizes[i])
      widen_mask (slab, slab->planes[i], item->data);
    else if (item->data != slab->planes[i])
      memcpy (slab->planes[i], item->data, item->size);
    if (arrival->big_endian_planes & 1U << i)
      xcorr_numbers_swap (
          slab->info->planes[i].format, slab->planes[i], item->size);
  }
  if (slab->info->n_planes > losses->sent->info.n_planes)
    memset (slab->planes[losses->mask], !slab->lost,
        slab->layout.sizes[losses->mask]);
}

/* The cells of @cell_bytes each that @hole touches. */
static XcorrSpeadRange
cells_in (XcorrSpeadRange hole, gsize cell_bytes)
{
  return (XcorrSpeadRange){ hole.start / cell_bytes,
    (hole.end - 1) / cell_bytes + 1 };
}

static void
fill_cells (gpointer plane, XcorrSpeadRange cells, gsize cell_bytes, gint byte)
{
  memset ((guint8 *) plane + cells.start * cell_bytes, byte,
      (cells.end - cells.start) * cell_bytes);
}

static void
mark_voltages (const XcorrSpeadLosses *losses, const XcorrSpeadArrival *arrival,
    GstXcorrSlab *slab)
{
  const gsize sample_bytes =
      slab->layout.sizes[0] / slab->layout.sizes[losses->mask];

  for (XcorrSpeadRange hole = { 0, 0 };
       xcorr_spead_heap_next_hole (arrival->heap, arrival->planes, &hole);) {
    const XcorrSpeadRange samples = cells_in (hole, sample_bytes);

    fill_cells (slab->planes[0], samples, sample_bytes, 0);
    fill_cells (slab->planes[losses->mask], samples, 1, 0);
  }
}

static void
flag (const GstXcorrVisibilities *of, XcorrSpeadRange values)
{
  fill_cells (of->data, values, 2 * sizeof *of->data, 0);
  fill_cells (of->weights, values, sizeof *of->weights, 0);
  fill_cells (of->flags, values, 1, 1);
}

static void
make_padding (const GstXcorrVisibilities *of, XcorrSpeadRange rows)
{
  fill_cells (of->antennas, rows, 2 * sizeof *of->antennas, 0);
  fill_cells (of->time, rows, sizeof *of->time, 0);
  fill_cells (of->duration, rows, sizeof *of->duration, 0);
  if (of->uvw != NULL)
    fill_cells (of->uvw, rows, 3 * sizeof *of->uvw, 0);
}

/* Calls @mark for the holes in the planes @names, each of @n_cells cells.
 * Returns whether there were any. */
static gboolean
mark_holes (const XcorrSpeadArrival *arrival, const GstXcorrSlab *slab,
    const gchar *const *names, gsize n_cells,
    void (*mark) (const GstXcorrVisibilities *, XcorrSpeadRange))
{
  const GstXcorrVisibilities of = gst_xcorr_visibilities_of (slab);
  gboolean has_holes = FALSE;

  for (; *names != NULL; names++) {
    const gint plane = gst_xcorr_info_find_plane (slab->info, *names);

    for (XcorrSpeadRange hole = { 0, 0 }; plane >= 0 &&
         xcorr_spead_heap_next_hole (
             arrival->heap, &arrival->planes[plane], &hole);) {
      mark (&of, cells_in (hole, slab->layout.sizes[plane] / n_cells));
      has_holes = TRUE;
    }
  }
  return has_holes;
}

/* Stores the slab's rows, or with some stored, gives the slab those. */
static void
share_rows (XcorrSpeadLosses *losses, const GstXcorrSlab *slab)
{
  for (guint i = 0; i < XCORR_SPEAD_N_ROW_PLANES; i++) {
    const gint plane = gst_xcorr_info_find_plane (slab->info, row_planes[i]);

    if (plane >= 0 && losses->rows[i] == NULL)
      losses->rows[i] =
          g_bytes_new (slab->planes[plane], slab->layout.sizes[plane]);
    else if (plane >= 0)
      memcpy (slab->planes[plane], g_bytes_get_data (losses->rows[i], NULL),
          slab->layout.sizes[plane]);
  }
}

/* Returns whether any row is not padding. */
static gboolean
flag_padding (const GstXcorrVisibilities *of)
{
  const gsize row_size = of->n_channels * of->n_products;
  gboolean has_rows = FALSE;

  for (gsize row = 0; row < of->n_rows; row++)
    if (of->duration[row] == 0)
      flag (of, (XcorrSpeadRange){ row * row_size, (row + 1) * row_size });
    else
      has_rows = TRUE;
  return has_rows;
}

/* Without an @arrival, the slab is all zeros. */
static void
mark_visibilities (XcorrSpeadLosses *losses, const XcorrSpeadArrival *arrival,
    GstXcorrSlab *slab)
{
  const GstXcorrVisibilities of = gst_xcorr_visibilities_of (slab);
  const gsize n_values = of.n_rows * of.n_channels * of.n_products;
  gboolean lacks_rows = TRUE;

  if (slab->start == 0)
    forget_rows (losses);
  if (arrival == NULL) {
    fill_cells (of.flags, (XcorrSpeadRange){ 0, n_values }, 1, 1);
  } else {
    mark_holes (arrival, slab, value_planes, n_values, flag);
    lacks_rows =
        mark_holes (arrival, slab, row_planes, of.n_rows, make_padding);
  }

  const gboolean knows_rows = losses->rows[0] != NULL;
  if (lacks_rows || losses->has_lost_rows) {
    if (knows_rows)
      share_rows (losses, slab);
    slab->lost |= !flag_padding (&of);
  }
  if (!knows_rows && !slab->lost &&
      slab->end < gst_xcorr_info_length (slab->info)) {
    share_rows (losses, slab);
    losses->has_lost_rows = lacks_rows;
  }
}

static void
fill_slab (XcorrSpeadLosses *losses, const XcorrSpeadArrival *arrival,
    GstXcorrSlab *slab, guint8 *data)
{
  const GstXcorrLayout *layout = &slab->layout;
  gsize end = 0;

  for (guint i = 0; i < slab->info->n_planes; i++) {
    slab->planes[i] = data + layout->offsets[i];
    memset (data + end, 0, layout->offsets[i] - end);
    end = layout->offsets[i] + layout->sizes[i];
  }
  if (arrival != NULL)
    take_planes (losses, arrival, slab);
  else
    memset (data, 0, layout->size);

  if (losses->has_visibilities)
    mark_visibilities (losses, arrival, slab);
  else if (arrival != NULL && losses->mask >= 0)
    mark_voltages (losses, arrival, slab);
}

GstBuffer *
xcorr_spead_losses_make_slab (XcorrSpeadLosses *losses,
    const XcorrSpeadArrival *arrival, GstXcorrPool *pool, GError **error)
{
  const XcorrSpeadLabel *label = &arrival->label;
  const gboolean has_data = is_usable (losses, arrival);
  GstXcorrSlab slab = { .info = &losses->output->info,
    .start = label->start,
    .end = label->start + label->length,
    .lost = !has_data || label->lost == 1 };
  g_autoptr (GstMemory) memory = NULL;

  gst_xcorr_info_layout (slab.info, label->length, &slab.layout);
  if (has_data && lies_in_place (losses, arrival, &slab.layout)) {
    fill_slab (losses, arrival, &slab, arrival->heap->map.data);
    memory = xcorr_spead_heap_take_memory (arrival->heap);
    gst_memory_resize (memory, 0, slab.layout.size);
  } else {
    memory = gst_xcorr_pool_alloc (pool, slab.layout.size, error);
    if (memory == NULL ||
        !gst_xcorr_memory_map (memory, &slab.map, GST_MAP_READWRITE, error))
      return NULL;
    fill_slab (losses, has_data ? arrival : NULL, &slab, slab.map.data);
    gst_memory_unmap (memory, &slab.map);
  }

  GstBuffer *buffer = gst_buffer_new ();
  gst_buffer_append_memory (buffer, g_steal_pointer (&memory));
  GST_BUFFER_OFFSET (buffer) = slab.start;
  GST_BUFFER_OFFSET_END (buffer) = slab.end;
  GST_BUFFER_PTS (buffer) = label->pts;
  GST_BUFFER_DURATION (buffer) = label->duration;
  if (slab.lost)
    GST_BUFFER_FLAG_SET (buffer, GST_BUFFER_FLAG_GAP);
  return buffer;
}
