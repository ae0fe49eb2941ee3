#include "engine/picture/blobs.h"

#include <algorithm>

namespace inkling {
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

std::vector<Run> JoinedRuns(const Plane& plane, int least) {
  std::vector<Run> runs;
  size_t above = 0;
  for (int y = 0; y < plane.height; ++y) {
    const uint8_t* const row = plane[y];
    const size_t row_start = runs.size();
    for (int x = 0; x < plane.width; ++x) {
      if (row[x] < least) continue;
      const int first = x;
      while (x < plane.width && row[x] >= least) ++x;
      runs.push_back({y, first, x, runs.size()});
      while (above < row_start && runs[above].end < first) ++above;
      for (size_t other = above; other < row_start && runs[other].first <= x; ++other) {
        const size_t ours = RootOf(runs, runs.size() - 1);
        const size_t theirs = RootOf(runs, other);
        runs[std::max(ours, theirs)].parent = std::min(ours, theirs);
      }
    }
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

std::vector<Blob> BlobsOf(const Plane& plane, int least) {
  std::vector<Run> runs = JoinedRuns(plane, least);
  std::vector<Blob> blobs;
  std::vector<size_t> numbers(runs.size());
  for (size_t i = 0; i < runs.size(); ++i) {
    const size_t root = RootOf(runs, i);
    if (root == i) {
      numbers[i] = blobs.size();
      blobs.emplace_back();
    }
    Blob& blob = blobs[numbers[root]];
    const Run& run = runs[i];
    blob.box = Union(blob.box, {run.first, run.y, run.end - run.first, 1});
    for (int x = run.first; x < run.end; ++x) {
      blob.pixels.push_back(
          {static_cast<uint16_t>(x), static_cast<uint16_t>(run.y), plane[run.y][x]});
      blob.peak = std::max<int>(blob.peak, plane[run.y][x]);
    }
  }
  return blobs;
}

Plane PlaneOfBlob(const Blob& blob) {
  Plane plane(blob.box.width, blob.box.height);
  for (const Pixel pixel : blob.pixels)
    plane[pixel.y - blob.box.y][pixel.x - blob.box.x] = pixel.value;
  return plane;
}

Box Union(const Box& a, const Box& b) {
  if (a.width == 0 || b.width == 0) return a.width == 0 ? b : a;
  const int x = std::min(a.x, b.x);
  const int y = std::min(a.y, b.y);
  return {x, y, std::max(Right(a), Right(b)) - x, std::max(Bottom(a), Bottom(b)) - y};
}

int GapAcross(const Box& a, const Box& b) {
  return std::max(a.x, b.x) - std::min(Right(a), Right(b));
}

int GapDown(const Box& a, const Box& b) {
  return std::max(a.y, b.y) - std::min(Bottom(a), Bottom(b));
}

}  // namespace inkling
