/* Row numbers in the order of their keys, on the host. */
#pragma once

#include "kernels/runtime/bits.h"
#include "kernels/runtime/span.h"

XC_BEGIN_DECLS

/* All zeros is empty. */
typedef struct {
  size_t count;
  uint64_t *keys; /* rising */
  uint32_t *rows; /* rising where keys are equal */
} XcKeyedRows;

typedef struct {
  uint64_t (*key_of) (const void *data, size_t row);
  const void *data;
  size_t count; /* under 2^32 */
  uint64_t max_key;
} XcKeys;

/* Overwrites @sorted, which needs clearing even after a failure. It takes 24
 * bytes a row, and keeps 12. */
bool xc_keyed_rows_sort (
    XcContext *context, XcSpan span, XcKeys keys, XcKeyedRows *sorted);
void xc_keyed_rows_clear (XcKeyedRows *sorted);
/* How many keys are less than @key. */
size_t xc_keyed_rows_below (const XcKeyedRows *sorted, uint64_t key);

/* Keys that rise with the numbers, and are equal for both zeros. */
static inline uint64_t
xc_key_of_double (double value)
{
  const uint64_t bits = xc_double_bits (value + 0.0);

  return bits >> 63 ? ~bits : bits | UINT64_C (1) << 63;
}

static inline double
xc_double_of_key (uint64_t key)
{
  return xc_double_from_bits (key >> 63 ? key & INT64_MAX : ~key);
}

XC_END_DECLS
