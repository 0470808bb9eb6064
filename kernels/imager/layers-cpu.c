/* The first pass transforms a grid's rows along v, but for the blank ones. The
 * second takes the image's two rows at one distance from its centre as the real
 * and the imaginary part of one line. They share their phases along w, and join
 * the stack while they are in the cache. */
#include "kernels/imager/layers-cpu.h"

#include <stdlib.h>
#include <string.h>

#include "kernels/fft/line-cpu.h"
#include "kernels/imager/rows-cpu.h"
#include "kernels/runtime/vector.h"

#define JOB_ROWS 16
#define BLOCK_DISTANCES 4
#define PREFETCHED_PIECES 24
/* Of the grids that pass together. Those of a stack share their depths. */
#define GROUP_BYTES ((size_t) 8 << 20)
#define STACK_GROUP_BYTES ((size_t) 32 << 20)
#define OPERATIONS_PER_POINT 10

/* One u of a block: complex numbers before the centre and after it. */
typedef float Piece[BLOCK_DISTANCES][4];

struct XcLayers {
  XcGridGeometry grid;
  XcFftLine *line;
  size_t n_rows, n_blocks, line_floats;
  XcScratch pieces; /* [grid][block][u], unset where the row is blank */
  XcScratch lists;  /* [grid][1 + n_rows]: a count, and the rows not blank */
};

/* A group of grids. They count from the first plane of layer 0. */
typedef struct {
  const XcLayers *plan;
  const float *grids;
  size_t first, count;
  float *to;
} Work;

typedef struct {
  float *spectrum, *samples, *room;
  float *phases; /* a row of cosines, and one of negated sines */
  double *turns_per_plane;
} Lines;

static size_t
count_scratch_bytes (const XcLayers *plan)
{
  return 4 * plan->line_floats * sizeof (float) +
      xc_fft_line_room_bytes (plan->line);
}

XC_ALWAYS_INLINE Lines
lines_in (const XcLayers *plan, void *scratch)
{
  float *floats = scratch;
  const size_t step = plan->line_floats;

  return (Lines){ .spectrum = floats,
    .samples = floats + step,
    .phases = floats + 2 * step,
    .turns_per_plane = (double *) scratch + 3 * step / 2,
    .room = floats + 4 * step };
}

XC_ALWAYS_INLINE Piece *
pieces_of (const XcLayers *plan, size_t grid, size_t block)
{
  return (Piece *) plan->pieces.data +
      (grid * plan->n_blocks + block) * plan->n_rows;
}

XC_ALWAYS_INLINE uint32_t *
list_of (const XcLayers *plan, size_t grid)
{
  return (uint32_t *) plan->lists.data + grid * (1 + plan->n_rows);
}

static bool
is_blank (const void *row, size_t n_bytes)
{
  const char *bytes = row;

  return bytes[0] == 0 && memcmp (bytes, bytes + 1, n_bytes - 1) == 0;
}

/* @samples has room for its first number once more at its end. */
static void
store_row (const XcLayers *plan, size_t grid, size_t u, float *samples)
{
  const size_t size = 2 * sizeof (float);
  float *end = samples + 2 * (size_t) plan->grid.length;

  memcpy (end, samples, size);
  for (size_t block = 0; block < plan->n_blocks; block++) {
    Piece *piece = pieces_of (plan, grid, block) + u;

    __builtin_prefetch (piece + 1, 1);
    for (size_t i = 0; i < BLOCK_DISTANCES; i++) {
      const size_t distance = block * BLOCK_DISTANCES + i;

      memcpy ((*piece)[i], end - 2 * distance, size);
      memcpy ((*piece)[i] + 2, samples + 2 * distance, size);
    }
  }
}

/* Leaves a flag for each row in the grid's list. */
static void
transform_along_v (const void *data, size_t job, void *scratch)
{
  const Work *work = data;
  const XcLayers *plan = work->plan;
  const Lines lines = lines_in (plan, scratch);
  const size_t n_jobs = XC_DIV_UP (plan->n_rows, JOB_ROWS);
  const size_t grid = job / n_jobs, first = job % n_jobs * JOB_ROWS;
  const size_t n_floats = 2 * (size_t) plan->grid.length;
  uint32_t *flags = list_of (plan, grid) + 1;

  for (size_t u = first; u < XC_MIN (first + JOB_ROWS, plan->n_rows); u++) {
    const float *row = work->grids + (grid * plan->n_rows + u) * n_floats;

    flags[u] = !is_blank (row, n_floats * sizeof (float));
    if (!flags[u])
      continue;
    memcpy (lines.spectrum, row, n_floats * sizeof (float));
    xc_fft_line_run (plan->line, lines.spectrum, lines.samples, lines.room);
    store_row (plan, grid, u, lines.samples);
  }
}

static void
list_flagged_rows (const XcLayers *plan, size_t grid)
{
  uint32_t *list = list_of (plan, grid), count = 0;

  for (uint32_t u = 0; u < plan->n_rows; u++)
    if (list[1 + u])
      list[++count] = u;
  list[0] = count;
}

