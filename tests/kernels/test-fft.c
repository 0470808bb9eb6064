#include <math.h>
#include <omp.h>
#include <string.h>

#include "tests/support/naive-fft.h"
#include "tests/support/numbers.h"
#include "tests/support/suite.h"

#define N_SPECS (test_backend () == XC_BACKEND_CUDA ? 120 : 50)
#define MOST_POINTS 6000
#define LONGEST_OWN 8192
#define LONGEST_SWEPT_ON_CPU 100
#define GUARD_BYTES 256
#define POISON 0xff
#define MOST_REPORTS 12

#define PICK(choices) (choices)[draw (G_N_ELEMENTS (choices))]

typedef struct {
  XcFftSpec spec;
  gsize n_arrays;
  gsize offsets[3]; /* of each port from an aligned address, in numbers */
  gdouble amplitude;
  gboolean needs_own_kernels;
} Case;

static XcContext context;
static XcScratch memory[3];
static GRand *generator;
static GPtrArray *lists;
static guint n_faults;

static void
set_up (void)
{
  fail_unless (xc_context_open (&context, test_backend (), 0));
  generator = g_rand_new_with_seed (1);
  lists = g_ptr_array_new_with_free_func (g_free);
  n_faults = 0;
}

static void
tear_down (void)
{
  for (gsize i = 0; i < G_N_ELEMENTS (memory); i++)
    xc_scratch_free (&context, &memory[i]);
  xc_context_close (&context);
  g_rand_free (generator);
  g_ptr_array_unref (lists);
  fail_unless (n_faults == 0, "%u transforms were wrong; see above", n_faults);
}

static gsize
draw (gsize n_choices)
{
  g_assert (n_choices > 0);
  return g_rand_int (generator) % n_choices;
}

static void
describe_samples (GString *text, const gchar *name, const XcFftSamples *samples)
{
  static const gchar *const kinds[] = { "run", "list", "band" };

  g_string_append_printf (text, ", %s: %s of %zu from %zu", name,
      kinds[samples->selection], samples->count, samples->first);
  for (gsize i = 0; samples->positions != NULL && i < samples->count; i++)
    g_string_append_printf (text, " %zu", samples->positions[i]);
}

/* Later transforms still run, since what they share points to the cause. */
static void
report (const Case *test, const XcFft *plan, const gchar *fault)
{
  static const gchar *const operations[] = { "forward", "inverse", "correlate",
    "convolve", "phase-correlate" };
  const XcFftSpec *spec = &test->spec;
  g_autoptr (GString) text = g_string_new (NULL);

  for (guint i = 0; i < spec->rank; i++) {
    g_string_append_printf (text, "  length %zu", spec->axes[i].length);
    describe_samples (text, "input", &spec->axes[i].input);
    describe_samples (text, "output", &spec->axes[i].output);
    g_string_append_c (text, '\n');
  }
  g_printerr ("%s\n  %s of %zu arrays, %s to %s, reference %s, double %d, "
              "natural %d, pitches %zu %zu, offsets %zu %zu %zu, scale %g\n"
              "%s  path: %s\n",
      fault, operations[spec->operation], test->n_arrays,
      xc_format_name (spec->input_format), xc_format_name (spec->output_format),
      xc_format_name (spec->reference_format), spec->is_double,
      spec->is_natural, spec->input_pitch, spec->output_pitch, test->offsets[0],
      test->offsets[1], test->offsets[2], spec->scale, text->str,
      plan != NULL ? xc_fft_path (plan) : "none");
  if (++n_faults >= MOST_REPORTS || plan == NULL)
    ck_abort_msg ("gave up after %u wrong transforms; see above", n_faults);
}

static void
require (const Case *test, const XcFft *plan, gboolean succeeded)
{
  if (succeeded)
    return;
  report (test, plan, context.error.message);
  ck_abort_msg ("%s", context.error.message);
}

static gsize
bytes_at (const Case *test, NaiveFftPort port)
{
  if (port != NAIVE_FFT_REFERENCE)
    return test->n_arrays * naive_fft_bytes (&test->spec, port);
  return test->spec.operation > XC_FFT_INVERSE
      ? naive_fft_bytes (&test->spec, port)
      : 0;
}

