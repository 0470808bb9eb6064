#include "tests/support/fft-trials.h"

#include <string.h>

#include "tests/support/numbers.h"
#include "tests/support/suite.h"

#define GUARD_BYTES 256
#define POISON 0xff
#define MOST_REPORTS 12

XcContext fft_context;
static XcScratch memory[3];
GRand *fft_generator;
GPtrArray *fft_lists;
static guint n_faults;

void
fft_trials_begin (void)
{
  fail_unless (xc_context_open (&fft_context, test_backend (), 0));
  fft_generator = g_rand_new_with_seed (1);
  fft_lists = g_ptr_array_new_with_free_func (g_free);
  n_faults = 0;
}

void
fft_trials_end (void)
{
  for (gsize i = 0; i < G_N_ELEMENTS (memory); i++)
    xc_scratch_free (&fft_context, &memory[i]);
  xc_context_close (&fft_context);
  g_rand_free (fft_generator);
  g_ptr_array_unref (fft_lists);
  fail_unless (n_faults == 0, "%u transforms were wrong; see above", n_faults);
}

gsize
fft_draw (gsize n_choices)
{
  g_assert (n_choices > 0);
  return g_rand_int (fft_generator) % n_choices;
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
report (const FftCase *test, const XcFft *plan, const gchar *fault)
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
require (const FftCase *test, const XcFft *plan, gboolean succeeded)
{
  if (succeeded)
    return;
  report (test, plan, fft_context.error.message);
  ck_abort_msg ("%s", fft_context.error.message);
}

static gsize
bytes_at (const FftCase *test, NaiveFftPort port)
{
  if (port != NAIVE_FFT_REFERENCE)
    return test->n_arrays * naive_fft_bytes (&test->spec, port);
  return test->spec.operation > XC_FFT_INVERSE
      ? naive_fft_bytes (&test->spec, port)
      : 0;
}

guint8 *
fft_make_noise (const FftCase *test, NaiveFftPort port)
{
  const XcFormat format = naive_fft_format (&test->spec, port);
  const XcFormat part = xc_format_part (format);
  const gsize size = bytes_at (test, port);
  gpointer data = g_malloc (size + 1);

  for (gsize i = 0, n = size > 0 ? size / xc_format_size (part) : 0; i < n;
       i++) {
    const gdouble value = (g_rand_int (fft_generator) * 0x1p-31 - 1) *
        (test->amplitude != 0 ? test->amplitude : 1);

    if (part == XC_FORMAT_F32)
      ((gfloat *) data)[i] = (gfloat) value;
    else
      test_set_part (format, data, i, value);
  }
  return data;
}

static gsize
lead_of (const FftCase *test, NaiveFftPort port)
{
  return GUARD_BYTES +
      test->offsets[port] *
      xc_format_size (naive_fft_format (&test->spec, port));
}

/* Puts @data, if any, on the back end, with NaNs on both sides. */
static guint8 *
place (const FftCase *test, XcFft *plan, NaiveFftPort port, const guint8 *data)
{
  const gsize size = bytes_at (test, port), lead = lead_of (test, port);
  const gsize total = lead + size + GUARD_BYTES;

  if (size == 0)
    return NULL;
  require (test, plan,
      xc_scratch_reserve (&fft_context, &memory[port], total) &&
          xc_fill (&fft_context, memory[port].data, POISON, total));

  guint8 *start = (guint8 *) memory[port].data + lead;
  require (
      test, plan, data == NULL || xc_upload (&fft_context, start, data, size));
  return start;
}

static guint8 *
fetch (const FftCase *test, XcFft *plan, NaiveFftPort port)
{
  const gsize size = bytes_at (test, port), lead = lead_of (test, port);
  const gsize total = lead + size + GUARD_BYTES;
  guint8 *data = g_malloc (total);

  require (
      test, plan, xc_download (&fft_context, data, memory[port].data, total));
  for (gsize i = 0; i < lead + GUARD_BYTES; i++)
    if (data[i < lead ? i : i + size] != POISON) {
      report (test, plan, "it wrote outside an array");
      break;
    }
  return memmove (data, data + lead, size);
}

guint8 *
fft_run (const FftCase *test, XcFft *plan, const guint8 *input,
    const guint8 *reference)
{
  g_assert (input != NULL);
  require (test, plan,
      xc_fft_run (&fft_context, plan,
          place (test, plan, NAIVE_FFT_INPUT, input),
          place (test, plan, NAIVE_FFT_REFERENCE, reference),
          place (test, plan, NAIVE_FFT_OUTPUT, NULL), test->n_arrays));

  g_autofree guint8 *after = fetch (test, plan, NAIVE_FFT_INPUT);
  if (memcmp (after, input, bytes_at (test, NAIVE_FFT_INPUT)) != 0)
    report (test, plan, "it changed its input");
  return fetch (test, plan, NAIVE_FFT_OUTPUT);
}

XcFft *
fft_plan_for (const FftCase *test)
{
  XcFft *plan = xc_fft_plan (&fft_context, &test->spec);

  require (test, plan, plan != NULL);
  if (xc_fft_input_bytes (plan) !=
          naive_fft_bytes (&test->spec, NAIVE_FFT_INPUT) ||
      xc_fft_output_bytes (plan) !=
          naive_fft_bytes (&test->spec, NAIVE_FFT_OUTPUT))
    report (test, NULL, "its arrays have the wrong size");
  return plan;
}

static void
check_last_alone (const FftCase *test, XcFft *plan, const guint8 *input,
    const guint8 *reference, const guint8 *output)
{
  const gsize last = test->n_arrays - 1, size = xc_fft_output_bytes (plan);
  FftCase alone = { .spec = test->spec, .n_arrays = 1 };
  g_autofree guint8 *again = fft_run (
      &alone, plan, input + last * xc_fft_input_bytes (plan), reference);

  if (memcmp (again, output + last * size, size) != 0)
    report (test, plan, "the last array has other bits alone and aligned");
}

void
fft_check (const FftCase *test)
{
  XcFft *plan = fft_plan_for (test);
  g_autofree guint8 *input = fft_make_noise (test, NAIVE_FFT_INPUT);
  g_autofree guint8 *reference = fft_make_noise (test, NAIVE_FFT_REFERENCE);
  g_autofree guint8 *output = fft_run (test, plan, input, reference);
  const gdouble error =
      naive_fft_error (&test->spec, input, reference, output, test->n_arrays);
  g_autofree gchar *fault = g_strdup_printf ("the error is %g", error);

  if (!(error < naive_fft_tolerance (&test->spec)))
    report (test, plan, fault);
  else if (test->n_arrays > 1)
    check_last_alone (test, plan, input, reference, output);
  if (test->needs_own_kernels && strstr (xc_fft_path (plan), "cuFFT") != NULL)
    report (test, plan, "it went to cuFFT");
  xc_fft_free (&fft_context, plan);
}
