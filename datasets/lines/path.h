// The centre lines of some ink. In writing, a digit is 1 high, and its top is at 0.
#pragma once

#include <cmath>
#include <span>
#include <vector>

#include "base/random.h"
#include "datasets/pen.h"

namespace inkling::datasets {

struct PathPoint {
  Point at;
  float radius = 0;
  float strength = 1;   // Of the ink, from 0 to 1.
  bool starts = false;  // The pen comes down here.
};

using Path = std::vector<PathPoint>;

struct Bounds {
  float left = INFINITY;
  float top = INFINITY;
  float right = -INFINITY;
  float bottom = -INFINITY;

  bool empty() const { return left > right; }
  float width() const { return right - left; }
  float height() const { return bottom - top; }
  Point centre() const { return {(left + right) / 2, (top + bottom) / 2}; }
  // The point that is these shares across and down.
  Point At(float across, float down) const {
    return {left + across * width(), top + down * height()};
  }
  void Add(const Bounds& other);
};

// With the width of the ink.
Bounds BoundsOf(const Path& path);
// Of the ink that is at the heights of `beside`.
Bounds BoundsBeside(const Path& path, const Bounds& beside);

Path PathOf(const Glyph& glyph, float radius = 0);
// Straight from point to point.
Path Polyline(const Stroke& points, float radius);
// Smoothly through the points.
Path Curve(const Stroke& points, float radius);
// The angles are in turns, clockwise from the right.
Path Arc(Point centre, Point radii, float from, float to, float radius);
Path Rectangle(const Bounds& bounds, float radius);

void Append(Path& path, const Path& more);

template <typename Map>
void Transform(Path& path, Map map) {
  for (PathPoint& point : path) point.at = map(point.at);
}
void Shift(Path& path, Point by);
// About the origin. The ink grows too.
void Enlarge(Path& path, float factor);
// Clockwise.
void Rotate(Path& path, Point centre, float radians);
// Leans it to the right by so much for each unit of height.
void Slant(Path& path, float slant);
// Bends it smoothly, by about `amount` in a digit's height.
void Warp(Path& path, float amount, Random& random);

// Moves its waist up or down, and widens its top or its foot, each by up to `amount` of its size.
void Reproportion(Path& path, float amount, Random& random);

// How far the ink leans to the right.
float SlantOf(const Path& path);
Point NearestPoint(const Path& path, Point to);

}  // namespace inkling::datasets
