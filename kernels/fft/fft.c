/* Cuts a transform into passes. Between them an array lies as [z][x][y], so
 * only the passes along x transpose. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "kernels/fft/pass.h"

#define MAX_PASSES (2 * XC_FFT_MAX_RANK - 1)
#define MAX_NUMBERS 0x1p48
/* For the arrays of a batch between passes. A GPU needs many lines at once,
 * and a CPU gains from its cache. */
#define CUDA_BATCH_BYTES ((size_t) 512 << 20)
#define CPU_BATCH_BYTES ((size_t) 8 << 20)
#define MOST_ARRAYS 32768
/* Lines between passes start at multiples of this, but not of large powers of
 * two, which would share a few sets of the caches. */
#define LINE_ALIGNMENT 16
#define CONFLICTING_PITCH 256
#define GROUP_BITS 2
#define GROUP_ROWS (1 << GROUP_BITS)
#define LEAST_GROUPED_LENGTH 2048

enum {
  Z,
  Y,
  X
};

typedef struct {
  XcFormat format;
  size_t counts[XC_FFT_MAX_RANK];
  size_t steps[XC_FFT_MAX_RANK];
  size_t size;
} Shape;

typedef struct {
  int axis;
  XcFftPass pass;
  XcScratch tables[2];
  XcFftEngine *engine;
} Step;

struct XcFft {
  unsigned rank;
  unsigned n_steps;
  Step steps[MAX_PASSES];
  size_t input_bytes, output_bytes;
  bool has_output_padding;
  /* Passes write to these in turn. */
  size_t between_bytes[2];
  XcScratch between[2];
  size_t batch_arrays;
  char path[MAX_PASSES * 128];
};

static Shape
natural_shape (Shape shape, size_t pitch)
{
  shape.steps[X] = 1;
  shape.steps[Y] = XC_MAX (pitch, shape.counts[X]);
  shape.steps[Z] = shape.steps[Y] * shape.counts[Y];
  shape.size = shape.steps[Z] * shape.counts[Z];
  return shape;
}

static Shape
transposed_shape (Shape shape, size_t pitch)
{
  shape.steps[Y] = 1;
  shape.steps[X] = XC_MAX (pitch, shape.counts[Y]);
  shape.steps[Z] = shape.steps[X] * shape.counts[X];
  shape.size = shape.steps[Z] * shape.counts[Z];
  return shape;
}

static size_t
pitch_between (size_t count)
{
  const size_t pitch =
      XC_ROUND_UP (count, count < LINE_ALIGNMENT ? 2 : LINE_ALIGNMENT);

  return pitch % CONFLICTING_PITCH == 0 ? pitch + LINE_ALIGNMENT : pitch;
}

static size_t
bytes_of (const Shape *shape)
{
  return shape->size * xc_format_size (shape->format);
}

static const XcFftAxis *
axis_of (const XcFftSpec *spec, int axis)
{
  static const XcFftAxis single = { 1, { .count = 1 }, { .count = 1 } };
  const int index = axis - (XC_FFT_MAX_RANK - (int) spec->rank);

  return index < 0 ? &single : &spec->axes[index];
}

static bool
is_half_axis (const XcFftSpec *spec, int axis)
{
  return axis == X &&
      !(xc_format_is_complex (spec->input_format) &&
          xc_format_is_complex (spec->output_format));
}

/* Of the input or the output. */
static Shape
outer_shape (const XcFftSpec *spec, bool is_input)
{
  const bool is_spectrum =
      spec->operation == (is_input ? XC_FFT_INVERSE : XC_FFT_FORWARD);
  Shape shape = { .format =
                      is_input ? spec->input_format : spec->output_format };

  for (int axis = Z; axis <= X; axis++)
    shape.counts[axis] = xc_fft_stored_count (
        is_input ? &axis_of (spec, axis)->input : &axis_of (spec, axis)->output,
        is_half_axis (spec, axis));
  if (!is_spectrum)
    return natural_shape (
        shape, is_input ? spec->input_pitch : spec->output_pitch);
  return spec->is_natural ? natural_shape (shape, 0)
                          : transposed_shape (shape, 0);
}

