/* One piece of host, pinned or device storage, and the events that order its
 * use. Every function is thread-safe. */
#pragma once

#include "plugin/memory.h"

typedef struct XcorrBlock XcorrBlock;

XcorrBlock *xcorr_block_new (
    GstXcorrMemoryKind kind, gint device, gsize capacity, XcError *error);
/* Waits for all work on the block first. */
void xcorr_block_free (XcorrBlock *block);
gsize xcorr_block_capacity (const XcorrBlock *block);
guint64 xcorr_block_swap_mark (XcorrBlock *block, guint64 mark);

gpointer xcorr_block_begin (
    XcorrBlock *block, XcStream *stream, gboolean writing, XcError *error);
gboolean xcorr_block_end (
    XcorrBlock *block, XcStream *stream, gboolean writing, XcError *error);

/* Host access to the first @size bytes. */
gpointer xcorr_block_map (
    XcorrBlock *block, gsize size, gboolean writing, XcError *error);
gboolean xcorr_block_unmap (
    XcorrBlock *block, gsize size, gboolean writing, XcError *error);
