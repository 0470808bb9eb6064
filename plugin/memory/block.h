/* One piece of host, pinned or device storage, and the events that order its
 * use. Every function is thread-safe. */
#pragma once

#include "plugin/memory/memory.h"

typedef struct XcorrBlock XcorrBlock;

XcorrBlock *xcorr_block_new (
    GstXcorrMemoryKind kind, gint device, gsize capacity, XcError *error);
/* The application's device memory, written by what @owner (transfer full) has
 * queued so far. On a failure, @release is not called. */
XcorrBlock *xcorr_block_wrap (gint device, gpointer data, gsize capacity,
    XcStream *owner, gpointer user_data, GDestroyNotify release,
    XcError *error);
/* The owner of a wrapped block may be destroyed after this. */
void xcorr_block_forget_owner (XcorrBlock *block);
/* First the host, or else the block's owner, waits for all work on it. */
void xcorr_block_free (XcorrBlock *block);
/* The capacity of all host blocks in the process, in use or idle. */
gsize gst_xcorr_blocks_host_bytes (void);
gsize xcorr_block_capacity (const XcorrBlock *block);
guint64 xcorr_block_swap_mark (XcorrBlock *block, guint64 mark);

gpointer xcorr_block_begin (
    XcorrBlock *block, XcStream *stream, gboolean writing, XcError *error);
gboolean xcorr_block_end (
    XcorrBlock *block, XcStream *stream, gboolean writing, XcError *error);

/* Around the time in which others may read and write a device block, on streams
 * that are not known. A use then waits for all that the device has queued. */
void xcorr_block_lend (XcorrBlock *block);
gboolean xcorr_block_take_back (XcorrBlock *block, XcError *error);

/* Host access to the first @size bytes. */
gpointer xcorr_block_map (
    XcorrBlock *block, gsize size, gboolean writing, XcError *error);
gboolean xcorr_block_unmap (
    XcorrBlock *block, gsize size, gboolean writing, XcError *error);