static Shape
reference_shape (const XcFftSpec *spec)
{
  Shape shape = { .format = spec->reference_format };

  for (int axis = Z; axis <= X; axis++) {
    const size_t length = axis_of (spec, axis)->length;

    shape.counts[axis] = is_half_axis (spec, axis) ? length / 2 + 1 : length;
  }
  shape = transposed_shape (shape, 0);
  /* The one reference serves every array. */
  shape.size = 0;
  return shape;
}

static int
outer_axis (int axis)
{
  return axis == Z ? X : Z;
}

static int
inner_axis (int axis)
{
  return axis == Y ? X : Y;
}

static XcFftSide
side_of (const XcFftSpec *spec, const Shape *shape, int axis)
{
  return (XcFftSide){ .format = shape->format,
    .step = shape->steps[axis],
    .line_steps = { shape->size, shape->steps[outer_axis (axis)],
        spec->rank == 1 ? shape->size : shape->steps[inner_axis (axis)] },
    .count = (uint32_t) shape->counts[axis] };
}

/* A correlation goes there and back, and turns within the pass in the middle.
 */
static void
list_steps (XcFft *plan, const XcFftSpec *spec)
{
  static const int orders[][XC_FFT_MAX_RANK] = { { X }, { X, Y }, { X, Z, Y } };
  const int turn = (int) spec->rank - 1;
  const int first = spec->operation == XC_FFT_INVERSE ? turn : 0;
  const int last = spec->operation == XC_FFT_FORWARD ? turn : 2 * turn;

  for (int i = first; i <= last; i++) {
    Step *step = &plan->steps[plan->n_steps++];

    step->axis = orders[turn][turn - abs (i - turn)];
    step->pass.operation = i < turn ? XC_FFT_FORWARD : XC_FFT_INVERSE;
    if (i == turn)
      step->pass.operation = spec->operation;
  }
}

/* @shape is that of the step's input, and becomes that of its output. */
static bool
describe_step (XcContext *context, const XcFftSpec *spec, Step *step,
    bool is_last, Shape *shape)
{
  const XcFftAxis *axis = axis_of (spec, step->axis);
  const XcFftSamples all = { .selection = XC_FFT_BAND, .count = axis->length };
  const bool is_half = is_half_axis (spec, step->axis);
  const bool is_fused = xc_fft_has_product (spec->operation);
  const Shape reference = reference_shape (spec);
  XcFftPass *pass = &step->pass;
  const bool takes_spectrum = pass->operation == XC_FFT_INVERSE;
  const bool gives_spectrum = pass->operation == XC_FFT_FORWARD;
  const XcFftSamples *input = is_fused && takes_spectrum ? &all : &axis->input;
  const XcFftSamples *output =
      is_fused && gives_spectrum ? &all : &axis->output;

  pass->length = (uint32_t) axis->length;
  pass->is_double = spec->is_double;
  pass->may_pair = spec->rank > 1;
  pass->scale = is_last ? spec->scale : 1;
  pass->n_lines[XC_LINE_ARRAY] = 1;
  pass->n_lines[XC_LINE_OUTER] = shape->counts[outer_axis (step->axis)];
  pass->n_lines[XC_LINE_INNER] = shape->counts[inner_axis (step->axis)];
  pass->input = side_of (spec, shape, step->axis);
  pass->reference = side_of (spec, &reference, step->axis);

  shape->format = spec->is_double ? XC_FORMAT_CF64 : XC_FORMAT_CF32;
  shape->counts[step->axis] = xc_fft_stored_count (output, is_half);
  *shape = is_last
      ? outer_shape (spec, false)
      : transposed_shape (*shape, pitch_between (shape->counts[Y]));
  pass->output = side_of (spec, shape, step->axis);

  return xc_fft_place_samples (context, input, axis->length,
             is_half && takes_spectrum, true, &pass->input, &step->tables[0]) &&
      xc_fft_place_samples (context, output, axis->length,
          is_half && gives_spectrum, false, &pass->output, &step->tables[1]);
}

static bool
is_usable_format (const XcFftSpec *spec, XcFormat format, bool is_spectrum)
{
  const XcFormat part = xc_format_part (format);

  return (!is_spectrum || xc_format_is_complex (format)) &&
      (part == XC_FORMAT_F16 || part == XC_FORMAT_F32 ||
          (part == XC_FORMAT_F64 && spec->is_double));
}

