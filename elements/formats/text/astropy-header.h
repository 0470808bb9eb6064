/* The YAML in which astropy describes a table's columns, in ECSV and HDF5. */
#pragma once

#include "elements/formats/catalog/column-file.h"

/* Gives the columns of @file that have no unit the one that @yaml names. */
void xcorr_astropy_header_add_units (const gchar *yaml, XcorrColumnFile *file);
