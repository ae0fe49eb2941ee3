#pragma once

#include <memory>

#include "engine/base/thread_pool.h"
#include "engine/core/engine.h"
#include "engine/cpu/kernels.h"
#include "engine/model/network.h"

namespace inkling {

// Runs any network in float32. A row's output is the same to the bit in every batch.
std::unique_ptr<Engine> MakeCpuEngine(const Network& network, const TensorMap& tensors,
                                      const Kernels& kernels, std::shared_ptr<ThreadPool> pool);

}  // namespace inkling
