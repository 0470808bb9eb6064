/* Cuts the work into tiles whose scratch stays small, and runs the steps. */
#include "kernels/corrmap/corrmap.h"

#include <stdlib.h>

#include "kernels/corrmap/numbers.h"
#include "kernels/corrmap/steps.h"

/* Scratch is a fifth of the data, within these bounds. */
#define SCRATCH_FRACTION 5
#define MIN_SCRATCH ((size_t) 8 << 20)
#define MAX_SCRATCH ((size_t) 256 << 20)
#define BEST_BYTES (sizeof (double) + sizeof (int32_t) + sizeof (XcPeak))

struct XcCorrmap {
  XcCorrmapSetup setup;
  XcPass pass;         /* what all passes share */
  size_t number_bytes; /* in the working format */
  bool prepares[2];
  int n_kept_scores;

  XcScratch prepared[2];
  XcScratch search;
  XcScratch pass_scratch;
};

/* Where the caller's progress stands while a step reports its own. */
typedef struct {
  XcContext outer;
  double done;
  double step;
} Progress;

static XcFormat
output_part (const XcCorrmapSetup *setup)
{
  const XcFormat a = xc_format_part (setup->formats[XC_CORRMAP_A]);
  const XcFormat b = xc_format_part (setup->formats[XC_CORRMAP_B]);

  if (a == XC_FORMAT_F64 || b == XC_FORMAT_F64)
    return XC_FORMAT_F64;
  /* Neither half format holds the other, and neither holds a fine shift. */
  return a == b && !setup->searches ? a : XC_FORMAT_F32;
}

static bool
has_input (const XcCorrmapSetup *setup, int input)
{
  return setup->formats[input] != XC_FORMAT_UNKNOWN;
}

static bool
works_in_complex (const XcCorrmapSetup *setup)
{
  return xc_format_is_complex (setup->formats[XC_CORRMAP_A]) ||
      xc_format_is_complex (setup->formats[XC_CORRMAP_B]) ||
      has_input (setup, XC_CORRMAP_PHASE);
}

XcFormat
xc_corrmap_output_format (const XcCorrmapSetup *setup)
{
  return works_in_complex (setup) && !setup->searches
      ? xc_format_complex_of (output_part (setup))
      : output_part (setup);
}

XcRange
xc_corrmap_reach (const XcCorrmapSetup *setup, int axis)
{
  const int64_t window = setup->window[axis];

  return (XcRange){ -(window / 2) + XC_MIN (setup->shifts[axis].start, 0),
    window - window / 2 + XC_MAX (setup->shifts[axis].end - 1, 0) };
}

static bool
may_drop (const XcCorrmapSetup *setup)
{
  bool drops = has_input (setup, XC_CORRMAP_MASK);

  for (int input = 0; input < XC_CORRMAP_N_INPUTS; input++)
    drops = drops || setup->no_data[input].is_set;
  return drops;
}

static int
moment_kind (const XcCorrmapSetup *setup)
{
  const int complex_flag = works_in_complex (setup) ? XC_MOMENTS_COMPLEX : 0;
  const bool counts = may_drop (setup) || setup->min_valid > 1;

  if (setup->normalize == XC_CORRMAP_ZNCC)
    return complex_flag | XC_MOMENTS_COUNTED | XC_MOMENTS_CENTRED;
  return complex_flag | (counts ? XC_MOMENTS_COUNTED : 0);
}

double
xc_corrmap_round_to (XcFormat format, double value)
{
  /* Large enough, and aligned, for any part. */
  union {
    uint16_t half;
    uint32_t single;
    uint64_t wide;
  } stored = { 0 };
  const XcFormat part = xc_format_part (format);

  xc_store_real (part, &stored, 0, value);
  if (part == XC_FORMAT_F64)
    return xc_double_from_bits (stored.wide);
  return part == XC_FORMAT_F32 ? xc_float_from_bits (stored.single)
                               : xc_load_real (part, &stored.half, 0);
}

