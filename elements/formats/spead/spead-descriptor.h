/* A SPEAD item descriptor: an item that is itself a packet, and gives another
 * item's name, type and shape. */
#pragma once

#include "elements/formats/array/array-file.h"
#include "elements/formats/spead/spead-packet.h"

typedef struct {
  guint64 id;
  gchar name[64];
  /* The format is unknown for what no stream can hold: text, records, odd
   * widths and Fortran's order. A size of 0 varies from heap to heap. */
  XcorrShape shape;
  gboolean is_big_endian;
  guint number_bytes; /* known also for integers of 24, 40, 48 and 56 bits */
} XcorrSpeadDescriptor;

gboolean xcorr_spead_descriptor_parse (
    XcorrSpeadDescriptor *descriptor, const guint8 *data, gsize size);

/* A heap that is being written. */
typedef struct {
  guint address_bits;
  GByteArray *pointers;
  GByteArray *payload;
} XcorrSpeadDraft;

XcorrSpeadDraft xcorr_spead_draft_new (guint address_bits);
void xcorr_spead_draft_clear (XcorrSpeadDraft *draft);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (XcorrSpeadDraft, xcorr_spead_draft_clear)

void xcorr_spead_draft_add_value (
    XcorrSpeadDraft *draft, guint64 id, guint64 value);
void xcorr_spead_draft_add_item (
    XcorrSpeadDraft *draft, guint64 id, gconstpointer data, gsize size);

/* Each adds a descriptor: of an immediate whole number, of text, and of a NumPy
 * array. Complex numbers that NumPy lacks get a last axis of 2, and other such
 * numbers become unsigned integers. */
void xcorr_spead_draft_describe_value (XcorrSpeadDraft *draft, guint64 id,
    const gchar *name, const gchar *meaning);
void xcorr_spead_draft_describe_text (XcorrSpeadDraft *draft, guint64 id,
    const gchar *name, const gchar *meaning);
void xcorr_spead_draft_describe_array (XcorrSpeadDraft *draft, guint64 id,
    const gchar *name, const gchar *meaning, XcorrShape shape);
