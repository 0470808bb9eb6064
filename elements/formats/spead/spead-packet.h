/* A packet of SPEAD version 4: 8 bytes, then item pointers of 8 bytes each,
 * then a piece of a heap's payload. A pointer is big-endian, and holds a flag,
 * an item's ID, and either its value or its address in the heap. */
#pragma once

#include <glib.h>

#define XCORR_SPEAD_MEDIA_TYPE "application/x-spead"
#define XCORR_SPEAD_POINTER_BYTES 8
#define XCORR_SPEAD_ABSENT G_MAXUINT64

enum {
  XCORR_SPEAD_PADDING,
  XCORR_SPEAD_HEAP_COUNTER,
  XCORR_SPEAD_HEAP_SIZE,
  XCORR_SPEAD_HEAP_OFFSET,
  XCORR_SPEAD_PAYLOAD_SIZE,
  XCORR_SPEAD_DESCRIPTOR,
  XCORR_SPEAD_CONTROL,
};

/* Values of XCORR_SPEAD_CONTROL. */
enum {
  XCORR_SPEAD_START = 0,
  XCORR_SPEAD_STOP = 2,
};

typedef struct {
  guint64 id;
  gboolean is_immediate;
  guint64 value; /* or the address */
} XcorrSpeadPointer;

typedef struct {
  guint address_bits;
  guint64 heap_counter;
  guint64 heap_size; /* may be absent */
  guint64 heap_offset;
  guint64 payload_size;
  /* As they are sent. Those that give the four numbers above are left out if
   * they come first, as is usual. */
  const guint8 *pointers;
  guint n_pointers;
  gsize header_size;
} XcorrSpeadPacket;

/* Where an item's bytes are. */
typedef struct {
  const guint8 *data;
  guint64 size;    /* with any padding: after them, or before an immediate */
  guint64 address; /* absent for an immediate */
} XcorrSpeadItem;

guint64 xcorr_spead_read_number (const guint8 *bytes, gsize size);
void xcorr_spead_append_number (GByteArray *bytes, guint64 number, gsize size);

XcorrSpeadPointer xcorr_spead_pointer_at (
    const guint8 *pointers, guint index, guint address_bits);
/* Drops the bits of @pointer's value that do not fit. */
void xcorr_spead_append_pointer (
    GByteArray *pointers, guint address_bits, XcorrSpeadPointer pointer);

/* What the first @size bytes say that the header takes; 0 if they are too few.
 */
gsize xcorr_spead_header_size (const guint8 *data, gsize size);
/* Reads the header of a packet of @size bytes. @data must hold all of that
 * header, unless the packet is shorter. FALSE if it is malformed. */
gboolean xcorr_spead_packet_parse (
    XcorrSpeadPacket *packet, const guint8 *data, gsize size);

/* Returns: (transfer full): the header for all packets of a heap. */
GByteArray *xcorr_spead_header_new (guint address_bits, guint64 heap_counter,
    guint64 heap_size, const GByteArray *pointers);
void xcorr_spead_header_set_range (guint8 *header, guint64 offset, gsize size);

/* The item that pointer @index of a whole @heap names. */
XcorrSpeadItem xcorr_spead_item_at (
    const XcorrSpeadPacket *heap, const guint8 *payload, guint index);
gboolean xcorr_spead_find_item (const XcorrSpeadPacket *heap,
    const guint8 *payload, guint64 id, XcorrSpeadItem *item);
/* The value of an immediate item, or XCORR_SPEAD_ABSENT. */
guint64 xcorr_spead_find_value (const XcorrSpeadPacket *heap, guint64 id);