static bool
has_usable_formats (const XcFftSpec *spec)
{
  const XcFormat input = spec->input_format, output = spec->output_format;

  return is_usable_format (spec, input, spec->operation == XC_FFT_INVERSE) &&
      is_usable_format (spec, output, spec->operation == XC_FFT_FORWARD) &&
      (!xc_fft_has_product (spec->operation) ||
          (is_usable_format (spec, spec->reference_format, true) &&
              xc_format_is_complex (input) == xc_format_is_complex (output)));
}

static bool
check_spec (XcContext *context, const XcFftSpec *spec)
{
  double n_numbers = 1;

  if (spec->rank < 1 || spec->rank > XC_FFT_MAX_RANK)
    return xc_fail (&context->error, XC_ERROR_INVALID,
        "a transform has 1 to %d axes, not %u", XC_FFT_MAX_RANK, spec->rank);
  if (!has_usable_formats (spec))
    return xc_fail (&context->error, XC_ERROR_INVALID,
        "this transform cannot take %s to %s",
        xc_format_name (spec->input_format),
        xc_format_name (spec->output_format));

  for (unsigned i = 0; i < spec->rank; i++) {
    const XcFftAxis *axis = &spec->axes[i];

    if (axis->length < 1 || axis->length > XC_FFT_MAX_LENGTH)
      return xc_fail (&context->error, XC_ERROR_INVALID,
          "a transform's length is from 1 to %zu, not %zu", XC_FFT_MAX_LENGTH,
          axis->length);
    if ((axis->input.selection == XC_FFT_BAND &&
            spec->operation != XC_FFT_INVERSE) ||
        (axis->output.selection == XC_FFT_BAND &&
            spec->operation != XC_FFT_FORWARD))
      return xc_fail (
          &context->error, XC_ERROR_INVALID, "only a spectrum has a band");
    n_numbers *= (double) axis->length;
  }
  return n_numbers <= MAX_NUMBERS ||
      xc_fail (&context->error, XC_ERROR_INVALID,
          "a transform has at most %.3g points, not %.3g", MAX_NUMBERS,
          n_numbers);
}

static bool
describe_steps (XcContext *context, XcFft *plan, const XcFftSpec *spec)
{
  Shape shape = outer_shape (spec, true);

  plan->input_bytes = bytes_of (&shape);
  list_steps (plan, spec);
  for (unsigned i = 0; i < plan->n_steps; i++) {
    const bool is_last = i + 1 == plan->n_steps;
    size_t *between_bytes = &plan->between_bytes[i % 2];

    if (!describe_step (context, spec, &plan->steps[i], is_last, &shape))
      return false;
    if (!is_last)
      *between_bytes = XC_MAX (*between_bytes, bytes_of (&shape));
  }
  plan->output_bytes = bytes_of (&shape);
  plan->has_output_padding =
      shape.size > shape.counts[Z] * shape.counts[Y] * shape.counts[X];
  return true;
}

/* A GPU's block holds few long rows, and would gather them in small pieces from
 * lines along y. So the pass before stores groups of rows: [y / 4][x][y % 4].
 */
static void
group_rows (XcFftPass *columns, XcFftPass *rows)
{
  const size_t n_rows = rows->n_lines[XC_LINE_INNER];
  const size_t group_step = GROUP_ROWS * (size_t) rows->input.count;

  if (!xc_fft_is_real (&rows->output) || rows->is_double ||
      rows->length < LEAST_GROUPED_LENGTH || n_rows % GROUP_ROWS != 0)
    return;
  columns->output.group_bits = GROUP_BITS;
  columns->output.step = rows->input.line_steps[XC_LINE_OUTER] = group_step;
  columns->output.line_steps[XC_LINE_INNER] = rows->input.step = GROUP_ROWS;
  rows->n_lines[XC_LINE_OUTER] = n_rows / GROUP_ROWS;
  rows->n_lines[XC_LINE_INNER] = GROUP_ROWS;
  rows->output.line_steps[XC_LINE_OUTER] =
      GROUP_ROWS * rows->output.line_steps[XC_LINE_INNER];
}

static int
index_of_arrays (const XcFft *plan)
{
  return plan->rank == 1 ? XC_LINE_INNER : XC_LINE_ARRAY;
}

