#include "engine/backends/cuda/strips/kernel.h"

#include "engine/backends/cuda/strips/stage.h"

#ifdef __CUDA_ARCH_FEAT_SM90_ALL
#include "engine/backends/cuda/strips/intrinsics.cuh"
// The block is written in terms of those.
#include "engine/backends/cuda/strips/block.cuh"
#endif

namespace inkling::engine::strips {
namespace {

#ifdef __CUDA_ARCH_FEAT_SM90_ALL
constexpr int kAllowedThreads = kThreads;
#else
// For any other target the kernel is empty, and the host can tell by this.
constexpr int kAllowedThreads = 1;
#endif

__global__ void __launch_bounds__(kAllowedThreads, 1)
    RunStage(const __grid_constant__ Stage stage) {
#ifdef __CUDA_ARCH_FEAT_SM90_ALL
  extern __shared__ SharedMemory memory[];
  if (threadIdx.x == 0) memory->Init();
  __syncthreads();
  RunThread(stage, *memory, threadIdx.x, blockIdx.x, gridDim.x);
#endif
}

}  // namespace

const void* StageKernel() { return reinterpret_cast<const void*>(RunStage); }

}  // namespace inkling::engine::strips
