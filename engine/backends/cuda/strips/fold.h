// Rewrites a line reader's network so that all its maps have the same columns: one for each step of
// its output. A wider map's neighbouring positions become further channels. Then no window strides
// along the strip, and the narrow first layers have enough outputs to fill the tensor cores.
#pragma once

#include <compare>
#include <map>
#include <vector>

#include "engine/backends/cuda/strips/stage.h"
#include "engine/graph/compiled_graph.h"

namespace inkling::engine::strips {

// Sixteen channels of the input. The row counts from the output's times the stride, and the column
// from the output's.
struct Term {
  int row;
  int column;
  int channel;  // The first.

  auto operator<=>(const Term&) const = default;
};

struct FoldedLayer {
  int in_rows;
  int out_rows;
  int row_stride;
  bool relu;
  bool residual;  // It adds its own input.
  std::vector<float> bias;
  std::map<Term, std::vector<float>> weights;  // [output][channel]. No output reads other terms.

  int outputs() const { return static_cast<int>(bias.size()); }
};

struct FoldedNetwork {
  Pixels pixels;
  int columns;
  std::vector<FoldedLayer> layers;
};

// Fails with UNIMPLEMENTED unless the graph is a chain of convolutions, with ReLU or no activation,
// from one channel of bytes to one row.
absl::StatusOr<FoldedNetwork> Fold(const CompiledGraph& graph);

}  // namespace inkling::engine::strips
