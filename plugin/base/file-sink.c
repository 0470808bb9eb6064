#include "gst/xcorr/file-sink.h"

#include <string.h>

#include "gst/xcorr/properties.h"
#include "plugin/base/file-sink-private.h"
#include "plugin/base/gdp.h"
#include "plugin/base/intake.h"
#include "plugin/files/handover.h"
#include "plugin/files/ledger.h"
#include "plugin/files/staged-file.h"
#include "plugin/memory/mapping.h"
#include "plugin/ranks/ranks.h"
#include "plugin/ranks/shard.h"

enum {
  PROP_LOCATION = 1,
};

typedef struct {
  gchar *location; /* under the object lock */

  gchar *running_location;
  gboolean has_own_name; /* which no other rank's file has */
  gboolean is_follower;  /* of rank 0, so it may get nothing to write */
  gboolean has_played, has_ended;
  XcorrCompute compute;
  XcorrIntake intake;
  XcorrInlet inlet;
  GstXcorrErrorWatch watch;
  GstXcorrStream *stream; /* NULL unless open */
  GPtrArray *staged;      /* of XcorrStagedFile */
  guint n_synced;
  XcorrHandover *handover;
} GstXcorrFileSinkPrivate;

G_DEFINE_ABSTRACT_TYPE_WITH_PRIVATE (
    GstXcorrFileSink, gst_xcorr_file_sink, GST_TYPE_BASE_SINK)

static GstXcorrFileSinkPrivate *
private_of (gpointer sink)
{
  return gst_xcorr_file_sink_get_instance_private (sink);
}

/* Closes the subclass's files, and removes those that were not published. */
static void
close_files (GstXcorrFileSink *self)
{
  GstXcorrFileSinkPrivate *priv = private_of (self);

  if (priv->stream != NULL)
    GST_XCORR_FILE_SINK_GET_CLASS (self)->close (self);
  g_clear_pointer (&priv->stream, gst_xcorr_stream_unref);
  xcorr_staged_files_give_up (GST_ELEMENT (self), priv->staged);
  priv->n_synced = 0;
}

static GstFlowReturn
fail (GstXcorrFileSink *self, GError *error)
{
  const GPtrArray *staged = private_of (self)->staged;
  GString *message = g_string_new (error->message);

  for (guint i = 0; i < staged->len; i++) {
    const XcorrStagedFile *file = staged->pdata[i];

    if (file->path != NULL)
      g_string_replace (message, file->path, file->target, 0);
  }
  g_free (error->message);
  error->message = g_string_free (message, FALSE);

  close_files (self);
  return gst_xcorr_post_error (GST_ELEMENT (self), error);
}

const gchar *
gst_xcorr_file_sink_stage (
    GstXcorrFileSink *self, const gchar *target, GError **error)
{
  XcorrStagedFile *file =
      xcorr_staged_file_new (GST_ELEMENT (self), target, error);

  if (file == NULL)
    return NULL;
  g_ptr_array_add (private_of (self)->staged, file);
  return file->path;
}

gboolean
gst_xcorr_file_sink_keep (GstXcorrFileSink *self, GError **error)
{
  const GPtrArray *staged = private_of (self)->staged;

  return xcorr_staged_file_keep (staged->pdata[staged->len - 1], error);
}

void
gst_xcorr_file_sink_retire (GstXcorrFileSink *self, const gchar *path)
{
  GPtrArray *staged = private_of (self)->staged;

  for (guint i = 0; i < staged->len; i++)
    if (g_str_equal (((XcorrStagedFile *) staged->pdata[i])->target, path))
      return;
  g_ptr_array_add (staged, xcorr_staged_file_new_removal (path));
}

static gboolean
sync_files (GstXcorrFileSinkPrivate *priv, GError **error)
{
  for (; priv->n_synced < priv->staged->len; priv->n_synced++)
    if (!xcorr_staged_file_sync (priv->staged->pdata[priv->n_synced], error))
      return FALSE;
  return TRUE;
}

