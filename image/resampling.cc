#include "image/resampling.h"

#include <algorithm>
#include <cmath>

#include "image/wide_vectors.h"

namespace inkling::image {
namespace {

// The old pixels along one axis that make up each new one, and their weights.
class Taps {
 public:
  Taps(int from, int to) : Taps(from, to, 0, static_cast<double>(from) / to) {}
  Taps(int from, int to, double start, double step)
      : reach_(std::max(1.0, step)),
        firsts_(to),
        weights_(std::min(from, static_cast<int>(std::ceil(2 * reach_))), to) {
    for (int i = 0; i < to; ++i) {
      const double centre = std::clamp(start + (i + 0.5) * step - 0.5, 0.0, from - 1.0);
      firsts_[i] = std::clamp(static_cast<int>(std::floor(centre - reach_)) + 1, 0, from - count());
      float total = 0;
      for (int k = 0; k < count(); ++k) {
        weights_[i][k] = std::max(0.0, reach_ - std::abs(firsts_[i] + k - centre));
        total += weights_[i][k];
      }
      for (int k = 0; k < count(); ++k) weights_[i][k] /= total;
    }
  }

  int count() const { return weights_.width; }
  int first(int i) const { return firsts_[i]; }
  float weight(int i, int k) const { return weights_[i][k]; }

 private:
  double reach_;
  std::vector<int> firsts_;
  PlaneOf<float> weights_;
};

using Mix = std::array<float, 4>;

template <typename Colour>
void AddTo(Mix& mix, const Colour& colour, float weight) {
  for (int c = 0; c < 4; ++c) mix[c] += weight * static_cast<float>(colour[c]);
}

INKLING_WIDE_VECTORS void MixRows(const Plane& plane, const Taps& down, int y, int first, int end,
                                  float* row) {
  std::fill(row + first, row + end, 0.5F);  // Rounds.
  for (int k = 0; k < down.count(); ++k) {
    const uint8_t* const old = plane[down.first(y) + k];
    const float weight = down.weight(y, k);
    for (int x = first; x < end; ++x) row[x] += weight * static_cast<float>(old[x]);
  }
}

void MixColumns(const float* row, const Taps& across, int first, int end, uint8_t* __restrict out) {
  const auto mix = [&](auto count) {
    for (int x = first; x < end; ++x) {
      const float* const mixed = row + across.first(x);
      float sum = 0;
      for (int k = 0; k < count; ++k) sum += across.weight(x, k) * mixed[k];
      out[x] = static_cast<uint8_t>(sum);
    }
  };
  // The usual counts are worth unrolling.
  if (across.count() == 2) return mix(std::integral_constant<int, 2>());
  if (across.count() == 3) return mix(std::integral_constant<int, 3>());
  if (across.count() == 4) return mix(std::integral_constant<int, 4>());
  mix(across.count());
}

}  // namespace

Plane Sampled(const Plane& plane, const Sampling& sampling, int width, int height) {
  constexpr float kStair = 0.5F;  // A slope is a flight of stairs, each this many new rows high.
  const Taps across(plane.width, width, sampling.left, sampling.across);
  const float stair_width =
      kStair * sampling.down / sampling.across / std::max(std::abs(sampling.slope), 1e-6F);
  const int columns = std::max(1, static_cast<int>(std::min<float>(stair_width, width)));
  Plane result(width, height);
  std::vector<float> row(plane.width);
  for (int first = 0; first < width; first += columns) {
    const int end = std::min(width, first + columns);
    const float sunk = sampling.slope * sampling.across * static_cast<float>(first + end) / 2;
    const Taps down(plane.height, height, sampling.top + sunk, sampling.down);
    for (int y = 0; y < height; ++y) {
      MixRows(plane, down, y, across.first(first), across.first(end - 1) + across.count(),
              row.data());
      MixColumns(row.data(), across, first, end, result[y]);
    }
  }
  return result;
}

PlaneOf<Rgba> Resampled(const PlaneOf<Rgba>& plane, int width, int height, const StopCheck& stop) {
  const Taps across(plane.width, width);
  const Taps down(plane.height, height);
  PlaneOf<Rgba> result(width, height);
  std::vector<Mix> row(plane.width);
  for (int y = 0; y < height && !stop.Stopped(); ++y) {
    std::ranges::fill(row, Mix{});
    for (int k = 0; k < down.count(); ++k) {
      const Rgba* const old = plane[down.first(y) + k];
      for (int x = 0; x < plane.width; ++x) AddTo(row[x], old[x], down.weight(y, k));
    }
    for (int x = 0; x < width; ++x) {
      Mix mix = {0.5F, 0.5F, 0.5F, 0.5F};  // Rounds.
      for (int k = 0; k < across.count(); ++k)
        AddTo(mix, row[across.first(x) + k], across.weight(x, k));
      for (int c = 0; c < 4; ++c) result[y][x][c] = static_cast<uint8_t>(mix[c]);
    }
  }
  return result;
}

}  // namespace inkling::image
