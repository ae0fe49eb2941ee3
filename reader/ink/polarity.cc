#include "reader/ink/polarity.h"

#include <algorithm>
#include <cmath>

#include "base/arithmetic.h"
#include "image/filters.h"
#include "image/mask.h"
#include "image/wide_vectors.h"

namespace inkling::reader {
namespace {

constexpr int kLeastEdge = 5;

// 1 where a line starts to rise or to fall steeply. The first step of each line must be 0.
INKLING_WIDE_VECTORS image::Plane EdgesOf(const image::PlaneOf<int16_t>& steps) {
  int16_t steepest = 0;
  for (const int16_t step : steps.values)
    steepest = std::max(steepest, static_cast<int16_t>(std::abs(step)));
  const auto edge = static_cast<int16_t>(std::max(kLeastEdge, steepest / 3));
  image::Plane edges(steps.width, steps.height);
  const int16_t* const in = steps.values.data();
  uint8_t* __restrict const out = edges.values.data();
  for (size_t i = 1, end = edges.values.size(); i < end; ++i) {
    const auto starts = [](bool now, bool before) { return static_cast<int>(now > before); };
    out[i] = starts(in[i] >= edge, in[i - 1] >= edge) | starts(in[i] <= -edge, in[i - 1] <= -edge);
  }
  return edges;
}

// The lengths of the dark runs, and of the light ones, that have a sharp edge on both sides.
class Runs {
 public:
  explicit Runs(const image::Plane& grey) : unit_(1 + std::max(grey.width, grey.height) / 512) {
    Add(grey.values.data(), grey.height, grey.width, grey.width, 1);
    Add(grey.values.data(), grey.width, grey.height, 1, grey.width);
  }

  // 0 without any.
  int Length(bool light, double share) const {
    const image::Histogram& runs = lengths_[light ? 1 : 0];
    return runs.total() == 0 ? 0 : unit_ * (1 + runs.Quantile(share));
  }

 private:
  void Add(const uint8_t* values, int lines, int length, size_t line_pitch, size_t pitch) {
    const int stride = 1 + lines / (lines > 256 ? 64 : 24);
    // Each line's steps over two pixels.
    image::PlaneOf<int16_t> steps(length, DivideRoundingUp(lines, stride));
    for (int line = 0; line < steps.height; ++line) {
      const uint8_t* const in = values + line * stride * line_pitch;
      int16_t* const out = steps[line];
      for (int x = 2; x < length; ++x) out[x] = in[x * pitch] - in[(x - 2) * pitch];
    }
    const image::Mask edges(EdgesOf(steps), 1);
    for (int line = 0; line < steps.height; ++line) {
      int start = 0;
      int way = 0;  // Of the last edge.
      edges.ForEachOne(line, [&](int x) {
        const int now = steps[line][x] > 0 ? 1 : -1;
        if (now == -way) lengths_[now < 0 ? 1 : 0].Add(std::min(255, (x - start - 1) / unit_));
        start = x;
        way = now;
      });
    }
  }

  int unit_;
  std::array<image::Histogram, 2> lengths_;
};

// Beyond its edges the picture is mirrored, so that the edge of a box stays thin there.
int Mirrored(int i, int size) {
  return std::clamp(i < size ? std::abs(i) : 2 * size - 2 - i, 0, size - 1);
}

// The value at a point of the border, or a little inside it if a box's edge lies there.
int AtBorder(const image::Plane& grey, int x, int y) {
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

// How far a value lies outside the range of two others, with its sign.
int Beyond(int own, int one, int other) {
  return own - std::min(std::max(own, std::min(one, other)), std::max(one, other));
}

// Some pixels, each with the two ends of four lines through it. They are gathered first so that
// the comparisons vectorise: as branches, nothing could predict them.
struct Samples {
  static constexpr int kMost = 256;

  // Adds the cubes of their differences to the sums, and empties the list.
  INKLING_WIDE_VECTORS void Flush() {
    for (int i = 0; i < count; ++i) {
      const auto beyond = [&](int line) { return Beyond(own[i], starts[line][i], ends[line][i]); };
      const int level = beyond(0);
      const int upright = beyond(1);
      const int falling = beyond(2);
      const int rising = beyond(3);
      // The middle two of the four.
      const int one = std::max(std::min(level, upright), std::min(falling, rising));
      const int other = std::min(std::max(level, upright), std::max(falling, rising));
      const int difference = std::min(0, std::min(one, other)) + std::max(0, std::max(one, other));
      const int cube = difference * difference * difference;
      cubes += cube;
      sizes += std::abs(cube);
    }
    count = 0;
  }

  using Values = std::array<int16_t, kMost>;
  Values own{};
  std::array<Values, 4> starts{};
  std::array<Values, 4> ends{};
  int count = 0;
  int64_t cubes = 0;
  int64_t sizes = 1;
};

// From -1 to 1: whether what is thin is dark or light. A pixel is in something thin if it differs
// from both ends of two lines through it, which one at a shadow's edge or a sheet's corner does
// not.
double SkewOf(const image::Plane& grey, int reach, image::Histogram& all) {
  const int corner = (reach * 3 + 2) / 4;
  const auto side = static_cast<int>(std::sqrt(grey.values.size()));
  const int stride = std::max(1, side / (side > 200 ? 160 : 24));
  std::vector<int> columns(grey.width + 2 * reach);
  for (int x = 0; x < std::ssize(columns); ++x) columns[x] = Mirrored(x - reach, grey.width);
  Samples samples;
  for (int y = 0; y < grey.height; y += stride) {
    const auto row = [&](int down) { return grey[Mirrored(y + down, grey.height)]; };
    const std::array rows = {row(-reach), row(-corner), row(0), row(corner), row(reach)};
    for (int x = y / stride % stride; x < grey.width; x += stride) {
      const int* const column = &columns[x + reach];
      const int i = samples.count++;
      const auto line = [&](int which, uint8_t start, uint8_t end) {
        samples.starts[which][i] = start;
        samples.ends[which][i] = end;
      };
      all.Add(rows[2][x]);
      samples.own[i] = rows[2][x];
      line(0, rows[2][column[-reach]], rows[2][column[reach]]);
      line(1, rows[0][x], rows[4][x]);
      line(2, rows[1][column[-corner]], rows[3][column[corner]]);
      line(3, rows[1][column[corner]], rows[3][column[-corner]]);
      if (samples.count == Samples::kMost) samples.Flush();
    }
  }
  samples.Flush();
  return static_cast<double>(samples.cubes) / static_cast<double>(samples.sizes);
}

}  // namespace

Polarity PolarityOf(const image::Plane& grey) {
  const Runs runs(grey);
  const int side = std::min(grey.width, grey.height);
  int thinnest = side;
  for (const bool light : {false, true}) {
    if (const int length = runs.Length(light, 0.6); length > 0)
      thinnest = std::min(thinnest, length);
  }
  image::Histogram all;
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
  const auto [least, most] = image::RangeOf(grey);
  const double darkest = least;
  const double lightest = most;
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

}  // namespace inkling::reader
