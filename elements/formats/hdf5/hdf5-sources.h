/* Where an HDF5 dataset's numbers come from. These calls need a scope. */
#pragma once

#include <glib.h>
#include <hdf5.h>

/* Gives the ledger the file that holds @object, as an input. */
gboolean xcorr_hdf5_note_file (hid_t object, GError **error);

/* Makes sure that @dataset of the file @path can be decoded, and that the other
 * files that hold its numbers are there and whole. HDF5 would put the fill
 * value or zeros in their place. The ledger gets those files as inputs. */
gboolean xcorr_hdf5_check_sources (
    hid_t dataset, const gchar *path, GError **error);

/* How many numbers the sources of a virtual @dataset give it; 0 for any other.
 * Where they overlap, each counts. */
gdouble xcorr_hdf5_count_mapped (hid_t dataset);

/* Fails if @name in @group is there but cannot be opened, as a link that leads
 * nowhere or a dataset in a newer format. */
gboolean xcorr_hdf5_check_link (
    hid_t group, const gchar *name, const gchar *path, GError **error);

/* For each @name that H5Lvisit() gives, since it recurses without a limit.
 * Fails the scope. */
gboolean xcorr_hdf5_check_depth (const gchar *name);
