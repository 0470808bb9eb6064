#include "elements/radio/spead-window.h"

#include "elements/radio/spead-items.h"

#define N_PAST 16
/* A longer jump of the counter is a new numbering, and not a loss. */
#define MAX_LOST_HEAPS (1 << 24)

static guint64
counter_of (const GList *link)
{
  return ((const XcorrSpeadHeap *) link->data)->header.heap_counter;
}

void
xcorr_spead_window_clear (XcorrSpeadWindow *window)
{
  g_queue_clear_full (&window->open, (GDestroyNotify) xcorr_spead_heap_free);
  g_queue_clear_full (&window->past, (GDestroyNotify) xcorr_spead_heap_free);
  window->is_in_step = FALSE;
  window->n_late_in_a_row = 0;
  window->next_packet = 0;
}

static void
discard (XcorrSpeadWindow *window, GList *link)
{
  XcorrSpeadHeap *heap = link->data;

  window->counts.malformed_packets += heap->n_packets;
  g_queue_delete_link (&window->open, link);
  xcorr_spead_heap_free (heap);
}

static void
count_latecomer (XcorrSpeadWindow *window, const XcorrSpeadPacket *packet)
{
  gboolean is_repeated = FALSE;

  for (const GList *link = window->past.head; link != NULL; link = link->next)
    if (counter_of (link) == packet->heap_counter)
      is_repeated = packet->payload_size == 0 ||
          xcorr_spead_heap_has (
              link->data, packet->heap_offset, packet->payload_size);
  window->counts.repeated_packets += is_repeated;
  window->counts.late_packets += !is_repeated;

  /* Heap after heap behind us means that the sender has begun again. */
  window->n_late_in_a_row += packet->heap_counter > window->last_late_counter;
  window->last_late_counter = packet->heap_counter;
  if (window->n_late_in_a_row > window->size + N_PAST)
    xcorr_spead_window_clear (window);
}

/* Opens a heap after @before. One that stays ahead while twice the window
 * passes it has a wrong counter, and would keep its place for ever. */
static GList *
open_heap (
    XcorrSpeadWindow *window, GList *before, const XcorrSpeadPacket *packet)
{
  g_queue_insert_after (&window->open, before, xcorr_spead_heap_new (packet));

  GList *opened = before != NULL ? before->next : window->open.head;
  for (GList *link = opened->next, *next; link != NULL; link = next) {
    next = link->next;
    if (++((XcorrSpeadHeap *) link->data)->n_overtaken > 2 * window->size)
      discard (window, link);
  }
  return opened;
}

static void
add_packet (
    XcorrSpeadWindow *window, const XcorrSpeadPacket *packet, GstBuffer *buffer)
{
  GList *link = window->open.tail;

  while (link != NULL && counter_of (link) > packet->heap_counter)
    link = link->prev;
  if (link == NULL || counter_of (link) != packet->heap_counter)
    link = open_heap (window, link, packet);

  XcorrSpeadHeap *heap = link->data;
  XcorrSpeadVerdict verdict =
      xcorr_spead_heap_add (heap, &window->store, packet, buffer);
  if (verdict == XCORR_SPEAD_AT_ODDS && heap->n_packets == 1) {
    /* Either may be the bad one, and a bad first one would cost the heap. */
    window->counts.malformed_packets++;
    xcorr_spead_heap_free (heap);
    heap = link->data = xcorr_spead_heap_new (packet);
    verdict = xcorr_spead_heap_add (heap, &window->store, packet, buffer);
  }

  if (verdict == XCORR_SPEAD_TAKEN)
    window->n_late_in_a_row = heap->n_overtaken = 0;
  else if (verdict == XCORR_SPEAD_REPEATED)
    window->counts.repeated_packets++;
  else
    window->counts.malformed_packets++;
  if (heap->n_packets == 0)
    discard (window, link);
}

/* Mapping a buffer of several memories joins them, so try the first alone. */
static gboolean
map_header (GstBuffer *buffer, GstMapInfo *map)
{
  if (gst_buffer_n_memory (buffer) == 0 ||
      !gst_buffer_map_range (buffer, 0, 1, map, GST_MAP_READ))
    return FALSE;

  const gsize size = xcorr_spead_header_size (map->data, map->size);
  if (size > 0 && size <= map->size)
    return TRUE;
  gst_buffer_unmap (buffer, map);
  return gst_buffer_map (buffer, map, GST_MAP_READ);
}

void
xcorr_spead_window_add (XcorrSpeadWindow *window, GstBuffer *buffer)
{
  const gsize size = gst_buffer_get_size (buffer);
  XcorrSpeadPacket packet;
  GstMapInfo map;

  window->counts.packets++;
  if (!map_header (buffer, &map)) {
    window->counts.malformed_packets++;
    return;
  }

  if (!xcorr_spead_packet_parse (&packet, map.data, size)) {
    window->counts.malformed_packets++;
  } else if (packet.heap_size != XCORR_SPEAD_ABSENT &&
      packet.heap_size > window->store.max_bytes) {
    window->counts.malformed_packets++;
    window->refused_bytes = packet.heap_size;
  } else if (window->is_in_step &&
      packet.heap_counter <= window->last_counter) {
    count_latecomer (window, &packet);
  } else {
    add_packet (window, &packet, buffer);
  }
  gst_buffer_unmap (buffer, &map);
}

