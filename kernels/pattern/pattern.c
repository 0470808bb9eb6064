#include "kernels/pattern/pattern.h"

#include "kernels/pattern/block.h"

void
xc_pattern_plan (XcPattern *pattern, const XcPatternSettings *settings)
{
  const XcFormat part = xc_part_of (settings->format);
  const bool is_complex = xc_format_is_complex (settings->format);

  *pattern = (XcPattern){ .kind = settings->kind,
    .part = part,
    .seed = settings->seed,
    .cpu_level = xc_cpu_level () };
  for (unsigned i = 0; i < 8 * XC_BLOCK_BYTES / xc_part_width (part); i++)
    xc_part_pack (part, pattern->constant, i,
        xc_part_from_double (part,
            is_complex && i % 2 == 1 ? settings->imaginary : settings->real));
}

bool
xc_pattern_run (XcContext *context, const XcPattern *pattern,
    const XcPatternRows *rows, void *output)
{
  XcPatternRows merged = *rows;

  if (rows->pitch == rows->row_bytes) {
    merged.row_bytes *= rows->n_rows;
    merged.n_rows = 1;
  }
  return XC_ON_BACKEND (context, xc_pattern_run) (
      context, pattern, &merged, output);
}
