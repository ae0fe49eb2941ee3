#include "reader/ink/straight_lines.h"

#include <algorithm>
#include <cmath>
#include <optional>
#include <tuple>
#include <utility>

#include "image/filters.h"
#include "image/mask.h"
#include "image/wide_vectors.h"

namespace inkling::reader {
namespace {

constexpr float kMaxSlope = 0.1F;
constexpr int kMaxSlopeSteps = 30;  // Each way.
constexpr int kLeastLength = 20;
constexpr int kLeastSlenderness = 12;
constexpr size_t kMaxStraights = 128;
constexpr size_t kMaxTraces = 512;
constexpr int kMaxRun = 64;

struct ColumnRun {
  int top;
  int end;
};

// The ink in one column that lies on a row, or next to it.
std::optional<ColumnRun> RunAt(const image::Plane& plane, int least, int x, float row, int reach) {
  const auto inked = [&](int y) { return plane.Has(x, y) && plane[y][x] >= least; };
  const auto middle = static_cast<int>(row + 16.5F) - 16;
  // In a long, low plane most of the reach lies outside.
  const int nearest = std::max({0, -middle, middle - plane.height});
  const int farthest = std::min(reach, std::max(middle, plane.height - middle));
  for (int i = 2 * nearest; i <= 2 * farthest; ++i) {
    const int y = middle + (i % 2 == 0 ? i / 2 : -(i + 1) / 2);
    if (!inked(y)) continue;
    ColumnRun run{y, y + 1};
    while (y - run.top < kMaxRun && inked(run.top - 1)) --run.top;
    while (run.end - y < kMaxRun && inked(run.end)) ++run.end;
    return run;
  }
  return std::nullopt;
}

uint8_t DarkestIn(const image::Plane& plane, int x, ColumnRun run) {
  uint8_t darkest = 0;
  for (int y = run.top; y < run.end; ++y) darkest = std::max(darkest, plane[y][x]);
  return darkest;
}

bool IsAlone(const StraightLine& line, ColumnRun run) {
  return run.end - run.top <= line.thickness + 1 + line.thickness / 3;
}

int ReachFor(const image::Plane& plane) { return 1 + plane.width / 400; }

// Fits the line to the middles by least squares, and returns how many then lie on it.
int Fit(const std::vector<std::pair<float, float>>& middles, StraightLine& line) {
  const auto count = static_cast<double>(middles.size());
  double mean_x = 0;
  double mean_y = 0;
  for (const auto& [x, y] : middles) {
    mean_x += x / count;
    mean_y += y / count;
  }
  double spread = 1;
  double rise = 0;
  for (const auto& [x, y] : middles) {
    spread += (x - mean_x) * (x - mean_x);
    rise += (x - mean_x) * (y - mean_y);
  }
  line.slope = static_cast<float>(rise / spread);
  line.start = static_cast<float>(mean_y - line.slope * mean_x);
  const float tolerance = 0.55F + static_cast<float>(line.length()) / 400;
  return static_cast<int>(std::ranges::count_if(middles, [&](const auto& middle) {
    return std::abs(line.Middle(static_cast<int>(middle.first)) - middle.second) <= tolerance;
  }));
}

// The longest stretch of ink along a line, if that is truly straight. The feet of a row of digits
// line up too, but they wave, and have gaps.
std::optional<StraightLine> Trace(const image::Plane& plane, int least, float start, float slope) {
  StraightLine line{start, slope, 0, 0, 0, 0};
  const int max_gap = 2 + plane.width / 40;
  std::vector<std::pair<int, ColumnRun>> runs;
  runs.reserve(plane.width);
  for (int x = 0, first = 0; x < plane.width; ++x) {
    const std::optional<ColumnRun> run = RunAt(plane, least, x, line.Middle(x), ReachFor(plane));
    if (!run) continue;
    if (runs.empty() || x - runs.back().first > max_gap) first = x;
    if (x + 1 - first > line.length()) std::tie(line.first, line.end) = std::pair(first, x + 1);
    runs.emplace_back(x, *run);
  }
  std::erase_if(runs,
                [&](const auto& run) { return run.first < line.first || run.first >= line.end; });
  if (runs.empty() || std::ssize(runs) * 10 < line.length() * 8) return std::nullopt;

  image::Histogram thicknesses;
  for (const auto& [x, run] : runs) thicknesses.Add(run.end - run.top);
  line.thickness = thicknesses.Quantile(0.3);
  image::Histogram levels;
  std::vector<std::pair<float, float>> middles;
  middles.reserve(runs.size());
  for (const auto& [x, run] : runs) {
    if (!IsAlone(line, run)) continue;
    levels.Add(DarkestIn(plane, x, run));
    middles.emplace_back(x, static_cast<float>(run.top + run.end - 1) / 2);
  }
  line.level = levels.Quantile(0.5);
  const int on_it = Fit(middles, line);
  const int hidden =
      line.length() + 2 >= plane.width ? 3 : 2;  // Writing may cover much of a ruling.
  if (on_it * hidden < line.length() || on_it * 4 < std::ssize(middles) * 3) return std::nullopt;
  return line;
}

// For each row, the slope whose band around it has had the most votes.
struct Votes {
  explicit Votes(size_t rows) : counts(rows), slopes(rows), bands_(rows) {}

