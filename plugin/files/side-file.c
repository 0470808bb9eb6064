#include "plugin/files/side-file.h"

#include "plugin/files/handover.h"
#include "plugin/files/staged-file.h"

struct GstXcorrSideFile {
  XcorrStagedFile *staged; /* until it is finished */
  XcorrHandover *handover;
};

GstXcorrSideFile *
gst_xcorr_side_file_new (
    GstElement *element, const gchar *target, GError **error)
{
  XcorrStagedFile *staged = xcorr_staged_file_prepare (element, target, error)
      ? xcorr_staged_file_new (element, target, error)
      : NULL;

  if (staged == NULL)
    return NULL;

  const GstXcorrSideFile file = { staged, xcorr_handover_new (element) };
  return g_memdup2 (&file, sizeof file);
}

const gchar *
gst_xcorr_side_file_get_path (const GstXcorrSideFile *file)
{
  return file->staged->path;
}

gboolean
gst_xcorr_side_file_finish (GstXcorrSideFile *file, GError **error)
{
  if (!xcorr_staged_file_sync (file->staged, error))
    return FALSE;

  g_autoptr (GPtrArray) files = g_ptr_array_new ();
  g_ptr_array_add (files, g_steal_pointer (&file->staged));
  xcorr_handover_give (file->handover, files);
  return TRUE;
}

void
gst_xcorr_side_file_free (GstXcorrSideFile *file)
{
  g_clear_pointer (&file->staged, xcorr_staged_file_free);
  xcorr_handover_free (file->handover);
  g_free (file);
}
