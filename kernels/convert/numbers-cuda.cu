/* XC_CONVERT_AS_NUMBERS. A thread takes one number at a time, and branches on
 * the formats as every other thread does. */
#include <type_traits>

#include "kernels/convert/numbers.h"
#include "kernels/convert/steps.h"
#include "kernels/runtime/launch.cuh"

namespace {

template <XcFormat Part>
using Cell = std::conditional_t<xc_part_width (Part) == 64, uint64_t,
    std::conditional_t<xc_part_width (Part) == 32, uint32_t,
        std::conditional_t<xc_part_width (Part) == 16, uint16_t, uint8_t>>>;

template <XcFormat Part>
__device__ __forceinline__ XcNumber
load (const XcConvert &plan, const void *input, size_t index)
{
  const Cell<Part> *cells = static_cast<const Cell<Part> *> (input);

  if constexpr (Part == XC_FORMAT_CI4) {
    const uint64_t byte = xc_convert_recode (&plan, Part, cells[index]);

    return { xc_part_to_double (Part, byte >> 4),
      xc_part_to_double (Part, byte) };
  } else {
    const bool is_complex = plan.parts_per_input == 2;
    const uint64_t real = cells[index * plan.parts_per_input];
    const uint64_t imag = is_complex ? cells[2 * index + 1] : 0;

    return { xc_part_to_double (Part, xc_convert_recode (&plan, Part, real)),
      is_complex
          ? xc_part_to_double (Part, xc_convert_recode (&plan, Part, imag))
          : 0.0 };
  }
}

template <XcFormat Part>
__device__ __forceinline__ void
store (const XcConvert &plan, XcNumber z, void *output, size_t index)
{
  Cell<Part> *cells = static_cast<Cell<Part> *> (output);
  const uint64_t real = xc_part_from_double (Part, z.real);

  if constexpr (Part == XC_FORMAT_CI4) {
    cells[index] = uint8_t (real << 4 | xc_part_from_double (Part, z.imag));
  } else {
    cells[index * plan.parts_per_output] = Cell<Part> (real);
    if (plan.parts_per_output == 2)
      cells[2 * index + 1] = Cell<Part> (xc_part_from_double (Part, z.imag));
  }
}

__global__ void
convert_numbers (XcConvert plan, const void *__restrict__ input,
    void *__restrict__ output, size_t count)
{
  for (size_t i = xc::first_item (); i < count; i += xc::item_step ()) {
    XcNumber z = {};

    switch (plan.from_part) {
#define LOAD(part) \
  case part: \
    z = load<part> (plan, input, i); \
    break;
      XC_ALL_PARTS (LOAD)
      default:
        break;
    }
    z = xc_convert_number (&plan.numbers, plan.numbers.take, z);
    switch (plan.to_part) {
#define STORE(part) \
  case part: \
    store<part> (plan, z, output, i); \
    break;
      XC_ALL_PARTS (STORE)
      default:
        break;
    }
  }
}

} // namespace

bool
xc_convert_numbers_cuda (XcContext *context, const XcConvert *plan,
    const void *input, void *output, size_t count)
{
  return xc::launch_over (context, "that converts whole numbers",
      convert_numbers, count, *plan, input, output, count);
}
