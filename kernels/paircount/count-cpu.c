/* Counts pairs on the CPU. A tile's points lie along the vector, and meet one
 * near point of another tile after the other. */
#include <omp.h>

#include "kernels/paircount/tasks.h"
#include "kernels/runtime/parallel.h"

#define TILE_PAIRS (XC_TILE_POINTS * XC_TILE_POINTS)
/* Bounds a job's time, and so how late a cancel is. */
#define JOB_PAIRS (1 << 23)
/* A thread has its own copy of this many slots: the last, which are fullest. */
#define MOST_PRIVATE_SLOTS (1 << 18)
/* Adding to the word that was just added to stalls, so a small histogram has
 * copies that take turns. */
#define MOST_SLOTS_WITH_COPIES 1024
#define COPY_BITS 2
/* Comparing all pairs with an edge costs a small part of a look-up. It pays if
 * few edges lie among the usual pairs: those beyond a quarter of the reach. */
#define MOST_EDGES_COMPARED 64
#define MOST_USUAL_EDGES 12
#define IN_DOUBT (UINT32_MAX - 1)

typedef struct {
  /* Whose regions the private histogram holds pairs of, or NULL. */
  const XcPairTask *task;
  uint64_t *histogram;
} Worker;

typedef struct {
  XcPairWork work;
  const XcPairTask *tasks;
  uint32_t job_tiles;
  uint32_t jobs_per_task;
  uint32_t first_private_slot;
  unsigned copy_bits;
  bool compares_edges;
  size_t private_words;
  Worker *workers;
} Count;

/* The pairs of two tiles: those of near[row] are at row * XC_TILE_POINTS. */
typedef struct {
  size_t starts[2];
  uint8_t near[XC_TILE_POINTS];
  unsigned n_near;
  uint32_t slots[TILE_PAIRS];
  double squares[TILE_PAIRS] __attribute__ ((aligned (64)));
} Meeting;

static void
flush (const Count *count, Worker *worker)
{
  if (worker->task == NULL)
    return;

  const XcTotals totals = xc_pair_task_totals (&count->work, worker->task);
  const unsigned n_words = xc_slot_words (totals.n_digits);

  for (size_t cell = 0; cell < count->private_words / n_words; cell++) {
    uint64_t *words = worker->histogram + cell * n_words;
    const uint32_t slot =
        count->first_private_slot + (uint32_t) (cell >> count->copy_bits);

    if (words[0] == 0)
      continue;
    xc_totals_add_pairs (&totals, slot, words[0]);
    for (unsigned digit = 0; digit < totals.n_digits; digit++)
      xc_totals_add_digit (
          &totals, slot, digit, words[1 + 2 * digit], words[2 + 2 * digit]);
    memset (words, 0, n_words * sizeof *words);
  }
  worker->task = NULL;
}

XC_ALWAYS_INLINE void
find_near (const XcPairWork *work, XcPairFormula formula, bool may_wrap,
    const XcBounds *bounds, Meeting *meeting)
{
  int64_t is_near[XC_TILE_POINTS];
  unsigned n_near = 0;

  for (size_t i = 0; i < XC_TILE_POINTS; i++) {
    const XcPairPoint b =
        xc_tiles_point (&work->tiles[1], formula, meeting->starts[1] + i);
    const XcBounds point = xc_bounds_of_point (b.x, b.y, b.z);

    is_near[i] = xc_bounds_are_near (
        &work->binner.geometry, formula, may_wrap, bounds, &point);
  }
  for (unsigned i = 0; i < XC_TILE_POINTS; i++) {
    meeting->near[n_near] = (uint8_t) i;
    n_near += (unsigned) is_near[i];
  }
  meeting->n_near = n_near;
}

XC_ALWAYS_INLINE void
read_slots (const XcPairWork *work, XcPairFormula formula, bool may_wrap,
    const XcBounds *bounds, Meeting *meeting)
{
  const XcBinner binner = work->binner;
  const XcTiles own = work->tiles[0];
  const size_t start = meeting->starts[0];

  find_near (work, formula, may_wrap, bounds, meeting);
  for (size_t row = 0; row < meeting->n_near; row++) {
    const XcPairPoint b = xc_tiles_point (
        &work->tiles[1], formula, meeting->starts[1] + meeting->near[row]);
    uint32_t keys[XC_PAIR_MAX_BINNINGS][XC_TILE_POINTS], slots[XC_TILE_POINTS];

    /* Two loops, as one that mixes doubles and tables is not vectorised. */
    for (size_t i = 0; i < XC_TILE_POINTS; i++) {
      const XcPairKeys pair = xc_separation_keys (formula,
          xc_separation (&binner.geometry, formula, may_wrap,
              xc_tiles_point (&own, formula, start + i), b));

      keys[0][i] = pair.first;
      keys[1][i] = pair.second;
      keys[2][i] = pair.third;
    }
    for (size_t i = 0; i < XC_TILE_POINTS; i++) {
      const XcReading reading = xc_binner_read (&binner, binner.cells, formula,
          (XcPairKeys){ keys[0][i], keys[1][i], keys[2][i] });

      slots[i] = xc_select_bits (
          reading.is_in_doubt, IN_DOUBT, XC_MIN (reading.bin, binner.n_slots));
    }
    memcpy (meeting->slots + row * XC_TILE_POINTS, slots, sizeof slots);
  }
}

