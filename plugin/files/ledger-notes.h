/* How readers tell the ledger of a pipeline (ledger.h) which files they read.
 * Both calls speak for the element that this thread works for, if any. */
#pragma once

#include <glib.h>

G_BEGIN_DECLS

/* Call before reading @path. Fails if the pipeline is to write that file. */
gboolean gst_xcorr_ledger_note_input (const gchar *path, GError **error);
/* The element's files are recordings, to which their writer may still add. */
void gst_xcorr_ledger_allow_growth (void);

G_END_DECLS
