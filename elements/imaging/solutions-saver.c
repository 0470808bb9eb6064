#include "elements/imaging/solutions-saver.h"

#include "plugin/error.h"
#include "plugin/files/side-file.h"
#include "plugin/ranks/group.h"
#include "plugin/ranks/ranks.h"

struct XcorrSolutionsSaver {
  GstElement *element;
  GstPad *pad;
  gulong probe;
  GstXcorrErrorWatch watch;
  gchar *target;
  gboolean is_follower;   /* of rank 0, so it may get nothing to write */
  GstXcorrSideFile *file; /* a follower's is made when it is needed */
  XcorrSolutionsWriter *writer;
  GString *layout; /* what of it a change of stream can change */
  gboolean has_cadence, has_ended;
};

static GstPadProbeReturn
finish_at_end (GstPad *pad, GstPadProbeInfo *probe, gpointer user_data)
{
  XcorrSolutionsSaver *self = user_data;
  GError *error = NULL;

  if (GST_EVENT_TYPE (probe->data) != GST_EVENT_EOS || self->has_ended ||
      gst_xcorr_error_watch_fired (&self->watch))
    return GST_PAD_PROBE_OK;

  self->has_ended = TRUE;
  if (!self->has_cadence && self->is_follower)
    return GST_PAD_PROBE_OK;
  if (!self->has_cadence)
    GST_ELEMENT_WARNING (self->element, STREAM, FAILED,
        ("no data arrived, so %s was not written", self->target), (NULL));
  else if (!xcorr_solutions_writer_finish (self->writer, &error) ||
      !gst_xcorr_side_file_finish (self->file, &error))
    gst_xcorr_post_error (self->element, error);
  return GST_PAD_PROBE_OK;
}

XcorrSolutionsSaver *
xcorr_solutions_saver_new (
    GstElement *element, const gchar *location, GError **error)
{
  g_autofree gchar *target = g_strdup (location);

  gst_xcorr_ranks_put_own_into (&target);

  const gboolean is_follower = gst_xcorr_group_is_follower (element);
  GstXcorrSideFile *file =
      is_follower ? NULL : gst_xcorr_side_file_new (element, target, error);

  if (file == NULL && !is_follower)
    return NULL;

  XcorrSolutionsSaver *self = g_new0 (XcorrSolutionsSaver, 1);
  self->element = element;
  self->target = g_steal_pointer (&target);
  self->is_follower = is_follower;
  self->file = file;
  self->pad = gst_element_get_static_pad (element, "src");
  self->probe = gst_pad_add_probe (self->pad,
      GST_PAD_PROBE_TYPE_EVENT_DOWNSTREAM, finish_at_end, self, NULL);
  gst_xcorr_error_watch_start (&self->watch, element);
  return self;
}

static GString *
describe (const XcorrSolutionsLayout *layout)
{
  GString *text = g_string_new (NULL);

  for (gsize i = 0; i < layout->n_tiles; i++)
    g_string_append_printf (text, "%s\n", layout->tile_names[i]);
  for (gsize i = 0; i < layout->n_bands; i++)
    g_string_append_printf (text, "band %a\n", layout->band_hz[i]);
  for (gsize i = 0; i < layout->n_gain_bands; i++)
    g_string_append_printf (text, "gain %a\n", layout->gain_band_hz[i]);
  return text;
}

gboolean
xcorr_solutions_saver_expect (XcorrSolutionsSaver *self,
    const XcorrSolutionsLayout *layout, GError **error)
{
  g_autoptr (GString) described = describe (layout);

  if (self->has_ended)
    return GST_XCORR_BAD_FORMAT (error,
        "a new stream began, but %s is complete; stop the pipeline first",
        self->target);
  if (self->writer != NULL)
    return g_string_equal (self->layout, described) ||
        GST_XCORR_BAD_FORMAT (error,
            "the stream's tiles or channels changed, but %s can hold only one "
            "set of them",
            self->target);
  if (self->file == NULL)
    self->file = gst_xcorr_side_file_new (self->element, self->target, error);
  if (self->file == NULL)
    return FALSE;
  self->writer = xcorr_solutions_writer_new (
      gst_xcorr_side_file_get_path (self->file), layout, error);
  if (self->writer != NULL)
    self->layout = g_steal_pointer (&described);
  return self->writer != NULL;
}

gboolean
xcorr_solutions_saver_add (
    XcorrSolutionsSaver *self, const XcorrSolutions *solutions, GError **error)
{
  self->has_cadence = TRUE;
  return xcorr_solutions_writer_add (self->writer, solutions, error);
}

void
xcorr_solutions_saver_free (XcorrSolutionsSaver *self)
{
  if (self->has_cadence && !self->has_ended &&
      !gst_xcorr_error_watch_fired (&self->watch))
    GST_ELEMENT_WARNING (self->element, STREAM, FAILED,
        ("the pipeline stopped before the end of the stream, so %s was not "
         "completed; with gst-launch-1.0 -e, Ctrl-C ends the stream and keeps "
         "the file",
            self->target),
        (NULL));
  gst_pad_remove_probe (self->pad, self->probe);
  gst_object_unref (self->pad);
  gst_xcorr_error_watch_stop (&self->watch);
  if (self->writer != NULL) {
    xcorr_solutions_writer_free (self->writer);
    g_string_free (self->layout, TRUE);
  }
  g_clear_pointer (&self->file, gst_xcorr_side_file_free);
  g_free (self->target);
  g_free (self);
}