static guint8 *
make_noise (const Case *test, NaiveFftPort port)
{
  const XcFormat format = naive_fft_format (&test->spec, port);
  const XcFormat part = xc_format_part (format);
  const gsize size = bytes_at (test, port);
  gpointer data = g_malloc (size + 1);

  for (gsize i = 0, n = size > 0 ? size / xc_format_size (part) : 0; i < n;
       i++) {
    const gdouble value = (g_rand_int (generator) * 0x1p-31 - 1) *
        (test->amplitude != 0 ? test->amplitude : 1);

    if (part == XC_FORMAT_F32)
      ((gfloat *) data)[i] = (gfloat) value;
    else
      test_set_part (format, data, i, value);
  }
  return data;
}

static gsize
lead_of (const Case *test, NaiveFftPort port)
{
  return GUARD_BYTES +
      test->offsets[port] *
      xc_format_size (naive_fft_format (&test->spec, port));
}

/* Puts @data, if any, on the back end, with NaNs on both sides. */
static guint8 *
place (const Case *test, XcFft *plan, NaiveFftPort port, const guint8 *data)
{
  const gsize size = bytes_at (test, port), lead = lead_of (test, port);
  const gsize total = lead + size + GUARD_BYTES;

  if (size == 0)
    return NULL;
  require (test, plan,
      xc_scratch_reserve (&context, &memory[port], total) &&
          xc_fill (&context, memory[port].data, POISON, total));

  guint8 *start = (guint8 *) memory[port].data + lead;
  require (test, plan, data == NULL || xc_upload (&context, start, data, size));
  return start;
}

static guint8 *
fetch (const Case *test, XcFft *plan, NaiveFftPort port)
{
  const gsize size = bytes_at (test, port), lead = lead_of (test, port);
  const gsize total = lead + size + GUARD_BYTES;
  guint8 *data = g_malloc (total);

  require (test, plan, xc_download (&context, data, memory[port].data, total));
  for (gsize i = 0; i < lead + GUARD_BYTES; i++)
    if (data[i < lead ? i : i + size] != POISON) {
      report (test, plan, "it wrote outside an array");
      break;
    }
  return memmove (data, data + lead, size);
}

static guint8 *
run (
    const Case *test, XcFft *plan, const guint8 *input, const guint8 *reference)
{
  require (test, plan,
      xc_fft_run (&context, plan, place (test, plan, NAIVE_FFT_INPUT, input),
          place (test, plan, NAIVE_FFT_REFERENCE, reference),
          place (test, plan, NAIVE_FFT_OUTPUT, NULL), test->n_arrays));

  g_autofree guint8 *after = fetch (test, plan, NAIVE_FFT_INPUT);
  if (memcmp (after, input, bytes_at (test, NAIVE_FFT_INPUT)) != 0)
    report (test, plan, "it changed its input");
  return fetch (test, plan, NAIVE_FFT_OUTPUT);
}

static XcFft *
plan_for (const Case *test)
{
  XcFft *plan = xc_fft_plan (&context, &test->spec);

  require (test, plan, plan != NULL);
  if (xc_fft_input_bytes (plan) !=
          naive_fft_bytes (&test->spec, NAIVE_FFT_INPUT) ||
      xc_fft_output_bytes (plan) !=
          naive_fft_bytes (&test->spec, NAIVE_FFT_OUTPUT))
    report (test, NULL, "its arrays have the wrong size");
  return plan;
}

static void
check_last_alone (const Case *test, XcFft *plan, const guint8 *input,
    const guint8 *reference, const guint8 *output)
{
  const gsize last = test->n_arrays - 1, size = xc_fft_output_bytes (plan);
  Case alone = { .spec = test->spec, .n_arrays = 1 };
  g_autofree guint8 *again =
      run (&alone, plan, input + last * xc_fft_input_bytes (plan), reference);

  if (memcmp (again, output + last * size, size) != 0)
    report (test, plan, "the last array has other bits alone and aligned");
}

