#include "elements/formats/spead/spead-packet.h"

#include <string.h>

#define MAGIC 0x53
#define SPEAD_VERSION 4
#define LEAD_BYTES 8
#define N_STANDARD_POINTERS 4
#define IMMEDIATE (G_GUINT64_CONSTANT (1) << 63)

guint64
xcorr_spead_read_number (const guint8 *bytes, gsize size)
{
  guint64 number = 0;

  for (gsize i = 0; i < size; i++)
    number = number << 8 | bytes[i];
  return number;
}

static void
write_number (guint8 *bytes, guint64 number, gsize size)
{
  for (gsize i = size; i > 0; i--, number >>= 8)
    bytes[i - 1] = (guint8) number;
}

void
xcorr_spead_append_number (GByteArray *bytes, guint64 number, gsize size)
{
  g_byte_array_set_size (bytes, bytes->len + (guint) size);
  write_number (bytes->data + bytes->len - size, number, size);
}

static guint64
value_mask (guint address_bits)
{
  return (G_GUINT64_CONSTANT (1) << address_bits) - 1;
}

XcorrSpeadPointer
xcorr_spead_pointer_at (const guint8 *pointers, guint index, guint address_bits)
{
  guint64 word;

  memcpy (&word, pointers + index * sizeof word, sizeof word);
  word = GUINT64_FROM_BE (word);
  return (XcorrSpeadPointer){ (word & ~IMMEDIATE) >> address_bits,
    (word & IMMEDIATE) != 0, word & value_mask (address_bits) };
}

void
xcorr_spead_append_pointer (
    GByteArray *pointers, guint address_bits, XcorrSpeadPointer pointer)
{
  xcorr_spead_append_number (pointers,
      (pointer.is_immediate ? IMMEDIATE : 0) | pointer.id << address_bits |
          (pointer.value & value_mask (address_bits)),
      XCORR_SPEAD_POINTER_BYTES);
}

gsize
xcorr_spead_header_size (const guint8 *data, gsize size)
{
  if (size < LEAD_BYTES)
    return 0;
  return LEAD_BYTES +
      xcorr_spead_read_number (data + 6, 2) * XCORR_SPEAD_POINTER_BYTES;
}

static gboolean
fits_its_heap (const XcorrSpeadPacket *packet, guint64 last_address)
{
  return packet->heap_counter != XCORR_SPEAD_ABSENT &&
      packet->heap_offset != XCORR_SPEAD_ABSENT &&
      packet->heap_offset + packet->payload_size <= packet->heap_size &&
      last_address <= packet->heap_size;
}

gboolean
xcorr_spead_packet_parse (
    XcorrSpeadPacket *packet, const guint8 *data, gsize size)
{
  const gsize header_size = xcorr_spead_header_size (data, size);
  guint64 standard[] = { XCORR_SPEAD_ABSENT, XCORR_SPEAD_ABSENT,
    XCORR_SPEAD_ABSENT, XCORR_SPEAD_ABSENT };
  guint64 last_address = 0;
  guint n_leading = 0;

  /* Bytes 2 and 3 share a pointer out between the ID and the address. */
  if (header_size == 0 || header_size > size || data[0] != MAGIC ||
      data[1] != SPEAD_VERSION || data[2] == 0 || data[3] == 0 ||
      data[2] + data[3] != XCORR_SPEAD_POINTER_BYTES)
    return FALSE;

  const guint address_bits = 8U * data[3];
  const guint count = (header_size - LEAD_BYTES) / XCORR_SPEAD_POINTER_BYTES;
  for (guint i = 0; i < count; i++) {
    const XcorrSpeadPointer pointer =
        xcorr_spead_pointer_at (data + LEAD_BYTES, i, address_bits);

    if (!pointer.is_immediate) {
      last_address = MAX (last_address, pointer.value);
    } else if (pointer.id >= XCORR_SPEAD_HEAP_COUNTER &&
        pointer.id <= XCORR_SPEAD_PAYLOAD_SIZE) {
      standard[pointer.id - XCORR_SPEAD_HEAP_COUNTER] = pointer.value;
      n_leading += n_leading == i;
    }
  }

  *packet =
      (XcorrSpeadPacket){ address_bits, standard[0], standard[1], standard[2],
        standard[3], data + LEAD_BYTES + n_leading * XCORR_SPEAD_POINTER_BYTES,
        count - n_leading, header_size };
  return packet->payload_size <= size - header_size &&
      fits_its_heap (packet, last_address);
}

