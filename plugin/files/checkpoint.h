/* The properties `checkpoint` and `checkpoint-interval-s`, and the file in
 * which an element saves its work. The file is replaced whole, stays when a run
 * fails or is stopped, and goes when the pipeline has ended well. It holds a
 * list of records, each with a text that says what work it is part of. */
#pragma once

#include <gst/gst.h>

G_BEGIN_DECLS

typedef struct {
  gchar *location;
  gdouble interval_s;
} GstXcorrCheckpointSettings;

/* Installs them on the GstXcorrCheckpointSettings at @offset. */
void gst_xcorr_checkpoint_install (gpointer klass, gsize offset);

typedef struct GstXcorrCheckpoint GstXcorrCheckpoint;

/* On the way to PAUSED: reads the file if there is one. Without the property,
 * this leaves @checkpoint NULL. */
gboolean gst_xcorr_checkpoint_open (GstXcorrCheckpoint **checkpoint,
    GstElement *element, const GstXcorrCheckpointSettings *settings,
    GError **error);
/* Saves what has been put since the last save, unless all has ended well. */
void gst_xcorr_checkpoint_close (GstXcorrCheckpoint *self);

/* The data of record @index, or NULL, with no check of what it is part of. */
GBytes *gst_xcorr_checkpoint_peek (const GstXcorrCheckpoint *self, guint index);
/* Sets @data (transfer none) likewise. Fails unless a record that is there has
 * @size bytes and this @identity, which has a line for each fact. */
gboolean gst_xcorr_checkpoint_get (GstXcorrCheckpoint *self, guint index,
    const gchar *identity, gsize size, GBytes **data, GError **error);
/* Replaces a record or adds the next, in memory. Takes @data. */
void gst_xcorr_checkpoint_put (
    GstXcorrCheckpoint *self, guint index, const gchar *identity, GBytes *data);

/* Whether the interval has passed since the last save, or the start. */
gboolean gst_xcorr_checkpoint_is_due (const GstXcorrCheckpoint *self);
/* Then posts the element message `xcorr-checkpoint`. */
gboolean gst_xcorr_checkpoint_save (GstXcorrCheckpoint *self, GError **error);

G_END_DECLS
