#pragma once

#include <algorithm>
#include <span>
#include <vector>

#include "api/reading.h"
#include "image/plane.h"
#include "image/stop_check.h"

namespace inkling::image {

struct Pixel {
  uint16_t x;
  uint16_t y;
  uint8_t value;
};

// Some ink: all that hangs together, or a piece cut from that.
struct Blob {
  void Add(Pixel pixel);
  void Add(const Blob& other);

  int area() const { return static_cast<int>(pixels.size()); }

  std::vector<Pixel> pixels;
  Box box;
  int peak = 0;
};

// The sets of pixels from `least` up that touch, if only at a corner.
std::vector<Blob> BlobsOf(const Plane& plane, int least, const StopCheck& stop = {});

// The blob alone, in a plane of the size of its box.
Plane PlaneOfBlob(const Blob& blob);

constexpr int Right(const Box& box) { return box.x + box.width; }
constexpr int Bottom(const Box& box) { return box.y + box.height; }
constexpr int LongerSide(const Box& box) { return box.width > box.height ? box.width : box.height; }

// An empty box adds nothing.
constexpr Box Union(const Box& a, const Box& b) {
  if (a.width == 0 || b.width == 0) return a.width == 0 ? b : a;
  const int x = std::min(a.x, b.x);
  const int y = std::min(a.y, b.y);
  return {x, y, std::max(Right(a), Right(b)) - x, std::max(Bottom(a), Bottom(b)) - y};
}

// The room between two boxes; below zero, how far they overlap.
int GapAcross(const Box& a, const Box& b);
int GapDown(const Box& a, const Box& b);

}  // namespace inkling::image