XcCorrmap *
xc_corrmap_plan (XcContext *context, const XcCorrmapSetup *setup)
{
  XcCorrmap *plan = xc_host_alloc (sizeof *plan, &context->error);

  if (plan == NULL)
    return NULL;
  *plan = (XcCorrmap){ .setup = *setup };
  /* A file of floats holds -9999.9 only as nearly as a float can. */
  for (int input = 0; input < XC_CORRMAP_N_INPUTS; input++)
    if (setup->no_data[input].is_set &&
        !xc_format_is_integer (setup->formats[input]))
      plan->setup.no_data[input].value = xc_corrmap_round_to (
          setup->formats[input], setup->no_data[input].value);

  XcPass *pass = &plan->pass;
  *pass = (XcPass){ .kind = moment_kind (setup),
    .is_double = output_part (setup) == XC_FORMAT_F64,
    .may_drop = may_drop (setup),
    .normalizes = setup->normalize != XC_CORRMAP_NONE,
    .clamps = setup->clamps,
    .takes_magnitude = setup->searches,
    .window = { (int) setup->window[XC_ROWS], (int) setup->window[XC_COLUMNS] },
    .stride = { (int) setup->stride[XC_ROWS], (int) setup->stride[XC_COLUMNS] },
    .min_valid = (double) setup->min_valid,
    .fill = setup->searches ? NAN : setup->fill,
    .output_part = output_part (setup) };

  const XcFormat part = pass->is_double ? XC_FORMAT_F64 : XC_FORMAT_F32;
  const XcFormat format =
      works_in_complex (setup) ? xc_format_complex_of (part) : part;
  plan->number_bytes = xc_format_size (format);
  plan->prepares[XC_CORRMAP_A] = setup->formats[XC_CORRMAP_A] != format ||
      has_input (setup, XC_CORRMAP_MASK) || has_input (setup, XC_CORRMAP_PHASE);
  plan->prepares[XC_CORRMAP_B] = setup->formats[XC_CORRMAP_B] != format;
  /* Enough to look one shift back along either axis. */
  plan->n_kept_scores = 1 +
      (xc_range_length (setup->shifts[XC_ROWS]) > 1
              ? (int) xc_range_length (setup->shifts[XC_COLUMNS])
              : 1);
  return plan;
}

void
xc_corrmap_free (XcCorrmap *plan, XcContext *context)
{
  if (plan == NULL)
    return;
  xc_scratch_free (context, &plan->prepared[0]);
  xc_scratch_free (context, &plan->prepared[1]);
  xc_scratch_free (context, &plan->search);
  xc_scratch_free (context, &plan->pass_scratch);
  free (plan);
}

static XcPatch
dense_patch (XcPatch patch)
{
  patch.row_pitch = (size_t) xc_range_length (patch.ranges[XC_COLUMNS]);
  patch.image_pitch =
      patch.row_pitch * (size_t) xc_range_length (patch.ranges[XC_ROWS]);
  return patch;
}

static void *
skip_numbers (const void *data, size_t count, size_t number_bytes)
{
  return data != NULL ? (char *) data + count * number_bytes : NULL;
}

static XcDropTest
drop_test_for (XcNoData no_data)
{
  const double value = no_data.is_set ? no_data.value : (double) NAN;

  return (XcDropTest){ value, (float) value, no_data.is_set && isnan (value) };
}

static bool
make_operand (XcCorrmap *plan, XcContext *context, const XcCorrmapInput *input,
    int which, XcOperand *operand)
{
  const XcCorrmapSetup *setup = &plan->setup;
  const XcPatch dense = dense_patch (input->patch);
  XcScratch *scratch = &plan->prepared[which];

  if (!plan->prepares[which]) {
    *operand = (XcOperand){ input->data[which], input->patch.image_pitch,
      input->patch.row_pitch, drop_test_for (setup->no_data[which]) };
    return true;
  }

  const XcPreparation preparation = { .patch = input->patch,
    .data = input->data[which],
    .part = xc_format_part (setup->formats[which]),
    .is_complex = xc_format_is_complex (setup->formats[which]),
    .no_data = setup->no_data[which],
    .mask = which == XC_CORRMAP_A ? input->data[XC_CORRMAP_MASK] : NULL,
    .phase = which == XC_CORRMAP_A ? input->data[XC_CORRMAP_PHASE] : NULL,
    .mask_format = setup->formats[XC_CORRMAP_MASK],
    .mask_no_data = setup->no_data[XC_CORRMAP_MASK],
    .phase_format = setup->formats[XC_CORRMAP_PHASE],
    .phase_no_data = setup->no_data[XC_CORRMAP_PHASE],
    .to = scratch->data,
    .to_double = plan->pass.is_double,
    .to_complex = works_in_complex (setup) };
  *operand = (XcOperand){ .data = scratch->data,
    .image_pitch = dense.image_pitch,
    .row_pitch = dense.row_pitch,
    .drop_test = drop_test_for ((XcNoData){ .is_set = false }) };
  return XC_ON_BACKEND (context, xc_prepare) (context, &preparation);
}

