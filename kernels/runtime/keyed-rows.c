/* A radix sort, so that no order of the keys is slow or delays a cancel. */
#include "kernels/runtime/keyed-rows.h"

#include <stdlib.h>

#define DIGIT_BITS 10
#define N_DIGITS (1 << DIGIT_BITS)
#define JOB_ROWS (1 << 17)
#define OPERATIONS_PER_ROW 4

typedef struct {
  XcKeys keys;
  XcKeyedRows *from;
  XcKeyedRows *to;
  unsigned shift;
  uint32_t (*places)[N_DIGITS]; /* for each job */
} Sort;

static size_t
job_end (const Sort *sort, size_t job)
{
  return XC_MIN ((job + 1) * JOB_ROWS, sort->keys.count);
}

static void
make_keys (const void *work, size_t job, void *scratch)
{
  const Sort *sort = work;

  for (size_t i = job * JOB_ROWS; i < job_end (sort, job); i++) {
    sort->from->keys[i] = sort->keys.key_of (sort->keys.data, i);
    sort->from->rows[i] = (uint32_t) i;
  }
}

static void
count_digits (const void *work, size_t job, void *scratch)
{
  const Sort sort = *(const Sort *) work;
  const uint64_t *keys = sort.from->keys;

  memset (sort.places[job], 0, sizeof sort.places[job]);
  for (size_t i = job * JOB_ROWS; i < job_end (&sort, job); i++)
    sort.places[job][(keys[i] >> sort.shift) % N_DIGITS]++;
}

static void
move_rows (const void *work, size_t job, void *scratch)
{
  const Sort sort = *(const Sort *) work;
  const XcKeyedRows from = *sort.from;
  const XcKeyedRows to = *sort.to;

  for (size_t i = job * JOB_ROWS; i < job_end (&sort, job); i++) {
    const uint32_t place =
        sort.places[job][(from.keys[i] >> sort.shift) % N_DIGITS]++;

    to.keys[place] = from.keys[i];
    to.rows[place] = from.rows[i];
  }
}

static bool
run (XcContext *context, XcSpan span, XcJobFunc job, const Sort *sort)
{
  return xc_run_jobs_in_span (context, span,
      (XcJobs){ .run = job,
          .work = sort,
          .count = XC_DIV_UP (sort->keys.count, JOB_ROWS),
          .n_operations = sort->keys.count * OPERATIONS_PER_ROW });
}

static bool
sort_by_digit (XcContext *context, XcSpan span, const Sort *sort)
{
  const XcKeyedRows unsorted = *sort->from;
  uint32_t place = 0;

  if (!run (context, xc_span_part (span, 0, 0.2), count_digits, sort))
    return false;
  for (size_t digit = 0; digit < N_DIGITS; digit++) {
    for (size_t job = 0; job * JOB_ROWS < unsorted.count; job++) {
      const uint32_t count = sort->places[job][digit];

      sort->places[job][digit] = place;
      place += count;
    }
  }
  if (!run (context, xc_span_part (span, 0.2, 1), move_rows, sort))
    return false;
  *sort->from = *sort->to;
  *sort->to = unsorted;
  return true;
}

static bool
allocate (XcContext *context, size_t count, XcKeyedRows *rows)
{
  rows->count = count;
  rows->keys = xc_host_alloc (count * sizeof *rows->keys, &context->error);
  rows->rows = xc_host_alloc (count * sizeof *rows->rows, &context->error);
  return rows->keys != NULL && rows->rows != NULL;
}

bool
xc_keyed_rows_sort (
    XcContext *context, XcSpan span, XcKeys keys, XcKeyedRows *sorted)
{
  XcKeyedRows spare = { 0 };
  Sort sort = { .keys = keys, .from = sorted, .to = &spare };
  unsigned n_passes = 0;

  for (uint64_t rest = keys.max_key; rest > 0; rest >>= DIGIT_BITS)
    n_passes++;
  const double step = 1.0 / (n_passes + 1);
  sort.places = xc_host_alloc (
      XC_DIV_UP (keys.count, JOB_ROWS) * sizeof *sort.places, &context->error);

  bool is_done = allocate (context, keys.count, sorted) &&
      allocate (context, keys.count, &spare) && sort.places != NULL &&
      run (context, xc_span_part (span, 0, step), make_keys, &sort);
  for (unsigned pass = 1; is_done && pass <= n_passes; pass++) {
    is_done = sort_by_digit (
        context, xc_span_part (span, pass * step, (pass + 1) * step), &sort);
    sort.shift += DIGIT_BITS;
  }
  xc_keyed_rows_clear (&spare);
  free (sort.places);
  return is_done;
}

void
xc_keyed_rows_clear (XcKeyedRows *sorted)
{
  free (sorted->keys);
  free (sorted->rows);
  *sorted = (XcKeyedRows){ 0 };
}

size_t
xc_keyed_rows_below (const XcKeyedRows *sorted, uint64_t key)
{
  size_t lo = 0;

  for (size_t hi = sorted->count; lo < hi;) {
    const size_t middle = (lo + hi) / 2;

    if (sorted->keys[middle] < key)
      lo = middle + 1;
    else
      hi = middle;
  }
  return lo;
}