gboolean
gst_xcorr_file_sink_publish (GstXcorrFileSink *self, GError **error)
{
  GstXcorrFileSinkPrivate *priv = private_of (self);
  GPtrArray *staged = priv->staged;
  const guint first = priv->n_synced;

  if (!sync_files (priv, error))
    return FALSE;
  if (gst_xcorr_error_watch_fired (&priv->watch))
    return TRUE;

  for (guint i = first; i < staged->len;) {
    if (xcorr_staged_file_would_replace (staged->pdata[i])) {
      i++;
    } else if (xcorr_staged_file_publish (staged->pdata[i], error)) {
      g_ptr_array_remove_index (staged, i);
      priv->n_synced--;
    } else {
      return FALSE;
    }
  }
  return TRUE;
}

gboolean
gst_xcorr_file_sink_refuse_change (GstXcorrFileSink *self,
    const GstXcorrStream *old, const GstXcorrStream *stream, GError **error)
{
  g_autofree gchar *before = gst_xcorr_info_describe (&old->info, 0);
  g_autofree gchar *after = gst_xcorr_info_describe (&stream->info, 0);

  return GST_XCORR_BAD_FORMAT (error,
      "the stream changed from %s to %s%s, but %s can hold only one", before,
      after, g_str_equal (before, after) ? " with other metadata" : "",
      private_of (self)->running_location);
}

static gboolean
check_settings (GstXcorrFileSink *self, const gchar *location, GError **error)
{
  const GstXcorrFileSinkClass *klass = GST_XCORR_FILE_SINK_GET_CLASS (self);

  if (location == NULL || location[0] == '\0')
    return GST_XCORR_BAD_SETTINGS (
        error, "there is no file to write; set location=PATH");
  return xcorr_staged_file_prepare (GST_ELEMENT (self), location, error) &&
      (klass->check == NULL || klass->check (self, location, error));
}

static gboolean
check_part (GstXcorrFileSink *self, const GstXcorrPart *part, GError **error)
{
  if (part->kind == GST_XCORR_PART_WORK)
    return GST_XCORR_BAD_SETTINGS (error,
        "the stream is only rank %u's share of the work of %u ranks; put "
        "mpireduce before this sink",
        part->rank, part->n_ranks);
  if (part->kind == GST_XCORR_PART_RANGE && !private_of (self)->has_own_name)
    return GST_XCORR_BAD_SETTINGS (error,
        "the stream is only rank %u's part of the axis '%s'; put mpireduce "
        "before this sink, or " XCORR_RANK_MARK
        " in its location for a file from each rank",
        part->rank, part->axis);
  return TRUE;
}

static gboolean
follow_stream (GstXcorrFileSink *self, GstXcorrStream *stream, GError **error)
{
  const GstXcorrFileSinkClass *klass = GST_XCORR_FILE_SINK_GET_CLASS (self);
  GstXcorrFileSinkPrivate *priv = private_of (self);

  if (stream == priv->stream)
    return TRUE;

  const GstXcorrPart part = gst_xcorr_stream_get_part (stream);
  if (!check_part (self, &part, error) ||
      !xcorr_check_parts (&stream, 1, error) ||
      (priv->is_follower && priv->stream == NULL &&
          !check_settings (self, priv->running_location, error)))
    return FALSE;

  g_autoptr (GstXcorrStream) old = priv->stream;
  priv->stream = gst_xcorr_stream_ref (stream);
  if (old == NULL)
    return klass->open (self, priv->running_location, stream, error);
  if (klass->change != NULL)
    return klass->change (self, stream, error);
  return gst_xcorr_file_sink_refuse_change (self, old, stream, error);
}

static gboolean
is_left_to_rank_0 (GstXcorrFileSinkPrivate *priv, const GstXcorrStream *stream)
{
  return priv->is_follower && !priv->has_own_name &&
      gst_xcorr_stream_get_part (stream).kind == GST_XCORR_PART_COPY;
}

