#include "datasets/lines/path.h"

#include <algorithm>
#include <array>
#include <numbers>

namespace inkling::datasets {

void Bounds::Add(const Bounds& other) {
  *this = {std::min(left, other.left), std::min(top, other.top), std::max(right, other.right),
           std::max(bottom, other.bottom)};
}

Bounds BoundsOf(const Path& path) {
  Bounds bounds;
  for (const PathPoint& point : path) {
    const float x = point.at.real();
    const float y = point.at.imag();
    bounds.Add({x - point.radius, y - point.radius, x + point.radius, y + point.radius});
  }
  return bounds;
}

Bounds BoundsBeside(const Path& path, const Bounds& beside) {
  Path near;
  for (size_t i = 0; i < path.size(); ++i) {
    const PathPoint& from = path[path[i].starts ? i : i - 1];
    const float one = from.at.imag();
    const float other = path[i].at.imag();
    if (std::max(one, other) + from.radius >= beside.top &&
        std::min(one, other) - from.radius <= beside.bottom) {
      near.insert(near.end(), {from, path[i]});
    }
  }
  return BoundsOf(near);
}

Path PathOf(const Glyph& glyph, float radius) {
  Path path;
  for (const Stroke& stroke : glyph) Append(path, Polyline(stroke, radius));
  return path;
}

Path Polyline(const Stroke& points, float radius) {
  Path path;
  path.reserve(points.size());
  for (const Point& point : points) {
    path.push_back({.at = point, .radius = radius, .starts = path.empty()});
  }
  return path;
}

Path Curve(const Stroke& points, float radius) { return Polyline(Smooth(points), radius); }

Path Arc(Point centre, Point radii, float from, float to, float radius) {
  constexpr float kStepsInATurn = 32;
  const int steps = 1 + static_cast<int>(kStepsInATurn * std::abs(to - from));
  Stroke points;
  for (int i = 0; i <= steps; ++i) {
    const float turns = std::lerp(from, to, static_cast<float>(i) / static_cast<float>(steps));
    const Point unit = std::polar(1.0F, 2 * std::numbers::pi_v<float> * turns);
    points.push_back(centre + Point(unit.real() * radii.real(), unit.imag() * radii.imag()));
  }
  return Polyline(points, radius);
}

Path Rectangle(const Bounds& b, float radius) {
  return Polyline({b.At(0, 0), b.At(1, 0), b.At(1, 1), b.At(0, 1), b.At(0, 0)}, radius);
}

void Append(Path& path, const Path& more) { path.insert(path.end(), more.begin(), more.end()); }

void Shift(Path& path, Point by) {
  Transform(path, [&](Point at) { return at + by; });
}

void Enlarge(Path& path, float factor) {
  for (PathPoint& point : path) {
    point.at *= factor;
    point.radius *= factor;
  }
}

void Rotate(Path& path, Point centre, float radians) {
  const Point turn = std::polar(1.0F, radians);
  Transform(path, [&](Point at) { return centre + (at - centre) * turn; });
}

void Slant(Path& path, float slant) {
  Transform(path, [&](Point at) { return at + slant * (0.5F - at.imag()); });
}

void Warp(Path& path, float amount, Random& random) {
  struct Wave {
    Point frequency;
    float phase;
    Point push;
  };
  std::array<Wave, 3> waves;
  for (Wave& wave : waves) {
    wave = {{random.PlusMinus(5), random.PlusMinus(5)},
            random.PlusMinus(std::numbers::pi_v<float>),
            {random.PlusMinus(amount), random.PlusMinus(amount)}};
  }
  Transform(path, [&](Point at) {
    Point moved = at;
    for (const auto& [frequency, phase, push] : waves) {
      moved += push * std::sin(frequency.real() * at.real() + frequency.imag() * at.imag() + phase);
    }
    return moved;
  });
}

void Reproportion(Path& path, float amount, Random& random) {
  const Bounds bounds = BoundsOf(path);
  const float sink = 4 * random.PlusMinus(amount);
  const float taper = 4 * random.PlusMinus(amount);
  Transform(path, [&](Point at) {
    const float down = (at.imag() - bounds.top) / bounds.height();
    return at + Point((at - bounds.centre()).real() * taper * (down - 0.5F),
                      bounds.height() * sink * down * (1 - down));
  });
}

float SlantOf(const Path& path) {
  Point mean;
  for (const PathPoint& point : path) mean += point.at / static_cast<float>(path.size());
  float across = 0;
  float down = 1e-3F;
  for (const PathPoint& point : path) {
    const Point offset = point.at - mean;
    across -= offset.real() * offset.imag();
    down += offset.imag() * offset.imag();
  }
  return across / down;
}

Point NearestPoint(const Path& path, Point to) {
  const auto distance = [&](const PathPoint& point) { return std::norm(point.at - to); };
  return std::ranges::min_element(path, {}, distance)->at;
}

}  // namespace inkling::datasets
