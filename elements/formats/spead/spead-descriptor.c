#include "elements/formats/spead/spead-descriptor.h"

#include <string.h>

#include "elements/formats/array/npy-header.h"

enum {
  NAME = 0x10,
  MEANING,
  SHAPE,
  TYPE,
  DESCRIBED_ID,
  NUMPY_HEADER,
};

/* The first byte of an axis in SHAPE. */
#define VARIABLE_SIZE 1

static XcorrSpeadItem
part_of (const XcorrSpeadPacket *packet, const guint8 *payload, guint64 id)
{
  XcorrSpeadItem item = { payload, 0, 0 };

  xcorr_spead_find_item (packet, payload, id, &item);
  return item;
}

static void
read_numpy_header (XcorrSpeadDescriptor *descriptor, XcorrSpeadItem header)
{
  g_autofree gchar *text = g_strndup ((const gchar *) header.data, header.size);
  XcorrDenseLayout layout;

  if (!xcorr_npy_dictionary_parse (text, descriptor->name, &layout, NULL) ||
      (layout.is_transposed && layout.shape.rank > 1))
    return;
  descriptor->shape = layout.shape;
  descriptor->is_big_endian = layout.is_big_endian;
  descriptor->number_bytes = (guint) xc_format_size (layout.shape.format);
}

/* A type is a letter and a width for each member of a record. */
static void
read_type_and_shape (XcorrSpeadDescriptor *descriptor, guint address_bytes,
    XcorrSpeadItem type, XcorrSpeadItem shape)
{
  const guint width_bytes = XCORR_SPEAD_POINTER_BYTES - address_bytes;
  const guint64 rank = shape.size / (1 + address_bytes);

  if (type.size != 1 + width_bytes || rank > XCORR_FILE_MAX_RANK)
    return;

  const guint64 bits = xcorr_spead_read_number (type.data + 1, width_bytes);
  if (bits % 8 != 0 || bits > 64)
    return;

  g_autofree gchar *format = g_strdup_printf (
      "%c%u", type.data[0] == 'b' ? 'u' : type.data[0], (guint) bits);
  descriptor->shape.format = xc_format_from_name (format);
  descriptor->shape.rank = (guint) rank;
  descriptor->is_big_endian = TRUE;
  descriptor->number_bytes = (guint) bits / 8;
  for (guint i = 0; i < rank; i++) {
    const guint8 *axis = shape.data + i * (1 + address_bytes);

    descriptor->shape.sizes[i] = axis[0] & VARIABLE_SIZE
        ? 0
        : xcorr_spead_read_number (axis + 1, address_bytes);
  }
}

gboolean
xcorr_spead_descriptor_parse (
    XcorrSpeadDescriptor *descriptor, const guint8 *data, gsize size)
{
  XcorrSpeadPacket packet;

  if (!xcorr_spead_packet_parse (&packet, data, size))
    return FALSE;
  packet.heap_size = packet.payload_size;

  const guint8 *payload = data + packet.header_size;
  const XcorrSpeadItem name = part_of (&packet, payload, NAME);
  const XcorrSpeadItem header = part_of (&packet, payload, NUMPY_HEADER);
  *descriptor = (XcorrSpeadDescriptor){ .id = xcorr_spead_find_value (
                                            &packet, DESCRIBED_ID) };
  memcpy (descriptor->name, name.data,
      MIN (name.size, sizeof descriptor->name - 1));
  if (header.size > 0)
    read_numpy_header (descriptor, header);
  else
    read_type_and_shape (descriptor, packet.address_bits / 8,
        part_of (&packet, payload, TYPE), part_of (&packet, payload, SHAPE));
  return descriptor->id != XCORR_SPEAD_ABSENT;
}

XcorrSpeadDraft
xcorr_spead_draft_new (guint address_bits)
{
  return (XcorrSpeadDraft){ address_bits, g_byte_array_new (),
    g_byte_array_new () };
}

void
xcorr_spead_draft_clear (XcorrSpeadDraft *draft)
{
  g_clear_pointer (&draft->pointers, g_byte_array_unref);
  g_clear_pointer (&draft->payload, g_byte_array_unref);
}

