#include <math.h>

#include "kernels/convert/convert.h"
#include "tests/support/numbers.h"
#include "tests/support/suite.h"

/* More than a GPU's tile, and a multiple of nothing. */
#define COUNT 4507
#define GUARD_BYTES 64
#define GUARD 0xa5

static XcContext context;

/* A tie of some precision, or a number next to one. */
static long double
near_a_tie (GRand *random)
{
  static const gint precisions[] = { 2, 7, 8, 11, 15, 24, 31, 53 };
  const gint precision = precisions[g_rand_int (random) % 8];
  const long double whole =
      floorl (ldexpl (g_rand_double_range (random, 0.5, 1), precision));
  const long double nudge = ldexpl (g_rand_int_range (random, -1, 2),
      -g_rand_int_range (random, 2, 64 - precision + 1));
  const gint exponents[] = { 0, g_rand_int_range (random, 0, 65 - precision),
    g_rand_int_range (random, -40, 20), g_rand_int_range (random, -165, 130) };

  return ldexpl (whole + 0.5L + nudge, exponents[g_rand_int (random) % 4]);
}

static long double
awkward_value (GRand *random)
{
  static const long double specials[] = { 0, INFINITY, NAN, 65504, 65520 };
  const guint kind = g_rand_int (random) % 8;

  if (kind == 0)
    return specials[g_rand_int (random) % G_N_ELEMENTS (specials)];
  if (kind <= 2)
    return ldexpl (1, g_rand_int_range (random, 0, 65)) +
        g_rand_int_range (random, -2, 3) / 2.0L;
  return near_a_tie (random);
}

/* Random bits, mixed with ties, limits, infinities and NaNs. */
static GBytes *
make_input (XcFormat format, gsize count)
{
  g_autoptr (GRand) random = g_rand_new_with_seed (format);
  gsize size = count * xc_format_size (format);
  guint8 *data =
      g_bytes_unref_to_data (test_random_bytes (random, size), &size);

  for (gsize i = 0; i < count * test_parts_in (format); i++)
    if (g_rand_int (random) % 3 > 0)
      test_set_part (format, data, i,
          (g_rand_boolean (random) ? 1 : -1) * awkward_value (random));
  return g_bytes_new_take (data, size);
}

static long double
expected_part (const XcConvertSettings *settings, gconstpointer data, gsize i)
{
  const gsize width =
      8 * xc_format_size (settings->from) / test_parts_in (settings->from);
  long double value = test_get_part (
      settings->from, data, settings->real_nibble_low ? i ^ 1 : i);

  if (settings->offset_binary)
    value += ldexpl (value < 0 ? 1 : -1, (gint) width - 1);
  return settings->scale == 1 ? value : (gdouble) value * settings->scale;
}

static GBytes *
convert_naively (const XcConvertSettings *settings, GBytes *input, gsize count)
{
  const guint n_in = test_parts_in (settings->from);
  const guint n_out = test_parts_in (settings->to);

  if (settings->from == settings->to && settings->scale == 1 &&
      !xc_format_is_integer (settings->from))
    return g_bytes_ref (input);

  guint8 *output = g_malloc0_n (count, xc_format_size (settings->to));
  for (gsize i = 0; i < count; i++)
    for (guint k = 0; k < n_in; k++)
      test_set_part (settings->to, output, i * n_out + k,
          expected_part (
              settings, g_bytes_get_data (input, NULL), i * n_in + k));
  return g_bytes_new_take (output, count * xc_format_size (settings->to));
}

/* Returns: @bytes after @lead bytes, with guards on both sides. */
static GBytes *
guarded (GBytes *bytes, gsize size, gsize lead)
{
  guint8 *data = g_malloc (lead + size + GUARD_BYTES);

  memset (data, GUARD, lead + size + GUARD_BYTES);
  if (bytes != NULL)
    memcpy (data + lead, g_bytes_get_data (bytes, NULL), size);
  return g_bytes_new_take (data, lead + size + GUARD_BYTES);
}

static XcScratch
upload (GBytes *bytes, gsize size, gsize lead)
{
  g_autoptr (GBytes) all = guarded (bytes, size, lead);
  XcScratch scratch = { 0 };

  fail_unless (xc_scratch_upload (&context, &scratch,
      g_bytes_get_data (all, NULL), g_bytes_get_size (all)));
  return scratch;
}

static GBytes *
download (const XcScratch *scratch, gsize size)
{
  guint8 *data = g_malloc (size);

  fail_unless (xc_context_synchronize (&context), "%s", context.error.message);
  if (context.backend == XC_BACKEND_CPU)
    memcpy (data, scratch->data, size);
  else
    fail_unless (xc_device_copy_now (
        context.device, XC_COPY_DOWNLOAD, data, scratch->data, size, NULL));
  return g_bytes_new_take (data, size);
}

