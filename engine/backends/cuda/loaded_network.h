// One network's weights on the GPU, for one of the three tensor-core kernels.
#pragma once

#include <memory>
#include <optional>

#include "engine/backends/cuda/fused_kernel.h"
#include "engine/backends/cuda/general/lower.h"
#include "engine/backends/cuda/general/schedule.h"
#include "engine/backends/cuda/resources.h"
#include "engine/backends/cuda/strips/plan.h"
#include "engine/graph/network.h"

namespace inkling::engine {

struct LoadedNetwork {
  // Without either, the general kernel runs the program. Its widths are always set.
  std::optional<fused::Kernel> fused;
  std::optional<strips::Plan> strips;
  general::Program program;
  DeviceMemory weights;
};

using SharedNetwork = std::shared_ptr<const LoadedNetwork>;

// All fail with UNIMPLEMENTED if the network or the GPU does not suit their kernel.
absl::StatusOr<SharedNetwork> LoadFused(const Network& network, const TensorMap& tensors,
                                        cudaStream_t stream);
absl::StatusOr<SharedNetwork> LoadStrips(const CompiledGraph& graph, cudaStream_t stream);
absl::StatusOr<SharedNetwork> LoadGeneral(const CompiledGraph& graph, general::Result result,
                                          cudaStream_t stream);

absl::StatusOr<general::GpuLimits> LimitsOfGpu();

}  // namespace inkling::engine
