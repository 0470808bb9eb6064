/* Reads the heaps of speadpay. */
#include "elements/radio/spead-reader.h"

static gboolean
refuse (XcorrSpeadReader *reader, const XcorrSpeadHeap *heap)
{
  reader->counts->malformed_packets += heap->n_packets;
  return TRUE;
}

static gboolean
is_described (const XcorrSpeadReader *reader, const XcorrSpeadLabel *label)
{
  return reader->timeline->losses.sent != NULL &&
      label->stream == reader->checksum;
}

static gboolean
read_description (XcorrSpeadReader *reader, const XcorrSpeadHeap *heap,
    const XcorrSpeadLabel *label, const XcorrSpeadItem *item, GError **error)
{
  if (is_described (reader, label) || !xcorr_spead_heap_has_item (heap, item))
    return TRUE;
  if (xcorr_spead_checksum (item->data, item->size) != label->stream)
    return refuse (reader, heap);

  g_autofree gchar *text = g_strndup ((const gchar *) item->data, item->size);
  g_autoptr (GstXcorrStream) sent = xcorr_spead_description_parse (text, error);
  if (sent == NULL)
    return FALSE;
  if (label->length == 0 || !xcorr_spead_label_fits (label, &sent->info))
    return refuse (reader, heap);
  reader->checksum = label->stream;
  return xcorr_spead_timeline_begin (reader->timeline, sent, label, error);
}

static gboolean
read_slab (XcorrSpeadReader *reader, XcorrSpeadHeap *heap,
    const XcorrSpeadLabel *label, GError **error)
{
  XcorrSpeadTimeline *timeline = reader->timeline;
  const GstXcorrInfo *info = &timeline->losses.sent->info;
  XcorrSpeadArrival arrival = { .label = *label, .heap = heap };
  GstXcorrLayout layout;

  /* Only a whole heap is believed when it says that the sender went back. */
  if (label->length == 0 || !xcorr_spead_label_fits (label, info) ||
      !gst_xcorr_info_layout (info, label->length, &layout) ||
      layout.size != heap->header.heap_size ||
      (xcorr_spead_timeline_has_passed (timeline, label) &&
          !xcorr_spead_heap_is_whole (heap)))
    return refuse (reader, heap);

  for (guint i = 0; i < info->n_planes; i++)
    arrival.planes[i] = (XcorrSpeadItem){ heap->map.data + layout.offsets[i],
      layout.sizes[i], layout.offsets[i] };
  return xcorr_spead_timeline_add (timeline, &arrival, error);
}

gboolean
xcorr_spead_read_ours (XcorrSpeadReader *reader, XcorrSpeadHeap *heap,
    const XcorrSpeadLabel *label, GError **error)
{
  XcorrSpeadItem item;

  if (xcorr_spead_heap_is_stop (heap) && label->lost == 1)
    return GST_XCORR_BAD_FORMAT (error,
        "the sender's pipeline failed, so the stream is not complete; see the "
        "sender's error");
  if (xcorr_spead_heap_is_stop (heap))
    return xcorr_spead_timeline_end (
        reader->timeline, is_described (reader, label) ? label : NULL, error);
  if (xcorr_spead_find_item (
          &heap->header, heap->map.data, XCORR_SPEAD_TEXT_ID, &item))
    return read_description (reader, heap, label, &item, error);
  if (!xcorr_spead_find_item (
          &heap->header, heap->map.data, XCORR_SPEAD_FIRST_PLANE_ID, &item))
    return TRUE;
  if (is_described (reader, label))
    return read_slab (reader, heap, label, error);
  reader->counts->undescribed_heaps++;
  return TRUE;
}
