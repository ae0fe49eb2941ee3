#pragma once

#include <bit>
#include <cstdint>

#include "image/plane.h"

namespace inkling::image {

// One bit for each pixel, so that a search passes over paper a word at a time.
class Mask {
 public:
  // Of the values from `least` up. All round the plane the bits are 0.
  Mask(const Plane& plane, int least);

  bool At(int x, int y) const { return (Row(y)[x / kBits] >> x % kBits & 1) != 0; }

  // These call visit(x), from left to right.
  void ForEachOne(int y, auto visit) const {
    ForEachIn([row = Row(y)](int i) { return row[i]; }, visit);
  }
  // Where a pixel differs from the one above it. `y` may be the plane's height.
  void ForEachChangeDown(int y, auto visit) const {
    ForEachIn([row = Row(y), above = Row(y - 1)](int i) { return row[i] ^ above[i]; }, visit);
  }

  // Calls visit(first, end) for each run of ones.
  void ForEachRun(int y, auto visit) const {
    const auto changes = [row = Row(y)](int i) {
      return row[i] ^ (row[i] << 1 | (i > 0 ? row[i - 1] >> (kBits - 1) : 0));
    };
    ForEachIn(changes, [&, first = -1](int x) mutable {
      if (first >= 0) visit(first, x);
      first = first < 0 ? x : -1;
    });
  }

 private:
  static constexpr int kBits = 64;

  const uint64_t* Row(int y) const { return words_[y + 1]; }

  void ForEachIn(auto word_at, auto visit) const {
    for (int i = 0; i < words_.width; ++i) {
      for (uint64_t word = word_at(i); word != 0; word &= word - 1)
        visit(i * kBits + std::countr_zero(word));
    }
  }

  PlaneOf<uint64_t> words_;
};

}  // namespace inkling::image
