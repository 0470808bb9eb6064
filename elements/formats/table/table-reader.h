/* What table-file.c needs of each type of file. */
#pragma once

#include "elements/formats/array/array-file.h"
#include "elements/formats/disk-file.h"
#include "elements/formats/table/table-file.h"

struct XcorrTableFile {
  XcorrDiskFile *disk;
  GHashTable *settings; /* owns both texts */
  /* The keys of @settings are in lower case, whatever the notes were in. */
  gboolean ignores_case;
  GPtrArray *names;        /* of what can be read; owns them */
  gboolean may_be_recased; /* so that a name may match in any letter case */

  /* Returns: (transfer full): @count numbers of names[@index], as f64 or u64.
   */
  gpointer (*read) (XcorrTableFile *self, guint index, XcFormat format,
      gsize *count, GError **error);
  gpointer state;
  GDestroyNotify free_state;
};

/* Each fills in a file of which only @disk is known. */
gboolean xcorr_table_file_load_text (XcorrTableFile *self, GError **error);
gboolean xcorr_table_file_load_hdf5 (XcorrTableFile *self, GError **error);
gboolean xcorr_table_file_load_fits (XcorrTableFile *self, GError **error);

/* A @version of 0 stands for a file that lacks our mark. */
gboolean xcorr_table_file_check_version (
    const XcorrTableFile *self, gint64 version, GError **error);
/* Returns: (transfer full): room for @count numbers, or NULL if the file is too
 * small to hold them. */
gpointer xcorr_table_file_allocate (
    const XcorrTableFile *self, guint index, guint64 count, GError **error);

/* Takes @name. @escaped has C's escapes. */
void xcorr_table_file_add_setting (
    XcorrTableFile *self, gchar *name, const gchar *escaped);
