#include "engine/backends/cuda/compile.h"

#include <algorithm>
#include <cmath>
#include <cstring>

#include "base/random.h"
#include "engine/backends/cuda/cublas_engine.h"
#include "engine/backends/cuda/fused_engine.h"
#include "engine/backends/cuda/pipeline_engine.h"
#include "engine/graph/chain.h"

namespace inkling::engine {
namespace {

using general::Result;

// Three rows: the least input, the greatest, and noise. Floats are taken to be from 0 to 1.
std::vector<uint8_t> TrialRows(const CompiledGraph& graph) {
  std::vector<uint8_t> rows;
  Random random{1};
  for (const int kind : {0, 1, 2}) {
    for (const CompiledInput& input : graph.inputs) {
      for (size_t i = 0; i < graph.values[input.value].size; ++i) {
        const float level = kind < 2 ? static_cast<float>(kind) : random.Between(0, 1);
        const auto bytes = std::bit_cast<std::array<uint8_t, sizeof(float)>>(level);
        if (input.bytes) {
          rows.push_back(static_cast<uint8_t>(level * 255));
        } else {
          rows.insert(rows.end(), bytes.begin(), bytes.end());
        }
      }
    }
  }
  return rows;
}

absl::StatusOr<SharedNetwork> LoadCompiled(const CompiledGraph& graph, bool may_fuse, Result result,
                                           cudaStream_t stream) {
  if (may_fuse) {
    absl::StatusOr<SharedNetwork> strips = LoadStrips(graph, stream);
    if (!absl::IsUnimplemented(strips.status())) return strips;
  }
  return LoadGeneral(graph, result, stream);
}

// No bound on a deep network's values is tight enough to use, so this tries it.
absl::StatusOr<SharedNetwork> LoadAndTry(const Graph& graph, const TensorMap& tensors, int width,
                                         bool may_fuse, Result result,
                                         const std::shared_ptr<Gpu>& gpu) {
  INKLING_ASSIGN_OR_RETURN(const CompiledGraph compiled, CompileGraph(graph, tensors, width));
  INKLING_ASSIGN_OR_RETURN(SharedNetwork network,
                           LoadCompiled(compiled, may_fuse, result, gpu->loading_stream()));
  INKLING_ASSIGN_OR_RETURN(const std::unique_ptr<Engine> engine,
                           MakePipelineEngine({.members = {network}}, gpu));
  INKLING_ASSIGN_OR_RETURN(const std::vector<float> outputs, engine->Compute(TrialRows(compiled)));
  if (std::ranges::any_of(outputs, [](float x) { return !std::isfinite(x); })) {
    return Unimplemented("in float16 its answers to blank, solid or noisy input are not finite");
  }
  return network;
}

absl::StatusOr<SharedNetwork> LoadChain(const Network& network, const TensorMap& tensors,
                                        bool may_fuse, Result result,
                                        const std::shared_ptr<Gpu>& gpu) {
  if (may_fuse) {
    absl::StatusOr<SharedNetwork> fused = LoadFused(network, tensors, gpu->loading_stream());
    if (!absl::IsUnimplemented(fused.status())) return fused;
  }
  TensorMap all = tensors;
  const Graph graph = GraphOf(network, all);
  return LoadAndTry(graph, all, /*width=*/0, /*may_fuse=*/false, result, gpu);
}

absl::StatusOr<SharedNetwork> LoadGraph(const Graph& graph, const TensorMap& tensors, int width,
                                        bool may_fuse, Result result,
                                        const std::shared_ptr<Gpu>& gpu) {
  if (may_fuse) {
    if (const absl::StatusOr<Chain> chain = ChainOf(graph, tensors); chain.ok()) {
      absl::StatusOr<SharedNetwork> fused =
          LoadFused(chain->network, chain->tensors, gpu->loading_stream());
      if (!absl::IsUnimplemented(fused.status())) return fused;
    }
  }
  return LoadAndTry(graph, tensors, width, may_fuse, result, gpu);
}

}  // namespace

absl::StatusOr<std::unique_ptr<Engine>> MakeCudaEngine(const Network& network,
                                                       const TensorMap& tensors,
                                                       std::shared_ptr<Gpu> gpu) {
  const absl::StatusOr<SharedNetwork> loaded =
      LoadChain(network, tensors, /*may_fuse=*/true, Result::kOutputs, gpu);
  if (loaded.ok()) return MakePipelineEngine({.members = {*loaded}}, std::move(gpu));
  if (!absl::IsUnimplemented(loaded.status())) return loaded.status();
  return MakeCublasEngine(network, tensors, std::move(gpu));
}

absl::StatusOr<std::unique_ptr<Engine>> MakeCudaGraphEngine(const Graph& graph,
                                                            const TensorMap& tensors, int width,
                                                            const std::shared_ptr<Gpu>& gpu) {
  const absl::StatusOr<SharedNetwork> loaded =
      LoadGraph(graph, tensors, width, /*may_fuse=*/true, Result::kOutputs, gpu);
  if (loaded.ok()) return MakePipelineEngine({.members = {*loaded}}, gpu);
  if (!absl::IsUnimplemented(loaded.status())) return loaded.status();
  const absl::StatusOr<Chain> chain = ChainOf(graph, tensors);
  if (!chain.ok()) return WithContext("the GPU cannot run this graph", loaded.status());
  return MakeCublasEngine(chain->network, chain->tensors, gpu);
}

absl::StatusOr<ModelNetworks> LoadNetworks(const Model& model, const std::shared_ptr<Gpu>& gpu) {
  const auto load = [&](const std::string& name, bool may_fuse, Result result = Result::kOutputs) {
    return model.networks.contains(name)
               ? LoadChain(model.networks.at(name), model.tensors, may_fuse, result, gpu)
               : LoadGraph(model.graphs.at(name), model.tensors, /*width=*/0, may_fuse, result,
                           gpu);
  };
  const Rule& rule = model.rule;
  ModelNetworks networks{.threshold = rule.threshold};
  for (const std::string& name : rule.networks) {
    INKLING_ASSIGN_OR_RETURN(networks.members.emplace_back(), load(name, rule.scout.empty()));
  }
  if (!rule.scout.empty()) {
    INKLING_ASSIGN_OR_RETURN(networks.scout, load(rule.scout, /*may_fuse=*/true));
  }
  if (model.verdicts) {
    INKLING_ASSIGN_OR_RETURN(networks.autoencoder, load(model.verdicts->autoencoder,
                                                        /*may_fuse=*/false, Result::kSquaredError));
  }
  networks.judges = RoleOf(model) == Role::kClassifier;
  return networks;
}

}  // namespace inkling::engine
