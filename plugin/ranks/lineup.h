/* A pipeline as ranks compare it: its elements by names that do not depend on
 * what else a process has made, and their settings. */
#pragma once

#include <gst/gst.h>

/* Returns: (transfer full): the name that the user gave @element, or else its
 * type and which of that type it is in its pipeline. */
gchar *xcorr_lineup_name (GstElement *element);

/* Returns: (transfer full): the settings that shape the pipeline's results. */
gchar *xcorr_lineup_settings (GstElement *pipeline);
/* Fails if an element that both ranks have is set differently. */
gboolean xcorr_lineup_compare (const gchar *of_rank_0, const gchar *of_other,
    guint other_rank, GError **error);
