/* Gathers a few padded lines at a time, has cuFFT transform them in place, and
 * scatters what is wanted. cuFFT is loaded when it is first needed, so that the
 * plugin works without it. */
#include <cstdio>
#include <cufft.h>
#include <dlfcn.h>

#include "kernels/fft/engines.cuh"
#include "kernels/fft/line.cuh"
#include "kernels/runtime/launch.cuh"

#define TEXT(token) #token
#define LIBRARY_OF(version) "libcufft.so." TEXT (version)
#define FUNCTION(name) \
  decltype (&::name) name = find<decltype (&::name)> (#name)

using namespace xc::fft;

namespace {

/* The lines stay in the cache between their steps. */
constexpr size_t most_chunk_bytes = 16 << 20;
/* Small arrays go several at a time. */
constexpr size_t least_chunk_bytes = 4 << 20;
constexpr uint32_t lines_across = 8;

struct Library {
  void *handle = dlopen (LIBRARY_OF (CUFFT_VER_MAJOR), RTLD_NOW | RTLD_LOCAL);
  bool is_whole = handle != nullptr;

  template <typename Function> Function find (const char *name)
  {
    void *function = is_whole ? dlsym (handle, name) : nullptr;

    is_whole = function != nullptr;
    return reinterpret_cast<Function> (function);
  }

  FUNCTION (cufftCreate);
  FUNCTION (cufftDestroy);
  FUNCTION (cufftSetAutoAllocation);
  FUNCTION (cufftMakePlanMany64);
  FUNCTION (cufftSetWorkArea);
  FUNCTION (cufftSetStream);
  FUNCTION (cufftExecC2C);
  FUNCTION (cufftExecZ2Z);
};

const Library &
library ()
{
  static const Library loaded;

  return loaded;
}

enum class Visit {
  read,
  multiply,
  write
};

struct Chunk : Lines {
  size_t first_line, n_lines;
  void *values;
};

template <typename Real>
__global__ void
visit_lines (const __grid_constant__ Chunk chunk, Visit visit, uint32_t across)
{
  using Complex = typename Line<Real>::Complex;
  const XcFftPass &pass = chunk.pass;
  const uint32_t n_items = XC_ROUND_UP (chunk.n_lines, across) * pass.length;

  for (uint32_t item = xc::first_item (); item < n_items;
       item += xc::item_step ()) {
    const uint32_t position = item / across % pass.length;
    const uint32_t row = item / across / pass.length * across + item % across;
    const size_t slower = (chunk.first_line + row) / chunk.n_inner;
    const Line<Real> line (chunk,
        { uint32_t (slower / pass.n_lines[XC_LINE_OUTER]),
            uint32_t (slower % pass.n_lines[XC_LINE_OUTER]),
            uint32_t ((chunk.first_line + row) % chunk.n_inner) });
    const auto values = [&] (uint32_t at) -> Complex & {
      return static_cast<Complex *> (chunk.values)[row * pass.length + at];
    };

    if (row >= chunk.n_lines)
      continue;
    if (visit == Visit::multiply)
      line.multiply (values, position);
    else if (visit == Visit::read &&
        position < xc_fft_count_visits (&pass, &pass.input))
      line.read (values, position);
    else if (visit == Visit::write &&
        position < xc_fft_count_visits (&pass, &pass.output))
      line.write (values, position);
  }
}

struct CufftEngine : XcFftEngine {
  XcFftPass pass;
  /* Always the same, because another count may round differently. */
  size_t chunk_lines;
  XcScratch values, work_area;
  cufftHandle plan;
  bool has_plan;

  bool check (XcContext *context, cufftResult result) const
  {
    return result == CUFFT_SUCCESS ||
        xc_fail (&context->error,
            result == CUFFT_ALLOC_FAILED ? XC_ERROR_MEMORY : XC_ERROR_DEVICE,
            "cuFFT failed with code %d on %zu lines of length %u", int (result),
            chunk_lines, pass.length);
  }

  bool prepare (XcContext *context)
  {
    const Library &cufft = library ();
    const size_t line_bytes =
        pass.length * (pass.is_double ? sizeof (double2) : sizeof (float2));
    const size_t array_lines = pass.may_pair ? pass.n_lines[XC_LINE_OUTER] *
            XC_DIV_UP (
                pass.n_lines[XC_LINE_INNER], xc_fft_pairs_lines (&pass) ? 2 : 1)
                                             : 1;
    const size_t wanted = XC_MAX (array_lines, least_chunk_bytes / line_bytes);
    long long length = pass.length;
    size_t work_bytes = 0;

    chunk_lines =
        XC_DIV_UP (wanted, XC_DIV_UP (wanted * line_bytes, most_chunk_bytes));
    has_plan = check (context, cufft.cufftCreate (&plan));
    return has_plan &&
        check (context, cufft.cufftSetAutoAllocation (plan, 0)) &&
        check (context,
            cufft.cufftMakePlanMany64 (plan, 1, &length, nullptr, 1, length,
                nullptr, 1, length, pass.is_double ? CUFFT_Z2Z : CUFFT_C2C,
                (long long) chunk_lines, &work_bytes)) &&
        xc_scratch_reserve (context, &work_area, XC_MAX (work_bytes, 1)) &&
        check (context, cufft.cufftSetWorkArea (plan, work_area.data)) &&
        check (context, cufft.cufftSetStream (plan, xc::stream_of (context))) &&
        xc_scratch_reserve (context, &values, chunk_lines * line_bytes) &&
        xc_fill (context, values.data, 0, chunk_lines * line_bytes);
  }

  bool transform (XcContext *context) const
  {
    double2 *wide = static_cast<double2 *> (values.data);
    float2 *narrow = static_cast<float2 *> (values.data);

    return check (context,
        pass.is_double
            ? library ().cufftExecZ2Z (plan, wide, wide, CUFFT_FORWARD)
            : library ().cufftExecC2C (plan, narrow, narrow, CUFFT_FORWARD));
  }

  bool visit (XcContext *context, const Chunk &chunk, Visit visit,
      const XcFftSide &side) const
  {
    const bool is_across =
        xc_fft_lies_across_lines (&side) && chunk.n_lines >= lines_across;

    return xc::launch_over (context, "that moves lines for cuFFT",
        pass.is_double ? visit_lines<double> : visit_lines<float>,
        chunk.n_lines * pass.length, chunk, visit,
        is_across ? lines_across : 1);
  }

  bool run_chunk (XcContext *context, const Chunk &chunk) const
  {
    if (!visit (context, chunk, Visit::read, pass.input) ||
        !transform (context))
      return false;
    if (xc_fft_has_product (pass.operation) &&
        !(visit (context, chunk, Visit::multiply, pass.reference) &&
            transform (context)))
      return false;
    return visit (context, chunk, Visit::write, pass.output);
  }
};

bool
run (XcContext *context, XcFftEngine *base, const XcFftBatch *batch)
{
  const CufftEngine *engine = static_cast<CufftEngine *> (base);
  Chunk chunk = { lines_of (engine->pass, *batch), 0, 0, engine->values.data };
  const size_t n_lines = batch->n_lines[XC_LINE_ARRAY] *
      batch->n_lines[XC_LINE_OUTER] * chunk.n_inner;

  for (; chunk.first_line < n_lines; chunk.first_line += chunk.n_lines) {
    chunk.n_lines = XC_MIN (engine->chunk_lines, n_lines - chunk.first_line);
    if (!engine->run_chunk (context, chunk))
      return false;
  }
  return true;
}

void
release (XcContext *context, XcFftEngine *base)
{
  CufftEngine *engine = static_cast<CufftEngine *> (base);

  xc_scratch_free (context, &engine->values);
  xc_scratch_free (context, &engine->work_area);
  if (engine->has_plan)
    engine->check (context, library ().cufftDestroy (engine->plan));
  delete engine;
}

} // namespace

XcFftEngine *
xc::fft::make_cufft_engine (XcContext *context, const XcFftPass *pass)
{
  if (!library ().is_whole) {
    xc_fail (&context->error, XC_ERROR_DEVICE,
        "a %s transform of length %u needs cuFFT, but %s could not be loaded; "
        "install it, set backend=cpu, or use f32 and lengths up to 8192 that "
        "are products of 2, 3 and 5",
        pass->is_double ? "f64" : "f32", pass->length,
        LIBRARY_OF (CUFFT_VER_MAJOR));
    return nullptr;
  }

  CufftEngine *engine = new_engine<CufftEngine> (context, run, release);
  if (engine == nullptr)
    return nullptr;
  engine->pass = *pass;
  snprintf (engine->name, sizeof engine->name, "cuFFT");
  if (engine->prepare (context))
    return engine;
  release (context, engine);
  return nullptr;
}
