/* Sorts packets into a bounded number of heaps, hands those on in the order of
 * their counters, and counts what goes wrong. */
#pragma once

#include "elements/radio/spead-heap.h"

typedef struct {
  guint64 packets;
  guint64 late_packets;
  guint64 repeated_packets;
  guint64 lost_packets;
  guint64 malformed_packets;
  guint64 lost_heaps;
  guint64 damaged_heaps;
  guint64 undescribed_heaps;
} XcorrSpeadCounts;

/* The caller sets the first three members, and zeroes the rest. */
typedef struct {
  XcorrSpeadStore store;
  guint size;   /* in heaps */
  guint64 step; /* from one heap's counter to the next */

  XcorrSpeadCounts counts;
  guint64 refused_bytes; /* the size of the last heap that was too large */

  /*< private >*/
  GQueue open; /* by rising counter */
  GQueue past; /* the last few that were handed on, without their payloads */
  gboolean is_in_step;
  guint64 last_counter; /* of those handed on */
  guint64 last_late_counter;
  guint n_late_in_a_row;
  guint64 piece_bytes;
  guint64 next_packet; /* by the sender's numbering; 0 if unknown */
} XcorrSpeadWindow;

typedef enum {
  /* Heaps that are whole and next in turn, and those that overfill it. */
  XCORR_SPEAD_WHEN_DUE,
  /* Also any that keep a whole heap waiting. */
  XCORR_SPEAD_WHEN_QUIET,
  XCORR_SPEAD_WHEN_ENDED,
} XcorrSpeadWhen;

/* Forgets all heaps, but not the counts. */
void xcorr_spead_window_clear (XcorrSpeadWindow *window);
/* Pop all that is due before adding more. */
void xcorr_spead_window_add (XcorrSpeadWindow *window, GstBuffer *buffer);
/* Returns: (transfer none) (nullable): the next heap, whose payload lasts until
 * the next call. @n_lost is how many never came just before it. */
XcorrSpeadHeap *xcorr_spead_window_pop (
    XcorrSpeadWindow *window, XcorrSpeadWhen when, guint64 *n_lost);
