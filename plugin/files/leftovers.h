/* The names of unfinished files and folders, and the removal of those that a
 * killed process has left. A name says which process made it, under which boot
 * of which machine and in which PID namespace. So only a run that can see that
 * process removes its files, and no lock has to work across machines.
 * pipelines/library.sh makes the same names. */
#pragma once

#include <glib.h>

G_BEGIN_DECLS

/* Returns: (transfer full): a template for g_mkstemp() or g_mkdtemp(), of a
 * name beside @path. */
gchar *gst_xcorr_leftovers_template (const gchar *path);
/* Removes what this user's dead processes have left in the folder of @path. */
void gst_xcorr_leftovers_sweep (const gchar *path);

G_END_DECLS
