/* The steps that each back end provides to corrmap.c.
 *
 * Windows slide along rows and then along columns, a band of XC_BAND outputs at
 * a time; bands start at multiples of XC_BAND. Call the samples e[0], e[1] ...
 * from the start of the band's first window, whose last sample is e[L].
 *
 * Window i is back[i] + front[i]. The front sums run forward from e[L] to
 * e[L + i]. The last of them is the band's group, which later bands use again.
 * The back sums run backward from e[L - 1] to e[i]: first over the groups of
 * the xc_n_groups() bands before, and then sample by sample. That makes about
 * 3 + window / 64 additions for each output.
 *
 * A window of up to XC_BAND samples does the same in each half of the band, and
 * one of up to XC_HALF_BAND is summed from its first sample to its last. */
#pragma once

#include "kernels/corrmap/corrmap.h"

XC_BEGIN_DECLS

#define XC_BAND 8
#define XC_HALF_BAND (XC_BAND / 2)

/* What a window keeps of its samples. CENTRED implies COUNTED. */
enum {
  XC_MOMENTS_COMPLEX = 1,
  XC_MOMENTS_COUNTED = 2,
  XC_MOMENTS_CENTRED = 4,
  XC_N_MOMENT_KINDS = 8
};

/* clang-format off */
#define XC_MOMENT_KINDS(apply) \
  apply (0) apply (1) apply (2) apply (3) apply (6) apply (7)
/* clang-format on */

#define XC_MAX_MOMENTS 13
#define XC_KIND_IS(kind, flag) (((kind) &XC_MOMENTS_##flag) != 0)
#define XC_N_PARTS(kind) (1 + XC_KIND_IS (kind, COMPLEX))
#define XC_N_SUMS(kind) (XC_N_PARTS (kind) + 2 + XC_KIND_IS (kind, COUNTED))
#define XC_N_MOMENTS(kind) \
  (XC_N_SUMS (kind) + 4 * XC_N_PARTS (kind) * XC_KIND_IS (kind, CENTRED))

/* Signalling NaNs that stand for a dropped sample in prepared input. */
#define XC_DROPPED_FLOAT 0xffa5d407U
#define XC_DROPPED_DOUBLE UINT64_C (0xfff5d407a5d407a5)

/* An XcNoData that a kernel can compare with as it stands: converting it there
 * takes registers that the sums need. */
typedef struct {
  double value; /* NaN, which no sample equals, if there is none */
  float float_value;
  bool drops_nan;
} XcDropTest;

typedef struct {
  const void *data; /* at the patch's first row and column */
  size_t image_pitch;
  size_t row_pitch;
  XcDropTest drop_test;
} XcOperand;

/* One map of two operands in the working format. */
typedef struct {
  int kind;
  bool is_double;
  bool may_drop; /* samples, for no-data or a mask */
  bool normalizes;
  bool clamps;
  bool takes_magnitude; /* of a complex result, as a score */
  int window[XC_N_AXES];
  int stride[XC_N_AXES];
  double min_valid;
  double fill;

  XcOperand operands[2];
  XcRange samples[XC_N_AXES]; /* that both operands have; may be empty */

  XcPatch output;
  XcFormat output_part;
  void *values;
} XcPass;

/* Converts a patch of one operand to the working format, densely. */
typedef struct {
  XcPatch patch;
  const void *data;
  XcFormat part;
  bool is_complex;
  XcNoData no_data;
  const void *mask; /* these two may be NULL */
  const void *phase;
  XcFormat mask_format;
  XcNoData mask_no_data;
  XcFormat phase_format;
  XcNoData phase_no_data;
  void *to;
  bool to_double;
  bool to_complex;
} XcPreparation;

/* The best shift of one output so far. */
typedef struct {
  double before[XC_N_AXES]; /* the scores one shift to either side */
  double after[XC_N_AXES];
} XcPeak;

/* Takes in the scores of one shift. Shifts are numbered row by row. */
typedef struct {
  XcCorrmapOutput output; /* written with the last shift */
  bool is_double;
  double fill;
  int stride[XC_N_AXES];
  XcRange shifts[XC_N_AXES];
  XcRange samples[XC_N_AXES];
  int shift;

  size_t n_outputs;
  void *scores; /* [n_kept][n_outputs]: shift k is at k % n_kept */
  int n_kept;
  double *best_scores;
  int32_t *best_shifts;
  XcPeak *peaks;
} XcSearch;

XC_INLINE int64_t
xc_range_length (XcRange range)
{
  return range.end - range.start;
}

XC_INLINE XcRange
xc_range_overlap (XcRange a, XcRange b)
{
  XcRange both = { XC_MAX (a.start, b.start), XC_MIN (a.end, b.end) };

  both.end = XC_MAX (both.start, both.end);
  return both;
}

XC_INLINE size_t
xc_patch_count (const XcPatch *patch)
{
  return patch->n_images * (size_t) xc_range_length (patch->ranges[XC_ROWS]) *
      (size_t) xc_range_length (patch->ranges[XC_COLUMNS]);
}

XC_INLINE int
xc_n_groups (int window)
{
  return window > XC_BAND ? (window - 1) / XC_BAND - 1 : 0;
}

/* The centres of a pass's outputs, from the start of the first band. */
XC_INLINE XcRange
xc_pass_centres (const XcPass *pass, int axis)
{
  const XcRange outputs = pass->output.ranges[axis];
  const XcRange centres = {
    xc_corrmap_centre (pass->stride[axis], outputs.start) / XC_BAND * XC_BAND,
    xc_corrmap_centre (pass->stride[axis], outputs.end - 1) + 1
  };

  return centres;
}

/* The outputs of a pass that are centred in [@start, @end). */
XC_INLINE XcRange
xc_pass_outputs (const XcPass *pass, int axis, int64_t start, int64_t end)
{
  XcRange outputs = { start, end };

  if (pass->stride[axis] > 1) {
    outputs.start = xc_corrmap_outputs_before (pass->stride[axis], start);
    outputs.end = xc_corrmap_outputs_before (pass->stride[axis], end);
  }
  return xc_range_overlap (outputs, pass->output.ranges[axis]);
}

/* Where, in numbers, a patch keeps a sample. */
XC_INLINE size_t
xc_patch_index (const XcPatch *patch, size_t image, int64_t row, int64_t column)
{
  return image * patch->image_pitch +
      (size_t) (row - patch->ranges[XC_ROWS].start) * patch->row_pitch +
      (size_t) (column - patch->ranges[XC_COLUMNS].start);
}

/* The scratch that a pass needs for each sample that it reads. */
size_t xc_pass_scratch_cpu (const XcContext *context, const XcPass *pass);
size_t xc_pass_scratch_cuda (const XcContext *context, const XcPass *pass);
bool xc_run_pass_cpu (
    XcContext *context, const XcPass *pass, XcScratch *scratch);
bool xc_run_pass_cuda (
    XcContext *context, const XcPass *pass, XcScratch *scratch);

bool xc_prepare_cpu (XcContext *context, const XcPreparation *preparation);
bool xc_prepare_cuda (XcContext *context, const XcPreparation *preparation);
bool xc_take_scores_cpu (XcContext *context, const XcSearch *search);
bool xc_take_scores_cuda (XcContext *context, const XcSearch *search);

XC_END_DECLS
