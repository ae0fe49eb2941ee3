#pragma once

#include <memory>

#include "engine/core/engine.h"
#include "engine/cuda/gpu.h"
#include "engine/model/network.h"

namespace inkling {

// The method of Izotov, Sukhanov and Golovashkin, for any network, in float32: each layer unrolls
// its receptive fields into a matrix, and cuBLAS multiplies that by the weights.
absl::StatusOr<std::unique_ptr<Engine>> MakeCublasEngine(const Network& network,
                                                         const TensorMap& tensors,
                                                         std::shared_ptr<Gpu> gpu);

}  // namespace inkling
