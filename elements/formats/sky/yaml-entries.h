/* The entries of a YAML or JSON file that is one map. They come one at a time,
 * since the tree of a whole survey would take gigabytes. */
#pragma once

#include <glib.h>

typedef enum {
  XCORR_YAML_VALUE,
  XCORR_YAML_LIST,
  XCORR_YAML_MAP,
} XcorrYamlKind;

typedef struct {
  XcorrYamlKind kind;
  guint64 n_nodes;  /* in it, with itself and what aliases stand for */
  gsize line;       /* from 1 */
  gchar *text;      /* of a value, otherwise NULL */
  GPtrArray *items; /* of a list, or a map's keys and values in turn */
} XcorrYamlNode;

/* The nodes last for the call. On failure it sets @line to that of the fault.
 */
typedef gboolean (*XcorrYamlEntryFunc) (const XcorrYamlNode *key,
    const XcorrYamlNode *value, gpointer data, gsize *line, GError **error);

/* Fails if there is no entry. Errors name the file and the line. */
gboolean xcorr_yaml_read_entries (
    const gchar *path, XcorrYamlEntryFunc take, gpointer data, GError **error);
