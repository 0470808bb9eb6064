#include "elements/signal/search-checkpoint.h"

#include "elements/formats/disk-file.h"
#include "elements/signal/gsttemplatesrc.h"
#include "gst/xcorr/source.h"
#include "plugin/files/ledger.h"

#define PIECE_BYTES (1 << 20)

/* The record is this, and then the tracker's arrays. */
typedef struct {
  guint64 n_folded;
  guint64 n_in_block;
} Counts;

/* They pass their buffers on as they are. */
static const gchar *const conduits[] = { "queue", "identity", "progressreport",
  NULL };

static const gchar *
kind_of (GstElement *element)
{
  GstElementFactory *factory = gst_element_get_factory (element);

  return factory != NULL ? GST_OBJECT_NAME (factory) : "an unknown element";
}

/* Returns: (transfer full) (nullable) */
static GstElement *
feeder_of (GstPad *pad)
{
  g_autoptr (GstPad) peer = pad != NULL ? gst_pad_get_peer (pad) : NULL;
  g_autoptr (GstObject) parent =
      peer != NULL ? gst_pad_get_parent (peer) : NULL;

  return GST_IS_ELEMENT (parent) ? GST_ELEMENT (g_steal_pointer (&parent))
                                 : NULL;
}

/* Returns: (transfer full): the templatesrc whose every template gives one map
 * here, and goes nowhere else. */
static GstElement *
find_templates (GstElement *element, GError **error)
{
  static const gchar *const one_for_one[] = { "fftcorrelate", "arrayconvert",
    NULL };
  g_autoptr (GstPad) pad = gst_element_get_static_pad (element, "sink");
  g_autoptr (GstElement) feeder = feeder_of (pad);

  if (feeder != NULL && g_str_equal (kind_of (feeder), "templatesrc"))
    return g_steal_pointer (&feeder);
  if (feeder != NULL &&
      (g_strv_contains (one_for_one, kind_of (feeder)) ||
          g_strv_contains (conduits, kind_of (feeder))))
    return find_templates (feeder, error);
  GST_XCORR_BAD_SETTINGS (error,
      "a checkpoint needs templatesrc ! fftcorrelate ! peaktracker in one bin, "
      "so that finished templates can be left out, but these come through %s; "
      "unset checkpoint",
      feeder != NULL ? kind_of (feeder) : "another bin, or no link");
  return NULL;
}

gboolean
xcorr_search_checkpoint_open (
    XcorrSearchCheckpoint *self, GstElement *element, GError **error)
{
  Counts counts = { 0 };

  if (!gst_xcorr_checkpoint_open (&self->file, element, &self->settings, error))
    return FALSE;
  if (self->file == NULL)
    return TRUE;

  g_autoptr (GstElement) source = find_templates (element, error);
  if (source == NULL)
    return FALSE;

  GBytes *record = gst_xcorr_checkpoint_peek (self->file, 0);
  if (record != NULL && g_bytes_get_size (record) >= sizeof counts)
    memcpy (&counts, g_bytes_get_data (record, NULL), sizeof counts);

  const guint64 n_done = counts.n_folded + counts.n_in_block;
  self->repeats = n_done > 0;
  self->n_left_out = n_done - self->repeats;
  return gst_template_src_leave_out (source, self->n_left_out) ||
      GST_XCORR_BAD_SETTINGS (error,
          "%s has already started, so it cannot resume; start both together",
          GST_ELEMENT_NAME (source));
}

void
xcorr_search_checkpoint_close (XcorrSearchCheckpoint *self)
{
  g_clear_pointer (&self->file, gst_xcorr_checkpoint_close);
  g_clear_pointer (&self->identity, g_free);
  self->n_left_out = 0;
  self->repeats = self->has_news = FALSE;
}

static void
describe_settings (GString *lines, GstElement *element)
{
  static const gchar *const harmless[] = { "name", "parent", "backend",
    "device-id", "slab-size", NULL };
  guint count;
  g_autofree GParamSpec **specs =
      g_object_class_list_properties (G_OBJECT_GET_CLASS (element), &count);

  for (guint i = 0; i < count; i++) {
    const gchar *name = specs[i]->name;
    g_auto (GValue) value = G_VALUE_INIT;

    if (((specs[i]->flags & G_PARAM_READWRITE) != G_PARAM_READWRITE &&
            !g_str_equal (name, "active-backend")) ||
        g_strv_contains (harmless, name))
      continue;
    g_object_get_property (G_OBJECT (element), name, &value);

    g_autofree gchar *text = gst_value_serialize (&value);
    g_string_append_printf (lines, "%s %s=%s\n", kind_of (element), name,
        text != NULL ? text : "unset");
  }
}

