#include "engine/backends/cuda/pipeline_engine.h"

#include <algorithm>
#include <array>

#include "engine/backends/cuda/gpu_engine.h"

namespace inkling::engine {
namespace {

// There is a schedule for each of these. A chunk takes the first that holds it.
constexpr auto kBatchSizes =
    std::to_array<general::BatchSize>({{8, 1}, {128, 48}, {1024, 512}, {4096, 4096}, {8192, 8192}});

// Where the input is read once, two copies would only add their latency to a small batch.
constexpr size_t kMappedBytes = 1024 * kTileBytes;
constexpr size_t kMappedBytesReadOften = 32 * kTileBytes;

constexpr double kInstantCycles = 30'000;    // About what it takes to wake another thread.
constexpr double kBatchCycles = 10'000'000;  // A batch should hold the GPU no longer than that.

// The fused kernel needs no workspace, and reaches its full rate only with so many rows.
constexpr size_t kMostDirectRows = size_t{1} << 17;

bool IsFusedAlone(const ModelNetworks& networks) {
  return networks.is_one_network() && networks.members.front()->fused;
}

std::string MethodOf(const ModelNetworks& networks) {
  const auto kernel = [](const SharedNetwork& network) {
    const char* const name = network->fused ? "fused" : network->strips ? "strip" : "general";
    return fmt::format("{} tensor-core kernel, float16", name);
  };
  std::string members = kernel(networks.members.front());
  if (networks.scout || networks.members.size() > 1) {
    members += fmt::format(", a committee of {}", networks.members.size());
  }
  return networks.scout ? fmt::format("{}; when unsure, {}", kernel(networks.scout), members)
                        : members;
}

class PipelineEngine final : public GpuEngine {
 public:
  PipelineEngine(const ModelNetworks& networks, std::vector<Pipeline> pipelines,
                 const std::shared_ptr<Gpu>& gpu)
      : GpuEngine(gpu, TraitsOf(networks, pipelines, *gpu), LimitsOf(networks, pipelines)),
        pipelines_(std::move(pipelines)) {}

 private:
  static Limits LimitsOf(const ModelNetworks& networks, const std::vector<Pipeline>& pipelines) {
    const size_t mapped = networks.is_one_network() ? kMappedBytes : kMappedBytesReadOften;
    const size_t row = std::max<size_t>(networks.input_bytes(), networks.output_width() * 4L);
    return {static_cast<size_t>(pipelines.back().most_rows()), mapped / row,
            IsFusedAlone(networks) ? kMostDirectRows : 0};
  }

  static EngineTraits TraitsOf(const ModelNetworks& networks,
                               const std::vector<Pipeline>& pipelines, const Gpu& gpu) {
    const double row_cycles = pipelines.back().cycles() / pipelines.back().most_rows();
    const bool instant = networks.is_one_network() && pipelines.front().cycles() < kInstantCycles;
    const size_t few = instant ? pipelines.front().most_rows() : 0;
    const auto in_time = static_cast<size_t>(
        std::clamp<double>(kBatchCycles / std::max(row_cycles, 1.0), 1, kMostDirectRows));
    return {.name = "cuda",
            .detail = fmt::format("{}, {}", gpu.name(), MethodOf(networks)),
            .input_width = static_cast<size_t>(networks.input_bytes()),
            .output_width = static_cast<size_t>(networks.output_width()),
            .best_batch = std::min(kBestBatch, in_time),
            .concurrency = Gpu::kStreamSets,
            .instant_rows = IsFusedAlone(networks) ? kInstantRows : few,
            .direct_batch = in_time,
            .gpu = gpu.number()};
  }

  absl::Status Enqueue(const Gpu::Slot& slot, const uint8_t* in, size_t rows,
                       float* out) const override {
    const auto count = static_cast<int>(rows);
    const auto pipeline = std::ranges::lower_bound(
        pipelines_, std::min(count, pipelines_.back().most_rows()), {}, &Pipeline::most_rows);
    std::optional<Pipeline::Launches>& launches =
        launches_.at(slot.number).at(pipeline - pipelines_.begin());
    if (!launches) {
      INKLING_ASSIGN_OR_RETURN(launches, pipeline->Bind(slot.workspace.get()));
    }
    return launches->Start({in, out, count}, slot.stream.get());
  }

  std::vector<Pipeline> pipelines_;
  // Made on first use, by the one thread that has the slot.
  mutable std::array<std::array<std::optional<Pipeline::Launches>, kBatchSizes.size()>, Gpu::kSlots>
      launches_;
};

}  // namespace

absl::StatusOr<std::unique_ptr<Engine>> MakePipelineEngine(const ModelNetworks& networks,
                                                           std::shared_ptr<Gpu> gpu) {
  INKLING_RETURN_IF_ERROR(gpu->PrepareWorkspaces());
  const auto slot_rows =
      static_cast<int>(std::min(Gpu::kSlotInputBytes / networks.input_bytes(),
                                Gpu::kSlotOutputBytes / sizeof(float) / networks.output_width()));
  std::vector<Pipeline> pipelines;
  for (const general::BatchSize& size : kBatchSizes) {
    const int held = pipelines.empty() ? 0 : pipelines.back().most_rows();
    for (int rows = std::min(size.most, slot_rows); rows > held; rows = rows * 3 / 4) {
      INKLING_ASSIGN_OR_RETURN(std::optional<Pipeline> pipeline,
                               Pipeline::Make(networks, {rows, std::min(size.usual, rows)},
                                              Gpu::kWorkspaceBytes, gpu->loading_stream()));
      if (!pipeline) continue;
      pipelines.push_back(*std::move(pipeline));
      break;
    }
    if (pipelines.empty() || pipelines.back().most_rows() < size.most) break;
  }
  if (pipelines.empty()) {
    return Unimplemented(
        "on a GPU a row's input may take {} MB, its output {} MB and its other values {} MB",
        Gpu::kSlotInputBytes >> 20, Gpu::kSlotOutputBytes >> 20, Gpu::kWorkspaceBytes >> 20);
  }
  return std::make_unique<PipelineEngine>(networks, std::move(pipelines), gpu);
}

}  // namespace inkling::engine
