/* The source lists of hyperdrive, in YAML or JSON. */
#pragma once

#include "elements/formats/sky/source-list.h"

/* Appends the file's sources to @list. */
gboolean xcorr_yaml_list_read (
    const gchar *path, XcorrSourceList *list, GError **error);
