#include "engine/picture/polarity.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "engine/picture/filters.h"

namespace inkling {
namespace {

constexpr int kLeastEdge = 5;

// The lengths of the dark runs, and of the light ones, that have a sharp edge on both sides.
class Runs {
 public:
  explicit Runs(const Plane& grey) : unit_(1 + std::max(grey.width, grey.height) / 512) {
    Add(grey.values.data(), grey.height, grey.width, grey.width, 1);
    Add(grey.values.data(), grey.width, grey.height, 1, grey.width);
  }

  // 0 without any.
  int Length(bool light, double share) const {
    const Histogram& runs = lengths_[light ? 1 : 0];
    return runs.total() == 0 ? 0 : unit_ * (1 + runs.Quantile(share));
  }

 private:
  void Add(const uint8_t* values, int lines, int length, size_t line_pitch, size_t pitch) {
    const int stride = 1 + lines / (lines > 256 ? 64 : 24);
    const auto step_at = [&](int line, int x) {
      return values[line * line_pitch + x * pitch] - values[line * line_pitch + (x - 2) * pitch];
    };
    int steepest = 0;
    for (int line = 0; line < lines; line += stride) {
      for (int x = 2; x < length; ++x) steepest = std::max(steepest, std::abs(step_at(line, x)));
    }
    const int edge = std::max(kLeastEdge, steepest / 3);
    for (int line = 0; line < lines; line += stride) {
      int start = 0;
      int way = 0;  // Of the last edge.
      for (int x = 2, before = 0; x < length; ++x) {
        const int step = step_at(line, x);
        const int now = step / edge == 0 ? 0 : step / std::abs(step);
        if (std::exchange(before, now) == now || now == 0) continue;
        if (now == -way) lengths_[now < 0 ? 1 : 0].Add(std::min(255, (x - start - 1) / unit_));
        start = x;
        way = now;
      }
    }
  }

  int unit_;
  std::array<Histogram, 2> lengths_;
};

// Beyond its edges the picture is mirrored, so that the edge of a box stays thin there.
int At(const Plane& grey, int x, int y) {
  const auto mirrored = [](int i, int size) {
    return std::clamp(i < size ? std::abs(i) : 2 * size - 2 - i, 0, size - 1);
  };
  return grey[mirrored(y, grey.height)][mirrored(x, grey.width)];
}

// The value at a point of the border, or a little inside it if a box's edge lies there.
int AtBorder(const Plane& grey, int x, int y) {
  const int side = std::min(grey.width, grey.height);
  const int rim = side < 40 ? 0 : 2 + side / 40;
  std::array<int, 3> values{};
  for (int i = 0; i < 3; ++i) {
    values[i] = grey[std::clamp(y, i * rim, grey.height - 1 - i * rim)]
                    [std::clamp(x, i * rim, grey.width - 1 - i * rim)];
  }
  std::ranges::sort(values);
  return values[1];
}

// From -1 to 1: whether what is thin is dark or light. A pixel is in something thin if it differs
// from both ends of two lines through it, which one at a shadow's edge or a sheet's corner does
// not.
double SkewOf(const Plane& grey, int reach, Histogram& all) {
  const int corner = (reach * 3 + 2) / 4;
  const std::array<std::pair<int, int>, 4> ways = {
      {{reach, 0}, {0, reach}, {corner, corner}, {corner, -corner}}};
  const auto side = static_cast<int>(std::sqrt(grey.values.size()));
  const int stride = std::max(1, side / (side > 200 ? 160 : 24));
  double cubes = 0;
  double sizes = 1;
  for (int y = 0; y < grey.height; y += stride) {
    for (int x = y / stride % stride; x < grey.width; x += stride) {
      const int own = grey[y][x];
      all.Add(own);
      std::array<int, 4> differences{};
      for (size_t i = 0; i < ways.size(); ++i) {
        const int one = At(grey, x + ways[i].first, y + ways[i].second);
        const int other = At(grey, x - ways[i].first, y - ways[i].second);
        differences[i] = own - std::clamp(own, std::min(one, other), std::max(one, other));
      }
      if (std::ranges::count(differences, 0) > 2) continue;
      std::ranges::sort(differences);
      const double difference = std::min(0, differences[1]) + std::max(0, differences[2]);
      cubes += difference * difference * difference;
      sizes += std::abs(difference * difference * difference);
    }
  }
  return cubes / sizes;
}

}  // namespace

Polarity PolarityOf(const Plane& grey) {
  const Runs runs(grey);
  const int side = std::min(grey.width, grey.height);
  int thinnest = side;
  for (const bool light : {false, true}) {
    if (const int length = runs.Length(light, 0.6); length > 0)
      thinnest = std::min(thinnest, length);
  }
  Histogram all;
  const double skew =
      SkewOf(grey, std::max(2, std::min(side / 5, std::max(side / 12, 2 * thinnest))), all);

  // Where strokes are fat, the border and the commonest value say more, as both are paper.
  const auto at = [&](int x, int y) { return AtBorder(grey, x, y); };
  double border = 0;
  for (int i = 0; i < 16; ++i) {
    const int x = i * (grey.width - 1) / 15;
    const int y = i * (grey.height - 1) / 15;
    border += (i < 2 || i > 13 ? 3 : 1) *
              (at(x, 0) + at(x, grey.height) + at(0, y) + at(grey.width, y)) / 96.0;
  }
  const double darkest = std::ranges::min(grey.values);
  const double lightest = std::ranges::max(grey.values);
  const double by_border =
      (darkest + lightest - border - all.Quantile(0.5)) / (lightest - darkest + 1);
  bool light = skew + (10 * thinnest < side ? 0.3 : 0.7) * by_border > 0;

  // The hole of a fat 0 that fills its picture looks like ink. But it is wider than a stroke, and
  // the corners look like it too.
  const auto inked = [&](int x, int y) { return (2.0 * at(x, y) > darkest + lightest) == light; };
  const int width = runs.Length(light, 0.5);
  if (inked(0, 0) && inked(grey.width, 0) && inked(0, grey.height) &&
      inked(grey.width, grey.height) && (width == 0 || 9 * width >= side)) {
    light = !light;
  }
  return {light, runs.Length(light, 0.8)};
}

}  // namespace inkling