GByteArray *
xcorr_spead_header_new (guint address_bits, guint64 heap_counter,
    guint64 heap_size, const GByteArray *pointers)
{
  const guint8 lead[] = { MAGIC, SPEAD_VERSION,
    XCORR_SPEAD_POINTER_BYTES - address_bits / 8, address_bits / 8, 0, 0 };
  const guint64 standard[] = { heap_counter, heap_size, 0, heap_size };
  GByteArray *header =
      g_byte_array_append (g_byte_array_new (), lead, sizeof lead);

  xcorr_spead_append_number (header,
      N_STANDARD_POINTERS + pointers->len / XCORR_SPEAD_POINTER_BYTES, 2);
  for (guint i = 0; i < N_STANDARD_POINTERS; i++)
    xcorr_spead_append_pointer (header, address_bits,
        (XcorrSpeadPointer){ XCORR_SPEAD_HEAP_COUNTER + i, TRUE, standard[i] });
  return g_byte_array_append (header, pointers->data, pointers->len);
}

void
xcorr_spead_header_set_range (guint8 *header, guint64 offset, gsize size)
{
  /* In our headers, a standard pointer's ID is also its place. */
  guint8 *values = header + header[2];

  write_number (values + XCORR_SPEAD_HEAP_OFFSET * XCORR_SPEAD_POINTER_BYTES,
      offset, header[3]);
  write_number (values + XCORR_SPEAD_PAYLOAD_SIZE * XCORR_SPEAD_POINTER_BYTES,
      size, header[3]);
}

static XcorrSpeadPointer
pointer_of (const XcorrSpeadPacket *heap, guint index)
{
  return xcorr_spead_pointer_at (heap->pointers, index, heap->address_bits);
}

XcorrSpeadItem
xcorr_spead_item_at (
    const XcorrSpeadPacket *heap, const guint8 *payload, guint index)
{
  const XcorrSpeadPointer pointer = pointer_of (heap, index);
  const guint value_bytes = heap->address_bits / 8;
  const guint64 start = MIN (pointer.value, heap->heap_size);
  guint64 end = heap->heap_size;

  if (pointer.is_immediate)
    return (XcorrSpeadItem){ heap->pointers +
          (index + 1) * XCORR_SPEAD_POINTER_BYTES - value_bytes,
      value_bytes, XCORR_SPEAD_ABSENT };

  /* An item ends where the next begins. Of two at one address, the first is
   * empty. */
  for (guint i = 0; i < heap->n_pointers; i++) {
    const XcorrSpeadPointer other = pointer_of (heap, i);

    if (!other.is_immediate &&
        (other.value > start || (other.value == start && i > index)))
      end = MIN (end, other.value);
  }
  return (XcorrSpeadItem){ payload + start, end - start, start };
}

gboolean
xcorr_spead_find_item (const XcorrSpeadPacket *heap, const guint8 *payload,
    guint64 id, XcorrSpeadItem *item)
{
  for (guint i = 0; i < heap->n_pointers; i++)
    if (pointer_of (heap, i).id == id) {
      *item = xcorr_spead_item_at (heap, payload, i);
      return TRUE;
    }
  return FALSE;
}

guint64
xcorr_spead_find_value (const XcorrSpeadPacket *heap, guint64 id)
{
  for (guint i = 0; i < heap->n_pointers; i++) {
    const XcorrSpeadPointer pointer = pointer_of (heap, i);

    if (pointer.id == id && pointer.is_immediate)
      return pointer.value;
  }
  return XCORR_SPEAD_ABSENT;
}
