/* A line's samples in global memory, with no choice left to make for each. */
#pragma once

#include "kernels/fft/line.cuh"

namespace xc::fft {

/* Samples pass by the first cache, so that the tables stay in it. A host
 * compiler gets plain accesses. */
#ifdef __CUDA_ARCH__
#define XC_PTX(instruction, plain) asm instruction
#else
#define XC_PTX(instruction, plain) plain
#endif

XC_DEVICE float2
load_once (const char *at)
{
  float2 v;

  XC_PTX (("ld.global.nc.L1::no_allocate.v2.f32 {%0, %1}, [%2];"
              : "=f"(v.x), "=f"(v.y)
              : "l"(at)),
      v = *(const float2 *) at);
  return v;
}

/* The next blocks need the rest of this line of the second cache. */
XC_DEVICE float4
load_two_once (const char *at)
{
  float4 v;

  XC_PTX (
      ("ld.global.nc.L1::no_allocate.L2::128B.v4.f32 {%0, %1, %2, %3}, [%4];"
          : "=f"(v.x), "=f"(v.y), "=f"(v.z), "=f"(v.w)
          : "l"(at)),
      v = *(const float4 *) at);
  return v;
}

XC_DEVICE void
store_once (char *at, float2 v)
{
  XC_PTX (volatile("st.global.L1::no_allocate.v2.f32 [%0], {%1, %2};" ::"l"(at),
              "f"(v.x), "f"(v.y)),
      *(float2 *) at = v);
}

XC_DEVICE void
store_once (char *at, float v)
{
  XC_PTX (volatile("st.global.L1::no_allocate.f32 [%0], %1;" ::"l"(at), "f"(v)),
      *(float *) at = v);
}

template <XcFormat format> struct Samples {
  char *first;
  /* The other part of a pair of real lines. A lone line stands in for it. */
  char *second;
  uint32_t step_bytes;
  uint32_t group_bits;

  XC_DEVICE Samples (const Line<float> &line, const XcFftSide &side,
      const void *data, bool is_output = false)
      : first ((char *) data + line.start (side) * bytes_of (format)),
        second (first +
            (line.has_second
                    ? side.line_steps[XC_LINE_INNER] * bytes_of (format)
                    : 0)),
        step_bytes (uint32_t (side.step) * bytes_of (format)),
        group_bits (format == XC_FORMAT_CF32 && is_output ? side.group_bits : 0)
  {
  }

  /* Keeps every @stride-th sample from @start on, in whole groups. */
  XC_DEVICE void pick (uint32_t start, uint32_t stride)
  {
    first = address (first, start);
    second = address (second, start);
    step_bytes *= stride >> group_bits;
    group_bits = 0;
  }

  /* One instruction, which the compiler would make several. */
  XC_DEVICE char *address (char *start, uint32_t index) const
  {
    char *at;

    start += (index & ((1U << group_bits) - 1)) * sizeof (float2);
    index >>= group_bits;
    XC_PTX (("mad.wide.u32 %0, %1, %2, %3;"
                : "=l"(at)
                : "r"(step_bytes), "r"(index), "l"(start)),
        at = start + size_t (index) * step_bytes);
    __builtin_assume (__isGlobal (at));
    return at;
  }

  XC_DEVICE float2 load (uint32_t index) const
  {
    using Part = std::conditional_t<format == XC_FORMAT_F16, __half, float>;
    const char *at = address (first, index);

    if constexpr (format == XC_FORMAT_CF32)
      return load_once (at);
    else if constexpr (format == XC_FORMAT_CF16)
      return __half22float2 (__ldg ((const __half2 *) at));
    else
      return { float (__ldg ((const Part *) at)),
        float (__ldg ((const Part *) address (second, index))) };
  }

  XC_DEVICE void store (uint32_t index, float2 value) const
  {
    char *at = address (first, index);

    if constexpr (format == XC_FORMAT_CF32) {
      store_once (at, value);
    } else if constexpr (format == XC_FORMAT_CF16) {
      *(__half2 *) at = __float22half2_rn (value);
    } else if constexpr (format == XC_FORMAT_F32) {
      store_once (address (second, index), value.y);
      store_once (at, value.x);
    } else {
      *(__half *) address (second, index) = __half (value.y);
      *(__half *) at = __half (value.x);
    }
  }
};

} // namespace xc::fft