void
xcorr_spead_draft_add_value (XcorrSpeadDraft *draft, guint64 id, guint64 value)
{
  xcorr_spead_append_pointer (draft->pointers, draft->address_bits,
      (XcorrSpeadPointer){ id, TRUE, value });
}

void
xcorr_spead_draft_add_item (
    XcorrSpeadDraft *draft, guint64 id, gconstpointer data, gsize size)
{
  xcorr_spead_append_pointer (draft->pointers, draft->address_bits,
      (XcorrSpeadPointer){ id, FALSE, draft->payload->len });
  g_byte_array_append (draft->payload, data, (guint) size);
}

static XcorrSpeadDraft
begin_descriptor (const XcorrSpeadDraft *draft, guint64 id, const gchar *name,
    const gchar *meaning)
{
  XcorrSpeadDraft descriptor = xcorr_spead_draft_new (draft->address_bits);

  xcorr_spead_draft_add_value (&descriptor, DESCRIBED_ID, id);
  xcorr_spead_draft_add_item (&descriptor, NAME, name, strlen (name));
  xcorr_spead_draft_add_item (&descriptor, MEANING, meaning, strlen (meaning));
  return descriptor;
}

static void
end_descriptor (XcorrSpeadDraft *draft, const XcorrSpeadDraft *descriptor)
{
  const GByteArray *payload = descriptor->payload;
  g_autoptr (GByteArray) packet = xcorr_spead_header_new (
      draft->address_bits, 1, payload->len, descriptor->pointers);

  g_byte_array_append (packet, payload->data, payload->len);
  xcorr_spead_draft_add_item (
      draft, XCORR_SPEAD_DESCRIPTOR, packet->data, packet->len);
}

static void
add_type (XcorrSpeadDraft *descriptor, gchar letter, guint bits)
{
  xcorr_spead_draft_add_item (descriptor, TYPE, &letter, 1);
  xcorr_spead_append_number (descriptor->payload, bits,
      XCORR_SPEAD_POINTER_BYTES - descriptor->address_bits / 8);
}

void
xcorr_spead_draft_describe_value (
    XcorrSpeadDraft *draft, guint64 id, const gchar *name, const gchar *meaning)
{
  g_auto (XcorrSpeadDraft) descriptor =
      begin_descriptor (draft, id, name, meaning);

  add_type (&descriptor, 'u', draft->address_bits);
  xcorr_spead_draft_add_item (&descriptor, SHAPE, "", 0);
  end_descriptor (draft, &descriptor);
}

void
xcorr_spead_draft_describe_text (
    XcorrSpeadDraft *draft, guint64 id, const gchar *name, const gchar *meaning)
{
  static const guint8 axis[XCORR_SPEAD_POINTER_BYTES] = { VARIABLE_SIZE };
  g_auto (XcorrSpeadDraft) descriptor =
      begin_descriptor (draft, id, name, meaning);

  add_type (&descriptor, 'c', 8);
  xcorr_spead_draft_add_item (
      &descriptor, SHAPE, axis, 1 + draft->address_bits / 8);
  end_descriptor (draft, &descriptor);
}

void
xcorr_spead_draft_describe_array (XcorrSpeadDraft *draft, guint64 id,
    const gchar *name, const gchar *meaning, XcorrShape shape)
{
  g_auto (XcorrSpeadDraft) descriptor =
      begin_descriptor (draft, id, name, meaning);

  if (!xcorr_npy_has_format (shape.format) && shape.format != XC_FORMAT_CI4 &&
      xc_format_is_complex (shape.format)) {
    shape.format = xc_format_part (shape.format);
    shape.sizes[shape.rank++] = 2;
  }
  if (!xcorr_npy_has_format (shape.format))
    shape.format =
        xc_format_size (shape.format) == 1 ? XC_FORMAT_U8 : XC_FORMAT_U16;

  g_autofree gchar *header = xcorr_npy_dictionary_new (&shape);
  xcorr_spead_draft_add_item (
      &descriptor, NUMPY_HEADER, header, strlen (header));
  end_descriptor (draft, &descriptor);
}