static bool
make_engines (XcContext *context, XcFft *plan)
{
  const size_t room =
      context->backend == XC_BACKEND_CUDA ? CUDA_BATCH_BYTES : CPU_BATCH_BYTES;
  const size_t fitting =
      room / (plan->between_bytes[0] + plan->between_bytes[1] + 1);

  plan->batch_arrays =
      plan->rank == 1 ? room : XC_MAX (XC_MIN (fitting, MOST_ARRAYS), 1);
  if (context->backend == XC_BACKEND_CUDA && plan->rank == 2)
    group_rows (&plan->steps[plan->n_steps - 2].pass,
        &plan->steps[plan->n_steps - 1].pass);
  for (unsigned i = 0; i < plan->n_steps; i++) {
    Step *step = &plan->steps[i];
    const size_t used = strlen (plan->path);

    step->pass.n_lines[index_of_arrays (plan)] = plan->batch_arrays;
    step->engine =
        XC_ON_BACKEND (context, xc_fft_engine) (context, &step->pass);
    if (step->engine == NULL)
      return false;
    snprintf (plan->path + used, sizeof plan->path - used, "%s%c: %u by %s",
        i > 0 ? "; " : "", "zyx"[step->axis], step -> pass.length,
        step->engine->name);
  }
  return true;
}

XcFft *
xc_fft_plan (XcContext *context, const XcFftSpec *spec)
{
  if (!check_spec (context, spec))
    return NULL;

  XcFft *plan = xc_host_alloc (sizeof *plan, &context->error);
  if (plan == NULL)
    return NULL;
  *plan = (XcFft){ .rank = spec->rank };
  if (describe_steps (context, plan, spec) && make_engines (context, plan))
    return plan;
  xc_fft_free (context, plan);
  return NULL;
}

void
xc_fft_free (XcContext *context, XcFft *plan)
{
  if (plan == NULL)
    return;
  for (Step *step = plan->steps; step < plan->steps + plan->n_steps; step++) {
    if (step->engine != NULL)
      step->engine->free (context, step->engine);
    xc_scratch_free (context, &step->tables[0]);
    xc_scratch_free (context, &step->tables[1]);
  }
  xc_scratch_free (context, &plan->between[0]);
  xc_scratch_free (context, &plan->between[1]);
  free (plan);
}

const char *
xc_fft_path (const XcFft *plan)
{
  return plan->path;
}

size_t
xc_fft_input_bytes (const XcFft *plan)
{
  return plan->input_bytes;
}

size_t
xc_fft_output_bytes (const XcFft *plan)
{
  return plan->output_bytes;
}

static bool
run_batch (XcContext *context, XcFft *plan, const void *input,
    const void *reference, void *output, size_t n_arrays)
{
  for (unsigned i = 0; i < 2; i++)
    if (plan->between_bytes[i] > 0 &&
        !xc_scratch_reserve (
            context, &plan->between[i], n_arrays * plan->between_bytes[i]))
      return false;

  for (unsigned i = 0; i < plan->n_steps; i++) {
    Step *step = &plan->steps[i];
    XcFftBatch batch = { .input = input,
      .reference = reference,
      .output = i + 1 == plan->n_steps ? output : plan->between[i % 2].data };

    memcpy (batch.n_lines, step->pass.n_lines, sizeof batch.n_lines);
    batch.n_lines[index_of_arrays (plan)] = n_arrays;
    if (!step->engine->run (context, step->engine, &batch))
      return false;
    input = batch.output;
  }
  return true;
}

bool
xc_fft_run (XcContext *context, XcFft *plan, const void *input,
    const void *reference, void *output, size_t n_arrays)
{
  if (n_arrays == 0)
    return true;
  if (plan->has_output_padding &&
      !xc_fill (context, output, 0, n_arrays * plan->output_bytes))
    return false;

  /* Equal batches, so that the last is not a small one. */
  const size_t step =
      XC_DIV_UP (n_arrays, XC_DIV_UP (n_arrays, plan->batch_arrays));
  for (size_t done = 0; done < n_arrays; done += step)
    if (!run_batch (context, plan,
            (const char *) input + done * plan->input_bytes, reference,
            (char *) output + done * plan->output_bytes,
            XC_MIN (step, n_arrays - done)))
      return false;
  return true;
}
