#include "elements/formats/hdf5/hdf5-scope.h"

#include "elements/formats/file-error.h"

G_LOCK_DEFINE_STATIC (hdf5);
static XcorrHdf5Scope *current; /* under that lock */

static herr_t
keep_first (unsigned depth, const H5E_error2_t *entry, void *data)
{
  XcorrHdf5Scope *scope = data;

  if (scope->cause == NULL && entry->desc != NULL)
    scope->cause = g_strdup (entry->desc);
  return 0;
}

static herr_t
note_failure (hid_t stack, void *data)
{
  XcorrHdf5Scope *scope = data;

  /* Upward starts at the innermost entry, which is the most specific. */
  H5Ewalk2 (stack, H5E_WALK_UPWARD, keep_first, scope);
  if (scope->cause == NULL)
    scope->cause = g_strdup ("it gave no reason");
  return 0;
}

void
xcorr_hdf5_scope_begin (XcorrHdf5Scope *scope)
{
  G_LOCK (hdf5);
  *scope = (XcorrHdf5Scope){ 0 };
  current = scope;
  H5Eget_auto2 (H5E_DEFAULT, &scope->old_handler, &scope->old_handler_data);
  H5Eset_auto2 (H5E_DEFAULT, note_failure, scope);
}

gchar *
xcorr_hdf5_scope_end (XcorrHdf5Scope *scope)
{
  /* Entries that a thread leaves behind keep HDF5 from closing at exit. */
  H5Eclear2 (H5E_DEFAULT);
  H5Eset_auto2 (H5E_DEFAULT, scope->old_handler, scope->old_handler_data);
  current = NULL;
  G_UNLOCK (hdf5);
  return g_steal_pointer (&scope->cause);
}

gboolean
xcorr_hdf5_scope_end_reading (
    XcorrHdf5Scope *scope, const gchar *path, GError **error)
{
  g_autofree gchar *cause = xcorr_hdf5_scope_end (scope);

  if (cause == NULL)
    return TRUE;
  g_clear_error (error);
  return xcorr_file_fail (error, "cannot read %s as HDF5: %s", path, cause);
}

gboolean
xcorr_hdf5_scope_fail (const gchar *format, ...)
{
  va_list arguments;

  va_start (arguments, format);
  if (current->cause == NULL)
    current->cause = g_strdup_vprintf (format, arguments);
  va_end (arguments);
  return FALSE;
}

gchar *
xcorr_hdf5_name_of (hid_t object)
{
  gchar name[256] = "";

  H5Iget_name (object, name, sizeof name);
  return g_utf8_make_valid (name, -1);
}
