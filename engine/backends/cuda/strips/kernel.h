#pragma once

namespace inkling::engine::strips {

// The kernel that runs a `Stage`, its one argument, as the CUDA runtime knows it. It allows
// `kThreads` only on Hopper.
const void* StageKernel();

}  // namespace inkling::engine::strips
