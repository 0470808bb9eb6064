#include <complex.h>
#include <math.h>

#include "elements/formats/text/sizes.h"
#include "tests/bench/rig.h"
#include "tests/bench/workloads.h"
#include "tests/support/numbers.h"

#define N_BUFFERS 2
#define N_CHECKED 24
#define RANK 3

typedef struct {
  XcFormat format, spectrum_format;
  gboolean is_natural;
  /* Missing axes have the size 1. */
  guint64 shape[RANK], size[RANK], stored[RANK];
} Transform;

static guint
read_sizes (const gchar *text, guint64 *sizes)
{
  guint64 given[RANK] = { 0 };
  GError *error = NULL;
  guint rank = 1;

  if (!xcorr_sizes_parse ("a size", text, RANK, given, &rank, &error))
    bench_die ("%s", error->message);
  for (guint i = 0; i < RANK; i++)
    sizes[i] = i + rank < RANK ? 1 : given[i + rank - RANK];
  return rank;
}

static gsize
volume_of (const guint64 *sizes)
{
  return sizes[0] * sizes[1] * sizes[2];
}

static double complex
number_at (XcFormat format, const guint8 *data, gsize index)
{
  if (test_parts_in (format) == 1)
    return (gdouble) test_get_part (format, data, index);
  return (gdouble) test_get_part (format, data, 2 * index) +
      I * (gdouble) test_get_part (format, data, 2 * index + 1);
}

/* The defining sum, over the axes from @axis on. */
static double complex
sum_at (const Transform *self, const double complex **data, const guint64 *k,
    guint axis)
{
  const double complex root =
      cexp (I * -2 * G_PI * (gdouble) k[axis] / (gdouble) self->size[axis]);
  double complex sum = 0, turn = 1;

  for (guint64 n = 0; n < self->shape[axis]; n++) {
    sum += turn *
        (axis + 1 < RANK ? sum_at (self, data, k, axis + 1) : *(*data)++);
    turn *= root;
  }
  return sum;
}

static void
check_array (const Transform *self, const guint8 *input, const guint8 *spectrum)
{
  g_autoptr (GRand) random = g_rand_new_with_seed (1);
  const guint64 *stored = self->stored;
  const gsize count = volume_of (self->shape);
  g_autofree double complex *data = g_new0 (double complex, count);
  gdouble power = 0;

  for (gsize i = 0; i < count; i++) {
    data[i] = number_at (self->format, input, i);
    power += creal (data[i] * conj (data[i]));
  }
  for (guint n = 0; n < N_CHECKED; n++) {
    const double complex *next = data;
    guint64 k[RANK];

    for (guint i = 0; i < RANK; i++)
      k[i] = n == 0 ? stored[i] - 1 : g_rand_int (random) % stored[i];

    const gsize index = k[0] * stored[1] * stored[2] +
        (self->is_natural ? k[1] * stored[2] + k[2] : k[2] * stored[1] + k[1]);
    const double complex actual =
        number_at (self->spectrum_format, spectrum, index);
    const double complex wanted = sum_at (self, &next, k, 0);
    if (!(cabs (actual - wanted) <= 3e-6 * sqrt (power)))
      bench_die ("number %zu of the spectrum is %g%+gi, not %g%+gi", index,
          creal (actual), cimag (actual), creal (wanted), cimag (wanted));
  }
}

/* @spectra are the last of those that @arrays gave. */
static void
check (const Transform *self, GstBuffer *arrays, GstBuffer *spectra)
{
  const gsize in_bytes =
      volume_of (self->shape) * xc_format_size (self->format);
  const gsize out_bytes =
      volume_of (self->stored) * xc_format_size (self->spectrum_format);
  GstMapInfo in, out;

  if (!gst_buffer_map (arrays, &in, GST_MAP_READ) ||
      !gst_buffer_map (spectra, &out, GST_MAP_READ) ||
      out.size % out_bytes != 0)
    bench_die ("the spectra cannot be read back in their shape");
  check_array (
      self, in.data + GST_BUFFER_OFFSET (spectra) * in_bytes, out.data);
  if (out.size > out_bytes)
    check_array (
        self, in.data + in.size - in_bytes, out.data + out.size - out_bytes);
  gst_buffer_unmap (arrays, &in);
  gst_buffer_unmap (spectra, &out);
}

gdouble
bench_fft (const gchar *settings)
{
  g_auto (GStrv) parts = g_strsplit (settings, ":", 5);
  g_autoptr (GstCaps) caps = NULL;
  guint64 batch = 1;

  if (g_strv_length (parts) < 4 ||
      !g_ascii_string_to_unsigned (parts[3], 10, 1, G_MAXINT, &batch, NULL) ||
      (parts[4] != NULL && !g_str_equal (parts[4], "layout=natural")))
    bench_die (
        "'%s' is not FORMAT:SHAPE:SIZE:BATCH[:layout=natural]", settings);

  Transform self = { .format = xc_format_from_name (parts[0]),
    .is_natural = parts[4] != NULL };
  if (read_sizes (parts[1], self.shape) != read_sizes (parts[2], self.size))
    bench_die ("%s and %s differ in rank", parts[1], parts[2]);
  read_sizes (parts[2], self.stored);
  if (!xc_format_is_complex (self.format))
    self.stored[RANK - 1] = self.size[RANK - 1] / 2 + 1;
  self.spectrum_format = xc_format_part (self.format) == XC_FORMAT_F64
      ? XC_FORMAT_CF64
      : XC_FORMAT_CF32;

  g_autofree gchar *source = g_strdup_printf ("arrays=%d format=%s shape=%sx%s",
      N_BUFFERS, parts[0], parts[3], parts[1]);
  g_autoptr (GPtrArray) arrays = bench_make_buffers (source, &caps);
  g_autofree gchar *element =
      g_strdup_printf ("ffttransposer name=timed size=%s precision=%s %s",
          parts[2], xc_format_name (xc_format_part (self.spectrum_format)),
          self.is_natural ? parts[4] : "");
  BenchRig *rig = bench_rig_start (element, caps);

  const gdouble time = bench_rig_time_kernels (rig, arrays);
  const guint last = bench_rig_last_pushed (rig, arrays);
  g_autoptr (GstBuffer) spectra = bench_rig_finish (rig);
  check (&self, arrays->pdata[last], spectra);
  return time / (gdouble) batch;
}
