// A recipe is a network and the way to train it.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "engine/model/network.h"
#include "engine/train/distortion.h"

namespace inkling {

struct Recipe {
  std::string name;
  Network network;
  int epochs;
  size_t batch;
  float peak_rate;
  float weight_decay;
  Distortion distortion;

  // Both take the share of the run that is done, from 0 to 1.
  float RateAt(double progress) const;
  Distortion DistortionAt(double progress) const;
};

const std::vector<Recipe>& Recipes();

// The network of Izotov, Sukhanov and Golovashkin: 29x29 in, two 5x5 convolutions of stride 2 with
// 6 and 48 maps, and dense layers of 100 and 10.
Network PaperShape(Activation hidden);

// Uniform random weights, scaled so that values keep their size from layer to layer.
TensorMap InitialTensors(const Network& network, uint64_t seed);

}  // namespace inkling
