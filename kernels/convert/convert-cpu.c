/* A piece is decoded into floats or doubles that stay in the cache, and encoded
 * from there, so each format needs one loop in and one out. */
#include "kernels/convert/numbers.h"
#include "kernels/convert/steps.h"

#define PIECE_PARTS 1024
/* Below this, waking threads costs more than it saves. */
#define THREADED_PARTS (128 << 10)

typedef union {
  float floats[2 * PIECE_PARTS];
  double doubles[2 * PIECE_PARTS];
} Values;

typedef struct {
  const uint8_t *input;
  uint8_t *output;
  size_t n_parts;
} Piece;

/* A cell is the least that has an address: a part, or a byte of two nibbles. */
XC_ALWAYS_INLINE unsigned
parts_per_cell (XcFormat part)
{
  return part == XC_FORMAT_CI4 ? 2 : 1;
}

/* Buffers need not be aligned. */
typedef uint16_t __attribute__ ((aligned (1), may_alias)) Cell16;
typedef uint32_t __attribute__ ((aligned (1), may_alias)) Cell32;
typedef uint64_t __attribute__ ((aligned (1), may_alias)) Cell64;

XC_ALWAYS_INLINE uint64_t
load_cell (XcFormat part, const uint8_t *cells, size_t index)
{
  switch (xc_part_width (part)) {
    case 16:
      return ((const Cell16 *) cells)[index];
    case 32:
      return ((const Cell32 *) cells)[index];
    case 64:
      return ((const Cell64 *) cells)[index];
    default:
      return cells[index];
  }
}

XC_ALWAYS_INLINE void
store_cell (XcFormat part, uint8_t *cells, size_t index, uint64_t bits)
{
  if (xc_part_width (part) == 16)
    ((Cell16 *) cells)[index] = (uint16_t) bits;
  else if (xc_part_width (part) == 32)
    ((Cell32 *) cells)[index] = (uint32_t) bits;
  else if (xc_part_width (part) == 64)
    ((Cell64 *) cells)[index] = bits;
  else
    cells[index] = (uint8_t) bits;
}

XC_ALWAYS_INLINE void
decode (XcConvert plan, XcFormat part, bool via_float, Piece piece,
    Values *restrict values)
{
  const unsigned n = parts_per_cell (part);

  for (size_t i = 0; i < piece.n_parts / n; i++) {
    const uint64_t cell =
        xc_convert_recode (&plan, part, load_cell (part, piece.input, i));

    for (unsigned k = 0; k < n; k++) {
      const uint64_t bits =
          n == 1 ? cell : (uint32_t) cell >> xc_part_position (part, k);

      if (via_float)
        values->floats[n * i + k] =
            xc_convert_to_float (&plan, part, (uint32_t) bits);
      else
        values->doubles[n * i + k] = xc_convert_to_double (&plan, part, bits);
    }
  }
}

/* The analyser cannot see that some format always matches and fills the values.
 * NOLINTBEGIN(clang-analyzer-core.*) */
XC_ALWAYS_INLINE void
add_imaginary (bool via_float, size_t count, const Values *restrict reals,
    Values *restrict pairs)
{
  for (size_t i = 0; i < count; i++) {
    if (via_float) {
      pairs->floats[2 * i] = reals->floats[i];
      pairs->floats[2 * i + 1] = 0;
    } else {
      pairs->doubles[2 * i] = reals->doubles[i];
      pairs->doubles[2 * i + 1] = 0;
    }
  }
}

XC_ALWAYS_INLINE void
take_from_pairs (
    XcNumberPlan plan, XcConvertTake take, size_t count, double *pairs)
{
  for (size_t i = 0; i < count; i++) {
    const XcNumber z = xc_convert_number (
        &plan, take, (XcNumber){ pairs[2 * i], pairs[2 * i + 1] });

    pairs[2 * i] = z.real;
    pairs[2 * i + 1] = z.imag;
  }
}

/* Returns whichever of @decoded and @spare holds the result. */
XC_ALWAYS_INLINE const Values *
convert_numbers (
    const XcConvert *plan, size_t count, Values *decoded, Values *spare)
{
  const bool is_real = plan->parts_per_input == 1;
  Values *pairs = is_real ? spare : decoded;
  Values *reals = is_real ? decoded : spare;

  if (is_real)
    add_imaginary (false, count, reals, pairs);

#define TAKE(what) \
  if (plan->numbers.take == (what)) \
    take_from_pairs (plan->numbers, what, count, pairs->doubles);
  TAKE (XC_TAKE_WHOLE)
  TAKE (XC_TAKE_ABS)
  TAKE (XC_TAKE_ARG)
  TAKE (XC_TAKE_REAL)
  TAKE (XC_TAKE_IMAG)
  TAKE (XC_TAKE_POWER)

  if (plan->parts_per_output == 2)
    return pairs;
  for (size_t i = 0; i < count; i++)
    reals->doubles[i] = pairs->doubles[2 * i];
  return reals;
}

