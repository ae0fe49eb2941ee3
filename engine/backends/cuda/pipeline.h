// All that a model does for a batch, on the device: its networks, the rule that joins them and the
// verdicts. The host never sees the rows that a cascade passes on.
//
//   begin -+- scout -- select -- first member -- select -+- other members -+- join
//          +- autoencoder ---------------------------------------------------+
#pragma once

#include <optional>
#include <vector>

#include "engine/backends/cuda/general/plan.h"
#include "engine/backends/cuda/launch_graph.h"
#include "engine/backends/cuda/loaded_network.h"

namespace inkling::engine {

// As in `Rule`. Behind a scout, each member must be for the general kernel, which can skip rows.
struct ModelNetworks {
  std::vector<SharedNetwork> members;
  SharedNetwork scout;
  float threshold = 0;
  bool judges = false;        // Each answer is followed by its tile's oddness.
  SharedNetwork autoencoder;  // For that, if there is one. It gives its squared error.

  int input_bytes() const { return members.front()->program.input_bytes; }
  int output_width() const { return members.front()->program.output_width + (judges ? 1 : 0); }
  bool is_one_network() const { return members.size() == 1 && !scout && !judges; }
};

class Pipeline {
 public:
  // The launches for one workspace. One thread at a time may use them, and the pipeline must
  // outlive them.
  class Launches {
   public:
    absl::Status Start(const general::Call& call, cudaStream_t stream) const;

   private:
    friend class Pipeline;

    // The fused kernel's form depends on the batch, so it goes before the graph. A null output is
    // the call's.
    std::vector<std::pair<const LoadedNetwork*, float*>> fused_;
    std::optional<KernelLaunch> kernel_;  // A single kernel starts sooner without a graph.
    std::optional<LaunchGraph> graph_;
    general::Call* call_ = nullptr;  // In the argument of the first kernel.
  };

  // Nothing, if so many rows need more than `workspace_bytes`.
  static absl::StatusOr<std::optional<Pipeline>> Make(const ModelNetworks& networks,
                                                      general::BatchSize rows,
                                                      int64_t workspace_bytes, cudaStream_t stream);

  int most_rows() const { return most_rows_; }
  double cycles() const;  // An estimate for the usual batch. The fused kernel counts as nothing.

  absl::StatusOr<Launches> Bind(std::byte* workspace) const;

 private:
  class Builder;

  // Offsets are into the workspace.
  struct Part {
    SharedNetwork network;
    general::Plan plan;
    DeviceMemory tables;
    int64_t values = 0;
    int64_t outputs = 0;
  };

  ModelNetworks networks_;
  int most_rows_ = 0;
  int processors_ = 0;
  std::vector<Part> parts_;  // The members, then the scout and the autoencoder if there are any.
  int64_t lists_ = 0;
};

}  // namespace inkling::engine
