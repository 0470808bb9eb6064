/* Spreads on the CPU. Each bin is summed in a patch, which is added to the
 * grid. A job is a strip of bins along v, and strips that overlap take turns.
 * A crowded bin's entries are first summed in parts, which threads share. */
#include "kernels/gridder/patch-cpu.h"
#include "kernels/gridder/spread.h"
#include "kernels/runtime/parallel.h"

#ifdef __x86_64__
#include <xmmintrin.h>
#endif

#define PART_ENTRIES 512
#define CLEAR_JOB_FLOATS 65536
/* So many would leave the cache anyway, and are cleared past it. */
#define LEAST_STREAMED_FLOATS (8 << 20)
#define ENTRY_COST 200

typedef void (*AddEntries) (
    const XcPatching *work, int32_t w, size_t first, size_t end, float *patch);

/* Whole images, or one plane of a stack. */
typedef struct {
  XcPatching patching;
  AddEntries add_entries;
  size_t first_image, n_images;
  int32_t w, first_w; /* the bins from the second to the first reach it */
  size_t first_entry;
  float *parts; /* a patch for each PART_ENTRIES entries */
  int32_t turn;
} Work;

#define DEFINE_ADD_ENTRIES(name, target) \
  static target void name (const XcPatching *work, int32_t w, size_t first, \
      size_t end, float *patch) \
  { \
    xc_patch_add_entries (work, w, first, end, patch); \
  }

DEFINE_ADD_ENTRIES (add_entries_baseline, )
DEFINE_ADD_ENTRIES (add_entries_avx2, XC_TARGET_AVX2)

static size_t
count_grid_floats (const XcSpreading *spreading, size_t n_layers)
{
  return 2 * n_layers * (size_t) spreading->grid.n_planes *
      xc_grid_cells (&spreading->grid);
}

static void
clear_job (const void *data, size_t job, void *scratch)
{
  const XcSpreading *spreading = data;
  const size_t first = job * CLEAR_JOB_FLOATS;
  const size_t n_floats = count_grid_floats (spreading, spreading->n_layers);
  const size_t count = XC_MIN (CLEAR_JOB_FLOATS, n_floats - first);

#ifdef __x86_64__
  if (n_floats >= LEAST_STREAMED_FLOATS) {
    for (size_t i = first; i < first + count; i += 4)
      _mm_stream_ps (spreading->grids + i, _mm_setzero_ps ());
    _mm_sfence ();
    return;
  }
#endif
  memset (spreading->grids + first, 0, count * sizeof (float));
}

/* Parts do not overlap, so no two start within the same PART_ENTRIES. */
static float *
part_from (const Work *work, size_t entry)
{
  return work->parts +
      (entry - work->first_entry) / PART_ENTRIES * work->patching.n_floats;
}

/* Sums the part that starts among the job's entries, if one does. */
static void
part_job (const void *data, size_t job, void *scratch)
{
  const Work *work = data;
  const XcSpreading *spreading = &work->patching.spreading;
  const size_t last = work->first_entry + (job + 1) * PART_ENTRIES - 1;
  const uint32_t *range =
      spreading->bin_starts + xc_key_bin (spreading->keys[last]);
  const size_t first = last - (last - range[0]) % PART_ENTRIES;
  float *patch = part_from (work, first);

  if (first + PART_ENTRIES > range[1])
    return;
  memset (patch, 0, work->patching.n_floats * sizeof (float));
  work->add_entries (
      &work->patching, work->w, first, first + PART_ENTRIES, patch);
}

/* False if no entry starts in that tile. */
XC_ALWAYS_INLINE bool
sum_tile (const Work *work, size_t image, size_t tile, float *restrict patch)
{
  const XcSpreading *spreading = &work->patching.spreading;
  const size_t n_floats = work->patching.n_floats;
  bool has_entries = false;

  for (int32_t w = work->first_w; w <= work->w; w++) {
    const uint32_t *range = spreading->bin_starts +
        xc_grid_bin (&spreading->grid, image, w, 0, 0) + tile;
    size_t first = range[0];

    if (first == range[1])
      continue;
    if (!has_entries)
      memset (patch, 0, n_floats * sizeof (float));
    has_entries = true;
    for (; first + PART_ENTRIES <= range[1]; first += PART_ENTRIES) {
      const float *part = part_from (work, first);

      for (size_t i = 0; i < n_floats; i++)
        patch[i] += part[i];
    }
    work->add_entries (&work->patching, work->w, first, range[1], patch);
  }
  return has_entries;
}

