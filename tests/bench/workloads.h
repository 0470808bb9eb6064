/* Each workload checks the result that it timed, and returns milliseconds. */
#pragma once

#include <glib.h>

/* These take FORMAT:ANTxCHANxTIMExPOL, then any :PROPERTY=VALUE of correlator.
 */
gdouble bench_correlate (const gchar *settings);
gdouble bench_correlate_each (const gchar *settings);
gdouble bench_upload (const gchar *settings);

/* FORMAT:ROWSxCOLUMNS:WINDOW:NORMALIZE, then any :PROPERTY=VALUE of corrmap
 * that changes no result on noise. */
gdouble bench_corrmap (const gchar *settings);

/* FORMAT:SHAPE:SIZE:BATCH, then perhaps :layout=natural. The time is per array.
 */
gdouble bench_fft (const gchar *settings);

/* VOLUME/COUNT[,COUNT]/MODE/BINS[/BINS], then /weights=LOW,HIGH or any
 * /PROPERTY=VALUE of paircount that changes no count. */
gdouble bench_pairs (const gchar *settings);

/* FORMAT:TEMPLATE:IMAGE:BATCH, then any :PROPERTY=VALUE of fftcorrelate that
 * changes no result. The time is for one template. */
gdouble bench_fftcorr (const gchar *settings);

/* SIDE:ROWSxCOLUMNS, then :COUNT of templates, or any :ELEMENT.PROPERTY=VALUE
 * of templatesrc, fftcorrelate or peaktracker. The time is for one template,
 * from the first buffer of maps until the result has arrived. */
gdouble bench_search (const gchar *settings);

/* TILES:CHANNELS:SIZE, then a :PROPERTY=VALUE of gridder's kernel, such as
 * support=24. TILES is a number, or a file with a row of metres east and north
 * for each. */
gdouble bench_image (const gchar *settings);

/* TILES:CHANNELS:SIZE:SOURCES:MEMORY, where the dumps lie in `device` or
 * `pinned` memory. It also prints the time of each stage, and the memory. */
gdouble bench_cadence (const gchar *settings);

/* correlator or corrmap, :GIB of input, then any :PROPERTY=VALUE of its
 * sources. It also prints the time of each stage alone. */
gdouble bench_pipeline (const gchar *settings);

gdouble bench_chain (const gchar *settings);