/* Crops @pass to the samples at which a meets b moved by @offsets. */
static XcPass
shifted_pass (const XcCorrmap *plan, XcPass pass, const int64_t *offsets)
{
  for (int axis = 0; axis < XC_N_AXES; axis++) {
    const XcRange all = pass.samples[axis];

    pass.samples[axis] = xc_range_overlap (
        all, (XcRange){ all.start - offsets[axis], all.end - offsets[axis] });
    if (xc_range_length (pass.samples[axis]) == 0)
      continue;

    XcOperand *moved =
        &pass.operands[offsets[axis] > 0 ? XC_CORRMAP_B : XC_CORRMAP_A];
    moved->data = skip_numbers (moved->data,
        (size_t) llabs (offsets[axis]) *
            (axis == XC_ROWS ? moved->row_pitch : 1),
        plan->number_bytes);
  }
  return pass;
}

static size_t
search_bytes (const XcCorrmap *plan)
{
  return BEST_BYTES +
      (size_t) plan->n_kept_scores * xc_format_size (plan->pass.output_part);
}

static bool
search (XcCorrmap *plan, XcContext *context, XcPass pass,
    const XcCorrmapOutput *output, Progress *progress)
{
  const XcRange *shifts = plan->setup.shifts;
  const size_t n_outputs = xc_patch_count (&output->patch);
  const size_t score_bytes = xc_format_size (pass.output_part);

  if (!xc_scratch_reserve (
          context, &plan->search, n_outputs * search_bytes (plan)))
    return false;

  XcSearch step = { .output = *output,
    .is_double = pass.is_double,
    .fill = plan->setup.fill,
    .stride = { pass.stride[XC_ROWS], pass.stride[XC_COLUMNS] },
    .shifts = { shifts[XC_ROWS], shifts[XC_COLUMNS] },
    .samples = { pass.samples[XC_ROWS], pass.samples[XC_COLUMNS] },
    .n_outputs = n_outputs,
    .n_kept = plan->n_kept_scores,
    .peaks = plan->search.data };
  step.best_scores = skip_numbers (step.peaks, n_outputs, sizeof (XcPeak));
  step.scores = step.best_scores + n_outputs;
  step.best_shifts =
      skip_numbers (step.scores, n_outputs * (size_t) step.n_kept, score_bytes);

  pass.output = dense_patch (output->patch);
  for (int64_t row = shifts[XC_ROWS].start; row < shifts[XC_ROWS].end; row++)
    for (int64_t column = shifts[XC_COLUMNS].start;
         column < shifts[XC_COLUMNS].end; column++, step.shift++) {
      XcPass shifted =
          shifted_pass (plan, pass, (const int64_t[]){ row, column });

      shifted.values = skip_numbers (step.scores,
          (size_t) (step.shift % step.n_kept) * n_outputs, score_bytes);
      if (!XC_ON_BACKEND (context, xc_run_pass) (
              context, &shifted, &plan->pass_scratch))
        return false;
      progress->done += progress->step;
      if (!XC_ON_BACKEND (context, xc_take_scores) (context, &step) ||
          !xc_context_proceed (context, 0))
        return false;
    }
  return true;
}

