/* Windowed correlation of two stacks of images, and a search for the shift at
 * which it peaks.
 *
 * A window's sum is built only from samples inside it, in an order that depends
 * only on where the window lies in the image. So nothing leaks between windows,
 * and a result is the same from any part of the image that holds its window. */
#pragma once

#include "kernels/runtime/context.h"
#include "kernels/runtime/format.h"

XC_BEGIN_DECLS

/* Counts are kept in floats. */
#define XC_CORRMAP_MAX_WINDOW (1 << 24)
#define XC_CORRMAP_MAX_SHIFTS (1 << 20)

typedef struct XcCorrmap XcCorrmap;

typedef enum {
  XC_CORRMAP_NONE,
  XC_CORRMAP_MAGNITUDE,
  XC_CORRMAP_ZNCC,
} XcCorrmapNormalize;

enum {
  XC_CORRMAP_A,
  XC_CORRMAP_B, /* the conjugated one */
  XC_CORRMAP_MASK,
  XC_CORRMAP_PHASE,
  XC_CORRMAP_N_INPUTS
};

enum {
  XC_ROWS,
  XC_COLUMNS,
  XC_N_AXES
};

/* [start, end) */
typedef struct {
  int64_t start;
  int64_t end;
} XcRange;

typedef struct {
  bool is_set;
  double value; /* may be NaN */
} XcNoData;

typedef struct {
  XcFormat formats[XC_CORRMAP_N_INPUTS]; /* unknown for an absent input */
  XcNoData no_data[XC_CORRMAP_N_INPUTS];
  XcCorrmapNormalize normalize;
  int64_t window[XC_N_AXES];
  int64_t stride[XC_N_AXES];
  int64_t min_valid; /* at least 1 */
  double fill;
  bool clamps;
  bool searches;
  XcRange shifts[XC_N_AXES]; /* of b against a; [0, 1) without a search */
} XcCorrmapSetup;

/* Some rows and columns of a stack of images. Pitches count numbers. */
typedef struct {
  size_t n_images;
  XcRange ranges[XC_N_AXES];
  size_t image_pitch;
  size_t row_pitch;
} XcPatch;

/* Windows are cropped to the patch. */
typedef struct {
  XcPatch patch;
  const void *data[XC_CORRMAP_N_INPUTS];
} XcCorrmapInput;

/* The ranges count outputs, not samples. */
typedef struct {
  XcPatch patch;
  void *values;            /* the map, or a search's best score */
  void *shifts[XC_N_AXES]; /* of a search; either may be NULL */
} XcCorrmapOutput;

/* The format of every plane of the output. */
XcFormat xc_corrmap_output_format (const XcCorrmapSetup *setup);

/* The nearest value to @value that a float @format holds. */
double xc_corrmap_round_to (XcFormat format, double value);

/* The sample on which output @index is centred. */
XC_INLINE int64_t
xc_corrmap_centre (int64_t stride, int64_t index)
{
  return index * stride + stride / 2;
}

/* How many outputs are centred before @sample. */
XC_INLINE int64_t
xc_corrmap_outputs_before (int64_t stride, int64_t sample)
{
  return sample <= 0 ? 0 : (sample - stride / 2 + stride - 1) / stride;
}

/* The samples that an output depends on, counted from its centre. */
XcRange xc_corrmap_reach (const XcCorrmapSetup *setup, int axis);

XcCorrmap *xc_corrmap_plan (XcContext *context, const XcCorrmapSetup *setup);
bool xc_corrmap_run (XcCorrmap *plan, XcContext *context,
    const XcCorrmapInput *input, const XcCorrmapOutput *output);
void xc_corrmap_free (XcCorrmap *plan, XcContext *context);

XC_END_DECLS
