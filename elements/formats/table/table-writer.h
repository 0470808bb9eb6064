/* Writes the tables of a result. docs/elements/tablesink.md gives the layouts,
 * and a change that an older reader would misread needs a new version. */
#pragma once

#include "elements/formats/disk-file.h"
#include "elements/formats/table/result-table.h"

#define XCORR_TABLE_VERSION 1

/* The marks that the readers look for. */
#define XCORR_TABLE_TEXT_TITLE "# gst-xcorr table, format "
#define XCORR_TABLE_TEXT_ROWS "# rows: "
#define XCORR_TABLE_TEXT_EQUALS " = "
#define XCORR_TABLE_FITS_VERSION "XCORRTAB"
#define XCORR_TABLE_FITS_SETTING "HIERARCH XCORR "
#define XCORR_TABLE_HDF5_VERSION "xcorr.version"
#define XCORR_TABLE_HDF5_MAIN "xcorr.main"
#define XCORR_TABLE_HDF5_GROUP "tables/"

/* @tables holds XcorrTable, the main one first. @file is empty. */
typedef gboolean XcorrTableWrite (
    const GPtrArray *tables, XcorrDiskFile *file, GError **error);

XcorrTableWrite xcorr_table_write_text;
XcorrTableWrite xcorr_table_write_csv;
XcorrTableWrite xcorr_table_write_star;
XcorrTableWrite xcorr_table_write_hdf5;
XcorrTableWrite xcorr_table_write_fits;
