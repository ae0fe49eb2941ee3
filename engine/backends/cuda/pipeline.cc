#include "engine/backends/cuda/pipeline.h"

#include "engine/backends/cuda/general/kernel.h"
#include "engine/backends/cuda/rule_kernels.h"
#include "engine/backends/cuda/strips/kernel.h"

namespace inkling::engine {
namespace {

using general::Segment;

constexpr int64_t kAlignment = 256;

// A member of a cascade must have room for all the rows, but usually gets few. Spread over the
// whole GPU, those would leave each block mostly waiting, so it keeps to a part.
std::optional<general::Plan> PlanOfMember(const general::Program& program, size_t member,
                                          size_t members, general::GpuLimits gpu,
                                          general::BatchSize rows, int64_t free_bytes) {
  const auto [row_share, gpu_share] = member == 0 ? std::pair{24, 2} : std::pair{64, 4};
  gpu.processors = DivideRoundingUp(gpu.processors, gpu_share);
  rows.usual = DivideRoundingUp(rows.usual, row_share);
  rows.passed_bytes = free_bytes / static_cast<int64_t>(2 * (members - member));
  return MakePlan(program, gpu, rows, free_bytes);
}

int64_t FloatBytes(int64_t count) { return RoundUp(count * int64_t{sizeof(float)}, kAlignment); }

}  // namespace

absl::StatusOr<std::optional<Pipeline>> Pipeline::Make(const ModelNetworks& networks,
                                                       general::BatchSize rows,
                                                       int64_t workspace_bytes,
                                                       cudaStream_t stream) {
  INKLING_ASSIGN_OR_RETURN(const general::GpuLimits gpu, LimitsOfGpu());
  Pipeline pipeline;
  pipeline.networks_ = networks;
  pipeline.most_rows_ = rows.most;
  pipeline.processors_ = gpu.processors;
  for (const SharedNetwork& member : networks.members) pipeline.parts_.push_back({member});
  for (const SharedNetwork& other : {networks.scout, networks.autoencoder}) {
    if (other) pipeline.parts_.push_back({other});
  }

  static_assert(sizeof(BatchRecord) <= kAlignment);
  int64_t used = kAlignment;
  const auto take = [&](int64_t bytes) { return std::exchange(used, used + bytes); };
  if (!networks.is_one_network()) {
    pipeline.lists_ = take(FloatBytes(int64_t{kCascadeLists} * rows.most));
    for (Part& part : pipeline.parts_) {
      part.outputs = take(FloatBytes(int64_t{rows.most} * part.network->program.output_width));
    }
  }
  if (used > workspace_bytes) return std::nullopt;

  for (size_t i = 0; i < pipeline.parts_.size(); ++i) {
    Part& part = pipeline.parts_[i];
    if (part.network->fused) continue;
    if (const std::optional<strips::Plan>& strips = part.network->strips) {
      part.plan.cycles = strips->Cycles(rows.usual, gpu.processors);
      part.values = take(RoundUp(strips->WorkspaceBytes(rows.most), kAlignment));
      if (used > workspace_bytes) return std::nullopt;
      continue;
    }
    const bool skips = networks.scout && i < networks.members.size();
    const general::Program& program = part.network->program;
    std::optional<general::Plan> plan =
        skips ? PlanOfMember(program, i, networks.members.size(), gpu, rows, workspace_bytes - used)
              : MakePlan(program, gpu, rows, workspace_bytes - used);
    if (!plan) return std::nullopt;
    part.plan = *std::move(plan);
    part.values = take(RoundUp(part.plan.workspace_bytes, kAlignment));
    const general::Blob tables = std::exchange(part.plan.tables, {});
    if (tables.bytes().empty()) continue;
    INKLING_ASSIGN_OR_RETURN(part.tables, Upload(tables.bytes(), stream));
  }
  return pipeline;
}

double Pipeline::cycles() const {
  double cycles = 0;
  for (const Part& part : parts_) cycles += part.plan.cycles;
  return cycles;
}

// Each function that adds launches gives the last one's number, for others to come after.
class Pipeline::Builder {
 public:
  Builder(const Pipeline& pipeline, std::byte* workspace)
      : pipeline_(pipeline), networks_(pipeline.networks_), workspace_(workspace) {}

  absl::StatusOr<Launches> Build() && {
    const auto begin = std::make_shared<BeginBatch>(BeginBatch{.record = record()});
    kernels_.push_back({BeginBatch::Kernel(), 1, 1, 0, begin});
    if (networks_.is_one_network()) {
      AddNetwork(pipeline_.parts_.front(), {}, kBegin);
    } else {
      AddRule();
    }
    if (networks_.is_one_network() && kernels_.size() == 2) {
      general::Binding& binding = static_cast<Segment*>(kernels_.back().argument.get())->binding;
      binding.record = nullptr;
      made_.call_ = &binding.call;
      made_.kernel_ = kernels_.back();
    } else if (kernels_.size() > 1) {
      made_.call_ = &begin->call;
      INKLING_ASSIGN_OR_RETURN(made_.graph_, LaunchGraph::Make(kernels_));
    }
    return std::move(made_);
  }

 private:
  static constexpr int kBegin = 0;

  template <typename T>
  T* At(int64_t offset) const {
    return reinterpret_cast<T*>(workspace_ + offset);
  }