  INKLING_WIDE_VECTORS void KeepBest(const std::vector<int>& votes, int reach, float slope) {
    const auto end = static_cast<int>(votes.size()) - reach;
    // Of equal bands, the one with the votes in its middle wins.
    for (int row = reach; row < end; ++row) bands_[row] = votes[row] / 8;
    for (int i = -reach; i <= reach; ++i) {
      for (int row = reach; row < end; ++row) bands_[row] += votes[row + i];
    }
    for (int row = reach; row < end; ++row) {
      slopes[row] = bands_[row] > counts[row] ? slope : slopes[row];
      counts[row] = std::max(counts[row], bands_[row]);
    }
  }

  std::vector<int> counts;
  std::vector<float> slopes;

 private:
  std::vector<int> bands_;
};

// The middles of the short runs down the columns, and the columns that have any ink.
struct Ballot {
  Ballot(const image::Plane& plane, int least) : left(plane.width) {
    const image::Mask mask(plane, least);
    std::vector<int> tops(plane.width);
    for (int y = 0; y <= plane.height; ++y) {
      if (columns.size() < count + plane.width) {
        columns.resize(2 * (count + plane.width));
        rows.resize(columns.size());
      }
      // Each change is written down and only some are counted, as no branch could be predicted.
      mask.ForEachChangeDown(y, [&](int x) {
        const int top = std::exchange(tops[x], y);
        columns[count] = static_cast<float>(x);
        rows[count] = static_cast<float>(top + y - 1) / 2;
        count += static_cast<size_t>(!mask.At(x, y)) &
                 static_cast<size_t>((y - top) * kLeastSlenderness <= plane.width);
        left = std::min(left, x);
        right = std::max(right, x + 1);
      });
    }
  }

  // For each middle, the row at `centre` of the line with that slope through it.
  INKLING_WIDE_VECTORS void Project(float slope, float centre, float margin, int* out) const {
    for (size_t i = 0, end = count; i < end; ++i)
      out[i] = static_cast<int>(rows[i] - slope * (columns[i] - centre) + margin);
  }

  std::vector<float> columns;
  std::vector<float> rows;
  size_t count = 0;
  int left;
  int right = 0;
};

}  // namespace

// Each short run down a column votes for the lines through its middle.
std::vector<StraightLine> StraightLinesOf(const image::Plane& plane, int least,
                                          const image::StopCheck& stop) {
  if (stop.Stopped()) return {};
  const Ballot ballot(plane, least);
  const int inked = ballot.right - ballot.left;
  const int needed = std::max(kLeastLength, inked / 2);
  if (inked < needed || std::cmp_less(ballot.count * 2, needed)) return {};

  const int reach = ReachFor(plane);
  const float centre = static_cast<float>(plane.width) / 2;
  const int margin = static_cast<int>(kMaxSlope * centre) + reach + 2;
  const int steps = std::clamp(static_cast<int>(kMaxSlope * centre), 1, kMaxSlopeSteps);
  std::vector<int> counts(plane.height + 2 * margin);
  std::vector<int> chosen(ballot.count);
  Votes best(counts.size());
  for (int step = -steps; step <= steps && !stop.Stopped(); ++step) {
    const float slope = kMaxSlope * static_cast<float>(step) / static_cast<float>(steps);
    std::ranges::fill(counts, 0);
    ballot.Project(slope, centre, static_cast<float>(margin), chosen.data());
    for (const int row : chosen) ++counts[row];
    best.KeepBest(counts, reach, slope);
  }

  std::vector<StraightLine> lines;
  for (size_t traces = 0; traces < kMaxTraces && lines.size() < kMaxStraights; ++traces) {
    if (stop.Stopped()) return {};
    const auto peak = std::ranges::max_element(best.counts);
    if (*peak * 10 < needed * 7) break;
    const auto row = static_cast<int>(peak - best.counts.begin());
    const float slope = best.slopes[row];
    const std::optional<StraightLine> line =
        Trace(plane, least, static_cast<float>(row - margin) + 0.25F - slope * centre, slope);
    const int clear = 2 * reach + (line ? line->thickness / 2 : 0);
    std::fill(peak - std::min(row, clear),
              peak + std::min<ptrdiff_t>(best.counts.end() - peak, clear + 1), 0);
    if (line && line->length() >= std::max(needed, kLeastSlenderness * line->thickness))
      lines.push_back(*line);
  }
  return lines;
}

void Erase(const StraightLine& line, int least, int paper, image::Plane& plane) {
  for (int x = std::max(0, line.first - 2); x < std::min(plane.width, line.end + 2); ++x) {
    const std::optional<ColumnRun> run = RunAt(plane, least, x, line.Middle(x), ReachFor(plane));
    if (!run) continue;
    const float half = static_cast<float>(line.thickness) / 2;
    const bool above = static_cast<float>(run->top) < line.Middle(x) - half - 1;
    const bool below = static_cast<float>(run->end - 1) > line.Middle(x) + half + 1;
    if (above && below) continue;  // A stroke crosses it.
    const bool alone = IsAlone(line, *run);
    const int top =
        above && !alone ? static_cast<int>(line.Middle(x) - half / 2 + 1) : run->top - 1;
    const int end = below && !alone ? static_cast<int>(line.Middle(x) + half / 2) : run->end + 1;
    for (int y = std::max(0, top); y < std::min(plane.height, end); ++y) {
      if (2 * (plane[y][x] - paper) <= 3 * (line.level - paper))
        plane[y][x] = paper;  // Else darker ink.
    }
  }
}

}  // namespace inkling::reader
