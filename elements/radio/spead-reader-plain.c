/* Reads the heaps of senders other than speadpay. */
#include <string.h>

#include "elements/radio/spead-reader.h"
#include "plugin/stream/nesting.h"

#define MAX_DESCRIPTORS 1024

static gboolean
parse_caps (const gchar *text, GstXcorrInfo *info, GError **error)
{
  g_autoptr (GstCaps) caps =
      gst_xcorr_text_is_shallow (text) ? gst_caps_from_string (text) : NULL;

  if (caps == NULL)
    return GST_XCORR_BAD_SETTINGS (error,
        "caps is '%s', but it must be such as " GST_XCORR_MEDIA_TYPE
        ",format=f32,axes=y:x,y=4,x=4",
        text);
  return gst_xcorr_info_from_caps (info, caps, error);
}

gboolean
xcorr_spead_settings_check (const XcorrSpeadSettings *settings, GError **error)
{
  GstXcorrInfo info;

  return settings->caps == NULL || parse_caps (settings->caps, &info, error);
}

void
xcorr_spead_reader_clear (XcorrSpeadReader *reader)
{
  g_clear_pointer (&reader->descriptors, g_array_unref);
  g_clear_pointer (&reader->last_pointers, g_byte_array_unref);
}

static XcorrSpeadDescriptor *
descriptor_at (const XcorrSpeadReader *reader, guint index)
{
  return reader->descriptors != NULL && index < reader->descriptors->len
      ? &g_array_index (reader->descriptors, XcorrSpeadDescriptor, index)
      : NULL;
}

gchar *
xcorr_spead_reader_list_items (const XcorrSpeadReader *reader)
{
  GString *list = g_string_new (NULL);
  const XcorrSpeadDescriptor *each;

  for (guint i = 0; (each = descriptor_at (reader, i)) != NULL; i++)
    g_string_append_printf (list, "%s%s (0x%" G_GINT64_MODIFIER "x)",
        i > 0 ? ", " : "", each->name, each->id);
  return g_string_free (list, FALSE);
}

/* A descriptor takes the place of any with its name or its ID. */
static void
note_descriptors (XcorrSpeadReader *reader, const XcorrSpeadHeap *heap)
{
  const XcorrSpeadPacket *header = &heap->header;
  const XcorrSpeadDescriptor *old;
  XcorrSpeadDescriptor fresh;

  if (reader->descriptors == NULL)
    reader->descriptors = g_array_new (FALSE, FALSE, sizeof fresh);
  for (guint i = 0; i < header->n_pointers; i++) {
    if (xcorr_spead_pointer_at (header->pointers, i, header->address_bits).id !=
        XCORR_SPEAD_DESCRIPTOR)
      continue;

    const XcorrSpeadItem item = xcorr_spead_item_at (header, heap->map.data, i);
    if (!xcorr_spead_heap_has_item (heap, &item) ||
        !xcorr_spead_descriptor_parse (&fresh, item.data, item.size))
      continue;
    for (guint k = 0; (old = descriptor_at (reader, k)) != NULL;)
      if (old->id == fresh.id || g_str_equal (old->name, fresh.name))
        g_array_remove_index (reader->descriptors, k);
      else
        k++;
    if (reader->descriptors->len < MAX_DESCRIPTORS)
      g_array_append_val (reader->descriptors, fresh);
  }
}

/* @name may be an ID, which needs no descriptor. What is not known is left
 * absent or 0. */
static XcorrSpeadDescriptor
look_up (const XcorrSpeadReader *reader, const gchar *name)
{
  const XcorrSpeadDescriptor *each;
  gchar *end = NULL;
  guint64 id = g_ascii_strtoull (name, &end, 0);

  if (end == name || *end != '\0')
    id = XCORR_SPEAD_ABSENT;
  for (guint i = 0; (each = descriptor_at (reader, i)) != NULL; i++)
    if (each->id == id || g_str_equal (each->name, name))
      return *each;
  return (XcorrSpeadDescriptor){ .id = id };
}

/* 0 for a shape that varies, or that is not known. */
static guint64
bytes_of (const XcorrSpeadDescriptor *descriptor)
{
  return descriptor->shape.format != XC_FORMAT_UNKNOWN
      ? xcorr_shape_n_bytes (&descriptor->shape)
      : 0;
}

