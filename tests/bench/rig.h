/* A pipeline that a benchmark pushes buffers into from its own thread. */
#pragma once

#include "gst/xcorr/stream.h"

typedef struct BenchRig BenchRig;

/* Prints the message and ends the program. */
void bench_die (const gchar *format, ...) G_GNUC_PRINTF (1, 2) G_GNUC_NORETURN;

/* Sorts @times. */
gdouble bench_median (gdouble *times, gsize count);

/* The milliseconds from a line's start until it has ended and stopped. */
gdouble bench_time_line (const gchar *line);

/* The same for a line with a free pad, which is given this whole stream. */
gdouble bench_time_fed_line (
    const gchar *line, const GstXcorrStream *stream, const GPtrArray *buffers);

/* Runs `arraytestsrc SETTINGS`, and keeps the buffers where it made them. */
GPtrArray *bench_make_buffers (const gchar *settings, GstCaps **caps);

/* The same for any source, with what it says of its stream. */
GPtrArray *bench_run_source (const gchar *source, GstXcorrStream *stream);

/* Starts `ELEMENTS ! fakesink`. Timings are of the element named `timed`. */
BenchRig *bench_rig_start (const gchar *elements, GstCaps *caps);
/* From now on, each push also gives one of @buffers to the pad `reference`. */
void bench_rig_add_reference (BenchRig *rig, GstCaps *caps, GPtrArray *buffers);
/* Or the pad gets this one buffer, and its stream ends. */
void bench_rig_send_whole_reference (
    BenchRig *rig, GstCaps *caps, GstBuffer *buffer);
/* Returns: (transfer none) */
GstElement *bench_rig_get_element (const BenchRig *rig, const gchar *name);
gboolean bench_rig_is_cuda (const BenchRig *rig);
/* Replaces @buffers with copies in the memory that the rig offers upstream. */
void bench_rig_move_to_offered_memory (BenchRig *rig, GPtrArray *buffers);

/* The same for the memory of its back end. */
void bench_rig_move_to_device (BenchRig *rig, GPtrArray *buffers);
void bench_rig_send_tag (BenchRig *rig, const GstXcorrStream *stream);

/* Pushes the next @count of @buffers, in rotation. */
void bench_rig_push (BenchRig *rig, GPtrArray *buffers, guint count);
guint bench_rig_last_pushed (const BenchRig *rig, GPtrArray *buffers);
/* How often buffer @index of the rotation has been pushed. */
guint bench_rig_times_pushed (
    const BenchRig *rig, GPtrArray *buffers, guint index);
/* Returns when the back end has done all that was pushed. */
void bench_rig_wait (BenchRig *rig);
/* Milliseconds per buffer on the back end's own clock: the median of rounds. */
gdouble bench_rig_time_kernels (BenchRig *rig, GPtrArray *buffers);
/* The same on the host's clock, in rounds of @count. A round ends when the
 * back end has finished it. */
gdouble bench_rig_time_host (BenchRig *rig, GPtrArray *buffers, guint count);

/* Where the named plane lies in a whole array of the output. */
gsize bench_rig_plane_offset (BenchRig *rig, const gchar *name);

/* Ends the stream and frees @rig. Returns: (transfer full): its last buffer. */
GstBuffer *bench_rig_finish (BenchRig *rig);
