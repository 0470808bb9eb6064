#include "kernels/pattern/block.h"

#define PIECE_BYTES 8192
/* Below this, waking threads costs more than it saves. */
#define THREADED_BYTES (256 << 10)

typedef struct {
  uint64_t first;
  size_t count;
  /* A piece may start and end within a block. */
  uint32_t words[PIECE_BYTES / XC_BLOCK_BYTES + 1][4];
} Blocks;

XC_ALWAYS_INLINE void
make_blocks_as (
    XcPattern pattern, XcPatternKind kind, XcFormat part, Blocks *blocks)
{
  for (size_t i = 0; i < blocks->count; i++) {
    uint32_t words[4];

    xc_pattern_block (&pattern, kind, part, blocks->first + i, words);
    for (unsigned k = 0; k < 4; k++)
      blocks->words[i][k] = words[k];
  }
}

XC_ALWAYS_INLINE void
make_blocks_of (const XcPattern *pattern, XcFormat part, Blocks *blocks)
{
  if (pattern->kind == XC_PATTERN_RAMP)
    make_blocks_as (*pattern, XC_PATTERN_RAMP, part, blocks);
  else if (xc_part_is_float (part))
    make_blocks_as (*pattern, XC_PATTERN_NOISE, part, blocks);
}

XC_ALWAYS_INLINE void
make_blocks (const XcPattern *pattern, Blocks *blocks)
{
  /* These two do not depend on the format. */
  if (pattern->kind == XC_PATTERN_CONSTANT) {
    make_blocks_as (*pattern, XC_PATTERN_CONSTANT, XC_FORMAT_U32, blocks);
    return;
  }
  if (pattern->kind == XC_PATTERN_NOISE && !xc_part_is_float (pattern->part)) {
    make_blocks_as (*pattern, XC_PATTERN_NOISE, XC_FORMAT_U32, blocks);
    return;
  }

#define MAKE(format) \
  if (pattern->part == (format)) \
    make_blocks_of (pattern, format, blocks);
  XC_ALL_PARTS (MAKE)
}

static void
make_blocks_baseline (const XcPattern *pattern, Blocks *blocks)
{
  make_blocks (pattern, blocks);
}

XC_TARGET_AVX2 static void
make_blocks_avx2 (const XcPattern *pattern, Blocks *blocks)
{
  make_blocks (pattern, blocks);
}

XC_TARGET_AVX512 static void
make_blocks_avx512 (const XcPattern *pattern, Blocks *blocks)
{
  make_blocks (pattern, blocks);
}

static void
make_piece (const XcPattern *pattern, uint64_t first, size_t size, void *output)
{
  static void (*const makers[XC_N_CPU_LEVELS]) (const XcPattern *, Blocks *) = {
    make_blocks_baseline,
    make_blocks_avx2,
    make_blocks_avx512,
  };
  const size_t lead = first % XC_BLOCK_BYTES;
  Blocks blocks;

  blocks.first = first / XC_BLOCK_BYTES;
  blocks.count = XC_DIV_UP (lead + size, XC_BLOCK_BYTES);
  makers[pattern->cpu_level](pattern, &blocks);
  memcpy (output, (const uint8_t *) blocks.words + lead, size);
}

bool
xc_pattern_run_cpu (XcContext *context, const XcPattern *pattern,
    const XcPatternRows *rows, void *output)
{
  const size_t row_pieces = XC_DIV_UP (rows->row_bytes, PIECE_BYTES);
  const size_t size = rows->n_rows * rows->row_bytes;

#pragma omp parallel for if (size >= THREADED_BYTES)
  for (size_t piece = 0; piece < rows->n_rows * row_pieces; piece++) {
    const size_t row = piece / row_pieces;
    const size_t offset = piece % row_pieces * PIECE_BYTES;

    make_piece (pattern, rows->first + row * rows->pitch + offset,
        XC_MIN (rows->row_bytes - offset, PIECE_BYTES),
        (uint8_t *) output + row * rows->row_bytes + offset);
  }
  return true;
}
