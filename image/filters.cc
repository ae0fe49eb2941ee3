#include "image/filters.h"

#include <algorithm>
#include <cmath>
#include <functional>
#include <numeric>
#include <span>

#include "image/wide_vectors.h"

namespace inkling::image {
namespace {

// Each pass doubles the run of pixels that a value stands for, and is a plain loop over bytes.
template <typename Pick>
Plane Extremes(const Plane& plane, int radius, uint8_t neutral, Pick pick) {
  const int across = std::min(radius, plane.width);
  const int down = std::min(radius, plane.height);
  Plane from(plane.width + 2 * across, plane.height + 2 * down, neutral);
  for (int y = 0; y < plane.height; ++y)
    std::copy_n(plane[y], plane.width, from[y + down] + across);
  Plane to = from;
  for (const auto& [stride, window] : {std::pair{1, 2 * across + 1}, {from.width, 2 * down + 1}}) {
    for (int run = 1; run < window; run += std::min(run, window - run)) {
      const size_t shift = static_cast<size_t>(std::min(run, window - run)) * stride;
      const uint8_t* __restrict const in = from.values.data();
      uint8_t* __restrict const out = to.values.data();
      const size_t count = from.values.size() - shift;
      for (size_t i = 0; i < count; ++i) out[i] = pick(in[i], in[i + shift]);
      std::swap(from, to);
    }
  }
  Plane result(plane.width, plane.height);
  for (int y = 0; y < plane.height; ++y) std::copy_n(from[y], plane.width, result[y]);
  return result;
}

}  // namespace

INKLING_WIDE_VECTORS Plane Dilated(const Plane& plane, int radius) {
  return Extremes(plane, radius, 0, [](uint8_t a, uint8_t b) { return a > b ? a : b; });
}

INKLING_WIDE_VECTORS Plane Eroded(const Plane& plane, int radius) {
  return Extremes(plane, radius, 255, [](uint8_t a, uint8_t b) { return a < b ? a : b; });
}

INKLING_WIDE_VECTORS std::pair<uint8_t, uint8_t> RangeOf(const Plane& plane) {
  uint8_t least = UINT8_MAX;
  uint8_t most = 0;
  for (const uint8_t value : plane.values) {
    least = value < least ? value : least;
    most = value > most ? value : most;
  }
  return {least, most};
}

INKLING_WIDE_VECTORS Plane Blurred(const Plane& plane) {
  const int width = plane.width;
  Plane blurred(width, plane.height);
  std::vector<uint16_t> sums(width + 2);
  for (int y = 0; y < plane.height; ++y) {
    const uint8_t* const above = plane[std::max(y - 1, 0)];
    const uint8_t* const own = plane[y];
    const uint8_t* const below = plane[std::min(y + 1, plane.height - 1)];
    uint16_t* const row = sums.data();
    uint8_t* const out = blurred[y];
    for (int x = 0; x < width; ++x) row[x + 1] = above[x] + 2 * own[x] + below[x];
    row[0] = row[1];
    row[width + 1] = row[width];
    for (int x = 0; x < width; ++x) out[x] = (row[x] + 2 * row[x + 1] + row[x + 2] + 8) / 16;
  }
  return blurred;
}

Plane Transposed(const Plane& plane) {
  Plane turned(plane.height, plane.width);
  constexpr int kBand = 32;  // Rows, which stay in the cache.
  const size_t width = plane.width;
  for (int top = 0; top < plane.height; top += kBand) {
    const int rows = std::min(kBand, plane.height - top);
    for (int x = 0; x < turned.height; ++x) {
      const uint8_t* const in = plane[top] + x;
      uint8_t* const out = turned[x] + top;
#pragma GCC unroll 8
      for (int y = 0; y < rows; ++y) out[y] = in[y * width];
    }
  }
  return turned;
}

float SampleAt(const Plane& plane, float x, float y) {
  if (!(x > -1 && y > -1)) return 0;
  const int left = static_cast<int>(x + 1) - 1;
  const int top = static_cast<int>(y + 1) - 1;
  const auto at = [&](int column, int row) -> float {
    return plane.Has(column, row) ? plane[row][column] : 0;
  };
  const auto mix = [](float a, float b, float t) { return a + t * (b - a); };
  const float right_share = x - static_cast<float>(left);
  return mix(mix(at(left, top), at(left + 1, top), right_share),
             mix(at(left, top + 1), at(left + 1, top + 1), right_share),
             y - static_cast<float>(top));
}

INKLING_WIDE_VECTORS float StrokeWidth(const Plane& ink) {
  std::vector<float> above(ink.width + 2);  // Both have paper on either side.
  std::vector<float> own(ink.width + 2);
  std::vector<float> outline(ink.width + 1);  // For each column, so that the loop vectorises.
  for (int y = 0; y <= ink.height; ++y) {
    std::swap(above, own);
    y < ink.height ? std::copy_n(ink[y], ink.width, own.begin() + 1)
                   : std::fill_n(own.begin(), own.size(), 0.0F);
    for (size_t x = 0; x < outline.size(); ++x) {
      const float rising = above[x + 1] - own[x];
      const float falling = own[x + 1] - above[x];
      outline[x] += std::sqrt((rising * rising + falling * falling) / 2);
    }
  }
  const auto area =
      static_cast<float>(std::accumulate(ink.values.begin(), ink.values.end(), uint64_t{0}));
  return area > 0 ? 2 * area / std::reduce(outline.begin(), outline.end()) : 1;
}

// Paper has long runs of one value, and each count would wait for the last. So four take turns.
void Histogram::Add(const Plane& plane) {
  std::array<std::array<uint32_t, 256>, 4> parts{};
  const std::span values(plane.values);
  const size_t whole = values.size() / parts.size() * parts.size();
  for (size_t i = 0; i < whole; i += parts.size()) {
    for (size_t k = 0; k < parts.size(); ++k) ++parts[k][values[i + k]];
  }
  for (const auto& part : parts)
    std::ranges::transform(counts_, part, counts_.begin(), std::plus());
  total_ += whole;
  for (const uint8_t value : values.subspan(whole)) Add(value);
}

int Histogram::Quantile(double share, int least) const {
  const size_t count =
      std::accumulate(counts_.begin() + std::min(least, 256), counts_.end(), size_t{0});
  size_t seen = 0;
  for (int value = least; value < 256; ++value) {
    seen += counts_[value];
    if (seen > 0 && static_cast<double>(seen) >= share * static_cast<double>(count)) return value;
  }
  return 0;
}

}  // namespace inkling::image