static GstFlowReturn
write_buffer (GstXcorrFileSink *self, GstBuffer *buffer)
{
  GstXcorrFileSinkPrivate *priv = private_of (self);
  GstXcorrSlab slab;
  GError *error = NULL;

  if (gst_xcorr_error_watch_fired (&priv->watch))
    return GST_FLOW_ERROR;
  if (gst_buffer_get_size (buffer) == 0)
    return GST_FLOW_OK;

  g_autoptr (XcorrPiece) piece =
      xcorr_inlet_place (&priv->inlet, buffer, &error);
  if (piece != NULL && is_left_to_rank_0 (priv, piece->stream))
    return GST_FLOW_OK;
  if (piece != NULL && follow_stream (self, piece->stream, &error) &&
      xcorr_intake_fetch (&priv->intake, piece, &error) &&
      xcorr_slab_map_piece (&slab, &priv->compute, piece, &error) &&
      xcorr_slab_release (&slab, &priv->compute,
          GST_XCORR_FILE_SINK_GET_CLASS (self)->write (self, &slab, &error),
          &error))
    return GST_FLOW_OK;
  return fail (self, error);
}

static GstFlowReturn
render (GstBaseSink *base, GstBuffer *buffer)
{
  GstElement *before = xcorr_ledger_work_for (GST_ELEMENT (base));
  const GstFlowReturn flow = write_buffer (GST_XCORR_FILE_SINK (base), buffer);

  xcorr_ledger_work_for (before);
  return flow;
}

/* What came before a flush is not part of the result. */
static void
start_again (GstXcorrFileSink *self)
{
  const GPtrArray *staged = private_of (self)->staged;

  for (guint i = 0; i < staged->len; i++)
    xcorr_staged_file_drop (staged->pdata[i]);
  close_files (self);
}

static gboolean
end_stream (GstXcorrFileSink *self, GError **error)
{
  GstXcorrFileSinkPrivate *priv = private_of (self);
  const gboolean has_failed = gst_xcorr_error_watch_fired (&priv->watch);

  if (!has_failed && priv->stream == NULL) {
    if (!priv->is_follower)
      GST_ELEMENT_WARNING (self, STREAM, FAILED,
          ("no data arrived, so %s was not written", priv->running_location),
          (NULL));
  } else if (!has_failed) {
    /* What a subclass reads back as it finishes is nobody's input. */
    GstElement *before = xcorr_ledger_work_for (NULL);
    const gboolean is_complete = xcorr_inlet_check_end (&priv->inlet, error) &&
        GST_XCORR_FILE_SINK_GET_CLASS (self)->finish (self, error) &&
        sync_files (priv, error);

    xcorr_ledger_work_for (before);
    if (!is_complete)
      return FALSE;
    xcorr_handover_give (priv->handover, priv->staged);
  }
  close_files (self);
  return TRUE;
}

static gboolean
event (GstBaseSink *base, GstEvent *received)
{
  GstXcorrFileSink *self = GST_XCORR_FILE_SINK (base);
  const GstEventType type = GST_EVENT_TYPE (received);
  GError *error = NULL;

  if (type == GST_EVENT_FLUSH_STOP)
    start_again (self);
  if (type == GST_EVENT_FLUSH_STOP || type == GST_EVENT_EOS)
    private_of (self)->has_ended = type == GST_EVENT_EOS;

  if ((GST_EVENT_IS_SERIALIZED (received) &&
          !xcorr_inlet_event (&private_of (self)->inlet, received, &error)) ||
      (type == GST_EVENT_EOS && !end_stream (self, &error))) {
    gst_event_unref (received);
    fail (self, error);
    return FALSE;
  }
  return GST_BASE_SINK_CLASS (gst_xcorr_file_sink_parent_class)
      ->event (base, received);
}

/* Not GstBaseSink's start, which runs before READY, where settings may still
 * change, and whose stop would leave a staged file in READY. */
static gboolean
begin_run (GstXcorrFileSink *self)
{
  GstXcorrFileSinkPrivate *priv = private_of (self);
  g_autofree gchar *location = NULL;
  GError *error = NULL;

  g_object_get (self, "location", &location, NULL);
  priv->has_own_name = gst_xcorr_ranks_put_own_into (&location);
  priv->is_follower = gst_xcorr_group_is_follower (GST_ELEMENT (self));
  /* The folder need not exist on a machine that writes nothing. */
  if (!priv->is_follower && !check_settings (self, location, &error)) {
    fail (self, error);
    return FALSE;
  }
  priv->running_location = g_steal_pointer (&location);
  gst_xcorr_error_watch_start (&priv->watch, GST_ELEMENT (self));
  xcorr_gdp_join (GST_ELEMENT (self));
  priv->handover = xcorr_handover_new (GST_ELEMENT (self));
  xcorr_intake_start (&priv->intake, &priv->compute);
  return TRUE;
}

