#pragma once

#include <memory>

#include "engine/base/thread_pool.h"
#include "engine/core/engine.h"
#include "engine/model/network.h"

namespace inkling {

// `ReferenceNetwork` as an engine.
std::unique_ptr<Engine> MakeReferenceEngine(const Network& network, const TensorMap& tensors,
                                            std::shared_ptr<ThreadPool> pool);

}  // namespace inkling
