/* Runs a pass with one of our own kernels if it can, and otherwise through
 * cuFFT. */
#include "kernels/fft/engines.cuh"
#include "kernels/fft/kernel.cuh"
#include "kernels/runtime/launch.cuh"

using namespace xc::fft;

namespace {

static_assert (
    XC_FFT_MAX_OWN_LENGTH * sizeof (float2) <= xc::turing_shared_bytes);

/* The least registers that keep the loops fast. */
template <bool is_large>
__global__ void
__maxnreg__ (is_large ? 128 : 80)
    transform_lines (const __grid_constant__ Launch launch)
{
  extern __shared__ float2 cells[];
  const LineIndex block = launch.locate (blockIdx.x);

  for (unsigned i = 0; i < launch.program.n_phases; i++) {
    const Share share = take_share (
        launch, launch.program.phases[i], block, threadIdx.x, cells);

    __syncthreads ();
    share.run<is_large> ();
  }
}

struct OwnEngine : XcFftEngine {
  Launch launch;
  XcScratch entries, twiddles;
};

auto
kernel_of (const XcFftProgram &program)
{
  return program.has_large_radix ? transform_lines<true>
                                 : transform_lines<false>;
}

bool
run (XcContext *context, XcFftEngine *engine, const XcFftBatch *batch)
{
  Launch &launch = static_cast<OwnEngine *> (engine)->launch;
  const XcFftProgram &program = launch.program;
  const unsigned n_blocks = launch.take (context, *batch);

  if (n_blocks == 0)
    return false;
  kernel_of (program)<<<n_blocks, program.n_lines * program.line_threads,
      program.n_lines * program.line_pitch * sizeof (float2),
      xc::stream_of (context)>>> (launch);
  return xc::launched (context, "that transforms lines");
}

void
release (XcContext *context, XcFftEngine *engine)
{
  OwnEngine *own = static_cast<OwnEngine *> (engine);

  xc_scratch_free (context, &own->entries);
  xc_scratch_free (context, &own->twiddles);
  delete own;
}

bool
adopt (XcContext *context, OwnEngine *engine, const XcFftPass *pass,
    const XcFftSchedule &schedule)
{
  if (!xc_scratch_upload (context, &engine->entries, schedule.entries,
          schedule.n_entries * sizeof *schedule.entries) ||
      (schedule.n_twiddles > 0 &&
          !xc_scratch_upload (context, &engine->twiddles, schedule.twiddles,
              schedule.n_twiddles * sizeof *schedule.twiddles)))
    return false;

  engine->launch.plan (*pass, schedule.program.n_lines);
  engine->launch.program = schedule.program;
  engine->launch.entries = static_cast<uint32_t *> (engine->entries.data);
  engine->launch.twiddles = static_cast<float4 *> (engine->twiddles.data);
  xc_fft_program_describe (
      &schedule.program, engine->name, sizeof engine->name);
  /* The most, as other plans launch the same kernel. */
  return xc::allow_shared_bytes (context, kernel_of (schedule.program),
      int (context->device_info.max_shared_bytes));
}

} // namespace

XcFftEngine *
xc_fft_engine_cuda (XcContext *context, const XcFftPass *pass)
{
  if (has_fixed_engine (context, pass))
    return make_fixed_engine (context, pass);
  if (!xc_fft_can_schedule (pass))
    return make_cufft_engine (context, pass);

  OwnEngine *engine = new_engine<OwnEngine> (context, run, release);
  if (engine == nullptr)
    return nullptr;

  XcFftSchedule schedule;
  const bool is_ready = xc_fft_schedule (&schedule, pass,
                            xc::shared_bytes_of (context), &context->error) &&
      adopt (context, engine, pass, schedule);
  xc_fft_schedule_clear (&schedule);
  if (is_ready)
    return engine;
  release (context, engine);
  return nullptr;
}
