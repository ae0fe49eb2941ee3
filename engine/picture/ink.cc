#include "engine/picture/ink.h"

#include <algorithm>
#include <cmath>

#include "engine/picture/blobs.h"
#include "engine/picture/filters.h"
#include "engine/picture/rules.h"

namespace inkling {
namespace {

constexpr int kLeastContrast = 10;
constexpr int kLeastRadius = 6;

// So that about `count` pixels are visited along the shorter way.
int StrideFor(const Plane& plane, int count) {
  return std::max(1, static_cast<int>(std::sqrt(plane.values.size())) / count);
}

// The median difference between neighbours.
int GrainOf(const Plane& grey) {
  Histogram steps;
  const int stride = StrideFor(grey, 32);
  for (int y = 0; y < grey.height; y += stride) {
    for (int x = 1; x < grey.width; x += stride) steps.Add(std::abs(grey[y][x] - grey[y][x - 1]));
  }
  return steps.Quantile(0.4);
}

// Ink is what differs from most of a ring around it, which the edge of a shadow does not. Where fat
// strokes leave that in doubt, the corners and the border are paper.
bool IsInkLight(const Plane& grey) {
  const int reach = std::max(2, std::min(grey.width, grey.height) / 5);
  const int corner = (reach * 3 + 2) / 4;
  const auto at = [&](int x, int y) {
    return grey[std::clamp(y, 0, grey.height - 1)][std::clamp(x, 0, grey.width - 1)];
  };
  double cubes = 0;
  double sizes = 1;
  Histogram all;
  const int stride = StrideFor(grey, grey.values.size() > 40'000 ? 160 : 22);
  for (int y = 0; y < grey.height; y += stride) {
    for (int x = y / stride % stride; x < grey.width; x += stride) {
      const std::array<uint8_t, 8> ring = {at(x - reach, y),           at(x + reach, y),
                                           at(x, y - reach),           at(x, y + reach),
                                           at(x - corner, y - corner), at(x + corner, y - corner),
                                           at(x - corner, y + corner), at(x + corner, y + corner)};
      const uint8_t own = grey[y][x];
      all.Add(own);
      if (std::ranges::count_if(ring, [&](int other) { return std::abs(other - own) > 3; }) < 5)
        continue;
      std::array<uint8_t, 8> sorted = ring;
      std::ranges::sort(sorted);
      const double difference = own - std::clamp(own, sorted[3], sorted[4]);
      cubes += difference * difference * difference;
      sizes += std::abs(difference * difference * difference);
    }
  }
  double border = 0;
  for (int i = 0; i < 16; ++i) {
    const int x = i * (grey.width - 1) / 15;
    const int y = i * (grey.height - 1) / 15;
    const int weight = i < 2 || i > 13 ? 3 : 1;
    border +=
        weight * (at(x, 0) + at(x, grey.height - 1) + at(0, y) + at(grey.width - 1, y)) / 96.0;
  }
  const double darkest = std::ranges::min(grey.values);
  const double lightest = std::ranges::max(grey.values);
  const double by_border =
      (darkest + lightest - border - all.Quantile(0.5)) / (lightest - darkest + 1);
  return cubes / sizes + 0.7 * by_border > 0;
}

// The lengths of the dark runs that have a sharp edge on both sides, along some rows.
void AddRuns(const Plane& grey, Histogram& runs) {
  const int stride = 1 + grey.height / 48;
  int steepest = 0;
  for (int y = 0; y < grey.height; y += stride) {
    const uint8_t* const row = grey[y];
    for (int x = 2; x < grey.width; ++x)
      steepest = std::max(steepest, std::abs(row[x] - row[x - 2]));
  }
  const int edge = std::max(kLeastContrast / 2, steepest / 3);
  const int unit = 1 + std::max(grey.width, grey.height) / 256;
  for (int y = 0; y < grey.height; y += stride) {
    const uint8_t* const row = grey[y];
    for (int x = 2, start = -1; x < grey.width; ++x) {
      const int step = row[x] - row[x - 2];
      if (step <= -edge && start < 0) start = x;
      if (step >= edge && start >= 0)
        runs.Add(std::min(255, (x - std::exchange(start, -1)) / unit));
    }
  }
}

// A square this far around a pixel always reaches paper.
int PaperRadius(const Plane& grey) {
  Histogram across;
  Histogram down;
  AddRuns(grey, across);
  AddRuns(Transposed(grey), down);
  const int most = std::max(kLeastRadius, std::min(grey.width, grey.height) / 2);
  if (across.total() + down.total() == 0) return most;
  const int unit = 1 + std::max(grey.width, grey.height) / 256;
  const int run = unit * (1 + std::max(across.Quantile(0.8), down.Quantile(0.8)));
  return std::clamp(std::max(run + run / 4, most / 8), kLeastRadius, most);
}

// How much darker than the paper around it each pixel is. A shadow dims ink and paper alike.
Plane ContrastOf(const Plane& grey, bool lit) {
  const int radius = PaperRadius(grey);
  Plane contrast = Eroded(Dilated(grey, radius), radius);
  const float brightest = std::ranges::max(contrast.values);
  std::array<uint16_t, 256> gains{};
  for (int paper = 0; paper < 256; ++paper) {
    gains[paper] = static_cast<uint16_t>(
        256 * (lit ? std::clamp(brightest / static_cast<float>(paper + 1), 1.0F, 2.5F) : 1));
  }
  std::ranges::transform(
      contrast.values, grey.values, contrast.values.begin(),
      [&](int paper, int own) { return std::min(255, (paper - own) * gains[paper] >> 8); });
  return contrast;
}

struct Levels {
  int paper = 0;
  int faint = 0;   // Ink reaches down to this,
  int strong = 0;  // if it is joined to some that reaches this.
  int full = 0;
};

std::optional<Levels> LevelsOf(const Plane& contrast) {
  Histogram all;
  for (const uint8_t value : contrast.values) all.Add(value);
  const double few = std::max(3, std::min(contrast.width, contrast.height) / 8);
  const int top = all.Quantile(1 - std::min(0.5, few / static_cast<double>(all.total())));
  const int half = (top + all.Quantile(0.2)) / 2;

  const Plane near = Dilated(contrast, all.total() > 1600 ? 2 : 1);
  Histogram paper;
  const size_t stride = 1 + 2 * (all.total() / 4000);
  for (size_t i = 0; i < all.total(); i += stride) {
    if (near.values[i] <= half) paper.Add(contrast.values[i]);
  }
  Levels levels{.paper = paper.Quantile(0.5), .full = all.Quantile(0.8, half)};
  const int grain = paper.Quantile(0.9) - levels.paper;
  const int range = levels.full - levels.paper;
  // Noise leaves no paper between its strong pixels, or is hardly stronger than that.
  const bool crowded = all.total() > 400 && paper.total() * stride < all.total() / 12;
  if (range < std::max(kLeastContrast, 3 * grain) || crowded) return std::nullopt;
  levels.faint = levels.paper + std::clamp(5 * grain / 2, range / 5, range * 11 / 20);
  levels.strong = std::max(levels.faint + grain, levels.paper + range * 2 / 5);
  return levels;
}

}  // namespace

Plane InkOf(Plane grey) {
  if (std::min(grey.width, grey.height) >= 24 && GrainOf(grey) >= 3) grey = Blurred(grey);
  const bool light = IsInkLight(grey);
  if (light) std::ranges::transform(grey.values, grey.values.begin(), std::bit_not<uint8_t>());
  Plane contrast = ContrastOf(grey, !light);
  std::optional<Levels> levels = LevelsOf(contrast);
  if (levels && EraseRules(contrast, levels->faint, levels->paper)) levels = LevelsOf(contrast);
  Plane ink(grey.width, grey.height);
  if (!levels) return ink;

  // A pale stroke is brought up to full strength, unless it is all but invisible.
  const int range = levels->full - levels->paper;
  for (const Blob& blob : BlobsOf(contrast, levels->faint)) {
    if (blob.peak < levels->strong) continue;
    const int own = std::clamp((blob.peak - levels->paper) * 7 / 8, range / 2, range);
    for (const Pixel pixel : blob.pixels) {
      ink[pixel.y][pixel.x] = std::clamp((pixel.value - levels->paper) * 255 / own, 1, 255);
    }
  }
  return ink;
}

}  // namespace inkling
