/* Which lines of a batch each block of threads takes. */
#pragma once

#include "kernels/fft/line.cuh"
#include "kernels/fft/schedule.h"

namespace xc::fft {

struct Blocks : Lines {
  float2 output_scale; /* of the two parts */
  uint32_t block_lines;
  /* Blocks that run together share a reference's lines, and then neighbours. */
  XcDivisor n_sharing, n_groups, n_outer;

  void plan (const XcFftPass &planned, uint32_t n_lines)
  {
    const float scale = float (planned.scale);

    pass = planned;
    output_scale = { scale, pass.operation == XC_FFT_FORWARD ? scale : -scale };
    block_lines = n_lines;
  }

  /* Returns how many blocks @next needs, or 0 if it fails. */
  unsigned take (XcContext *context, const XcFftBatch &next)
  {
    static_cast<Lines &> (*this) = lines_of (pass, next);

    const size_t arrays = batch.n_lines[XC_LINE_ARRAY];
    const size_t outer = batch.n_lines[XC_LINE_OUTER];
    const size_t groups = XC_DIV_UP (n_inner, block_lines);
    const size_t n_blocks = arrays * outer * groups;

    if (n_blocks > INT32_MAX) {
      xc_fail (&context->error, XC_ERROR_INVALID,
          "a transform needs %zu blocks of threads, but a GPU starts at most "
          "%d",
          n_blocks, INT32_MAX);
      return 0;
    }
    n_sharing = xc_divisor (xc_fft_has_product (pass.operation) ? arrays : 1);
    n_groups = xc_divisor (groups);
    n_outer = xc_divisor (outer);
    return unsigned (n_blocks);
  }

  /* The first line of the block @index. */
  XC_DEVICE LineIndex locate (uint32_t index) const
  {
    const uint32_t sharing = xc_divide (&index, n_sharing);
    const uint32_t group = xc_divide (&index, n_groups);
    const uint32_t outer = xc_divide (&index, n_outer);

    return { sharing + index, outer, group * block_lines };
  }
};

} // namespace xc::fft
