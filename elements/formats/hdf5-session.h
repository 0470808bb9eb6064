/* Every call into HDF5 belongs within a session. HDF5 may be built without
 * thread safety, so one session runs at a time; and it prints its errors unless
 * told otherwise, so a session collects them and then restores what the
 * application had. Sessions do not nest. */
#pragma once

#include <glib.h>
#include <hdf5.h>

G_BEGIN_DECLS

typedef struct {
  H5E_auto2_t old_handler;
  void *old_handler_data;
  gchar *cause; /* of the first call that failed */
} XcorrHdf5Session;

void xcorr_hdf5_session_begin (XcorrHdf5Session *session);
/* Returns: (transfer full) (nullable): why the first call that failed did. So
 * a run of calls needs no checks between them: each refuses a bad identifier.
 */
gchar *xcorr_hdf5_session_end (XcorrHdf5Session *session);

G_END_DECLS
