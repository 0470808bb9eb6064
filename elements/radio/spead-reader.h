/* Reads heaps as slabs: speadpay's by their description, and those of other
 * senders by their descriptors and the user's settings. */
#pragma once

#include "elements/radio/spead-timeline.h"
#include "elements/radio/spead-window.h"

typedef struct {
  gchar *caps;
  gchar *item;
  gchar *timestamp_item;
  guint64 timestamp_step;
} XcorrSpeadSettings;

/* The caller sets the first three members, and zeroes the rest. */
typedef struct {
  const XcorrSpeadSettings *settings;
  XcorrSpeadTimeline *timeline;
  XcorrSpeadCounts *counts;

  /*< private >*/
  guint64 checksum; /* of speadpay's description */

  /* For other senders. */
  GArray *descriptors;
  GByteArray *last_pointers; /* of the last heap with data */
  guint64 last_heap_size;
  guint64 last_length;
  guint64 first_index; /* by the timestamps */
  guint64 next_index;  /* counted along the slab axis, through all arrays */
} XcorrSpeadReader;

gboolean xcorr_spead_settings_check (
    const XcorrSpeadSettings *settings, GError **error);
void xcorr_spead_reader_clear (XcorrSpeadReader *reader);

/* Each ends the timeline if @heap is a stop. @n_lost heaps were lost just
 * before it. */
gboolean xcorr_spead_read_ours (XcorrSpeadReader *reader, XcorrSpeadHeap *heap,
    const XcorrSpeadLabel *label, GError **error);
gboolean xcorr_spead_read_plain (XcorrSpeadReader *reader, XcorrSpeadHeap *heap,
    guint64 n_lost, GError **error);

/* Returns: (transfer full): the described items, such as "a (0x1000), b …". */
gchar *xcorr_spead_reader_list_items (const XcorrSpeadReader *reader);