/* Both buffers start @lead bytes after an aligned address. */
static void
check (const XcConvertSettings *settings, GBytes *input, gsize lead)
{
  const gsize count =
      g_bytes_get_size (input) / xc_format_size (settings->from);
  const gsize size = count * xc_format_size (settings->to);
  g_autoptr (GBytes) numbers = convert_naively (settings, input, count);
  g_autoptr (GBytes) expected = guarded (numbers, size, lead);
  XcScratch from = upload (input, g_bytes_get_size (input), lead);
  XcScratch to = upload (NULL, size, lead);
  XcConvert plan;

  fail_unless (xc_convert_plan (&context, &plan, settings));
  fail_unless (xc_convert_run (&context, &plan, (guint8 *) from.data + lead,
      (guint8 *) to.data + lead, count));

  g_autoptr (GBytes) actual = download (&to, g_bytes_get_size (expected));
  xc_scratch_free (&context, &from);
  xc_scratch_free (&context, &to);
  fail_unless (g_bytes_equal (actual, expected), "%s to %s at scale %g differs",
      xc_format_name (settings->from), xc_format_name (settings->to),
      settings->scale);
}

static void
check_every_output (XcConvertSettings settings, GBytes *input, gsize lead)
{
  TEST_FOR_EACH_FORMAT (to)
  {
    settings.to = to;
    if (test_parts_in (to) >= test_parts_in (settings.from))
      check (&settings, input, lead);
  }
}

static void
check_every_pair (gdouble scale, gsize count, gsize lead)
{
  TEST_FOR_EACH_FORMAT (from)
  {
    g_autoptr (GBytes) input = make_input (from, count);

    check_every_output (
        (XcConvertSettings){ .from = from, .scale = scale }, input, lead);
  }
}

GST_START_TEST (every_pair_of_formats_rounds_once)
{
  check_every_pair (1, COUNT, 0);
}
GST_END_TEST

GST_START_TEST (every_pair_of_formats_scales)
{
  static const gdouble scales[] = { -1, 0.5, 3, 0.1, 0, 0x1p-120, 1e300 };

  for (guint i = 0; i < G_N_ELEMENTS (scales); i++)
    check_every_pair (scales[i], COUNT, 0);
}
GST_END_TEST

GST_START_TEST (every_cpu_level_gives_the_same_bits)
{
  g_setenv ("XCORR_CPU_LEVEL", "baseline", TRUE);
  check_every_pair (1, 1100, 0);
  g_setenv ("XCORR_CPU_LEVEL", "avx2", TRUE);
  check_every_pair (1, 1100, 0);
}
GST_END_TEST

GST_START_TEST (buffers_may_be_tiny_or_unaligned)
{
  check_every_pair (1, 1, 0);
  check_every_pair (1, COUNT, 1);
}
GST_END_TEST

GST_START_TEST (every_half_converts)
{
  guint16 *halves = g_new (guint16, 65536);
  g_autoptr (GBytes) input = g_bytes_new_take (halves, 2 * 65536);

  for (guint i = 0; i < 65536; i++)
    halves[i] = (guint16) i;
  check_every_output (
      (XcConvertSettings){ .from = XC_FORMAT_F16, .scale = 1 }, input, 0);
  check_every_output (
      (XcConvertSettings){ .from = XC_FORMAT_BF16, .scale = 1 }, input, 0);
}
GST_END_TEST

GST_START_TEST (offset_binary_is_read_at_every_width)
{
  TEST_FOR_EACH_FORMAT (from)
  {
    g_autoptr (GBytes) input = make_input (from, COUNT);
    const XcConvertSettings settings = { from, .scale = 1,
      .offset_binary = true };

    if (strchr (xc_format_name (from), 'i') != NULL)
      check_every_output (settings, input, 0);
  }
}
GST_END_TEST

GST_START_TEST (nibbles_may_be_swapped)
{
  g_autoptr (GBytes) input = make_input (XC_FORMAT_CI4, COUNT);
  XcConvertSettings settings = { XC_FORMAT_CI4, .scale = 1,
    .real_nibble_low = true };

  check_every_output (settings, input, 0);
  settings.offset_binary = true;
  check_every_output (settings, input, 0);
}
GST_END_TEST

GST_START_TEST (large_arrays_are_shared_out)
{
  /* On a GPU, enough that a block takes several tiles. */
  const gsize count = test_backend () == XC_BACKEND_CUDA ? 10000019 : 300007;
  g_autoptr (GRand) random = g_rand_new_with_seed (1);
  g_autoptr (GBytes) input = test_random_bytes (random, 2 * count);
  XcConvertSettings settings = { XC_FORMAT_CI8, XC_FORMAT_CF16, .scale = 1,
    .offset_binary = true };

  check (&settings, input, 0);
  settings.to = XC_FORMAT_CI8;
  check (&settings, input, 0);
}
GST_END_TEST

static void
add_cases (TCase *cases)
{
  test_open_for_each_case (cases, &context);
  tcase_add_test (cases, every_pair_of_formats_rounds_once);
  tcase_add_test (cases, every_pair_of_formats_scales);
  tcase_add_test (cases, every_cpu_level_gives_the_same_bits);
  tcase_add_test (cases, buffers_may_be_tiny_or_unaligned);
  tcase_add_test (cases, every_half_converts);
  tcase_add_test (cases, offset_binary_is_read_at_every_width);
  tcase_add_test (cases, nibbles_may_be_swapped);
  tcase_add_test (cases, large_arrays_are_shared_out);
}

TEST_MAIN (add_cases)
