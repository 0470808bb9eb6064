#include "elements/gdal/workshop.h"

#include <cpl_conv.h>
#include <errno.h>
#include <glib/gstdio.h>
#include <string.h>

#include "elements/gdal/companions.h"
#include "elements/gdal/scope.h"
#include "plugin/files/leftovers.h"

/* Too large to be kept in a file system's own tables. */
#define PROBE_BYTES 4096

static gboolean
fail_with (gint code, const gchar *target, GError **error)
{
  g_set_error (error, G_FILE_ERROR, g_file_error_from_errno (code),
      "cannot write %s: %s", target, g_strerror (code));
  return FALSE;
}

static gchar *
beside (const gchar *path, const gchar *name)
{
  const gchar *slash = strrchr (path, '/');

  return g_strdup_printf (
      "%.*s%s", slash != NULL ? (gint) (slash + 1 - path) : 0, path, name);
}

XcorrGdalWorkshop *
xcorr_gdal_workshop_new (const gchar *location, GError **error)
{
  g_autofree gchar *path = xcorr_gdal_local_path (location, error);

  if (path == NULL)
    return NULL;

  g_autofree gchar *name = g_path_get_basename (location);
  g_autofree gchar *folder = gst_xcorr_leftovers_template (path);
  gst_xcorr_leftovers_sweep (path);
  if (g_mkdtemp (folder) == NULL) {
    fail_with (errno, location, error);
    return NULL;
  }

  XcorrGdalWorkshop *workshop = g_new0 (XcorrGdalWorkshop, 1);
  workshop->location = g_strdup (location);
  workshop->folder = g_strconcat (folder, "/", NULL);
  workshop->path = g_strconcat (workshop->folder, name, NULL);
  return workshop;
}

static GStrv
list_names (const XcorrGdalWorkshop *workshop)
{
  g_autoptr (GDir) listing = g_dir_open (workshop->folder, 0, NULL);
  g_autoptr (GStrvBuilder) names = g_strv_builder_new ();

  for (const gchar *name;
       listing != NULL && (name = g_dir_read_name (listing)) != NULL;)
    g_strv_builder_add (names, name);
  return g_strv_builder_end (names);
}

void
xcorr_gdal_workshop_free (XcorrGdalWorkshop *workshop)
{
  g_auto (GStrv) names = list_names (workshop);

  for (gchar **name = names; *name != NULL; name++) {
    g_autofree gchar *path = beside (workshop->path, *name);

    g_unlink (path);
  }
  g_rmdir (workshop->folder);
  g_free (workshop->path);
  g_free (workshop->location);
  g_free (workshop->folder);
  g_free (workshop);
}

/* Gives 0, or the reason why not. */
static gint
write_file (const gchar *path, gconstpointer data, gsize size)
{
  FILE *file = fopen (path, "we");

  if (file == NULL)
    return errno;
  const gint code = fwrite (data, 1, size, file) == size ? 0 : errno;
  return fclose (file) == 0 || code != 0 ? code : errno;
}

gboolean
xcorr_gdal_workshop_check_room (
    const XcorrGdalWorkshop *workshop, GError **error)
{
  static const gchar zeros[PROBE_BYTES];
  g_autofree gchar *path = g_strconcat (workshop->path, "~", NULL);
  /* A limit on file size is no full disk, and the scope holds its signal. */
  XCORR_GDAL_SCOPE (scope);
  const gint code = write_file (path, zeros, sizeof zeros);

  g_unlink (path);
  return (code != ENOSPC && code != EDQUOT) ||
      fail_with (code, workshop->location, error);
}

/* An ENVI header starts with the path that its file was made under. */
static gboolean
mend_header (const XcorrGdalWorkshop *workshop, const gchar *path,
    const gchar *target, GError **error)
{
  g_autofree gchar *contents = NULL;

  if (!g_str_has_suffix (path, ".hdr") || g_str_equal (path, workshop->path))
    return TRUE;
  if (!g_file_get_contents (path, &contents, NULL, error))
    return FALSE;

  g_autoptr (GString) text = g_string_new (contents);
  g_string_replace (text, workshop->folder, "", 0);
  const gint code = write_file (path, text->str, text->len);
  return code == 0 || fail_with (code, target, error);
}

static gboolean
deliver_file (const XcorrGdalWorkshop *workshop, const gchar *name,
    GstXcorrFileSink *sink, GError **error)
{
  g_autofree gchar *path = beside (workshop->path, name);
  g_autofree gchar *target = beside (workshop->location, name);
  const gchar *staged = gst_xcorr_file_sink_stage (sink, target, error);
  XCORR_GDAL_SCOPE (scope);
  GStatBuf status;

  if (staged == NULL || !mend_header (workshop, path, target, error))
    return FALSE;
  if (g_stat (staged, &status) != 0 || !S_ISREG (status.st_mode))
    return GST_XCORR_BAD_SETTINGS (
        error, "cannot write %s: it is not a regular file", target);

  /* This copies if the target is a link to another disk. */
  const gboolean is_moved = CPLMoveFile (staged, path) == 0;
  /* Some file systems have no modes, which is no reason to stop. */
  (void) g_chmod (staged, status.st_mode & 0777);
  return xcorr_gdal_scope_check (&scope, is_moved, "write", target, error);
}

gboolean
xcorr_gdal_workshop_deliver (
    const XcorrGdalWorkshop *workshop, GstXcorrFileSink *sink, GError **error)
{
  g_auto (GStrv) names = list_names (workshop);
  g_auto (GStrv) companions = xcorr_gdal_list_companions (workshop->location);

  if (names[0] == NULL)
    return fail_with (ENOENT, workshop->location, error);
  for (gchar **name = names; *name != NULL; name++)
    if (!deliver_file (workshop, *name, sink, error))
      return FALSE;
  for (gchar **name = companions; *name != NULL; name++) {
    g_autofree gchar *path = beside (workshop->location, *name);

    if (!g_str_equal (path, workshop->location))
      gst_xcorr_file_sink_retire (sink, path);
  }
  return TRUE;
}

void
xcorr_gdal_workshop_hide (const XcorrGdalWorkshop *workshop, GError *error)
{
  g_autofree gchar *outside = beside (workshop->location, "");
  GString *message = g_string_new (error->message);

  g_string_replace (message, workshop->folder, outside, 0);
  g_free (error->message);
  error->message = g_string_free (message, FALSE);
}
