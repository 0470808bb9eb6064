/* The items that make a SPEAD stream one of ours; see docs/spead.md. */
#pragma once

#include "elements/formats/spead/spead-descriptor.h"
#include "gst/xcorr/stream.h"

#define XCORR_SPEAD_TEXT_ID 0x7820
#define XCORR_SPEAD_FIRST_PLANE_ID 0x7840

/* What every packet says of its heap. Any number may be XCORR_SPEAD_ABSENT,
 * which is also GST_CLOCK_TIME_NONE. A heap without planes tells where the next
 * slab will be, or where the stream ends. */
typedef struct {
  guint64 stream;  /* the checksum of its description */
  guint64 packets; /* sent before this heap */
  guint64 array;
  guint64 start;
  guint64 length;
  guint64 lost; /* 1 for the GAP flag; in the last heap, for a failed run */
  guint64 pts;
  guint64 duration;
} XcorrSpeadLabel;

/* A number that outgrows one item gets a second, and a bit in @wide. That keeps
 * the second item coming, since other readers remember an item's last value. */
void xcorr_spead_label_write (
    const XcorrSpeadLabel *label, XcorrSpeadDraft *draft, guint *wide);
XcorrSpeadLabel xcorr_spead_label_read (const XcorrSpeadPacket *heap);

/* Adds the descriptors of all items, for slabs that span @length. */
void xcorr_spead_describe_items (
    XcorrSpeadDraft *draft, const GstXcorrInfo *info, guint64 length);

/* Returns: (transfer full): the version, the caps and the tag, as text. */
gchar *xcorr_spead_description_new (const GstXcorrStream *stream);
GstXcorrStream *xcorr_spead_description_parse (
    const gchar *text, GError **error);
guint64 xcorr_spead_checksum (gconstpointer text, gsize size);
