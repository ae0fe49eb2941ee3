#include "engine/backends/cuda/loaded_network.h"

#include "engine/backends/cuda/fused_weights.h"
#include "engine/backends/cuda/general/kernel.h"
#include "engine/backends/cuda/rule_kernels.h"
#include "engine/backends/cuda/strips/kernel.h"

namespace inkling::engine {
namespace {

absl::Status TooOld() { return Unimplemented("float16 needs a GPU of compute capability 8.0"); }

// The driver would otherwise load each kernel during the first batch.
absl::Status LoadGeneralKernels() {
  constexpr int kFirstArchitecture = 80;
  for (const void* kernel : {general::SegmentKernel(), BeginBatch::Kernel(), SelectUnsure::Kernel(),
                             JoinAnswers::Kernel()}) {
    cudaFuncAttributes attributes{};
    INKLING_RETURN_IF_ERROR(
        CudaStatus(cudaFuncGetAttributes(&attributes, kernel), "to load a kernel"));
    if (attributes.ptxVersion < kFirstArchitecture) return TooOld();
  }
  INKLING_ASSIGN_OR_RETURN(const general::GpuLimits limits, LimitsOfGpu());
  for (const void* kernel : {general::SegmentKernel(), general::DenseKernel()}) {
    INKLING_RETURN_IF_ERROR(
        CudaStatus(cudaFuncSetAttribute(kernel, cudaFuncAttributeMaxDynamicSharedMemorySize,
                                        limits.shared_bytes - general::kReservedSharedBytes),
                   "to load a kernel"));
  }
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<SharedNetwork> LoadFused(const Network& network, const TensorMap& tensors,
                                        cudaStream_t stream) {
  const std::optional<fused::PackedNetwork> packed = fused::Pack(network, tensors);
  if (!packed) return Unimplemented("the fused kernel does not take this network");
  auto loaded = std::make_shared<LoadedNetwork>();
  const cudaError_t error = loaded->fused.emplace().Prepare(packed->settings);
  const absl::Status prepared = CudaStatus(error, "to load a kernel");
  if (!prepared.ok()) return error == cudaErrorNoKernelImageForDevice ? TooOld() : prepared;
  loaded->program.input_bytes = kTileBytes;
  loaded->program.output_width = kDigitCount;
  INKLING_ASSIGN_OR_RETURN(loaded->weights,
                           Upload(std::as_bytes(std::span(packed->weights.get(), 1)), stream));
  return loaded;
}

absl::StatusOr<SharedNetwork> LoadStrips(const CompiledGraph& graph, cudaStream_t stream) {
  INKLING_RETURN_IF_ERROR(LoadGeneralKernels());
  cudaFuncAttributes attributes{};
  INKLING_RETURN_IF_ERROR(
      CudaStatus(cudaFuncGetAttributes(&attributes, strips::StageKernel()), "to load a kernel"));
  if (attributes.maxThreadsPerBlock < strips::kThreads) {
    return Unimplemented("the strip kernel needs a Hopper GPU");
  }
  INKLING_RETURN_IF_ERROR(CudaStatus(
      cudaFuncSetAttribute(strips::StageKernel(), cudaFuncAttributeMaxDynamicSharedMemorySize,
                           strips::kSharedBytes),
      "to load a kernel"));
  auto loaded = std::make_shared<LoadedNetwork>();
  INKLING_ASSIGN_OR_RETURN(strips::Plan plan, strips::MakePlan(graph));
  INKLING_ASSIGN_OR_RETURN(loaded->weights, Upload(plan.constants.bytes(), stream));
  loaded->strips = {.stages = plan.stages};
  loaded->program.input_bytes = static_cast<int>(graph.input_bytes());
  loaded->program.output_width = static_cast<int>(graph.output_width());
  return loaded;
}

absl::StatusOr<SharedNetwork> LoadGeneral(const CompiledGraph& graph, general::Result result,
                                          cudaStream_t stream) {
  INKLING_RETURN_IF_ERROR(LoadGeneralKernels());
  auto loaded = std::make_shared<LoadedNetwork>();
  INKLING_ASSIGN_OR_RETURN(loaded->program, general::Lower(graph, result));
  const general::Blob constants = std::exchange(loaded->program.constants, {});
  if (!constants.bytes().empty()) {
    INKLING_ASSIGN_OR_RETURN(loaded->weights, Upload(constants.bytes(), stream));
  }
  return loaded;
}

absl::StatusOr<general::GpuLimits> LimitsOfGpu() {
  general::GpuLimits limits{};
  for (const auto& [value, attribute] :
       {std::pair{&limits.processors, cudaDevAttrMultiProcessorCount},
        std::pair{&limits.shared_bytes, cudaDevAttrMaxSharedMemoryPerMultiprocessor}}) {
    INKLING_RETURN_IF_ERROR(
        CudaStatus(cudaDeviceGetAttribute(value, attribute, CurrentGpu()), "to describe itself"));
  }
  cudaFuncAttributes dense{};
  INKLING_RETURN_IF_ERROR(
      CudaStatus(cudaFuncGetAttributes(&dense, general::DenseKernel()), "to load a kernel"));
  limits.has_dense_kernel = dense.maxThreadsPerBlock >= general::kMaxThreads;
  return limits;
}

}  // namespace inkling::engine