/* The outputs of @tile, whose images start at @image, and what they read. */
static bool
run_tile (XcCorrmap *plan, XcContext *context, XcCorrmapInput input,
    XcCorrmapOutput output, size_t image, const XcPatch *tile,
    Progress *progress)
{
  const size_t output_bytes =
      xc_format_size (xc_corrmap_output_format (&plan->setup));
  const size_t first_output = xc_patch_index (&output.patch, image,
      tile->ranges[XC_ROWS].start, tile->ranges[XC_COLUMNS].start);
  XcPass pass = plan->pass;

  output.values = skip_numbers (output.values, first_output, output_bytes);
  for (int axis = 0; axis < XC_N_AXES; axis++) {
    const XcRange reach = xc_corrmap_reach (&plan->setup, axis);
    const XcRange outputs = tile->ranges[axis];

    output.shifts[axis] =
        skip_numbers (output.shifts[axis], first_output, output_bytes);
    output.patch.ranges[axis] = outputs;
    pass.samples[axis] = xc_range_overlap (input.patch.ranges[axis],
        (XcRange){
            xc_corrmap_centre (pass.stride[axis], outputs.start) + reach.start,
            xc_corrmap_centre (pass.stride[axis], outputs.end - 1) +
                reach.end });
  }

  const size_t first_sample = xc_patch_index (&input.patch, image,
      pass.samples[XC_ROWS].start, pass.samples[XC_COLUMNS].start);
  for (int k = 0; k < XC_CORRMAP_N_INPUTS; k++)
    input.data[k] = skip_numbers (
        input.data[k], first_sample, xc_format_size (plan->setup.formats[k]));
  input.patch.ranges[XC_ROWS] = pass.samples[XC_ROWS];
  input.patch.ranges[XC_COLUMNS] = pass.samples[XC_COLUMNS];
  input.patch.n_images = output.patch.n_images = tile->n_images;

  if (!make_operand (plan, context, &input, XC_CORRMAP_A, &pass.operands[0]) ||
      !make_operand (plan, context, &input, XC_CORRMAP_B, &pass.operands[1]))
    return false;
  if (plan->setup.searches)
    return search (plan, context, pass, &output, progress);

  pass.output = output.patch;
  pass.values = output.values;
  const bool done = XC_ON_BACKEND (context, xc_run_pass) (
      context, &pass, &plan->pass_scratch);
  progress->done += progress->step;
  return done;
}

/* Images, rows and columns of outputs. */
typedef struct {
  size_t n_images;
  int64_t sizes[XC_N_AXES];
} TileSize;

static int64_t
samples_along (const XcCorrmap *plan, const TileSize *size, int axis)
{
  return (size->sizes[axis] - 1) * plan->setup.stride[axis] +
      xc_range_length (xc_corrmap_reach (&plan->setup, axis));
}

static size_t
samples_in (const XcCorrmap *plan, const XcPatch *input, const TileSize *size)
{
  size_t count = size->n_images;

  for (int axis = 0; axis < XC_N_AXES; axis++)
    count *= (size_t) XC_MIN (samples_along (plan, size, axis),
        xc_range_length (input->ranges[axis]));
  return count;
}

static double
scratch_of (const XcCorrmap *plan, const XcContext *context,
    const XcPatch *input, const TileSize *size)
{
  const size_t sample_bytes =
      XC_ON_BACKEND (context, xc_pass_scratch) (context, &plan->pass) +
      ((size_t) plan->prepares[0] + plan->prepares[1]) * plan->number_bytes;
  const size_t n_outputs = size->n_images *
      (size_t) (size->sizes[XC_ROWS] * size->sizes[XC_COLUMNS]);

  return (double) samples_in (plan, input, size) * (double) sample_bytes +
      (plan->setup.searches ? (double) n_outputs * (double) search_bytes (plan)
                            : 0);
}

/* For the largest tile at once, since the first ones are cropped. */
static bool
reserve (XcCorrmap *plan, XcContext *context, size_t n_samples)
{
  for (int which = 0; which < 2; which++)
    if (plan->prepares[which] &&
        !xc_scratch_reserve (
            context, &plan->prepared[which], n_samples * plan->number_bytes))
      return false;
  return xc_scratch_reserve (context, &plan->pass_scratch,
      n_samples *
          XC_ON_BACKEND (context, xc_pass_scratch) (context, &plan->pass));
}

