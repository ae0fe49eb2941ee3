#include "engine/data/drawing.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <complex>

#include "engine/base/random.h"
#include "engine/base/tile.h"

namespace inkling {
namespace {

using Point = std::complex<float>;  // x to the right, y down.
using Stroke = std::vector<Point>;  // The pen curves smoothly through these.
using Glyph = std::vector<Stroke>;

constexpr float kGlyphSide = 10;  // Glyphs are designed in a square of this side.
constexpr float kInkSide = 20;    // MNIST fits a digit into this many pixels.
constexpr int kStepsPerCurve = 4;

const Glyph& GlyphOf(size_t digit) {
  static const std::array<Glyph, kDigitCount> glyphs = {{
      {{{5, 0}, {2.2, 2}, {1.6, 6.5}, {4.6, 10}, {8, 7.5}, {8.2, 2.5}, {5, 0}}},
      {{{5.3, 0}, {5, 5}, {4.7, 10}}},
      {{{2, 2}, {4.6, 0}, {7.4, 2}, {5.8, 6}, {1.5, 9.7}}, {{1.5, 9.7}, {5, 9.4}, {9, 9.6}}},
      {{{2, 1}, {5, 0}, {7.3, 2}, {4.2, 4.6}}, {{4.2, 4.6}, {7.8, 6.4}, {6.2, 9.5}, {1.8, 9.2}}},
      {{{2.8, 0.3}, {1.5, 5.6}}, {{1.5, 5.6}, {8.6, 5.3}}, {{7.2, 0}, {6.8, 5}, {6.6, 10}}},
      {{{8.6, 0}, {3.2, 0.5}},
       {{3.2, 0.5}, {2.6, 4.4}},
       {{2.6, 4.4}, {6, 4.2}, {7.6, 7}, {5.2, 9.9}, {1.8, 9}}},
      {{{6.6, 0}, {3.4, 3}, {2.3, 7.4}, {4.6, 10}, {7.6, 8}, {6.4, 5.4}, {2.8, 7.4}}},
      {{{1.4, 0.5}, {5, 0.4}, {8.4, 0.2}}, {{8.4, 0.2}, {6, 5}, {4.2, 10}}},
      {{{7.4, 1},
        {4.8, 0},
        {2.6, 2},
        {5, 4.8},
        {7.2, 7.8},
        {4.8, 10},
        {2.6, 8},
        {5, 4.8},
        {7.4, 1}}},
      {{{7.4, 1.4}, {5, 0}, {2.3, 2.4}, {3.8, 4.9}, {7.4, 2.8}}, {{7.5, 1.2}, {7, 5.5}, {6.4, 10}}},
  }};
  return glyphs.at(digit);
}

// A Catmull-Rom spline through the points, as short straight lines.
Stroke Smooth(const Stroke& points) {
  Stroke line = {points.front()};
  for (size_t i = 0; i + 1 < points.size(); ++i) {
    const Point a = points[i == 0 ? 0 : i - 1];
    const Point b = points[i];
    const Point c = points[i + 1];
    const Point d = points[std::min(i + 2, points.size() - 1)];
    for (int step = 1; step <= kStepsPerCurve; ++step) {
      const float t = static_cast<float>(step) / kStepsPerCurve;
      const Point bend = 2.0F * a - 5.0F * b + 4.0F * c - d + t * (3.0F * (b - c) + d - a);
      line.push_back(b + 0.5F * t * (c - a + t * bend));
    }
  }
  return line;
}

// The glyph with a writer's slant, width and wobble, in pixels.
Glyph Handwrite(const Glyph& glyph, float pen_radius, Random& random) {
  const float scale = (kInkSide - 2 * pen_radius) / kGlyphSide;
  const float slant = random.Between(-0.1F, 0.3F);
  const float width = random.Between(0.8F, 1.1F);
  const float wobble = random.PlusMinus(0.4F);
  const float phase = random.PlusMinus(3.2F);
  Glyph written;
  for (const Stroke& stroke : glyph) {
    Stroke& line = written.emplace_back(Smooth(stroke));
    for (Point& point : line) {
      const float x = point.real();
      const float y = point.imag();
      point = scale * Point(width * x - slant * y + wobble * std::sin(0.6F * y + phase),
                            y + wobble * std::sin(0.5F * x - phase));
    }
  }
  return written;
}

Point CentreOfMass(const Glyph& glyph) {
  Point moment;
  float mass = 0;
  for (const Stroke& line : glyph) {
    for (size_t i = 1; i < line.size(); ++i) {
      const float length = std::abs(line[i] - line[i - 1]);
      moment += 0.5F * length * (line[i] + line[i - 1]);
      mass += length;
    }
  }
  return moment / mass;
}

void DrawLine(Point from, Point to, float radius, MutableTileView tile) {
  const auto pixels = [&](float a, float b) {
    return std::pair(std::max(0, static_cast<int>(std::min(a, b) - radius)),
                     std::min(kTileSide - 1, static_cast<int>(std::max(a, b) + radius + 1)));
  };
  const auto [left, right] = pixels(from.real(), to.real());
  const auto [top, bottom] = pixels(from.imag(), to.imag());
  const Point along = to - from;
  for (int y = top; y <= bottom; ++y) {
    for (int x = left; x <= right; ++x) {
      const Point offset = Point(static_cast<float>(x), static_cast<float>(y)) - from;
      const float dot = offset.real() * along.real() + offset.imag() * along.imag();
      const float t = std::clamp(dot / std::max(std::norm(along), 1e-6F), 0.0F, 1.0F);
      const float distance = std::sqrt(std::norm(offset - t * along));
      const float cover = std::clamp(radius + 0.5F - distance, 0.0F, 1.0F);
      uint8_t& pixel = tile[y * kTileSide + x];
      pixel = std::max(pixel, static_cast<uint8_t>(255 * cover));
    }
  }
}

void DrawDigit(size_t digit, Random random, MutableTileView tile) {
  const float pen_radius = random.Between(0.9F, 1.5F);
  const Glyph glyph = Handwrite(GlyphOf(digit), pen_radius, random);
  const Point shift = Point(kTileSide, kTileSide) / 2.0F - CentreOfMass(glyph);
  for (const Stroke& line : glyph) {
    for (size_t i = 1; i < line.size(); ++i) {
      DrawLine(line[i - 1] + shift, line[i] + shift, pen_radius, tile);
    }
  }
}

}  // namespace

LabelledTiles DrawDigits(size_t count, uint64_t seed) {
  LabelledTiles set{std::vector<uint8_t>(count * kTileBytes), std::vector<uint8_t>(count)};
  for (size_t i = 0; i < count; ++i) {
    set.labels[i] = i % kDigitCount;
    DrawDigit(set.labels[i], {seed, i}, TileAt(set.tiles, i));
  }
  return set;
}

}  // namespace inkling