static void
check (const Case *test)
{
  XcFft *plan = plan_for (test);
  g_autofree guint8 *input = make_noise (test, NAIVE_FFT_INPUT);
  g_autofree guint8 *reference = make_noise (test, NAIVE_FFT_REFERENCE);
  g_autofree guint8 *output = run (test, plan, input, reference);
  const gdouble error =
      naive_fft_error (&test->spec, input, reference, output, test->n_arrays);
  g_autofree gchar *fault = g_strdup_printf ("the error is %g", error);

  if (!(error < naive_fft_tolerance (&test->spec)))
    report (test, plan, fault);
  else if (test->n_arrays > 1)
    check_last_alone (test, plan, input, reference, output);
  if (test->needs_own_kernels && strstr (xc_fft_path (plan), "cuFFT") != NULL)
    report (test, plan, "it went to cuFFT");
  xc_fft_free (&context, plan);
}

static gboolean
is_spectrum (XcFftOperation operation, gboolean is_input)
{
  return operation == (is_input ? XC_FFT_INVERSE : XC_FFT_FORWARD);
}

/* Of floats, with every sample. */
static Case
whole_case (XcFftOperation operation, gboolean is_real, const gsize *lengths)
{
  const XcFormat data = is_real ? XC_FORMAT_F32 : XC_FORMAT_CF32;
  Case test = { .n_arrays = 1,
    .spec = { .operation = operation,
        .input_format = is_spectrum (operation, TRUE) ? XC_FORMAT_CF32 : data,
        .output_format = is_spectrum (operation, FALSE) ? XC_FORMAT_CF32 : data,
        .reference_format = XC_FORMAT_CF32,
        .scale = 1 } };

  for (guint i = 0; i < XC_FFT_MAX_RANK && lengths[i] > 0; i++) {
    XcFftAxis *axis = &test.spec.axes[test.spec.rank++];

    axis->length = axis->input.count = axis->output.count = lengths[i];
    if (operation <= XC_FFT_INVERSE)
      (operation == XC_FFT_INVERSE ? &axis->input : &axis->output)->selection =
          XC_FFT_BAND;
  }
  return test;
}

static gboolean
is_half (const XcFftSpec *spec, guint axis, gboolean is_input)
{
  return is_spectrum (spec->operation, is_input) && axis + 1 == spec->rank &&
      test_parts_in (is_input ? spec->output_format : spec->input_format) == 1;
}

static XcFftSamples
random_run (const XcFftSpec *spec, guint axis, gboolean is_input, gsize divisor)
{
  const gsize length = spec->axes[axis].length;
  const gboolean wraps = !is_half (spec, axis, is_input);
  const gsize room = wraps ? length : length / 2 + 1;
  const gsize count = 1 + draw (MAX (room / divisor, 1));
  const gsize firsts[] = { 0, wraps ? length - count / 2 : room - count,
    draw (wraps ? 2 * length : room - count + 1) };

  return (XcFftSamples){ XC_FFT_RUN, count, PICK (firsts), NULL };
}

static XcFftSamples
random_list (gsize room)
{
  gsize *positions = g_new0 (gsize, room);

  g_ptr_array_add (lists, positions);
  for (gsize i = 0; i < room; i++) {
    const gsize other = draw (2) ? i : draw (i + 1);

    positions[i] = positions[other];
    positions[other] = i;
  }
  return (XcFftSamples){ XC_FFT_LIST, 1 + draw (room), 0, positions };
}

static void
select_samples (XcFftSpec *spec, guint axis, gboolean is_input)
{
  const gsize length = spec->axes[axis].length;
  XcFftSamples *samples =
      is_input ? &spec->axes[axis].input : &spec->axes[axis].output;
  const gsize choice = draw (6);

  if (choice == 0)
    *samples =
        random_list (is_half (spec, axis, is_input) ? length / 2 + 1 : length);
  else if (choice == 1)
    samples->count = 1 + draw (length);
  else if (choice < 4)
    *samples = random_run (spec, axis, is_input, choice == 2 ? 1 : 4);
}

