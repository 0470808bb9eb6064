/* Makes a slab of a heap, and turns the heap's holes into a mask for voltages,
 * into flags and weights for visibilities, and otherwise into a lost slab. */
#pragma once

#include "elements/radio/spead-heap.h"
#include "elements/radio/spead-items.h"

/* A slab as it came. Each item has exactly the size of its plane. */
typedef struct {
  XcorrSpeadLabel label;
  XcorrSpeadHeap *heap; /* NULL if nothing came */
  XcorrSpeadItem planes[GST_XCORR_MAX_PLANES];
  guint32 big_endian_planes; /* a bit for each */
} XcorrSpeadArrival;

#define XCORR_SPEAD_N_ROW_PLANES 4

typedef struct {
  GstXcorrStream *sent;
  GstXcorrStream *output;
  gint mask; /* the plane that we mark, or -1 */

  /*< private >*/
  gboolean has_visibilities;
  /* All slabs of an array must have the same rows: those of the first. */
  GBytes *rows[XCORR_SPEAD_N_ROW_PLANES];
  gboolean has_lost_rows;
} XcorrSpeadLosses;

gboolean xcorr_spead_losses_init (XcorrSpeadLosses *losses,
    GstXcorrStream *sent, gboolean with_mask, GError **error);
void xcorr_spead_losses_clear (XcorrSpeadLosses *losses);
/* Slabs must come in order. It may take the memory of the heap.
 * Returns: (transfer full) (nullable): a slab of losses->output. */
GstBuffer *xcorr_spead_losses_make_slab (XcorrSpeadLosses *losses,
    const XcorrSpeadArrival *arrival, GstXcorrPool *pool, GError **error);
