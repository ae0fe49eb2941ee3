// Runs the strip kernel's code on the CPU, so that it is tested where there is no GPU.
#pragma once

#include <span>
#include <vector>

#include "engine/backends/cuda/strips/plan.h"

namespace inkling::engine::strips {

// All memory starts as NaNs, so a read of what nothing wrote shows in the outputs.
std::vector<float> Emulate(const Plan& plan, std::span<const uint8_t> strips, int blocks);

}  // namespace inkling::engine::strips