XC_ALWAYS_INLINE void
read_slots_by (const XcPairWork *work, XcPairFormula formula,
    const XcBounds *own, const XcBounds *other, Meeting *meeting)
{
  if (!xc_formula_has_midpoint (formula) &&
      xc_bounds_may_wrap (&work->binner.geometry, own, other))
    read_slots (work, formula, true, own, meeting);
  else
    read_slots (work, formula, false, own, meeting);
}

/* Within one tile, a pair counts where the other point is the later one. */
static void
keep_triangle (Meeting *meeting, uint32_t outside)
{
  for (size_t row = 0; row < meeting->n_near; row++)
    for (size_t i = meeting->near[row]; i < XC_TILE_POINTS; i++)
      meeting->slots[row * XC_TILE_POINTS + i] = outside;
}

XC_ALWAYS_INLINE size_t
point_of (const Meeting *meeting, int set, size_t pair)
{
  return meeting->starts[set] +
      (set == 0 ? pair % XC_TILE_POINTS : meeting->near[pair / XC_TILE_POINTS]);
}

static uint32_t
search_slot (const XcPairWork *work, const Meeting *meeting, size_t pair)
{
  const XcPairGeometry *geometry = &work->binner.geometry;
  const XcPairFormula formula = geometry->formula;

  return xc_binner_search (&work->binner,
      xc_separation (geometry, formula, true,
          xc_tiles_point (
              &work->tiles[0], formula, point_of (meeting, 0, pair)),
          xc_tiles_point (
              &work->tiles[1], formula, point_of (meeting, 1, pair))));
}

XC_ALWAYS_INLINE void
add_digit (uint64_t *words, uint64_t digit)
{
  words[0] += digit;
  words[1] += words[0] < digit;
}

XC_ALWAYS_INLINE void
add_pairs (const Count *count, unsigned n_digits, const Worker *worker,
    const Meeting *meeting)
{
  const XcPairWork *work = &count->work;
  const uint32_t n_slots = work->binner.n_slots;
  const uint32_t first_private = count->first_private_slot;
  const unsigned copy_bits = count->copy_bits;
  uint64_t *histogram = worker->histogram;
  uint16_t pairs[TILE_PAIRS];
  size_t n_pairs = 0;

  /* Without a branch, which would be wrong half the time. */
  for (size_t pair = 0; pair < meeting->n_near * XC_TILE_POINTS; pair++) {
    pairs[n_pairs] = (uint16_t) pair;
    n_pairs += meeting->slots[pair] != n_slots;
  }

  for (size_t i = 0; i < n_pairs; i++) {
    const size_t pair = pairs[i];
    const double product = n_digits == 0
        ? 0
        : work->tiles[0].weight[point_of (meeting, 0, pair)] *
            work->tiles[1].weight[point_of (meeting, 1, pair)];
    uint32_t slot = meeting->slots[pair];

    if (__builtin_expect (slot - first_private >= n_slots - first_private, 0)) {
      const XcTotals totals = xc_pair_task_totals (work, worker->task);

      slot = slot == IN_DOUBT ? search_slot (work, meeting, pair) : slot;
      if (slot < first_private)
        xc_totals_add_pair (&totals, slot, product);
      if (slot < first_private || slot >= n_slots)
        continue;
    }

    uint64_t *words = histogram +
        ((slot - first_private) << copy_bits | (i & ((1U << copy_bits) - 1))) *
            xc_slot_words (n_digits);
    words[0]++;
    if (n_digits > 0)
      add_digit (words + 1, xc_first_digit (product));
    if (n_digits > 1)
      add_digit (words + 3, xc_second_digit (product));
  }
}