static gsize
random_length (gsize most)
{
  const gsize any = 1 + draw (MIN (most, draw (3) ? 700 : 40));

  return draw (3) ? xc_fft_good_length (any) : any;
}

static XcFormat
random_format (XcFormat like, gboolean is_double)
{
  const XcFormat wide = is_double ? XC_FORMAT_F64 : XC_FORMAT_F32;
  const XcFormat parts[] = { XC_FORMAT_F16, XC_FORMAT_F32, wide, wide, wide };
  const XcFormat part = PICK (parts);

  return test_parts_in (like) == 2 ? xc_format_complex_of (part) : part;
}

static Case
random_case (XcFftOperation operation, guint rank)
{
  gsize lengths[XC_FFT_MAX_RANK] = { 0 }, n_points = 1;

  for (guint i = 0, first = (guint) draw (rank); i < rank; i++)
    n_points *= lengths[(first + i) % rank] =
        random_length (MAX (MOST_POINTS / n_points >> 2 * (rank - 1 - i), 1));

  Case test = whole_case (operation, draw (2) == 0, lengths);
  XcFftSpec *spec = &test.spec;
  for (guint axis = 0; axis < rank; axis++) {
    select_samples (spec, axis, TRUE);
    select_samples (spec, axis, FALSE);
  }
  spec->is_double = draw (4) == 0;
  spec->is_natural = draw (3) == 0;
  spec->input_format = random_format (spec->input_format, spec->is_double);
  spec->output_format = random_format (spec->output_format, spec->is_double);
  spec->reference_format = random_format (XC_FORMAT_CF32, spec->is_double);
  if (draw (3) == 0)
    spec->input_pitch = spec->axes[rank - 1].input.count + draw (4);
  if (draw (3) == 0)
    spec->output_pitch = spec->axes[rank - 1].output.count + draw (4);
  if (draw (2) == 0 || xc_format_part (spec->output_format) == XC_FORMAT_F16)
    spec->scale = -3 / sqrt ((gdouble) n_points);
  test.n_arrays = 1 + draw (n_points < 200 ? 70 : 3);
  for (guint port = 0; port < 3; port++)
    test.offsets[port] = draw (2);
  return test;
}

GST_START_TEST (the_naive_transform_is_the_sum_that_defines_it)
{
  const gsize sizes[] = { 12, 35 };
  double complex data[12 * 35] = { [5 * 35 + 3] = 2 * I };

  naive_dft (data, 2, sizes, -1);
  for (gint y = 0; y < 12; y++)
    for (gint x = 0; x < 35; x++)
      fail_unless (
          cabs (data[y * 35 + x] -
              2 * I * cexp (-2 * G_PI * I * (5 * y / 12.0 + 3 * x / 35.0))) <
          1e-13);
}
GST_END_TEST

/* The index is 3 x operation + rank - 1. */
GST_START_TEST (random_transforms_match_the_naive_ones)
{
  g_rand_set_seed (generator, (guint32) __i__);
  for (guint n = 0; n < N_SPECS; n++) {
    const Case test = random_case (__i__ / 3, 1 + (guint) __i__ % 3);

    check (&test);
  }
}
GST_END_TEST

/* The swept length stands for the 1. */
static const struct {
  XcFftOperation operation;
  gboolean is_real, is_natural;
  gsize lengths[XC_FFT_MAX_RANK];
} passes[] = {
  { XC_FFT_FORWARD, TRUE, FALSE, { 1 } },
  { XC_FFT_FORWARD, FALSE, FALSE, { 1 } },
  { XC_FFT_INVERSE, TRUE, FALSE, { 1 } },
  { XC_FFT_INVERSE, FALSE, FALSE, { 1 } },
  { XC_FFT_CORRELATE, TRUE, FALSE, { 1 } },
  { XC_FFT_CONVOLVE, FALSE, FALSE, { 1 } },
  { XC_FFT_FORWARD, TRUE, FALSE, { 5, 1 } },
  { XC_FFT_INVERSE, TRUE, FALSE, { 5, 1 } },
  { XC_FFT_CORRELATE, FALSE, FALSE, { 3, 1 } },
  { XC_FFT_FORWARD, FALSE, FALSE, { 1, 3 } },
  { XC_FFT_FORWARD, FALSE, TRUE, { 1, 3 } },
  { XC_FFT_INVERSE, FALSE, FALSE, { 1, 3 } },
  { XC_FFT_INVERSE, FALSE, TRUE, { 1, 3 } },
  { XC_FFT_CORRELATE, TRUE, FALSE, { 1, 4 } },
  { XC_FFT_CORRELATE, TRUE, FALSE, { 1, 2, 2 } },
};