/* With A and B the half spectra of the two rows, the line is A + i B at u and
 * conj (A) + i conj (B) at -u. It is halved, as a grid has each visibility and
 * its conjugate. */
XC_ALWAYS_INLINE void
transform_pair (const XcLayers *plan, size_t grid, size_t distance, Lines lines)
{
  const size_t length = (size_t) plan->grid.length;
  const uint32_t *list = list_of (plan, grid);
  Piece *pieces = pieces_of (plan, grid, distance / BLOCK_DISTANCES);

  memset (lines.spectrum, 0, 2 * length * sizeof (float));
  for (size_t i = 1, count = list[0]; i <= count; i++) {
    const size_t u = list[i];
    const XcHalfFloats parts =
        *(const XcHalfFloats *) pieces[u][distance % BLOCK_DISTANCES] * 0.5F;

    __builtin_prefetch (pieces + u + PREFETCHED_PIECES);
    if (u == 0 || 2 * u == length) {
      lines.spectrum[2 * u] = parts[0];
      lines.spectrum[2 * u + 1] = parts[2];
      continue;
    }

    const XcHalfFloats both =
        __builtin_shufflevector (parts, parts, 0, 2, 0, 2) +
        __builtin_shufflevector (parts, parts, 3, 1, 3, 1) *
            (XcHalfFloats){ -1, 1, 1, -1 };
    memcpy (lines.spectrum + 2 * u, &both, sizeof both / 2);
    memcpy (lines.spectrum + 2 * (length - u), (const float *) &both + 2,
        sizeof both / 2);
  }
  xc_fft_line_run (plan->line, lines.spectrum, lines.samples, lines.room);
}

XC_ALWAYS_INLINE void
split (size_t count, const float *restrict samples, float *restrict real,
    float *restrict imag)
{
  for (size_t x = 0; x < count; x++) {
    real[x] = samples[2 * x];
    imag[x] = samples[2 * x + 1];
  }
}

XC_ALWAYS_INLINE void
split_and_add (size_t count, const float *restrict samples,
    const float *restrict factors, float *restrict real, float *restrict imag)
{
  for (size_t x = 0; x < count; x++) {
    real[x] += factors[x] * samples[2 * x];
    imag[x] += factors[x] * samples[2 * x + 1];
  }
}

/* Writes the pair of rows to @image, or adds them times any @factors. Where the
 * image lacks the second, it goes to the spent spectrum. */
XC_ALWAYS_INLINE void
put_pair (const XcGridGeometry *grid, size_t distance, Lines lines,
    const float *factors, float *image)
{
  const size_t size = (size_t) grid->size, centre = size / 2;
  size_t starts[2];
  const bool has_two = xc_list_rows (grid, distance, starts) == 2;
  float *real = image + starts[0];
  float *imag = has_two ? image + starts[1] : lines.spectrum;
  const float *left = lines.samples + 2 * ((size_t) grid->length - centre);

  if (factors == NULL) {
    split (centre, left, real, imag);
    split (size - centre, lines.samples, real + centre, imag + centre);
    return;
  }
  split_and_add (centre, left, factors, real, imag);
  split_and_add (size - centre, lines.samples, factors + centre, real + centre,
      imag + centre);
}

/* A job is one block of one grid. */
XC_ALWAYS_INLINE void
write_block (const void *data, size_t job, void *scratch)
{
  const Work *work = data;
  const XcLayers *plan = work->plan;
  const Lines lines = lines_in (plan, scratch);
  const size_t size = (size_t) plan->grid.size, grid = job / plan->n_blocks;
  const size_t first = job % plan->n_blocks * BLOCK_DISTANCES;
  const size_t end =
      XC_MIN (first + BLOCK_DISTANCES, xc_count_distances (&plan->grid));

  for (size_t distance = first; distance < end; distance++) {
    transform_pair (plan, grid, distance, lines);
    put_pair (&plan->grid, distance, lines, NULL,
        work->to + (work->first + grid) * size * size);
  }
}

XC_DEFINE_FLAT_JOB_FOR_EACH_CPU (write_jobs, write_block)

XC_ALWAYS_INLINE void
find_phases (const XcGridGeometry *grid, const double *restrict turns_per_plane,
    size_t w_plane, float *restrict cosines, float *restrict negated_sines)
{
  const double planes = (double) w_plane - 0.5 * grid->window.support;
  const size_t count = xc_count_distances (grid);

  /* As xc_sincos_many_turns(), in two loops for shorter chains. */
  for (size_t x = 0; x < count; x++) {
    const double turns = turns_per_plane[x] * planes;

    cosines[x] = (float) (turns - ((turns + 0x1.8p52) - 0x1.8p52));
  }
  for (size_t x = 0; x < count; x++) {
    float sine, cosine;

    xc_sincos_turns (cosines[x], &sine, &cosine);
    cosines[x] = cosine;
    negated_sines[x] = -sine;
  }
  xc_reflect_row (grid, cosines);
  xc_reflect_row (grid, negated_sines);
}