/* Halves the tile until its scratch fits, or its borders would take over. */
static TileSize
choose_tile (const XcCorrmap *plan, const XcContext *context,
    const XcPatch *input, const XcPatch *output)
{
  TileSize size = { output->n_images,
    { xc_range_length (output->ranges[XC_ROWS]),
        xc_range_length (output->ranges[XC_COLUMNS]) } };
  size_t data_bytes = xc_patch_count (output) *
      xc_format_size (xc_corrmap_output_format (&plan->setup));

  for (int k = 0; k < XC_CORRMAP_N_INPUTS; k++)
    data_bytes +=
        xc_patch_count (input) * xc_format_size (plan->setup.formats[k]);

  const size_t budget =
      XC_MIN (XC_MAX (data_bytes / SCRATCH_FRACTION, MIN_SCRATCH), MAX_SCRATCH);
  while (scratch_of (plan, context, input, &size) > (double) budget) {
    double borders[XC_N_AXES]; /* as a part of the tile */

    for (int axis = 0; axis < XC_N_AXES; axis++)
      borders[axis] = size.sizes[axis] == 1
          ? 1
          : (double) (xc_range_length (xc_corrmap_reach (&plan->setup, axis)) +
                (axis == XC_ROWS ? XC_BAND : 32 * XC_BAND)) /
              (double) (size.sizes[axis] * plan->setup.stride[axis]);

    const int axis =
        borders[XC_ROWS] <= borders[XC_COLUMNS] ? XC_ROWS : XC_COLUMNS;
    if (size.n_images > 1)
      size.n_images = XC_DIV_UP (size.n_images, 2);
    else if (borders[axis] < 1)
      size.sizes[axis] = XC_DIV_UP (size.sizes[axis], 2);
    else
      break;
  }
  return size;
}

static bool
report (void *user_data, double fraction)
{
  Progress *progress = user_data;

  return xc_context_proceed (
      &progress->outer, XC_MIN (progress->done + fraction * progress->step, 1));
}

bool
xc_corrmap_run (XcCorrmap *plan, XcContext *context,
    const XcCorrmapInput *input, const XcCorrmapOutput *output)
{
  const XcPatch *all = &output->patch;

  if (xc_patch_count (all) == 0)
    return true;

  const TileSize size = choose_tile (plan, context, &input->patch, all);
  const int64_t n_down =
      XC_DIV_UP (xc_range_length (all->ranges[XC_ROWS]), size.sizes[XC_ROWS]);
  const int64_t n_across = XC_DIV_UP (
      xc_range_length (all->ranges[XC_COLUMNS]), size.sizes[XC_COLUMNS]);
  const int64_t n_tiles =
      n_down * n_across * (int64_t) XC_DIV_UP (all->n_images, size.n_images);
  Progress progress = { .outer = *context,
    .step = 1 /
        ((double) n_tiles *
            (double) xc_range_length (plan->setup.shifts[XC_ROWS]) *
            (double) xc_range_length (plan->setup.shifts[XC_COLUMNS])) };
  bool done = reserve (plan, context, samples_in (plan, &input->patch, &size));

  context->progress = report;
  context->progress_data = &progress;
  for (int64_t k = 0; done && k < n_tiles; k++) {
    const size_t image = (size_t) (k / n_across / n_down) * size.n_images;
    const int64_t numbers[] = { k / n_across % n_down, k % n_across };
    XcPatch tile = { .n_images =
                         XC_MIN (size.n_images, all->n_images - image) };

    for (int axis = 0; axis < XC_N_AXES; axis++) {
      const int64_t start =
          all->ranges[axis].start + numbers[axis] * size.sizes[axis];

      tile.ranges[axis] = (XcRange){ start,
        XC_MIN (start + size.sizes[axis], all->ranges[axis].end) };
    }
    done = xc_context_proceed (context, 0) &&
        run_tile (plan, context, *input, *output, image, &tile, &progress);
  }
  context->progress = progress.outer.progress;
  context->progress_data = progress.outer.progress_data;
  return done;
}