static gboolean
describe_file (GString *lines, const gchar *path, GError **error)
{
  g_autoptr (XcorrDiskFile) file = xcorr_disk_file_open (path, error);
  g_autoptr (GChecksum) checksum = g_checksum_new (G_CHECKSUM_MD5);
  g_autofree guint8 *piece = g_malloc (PIECE_BYTES);
  g_autofree gchar *name = g_path_get_basename (path);

  if (file == NULL)
    return FALSE;
  for (guint64 at = 0; at < file->size; at += PIECE_BYTES) {
    const gsize size = MIN (file->size - at, PIECE_BYTES);

    if (!xcorr_disk_file_read (file, at, piece, size, error))
      return FALSE;
    g_checksum_update (checksum, piece, (gssize) size);
  }
  g_string_append_printf (
      lines, "%s with the MD5 %s\n", name, g_checksum_get_string (checksum));
  return TRUE;
}

/* The settings and the files of all that comes before @element. Our own sources
 * give the same again from those, which others need not. */
static gboolean
describe_feeders (GString *lines, GstElement *element, GError **error)
{
  for (const GList *link = element->sinkpads; link != NULL; link = link->next) {
    g_autoptr (GstElement) feeder = feeder_of (link->data);

    if (feeder == NULL || GST_IS_BIN (feeder) ||
        (feeder->numsinkpads == 0 && !GST_XCORR_IS_SOURCE (feeder)))
      return GST_XCORR_BAD_SETTINGS (error,
          "a checkpoint must know that the data is the same, but some comes "
          "from %s; read it from a file with arraysrc, or unset checkpoint",
          feeder != NULL ? kind_of (feeder) : "another bin");

    g_auto (GStrv) paths = gst_xcorr_ledger_list_inputs (feeder);
    if (!g_strv_contains (conduits, kind_of (feeder)))
      describe_settings (lines, feeder);
    for (gchar **path = paths; *path != NULL; path++)
      if (!describe_file (lines, *path, error))
        return FALSE;
    if (!describe_feeders (lines, feeder, error))
      return FALSE;
  }
  return TRUE;
}

gboolean
xcorr_search_checkpoint_restore (XcorrSearchCheckpoint *self,
    GstElement *element, const GstXcorrInfo *input, guint rank,
    XcContext *context, XcTracker *tracker, GError **error)
{
  const gsize size = xc_tracker_state_bytes (tracker);
  g_autoptr (GString) lines = NULL;
  GBytes *record;
  Counts counts;

  if (self->file == NULL)
    return TRUE;
  if (self->identity != NULL || input->planes[0].rank != rank + 1)
    return GST_XCORR_BAD_SETTINGS (error,
        "a checkpoint needs one stream, with one map of rank=%u axes for each "
        "template; unset checkpoint",
        rank);
  lines = g_string_new (NULL);
  if (!describe_feeders (lines, element, error))
    return FALSE;
  self->identity = g_strdup (lines->str);
  if (!gst_xcorr_checkpoint_get (
          self->file, 0, self->identity, sizeof counts + size, &record, error))
    return FALSE;
  if (record == NULL)
    return TRUE;

  const guint8 *bytes = g_bytes_get_data (record, NULL);
  memcpy (&counts, bytes, sizeof counts);
  return xc_tracker_resume (context, tracker, counts.n_folded,
      counts.n_in_block, bytes + sizeof counts);
}

static gboolean
put (XcorrSearchCheckpoint *self, XcContext *context, const XcTracker *tracker)
{
  const Counts counts = { tracker->n_folded, tracker->n_in_block };
  const gsize size = xc_tracker_state_bytes (tracker);
  guint8 *bytes = xc_host_alloc (sizeof counts + size, &context->error);

  if (bytes == NULL)
    return FALSE;

  g_autoptr (GBytes) record =
      g_bytes_new_with_free_func (bytes, sizeof counts + size, free, bytes);
  memcpy (bytes, &counts, sizeof counts);
  if (!xc_download (context, bytes + sizeof counts, tracker->memory.data, size))
    return FALSE;
  gst_xcorr_checkpoint_put (
      self->file, 0, self->identity, g_steal_pointer (&record));
  self->has_news = FALSE;
  return TRUE;
}

gboolean
xcorr_search_checkpoint_add (XcorrSearchCheckpoint *self, XcContext *context,
    XcTracker *tracker, XcTrackerMaps maps, gboolean are_last, GError **error)
{
  if (self->repeats)
    maps = xc_tracker_maps_from (&tracker->setup, maps, 1);
  self->repeats = self->has_news = FALSE;
  if (!xc_tracker_add (context, tracker, &maps))
    return FALSE;
  if (self->file == NULL)
    return TRUE;

  self->has_news = TRUE;
  /* At the end, ranks merge their trackers, and may wait long to do so. */
  return (!are_last && !gst_xcorr_checkpoint_is_due (self->file)) ||
      (put (self, context, tracker) &&
          gst_xcorr_checkpoint_save (self->file, error));
}

void
xcorr_search_checkpoint_release (
    XcorrSearchCheckpoint *self, XcContext *context, const XcTracker *tracker)
{
  /* If this fails, the last save stands. */
  if (self->has_news && xc_context_enter (context))
    put (self, context, tracker);
  self->has_news = FALSE;
}
