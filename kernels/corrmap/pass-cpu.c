/* One map on the CPU. Down the rows, lanes are columns. Along a row, lanes are
 * its bands, so even a single signal fills the vectors. */
#include <string.h>

#include "kernels/corrmap/lanes.h"
#include "kernels/runtime/parallel.h"

#define MIN_TILE_COLUMNS 768
#define MIN_TILE_ROWS 64

/* The buffers of a job, each [moment][pitch]; the ring of groups comes last. */
enum {
  DOWN_SUMS,
  DOWN_FRONT = DOWN_SUMS + XC_BAND,
  NOTHING,
  DEALT,
  ACROSS_SUMS,
  ACROSS_FRONT,
  ACROSS_GROUPS,
  RING,
};

typedef struct {
  const XcPass *pass;
  const XcLanes *lanes;
  size_t real_bytes;
  size_t pitch;
  size_t buffer_bytes;
  XcRange centres[XC_N_AXES];
  int64_t tile_sizes[XC_N_AXES];
  size_t n_tiles[XC_N_AXES];
} Work;

typedef struct {
  const Work *work;
  char *scratch;
  size_t image;
  XcRange columns; /* of centres */
  size_t n_bands;  /* along a row, those of the border included */
  int64_t band_row;
} Job;

/* One band along one axis; see steps.h. */
typedef struct Band Band;
struct Band {
  const Job *job;
  int window;
  size_t n_lanes;
  /* Merges a sample with @x, which may be @to, or NULL to start a sum. */
  void (*add) (const Band *band, const void *x, int index, void *to);
  const void *(*group) (const Job *job, int bands_back);
  char *sums;
  size_t sum_step; /* in bytes */
  void *front;
};

static char *
buffer_of (const Job *job, size_t buffer)
{
  return job->scratch + buffer * job->work->buffer_bytes;
}

static void
copy_lanes (const Work *work, const char *from, size_t n_lanes, char *to)
{
  const size_t step = work->pitch * work->real_bytes;

  for (size_t at = 0; at < work->buffer_bytes; at += step)
    memcpy (to + at, from + at, n_lanes * work->real_bytes);
}

static void
empty_lanes (const Work *work, size_t n_lanes, char *lanes)
{
  const size_t step = work->pitch * work->real_bytes;

  for (size_t at = 0; n_lanes > 0 && at < work->buffer_bytes; at += step)
    memset (lanes + at, 0, n_lanes * work->real_bytes);
}

static char *
sum_of (const Band *band, int output)
{
  return band->sums + (size_t) output * band->sum_step;
}

static void
merge (const Band *band, const void *x, const void *y, void *to)
{
  const Work *work = band->job->work;

  work->lanes->merge (x, y, band->n_lanes, work->pitch, to);
}

static void
slide_short (const Band *band)
{
  for (int i = 0; i < XC_BAND; i++)
    for (int k = 0; k < band->window; k++)
      band->add (
          band, k > 0 ? sum_of (band, i) : NULL, i + k, sum_of (band, i));
}

/* The @count windows from @first on. */
static void
slide_long (const Band *band, int first, int count)
{
  const Job *job = band->job;
  const int last = first + band->window - 1;
  const int n_groups = xc_n_groups (band->window);
  char *back = sum_of (band, first + count - 1);

  empty_lanes (job->work, band->n_lanes, back);
  for (int group = 1; group <= n_groups; group++)
    merge (band, back, band->group (job, group), back);
  for (int k = last - XC_BAND * n_groups - 1; k >= first; k--) {
    char *to = sum_of (band, XC_MIN (k, first + count - 1));

    band->add (band, back, k, to);
    back = to;
  }

  for (int i = 0; i < count; i++) {
    band->add (band, i > 0 ? band->front : NULL, last + i, band->front);
    merge (
        band, sum_of (band, first + i), band->front, sum_of (band, first + i));
  }
}

static void
slide (const Band *band)
{
  if (band->window > XC_BAND) {
    slide_long (band, 0, XC_BAND);
  } else if (band->window > XC_HALF_BAND) {
    slide_long (band, 0, XC_HALF_BAND);
    slide_long (band, XC_HALF_BAND, XC_HALF_BAND);
  } else {
    slide_short (band);
  }
}

static void
sum_group (const Band *band, int first_sample, void *to)
{
  for (int i = 0; i < XC_BAND; i++)
    band->add (band, i > 0 ? to : NULL, first_sample + i, to);
}