static void
sweep_lengths (gint pass, gsize shortest, gsize longest)
{
  const guint axis = passes[pass].lengths[0] == 1 ? 0 : 1;
  gsize lengths[XC_FFT_MAX_RANK];

  memcpy (lengths, passes[pass].lengths, sizeof lengths);
  for (gsize n = shortest; n <= longest; n = xc_fft_good_length (n + 1))
    for (guint few = 0; few < 3; few++) {
      lengths[axis] = n;

      Case test =
          whole_case (passes[pass].operation, passes[pass].is_real, lengths);
      XcFftAxis *swept = &test.spec.axes[axis];
      test.spec.is_natural = passes[pass].is_natural;
      test.n_arrays = test.spec.rank == 1 ? 2 : 1;
      test.needs_own_kernels = TRUE;
      if (few > 0)
        *(few == 1 ? &swept->input : &swept->output) =
            random_run (&test.spec, axis, few == 1, 4);
      check (&test);
    }
}

/* A GPU has kernels for each length. The CPU treats all these alike. */
GST_START_TEST (every_product_of_2_3_and_5_is_transformed)
{
  sweep_lengths (__i__, 2,
      test_backend () == XC_BACKEND_CUDA ? LONGEST_OWN : LONGEST_SWEPT_ON_CPU);
}
GST_END_TEST

/* The CPU has a stage of its own for each prime from 17 to 251. */
GST_START_TEST (lengths_with_large_primes_are_transformed)
{
  static const gsize awkward[] = { 17 * 8, 31 * 9, 17 * 17, 251 * 8,
    2 * 19 * 101, 17 * 17 * 19, 257 * 17 };
  const guint axis = passes[__i__].lengths[0] == 1 ? 0 : 1;
  gsize lengths[XC_FFT_MAX_RANK];

  memcpy (lengths, passes[__i__].lengths, sizeof lengths);
  for (guint i = 0; i < G_N_ELEMENTS (awkward); i++) {
    lengths[axis] = awkward[i];

    Case test =
        whole_case (passes[__i__].operation, passes[__i__].is_real, lengths);
    test.spec.is_natural = passes[__i__].is_natural;
    check (&test);
  }
}
GST_END_TEST

GST_START_TEST (long_lines_fit_the_shared_memory_of_turing)
{
  g_setenv ("XCORR_CUDA_PORTABLE", "1", TRUE);
  sweep_lengths (__i__, 480, LONGEST_OWN);
  g_unsetenv ("XCORR_CUDA_PORTABLE");
}
GST_END_TEST

/* On a GPU, long real rows lie between passes in groups of four. */
static const gsize grouped[][XC_FFT_MAX_RANK] = { { 4, 2048 }, { 12, 2160 },
  { 28, 2048 }, { 20, 2100 }, { 64, 2048 }, { 90, 2048 } };

GST_START_TEST (long_rows_are_kept_in_fours)
{
  static const gsize listed[] = { 3, 0, 2, 1 };

  for (guint i = 0; i < 8; i++) {
    Case test = whole_case (
        i % 2 ? XC_FFT_INVERSE : XC_FFT_CORRELATE, TRUE, grouped[__i__]);
    XcFftAxis *rows = &test.spec.axes[0];

    if (i / 2 == 1)
      rows->output = (XcFftSamples){ XC_FFT_RUN, 4, draw (rows->length), NULL };
    else if (i / 2 == 2)
      rows->output =
          (XcFftSamples){ XC_FFT_RUN, rows->length / 4 * 4, 3, NULL };
    else if (i / 2 == 3)
      rows->output = (XcFftSamples){ XC_FFT_LIST, 4, 0, listed };
    test.n_arrays = 1 + i % 2;
    check (&test);
  }
}
GST_END_TEST

