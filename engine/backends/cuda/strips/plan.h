// Shares a folded network's layers out into stages, rounds and tasks, and gives each map its place.
#pragma once

#include <array>

#include "engine/backends/cuda/general/program.h"
#include "engine/backends/cuda/strips/stage.h"
#include "engine/graph/compiled_graph.h"

namespace inkling::engine::strips {

// The first stage ends where the map is one row high. The windows after that are wide, and would
// spoil most of a narrow tile, but a single row leaves room for a long one.
struct Plan {
  std::array<Stage, 2> stages{};  // Without their bindings and constants.
  general::Blob constants;

  int64_t WorkspaceBytes(int strips) const;
  double Cycles(int strips, int processors) const;  // An estimate.
};

// Fails with UNIMPLEMENTED if the graph does not suit the kernel.
absl::StatusOr<Plan> MakePlan(const CompiledGraph& graph);

}  // namespace inkling::engine::strips
