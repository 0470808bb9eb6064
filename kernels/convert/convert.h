/* Converts numbers between formats: output = input x scale, with the rounding
 * of kernels/runtime/part.h. The product is that of two doubles, and with a
 * scale of 1 it is the input itself. Both back ends give the same bits. */
#pragma once

#include "kernels/runtime/context.h"
#include "kernels/runtime/cpu.h"
#include "kernels/runtime/format.h"

XC_BEGIN_DECLS

/* What to take of each number, before it is scaled. */
typedef enum {
  XC_TAKE_WHOLE,
  XC_TAKE_ABS,
  XC_TAKE_ARG,
  XC_TAKE_REAL,
  XC_TAKE_IMAG,
  XC_TAKE_POWER,
} XcConvertTake;

typedef struct {
  XcFormat from;
  XcFormat to;
  double scale;
  /* How the input differs from its format. */
  bool real_nibble_low;
  bool offset_binary;
  XcConvertTake take;
  bool has_no_data;
  double no_data;
} XcConvertSettings;

typedef enum {
  /* The size stays, and bit operations do it. */
  XC_CONVERT_AS_WORDS,
  /* Only where this gives the same result as doubles. */
  XC_CONVERT_VIA_FLOAT,
  XC_CONVERT_VIA_DOUBLE,
  /* Through doubles, and with both parts of a number in view. */
  XC_CONVERT_AS_NUMBERS,
} XcConvertMethod;

typedef struct {
  XcConvertTake take;
  double scale;
  bool keeps_imaginary;
  bool marks_no_data;
  double old_no_data;
  double new_no_data; /* of the output, whatever the method */
  /* Data in this range would pass for no data, and becomes a neighbour. */
  double taken_from;
  double taken_to;
  double below;
  double above;
} XcNumberPlan;

/* Holds no resources. */
typedef struct {
  XcConvertMethod method;
  XcFormat from_part;
  XcFormat to_part;
  unsigned parts_per_input; /* 1 or 2 */
  unsigned parts_per_output;
  bool adds_imaginary;
  bool swaps_nibbles;
  /* A 64-bit integer's way through a double must not count as a rounding. */
  bool rounds_to_odd;
  uint64_t flipped_bits; /* of any 8 bytes of input */
  double scale;
  XcNumberPlan numbers;
  XcCpuLevel cpu_level;
} XcConvert;

/* A float format that holds the values of @format; a float's is itself. */
XcFormat xc_convert_floating_format (XcFormat format);
/* The format that suits what is taken of numbers of @format. */
XcFormat xc_convert_default_format (XcFormat format, XcConvertTake take);

bool xc_convert_plan (
    XcContext *context, XcConvert *plan, const XcConvertSettings *settings);
/* Converts @count numbers. On CUDA this is always one launch, and
 * XC_CONVERT_AS_NUMBERS needs each part at a multiple of its size. */
bool xc_convert_run (XcContext *context, const XcConvert *plan,
    const void *input, void *output, size_t count);

XC_END_DECLS