/* A GPU has other kernels for these lengths, whose blocks take several lines.
 * The index is the length's power of two. */
GST_START_TEST (powers_of_two_are_transformed_on_every_axis)
{
  const gsize n = (gsize) 1 << __i__, other = 1 + 2 * draw (MAX (8192 / n, 3));
  const gsize shapes[][XC_FFT_MAX_RANK] = { { other + 4, n }, { n, 2 * other },
    { n, 3, 2 }, { 2, 2, n } };

  for (guint i = 0; i < 4 * G_N_ELEMENTS (shapes); i++) {
    Case test = whole_case (i % 4, i < 4 || draw (4) > 0, shapes[i / 4]);

    for (guint axis = 0; axis < test.spec.rank; axis++) {
      XcFftAxis *each = &test.spec.axes[axis];

      if (each->input.selection == XC_FFT_RUN && each->length == n &&
          draw (4) > 0)
        each->input = random_run (&test.spec, axis, TRUE, 1 + draw (8));
      if (each->output.selection == XC_FFT_RUN && draw (2) == 0)
        each->output = random_run (&test.spec, axis, FALSE, 1);
    }
    test.spec.scale = 0.75;
    test.n_arrays = 1 + draw (2);
    check (&test);
  }
}
GST_END_TEST

static const struct {
  XcFftOperation operation;
  gsize lengths[XC_FFT_MAX_RANK], n_arrays;
} large[] = {
  { XC_FFT_FORWARD, { 4096, 70 }, 1 },
  { XC_FFT_INVERSE, { 37, 5760 }, 1 },
  { XC_FFT_CORRELATE, { 372, 300 }, 2 },
  { XC_FFT_CORRELATE, { 48, 64, 40 }, 1 },
  { XC_FFT_CONVOLVE, { 50000 }, 3 },
  { XC_FFT_FORWARD, { 2, 3 }, 70001 },
  { XC_FFT_INVERSE, { 4 }, 70001 },
};

GST_START_TEST (long_axes_and_large_batches_are_transformed)
{
  Case test = whole_case (large[__i__].operation, TRUE, large[__i__].lengths);

  test.n_arrays = large[__i__].n_arrays;
  check (&test);
}
GST_END_TEST

GST_START_TEST (neither_threads_nor_a_neighbours_nan_change_a_bit)
{
  const gsize lengths[][XC_FFT_MAX_RANK] = { { 9000 }, { 90, 125 }, { 60 } };
  const gint n_threads = omp_get_max_threads ();
  Case test = whole_case (XC_FFT_CORRELATE, TRUE, lengths[__i__]);

  test.n_arrays = 35;

  XcFft *plan = plan_for (&test);
  const gsize size = xc_fft_output_bytes (plan);
  g_autofree guint8 *input = make_noise (&test, NAIVE_FFT_INPUT);
  g_autofree guint8 *reference = make_noise (&test, NAIVE_FFT_REFERENCE);
  omp_set_num_threads (1);
  g_autofree guint8 *clean = run (&test, plan, input, reference);
  omp_set_num_threads (3);
  test_set_part (XC_FORMAT_F32, input, 0, NAN);
  g_autofree guint8 *spoilt = run (&test, plan, input, reference);
  omp_set_num_threads (n_threads);

  fail_unless (isnan (test_get_part (XC_FORMAT_F32, spoilt, 1)));
  fail_unless (memcmp (clean + size, spoilt + size, 34 * size) == 0);
  xc_fft_free (&context, plan);
}
GST_END_TEST