XC_ALWAYS_INLINE void
stack_pair (const Work *work, size_t distance, Lines lines)
{
  const XcGridGeometry grid = work->plan->grid;
  const size_t size = (size_t) grid.size, n_planes = (size_t) grid.n_planes;
  const double step = xc_grid_w_step (&grid);
  const double middle = xc_grid_middle_depth (&grid);
  size_t starts[2];
  const size_t n_rows = xc_list_rows (&grid, distance, starts);

  for (int32_t x = 0; x <= grid.size / 2; x++)
    lines.turns_per_plane[x] = step *
        (xc_offset_depth (&grid, x - grid.size / 2, (int32_t) distance) -
            middle);

  for (size_t i = 0; i < work->count; i++) {
    const size_t index = work->first + i, layer = index / n_planes;
    float *image = work->to + index % n_planes * size * size;

    if (i == 0 || index % (2 * n_planes) == 0)
      find_phases (&grid, lines.turns_per_plane, layer / 2, lines.phases,
          lines.phases + size);
    for (size_t k = 0; k < n_rows && layer == 0; k++)
      memset (image + starts[k], 0, size * sizeof (float));
    transform_pair (work->plan, i, distance, lines);
    put_pair (&grid, distance, lines, lines.phases + layer % 2 * size, image);
  }
}

/* A job is one block of all the grids. */
XC_ALWAYS_INLINE void
stack_block (const void *data, size_t job, void *scratch)
{
  const Work *work = data;
  const size_t first = job * BLOCK_DISTANCES;
  const size_t end =
      XC_MIN (first + BLOCK_DISTANCES, xc_count_distances (&work->plan->grid));

  for (size_t distance = first; distance < end; distance++)
    stack_pair (work, distance, lines_in (work->plan, scratch));
}

XC_DEFINE_FLAT_JOB_FOR_EACH_CPU (stack_jobs, stack_block)

static bool
run_group (XcContext *context, const Work *work)
{
  const XcLayers *plan = work->plan;
  const bool stacks = plan->grid.n_w > 0;
  XcJobs jobs = { transform_along_v, work,
    work->count * XC_DIV_UP (plan->n_rows, JOB_ROWS),
    count_scratch_bytes (plan),
    work->count * xc_grid_cells (&plan->grid) * OPERATIONS_PER_POINT };

  if (!xc_run_jobs (context, jobs))
    return false;
  for (size_t grid = 0; grid < work->count; grid++)
    list_flagged_rows (plan, grid);
  jobs.run = (stacks ? stack_jobs : write_jobs)[xc_cpu_level ()];
  jobs.count = plan->n_blocks * (stacks ? 1 : work->count);
  return xc_run_jobs (context, jobs);
}

bool
xc_layers_run (XcContext *context, XcLayers *plan, const float *grids,
    size_t first_layer, size_t n_layers, float *to)
{
  const size_t n_planes = (size_t) plan->grid.n_planes;
  const size_t n_grids = n_layers * n_planes;
  const size_t grid_bytes = plan->n_blocks * plan->n_rows * sizeof (Piece);
  const size_t budget = plan->grid.n_w > 0 ? STACK_GROUP_BYTES : GROUP_BYTES;
  const size_t most = XC_MIN (n_grids, XC_MAX (budget / grid_bytes, 1));
  Work work = { .plan = plan };

  if (!xc_scratch_reserve (context, &plan->pieces, most * grid_bytes) ||
      !xc_scratch_reserve (
          context, &plan->lists, most * (1 + plan->n_rows) * sizeof (uint32_t)))
    return false;
  work.to = to;
  for (size_t done = 0; done < n_grids; done += most) {
    work.grids = grids + 2 * done * xc_grid_cells (&plan->grid);
    work.first = first_layer * n_planes + done;
    work.count = XC_MIN (most, n_grids - done);
    if (!run_group (context, &work))
      return false;
  }
  return true;
}

XcLayers *
xc_layers_plan (XcContext *context, const XcGridGeometry *grid)
{
  const size_t length = (size_t) grid->length;
  XcLayers *plan = xc_host_alloc (sizeof *plan, &context->error);

  if (plan == NULL)
    return NULL;
  *plan = (XcLayers){ .grid = *grid,
    .line = xc_fft_line_plan (context,
        (XcFftLineSpec){ .length = (uint32_t) length, .is_inverse = true }),
    .n_rows = length / 2 + 1,
    .n_blocks = XC_DIV_UP (xc_count_distances (grid), BLOCK_DISTANCES),
    .line_floats =
        XC_ROUND_UP (2 * (length + 1), XC_CACHE_LINE / sizeof (float)) };
  if (plan->line != NULL)
    return plan;
  free (plan);
  return NULL;
}

void
xc_layers_free (XcContext *context, XcLayers *plan)
{
  if (plan == NULL)
    return;
  xc_fft_line_free (plan->line);
  xc_scratch_free (context, &plan->pieces);
  xc_scratch_free (context, &plan->lists);
  free (plan);
}