/* Left alone, that is the largest array; one whose size varies comes first. */
static XcorrSpeadDescriptor
choose_data (const XcorrSpeadReader *reader)
{
  XcorrSpeadDescriptor best = { .id = XCORR_SPEAD_ABSENT };
  const XcorrSpeadDescriptor *each;
  guint64 most = 0;

  if (reader->settings->item != NULL)
    return look_up (reader, reader->settings->item);
  for (guint i = 0; (each = descriptor_at (reader, i)) != NULL; i++) {
    const guint64 size = bytes_of (each) > 0 ? bytes_of (each) : G_MAXUINT64;

    if (each->shape.format != XC_FORMAT_UNKNOWN && size > most) {
      best = *each;
      most = size;
    }
  }
  return best;
}

/* Cuts the padding off @item. FALSE if it has fewer than @size bytes. */
static gboolean
trim (XcorrSpeadItem *item, guint64 size)
{
  if (size > item->size)
    return FALSE;
  if (item->address == XCORR_SPEAD_ABSENT)
    item->data += item->size - size;
  item->size = size;
  return TRUE;
}

static gboolean
refuse_type (const XcorrSpeadDescriptor *descriptor, GError **error)
{
  return GST_XCORR_BAD_SETTINGS (error,
      "the item '%s' is not an array of plain numbers in C order; send it as "
      "one, or choose another with item",
      descriptor->name);
}

static gboolean
info_from_descriptor (GstXcorrInfo *info, const XcorrSpeadDescriptor *data,
    guint64 n_bytes, GError **error)
{
  XcorrShape shape = data->shape;

  if (shape.format == XC_FORMAT_UNKNOWN)
    return refuse_type (data, error);
  if (shape.rank == 0)
    xcorr_shape_prepend (&shape, 1);
  for (guint i = 0; i < shape.rank; i++)
    if (shape.sizes[i] == 0) {
      shape.sizes[i] = 1;
      shape.sizes[i] = MAX (n_bytes / MAX (xcorr_shape_n_bytes (&shape), 1), 1);
    }
  return gst_xcorr_info_init (
             info, NULL, shape.format, NULL, shape.rank, shape.sizes, error) &&
      gst_xcorr_info_check (info, error);
}

static gboolean
is_format_of (XcFormat format, const XcorrSpeadDescriptor *descriptor)
{
  const XcFormat sent = descriptor->shape.format;
  const XcFormat part = xc_format_part (format);

  /* NumPy has no names for these two. */
  if (format == XC_FORMAT_CI4 || part == XC_FORMAT_BF16)
    return xc_format_is_integer (sent) &&
        xc_format_size (sent) == (format == XC_FORMAT_CI4 ? 1 : 2);
  return xc_format_part (sent) == part;
}

/* Finds the item of each plane, and the length of the slab that they make. */
static gboolean
find_planes (const XcorrSpeadReader *reader, const XcorrSpeadPacket *header,
    const GstXcorrInfo *info, XcorrSpeadArrival *arrival, GError **error)
{
  GstXcorrLayout layout = { 0 };

  gst_xcorr_info_layout (info, 1, &layout);
  arrival->label.length = MAX (arrival->planes[0].size / layout.sizes[0], 1);
  gst_xcorr_info_layout (info, arrival->label.length, &layout);

  for (guint i = 0; i < info->n_planes; i++) {
    const GstXcorrPlane *plane = &info->planes[i];
    const XcorrSpeadDescriptor descriptor =
        i == 0 ? choose_data (reader) : look_up (reader, plane->name);
    const gboolean is_described = descriptor.name[0] != '\0';
    XcorrSpeadItem *item = &arrival->planes[i];

    if (i > 0 &&
        !xcorr_spead_find_item (
            header, arrival->heap->map.data, descriptor.id, item))
      return GST_XCORR_BAD_SETTINGS (error,
          "caps has the plane '%s', but a heap has no item of that name; the "
          "sender must put every plane in every heap",
          plane->name);
    if (is_described && descriptor.shape.format == XC_FORMAT_UNKNOWN)
      return refuse_type (&descriptor, error);

    const guint64 size = i > 0 && bytes_of (&descriptor) > 0
        ? bytes_of (&descriptor)
        : item->size;
    if ((is_described && !is_format_of (plane->format, &descriptor)) ||
        size != layout.sizes[i] || !trim (item, size)) {
      g_autofree gchar *wanted = gst_xcorr_info_describe (info, i);

      return GST_XCORR_BAD_SETTINGS (error,
          "the item 0x%" G_GINT64_MODIFIER "x has %" G_GUINT64_FORMAT
          " bytes of %s numbers, which are not a slab of %s; correct caps",
          descriptor.id, size, xc_format_name (descriptor.shape.format),
          wanted);
    }
    arrival->big_endian_planes |= descriptor.is_big_endian ? 1U << i : 0;
  }
  return TRUE;
}

