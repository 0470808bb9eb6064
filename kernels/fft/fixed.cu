/* The engine for the commonest passes of a power of two. */
#include <cmath>
#include <cstdio>

#include "kernels/fft/engines.cuh"
#include "kernels/fft/fixed-kernel.cuh"
#include "kernels/runtime/launch.cuh"

namespace xc::fft {

namespace {

constexpr uint32_t BANKS = 16; /* of cells */
constexpr uint32_t LEAST_THREADS = 128;
constexpr uint32_t MOST_THREADS = 512;
/* To write less than this at a time is several times as slow. */
constexpr uint32_t SECTOR_CELLS = 4;
constexpr uint32_t CACHE_LINE_CELLS = 16;
constexpr uint32_t MOST_ACROSS_CELLS = 8192;

template <int length, int held, Job job>
__global__ void __maxnreg__ (4 * held)
    transform_fixed (const __grid_constant__ FixedLaunch launch)
{
  extern __shared__ float2 cells[];

  FixedLine<length, held>{
    launch, cells, launch.locate (blockIdx.x), 0, 0, {}
  }.template run<job> ();
}

struct Kernel {
  void (*function) (FixedLaunch);
  uint32_t held;
};

template <Job job>
Kernel
kernel_of (uint32_t length)
{
#define XC_CASE(n, held) \
  if (length == (n)) \
    return { transform_fixed<n, held, job>, held };

  XC_CASE (256, 16)
  XC_CASE (512, 32)
  XC_CASE (1024, 32)
  XC_CASE (2048, 16)
  XC_CASE (4096, 16)
  XC_CASE (8192, 32)
  return {};
#undef XC_CASE
}

Job
job_of (const XcFftPass &pass)
{
  return xc_fft_has_product (pass.operation) ? Job::product
      : xc_fft_is_real (&pass.input)         ? Job::from_real
      : xc_fft_is_real (&pass.output)        ? Job::to_real
                                             : Job::complex;
}

/* Without a function if there is none for @pass. */
Kernel
find_kernel (const XcFftPass &pass)
{
  const auto is_plain = [&] (const XcFftSide &side, XcFormat format) {
    return side.format == format && side.indices == nullptr &&
        side.step * pass.length <= UINT32_MAX / sizeof (float2);
  };
  const auto is_pair_of_halves = [&] (const XcFftSide &side) {
    return pass.may_pair && is_plain (side, XC_FORMAT_CF32) &&
        side.count == pass.length / 2 + 1;
  };
  const bool is_complex = is_plain (pass.input, XC_FORMAT_CF32) &&
      is_plain (pass.output, XC_FORMAT_CF32);
  const Job job = job_of (pass);

  if (pass.is_double || pass.operation == XC_FFT_PHASE_CORRELATE)
    return {};
  if (job == Job::complex && is_complex)
    return kernel_of<Job::complex> (pass.length);
  if (job == Job::product && is_complex &&
      pass.reference.format == XC_FORMAT_CF32)
    return kernel_of<Job::product> (pass.length);
  if (job == Job::from_real && is_plain (pass.input, XC_FORMAT_F32) &&
      is_pair_of_halves (pass.output))
    return kernel_of<Job::from_real> (pass.length);
  if (job == Job::to_real && is_plain (pass.output, XC_FORMAT_F32) &&
      is_pair_of_halves (pass.input))
    return kernel_of<Job::to_real> (pass.length);
  return {};
}

/* Short lines must fill a block, and those that lie across each other the
 * pieces in which global memory moves. */
uint32_t
count_lines (const XcFftPass &pass, uint32_t line_threads)
{
  const uint32_t pairing = xc_fft_pairs_lines (&pass) ? 2 : 1;
  const bool is_across = xc_fft_lies_across_lines (&pass.input) ||
      xc_fft_lies_across_lines (&pass.output);
  uint32_t n_lines = 1;

  for (;; n_lines *= 2) {
    const uint32_t width = n_lines * pairing,
                   n_threads = n_lines * line_threads;
    const bool gains = n_threads < LEAST_THREADS ||
        (is_across && width < CACHE_LINE_CELLS &&
            n_lines * pass.length < MOST_ACROSS_CELLS) ||
        (xc_fft_lies_across_lines (&pass.output) && width < SECTOR_CELLS);

    if (!gains || n_threads >= MOST_THREADS ||
        width >= pass.n_lines[XC_LINE_INNER])
      return n_lines;
  }
}

struct Shape {
  Kernel kernel;
  uint32_t n_lines;
  uint32_t line_pitch;

