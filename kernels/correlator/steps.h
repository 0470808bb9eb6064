/* The steps that each back end provides to correlator.c.
 *
 * An input is one polarisation of one antenna, and a duo is two consecutive
 * inputs: an antenna, or two antennas with one polarisation each. Sums are kept
 * as [chan][pair of duos][input of a][input of b][re, im] and hold a conj(b).
 */
#pragma once

#include "kernels/correlator/correlator.h"
#include "kernels/correlator/triangle.h"

XC_BEGIN_DECLS

#define XC_SUMS_PER_PAIR 8

/* Samples that are summed one after another before they join the total. The
 * sum of this many ci16 products is exact in a double. */
#define XC_CHUNK_SAMPLES 512

typedef struct {
  XcFormat format;
  int n_antennas;
  int n_pols;
  int n_inputs;
  int n_duos;
  size_t n_channels;
  size_t sample_bytes; /* all polarisations of one antenna */
  size_t sums_per_channel;
} XcCorrelatorShape;

/* @count samples of every antenna and channel. */
typedef struct {
  const uint8_t *data;
  size_t row_pitch; /* bytes from one channel to the next */
  size_t count;
} XcSampleRows;

/* The sums of consecutive chunks, each in a slot of its own. */
typedef struct {
  double *slots;
  size_t n_slots;
  size_t phase; /* samples of the first chunk that came before these */
  bool resumes; /* slot 0 already holds their sums */
  bool single_precision;
} XcChunks;

typedef struct {
  double *slots;
  void *totals;
  size_t n_sums;
  size_t n_complete; /* slots to add to the totals, in order */
  bool keeps_next;   /* the slot after them moves to slot 0 */
  bool is_integer;   /* the totals are int64_t rather than double */
} XcFold;

/* Copies samples to aligned rows, with zeros for those that are not valid. */
typedef struct {
  XcSampleRows from;
  uint8_t *to;
  size_t to_pitch;
  const uint8_t *valid; /* may be NULL */
  size_t valid_pitch;
  size_t n_mask_channels;
} XcRestage;

/* Counts, for each baseline, the samples that both its antennas have. */
typedef struct {
  const uint8_t *valid;
  size_t valid_pitch;
  size_t count;
  int n_antennas;
  size_t n_mask_channels;
  uint32_t *bits; /* scratch: [ant][mask channel][n_words] */
  size_t n_words;
  uint64_t *overlaps; /* [mask channel][baseline] */
} XcOverlaps;

typedef struct {
  XcCorrelatorShape shape;
  XcCorrelatorOutput output;
  const void *totals;
  bool is_integer;
  bool conjugate_first;
  const uint64_t *overlaps; /* NULL when every baseline has @weight */
  size_t n_mask_channels;
  float weight;
} XcReadout;

/* For formats of at most 8 bits. On CUDA, rows must be 4-byte aligned, and
 * every imaginary sum is off by that of its first input with itself. */
bool xc_sum_bytes_cpu (XcContext *context, const XcCorrelatorShape *shape,
    const XcSampleRows *rows, int64_t *totals);
bool xc_sum_bytes_cuda (XcContext *context, const XcCorrelatorShape *shape,
    const XcSampleRows *rows, int64_t *totals);

/* For the other formats. */
bool xc_sum_chunks_cpu (XcContext *context, const XcCorrelatorShape *shape,
    const XcSampleRows *rows, const XcChunks *chunks);
bool xc_sum_chunks_cuda (XcContext *context, const XcCorrelatorShape *shape,
    const XcSampleRows *rows, const XcChunks *chunks);
bool xc_fold_chunks_cpu (XcContext *context, const XcFold *fold);
bool xc_fold_chunks_cuda (XcContext *context, const XcFold *fold);

bool xc_restage_cpu (XcContext *context, const XcCorrelatorShape *shape,
    const XcRestage *restage);
bool xc_restage_cuda (XcContext *context, const XcCorrelatorShape *shape,
    const XcRestage *restage);
bool xc_count_overlaps_cpu (XcContext *context, const XcOverlaps *overlaps);
bool xc_count_overlaps_cuda (XcContext *context, const XcOverlaps *overlaps);

bool xc_read_out_cpu (XcContext *context, const XcReadout *readout);
bool xc_read_out_cuda (XcContext *context, const XcReadout *readout);
bool xc_describe_baselines_cpu (XcContext *context, const XcBaselineRows *rows);
bool xc_describe_baselines_cuda (
    XcContext *context, const XcBaselineRows *rows);

XC_END_DECLS
