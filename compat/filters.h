#pragma once

#include <algorithm>

#include "image/filters.h"

namespace inkling::image {

// 1 where the value is at least that, else 0.
inline Plane MaskOf(const Plane& plane, int least) {
  Plane mask(plane.width, plane.height);
  std::ranges::transform(plane.values, mask.values.begin(),
                         [=](int value) -> uint8_t { return value >= least ? 1 : 0; });
  return mask;
}

}  // namespace inkling::image
