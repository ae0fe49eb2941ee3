// Small tools for planes of bytes.
#pragma once

#include <array>
#include <cstddef>
#include <utility>

#include "image/plane.h"

namespace inkling::image {

// The largest, or the smallest, value in the square around each pixel, as far as it is inside.
Plane Dilated(const Plane& plane, int radius);
Plane Eroded(const Plane& plane, int radius);

// The smallest value and the largest.
std::pair<uint8_t, uint8_t> RangeOf(const Plane& plane);

// With the weights 1, 2, 1 each way.
Plane Blurred(const Plane& plane);

Plane Transposed(const Plane& plane);

// Between pixels, whose centres are at whole numbers. Outside it is 0.
float SampleAt(const Plane& plane, float x, float y);

// The mean width of the strokes of some ink: twice its area over the length of its outline.
float StrokeWidth(const Plane& ink);

class Histogram {
 public:
  void Add(uint8_t value, uint32_t times = 1) {
    counts_[value] += times;
    total_ += times;
  }
  void Add(const Plane& plane);

  size_t total() const { return total_; }
  // The value with this share of all below it, of those from `least` up. Without any, 0.
  int Quantile(double share, int least = 0) const;

 private:
  std::array<uint32_t, 256> counts_{};
  size_t total_ = 0;
};

}  // namespace inkling::image