/* In indices of the slab axis; absent if the heap does not tell. */
static guint64
read_timestamp (const XcorrSpeadReader *reader, const XcorrSpeadHeap *heap)
{
  const XcorrSpeadSettings *settings = reader->settings;
  XcorrSpeadItem item;
  guint64 value = 0;

  if (settings->timestamp_item == NULL)
    return XCORR_SPEAD_ABSENT;

  const XcorrSpeadDescriptor descriptor =
      look_up (reader, settings->timestamp_item);
  const gboolean is_described = descriptor.number_bytes > 0;
  if (!xcorr_spead_find_item (
          &heap->header, heap->map.data, descriptor.id, &item) ||
      (is_described && !trim (&item, descriptor.number_bytes)) ||
      item.size > sizeof value || !xcorr_spead_heap_has_item (heap, &item) ||
      (descriptor.shape.format != XC_FORMAT_UNKNOWN &&
          !xc_format_is_integer (descriptor.shape.format)))
    return XCORR_SPEAD_ABSENT;
  if (is_described && !descriptor.is_big_endian)
    memcpy (&value, item.data, item.size);
  else
    value = xcorr_spead_read_number (item.data, item.size);
  return MIN (value / settings->timestamp_step, G_MAXINT64 / 2);
}

static XcorrSpeadLabel
label_at (const GstXcorrInfo *info, guint64 index, guint64 length)
{
  const guint64 bound = gst_xcorr_info_length (info);

  return (XcorrSpeadLabel){ .array = bound > 0 ? index / bound : 0,
    .start = bound > 0 ? index % bound : index,
    .length = length,
    .pts = GST_CLOCK_TIME_NONE,
    .duration = GST_CLOCK_TIME_NONE };
}

static gboolean
begin_stream (XcorrSpeadReader *reader, const GstXcorrInfo *info,
    guint64 timestamp, guint64 length, GError **error)
{
  const guint64 bound = gst_xcorr_info_length (info);
  const XcorrSpeadLabel first = label_at (info, 0, length);
  g_autoptr (GstXcorrStream) sent = gst_xcorr_stream_new ();

  sent->info = *info;
  reader->next_index = reader->first_index = 0;
  if (timestamp != XCORR_SPEAD_ABSENT)
    reader->first_index = timestamp - (bound > 0 ? timestamp % bound : 0);
  if (reader->first_index > 0 &&
      g_str_equal (info->axes[info->slab_axis].name, "time") &&
      !gst_xcorr_info_has_field (info, GST_XCORR_FIRST_SAMPLE))
    gst_xcorr_info_set_integer (
        &sent->info, GST_XCORR_FIRST_SAMPLE, (gint64) reader->first_index);
  return xcorr_spead_timeline_begin (reader->timeline, sent, &first, error);
}

static gboolean
drop (XcorrSpeadReader *reader, const XcorrSpeadHeap *heap)
{
  reader->counts->malformed_packets += heap->n_packets;
  reader->next_index += reader->last_length;
  return TRUE;
}

/* Once the settings have read a slab, a heap that does not fit them is the
 * heap's fault, and must not end the run. */
static gboolean
forgive (XcorrSpeadReader *reader, const XcorrSpeadHeap *heap, GError **error)
{
  if (reader->timeline->n_slabs == 0)
    return FALSE;
  g_clear_error (error);
  return drop (reader, heap);
}

static gboolean
place_slab (XcorrSpeadReader *reader, const GstXcorrInfo *info,
    gboolean is_new_stream, XcorrSpeadArrival *arrival, GError **error)
{
  const XcorrSpeadHeap *heap = arrival->heap;
  const guint64 length = arrival->label.length;
  const guint64 timestamp = read_timestamp (reader, heap);

  if (reader->settings->timestamp_item != NULL &&
      timestamp == XCORR_SPEAD_ABSENT) {
    if (xcorr_spead_heap_is_whole (heap))
      return GST_XCORR_BAD_SETTINGS (error,
                 "timestamp-item is '%s', but a heap has no such whole number; "
                 "the sender must put it in every heap",
                 reader->settings->timestamp_item) ||
          forgive (reader, heap, error);
    if (is_new_stream)
      return TRUE;
  }
  if (is_new_stream && !begin_stream (reader, info, timestamp, length, error))
    return FALSE;

  const guint64 index = timestamp != XCORR_SPEAD_ABSENT
      ? timestamp - reader->first_index
      : reader->next_index;
  arrival->label = label_at (info, index, length);
  if (timestamp < reader->first_index ||
      xcorr_spead_timeline_has_passed (reader->timeline, &arrival->label)) {
    reader->counts->late_packets += heap->n_packets;
    return TRUE;
  }
  if (!xcorr_spead_label_fits (&arrival->label, info))
    return GST_XCORR_BAD_SETTINGS (error,
               "a heap spans %" G_GUINT64_FORMAT " from %" G_GUINT64_FORMAT
               " on the axis '%s', which is past its end; correct its size in "
               "caps",
               length, arrival->label.start,
               info->axes[info->slab_axis].name) ||
        forgive (reader, heap, error);
  reader->next_index = index + length;
  reader->last_length = length;
  return xcorr_spead_timeline_add (reader->timeline, arrival, error);
}

