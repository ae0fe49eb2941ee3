// What the emulations of the general kernel and of the strip kernel share.
#pragma once

#include <cuda_fp16.h>

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <vector>

#include "base/arithmetic.h"

namespace inkling::engine {

template <typename T>
T ReadConstant(const char* address) {
  return *reinterpret_cast<const T*>(address);
}

inline uint32_t PackHalves(float first, float second) {
  return __half_raw(__float2half(first)).x | uint32_t{__half_raw(__float2half(second)).x} << 16;
}

inline float2 UnpackHalves(uint32_t pair) {
  return {__half2float(__half_raw{static_cast<uint16_t>(pair)}),
          __half2float(__half_raw{static_cast<uint16_t>(pair >> 16)})};
}

inline float Larger(float a, float b) { return std::isnan(b) ? b : std::max(a, b); }
inline float Smaller(float a, float b) { return std::isnan(b) ? b : std::min(a, b); }

inline uint32_t LargerHalves(uint32_t a, uint32_t b) {
  return PackHalves(Larger(UnpackHalves(a).x, UnpackHalves(b).x),
                    Larger(UnpackHalves(a).y, UnpackHalves(b).y));
}

// Memory that is full of NaNs.
inline std::vector<uint4> Unwritten(int64_t bytes) {
  return std::vector<uint4>(DivideRoundingUp(bytes, sizeof(uint4)), {~0U, ~0U, ~0U, ~0U});
}

}  // namespace inkling::engine