XC_ALWAYS_INLINE void
find_squares (const XcPairWork *work, bool may_wrap, const XcBounds *bounds,
    Meeting *meeting)
{
  const XcPairFormula formula = XC_FORMULA_DISTANCE;
  const XcPairGeometry geometry = work->binner.geometry;
  double own[3][XC_TILE_POINTS];

  find_near (work, formula, may_wrap, bounds, meeting);
  for (int axis = 0; axis < 3; axis++)
    for (size_t i = 0; i < XC_TILE_POINTS; i++)
      own[axis][i] = work->tiles[0].position[axis][meeting->starts[0] + i];
  for (size_t row = 0; row < meeting->n_near; row++) {
    const XcPairPoint b = xc_tiles_point (
        &work->tiles[1], formula, meeting->starts[1] + meeting->near[row]);

    for (size_t i = 0; i < XC_TILE_POINTS; i++)
      meeting->squares[row * XC_TILE_POINTS + i] =
          xc_separation (&geometry, formula, may_wrap,
              (XcPairPoint){ own[0][i], own[1][i], own[2][i], 0 }, b)
              .first;
  }
}

XC_ALWAYS_INLINE uint64_t
count_below (const Meeting *meeting, double edge)
{
  uint64_t count = 0;

  for (size_t row = 0; row < meeting->n_near; row++)
#pragma omp simd reduction(+ : count)
    for (size_t i = 0; i < XC_TILE_POINTS; i++)
      count += meeting->squares[row * XC_TILE_POINTS + i] < edge;
  return count;
}

/* For distances without weights: goes down the edges until no pair is left. */
XC_ALWAYS_INLINE void
compare_with_edges (const Count *count, const Worker *worker,
    const XcBounds *own, const XcBounds *other, Meeting *meeting)
{
  const XcPairWork *work = &count->work;
  const double *edges = work->binner.rulers[0].thresholds;
  const double most = xc_length_squared (xc_bounds_span (own, other, 0),
      xc_bounds_span (own, other, 1), xc_bounds_span (own, other, 2));
  const bool is_own = work->is_auto && meeting->starts[0] == meeting->starts[1];
  size_t bin = work->binner.n_slots;

  if (xc_bounds_may_wrap (&work->binner.geometry, own, other))
    find_squares (work, true, own, meeting);
  else
    find_squares (work, false, own, meeting);
  /* As in keep_triangle(). */
  for (size_t row = 0; is_own && row < meeting->n_near; row++)
    for (size_t i = meeting->near[row]; i < XC_TILE_POINTS; i++)
      meeting->squares[row * XC_TILE_POINTS + i] = INFINITY;

  while (bin > 0 && edges[bin - 1] > most)
    bin--;
  for (uint64_t n_left = count_below (meeting, edges[bin]);
       n_left > 0 && bin-- > 0;) {
    const uint64_t n_below = count_below (meeting, edges[bin]);

    worker->histogram[bin << count->copy_bits] += n_left - n_below;
    n_left = n_below;
  }
}

XC_ALWAYS_INLINE void
meet (const Count *count, const Worker *worker, size_t tile, size_t partner,
    Meeting *meeting)
{
  const XcPairWork *work = &count->work;
  const XcBounds *own = &work->tiles[0].tile_bounds[tile];
  const XcBounds *other = &work->tiles[1].tile_bounds[partner];

  meeting->starts[0] = tile * XC_TILE_POINTS;
  meeting->starts[1] = partner * XC_TILE_POINTS;
  if (count->compares_edges) {
    compare_with_edges (count, worker, own, other, meeting);
    return;
  }
  switch (work->binner.geometry.formula) {
    case XC_FORMULA_DISTANCE:
      read_slots_by (work, XC_FORMULA_DISTANCE, own, other, meeting);
      break;
    case XC_FORMULA_REDSHIFTS:
      read_slots (work, XC_FORMULA_REDSHIFTS, false, own, meeting);
      break;
    case XC_FORMULA_RP_PI_AXIS:
      read_slots_by (work, XC_FORMULA_RP_PI_AXIS, own, other, meeting);
      break;
    case XC_FORMULA_RP_PI_MIDPOINT:
      read_slots_by (work, XC_FORMULA_RP_PI_MIDPOINT, own, other, meeting);
      break;
    case XC_FORMULA_S_MU_AXIS:
      read_slots_by (work, XC_FORMULA_S_MU_AXIS, own, other, meeting);
      break;
    case XC_FORMULA_S_MU_MIDPOINT:
      read_slots_by (work, XC_FORMULA_S_MU_MIDPOINT, own, other, meeting);
      break;
  }
  if (work->is_auto && tile == partner)
    keep_triangle (meeting, work->binner.n_slots);

  if (work->n_digits == 0)
    add_pairs (count, 0, worker, meeting);
  else if (work->n_digits == 1)
    add_pairs (count, 1, worker, meeting);
  else
    add_pairs (count, 2, worker, meeting);
}

/* The next tile from @partner on that may pair with @bounds, or else @end or
 * more. */
