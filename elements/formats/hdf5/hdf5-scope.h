/* Every call into HDF5 belongs within a scope. HDF5 may be built without
 * thread safety, so one scope runs at a time; and it prints its errors unless
 * told otherwise, so a scope collects them and then restores what the
 * application had. Scopes do not nest. */
#pragma once

#include <glib.h>
#include <hdf5.h>

G_BEGIN_DECLS

typedef struct {
  H5E_auto2_t old_handler;
  void *old_handler_data;
  gchar *cause; /* of the first call that failed */
} XcorrHdf5Scope;

void xcorr_hdf5_scope_begin (XcorrHdf5Scope *scope);
/* Returns: (transfer full) (nullable): why the first call that failed did. So
 * a run of calls needs no checks between them: each refuses a bad identifier.
 */
gchar *xcorr_hdf5_scope_end (XcorrHdf5Scope *scope);
/* Ends a scope that read @path. A failure of HDF5 explains any later one, so it
 * replaces @error. */
gboolean xcorr_hdf5_scope_end_reading (
    XcorrHdf5Scope *scope, const gchar *path, GError **error);

/* Within a scope, fails it as a call of HDF5 would. Returns FALSE. */
gboolean xcorr_hdf5_scope_fail (const gchar *format, ...) G_GNUC_PRINTF (1, 2);
/* Returns: (transfer full): the path of @object in its file, for a message. */
gchar *xcorr_hdf5_name_of (hid_t object);

G_END_DECLS
