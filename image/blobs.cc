#include "image/blobs.h"

#include <algorithm>
#include <utility>

#include "image/mask.h"

namespace inkling::image {
namespace {

struct Run {
  int y;
  int first;
  int end;
  size_t parent;  // An earlier run of the same blob, or itself.
};

size_t RootOf(std::vector<Run>& runs, size_t run) {
  while (runs[run].parent != run) run = runs[run].parent = runs[runs[run].parent].parent;
  return run;
}

std::vector<Run> JoinedRuns(const Plane& plane, int least, const StopCheck& stop) {
  std::vector<Run> runs;
  size_t above = 0;
  const Mask mask(plane, least);
  runs.reserve(8 * plane.height);
  for (int y = 0; y < plane.height; ++y) {
    if (stop.StoppedAtStep(y, 16)) return {};
    const size_t row_start = runs.size();
    mask.ForEachRun(y, [&](int first, int end) {
      runs.push_back({y, first, end, runs.size()});
      while (above < row_start && runs[above].end < first) ++above;
      for (size_t other = above; other < row_start && runs[other].first <= end; ++other) {
        const size_t ours = RootOf(runs, runs.size() - 1);
        const size_t theirs = RootOf(runs, other);
        runs[std::max(ours, theirs)].parent = std::min(ours, theirs);
      }
    });
    above = row_start;
  }
  return runs;
}

}  // namespace

void Blob::Add(Pixel pixel) {
  pixels.push_back(pixel);
  box = Union(box, {pixel.x, pixel.y, 1, 1});
  peak = std::max<int>(peak, pixel.value);
}

void Blob::Add(const Blob& other) {
  pixels.insert(pixels.end(), other.pixels.begin(), other.pixels.end());
  box = Union(box, other.box);
  peak = std::max(peak, other.peak);
}

std::vector<Blob> BlobsOf(const Plane& plane, int least, const StopCheck& stop) {
  std::vector<Run> runs = JoinedRuns(plane, least, stop);
  std::vector<size_t> numbers(runs.size());
  std::vector<size_t> areas;
  for (size_t i = 0; i < runs.size(); ++i) {
    if (stop.StoppedAtStep(i, 4096)) return {};
    const size_t root = RootOf(runs, i);
    numbers[i] = root == i ? areas.size() : numbers[root];
    if (root == i) areas.push_back(0);
    areas[numbers[i]] += runs[i].end - runs[i].first;
  }
  std::vector<Blob> blobs(areas.size());
  for (size_t i = 0; i < runs.size(); ++i) {
    if (stop.StoppedAtStep(i, 4096)) return {};
    const auto [y, first, end, parent] = runs[i];
    Blob& blob = blobs[numbers[i]];
    if (blob.pixels.empty()) blob.pixels.resize(std::exchange(areas[numbers[i]], 0));
    const uint8_t* const row = plane[y];
    Pixel* out = &blob.pixels[std::exchange(areas[numbers[i]], areas[numbers[i]] + end - first)];
    int peak = blob.peak;
    for (int x = first; x < end; ++x) {
      peak = std::max<int>(peak, row[x]);
      *out++ = {static_cast<uint16_t>(x), static_cast<uint16_t>(y), row[x]};
    }
    blob.peak = peak;
    blob.box = Union(blob.box, {first, y, end - first, 1});
  }
  return blobs;
}

Plane PlaneOfBlob(const Blob& blob) {
  Plane plane(blob.box.width, blob.box.height);
  for (const Pixel pixel : blob.pixels)
    plane[pixel.y - blob.box.y][pixel.x - blob.box.x] = pixel.value;
  return plane;
}

int GapAcross(const Box& a, const Box& b) {
  return std::max(a.x, b.x) - std::min(Right(a), Right(b));
}

int GapDown(const Box& a, const Box& b) {
  return std::max(a.y, b.y) - std::min(Bottom(a), Bottom(b));
}

}  // namespace inkling::image