static void
end_run (GstXcorrFileSink *self)
{
  GstXcorrFileSinkPrivate *priv = private_of (self);
  const gboolean is_waiting =
      priv->has_played && !priv->has_ended && !priv->is_follower;

  if ((priv->stream != NULL || is_waiting) &&
      !gst_xcorr_error_watch_fired (&priv->watch))
    GST_ELEMENT_WARNING (self, STREAM, FAILED,
        ("the pipeline stopped before the end of the stream, so %s was not "
         "completed; with gst-launch-1.0 -e, Ctrl-C ends the stream and keeps "
         "the file",
            priv->running_location),
        (NULL));
  close_files (self);
  g_clear_pointer (&priv->handover, xcorr_handover_free);
  xcorr_intake_stop (&priv->intake);
  xcorr_inlet_clear (&priv->inlet);
  xcorr_gdp_leave (GST_ELEMENT (self));
  gst_xcorr_error_watch_stop (&priv->watch);
  g_clear_pointer (&priv->running_location, g_free);
  priv->has_played = priv->has_ended = FALSE;
}

static GstStateChangeReturn
change_state (GstElement *element, GstStateChange transition)
{
  GstXcorrFileSink *self = GST_XCORR_FILE_SINK (element);

  if (transition == GST_STATE_CHANGE_READY_TO_PAUSED && !begin_run (self))
    return GST_STATE_CHANGE_FAILURE;

  const GstStateChangeReturn result =
      GST_ELEMENT_CLASS (gst_xcorr_file_sink_parent_class)
          ->change_state (element, transition);
  if (transition == GST_STATE_CHANGE_PAUSED_TO_PLAYING)
    private_of (self)->has_played = TRUE;
  if (transition == GST_STATE_CHANGE_PAUSED_TO_READY)
    end_run (self);
  return result;
}

static void
set_property (GObject *object, guint id, const GValue *value, GParamSpec *spec)
{
  GST_OBJECT_LOCK (object);
  g_free (private_of (object)->location);
  private_of (object)->location = g_value_dup_string (value);
  GST_OBJECT_UNLOCK (object);
}

static void
get_property (GObject *object, guint id, GValue *value, GParamSpec *spec)
{
  GST_OBJECT_LOCK (object);
  g_value_set_string (value, private_of (object)->location);
  GST_OBJECT_UNLOCK (object);
}

static void
finalize (GObject *object)
{
  g_free (private_of (object)->location);
  g_ptr_array_unref (private_of (object)->staged);
  G_OBJECT_CLASS (gst_xcorr_file_sink_parent_class)->finalize (object);
}

static void
gst_xcorr_file_sink_class_init (GstXcorrFileSinkClass *klass)
{
  GObjectClass *object_class = G_OBJECT_CLASS (klass);

  gst_xcorr_init ();
  object_class->set_property = set_property;
  object_class->get_property = get_property;
  object_class->finalize = finalize;
  GST_ELEMENT_CLASS (klass)->change_state = change_state;
  GST_ELEMENT_CLASS (klass)->set_state = xcorr_ledger_set_state;
  GST_BASE_SINK_CLASS (klass)->render = render;
  GST_BASE_SINK_CLASS (klass)->event = event;

  g_object_class_install_property (object_class, PROP_LOCATION,
      g_param_spec_string ("location", "Location",
          "The file to write; " XCORR_RANK_MARK " stands for the MPI rank",
          NULL, GST_XCORR_PROPERTY_FLAGS));
  gst_xcorr_add_pad_template (
      GST_ELEMENT_CLASS (klass), "sink", GST_PAD_SINK, GST_PAD_ALWAYS);
}

static void
gst_xcorr_file_sink_init (GstXcorrFileSink *self)
{
  GstBaseSink *base = GST_BASE_SINK (self);

  private_of (self)->staged =
      g_ptr_array_new_with_free_func ((GDestroyNotify) xcorr_staged_file_free);
  gst_base_sink_set_sync (base, FALSE);
  /* Without preroll, the branches of a tee need no queues. */
  gst_base_sink_set_async_enabled (base, FALSE);
  gst_base_sink_set_last_sample_enabled (base, FALSE);
}