XC_ALWAYS_INLINE void
encode (
    XcFormat part, bool via_float, const Values *restrict values, Piece piece)
{
  const unsigned n = parts_per_cell (part);

  for (size_t i = 0; i < piece.n_parts / n; i++) {
    uint64_t cell = 0;

    for (unsigned k = 0; k < n; k++)
      cell |=
          (via_float ? xc_part_from_float (part, values->floats[n * i + k])
                     : xc_part_from_double (part, values->doubles[n * i + k]))
          << xc_part_position (part, k);
    store_cell (part, piece.output, i, cell);
  }
}
/* NOLINTEND(clang-analyzer-core.*) */

XC_ALWAYS_INLINE void
convert_values (const XcConvert *plan, bool via_float, Piece piece)
{
  Values decoded;
  Values pairs;
  const Values *values = &decoded;

#define DECODE(part) \
  if (plan->from_part == (part) && (!via_float || xc_part_is_narrow (part))) \
    decode (*plan, part, via_float, piece, &decoded);
  XC_ALL_PARTS (DECODE)

  if (!via_float && plan->method == XC_CONVERT_AS_NUMBERS) {
    const size_t count = piece.n_parts / plan->parts_per_input;

    values = convert_numbers (plan, count, &decoded, &pairs);
    piece.n_parts = count * plan->parts_per_output;
  } else if (plan->adds_imaginary) {
    add_imaginary (via_float, piece.n_parts, &decoded, &pairs);
    values = &pairs;
    piece.n_parts *= 2;
  }

#define ENCODE(part) \
  if (plan->to_part == (part) && (!via_float || xc_part_is_narrow (part))) \
    encode (part, via_float, values, piece);
  XC_ALL_PARTS (ENCODE)
}

XC_ALWAYS_INLINE void
convert_words (XcConvert plan, Piece piece)
{
  const size_t size = xc_convert_bytes (plan.from_part, piece.n_parts);
  const size_t whole = size - size % 8;

  for (size_t i = 0; i < size / 8; i++)
    store_cell (XC_FORMAT_U64, piece.output, i,
        xc_convert_word (&plan, load_cell (XC_FORMAT_U64, piece.input, i)));
  xc_convert_bytes_as_word (
      &plan, piece.input + whole, piece.output + whole, size % 8);
}

XC_ALWAYS_INLINE void
convert (const XcConvert *plan, Piece piece)
{
  if (plan->method == XC_CONVERT_AS_WORDS)
    convert_words (*plan, piece);
  else if (plan->method == XC_CONVERT_VIA_FLOAT)
    convert_values (plan, true, piece);
  else
    convert_values (plan, false, piece);
}

static void
convert_baseline (const XcConvert *plan, Piece piece)
{
  convert (plan, piece);
}

XC_TARGET_AVX2 static void
convert_avx2 (const XcConvert *plan, Piece piece)
{
  convert (plan, piece);
}

XC_TARGET_AVX512 static void
convert_avx512 (const XcConvert *plan, Piece piece)
{
  convert (plan, piece);
}

bool
xc_convert_run_cpu (XcContext *context, const XcConvert *plan,
    const void *input, void *output, size_t n_parts)
{
  static void (*const converters[XC_N_CPU_LEVELS]) (const XcConvert *,
      Piece) = { convert_baseline, convert_avx2, convert_avx512 };
  const unsigned shift = plan->parts_per_input - 1;

#pragma omp parallel for if (n_parts >= THREADED_PARTS)
  for (size_t first = 0; first < n_parts; first += PIECE_PARTS) {
    const Piece piece = {
      (const uint8_t *) input + xc_convert_bytes (plan->from_part, first),
      (uint8_t *) output +
          xc_convert_bytes (
              plan->to_part, (first >> shift) * plan->parts_per_output),
      XC_MIN (n_parts - first, PIECE_PARTS),
    };

    converters[plan->cpu_level](plan, piece);
  }
  return true;
}
