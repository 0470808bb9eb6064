/* The part of a visibility file that the user asks for. */
#pragma once

#include "elements/formats/visibility/vis-file.h"

/* As typed; NULL takes everything. */
typedef struct {
  gchar *times;
  gchar *channels;
  gchar *antennas;
  gchar *exclude_antennas;
  gchar *source;
} XcorrVisSelection;

/* Reads a list such as 0:4,7,10: as the property select-@name, where the file
 * has
 * @count of them. Returns: (transfer full): a mark for each. */
guint8 *xcorr_select_indices (
    const gchar *name, const gchar *text, gsize count, GError **error);
/* Returns: (transfer full): a mark for each of the file's antennas. */
guint8 *xcorr_select_antennas (const XcorrVisSelection *selection,
    const XcorrVisFile *file, GError **error);
/* NULL, with an error that lists the file's, if there is no such source. */
const XcorrVisSource *xcorr_select_source (
    const gchar *name, const XcorrVisFile *file, GError **error);
/* Returns: (transfer full): their names, for an error. */
gchar *xcorr_list_sources (const XcorrVisFile *file);