GST_START_TEST (phases_survive_huge_and_tiny_products_and_zeros)
{
  const gsize lengths[][XC_FFT_MAX_RANK] = { { 64 }, { 20, 18 }, { 7, 11 } };
  Case test = whole_case (XC_FFT_PHASE_CORRELATE, TRUE, lengths[__i__]);

  test.amplitude = 1e14;
  check (&test);
  test.amplitude = 1e-14;
  check (&test);

  XcFft *plan = plan_for (&test);
  g_autofree guint8 *zeros = g_malloc0 (xc_fft_input_bytes (plan));
  g_autofree guint8 *reference = make_noise (&test, NAIVE_FFT_REFERENCE);
  g_autofree guint8 *output = run (&test, plan, zeros, reference);
  fail_unless (naive_fft_error (&test.spec, zeros, reference, output, 1) == 0);
  xc_fft_free (&context, plan);
}
GST_END_TEST

static const struct {
  XcFftSamples output;
  const gchar *cause;
} misfits[] = {
  { { XC_FFT_BAND, 11, 0, NULL }, "11 samples do not fit" },
  { { XC_FFT_RUN, 0, 0, NULL }, "0 samples do not fit" },
  { { XC_FFT_RUN, 3, 4, NULL }, "past the last of a half spectrum, 5" },
  { { XC_FFT_LIST, 2, 0, (const gsize[]){ 1, 6 } }, "the index 6 is past" },
  { { XC_FFT_LIST, 2, 0, (const gsize[]){ 4, 4 } }, "4 is listed twice" },
};

GST_START_TEST (samples_that_do_not_fit_are_refused)
{
  Case test = whole_case (XC_FFT_FORWARD, TRUE, (const gsize[]){ 4, 10, 0 });

  test.spec.axes[1].output = misfits[__i__].output;
  fail_unless (xc_fft_plan (&context, &test.spec) == NULL);
  test_assert_mentions (context.error.message, misfits[__i__].cause);
}
GST_END_TEST

GST_START_TEST (a_good_length_is_the_next_product_of_2_3_and_5)
{
  gsize next = 0;

  for (gsize n = LONGEST_OWN; n > 0; n--) {
    gsize rest = n;

    for (gsize factor = 2; factor <= 5; factor++)
      while (rest % factor == 0)
        rest /= factor;
    next = rest == 1 ? n : next;
    if (xc_fft_good_length (n) != next)
      ck_abort_msg ("%zu goes to %zu", n, xc_fft_good_length (n));
  }
}
GST_END_TEST

static void
add_cases (TCase *cases)
{
  tcase_add_checked_fixture (cases, set_up, tear_down);
  tcase_add_test (cases, the_naive_transform_is_the_sum_that_defines_it);
  tcase_add_loop_test (cases, random_transforms_match_the_naive_ones, 0,
      3 * (XC_FFT_PHASE_CORRELATE + 1));
  TEST_ADD_FOR_EACH (cases, every_product_of_2_3_and_5_is_transformed, passes);
  if (test_backend () == XC_BACKEND_CPU)
    TEST_ADD_FOR_EACH (
        cases, lengths_with_large_primes_are_transformed, passes);
  if (test_backend () == XC_BACKEND_CUDA)
    TEST_ADD_FOR_EACH (
        cases, long_lines_fit_the_shared_memory_of_turing, passes);
  TEST_ADD_FOR_EACH (cases, long_rows_are_kept_in_fours, grouped);
  tcase_add_loop_test (cases, powers_of_two_are_transformed_on_every_axis, 8,
      test_backend () == XC_BACKEND_CUDA ? 14 : 9);
  TEST_ADD_FOR_EACH (cases, long_axes_and_large_batches_are_transformed, large);
  tcase_add_loop_test (
      cases, neither_threads_nor_a_neighbours_nan_change_a_bit, 0, 3);
  tcase_add_loop_test (
      cases, phases_survive_huge_and_tiny_products_and_zeros, 0, 3);
  TEST_ADD_FOR_EACH (cases, samples_that_do_not_fit_are_refused, misfits);
  tcase_add_test (cases, a_good_length_is_the_next_product_of_2_3_and_5);
}

TEST_MAIN (add_cases)
