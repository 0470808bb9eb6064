/* The property `shard`, and how a stream says that it is one rank's part. */
#pragma once

#include "gst/xcorr/stream.h"
#include "plugin/ranks/group.h"

G_BEGIN_DECLS

/* A member of the element's instance. All but the property are filled in from
 * before the element starts until after it has stopped. With shard=none, or
 * without a launcher, the process is rank 0 of 1. */
typedef struct {
  gint mode;
  guint rank, size;
  GstXcorrGroup *group; /* of all those ranks; NULL with shard=none */
} GstXcorrShard;

/* Installs `shard` on the GstXcorrShard at @offset. It wraps the class's
 * change_state, so call it after setting that. */
void gst_xcorr_shard_install (gpointer klass, gsize offset);
/* The same without the property, for an element that always joins the ranks. */
void gst_xcorr_shard_install_always (gpointer klass, gsize offset);

typedef enum {
  /* An ordinary stream. */
  GST_XCORR_PART_NONE,
  /* Consecutive indices of one axis. Planes with that axis are joined along it,
   * and the others are merged as below. */
  GST_XCORR_PART_RANGE,
  /* A share of the work on all of the result. Planes are merged by their rules;
   * one whose rule is `join` must be the same on all ranks. */
  GST_XCORR_PART_WORK,
  /* The whole result, which every rank has. Only rank 0's sinks write it. */
  GST_XCORR_PART_COPY,
} GstXcorrPartKind;

typedef struct {
  GstXcorrPartKind kind;
  /* The first @n_ranks have a part. Any others send no buffer at all. */
  guint rank, n_ranks;
  /* For a range: @count of the @total indices of @axis, from @first on. */
  gchar axis[GST_XCORR_NAME_SIZE];
  guint64 first, count, total;
  gboolean lacks_frequencies; /* at the source, which shared its channels */
} GstXcorrPart;

/* This rank's consecutive share of @total indices, which are dealt out in runs
 * of @step. Its count is 0 if there are more ranks than runs. For rank 0 of 1
 * its kind is NONE. */
GstXcorrPart gst_xcorr_shard_take_range (
    const GstXcorrShard *shard, const gchar *axis, guint64 total, guint64 step);
/* Makes @stream this rank's share of its first axis, which is bounded. Returns
 * the number of the share's first index. */
guint64 gst_xcorr_shard_divide_first_axis (
    const GstXcorrShard *shard, GstXcorrStream *stream);
/* A part of another @kind, which all the ranks have; NONE for rank 0 of 1. */
GstXcorrPart gst_xcorr_shard_take (
    const GstXcorrShard *shard, GstXcorrPartKind kind);

/* The part is in the tag, so elements pass it on. NONE or NULL removes it. */
void gst_xcorr_stream_set_part (
    GstXcorrStream *stream, const GstXcorrPart *part);
GstXcorrPart gst_xcorr_stream_get_part (const GstXcorrStream *stream);
/* Fails if a later input is a part, but not the same one as the first, whose
 * tag alone goes on; or if the first has been described as if it were whole.
 * Any but the first of @inputs may be NULL. */
gboolean xcorr_check_parts (
    GstXcorrStream *const *inputs, guint count, GError **error);

G_END_DECLS
