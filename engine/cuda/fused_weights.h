#pragma once

#include <memory>
#include <optional>

#include "engine/cuda/fused_layout.h"
#include "engine/model/network.h"

namespace inkling::fused {

struct PackedNetwork {
  Settings settings;
  std::unique_ptr<Weights> weights;
};

// Packs a network for the fused kernel. Gives nothing if it has not the paper's shape with ReLU or
// tanh throughout, or if some input could overflow float16 in it.
std::optional<PackedNetwork> Pack(const Network& network, const TensorMap& tensors);

}  // namespace inkling::fused
