/* The voltage stream: [ant][chan][time][pol], cut into slabs along `time`.
 * An optional u8 plane `valid`, [ant][time] or [ant][chan][time], is 0 where
 * a sample was lost. */
#pragma once

#include "gst/xcorr/info.h"
#include "kernels/runtime/format.h"

G_BEGIN_DECLS

#define GST_XCORR_CONTENT_VOLTAGE "voltage"

enum {
  GST_XCORR_VOLTAGE_ANT,
  GST_XCORR_VOLTAGE_CHAN,
  GST_XCORR_VOLTAGE_TIME,
  GST_XCORR_VOLTAGE_POL,
  GST_XCORR_VOLTAGE_RANK
};

/* Starts the info of a stream whose `time` is unbounded. */
gboolean gst_xcorr_voltage_info_init (GstXcorrInfo *info, XcFormat format,
    guint64 n_antennas, guint64 n_channels, guint64 n_pols, GError **error);
/* Fails, saying what is wrong, unless @info is a voltage stream or a plain
 * array of that shape. Either may be cut along another axis than `time`. */
gboolean gst_xcorr_voltage_info_check (
    const GstXcorrInfo *info, GError **error);

/* For the property `format` of an element that makes voltages. */
GType gst_xcorr_voltage_format_get_type (void);

G_END_DECLS
