/* Converts numbers between formats: output = input x scale, with the rounding
 * of kernels/runtime/part.h. The product is that of two doubles, and with a
 * scale of 1 it is the input itself. Both back ends give the same bits. */
#pragma once

#include "kernels/runtime/context.h"
#include "kernels/runtime/cpu.h"
#include "kernels/runtime/format.h"

XC_BEGIN_DECLS

typedef struct {
  XcFormat from;
  XcFormat to;
  double scale;
  /* How the input differs from its format. */
  bool real_nibble_low;
  bool offset_binary;
} XcConvertSettings;

typedef enum {
  /* The size stays, and bit operations do it. */
  XC_CONVERT_AS_WORDS,
  /* Only where this gives the same result as doubles. */
  XC_CONVERT_VIA_FLOAT,
  XC_CONVERT_VIA_DOUBLE,
} XcConvertMethod;

/* Holds no resources. */
typedef struct {
  XcConvertMethod method;
  XcFormat from_part;
  XcFormat to_part;
  unsigned parts_per_input; /* 1 or 2 */
  bool adds_imaginary;
  bool swaps_nibbles;
  /* A 64-bit integer's way through a double must not count as a rounding. */
  bool rounds_to_odd;
  uint64_t flipped_bits; /* of any 8 bytes of input */
  double scale;
  XcCpuLevel cpu_level;
} XcConvert;

bool xc_convert_plan (
    XcContext *context, XcConvert *plan, const XcConvertSettings *settings);
/* Converts @count numbers. On CUDA this is always one launch. */
bool xc_convert_run (XcContext *context, const XcConvert *plan,
    const void *input, void *output, size_t count);

XC_END_DECLS
