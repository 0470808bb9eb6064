/* DLPack's structures, and our number formats in its terms. */
#pragma once

#include <dlpack/dlpack.h>

#include "kernels/runtime/format.h"

/* What DLPack 0.8 and 1.0 added to the 0.6 of Debian 12. */
#define XCORR_DL_BOOL 6
#ifndef DLPACK_MAJOR_VERSION
#define DLPACK_FLAG_BITMASK_READ_ONLY 1U
#define DLPACK_FLAG_BITMASK_IS_COPIED 2U

typedef struct DLManagedTensorVersioned {
  struct {
    uint32_t major;
    uint32_t minor;
  } version;
  void *manager_ctx;
  void (*deleter) (struct DLManagedTensorVersioned *self);
  uint64_t flags;
  DLTensor dl_tensor;
} DLManagedTensorVersioned;
#endif

/* Has no bits for a format that DLPack lacks. */
static inline DLDataType
xcorr_tensor_type_of (XcFormat format)
{
  static const DLDataType types[XC_N_FORMATS] = {
    [XC_FORMAT_U8] = { kDLUInt, 8, 1 },
    [XC_FORMAT_I8] = { kDLInt, 8, 1 },
    [XC_FORMAT_U16] = { kDLUInt, 16, 1 },
    [XC_FORMAT_I16] = { kDLInt, 16, 1 },
    [XC_FORMAT_U32] = { kDLUInt, 32, 1 },
    [XC_FORMAT_I32] = { kDLInt, 32, 1 },
    [XC_FORMAT_U64] = { kDLUInt, 64, 1 },
    [XC_FORMAT_I64] = { kDLInt, 64, 1 },
    [XC_FORMAT_F16] = { kDLFloat, 16, 1 },
    [XC_FORMAT_BF16] = { kDLBfloat, 16, 1 },
    [XC_FORMAT_F32] = { kDLFloat, 32, 1 },
    [XC_FORMAT_F64] = { kDLFloat, 64, 1 },
    [XC_FORMAT_CF16] = { kDLComplex, 32, 1 },
    [XC_FORMAT_CF32] = { kDLComplex, 64, 1 },
    [XC_FORMAT_CF64] = { kDLComplex, 128, 1 },
  };

  return types[format];
}