  explicit Shape (const XcFftPass &pass) : kernel (find_kernel (pass))
  {
    const uint32_t line_threads = pass.length / XC_MAX (kernel.held, 1);
    /* One more for the mirror of position 0. */
    const uint32_t n_cells = pass.length + line_threads + 1;

    n_lines = count_lines (pass, line_threads);
    line_pitch = n_cells + (XC_DIV_UP (BANKS, n_lines) - n_cells) % BANKS;
  }

  size_t shared_bytes () const
  {
    return n_lines * line_pitch * sizeof (float2);
  }
};

struct FixedEngine : XcFftEngine {
  FixedLaunch launch;
  Kernel kernel;
  size_t shared_bytes;
  XcScratch twiddles;
};

bool
run (XcContext *context, XcFftEngine *base, const XcFftBatch *batch)
{
  FixedEngine *engine = static_cast<FixedEngine *> (base);
  FixedLaunch &launch = engine->launch;
  const unsigned n_blocks = launch.take (context, *batch);
  const unsigned n_threads =
      launch.block_lines * launch.pass.length / engine->kernel.held;

  if (n_blocks == 0)
    return false;
  engine->kernel.function<<<n_blocks, n_threads, engine->shared_bytes,
      stream_of (context)>>> (launch);
  return launched (context, "that transforms a power of two");
}

void
release (XcContext *context, XcFftEngine *base)
{
  FixedEngine *engine = static_cast<FixedEngine *> (base);

  xc_scratch_free (context, &engine->twiddles);
  delete engine;
}

/* Factor @index of transform_twiddled(), for one butterfly of a stage. */
float2
factor_of (uint32_t index, uint32_t butterfly, uint32_t span)
{
  uint32_t size = index == 0 ? 2 : 4;

  while (size <= 2 * index)
    size *= 2;

  const double turns = (double (butterfly) / span + index - size / 4) / size;
  return { float (cos (2 * M_PI * turns)), float (-sin (2 * M_PI * turns)) };
}

bool
upload_twiddles (XcContext *context, FixedEngine *engine)
{
  const uint32_t length = engine->launch.pass.length;
  const uint32_t held = engine->kernel.held;
  float2 *factors = static_cast<float2 *> (
      xc_host_alloc (2 * length * sizeof (float2), &context->error));
  size_t count = 0;

  if (factors == nullptr)
    return false;
  for (uint32_t span = held; span < length; span *= held)
    for (uint32_t pair = 0; 4 * pair < XC_MIN (held, length / span); pair++)
      for (uint32_t i = 0; i < 2 * span; i++)
        factors[count++] = factor_of (2 * pair + i % 2, i / 2, span);

  const bool is_uploaded = xc_scratch_upload (
      context, &engine->twiddles, factors, count * sizeof *factors);
  free (factors);
  engine->launch.twiddles = static_cast<float4 *> (engine->twiddles.data);
  return is_uploaded;
}

} // namespace

bool
has_fixed_engine (const XcContext *context, const XcFftPass *pass)
{
  const Shape shape (*pass);

  return shape.kernel.function != nullptr &&
      shape.shared_bytes () <= shared_bytes_of (context);
}

XcFftEngine *
make_fixed_engine (XcContext *context, const XcFftPass *pass)
{
  FixedEngine *engine = new_engine<FixedEngine> (context, run, release);
  const Shape shape (*pass);

  if (engine == nullptr)
    return nullptr;
  engine->kernel = shape.kernel;
  engine->shared_bytes = shape.shared_bytes ();
  snprintf (engine->name, sizeof engine->name,
      "own kernel for this length, radix %u", shape.kernel.held);

  FixedLaunch &launch = engine->launch;
  launch.plan (*pass, shape.n_lines);
  launch.line_pitch = shape.line_pitch;
  launch.line_bits = uint32_t (__builtin_ctz (shape.n_lines));
  launch.is_input_across = xc_fft_lies_across_lines (&pass->input);
  launch.is_output_across = xc_fft_lies_across_lines (&pass->output);
  /* The most, as other plans launch the same kernel. */
  if (upload_twiddles (context, engine) &&
      allow_shared_bytes (context, shape.kernel.function,
          int (context->device_info.max_shared_bytes)))
    return engine;
  release (context, engine);
  return nullptr;
}

} // namespace xc::fft