static const char *
operand_at (const Job *job, int number, int64_t row, int64_t column)
{
  const XcPass *pass = job->work->pass;
  const XcOperand *operand = &pass->operands[number];
  const XcPatch patch = { .ranges = { pass->samples[0], pass->samples[1] },
    .image_pitch = operand->image_pitch,
    .row_pitch = operand->row_pitch };

  return (const char *) operand->data +
      xc_patch_index (&patch, job->image, row, column) *
      XC_N_PARTS (pass->kind) * job->work->real_bytes;
}

__attribute__ ((nonnull (1, 4))) static void
add_row (const Band *band, const void *x, int index, void *to)
{
  const Job *job = band->job;
  const Work *work = job->work;
  const XcPass *pass = work->pass;
  const int64_t row = job->band_row - pass->window[XC_ROWS] / 2 + index;
  const int64_t first = job->columns.start - pass->window[XC_COLUMNS] / 2;
  const XcRange wanted = { first, first + (int64_t) band->n_lanes };
  const XcRange present = xc_range_overlap (wanted, pass->samples[XC_COLUMNS]);

  if (row < pass->samples[XC_ROWS].start || row >= pass->samples[XC_ROWS].end ||
      xc_range_length (present) == 0) {
    empty_lanes (
        work, band->n_lanes, x != NULL ? buffer_of (job, NOTHING) : to);
    if (x != NULL)
      merge (band, x, buffer_of (job, NOTHING), to);
    return;
  }

  /* The columns to either side are empty in every row, and so in @x. */
  const size_t skipped = (size_t) (present.start - first) * work->real_bytes;
  empty_lanes (work, (size_t) (present.start - first), to);
  work->lanes->load (pass, x != NULL ? (const char *) x + skipped : NULL,
      operand_at (job, 0, row, present.start),
      operand_at (job, 1, row, present.start),
      (size_t) xc_range_length (present), work->pitch, (char *) to + skipped);
  empty_lanes (work, (size_t) (wanted.end - present.end),
      (char *) to + (size_t) (present.end - first) * work->real_bytes);
}

static void *
ring_slot (const Job *job, int bands_back)
{
  const int64_t n_groups =
      XC_MAX (xc_n_groups (job->work->pass->window[XC_ROWS]), 1);

  return buffer_of (job,
      RING +
          (size_t) ((job->band_row / XC_BAND + n_groups - bands_back) %
              n_groups));
}

static const void *
group_above (const Job *job, int bands_back)
{
  return ring_slot (job, bands_back);
}

static void
add_dealt (const Band *band, const void *x, int index, void *to)
{
  const Job *job = band->job;
  const char *sample = buffer_of (job, DEALT) +
      ((size_t) index % XC_BAND * job->n_bands + (size_t) index / XC_BAND) *
          job->work->real_bytes;

  if (x != NULL)
    merge (band, x, sample, to);
  else
    copy_lanes (job->work, sample, band->n_lanes, to);
}

static const void *
group_to_the_left (const Job *job, int bands_back)
{
  const int n_groups = xc_n_groups (job->work->pass->window[XC_COLUMNS]);

  return buffer_of (job, ACROSS_GROUPS) +
      (size_t) (n_groups - bands_back) * job->work->real_bytes;
}

/* Slides along one row of sums, and stores its outputs. */
static void
finish_row (const Job *job, int64_t centre_row, const void *sums)
{
  const Work *work = job->work;
  const XcPass *pass = work->pass;
  const XcRange rows =
      xc_pass_outputs (pass, XC_ROWS, centre_row, centre_row + 1);
  const XcRange columns =
      xc_pass_outputs (pass, XC_COLUMNS, job->columns.start, job->columns.end);
  const size_t n_bands =
      (size_t) XC_DIV_UP (xc_range_length (job->columns), XC_BAND);
  const int n_groups = xc_n_groups (pass->window[XC_COLUMNS]);
  const Band band = { job, pass->window[XC_COLUMNS], n_bands, add_dealt,
    group_to_the_left, buffer_of (job, ACROSS_SUMS), n_bands * work->real_bytes,
    buffer_of (job, ACROSS_FRONT) };

  if (xc_range_length (rows) == 0 || xc_range_length (columns) == 0)
    return;

  work->lanes->deal (sums, job->n_bands, work->pitch, buffer_of (job, DEALT));
  if (n_groups > 0) {
    Band groups = band;

    groups.n_lanes += (size_t) n_groups - 1;
    sum_group (&groups, band.window - 1 - XC_BAND * n_groups,
        buffer_of (job, ACROSS_GROUPS));
  }
  slide (&band);
  work->lanes->store (pass, band.sums, n_bands, work->pitch,
      (size_t) (xc_corrmap_centre (pass->stride[XC_COLUMNS], columns.start) -
          job->columns.start),
      (size_t) xc_range_length (columns),
      xc_patch_index (&pass->output, job->image, rows.start, columns.start));
}