static gboolean
read_slab (XcorrSpeadReader *reader, const XcorrSpeadPacket *header,
    const XcorrSpeadDescriptor *data, XcorrSpeadArrival *arrival,
    GError **error)
{
  const GstXcorrStream *sent = reader->timeline->losses.sent;
  const gchar *caps = reader->settings->caps;
  GstXcorrInfo info;

  if (caps != NULL && sent != NULL)
    info = sent->info;
  else if (caps != NULL
          ? !parse_caps (caps, &info, error)
          : !info_from_descriptor (&info, data, arrival->planes[0].size, error))
    return FALSE;
  if (!find_planes (reader, header, &info, arrival, error))
    return forgive (reader, arrival->heap, error);
  return place_slab (reader, &info,
      sent == NULL ||
          (caps == NULL && !gst_xcorr_info_is_equal (&info, &sent->info)),
      arrival, error);
}

/* Most senders put pointers in the first packet alone. A heap that lost it is
 * taken to be laid out as the last one, if it has the same size. */
static XcorrSpeadPacket
header_of (const XcorrSpeadReader *reader, const XcorrSpeadHeap *heap)
{
  XcorrSpeadPacket header = heap->header;

  if (header.n_pointers == 0 && reader->last_pointers != NULL &&
      header.heap_size == reader->last_heap_size) {
    header.pointers = reader->last_pointers->data;
    header.n_pointers = reader->last_pointers->len / XCORR_SPEAD_POINTER_BYTES;
  }
  return header;
}

static void
remember_layout (XcorrSpeadReader *reader, const XcorrSpeadPacket *header)
{
  g_clear_pointer (&reader->last_pointers, g_byte_array_unref);
  reader->last_pointers = g_byte_array_append (g_byte_array_new (),
      header->pointers, header->n_pointers * XCORR_SPEAD_POINTER_BYTES);
  reader->last_heap_size = header->heap_size;
}

static gboolean
read_data (XcorrSpeadReader *reader, XcorrSpeadHeap *heap, GError **error)
{
  const XcorrSpeadPacket header = header_of (reader, heap);
  const XcorrSpeadDescriptor data = choose_data (reader);
  const gboolean can_read = data.id != XCORR_SPEAD_ABSENT &&
      (data.name[0] != '\0' || reader->settings->caps != NULL);
  const GstXcorrStream *sent = reader->timeline->losses.sent;
  XcorrSpeadArrival arrival = { .heap = heap };
  XcorrSpeadItem *item = &arrival.planes[0];

  if (!can_read) {
    reader->counts->undescribed_heaps +=
        xcorr_spead_find_value (&header, XCORR_SPEAD_CONTROL) ==
        XCORR_SPEAD_ABSENT;
    return TRUE;
  }
  if (!xcorr_spead_find_item (&header, heap->map.data, data.id, item)) {
    if (header.n_pointers == 0 && sent != NULL &&
        header.heap_size >= bytes_of (&data))
      reader->next_index += reader->last_length;
    return TRUE;
  }
  if (item->size == 0 ||
      (bytes_of (&data) > 0 && !trim (item, bytes_of (&data))))
    return drop (reader, heap);

  if (heap->header.n_pointers > 0)
    remember_layout (reader, &header);
  return read_slab (reader, &header, &data, &arrival, error);
}

gboolean
xcorr_spead_read_plain (XcorrSpeadReader *reader, XcorrSpeadHeap *heap,
    guint64 n_lost, GError **error)
{
  XcorrSpeadTimeline *timeline = reader->timeline;

  reader->next_index += n_lost * reader->last_length;
  note_descriptors (reader, heap);
  if (!read_data (reader, heap, error))
    return FALSE;
  if (!xcorr_spead_heap_is_stop (heap) || timeline->losses.sent == NULL)
    return TRUE;

  const XcorrSpeadLabel end =
      label_at (&timeline->losses.sent->info, reader->next_index, 0);
  return xcorr_spead_timeline_end (timeline, &end, error);
}
