// Random changes to a tile that leave its digit the same.
#pragma once

#include "engine/base/random.h"
#include "engine/base/tile.h"

namespace inkling {

// Each is the largest change of its kind, either way.
struct Distortion {
  float rotation = 0;  // Radians.
  float stretch = 0;   // Of each axis, as a fraction.
  float shear = 0;
  float shift = 0;    // Pixels.
  float elastic = 0;  // Pixels, at the knots of a smooth random field.
  float stroke = 0;   // How far towards a pixel thicker or thinner on each side, from 0 to 1.

  Distortion Scaled(float factor) const {
    return {rotation * factor, stretch * factor, shear * factor,
            shift * factor,    elastic * factor, stroke * factor};
  }
};

void Distort(TileView tile, const Distortion& limits, Random& random, MutableTileView out);

}  // namespace inkling