static size_t
find_partner (
    const XcPairWork *work, const XcBounds *bounds, size_t partner, size_t end)
{
  const XcPairGeometry *geometry = &work->binner.geometry;
  const XcTiles *others = &work->tiles[1];

  while (partner < end) {
    if (partner % XC_GROUP_TILES == 0 &&
        !xc_bounds_may_pair (geometry, geometry->formula, bounds,
            &others->group_bounds[partner / XC_GROUP_TILES]))
      partner += XC_GROUP_TILES;
    else if (!xc_bounds_may_pair (geometry, geometry->formula, bounds,
                 &others->tile_bounds[partner]))
      partner++;
    else
      break;
  }
  return partner;
}

XC_ALWAYS_INLINE void
count_job (const void *data, size_t job, void *scratch)
{
  const Count *count = data;
  const XcPairWork *work = &count->work;
  const XcPairTask *task = &count->tasks[job / count->jobs_per_task];
  const size_t span = (size_t) count->job_tiles * work->tile_step;
  const size_t first = task->first_tiles[0] + job % count->jobs_per_task * span;
  const size_t end = XC_MIN (first + span, task->end_tiles[0]);
  Worker *worker = &count->workers[omp_get_thread_num ()];
  Meeting *meeting = scratch;
  uint64_t n_rows = 0;

  if (first < end &&
      (worker->task == NULL ||
          !xc_pair_tasks_share_regions (worker->task, task))) {
    flush (count, worker);
    worker->task = task;
  }

  for (size_t tile = first; tile < end; tile += work->tile_step) {
    const XcBounds *bounds = &work->tiles[0].tile_bounds[tile];
    size_t partner = XC_MAX (task->first_tiles[1], work->is_auto ? tile : 0);

    while ((partner = find_partner (work, bounds, partner,
                task->end_tiles[1])) < task->end_tiles[1]) {
      meet (count, worker, tile, partner++, meeting);
      n_rows += meeting->n_near;
    }
  }
  xc_add_to_word (work->n_tested, n_rows * XC_TILE_POINTS);
}

XC_DEFINE_JOB_FOR_EACH_CPU (count_jobs, count_job)

static bool
gains_from_comparing (const XcPairWork *work)
{
  const double *edges = work->binner.rulers[0].thresholds;
  const uint32_t n_bins = work->binner.n_slots;

  return work->binner.geometry.formula == XC_FORMULA_DISTANCE &&
      work->n_digits == 0 && n_bins <= MOST_EDGES_COMPARED &&
      (n_bins < MOST_USUAL_EDGES ||
          edges[n_bins - MOST_USUAL_EDGES] < edges[n_bins] / 16);
}

static bool
make_workers (
    XcContext *context, Count *count, size_t n_workers, XcScratch *scratch)
{
  const uint32_t n_slots = count->work.binner.n_slots;
  const uint32_t n_private = XC_MIN (n_slots, MOST_PRIVATE_SLOTS);

  count->first_private_slot = n_slots - n_private;
  count->copy_bits = n_slots <= MOST_SLOTS_WITH_COPIES ? COPY_BITS : 0;
  count->private_words = ((size_t) n_private << count->copy_bits) *
      xc_slot_words (count->work.n_digits);

  /* Whole cache lines, so that no two threads write to one. */
  const size_t stride = XC_ROUND_UP (count->private_words, 16);
  const size_t size =
      n_workers * (stride * sizeof (uint64_t) + sizeof (Worker));
  if (!xc_scratch_reserve (context, scratch, size))
    return false;

  uint64_t *histograms = memset (scratch->data, 0, size);
  count->workers = (Worker *) (histograms + n_workers * stride);
  for (size_t i = 0; i < n_workers; i++)
    count->workers[i].histogram = histograms + i * stride;
  return true;
}

bool
xc_pair_count_cpu (XcContext *context, const XcPairWork *work,
    XcPairTask *tasks, size_t n_tasks, XcScratch *scratch)
{
  const size_t n_workers = (size_t) omp_get_max_threads ();
  const size_t pairs_per_tile = (size_t) work->chunk_tiles * TILE_PAIRS;
  Count count = { .work = *work,
    .tasks = tasks,
    .compares_edges = gains_from_comparing (work),
    .job_tiles = (uint32_t) XC_MAX (JOB_PAIRS / pairs_per_tile, 1) };

  count.jobs_per_task = XC_DIV_UP (work->task_tiles, count.job_tiles);
  xc_pair_tasks_group (tasks, n_tasks);
  if (!make_workers (context, &count, n_workers, scratch) ||
      !xc_run_jobs (context,
          (XcJobs){ count_jobs[xc_cpu_level ()], &count,
              n_tasks * count.jobs_per_task, sizeof (Meeting),
              n_tasks * work->task_tiles * pairs_per_tile }))
    return false;

  for (size_t i = 0; i < n_workers; i++)
    flush (&count, &count.workers[i]);
  return true;
}
