/* MRC2014 images, stacks and volumes, and the older files that resemble them.
 */
#pragma once

#include "elements/formats/array/array-file.h"
#include "elements/formats/disk-file.h"

XcorrArrayReader *xcorr_mrc_open (
    const gchar *path, const XcorrReadOptions *options, GError **error);
XcorrArrayWriter *xcorr_mrc_create (
    const gchar *path, const XcorrWriteOptions *options, GError **error);
gboolean xcorr_mrc_has_format (XcFormat format);
/* From the @start of a file: its size in whichever byte order needs less. */
gboolean xcorr_mrc_find_least_size (
    XcorrDiskFile *start, guint64 *size, GError **error);

/* For .mrcs: the first of three axes counts images, even if there is one. */
XcorrArrayReader *xcorr_mrc_open_stack (
    const gchar *path, const XcorrReadOptions *options, GError **error);
XcorrArrayWriter *xcorr_mrc_create_stack (
    const gchar *path, const XcorrWriteOptions *options, GError **error);