XC_ALWAYS_INLINE void
add_to_layers (
    const Work *work, size_t image, int32_t u, int32_t v, float *patch)
{
  const XcPatching *patching = &work->patching;
  const XcSpreading *spreading = &patching->spreading;
  const XcGridGeometry *grid = &spreading->grid;

  if (grid->n_w > 0)
    xc_patch_make_layers (patching, patch);
  for (size_t side = 0; side < (grid->n_w > 0 ? 2 : 1); side++) {
    const size_t layer = image * (size_t) xc_grid_layers (grid) +
        2 * (size_t) work->w + side - spreading->first_layer;

    /* A slab may start or end between the two. */
    if (layer >= spreading->n_layers)
      continue;
    for (size_t plane = 0; plane < (size_t) grid->n_planes; plane++)
      xc_patch_add_to_grid (patching,
          patch + side * patching->side_floats + plane * patching->plane_floats,
          u * XC_GRID_TILE - XC_BIN_MARGIN, v * XC_GRID_TILE,
          spreading->grids + count_grid_floats (spreading, layer) +
              2 * plane * xc_grid_cells (grid));
  }
}

XC_ALWAYS_INLINE void
strip_job (const void *data, size_t job, void *scratch)
{
  const Work *work = data;
  const XcGridGeometry *grid = &work->patching.spreading.grid;
  const size_t image = work->first_image + job % work->n_images;
  const int32_t u =
      work->turn + (int32_t) (job / work->n_images) * xc_grid_reach (grid);
  const int32_t n_tiles = grid->length / XC_GRID_TILE;

  for (int32_t v = 0; v < n_tiles; v++)
    if (sum_tile (
            work, image, (size_t) u * (size_t) n_tiles + (size_t) v, scratch))
      add_to_layers (work, image, u, v, scratch);
}

XC_DEFINE_JOB_FOR_EACH_CPU (strip_jobs, strip_job)

static bool
spread (XcContext *context, Work *work, XcScratch *scratch)
{
  const XcSpreading *spreading = &work->patching.spreading;
  const XcGridGeometry *grid = &spreading->grid;
  const size_t last_image = work->first_image + work->n_images - 1;
  const size_t patch_bytes = work->patching.n_floats * sizeof (float);
  const int32_t reach = xc_grid_reach (grid);

  work->first_w = XC_MAX (work->w + 1 - grid->window.support, 0);
  work->first_entry = spreading->bin_starts[xc_grid_bin (
      grid, work->first_image, work->first_w, 0, 0)];
  work->patching.end_entry =
      spreading->bin_starts[xc_grid_bin (grid, last_image, work->w + 1, 0, 0)];

  const size_t n_entries = work->patching.end_entry - work->first_entry;
  const size_t n_parts = n_entries / PART_ENTRIES;
  if (!xc_scratch_reserve (context, scratch, (n_parts + 1) * patch_bytes))
    return false;
  work->parts = scratch->data;
  if (!xc_run_jobs (context,
          (XcJobs){ part_job, work, n_parts, 0, n_entries * ENTRY_COST }))
    return false;

  for (work->turn = 0; work->turn < reach; work->turn++) {
    const size_t n_strips =
        (size_t) XC_DIV_UP (xc_grid_bins_along_u (grid) - work->turn, reach);

    if (!xc_run_jobs (context,
            (XcJobs){ strip_jobs[xc_cpu_level ()], work,
                n_strips * work->n_images, patch_bytes,
                n_entries * ENTRY_COST }))
      return false;
  }
  return true;
}

bool
xc_spread_cpu (XcContext *context, const XcSpreading *spreading,
    size_t n_images, size_t image_samples, XcScratch *scratch)
{
  const size_t n_floats = count_grid_floats (spreading, spreading->n_layers);
  const size_t n_w = (size_t) spreading->grid.n_w;
  const size_t end = (size_t) spreading->first_layer + spreading->n_layers;
  Work work = { .patching = xc_patching_of (spreading),
    .add_entries = xc_cpu_level () == XC_CPU_BASELINE ? add_entries_baseline
                                                      : add_entries_avx2,
    .first_image = spreading->first_layer,
    .n_images = n_w > 0 ? 1 : spreading->n_layers };

  if (!xc_run_jobs (context,
          (XcJobs){ clear_job, spreading,
              XC_DIV_UP (n_floats, CLEAR_JOB_FLOATS), 0, n_floats }))
    return false;
  if (n_w == 0)
    return spread (context, &work, scratch);

  for (size_t plane = spreading->first_layer / 2; 2 * plane < end; plane++) {
    work.first_image = plane / n_w;
    work.w = (int32_t) (plane % n_w);
    if (!spread (context, &work, scratch))
      return false;
  }
  return true;
}