static gboolean
is_finished (const XcorrSpeadHeap *heap)
{
  return heap->has_size ? xcorr_spead_heap_is_whole (heap)
                        : xcorr_spead_find_value (&heap->header,
                              XCORR_SPEAD_CONTROL) != XCORR_SPEAD_ABSENT;
}

/* One packet is too little evidence for a counter far beyond @counter. */
static gboolean
is_stray (const XcorrSpeadWindow *window, const GList *link, guint64 counter)
{
  const XcorrSpeadHeap *heap = link->data;

  return heap->n_packets == 1 && !xcorr_spead_heap_is_whole (heap) &&
      (counter_of (link) - counter) / window->step > 2 * window->size;
}

/* The last may be the first packet after an outage, so it stays. */
static void
make_room (XcorrSpeadWindow *window)
{
  for (GList *link = window->open.head;
       window->open.length > window->size && link->next != NULL;
       link = link->next)
    if (is_stray (window, link, counter_of (window->open.head))) {
      discard (window, link);
      return;
    }
}

static gboolean
is_due (const XcorrSpeadWindow *window, XcorrSpeadWhen when)
{
  const GList *first = window->open.head;
  const XcorrSpeadHeap *heap = first->data;

  if (when == XCORR_SPEAD_WHEN_ENDED || window->open.length > window->size)
    return TRUE;
  for (const GList *link = first;
       when == XCORR_SPEAD_WHEN_QUIET && link != NULL; link = link->next)
    if (is_finished (link->data))
      return TRUE;
  if (!is_finished (heap))
    return FALSE;
  if (window->is_in_step)
    return counter_of (first) - window->last_counter <= window->step;
  /* Nothing comes before a start, if the next heap bears its counter out. */
  return first->next != NULL &&
      counter_of (first->next) - counter_of (first) == window->step &&
      xcorr_spead_find_value (&heap->header, XCORR_SPEAD_CONTROL) ==
      XCORR_SPEAD_START;
}

/* speadpay numbers its packets. Otherwise, their sizes give an estimate. */
static void
count_losses (
    XcorrSpeadWindow *window, const XcorrSpeadHeap *heap, guint64 n_lost)
{
  const XcorrSpeadItem all = { .size = heap->header.heap_size };
  const guint64 first = xcorr_spead_label_read (&heap->header).packets;
  const gboolean is_numbered = first != XCORR_SPEAD_ABSENT;
  XcorrSpeadCounts *counts = &window->counts;
  guint64 n_missing = 0;

  if (heap->piece_bytes > 0)
    window->piece_bytes = heap->piece_bytes;
  for (XcorrSpeadRange hole = { 0, 0 };
       xcorr_spead_heap_next_hole (heap, &all, &hole);)
    n_missing += window->piece_bytes > 0
        ? (hole.end - hole.start - 1) / window->piece_bytes + 1
        : 1;

  if (!is_numbered || window->next_packet == 0)
    counts->lost_packets += n_lost * (heap->n_packets + n_missing);
  else if (counts->lost_packets + first >= window->next_packet)
    counts->lost_packets += first - window->next_packet;
  window->next_packet = is_numbered ? first + heap->n_packets + n_missing : 0;
  counts->lost_packets += n_missing;
  counts->lost_heaps += n_lost;
  counts->damaged_heaps += n_missing > 0;
}

XcorrSpeadHeap *
xcorr_spead_window_pop (
    XcorrSpeadWindow *window, XcorrSpeadWhen when, guint64 *n_lost)
{
  if (window->past.tail != NULL) {
    GstMemory *memory = xcorr_spead_heap_take_memory (window->past.tail->data);

    g_clear_pointer (&memory, gst_memory_unref);
  }

  make_room (window);
  for (;;) {
    if (window->open.head == NULL || !is_due (window, when))
      return NULL;
    if (!window->is_in_step ||
        !is_stray (window, window->open.head, window->last_counter))
      break;
    discard (window, window->open.head);
  }

  XcorrSpeadHeap *heap = g_queue_pop_head (&window->open);
  const guint64 counter = heap->header.heap_counter;
  const guint64 n_between = (counter - window->last_counter - 1) / window->step;
  *n_lost = window->is_in_step && n_between <= MAX_LOST_HEAPS ? n_between : 0;
  window->is_in_step = TRUE;
  window->last_counter = counter;
  count_losses (window, heap, *n_lost);

  g_queue_push_tail (&window->past, heap);
  if (window->past.length > N_PAST)
    xcorr_spead_heap_free (g_queue_pop_head (&window->past));
  return heap;
}
