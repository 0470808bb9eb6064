#include "kernels/fft/line-cpu.h"

#include <fftw3.h>
#include <stdlib.h>
#include <string.h>

#include "kernels/fft/prime-cpu.h"
#include "kernels/runtime/vector.h"

#define PLAN_FLAGS (FFTW_ESTIMATE | FFTW_DESTROY_INPUT)
/* FFTW has vector code for the primes below this. */
#define LEAST_PRIME 17
/* With fewer columns, a prime's stage leaves most of its vectors empty. */
#define LEAST_COLUMNS 8
/* The stages are for lines that stay in the cache. */
#define LONGEST_STAGED (1 << 16)
#define MOST_STAGES 3 /* as 17^4 is longer */

/* FFTW has a set of functions for each precision. */
#define FFTW(self, name, ...) \
  ((self)->spec.is_double ? fftw_##name (__VA_ARGS__) \
                          : fftwf_##name (__VA_ARGS__))
#define FFTW_PLAN(self, name, ...) \
  ((self)->spec.is_double ? (void *) fftw_plan_##name (__VA_ARGS__) \
                          : (void *) fftwf_plan_##name (__VA_ARGS__))

struct XcFftLine {
  XcFftLineSpec spec;
  size_t line_bytes; /* of a complex line */
  XcFftPrime *stages[MOST_STAGES];
  size_t n_stages;
  size_t n_parts; /* interleaved lines that the stages leave */
  void *fftw;     /* the plan for those, in either precision */
};

static bool
plan_stages (XcContext *context, XcFftLine *self)
{
  const size_t length = self->spec.length;
  size_t left = length;

  if (self->spec.is_double || length > LONGEST_STAGED)
    return true;
  for (size_t factor = 2; factor <= XC_FFT_LARGEST_PRIME; factor++)
    for (; left % factor == 0; left /= factor) {
      if (factor < LEAST_PRIME || length / factor < LEAST_COLUMNS)
        continue;

      XcFftPrime *stage = xc_fft_prime_plan (
          context, length, self->n_parts, factor, self->spec.is_inverse);
      if (stage == NULL)
        return false;
      self->stages[self->n_stages++] = stage;
      self->n_parts *= factor;
    }
  return true;
}

static void *
plan_fftw (const XcFftLine *self, void *from, void *to)
{
  const int n_parts = (int) self->n_parts;
  const int n = (int) self->spec.length / n_parts;
  const int sign = self->spec.is_inverse ? FFTW_BACKWARD : FFTW_FORWARD;

  if (self->n_stages > 0)
    return fftwf_plan_many_dft (1, &n, n_parts, from, NULL, n_parts, 1, to,
        NULL, n_parts, 1, sign, PLAN_FLAGS);
  if (!self->spec.is_real)
    return FFTW_PLAN (self, dft_1d, n, from, to, sign, PLAN_FLAGS);
  return self->spec.is_inverse
      ? FFTW_PLAN (self, dft_c2r_1d, n, from, to, PLAN_FLAGS)
      : FFTW_PLAN (self, dft_r2c_1d, n, from, to, PLAN_FLAGS);
}

static bool
plan_rest (XcContext *context, XcFftLine *self)
{
  /* An estimated plan only looks at where its arrays lie. */
  char *lines = xc_host_alloc (2 * self->line_bytes, &context->error);

  if (lines == NULL)
    return false;
  fftw_make_planner_thread_safe ();
  fftwf_make_planner_thread_safe ();
  self->fftw = plan_fftw (self, lines, lines + self->line_bytes);
  free (lines);
  return self->fftw != NULL ||
      xc_fail (&context->error, XC_ERROR_INVALID,
          "FFTW has no plan for a length of %u", self->spec.length);
}

XcFftLine *
xc_fft_line_plan (XcContext *context, XcFftLineSpec spec)
{
  const size_t size = 2 * (spec.is_double ? sizeof (double) : sizeof (float));
  XcFftLine *self = xc_host_alloc (sizeof *self, &context->error);

  if (self == NULL)
    return NULL;
  *self = (XcFftLine){ .spec = spec,
    .line_bytes = XC_ROUND_UP (spec.length * size, XC_CACHE_LINE),
    .n_parts = 1 };
  if (plan_stages (context, self) && plan_rest (context, self))
    return self;
  xc_fft_line_free (self);
  return NULL;
}

void
xc_fft_line_free (XcFftLine *plan)
{
  if (plan == NULL)
    return;
  for (size_t i = 0; i < plan->n_stages; i++)
    free (plan->stages[i]);
  if (plan->fftw != NULL)
    FFTW (plan, destroy_plan, plan->fftw);
  free (plan);
}

size_t
xc_fft_line_room_bytes (const XcFftLine *plan)
{
  return plan->n_stages > 0 ? 2 * plan->line_bytes : 0;
}

/* The stages write to @lines in turn, the first to the first. Without @to the
 * result goes to one of those too. Returns where it is. */
static float *
run_stages (const XcFftLine *self, float *from, float *to, float **lines)
{
  for (size_t i = 0; i < self->n_stages; from = lines[i++ % 2])
    xc_fft_prime_run (self->stages[i], from, lines[i % 2]);
  to = to != NULL ? to : lines[self->n_stages % 2];
  fftwf_execute_dft (self->fftw, (void *) from, (void *) to);
  return to;
}

static void
run_stages_from_real (
    const XcFftLine *self, const float *from, float *to, float **lines)
{
  const size_t length = self->spec.length;

  for (size_t i = 0; i < length; i++) {
    lines[1][2 * i] = from[i];
    lines[1][2 * i + 1] = 0;
  }
  memcpy (to, run_stages (self, lines[1], NULL, lines),
      (length / 2 + 1) * 2 * sizeof (float));
  to[1] = to[length % 2 == 0 ? length + 1 : 1] = 0;
}

/* A frequency counts twice, in place of its mirror, and the real part is kept.
 */
static void
run_stages_to_real (
    const XcFftLine *self, const float *from, float *to, float **lines)
{
  const size_t length = self->spec.length, n_floats = 2 * (length / 2 + 1);

  memcpy (lines[1], from, n_floats * sizeof (float));
  memset (lines[1] + n_floats, 0, (2 * length - n_floats) * sizeof (float));
  for (size_t i = 2; i < 2 * XC_DIV_UP (length, 2); i++)
    lines[1][i] *= 2;

  const float *result = run_stages (self, lines[1], NULL, lines);
  for (size_t i = 0; i < length; i++)
    to[i] = result[2 * i];
}

static void
run_in_stages (const XcFftLine *self, float *from, float *to, char *room)
{
  float *lines[] = { (float *) room, (float *) (room + self->line_bytes) };

  if (!self->spec.is_real)
    run_stages (self, from, to, lines);
  else if (self->spec.is_inverse)
    run_stages_to_real (self, from, to, lines);
  else
    run_stages_from_real (self, from, to, lines);
}

void
xc_fft_line_run (const XcFftLine *plan, void *from, void *to, void *room)
{
  const XcFftLineSpec *spec = &plan->spec;
  const size_t size = spec->is_double ? sizeof (double) : sizeof (float);

  if (spec->is_real && spec->is_inverse) {
    memset ((char *) from + size, 0, size);
    if (spec->length % 2 == 0)
      memset ((char *) from + (spec->length + 1) * size, 0, size);
  }

  if (plan->n_stages > 0)
    run_in_stages (plan, from, to, room);
  else if (!spec->is_real)
    FFTW (plan, execute_dft, plan->fftw, from, to);
  else if (spec->is_inverse)
    FFTW (plan, execute_dft_c2r, plan->fftw, from, to);
  else
    FFTW (plan, execute_dft_r2c, plan->fftw, from, to);
}
