/* The files that the elements of a running pipeline read and write. It keeps an
 * output from replacing an input or another output, and notices an input that
 * changes. The base classes do all of this for their subclasses. */
#pragma once

#include <gst/gst.h>

#include "plugin/files/ledger-notes.h"

G_BEGIN_DECLS

/* GstElement's set_state, for every base class. What is read during a change of
 * state is the element's, and all is forgotten when it stops. */
GstStateChangeReturn xcorr_ledger_set_state (
    GstElement *element, GstState state);
/* What this thread reads is now @element's. Returns whose it was, which the
 * caller passes in again when it is done. */
GstElement *xcorr_ledger_work_for (GstElement *element);

/* Fails if the pipeline reads @target. */
gboolean xcorr_ledger_check_unread (
    GstElement *element, const gchar *target, GError **error);
/* Fails too if another element writes it. Devices and pipes are free to all. */
gboolean xcorr_ledger_claim_output (
    GstElement *element, const gchar *target, GError **error);

/* Fails if a file has changed since @element first opened it. One that has been
 * removed is no fault, because its readers hold it open or have done. */
gboolean xcorr_ledger_check_element (GstElement *element, GError **error);
/* The same for every element of its pipeline. */
gboolean xcorr_ledger_check_pipeline (GstElement *element, GError **error);

/* Returns: (transfer full): the real paths of the files that @element has read,
 * in that order. */
GStrv gst_xcorr_ledger_list_inputs (GstElement *element);

G_END_DECLS
