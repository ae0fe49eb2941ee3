#include "engine/train/distortion.h"

#include <algorithm>
#include <array>
#include <cmath>

namespace inkling {
namespace {

constexpr int kBorder = 2;  // Paper around the tile, so that sampling needs no bounds checks.
constexpr int kSheetSide = kTileSide + 2 * kBorder;
constexpr int kKnots = 6;  // Along each side of the elastic field.
constexpr float kCentre = (kTileSide - 1) / 2.0F;

using Sheet = std::array<std::array<float, kSheetSide>, kSheetSide>;
using Line = std::array<float, kTileSide>;
using Field = std::array<Line, kTileSide>;

// Moves each pixel towards the darkest (amount > 0) or the lightest of its neighbours.
Sheet WithStrokeWidth(TileView tile, float amount) {
  Sheet plain{};
  for (size_t y = 0; y < kTileSide; ++y) {
    std::copy_n(&tile[y * kTileSide], kTileSide, &plain[y + kBorder][kBorder]);
  }
  Sheet sheet{};
  const float sign = amount > 0 ? 1 : -1;
  for (int y = kBorder; y < kBorder + kTileSide; ++y) {
    for (int x = kBorder; x < kBorder + kTileSide; ++x) {
      const float own = plain[y][x];
      const float across = std::max(sign * plain[y][x - 1], sign * plain[y][x + 1]);
      const float along = std::max(sign * plain[y - 1][x], sign * plain[y + 1][x]);
      sheet[y][x] = own + amount * std::max(0.0F, std::max(across, along) - sign * own);
    }
  }
  return sheet;
}

// How much each knot counts at each pixel: a bell curve, scaled to keep the variance even.
const std::array<Line, kKnots>& KnotWeights() {
  static const auto table = [] {
    std::array<Line, kKnots> weights{};
    for (int pixel = 0; pixel < kTileSide; ++pixel) {
      float squares = 0;
      for (int knot = 0; knot < kKnots; ++knot) {
        const float distance =
            static_cast<float>(pixel * (kKnots - 1)) / (kTileSide - 1) - static_cast<float>(knot);
        weights[knot][pixel] = std::exp(-distance * distance);
        squares += weights[knot][pixel] * weights[knot][pixel];
      }
      for (Line& line : weights) line[pixel] /= std::sqrt(squares);
    }
    return weights;
  }();
  return table;
}

// One coordinate of the point that each pixel is taken from: a plane, plus the elastic field.
Field Sources(float per_x, float per_y, const Distortion& limits, Random& random) {
  const float middle = kCentre + kBorder + random.PlusMinus(limits.shift);
  Field field{};
  for (int y = 0; y < kTileSide; ++y) {
    for (int x = 0; x < kTileSide; ++x) {
      field[y][x] = middle + per_x * (static_cast<float>(x) - kCentre) +
                    per_y * (static_cast<float>(y) - kCentre);
    }
  }
  for (const Line& down : KnotWeights()) {
    Line line{};
    for (const Line& across : KnotWeights()) {
      const float knot = random.PlusMinus(limits.elastic);
      for (int x = 0; x < kTileSide; ++x) line[x] += knot * across[x];
    }
    for (int y = 0; y < kTileSide; ++y) {
      for (int x = 0; x < kTileSide; ++x) field[y][x] += down[y] * line[x];
    }
  }
  return field;
}

float Sample(const Sheet& sheet, float x, float y) {
  x = std::min(std::max(x, 0.0F), kSheetSide - 2.0F);
  y = std::min(std::max(y, 0.0F), kSheetSide - 2.0F);
  const int left = static_cast<int>(x);
  const int top = static_cast<int>(y);
  const auto mix = [](float a, float b, float t) { return a + t * (b - a); };
  const float right_share = x - static_cast<float>(left);
  return mix(mix(sheet[top][left], sheet[top][left + 1], right_share),
             mix(sheet[top + 1][left], sheet[top + 1][left + 1], right_share),
             y - static_cast<float>(top));
}

}  // namespace

void Distort(TileView tile, const Distortion& limits, Random& random, MutableTileView out) {
  const Sheet sheet = WithStrokeWidth(tile, random.PlusMinus(limits.stroke));
  const float angle = random.PlusMinus(limits.rotation);
  const float shear = random.PlusMinus(limits.shear);
  const float wide = 1 + random.PlusMinus(limits.stretch);
  const float tall = 1 + random.PlusMinus(limits.stretch);
  const Field xs = Sources(wide * std::cos(angle), shear - wide * std::sin(angle), limits, random);
  const Field ys = Sources(tall * std::sin(angle), tall * std::cos(angle), limits, random);
  for (int y = 0; y < kTileSide; ++y) {
    for (int x = 0; x < kTileSide; ++x) {
      // NOLINTNEXTLINE(bugprone-incorrect-roundings): the value is never negative.
      out[y * kTileSide + x] = static_cast<uint8_t>(Sample(sheet, xs[y][x], ys[y][x]) + 0.5F);
    }
  }
}

}  // namespace inkling