  BatchRecord* record() const { return At<BatchRecord>(0); }

  int Add(KernelLaunch launch) {
    kernels_.push_back(std::move(launch));
    return static_cast<int>(kernels_.size()) - 1;
  }

  int AddNetwork(const Part& part, general::Binding binding, int after) {
    if (!networks_.is_one_network()) binding.out = At<float>(part.outputs);
    if (part.network->fused) made_.fused_.emplace_back(part.network.get(), binding.out);
    binding.record = &record()->call;
    binding.workspace = At<char>(part.values);
    if (part.network->strips) return AddStages(*part.network->strips, part, binding, after);
    for (const auto& [planned, shape] : part.plan.launches) {
      const auto segment = std::make_shared<Segment>(planned);
      segment->binding = binding;
      segment->constants = As<char>(part.network->weights);
      segment->tables = As<char>(part.tables);
      after = Add({shape.dense ? general::DenseKernel() : general::SegmentKernel(),
                   dim3(shape.parts, shape.groups),
                   dim3(shape.threads),
                   static_cast<unsigned>(shape.shared_bytes),
                   segment,
                   {after}});
    }
    return after;
  }

  int AddStages(const strips::Plan& plan, const Part& part, const general::Binding& binding,
                int after) {
    for (const strips::Stage& planned : plan.stages) {
      const auto stage = std::make_shared<strips::Stage>(planned);
      stage->binding = binding;
      stage->constants = As<char>(part.network->weights);
      const int blocks = std::min(stage->Tiles(pipeline_.most_rows_), pipeline_.processors_);
      after = Add({strips::StageKernel(),
                   dim3(blocks),
                   dim3(strips::kThreads),
                   strips::kSharedBytes,
                   stage,
                   {after}});
    }
    return after;
  }

  template <typename Argument>
  int AddRuleKernel(const Argument& argument, int row_threads, std::vector<int> after) {
    const int blocks = DivideRoundingUp(pipeline_.most_rows_ * row_threads, kRuleThreads);
    return Add({Argument::Kernel(), dim3(blocks), kRuleThreads, 0,
                std::make_shared<Argument>(argument), std::move(after)});
  }

  // Narrows `rows` to those that the part has left unsure.
  int AddSelect(const Part& part, int list, general::Binding& rows, int after) {
    const SelectUnsure select{
        .rows = rows.list,
        .count = rows.count == nullptr ? &record()->call.rows : rows.count,
        .outputs = At<float>(part.outputs),
        .width = part.network->program.output_width,
        .threshold = networks_.threshold,
        .unsure = At<int>(pipeline_.lists_) + ptrdiff_t{list} * pipeline_.most_rows_,
        .unsure_count = &record()->counts[list]};
    rows = {.list = select.unsure, .count = select.unsure_count};
    return AddRuleKernel(select, 1, {after});
  }

  void AddRule() {
    const std::vector<Part>& parts = pipeline_.parts_;
    const int members = static_cast<int>(networks_.members.size());
    const int width = parts.front().network->program.output_width;
    JoinAnswers join{.call = &record()->call,
                     .members = At<float>(parts.front().outputs),
                     .member_stride = static_cast<int>(
                         FloatBytes(int64_t{pipeline_.most_rows_} * width) / sizeof(float)),
                     .member_count = members,
                     .width = width,
                     .threshold = networks_.threshold,
                     .judges = networks_.judges};

    general::Binding rows{};
    int after = kBegin;
    if (networks_.scout) {
      join.scout = At<float>(parts[members].outputs);
      after = AddNetwork(parts[members], rows, after);
      after = AddSelect(parts[members], 0, rows, after);
    }
    std::vector<int> ends;
    for (int i = 0; i < members; ++i) {
      const int end = AddNetwork(parts[i], rows, after);
      if (networks_.scout && i == 0 && members > 1) {
        after = AddSelect(parts[i], 1, rows, end);
      } else if (end != kBegin) {
        ends.push_back(end);
      }
    }
    if (networks_.autoencoder) {
      join.errors = At<float>(parts.back().outputs);
      ends.push_back(AddNetwork(parts.back(), {}, kBegin));
    }
    if (ends.empty()) ends.push_back(kBegin);
    AddRuleKernel(join, general::kLanes, ends);
  }

  const Pipeline& pipeline_;
  const ModelNetworks& networks_;
  std::byte* const workspace_;
  std::vector<KernelLaunch> kernels_;
  Launches made_;
};

absl::StatusOr<Pipeline::Launches> Pipeline::Bind(std::byte* workspace) const {
  return Builder(*this, workspace).Build();
}

absl::Status Pipeline::Launches::Start(const general::Call& call, cudaStream_t stream) const {
  for (const auto& [network, out] : fused_) {
    INKLING_RETURN_IF_ERROR(
        CudaStatus(network->fused->Launch(As<fused::Weights>(network->weights), call.in, call.rows,
                                          out == nullptr ? call.out : out, stream),
                   "to launch a kernel"));
  }
  if (call_ == nullptr) return absl::OkStatus();
  const bool changed = std::exchange(*call_, call) != call;
  if (kernel_) return kernel_->Start(stream);
  if (changed) INKLING_RETURN_IF_ERROR(graph_->Update());
  return graph_->Start(stream);
}

}  // namespace inkling::engine
