/* One SPEAD heap, put together from its packets in any order. */
#pragma once

#include "elements/formats/spead/spead-packet.h"
#include "plugin/memory/memory.h"

typedef struct {
  guint64 start;
  guint64 end;
} XcorrSpeadRange;

typedef struct {
  GstXcorrPool *pool;
  guint64 max_bytes;
  /* Leaves as much again after the payload, where a mask can go. */
  gboolean leaves_room;
  /* Set when the pool has failed, for the caller to take. */
  GError *error;
} XcorrSpeadStore;

typedef struct {
  /* With the pointers of all packets. Unless the packets give a size, it is as
   * far as they have reached. */
  XcorrSpeadPacket header;
  gboolean has_size;
  GstMemory *memory; /* mapped in @map */
  GstMapInfo map;
  guint64 n_packets;
  guint64 n_bytes;
  guint64 piece_bytes; /* the largest payload of a packet before the end */

  /*< private >*/
  GByteArray *pointers;
  GArray *received; /* of ranges that rise and do not touch */
  guint n_overtaken;
} XcorrSpeadHeap;

typedef enum {
  XCORR_SPEAD_TAKEN,
  XCORR_SPEAD_REPEATED,
  XCORR_SPEAD_AT_ODDS, /* with the packets before it */
  XCORR_SPEAD_NO_ROOM,
} XcorrSpeadVerdict;

XcorrSpeadHeap *xcorr_spead_heap_new (const XcorrSpeadPacket *first);
void xcorr_spead_heap_free (XcorrSpeadHeap *heap);
/* @packet is the header of @buffer. */
XcorrSpeadVerdict xcorr_spead_heap_add (XcorrSpeadHeap *heap,
    XcorrSpeadStore *store, const XcorrSpeadPacket *packet, GstBuffer *buffer);
/* Returns: (transfer full) (nullable): the payload's memory, unmapped. */
GstMemory *xcorr_spead_heap_take_memory (XcorrSpeadHeap *heap);

gboolean xcorr_spead_heap_is_whole (const XcorrSpeadHeap *heap);
gboolean xcorr_spead_heap_has (
    const XcorrSpeadHeap *heap, guint64 address, guint64 size);
/* Moves @hole, which starts as zeros, to the next bytes of @item that did not
 * arrive, counted from the item's start. FALSE if there are no more. */
gboolean xcorr_spead_heap_next_hole (const XcorrSpeadHeap *heap,
    const XcorrSpeadItem *item, XcorrSpeadRange *hole);
gboolean xcorr_spead_heap_has_item (
    const XcorrSpeadHeap *heap, const XcorrSpeadItem *item);
gboolean xcorr_spead_heap_is_stop (const XcorrSpeadHeap *heap);