static XcRange
tile_of (const Work *work, int axis, size_t number)
{
  const int64_t start =
      work->centres[axis].start + (int64_t) number * work->tile_sizes[axis];

  return (XcRange){ start,
    XC_MIN (start + work->tile_sizes[axis], work->centres[axis].end) };
}

static size_t
bands_with_border (const XcPass *pass, int64_t n_columns)
{
  return (size_t) (XC_DIV_UP (n_columns, XC_BAND) +
      XC_DIV_UP (pass->window[XC_COLUMNS] - 1, XC_BAND));
}

static void
run_job (const void *data, size_t number, void *scratch)
{
  const Work *work = data;
  const size_t line = number / work->n_tiles[XC_COLUMNS];
  const XcRange rows = tile_of (work, XC_ROWS, line % work->n_tiles[XC_ROWS]);
  const XcRange columns =
      tile_of (work, XC_COLUMNS, number % work->n_tiles[XC_COLUMNS]);
  const int window = work->pass->window[XC_ROWS];
  const int n_groups = xc_n_groups (window);
  Job job = { work, scratch, line / work->n_tiles[XC_ROWS], columns,
    bands_with_border (work->pass, xc_range_length (columns)), rows.start };
  const Band band = { &job, window, XC_BAND * job.n_bands, add_row, group_above,
    buffer_of (&job, DOWN_SUMS), work->buffer_bytes,
    buffer_of (&job, DOWN_FRONT) };

  for (int group = 1; group <= n_groups; group++)
    sum_group (&band, window - 1 - XC_BAND * group, ring_slot (&job, group));

  for (; job.band_row < rows.end; job.band_row += XC_BAND) {
    if (window > 1)
      slide (&band);
    if (n_groups > 0)
      copy_lanes (work, band.front, band.n_lanes, ring_slot (&job, 0));
    for (int i = 0; i < XC_BAND && job.band_row + i < rows.end; i++) {
      if (window == 1)
        add_row (&band, NULL, i, band.front);
      finish_row (
          &job, job.band_row + i, window > 1 ? sum_of (&band, i) : band.front);
    }
  }
}

size_t
xc_pass_scratch_cpu (const XcContext *context, const XcPass *pass)
{
  return 0;
}

bool
xc_run_pass_cpu (XcContext *context, const XcPass *pass, XcScratch *scratch)
{
  static const int64_t least_sizes[] = { MIN_TILE_ROWS, MIN_TILE_COLUMNS };
  Work work = { .pass = pass,
    .lanes = &(pass->is_double ? xc_double_lanes
                               : xc_float_lanes)[pass->kind][xc_cpu_level ()],
    .real_bytes = pass->is_double ? sizeof (double) : sizeof (float) };
  size_t n_samples = pass->output.n_images;

  for (int axis = 0; axis < XC_N_AXES; axis++) {
    work.centres[axis] = xc_pass_centres (pass, axis);

    /* Tiles of a few windows keep the work on their borders small. */
    const int64_t length = xc_range_length (work.centres[axis]);
    const int64_t wanted =
        XC_MAX (least_sizes[axis], 4 * (int64_t) pass->window[axis]);
    work.tile_sizes[axis] = XC_ROUND_UP (XC_MIN (wanted, length), XC_BAND);
    work.n_tiles[axis] = (size_t) XC_DIV_UP (length, work.tile_sizes[axis]);
    n_samples *= (size_t) length;
  }

  /* An odd number of cache lines keeps the moments out of each other's sets. */
  work.pitch = 16 *
      (XC_DIV_UP (bands_with_border (pass, work.tile_sizes[XC_COLUMNS]), 2) |
          1);
  work.buffer_bytes = XC_N_MOMENTS (pass->kind) * work.pitch * work.real_bytes;
  return xc_run_jobs (context,
      (XcJobs){ .run = run_job,
          .work = &work,
          .count = pass->output.n_images * work.n_tiles[XC_ROWS] *
              work.n_tiles[XC_COLUMNS],
          .scratch_bytes =
              (RING + (size_t) xc_n_groups (pass->window[XC_ROWS])) *
              work.buffer_bytes,
          .n_operations = 20 * n_samples });
}
