#include "kernels/paircount/ruler.h"

/* A cell's keys, with the margins, must fit below the bin's bits. */
#define WIDEST_CELL_SHIFT (XC_RULER_BIN_SHIFT - 1)
#define NARROWEST_CELL_SHIFT 8
#define MOST_THRESHOLDS_PASSED ((XC_RULER_UNDECIDED >> XC_RULER_BIN_SHIFT) - 1)

/* The thresholds that some values pass and others do not: above 0 and finite.
 */
typedef struct {
  const double *thresholds;
  uint32_t first;
  uint32_t end;
  bool is_mu;
  int64_t margin;
} Marks;

static int64_t
mark_key (const Marks *marks, uint32_t mark)
{
  const double threshold = marks->thresholds[mark];

  return marks->is_mu ? xc_float_bits ((float) threshold)
                      : xc_key_of (threshold);
}

static Marks
find_marks (const XcRuler *ruler, bool is_mu)
{
  Marks marks = { ruler->thresholds, 0, ruler->n_bins + 1, is_mu,
    is_mu ? XC_MU_KEY_MARGIN : 0 };

  while (marks.first < marks.end && marks.thresholds[marks.first] <= 0)
    marks.first++;
  while (marks.first < marks.end && isinf (marks.thresholds[marks.end - 1]))
    marks.end--;
  return marks;
}

/* Where the cells cannot span all the marks, they span the largest, which have
 * the most pairs. */
static void
place_cells (
    XcRuler *ruler, const Marks *marks, uint32_t most_cells, uint32_t shift)
{
  int64_t first = 0, last = 0;

  if (marks->first < marks->end) {
    const int64_t floor =
        marks->is_mu ? xc_float_bits (XC_MU_LEAST_ESTIMATE) : 0;

    last = XC_MAX (mark_key (marks, marks->end - 1) + marks->margin + 1, floor);
    first = XC_MAX (mark_key (marks, marks->first) - marks->margin - 1, floor);
    first = XC_MAX (first, ((last >> shift) - (most_cells - 1)) * (1 << shift));
  }
  ruler->first_key = (uint32_t) first;
  ruler->last_key = (uint32_t) last;
  ruler->cell_shift = shift;
}

/* Writes the entries, and returns how many marks they leave undecided. */
static uint64_t
fill_cells (const XcRuler *ruler, const Marks *marks, uint32_t *cells)
{
  const uint32_t shift = ruler->cell_shift;
  const int64_t margin = marks->margin;
  uint32_t passed = marks->first, reached = marks->first;
  uint64_t n_undecided = 0;

  for (uint32_t cell = ruler->first_key >> shift;
       cell <= ruler->last_key >> shift; cell++) {
    const int64_t start = (int64_t) cell << shift;
    const bool is_first = start <= ruler->first_key;

    while (!is_first && passed < marks->end &&
        mark_key (marks, passed) + margin < start)
      passed++;
    while (reached < marks->end &&
        mark_key (marks, reached) - margin < start + (1 << shift))
      reached++;

    const uint32_t n_marks = reached - passed;
    /* The low bits of entry + key count up from this key. */
    const int64_t origin = n_marks > 0 ? mark_key (marks, passed) - margin
                                       : start - 2 * margin - 1;
    const bool hides_mark =
        is_first && n_marks > 0 && origin <= ruler->first_key;

    if (n_marks > 1 || hides_mark || reached > MOST_THRESHOLDS_PASSED) {
      *cells++ = XC_RULER_UNDECIDED - (uint32_t) start;
      n_undecided += n_marks;
    } else {
      *cells++ = (reached << XC_RULER_BIN_SHIFT) - (uint32_t) origin;
    }
  }
  return n_undecided;
}

void
xc_ruler_make_table (XcRuler *ruler, bool is_mu, uint32_t most_cells,
    uint32_t *cells, uint32_t *n_cells)
{
  const Marks marks = find_marks (ruler, is_mu);
  uint32_t best_shift = WIDEST_CELL_SHIFT;
  uint64_t fewest_undecided = UINT64_MAX;

  for (uint32_t shift = WIDEST_CELL_SHIFT;
       shift >= NARROWEST_CELL_SHIFT && fewest_undecided > 0; shift--) {
    place_cells (ruler, &marks, most_cells, shift);

    const uint64_t n_undecided = fill_cells (ruler, &marks, cells + *n_cells);
    if (n_undecided < fewest_undecided) {
      fewest_undecided = n_undecided;
      best_shift = shift;
    }
  }

  place_cells (ruler, &marks, most_cells, best_shift);
  fill_cells (ruler, &marks, cells + *n_cells);

  const uint32_t first_cell = ruler->first_key >> best_shift;
  ruler->cell_offset = (int32_t) *n_cells - (int32_t) first_cell;
  *n_cells += (ruler->last_key >> best_shift) - first_cell + 1;
}
